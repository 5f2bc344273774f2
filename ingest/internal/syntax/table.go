package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tokgate/tokgate/internal/lists"
)

// AreUnits reports whether a row names units in place of figures.
func AreUnits(cells []string) bool {
	isUnit := func(cell string) bool {
		_, ok := LookupUnit(strings.Trim(cell, "()[]"))
		return ok || strings.HasPrefix(cell, "(") || strings.HasPrefix(cell, "[")
	}
	return slices.ContainsFunc(cells, isUnit) && !slices.ContainsFunc(cells, IsFigure) && !slices.ContainsFunc(cells, IsRange)
}

// A Table is a header and rows, in CSV, TSV, Markdown or ruled text.
type Table struct {
	Line      int32
	Separator byte
	bordered  bool // its lines end in a pipe
	lines     int  // that its rows take
	Header    []string
	Rows      []Row
	// Broken is a fault that matters only if the table turns out to hold results.
	Broken error
	// BrokenRows counts the rows that do not fit the header. Broken is the first, or the one that the file ends in.
	BrokenRows int
}

// A Row has a cell for each name in the header.
type Row struct {
	Line  int32
	Cells []string
}

// Group gives the rows as records.
func (t *Table) Group() *Group {
	fill := func(record *Node, r Row) *Node {
		record.Kind, record.Line, record.Members = Object, r.Line, record.Members[:0]
		for i, name := range t.Header {
			record.Members = append(record.Members, Node{Key: name, Text: r.Cells[i], Line: r.Line, Kind: Text})
		}
		return record
	}
	return &Group{Table: t, First: fill(&Node{}, Row{t.Line, t.Header}), Records: func(yield func(*Node) bool) {
		var record Node
		for _, r := range t.Rows {
			if !yield(fill(&record, r)) {
				return
			}
		}
	}}
}

// LastLine is the header's, in a table with no rows.
func (t *Table) LastLine() int32 {
	if len(t.Rows) == 0 {
		return t.Line
	}
	return t.Rows[len(t.Rows)-1].Line
}

// HasDecimalCommas is a first look, before it is known which columns hold figures.
func (t *Table) HasDecimalCommas() bool {
	const enough = 50
	return t.IsDelimited() && t.Separator != ',' && slices.ContainsFunc(t.Rows[:min(len(t.Rows), enough)], func(r Row) bool {
		return slices.ContainsFunc(r.Cells, func(cell string) bool { return IsFigure(cell) && MarkOf(cell) == MarkComma })
	})
}

// PassesThousand reports whether a column has figures such as 917 and "1,474", which is then no fraction.
func (t *Table) PassesThousand(column int) bool {
	isWithComma := func(r Row) bool {
		if !strings.Contains(r.Cells[column], ",") {
			return false
		}
		digits, _ := CutNumber(r.Cells[column])
		return MarkOf(digits) == MarkEither && strings.Contains(digits, ",")
	}
	isHundreds := func(r Row) bool {
		digits, _ := CutNumber(r.Cells[column])
		return len(digits) == len("917") && !strings.ContainsAny(digits, ".,")
	}
	return t.Separator != ';' && slices.ContainsFunc(t.Rows, isWithComma) && slices.ContainsFunc(t.Rows, isHundreds)
}

// NoRecords stands for a table that a format has refused.
func NoRecords(t *Table) *Group { return (&Table{Line: t.Line, Header: t.Header}).Group() }

// A tableFinder keeps a table open across blank lines and a log's chatter, until another begins.
type tableFinder struct {
	Splitter
	lines      []string
	tables     []*Table
	open       *Table
	benchmarks *Table // the last in Go's format
	adjacent   bool   // nothing but rules since the open table's last line
	cells      int
	headless   int32
}

func findTables(lines []string) (tables []*Table, headless int32, err error) {
	if t := findLoneColumn(lines); t != nil {
		return []*Table{t}, 0, nil
	}
	f := &tableFinder{lines: lines}
	for i := 0; i < len(lines); i++ {
		trimmed := strings.TrimSpace(lines[i])
		switch {
		case isBlank(trimmed):
			f.adjacent = false
		case isRule(trimmed):
		case isFence(trimmed) || (strings.HasPrefix(trimmed, "#") && f.open != nil && !f.open.IsDelimited()):
			f.open = nil
		case isGoBenchmark(trimmed):
			f.addGoBenchmark(i)
		default:
			i = f.readLine(i)
		}
		if f.cells > MaxValues {
			return nil, 0, ErrTooManyValues
		}
	}
	return f.tables, f.headless, nil
}

// IsDelimited tells CSV and TSV from a table that was printed to be read.
func (t *Table) IsDelimited() bool { return t.Separator != pipes && t.Separator != aligned }

// isBlank takes in a spreadsheet's empty rows.
func isBlank(trimmed string) bool { return strings.Trim(trimmed, ",;\t \"") == "" }

// readLine returns the index of the last line that it used.
func (f *tableFinder) readLine(i int) int {
	t := f.open
	var cells []string
	last := i
	if t != nil {
		cells, last = f.splitRow(i, t.Separator)
		if f.addRow(i, cells) {
			f.adjacent = true
			t.lines += 1 + last - i
			return last
		}
	}
	if header := f.headerAt(i); header != nil {
		f.tables, f.open, f.adjacent = append(f.tables, header), header, true
		return i
	}
	if line := strings.TrimSpace(f.lines[i]); (t == nil || !f.adjacent) && strings.HasPrefix(line, "|") && strings.Contains(line, " ± ") {
		row := Row{int32(i + 1), f.Split(line, pipes)}
		if header := llamaBenchHeader(row.Cells); header != nil {
			f.open = &Table{Line: row.Line, Separator: pipes, bordered: endsInPipe(line), Header: header, Rows: []Row{row}}
			f.tables, f.adjacent = append(f.tables, f.open), true
			return i
		}
		f.headless = cmp.Or(f.headless, row.Line)
	}
	if t == nil || len(t.Header) > maxColumns || !f.meantAsRow(i, cells) {
		f.adjacent = false
		return i
	}
	if t.Broken == nil || last+1 == len(f.lines) {
		t.Broken = ErrorAt(int32(last+1), "this row has %d cells where the header on line %d has %d; is it cut off, or a separator not quoted?",
			max(len(cells), 1), t.Line, len(t.Header))
	}
	t.BrokenRows++
	f.adjacent = f.adjacent && t.Separator != aligned
	return last
}

// splitRow joins the lines of a quoted cell that holds line breaks.
func (f *tableFinder) splitRow(i int, separator byte) (cells []string, last int) {
	line := f.lines[i]
	leavesCellOpen := strings.Count(line, `"`)%2 == 1 && (strings.HasPrefix(line, `"`) || strings.Contains(line, string(separator)+`"`))
	if separator != pipes && separator != aligned && leavesCellOpen {
		for last = i + 1; last < len(f.lines); last++ {
			if strings.Count(f.lines[last], `"`)%2 == 1 {
				return f.Split(strings.Join(f.lines[i:last+1], "\n"), separator), last
			}
		}
		return nil, i
	}
	return f.Split(line, separator), i
}

func (f *tableFinder) addRow(i int, cells []string) bool {
	t := f.open
	line := strings.TrimSpace(f.lines[i])
	if len(cells) > len(t.Header) && len(withoutEmptyEnd(cells)) <= len(t.Header) {
		cells = cells[:len(t.Header)]
	}
	if t.Separator == aligned && len(cells) > len(t.Header) {
		cells = withoutMark(cells)
	}
	if t.Separator == aligned && len(cells) != len(t.Header) && f.adjacent {
		if placed := cellsUnder(f.lines[t.Line-1], f.lines[i]); placed != nil {
			cells = placed
		}
	}
	// Other output may run on from a row's last border.
	if t.bordered && len(cells) == len(t.Header)+1 && !endsInPipe(line) && !IsFigure(cells[len(t.Header)]) {
		cells, line = cells[:len(t.Header)], line[:strings.LastIndexByte(line, '|')+1]
	}
	if t.Separator == pipes && len(cells) > len(t.Header) {
		cells = joinBracketed(cells)
	}
	if len(cells) > len(t.Header) {
		cells = f.joinText(i, cells)
	}
	// A row that only heads others needs no other cells.
	if t.bordered && len(cells) == 1 && f.adjacent && strings.HasPrefix(line, "| **") && i+1 < len(f.lines) {
		cells = append(cells, make([]string, len(t.Header)-1)...)
	}
	// Some writers leave out empty cells at the end; a line that ends the file unfinished is cut off instead.
	if t.Separator == '\t' && len(cells) > 1 && len(cells) < len(t.Header) && i+1 < len(f.lines) && f.adjacent {
		cells = append(cells, make([]string, len(t.Header)-len(cells))...)
	}
	switch {
	case len(cells) != len(t.Header) || strings.HasPrefix(line, "# ") || (t.bordered && i+1 == len(f.lines) && !endsInPipe(line)):
		return false
	case t.bordered && !f.adjacent && !endsInPipe(line) && strings.Contains(cells[0], ": "):
		return false // a line of pairs below the table
	case slices.Equal(cells, t.Header):
		return f.adjacent
	case !f.adjacent && (t.Separator == aligned || !slices.ContainsFunc(cells, IsFigure)) && f.headerAt(i) != nil && LooksMeasured(line):
		return false
	case !f.adjacent && t.Separator == aligned && (strings.Contains(cells[len(cells)-1], "=") || strings.HasSuffix(cells[0], ":")):
		return false // a line of pairs, which happens to have as many gaps
	case !f.adjacent && f.ruledBelow(i) && !slices.ContainsFunc(cells, IsFigure):
		return false
	case !f.adjacent && t.IsDelimited() && areNames(cells) && f.headerAt(i) != nil:
		return false
	case !f.adjacent && !slices.ContainsFunc(cells, IsFigure) && !LooksMeasured(strings.Join(t.Header, " ")):
		return false
	case strings.HasPrefix(line, "│") && len(t.Rows) > 0 && len(withoutEmptyEnd(cells)) == 1:
		t.Rows[len(t.Rows)-1].Cells[0] += " " + cells[0] // a wrapped name
	default:
		if len(t.Rows) == cap(t.Rows) {
			// A long table mostly runs to the end of its file.
			t.Rows = slices.Grow(t.Rows, min(len(f.lines)-i, 16*len(t.Rows)))
		}
		t.Rows = append(t.Rows, Row{int32(i + 1), cells})
		f.cells += len(cells)
	}
	return true
}

// joinText mends a row whose text has a separator that was not quoted, if the rest shows where: in a last cell that is text
// in the row above too, or at the commas that a space follows, as in no other place of the file's header.
func (f *tableFinder) joinText(i int, cells []string) []string {
	t := f.open
	last := len(t.Header) - 1
	if t.Separator == ',' && !ContainsAny(f.lines[t.Line-1]+f.lines[i], `"`, "\x00") && !strings.Contains(f.lines[t.Line-1], ", ") && strings.Count(f.lines[i], ", ") == len(cells)-len(t.Header) {
		joined := f.Split(strings.ReplaceAll(f.lines[i], ", ", "\x00 "), ',')
		if !slices.ContainsFunc(joined, func(cell string) bool { return strings.Contains(cell, "\x00") && IsDigit(cell[0]) }) {
			return lists.Map(joined, func(cell string) string { return strings.ReplaceAll(cell, "\x00", ",") })
		}
	}
	if !t.bordered || !f.adjacent || IsFigure(cells[last]) {
		return cells
	}
	for column := 0; len(t.Rows) > 0 && column <= last; column++ {
		if above := t.Rows[len(t.Rows)-1].Cells[column]; IsFigure(above) != IsFigure(cells[column]) && !IsMissing(above) && !IsMissing(cells[column]) {
			return cells
		}
	}
	return append(cells[:last], strings.Join(cells[last:], " | "))
}

// withoutMark takes off what may follow the figures of an aligned row, as "*" or "<- best" does.
func withoutMark(cells []string) []string {
	if len(cells) < 2 || !IsFigure(cells[len(cells)-2]) {
		return cells
	}
	last := cells[len(cells)-1]
	if first, _ := utf8.DecodeRuneInString(last); unicode.IsLetter(first) || IsMissing(last) || strings.ContainsAny(last, "0123456789") {
		return cells
	}
	return cells[:len(cells)-1]
}

func (f *tableFinder) meantAsRow(i int, cells []string) bool {
	line := strings.TrimSpace(f.lines[i])
	switch {
	case strings.HasPrefix(line, "#"):
		return false
	case f.open.bordered:
		return f.adjacent && strings.HasPrefix(line, "|") && (i+1 == len(f.lines) || len(withoutEmptyEnd(cells)) > 1)
	case len(cells) < 2:
		return f.adjacent && (i+1 == len(f.lines) && !strings.Contains(line, " ") || IsFigure(line) || strings.Count(line, `"`)%2 == 1)
	}
	return slices.ContainsFunc(cells, IsFigure) && (f.adjacent || f.open.IsDelimited() && 2*len(cells) > len(f.open.Header))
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
