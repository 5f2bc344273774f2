package render_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/render"
	"github.com/tokgate/tokgate/schema"
)

// FuzzPipeline holds that whatever can be read can be compared and reported, in JSON that reads back.
func FuzzPipeline(f *testing.F) {
	const sweep = `{"tokgate":1,"runs":[{"id":"a","pairing":{"id":"p","max_rounds":9}}],"points":[
		{"labels":{"gpus":"1","concurrency":"1"},"repeats":[{"run":"a","round":1,"succeeded":9,"failed":1,"input_tokens":90,"output_tokens":50,"metrics":{"output_tps":10,"ttft_ms.p99":5}}]},
		{"labels":{"gpus":"2","concurrency":"1"},"repeats":[{"run":"a","executions":3,"details":{"output_tps":{"deviation":1,"resolution":1}},"metrics":{"output_tps":19}}]},
		{"labels":{"gpus":"2","concurrency":"8"},"repeats":[{"metrics":{"output_tps":80,"tpot_ms.mean":9}},{"metrics":{"output_tps":0}},{"run":"b","metrics":{"output_tps":70}}]}]}`
	f.Add(sweep, sweep, false)
	f.Add(sweep, `{"tokgate":1,"points":[{"labels":{"concurrency":"1"},"repeats":[{"metrics":{"output_tps":1e17,"error_rate":1}}]}]}`, true)
	f.Fuzz(func(t *testing.T, before, after string, study bool) {
		baseline, err := schema.Decode([]byte(before))
		candidate, candidateErr := schema.Decode([]byte(after))
		if err != nil || candidateErr != nil {
			return
		}
		report, err := render.NewReport(candidate, render.ReportOptions{})
		if err == nil {
			err = report.Encode(io.Discard)
		}
		if err != nil || report.Document().WriteMarkdown(io.Discard, render.MarkdownOptions{ChartBase: "."}) != nil {
			t.Fatalf("report: %v", err)
		}
		result, err := compare.Sides(baseline, candidate, compare.Options{Study: study})
		if err != nil {
			return
		}
		var encoded bytes.Buffer
		if err := result.Encode(&encoded); err != nil {
			t.Fatal(err)
		}
		if _, err := compare.Decode(&encoded); err != nil {
			t.Fatal(err)
		}
		if err := render.Comparison(result).WriteMarkdown(io.Discard, render.MarkdownOptions{ChartBase: "."}); err != nil {
			t.Fatal(err)
		}
	})
}
