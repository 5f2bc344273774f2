package analyze_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tokgate/tokgate/analyze"
	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/schema"
)

func required(t *testing.T, name string) *schema.Results {
	t.Helper()
	path := filepath.Join("..", "..", "shared", "corpus", "required", name+".txt")
	if _, err := os.Stat(path); err != nil {
		t.Skip("the corpus of real results is absent")
	}
	sides, err := (&ingest.Loader{}).Sides([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	return sides[0].Publish()
}

func TestFindingsInRealFiles(t *testing.T) {
	for name, want := range map[string][]string{
		"slots-sweep":      {analyze.ColdStart, analyze.NoBatching, analyze.ThroughputDrop},
		"summary-table":    {analyze.CacheSuspected, analyze.Saturated},
		"gpu-scaling":      {analyze.MixedDefinitions, analyze.FewSamples, analyze.NoBatching, analyze.Saturated},
		"runtime-cells":    {analyze.UnequalWork, analyze.ChangingWork},
		"endpoint-repeats": nil,
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, finding := range analyze.Findings(required(t, name)) {
				t.Log(finding.Labels, finding.Message)
				got = append(got, finding.Kind)
			}
			same(t, want, got)
		})
	}
}

func TestVendorsFiguresFollowFromItsPoints(t *testing.T) {
	set := analyze.Sets(required(t, "gpu-scaling"))[0]
	var got []string
	scaling := set.Scaling()
	qwen := scaling[slices.IndexFunc(scaling, func(c analyze.Contrast) bool { return c.Heaviest && c.Labels[schema.Model] == "Qwen 3 30B" })]
	got = append(got, fmt.Sprintf("%.3f %.3f", qwen.Entries[1].Ratio, qwen.Entries[2].Ratio))

	average, _ := set.Average("mean", schema.Selector{{Label: "thinking", Op: "=", Value: "false"}})
	got = append(got, fmt.Sprintf("%d models %.3f", len(average.Models), average.Set.Curves[0].Expect(1).Metrics[tps]))
	for i, team := range []float64{10, 20, 40} {
		got = append(got, fmt.Sprintf("%.3f", average.Set.Curves[i].Expect(analyze.TeamLoad(team, 0)).Metrics["ttft_ms.p95"]/1000))
	}
	same(t, []string{"1.988 3.967", "4 models 72.328", "29.501", "31.708", "35.002"}, got)
}

func TestRealRepeatsGiveTheirBounds(t *testing.T) {
	set := analyze.Sets(required(t, "endpoint-repeats"))[0]
	rate, _ := analyze.Mean(&set.Results.Points[0], "decode_tps.mean")
	within := 0.0
	for _, agreement := range set.Agreements() {
		within = max(within, agreement.Within)
	}
	same(t, "99.43 99.04 99.82, within 1.35 ms", fmt.Sprintf("%.2f %.2f %.2f, within %.2f ms", rate.Mean, *rate.Low, *rate.High, within))
}
