package formats

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// aiperfCSV is the CSV of AIPerf and GenAI-Perf: a table of statistics, then one of single values.
// Their consoles print both as one table.
var aiperfCSV = reading.Format{
	Name: "aiperf-csv", Tool: aiperfTool, RunEach: true,
	Claims: func(header *syntax.Node) bool {
		return !header.IsJSON() && header.HasAny("Metric", "Statistic") && header.Has("avg", "p99", "min", "max") &&
			(header.Index("Metric") == 0 || header.Index("Statistic") == 0 || header.Has("p1", "p5")) && header.HasAny("p75", "p25", "std")
	},
	Fields:  perfFields,
	Reshape: reshapePerfTables,
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		if phaseFolder(r.Name) != "" {
			r.Refusal = errDerived // only the JSON beside it tells a warm-up
			return
		}
		if d.Table.IsDelimited() && !d.Has(schema.RequestRPS) && d.HasMetrics() {
			r.Fail(d.Table.LastLine(), "%w: the table of throughputs that should follow is missing", syntax.ErrCutOff)
		}
		if d.HasMetrics() {
			labelAIPerfCommand(r, d)
			addPerf(r, d, !record.HasAny("Inter Chunk Latency", "Benchmark Duration") && r.Doc.Nearest(record.Line, -1, "NVIDIA AIPerf") == "")
		}
	},
}

// labelAIPerfCommand reads the command line that AIPerf echoes, perhaps wrapped, just below its console table.
func labelAIPerfCommand(r *reading.Reader, d *reading.Draft) {
	const reach = 8
	_, command, _ := strings.Cut(strings.Join(linesBelow(r, d.Table, reach), " "), "CLI Command: aiperf ")
	words := strings.Fields(command)
	for flag, label := range map[string]string{"--model": schema.Model, "--concurrency": schema.Concurrency, "--request-rate": schema.Rate} {
		// A list of values is a sweep, and does not say which of them this table shows.
		if i := slices.Index(words, flag); i >= 0 && i+1 < len(words) && !strings.Contains(words[i+1], ",") {
			d.SetLabel(label, strings.Trim(words[i+1], `'"`))
		}
	}
	// GenAI-Perf only names the folder that it writes to, which ends in the load.
	for _, line := range linesBelow(r, d.Table, reach) {
		_, folder, _ := strings.Cut(line, "-concurrency")
		if users, file, _ := strings.Cut(folder, "/"); syntax.IsShortNumber(users) && strings.Contains(file, "profile_export") && d.Labels[schema.Concurrency] == "" {
			d.SetLabel(schema.Concurrency, users)
		}
	}
}

func linesBelow(r *reading.Reader, t *syntax.Table, most int) []string {
	below := r.Doc.Lines[t.LastLine():]
	return below[:min(len(below), most)]
}

// reshapePerfTables makes the tables one record, laid out as the JSON export is.
func reshapePerfTables(r *reading.Reader, first *syntax.Table) *syntax.Group {
	if header := first.Group().First; header.Index("Metric") != 0 && header.Index("Statistic") != 0 {
		r.Refusal = syntax.ErrorAt(first.Line, "%w: its columns were reordered; AIPerf's names of metrics must come first", syntax.ErrNoResult)
		return syntax.NoRecords(first)
	}
	tables := []*syntax.Table{first}
	if i := r.Doc.TableAt(first.Line) + 1; i < len(r.Doc.Tables) && strings.EqualFold(r.Doc.Tables[i].Header[1], "Value") {
		tables = append(tables, r.Doc.Tables[i])
		r.FailWith(r.Doc.Tables[i].Broken)
	}
	record := syntax.Node{Kind: syntax.Object, Line: first.Line}
	for _, t := range tables {
		for _, row := range t.Rows {
			if slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.HasSuffix(cell, "…") }) {
				r.Refusal = syntax.ErrorAt(row.Line, "%w: a narrow console has cut its figures short", syntax.ErrNoResult)
				return syntax.NoRecords(first)
			}
			name, unit := row.Cells[0], ""
			if open := strings.LastIndex(name, " ("); open >= 0 {
				name, unit = name[:open], strings.TrimSuffix(name[open+2:], ")")
			}
			metric := syntax.Node{Key: name, Kind: syntax.Object, Members: []syntax.Node{{Key: "unit", Text: unit, Kind: syntax.Text}}}
			for i, statistic := range t.Header[1:] {
				if t != first && i == 0 {
					statistic = "avg"
				}
				metric.Members = append(metric.Members, syntax.Node{Key: statistic, Text: row.Cells[i+1], Kind: syntax.Text, Line: row.Line})
			}
			record.Members = append(record.Members, metric)
		}
	}
	// In 2024, GenAI-Perf printed its throughputs below the table.
	for i, line := range linesBelow(r, first, 3) {
		label, value, _ := syntax.SplitPair(line)
		if name, ok := strings.CutSuffix(label, " throughput (per sec)"); ok {
			average := syntax.Node{Key: "avg", Text: value, Kind: syntax.Text, Line: first.LastLine() + int32(i) + 1}
			record.Members = append(record.Members, syntax.Node{Key: name + " throughput", Kind: syntax.Object, Members: []syntax.Node{average}})
		}
	}
	return groupOfTable(first, []syntax.Node{record})
}
