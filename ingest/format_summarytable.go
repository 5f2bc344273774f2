package ingest

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// summaryTable is a ruled table that sums up GenAI-Perf's exports.
var summaryTable = format{
	name: "summary-table",
	tool: genAIPerfTool,
	claims: func(record *node) bool {
		return record.has("Throughput", "Req/s", "Avg Latency", "P99 Latency", "TTFT (avg)")
	},
	fields: fields{
		{"Benchmark", "(labels engine and model)"},
		{"Ctx", "label input_tokens"},
		{"Conc", "label concurrency"},
		{"Concurrency", "label concurrency"},
		{"Throughput", "output_tps"},
		{"Req/s", "request_rps"},
		{"* Latency", "e2e_ms"},
		{"TTFT (*)", "ttft_ms"},
		{"ITL (*)", "tpot_ms"}, // GenAI-Perf's ITL is one value for each request
	},
	around: func(r *reader, base *draft, g *group) {
		const systemTables = 5
		above := r.doc.tableAt(g.first.line)
		for _, t := range r.doc.tables[max(above-systemTables, 0):above] {
			if len(t.header) > 1 && t.header[0] == "index" && t.header[1] == "name" && len(t.rows) > 0 { // from nvidia-smi
				base.setLabel(schema.Hardware, t.rows[0].cells[1])
			}
		}
	},
	read: func(r *reader, d *draft, record *node) {
		engine, model, _ := strings.Cut(record.get("Benchmark").String(), ":")
		if model = strings.TrimSpace(model); model != "" && strings.Trim(model, "0123456789") == "" {
			model = "menu entry " + model
		}
		d.setLabel(schema.Engine, engine)
		d.setLabel(schema.Model, model)
		d.dropUnstreamedTTFT()
		r.add(d)
	},
}

const genAIPerfTool = "GenAI-Perf"
