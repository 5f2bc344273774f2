package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
)

// This file takes apart cells that hold several figures, such as "12 / 27 ms".

// namesOfParts makes two names of "TTFT p50/p99 (ms)" or "pp/tg (t/s)", and leaves any other name as it is.
func namesOfParts(name string) []string {
	if before, after, found := strings.Cut(strings.Replace(name, "→", "->", 1), "->"); found {
		return namesAroundArrow(strings.Fields(before), strings.Fields(after))
	}
	if !strings.Contains(name, "/") || len(name) > syntax.LongestName {
		return []string{name}
	}
	joined := strings.NewReplacer(" / ", "/", "/ ", "/", " /", "/").Replace(name)
	isUnit := func(word string) bool {
		_, known := syntax.LookupUnit(word)
		return known && syntax.StatisticOf(strings.ToLower(word)) == "" || word == "" || lexicon.IsOneOf(strings.ToLower(word), " req request user stream gpu ")
	}
	for word := range strings.FieldsFuncSeq(joined, func(r rune) bool { return strings.ContainsRune(" ()_,", r) }) {
		names := strings.Split(word, "/")
		if len(names) > 1 && !slices.ContainsFunc(names, isUnit) {
			for i, part := range names {
				names[i] = strings.Replace(joined, word, part, 1)
			}
			return names
		}
	}
	return []string{name}
}

// metricsListedIn returns the names that a caption such as "Cells: prefill / decode tok/s" gives the parts of each cell, or nil.
func metricsListedIn(caption string) []string {
	for clause := range strings.FieldsFuncSeq(caption, func(r rune) bool { return strings.ContainsRune("():;,—", r) }) {
		names := strings.Split(strings.Trim(clause, " ."), " / ")
		if len(names) == 1 {
			continue
		}
		unit := lexicon.Parse(names[len(names)-1]).Unit
		for i, name := range names {
			if lexicon.Parse(name).Dimension() == "" {
				names[i] = strings.TrimSpace(name + " " + unit)
			}
		}
		isNoMetric := func(name string) bool {
			m := lexicon.Parse(name)
			return !m.IsPlain() || !reading.IsMeasure(m.Target().Name) || m.Subject == "" && m.Phase == ""
		}
		if !slices.ContainsFunc(names, isNoMetric) {
			return names
		}
	}
	return nil
}

// cutFraction reads "28/30".
func cutFraction(cell string) (parts []string, ok bool) {
	some, all, _ := strings.Cut(cell, "/")
	parts = []string{strings.TrimSpace(some), strings.TrimSpace(all)}
	return parts, syntax.IsShortNumber(parts[0]) && syntax.IsShortNumber(parts[1]) && syntax.Finite(parts[0]) <= syntax.Finite(parts[1])
}

func (c *column) leavesMetricOpen() bool {
	return c.isNamed("speed", "speeds") || c.ownMeaning.Dimension() == "" && c.ownMeaning.Exact == "" && !lexicon.NamesOutcome(c.own)
}

// hasMeasuredParts tells "900 / 40.5" from a workload's "512/128".
func (s *sheet) hasMeasuredParts(c *column) bool {
	return slices.ContainsFunc(s.rows, func(row syntax.Row) bool {
		cell := c.cell(row)
		return strings.Contains(cell, ".") && !slices.ContainsFunc(partsOf(cell), func(part string) bool { return !syntax.IsFigure(part) })
	})
}

// splitPairedCells gives a column to each part of cells such as "12 / 27 ms" under such a name, or "28/30" under a count.
func (s *sheet) splitPairedCells() {
	var listed []string
	if s.isPrinted() && !s.amidProse && len(s.around) > 0 {
		listed = metricsListedIn(s.around[0])
	}
	for _, c := range slices.Clone(s.columns) {
		names, outer := namesOfParts(c.own), c.outer
		if len(names) == 1 && listed != nil && c.index > 0 && c.leavesMetricOpen() && s.hasMeasuredParts(c) {
			names, outer = listed, []string{c.own}
		}
		if counted := c.ownMeaning.Exact; counted == reading.Succeeded || counted == reading.Failed || c.isNamed("success", "ok") {
			names = []string{c.own, "requests"}
		} else if c.isNamed("success rate", "requests") {
			names = []string{"succeeded", "requests"}
		}
		if len(names) == 1 || (len(s.columns)+len(names))*len(s.rows) > syntax.MaxValues ||
			!slices.ContainsFunc(s.rows, func(row syntax.Row) bool { return len(partsOf(c.cell(row))) == len(names) }) {
			continue
		}
		width := len(s.columns)
		above := outer[len(c.outer):]
		c.outer = outer
		c.rename(dotted(names[0], above), names[0])
		for _, name := range names[1:] {
			s.addColumn(dotted(name, above), name, outer)
		}
		s.rows = slices.Clone(s.rows)
		for i, row := range s.rows {
			cells := make([]string, len(s.columns))
			copy(cells, row.Cells)
			if parts := partsOf(cells[c.index]); len(parts) == len(names) {
				cells[c.index] = parts[0]
				copy(cells[width:], parts[1:])
			}
			s.rows[i].Cells = cells
		}
	}
}

// namesAroundArrow makes "TTFT old (ms)" and "TTFT new (ms)" of the words of "TTFT old -> new (ms)".
func namesAroundArrow(before, after []string) []string {
	if len(before) < 2 || len(after) == 0 {
		return []string{strings.Join(slices.Concat(before, after), " ")}
	}
	return []string{strings.Join(slices.Concat(before, after[1:]), " "), strings.Join(slices.Concat(before[:len(before)-1], after), " ")}
}

// partsOf cuts at each slash or arrow that a number follows, and gives the last part's unit to those that have none.
func partsOf(cell string) []string {
	if before, remark, _ := strings.Cut(cell, " ("); !strings.ContainsAny(before, "/→>") && strings.Index(remark, ")") == len(remark)-1 {
		return []string{cell} // any slash is in a remark
	}
	var parts []string
	for piece := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(cell, "→", "/"), "->", "/"), "/") {
		if digits, _ := syntax.CutNumber(syntax.PlainCell(piece)); digits == "" && len(parts) > 0 && !syntax.IsMissing(strings.TrimSpace(piece)) {
			parts[len(parts)-1] += "/" + piece
		} else {
			parts = append(parts, piece)
		}
	}
	_, unit := syntax.CutNumber(syntax.PlainCell(parts[len(parts)-1]))
	for i := range parts {
		parts[i] = syntax.PlainCell(parts[i])
		if digits, own := syntax.CutNumber(parts[i]); digits != "" && own == "" && syntax.IsFigure(digits+unit) {
			parts[i] += unit
		}
	}
	return parts
}
