package homemade

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// fewestSteps of its resolution make a figure fine enough to be known again.
const fewestSteps = 30

// Below these chances, a sheet, or one of its many parts, does not merely happen to have another's figures.
const unlikely, unlikelyForRow = 0.002, 0.00001

// A statedFigure is a cell of a speed or a time, in the unit that it was written in.
type statedFigure struct {
	syntax.Figure
	sheet *sheet
}

func compareValues(a, b statedFigure) int { return cmp.Compare(a.Value, b.Value) }

// dropRestatedSheets leaves out a summary, a ranking or a closing line whose every figure stands elsewhere in the file.
func (f *file) dropRestatedSheets() {
	const mostRows = 1000
	sheets := lists.Where(f.sheets, func(s *sheet) bool { return len(s.rows) <= mostRows })
	if len(sheets) < 2 {
		return
	}
	var all []statedFigure
	own, signatures := map[*sheet][]statedFigure{}, map[*sheet]string{}
	for _, s := range sheets {
		own[s] = s.statedFigures(s.rows...)
		signatures[s] = s.namesOf(func(c *column) bool { return c.target.Kind == reading.ToFigure })
		all = append(append(all, own[s]...), s.averages(s.rows)...)
	}
	slices.SortStableFunc(all, compareValues)
	// Of two that restate each other, the fuller one stays, or else the earlier.
	slices.SortStableFunc(sheets, func(a, b *sheet) int { return cmp.Or(len(own[a])-len(own[b]), int(b.line-a.line)) })
	for _, s := range sheets {
		// One with the same columns is a repeat or another set-up, even where its figures happen to be the same. A table outranks prose.
		isSource := func(other *sheet) bool {
			return len(other.rows) > 0 && signatures[other] != signatures[s] && (s.amidProse || !other.amidProse)
		}
		hasMore := s.find(func(c *column) bool { return c.lists != nil || c.mapped }) != nil || s.of(reading.Failed, reading.Succeeded, schema.ErrorRate, reading.SuccessRate, schema.GPUMemory) != nil
		if hasMore || s.hasOwnRequests || s.completesOuter {
			continue
		}
		// A chance is taken for each row, and only a fuller sheet keeps what a row restates.
		isWhole := chanceOfRestating(own[s], all, isSource) < unlikely
		isFuller := func(other *sheet) bool {
			if other.amidProse {
				return s.amidProse && len(other.rows) == 1 && len(own[other])*len(s.rows) > len(own[s])
			}
			return len(other.rows) > 0 && len(own[other]) > len(own[s]) && (s.table != nil || len(other.rows) >= len(s.rows))
		}
		before := len(s.rows)
		chances := lists.Map(s.rows, func(row syntax.Row) float64 {
			switch {
			case isWhole:
				return 0
			case s.areRequests:
				return 1
			}
			return chanceOfRestating(s.statedFigures(row), all, isFuller)
		})
		// Where many rows do it, each needs less proof. A summary's one row may well have the figures of its middle run.
		const manyRows = 4
		limit := unlikelyForRow
		if lists.Count(chances, func(chance float64) bool { return chance < unlikely }) >= manyRows {
			limit = unlikely
		}
		if 2*lists.Count(chances, func(chance float64) bool { return chance < limit }) > before {
			s.dropRows(func(place int) bool { return chances[place] < limit })
		}
		if len(s.rows) < before {
			f.LeaveOut(schema.PassedOver, s.line, "left out %s whose figures only restate others", wording.Count(before-len(s.rows), "row"))
			s.resurvey()
		}
	}
}

func (s *sheet) statedFigures(rows ...syntax.Row) (figures []statedFigure) {
	for _, c := range lists.Where(s.columns, (*column).measures) {
		for _, row := range rows {
			if figure, err := syntax.ParseFigure(c.cell(row), s.mark); err == nil && figure.Value > 0 {
				figures = append(figures, statedFigure{figure, s})
			}
		}
	}
	return figures
}

// chanceOfRestating is how likely it is by chance that some figures all stand in other sheets. It is 1 if they do not.
func chanceOfRestating(figures, sorted []statedFigure, isSource func(*sheet) bool) float64 {
	const mostTried = 50
	place := func(value float64) int {
		return sort.Search(len(sorted), func(i int) bool { return sorted[i].Value >= value })
	}
	chance := 1.0
	for _, figure := range figures {
		margin := max(0.51*figure.Resolution, figure.Value/1e9)
		same := sorted[place(figure.Value-margin):place(figure.Value+margin)]
		if !slices.ContainsFunc(same[:min(len(same), mostTried)], func(other statedFigure) bool { return isSource(other.sheet) }) {
			return 1
		}
		neighbours := place(1.1*figure.Value) - place(0.9*figure.Value) - 1
		chance *= min(float64(neighbours)*2*margin/(0.2*figure.Value), 1)
	}
	return chance
}

// dropRestatedRows leaves out what only repeats the figures of a tool's own output, or, in prose, those of a table.
func (f *file) dropRestatedRows(s *sheet) {
	// The passages of prose come last, and a tool's output never stands beside them.
	if f.known == nil && (s.amidProse || len(f.Drafts()) > 0) {
		ofSheets := lists.Map(f.drafts, func(d sheetDraft) *reading.Draft { return d.Draft })
		f.known = sortedValues(slices.Concat(f.Drafts(), ofSheets))
	}
	// Of numbered runs, the middle one is bound to have a table's median.
	if len(f.known) > 0 && (s.round == "" || !slices.ContainsFunc(s.rows, func(row syntax.Row) bool { return !s.restates(row, f.known) })) {
		s.dropRows(func(place int) bool { return s.restates(s.rows[place], f.known) })
	}
}

// sortedValues returns the values of all figures, and never nil.
func sortedValues(drafts []*reading.Draft) []float64 {
	values := []float64{}
	for _, d := range drafts {
		for _, figure := range d.Figures {
			values = append(values, figure.Value)
		}
	}
	slices.Sort(values)
	return values
}

// restates reports whether a row's figures, or in prose half of them, are among some sorted values, as far as they are written out.
func (s *sheet) restates(row syntax.Row, values []float64) bool {
	matched, all := 0, 0
	for _, c := range s.columns {
		figure, err := syntax.ParseFigure(c.cell(row), s.mark)
		if !c.measures() || err != nil || figure.Value < fewestSteps*figure.Resolution {
			continue
		}
		all++
		if isAmong(figure, values) {
			matched++
		}
	}
	return matched > 0 && (matched == all || s.amidProse && 2*matched >= all)
}

// isAmong reports whether a figure is one of some sorted values, as far as it is written out. It may be in seconds.
func isAmong(figure syntax.Figure, values []float64) bool {
	return slices.ContainsFunc([]float64{1, 1000}, func(scale float64) bool {
		margin := scale * max(figure.Resolution, figure.Value/1e6)
		i, _ := slices.BinarySearch(values, figure.Value*scale-margin)
		return i < len(values) && values[i] <= figure.Value*scale+margin
	})
}

// dropWorkingOfTables leaves out all the like lines of a log of which many come again in a table. The others are the runs that lay around those.
func (f *file) dropWorkingOfTables() {
	var stated []float64
	kinds := map[string]bool{}
	for _, s := range lists.Where(f.sheets, func(s *sheet) bool { return s.isPrinted() && !s.amidProse }) {
		stated = append(stated, lists.Map(s.statedFigures(s.rows...), func(figure statedFigure) float64 { return figure.Value })...)
		for _, c := range lists.Where(s.columns, (*column).measures) {
			kinds[c.kind()] = true
		}
	}
	slices.Sort(stated)
	passages := lists.Where(f.sheets, func(s *sheet) bool {
		return s.amidProse && len(s.rows) > 0 && len(stated) > 0 && len(f.Doc.SectionAt(s.line)) == 0
	})
	for _, alike := range partition.By(passages, func(s *sheet) string { return s.namesOf((*column).measures) }) {
		rows, restated := 0, 0
		for _, s := range alike {
			rows += len(s.rows)
			restated += lists.Count(s.rows, func(row syntax.Row) bool { return s.restates(row, stated) })
		}
		hasMore := alike[0].find(func(c *column) bool { return c.measures() && (c.mapped || !kinds[c.kind()]) }) != nil
		if hasMore || restated < 2 || 3*restated < rows {
			continue
		}
		f.LeaveOut(schema.PassedOver, alike[0].line, "left out %s whose figures a table sums up", wording.Count(rows, "line"))
		for _, s := range alike {
			f.summed = append(f.summed, [2]int32{s.table.Line, s.rows[len(s.rows)-1].Line})
			s.dropRows(func(int) bool { return true })
		}
	}
}
