package formats

import (
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// llamaSpeculative is what llama.cpp's examples of speculative decoding print. The timers below it are
// the draft model's and the verifier's, whose "prompt eval" is no wait for a first token, so they are not read.
var llamaSpeculative = reading.Format{
	Name: "llama-speculative", Tool: "llama-speculative", RunEach: true,
	Scan: console{
		opens: func(line string, _ *printout) bool {
			return strings.HasPrefix(line, "encoded ") && strings.Contains(line, " seconds, speed: ")
		},
		read: readSpeculativeLine,
	}.scan,
	Fields: reading.Fields{
		{"encoded tokens", "total_input_tokens"},
		{"encoded speed", "prefill_tps.mean"},
		{"decoded tokens", "total_output_tokens"},
		{"decoded speed", "decode_tps.mean"},
		{"n_draft", "label n_draft"},
		{"accept", "draft_acceptance %"},
	},
	Read: func(r *reading.Reader, d *reading.Draft, _ *syntax.Node) {
		d.SetLabel(schema.Engine, llamaCpp)
		d.SetLabel(schema.Concurrency, "1")
		d.Set(reading.Succeeded, 1)
		addPrintout(r, d)
	},
}

// readSpeculativeLine reads "decoded 201 tokens in 3.276 seconds, speed: 61.356 t/s" or "n_draft = 4".
func readSpeculativeLine(p *printout, line string) {
	const figuresLine = 9
	switch words := strings.Fields(line); {
	case len(words) == figuresLine && words[figuresLine-1] == "t/s":
		p.put(words[0]+" tokens", words[1])
		p.put(words[0]+" speed", words[figuresLine-2])
	case len(words) == 3 && words[1] == "=":
		p.put(words[0], words[2])
		p.done = words[0] == "accept"
	}
}
