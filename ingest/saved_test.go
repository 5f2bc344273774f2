package ingest_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/internal/export"
	"github.com/tokgate/tokgate/schema"
)

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func eachLine(before, after string) func([]byte) []byte {
	return func(data []byte) []byte {
		var changed []byte
		for line := range strings.Lines(string(data)) {
			changed = append(changed, before+strings.TrimSuffix(line, "\n")+after+"\n"...)
		}
		return changed
	}
}

func TestHowAFileWasSavedMakesNoDifference(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	ways := map[string]func([]byte) []byte{
		"BOM":  func(data []byte) []byte { return append([]byte("\ufeff"), data...) },
		"CRLF": eachLine("", "\r"),
		"UTF-16": func(data []byte) []byte {
			data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(eachLine("", "\r")(data))
			return data
		},
		"gzip":       gzipped,
		"zstd":       func(data []byte) []byte { return encoder.EncodeAll(data, nil) },
		"colour":     eachLine("\x1b[1;32m", "\x1b[0m"),
		"GitHub log": eachLine("2026-11-03T09:30:00.1234567Z ", ""),
		"gh run log": eachLine("bench\tRun it\t2026-11-03T09:30:00.1234567Z ", ""),
		"GitLab log": eachLine("2026-11-03T09:30:00.123456Z 01O ", ""),
		"Jenkins":    eachLine("[2026-11-03T09:30:00.123Z] ", ""),
		"chatter": func(data []byte) []byte {
			return []byte("[INFO] starting, with 4 users\n 10%|#   | 1/10\r100%|####| 10/10\n\n" + string(data) + "\nall done\n")
		},
		"indented JSON": func(data []byte) []byte {
			var indented bytes.Buffer
			if json.Indent(&indented, data, "", "\t") != nil {
				return data
			}
			return indented.Bytes()
		},
	}
	for _, c := range formatCases {
		want := mustRead(t, sample(t, c.file), ingest.Options{})
		for name, save := range ways {
			t.Run(c.file+"/"+name, func(t *testing.T) {
				if diff := cmp.Diff(want, mustRead(t, save(sample(t, c.file)), ingest.Options{})); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

// A cut between two records cannot be noticed, nor one within the last number of a line that has no closing mark.
func TestCutOffFileNeverGivesAWrongFigure(t *testing.T) {
	for _, c := range formatCases {
		data := sample(t, c.file)
		known := map[float64]bool{}
		eachValue(mustRead(t, data, ingest.Options{}), func(_ string, value float64) { known[value] = true })
		for cut := 0; cut < len(data); cut += 1 + len(data)/500 {
			file, err := ingest.Read(bytes.NewReader(data[:cut]), c.file, ingest.Options{})
			if err != nil || c.file == "genai-perf.csv" || c.file == "aiperf.jsonl" {
				continue
			}
			// Before a tool's result begins, whole lines such as a warm-up's may be read by their names.
			whole, err := ingest.Read(bytes.NewReader(data[:bytes.LastIndexByte(data[:cut+1], '\n')+1]), c.file, ingest.Options{})
			if err == nil && whole.Results.Runs[0].Context[schema.ContextFormat] == "table" {
				eachValue(whole.Results, func(_ string, value float64) { known[value] = true })
			}
			eachValue(file.Results, func(name string, value float64) {
				if !known[value] {
					t.Errorf("%s cut after %q: %s = %v", c.file, data[max(cut-20, 0):cut], name, value)
				}
			})
		}
	}
}

func eachValue(results *schema.Results, visit func(name string, value float64)) {
	for _, point := range results.Points {
		for _, repeat := range point.Repeats {
			for name, value := range repeat.Metrics {
				visit(name, value)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	vllm, console := string(sample(t, "vllm.json")), string(sample(t, "vllm-console.log"))
	for _, c := range []struct {
		name, text, want string
		passedOver       bool
	}{
		{"empty", " \n", "in: is empty", false},
		{"prose", "Nothing here, really.\n", "in: holds no result", true},
		{"picture", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not text", true},
		{"other JSON", `{"name": "app", "version": "1.0"}`, "holds no result", true},
		{"JSON with comments", "{\"a\": 1, // why\n}", "holds no result", true},
		{"a script that prints the banner", "print('=== Serving Benchmark Result ===')\nprint('Successful requests: %d' % n)\nx: y\nz: w\n", "holds no result", true},
		{"a monitor's table", "timestamp,gpu power (W)\n1,250\n", "holds no result", true},
		{"report", schema.ReportMark + "\n| users | tok/s |\n|-|-|\n| 1 | 2 |\n", "report", true},
		{"comparison", `{"verdict": "pass", "judged": 0, "candidates": [], "rows": []}`, "comparison", true},
		{"time slices", `{"timeslices": [{"request_latency": {"unit": "ms", "avg": 3}}]}`, "derived", true},
		{"header only", "model_type,n_prompt,n_gen,avg_ts\n", "in:1: holds no result", true},
		{"two columns for one metric", "users,output tok/s,out_tps\n1,2,3\n", "both read as output_tps", true},
		{"throughput of what", "users,throughput\n1,2\n", `"throughput" states no unit`, true},
		{"cut JSON", vllm + vllm[:300], "in:2: the file is cut off", false},
		{"broken JSON", vllm + strings.Replace(vllm, `"failed":`, `"failed"`, 1) + vllm, "in:2: broken JSON at column", false},
		{"headless JSON", vllm + vllm[400:], "in:2: broken JSON", false},
		{"record without its figures", vllm + `{"date": "x", "backend": "y", "model_id": "z"}`, "in:2: record 2 lacks", false},
		{"cut block", console[:len(console)-300], "in:5: the file is cut off", false},
		{"cut gzip", string(gzipped([]byte(vllm))[:100]), "cut off", false},
		{"short row", "users,tok/s,ttft_ms\n1,2,3\n4,5", "in:3: this row has 2 cells", false},
		{"unquoted comma", "users,tok/s,ttft_ms\n4,1,203,5\n", "in:2: this row has 4 cells", false},
		{"two readings", "users,tok/s\n1,\"1,203\"\n", `in:2: tok/s: "1,203" could be read two ways, as 1203 or as 1.203`, false},
		{"two readings after semicolons", "users;tok/s\n1;1.203\n", "could be read two ways", false},
		{"no figure that can be read", "users,ttft_ms\n1,5 tok/s\n", `in:2: ttft_ms: "5 tok/s" is in "tok/s"`, false},
		{"newer format", `{"tokgate": 99, "things": []}`, "newer tokgate", false},
		{"cut stored file", "{\"tokgate\": 1,\n\"points\": [", "in:2: the file is cut off", false},
		{"deep", strings.Repeat("[", 1_000_000), "deeper than the limit", false},
		{"one long line", strings.Repeat("a ttft, ", 1_000_000), "holds no result", true},
		{"wide", "ttft_ms" + strings.Repeat(",a", 3000) + "\n" + strings.Repeat("1,", 3000) + "1\n", "limit of 2000 columns", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := ingest.Read(strings.NewReader(c.text), "in", ingest.Options{})
			if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ingest.ErrNoResult) != c.passedOver {
				t.Errorf("got %v (no result: %v), want %q (%v)", err, errors.Is(err, ingest.ErrNoResult), c.want, c.passedOver)
			}
		})
	}
}

func TestBombIsRefused(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	frame := encoder.EncodeAll(bytes.Repeat([]byte(" "), 1<<20), nil)
	if _, err := ingest.Read(bytes.NewReader(bytes.Repeat(frame, 100_000)), "in", ingest.Options{}); err == nil || !strings.Contains(err.Error(), "limit of 512 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range formatCases {
		f.Add(sample(f, c.file))
	}
	for _, c := range shapeCases {
		f.Add([]byte(c.text))
	}
	f.Add([]byte("users,r并发s,latency\n1,0.5,2\n"))
	f.Add([]byte("a;users;TTFT (ms);tok/s\n\"x\ny\";4;1.203,5 ± 2;88\n"))
	f.Add([]byte("| Metric | avg | p99 |\n|-|-|-|\n| TTFT (ms) | 1 | 2 |\n| tok/s | 1 | 2 |\n"))
	f.Add([]byte("request_id,start,ttft_ms,latency_ms,error\n1,1793698200,1,2,\n2,1793698201,3,4,x\n"))
	f.Add([]byte(`{"a": {"users": 1, "r": [{"ttft_ms": [1, NaN]}]}, "b": {"users": 2, "tps": 3}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := ingest.Read(bytes.NewReader(data), "in", ingest.Options{})
		if err != nil {
			return
		}
		var stored bytes.Buffer
		if err := errors.Join(file.Results.Encode(&stored), export.CSV(file.Results, io.Discard)); err != nil {
			t.Fatal(err)
		}
		if _, err := schema.Decode(stored.Bytes()); err != nil {
			t.Fatalf("what was read cannot be stored: %v\n%s", err, file.Explain())
		}
	})
}

func FuzzReadMapping(f *testing.F) {
	f.Add("rows: requests\nrecords: a.b\ndecimal: comma\nfields:\n  x: ttft_ms s\n  y: label z\n  w: start ms\n", "x;y;w\n1,5;a;2\n")
	f.Add("metrics: {own: {unit: s, better: lower}}\nloads: [z]\nfields: {x: own.p95 ms}", "x,z\n1,2\n")
	f.Add("records: a\nfields: {x: output_tps, y: run}", `{"a": [{"x": 1, "y": 2}]}`)
	f.Fuzz(func(t *testing.T, text, data string) {
		m, err := ingest.ReadMapping(strings.NewReader(text), "m")
		if err != nil {
			return
		}
		if file, err := ingest.Read(strings.NewReader(data), "in", ingest.Options{Mapping: m}); err == nil {
			if err := file.Results.Encode(io.Discard); err != nil {
				t.Fatal(err)
			}
		}
	})
}
