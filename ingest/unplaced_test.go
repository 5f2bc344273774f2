package ingest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestLooselyWrittenFigures(t *testing.T) {
	for _, c := range []shapeCase{
		{"toks as a count", "model,Gen tok/s,Gen toks\na,40.5,256\n", "model=a", metrics{"decode_tps.mean": 40.5}},
		{"a rate by the wall clock", "model,wall_TPS\na,40.5\n", "model=a", metrics{"output_tps": 40.5}},
		{"the client's time before the server's", "model,tok/s,Total s (mean),Wall s (mean)\na,9.5,3.25,4.5\n", "model=a", metrics{"e2e_ms.mean": 4500}},
		{"statistics after a name", "TTFT  mean=80ms max=95ms\n", "", metrics{"ttft_ms.mean": 80, "ttft_ms.max": 95, "e2e_ms.mean": absent}},
		{"a warm-up", "=== warm-up ===\nttft=900ms\n=== timed ===\nttft=80ms\n", "", metrics{"ttft_ms.mean": 80}},
		{"arrows", "| users | P95 E2E old -> new |\n|-|-|\n| 4 | 900.5 -> 700.5 ms |\n", "column=old, concurrency=4", metrics{"e2e_ms.p95": 900.5}},
		{"runs and their mean in a cell", "| Model | Decode tok/s (n=2) |\n|-|-|\n| a | 50.5 / 52.5 (avg 51.5) |\n", "model=a", metrics{"decode_tps.mean": 51.5}},
		{"a footnote on medians", "| Model | Prompt tok/s | Response tok/s |\n|-|-|-|\n| a | 900.5 | 40.5 |\n\nAll values are medians.\n", "model=a",
			metrics{"decode_tps.p50": 40.5, "output_tps": absent}},
		{"numbered requests", "Request Number,latency_s,tok/s\n1,2,50\n2,2.5,40\n", "", metrics{"request_tps.mean": 45, "output_tps": absent}},
		{"an aggregate beside its requests", `{"users": 2, "agg_tps": 88.5, "results": [{"ttft_s": 0.1, "tps": 44.5}, {"ttft_s": 0.2, "tps": 45.5}]}`,
			"concurrency=2", metrics{"output_tps": 88.5}},
		{"a rate over the decoding alone", "model,eval_count,eval_duration_ms,tps\na,100,2000,50\n", "model=a", metrics{"decode_tps.mean": 50, "output_tps": absent}},
		{"a share of the aggregate", "=== 4 users, 2 rounds ===\naggregate_tps=160.5\nper-stream  mean=41.5 cv=2%\n", "concurrency=4", metrics{"request_tps.mean": 41.5}},
		{"a case that is named like a phase", "Long prompt:\n  Throughput: 40.5 tok/s\n", "", metrics{"output_tps": 40.5, "prefill_tps.mean": absent}},
		{"a sum of prefills", "model,tok/s,total prefill (s)\na,40.5,12.5\n", "model=a", metrics{"ttft_ms.mean": absent}},
		{"a short sentence of figures", "Generated 200 tokens in 4.0s (50.0 tok/s)\n", "", metrics{"output_tps": 50}},
		{"a name after its figure", "long job: 9,000 tok read in 10.0 s (900 tok/s prefill)\n", "", metrics{"prefill_tps.mean": 900}},
		{"a load that opens the line", "c=1  agg 55.5 tok/s  ttft 120 ms\nc=4  agg 180.5 tok/s  ttft 220 ms\n", "concurrency=4", metrics{"output_tps": 180.5, "ttft_ms.mean": 220}},
		{"a setting on each line", "threads=2 decode_tps=20.5\nthreads=8 decode_tps=50.5\n", "threads=8", metrics{"decode_tps.mean": 50.5}},
		{"a numbered run", "run 1: 45.5 tok/s\nrun 2: 45.5 tok/s\n", "", metrics{"output_tps": 45.5}},
		{"a list of warm-ups", `{"warmup": [{"tps": 9.5}], "runs": [{"tps": 40.5}]}`, "", metrics{"output_tps": 40.5}},
		{"a load as the line's name", "Concurrency 1: 50.5 tok/s, TTFT 20 ms\nConcurrency 8: 280.5 tok/s, TTFT 90 ms\n", "concurrency=8", metrics{"output_tps": 280.5, "ttft_ms.mean": 90}},
		{"set-ups that only prose tells apart", "Testing small\nSpeed: 80.5 tok/s\nTesting large\nSpeed: 40.5 tok/s\n", "section=Testing large", metrics{"output_tps": 40.5}},
		{"pairs with no sign", "run1  pp 900.5 tok/s | tg 40.5 tok/s\n", "", metrics{"prefill_tps.mean": 900.5, "decode_tps.mean": 40.5}},
	} {
		t.Run(c.name, func(t *testing.T) { checkPoint(t, mustRead(t, []byte(c.text), ingest.Options{}), c.labels, c.want) })
	}
}

func TestUnplacedFiguresAreToldAndFailNoGate(t *testing.T) {
	const table = "| users | tok/s |\n|-|-|\n| 4 | 160.5 |\n\n"
	for text, want := range map[string]string{
		table + "With a longer prompt we saw it fall to 97.5 tok/s at times.\n": "97.5 tok/s",
		table + "The TTFT stayed near 310 ms for all of that time.\n":           "310 ms",
		table + "So four users get about 160 tok/s between them.\n":             "",
		"model,prompt tok/s,avg time between chunks\na,160.5,0.02\n":            "avg time between chunks",
	} {
		file, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(file.Notes, "\n"); !strings.Contains(notes, want) || (want == "" && notes != "") {
			t.Errorf("%q: got notes %q, want %q", text, notes, want)
		}
		for _, omission := range file.Results.LeftOut {
			if omission.LosesResults() {
				t.Errorf("%q: %v would fail a gate", text, omission)
			}
		}
	}
}

func TestAFileThatLostMostOfItsFiguresAsks(t *testing.T) {
	const text = `{"model": "a", "window_tok_s": 110.5, "clean": {"client_wall": {"mean": 98.5, "median": 99.5}}}`
	file, err := ingest.Read(strings.NewReader(text), "a", ingest.Options{})
	if err != nil || file.Doubt == nil {
		t.Fatalf("got %v, %+v", err, file)
	}
	filled := strings.NewReplacer("METRIC", "decode_tps", "UNIT", "tok/s").Replace(file.Doubt.Mapping)
	checkPoint(t, mustRead(t, []byte(text), mapping(t, filled)), "model=a", metrics{"decode_tps.mean": 98.5, "decode_tps.p50": 99.5})
}

func TestARefusalNamesTheFiguresInProse(t *testing.T) {
	_, err := ingest.Read(strings.NewReader("Notes\nOn a good day the small model gives us 45 tok/s or so.\n"), "a", ingest.Options{})
	if !errors.Is(err, ingest.ErrNoResult) || !strings.Contains(err.Error(), `a:2: holds no result: figures such as "45 tok/s"`) {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatLostItsOnlySpeedAsks(t *testing.T) {
	for _, name := range []string{"Decode", "Speed", "best tok/s", "tpm"} {
		file, err := ingest.Read(strings.NewReader("model,ttft_ms,"+name+"\na,50.5,40.5\n"), "a", ingest.Options{})
		if err != nil || file.Doubt == nil || !strings.Contains(file.Doubt.Mapping, name+": METRIC") || len(file.Notes) == 0 {
			t.Errorf("%s: got %v, %+v", name, err, file)
		}
	}
}
