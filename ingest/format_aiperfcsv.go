package ingest

import (
	"slices"
	"strings"
)

// aiperfCSV is the CSV of AIPerf and GenAI-Perf: a table of statistics, then one of single values.
var aiperfCSV = format{
	name: "aiperf-csv", tool: aiperfTool, runEach: true,
	claims: func(header *node) bool {
		return !header.isJSON() && header.index("Metric") == 0 && header.has("avg", "p99", "min", "max")
	},
	fields:  perfFields,
	reshape: reshapePerfTables,
	read: func(r *reader, d *draft, record *node) {
		if d.table.isDelimited() && len(d.table.rows) > 0 && !record.hasAny("Request Throughput", "Output Token Throughput") && d.hasMetrics() {
			r.fail(d.table.rows[len(d.table.rows)-1].line, "%w: the table of throughputs that should follow is missing", errCutOff)
		}
		if d.hasMetrics() {
			r.addPerf(d, !record.hasAny("Inter Chunk Latency", "Benchmark Duration"))
		}
	},
}

// reshapePerfTables makes the tables one record, laid out as the JSON export is.
func reshapePerfTables(r *reader, first *table) *group {
	tables := []*table{first}
	if i := slices.Index(r.doc.tables, first) + 1; i < len(r.doc.tables) && len(r.doc.tables[i].header) == 2 &&
		strings.EqualFold(r.doc.tables[i].header[1], "Value") {
		tables = append(tables, r.doc.tables[i])
		r.failWith(r.doc.tables[i].broken)
	}
	record := node{kind: objectNode, line: first.line}
	for _, t := range tables {
		for _, row := range t.rows {
			name, unit := row.cells[0], ""
			if open := strings.LastIndex(name, " ("); open >= 0 {
				name, unit = name[:open], strings.TrimSuffix(name[open+2:], ")")
			}
			metric := node{key: name, kind: objectNode, kids: []node{{key: "unit", text: unit, kind: textNode}}}
			for i, statistic := range t.header[1:] {
				if t != first {
					statistic = "avg"
				}
				metric.kids = append(metric.kids, node{key: statistic, text: row.cells[i+1], kind: textNode, line: row.line})
			}
			record.kids = append(record.kids, metric)
		}
	}
	g := groupOf([]node{record})
	g.table = first
	return g
}
