package formats

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
)

// guideLLMConsole is what GuideLLM prints from 0.4: several tables, each with a row for every benchmark.
var guideLLMConsole = reading.Format{
	Name: "guidellm-console", Tool: guideLLMTool,
	Scan: scanGuideLLMTables,
	Fields: reading.Fields{
		{"Benchmark Strategy", "(the load)"},
		{"Timings Dur Sec", "duration s"},
		{"Input Tokens Err Tot", "(whether requests failed)"},
		{"Request Latency Sec *", "e2e_ms s"},
		{"TTFT ms *", "ttft_ms ms"},
		{"ITL ms *", "tpot_ms ms"},
		{"TPOT ms *", "e2e_per_token_ms ms"},
		{"Requests Per Sec Mean", "request_rps"},
		{"Input Tokens Per Sec Mean", "input_tps"},
		{"Output Tokens Per Sec Mean", "output_tps"},
		{"Total Tokens Per Sec Mean", "total_tps"},
		{"Requests Concurrency Mdn", "(the load)"},
	},
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		if r.InFolder {
			r.Refusal = errDerived // it rounds to a tenth what the JSON has in full
			return
		}
		name := record.Get("Benchmark Strategy").String()
		if strategy := strategyNamed(name, nil, 0); strategy != nil {
			labelGuideLLMLoad(d, strategy, nil)
		} else {
			d.SetLabel(stageLabel, record.Get(stageLabel).String())
		}
		if syntax.Finite(record.Get("Input Tokens Err Tot").String()) > 0 {
			d.Fault = "some requests failed, out of a number that is not stated"
		}
		addPrintout(r, d)
	},
}

// scanGuideLLMTables joins the rows that stand at the same place in the tables of one run.
func scanGuideLLMTables(lines []string) []*syntax.Block {
	const headerRows, mostTables = 3, 12
	var all, run []*syntax.Block
	tables := 0
	for i := 0; i+headerRows < len(lines); i++ {
		if !strings.HasPrefix(lines[i], "| Benchmark ") || !strings.HasPrefix(lines[i+1], "| Strategy ") {
			continue
		}
		names := spannedNames(lines[i : i+headerRows])
		if slices.Contains(names, "Timings Dur Sec") || tables > mostTables {
			run, tables = nil, 0
		}
		tables++
		i += headerRows
		for place := 0; i+1 < len(lines) && strings.HasPrefix(lines[i+1], "| "); place++ {
			i++
			if place == len(run) {
				block := &syntax.Block{Node: syntax.Node{Kind: syntax.Object, Line: int32(i + 1)}}
				block.Members = append(block.Members, cell(stageLabel, syntax.FormatNumber(float64(place)), block.Line))
				run, all = append(run, block), append(all, block)
			}
			cells := cellsOf(strings.TrimSpace(lines[i]))
			run[place].CutOff = run[place].CutOff || len(cells) != len(names)
			for j, text := range cells[:min(len(cells), len(names))] {
				if !run[place].Has(names[j]) {
					run[place].Members = append(run[place].Members, cell(names[j], text, int32(i+1)))
				}
			}
		}
	}
	for _, block := range all {
		// The throughputs come last.
		block.CutOff = block.CutOff || (block.Has("Timings Dur Sec") && !block.Has("Output Tokens Per Sec Mean"))
	}
	return all
}

// spannedNames joins the rows of a header in which a cell with no width, as in "| TTFT ||", continues the one before it.
func spannedNames(header []string) []string {
	const mostColumns = 100
	var names []string
	for _, line := range header {
		text := ""
		for i, written := range strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "|"), "|"), "|") {
			if i == mostColumns {
				break
			}
			if written != "" {
				text = strings.TrimSpace(written)
			}
			if i == len(names) {
				names = append(names, "")
			}
			names[i] = strings.TrimSpace(names[i] + " " + text)
		}
	}
	return names
}
