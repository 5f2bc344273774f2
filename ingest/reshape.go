package ingest

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

func namesMetric(name string) bool {
	name = namesOfStatistics(name)[0]
	metric, _ := schema.Lookup(recogniseFigure(name).name)
	return metric.Better != 0
}

func (t *table) namesMetrics() bool { return slices.ContainsFunc(t.header, namesMetric) }

func areUnits(cells []string) bool {
	return !slices.ContainsFunc(cells, isFigure) && slices.ContainsFunc(cells, func(cell string) bool {
		_, ok := lookupUnit(strings.Trim(cell, "()[]"))
		return ok || strings.HasPrefix(cell, "(") || strings.HasPrefix(cell, "[")
	})
}

// liftUnits joins a second header line of units to the first.
func (t *table) liftUnits() {
	if len(t.rows) == 0 || !areUnits(t.rows[0].cells) {
		return
	}
	for i, cell := range t.rows[0].cells {
		u, _ := lookupUnit(strings.Trim(cell, "()[]"))
		if _, stated := cutUnit(wordsOf(t.header[i])); stated == "" && u.dimension != "" && u.dimension != tally {
			t.header[i] += " " + cell
		}
	}
	t.rows = t.rows[1:]
}

// namesOfStatistics makes two names of "TTFT p50/p99 (ms)", and leaves any other name as it is.
func namesOfStatistics(name string) []string {
	if !strings.Contains(name, "/") || len(name) > longestName {
		return []string{name}
	}
	joined := strings.ReplaceAll(name, " / ", "/")
	for word := range strings.FieldsFuncSeq(joined, func(r rune) bool { return strings.ContainsRune(" ()_,", r) }) {
		names := strings.Split(word, "/")
		if len(names) > 1 && !slices.ContainsFunc(names, func(part string) bool { return statisticOf(strings.ToLower(part)) == "" }) {
			for i, statistic := range names {
				names[i] = strings.Replace(joined, word, statistic, 1)
			}
			return names
		}
	}
	return []string{name}
}

// withColumnForEachStatistic takes apart cells such as "12 / 27 ms" under such a name.
func (t *table) withColumnForEachStatistic() *table {
	var header []string
	widths := make([]int, len(t.header))
	for i, name := range t.header {
		names := namesOfStatistics(name)
		if len(names) > 1 && slices.ContainsFunc(t.rows, func(r row) bool {
			return !isMissing(r.cells[i]) && strings.Count(r.cells[i], "/") != len(names)-1
		}) {
			names = []string{name}
		}
		header, widths[i] = append(header, names...), len(names)
	}
	if len(header) == len(t.header) || len(header)*len(t.rows) > maxValues {
		return t
	}
	wide := &table{line: t.line, separator: t.separator, broken: t.broken, header: header}
	for _, r := range t.rows {
		var cells []string
		for i, cell := range r.cells {
			cells = append(cells, partsOf(cell, widths[i])...)
		}
		wide.rows = append(wide.rows, row{r.line, cells})
	}
	return wide
}

// partsOf gives the last part's unit to those that have none.
func partsOf(cell string, n int) []string {
	if n == 1 || isMissing(cell) {
		return slices.Repeat([]string{cell}, n)
	}
	parts := strings.Split(cell, "/")
	_, unit := cutNumber(parts[n-1])
	for i := range parts {
		parts[i] = plainCell(parts[i])
		if digits, own := cutNumber(parts[i]); digits != "" && own == "" && isFigure(digits+unit) {
			parts[i] += unit
		}
	}
	return parts
}

// fillDown repeats a name in the first column that is written only on the first of its rows.
func (t *table) fillDown() {
	for i := 1; i < len(t.rows); i++ {
		if cells := t.rows[i].cells; cells[0] == "" && slices.ContainsFunc(cells, isFigure) {
			cells[0] = t.rows[i-1].cells[0]
		}
	}
}

// listsMetrics reports whether the first column names several metrics, as in a table of "Metric | Before | After".
func (t *table) listsMetrics() bool {
	const mostRows = 200
	named := 0
	for _, row := range t.rows[:min(len(t.rows), mostRows)] {
		if namesMetric(row.cells[0]) {
			named++
		}
	}
	return named > 1 && len(t.rows) <= mostRows
}

// transposed makes a row of each column of values, labelled by its heading. Columns of differences are left out,
// and columns of statistics join the metrics' names.
func (t *table) transposed() *table {
	turned := &table{line: t.line, separator: t.separator, broken: t.broken, header: []string{"column"}}
	unitColumn := slices.IndexFunc(t.header, func(name string) bool { return strings.EqualFold(name, "unit") })
	nameOf := func(r row) string {
		if unitColumn > 0 && !isMissing(r.cells[unitColumn]) {
			return r.cells[0] + " (" + r.cells[unitColumn] + ")"
		}
		return r.cells[0]
	}
	if slices.ContainsFunc(t.header[1:], func(name string) bool { return statisticOf(strings.ToLower(name)) != "" }) {
		only := row{line: t.line, cells: []string{""}}
		for _, r := range t.rows {
			for i, name := range t.header {
				if statisticOf(strings.ToLower(name)) != "" {
					turned.header, only.cells = append(turned.header, name+" "+nameOf(r)), append(only.cells, r.cells[i])
				}
			}
		}
		turned.rows = []row{only}
		return turned
	}
	for _, r := range t.rows {
		turned.header = append(turned.header, nameOf(r))
	}
	for i, name := range t.header {
		if i == 0 || i == unitColumn || isDifference(name) {
			continue
		}
		values := row{line: t.line, cells: []string{name}}
		if len(t.header) == 2 || strings.EqualFold(name, "value") {
			values.cells[0] = ""
		}
		for _, r := range t.rows {
			values.cells = append(values.cells, r.cells[i])
		}
		turned.rows = append(turned.rows, values)
	}
	turned.liftConcurrency()
	return turned
}

// liftConcurrency makes a load of a first column whose every cell is like "Concurrency 8" or "8 users".
func (t *table) liftConcurrency() {
	const numeric = "0123456789=: "
	if slices.ContainsFunc(t.header, func(name string) bool { return recogniseLabel(name).name == schema.Concurrency }) ||
		slices.ContainsFunc(t.rows, func(r row) bool {
			name := strings.Trim(r.cells[0], numeric)
			return (recogniseLabel(name).name != schema.Concurrency && !strings.EqualFold(name, "user") && !strings.EqualFold(name, "c")) ||
				!isShortNumber(strings.Trim(strings.Replace(r.cells[0], name, "", 1), "=: "))
		}) {
		return
	}
	t.header[0] = schema.Concurrency
	for _, r := range t.rows {
		r.cells[0] = strings.TrimFunc(r.cells[0], func(r rune) bool { return r < '0' || r > '9' })
	}
}

func isDifference(heading string) bool {
	return containsAny(strings.ToLower(heading), "diff", "delta", "δ", "change", "%", "speedup", "speed-up", "ratio", "gain", "improve", "vs",
		"note", "winner", "comment", "description", "target")
}

// llamaTestIn returns the test in a heading such as "tg128 @ d4096 (t/s)", or "".
func llamaTestIn(heading string) string {
	heading = strings.TrimSpace(strings.NewReplacer("(", " ", ")", " ").Replace(heading))
	cut := strings.LastIndexByte(heading, ' ')
	if u, _ := lookupUnit(heading[cut+1:]); cut > 0 && u.dimension == schema.UnitTokensPerSecond && new(draft).labelLlamaTest(heading[:cut]) {
		return strings.TrimSpace(heading[:cut])
	}
	return ""
}

func isLlamaTestColumn(heading string) bool { return llamaTestIn(heading) != "" }

// withRowForEachTest turns a column for each of llama-bench's tests back into a row for each.
func (t *table) withRowForEachTest() *table {
	var others []int
	tests := make([]string, len(t.header))
	long := &table{line: t.line, separator: t.separator, broken: t.broken}
	for i, heading := range t.header {
		if tests[i] = llamaTestIn(heading); tests[i] == "" {
			others, long.header = append(others, i), append(long.header, heading)
		}
	}
	long.header = append(long.header, "test", "t/s")
	if (len(tests)-len(others))*len(long.header)*len(t.rows) > maxValues {
		return t
	}
	for _, r := range t.rows {
		var settings []string
		for _, i := range others {
			settings = append(settings, r.cells[i])
		}
		for i, test := range tests {
			if test != "" && !isMissing(r.cells[i]) {
				long.rows = append(long.rows, row{r.line, slices.Concat(settings, []string{test, r.cells[i]})})
			}
		}
	}
	return long
}
