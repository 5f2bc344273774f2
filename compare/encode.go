package compare

import (
	"encoding/json"
	"io"
)

// Encode writes the result as JSON.
func (r *Result) Encode(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(r)
}
