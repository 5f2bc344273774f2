package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/lists"
)

// headerAt returns the table that a line heads: it has names, and figures stand below them.
func (f *tableFinder) headerAt(i int) *Table {
	var best *Table
	line := strings.TrimPrefix(f.lines[i], "# ")
	if len(line) > maxColumns*LongestName || (StatesFigure(line) && !f.ruledBelow(i) && !f.opensCSV(i)) {
		return nil
	}
	for _, separator := range separators {
		header := f.Split(line, separator)
		if separator != pipes {
			header = withoutEmptyEnd(header)
		}
		if separator == aligned && f.lacksCorner(i, header) {
			header = slices.Insert(header, 0, "")
		}
		if separator == aligned && f.namesEachByOneWord(i, header) {
			header = strings.Fields(line)
		}
		if len(header) < 2 || (best != nil && (best.Separator == pipes || separator == aligned || len(header) <= len(best.Header))) {
			continue
		}
		ruled := f.ruledBelow(i) && (separator == pipes || separator == aligned)
		if (separator == pipes && !ruled || separator == ',' && isRemark(line, header)) && HasSpeed(line) {
			continue
		}
		if (!ruled || separator != pipes) && !f.standsAboveFigures(i, header, separator, ruled) {
			continue
		}
		best = &Table{Line: int32(i + 1), Separator: separator, Header: header, bordered: separator == pipes && endsInPipe(strings.TrimSpace(line))}
		if best.IsDelimited() && i > 0 {
			spanAbove(header, f.Split(f.lines[i-1], separator))
		}
		if len(header) > maxColumns {
			best.Broken = &Error{Line: i + 1, Err: fmt.Errorf("over the limit of %d columns", maxColumns)}
		}
	}
	return best
}

// spanAbove completes names that recur, such as "mean", by the row above, whose names span the gaps to their right.
func spanAbove(header, above []string) {
	if len(above) < len(header) || slices.ContainsFunc(above, IsFigure) || len(lists.Distinct(header)) == len(header) {
		return
	}
	spanning := ""
	for i, name := range header {
		spanning = cmp.Or(above[i], spanning)
		if name != "" {
			header[i] = strings.TrimSpace(spanning + " " + name)
		}
	}
}

// opensCSV knows a file's first line whose colons are those of names, such as "llama3:8b" and "Unnamed: 0".
func (f *tableFinder) opensCSV(i int) bool {
	if i > 0 || len(f.lines) < 2 {
		return false
	}
	commas := strings.Count(f.lines[0], ",")
	isFromPandas := strings.Contains(f.lines[0], "Unnamed: ")
	return isFromPandas || commas > 0 && commas == strings.Count(f.lines[1], ",") && !strings.Contains(f.lines[0], ": ") && !StatesFigure(f.lines[1])
}

// lacksCorner reports whether an aligned header leaves the column of the rows' names without a name, as a printed data frame does.
func (f *tableFinder) lacksCorner(i int, header []string) bool {
	next := f.below(i)
	if next == len(f.lines) || len(header) < 2 || !strings.HasPrefix(f.lines[i], "  ") {
		return false
	}
	cells := f.Split(f.lines[next], aligned)
	return len(cells) == len(header)+1 && strings.Index(f.lines[next], cells[0])+len(cells[0]) < strings.Index(f.lines[i], header[0])
}

// namesEachByOneWord reports whether an aligned header has too few wide gaps, and just a word for each cell below it.
func (f *tableFinder) namesEachByOneWord(i int, header []string) bool {
	next := f.below(i)
	if next == len(f.lines) || len(header) < 3 {
		return false
	}
	cells, words := f.Split(f.lines[next], aligned), strings.Fields(f.lines[i])
	return len(cells) > len(header) && len(cells) == len(words) && !slices.ContainsFunc(words, func(word string) bool { return word[0] == '(' })
}

// findLoneColumn returns the table of a file that is a metric's name and a figure on each line below it, or nil.
func findLoneColumn(lines []string) *Table {
	name := strings.Trim(lines[0], ` "`)
	if len(lines) < 2 || len(name) > LongestName/2 || !NamesMetric(name) || strings.ContainsAny(name, ",;\t:=") {
		return nil
	}
	t := &Table{Line: 1, Separator: ',', Header: []string{name}, lines: len(lines) - 1}
	for i, line := range lines[1:] {
		cell := strings.TrimSpace(line)
		if cell != "" && !IsFigure(cell) {
			return nil
		}
		if cell != "" {
			t.Rows = append(t.Rows, Row{int32(i + 2), []string{cell}})
		}
	}
	if len(t.Rows) == 0 {
		return nil
	}
	return t
}

// StatesFigure reports whether a line has "name: 12" or a time of day in it, as a log's lines do and a header does not.
func StatesFigure(line string) bool {
	for found := true; found; {
		_, line, found = strings.Cut(line, ":")
		line = strings.TrimLeft(line, " \t")
		if line != "" && IsDigit(line[0]) {
			return true
		}
	}
	return false
}

func (f *tableFinder) standsAboveFigures(i int, header []string, separator byte, ruled bool) bool {
	// Percentiles may head columns as "90%", beside the name of what they are of.
	measured := len(header) > 2 && (LooksMeasured(f.lines[i]) || ContainsFold(f.lines[i], "response time") || slices.Contains(header, "Metric"))
	isValue := func(name string) bool {
		return IsFigure(name) && !strings.EqualFold(header[0], "metric") && (!measured || !strings.HasSuffix(name, "%") || strings.ContainsAny(name, "+-"))
	}
	if slices.ContainsFunc(header[:min(len(header), maxColumns)], func(name string) bool { return isValue(name) || len(name) > LongestName/2 }) {
		return false
	}
	if separator == aligned && !ruled && !measured {
		return false
	}
	next := f.below(i)
	if next == len(f.lines) {
		return measured && separator != aligned
	}
	cells, _ := f.splitRow(next, separator)
	if separator == aligned && len(cells) > len(header) {
		cells = withoutMark(cells)
	}
	if separator == aligned && len(cells) != len(header) && len(cellsUnder(f.lines[i], f.lines[next])) == len(header) {
		return true
	}
	fits := len(cells) >= len(header) && len(withoutEmptyEnd(cells)) <= len(header)
	if !slices.ContainsFunc(cells, IsFigure) {
		// The first row may be one that failed, or that names units.
		return fits && measured && separator != aligned && (!LooksMeasured(f.lines[next]) || AreUnits(cells))
	}
	return fits || (measured && separator != aligned)
}

// areNames tells a header from a row that failed, which has gaps or says the same in several cells.
func areNames(cells []string) bool {
	return !slices.ContainsFunc(cells, IsFigure) && !slices.ContainsFunc(cells[1:], IsMissing) && len(lists.Distinct(cells)) == len(cells)
}

// isRemark tells "a: 80 tok/s, 2 s" from a header such as "model, batch 8 tok/s".
func isRemark(line string, cells []string) bool {
	return strings.Contains(line, ", ") && (strings.ContainsAny(line, ":=") || slices.ContainsFunc(cells, IsFigure))
}
