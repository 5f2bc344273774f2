package ingest_test

import (
	"math"
	"testing"
)

// The figures in this file are invented.

func TestSpellingsOfStatisticsAndUnits(t *testing.T) {
	for _, c := range []struct {
		name, metric string
		want         float64
	}{
		{"ttft_tp99_ms", "ttft_ms.p99", 90}, {"ttft99_ms", "ttft_ms.p99", 90}, {"ttft_99pct_ms", "ttft_ms.p99", 90}, {"ttft_quantile_0.99_ms", "ttft_ms.p99", 90},
		{"ttft_q0.5_ms", "ttft_ms.p50", 90}, {"ttft_p99_9_ms", "ttft_ms.p99.9", 90}, {"ttft_p99p9_ms", "ttft_ms.p99.9", 90},
		{"first_chunk_ms", "ttft_ms.mean", 90}, {"time_to_last_token_ms", "e2e_ms.mean", 90}, {"ttft_sigma_ms", "ttft_ms.mean", 0},
		{"requests_per_minute", "request_rps", 1.5}, {"tokens_per_min", "output_tps", 1.5}, {"Throughput (K tokens/s)", "output_tps", 90000},
		{"tps_per_replica", "output_tps", 0},
	} {
		got := firstMetrics(t, `{"concurrency": 4, "prefill_tps": 2000.5, "`+c.name+`": 90}`)
		if math.Abs(got[c.metric]-c.want) > 1e-9 {
			t.Errorf("%s: got %v, want %s = %v", c.name, got, c.metric, c.want)
		}
	}
}

func TestOptionsAndTalliesAreNoFiguresOrLabels(t *testing.T) {
	const asked = `{"config": {"qps": 8, "ttft_ms": 500}, "limits": {"tokens_per_min": 60000}, "decode_tps": 40.5}`
	if got := firstMetrics(t, asked); len(got) != 1 {
		t.Errorf("got %v, want only the decode rate", got)
	}
	checkAllPoints(t, []pointsCase{
		{"a rate among the options", asked, []string{"rate=8"}, ""},
		{"a tally", "model,tok/s,k_usage\na,50.5,{4: 7}\na,50.7,{4: 9}\n", []string{"model=a"}, ""},
		{"the longest input", "model,tok/s,input_tokens_min,input_tokens_std,input_tokens_max\na,50.5,20,7.5,52\n", []string{"model=a"}, ""},
		{"checks of the reply", "| model | tok/s | Output match | Needle |\n|-|-|-|-|\n| a | 50.5 | reference | YES (found) |\n| b | 40.5 | same | NO |\n", []string{"model=a", "model=b"}, ""},
	})
}

func TestAFirstTokensClockGivesTheWaitSinceTheStart(t *testing.T) {
	for name, text := range map[string]string{
		"Unix times": "request_id,start_time,first_token_time,end_time\n1,1700000000.5,1700000000.75,1700000002\n2,1700000003.5,1700000003.75,1700000005\n",
		"offsets":    "request_id,start_s,first_token_s,end_s\n1,5321.5,5321.75,5323\n2,5324.5,5324.75,5326\n",
		"dates":      "request_id,started_at,first_token_at,latency_ms\n1,2026-03-14T10:00:00.5Z,2026-03-14T10:00:00.75Z,1500\n2,2026-03-14T10:00:03.5Z,2026-03-14T10:00:03.75Z,1500\n",
		"no clock":   "request_id,start_s,first_token_s,end_s\n1,0.0,0.25,1.5\n2,3.5,0.25,5.0\n",
	} {
		if got := firstMetrics(t, text); got["ttft_ms.mean"] != 250 || got["e2e_ms.mean"] != 1500 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAWarmUpIsKnownByAnyFlag(t *testing.T) {
	for _, text := range []string{"is_warmup,tok/s\n1,20.5\n0,50.5\n", "warm_up,tok/s\nyes,20.5\nno,50.5\n"} {
		if got := firstMetrics(t, text); got["output_tps"] != 50.5 {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestPercentilesUnderBareNumbers(t *testing.T) {
	for _, ttft := range []string{
		`{"50": 20.5, "99": 90.5}`, `{"0.5": 20.5, "0.99": 90.5}`, `{"min": 9.5, "50.0": 20.5, "99.0": 90.5}`, `{"percentiles": [[50, 20.5], [99, 90.5]]}`,
		`{"quantiles": {"0.5": 20.5, "0.99": 90.5}}`, `[{"p": 50, "value": 20.5}, {"p": 99, "value": 90.5}]`,
	} {
		got := firstMetrics(t, `{"concurrency": 4, "ttft_ms": `+ttft+`}`)
		if got["ttft_ms.p50"] != 20.5 || got["ttft_ms.p99"] != 90.5 || got["ttft_ms.mean"] != 0 {
			t.Errorf("%s: got %v", ttft, got)
		}
	}
	checkAllPoints(t, []pointsCase{{"a sweep", `{"ttft_ms": {"10": 20.5, "50": 90.5}}`, []string{"column=10", "column=50"}, ""}})
}
