package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestWhatNamesTheRowsOfAReport(t *testing.T) {
	checkAllPoints(t, []pointsCase{
		{"a command", "| command | tok/s |\n|-|-|\n| -t 2 | 3.5 |\n| -t 6 | 8.5 |\n", []string{"command=-t 2", "command=-t 6"}, ""},
		{"a setting that counts up", "| n-min | tok/s |\n|-|-|\n| 1 | 40.5 |\n| 2 | 44.5 |\n| 3 | 41.5 |\n", []string{"n_min=1", "n_min=2", "n_min=3"}, ""},
		{"numbered runs", "| Run | Accepted | tok/s |\n|-|-|-|\n| 1 | 70 | 40.5 |\n| 2 | 74 | 40.7 |\n", []string{""}, ""},
		{"offered requests", "| Req/s | P99 latency (ms) |\n|-|-|\n| 20 | 130.5 |\n| 22 | 150.5 |\n", []string{"rate=20", "rate=22"}, ""},
		{"rows that head others", "| Model | tok/s |\n|-|-|\n| **big card**\n| a | 90.5 |\n| **small card** | |\n| a | 30.5 |\n",
			[]string{"model=a, group=big card", "model=a, group=small card"}, ""},
		{"a setting in a matrix", "## Throughput (tok/s)\n\n| zeta | old | new |\n|-|-|-|\n| 2 | 50.5 | 60.5 |\n| 8 | 90.5 | 99.5 |\n",
			[]string{"column=new, setup=zeta=2", "column=new, setup=zeta=8", "column=old, setup=zeta=2", "column=old, setup=zeta=8"}, ""},
		{"a name written once", "| model | Stage | board |\n|-|-|-|\n| a | Prefill | 90.5 tok/s |\n| | Decode | 9.5 tok/s |\n| b | Prefill | 70.5 tok/s |\n| | Decode | 7.5 tok/s |\n",
			[]string{"model=a", "model=b"}, ""},
		{"another outcome among speeds", "| | Value |\n|-|-|\n| tuned | 51.5 tok/s |\n| plain | 41.5 tok/s |\n| Draft acceptance | 0.7 |\n", []string{"row=plain", "row=tuned"}, "something else"},
		{"a list of models", "Models: a, b\n\n| zone | tok/s |\n|-|-|\n| x | 5.5 |\n", []string{"zone=x"}, ""},
		{"a summary of sections", "| Model | Runs | mean tok/s |\n|-|-|-|\n| a | 2 | 11.0 |\n| b | 2 | 21.0 |\n\n## a\n\n| Run | tok/s |\n|-|-|\n| 1 | 10.5 |\n| 2 | 11.5 |\n\n" +
			"## b\n\n| Run | tok/s |\n|-|-|\n| 1 | 20.5 |\n| 2 | 21.5 |\n", []string{"model=a", "model=b"}, "sum up the runs"},
		{"a selection of the rows", `{"all": [{"mode": "x", "tps": 41.53217}, {"mode": "y", "tps": 52.71933}], "front": [{"mode": "y", "tps": 52.71933}]}`,
			[]string{"entry=all, mode=x", "entry=all, mode=y"}, "restate"},
		{"captions alone", "Short replies:\n\n| model | tok/s |\n|-|-|\n| a | 50.5 |\n\nWith a long history:\n\n| model | tok/s |\n|-|-|\n| a | 30.5 |\n",
			[]string{"model=a, section=Short replies", "model=a, section=With a long history"}, ""},
		{"other metrics under a heading", "## Soak (tok/s)\n\n| model | tok/s |\n|-|-|\n| a | 50.5 |\n\n| Metric | Value |\n|-|-|\n| Joules a token | 3.5 |\n| Fans | 2.5 |\n", []string{"model=a"}, ""},
		{"a wish", "| model | tok/s |\n|-|-|\n| a | 50.5 |\n| b | ~60 (target) |\n", []string{"model=a"}, "no measurement"},
		{"a footer", "model    quant    tok/s\n-----------------------\na        q4       50.5\n\nPEAK:    50.5 tok/s    (a q4)\n", []string{"model=a, quant=q4"}, ""},
		{"runs beside their mean", `{"model": "a", "decode_tps_avg": 25.5, "decode_tps_1": 25.25, "decode_tps_2": 25.75}`, []string{"model=a"}, ""},
		{"keys that list settings", `{"ngl=9 thr=4": {"decode_tps": 25.5}, "ngl=9 thr=8": {"decode_tps": 28.5}}`, []string{"entry=ngl=9 thr=4", "entry=ngl=9 thr=8"}, ""},
		{"described experiments", "tok_s\tdescription\n40.5\tas it came\n44.5\t" + strings.Repeat("fused ", 20) + "\n", []string{"setup=description=as it came", "setup=description=ea57213a"}, ""},
		{"columns added to a tool's", "model,depth,cache,test,t/s,peak t/s\nm,d64,on,tg32,40.5,42\nm,d64,off,tg32,35.5,37\n",
			[]string{"model=m, setup=cache=off, output_tokens=32, depth=64, concurrency=1", "model=m, setup=cache=on, output_tokens=32, depth=64, concurrency=1"}, ""},
		{"one case's settings", `{"plans": {"short": {"requested_input_tokens": 64}}, "cases": {"short": {"ttft_ms": 80.5}, "long": {"ttft_ms": 990.5}}}`,
			[]string{"entry=long", "entry=short, input_tokens=64"}, ""},
	})
}

func TestRowsThatNameTheirOwnMetric(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"with a remark", "| | old | new |\n|-|-|-|\n| Prefill, ten-sample mean | 700.5 tok/s | 900.5 tok/s |\n| Decode (a short context, warm cache) | 50.5 tok/s | 45.5 tok/s |\n",
			"column=old", metrics{"prefill_tps.mean": 700.5, "decode_tps.mean": 50.5}},
		{"amid a matrix", "## Throughput (tok/s)\n\n| case | old | new |\n|-|-|-|\n| x | 50.5 | 60.5 |\n| y | 90.5 | 99.5 |\n| z | 91.5 | 98.5 |\n| TTFT (s) | 2.5 | 1.5 |\n",
			"column=old", metrics{"ttft_ms.mean": 2500, "output_tps": absent}},
		{"by a test", "| shape | on | off |\n|-|-|-|\n| pp512 d=64 | 300.5 | 310.5 |\n| tg128 d=64 | 7.5 | 7.25 |\n",
			"column=off, output_tokens=128, depth=64", metrics{"decode_tps.mean": 7.25}},
		{"by a test with a setting", "| shape | on | off |\n|-|-|-|\n| pp512 fa=1 | 300.5 | 310.5 |\n| tg128 fa=1 | 7.5 | 7.25 |\n",
			"column=off, test=fa=1, output_tokens=128, depth=0", metrics{"decode_tps.mean": 7.25}},
		{"by a test, with no header", "| tiny Q4 | 1.50 GiB | 2.10 B | CPU | tg64 | 12.50 ± 0.10 |\n",
			"model=tiny Q4, engine=llama.cpp, backend=CPU, model_size=1.50 GiB, output_tokens=64, depth=0", metrics{"decode_tps.mean": 12.5}},
		{"aligned, with gaps", "Test     Metric         Median       P95\nshort    prompt tok/s    66.05     67.01\n         gen tok/s        8.55      8.77\n" +
			"long     prompt tok/s    97.23     98.28\n         gen tok/s        9.42      9.49\n", "test=long", metrics{"prefill_tps.p50": 97.23, "decode_tps.p95": 9.49}},
		{"a remark after a figure", "| model | decode |\n|-|-|\n| a | 78.5 t/s @ d4096 |\n| b | 67.5 t/s ← ours |\n", "model=b", metrics{"decode_tps.mean": 67.5}},
	})
}

func TestRatesThatOtherFiguresCorrect(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"one that was not taken", "model,gen_tps,prompt_tps\na,10.5,0\n", "model=a", metrics{"decode_tps.mean": 10.5, "prefill_tps.mean": absent}},
		{"halfway between the phases", "model,gen_tok_s,pp_tok_s,combined_tok_s\na,50.5,349.5,200\n", "model=a", metrics{"decode_tps.mean": 50.5, "total_tps": absent}},
		{"a total of the output alone", "model,latency_s,prompt_tokens,completion_tokens,total_tps\na,2,500,400,200\n", "model=a, input_tokens=~500", metrics{"request_tps.mean": 200, "total_tps": absent}},
		{"statistics of one rate", "model,tpot_ms_median,tps_median,tps_p95\na,20,50,51.5\n", "model=a", metrics{"decode_tps.p95": 51.5, "request_tps.p95": absent}},
		{"below the decode rate", "users,ttft_ms_mean,tpot_ms_mean,tps_mean\n1,300,10,85.5\n2,320,10,88.5\n4,350,11,80.5\n8,400,12,75.5\n", "concurrency=8",
			metrics{"request_tps.mean": 75.5, "decode_tps.mean": absent}},
		{"a mean beside its tails", "ok,fail,ttft_avg_s,total_avg,total_p95,tokens,tok/s\n9,1,0.5,20.5,24.5,200,10\n", "requests=10", metrics{"e2e_ms.mean": 20500, "error_rate": 0.1}},
		{"a prompt as a condition", "| model | 2K-prompt generation |\n|-|-|\n| a | 40.5 tok/s |\n", "model=a", metrics{"decode_tps.mean": 40.5, "prefill_tps.mean": absent}},
		{"a server's progress", "task 0 | n_decoded =  100, tg =  91.50 t/s\ntask 0 | eval time = 4000.00 ms / 300 tokens ( 13.33 ms per token, 75.00 tokens per second)\n", "", metrics{"decode_tps.mean": 75}},
		{"one request and its summary", `{"results": [{"ttft_s": 1.5, "elapsed_s": 20.25}], "summary": {"wall_s": 20.3, "agg_tps": 4.5}}`, "requests=1",
			metrics{"ttft_ms.mean": 1500, "e2e_ms.mean": 20250, "output_tps": 4.5}},
	})
}

func TestTheOfferedMappingNamesOneTableOnly(t *testing.T) {
	const text = "## Decode (tok/s)\n\n| model | fast | slow |\n|-|-|-|\n| a | 90.5 | 60.5 |\n\n## Waiting\n\n| model | fast | slow |\n|-|-|-|\n| a | 2.5 | 4.5 |\n| b | 3.5 | 5.5 |\n"
	file, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if notes := fmt.Sprint(file.Results.LeftOut); !strings.Contains(notes, `["fast" "slow"]`) {
		t.Errorf("the second table is not named: %s", notes)
	}
	_, offer, _ := strings.Cut(file.Explain(), "\n\n")
	mapping, err := ingest.ReadMapping(strings.NewReader(strings.ReplaceAll(offer, "METRIC UNIT", "ttft_ms s")), "mapping")
	if err != nil {
		t.Fatal(err)
	}
	results := mustRead(t, []byte(text), ingest.Options{Mapping: mapping})
	checkPoint(t, results, "model=a, column=fast", metrics{"decode_tps.mean": 90.5})
	checkPoint(t, results, "model=b, column=slow, section=Waiting", metrics{"ttft_ms.mean": 5500})
}
