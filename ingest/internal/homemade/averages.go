package homemade

import (
	"slices"
	"sort"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// This file leaves out the averages of runs that are listed too, so that each execution counts once.

// dropMeansOfRuns leaves out a summary whose every mean is that of some runs or requests which the file lists, if it has no tail and no other kind of figure.
// It takes a figure in full precision, since with rounded ones the outcome would change from run to run.
func (f *file) dropMeansOfRuns() {
	isMean := func(c *column) bool { return c.measures() && c.meaning.Statistic == "mean" }
	summaries := lists.Where(f.sheets, func(s *sheet) bool {
		return s.find(isMean) != nil && !s.hasOwnRequests && s.find(func(c *column) bool {
			return c.mapped || c.variant != "" || c.measures() && strings.HasPrefix(c.meaning.Statistic, "p9")
		}) == nil
	})
	if len(summaries) == 0 || len(f.sheets) < 2 {
		return
	}
	var means []statedFigure
	for _, s := range lists.Where(f.sheets, func(s *sheet) bool { return s.find(isMean) == nil && !s.completesOuter }) {
		for _, rows := range s.groupRows(lists.Where(s.columns, (*column).isLabel), func(syntax.Row) bool { return true }) {
			means = append(means, s.averages(rows)...)
		}
	}
	slices.SortFunc(means, compareValues)
	for _, s := range summaries {
		own, before := &sheet{columns: lists.Where(s.columns, isMean), mark: s.mark}, len(s.rows)
		hasEveryKind := func(runs *sheet) bool {
			return s.find(func(c *column) bool {
				return c.measures() && runs.find(func(other *column) bool { return other.givesKindOf(c) }) == nil
			}) == nil
		}
		s.dropRows(func(place int) bool {
			figures := own.statedFigures(s.rows[place])
			isExact := slices.ContainsFunc(figures, func(figure statedFigure) bool { return figure.Resolution == 0 })
			return isExact && !s.countsFailures(s.rows[place]) && chanceOfRestating(figures, means, hasEveryKind) < 1
		})
		if len(s.rows) < before {
			f.LeaveOut(schema.PassedOver, s.line, "left out %s whose figures only sum up runs that the file lists", wording.Count(before-len(s.rows), "row"))
			s.resurvey()
		}
	}
}

// givesKindOf allows for a duration that is not yet known to be a latency.
func (c *column) givesKindOf(like *column) bool {
	return c.measures() && c.kind() == like.kind() || c.target.Name == reading.Duration && like.family() == schema.E2E
}

func (s *sheet) countsFailures(row syntax.Row) bool {
	succeeded, share := s.of(reading.Succeeded), s.of(reading.SuccessRate)
	return s.value(row, s.of(reading.Failed, schema.ErrorRate)) > 0 || succeeded != nil && s.value(row, succeeded) < s.value(row, s.of(reading.Requests)) ||
		share != nil && s.value(row, share) < 1
}

// averages returns the mean of each column of figures over some rows, since a summary restates that.
func (s *sheet) averages(rows []syntax.Row) (means []statedFigure) {
	for _, c := range lists.Where(s.columns, func(c *column) bool {
		return (c.measures() || c.target.Name == reading.Duration) && c.meaning.Statistic == ""
	}) {
		if filled := lists.Count(rows, func(row syntax.Row) bool { return syntax.IsFigure(c.cell(row)) }); filled > 1 {
			sum := lists.Sum(rows, func(row syntax.Row) float64 { return s.number(row, c) })
			means = append(means, statedFigure{syntax.Figure{Value: sum / float64(filled)}, s})
		}
	}
	return means
}

// dropAveragesOfTables leaves out the lines below a table that only give the averages of its columns.
func (f *file) dropAveragesOfTables() {
	const reach = 12
	tables := lists.Where(f.sheets, func(s *sheet) bool { return s.isPrinted() && !s.amidProse && len(s.rows) > 1 })
	for _, s := range lists.Where(f.sheets, func(s *sheet) bool { return s.amidProse && len(s.rows) == 1 }) {
		above := sort.Search(len(tables), func(i int) bool { return tables[i].line > s.table.Line }) - 1
		if above < 0 || s.table.Line > tables[above].table.LastLine()+reach {
			continue
		}
		isOwn := func(c *column) bool {
			return c.measures() && !(c.meaning.Statistic != "" && tables[above].spans(c, s.number(s.rows[0], c)))
		}
		if s.find(isOwn) == nil {
			f.LeaveOut(schema.PassedOver, s.line, "these figures only sum up the table above them")
			f.summed = append(f.summed, [2]int32{s.table.Line, s.line})
			s.dropRows(func(int) bool { return true })
		}
	}
}

// spans reports whether a column of the same kind as another has figures on both sides of a value.
func (s *sheet) spans(like *column, value float64) bool {
	const rounding = 1.005
	return s.find(func(c *column) bool {
		if !c.givesKindOf(like) {
			return false
		}
		if c.extremes == nil {
			values := lists.Map(s.rows, func(row syntax.Row) float64 { return s.number(row, c) })
			c.extremes = []float64{slices.Min(values), slices.Max(values)}
		}
		return c.extremes[0] <= rounding*value && value <= rounding*c.extremes[1]
	}) != nil
}

// dropSummariesOfSections leaves out a table's row that is named as a section below it is, and only averages the runs listed there. Those take its label.
func (f *file) dropSummariesOfSections() {
	listsRuns := func(s *sheet) bool { return s.isReport() && len(s.around) > 0 && s.find((*column).isRound) != nil }
	byHeading := partition.Index(lists.Where(f.sheets, listsRuns), func(s *sheet) string { return s.around[0] })
	for _, s := range lists.Where(f.sheets, func(s *sheet) bool {
		return len(byHeading) > 0 && s.isReport() && s.columns[0].target.Kind == reading.ToLabel
	}) {
		names, before := s.columns[0], len(s.rows)
		measures := lists.Where(s.columns, (*column).measures)
		s.dropRows(func(place int) bool {
			row := s.rows[place]
			// Of several sections with that name, it is the next.
			named := byHeading[names.cell(row)]
			if len(named) == 0 {
				return false
			}
			runs := named[min(sort.Search(len(named), func(i int) bool { return named[i].line > row.Line }), len(named)-1)]
			if runs == s || len(runs.rows) == 0 || s.countsFailures(row) || slices.ContainsFunc(measures, func(c *column) bool { return !runs.spans(c, s.number(row, c)) }) {
				return false
			}
			runs.given = schema.Labels{names.target.Name: names.cell(row)}
			return true
		})
		if len(s.rows) < before {
			f.LeaveOut(schema.PassedOver, s.line, "left out %s whose figures only sum up the runs below", wording.Count(before-len(s.rows), "row"))
		}
	}
}
