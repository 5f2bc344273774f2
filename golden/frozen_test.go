package golden

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/schema"
)

// The files in v1 were written by the first release. They are never rewritten, not even by -update.
func TestVersion1FilesOpenWhole(t *testing.T) {
	for _, path := range frozenFiles(t) {
		data := read(t, path)
		results, err := schema.Decode(data)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var rewritten bytes.Buffer
		var before, after map[string]any
		if err := results.Encode(&rewritten); err != nil || json.Unmarshal(data, &before) != nil || json.Unmarshal(rewritten.Bytes(), &after) != nil {
			t.Fatalf("%s cannot be written again: %v", path, err)
		}
		if diff := cmp.Diff(before, after); diff != "" {
			t.Errorf("%s (-stored +read):\n%s", path, diff)
		}
	}
}
