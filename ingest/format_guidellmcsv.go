package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// guideLLMCSV is GuideLLM's benchmarks.csv. Its header has one row until 0.3, and three from 0.4.
var guideLLMCSV = format{
	name: "guidellm-csv", tool: guideLLMTool,
	claims: func(header *node) bool {
		return !header.isJSON() && (header.has("Run Info", "Request Counts") || header.has("Run Index", "Profile", "Strategy") ||
			header.has("Name", "Successful Request latency mean"))
	},
	fields: fields{
		{"Name", "(the load)"}, {"Args", "(the load)"}, {"Benchmark Strategy", "(the load)"}, {"Run Info Profile", "(the load)"},
		{"Worker", "(label model)"}, {"Run Info Backend", "(label model)"},
		{"Start Time", "context time"}, {"Timings Measure Start Time", "context time"},
		{"Duration", "duration s"}, {"Timings Duration Sec", "duration s"},
		{"Successful Requests", "succeeded"}, {"Request Counts Successful", "succeeded"},
		{"Errored Requests", "failed"}, {"Request Counts Errored", "failed"},
		{"Successful Prompt token count mean", "input_length"}, {"Token Metrics Successful Input Tokens Mean", "input_length"},
		{"Successful Output token count mean", "output_length"}, {"Token Metrics Successful Output Tokens Mean", "output_length"},
		{"Successful Requests per second mean", "request_rps"}, {"Server Throughput Successful Requests/Sec Mean", "request_rps"},
		{"Successful Output tokens per second mean", "output_tps"}, {"Token Throughput Successful Output Tokens/Sec Mean", "output_tps"},
		{"Successful Tokens per second mean", "total_tps"}, {"Token Throughput Successful Total Tokens/Sec Mean", "total_tps"},
		{"Successful Request latency *", "e2e_ms s"}, {"Request Latency Successful Sec *", "e2e_ms s"},
		{"Successful Time to first token ms *", "ttft_ms ms"}, {"Time to First Token Successful ms *", "ttft_ms ms"},
		{"Successful Inter token latency ms *", "tpot_ms ms"}, {"Inter Token Latency Successful ms *", "tpot_ms ms"},
		{"Time per Output Token Successful ms *", "e2e_per_token_ms ms"},
	},
	reshape: reshapeGuideLLMTable,
	read: func(r *reader, d *draft, record *node) {
		backend := jsonIn(cmp.Or(record.get("Run Info Backend"), record.get("Worker")))
		d.setLabel(schema.Model, cmp.Or(backend.get("model"), backend.get("backend_model")).String())
		args, step := jsonIn(record.get("Args")), max(whole(record.get("Run Info Run Index").number()), 0)
		profile := cmp.Or(args.get("profile"), jsonIn(record.get("Run Info Profile")))
		name := cmp.Or(record.get("Benchmark Strategy"), record.get("Name")).String()
		if strategy := cmp.Or(args.get("strategy"), profile.get("completed_strategies").item(step), strategyNamed(name, profile, step)); strategy != nil {
			d.labelGuideLLMLoad(strategy, profile)
		} else {
			d.setLabel(stageLabel, strconv.Itoa(step))
		}
		r.add(d)
	},
}

// jsonIn returns nil for a cell that holds no JSON.
func jsonIn(cell *node) *node {
	values, _, _ := newJSONReader([]byte(cell.String()), new([]node)).readValues(0)
	return (&node{kids: values}).item(0)
}

// strategyNamed reads "concurrent@8", or takes the load from the profile's list. It is nil if neither tells.
func strategyNamed(name string, profile *node, step int) *node {
	kind, load, _ := strings.Cut(name, "@")
	key := "rate"
	if kind == "concurrent" {
		key = "streams"
	}
	if listed := at(profile.get(key).numbers(), step); listed > 0 {
		load = formatNumber(listed)
	}
	if load == "" && kind != "synchronous" && kind != "throughput" {
		return nil
	}
	return &node{kind: objectNode, kids: []node{{key: "kind", text: kind, kind: textNode}, {key: key, text: load, kind: textNode}}}
}

// reshapeGuideLLMTable joins the header's rows, and gives each percentile in a cell's list a field of its own.
func reshapeGuideLLMTable(r *reader, t *table) *group {
	names, rows := t.header, t.rows
	if !t.group().first.has("Name") {
		// Either of the first two rows may have been taken for the header.
		if rows = slices.Concat([]row{{t.line, t.header}}, rows); !t.group().first.has("Run Info") {
			rows = slices.Insert(rows, 0, row{cells: new(splitter).split(r.doc.lines[max(t.line-2, 0)], t.separator)})
		}
		if len(rows) < 4 || len(rows[0].cells) != len(names) {
			r.fail(t.line, "%w: GuideLLM writes three rows of header and then its results", errCutOff)
			return noRecords(t)
		}
		names = nil
		for i := range t.header {
			names = append(names, strings.TrimSpace(rows[0].cells[i]+" "+rows[1].cells[i]+" "+rows[2].cells[i]))
		}
		rows = rows[3:]
		if r.doc.lines[len(r.doc.lines)-1] == "" && (t.broken != nil || mayBeShifted(names, rows)) {
			r.refusal = errorAt(t.line, "%w: GuideLLM has written rows whose columns differ from this header; use its JSON", ErrNoResult)
			return noRecords(t)
		}
	}
	statistics := [...]string{"min", "p0.1", "p1", "p5", "p10", "p25", "p75", "p90", "p95", "p99", "max"}
	flat := &table{line: t.line, separator: t.separator, header: names, rows: rows, broken: t.broken}
	g := flat.group()
	g.records = func(yield func(*node) bool) {
		for record := range flat.group().records {
			for _, cell := range record.kids {
				metric, _, _ := strings.Cut(strings.TrimSuffix(cell.key, "Percentiles"), "[min, ")
				if values := strings.Split(strings.Trim(cell.text, "[]"), ", "); metric != cell.key && len(values) == len(statistics) {
					for i, value := range values {
						record.kids = append(record.kids, node{key: metric + statistics[i], text: value, kind: numberNode, line: cell.line})
					}
				}
			}
			if !yield(record) {
				return
			}
		}
	}
	return g
}

// mayBeShifted is for the versions that head every row with the first one's columns, though a row has
// columns only for the outcomes that its requests had. Later versions leave those cells empty.
func mayBeShifted(names []string, rows []row) bool {
	var differs, padded bool
	for i, name := range names {
		for _, r := range rows {
			differs = differs || (strings.HasPrefix(name, "Request Counts") && (finite(r.cells[i]) > 0) != (finite(rows[0].cells[i]) > 0))
			padded = padded || (strings.HasSuffix(name, " Mean") && r.cells[i] == "")
		}
	}
	return differs && !padded
}
