package ingest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestWhatStandsAroundAFigureNamesIt(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a phase's total", "users,PP tok/s tot,PP/s req\n4,480.5,120.1\n", "concurrency=4", metrics{"input_tps": 480.5, "prefill_tps.mean": 120.1}},
		{"the whole generation", "Time to first token: 0.5s\nTotal generation: 20.5s\n", "", metrics{"e2e_ms.mean": 20500}},
		{"the time of a reply that has ended", `{"completion_tokens": 200, "finish_reason": "stop", "wall_s": 8.5}`, "", metrics{"e2e_ms.mean": 8500}},
		{"a sweep that lies on its side", "| batch | 1 | 8 |\n|-|-|-|\n| decode tok/s | 90 | 500 |\n| per-token latency (ms) | 11 | 16 |\n",
			"batch=8", metrics{"output_tps": 500, "tpot_ms.mean": 16}},
		{"cells that a caption names", "Cells (prefill / decode tok/s):\n\n| model | old | new |\n|-|-|-|\n| a | 900 / 40.5 | 950 / 42.5 |\n",
			"model=a, column=new", metrics{"prefill_tps.mean": 950, "decode_tps.mean": 42.5}},
		{"brackets that name the cells' brackets", "| model | tok/s (vs base) |\n|-|-|\n| a | 21.5 (-31%) |\n", "model=a", metrics{"output_tps": 21.5}},
		{"a pipeline's stages", "## Throughput\n\n| model | PP | TP | tok/s |\n|-|-|-|-|\n| a | 1 | 2 | 500.5 |\n", "model=a, pp=1, tp=2", metrics{"prefill_tps.mean": absent}},
		{"a banner of one phase", "=== LLM Prefill ===\nTokens/Second: 2400.5\nTime per Token: 0.41 ms\n", "", metrics{"prefill_tps.mean": 2400.5, "tpot_ms.mean": absent}},
		{"a decimal point in the text", "It took 31.5 s.\n\n| model | prefill tok/s |\n|-|-|\n| a | 3,200 |\n", "model=a", metrics{"prefill_tps.mean": 3200}},
		{"hundreds in another table", "| n | m |\n|-|-|\n| 1 | 917 |\n| 2 | 1,474 |\n\n| model | tok/s |\n|-|-|\n| a | 3,200 |\n", "model=a", metrics{"output_tps": 3200}},
		{"two units by a cap", "batch,max_input_len,max_output_len,latency,throughput\n1,128,128,1.6,160\n",
			"batch=1, input_tokens=128, output_tokens=≤128", metrics{"e2e_ms.mean": 1600, "total_tps": 160}},
		{"requests that differ only in an outcome", `{"agg_tps": 99.5, "results": [{"ttft_s": 0.5, "garbled": true}, {"ttft_s": 0.7, "garbled": false}]}`,
			"requests=2", metrics{"output_tps": 99.5, "ttft_ms.mean": 600}},
	})
}

func TestWhatStandsAroundMakesNoOtherPoint(t *testing.T) {
	const table = "| users | tok/s |\n|-|-|\n| 1 | 50.5 |\n"
	const sweep = "| users | tok/s | TTFT (ms) |\n|-|-|-|\n| 1 | 68.25 | 80 |\n| 2 | 110.5 | 90 |\n| 4 | 187.5 | 99 |\n"
	const banner = "==========\nCHAT\n==========\n"
	checkAllPoints(t, []pointsCase{
		{"an option in a caption", table + "\n## Accuracy\n\n`max_gen_toks=2048`\n\n| Variant | strict | loose |\n|-|-|-|\n| a | 0.955 | 0.96 |\n", []string{"concurrency=1"}, ""},
		{"another model's settings", "# GLM-4 on a box\n\nQuant: awq\n\n## Other\n\nModel: Qwen3-8B\n\n" + table, []string{"model=Qwen3-8B, concurrency=1"}, ""},
		{"a set-up that another table has", "## Ours\n\n" + sweep + "\n## Both\n\n| users | ours tok/s | theirs tok/s |\n|-|-|-|\n| 1 | 68.25 | 50.5 |\n| 2 | 110.5 | 91.5 |\n| 4 | 187.5 | 150.5 |\n",
			[]string{"column=theirs, section=Both, concurrency=1", "column=theirs, section=Both, concurrency=2", "column=theirs, section=Both, concurrency=4",
				"section=Ours, concurrency=1", "section=Ours, concurrency=2", "section=Ours, concurrency=4"}, "only restate"},
		{"the means of listed runs", "Run 1: E2E=3.233s TTFT=1669.2ms\nRun 2: E2E=2.877s TTFT=1477.2ms\n===== SINGLE =====\nRequests: 2/2\nE2E: mean=3.055s P90=3.197s\nTTFT: mean=1573.2ms P90=1650.0ms\n",
			[]string{""}, "only sum up"},
		{"a setting above a banner", "==== KV = f16 (VRAM 13.41 GB) ====\n\n" + banner + table + "\n==== KV = q8 (VRAM 11.44 GB) ====\n\n" + banner + table,
			[]string{"section=KV = f16, concurrency=1", "section=KV = q8, concurrency=1"}, ""},
		{"a setting in a caption's brackets", "SD: tiny (k=4, T=0.0)\n  tok/s=55.1\nSD: tiny (k=8, T=0.0)\n  tok/s=51.2\n",
			[]string{"section=SD: tiny k=4", "section=SD: tiny k=8"}, ""},
		{"an engine that failed", `{"mlx": {"ttft_ms": 80.5}, "llamacpp": {"status": "error", "error": "no file", "file": "a.gguf"}}`, []string{"entry=llamacpp", "entry=mlx"}, ""},
		{"a rate that nothing reaches", "model,tok/s\na,50.5\nb,3016577444\n", []string{"model=a", "model=b"}, "no model is so fast"},
		{"the other phase", "| context | decode t/s | prefill |\n|-|-|-|\n| 32K | 20.8 | 551 |\n", []string{"context=32K"}, `["prefill"]`},
		{"packed cells", table + "\nTTFT/ITL and more\n\n| ctx | a | b |\n|-|-|-|\n| 0 | 86.2 74/11 | 85.4 131/11 |\n", []string{"concurrency=1"}, "offers a mapping"},
		{"llama.cpp's clock", "0.14.631.147 I encoded 20 tokens in 0.100 seconds, speed: 200.000 t/s\n0.14.631.148 I decoded 200 tokens in 4.000 seconds, speed: 50.000 t/s\n" +
			"0.14.631.149 I n_draft = 4\n0.14.631.150 I accept = 25.000%\n0.14.631.151 I eval time = 900.00 ms / 90 runs (10.00 ms per token, 100.00 tokens per second)\n",
			[]string{"engine=llama.cpp, n_draft=4, input_tokens=~20, concurrency=1"}, ""},
	})
}

func TestALoneTotalBesideADurationIsAsked(t *testing.T) {
	_, err := ingest.Read(strings.NewReader("case,wall_s,total_tps\na,0.685,11.68\n"), "a", ingest.Options{})
	if asked, ok := errors.AsType[ingest.MappingError](err); !ok || !strings.Contains(asked.Mapping, "request_tps for one reply") {
		t.Errorf("got %v", err)
	}
}

func TestALogsPassagesAreReadAlike(t *testing.T) {
	inFolder(t, map[string]string{"a.log": "ISL=128, OSL=100, Requests=2000\nThroughput: 10000.0 tokens/sec, Latency: 20000.0 ms\n\n" +
		"ISL=128, OSL=8000, Requests=100\nThroughput: 4000.0 tokens/sec, Latency: 200000.0 ms\n"})
	sides, err := new(ingest.Loader).Sides([]string{"a.log"})
	if err != nil {
		t.Fatal(err)
	}
	checkPoint(t, sides[0], "input_tokens=128, output_tokens=8000, requests=100", metrics{"output_tps": 4000, "e2e_ms.mean": absent})
}
