package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/schema"
)

func (f *file) keep(s *sheet) {
	if s.isBreakdown() || s.isOfKernels() || s.hasOnlyBounds() || s.isSchedule() || s.isOfOtherWork() {
		f.unknown = append(f.unknown, s)
		return
	}
	if s.measures() || (s.doubtUnplaced() && (s.table != nil || len(s.rows) > 1 || !slices.ContainsFunc(f.shapes, func(other *shape) bool { return other.measures() }))) {
		f.sheets = append(f.sheets, s)
	} else if slices.ContainsFunc(s.columns, func(c *column) bool {
		return c.isNumeric() || c.holdsRanges() || c.holdsParts() || c.hasNumbers() && s.isUnderMetric()
	}) {
		f.unknown = append(f.unknown, s)
	}
}

// isOfOtherWork rests on this: by itself, a "link latency" or a "disk latency" is no sign of a benchmark of serving.
func (s *sheet) isOfOtherWork() bool {
	if s.hasOnlyBareTimes() && len(s.around) > 0 && headingMeaning(s.around[0]).IsOfOtherWork() {
		return true
	}
	isOfServing := func(c *column) bool {
		return c.measures() && (c.target.Name != schema.E2E && c.target.Name != schema.RequestRPS || c.mapped || len(c.meaning.Rest) == 0 || c.reason != byName)
	}
	return s.of(schema.Concurrency, schema.Rate, schema.Model, schema.Engine) == nil && s.measures() && s.find(isOfServing) == nil
}

// hasOnlyBounds reports whether one record among others has only least speeds or greatest times, as the terms of a test do.
func (s *sheet) hasOnlyBounds() bool {
	isAmongOthers := s.isPrinted() && len(s.rows) == 1 && s.columns[0].isVariant || s.table == nil && s.origins[0].outer != nil
	return isAmongOthers && s.measures() && s.find(func(c *column) bool {
		isBound := strings.HasPrefix(c.phrase, "min ") || strings.HasPrefix(c.phrase, "max ") || len(c.meaning.Rest) > 0 && lexicon.IsOneOf(c.meaning.Statistic, " min max ")
		return c.measures() && (c.mapped || !isBound)
	}) == nil
}

// isSchedule reports whether some records have nothing but the rates that were to be offered.
func (s *sheet) isSchedule() bool {
	isMeasured := func(value float64) bool { return !isMultiple(value, 0.05) && !isMultiple(value, 0.125) }
	isOffered := func(c *column) bool {
		isInList := c.isNamed("qps", "rps") && s.origins[0].outer != nil && !slices.ContainsFunc(c.values(), isMeasured)
		return (isInList || c.isNamed("rate rps", "rate qps")) && !c.mapped && !c.hasFineValues()
	}
	return s.table == nil && s.measures() && s.of(schema.Concurrency) == nil && s.find(func(c *column) bool { return c.measures() && !isOffered(c) }) == nil
}

// isBreakdown reports whether the rows or the fields are the parts of some work, with nothing but the time of each.
func (s *sheet) isBreakdown() bool {
	namesParts := func(c *column) bool {
		return c.figures == 0 && len(c.distinct) > 1 && c.isNamed("component", "stage", "step", "operation", "op", "layer", "function", "span", "module", "kernel", "factor", "bucket") ||
			s.isReport() && c.index == 0 && s.endsInSum()
	}
	const fewestParts = 4
	timed := lists.Where(s.columns, func(c *column) bool { return c.measures() && c.meaning.Subject == "time" })
	hasParts := s.find(namesParts) != nil || s.table == nil && len(lists.Distinct(lists.Map(timed, (*column).qualifier))) >= fewestParts
	return hasParts && s.measures() && s.find(func(c *column) bool { return c.measures() && (c.mapped || !c.isPartOfTime()) }) == nil
}

// endsInSum reports whether a table's last row is named as a total, and is that of the times above it.
func (s *sheet) endsInSum() bool {
	time := s.find((*column).measures)
	if time == nil || len(s.rows) < 3 || !strings.EqualFold(s.columns[0].cell(s.rows[len(s.rows)-1]), "total") {
		return false
	}
	parts, total := s.rows[:len(s.rows)-1], s.number(s.rows[len(s.rows)-1], time)
	return isNear(lists.Sum(parts, func(row syntax.Row) float64 { return s.number(row, time) }), total, total/20)
}

// isPartOfTime reports whether a column's name leaves it open that its time is only a part of a reply's, or of a token's.
func (c *column) isPartOfTime() bool {
	return c.family() == schema.E2E || c.isPrefillTime() && c.ownMeaning.Phase == "" || c.family() == schema.TPOT && c.meaning.Subject != "tpot" && c.meaning.Exact == ""
}

func (f *file) gatherTables() {
	for _, t := range f.Doc.Tables {
		if f.HasClaimed(t.Line) || f.isParagraph(t) {
			continue
		}
		liftUnits(t)
		liftSecondHeader(t)
		f.transposeSweep(t)
		for _, part := range f.splitByRowNames(t) {
			f.gatherTable(part)
		}
	}
}

func (f *file) gatherTable(t *syntax.Table) {
	s := f.sheetOfTable(t)
	f.liftGroups(s)
	namesMetrics := slices.ContainsFunc(s.columns, func(c *column) bool { return reading.IsMeasure(c.target.Name) })
	switch {
	case !namesMetrics:
		f.noteTableOfSettings(t)
	case t.Broken != nil && (s.measures() || len(f.Doc.Tables) == 1 || len(t.Rows) == 0 && !t.IsDelimited()):
		f.CheckRows(t)
	case len(t.Rows) == 0:
		f.Refusal = syntax.ErrorAt(t.Line, "%w: a header with no rows", syntax.ErrNoResult)
	}
	f.keep(s)
}

// isParagraph tells sentences whose commas happen to look like a header and its rows.
func (f *file) isParagraph(t *syntax.Table) bool {
	isClause := func(name string) bool { return len(strings.Fields(name)) > 3 }
	if t.Separator != ',' || len(f.Doc.Tables) == 1 || !strings.Contains(f.Doc.Lines[t.Line-1], ", ") || !slices.ContainsFunc(t.Header, isClause) {
		return false
	}
	below := strings.Split(f.Doc.Lines[min(int(t.Line), len(f.Doc.Lines)-1)], ",")
	return slices.ContainsFunc(below, isClause) && !slices.ContainsFunc(below, func(cell string) bool { return syntax.IsPlain(strings.TrimSpace(cell)) })
}

// gatherValuesAndPairs stays away from a tool's own output, around which other lines and values are its settings and its chatter.
func (f *file) gatherValuesAndPairs(besideTool bool) {
	if besideTool && !f.Doc.HasSections() {
		return
	}
	worthReading := f.linesNearFigures()
	if besideTool {
		f.unmarkSectionsOfTools(worthReading)
	} else if len(f.Doc.Values) > 0 {
		for _, s := range f.sheetsOfJSON(f.Doc.Values) {
			f.keep(s)
		}
	}
	besideTable := besideTool || len(f.sheets) > 0
	passages := f.sheetsOfPairs(func(line int32) bool { return !worthReading[line] })
	namesOf := func(s *sheet) string { return s.namesOf((*column).measures) }
	alike := partition.Sizes(passages, namesOf)
	for _, s := range passages {
		// A program, and no writer, states the same figure again and again.
		const fewestAlike = 3
		isLogged := !besideTable && alike[namesOf(s)] >= fewestAlike && s.hasSpeed() && !slices.ContainsFunc(s.columns, (*column).lacksUnit)
		if s.measures() && !s.isOfKernels() && (isLogged || s.isResult(besideTable)) {
			f.sheets = append(f.sheets, s)
			f.proseHasFirstToken = f.proseHasFirstToken || s.find((*column).namesFirstToken) != nil
		}
	}
	f.gatherMentions(worthReading)
}

// isResult is false for a figure that prose or a configuration only mentions. Beside a table, it takes more to count.
func (s *sheet) isResult(besideTable bool) bool {
	sure, families := 0, map[string]bool{}
	hasStatistics := s.find(func(c *column) bool { return c.measures() && len(c.outer) > 0 && !c.meaning.IsTypical() }) != nil
	for _, c := range s.columns {
		if c.measures() {
			families[c.family()+c.meaning.Test] = true
			if !c.lacksUnit() && c.family() != schema.E2E && (len(c.meaning.Rest) == 0 || c.variant != "" && len(s.columns) > 1) {
				sure++
			}
		}
	}
	if besideTable && !hasStatistics {
		isRemark := s.find(func(c *column) bool { return c.variant != "" }) != nil || len(s.rows) == 1 && s.of("variant") != nil
		return !isRemark && sure > 0 && len(families) > 1 && !slices.ContainsFunc(s.columns, (*column).lacksUnit)
	}
	return sure > 0 || len(families) > 1 || len(s.columns) > 2 || len(s.columns) > 1 && len(s.rows) > 1
}
