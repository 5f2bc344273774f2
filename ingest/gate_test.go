package ingest_test

import (
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestNoFailureIsTakenForAGap(t *testing.T) {
	const sound = `{"model": "a", "tps": 50.5}` + "\n"
	const table = "| model | tok/s |\n|-|-|\n| a | 50.5 |\n"
	for name, text := range map[string]string{
		"a flag":              sound + `{"model": "a", "ok": false, "reason": "out of memory", "node": "n1"}`,
		"an exit status":      sound + `{"model": "a", "returncode": 139, "stderr": "fault", "node": "n1"}`,
		"an error's fields":   sound + `{"model": "a", "error_message": "no room", "error_type": "cuda", "peak_mem_gb": 79.5}`,
		"a crash, not run":    sound + `{"model": "b", "tps": null, "note": "server crashed, not run"}`,
		"one run of three":    "model,tps_1,tps_2,tps_3,avg_tps\na,50.25,OOM,50.75,50.5\n",
		"an entry of a sweep": `{"1": {"oom": false, "tps": 50.5}, "2": {"oom": false, "tps": 90.5}, "16": {"oom": true}}`,
		"an unknown word":     table + "| c | segfault |\n",
		"a remark":            table + "| c | 50.5 — crashed after 3 requests |\n",
		"a skipped run":       "model,tok/s,note\na,50.5,\nb,,skipped: no server\n",
		"a summary's count":   "| Model | tok/s | requests | errors |\n|-|-|-|-|\n| a | 11.0 | 20 | 20 |\n\n## a\n\n| Run | tok/s |\n|-|-|\n| 1 | 10.5 |\n| 2 | 11.5 |\n",
	} {
		failures := 0
		for _, point := range mustRead(t, []byte(text), ingest.Options{}).Points {
			for _, repeat := range point.Repeats {
				if repeat.Fault != "" || repeat.Failed > 0 {
					failures++
				}
			}
		}
		if failures != 1 {
			t.Errorf("%s: %d failed repeats, want 1", name, failures)
		}
	}
}

func TestLabelsDoNotFollowWhatWasMeasuredOrSaid(t *testing.T) {
	const passage = "decode: 50.5 tok/s\nTTFT: 90.5 ms\n\n"
	const averages = "Average decode: 50.11 tok/s\nAverage TTFT: 100.1 ms\n\n"
	checkAllPoints(t, []pointsCase{
		{"a temperature", "| model | GPU temp | tok/s |\n|-|-|-|\n| a | 61 | 50.5 |\n| a | 67 | 50.7 |\n", []string{"model=a"}, ""},
		{"a seed", "| model | seed | tok/s |\n|-|-|-|\n| a | 1 | 50.5 |\n| a | 42 | 50.7 |\n", []string{"model=a"}, ""},
		{"a reply", "| model | output | tok/s |\n|-|-|-|\n| a | in Paris | 50.5 |\n| a | near Lyon | 50.7 |\n", []string{"model=a"}, ""},
		{"a prompt above a passage", "Prompt: my diagnosis\n" + passage + "Prompt: my address\n" + strings.ReplaceAll(passage, "0.5", "1.5"), []string{"block=1", "block=2"}, ""},
		{"a wait that does not grow", "ctx,ttft_ms\n512,100.5\n1024,104.5\n", []string{"input_tokens=1024", "input_tokens=512"}, ""},
		{"whole figures that recur", "## Decode (tok/s)\n\n| model | x |\n|-|-|\n| a | 50 |\n| b | 50 |\n| c | 50 |\n", []string{"model=a, column=x", "model=b, column=x", "model=c, column=x"}, ""},
		{"a count of warm-ups", "warmup=3 users=1 ttft=80ms throughput=50.5 tok/s\n", []string{"concurrency=1"}, ""},
		{"replies that end early", "| Input Tokens | Output Tokens | tok/s |\n|-|-|-|\n| 64 | 256 | 50.5 |\n| 64 | 251 | 30.5 |\n| 64 | 249 | 30.7 |\n", []string{"input_tokens=64"}, ""},
		{"whole requests a second", "| req/s | TTFT (ms) |\n|-|-|\n| 12 | 90.5 |\n| 6 | 200.5 |\n| 7 | 201.5 |\n", []string{""}, ""},
		{"a warm run", "Cold run: TTFT=900.5 ms, decode=40.5 tok/s\nWarm run: TTFT=100.5 ms, decode=50.5 tok/s\n", []string{"variant=Cold run", "variant=Warm run"}, ""},
		{"a heading with a forecast's word", "## Plain\n\n| model | tok/s |\n|-|-|\n| a | 50.5 |\n\n## Predicted outputs on\n\n| model | tok/s |\n|-|-|\n| a | 90.5 |\n",
			[]string{"model=a, section=Plain", "model=a, section=Predicted outputs on"}, ""},
		{"averages above and below a table", averages + strings.ReplaceAll(averages, "11", "44") + "| model | decode tok/s | TTFT (ms) |\n|-|-|-|\n| a | 50.11 | 100.1 |\n| b | 50.44 | 100.9 |\n\n" +
			strings.ReplaceAll(averages, "11", "27"), []string{"model=a", "model=b"}, "sum"},
	})
}
