package ingest_test

import (
	"fmt"
	"strings"
	"testing"
)

// The figures in this file are invented.

func TestWhatTheTextStatesGivesWayToATable(t *testing.T) {
	const header = "Model: Qwen-7B AWQ\nGPU: H100\n\n"
	checkAllPoints(t, []pointsCase{
		{"nothing against it", header + "| mode | tok/s |\n|-|-|\n| eager | 50.5 |\n", []string{"model=Qwen-7B AWQ, hardware=H100, mode=eager"}, ""},
		{"another model", header + "| Metric | Qwen | Llama 8B |\n|-|-|-|\n| Speed | 50.5 tok/s | 40.5 tok/s |\n", []string{"hardware=H100, column=Llama 8B", "hardware=H100, column=Qwen"}, ""},
		{"another precision", header + "| build | tok/s |\n|-|-|\n| FP8 | 50.5 |\n", []string{"hardware=H100, build=FP8"}, ""},
		{"another card", header + "| where | tok/s |\n|-|-|\n| one RTX 3090 | 50.5 |\n", []string{"model=Qwen-7B AWQ, where=one RTX 3090"}, ""},
		{"a flag under an engine's name", `{"tps": 50.5, "complete": {"runtime": true}}`, []string{""}, ""},
		{"a setting above each result", "num_prompts=16\n" + strings.Repeat(".\n", 3) + "throughput=50.5 tok/s\nnum_prompts=32\nthroughput=90.5 tok/s\n", []string{"requests=16", "requests=32"}, ""},
	})
}

func TestRatesThatTheirRowsContradict(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"above tokens over latency", "request_id,wall_s,tokens,tok_s\n1,4.5,36,64.5\n2,2.5,24,67.5\n", "", metrics{"decode_tps.mean": 66, "request_tps.mean": absent}},
		{"the same in a summary", "users,ttft_s,latency_s,avg_tokens,per_request_tok_s\n1,0.5,1,30,60\n", "concurrency=1", metrics{"decode_tps.mean": 60}},
		{"a batch's decoding", "batch,tpot_ms,decode_tps\n8,16,501\n", "batch=8", metrics{"output_tps": 501, "decode_tps.mean": absent}},
		{"a batch of tokens", "batch,decode_tps\n512,1.5\n16384,9.5\n", "batch=16384", metrics{"decode_tps.mean": 9.5}},
		{"replies of one token", "request_id,ttft_ms,total_ms,tok/s\n1,70,71,14\n2,80,81,12.3\n", "", metrics{"e2e_ms.mean": 76}},
		{"a queue before the start", "request_id,start_s,end_s,latency_s\n1,0,2,2\n2,2,4,4\n", "", metrics{"request_rps": 0.5}},
		{"a definition", "All rates are measured excluding TTFT.\n\n| model | tok/s |\n|-|-|\n| a | 50.5 |\n", "model=a", metrics{"decode_tps.mean": 50.5}},
		{"a line's working", "Tokens per second = 200 * 1000 / 4000 = 50.0\nTTFT: 80 ms\n", "", metrics{"output_tps": 50}},
		{"a tail in brackets", "| model | TTFT (ms) |\n|-|-|\n| a | 80.5 (p95: 84.5) |\n", "model=a", metrics{"ttft_ms.mean": 80.5, "ttft_ms.p95": 84.5}},
		{"a key of medians", `{"median": {"ttft_ms": 53.5}}`, "", metrics{"ttft_ms.p50": 53.5, "ttft_ms.mean": absent}},
		{"figures beyond their columns", "Test   Metric     Median    P95    Mean   Min/Max\nshort  prompt tok/s      66.18    66.90    65.78 63.75/66.90\n       gen tok/s          8.42     8.49     8.44 8.40/8.49\n" +
			"long   prompt tok/s      92.72    97.62    93.98 92.42/97.62\n       gen tok/s          8.40     8.48     8.41 8.35/8.48\n", "test=long", metrics{"decode_tps.max": 8.48, "prefill_tps.p50": 92.72}},
	})
}

func TestNamesThatOnlyResembleAStatisticOrAFigure(t *testing.T) {
	const speeds = "## Throughput (tok/s)\n\n"
	checkAllPoints(t, []pointsCase{
		{"a card and a ratio", speeds + "| users | Max-Q | Full | F/M |\n|-|-|-|-|\n| 1 | 50.5 | 60.6 | 1.2 |\n| 2 | 80.5 | 88.55 | 1.1 |\n",
			[]string{"column=Full, concurrency=1", "column=Full, concurrency=2", "column=Max-Q, concurrency=1", "column=Max-Q, concurrency=2"}, ""},
		{"a setting", speeds + "| case | p=1 | p=4 |\n|-|-|-|\n| x | 50.5 | 60.5 |\n", []string{"case=x, column=p=1", "case=x, column=p=4"}, ""},
		{"a workload", speeds + "| model | Short | Long context |\n|-|-|-|\n| a | 9.22 | 6.07 |\n", []string{"model=a, column=Long context", "model=a, column=Short"}, ""},
		{"a use", "| device | Speed | Use |\n|-|-|-|\n| GPU | 9.4 tok/s | Max speed, with a card |\n| CPU | 9.5 tok/s | Max speed, without |\n",
			[]string{"device=CPU", "device=GPU"}, ""},
		{"an interval", "| users | tok/s | 95% CI |\n|-|-|-|\n| 1 | 84.85 | ±0.17 |\n", []string{"concurrency=1"}, ""},
		{"a list of runs", `{"tps_runs": [51.25, 51.75], "tps_avg": 51.5}`, []string{""}, ""},
		{"a time limit", "model,latency_s,timed_out\na,300,True\n", []string{"model=a"}, ""},
		{"a setting beside numbered runs", "zeta,run,tok/s\n1,1,50.5\n1,2,50.7\n2,1,51.5\n2,2,51.7\n3,1,50.1\n3,2,50.3\n", []string{"zeta=1", "zeta=2", "zeta=3"}, ""},
		{"a range in the text", "| model | tok/s |\n|-|-|\n| a | 50.5 |\n\nLater: 6.99-7.69 tok/s\n", []string{"model=a"}, "7.69 tok/s"},
		{"a time that may be a latency", "model,wall_s,decode_tps\na,12.5,20.5\n", []string{"model=a"}, `"wall_s" gives no metric`},
	})
}

func TestLengthsAndLoadsThatOnlyFiguresShow(t *testing.T) {
	checkAllPoints(t, []pointsCase{
		{"a window", "ctx,tok/s\n4096,81.5\n32768,83.5\n", []string{"ctx=32768", "ctx=4096"}, ""},
		{"a prompt", "ctx,ttft_ms\n4096,810.5\n32768,8300.5\n", []string{"input_tokens=32768", "input_tokens=4096"}, ""},
		{"a plan of runs", "prompt_tokens=100\nprompt_tokens=400\n" + strings.Repeat(".\n", 20) + "decode: 7.5 tok/s\n", []string{""}, ""},
		{"a key with a rate", `{"qps_0.5": {"e2e_mean_s": 3.5}, "qps_2": {"e2e_mean_s": 4.5}}`, []string{"entry=qps_0.5", "entry=qps_2"}, ""},
		{"unlike rows", "| model | tok/s |\n|-|-|\n| a | 51.5 |\n| a | 17.5 |\n", []string{"model=a"}, "differ by over a quarter"},
		{"like rows", "| model | tok/s |\n|-|-|\n| a | 51.5 |\n| a | 50.5 |\n", []string{"model=a"}, ""},
		{"a model by itself", `{"spec_tok_s": 14.5, "target_alone_tok_s": 16.5}`, []string{"column=alone", "column=spec"}, ""},
	})
	checkShapes(t, []shapeCase{
		{"the input over the wait", `{"input_tokens_per_ttft_s": {"median": 1781.5}}`, "", metrics{"prefill_tps.p50": 1781.5, "ttft_ms.p50": absent}},
		{"statistics with no commas", "tg tok/s : mean 11.5 median 11.25 std 0.03 values=[" + strings.Repeat("11.598712877, ", 40) + "11.5]\n", "", metrics{"decode_tps.p50": 11.25}},
		{"a wall beside a wait", "| model | TTFT ms | Wall ms |\n|-|-|-|\n| a | 500.5 | 842.5 |\n", "model=a", metrics{"e2e_ms.mean": 842.5}},
		{"a caption's median", "Selected p50 values:\n\n| model | TTFT ms |\n|-|-|\n| a | 92.5 |\n", "model=a", metrics{"ttft_ms.p50": 92.5}},
		{"jobs that timed out", `{"rate": 2, "total_jobs": 10, "success_jobs": 6, "p95_latency_ms": 900.5}`, "rate=2", metrics{"error_rate": 0.4}},
	})
}

func TestCasesThatAreNamedOddly(t *testing.T) {
	checkAllPoints(t, []pointsCase{
		{"prompts by a key", "prompt_key,run,output_tokens,latency_s\nshort,1,24,0.5\nlong,1,128,2.5\nshort,2,25,0.5\nlong,2,127,2.5\n", []string{"prompt_key=long", "prompt_key=short"}, ""},
		{"stages by a code", "B0_tps,C11_tps\n50.5,60.5\n", []string{"column=B0", "column=C11"}, ""},
		{"a profile named like a metric", `{"profiles": {"sync": {"ttft_ms_median": 21.5}, "throughput": {"ttft_ms_median": 375.5}}}`, []string{"entry=profiles.sync", "entry=profiles.throughput"}, ""},
	})
	checkShapes(t, []shapeCase{
		{"a score", "model,tps_mean,score_tps\na,31.5,100\n", "model=a", metrics{"output_tps": 31.5}},
		{"the sides in brackets", "model,Throughput (in+out) tok/s,Throughput (out) tok/s,Throughput (in) tok/s\na,90.5,30.25,60.25\n", "model=a",
			metrics{"total_tps": 90.5, "output_tps": 30.25, "input_tps": 60.25}},
		{"the input of a whole run", "users,requests,wall_s,total_prompt_tokens,prompt tok/s,output tok/s\n8,80,100,1500,15,40.5\n", "concurrency=8", metrics{"input_tps": 15, "prefill_tps.mean": absent}},
		{"a step among rows that lack it", `[{"case": "a", "prefill_ms": 90.5}, {"case": "b", "tokens_generated": 31, "tokens_per_sec": 10.5, "p50_ms": 95.25}]`, "case=b", metrics{"tpot_ms.p50": 95.25}},
		{"a set-up's statistics", "| Metric | Base mean | Base median |\n|-|-|-|\n| TTFT (ms) | 90.5 | 80.5 |\n", "column=Base", metrics{"ttft_ms.mean": 90.5, "ttft_ms.p50": 80.5}},
	})
}

func TestFurtherNamesOfLengthsAndTimes(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a curve as two lists", `{"prompt_tokens": [512, 4096], "decode_tok_s": [88.5, 56.5], "mean_decode_tok_s": 72.5}`, "input_tokens=~4096", metrics{"decode_tps.mean": 56.5}},
		{"a size in tokens", "| Prompt size (tokens) | TTFT |\n|-|-|\n| 41 | 159 ms |\n| 5 016 | 4160 ms |\n", "input_tokens=5016", metrics{"ttft_ms.mean": 4160}},
		{"a latency for each prompt", "| model | Latency / prompt (ms) |\n|-|-|\n| a | 656.5 |\n", "model=a", metrics{"e2e_ms.mean": 656.5}},
		{"a limit after max", `{"speed_tok_s": {"max_128": 120.5, "max_512": 110.5}}`, "column=max_128", metrics{"output_tps": 120.5}},
		{"a time per token with the wait in it", "max_new_tokens,ttft_s,tpot_s,latency_s,tok/s\n32,1,0.1,3.2,10\n", "output_tokens=≤32", metrics{"decode_tps.mean": absent}},
	})
}

func TestWhatStandsForAHeadingOrALoad(t *testing.T) {
	const table = "| ctx size | tok/s |\n|-|-|\n| 512 | %s |\n\n"
	checkAllPoints(t, []pointsCase{
		{"offered rates in a matrix", "**Throughput (tok/s)**\n\n| QPS | new | old |\n|-|-|-|\n| 1 | 123 | 125 |\n| 2 | 236 | 245 |\n",
			[]string{"column=new, rate=1", "column=new, rate=2", "column=old, rate=1", "column=old, rate=2"}, ""},
		{"a bold caption", "## Tiny 8B\n\n" + fmt.Sprintf(table, "90.5") + "**Large 70B (24.5 GiB)**\n\n" + fmt.Sprintf(table, "2.5"),
			[]string{"ctx_size=512", "ctx_size=512, section=Large 70B"}, ""},
		{"servers by name", "endpoint_name,request_id,latency_s\nold,1,0.5\nold,2,0.75\nnew,3,12.5\nnew,4,11.5\n", []string{"endpoint_name=new", "endpoint_name=old"}, ""},
	})
	checkShapes(t, []shapeCase{
		{"a total below the output", "model,input_len,output tok/s,total tok/s\na,1024,70.5,69.5\n", "model=a, input_tokens=1024", metrics{"output_tps": 70.5, "total_tps": absent}},
		{"a lone token's rate", `{"ttft_ms": 90.5, "decode_tps": 1000000.0}`, "", metrics{"ttft_ms.mean": 90.5, "decode_tps.mean": absent}},
	})
}
