package schema_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokgate/tokgate/schema"
)

func TestPercentileAgreesWithNumpy(t *testing.T) {
	values := []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 512}
	for percent, want := range map[float64]float64{0: 1, 50: 24, 90: 281.6, 95: 396.8, 100: 512} {
		if got := schema.Percentile(values, percent); math.Abs(got-want) > 1e-9 {
			t.Errorf("p%v = %v, want %v", percent, got, want)
		}
	}
}

func TestSummarizeLeavesOutFailedRequests(t *testing.T) {
	repeat := schema.Summarize([]schema.Request{
		{TTFT: 100, E2E: 1100, InputTokens: 50, OutputTokens: 101},
		{TTFT: 300, E2E: 300, InputTokens: 50, OutputTokens: 1},
		{TTFT: 1, E2E: 2, InputTokens: 50, OutputTokens: 7, Error: "cut"},
	}, 2)
	for metric, want := range map[string]float64{
		"output_tps": 51, "total_tps": 101, "request_rps": 1, "error_rate": 1.0 / 3,
		"ttft_ms.mean": 200, "ttft_ms.min": 100, "tpot_ms.mean": 10, "decode_tps.mean": 100, "ttft_ms.p99": 0,
	} {
		if got := repeat.Metrics[metric]; got != want {
			t.Errorf("%s = %v, want %v", metric, got, want)
		}
	}
	if count := repeat.Observations("tpot_ms.mean"); count != 1 || repeat.Errors["cut"] != 1 {
		t.Errorf("TPOT rests on %d requests; errors %v", count, repeat.Errors)
	}
}

func TestMergedHistogramsAreWithinATenthOfAPercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var histograms [2]schema.Histogram
	gaps := make([]float64, 20_000)
	for i := range gaps {
		gaps[i] = 20 * math.Exp(2*random.NormFloat64())
		histograms[i%2].Add(gaps[i])
	}
	exact, pooled := schema.Summarize(nil, 0), schema.Summarize(nil, 0)
	exact.AddDistribution(schema.ITL, gaps)
	pooled.AddGaps(append(histograms[0].Buckets(), histograms[1].Buckets()...))
	if diff := cmp.Diff(exact, pooled, cmpopts.EquateApprox(0.001, 0)); diff != "" || len(exact.Metrics) != 7 {
		t.Errorf("(-exact +pooled):\n%s", diff)
	}
}
