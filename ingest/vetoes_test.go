package ingest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

// A pointsCase lists the labels of every point, so that an invented one fails it.
type pointsCase struct {
	name, text string
	labels     []string
	// told is part of a note on what was left out.
	told string
}

func checkAllPoints(t *testing.T, cases []pointsCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			file, err := ingest.Read(strings.NewReader(c.text), "a", ingest.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var labels []string
			for _, point := range file.Results.Points {
				labels = append(labels, point.Labels.String())
			}
			slices.Sort(labels)
			if diff := cmp.Diff(c.labels, labels); diff != "" {
				t.Error(diff)
			}
			if notes := fmt.Sprint(file.Results.LeftOut); !strings.Contains(notes, c.told) {
				t.Errorf("no note has %q: %s", c.told, notes)
			}
		})
	}
}

func TestWhatWasNotMeasuredMakesNoPoint(t *testing.T) {
	const table = "| model | tok/s | TTFT (ms) |\n|---|---|---|\n| a | 50.5 | 81.5 |\n"
	const record = "Throughput: 40.5 tok/s\nTTFT: 91.5 ms\n"
	checkAllPoints(t, []pointsCase{
		{"a record of differences", `{"old": {"ttft_ms": 90.5}, "new": {"ttft_ms": 99.5}, "new_minus_old": {"ttft_ms": 9}}`, []string{"entry=new", "entry=old"}, "no measurement"},
		{"a row of differences", table + "| Delta | 4.5 | 2.5 |\n", []string{"model=a"}, "no measurement"},
		{"a row of dots", table + "| ... | ... | ... |\n", []string{"model=a"}, "no measurement"},
		{"a set-up that only sounds like one", table + "| target only | 4.5 | 92.5 |\n", []string{"model=a", "model=target only"}, ""},
		{"a set-up with a hyphen", table + "| estimated-cost | 4.5 | 92.5 |\n", []string{"model=a", "model=estimated-cost"}, ""},
		{"each case's own settings", `{"config": {"short": {"max_tokens": 128}, "long": {"max_tokens": 512}}, "cases": {"short": {"ttft_ms": 80.5}, "long": {"ttft_ms": 90.5}}}`,
			[]string{"entry=long, output_tokens=≤512", "entry=short, output_tokens=≤128"}, ""},
		{"a forecast", "| Metric | Old | New | Next (projected) |\n|---|---|---|---|\n| TTFT (ms) | 90 | 80 | 10 |\n", []string{"column=New", "column=Old"}, ""},
		{"a quotient", "## Decode (tok/s)\n\n| model | ours | theirs | theirs/ours |\n|---|---|---|---|\n| a | 50.5 | 40.4 | 0.8 |\n", []string{"model=a, column=ours", "model=a, column=theirs"}, ""},
		{"the parts of a reply", table + "\n| Component | Avg Time |\n|---|---|\n| network | 0.5s |\n| tokenizer | 0.1s |\n", []string{"model=a"}, "offers a mapping"},
		{"memory below a heading of speeds", "# Decode tok/s\n\n" + table + "\n## Peak memory\n\n| model | mlx | onnx |\n|---|---|---|\n| a | 2829.5 | 3212.5 |\n", []string{"model=a"}, ""},
		{"a load beside the statistics", "| Conc. | Metric | avg | p99 |\n|---|---|---|---|\n| 10 | Latency (s) | 2.5 | 3.5 |\n| 10 | TTFT (ms) | 50 | 90 |\n", []string{"concurrency=10"}, ""},
		{"a prediction", `{"model": "a", "predicted_champion_tps": 80.5, "measured_tps": 99.5}`, []string{"model=a"}, ""},
		{"a diagram", table + "\n| LOCAL | CLOUD |\n|---|---|\n| one small box | two large boxes |\n| a quiet fan | a loud fan |\n| 42 TPS | spot prices |\n", []string{"model=a"}, ""},
		{"a request in a manual", "## Use\n\n{\"prompt\": \"Say it\", \"max_tokens\": 9, \"top_k\": 5}\n\n{\"model\": \"a\", \"tps\": 20.5}\n", []string{"model=a"}, ""},
		{"rows with no header", record + "\nPASS  sorting s0  69tok 3.1s 22.5tok/s\nPASS  parsing s1  70tok 3.1s 23.5tok/s\n", []string{""}, "only mentions"},
		{"advice", record + "\n## Recommendations\n\nAim: 70.5 tok/s, TTFT 50.5 ms\n", []string{""}, "only mentions"},
		{"a remark", record + strings.Repeat("\n", 20) + "Stop reason: Average latency 21.5s, throughput 2.5 tok/s\n", []string{""}, "only mentions"},
		{"a row that fits no header", record + "\nLoad  RPS  Latency  P95\n------------\n50  2.2  20.5  24.5  *BP*\n", []string{""}, "does not fit the header"},
	})
}

func TestWhatIsNoLabel(t *testing.T) {
	checkAllPoints(t, []pointsCase{
		{"the rest of a line", "model=tiny base=http://localhost:1 thinking=True\n\nusers,tok/s\n1,50.5\n", []string{"model=tiny, concurrency=1"}, ""},
		{"more statements", "Model: tiny, Prompt: short\n\nusers,tok/s\n1,50.5\n", []string{"model=tiny, concurrency=1"}, ""},
		{"a variable", "Model: $MODEL\n\nusers,tok/s\n1,50.5\n", []string{"concurrency=1"}, ""},
		{"sentences", "model,mechanism,tok/s\na,one request at a time,20.5\nb,all requests share each step,60.5\n", []string{"model=a", "model=b"}, ""},
		{"a judgement", "model,decision,tok/s\na,keep it,20.5\nb,drop it,60.5\n", []string{"model=a", "model=b"}, ""},
		{"scores", `{"model": "a", "tps": 20.5, "by_task": {"multi_step": 1.0, "perf_budget": 0.5}}`, []string{"model=a"}, ""},
		{"an outcome that never changes", "model,wrong,tok/s\na,3,20.5\nb,3,60.5\n", []string{"model=a", "model=b"}, ""},
		{"no limit", `{"model": "a", "max_tokens": 0, "tps": 20.5}`, []string{"model=a"}, ""},
		{"each model's own reply", "model,output_tokens,tok/s\na,100,20.5\nb,300,30.5\nc,500,40.5\n", []string{"model=a", "model=b", "model=c"}, ""},
		{"a peak of requests", "request_rate,max_concurrent_requests,tok/s\n1,7,20.5\n2,19,40.5\n", []string{"rate=1", "rate=2"}, ""},
		{"a sum of tokens", `{"config": {"samples": 2}, "errored": 0, "tps": 20.5, "mean_input_tokens": 300, "total_input_tokens": 9600}`, []string{"input_tokens=~300"}, ""},
		{"verdicts and a use", "model,slo_scope,feasibility,gpu_utilization,tok/s\na,met,practical,68,20.5\nb,missed,marginal,86,60.5\n", []string{"model=a", "model=b"}, ""},
		{"a phone", `{"device": {"model": "Phone 6"}, "model": {"name": "tiny"}, "tps": 20.5}`, []string{"model=tiny, hardware=Phone 6"}, ""},
		{"a window", "CTX=131072\nDecode: 20.5 tok/s\n", []string{""}, ""},
		{"half a remark", "## Set-up\nModel: tiny (on a CPU, alone)\n## Results\nusers,tok/s\n1,50.5\n", []string{"model=tiny, concurrency=1"}, ""},
		{"users as keys", `{"base": {"by_concurrency": {"1": {"tps": 20.5}, "8": {"tps": 90.5}}}, "tuned": {"by_concurrency": {"1": {"tps": 30.5}}}}`,
			[]string{"entry=base, concurrency=1", "entry=base, concurrency=8", "entry=tuned, concurrency=1"}, ""},
	})
}

func TestWhatIsNotLostInSilence(t *testing.T) {
	checkAllPoints(t, []pointsCase{
		{"a set-up that crashed", `{"fp8": {"tps": 20.5}, "int4": {"error": "out of memory"}}`, []string{"entry=fp8", "entry=int4"}, ""},
		{"statistics in a cell", "model,tok/s,ttft\na,20.5,{'avg': 3.5}\n", []string{"model=a"}, `"ttft"`},
		{"an offered rate", "offered_rate_qps,ttft_ms\n30,50.5\n", []string{"rate=30"}, ""},
		{"lengths on a line", "in=150 out=64 TPOT=20.5ms\nin=600 out=64 TPOT=30.5ms\n", []string{"input_tokens=150, output_tokens=64", "input_tokens=600, output_tokens=64"}, ""},
	})
}

func TestFiguresThatAreNotWhatTheySeem(t *testing.T) {
	var dump strings.Builder
	for i := range 25_000 {
		fmt.Fprintf(&dump, `"core%d": 1, `, i)
	}
	checkShapes(t, []shapeCase{
		{"a latency before the first token", "model,FTL(ave)(s),50%(s),99%(s),tok/s\na,0.5,0.06,0.2,3000.5\n", "model=a", metrics{"ttft_ms.mean": 500, "e2e_ms.p50": absent, "e2e_ms.p99": absent}},
		{"a median below the mean TTFT", "mean_ttft_ms,p50_ttft_ms,mean_latency_ms,p50_latency_ms\n400,90,450,140\n", "", metrics{"e2e_ms.p50": 140, "ttft_ms.mean": 400}},
		{"a batch's tokens", "batch,tokens_generated,latency_s,tokens_per_sec\n1,64,2,32\n4,256,2,128\n", "batch=4", metrics{"output_tps": 128, "request_tps.mean": absent}},
		{"bytes a second", "## Decode tokens\n\n| model | TTFT (ms) | BW (GB/s) |\n|---|---|---|\n| a | 50 | 16.5 |\n", "model=a", metrics{"ttft_ms.mean": 50, "decode_tps.mean": absent, "output_tps": absent}},
		{"a share", "model,ttft_ms,generation_valid_rate\na,50,0.8\n", "model=a", metrics{"ttft_ms.mean": 50, "decode_tps.mean": absent}},
		{"a median with no name", `{"ttft_ms": 50.5, "stats": {"ttft_ms": {"mean": 60.5, "median": 50.5}}}`, "", metrics{"ttft_ms.mean": 60.5, "ttft_ms.p50": 50.5}},
		{"a column for each load", "## Decode tok/s\n\n| model | C=1 | C=8 |\n|---|---|---|\n| a | 100.5 | 600.5 |\n", "model=a, concurrency=8", metrics{"output_tps": 600.5, "decode_tps.mean": absent}},
		{"a speed under a count's name", "Prompt Eval: 1400.5 tokens/s\nGeneration: 300.5 tokens/s\n", "", metrics{"prefill_tps.mean": 1400.5}},
		{"a unit in capitals", `{"interTokenLatencyP50MS": 5.5}`, "", metrics{"itl_ms.p50": 5.5}},
		{"beside a dump of the machine", `{"tps": 20.5, "machine": {` + dump.String() + `"last": 1}}`, "", metrics{"output_tps": 20.5}},
	})
}

func TestUnitsThatOnlySeemProved(t *testing.T) {
	for _, text := range []string{
		"output_len,latency,ttft\n128,192,19\n",
		"tok/s,itl\n50,19000\n",
		"model,throughput\na,0.12/s\n",
		"Both Korea and US were tried.\n\n| model | TTFT |\n|---|---|\n| a | 432.5 |\n",
	} {
		_, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
		if asked, ok := errors.AsType[ingest.MappingError](err); !ok || !strings.Contains(asked.Doubts, "states no unit") {
			t.Errorf("%q: got %v, want a question about a unit", text, err)
		}
	}
}
