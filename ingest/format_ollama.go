package ingest

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// ollamaVerbose is what ollama run --verbose prints after a reply.
var ollamaVerbose = format{
	name: "ollama-verbose", tool: "ollama", runEach: true,
	blocks: &blockSyntax{
		// The reply or a spinner may run into the first line.
		opens: func(line string, _ bool) (string, bool) {
			for _, opening := range []string{"total duration:", "Total Duration:", "Total duration:", "TOTAL DURATION:"} {
				if _, rest, ok := strings.Cut(line, opening); ok {
					return opening + rest, true
				}
			}
			return "", false
		},
		closes: func(line string) bool {
			label, _, _ := splitPair(line)
			return strings.EqualFold(label, "eval rate")
		},
	},
	claims: func(block *node) bool { return block.hasAny("load duration", "eval count", "prompt eval count") },
	fields: fields{
		{"total duration", "server_e2e_ms.mean"},
		{"prompt eval count", "total_input_tokens"},
		{"prompt eval rate", "prefill_tps.mean"},
		{"eval count", "total_output_tokens"},
		{"eval rate", "decode_tps.mean"},
	},
	read: func(r *reader, d *draft, record *node) {
		if d.block.cutOff || (record.has("eval rate") && !containsFold(record.get("eval rate").String(), "/s")) {
			r.fail(record.line, "%w: the block of results that begins here does not end", errCutOff)
		}
		if d.labels[schema.Model] == "" {
			d.setLabel(schema.Model, ollamaModel(r.doc.nearest(record.line, -1, "ollama run ")))
		}
		d.setLabel(schema.Engine, "Ollama")
		d.setLabel(schema.Concurrency, "1")
		d.set(succeeded, 1)
		r.add(d)
	},
}

// ollamaModel returns the model in the arguments of ollama run, if only --verbose stands before it.
func ollamaModel(arguments string) string {
	model, _, _ := strings.Cut(strings.TrimPrefix(arguments, "--verbose "), " ")
	if !strings.Contains(arguments, "--verbose") || strings.HasPrefix(model, "-") || strings.Contains(model, "$") {
		return ""
	}
	return strings.Trim(model, "`'\"")
}
