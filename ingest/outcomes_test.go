package ingest_test

import "testing"

// The figures in this file are invented.

func TestRatesThatOnlySomeRowsSettle(t *testing.T) {
	const alone = "1,100,2,50\n1,200,4,50\n1,300,6,50\n1,400,8,50\n"
	checkShapes(t, []shapeCase{
		{"one loaded row among many", "users,output_len,latency_s,e2e_output_tok_s\n" + alone + "4,100,2.5,160\n", "output_tokens=100, concurrency=4",
			metrics{"output_tps": 160, "request_tps.mean": absent}},
		{"one over the time per token", "users,agg_tps,per_request_tps_p50,tpot_ms_p50\n4,70.5,20,50\n8,120.5,16,62.5\n", "concurrency=8", metrics{"decode_tps.p50": 16, "request_tps.p50": absent}},
		{"one length after the wait", "mode,ttft_s,latency_s,tok/s\ncold,30,32,32\nwarm,0.5,3,25.6\n", "mode=cold", metrics{"decode_tps.mean": 32, "output_tps": absent}},
		{"a generation with its prefill", "model,gen_tokens,wall_s,gen_tps\na,25,100,0.25\n", "model=a", metrics{"request_tps.mean": 0.25, "decode_tps.mean": absent}},
		{"an aggregate and its summed tokens", "N=1 | wall=20.0s | gen=200 | AGG=10.0 tok/s | per-stream~10.0\nN=4 | wall=23.5s | gen=800 | AGG=34.0 tok/s | per-stream~8.5\n",
			"concurrency=4", metrics{"output_tps": 34, "request_tps.mean": 8.5}},
		{"a test that generates nothing", "n_prompt,n_gen,tok/s\n512,0,900.5\n0,128,40.5\n512,0,901.5\n0,128,40.5\n", "output_tokens=128, depth=0", metrics{"decode_tps.mean": 40.5}},
		{"the time of a whole run", "osl,requests,tok/s,latency_ms\n100,5000,2000,250000\n", "output_tokens=100, requests=5000", metrics{"output_tps": 2000, "e2e_ms.mean": absent}},
		{"a quotient", "run 1: 200 tok / 8.0 s = 25.0 tok/s\nrun 2: 200 tok / 8.0 s = 25.0 tok/s\n", "", metrics{"output_tps": 25}},
	})
}

func TestWhatSurroundsARecord(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a script's wrapper", `{"model": "a", "metrics": {"completed": 8, "request_throughput": 2, "output_throughput": 200, "percentiles_ttft_ms": [[50, 80.5], [99.0, 95.5]]}}`,
			"model=a, requests=8", metrics{"output_tps": 200, "ttft_ms.p99": 95.5}},
		{"percentiles as pairs", `{"users": 2, "ttft_ms_percentiles": [[50, 80.5], [90, 95.5]]}`, "concurrency=2", metrics{"ttft_ms.p90": 95.5}},
		{"a summary that lacks the latency", `{"mean_tps": 10, "mean_ttft_s": 0.5, "runs": [{"prompt_idx": 1, "ttft_s": 0.4, "total_time_s": 2}, {"prompt_idx": 2, "ttft_s": 0.6, "total_time_s": 4}]}`,
			"requests=2", metrics{"ttft_ms.mean": 500, "e2e_ms.mean": 3000}},
		{"more failures than samples", `{"users": 1, "samples": 10, "failures": 30, "agg_tps": 40.5}`, "concurrency=1", metrics{"error_rate": 0.75}},
		{"a date before each line", "Fri Jul 11 04:27:26 UTC 2025: Starting: ISL=64, OSL=32\nFri Jul 11 04:32:40 UTC 2025: Throughput: 1400.5 tokens/sec\n",
			"input_tokens=64, output_tokens=32", metrics{"output_tps": 1400.5}},
		{"llama-speculative", "encoded   20 tokens in    0.100 seconds, speed:  200.000 t/s\ndecoded  200 tokens in    4.000 seconds, speed:   50.000 t/s\n\nn_draft   = 4\naccept    = 25.000%\n\n" +
			"target:\n\ncommon_perf_print: prompt eval time =    1800.00 ms /   220 tokens (    8.18 ms per token,   122.22 tokens per second)\n",
			"engine=llama.cpp, n_draft=4, concurrency=1", metrics{"decode_tps.mean": 50, "prefill_tps.mean": 200, "draft_acceptance": 0.25, "ttft_ms.mean": absent}},
	})
}

func TestOutcomesGapsAndWishesMakeNoPoint(t *testing.T) {
	const table = "| model | tok/s |\n|-|-|\n| a | 50.5 |\n"
	checkAllPoints(t, []pointsCase{
		{"readings after a run", `{"users": 2, "tps": 50.5, "all_found": true, "flash_attn": true, "clocks_after": {"node": "2400 MHz, 57"}}`, []string{"flash_attn=true, concurrency=2"}, ""},
		{"a warm-up's setting", "Warm-up run (max_tokens=16)\nthroughput: 40.5 tok/s\n", []string{""}, ""},
		{"another line's length", "median: ttft=700ms decode=24.5tok/s prompt_tokens=18\n\n| case | tok/s |\n|-|-|\n| x | 30.5 |\n", []string{"case=x"}, ""},
		{"a row that was not measured", "ctx_size,tok/s,note\n512,40.5,\n8192,,not measured\n", []string{"ctx_size=512"}, "1 row without a usable figure"},
		{"a row that failed", table + "| b | OOM |\n", []string{"model=a", "model=b"}, ""},
		{"a dash", table + "| b | — |\n", []string{"model=a", "model=b"}, ""},
		{"a block of settings", `[{"batch": 64, "ngl": 99, "split": "layer"}, {"users": 2, "tps": 50.5}]`, []string{"concurrency=2"}, ""},
		{"a target and a gap", "| Parameter | Value |\n|-|-|\n| Baseline | 15.5 tok/s |\n| Target throughput | 60.0 tok/s |\n| Total gap | 44.5 tok/s |\n", []string{"parameter=Baseline"}, "no measurement"},
		{"a forecast's heading", "## Results\n\n" + table + "\n## Expected impact\n\n| model | tok/s |\n|-|-|\n| b | 90.5 |\n", []string{"model=a"}, "a forecast"},
		{"a projected series", `[{"model": "a", "status": "measured", "points": [{"users": 1, "tps": 9.5}]}, {"model": "b", "status": "projected", "points": [{"users": 1, "tps": 19.5}]}]`,
			[]string{"model=a, concurrency=1"}, "no measurement"},
		{"the parts of a token's time", table + "\n| Component | Time |\n|-|-|\n| compute | 11.5 ms/token |\n| sync | 5.5 ms/token |\n", []string{"model=a"}, "Time"},
		{"an average of set-ups", "## Throughput (tok/s)\n\n| engine | x | y | Average |\n|-|-|-|-|\n| e | 30.5 | 40.5 | 35.5 |\n", []string{"engine=e, column=x", "engine=e, column=y"}, ""},
		{"the runs behind a table", "Run 1: decode=71.25tok/s ttft=271ms\nRun 2: decode=72.35tok/s ttft=272ms\nRun 3: decode=73.45tok/s ttft=273ms\n\nnext\n\nRun 1: decode=41.25tok/s ttft=241ms\nRun 2: decode=42.35tok/s ttft=242ms\nRun 3: decode=43.45tok/s ttft=243ms\n\n" +
			"| model | decode tok/s | TTFT (ms) |\n|-|-|-|\n| a | 72.35 | 272 |\n| b | 42.35 | 242 |\n", []string{"model=a", "model=b"}, "a table sums up"},
		{"unnamed numbers", `{"users": 2, "tps": 50.5, "p95": 11.25}`, []string{"concurrency=2"}, `["p95"]`},
	})
}

func TestCellsThatNeedTheirNeighbours(t *testing.T) {
	checkAllPoints(t, []pointsCase{
		{"a pipe in the last cell", "| case | latency (s) | notes |\n|-|-|-|\n| x | 1.5 | fine |\n| y | 2.5 | three lines | all there |\n", []string{"case=x", "case=y"}, ""},
		{"a comma in a cell", "model,kv,tok/s\na,weights fp8, cache fp8,40.5\n", []string{"model=a, kv=weights fp8, cache fp8"}, ""},
		{"a series of columns", "| model | 2K ctx | 8K ctx |\n|-|-|-|\n| a | 9.5 tok/s | 3.25 |\n", []string{"model=a, column=2K ctx", "model=a, column=8K ctx"}, ""},
		{"two lengths", "| Input / output tokens per request | tok/s |\n|-|-|\n| 64 / 512 | 40.5 |\n| 64 / 1024 | 42.5 |\n| 64 / 2048 | 43.5 |\n",
			[]string{"input_tokens=~64, output_tokens=1024", "input_tokens=~64, output_tokens=2048", "input_tokens=~64, output_tokens=512"}, ""},
		{"one key under two others", `{"decode_c4": {"agg_tps": 90.5}, "moved": {"decode_c4": {"agg_tps": 94.5}}}`, []string{"entry=decode_c4", "entry=moved.decode_c4"}, ""},
		{"requests of a ladder", "request_id,context_length,ttft_s\na,512,0.5\nb,1024,0.75\nc,4096,2.5\n", []string{"context_length=1024", "context_length=4096", "context_length=512"}, ""},
	})
}
