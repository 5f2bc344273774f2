package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

const ollamaReply = "total duration: 2s\nload duration: 1s\neval count: 10 token(s)\neval rate: 10.00 tokens/s\n"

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
			"engine=llama.cpp, output_tokens=32, depth=0", metrics{"decode_tps.mean": 9.5}},
		{"a console with latency in seconds", "Successful requests: 9\nMean Latency(s): 3.30\n==========\n", "requests=9", metrics{"e2e_ms.mean": 3300}},
		{"ik_llama.cpp, quoted", "> | test | t/s |\n> | --- | ---: |\n> | tg32@pp512 | 9.50 ± 0.10 |\n",
			"engine=llama.cpp, output_tokens=32, depth=512", metrics{"decode_tps.mean": 9.5}},
		{"ollama's command line", "`ollama run a:1b --verbose`\n" + ollamaReply + "$ ollama run --verbose b:2b 'Hello'\n" + ollamaReply,
			"model=b:2b, engine=Ollama, concurrency=1", metrics{"decode_tps.mean": 10}},
		{"JSON in colour", "{\"users\": 4,\n\x1b[1m\"tps\"\x1b[0m: 88}", "concurrency=4", metrics{"output_tps": 88}},
		{"prompts by name", "prompt,tok/s\nshort,50\nlong,30\n", "prompt=long", metrics{"output_tps": 30}},
		{"prompts in full", "prompt,tok/s\nSay hello,50\nWhy,30\n", "", metrics{"output_tps": 50}},
		{"both lengths in a cell", "Input / output tokens,tok/s\n128 / 64,50\n4096 / 64,30\n", "input_per_output_tokens=4096 / 64", metrics{"output_tps": 30}},
		{"models by path", "model_path,tok/s\nm/a.gguf,50\nm/b.gguf,30\n", "model_path=m/b.gguf", metrics{"output_tps": 30}},
		{"counts are no labels", "users,total,success,errors,rate_limited,tok/s,slo_ok\n4,50,45,5,2,88,miss\n", "concurrency=4", metrics{"error_rate": 0.1}},
		{"vLLM's nightly table", "# of max concurrency.,# of req.,Successful req.,Tput (req/s)\n4,50,45,3\n", "concurrency=4", metrics{"error_rate": 0.1}},
		{"Ollama's counts", "model,eval_count,eval_rate (tokens/s)\nm,290,61.5\n", "model=m", metrics{"decode_tps.mean": 61.5}},
		{"a success rate", "users,tok/s,success_rate\n4,88,90\n", "concurrency=4", metrics{"error_rate": 0.1}},
		{"errors in per cent", "users,tok/s,Errors (%)\n4,88,0.5\n", "concurrency=4", metrics{"error_rate": 0.005}},
	} {
		t.Run(c.name, func(t *testing.T) { checkPoint(t, mustRead(t, []byte(c.text), ingest.Options{}), c.labels, c.want) })
	}
}

func TestRowOfAFailedRunHasAFault(t *testing.T) {
	points := mustRead(t, []byte("users,tok/s,status\n1,50,good\n8,300,Crashed\n"), ingest.Options{}).Points
	if sound, crashed := points[0].Repeats[0].Fault, points[1].Repeats[0].Fault; sound != "" || crashed == "" {
		t.Errorf("the faults are %q and %q", sound, crashed)
	}
}

func TestMappingIsSuggestedForMarkdown(t *testing.T) {
	_, err := ingest.Read(strings.NewReader("| Users | Ours (tok/s) |\n|-|-|\n| 1 | 50.5 |\n"), "a.md", ingest.Options{})
	if !strings.Contains(fmt.Sprint(err), "Ours (tok/s): ignore") {
		t.Errorf("got %v", err)
	}
}

func TestViewsOfAResultAreNoResult(t *testing.T) {
	for _, text := range []string{
		`{"load_summary": {}, "successes": {"count": 6, "rate": 9.9, "request_latency": {"mean": 1.2}}, "failures": {}}`,
		"|===|===|\n| Benchmark | Request Latency || TTFT ||\n| Strategy | Sec || ms ||\n| | Mdn | p95 | Mdn | p95 |\n|--|--|\n| throughput | 1.5 | 1.6 | 30.1 | 40.2 |\n",
		"Run Info,Run Info,Run Info,Benchmark,Token Throughput\nRun ID,Run Index,Profile,Strategy,Successful Output Tokens/Sec\n" +
			",,,,Mean\na,0,{},concurrent,60.0\na,1,{},concurrent,90.0,1.5\n",
	} {
		_, err := ingest.Read(strings.NewReader(text), "view", ingest.Options{})
		if !errors.Is(err, ingest.ErrNoResult) || !strings.Contains(err.Error(), "derived") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestNoVerdictRestsOnPartOfAFolder(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"b.csv", "users,tok/s,ttft\n64,500,0.3\n", `"ttft" states no unit`},
		{"b.csv", "users,tok/s,error_rate\n64,500,2.5\n", `"error_rate" states no unit`},
		{"b.json", strings.Repeat("\x00", 900), "is damaged"},
	} {
		inFolder(t, map[string]string{"in/a.csv": "users,tok/s\n1,50\n", "in/a.csv.lock": "", "in/" + c.name: c.text})
		if _, err := (&ingest.Loader{Strict: true}).Sides([]string{"in"}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestSlowStartIsNoOtherLoad(t *testing.T) {
	inFolder(t, map[string]string{"a.csv": "repeat,req/s,tok/s,TTFT (ms),TPOT (ms)\n1,0.4,25,9000,240\n2,0.5,31,3800,200\n"})
	checkSides(t, ingest.Loader{}, []string{"a.csv"}, []string{" [25 31]"})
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
