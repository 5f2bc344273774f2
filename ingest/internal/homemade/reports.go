package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// This file has what a table that was printed for people takes for granted: whatever stands
// before a row's figures names that row, and a row without figures may name those below it.

// isReport is true of a printed table as it stands, and false of one that was turned or made of pairs.
func (s *sheet) isReport() bool {
	return s.isPrinted() && !s.amidProse && len(s.table.Header) > 0 && !s.columns[0].isVariant
}

// labelRowNames keeps apart a report's rows that differ before their figures. A report that shows repeats numbers them.
func (s *sheet) labelRowNames() {
	if !s.isReport() {
		return
	}
	known := lists.Where(s.columns, func(c *column) bool {
		return c.isSetting && !c.holdsMeasurements() || c.isRound() || c.target.Kind == reading.ToRun || c.target.Kind == reading.ToContext || c.isNamed("", "no") && c.countsRows()
	})
	known = append(known, s.labels()...)
	const mostNames = 20
	for _, c := range s.columns[:min(len(s.columns), mostNames)] {
		if c.measures() {
			return
		}
		if c.target.Name == reading.OutputLength && c.isNamed("output tokens") && s.of(schema.InputTokens) != nil && c.goesUpInSteps() && s.variesWithin(c, known) {
			c.becomeLabel(schema.OutputTokens, "it names the rows")
			known = append(known, c)
		}
		if c.target.Kind != reading.ToNothing || c.mapped || slices.Contains(known, c) || !c.mayNameRow() || !s.variesWithin(c, known) {
			continue
		}
		known = append(known, c)
		if c.hasFineValues() || c.mayBePrivate() || c.longest > reading.LongestLabel || syntax.LabelName(c.name) == "" {
			c.isSetting, c.reason = true, "it keeps apart the rows that differ only in it"
		} else {
			c.becomeOwnLabel("it names the rows")
		}
	}
}

// mayNameRow is false of what was measured or answered, and of what differs between repeats or must not be kept.
func (c *column) mayNameRow() bool {
	if c.figures == 0 && (!c.hasNumbers() || reading.IsIncidental(c.name)) {
		return !reading.IsIncidental(c.name) || c.index == 0 && c.namesAlike() || c.holdsPrompts() || c.isNamed("command", "cmd", "content")
	}
	if lexicon.NamesOtherQuantity(c.own) && c.index > 0 && c.figures == c.filled || c.meaning.Dimension() == schema.UnitMilliseconds || lexicon.AnyIsOneOf(strings.Fields(c.phrase), " seed id pid port job time date ") {
		return false
	}
	return c.goesUpInSteps() || c.countsRows() || !lexicon.NamesOutcome(c.own)
}

// namesAlike reports whether another run would write a column's text alike: it has words, and no path, clock or id.
func (c *column) namesAlike() bool {
	varies := func(text string) bool {
		return filename.WithoutCounters(text) != text && !strings.Contains(text, " ") || strings.Count(text, "/") > 1 || syntax.FormatTime(text) != "" || isCounter(text)
	}
	return !c.holds(varies) && !lexicon.AnyIsOneOf(strings.Fields(c.phrase), " host hostname url endpoint address ip key token user email ")
}

// goesUpInSteps reports whether most of a column's values lie far from the next.
func (c *column) goesUpInSteps() bool {
	steps, _ := c.steps()
	return 2*steps >= len(c.distinct)
}

// holdsOnlyFlags tells "-t 2 -ngl 99" from a command with a prompt, a path or a key in it.
func (c *column) holdsOnlyFlags() bool {
	for text := range c.distinct {
		if slices.ContainsFunc(strings.Fields(text), func(word string) bool {
			return !syntax.IsPlain(word) && (word[0] != '-' || strings.Contains(word, "="))
		}) {
			return false
		}
	}
	return true
}

// mayBePrivate reports whether only a digest of a column's text may be kept.
func (c *column) mayBePrivate() bool {
	return c.holdsPrompts() && (c.holdsSentences() || !c.holdsOnly(isNameOfPrompt)) || c.isNamed("content") && c.holdsSentences() || c.isNamed("command", "cmd") && !c.holdsOnlyFlags()
}

// isNameOfPrompt tells "1.3K prompt" from a prompt's text.
func isNameOfPrompt(text string) bool {
	return strings.ContainsAny(text, filename.Digits) && !strings.Contains(text, "?")
}

// noteUnlikeRows tells of a report's rows that nothing names, and that differ as few repeats do. Parting them would make labels depend on figures.
func (f *file) noteUnlikeRows(s *sheet) {
	known := lists.Where(s.columns, func(c *column) bool { return c.isSetting || c.target.Kind == reading.ToLabel })
	if s.isReport() && !s.areRequests && s.find((*column).isRound) == nil && s.disagreesWithin(known) {
		f.LeaveOut(schema.PassedOver, s.line, "rows with the same names differ by over a quarter, and count as repeats; if they are other set-ups, add a column that names them")
	}
}

// isKeyOfMatrix tells a setting from the figures of a table that only its heading names: it has whole numbers, which open the rows, or recur before finer ones.
func (s *sheet) isKeyOfMatrix(c *column) bool {
	const fewestAlike = 3
	isWhole := !c.fractional && c.withUnit == 0 && c.ownMeaning.Dimension() == "" && c.ownMeaning.Statistic == "" && loadIn(c.own) == ""
	isConstant := len(c.distinct) == 1 && c.filled >= fewestAlike
	precedesFigures := s.find(func(other *column) bool { return other.index > c.index && (other.fractional || other.withUnit > 0) }) != nil
	return s.isReport() && isWhole && (c.index == 0 && len(s.rows) > 1 || precedesFigures && (c.recurs() || isConstant))
}

// settleFirstColumn finds whole figures that open a report's rows and rise from one to the next. They were set: a rate to offer, or a time to keep.
func (s *sheet) settleFirstColumn() {
	if !s.isReport() || len(s.columns) < 2 || len(s.rows) < 2 {
		return
	}
	c := s.columns[0]
	if c.mapped || !c.measures() || c.figures != len(s.rows) || c.fractional {
		return
	}
	values := lists.Map(s.rows, func(row syntax.Row) float64 { return s.number(row, c) })
	if !slices.IsSorted(values) || len(lists.Distinct(values)) != len(values) {
		return
	}
	isInSeconds := strings.HasSuffix(c.sample, " s") && strings.HasPrefix(c.meaning.Statistic, "p9") // a measured tail has a fraction
	const reason = "it opens the rows, and rises from one to the next"
	switch {
	case c.target.Name == schema.RequestRPS && c.meaning.Subject != "throughput" && len(s.labels()) == 0 && s.find(func(other *column) bool { return other != c && other.isNumeric() }) != nil:
		c.becomeLabel(schema.Rate, reason)
	case c.target.Dimension == schema.UnitMilliseconds && len(c.ownMeaning.Rest) == 1 && (isInSeconds || lexicon.IsOneOf(c.ownMeaning.Rest[0], " under below within ")):
		c.becomeOwnLabel(reason)
		c.distinct = map[string]int{}
		s.resurvey()
	}
}

// liftGroups makes a label of the rows that only head others, as "H100" and "A100" may.
func (f *file) liftGroups(s *sheet) {
	isBare := func(row syntax.Row) bool {
		return row.Cells[0] != "" && !slices.ContainsFunc(row.Cells[1:], func(cell string) bool { return cell != "" })
	}
	bareRows := lists.Count(s.rows, isBare)
	// Alone, or amid the others, such a row in plain type may be a run that failed.
	heads := func(place int) bool {
		row := s.rows[place]
		return isBare(row) && !syntax.IsFigure(row.Cells[0]) && place+1 < len(s.rows) && (isBare(s.rows[0]) && bareRows > 1 && !isBare(s.rows[1]) || strings.Contains(f.Doc.Lines[row.Line-1], "**"))
	}
	if !s.isReport() || !s.measures() || !slices.ContainsFunc(s.rows, isBare) {
		return
	}
	var rows []syntax.Row
	group := ""
	for i, row := range s.rows {
		if heads(i) {
			group = row.Cells[0]
			continue
		}
		row.Cells = slices.Clone(row.Cells)
		setCell(&row, len(s.columns), group)
		rows = append(rows, row)
	}
	if len(rows) == len(s.rows) {
		return
	}
	c := s.addColumn("group", "group", nil)
	c.distinct = map[string]int{}
	c.becomeOwnLabel("a row of its own heads these")
	s.rows = rows
	s.resurvey()
}

// splitByRowNames parts a table whose columns name no metric into the rows that name their own, such as "TTFT (s)" or "Prefill", and the others.
func (f *file) splitByRowNames(t *syntax.Table) []*syntax.Table {
	namesMetric := func(name string) bool {
		m := f.meaningOf(name)
		return reading.IsMeasure(m.Target().Name) || m.Test != ""
	}
	if t.IsDelimited() || t.Broken != nil || slices.ContainsFunc(t.Header, namesMetric) {
		return []*syntax.Table{t}
	}
	named, others := *t, *t
	named.Rows, others.Rows, others.Header = nil, nil, slices.Clone(t.Header)
	for _, row := range t.Rows {
		if namesOwnMetric(row) {
			named.Rows = append(named.Rows, row)
		} else {
			others.Rows = append(others.Rows, row)
		}
	}
	// A table that can be turned has counts and settings among its rows, which belong with the metrics.
	if len(named.Rows) == 0 || len(others.Rows) == 0 || !f.sheetOfTable(t).isReport() {
		return []*syntax.Table{t}
	}
	return []*syntax.Table{&others, &named}
}

// namesOwnMetric reports whether a row opens with a metric's word, and gives that metric a unit.
func namesOwnMetric(row syntax.Row) bool {
	name := row.Cells[0]
	opening, _, _ := strings.Cut(name, " ")
	first := lexicon.Parse(opening)
	if first.Subject == "" && !lexicon.IsOneOf(first.Phase, " prefill decode generation ") || len(name) > syntax.LongestName/2 {
		return false
	}
	m := lexicon.Parse(name)
	if m.Unit == "" {
		m.Unit = unitAmong(row.Cells[1:], syntax.MarkPoint)
	}
	return m.Unit != "" && reading.IsMeasure(m.Target().Name)
}

// unitAmong returns the first unit in some cells.
func unitAmong(cells []string, mark syntax.DecimalMark) string {
	for _, cell := range cells {
		if figure, _ := syntax.ParseFigure(cell, mark); figure.Unit != "" && syntax.IsFigure(cell) {
			return figure.Unit
		}
	}
	return ""
}
