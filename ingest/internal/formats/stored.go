package formats

import (
	"bytes"
	"errors"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// storedFormat is tokgate's own, where it stands among other values or another program has rewritten it.
var storedFormat = reading.Format{
	Name: "tokgate",
	Claims: func(record *syntax.Node) bool {
		return record.IsJSON() && (record.Has("tokgate") || record.Has("verdict", "rows", "judged", "candidates"))
	},
	Fields: reading.Fields{{"tokgate", "(the format's version)"}, {"runs", "(the runs)"}, {"points", "(the points)"}},
	Read: func(r *reading.Reader, _ *reading.Draft, record *syntax.Node) {
		if record.Has("verdict") {
			r.Refusal = syntax.ErrorAt(0, "%w: it is a comparison that tokgate wrote", syntax.ErrNoResult)
			return
		}
		results, err := schema.Decode(syntax.ReplaceNonFinite([]byte(record.Text), func(string) string { return "null" }))
		if broken, ok := errors.AsType[*schema.DecodeError](err); ok {
			r.Fail(record.Line+int32(broken.Line)-1, "%s", broken.Cause)
			return
		}
		if err != nil {
			r.Fail(record.Line, "%w", err)
			return
		}
		r.AddStored(results)
	},
}

// DecodeStored reads a sound file as tokgate wrote it, in one pass. It leaves any other to storedFormat.
func DecodeStored(decoder *schema.Decoder, data []byte) *schema.Results {
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(data), []byte("{"))
	if !isObject || !bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"tokgate"`)) {
		return nil
	}
	results, _ := decoder.Decode(data)
	return results
}
