package ingest_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/ingest"
)

type shapeCase struct {
	name, text, labels string
	want               metrics
}

// shapeCases have invented figures.
var shapeCases = []shapeCase{
	{"an engine in the name", "users,vLLM TPS,SGLang TPS,vLLM TTFT (ms),SGLang TTFT (ms)\n1,60,62,30,28\n8,410,430,50,44\n",
		"engine=SGLang, concurrency=8", metrics{"output_tps": 430, "ttft_ms.mean": 44}},
	{"a matrix under a heading", "## Decode (t/s)\n| GPU | small Q4 | large Q4 |\n|-|-|-|\n| A | 90.5 | OOM |\n| B | 130.5 | 41.5 |\n",
		"hardware=B, column=large Q4", metrics{"decode_tps.mean": 41.5}},
	{"a matrix by users", "Throughput in tok/s by concurrency:\n\n| Model | 1 | 8 |\n|-|-|-|\n| a | 50.5 | 310.5 |\n", "model=a, concurrency=8", metrics{"output_tps": 310.5}},
	{"a heading that is only prose", "## Ryzen AI Max, PP=2, 50 requests each\n| Model | tok/s |\n|-|-|\n| a | 50.5 |\n", "model=a", metrics{"output_tps": 50.5}},
	{"statistics in rows", "## TTFT\n| Statistic | ms |\n|-|-|\n| mean | 210.5 |\n| p99 | 640.5 |\n## Throughput\n| Metric | Value |\n|-|-|\n| Output | 70.5 tok/s |\n| Total | 170.5 tok/s |\n",
		"", metrics{"ttft_ms.p99": 640.5, "output_tps": 70.5}},
	{"phases in rows", "| Phase | tok/s |\n|-|-|\n| Prefill | 900.5 |\n| Decode | 40.5 |\n", "", metrics{"prefill_tps.mean": 900.5, "decode_tps.mean": 40.5}},
	{"a metric and a value to a row", "model,metric,value\na,ttft_ms,80\na,output_tps,50\nb,ttft_ms,90\nb,output_tps,40\n", "model=b", metrics{"ttft_ms.mean": 90, "output_tps": 40}},
	{"a heading that recurs", "## one\n### Results\n| users | tok/s |\n|-|-|\n| 4 | 10 |\n## two\n### Results\n| users | tok/s |\n|-|-|\n| 4 | 20 |\n",
		"section=two, concurrency=4", metrics{"output_tps": 20}},
	{"a load in the heading", "## 1 user\n- TTFT: 30 ms\n## Concurrency: 8\n- TTFT: 70 ms\n", "concurrency=8", metrics{"ttft_ms.mean": 70}},
	{"settings in a table above", "## Set-up\n| Key | Value |\n|-|-|\n| Concurrency | 24 |\n## Results\n| Model | tok/s |\n|-|-|\n| a | 160.5 |\n",
		"model=a, concurrency=24", metrics{"output_tps": 160.5}},
	{"a time per token", "model,Latency (ms/token)\na,40\n", "model=a", metrics{"tpot_ms.mean": 40, "e2e_ms.mean": absent}},
	{"a count as a fraction", "users,tok/s,Successful requests\n4,90,27/30\n", "concurrency=4", metrics{"error_rate": 0.1}},
	{"one metric in two units", "model,ttft_minutes,ttft_seconds\na,0.02,1.25\n", "model=a", metrics{"ttft_ms.mean": 1250}},
	{"latencies alone", "users,p50 (ms),p99 (ms)\n8,900,1400\n", "concurrency=8", metrics{"e2e_ms.p50": 900, "e2e_ms.p99": 1400}},
	{"lines of pairs", "Concurrency: 4\n- **Mean TTFT**: 93.5 ms\n- Decode: 31.25 ms/tok (32.0 tok/s)\n", "concurrency=4",
		metrics{"ttft_ms.mean": 93.5, "tpot_ms.mean": 31.25, "decode_tps.mean": 32}},
	{"a line for each trial", "Run 1: ttft=80ms decode=41.5tok/s\nRun 2: ttft=82ms decode=41.0tok/s\nAverage: ttft=81ms decode=41.2tok/s\n", "", metrics{"decode_tps.mean": 41.5}},
	{"a line for each engine", "vLLM: 16.00s, 800 tokens, 50.0 tok/s\nOther: 20.00s, 800 tokens, 40.0 tok/s\n", "engine=vLLM", metrics{"e2e_ms.mean": 16000, "output_tps": 50}},
	{"YAML", "model: a\nresults:\n  - users: 4\n    ttft_ms: {p95: 120.5}\n    tok_s: 88\n", "model=a, concurrency=4", metrics{"ttft_ms.p95": 120.5, "output_tps": 88}},
	{"a Python dictionary", "done\n{'users': 4,\n 'decode_tps': 25.5}\n", "concurrency=4", metrics{"decode_tps.mean": 25.5}},
	{"JSON by columns", `{"users": [1, 4], "ttft_ms": [5, 9]}`, "concurrency=4", metrics{"ttft_ms.mean": 9}},
	{"loads as keys", `{"c1": {"tps": 50}, "c8": {"tps": 300}}`, "concurrency=8", metrics{"output_tps": 300}},
	{"a console in a string", fmt.Sprintf(`{"stdout": %q}`, consoleBlock(9, 100, 4, 77)), "requests=9", metrics{"output_tps": 77}},
	{"a table beside a tool's result", consoleBlock(9, 100, 4, 77) + "\n| users | tok/s |\n|-|-|\n| 16 | 210.5 |\n", "concurrency=16", metrics{"output_tps": 210.5}},
	{"JSON within a cell", "users,response,tok/s\n4,\"Here:\n{\"\"a\"\": 1}\",88\n", "concurrency=4", metrics{"output_tps": 88}},

	{"one request's rate", "target_qps,req/s,latency_s,avg_output_tokens,tokens_per_sec\n1,1,2,100,50\n20,20,2.5,100,40\n", "rate=20",
		metrics{"request_tps.mean": 40, "output_tps": absent}},
	{"a rate that rises with the load", "users,decode tok/s\n1,60\n4,200\n", "concurrency=4", metrics{"output_tps": 200, "decode_tps.mean": absent}},
	{"a unit by Little's law", "users,req/s,latency\n1,0.5,2\n8,2,4\n", "concurrency=8", metrics{"e2e_ms.mean": 4000}},
	{"a unit by the tokens' time", "output_len,ttft_ms,tpot_ms,latency\n100,50,20,2030\n", "output_tokens=100", metrics{"e2e_ms.mean": 2030}},
	{"a unit that follows from another", "users,req/s,output_len,latency,ttft_p50,ttft_p99\n8,2,100,4,0.5,0.9\n", "output_tokens=100, concurrency=8", metrics{"ttft_ms.p99": 900}},
	{"two units by one identity", "batch,input_len,output_len,latency,throughput\n1,128,128,0.64,400\n16,128,128,0.8,5120\n",
		"batch=16, input_tokens=128, output_tokens=128", metrics{"e2e_ms.mean": 800, "total_tps": 5120}},
	{"a setting that no name gives away", "zeta,users,tok/s,peak_mb\n3,1,50,811\n3,4,150,903\n7,1,60,815\n7,4,170,911\n", "zeta=7, concurrency=4", metrics{"output_tps": 170}},
}

func TestShapes(t *testing.T) {
	checkShapes(t, shapeCases)
}

func TestWhatOnlyMentionsFiguresIsNoResult(t *testing.T) {
	for _, text := range []string{
		strings.Repeat(statusLine, 3),
		"slo:\n  ttft_ms: 200\n  tpot_ms: 50\n",
		`{"request_timeout_s": 30, "max_tokens": 256, "target_ttft_ms": 100}`,
		"Note: 45 tok/s is slower than we had hoped for.\nLatency: 2.20 ms\n",
		`{"link_latency_us": 35.3}`,
		"- throughput: 280.5 -> 305.5 tok/s\n",
		"time,gpu_util,load_time_s\n1,97,3.5\n",
	} {
		inFolder(t, map[string]string{"in/a.csv": "users,tok/s\n1,50\n", "in/other.txt": text})
		checkSides(t, ingest.Loader{Strict: true}, []string{"in"}, []string{"concurrency=1 [50]"})
	}
}

func TestExplainGivesReasons(t *testing.T) {
	file, err := ingest.Read(strings.NewReader("users,req/s,latency\n1,0.5,2\n8,2,4\n"), "a.csv", ingest.Options{})
	if err != nil || !strings.Contains(file.Explain(), "only in this unit is it the users over the requests a second") {
		t.Errorf("got %v, %+v", err, file)
	}
}

func TestAMappingIsRightOnceItsDoubtsAreFilledIn(t *testing.T) {
	for _, c := range []struct {
		shapeCase
		answer string
	}{
		{shapeCase{"units", "run_name,zeta,ttft\na,1,40\na,2,50\nb,1,60\nb,2,70\n", "run_name=b, zeta=2", metrics{"ttft_ms.mean": 70}}, "ms"},
		{shapeCase{"set-ups", "users,old ttft,new ttft\n4,40,50\n", "column=new, concurrency=4", metrics{"ttft_ms.mean": 50}}, "ms"},
		{shapeCase{"whose rate", "users,tok/s\n1,60\n4,41\n16,20\n", "concurrency=16", metrics{"request_tps.mean": 20}}, "request_tps"},
		{shapeCase{"nested", `{"runs": [{"users": 4, "latency": {"avg": 3}}]}`, "concurrency=4", metrics{"e2e_ms.mean": 3000}}, "s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := ingest.Read(strings.NewReader(c.text), "a", ingest.Options{})
			asked, ok := errors.AsType[ingest.MappingError](err)
			if !ok {
				t.Fatalf("got %v", err)
			}
			filled := strings.NewReplacer("UNIT", c.answer, "METRIC", c.answer).Replace(asked.Mapping)
			checkPoint(t, mustRead(t, []byte(c.text), mapping(t, filled)), c.labels, c.want)
		})
	}
}

// reading lists each repeat's labels and figures, in an order of its own.
func reading(text string) []string {
	file, err := ingest.Read(strings.NewReader(text), "a.csv", ingest.Options{})
	if err != nil {
		return []string{"refused"}
	}
	var repeats []string
	for _, point := range file.Results.Points {
		for _, repeat := range point.Repeats {
			for name, value := range repeat.Metrics {
				repeats = append(repeats, fmt.Sprintf("%s: %s=%.9g %s", point.Labels, name, value, repeat.Fault))
			}
		}
	}
	slices.Sort(repeats)
	return repeats
}

// inventTable draws columns of every kind, known and unknown, over a grid of two settings and a load.
func inventTable(random *rand.Rand) [][]string {
	type row struct{ model, knob, users, tps, latency float64 }
	some := func(format string, most float64) func(row) string {
		return func(row) string { return fmt.Sprintf(format, most*random.Float64()) }
	}
	type column struct {
		name string
		cell func(row) string
	}
	columns := []column{
		{"model", func(r row) string { return fmt.Sprint("m", r.model) }}, {"zeta", func(r row) string { return fmt.Sprint(r.knob) }},
		{"users", func(r row) string { return fmt.Sprint(r.users) }}, {"eta", func(r row) string { return fmt.Sprint(100 * r.knob) }},
		{"tok/s", func(r row) string { return fmt.Sprintf("%.1f", r.tps) }}, {"agg_tps", func(r row) string { return fmt.Sprintf("%.1f", r.tps) }},
		{"decode tok/s", func(r row) string { return fmt.Sprintf("%.1f", 1.1*r.tps/r.users) }},
		{"latency", func(r row) string { return fmt.Sprintf("%.3f", r.latency) }}, {"qps", func(r row) string { return fmt.Sprintf("%.2f", r.users/r.latency) }},
		{"output_tokens", func(row) string { return "128" }}, {"prompt_tokens", some("%.0f", 900)}, {"ttft_ms", some("%.1f", 200)},
		{"old ttft_s", some("%.3f", 1)}, {"new ttft_s", some("%.3f", 1)}, {"requests", func(r row) string { return fmt.Sprint(10 * r.users) }},
		{"errors", some("%.0f", 2)}, {"theta", some("%.0f", 5000)}, {"share", some("%.2f", 1)}, {"status", func(row) string { return "ok" }},
	}
	columns = slices.DeleteFunc(columns, func(column) bool { return random.IntN(5) < 2 })
	table := [][]string{nil}
	for _, c := range columns {
		table[0] = append(table[0], c.name)
	}
	for i := range 1 + random.IntN(24) {
		r := row{model: float64(i % 2), knob: float64(3 + 4*(i/2%2)), users: float64(int(1) << (i / 4 % 3))}
		r.tps = 50 * r.users * (1 + random.Float64()/20)
		r.latency = 128 * r.users / r.tps
		var cells []string
		for _, c := range columns {
			cells = append(cells, c.cell(r))
		}
		table = append(table, cells)
	}
	return table
}

func TestTheOrderOfColumnsAndRowsDecidesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	write := func(table [][]string, order []int) string {
		var text strings.Builder
		for _, cells := range table {
			for i, column := range order {
				if i > 0 {
					text.WriteByte(',')
				}
				text.WriteString(cells[column])
			}
			text.WriteByte('\n')
		}
		return text.String()
	}
	read := 0
	for range 400 {
		table := inventTable(random)
		first := write(table, random.Perm(len(table[0])))
		rows := table[1:]
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		second := write(table, random.Perm(len(table[0])))
		want := reading(first)
		if diff := cmp.Diff(want, reading(second)); diff != "" {
			t.Fatalf("%s\nreads otherwise than\n%s\n%s", first, second, diff)
		}
		if want[0] != "refused" {
			read++
		}
	}
	if read < 200 {
		t.Errorf("only %d tables were read", read)
	}
}

func TestTitlesKeepAToolsRecordsApart(t *testing.T) {
	var text strings.Builder
	for i, title := range []string{"int8_run1", "bf16_run1", "int8_run2", "bf16_run2"} {
		fmt.Fprintf(&text, `{"run_name": %q, "batch_size": 8, "latency": 0.2, "output_throughput": %d, "overall_throughput": 5000}`+"\n", title, 900+i)
	}
	if points := mustRead(t, []byte(text.String()), ingest.Options{}).Points; len(points) != 2 || len(points[0].Repeats) != 2 {
		t.Errorf("got %v", points)
	}
}
