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
		{"the time of a reply that has ended", `{"gen_tps": 50.5, "prompt_tps": 900.5, "finish_reason": "stop", "wall_s": 8.5}`, "", metrics{"e2e_ms.mean": 8500}},
		{"a sweep that lies on its side", "| batch | 1 | 8 |\n|-|-|-|\n| decode tok/s | 90 | 500 |\n| per-token latency (ms) | 11 | 16 |\n",
			"batch=8", metrics{"output_tps": 500, "tpot_ms.mean": 16}},
		{"cells that a caption names", "Cells (prefill / decode tok/s):\n\n| model | old | new |\n|-|-|-|\n| a | 900 / 40.5 | 950 / 42.5 |\n",
			"model=a, column=new", metrics{"prefill_tps.mean": 950, "decode_tps.mean": 42.5}},
		{"a speed that a caption names", "## Prefill / decode tok/s\n\n| model | layers | speed |\n|-|-|-|\n| a | 33/33 | 900 / 40.5 |\n", "model=a, layers=33/33", metrics{"decode_tps.mean": 40.5}},
		{"brackets that name the cells' brackets", "| model | tok/s (vs base) |\n|-|-|\n| a | 21.5 (-31%) |\n", "model=a", metrics{"output_tps": 21.5}},
		{"a prompt's whole rate", "## Prefill (tok/s)\n\n| model | TP | PP |\n|-|-|-|\n| a | 2 | 1450 |\n", "model=a, tp=2", metrics{"prefill_tps.mean": 1450}},
		{"the output beside a phase's total", "users,total decode tok/s,output tok/s\n4,220.5,180.5\n", "concurrency=4", metrics{"output_tps": 180.5}},
		{"a test by the second", "| model | pp512/s | tg128/s |\n|-|-|-|\n| a | 900.5 | 40.5 |\n", "model=a, input_tokens=512, depth=0", metrics{"prefill_tps.mean": 900.5}},
		{"settings that head a matrix", "## Throughput (tok/s)\n\n| Context | MTP=5 | MTP=3 |\n|-|-|-|\n| 1K | 122 | 136 |\n", "column=MTP=3, context=1K", metrics{"output_tps": 136}},
		{"a phase's total by itself", "users,prefill tok/s (total),decode tok/s\n4,900.5,40.5\n", "concurrency=4", metrics{"prefill_tps.mean": 900.5}},
		{"a count beside a row's metric", `[{"class": "a", "metric": "decode_tok_s", "mean": 36.5, "completion_tokens": 900}, {"class": "b", "metric": "prefill_tok_s", "mean": 660.5, "completion_tokens": 7}]`,
			"class=a", metrics{"decode_tps.mean": 36.5, "output_tps": absent}},
		{"a runtime's settings", `{"runtime": {"max_num_sequences": 16}, "tps": 50.5}`, "", metrics{"output_tps": 50.5, "e2e_ms.max": absent}},
		{"a run's minutes", `{"mean_latency_s": 11.5, "wall_time_min": 27.5}`, "", metrics{"e2e_ms.mean": 11500, "e2e_ms.min": absent}},
		{"a rate that the text defines", "| case | TPS |\n|-|-|\n| a | 20.8 |\n\nTPS = output tokens per second after first token.\n", "case=a", metrics{"decode_tps.mean": 20.8}},
		{"a tick and a remark", "| model | tok/s |\n|-|-|\n| a | 25.11 ± 0.42 ✓ meets the goal |\n", "model=a", metrics{"output_tps": 25.11}},
		{"a pipeline's stages", "## Throughput\n\n| model | PP | TP | tok/s |\n|-|-|-|-|\n| a | 1 | 2 | 500.5 |\n", "model=a, pp=1, tp=2", metrics{"prefill_tps.mean": absent}},
		{"a banner of one phase", "=== LLM Prefill ===\nTokens/Second: 2400.5\nTime per Token: 0.41 ms\n", "", metrics{"prefill_tps.mean": 2400.5, "tpot_ms.mean": absent}},
		{"hundreds in another table", "| n | m |\n|-|-|\n| 1 | 917 |\n| 2 | 1,474 |\n\n| model | tok/s |\n|-|-|\n| a | 3,200 |\n", "model=a", metrics{"output_tps": 3200}},
		{"two units by a cap", "batch,max_input_len,max_output_len,latency,throughput\n1,128,128,1.6,160\n",
			"batch=1, input_tokens=128, output_tokens=≤128", metrics{"e2e_ms.mean": 1600, "total_tps": 160}},
		{"replies cut short with dots", "| size | decode tok/s | reply |\n|-|-|-|\n| 4 | 7.9 | … |\n| 8 | 5.5 | Yes |\n", "reply=…, size=4", metrics{"decode_tps.mean": 7.9}},
		{"a verdict of someone else's", `{"verdict": "faster", "rows": [{"users": 4, "ttft_ms": 80.5}]}`, "concurrency=4", metrics{"ttft_ms.mean": 80.5}},
		{"a test without a reply", "n_prompt,n_gen,avg_tps,avg_ns\n512,0,2048.5,249938979\n0,128,32.5,3938461538\n512,0,2047.5,250061050\n0,128,32.4,3950617284\n",
			"input_tokens=512, depth=0", metrics{"prefill_tps.mean": 2048.5}},
		{"a prompt that was not counted", "Prompt tokens: 0\n\n| model | output_tok_s |\n|-|-|\n| a | 140.5 |\n", "model=a, input_tokens=0", metrics{"prefill_tps.mean": absent}},
		{"a case named after a phase", `{"Recall": {"avg_latency_s": 0.5}, "Code Generation": {"avg_latency_s": 2.5}}`, "entry=Code Generation", metrics{"e2e_ms.mean": 2500}},
		{"a sum of prompts", "users,requests,input_tokens,output_tokens,input_tps,output_tps\n4,256,1024000,51200,8000,400\n8,256,1024000,51200,12000,600\n",
			"concurrency=8", metrics{"output_tps": 600}},
		{"requests that differ only in an outcome", `{"agg_tps": 99.5, "results": [{"ttft_s": 0.5, "garbled": true}, {"ttft_s": 0.7, "garbled": false}]}`,
			"requests=2", metrics{"output_tps": 99.5, "ttft_ms.mean": 600}},
	})
}

func TestWhatStandsAroundMakesNoOtherPoint(t *testing.T) {
	const table = "| users | tok/s |\n|-|-|\n| 1 | 50.5 |\n"
	checkAllPoints(t, []pointsCase{
		{"an option in a caption", table + "\n## Accuracy\n\n`max_gen_toks=2048`\n\n| Variant | strict | loose |\n|-|-|-|\n| a | 0.955 | 0.96 |\n", []string{"concurrency=1"}, ""},
		{"another model's settings", "# GLM-4 on a box\n\nQuant: awq\n\n## Other\n\nModel: Qwen3-8B\n\n" + table, []string{"model=Qwen3-8B, concurrency=1"}, ""},
		{"a setting in a caption's brackets", "[00:41:11] SD: tiny (k=2, T=0.0)\n  eff_tps=57.1\n[00:41:17] SD: tiny (k=4, T=0.0)\n  eff_tps=55.1\n[00:41:23] SD: tiny (k=8, T=0.0)\n  eff_tps=51.2\n",
			[]string{"section=SD: tiny k=2", "section=SD: tiny k=4", "section=SD: tiny k=8"}, ""},
		{"an engine that failed", `{"mlx": {"ttft_ms": 80.5}, "llamacpp": {"status": "error", "error": "no file", "file": "a.gguf"}}`, []string{"entry=llamacpp", "entry=mlx"}, ""},
		{"a rate that nothing reaches", "model,tok/s\na,50.5\nb,3016577444\n", []string{"model=a", "model=b"}, "no model is so fast"},
		{"a first row with a range and a link", "| model | tok/s | source |\n|-|-|-|\n| a | 48–52 | [[1]](a.md) |\n| b | 6.9 | [[2]](b.md) |\n", []string{"model=b"}, "48–52"},
		{"prose among metrics", "| Metric | Value |\n|-|-|\n| Batch | 244.5 tok/s |\n| Engine used | some text |\n", []string{"metric=Batch"}, "something else"},
		{"prompts by name", `[{"prompt_key": "code", "base": {"tps": 20.5}}, {"prompt_key": "math", "base": {"tps": 30.5}}]`, []string{"setup=prompt_key=code", "setup=prompt_key=math"}, ""},
		{"a factor in words", "| case | tok/s | Difference |\n|-|-|-|\n| a | 50.5 | ours 2.71x faster |\n| b | 40.5 | ours 1.49x faster |\n", []string{"case=a", "case=b"}, ""},
		{"set-ups under a title", "TIME-TO-FIRST-TOKEN (ms)\n  BF16 : 106.2 ms\n  FP4 : 36.3 ms\n\n" + table, []string{"concurrency=1"}, "106.2 ms"},
		{"an odd cell in one of two units", "model,ttft_minutes,ttft_seconds\na,0.02,1.25\nb,OOM,2.5\nc,0.06,3.5\nd,0.08,4.5\n", []string{"model=a", "model=b", "model=c", "model=d"}, ""},
		{"a record whose one figure failed", `{"small": {"tps": 20.5}, "large": {"tps": "OOM"}}`, []string{"entry=large", "entry=small"}, "OOM"},
		{"the highest level", `{"decode_tps": {"off": 89.5, "low": 81.5, "max": 69.5}}`, []string{"column=low", "column=max", "column=off"}, ""},
		{"budgets that lie close", "budget,tok/s\n8192,58.5\n9600,59.5\n10240,60.5\n12288,57.5\n13000,56.5\n",
			[]string{"budget=10240", "budget=12288", "budget=13000", "budget=8192", "budget=9600"}, ""},
		{"the exact means of listed runs", `{"text_results": [{"run": 1, "ttft_ms": 60.1234567891, "tps": 50}, {"run": 2, "ttft_ms": 62.1234567893, "tps": 52}],
			"text_summary": {"ttft_ms": {"mean": 61.1234567892}}, "image_summary": {"ttft_ms": {"mean": 90.5}}}`,
			[]string{"entry=image_summary", "entry=text_results"}, "only sum up"},
		{"a workload under a caption of two metrics", "Prefill / decode tok/s\n\n| model | workload | tok/s |\n|-|-|-|\n| a | 512/128 | 40.5 |\n| a | 8192/128 | 30.5 |\n",
			[]string{"model=a, workload=512/128", "model=a, workload=8192/128"}, ""},
		{"a time that nothing names", table + "\n[probe] OK in 27.1s\n", []string{"concurrency=1"}, "27.1 s"},
		{"a rate after its name", table + "\nAnother sweep reached 61.57 aggregate output tok/s at the top.\n", []string{"concurrency=1"}, "61.57 tok/s"},
		{"a rate in a cell's remark", "| model | TTFT |\n|-|-|\n| a | 124 ms (4114 tok/s over the prompt) |\n", []string{"model=a"}, "4114 tok/s"},
		{"a rate in a note", `{"model": "a", "tps": 50.5, "notes": "The other machine gave 27.1 tok/s."}`, []string{"model=a"}, "27.1 tok/s"},
		{"records beside what may be their summary", `{"tps": 10.5, "history": [{"tps": 9.5}, {"tps": 11.5}]}`, []string{""}, "2 records"},
		{"another figure's setting", "## Throughput (tok/s)\n\n| model | new | PPL (ctx=512) |\n|-|-|-|\n| a | 50.5 | 8.2 |\n", []string{"model=a, column=new"}, ""},
		{"any logger's clock", "1712345679.123 I model: a\n1712345679.124 I throughput: 45.2 tok/s\n", []string{"model=a"}, ""},
		{"a row of ratios in CSV", "scenario,label,tok/s,speedup\nkv,with,68.5,\nkv,without,26.5,\nkv,speedup,,2.6\n",
			[]string{"label=with, scenario=kv", "label=without, scenario=kv"}, "no measurement"},
		{"the version of a config", `{"engine": "vllm", "config_snapshot": {"version": "1.00"}, "ttft_ms": 80.5}`, []string{"engine=vllm, version=1.00"}, ""},
		{"the other phase", "| context | decode t/s | prefill |\n|-|-|-|\n| 32K | 20.8 | 551 |\n", []string{"context=32K"}, `["prefill"]`},
		{"packed cells", table + "\nTTFT/ITL and more\n\n| ctx | a | b |\n|-|-|-|\n| 0 | 86.2 74/11 | 85.4 131/11 |\n", []string{"concurrency=1"}, "offers a mapping"},
		{"llama.cpp's clock", "0.14.631.147 I encoded 20 tokens in 0.100 seconds, speed: 200.000 t/s\n0.14.631.148 I decoded 200 tokens in 4.000 seconds, speed: 50.000 t/s\n" +
			"0.14.631.149 I n_draft = 4\n0.14.631.150 I accept = 25.000%\n0.14.631.151 I eval time = 900.00 ms / 90 runs (10.00 ms per token, 100.00 tokens per second)\n",
			[]string{"engine=llama.cpp, n_draft=4, input_tokens=~20, concurrency=1"}, ""},
	})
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

func TestOneMappingAsksAboutEveryTable(t *testing.T) {
	const header = "| Prompt | Generated | Mean | Median |\n|-|-|-|-|\n"
	const text = "## Alpha\n\n" + header + "| 512 | 16 | 165.5 | 164.5 |\n| 512 | 64 | 160.5 | 161.5 |\n\n## Beta\n\n" + header + "| 512 | 16 | 38.5 | 37.5 |\n| 512 | 64 | 36.5 | 35.5 |\n"
	_, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
	asked, ok := errors.AsType[ingest.MappingError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	answer := strings.NewReplacer("METRIC", "decode_tps", "UNIT", "tok/s").Replace(asked.Mapping)
	checkPoint(t, mustRead(t, []byte(text), mapping(t, answer)), "generated=64, section=Beta, input_tokens=512", metrics{"decode_tps.mean": 36.5, "decode_tps.p50": 35.5})
}

func TestNoNoticeQuotesAPrompt(t *testing.T) {
	results := mustRead(t, []byte("model,prompt,tok/s\na,Add 48213377 ms to 9.5 s,50.5\n"), ingest.Options{})
	if len(results.LeftOut) > 0 {
		t.Errorf("got %v", results.LeftOut)
	}
}
