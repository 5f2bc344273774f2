package compare_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/schema"
)

// twoLoads has lost a tenth of its throughput at both loads.
func twoLoads() (baseline, candidate *schema.Results) {
	return side(point("concurrency=1", 100, 101, 99), point("concurrency=64", 100, 101, 99)),
		side(withMetric(point("concurrency=1", 90, 91, 89), "ttft_ms.p95", 400), withMetric(point("concurrency=64", 90, 91, 89), "ttft_ms.p95", 900))
}

func TestRuleThatNamesAMetricOutranksOneThatDoesNot(t *testing.T) {
	baseline, candidate := twoLoads()
	result := judge(t, baseline, candidate, compare.Options{Rules: []compare.Rule{
		{Scope: compare.Scope{Name: "tight", Metric: schema.OutputTPS, Where: selector(t, "concurrency<16")}, Threshold: new(0.02)},
		{Scope: compare.Scope{Name: "loose"}, Threshold: new(0.2)},
	}})
	if diff := cmp.Diff([]string{"concurrency=1: regression!", "concurrency=64: ok"}, verdicts(result.Rows, schema.OutputTPS)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if rule := result.Rows[0].Rule; rule != "tight" {
		t.Errorf("the failure names %q", rule)
	}
}

func TestAssumedNoiseCanBeOverridden(t *testing.T) {
	quiet := compare.Options{Rules: []compare.Rule{{Noise: new(0.005)}}}
	if got := judge(t, side(point("", 100)), side(point("", 94)), quiet).Verdict; got != compare.Fail {
		t.Errorf("verdict = %s", got)
	}
}

func TestWhatMatchesNothingIsAnError(t *testing.T) {
	baseline, candidate := twoLoads()
	for want, options := range map[string]compare.Options{
		`r: no point has the label "users"`:           {Rules: []compare.Rule{{Scope: compare.Scope{Name: "r", Where: selector(t, "users=1")}}}},
		"r: no point has concurrency>100":             {Rules: []compare.Rule{{Scope: compare.Scope{Name: "r", Where: selector(t, "concurrency>100")}}}},
		"r: no point that it selects has e2e_ms.p50":  {Rules: []compare.Rule{{Scope: compare.Scope{Name: "r", Metric: "e2e_ms.p50"}}}},
		"l: no point that it selects has ttft_ms.p99": {Limits: []compare.Limit{{Name: "l", Limit: schema.Limit{Metric: "ttft_ms.p99", Op: "<", Value: 1}}}},
	} {
		if _, err := compare.Sides(baseline, candidate, options); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestLimitsApplyWithoutABaseline(t *testing.T) {
	_, candidate := twoLoads()
	limit := compare.Limit{Name: "slo", Limit: schema.Limit{Metric: "ttft_ms.p95", Op: "<", Value: 500}}
	result := judge(t, nil, candidate, compare.Options{Limits: []compare.Limit{limit}})
	if diff := cmp.Diff([]string{"concurrency=1: ok", "concurrency=64: over-limit!"}, verdicts(result.Limits, "ttft_ms.p95")); diff != "" || result.Verdict != compare.Fail {
		t.Errorf("verdict %s (-want +got):\n%s", result.Verdict, diff)
	}
	limit.Where = selector(t, "concurrency<=16")
	if result = judge(t, nil, candidate, compare.Options{Limits: []compare.Limit{limit}}); result.Verdict != compare.Undecided || !result.NoBaseline {
		t.Errorf("with the limit kept and no baseline, verdict = %s", result.Verdict)
	}
}

func TestWaivers(t *testing.T) {
	today := time.Date(2027, 3, 31, 23, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		where   string
		maxDrop float64
		day     int
		want    compare.Outcome
		stale   bool
	}{
		"on its last day":     {"", 0.12, 31, compare.Pass, false},
		"expired":             {"", 0.12, 30, compare.Fail, true},
		"too small":           {"", 0.08, 31, compare.Fail, true},
		"one point of two":    {"concurrency=1", 0.12, 31, compare.Fail, false},
		"a misspelt label":    {"concurency>=32", 0.12, 31, compare.Fail, true},
		"a point that's gone": {"concurrency=7", 0.12, 31, compare.Fail, true},
	} {
		baseline, candidate := twoLoads()
		result := judge(t, baseline, candidate, compare.Options{Today: today, Waivers: []compare.Waiver{{
			Scope: compare.Scope{Where: selector(t, test.where)}, Reason: "known", MaxDrop: test.maxDrop, Expires: time.Date(2027, 3, test.day, 0, 0, 0, 0, time.UTC),
		}}})
		if result.Verdict != test.want || hasFinding(result, "stale-waiver") != test.stale {
			t.Errorf("%s: verdict %s, findings %v", name, result.Verdict, result.Findings)
		}
	}
}

func TestWaiverHidesNoLargerOverallDrop(t *testing.T) {
	baseline := side(point("concurrency=1", 100), point("concurrency=2", 100), point("concurrency=4", 100), point("concurrency=8", 100))
	candidate := side(point("concurrency=1", 91), point("concurrency=2", 91), point("concurrency=4", 91), point("concurrency=8", 91))
	for maxDrop, want := range map[float64]compare.Outcome{0.06: compare.Fail, 0.12: compare.Pass} {
		waiver := compare.Waiver{Scope: compare.Scope{Name: "w"}, Reason: "known", MaxDrop: maxDrop, Expires: time.Now().AddDate(1, 0, 0)}
		if got := judge(t, baseline, candidate, compare.Options{Waivers: []compare.Waiver{waiver}}).Verdict; got != want {
			t.Errorf("up to %v: verdict %s, want %s", maxDrop, got, want)
		}
	}
}

func TestWaiverDoesNotCoverACollapse(t *testing.T) {
	options := compare.Options{Waivers: []compare.Waiver{{Reason: "known", MaxDrop: 0.4, Expires: time.Now().AddDate(1, 0, 0)}}}
	if got := judge(t, side(point("", 100, 101, 99)), side(point("", 100, 50, 101, 45, 99)), options).Verdict; got != compare.Fail {
		t.Errorf("verdict = %s", got)
	}
}
