package ingest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestLayoutsOfTables(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"two rows of header", "| Model | Chat | | Code | |\n|-|-|-|-|-|\n| | tok/s | score | tok/s | score |\n| a | 50.5 | 1 | 70.5 | 2 |\n", "model=a, column=Code", metrics{"output_tps": 70.5}},
		{"a name that the next columns share", "| users | TTFT p50 (ms) | p95 |\n|-|-|-|\n| 4 | 80.5 | 120.5 |\n", "concurrency=4", metrics{"ttft_ms.p95": 120.5, "e2e_ms.p95": absent}},
		{"a metric in the corner", "| Engine \\ tokens/s \\ users | 1 | 8 |\n|-|-|-|\n| a | 34.5 | 259.5 |\n| b | 41.5 | 287.5 |\n| b/a | +20% | +11% |\n", "row=b, concurrency=8", metrics{"output_tps": 287.5}},
		{"a data frame", "   users  ttft_95_s\n0      4       0.25\n1      8       0.75\n", "concurrency=8", metrics{"ttft_ms.p95": 750}},
		{"a mark after a row", "users  req/s  TTFT (ms)\n4      2.5    80.5   <-\n", "concurrency=4", metrics{"ttft_ms.mean": 80.5}},
		{"output that runs on from a row", "| users | tok/s |\n|-|-|\n| 4 | 50.5 |### DONE\n", "concurrency=4", metrics{"output_tps": 50.5}},
		{"one column", "decode_tps\n97.5\n97.5\n", "", metrics{"decode_tps.mean": 97.5}},
		{"two tables in one CSV", "quant,GPU decode tps,CPU decode tps\nQ2,30.5,9.5\n\nquant,small,large\nQ2,33.5,29.5\n", "column=CPU, quant=Q2", metrics{"decode_tps.mean": 9.5}},
		{"Go's benchmarks", "goos: linux\nBenchmarkChat/model=a-16  1  1430120000 ns/op  172.5 gen_tok/s  850 ttft_ms\n", "model=a, benchmark=Chat", metrics{"decode_tps.mean": 172.5, "ttft_ms.mean": 850}},
		{"a statistic to a column, a metric to a row", "input_len,samples,metric,mean,p50\n128,100,ttft_ms,45,40\n128,100,latency_ms,900,850\n256,100,ttft_ms,65,60\n256,100,latency_ms,990,950\n",
			"input_tokens=256", metrics{"ttft_ms.mean": 65, "e2e_ms.p50": 950}},
	})
}

func TestACellsOwnUnitNamesIt(t *testing.T) {
	const mixed = "| | Before | After |\n|-|-|-|\n| Layers | 47 | 81 |\n| Memory | 9 GB | 7 GB |\n| Generation | 3.5 tok/s | 6.5 tok/s |\n"
	checkShapes(t, []shapeCase{
		{"under a name of other work", "| Model | Plain | With KV Cache |\n|-|-|-|\n| a | 149.5 tok/s | 453.5 tok/s |\n", "model=a, column=With KV Cache", metrics{"output_tps": 453.5}},
		{"under a size", "| Model | 18 GB | 32 GB |\n|-|-|-|\n| a | 7.5 tok/s | 8.5 tok/s |\n", "model=a, column=32 GB", metrics{"output_tps": 8.5}},
		{"and its neighbour", "| Model | Ours | vLLM |\n|-|-|-|\n| a | 37.5 tok/s | 26.5 |\n", "model=a, column=vLLM", metrics{"output_tps": 26.5}},
		{"and no other row", mixed, "column=After, layers=81", metrics{"decode_tps.mean": 6.5, "output_tps": absent}},
		{"with a remark", "| Metric | Value |\n|-|-|\n| Generation speed | 47.5 tok/s (median) |\n| TTFT | 80 ms |\n", "", metrics{"decode_tps.p50": 47.5}},
		{"beside a label", "| | Batch Size | H200 |\n|-|-|-|\n| Tokens per second | 64 | 2822.5 |\n", "batch_size=64", metrics{"output_tps": 2822.5}},
	})
}

func TestRowsAndColumnsThatMeasureNothing(t *testing.T) {
	const table = "| Model | tok/s |\n|-|-|\n| a | 50.5 |\n"
	checkAllPoints(t, []pointsCase{
		{"a factor", table + "| b to a | 1.6x |\n", []string{"model=a"}, "no measurement"},
		{"a range", table + "| b | 54–88 |\n", []string{"model=a"}, "54–88"},
		{"kernels", table + "\n| Size | Mode | Latency (ms) |\n|-|-|-|\n| 256 | fused | 0.07 |\n", []string{"model=a"}, "Latency"},
		{"a test's terms", `{"terms": {"min_decode_tps": 10}, "runs": [{"model": "a", "decode_tps": 15.5}]}`, []string{"model=a, entry=runs"}, ""},
		{"a statistic's neighbours", `{"model": "a", "ttft_ms": {"old_mean": 160, "new_mean": 140, "wins": 2}}`, []string{"model=a, column=new", "model=a, column=old"}, ""},
		{"an injected delay", "| Nodes | Latency | tok/s |\n|-|-|-|\n| 3 | 0ms | 60.5 |\n| 3 | 5ms | 30.5 |\n", []string{"latency=0ms, nodes=3", "latency=5ms, nodes=3"}, ""},
	})
}

func TestAnOddRepeatAndAnEmptyRowHaveFailed(t *testing.T) {
	for _, text := range []string{
		"| Model | Run | tok/s |\n|-|-|-|\n| a | 1 | 50.5 |\n| a | 2 | 54–88 |\n",
		"model,pp512_tps,tg128_tps\na,900,40\nb,,\n",
	} {
		failed := 0
		for _, point := range mustRead(t, []byte(text), ingest.Options{}).Points {
			for _, repeat := range point.Repeats {
				if repeat.Fault != "" {
					failed++
				}
			}
		}
		if failed == 0 {
			t.Errorf("%q: no repeat has failed", text)
		}
	}
}

func TestWordsThatOnlyLookLikeAMetrics(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a gain in a heading", "## Latency: up to 7% faster prefill\n| Model | Old | New |\n|-|-|-|\n| a | 39.5ms | 36.5ms |\n", "model=a, column=New", metrics{"ttft_ms.mean": 36.5}},
		{"a chip", "| Model | Speed (M4 Max) |\n|-|-|\n| a | 61.5 tok/s |\n", "model=a", metrics{"output_tps": 61.5, "request_tps.max": absent}},
		{"a card", "Model,P40 tok/s,T4 tok/s\na,20.5,30.5\n", "model=a, column=P40", metrics{"output_tps": 20.5}},
		{"a card's size", "| GPU | VRAM | tok/s |\n|-|-|-|\n| a | 24 GB | 61.5 |\n", "hardware=a", metrics{"gpu_memory_mib": absent}},
		{"without the prefill", "users,TPS (without prefill),TPS (with prefill)\n1,27.5,26.5\n", "concurrency=1", metrics{"decode_tps.mean": 27.5, "request_tps.mean": 26.5, "prefill_tps.mean": absent}},
		{"for each prompt", "model,per_prompt_ms\na,584.5\n", "model=a", metrics{"e2e_ms.mean": 584.5, "ttft_ms.mean": absent}},
		{"an earlier phase's figure", `{"median_ttft_ms": 24.5, "phase1_ttft_ms": 20.5}`, "", metrics{"ttft_ms.p50": 24.5, "ttft_ms.mean": absent}},
		{"a prefill under load", "users,prefill_s,output_tps\n64,7.5,900\n", "concurrency=64", metrics{"ttft_ms.mean": absent}},
		{"a time that was not taken", "model,ttft_ms,decode_tps\na,0,40.5\n", "model=a", metrics{"decode_tps.mean": 40.5, "ttft_ms.mean": absent}},
	})
}

func TestBarePercentilesAmidTalkOfFirstTokensAreAsked(t *testing.T) {
	const text = "TTFT grows with the rate.\n\nHere are all the runs:\n\n| rate | p50 | p95 |\n|-|-|-|\n| 1 | 2334 ms | 4303 ms |\n"
	_, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
	if asked, ok := errors.AsType[ingest.MappingError](err); !ok || !strings.Contains(asked.Mapping, "ttft_ms.p95") {
		t.Errorf("got %v", err)
	}
}

func TestFiguresThatAreNoRequests(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a product", "| Model | TTFT | TPOT × 63 |\n|-|-|-|\n| a | 222 ms | 1103 ms |\n", "model=a", metrics{"tpot_ms.mean": absent, "ttft_ms.mean": 222}},
		{"a timer within the prefill", "model,decode_tps,prefill_graph_state_us\na,40,23\n", "model=a", metrics{"ttft_ms.mean": absent}},
		{"a prompt's token", "## Prefill\n| Model | tok/s | ms/token |\n|-|-|-|\n| a | 2.9 | 350 |\n", "model=a", metrics{"tpot_ms.mean": absent}},
		{"a sum of latencies", `{"model": "a", "tps": 40, "totalLatencyMs": 28000, "numRequests": 20}`, "model=a, requests=20", metrics{"e2e_ms.mean": absent}},
		{"a reply that was not streamed", "request_id,ttft_ms,latency_ms,tokens\na,542.3,542.4,94\nb,600.1,600.2,98\n", "", metrics{"ttft_ms.mean": absent, "decode_tps.mean": absent}},
		{"an average below requests", "| Request | Latency (s) | Tokens |\n|-|-|-|\n| 1 | 2 | 90 |\n| 2 | 4 | 95 |\n| Average | 9 | 92 |\n", "", metrics{"e2e_ms.mean": 3000}},
		{"a length like a percentile", "Model,prefill P64 tok/s,prefill P256 tok/s\na,16,20\n", "model=a, column=P64", metrics{"prefill_tps.mean": 16}},
	})
}

func TestNamesThatTheirSurroundingsComplete(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a percentile's mean over runs", `{"ttft_ms": {"p50": {"mean": 890}, "p95": {"mean": 990}}}`, "", metrics{"ttft_ms.p95": 990, "ttft_ms.mean": absent}},
		{"a row's phase", `[{"kind": "prefill", "old_tok_s": 51, "new_tok_s": 60}, {"kind": "decode", "old_tok_s": 5, "new_tok_s": 6}]`,
			"column=new, kind=prefill", metrics{"prefill_tps.mean": 60}},
		{"a numbered heading", "## 2.1 TTFT of the chat test\n| Model | Mean (s) | p95 (s) |\n|-|-|-|\n| a | 0.5 | 0.9 |\n", "model=a", metrics{"ttft_ms.p95": 900}},
		{"two rows of CSV", ",TTFT (ms),,ITL (ms),\nusers,mean,p99,mean,p99\n4,80,120,20,30\n", "concurrency=4", metrics{"itl_ms.p99": 30}},
		{"two rates for each user", "users,e2e_tps_per_user,output_tps_per_user\n4,30,33\n", "concurrency=4", metrics{"request_tps.mean": 30, "decode_tps.mean": 33}},
		{"a probe with one user", "concurrency: 4\nsingle_stream_ttft_s: 0.8\nmean_ttft_s: 52\naggregate_tok_s: 153\n", "concurrency=1", metrics{"ttft_ms.mean": 800}},
	})
}
