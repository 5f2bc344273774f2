package ingest

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// aiperfCSV is the CSV of AIPerf and GenAI-Perf: a table of statistics, then one of single values.
// Their consoles print both as one table.
var aiperfCSV = format{
	name: "aiperf-csv", tool: aiperfTool, runEach: true,
	claims: func(header *node) bool {
		return !header.isJSON() && header.hasAny("Metric", "Statistic") && header.has("avg", "p99", "min", "max") &&
			(header.index("Metric") == 0 || header.index("Statistic") == 0 || header.has("p1", "p5")) && header.hasAny("p75", "p25", "std")
	},
	fields:  perfFields,
	reshape: reshapePerfTables,
	read: func(r *reader, d *draft, record *node) {
		if d.table.isDelimited() && !d.has(schema.RequestRPS) && d.hasMetrics() {
			r.fail(d.table.lastLine(), "%w: the table of throughputs that should follow is missing", errCutOff)
		}
		if d.hasMetrics() {
			r.labelAIPerfCommand(d)
			r.addPerf(d, !record.hasAny("Inter Chunk Latency", "Benchmark Duration") && r.doc.nearest(record.line, -1, "NVIDIA AIPerf") == "")
		}
	},
}

// labelAIPerfCommand reads the command line that AIPerf echoes, perhaps wrapped, just below its console table.
func (r *reader) labelAIPerfCommand(d *draft) {
	const reach = 8
	_, command, _ := strings.Cut(strings.Join(r.linesBelow(d.table, reach), " "), "CLI Command: aiperf ")
	words := strings.Fields(command)
	for flag, label := range map[string]string{"--model": schema.Model, "--concurrency": schema.Concurrency, "--request-rate": schema.Rate} {
		// A list of values is a sweep, and does not say which of them this table shows.
		if i := slices.Index(words, flag); i >= 0 && i+1 < len(words) && !strings.Contains(words[i+1], ",") {
			d.setLabel(label, strings.Trim(words[i+1], `'"`))
		}
	}
}

func (r *reader) linesBelow(t *table, most int) []string {
	below := r.doc.lines[t.lastLine():]
	return below[:min(len(below), most)]
}

// reshapePerfTables makes the tables one record, laid out as the JSON export is.
func reshapePerfTables(r *reader, first *table) *group {
	if header := first.group().first; header.index("Metric") != 0 && header.index("Statistic") != 0 {
		r.refusal = errorAt(first.line, "%w: its columns were reordered; AIPerf's names of metrics must come first", ErrNoResult)
		return noRecords(first)
	}
	tables := []*table{first}
	if i := r.doc.tableAt(first.line) + 1; i < len(r.doc.tables) && strings.EqualFold(r.doc.tables[i].header[1], "Value") {
		tables = append(tables, r.doc.tables[i])
		r.failWith(r.doc.tables[i].broken)
	}
	record := node{kind: objectNode, line: first.line}
	for _, t := range tables {
		for _, row := range t.rows {
			if slices.ContainsFunc(row.cells, func(cell string) bool { return strings.HasSuffix(cell, "…") }) {
				r.refusal = errorAt(row.line, "%w: a narrow console has cut its figures short", ErrNoResult)
				return noRecords(first)
			}
			name, unit := row.cells[0], ""
			if open := strings.LastIndex(name, " ("); open >= 0 {
				name, unit = name[:open], strings.TrimSuffix(name[open+2:], ")")
			}
			metric := node{key: name, kind: objectNode, kids: []node{{key: "unit", text: unit, kind: textNode}}}
			for i, statistic := range t.header[1:] {
				if t != first && i == 0 {
					statistic = "avg"
				}
				metric.kids = append(metric.kids, node{key: statistic, text: row.cells[i+1], kind: textNode, line: row.line})
			}
			record.kids = append(record.kids, metric)
		}
	}
	// In 2024, GenAI-Perf printed its throughputs below the table.
	for i, line := range r.linesBelow(first, 3) {
		label, value, _ := splitPair(line)
		if name, ok := strings.CutSuffix(label, " throughput (per sec)"); ok {
			average := node{key: "avg", text: value, kind: textNode, line: first.lastLine() + int32(i) + 1}
			record.kids = append(record.kids, node{key: name + " throughput", kind: objectNode, kids: []node{average}})
		}
	}
	g := groupOf([]node{record})
	g.table = first
	return g
}
