package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

const ollamaReply = "total duration: 2s\nload duration: 1s\neval count: 10 token(s)\neval rate: 10.00 tokens/s\n"

const guideLLMHeader = "Run Info,Run Info,Benchmark,Request Counts,Token Throughput\nRun Index,Profile,Strategy,Errored,Successful Output Tokens/Sec\n,,,,Mean\n"

// TestDialects has the layouts of other versions, forks and commands, with invented figures.
func TestDialects(t *testing.T) {
	for _, c := range []struct {
		name, text, labels string
		want               metrics
	}{
		{"InferenceX with pipeline stages", `{"conc": 4, "tp": 2, "pp": 2, "pcp_size": 1, "tput_per_gpu": 100, "output_tput_per_gpu": 10}`,
			"gpus=4, pcp_size=1, pp=2, concurrency=4", metrics{"total_tps": 400, "output_tps": 40}},
		{"InferenceX with GPUs for each phase", `{"conc": 4, "is_multinode": true, "num_prefill_gpu": 4, "num_decode_gpu": 8, "tput_per_gpu": 100, "output_tput_per_gpu": 10}`,
			"gpus=12, concurrency=4", metrics{"total_tps": 1200, "output_tps": 80}},
		{"AIPerf with phases", `{"request_latency": {"unit": "ms", "avg": 5}, "input_config": {"models": {"items": [{"name": "m"}]},
			"datasets": [{"prompts": {"isl": {"mean": 400.0}, "osl": {"mean": 20.0}}}],
			"phases": [{"name": "main", "kind": "profiling", "concurrency": 8}, {"name": "rest", "kind": "warmup", "concurrency": 1}]}}`,
			"model=m, input_tokens=400, output_tokens=20, concurrency=8", metrics{"e2e_ms.mean": 5}},
		{"AIPerf's console", "┃ Metric ┃ avg ┃ min ┃ max ┃ p99 ┃ std ┃\n┡━━━┩\n│ Request Latency (ms) │ 5.00 │ 4.00 │ 6.00 │ 6.00 │ 1.00 │\n└───┘\n\n" +
			"CLI Command: aiperf profile --model 'm' --concurrency\n8\n", "model=m, concurrency=8", metrics{"e2e_ms.mean": 5}},
		{"vllm bench throughput", `{"elapsed_time": 50, "num_requests": 200, "total_num_tokens": 80000, "requests_per_second": 4, "tokens_per_second": 1600}`,
			"requests=200", metrics{"total_tps": 1600, "output_tps": absent}},
		{"vllm bench sweep", `{"num_prompts": 9, "max_concurrency": 2, "completed": 9, "request_throughput": 1, "output_throughput": 5, "rtfx": 0,
			"run_number": 1, "enable_prefix_caching": true, "gpu_memory_utilization": 0.9}`,
			"enable_prefix_caching=true, gpu_memory_utilization=0.9, concurrency=2", metrics{"output_tps": 5}},
		{"vLLM on embeddings, ramping up", `{"tokenizer_id": "m", "burstiness": 1.0, "max_concurrency": 2, "ramp_up_strategy": "linear", "completed": 9, "request_throughput": 7}`,
			"ramp_up=linear, concurrency=2", metrics{"request_rps": 7}},
		{"llama-bench through PowerShell", "| test | t/s |\n| --- | ---: |\n| tg32 | 9.50 ┬▒ 0.10 |\n",
			"output_tokens=32, depth=0", metrics{"decode_tps.mean": 9.5}},
		{"a console with latency in seconds", "Successful requests: 9\nMean Latency(s): 3.30\n==========\n", "requests=9", metrics{"e2e_ms.mean": 3300}},
		{"ik_llama.cpp, quoted", "> | test | t/s |\n> | --- | ---: |\n> | tg32@pp512 | 9.50 ± 0.10 |\n",
			"output_tokens=32, depth=512", metrics{"decode_tps.mean": 9.5}},
		{"ollama's command line", "`ollama run a:1b --verbose`\n" + ollamaReply + "$ ollama run --verbose b:2b 'Hello'\n" + ollamaReply,
			"model=b:2b, engine=Ollama, concurrency=1", metrics{"decode_tps.mean": 10}},
		{"InferenceX with output for all GPUs", `{"conc": 4, "disagg": true, "num_prefill_gpu": 4, "num_decode_gpu": 8, "tput_per_gpu": 100,
	"output_tput_per_gpu": 10, "output_tput_per_decode_gpu": 15}`, "gpus=12, disagg=true, concurrency=4", metrics{"output_tps": 120}},
		{"InferenceX with nested metrics", `{"conc": 4, "tp": 2, "device": "b200-trt", "framework": "trt", "metrics": {"tput_per_gpu": 100, "mean_ttft": 0.1}}`,
			"engine=trt, hardware=b200, gpus=2, concurrency=4", metrics{"total_tps": 200, "ttft_ms.mean": 100}},
		{"GenAI-Perf's console of 2024", "┃ Statistic ┃ avg ┃ min ┃ max ┃ p99 ┃ p75 ┃\n┡━━━┩\n│ Request latency (ns) │ 5,000,000 │ 4 │ 6,000,000 │ 6,000,000 │ 5 │\n└───┘\n" +
			"Output token throughput (per sec): 50.25\nRequest throughput (per sec): 0.40\n", "", metrics{"e2e_ms.mean": 5, "output_tps": 50.25, "request_rps": 0.4}},
		{"GenAI-Perf's folder names its load", "   NVIDIA GenAI-Perf | LLM Metrics\n┏━━━┓\n┃ Statistic ┃ avg ┃ min ┃ max ┃ p99 ┃ p75 ┃\n┡━━━┩\n│ Request latency (ns) │ 5,000,000 │ 4 │ 6,000,000 │ 6,000,000 │ 5 │\n└───┘\n" +
			"Generating artifacts/tiny-openai-chat-concurrency8/profile_export_genai_perf.json\n", "concurrency=8", metrics{"e2e_ms.mean": 5}},
		{"GuideLLM's CSV until 0.3", `Name,Successful Request latency mean,"Successful Request latency [min, 0.1, 1, 5, 10, 25, 75, 90, 95, 99, max]",Args,Worker
constant@3.22,1.5,"[1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6]","{""profile"": {""type_"": ""sweep""}, ""strategy"": {""rate"": 3.2178}}","{""backend_model"": ""m""}"
`, "model=m, concurrency=unlimited, rate=~3.22", metrics{"e2e_ms.mean": 1500, "e2e_ms.p90": 3000, "e2e_ms.p99": 5000, "e2e_ms.max": 6000}},
		{"GuideLLM's CSV with the loads in its profile", guideLLMHeader + `1,"{""streams"": [2, 8]}",concurrent,0,60.5` + "\n", "concurrency=8", metrics{"output_tps": 60.5}},
		{"GuideLLM's CSV with no load", guideLLMHeader + "3,{},constant,0,60.5\n", "stage=3", metrics{"output_tps": 60.5}},
		{"a result and its turns", "== Multi-Turn Benchmark Result ==\nConversations completed/total: 5/5\nConcurrency: 4\nSuccessful requests: 10\nMean TTFT (ms): 20.00\n" +
			"--- Turn 1 (5 samples) ---\nSuccessful requests: 5\nMean TTFT (ms): 15.00\n==========\n", "concurrency=4", metrics{"ttft_ms.mean": 20}},
		{"a shared prompt that no setting states", "| PP | TG | B | T_PP s | S_PP t/s | S_TG t/s |\n|-|-|\n| 100 | 8 | 4 | 0.500 | 200.00 | 80.00 |\n",
			"engine=llama.cpp, input_tokens=100, output_tokens=8, concurrency=4", metrics{"prefill_tps.mean": 200, "decode_tps.mean": 20}},
		{"llama-sweep-bench", "| PP | TG | N_KV | S_PP t/s | S_TG t/s |\n|-|-|\n| 100 | 8 | 512 | 200.00 | 80.00 |\n",
			"engine=llama.cpp, input_tokens=100, output_tokens=8, depth=512", metrics{"prefill_tps.mean": 200, "decode_tps.mean": 80}},
		{"llama-bench through a spreadsheet", "n_batch;tensor_split;n_prompt;n_gen;avg_ts\n2.048;0,00;0;32;9,5\n",
			"engine=llama.cpp, output_tokens=32, depth=0", metrics{"decode_tps.mean": 9.5}},
		{"vllm bench latency", `{"avg_latency": 1.5, "latencies": [1, 2], "percentiles": {"10": 1.1, "50": 1.5, "99": 1.99}}`, "", metrics{"e2e_ms.mean": 1500}},
		{"vLLM's empty replies of 2024", `{"num_prompts": 2, "duration": 4, "completed": 2, "request_throughput": 0.5, "output_throughput": 1, "mean_ttft_ms": 400,
			"input_lens": [9, 9], "output_lens": [4, 0], "ttfts": [0.8, 0.0], "itls": [[0.1, 0.1, 0.1], []], "errors": ["", ""]}`,
			"requests=2", metrics{"ttft_ms.mean": 800, "error_rate": 0.5, "request_rps": 0.25, "output_tps": 1}},
		{"vLLM's metadata about prompts", `{"num_prompts": 9, "prompt_type": "code", "hf_token": "x", "request_rate": 2, "completed": 9, "request_throughput": 1, "output_throughput": 5}`,
			"prompt_type=code, concurrency=unlimited, rate=2", metrics{"output_tps": 5}},
		{"GuideLLM's CSV, reordered", "Token Throughput,Run Info,Run Info,Benchmark,Request Counts\nSuccessful Output Tokens/Sec,Run Index,Profile,Strategy,Errored\n" +
			"Mean,,,,\n60.5,0,{},synchronous,0\n", "concurrency=1", metrics{"output_tps": 60.5}},
	} {
		t.Run(c.name, func(t *testing.T) { checkPoint(t, mustRead(t, []byte(c.text), ingest.Options{}), c.labels, c.want) })
	}
}

func TestOversizedDumpOfPromptsIsPassedOver(t *testing.T) {
	const pastLimit = 1_000_002
	dump := "[" + strings.Repeat("{},", pastLimit) + "{}]"
	inFolder(t, map[string]string{"in/a.csv": "users,tok/s\n1,50\n", "in/inputs.json": dump, "other/results.json": dump})
	if notices := checkSides(t, ingest.Loader{Strict: true}, []string{"in"}, []string{"concurrency=1 [50]"}); !strings.Contains(notices, "too large") {
		t.Errorf("notices are %q", notices)
	}
	if _, err := new(ingest.Loader).Sides([]string{"other"}); !strings.Contains(fmt.Sprint(err), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestViewsOfAResultAreNoResult(t *testing.T) {
	for _, text := range []string{
		`{"load_summary": {}, "successes": {"count": 6, "rate": 9.9, "request_latency": {"mean": 1.2}}, "failures": {}}`,
		`{"per_combination_metrics": [{"parameters": {"concurrency": 2}, "metrics": {"request_latency": {"mean": 50, "unit": "ms"}}}]}`,
	} {
		_, err := ingest.Read(strings.NewReader(text), "view", ingest.Options{})
		if !errors.Is(err, ingest.ErrNoResult) || !strings.Contains(err.Error(), "derived") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestShiftedRowsOfGuideLLMAreRefused(t *testing.T) {
	for _, second := range []string{"1,{},throughput,0,90.5,1.5\n", "1,{},throughput,2,1.5\n"} {
		_, err := ingest.Read(strings.NewReader(guideLLMHeader+"0,{},synchronous,0,60.5\n"+second), "a.csv", ingest.Options{})
		if !errors.Is(err, ingest.ErrNoResult) || !strings.Contains(err.Error(), "columns differ") {
			t.Errorf("%q: got %v", second, err)
		}
	}
}

func TestToolsFolderCountsEachRunOnce(t *testing.T) {
	stage := string(sample(t, "inference-perf.json"))
	summary := strings.Replace(stage, `, "requested_rate": 10`, "", 1)
	inFolder(t, map[string]string{
		"guide/benchmarks.json": string(sample(t, "guidellm.json")), "guide/benchmarks.csv": string(sample(t, "guidellm.csv")),
		"guide/benchmarks.html":               "<!DOCTYPE html><script>window.benchmarks = [\n{\"ttft\": {\"mean\": 40.5}}\n];</script>",
		"guide/benchmarks.yaml":               "benchmarks:\n- type_: generative_benchmark\n  prompt: 'Mend this:\n    {\"ttft\": 1,,'\n",
		"perf/stage_0_lifecycle_metrics.json": stage, "perf/summary_lifecycle_metrics.json": summary,
		"perf/adapter_a_stage_0_lifecycle_metrics.json": strings.Replace(stage, "640.0", "320.0", 1),
		"perf/per_request_lifecycle_metrics.json":       string(sample(t, "inference-perf-requests.json")),
		"part/stage_0.json":                             stage, "part/summary.json": strings.Replace(summary, `"count": 99`, `"count": 300`, 1),
	})
	for folder, want := range map[string][]string{
		"guide": {"model=acme/tiny-7b, input_tokens=~256, concurrency=1 [160]", "model=acme/tiny-7b, input_tokens=~256, concurrency=unlimited, rate=~3.22 [160]"},
		"perf":  {"input_tokens=~200, concurrency=unlimited, rate=10 [640]"},
		"part":  {"input_tokens=~200, concurrency=unlimited, rate=10 [640]", "stage=all, input_tokens=~200 [640]"},
	} {
		checkSides(t, ingest.Loader{Strict: true}, []string{folder}, want)
	}
}

func TestLlamaDefaultPairsOnlyWithItself(t *testing.T) {
	inFolder(t, map[string]string{
		"usual.md": "| test | t/s |\n|-|-|\n| pp8 | 90.5 |\n",
		"swept.md": "| n_ubatch | test | t/s |\n|-|-|-|\n| 512 | pp8 | 90.5 |\n| 2 | pp8 | 10.5 |\n",
	})
	sides, err := (&ingest.Loader{}).Sides([]string{"usual.md"}, []string{"swept.md"})
	if err != nil {
		t.Fatal(err)
	}
	if got := sides[0].Points[0].Labels["n_ubatch"]; got != "512" {
		t.Errorf("n_ubatch is %q", got)
	}
}
