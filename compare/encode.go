package compare

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/tokgate/tokgate/internal/parallel"
)

// Encode writes the result as JSON, with each point's row on a line of its own.
func (r *Result) Encode(w io.Writer) error {
	rest := *r
	rest.Rows = []Row{}
	frame, err := json.MarshalIndent(&rest, "", " ")
	if err != nil {
		return err
	}
	// Strings hold no raw line break, so this can only be the field.
	const opening = "\n \"rows\": ["
	head, tail, _ := bytes.Cut(frame, []byte(opening))
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(string(head) + opening)
	separator := "\n  "
	err = parallel.Stream(len(r.Rows), func(i int) ([]byte, error) { return json.Marshal(&r.Rows[i]) }, func(row []byte) {
		_, _ = out.WriteString(separator)
		_, _ = out.Write(row)
		separator = ",\n  "
	})
	if err != nil {
		return err
	}
	_, _ = out.WriteString(string(tail) + "\n")
	return out.Flush()
}
