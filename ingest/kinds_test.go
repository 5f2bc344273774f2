package ingest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func checkShapes(t *testing.T, cases []shapeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { checkPoint(t, mustRead(t, []byte(c.text), ingest.Options{}), c.labels, c.want) })
	}
}

func TestUnitsThatFiguresProve(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a token's time", "users,ttft,tpot,latency\n4,0.08,0.02,2.1\n", "concurrency=4", metrics{"tpot_ms.mean": 20, "ttft_ms.mean": 80, "e2e_ms.mean": 2100}},
		{"a reply's length", "output_len,latency\n1000,21.5\n", "output_tokens=1000", metrics{"e2e_ms.mean": 21500}},
		{"a reply has a token", "model,tok/s,latency\na,12,18.5\n", "model=a", metrics{"e2e_ms.mean": 18500}},
		{"another statistic", "users,req/s,tpot_ms,ttft_p50,ttft_p99\n16,8,12,0.04,2.9\n", "concurrency=16", metrics{"ttft_ms.p99": 2900}},
		{"the sum of the phases", "model,ttft,gen_time,total,gen_tps,output_tokens\na,5.5,10,15.5,30,300\n", "model=a", metrics{"ttft_ms.mean": 5500, "e2e_ms.mean": 15500}},
		{"a latency that is mostly queue", "requests,total_output_tokens,output_tps,e2e_mean,e2e_p99,ttft_mean,tpot_mean\n4000,800000,400,1020000,2000000,1000000,100\n",
			"requests=4000", metrics{"e2e_ms.p99": 2e6, "ttft_ms.mean": 1e6, "tpot_ms.mean": 100}},
		{"a unit beside the figures", `{"ttft": {"units": "s", "mean": 0.5}}`, "", metrics{"ttft_ms.mean": 500}},
		{"a unit that is stated wrongly", "output_len,ttft_ms,tpot_ms,latency_ms\n100,500,20,2.5\n", "output_tokens=100", metrics{"e2e_ms.mean": 2500, "ttft_ms.mean": 500}},
	})
}

func TestFiguresThatOverruleANameOrCompleteIt(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a step's latency", "model,generated_tokens,decode_tps,step_latency_mean_ms,step_latency_p99_ms\na,64,125,8,11\n", "model=a",
			metrics{"tpot_ms.mean": 8, "tpot_ms.p99": 11, "e2e_ms.mean": absent}},
		{"a latency of one token", "model,tok/s,latency_ms\na,20,50\n", "model=a", metrics{"tpot_ms.mean": 50, "e2e_ms.mean": absent}},
		{"a rate above the output's", "model,Output tok/s,Overall tok/s\na,130,370\n", "model=a", metrics{"output_tps": 130, "total_tps": 370}},
		{"a mean beside a median", "model,mean tok/s,median tok/s\na,45.5,44.5\n", "model=a", metrics{"request_tps.p50": 44.5, "output_tps": absent}},
		{"a tail over time", "rate,req/s,output_len,latency_s,tok/s mean,tok/s p99\n10,10,100,2,1000,7000\n", "output_tokens=100, rate=10", metrics{"output_tps": 1000, "request_tps.p99": absent}},
		{"too fast for one request", "users,req/s,Gen tok/s\n256,8,8000\n", "concurrency=256", metrics{"output_tps": 8000, "decode_tps.mean": absent}},
		{"tokens of all requests", "Requests: 400\nConcurrency: 50\nWall time: 200 s\nGenerated Tokens: 80000\nGeneration tok/s: 400\nTotal tok/s: 420\n",
			"concurrency=50", metrics{"output_tps": 400, "total_tps": 420, "decode_tps.mean": absent}},
		{"one request's total time", `[{"model": "a", "totalMs": 2000, "tokensGenerated": 100, "tokensPerSec": 50, "max_tokens": 65536}]`,
			"model=a, output_tokens=≤65536", metrics{"e2e_ms.mean": 2000}},
		{"both phases together", "model,output_tps,pp+tg_throughput_tps\na,40.5,56.5\n", "model=a", metrics{"output_tps": 40.5, "total_tps": 56.5}},
		{"a lone token", "Prefill: 150.5 tok/s\nDecode: 1000000.00 tok/s\n", "", metrics{"prefill_tps.mean": 150.5, "decode_tps.mean": absent}},
	})
}

func TestWordsAroundAFigure(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"tests in any column", "| Work | Result |\n|-|-|\n| pp512 | 700.5 t/s |\n| tg128 | 50.5 t/s |\n", "input_tokens=512, depth=0", metrics{"prefill_tps.mean": 700.5}},
		{"words in a cell", "| Build | Decode |\n|-|-|\n| a | 50.5 tok/s |\n| b | 80.5 tok/s median |\n", "build=b", metrics{"decode_tps.p50": 80.5}},
		{"a title with no colon", "LATENCY (seconds)\n  Mean: 8.5\n  P95: 9.5\nTIME TO FIRST TOKEN (seconds)\n  Mean: 1.5\n", "", metrics{"e2e_ms.p95": 9500, "ttft_ms.mean": 1500}},
		{"a unit in brackets", "model = a\nDecode: 6.5(tokens/s)\n", "model=a", metrics{"decode_tps.mean": 6.5}},
		{"shares of the requests", "Latency distribution:\n  50% in 0.55 secs\n  90% in 0.85 secs\n  99% in 0.95 secs\n", "", metrics{"e2e_ms.p90": 850}},
		{"a load beside the name", "model,Throughput (16 req) tok/s\na,440.5\n", "model=a", metrics{"output_tps": 440.5}},
		{"a window beside tests", "model,ctx,tg128_tps\na,8192,90.5\nb,4096,80.5\n", "model=a, ctx=8192, output_tokens=128, depth=0", metrics{"decode_tps.mean": 90.5}},
		{"a footnote", "| users | TTFT (ms) |\n|-|-|\n| 4 | 170.5¹ |\n", "concurrency=4", metrics{"ttft_ms.mean": 170.5}},
		{"two cases in a cell", "| users | TTFT cold/warm (ms) |\n|-|-|\n| 4 | 900 / 80 |\n", "column=warm, concurrency=4", metrics{"ttft_ms.mean": 80}},
		{"a deviation in the name", "| k | Latency (ms mean ± std) |\n|-|-|\n| 1 | 3700.5 ± 90.5 |\n", "k=1", metrics{"e2e_ms.mean": 3700.5}},
		{"tokens in the heading", "## Latency with 32 new tokens\n| Model | Latency (ms) |\n|-|-|\n| a | 3500.5 |\n", "model=a", metrics{"e2e_ms.mean": 3500.5}},
		{"a share under a speed", "## Speed (tok/s)\n| Model | A100 | Success rate |\n|-|-|-|\n| a | 50.5 | 90% |\n", "model=a, column=A100", metrics{"error_rate": 0.1}},
		{"thousands", "| users | Throughput |\n|-|-|\n| 64 | 1.2k tok/s |\n", "concurrency=64", metrics{"output_tps": 1200}},
		{"a percentile in the heading", "## P99 TTFT by engine (ms)\n| users | vLLM | SGLang |\n|-|-|-|\n| 4 | 80.5 | 90.5 |\n", "engine=vLLM, concurrency=4", metrics{"ttft_ms.p99": 80.5}},
		{"requests under tokens", "## Best by token throughput\n| OSL | Token Throughput | Request Throughput |\n|-|-|-|\n| 100 | 950.5 | 9.5 |\n", "output_tokens=100", metrics{"request_rps": 9.5}},
		{"a feature in the title", "# Chunked prefill trial\n| Config | Throughput (tok/s) |\n|-|-|\n| A | 420.5 |\n", "config=A", metrics{"output_tps": 420.5}},
		{"a workload in a key", `{"prefill_heavy": {"tps": 300.5}, "decode_heavy": {"tps": 450.5}}`, "entry=prefill_heavy", metrics{"output_tps": 300.5}},
		{"cases in a matrix", "## TTFT\n| Store | Cache miss (s) | Cache hit (s) |\n|-|-|-|\n| a | 0.75 | 0.25 |\n", "column=Cache hit, store=a", metrics{"ttft_ms.mean": 250}},
		{"an efficiency", "model,tok/s per GPU,ttft_ms\na,500.5,80\n", "model=a", metrics{"ttft_ms.mean": 80, "output_tps": absent}},
		{"a part of the work", "model,tok/s,verify_time_ms_mean\na,50.5,900.5\n", "model=a", metrics{"e2e_ms.mean": absent}},
		{"figures after a name", "Throughput: 2.5 requests/s, 900.5 total tokens/s, 400.5 output tokens/s\n", "", metrics{"total_tps": 900.5, "output_tps": 400.5}},
		{"statistics with no sign", "Concurrency 4\nTTFT: 80 ms\nLatency (s): avg 2.5 | p99 3.5\n", "concurrency=4", metrics{"e2e_ms.mean": 2500, "e2e_ms.p99": 3500}},
		{"statistics below a name", "TTFT (ms):\n- Mean: 80.5\nPercentiles:\n- p90: 120.5\n", "", metrics{"ttft_ms.mean": 80.5, "ttft_ms.p90": 120.5}},
		{"JSON that was abridged", "...\n\"ttft_ms\": {\n  \"mean\": 80.5,\n  \"p99\": 120.5\n},\n...\n", "", metrics{"ttft_ms.p99": 120.5}},
		{"a clock for the first token", `{"first_token_time": 1700000000.25, "latency_ms": 4000}`, "", metrics{"e2e_ms.mean": 4000, "ttft_ms.mean": absent}},
		{"a sentence for each phase", "Prefill 40 tokens in 0.1 seconds, speed: 400.0 t/s\ndecoded 200 tokens in 5.0 seconds, speed: 40.0 t/s\n", "",
			metrics{"prefill_tps.mean": 400, "decode_tps.mean": 40}},
		{"the nearest name", "slot: id 3 | prompt eval time = 200.00 ms / 20 tokens (10.00 ms per token, 100.00 tokens per second)\n", "input_tokens=~20",
			metrics{"prefill_tps.mean": 100, "tpot_ms.mean": absent}},
	})
}

func TestWhatTellsRowsApart(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"ids that look like percentiles", "prompt_id,latency_s\np1,1\np2,2\np1,3\np2,2\n", "", metrics{"e2e_ms.mean": 2000, "e2e_ms.p1": absent}},
		{"one value to a row", "model,cards,result,units\na,2,40.5,tok/s\nb,2,30.5,tok/s\n", "model=a", metrics{"output_tps": 40.5}},
		{"numbers above a turned table", "Metric,1,8\nMean TTFT (ms),40.5,90.5\nTPOT (ms),10.5,12.5\n", "column=8", metrics{"ttft_ms.mean": 90.5}},
		{"set-ups both ways", "| Metric | old | new |\n|-|-|-|\n| short tok/s | 50.5 | 60.5 |\n| long tok/s | 30.5 | 40.5 |\n", "column=new, row=long", metrics{"output_tps": 40.5}},
		{"a name of any kind", "trial_run_name,tok/s\nfirst,50.5\nsecond,20.5\n", "trial_run_name=second", metrics{"output_tps": 20.5}},
		{"a line above each value", "With mmap:\n{\"tps\": 30.5}\nWithout:\n{\"tps\": 20.5}\n", "entry=Without", metrics{"output_tps": 20.5}},
		{"warm-up rows", "request_id,warmup,latency_s\n1,true,9\n2,false,2\n3,false,4\n", "", metrics{"e2e_ms.mean": 3000}},
		{"failures under another name", "request_id,backend_error,latency_s\n1,refused,0.01\n2,,2\n", "", metrics{"e2e_ms.mean": 2000, "error_rate": 0.5}},
		{"a version of no engine", `{"version": "0.4", "tps": 30.5}`, "version=0.4", metrics{"output_tps": 30.5}},
		{"a list of loads", "Concurrency: 1, 2, 4\n\n| Model | tok/s |\n|-|-|\n| a | 50.5 |\n", "model=a", metrics{"output_tps": 50.5}},
		{"a score for a language", "model,C,tok/s\na,7,50.5\nb,8,20.5\n", "model=b", metrics{"output_tps": 20.5}},
		{"a count of devices", `{"gpu": 2, "tps": 30.5}`, "", metrics{"output_tps": 30.5}},
		{"measured lengths under a bare word", "turn,Output,tok/s\n1,82,40.5\n2,75,40.5\n", "", metrics{"output_tps": 40.5}},
		{"workers of a phase", "date,prefill,users,tok/s\n2026-01-01,1,4,100\n2026-01-02,3,4,190\n2026-01-03,1,8,150\n2026-01-04,3,8,290\n", "prefill=3, concurrency=4", metrics{"output_tps": 190}},
		{"a window", "model,ctx,tok/s\na,8192,50.5\nb,8192,20.5\n", "model=b, ctx=8192", metrics{"output_tps": 20.5}},
	})
}

func TestWhatNothingProvesIsAsked(t *testing.T) {
	for text, want := range map[string]string{
		"users,avg tok/s\n10,39.5\n":                      "an average under load",
		"model,mean output tokens,latency_ms\na,128,20\n": "too short for a reply",
		"model,ttft_ms\na,0.08\nb,0.3\n":                  "too short for a token",
		"model,US TTFT\na,400.5\n":                        "states no unit",
		"model,tpot\na,16\n":                              "states no unit",
		"model,max_tokens,latency\na,4096,300\n":          "states no unit",
	} {
		_, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
		if asked, ok := errors.AsType[ingest.MappingError](err); !ok || !strings.Contains(asked.Doubts, want) {
			t.Errorf("%q: got %v, want a question with %q", text, err, want)
		}
	}
}

func TestAIPerfsWarmUpUnderAnyName(t *testing.T) {
	const export = `{"request_latency": {"unit": "ms", "avg": 5}, "input_config": {"phases": [{"name": "warmup"}, {"name": "profiling", "concurrency": 8}]}}`
	if _, err := ingest.Read(strings.NewReader(export), "run/phases/warmup/mine.json", ingest.Options{}); !errors.Is(err, ingest.ErrNoResult) {
		t.Errorf("got %v, want no result", err)
	}
}
