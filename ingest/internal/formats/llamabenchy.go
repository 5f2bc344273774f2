package formats

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

const llamaBenchyTool = "llama-benchy"

// benchyMetrics pairs llama-benchy's names with ours. Its "ttfr" ends at the first chunk, which may hold no token.
var benchyMetrics = [...][2]string{
	{"tg_throughput", schema.OutputTPS}, {"tg_req_throughput", schema.DecodeTPS + ".mean"},
	{"pp_throughput", schema.InputTPS}, {"pp_req_throughput", schema.PrefillTPS + ".mean"},
	{"e2e_ttft", schema.TTFT + ".mean"},
}

var benchyFields = reading.Fields{
	{"model", "label model"},
	{"benchmarks.concurrency", "label concurrency"},
	{"benchmarks.context_size", "label depth"},
	{"benchmarks.prompt_size", "label input_tokens"},
	{"benchmarks.response_size", "label output_tokens"},
	{"benchmarks.tg_throughput.mean", "output_tps"},
	{"benchmarks.tg_req_throughput.mean", "decode_tps.mean"},
	{"benchmarks.pp_throughput.mean", "input_tps"},
	{"benchmarks.pp_req_throughput.mean", "prefill_tps.mean"},
	{"benchmarks.e2e_ttft.mean", "ttft_ms.mean ms"},
}

// llamaBenchy is llama-benchy's JSON, which keeps each pass's values.
var llamaBenchy = reading.Format{
	Name: "llama-benchy", Tool: llamaBenchyTool,
	Claims: func(record *syntax.Node) bool {
		return record.Get("benchmarks").Item(0).Has("tg_throughput", "pp_throughput", "prompt_size")
	},
	Inherits: benchyFields,
	Fields:   reading.Fields{{"version", "context tool_version"}, {"timestamp", "context time"}, {"benchmarks", "(the points)"}},
	Read: func(r *reading.Reader, report *reading.Draft, record *syntax.Node) {
		r.Each(report, record.Get("benchmarks"), func(d *reading.Draft, test *syntax.Node) {
			if test.Get("is_context_prefill_phase").IsTrue() {
				labelBenchyContext(d)
			}
			definePhaseRates(d)
			if !d.HasMetrics() {
				d.Fault = "every request failed"
			}
			for _, pass := range benchyPasses(d, test) {
				r.Add(pass)
			}
		})
	},
}

// labelBenchyContext marks the requests that fill the prefix cache for a test: their prompt is the context.
func labelBenchyContext(d *reading.Draft) {
	d.SetLabel("phase", "context")
	delete(d.Labels, schema.InputTokens)
}

// benchyPasses makes a repeat of each pass. If failed requests have left gaps in the lists, only the means are sure.
func benchyPasses(means *reading.Draft, test *syntax.Node) []*reading.Draft {
	const mostPasses = 10_000
	count := len(test.Get("tg_throughput", "values").Numbers())
	if count < 2 || count > mostPasses {
		return []*reading.Draft{means}
	}
	passes := make([]*reading.Draft, count)
	for i := range passes {
		passes[i] = means.Clone()
	}
	for _, metric := range benchyMetrics {
		values := test.Get(metric[0], "values").Numbers()
		each := 1
		if strings.Contains(metric[1], ".") {
			each = max(reading.Whole(test.Get("concurrency").Number()), 1)
		}
		if len(values) == 0 && !means.Has(metric[1]) {
			continue
		}
		if len(values)%count != 0 || len(values)/count != each {
			return []*reading.Draft{means}
		}
		for i, pass := range passes {
			pass.Set(metric[1], stat.Mean(values[i*each:(i+1)*each], nil))
		}
	}
	return passes
}

// llamaBenchyTable is its Markdown and its CSV.
var llamaBenchyTable = reading.Format{
	Name: "llama-benchy-table", Tool: llamaBenchyTool,
	Claims: func(header *syntax.Node) bool {
		return !header.IsJSON() && (header.Has("t_s_mean", "test_name") ||
			(header.Has("test") && header.HasAny("t/s", "t/s (total)") && header.HasAny("t/s (total)", "peak t/s", "ttfr (ms)", "e2e_ttft (ms)")))
	},
	Fields:  slices.Concat(benchyFields, reading.Fields{{"benchmarks.test", "(the load)"}}),
	Reshape: joinBenchyRows,
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		for _, field := range record.Members {
			if field.Key == "benchmarks.test" && !labelBenchyTest(d, field.Text) {
				leaveOutTest(r, d, field.Line, field.Text)
				return
			}
			if to := reading.RecogniseLabel(field.Key); to.Kind != reading.ToNothing {
				r.Put(d, to, &field, "")
			} else if isAddedToBenchy(field) {
				d.NoteSetting(field.Key, field.Text)
			}
		}
		if d.Labels[schema.Concurrency] != "1" {
			for i := range d.Figures {
				if strings.Contains(d.Figures[i].Name, ".") {
					d.Figures[i].Deviation = 0 // it is between requests
				}
			}
		}
		definePhaseRates(d)
		r.Add(d)
	},
}

// isAddedToBenchy reports whether a cell has text in a column that a user has added to tell set-ups apart.
func isAddedToBenchy(field syntax.Node) bool {
	isTest := field.Key == "test" || field.Key == "test_name" || strings.HasPrefix(field.Key, "benchmarks.")
	return !isTest && !syntax.IsFigure(field.Text) && !syntax.IsMissing(field.Text) && !reading.IsIncidental(field.Key)
}

// splitBenchyTest splits "tg32 @ d4096 (c4)" into "tg32", and the depth and concurrency as they are written.
func splitBenchyTest(test string) (kind, load string) {
	end := strings.IndexAny(test+"@", "@(")
	return strings.TrimSpace(test[:end]), test[end:]
}

// labelBenchyTest reports whether it knows the test's name.
func labelBenchyTest(d *reading.Draft, test string) bool {
	lengths, users, _ := strings.Cut(test, "(c")
	d.SetLabel(schema.Concurrency, cmp.Or(strings.TrimSuffix(users, ")"), d.Labels[schema.Concurrency], "1"))
	d.SetLabel(schema.Depth, cmp.Or(d.Labels[schema.Depth], "0"))
	if !strings.HasPrefix(lengths, "ctx_") {
		return LabelLlamaTest(d, lengths)
	}
	_, depth, _ := strings.Cut(lengths, "@ d")
	d.SetLabel(schema.Depth, depth)
	labelBenchyContext(d)
	return true
}

// joinBenchyRows makes one record, named as in the JSON, of a "pp" row and the "tg" row below it: they are of the same requests.
func joinBenchyRows(_ *reading.Reader, t *syntax.Table) *syntax.Group {
	var records []syntax.Node
	awaited := "" // the model and load of a "pp" row just above
	for row := range t.Group().Records {
		test := cmp.Or(row.Get("test"), row.Get("test_name")).String()
		kind, load := splitBenchyTest(test)
		phase, identity := "tg", "of "+row.Get("model").String()+load
		if strings.Contains(kind, "pp") {
			phase = "pp"
		}
		if phase == "pp" || identity != awaited {
			records = append(records, syntax.Node{Kind: syntax.Object, Line: row.Line})
			records[len(records)-1].Members = slices.DeleteFunc(slices.Clone(row.Members), func(field syntax.Node) bool {
				return reading.RecogniseLabel(field.Key).Kind == reading.ToNothing && !isAddedToBenchy(field)
			})
		}
		awaited = ""
		if phase == "pp" {
			awaited = identity
		}
		total := cmp.Or(row.Get("t/s (total)"), row.Get("t/s"), row.Get("t_s_mean"))
		own := cmp.Or(row.Get("t/s (req)"), row.Get("t_s_req_mean"))
		if own == nil && (!strings.Contains(load, "(c") || strings.Contains(load, "(c1)")) {
			own = total
		}
		record := &records[len(records)-1]
		record.Members = append(record.Members, cell("benchmarks.test", test, row.Line),
			cell("benchmarks."+phase+"_throughput.mean", total.String(), row.Line),
			cell("benchmarks."+phase+"_req_throughput.mean", own.String(), row.Line),
			cell("benchmarks.e2e_ttft.mean", cmp.Or(row.Get("e2e_ttft (ms)"), row.Get("e2e_ttft_mean")).String(), row.Line))
	}
	return groupOfTable(t, records)
}
