package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/schema"
)

func labels(text string) schema.Labels {
	parsed := schema.Labels{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		parsed[name] = value
	}
	return parsed
}

// point has a repeat, from a run of its own, for each output throughput.
func point(text string, throughputs ...float64) schema.Point {
	p := schema.Point{Labels: labels(text)}
	for i, value := range throughputs {
		p.Repeats = append(p.Repeats, schema.Repeat{Run: fmt.Sprint("run", i), Metrics: map[string]float64{schema.OutputTPS: value}})
	}
	return p
}

func edited(p schema.Point, edit func(i int, repeat *schema.Repeat)) schema.Point {
	for i := range p.Repeats {
		edit(i, &p.Repeats[i])
	}
	return p
}

func withMetric(p schema.Point, metric string, values ...float64) schema.Point {
	return edited(p, func(i int, repeat *schema.Repeat) { repeat.Metrics[metric] = values[i%len(values)] })
}

func withWork(p schema.Point, input, output float64) schema.Point {
	return edited(p, func(_ int, repeat *schema.Repeat) {
		repeat.Succeeded, repeat.InputTokens, repeat.OutputTokens = 100, 100*input, 100*output
	})
}

func withErrors(p schema.Point, failed, total int) schema.Point {
	return edited(p, func(_ int, repeat *schema.Repeat) {
		repeat.Failed, repeat.Succeeded, repeat.Metrics[schema.ErrorRate] = failed, total-failed, float64(failed)/float64(total)
	})
}

func side(points ...schema.Point) *schema.Results { return &schema.Results{Points: points} }

func judge(t testing.TB, baseline, candidate *schema.Results, options compare.Options) *compare.Result {
	t.Helper()
	result, err := compare.Sides(baseline, candidate, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// verdicts gives "labels: verdict" for each row of a metric, with "!" after one that fails.
func verdicts(rows []compare.Row, metric string) []string {
	var lines []string
	for _, row := range rows {
		if row.Metric == metric {
			line := strings.ReplaceAll(row.Labels.String(), ",", "") + ": " + string(row.Verdict)
			if row.Fails {
				line += "!"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func hasFinding(result *compare.Result, kind string) bool {
	return slices.ContainsFunc(result.Findings, func(finding schema.Finding) bool { return finding.Kind == kind })
}

func selector(t *testing.T, text string) schema.Selector {
	t.Helper()
	parsed, err := schema.ParseSelector(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}
