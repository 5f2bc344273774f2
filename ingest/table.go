package ingest

import (
	"fmt"
	"slices"
	"strings"
)

// A table is a header and rows, in CSV, TSV, Markdown or ruled text.
type table struct {
	line      int32
	separator byte
	bordered  bool // its lines end in a pipe
	header    []string
	rows      []row
	// broken is a fault that matters only if the table turns out to hold results.
	broken error
}

type row struct {
	line  int32
	cells []string
}

func (t *table) group() *group {
	fill := func(record *node, r row) *node {
		record.kind, record.line, record.kids = objectNode, r.line, record.kids[:0]
		for i, name := range t.header {
			record.kids = append(record.kids, node{key: name, text: r.cells[i], line: r.line, kind: textNode})
		}
		return record
	}
	return &group{table: t, first: fill(&node{}, row{t.line, t.header}), records: func(yield func(*node) bool) {
		var record node
		for _, r := range t.rows {
			if !yield(fill(&record, r)) {
				return
			}
		}
	}}
}

func (t *table) lastLine() int32 {
	if len(t.rows) == 0 {
		return t.line
	}
	return t.rows[len(t.rows)-1].line
}

// hasDecimalCommas is a first look, before it is known which columns hold figures.
func (t *table) hasDecimalCommas() bool {
	const enough = 50
	return t.isDelimited() && t.separator != ',' && slices.ContainsFunc(t.rows[:min(len(t.rows), enough)], func(r row) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return isFigure(cell) && markOf(cell) == markComma })
	})
}

// noRecords stands for a table that a format has refused.
func noRecords(t *table) *group { return (&table{line: t.line, header: t.header}).group() }

// A tableFinder keeps a table open across blank lines and a log's chatter, until another begins.
type tableFinder struct {
	splitter
	lines    []string
	tables   []*table
	open     *table
	adjacent bool // nothing but rules since the open table's last line
	cells    int
}

func findTables(lines []string) ([]*table, error) {
	f := &tableFinder{lines: lines}
	for i := 0; i < len(lines); i++ {
		trimmed := strings.TrimSpace(lines[i])
		switch {
		case isBlank(trimmed):
			f.adjacent = false
		case isRule(trimmed):
		case isFence(trimmed) || (strings.HasPrefix(trimmed, "#") && f.open != nil && !f.open.isDelimited()):
			f.open = nil
		default:
			i = f.readLine(i)
		}
		if f.cells > maxValues {
			return nil, errTooManyValues
		}
	}
	return f.tables, nil
}

func (t *table) isDelimited() bool { return t.separator != pipes && t.separator != aligned }

// isBlank takes in a spreadsheet's empty rows.
func isBlank(trimmed string) bool { return strings.Trim(trimmed, ",;\t \"") == "" }

// readLine returns the index of the last line that it used.
func (f *tableFinder) readLine(i int) int {
	t := f.open
	var cells []string
	if t != nil {
		var last int
		cells, last = f.splitRow(i, t.separator)
		if f.addRow(i, cells) {
			f.adjacent = true
			return last
		}
	}
	if header := f.headerAt(i); header != nil {
		f.tables, f.open, f.adjacent = append(f.tables, header), header, true
		return i
	}
	if t != nil && t.broken == nil && f.meantAsRow(i, cells) {
		t.broken = errorAt(int32(i+1), "this row has %d cells where the header on line %d has %d; is it cut off, or a separator not quoted?",
			max(len(cells), 1), t.line, len(t.header))
	}
	f.adjacent = false
	return i
}

// splitRow joins the lines of a quoted cell that holds line breaks.
func (f *tableFinder) splitRow(i int, separator byte) (cells []string, last int) {
	const mostLines = 2000
	line := f.lines[i]
	opensCell := strings.HasPrefix(line, `"`) || strings.Contains(line, string(separator)+`"`)
	if separator != pipes && separator != aligned && opensCell && strings.Count(line, `"`)%2 == 1 {
		for last = i + 1; last < min(i+mostLines, len(f.lines)); last++ {
			if strings.Count(f.lines[last], `"`)%2 == 1 {
				return f.split(strings.Join(f.lines[i:last+1], "\n"), separator), last
			}
		}
		return nil, i
	}
	return f.split(line, separator), i
}

func (f *tableFinder) addRow(i int, cells []string) bool {
	t := f.open
	line := strings.TrimSpace(f.lines[i])
	if len(cells) > len(t.header) && len(withoutEmptyEnd(cells)) <= len(t.header) {
		cells = cells[:len(t.header)]
	}
	// Some writers leave out empty cells at the end; a line that ends the file unfinished is cut off instead.
	if t.separator == '\t' && len(cells) > 1 && len(cells) < len(t.header) && i+1 < len(f.lines) && f.adjacent {
		cells = append(cells, make([]string, len(t.header)-len(cells))...)
	}
	switch {
	case len(cells) != len(t.header) || strings.HasPrefix(line, "# ") || (t.bordered && i+1 == len(f.lines) && !endsInPipe(line)):
		return false
	case slices.Equal(cells, t.header):
		return f.adjacent
	case !f.adjacent && (t.separator == aligned || !slices.ContainsFunc(cells, isFigure)) && f.headerAt(i) != nil && looksMeasured(line):
		return false
	case !f.adjacent && f.ruledBelow(i) && !slices.ContainsFunc(cells, isFigure):
		return false
	case !f.adjacent && !slices.ContainsFunc(cells, isFigure) && !looksMeasured(strings.Join(t.header, " ")):
		return false
	case strings.HasPrefix(line, "│") && len(t.rows) > 0 && len(withoutEmptyEnd(cells)) == 1:
		t.rows[len(t.rows)-1].cells[0] += " " + cells[0] // a wrapped name
	default:
		t.rows = append(t.rows, row{int32(i + 1), cells})
		f.cells += len(cells)
	}
	return true
}

func (f *tableFinder) meantAsRow(i int, cells []string) bool {
	line := strings.TrimSpace(f.lines[i])
	switch {
	case strings.HasPrefix(line, "#"):
		return false
	case f.open.bordered:
		return f.adjacent && strings.HasPrefix(line, "|") && (i+1 == len(f.lines) || len(withoutEmptyEnd(cells)) > 1)
	case len(cells) < 2:
		return f.adjacent && (i+1 == len(f.lines) && !strings.Contains(line, " ") || isFigure(line) || strings.Count(line, `"`)%2 == 1)
	}
	return slices.ContainsFunc(cells, isFigure) && (f.adjacent || f.open.isDelimited() && 2*len(cells) > len(f.open.header))
}

func endsInPipe(line string) bool {
	return strings.HasSuffix(line, "|") || strings.HasSuffix(line, "│") || strings.HasSuffix(line, "┃")
}

func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (f *tableFinder) ruledBelow(i int) bool {
	return i+1 < len(f.lines) && isRule(strings.TrimSpace(f.lines[i+1]))
}

// below returns the index of the next line with content, or of the end.
func (f *tableFinder) below(i int) int {
	for i++; i < len(f.lines); i++ {
		if trimmed := strings.TrimSpace(f.lines[i]); !isBlank(trimmed) && !isRule(trimmed) {
			break
		}
	}
	return i
}

// headerAt returns the table that a line heads: it has names, and figures stand below them.
func (f *tableFinder) headerAt(i int) *table {
	var best *table
	line := strings.TrimPrefix(f.lines[i], "# ")
	if len(line) > maxColumns*longestName || (statesFigure(line) && !f.ruledBelow(i)) {
		return nil
	}
	for _, separator := range separators {
		header := f.split(line, separator)
		if separator != pipes {
			header = withoutEmptyEnd(header)
		}
		if len(header) < 2 || (best != nil && (best.separator == pipes || separator == aligned || len(header) <= len(best.header))) {
			continue
		}
		ruled := f.ruledBelow(i) && (separator == pipes || separator == aligned)
		if (!ruled || separator != pipes) && !f.standsAboveFigures(i, header, separator, ruled) {
			continue
		}
		best = &table{line: int32(i + 1), separator: separator, header: header, bordered: separator == pipes && endsInPipe(strings.TrimSpace(line))}
		if len(header) > maxColumns {
			best.broken = &Error{Line: i + 1, Err: fmt.Errorf("over the limit of %d columns", maxColumns)}
		}
	}
	return best
}

// statesFigure reports whether a line has "name: 12" or a time of day in it, as a log's lines do and a header does not.
func statesFigure(line string) bool {
	for found := true; found; {
		_, line, found = strings.Cut(line, ":")
		if line = strings.TrimLeft(line, " "); line != "" && isDigit(line[0]) {
			return true
		}
	}
	return false
}

func (f *tableFinder) standsAboveFigures(i int, header []string, separator byte, ruled bool) bool {
	if slices.ContainsFunc(header[:min(len(header), maxColumns)], func(name string) bool { return isFigure(name) || len(name) > longestName/2 }) {
		return false
	}
	measured := len(header) > 2 && looksMeasured(f.lines[i])
	if separator == aligned && !ruled && !measured {
		return false
	}
	next := f.below(i)
	if next == len(f.lines) {
		return measured && separator != aligned
	}
	cells, _ := f.splitRow(next, separator)
	fits := len(cells) >= len(header) && len(withoutEmptyEnd(cells)) <= len(header)
	if !slices.ContainsFunc(cells, isFigure) {
		// The first row may be one that failed, or that names units.
		return fits && measured && separator != aligned && (!looksMeasured(f.lines[next]) || areUnits(cells))
	}
	return fits || (measured && separator != aligned)
}
