package homemade

import (
	"maps"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// dropSummaryRows leaves out a row such as "Average" below others.
func (f *file) dropSummaryRows(s *sheet) {
	for _, c := range s.columns {
		named := 0
		for text, times := range c.distinct {
			if lexicon.IsSummary(text) {
				named += times
			}
		}
		if named == 0 || named == len(s.rows) || c.isVariant || named > 1 && (c.isNamed("priority", "category", "load", "quality") && s.table != nil || s.find((*column).identifiesRequests) != nil) {
			continue
		}
		s.dropRows(func(place int) bool {
			row := s.rows[place]
			if lexicon.IsSummary(c.cell(row)) {
				f.LeaveOut(schema.PassedOver, row.Line, "the row %q sums up others", c.cell(row))
			}
			return lexicon.IsSummary(c.cell(row))
		})
		s.resurvey()
	}
}

// dropUnmeasured leaves out the warm-ups, differences, forecasts and targets that stand among measurements, and a row of dots.
func (f *file) dropUnmeasured(s *sheet) {
	const warmUp, unmeasured = "a warm-up", "a row that is no measurement, such as a difference or a forecast"
	before := len(s.rows)
	drop := func(what string, is func(place int) bool) {
		f.LeaveOut(schema.PassedOver, s.line, "left out the figures of %s", what)
		s.dropRows(is)
	}
	if len(f.sheets) > 1 && (f.isInWarmUp(s.line) || (len(s.around) > 0 && isWarmUp(s.around[0]))) {
		drop(warmUp, func(int) bool { return true })
	}
	if len(f.sheets) > 1 && f.isInForecast(s) && s.find(func(c *column) bool { return c.mapped }) == nil {
		drop("a forecast", func(int) bool { return true })
	}
	if slices.ContainsFunc(s.origins, (*origin).isUnmeasured) {
		drop(unmeasured, func(place int) bool { return s.origins[place].isUnmeasured() })
	}
	measures := lists.Where(s.columns, func(c *column) bool { return c.measures() && !c.mapped })
	compares := func(row syntax.Row) bool {
		return s.isPrinted() && isComparisonRow(row, measures) || isEllipsis(row, measures)
	}
	if slices.ContainsFunc(s.rows, compares) {
		drop(unmeasured, func(place int) bool { return compares(s.rows[place]) })
	}
	isAside := func(row syntax.Row) bool { return s.isAside(row, measures) }
	if s.isReport() && slices.ContainsFunc(s.rows, isAside) {
		drop("a row that is about something else", func(place int) bool { return isAside(s.rows[place]) })
	}
	for _, c := range lists.Where(s.columns, func(c *column) bool { return !c.mapped }) {
		namesRows := c.figures == 0 && (c.index == 0 || c.target.Kind == reading.ToLabel || c.isNamed("label", "name"))
		kinds := map[string]string{}
		for text, times := range c.distinct {
			switch {
			case times == before:
			case syntax.ContainsFold(text, "warm") && isWarmUp(text), isWarmUp(c.phrase) && (lexicon.IsOneOf(strings.ToLower(text), " true yes ") || text == "1" && c.ending().IsFlag):
				kinds[text] = warmUp
			case c.isNamed("status") && lexicon.IsForecast(text):
				kinds[text] = unmeasured
			case namesRows && lexicon.IsUnmeasured(text):
				kinds[text] = unmeasured
			}
		}
		for _, kind := range lists.Distinct(slices.Sorted(maps.Values(kinds))) {
			drop(kind, func(place int) bool { return kinds[c.cell(s.rows[place])] == kind })
		}
	}
	if len(s.rows) < before {
		s.resurvey()
	}
}

// isComparisonRow reports whether a row has only shares or factors, such as "+20%" and "1.6x", or "60 (target)", in place of its speeds and times.
func isComparisonRow(row syntax.Row, measures []*column) bool {
	found := false
	for _, c := range measures {
		if syntax.IsMissing(c.cell(row)) {
			continue
		}
		digits, rest := syntax.CutNumber(c.cell(row))
		word, _, _ := strings.Cut(rest, " ")
		if digits == "" || !isForecastCell(rest) && !lexicon.IsOneOf(word, " % x × ") {
			return false
		}
		found = true
	}
	return found
}

// isEllipsis reports whether a row has dots, and no figure, to stand for rows that were left out.
func isEllipsis(row syntax.Row, measures []*column) bool {
	hasDots := slices.Contains(row.Cells, "...") || slices.Contains(row.Cells, "…")
	return hasDots && !slices.ContainsFunc(measures, func(c *column) bool { return syntax.IsFigure(c.cell(row)) }) &&
		!slices.ContainsFunc(row.Cells, syntax.TellsOfCrash) && !slices.ContainsFunc(row.Cells, reading.IsFailure)
}

// isForecastCell knows "60 (target)" and "24 tok/s (est)".
func isForecastCell(cell string) bool {
	if !strings.HasSuffix(cell, ")") {
		return false
	}
	_, remark, _ := strings.Cut(strings.ToLower(strings.TrimSuffix(cell, ")")), "(")
	return lexicon.IsOneOf(remark, " target goal ") || lexicon.IsForecast(remark) || saysUnmeasured(remark)
}

// isAside reports whether a row names some other outcome and lacks the unit, where only the units in the cells say what a table holds.
func (s *sheet) isAside(row syntax.Row, measures []*column) bool {
	name := s.columns[0].cell(row)
	if s.columns[0].isNumeric() && !syntax.IsFigure(name) && lexicon.NamesOutcome(name) {
		return !slices.ContainsFunc(measures, func(c *column) bool { return c.ownMeaning.Dimension() != "" }) // it stands among the loads of a matrix
	}
	isProse := func(c *column) bool {
		return len(strings.Fields(c.cell(row))) > 1 && !syntax.IsDigit(c.cell(row)[0]) && !syntax.TellsOfCrash(c.cell(row))
	}
	isOfOther := lexicon.NamesOutcome(name) || s.columns[0].isNamed("metric", "metrics") && slices.ContainsFunc(measures, isProse)
	return len(measures) > 0 && s.columns[0].figures == 0 && isOfOther && !slices.ContainsFunc(measures, func(c *column) bool {
		return c.withUnit == 0 || c.ownMeaning.Dimension() != "" || syntax.NamesMetric(c.cell(row)) || reading.IsFailure(c.cell(row)) ||
			unitAmong([]string{c.cell(row)}, s.mark) == c.unit
	})
}

// resurvey forgets what the rows that were left out had shown.
func (s *sheet) resurvey() {
	for _, c := range s.columns {
		if c.withUnit > 0 {
			c.unit = ""
		}
		c.filled, c.figures, c.withUnit, c.otherUnits, c.fractional, c.sample = 0, 0, 0, 0, false, ""
		clear(c.distinct)
		for _, row := range s.rows {
			c.observe(c.cell(row), s.mark)
		}
	}
}

func (f *file) isInForecast(s *sheet) bool {
	headings, caption := f.Doc.HeadingsAt(s.line), f.Doc.Caption(s.line)
	return len(headings) > 0 && lexicon.NamesForecast(headings[0]) || !s.amidProse && !lexicon.IsSentence(caption) && lexicon.NamesForecast(caption)
}

func (f *file) isInWarmUp(line int32) bool {
	headings := f.Doc.HeadingsAt(line)
	return len(headings) > 0 && isWarmUp(headings[0])
}

// opensWarmUp reports whether a line begins like "Warm-up run" or "Run 1 (warmup)".
func opensWarmUp(line string) bool {
	const reach = 24
	head := strings.ToLower(line[:min(len(line), reach)])
	if first, _, _ := strings.Cut(strings.TrimSpace(head), " "); strings.Contains(first, "=") || !strings.Contains(head, "warm") {
		return false // "warmup=3" is a setting
	}
	words := syntax.WordsOf(head)
	return strings.Contains(head, "(warmup)") || len(words) > 1 && (isWarmUp(words[0]) || isWarmUp(words[0]+words[1]))
}

func isWarmUp(name string) bool {
	words := syntax.WordsOf(name)
	isCounted := lists.Count(words, syntax.IsPlain) < 2 || slices.Contains(words, "/")
	return isCounted && lexicon.IsOneOf(strings.Trim(strings.Join(words, ""), "0123456789/"), " warmup warmups warmingup warmuprun warmupruns warmuptrace warmupresults warmupsamples iswarmup ")
}

func (s *sheet) dropRows(drops func(place int) bool) {
	var rows []syntax.Row
	origins, holders := s.origins[:0:0], s.holders[:0:0]
	for i, row := range s.rows {
		if drops(i) {
			continue
		}
		for _, c := range s.columns {
			if list := c.lists[int32(i)]; list != nil {
				delete(c.lists, int32(i))
				c.lists[int32(len(rows))] = list
			}
		}
		rows = append(rows, row)
		if s.origins != nil {
			origins = append(origins, s.origins[i])
		}
		if s.holders != nil {
			holders = append(holders, s.holders[i])
		}
	}
	s.rows, s.origins, s.holders, s.sample = rows, origins, holders, nil
}

// checkMapped names the fields of a mapping that the records lack, since they may be mistyped.
func (f *file) checkMapped() {
	if f.Mapping == nil || len(f.sheets) == 0 {
		return
	}
	all := slices.Concat(f.sheets, f.unknown, f.sheetsOfShapes())
	for _, mapped := range f.Mapping.Fields {
		if !slices.ContainsFunc(all, func(s *sheet) bool {
			return s.find(func(c *column) bool {
				return slices.ContainsFunc(s.keysOf(c), func(key string) bool { return strings.EqualFold(key, mapped.Name) })
			}) != nil
		}) {
			f.LeaveOut(schema.PassedOver, f.sheets[0].line, "the mapping names %q, which is no field here", mapped.Name)
		}
	}
}

// noteLosses records what a sheet that was read has lost.
func (f *file) noteLosses(s *sheet) {
	for _, c := range s.byName() {
		if c.target == (reading.Target{Kind: reading.ToContext, Name: schema.ContextTime}) && c.filled > 0 && syntax.FormatTime(c.sample) == "" {
			f.LeaveOut(schema.OddValue, s.line, "left out %q, since %q is not certainly a date; write it like 2026-03-14", c.name, syntax.Abridge(c.sample, 40))
		}
	}
	f.noteColumns(s, func(c *column) bool { return c.isLost() || s.mayBeMain(c) || c.mayCountFailures() })
	if c := s.find(s.mayBeLatency); c != nil {
		f.losses = append(f.losses, c)
		f.LeaveOut(schema.OddValue, s.line, "%q gives no metric, since it may be one reply's time or a whole run's; convert --explain offers a mapping for it", c.name)
	}
}
