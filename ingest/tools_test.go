package ingest_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/schema"
)

// All figures in this file are invented.

func reasonsLeftOut(results *schema.Results) string {
	var reasons []string
	for _, omission := range results.LeftOut {
		reasons = append(reasons, omission.Reason)
	}
	return strings.Join(reasons, "\n")
}

// TestToolQuirks wants a part of what is said to be left out, or that nothing is.
func TestToolQuirks(t *testing.T) {
	const (
		guideLLM = `{"benchmarks": [{%q: {"strategy": {"streams": 8}}, "metrics": {"request_latency": {}, "requests_per_second": {},
			"request_totals": {"successful": 12, "errored": %d, "incomplete": 8}, "output_tokens_per_second":
			{"successful": {"mean": 70}, "errored": {"count": %d}, "total": {"mean": 100, "count": 1000}}}}]}`
		unitless = `{"completed": 80, "total_output_tokens": 8000, "request_throughput": 2, "output_throughput": 200, %s}`
		sglang   = `{"backend": %q, "max_concurrency": 2, "completed": 9, "output_throughput": 5, "mean_e2e_latency_ms": 7%s}`
		evalOld  = `{"Time taken for tests (s)": 9, "Number of concurrency": 2, "Succeed requests": %d, "Failed requests": 4, "Average latency (s)": %v,
			"Average time to first token (s)": %v, "Average time per output token (s)": %v, "Average output tokens per request": %v, "Average package per request": 9}`
	)
	for _, c := range []struct {
		name, text, labels string
		want               metrics
		leftOut            string
	}{
		{"GuideLLM's rates count what was cut off", fmt.Sprintf(guideLLM, "config", 0, 0),
			"concurrency=8", metrics{"output_tps": 100}, "8 of 20 requests (40%) were cut off when the run ended, and the latencies leave"},
		{"but not what failed", fmt.Sprintf(guideLLM, "config", 5, 100), "concurrency=8", metrics{"output_tps": 90}, "8 of 25"},
		{"nor before 0.4", fmt.Sprintf(guideLLM, "args", 0, 0), "concurrency=8", metrics{"output_tps": 70}, "latencies and token rates"},
		{"SGLang's client names no other engine", fmt.Sprintf(sglang, "vllm", ""), "backend=vllm, concurrency=2", metrics{"output_tps": 5}, ""},
		{"SGLang's cache report", fmt.Sprintf(sglang, "sglang", `, "cache_report": {"cache_hit_rate_pct": 40.0}`),
			"engine=SGLang, concurrency=2", metrics{"cached_share": 0.4}, ""},
		{"vLLM's drafts", fmt.Sprintf(unitless, `"max_concurrency": 8, "spec_decode_acceptance_rate": 62.5`), "concurrency=8", metrics{"draft_acceptance": 0.625}, ""},
		{"seconds, proved by the users", fmt.Sprintf(unitless, `"max_concurrency": 8, "median_ttft": 0.5, "median_e2el": 4.0`),
			"concurrency=8", metrics{"ttft_ms.p50": 500, "e2e_ms.p50": 4000}, ""},
		{"milliseconds, proved by the tokens' times", fmt.Sprintf(unitless, `"max_concurrency": 8, "mean_ttft": 500, "mean_tpot": 35`),
			"concurrency=8", metrics{"ttft_ms.mean": 500, "tpot_ms.mean": 35}, ""},
		{"a unit that nothing proves", fmt.Sprintf(unitless, `"request_rate": 2, "median_ttft": 0.5, "median_e2el": 4.0`),
			"concurrency=unlimited, rate=2", metrics{"ttft_ms.p50": absent}, `"median_ttft" may be ttft_ms`},
		{"a renamed line", "Successful requests: 9\nMean TTFT (ms): 3.30\nGenerated throughput (words/s): 8.00\n==========\n",
			"requests=9", metrics{"output_tps": absent}, "may be output_tps"},
		{"AIPerf's users", `{"request_latency": {"unit": "ms", "avg": 5}, "overall_usage_prompt_cache_read_pct": {"unit": "%", "avg": 80},
			"input_config": {"phases": [{"name": "profiling", "type": "user_centric", "rate": 2, "users": 24}]}}`,
			"concurrency=24, rate=2", metrics{"cached_share": 0.8}, ""},
		{"vllm bench latency without its list", `{"avg_latency": 1.5, "latencies": [], "percentiles": {"10": 1.1, "50": 1.5, "99": 1.9}}`,
			"", metrics{"e2e_ms.mean": 1500}, ""},
		{"a llama-bench row with no test", "| test | t/s |\n|-|-|\n| tg8 | 9.5 |\n| | 8.5 |\n",
			"output_tokens=8, depth=0", metrics{"decode_tps.mean": 9.5}, `the test "" is not like`},
		{"llama-benchy's CSV", "model,test_name,t_s_mean,t_s_req_mean,e2e_ttft_mean\nm,pp64 @ d128,900.5,900.5,80.5\nm,tg8 @ d128,30.5,30.5,\n",
			"model=m, input_tokens=64, output_tokens=8, depth=128, concurrency=1", metrics{"decode_tps.mean": 30.5, "ttft_ms.mean": 80.5}, ""},
		{"llama-benchy for one user", "| test | t/s | ttfr (ms) |\n|-|-|-|\n| pp64 | 900.5 | 70.5 |\n| tg8 | 30.5 | |\n",
			"input_tokens=64, output_tokens=8, depth=0, concurrency=1", metrics{"prefill_tps.mean": 900.5, "decode_tps.mean": 30.5, "ttft_ms.mean": absent}, ""},
		{"EvalScope's true TPOT", fmt.Sprintf(evalOld, 4, 2.5, 0.5, 0.02, 101), "concurrency=2", metrics{"tpot_ms.mean": 20, "ttft_ms.mean": 500}, ""},
		{"EvalScope's TPOT over the whole latency", fmt.Sprintf(evalOld, 4, 2.5, 0.5, 0.0248, 101), "concurrency=2", metrics{"tpot_ms.mean": absent}, ""},
		{"EvalScope with nothing done", fmt.Sprintf(evalOld, 0, -1, -1, -1, -1), "concurrency=2", metrics{"e2e_ms.mean": absent, "error_rate": 1}, "negative"},
		{"EvalScope's gaps under the name TPOT", "Benchmarking summary:\n| Key | Value |\n| Average QPS | 2.0 |\n\n| Percentile | TPOT (s) | Latency (s) |\n| 90% | 0.03 | 2.5 |\n",
			"", metrics{"itl_ms.p90": 30, "tpot_ms.p90": absent, "e2e_ms.p90": 2500}, ""},
		{"EvalScope in 2024", "Benchmarking summary:\n Number of concurrency: 8\n Average QPS: 2.5\n Percentile of request latency: \n   p90: 4.5\n",
			"concurrency=8", metrics{"request_rps": 2.5, "e2e_ms.p90": 4500}, ""},
		{"trtllm-bench's total of output alone", "= GENERAL OVERVIEW\nAverage Output Length (tokens): 100.0000\n= THROUGHPUT OVERVIEW\n" +
			"Request Throughput (req/sec): 0.5000\nTotal Token Throughput (tokens/sec): 50.0000", "engine=TRT-LLM", metrics{"output_tps": 50, "total_tps": absent}, ""},
		{"genai-bench in seconds", `{"aggregated_metrics": {"num_concurrency": 2, "requests_per_minute": 30, "stats": {"ttft": {"mean": 0.25}}}}`,
			"concurrency=2", metrics{"ttft_ms.mean": 250, "request_rps": 0.5}, ""},
		{"Locust with a script's whole latency", "Type,Name,Request Count,Failure Count,Average Response Time\nPOST,/v1,9,0,40.5\nMETRIC,total_latency,9,0,900.5\nMETRIC,odd,9,0,1\n",
			"", metrics{"e2e_ms.mean": 900.5}, `"odd"`},
		{"bench_one_batch_server in 2024", `{"run_name": "default", "batch_size": 4, "latency": 2, "output_throughput": 32, "overall_throughput": 90}`,
			"engine=SGLang, concurrency=4", metrics{"output_tps": 32, "decode_tps.mean": absent}, ""},
		{"bench_one_batch_server's report", "| batch size | input len | latency (s) | output throughput (tok/s) | acc length |\n|-|-|-|-|-|\n| 4 | 64 | 2.00 | 200.00 | n/a |\n",
			"engine=SGLang, input_tokens=64, concurrency=4", metrics{"decode_tps.mean": 50}, ""},
		{"mlx-lm's averages alone", "mlx_lm.benchmark --model m -p 64 -g 8\nAverages: prompt_tps=600.000, generation_tps=50.000, peak_memory=1.000",
			"model=m, engine=MLX, input_tokens=64, output_tokens=8, concurrency=1", metrics{"decode_tps.mean": 50}, ""},
		{"optimum-benchmark's Markdown", "# prefill:\n\n## latency:\n\n| metric | value | unit |\n| - | -: | -: |\n| mean | 0.100000 | s |\n## throughput:\n\n" +
			"| throughput | 20.00 | samples/s |\n# decode:\n## latency:\n| mean | 1.000000 | s |\n## throughput:\n| throughput | 60.00 | tokens/s |\n",
			"concurrency=2", metrics{"decode_tps.mean": 30, "ttft_ms.mean": 100}, ""},
		{"optimum-benchmark's log", "[t][benchmark][INFO] - " + strings.ReplaceAll("+ load_model:;+ latency:;+ mean: 30.0 (s);+ prefill:;+ latency:;+ mean: 0.1 (s)", ";", "\n[t][benchmark][INFO] - \t"),
			"", metrics{"ttft_ms.mean": 100, "e2e_ms.mean": absent}, ""},
		{"Ollama's fields in a table", "model,num_ctx,eval_count,eval_duration\nm,2048,100,2000000000\nm,2048,30,1000000000\nm,8192,10,1000000000\n",
			"model=m, engine=Ollama, num_ctx=2048", metrics{"decode_tps.mean": 40}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			results := mustRead(t, []byte(c.text), ingest.Options{})
			checkPoint(t, results, c.labels, c.want)
			if got := reasonsLeftOut(results); !strings.Contains(got, c.leftOut) || (c.leftOut == "" && got != "") {
				t.Errorf("left out %q, want %q", got, c.leftOut)
			}
		})
	}
}

func TestSGLangsCreditedTokensAreChecked(t *testing.T) {
	type outcome struct {
		Length        float64
		Noted, Faulty bool
	}
	for came, want := range map[int]outcome{
		990: {Length: 100}, 840: {Length: 100}, 1200: {Length: 100},
		500: {Length: 50, Noted: true}, 2000: {Length: 200, Noted: true},
		0: {Length: 100, Faulty: true}, 64000: {Length: 100, Faulty: true},
	} {
		for _, form := range []string{
			`{"backend": "sglang", "completed": 10, "total_output_tokens": 1000, "total_output_tokens_retokenized": %d, "output_throughput": 50}`,
			"Successful requests: 10\nTotal generated tokens: 1000\nTotal generated tokens (retokenized): %d\nOutput token throughput (tok/s): 50.00\n==========\n",
		} {
			results := mustRead(t, fmt.Appendf(nil, form, came), ingest.Options{})
			repeat := results.Points[0].Repeats[0]
			if got := (outcome{repeat.MeanOutputTokens(), len(results.LeftOut) > 0, repeat.Fault != ""}); got != want {
				t.Errorf("%d of 1000 tokens came: got %+v, want %+v", came, got, want)
			}
		}
	}
}

func TestAIPerfsPhasesKeepTheirOwnLoads(t *testing.T) {
	const export = `{"request_latency": {"unit": "ms", "avg": 5}, "input_config": {"phases": [{"name": "prime", "kind": "warmup", "concurrency": 1},
		{"name": "calm", "kind": "profiling", "concurrency": 4}, {"name": "storm", "kind": "profiling", "concurrency": 64}]}}`
	read := func(folder string) (*ingest.File, error) {
		return ingest.Read(strings.NewReader(export), folder+"/profile_export_aiperf.json", ingest.Options{})
	}
	for folder, labels := range map[string]string{"run": "stage=all", "run/phases/calm": "concurrency=4", "run/phases/storm": "concurrency=64"} {
		file, err := read(folder)
		if err != nil {
			t.Fatal(err)
		}
		checkPoint(t, file.Results, labels, metrics{"e2e_ms.mean": 5})
	}
	if _, err := read("run/phases/prime"); !errors.Is(err, ingest.ErrNoResult) {
		t.Errorf("the warm-up gives %v", err)
	}
}

func TestAIPerfsFolderOfPhasesGivesItsMeasuredPhaseOnce(t *testing.T) {
	const (
		export = `{"request_latency": {"unit": "ms", "avg": %v}, "request_count": {"unit": "requests", "avg": 32}, "input_config": {"phases": [
			{"name": "warmup", "kind": "warmup", "concurrency": 2}, {"name": "profiling", "kind": "profiling", "concurrency": 8}]}}`
		phase  = `"phase_name": "profiling", "phase_kind": "profiling"`
		server = `{"phase": {` + phase + `}, "data": {"endpoint_summaries": {"h": {"info": {"avg_fetch_latency_ms": 2.5, "duration_seconds": 9.7}}}}}`
	)
	folder := t.TempDir()
	err := os.CopyFS(folder, fstest.MapFS{
		"profile_export_aiperf.json":                  {Data: fmt.Appendf(nil, export, 1500.123456789)},
		"phase_manifest.json":                         {Data: []byte(`{"phases": [{` + phase + `, "total_request_count": 32}]}`)},
		"phases/warmup/profile_export_aiperf.json":    {Data: fmt.Appendf(nil, export, 4000.987654321)},
		"phases/profiling/profile_export_aiperf.json": {Data: fmt.Appendf(nil, export, 1500.123456789)},
		"phases/profiling/server_metrics.json":        {Data: []byte(server)},
	})
	if err != nil {
		t.Fatal(err)
	}
	results, err := new(ingest.Loader).Series(folder)
	if err != nil {
		t.Fatal(err)
	}
	checkPoint(t, results, "concurrency=8", metrics{"e2e_ms.mean": 1500.123456789})
	if len(results.Points) != 1 || len(results.Points[0].Repeats) != 1 {
		t.Errorf("got %+v, want one repeat of one point", results.Points)
	}
	for _, omission := range results.LeftOut {
		if omission.LosesResults() {
			t.Errorf("a sound run has lost a result: %v", omission)
		}
	}
}

func TestInferenceBenchmarkersTokenizerTellsModelsApart(t *testing.T) {
	for name, text := range map[string]string{
		"JSON before 1.1": `{"config": {"tokenizer": "%s"}, "results": [{"id": "throughput", "executor_type": "ConstantVUs", "token_throughput_secs": %d}]}`,
		"console": "| Parameter | Value |\n|-|-|\n| Max VUs | 64 |\n| Tokenizer | %s |\n\n" +
			"| Benchmark | QPS | TTFT (avg) | Throughput |\n|-|-|-|-|\n| throughput | 2.00 req/s | 75.00 ms | %d.00 tokens/sec |\n",
	} {
		folder := t.TempDir()
		err := os.CopyFS(folder, fstest.MapFS{
			"run1.txt": {Data: fmt.Appendf(nil, text, "acme/small", 400)},
			"run2.txt": {Data: fmt.Appendf(nil, text, "acme/large", 150)},
		})
		if err != nil {
			t.Fatal(err)
		}
		results, err := new(ingest.Loader).Series(folder)
		if err != nil || len(results.Points) != 2 {
			t.Errorf("%s: got %+v and the error %v, want a point for each model", name, results, err)
		}
	}
}

func TestWhatToolsSaveBesideAResultIsNoResult(t *testing.T) {
	for text, want := range map[string]string{
		"# AIPerf Server Metrics Export (CSV)\n#\nEndpoint,Type,Metric,Unit,avg,min,max,std,p1,p5,p99\nh,gauge,vllm:num_requests_running,requests,1,0,2,1,0,0,2\n": "counters",
		"Timestamp,User Count,Name,Requests/s,50%,Total Request Count,Total Median Response Time\n1793698200,4,Aggregated,2.5,900,10,900\n":                        "counters",
		`[{"Percentiles": "50%", "Latency (s)": 2.5, "Input tokens": 9}]`:                                                                                          "benchmark.log",
	} {
		_, err := ingest.Read(strings.NewReader(text), "in", ingest.Options{})
		if !errors.Is(err, ingest.ErrNoResult) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestOllamasNamesInOtherUnitsAreNotNanoseconds(t *testing.T) {
	file, err := ingest.Read(strings.NewReader("model,eval_count,eval_duration\nm,100,2.5\n"), "in", ingest.Options{})
	if err == nil && file.Results.Points[0].Repeats[0].Metrics["decode_tps.mean"] != 40 {
		t.Errorf("got %v", file.Results.Points[0].Repeats[0].Metrics)
	}
}

func TestWhatBatchToolsTellOfARepeat(t *testing.T) {
	first := func(name string) schema.Point { return mustRead(t, sample(t, name), ingest.Options{}).Points[0] }
	mlx, benchy, oneBatch := first("mlx-benchmark.log"), first("llama-benchy.json"), first("sglang-one-batch.log").Repeats[0]
	for _, c := range []struct {
		what      string
		got, want any
	}{
		{"trials", mlx.Values("output_tps"), []float64{90, 92}},
		{"passes", benchy.Values("ttft_ms.mean"), []float64{240, 230}},
		{"a rate of decoding alone is defined so", strings.Contains(benchy.Definitions["output_tps"], "decoding"), true},
		{"lengths from rates", []float64{oneBatch.MeanInputTokens(), oneBatch.MeanOutputTokens()}, []float64{500, 51}},
		{"a spread between requests", first("llama-benchy.md").Repeats[0].Details["decode_tps.mean"].Deviation, 0.0},
		{"a spread between passes", first("llama-benchy.md").Repeats[0].Details["output_tps"].Deviation, 1.5},
	} {
		if !cmp.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", c.what, c.got, c.want)
		}
	}
}
