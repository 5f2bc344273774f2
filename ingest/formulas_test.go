package ingest_test

import (
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestARateIsNamedByItsFormula(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"over the time after the first token", `{"ttftMs": 2000, "totalMs": 2500, "outputTokens": 20, "tps": 40}`, "", metrics{"decode_tps.mean": 40, "e2e_ms.mean": 2500, "output_tps": absent}},
		{"over the whole run", `{"num_prompts": 60, "total_elapsed_sec": 300, "total_output_tokens": 30000, "time_per_output_token": 0.01, "tokens_per_second": 100}`,
			"requests=60", metrics{"output_tps": 100, "decode_tps.mean": absent}},
		{"of a lone request", "requests,aggregate_tps,mean_request_tps,mean_ttft_s\n1,58.5,62.5,0.12\n", "requests=1", metrics{"decode_tps.mean": 62.5}},
		{"higher at the same load", "users,prefill tok/s\n1,500.5\n1,900.5\n8,400.5\n", "concurrency=8", metrics{"prefill_tps.mean": 400.5}},
		{"under a summary's key", `{"aggregate": {"prompt_tps": 270.5, "decode_tps": 19.5}}`, "", metrics{"prefill_tps.mean": 270.5}},
		{"under a title", "# Decode tuning\n## Before\n| Model | tok/s |\n|-|-|\n| a | 150.5 |\n", "model=a", metrics{"output_tps": 150.5}},
		{"under an evaluation", "## Quality Evaluation\n| Model | tok/s |\n|-|-|\n| a | 150.5 |\n", "model=a", metrics{"output_tps": 150.5}},
		{"under a heading with a remark", "## Long decode (exactly 4,096 total tokens)\n| Model | tok/s |\n|-|-|\n| a | 50.5 |\n", "model=a", metrics{"decode_tps.mean": 50.5}},
		{"by its row", "| How | tok/s |\n|-|-|\n| with the wait | 20.5 |\n| pure decode | 21.5 |\n", "how=pure decode", metrics{"decode_tps.mean": 21.5}},
		{"by its row's test", "| Context | pp t/s |\n|-|-|\n| 512 | 720.5 |\n| 1024 | 710.5 |\n| tg128 | 19.5 |\n", "context=tg128", metrics{"decode_tps.mean": 19.5}},
		{"with its load", "Per-stream decode tok/s and aggregate tok/s:\n\n| Model | C1 decode | C1 agg | C6 decode | C6 agg |\n|-|-|-|-|-|\n| a | 75.5 | 69.5 | 36.5 | 190.5 |\n",
			"model=a, concurrency=6", metrics{"decode_tps.mean": 36.5, "output_tps": 190.5}},
		{"in each record's own unit", `[{"model": "a", "ttft": {"mean": 80, "unit": "ms"}}, {"model": "b", "ttft": {"mean": 0.09, "unit": "s"}}]`, "model=a", metrics{"ttft_ms.mean": 80}},
		{"above the decode rate", `{"decode_tps": {"avg": 170.5}, "throughput_tok_s": {"avg": 237.5, "p90": 248.5}}`, "", metrics{"request_tps.mean": absent, "request_tps.p90": absent}},
		{"over a sum of latencies", "users,requests,mean_latency_ms,p95_latency_ms,total_tokens,tokens_per_sec,total_time_s\n10,15,800,990,600,50,12\n", "concurrency=10", metrics{"request_tps.mean": 50, "output_tps": absent}},
		{"of the system", "users,avg_tps,sys_throughput\n1,65.5,59.5\n4,66.5,62.5\n", "concurrency=4", metrics{"output_tps": 62.5}},
		{"named for decoding, over the whole time", `{"completion_tokens": 108, "elapsed_s": 20, "decode_tok_s": 5.4}`, "", metrics{"request_tps.mean": 5.4, "decode_tps.mean": absent}},
		{"with a request's prompt in it", "request_id,input_tokens,output_tokens,latency_ms,tok/s\n1,40,60,200,500\n2,45,55,250,400\n", "", metrics{"request_tps.mean": absent, "e2e_ms.mean": 225}},
		{"of chunks", `{"ttft_ms": 80, "chunk_tps": 14.5}`, "", metrics{"output_tps": absent}},
		{"of each gigabyte", "| Model | Decode tok/s | Tok/s por GB |\n|-|-|-|\n| a | 29.5 | 5.4 |\n", "model=a", metrics{"output_tps": absent}},
		{"of a stretch of the run", "| Model | First 20% tok/s |\n|-|-|\n| a | 61.5 |\n", "model=a", metrics{"request_tps.p20": absent}},
		{"alone, beside one under load", `{"np": 3, "single_tok_s": 42.5, "concurrent_per_req_tok_s": 22.5}`, "np=3", metrics{"request_tps.mean": 22.5}},
		{"still under way", "n_gen = 214, tg = 14.43 t/s, tg_3s = 10.88 t/s\neval time = 17480.43 ms / 256 tokens (68.55 ms per token, 14.59 tokens per second)\n", "", metrics{"decode_tps.mean": 14.59}},
		{"estimated beside a measured one", "| users | FP16 tok/s | INT4 tok/s |\n|-|-|-|\n| 1 | 24.5 (est) | 20.5 |\n", "column=INT4, concurrency=1", metrics{"output_tps": 20.5}},
		{"of the prompt over the whole reply", `{"prompt_tokens": 45, "completion_tokens": 2048, "elapsed_s": 150, "prompt_tok_s": 0.3, "tok_s": 13.65}`, "input_tokens=~45", metrics{"prefill_tps.mean": absent}},
		{"beside its forecast", `{"gen_tps": 17.5, "gen_tps_predicted": 19.5}`, "", metrics{"decode_tps.mean": 17.5}},
		{"over some runs", "model,tok/s (avg over 3 runs),ttft_ms\na,85.5,140.2\n", "model=a", metrics{"output_tps": 85.5}},
		{"of a slow server", `{"ttft_ms": 50.2, "results": [{"concurrency": 1, "qps": 0.42}, {"concurrency": 4, "qps": 1.21}]}`, "entry=results, concurrency=4", metrics{"request_rps": 1.21}},
		{"of a fast server", "prompt_tokens,output_tokens,elapsed_s,tok/s\n128,512,0.2,2560.0\n4096,512,0.32,1600.0\n", "input_tokens=~4096", metrics{"output_tps": 1600}},
		{"under a spaced header", "model, batch 1 tok/s, batch 8 tok/s\na, 100.5, 600.5\nb, 120.5, 700.5\n", "model=b, column=batch 8", metrics{"output_tps": 700.5}},
		{"beside a wait that was never timed", "ttft_s,total_elapsed_s,output_tokens,decode_tok_s\n0,180.356,1200,6.6535\n", "", metrics{"request_tps.mean": 6.6535, "decode_tps.mean": absent}},
		{"by the paragraph above", "Wall times are below.\n\nRates are decode, net of prefill.\n\n| Model | tok/s |\n|-|-|\n| a | 22.5 |\n", "model=a", metrics{"decode_tps.mean": 22.5}},
		{"over a window", `{"ttft_ms": 85.5, "tokens_per_sec_over_window": 140.5}`, "", metrics{"output_tps": 140.5}},
		{"below a setting", "Settings: spec decode = on\n\n| Model | tok/s |\n|-|-|\n| a | 22.5 |\n", "model=a", metrics{"output_tps": 22.5}},
		{"from clocks with no unit", "t_start,t_end,latency_s,output_tokens\n5000.5,5002.5,2.0,100\n5001.5,5004.5,3.0,140\n", "", metrics{"output_tps": 60}},
		{"under a header with versions", "model, Llama 3.1 tok/s, Qwen 2.5 tok/s\na, 100.5, 600.5\nb, 120.5, 700.5\n", "model=b, column=Qwen 2.5", metrics{"output_tps": 700.5}},
		{"over another's", `{"ttft_ms": 85.5, "jax_over_vllm_throughput": 0.79}`, "", metrics{"output_tps": absent}},
		{"of requests, in short", `{"reqs": 1.57, "succ": 199, "tok_s": 618.5}`, "requests=199", metrics{"request_rps": 1.57}},
		{"as in another table", "## A\n| Model | Decode tok/s |\n|-|-|\n| a | 76.95 |\n| b | 37.98 |\n## B\n| Model | tok/s | TTFT (s) |\n|-|-|-|\n| a | 76.95 | 0.5 |\n| b | 37.98 | 0.7 |\n",
			"model=b", metrics{"decode_tps.mean": 37.98, "output_tps": absent}},
		{"far beyond its steps", "## Generation\n| Model | tok/s | TPOT (ms) |\n|-|-|-|\n| a | 422.5 | 36.5 |\n", "model=a", metrics{"output_tps": 422.5}},
		{"with its least and greatest", "TPS: 68.4 tok/s (68.1 min, 68.5 max)\n", "", metrics{"output_tps": 68.4, "e2e_ms.mean": absent}},
		{"at the greatest context", "| Model | tok/s @ max |\n|-|-|\n| a | 60.5 |\n", "model=a", metrics{"output_tps": 60.5}},
		{"of prompts, by the caption", "The prefill slows as the context grows.\n\n| Context | tok/s |\n|-|-|\n| 1024 | 4795 |\n| 2048 | 3009 |\n", "context=1024", metrics{"prefill_tps.mean": 4795}},
		{"of all, beside a test", "| Test | Aggregate tok/s | Per-request tok/s |\n|-|-|-|\n| tg128 | 34.5 | 12.5 |\n", "test=tg128", metrics{"output_tps": 34.5, "decode_tps.mean": absent}},
		{"within an objective", "| Metric | Value |\n|-|-|\n| TTFT | 80 ms |\n| SLO Goodput | 1.5 req/s |\n", "", metrics{"goodput_rps": 1.5}},
	})
}

func TestATimeIsOneReplysOrTheRuns(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"soon after the first token", `{"ttft_s": 2.5, "wall_s": 4.25}`, "", metrics{"e2e_ms.mean": 4250}},
		{"long after it", `{"ttft_s": 0.08, "wall_s": 61.5}`, "", metrics{"e2e_ms.mean": absent}},
		{"of many replies", `{"wall_time_s": 3.2, "prompt_tokens": 8000, "output_tokens": 6400, "output_tok_per_s": 2000}`, "", metrics{"e2e_ms.mean": absent}},
		{"before any first token", `{"cold_ttft_ms": 1700, "warm_ttft_ms": 190, "cold_e2e_ms": 11000, "warm_e2e_ms": 9000, "save_latency_ms": 14.5}`, "column=warm", metrics{"e2e_ms.mean": 9000}},
		{"of a whole test", `{"prefill_ms": 50, "decode_ms": 2900, "decode_tokens_per_sec": 44.5, "ctx_elapsed_s": 8.9}`, "", metrics{"e2e_ms.mean": absent}},
		{"of a search", `{"total_time_ms": 12500, "ttft_ms": 900, "retrieval_latency_ms": 3.2}`, "", metrics{"e2e_ms.mean": 12500}},
		{"a median of means", `{"mean_tpot_ms": {"median": 4.5}}`, "", metrics{"tpot_ms.mean": 4.5, "tpot_ms.p50": absent}},
		{"a mean of medians", "### Latency (P50, ms)\n| users | Ref (mean±std) | New (mean±std) |\n|-|-|-|\n| 2 | 2417.5 ± 36.5 | 670.5 ± 22.5 |\n", "column=Ref, concurrency=2", metrics{"e2e_ms.p50": 2417.5}},
		{"of requests of several tasks", `{"mean_tok_s": 28, "mean_ttft_s": 0.7, "results": [{"task": "a", "ttft_s": 0.8, "elapsed_s": 8, "completion_tokens": 229, "request_id": 1}, ` +
			`{"task": "b", "ttft_s": 0.6, "elapsed_s": 6, "completion_tokens": 200, "request_id": 2}]}`, "requests=2", metrics{"e2e_ms.mean": 7000}},
		{"of a prompt alone", `{"prompt_tokens": 66000, "prefill_tok_s": 2000, "seconds": 33}`, "input_tokens=~66000", metrics{"e2e_ms.mean": 33000}},
		{"of a reply that was held back", "request_id,ttft_s,latency_s,output_tokens\n1,0.25,20.1,1990\n2,20.25,20.9,2075\n", "", metrics{"ttft_ms.mean": 10250}},
		{"beside errors that stayed blank", "request_id,latency_s,output_tokens,error\n1,6.5,1024,\n2,6.1,990,\n", "", metrics{"error_rate": 0}},
		{"beside errors that stayed null", `[{"request_id": 1, "latency_s": 6.5, "error": null}, {"request_id": 2, "latency_s": 6.1, "error": null}]`, "", metrics{"error_rate": 0}},
		{"over some requests", "Latency over 100 requests: 2.4 s\nTTFT: 80 ms\n", "", metrics{"e2e_ms.mean": 2400}},
		{"of a prefill with no rate", "model,load_time_s,prefill_ms,decode_tps\na,12.3,120.5,85.2\nb,14.1,220.5,65.2\n", "model=a", metrics{"ttft_ms.mean": 120.5}},
		{"in the first column", "| Cold TTFT (ms) | tok/s | Model |\n|-|-|-|\n| 120 | 85.5 | a |\n| 340 | 45.5 | b |\n", "model=a", metrics{"ttft_ms.mean": 120}},
		{"of an empty reply", "request_id,latency_s,output_tokens,error\n1,6.5,1024,\n2,0.03,0,\n", "", metrics{"e2e_ms.mean": 6500, "error_rate": 0.5}},
		{"of a suite", "| Model | TTFT (s) | Suite wall (s) |\n|-|-|-|\n| a | 0.9 | 1033 |\n", "model=a", metrics{"e2e_ms.mean": absent}},
		{"to be kept", "| p95 TTFT under | tok/s |\n|-|-|\n| 2 s | 90.5 |\n| 5 s | 120.5 |\n", "p95_ttft_under=5 s", metrics{"output_tps": 120.5, "ttft_ms.p95": absent}},
		{"between bars", "ok | TTFT mean=1221.6 med=1167.1 p99=1437.8ms | tput=0.109req/s\n", "", metrics{"ttft_ms.mean": 1221.6, "ttft_ms.p99": 1437.8}},
		{"in minutes and bare seconds", "| Model | Latency (s) |\n|-|-|\n| a | 2m19 |\n| b | 40.5 |\n", "model=a", metrics{"e2e_ms.mean": 139000}},
		{"of a batch that has latencies of its own", "batch_size,out_tokens_total,total_s,tok/s,p50_latency_s\n1,256,2.56,100,nan\n64,16384,20.48,800,nan\n", "batch_size=64", metrics{"e2e_ms.mean": absent}},
		{"of a timed test", "model,ttft_ms,duration_s\na,200.5,60.2\n", "model=a", metrics{"e2e_ms.mean": absent}},
		{"under load", "| TTFT under load (ms) | tok/s | Model |\n|-|-|-|\n| 400 | 85.5 | a |\n| 500 | 45.5 | b |\n", "model=a", metrics{"ttft_ms.mean": 400}},
		{"shared out", "batch_size,tok/s,per_prompt_ms,wall_time_ms\n1,100.5,1000,1000\n8,750.5,150,1200\n", "batch_size=8", metrics{"e2e_ms.mean": 1200}},
		{"too long for a reply", "| Model | tok/s | median time (s) |\n|-|-|-|\n| a | 250.5 | 540.5 |\n", "model=a", metrics{"e2e_ms.p50": absent, "output_tps": 250.5}},
		{"of a part", "users,tok/s,avg_output_tokens,ttft_ms,avg_e2e_ms,avg_scheduler_latency_ms\n1,50,100,30,2000,0.03\n", "concurrency=1", metrics{"e2e_ms.mean": 2000}},
		{"after loading the model", "model,load_s,prompt_eval_s,prefill_tps\na,5.1,0.2,680.5\nb,0.6,0.3,600.5\n", "model=a", metrics{"ttft_ms.mean": absent}},
		{"of requests beside their averages", `{"summary": {"mean_ttft_ms": 150}, "rest": {"avg_ttft_ms": 150, "x": 1}, "requests": [{"ttft_ms": 100, "latency_ms": 900}, {"ttft_ms": 200, "latency_ms": 1100}]}`,
			"", metrics{"e2e_ms.mean": 1000}},
	})
}

func TestALabelSaysNoMoreThanTheFile(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a cap", `{"max_tokens": 512, "completion_tokens": 97, "latency_s": 4.5}`, "output_tokens=≤512", metrics{"e2e_ms.mean": 4500}},
		{"a batch's tokens", "batch_size,input_tokens,output_tokens,tok/s\n1,97,200,10.5\n2,194,400,20.5\n", "batch_size=2", metrics{"output_tps": 20.5}},
		{"an option that was not used", `{"config": {"random_input_len": 1280}, "requests": 1, "total_input_tokens": 128, "ttft_ms": 34.5}`, "requests=1", metrics{"ttft_ms.mean": 34.5}},
		{"another precision", `{"dtype": "float32", "by": {"float32": {"tok_s": 69.5}, "int8": {"tok_s": 75.5}}}`, "entry=int8", metrics{"output_tps": 75.5}},
		{"one side's method", `{"method": "medusa", "baseline_tok_s": 60.5, "method_tok_s": 140.5}`, "column=baseline", metrics{"output_tps": 60.5}},
		{"a link's text", "See the [TP=1 fit check](fit.md).\n\n| Model | tok/s |\n|-|-|\n| a | 60.5 |\n", "model=a", metrics{"output_tps": 60.5}},
		{"a ratio in a long table", "model,metric,mean,ratio_to_base\na,ttft_ms,80,1.234\na,tpot_ms,9,1.611\nb,ttft_ms,90,1.872\nb,tpot_ms,8,2.013\n", "model=a", metrics{"ttft_ms.mean": 80, "tpot_ms.mean": 9}},
		{"a share that omits timeouts", "users,ttft_ms,requests,succeeded,error_rate\n4,80,100,90,0.06\n", "concurrency=4", metrics{"error_rate": 0.1}},
		{"a share of successes", "| users | tok/s | Success |\n|-|-|-|\n| 4 | 90.5 | 90.0% |\n", "concurrency=4", metrics{"error_rate": 0.1}},
		{"a digest and a checkout", `{"trace_sha": "542f29a37371d46177fa5d1c92d3da2edd2d9acb", "root": "/work/job-7/bench", "tok_s": 9.5}`, "", metrics{"output_tps": 9.5}},
		{"a length that replies fell short of", `{"output_len": 8192, "completion_tokens": 1031, "latency_s": 9.9}`, "output_tokens=≤8192", metrics{"e2e_ms.mean": 9900}},
		{"a smoke test's prompt", `{"smoke": {"seconds": 9.64, "prompt_tokens": 23}, "ramp": [{"users": 4, "tok_s": 70.5}]}`, "concurrency=4", metrics{"output_tps": 70.5}},
		{"a peak's load", "Decode: 38.6 tok/s\nPeak throughput: 316.5 tok/s at concurrency=256\n", "", metrics{"decode_tps.mean": 38.6}},
		{"a request's number", "test,run,request_id,ttft_ms\na,1,7,80\na,2,8,90\na,3,9,100\nb,1,10,50\nb,2,11,60\nb,3,12,70\n", "test=a", metrics{"ttft_ms.mean": 90}},
		{"a workload before the metrics", "| Workload | Metric | old | new |\n|-|-|-|-|\n| 128 in | decode tok/s | 27.5 | 63.5 |\n| | TTFT | 326 ms | 140 ms |\n| 1K in | decode tok/s | 29.5 | 67.5 |\n| | TTFT | 182 ms | 70 ms |\n",
			"column=old, workload=1K in", metrics{"decode_tps.mean": 29.5, "ttft_ms.mean": 182}},
		{"a line's own tag", "[D-fill] wall=53s ptok=32483\n[D-decode] wall=12.0s tok_s=16.6\n[D-quote] wall=2.0s\n[E-fill] wall=359s ptok=130715\n[E-decode] wall=15.4s tok_s=12.9\n", "section=D-decode", metrics{"output_tps": 16.6}},
		{"a thread's tag", "[llama]\n[Thread-a] tok_s=40.5 ttft_ms=100\n\n[qwen]\n[Thread-b] tok_s=12.9 ttft_ms=120\n", "section=[qwen]", metrics{"output_tps": 12.9}},
		{"characters", "Output length: 4328 chars\nMean TTFT: 80 ms\n", "", metrics{"ttft_ms.mean": 80}},
		{"a rate in a banner", "===== QPS=0.5 =====\nMean TTFT: 80 ms\n", "rate=0.5", metrics{"request_rps": absent}},
		{"another test's", `{"decode_tps": 30.5, "perplexity": {"dataset": "wiki", "value": 5.1}}`, "perplexity_dataset=wiki", metrics{"decode_tps.mean": 30.5}},
		{"a compact clock", "ts,users,tok/s\n20260422T224325Z,4,90.5\n", "concurrency=4", metrics{"output_tps": 90.5}},
		{"a layout that was borrowed", "| model | test | t/s |\n|-|-|-|\n| a | tg32 | 87.5 |\n", "model=a, output_tokens=32, depth=0", metrics{"decode_tps.mean": 87.5}},
		{"llama.cpp's counts", "prompt eval time = 150.00 ms / 90 tokens (1.67 ms per token, 600.00 tokens per second)\n", "input_tokens=~90", metrics{"prefill_tps.mean": 600}},
		{"a header with narrow gaps", "lane   TTFT(s)  dec_tps meanITL(ms)\n   0    19.684   103.45         9.7\n", "", metrics{"ttft_ms.mean": 19684, "itl_ms.mean": 9.7}},
	})
}

func TestUnlikeSetUpsAreNoRepeats(t *testing.T) {
	const record = `"raw": {"n_prompt": 512, "n_gen": 0, "avg_ts": `
	for name, text := range map[string]string{
		"a wrapper's word":      `{"build": "hip", ` + record + `20.5}}` + "\n" + `{"build": "vulkan", ` + record + `90.5}}`,
		"an outer count":        `[{"requests": 1, "by": {"torch": {"tok_s": 190.5}}}, {"requests": 4, "by": {"torch": {"tok_s": 760.5}}}]`,
		"a first column":        "| Model / path | tok/s |\n|-|-|\n| small file | 28.5 |\n| split cache | 33.5 |\n",
		"a limit on power":      "| Model | tok/s | Power |\n|-|-|-|\n| a | 23.5 | 230W |\n| a | 18.5 | 150W |\n",
		"a count that is swept": "| repeats | TTFT (ms) |\n|-|-|\n| 16 | 80.5 |\n| 64 | 290.5 |\n",
		"a lead-in":             "## Runs\nSmall model:\n\n```sh\nSIZE=2 \\\nrun\n```\n\n| Mode | tok/s |\n|-|-|\n| a | 8.5 |\n\nLarge model:\n\n| Mode | tok/s | TTFT (s) |\n|-|-|-|\n| a | 23.5 | 0.5 |\n",
		"a kind of run":         "run_type,avg_ttft_ms\nconcurrent,187.5\nsequential,144.5\n",
		"capitals":              "TP=8 DCP=8 decode=68.5 tok/s\nTP=8 DCP=1 decode=79.5 tok/s\n",
		"a line's name":         "- fifo: 0.51 rps, p95 latency: 4883.5 ms\n- priority: 0.52 rps, p95 latency: 4700.5 ms\n",
	} {
		t.Run(name, func(t *testing.T) {
			points := mustRead(t, []byte(text), ingest.Options{}).Points
			if len(points) != 2 || points[0].Labels["block"] != "" || points[0].Repeats[0].Executions > 0 {
				t.Errorf("got %+v, want two points with names", points)
			}
		})
	}
}

func TestFiguresOfOtherWorkGiveNoPoint(t *testing.T) {
	for name, text := range map[string]string{
		"a link's bandwidth": "# Speeds in t/s\n\nAll-reduce busbw (GB/s):\n\n| channels | small | large |\n|-|-|-|\n| 1 | 8.5 | 9.5 |\n| 2 | 9.5 | 11.5 |\n",
		"arithmetic":         "## Prefill throughput\n| System | GFLOPS |\n|-|-|\n| a | 17083.5 |\n",
		"parts of a token":   "| Phase | ms/token |\n|-|-|\n| attention | 40 |\n| mlp | 56 |\n| total | 96 |\n",
		"a prompt's speed":   "| actual prompt | tok/s |\n|-|-|\n| 31758 | 3889.5 |\n| 64527 | 3270.5 |\n",
		"a planned rate":     `{"arrival": {"rate_rps": 0.08}}`,
		"a sentence":         "most agents, each still ~22 t/s.\nPool: 650,752 tokens\n",
	} {
		t.Run(name, func(t *testing.T) {
			if file, err := ingest.Read(strings.NewReader(text), "made-up", ingest.Options{}); err == nil {
				t.Errorf("got %+v, want a refusal", file.Results.Points)
			}
		})
	}
}

func TestARunThatIsATablesMedianStays(t *testing.T) {
	text := "## a\nrun 1: PP=1135.90 t/s TG=91.40 t/s\nrun 2: PP=1131.88 t/s TG=91.20 t/s\nrun 3: PP=1136.10 t/s TG=91.56 t/s\n\n" +
		"## Summary\n| Model | PP median (t/s) | TG median (t/s) |\n|-|-|-|\n| a | 1135.90 | 91.40 |\n"
	if repeats := mustRead(t, []byte(text), ingest.Options{}).Points[0].Repeats; len(repeats) != 3 {
		t.Errorf("got %d repeats, want 3", len(repeats))
	}
}

func TestTokensOfAllRequestsAreCountedOnce(t *testing.T) {
	for text, want := range map[string]float64{
		`{"max_tokens": 400, "windows": [{"completed": 8, "tokens": 3200, "tok_s": 106.5}]}`: 3200,
		`{"requests": 256, "input_tokens": 142827, "output_tokens": 133966, "tok_s": 247.5}`: 133966,
	} {
		if got := mustRead(t, []byte(text), ingest.Options{}).Points[0].Repeats[0].OutputTokens; got != want {
			t.Errorf("%s has %v output tokens, want %v", text, got, want)
		}
	}
}

func TestTimesAndLaddersThatAreLeftOutAreNamed(t *testing.T) {
	for text, name := range map[string]string{
		`{"decode_tps": 7.5, "turns": [{"turn": 1, "time_s": 2.74}, {"turn": 2, "time_s": 3.14}]}`: "time_s",
		`{"decode_tps": 28.5, "ladder_best": {"c1": 16.13, "c2": 28.63}}`:                          "ladder_best.c2",
	} {
		file, err := ingest.Read(strings.NewReader(text), "made-up", ingest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(strings.Join(file.Notes, "\n"), name) {
			t.Errorf("the notes %q do not name %s", file.Notes, name)
		}
	}
}
