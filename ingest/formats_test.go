package ingest_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/schema"
)

// sample finds a file among this package's samples or the project's.
func sample(tb testing.TB, name string) []byte {
	tb.Helper()
	if strings.HasSuffix(name, ".txt") {
		name = filepath.Join("..", "..", "testdata", name)
	}
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func mustRead(t *testing.T, data []byte, options ingest.Options) *schema.Results {
	t.Helper()
	file, err := ingest.Read(bytes.NewReader(data), "input", options)
	if err != nil {
		t.Fatal(err)
	}
	return file.Results
}

type metrics map[string]float64

// absent stands for a metric that a point must not have.
const absent = -1

// checkPoint looks at the first repeat of the point with exactly these labels, measured lengths aside.
func checkPoint(t *testing.T, results *schema.Results, labels string, want metrics) {
	t.Helper()
	var others []string
	for _, point := range results.Points {
		others = append(others, point.Labels.String())
		stated := point.Labels.Only(func(name string) bool { return point.Origins[name] != schema.Inferred || name == schema.Block })
		if stated.String() != labels {
			continue
		}
		for name, value := range want {
			got, ok := point.Repeats[0].Metrics[name]
			if ok != (value != absent) || (ok && math.Abs(got-value) > 1e-5*value) {
				t.Errorf("%s = %v (present: %v), want %v", name, got, ok, value)
			}
		}
		return
	}
	t.Errorf("no point has the labels %q; there are:\n%s", labels, strings.Join(others, "\n"))
}

var formatCases = []struct {
	file, format string
	runs, points int
	labels       string
	want         metrics
}{
	{"slots-sweep.txt", "slots-sweep", 1, 15, "model=gemma3-1b, engine=Ollama, concurrency=1",
		metrics{"output_tps": 37.5, "prefill_tps.mean": 210, "e2e_ms.max": 4000, "error_rate": absent}},
	{"summary-table.txt", "summary-table", 1, 8, "model=menu entry 3, engine=vLLM, input_tokens=1024, concurrency=4",
		metrics{"output_tps": 321, "e2e_ms.p99": 7300, "ttft_ms.mean": 184, "tpot_ms.mean": 12, "itl_ms.mean": absent}},
	{"gpu-scaling.txt", "gpu-scaling", 1, 24, "model=Gemma 3 27B, engine=Ollama, hardware=L40S, gpus=1, thinking=false, output_tokens=128, concurrency=2",
		metrics{"output_tps": 46.102, "ttft_ms.p95": 3362, "e2e_ms.p95": 5534, "error_rate": 0, "request_rps": absent}},
	{"endpoint-repeats.txt", "endpoint-repeats", 1, 1, "model=mistral-7b, engine=vLLM, input_tokens=1024, output_tokens=256, concurrency=1",
		metrics{"decode_tps.mean": 117.6075, "server_ttft_ms.mean": 50.0963, "e2e_ms.mean": 2219.725, "gpu_memory_mib": 40896}},
	{"runtime-cells.txt", "runtime-cells", 1, 8, "model=Qwen3-8B, engine=vLLM, hardware=A100, input_tokens=256, concurrency=1",
		metrics{"output_tps": 109.237, "ttft_ms.p50": 23.258}},
	{"vllm.json", "vllm-json", 1, 1, "model=acme/tiny-7b, backend=openai, deployment=blue, concurrency=16",
		metrics{"output_tps": 633.2622, "ttft_ms.p50": 140.5, "itl_ms.p99": 61.5, "error_rate": 0.01}},
	{"vllm-detailed.json", "vllm-json", 1, 1, "model=acme/tiny-7b, backend=vllm, concurrency=unlimited, rate=2",
		metrics{"e2e_ms.mean": 500, "e2e_ms.max": 750, "ttft_ms.mean": 187.5, "error_rate": 1.0 / 3}},
	{"vllm-console.log", "vllm-console", 1, 1, "model=acme/tiny-7b, concurrency=16",
		metrics{"output_tps": 633.26, "total_tps": 3166.31, "error_rate": 0.01}},
	{"sglang-console.md", "sglang-console", 2, 2, "engine=SGLang, api=oai, section=After, concurrency=unlimited, rate=4",
		metrics{"output_tps": 505.75, "tpot_ms.p50": absent, "error_rate": absent}},
	{"sglang.jsonl", "sglang-json", 2, 2, "model=acme/tiny-7b, engine=SGLang, dataset=random, engine_version=0.5.1, concurrency=8",
		metrics{"output_tps": 900, "e2e_ms.mean": 800.5, "ttft_ms.mean": absent}},
	{"guidellm.json", "guidellm", 1, 2, "model=acme/tiny-7b, concurrency=unlimited, rate=~3.22",
		metrics{"output_tps": 160, "e2e_ms.p99": 1500, "tpot_ms.mean": 5.5, "e2e_per_token_ms.mean": 5.75, "error_rate": 0}},
	{"guidellm.csv", "guidellm-csv", 1, 2, "model=acme/tiny-7b, concurrency=unlimited, rate=~3.22",
		metrics{"output_tps": 160, "e2e_ms.p99": 1500, "tpot_ms.mean": 5.5, "error_rate": 0}},
	{"aiperf.json", "aiperf", 1, 1, "model=acme/tiny-7b, concurrency=4",
		metrics{"ttft_ms.mean": 90, "tpot_ms.mean": 14.25, "itl_ms.mean": 28.5, "error_rate": 0.1}},
	{"aiperf.jsonl", "aiperf-requests", 1, 1, "", metrics{"ttft_ms.mean": 150, "output_tps": 5, "error_rate": 1.0 / 3}},
	{"genai-perf.json", "genai-perf", 1, 1, "model=acme/tiny-7b, input_tokens=200, concurrency=2",
		metrics{"e2e_ms.mean": 4000, "ttft_ms.mean": absent, "error_rate": absent}},
	{"genai-perf.csv", "genai-perf-csv", 1, 1, "", metrics{"e2e_ms.mean": 4100.25, "tpot_ms.p99": 32.9, "output_tps": 62.4}},
	{"llmperf.json", "llmperf", 2, 2, "model=acme/tiny-7b, input_tokens=550, output_tokens=150, concurrency=2",
		metrics{"output_tps": 60, "request_rps": 0.2, "ttft_ms.p95": 200, "e2e_per_token_ms.mean": 31, "error_rate": 0.1}},
	{"llmperf-requests.json", "llmperf-requests", 1, 1, "", metrics{"ttft_ms.mean": 375, "error_rate": 1.0 / 3, "output_tps": absent}},
	{"llama-bench.jsonl", "llama-bench", 1, 2, "model=llama 7B Q4_0, engine=llama.cpp, hardware=Some GPU, backend=CUDA, flash_attn=1, " +
		"model_file=tiny.gguf, n_new_setting=3, engine_version=abc1234 (7000), output_tokens=128, depth=0", metrics{"decode_tps.mean": 100.25}},
	{"llama-bench.md", "llama-bench-table", 1, 2, "model=llama 7B Q4_0, engine=llama.cpp, backend=Vulkan, flash_attn=1, gpu_layers=99, " +
		"model_size=3.56 GiB, engine_version=abc1234 (7000), output_tokens=128, depth=4096", metrics{"decode_tps.mean": 90.75}},
	{"llama-batched-bench.md", "llama-batched-bench", 1, 2, "model=acme/tiny-GGUF, engine=llama.cpp, flash_attn=1, input_tokens=128, output_tokens=128, concurrency=4",
		metrics{"decode_tps.mean": 40, "prefill_tps.mean": 400, "total_tps": 290.91, "ttft_ms.mean": 320}},
	{"inference-perf.json", "inference-perf", 1, 1, "concurrency=unlimited, rate=10",
		metrics{"e2e_ms.p50": 1125, "e2e_ms.p99.9": 2500, "tpot_ms.mean": 15, "error_rate": 0.01}},
	{"inference-perf-requests.json", "inference-perf-requests", 1, 1, "stage=all",
		metrics{"ttft_ms.mean": 375, "e2e_ms.mean": 2000, "output_tps": 5, "total_tps": 55, "error_rate": 1.0 / 3}},
	{"inferencemax.json", "inferencemax", 2, 2, "model=acme/tiny-7b, engine=vllm, hardware=h200, gpus=4, mtp=off, precision=fp8, concurrency=8",
		metrics{"output_tps": 1200, "total_tps": 2400, "ttft_ms.mean": 85, "tpot_ms.p50": 6}},
	{"ollama.log", "ollama-verbose", 1, 1, "model=tiny:7b, engine=Ollama, concurrency=1",
		metrics{"decode_tps.mean": 10, "prefill_tps.mean": 72, "server_e2e_ms.mean": 62500}},
	{"ollama-api.jsonl", "ollama-api", 1, 1, "model=tiny:7b, engine=Ollama",
		metrics{"decode_tps.mean": 40, "prefill_tps.mean": 500, "server_e2e_ms.mean": 2600, "output_tps": absent}},
	{"llama-server.json", "llama-server-reply", 1, 1, "model=tiny.gguf, engine=llama.cpp, engine_version=b7000-abc1234",
		metrics{"decode_tps.mean": 50, "prefill_tps.mean": 600}},
	{"llama-benchy.md", "llama-benchy-table", 1, 3, "model=acme/tiny-7b, input_tokens=2048, output_tokens=64, depth=0, concurrency=4",
		metrics{"output_tps": 120, "decode_tps.mean": 34.25, "input_tps": 5600, "prefill_tps.mean": 2050, "ttft_ms.mean": 1020}},
	{"llama-benchy.json", "llama-benchy", 1, 1, "model=acme/tiny-7b, input_tokens=512, output_tokens=64, depth=0, concurrency=2",
		metrics{"output_tps": 80, "decode_tps.mean": 41, "prefill_tps.mean": 2200, "ttft_ms.mean": 240}},
	{"evalscope.json", "evalscope", 1, 1, "concurrency=8",
		metrics{"output_tps": 404, "e2e_ms.mean": 1980, "tpot_ms.mean": 18, "itl_ms.mean": 17.9, "cached_share": 0.25, "error_rate": 1.0 / 101}},
	{"evalscope.log", "evalscope-console", 1, 1, "concurrency=8",
		metrics{"output_tps": 404, "ttft_ms.mean": 180, "ttft_ms.p99": 390, "e2e_ms.p50": 1950, "request_tps.p50": 51.8, "error_rate": 1.0 / 101}},
	{"trtllm-bench.json", "trtllm-bench", 1, 1, "model=acme/tiny-7b, engine=TRT-LLM, quantization=FP8, tp=2, engine_version=1.1.0, requests=300",
		metrics{"output_tps": 1500, "request_tps.mean": 47.75, "decode_tps.mean": 50.25, "e2e_ms.max": 2450, "ttft_ms.p99": 410, "draft_acceptance": 0.625}},
	{"trtllm-bench.log", "trtllm-console", 1, 1, "model=acme/tiny-7b, engine=TRT-LLM, engine_version=1.1.0, requests=300",
		metrics{"output_tps": 1500, "total_tps": 5340, "e2e_ms.mean": 2100, "e2e_ms.p99": 2400, "ttft_ms.p99": 410}},
	{"trtllm.csv", "trtllm-csv", 1, 1, "engine=TRT-LLM, requests=64", metrics{"output_tps": 400, "e2e_ms.p99": 4300, "tpot_ms.mean": 18, "error_rate": 0}},
	{"genai-bench.json", "genai-bench", 1, 1, "scenario=D(200,100), concurrency=4",
		metrics{"output_tps": 247.5, "ttft_ms.mean": 115, "ttft_ms.p99": 240, "tpot_ms.mean": 15, "decode_tps.mean": 66.75, "error_rate": 0.01}},
	{"mlperf.log", "mlperf", 1, 1, "scenario=Server, concurrency=unlimited, rate=4",
		metrics{"output_tps": 1185, "request_rps": 3.95, "e2e_ms.p99.9": 26000, "ttft_ms.p99": 870, "tpot_ms.mean": 30, "tpot_ms.p99": 44}},
	{"locust.csv", "locust", 1, 1, "",
		metrics{"request_rps": 4.5, "e2e_ms.mean": 2200.5, "e2e_ms.max": 6123, "e2e_ms.p99": 5200, "ttft_ms.p99": 610, "error_rate": 0.1}},
	{"locust.log", "locust-console", 1, 2, "endpoint=POST /v1/completions",
		metrics{"request_rps": 4.5, "e2e_ms.mean": 2200, "e2e_ms.p99": 5200, "error_rate": 0.1}},
	{"inference-benchmarker.json", "inference-benchmarker", 1, 1, "model=acme/tiny-7b, concurrency=64, rate=~2.13",
		metrics{"output_tps": 400, "request_rps": 2, "ttft_ms.mean": 75, "tpot_ms.p99": 19, "error_rate": 0.04}},
	{"inference-benchmarker.log", "inference-benchmarker-table", 1, 1, "concurrency=64, rate=2",
		metrics{"output_tps": 384, "e2e_ms.mean": 3260, "tpot_ms.mean": 16, "error_rate": 0.04}},
	{"sglang-one-batch.jsonl", "sglang-one-batch", 1, 1, "engine=SGLang, input_tokens=500, output_tokens=51, concurrency=4",
		metrics{"output_tps": 320, "decode_tps.p50": 80, "prefill_tps.mean": 2000, "ttft_ms.mean": 250, "itl_ms.p50": 12.5}},
	{"sglang-one-batch.log", "sglang-one-batch-console", 1, 1, "engine=SGLang, concurrency=4",
		metrics{"output_tps": 320, "decode_tps.p50": 80, "ttft_ms.mean": 250, "e2e_ms.mean": 875}},
	{"sglang-one-batch-server.log", "sglang-one-batch-server-console", 1, 1, "engine=SGLang, input_tokens=500, output_tokens=50, concurrency=4",
		metrics{"output_tps": 307.68, "decode_tps.mean": 76.92, "ttft_ms.max": 250, "e2e_ms.max": 900}},
	{"mlx-benchmark.log", "mlx-benchmark", 1, 1, "model=acme/tiny-7b-4bit, engine=MLX, input_tokens=512, output_tokens=64, concurrency=2",
		metrics{"output_tps": 90, "decode_tps.mean": 45, "prefill_tps.mean": 450, "gpu_memory_mib": 4291.53}},
	{"mlx-generate.log", "mlx-generate", 1, 1, "model=acme/tiny-7b-4bit, engine=MLX, concurrency=1",
		metrics{"decode_tps.mean": 52.5, "prefill_tps.mean": 140.25}},
	{"optimum-benchmark.json", "optimum-benchmark", 1, 1, "model=acme/tiny-7b, hardware=Some GPU, backend=pytorch, input_tokens=128, output_tokens=51, concurrency=4",
		metrics{"output_tps": 160, "decode_tps.mean": 40, "ttft_ms.mean": 80, "itl_ms.mean": 25, "gpu_memory_mib": 15258.8}},
	{"optimum-benchmark.log", "optimum-text", 1, 1, "concurrency=4", metrics{"output_tps": 160, "decode_tps.mean": 40, "ttft_ms.mean": 80}},
}

func TestFormats(t *testing.T) {
	for _, c := range formatCases {
		t.Run(c.file, func(t *testing.T) {
			results := mustRead(t, sample(t, c.file), ingest.Options{})
			if format := results.Runs[0].Context[schema.ContextFormat]; format != c.format || len(results.Runs) != c.runs || len(results.Points) != c.points {
				t.Errorf("got %s with %d runs and %d points, want %s with %d and %d", format, len(results.Runs), len(results.Points), c.format, c.runs, c.points)
			}
			checkPoint(t, results, c.labels, c.want)

			var stored bytes.Buffer
			if err := results.Encode(&stored); err != nil {
				t.Fatal(err)
			}
			for _, secret := range []string{"hunter2", "secret", "said the model", "never kept", "sky is blue"} {
				if strings.Contains(stored.String(), secret) {
					t.Errorf("%q was kept", secret)
				}
			}
			if diff := cmp.Diff(results, mustRead(t, stored.Bytes(), ingest.Options{})); diff != "" {
				t.Errorf("changed by storing:\n%s", diff)
			}
		})
	}
}

func TestWhatIsKnownOfARepeat(t *testing.T) {
	read := func(name string) *schema.Results { return mustRead(t, sample(t, name), ingest.Options{}) }
	slots, table, scaling := read("slots-sweep.txt"), read("summary-table.txt"), read("gpu-scaling.txt")
	for _, c := range []struct {
		what      string
		got, want any
	}{
		{"a repeated record's round", slots.Points[0].Repeats[1].Round, 2},
		{"requests kept", len(slots.Points[1].Repeats[0].Requests), 4},
		{"resolution in JSON", slots.Points[0].Repeats[0].Details["output_tps"].Resolution, 0.1},
		{"resolution of 5.7s", table.Points[0].Repeats[0].Details["e2e_ms.mean"].Resolution, 100.0},
		{"time", table.Runs[0].Context["time"], "2026-11-03T09:30"},
		{"host", table.Runs[0].Context["host"], "sample-host"},
		{"details in full precision", len(read("endpoint-repeats.txt").Points[0].Repeats[0].Details), 0},
		{"definition", scaling.Points[0].Definitions["ttft_ms"], schema.FirstAnswerToken},
		{"executions", scaling.Points[23].Repeats[0].Executions, 3},
		{"deviation", read("llama-bench.md").Points[0].Repeats[0].Details["prefill_tps.mean"].Deviation, 7.07},
		{"samples", read("llama-bench.jsonl").Points[0].Values("prefill_tps.mean"), []float64{4000.5, 4010.5}},
		{"cancelled", read("aiperf.json").Runs[0].Incomplete, true},
		{"causes", read("aiperf.jsonl").Points[0].Repeats[0].Errors, map[string]int{"http-503": 1}},
		{"tool", read("vllm-console.log").Runs[0].Context["tool"], read("vllm.json").Runs[0].Context["tool"]},
	} {
		if !cmp.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", c.what, c.got, c.want)
		}
	}
}

func TestFailedRunHasAFault(t *testing.T) {
	results := mustRead(t, []byte(`{"num_prompts": 100, "completed": 2, "request_rate": 5, "request_throughput": 0.1,
		"output_throughput": 0.0, "mean_ttft_ms": 0.0, "p99_tpot_ms": 0.0}`), ingest.Options{})
	checkPoint(t, results, "concurrency=unlimited, rate=5", metrics{"ttft_ms.mean": absent, "output_tps": 0, "error_rate": 0.98})
	if results.Points[0].Repeats[0].Fault == "" {
		t.Error("no fault")
	}
}
