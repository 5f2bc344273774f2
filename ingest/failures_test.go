package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func firstMetrics(t *testing.T, text string) map[string]float64 {
	t.Helper()
	points := mustRead(t, []byte(text), ingest.Options{}).Points
	if len(points) != 1 {
		t.Fatalf("%d points, want 1, in %s", len(points), text)
	}
	return points[0].Repeats[0].Metrics
}

func TestFailuresAreCountedUnderAnyName(t *testing.T) {
	for fields, want := range map[string]float64{
		`"failed_results": 20`: 0.4, `"requests_with_errors": 20`: 0.4, `"timeouts": 20`: 0.4, `"timeout_count": 20`: 0.4, `"dropped_requests": 20`: 0.4,
		`"http_5xx": 20`: 0.4, `"connection_errors": 20`: 0.4, `"successful_calls": 30`: 0.4, `"ok_count": 30`: 0.4,
		`"failure_ratio": 0.4`: 0.4, `"error_pct": 40`: 0.4, `"timeout_rate": 0.4`: 0.4, `"success_percentage": 60`: 0.4, `"ok_rate": 0.6`: 0.4,
		`"errors": 5, "timeouts": 20`:                                 0.5,
		`"errors": 25, "timeouts": 20`:                                0.5,
		`"succeeded": 5, "errors": 25, "timeouts": 20`:                0.9,
		`"failed": 25, "errors": {"timeout": 20, "http_503": 5}`:      0.5,
		`"status_codes": {"200": 45, "503": 5}`:                       0.1,
		`"errors": ["ReadTimeout", "", null, "reset"]`:                0.04,
		`"errors": [{"id": 3, "error": "reset"}]`:                     0.02,
		`"errors": {"ReadTimeout": 3, "reset": 2}`:                    0.1,
		`"errors": {"total": 5, "ReadTimeout": 3}`:                    0.1,
		`"failed": 20, "errors": ["one of many"]`:                     0.4,
		`"errors": {"count": 5, "rate": 0.1}`:                         0.1,
		`"errors": [{"type": "reset", "count": 20}, ["late", 5]]`:     0.5,
		`"errors": {"rate_limited": 3, "timeouts": 2, "other": 1}`:    0.12,
		`"failed": 5, "http_errors": 5, "http_5xx": 5`:                0.1,
		`"failed": 5, "server_metrics": {"requests_aborted": 9}`:      0.1,
		`"retries": {"http_429": 7}, "config": {"timeouts": 60}`:      0,
		`"thresholds": {"error_pct": 5}, "goodput": {"ok_pct": 60}`:   0,
		`"spec_decode": {"success_ratio": 0.7}`:                       0,
		`"quality_metrics": {"error_rate": 0.2}`:                      0.2,
		`"errors_and_retries": {"failed_requests": 10}`:               0.2,
		`"error_pct": 20, "est_cost_usd": 1.5`:                        0.2,
		`"client": {"timeouts": 0}, "server": {"http_5xx": 10}`:       0.2,
		`"errors": [["refused", 0], ["req-17", 503], ["late", 60.0]]`: 0.06,
		`"errors": []`:                                         0,
		`"succeeded": 30, "timeouts": 5`:                       0.4,
		`"succeeded": 30, "timeout_rate": 0.1`:                 0.4,
		`"error_rate": 0.0, "timeouts": 10`:                    0.2,
		`"timeout": 30, "request_timeout": 40`:                 0,
		`"timeouts": {"total": 40, "request": 30}`:             0,
		`"accepted": 400, "rejected": 10, "rejected_pct": 2.5`: 0,
		`"config": {"error_rate": 0.1, "stop_on_error": true}`: 0,
	} {
		got := firstMetrics(t, `{"concurrency": 4, "requests": 50, "output_tps": 100.5, `+fields+`}`)
		if got["error_rate"] != want {
			t.Errorf("%s: the error rate is %v, want %v", fields, got["error_rate"], want)
		}
	}
}

func TestARowSaysThatItFailedUnderAnyName(t *testing.T) {
	for _, c := range [][3]string{
		{"is_error", "False", "True"}, {"was_successful", "1", "0"}, {"completed", "true", "false"}, {"exception", "", "ReadTimeout"},
		{"error_type", "", "HTTPError"}, {"state", "done", "failed"}, {"response_code", "200", "503"}, {"finish_reason", "length", "abort"},
		{"success", "✅", "❌"}, {"success", "✓", "✗"}, {"success", "Yes (100%)", "No"}, {"errors", "✅ 0", "❌ 3"}, {"error_type", "NO_ERROR", "TIMEOUT"},
		{"status", "RequestStatus.SUCCESS", "RequestStatus.FAILED"}, {"is_success", "1.0", "0.0"}, {"is_error", "0.0", "1.0"}, {"has_error", "N", "Y"},
		{"outcome", "pass", "timeout"}, {"result", "pass", "timeout"}, {"errors", "no errors", "reset"},
	} {
		name, sound, failed := c[0], c[1], c[2]
		requests := "request_id,latency_ms," + name + "\n0,20.5," + failed + "\n"
		for i := range 3 {
			requests += fmt.Sprintf("%d,900.5,%s\n", i+1, sound)
		}
		if got := firstMetrics(t, requests); got["error_rate"] != 0.25 || got["e2e_ms.mean"] != 900.5 {
			t.Errorf("%s, of requests: got %v", name, got)
		}
		points := mustRead(t, fmt.Appendf(nil, "concurrency,output_tps,%s\n1,50.5,%s\n2,90.5,%s\n", name, sound, failed), ingest.Options{}).Points
		if len(points) != 2 || points[0].Repeats[0].Fault != "" || points[1].Repeats[0].Fault == "" || len(points[1].Labels) != 1 {
			t.Errorf("%s, of runs: got %+v", name, points)
		}
	}
}

func TestNoFailureIsMadeOfAnotherKindOfError(t *testing.T) {
	for name, text := range map[string]string{
		"a forecast's":         "| model | tok/s | Error |\n|-|-|-|\n| a | 50.5 | far too low |\n",
		"an answer's":          "model,tok/s,result\na,50.5,passed\nb,40.5,failed\n",
		"a time limit":         `{"output_tps": 50.5, "timeout": "5m", "request_timeout": "auto"}`,
		"an option":            `{"output_tps": 50.5, "config": {"errors": "ignore"}}`,
		"a target's":           `{"output_tps": 50.5, "slo": {"result": "failed"}, "warmup": {"status": "skipped"}}`,
		"an empty tally":       "model,tok/s,errors\na,50.5,{}\nb,40.5,Counter()\n",
		"a flag beside counts": "model,tok/s,requests,failed,has_errors,status_code\na,50.5,100,1,true,503\n",
		"beside its count":     "model,tok/s,requests,failed,error\na,50.5,100,1,connection reset\n",
	} {
		for _, point := range mustRead(t, []byte(text), ingest.Options{}).Points {
			if fault := point.Repeats[0].Fault; fault != "" {
				t.Errorf("%s: %s", name, fault)
			}
		}
	}
}

func TestFailuresThatCannotBePlacedAreNamed(t *testing.T) {
	results := mustRead(t, []byte(`{"runs": 5, "failed_runs": 2, "output_tps": 100.5}`), ingest.Options{})
	if notes := fmt.Sprint(results.LeftOut); !strings.Contains(notes, "failed_runs") {
		t.Errorf("no note names the failures: %s", notes)
	}
}

func TestARequestWithoutATokenFailedWhereNoOutcomeIsStated(t *testing.T) {
	const sound = "request_id,ttft_ms,latency_ms,output_tokens\n1,90.5,900.5,101\n2,90.5,900.5,103\n3,90.5,900.5,104\n"
	for _, row := range []string{",,", "nan,nan,0", "-1,-1,0", "0,12.5,0", ",30000.5,", "12.5,12.5,0"} {
		if got := firstMetrics(t, sound+"4,"+row+"\n"); got["error_rate"] != 0.25 || got["e2e_ms.mean"] != 900.5 {
			t.Errorf("%s: got %v", row, got)
		}
	}
	for name, text := range map[string]string{
		"a reply that was not counted": sound + "4,90.5,900.5,\n",
		"a server that counts none":    "request_id,latency_ms,output_tokens\n1,900.5,0\n2,901.5,0\n3,902.5,0\n",
		"a reply that is not streamed": "request_id,ttft_ms,latency_ms\n1,90.5,900.5\n2,,901.5\n3,91.5,902.5\n",
	} {
		if got := firstMetrics(t, text); got["error_rate"] != 0 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARequestsOutcomeMayBeWrittenInMixedWays(t *testing.T) {
	for _, c := range [][3]string{
		{"timed_out", "", "1"}, {"oom", "", "1"}, {"ok", "1", "timeout"}, {"success", "True", "0"}, {"success", "200", "503"},
		{"status", "200 OK", "503 Service Unavailable"}, {"completed", "2026-03-14T10:00:00Z", "false"}, {"completed", "Y", "N"}, {"error_code", "0.0", "7.0"},
		{"error", "", "256 tokens too long"}, {"error", "", "length"}, {"error", "", "Response.ok"}, {"status", "completed", "completed (with errors)"}, {"error", "None", "None (timeout)"},
	} {
		requests := fmt.Sprintf("request_id,latency_ms,%s\n0,20.5,%s\n1,900.5,%[3]s\n2,900.5,%[3]s\n3,900.5,%[3]s\n", c[0], c[2], c[1])
		if got := firstMetrics(t, requests); got["error_rate"] != 0.25 || got["e2e_ms.mean"] != 900.5 {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestLookAlikesDoNotChangeAFigure(t *testing.T) {
	for _, c := range []struct {
		text, metric string
		want         float64
	}{
		{"model,output_tps,predicted_tps,error_pct\na,50.5,55.5,9.9\n", "error_rate", 0},
		{"request_id,latency_ms,output_tokens,finish_reason\n1,900.5,101,stop\n2,90.5,0,tool_calls\n3,900.5,103,length\n", "error_rate", 0},
		{"request_id,start_time_s,first_token_time_s,latency_s\n1,0.01,0.25,2.5\n2,0.02,0.25,2.6\n3,0.03,0.25,2.7\n", "ttft_ms.mean", 250},
		{"request_id,start_time_s,first_token_time_s,latency_s\n1,0.1,0.6,2.5\n2,0.2,0.7,2.6\n3,0.3,0.8,2.7\n", "ttft_ms.mean", 500},
		{"request_id,latency_ms,success\n1,900.5,0.93\n2,901.5,0.88\n3,902.5,0.91\n", "e2e_ms.mean", 901.5},
		{"model,output_tps,error_pct,est_cost_usd\na,50.5,20,1.5\n", "error_rate", 0.2},
		{`{"concurrency": 4, "cumulative_tps": 100.5}`, "output_tps", 100.5},
		{`{"output_tps": 100.5, "quota": {"tokens_per_minute": 90000}}`, "output_tps", 100.5},
		{`{"output_tps": 100.5, "tokens_per_minute": 9000}`, "output_tps", 100.5},
		{`{"ttft_ms": 90.5, "first_chunk_ms": 40.5}`, "ttft_ms.mean", 90.5},
		{`{"latency_ms": 900.5, "ttlt_ms": 880.5}`, "e2e_ms.mean", 900.5},
		{`{"itl_ms": 20.5, "token_interval_ms": 22.5}`, "itl_ms.mean", 20.5},
	} {
		if got := firstMetrics(t, c.text); got[c.metric] != c.want {
			t.Errorf("%s: got %v, want %s = %v", c.text, got, c.metric, c.want)
		}
	}
}

func TestSetUpsThatLookLikeOptionsOrTalliesStayApart(t *testing.T) {
	for _, text := range []string{
		`{"base_config": {"output_tps": 100.5}, "test_config": {"output_tps": 80.5}}`,
		"spec_schedule,output_tps\n\"{1: 4, 8: 2}\",100.5\n\"{1: 2, 8: 1}\",80.5\n",
	} {
		if points := mustRead(t, []byte(text), ingest.Options{}).Points; len(points) != 2 {
			t.Errorf("%s: got %+v", text, points)
		}
	}
}

func TestACountOfNoFailuresDoesNotExcuseAFailedRun(t *testing.T) {
	for _, columns := range []string{"timeouts,http_status\na,50.5,0,500", "errors,is_failed\na,50.5,0,True"} {
		points := mustRead(t, []byte("model,output_tps,"+columns+"\n"), ingest.Options{}).Points
		if points[0].Repeats[0].Fault == "" {
			t.Errorf("%s: the run counts as sound", columns)
		}
	}
}
