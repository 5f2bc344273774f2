package homemade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// This file tells a row without figures that stands for a failed run from one that is only a gap. In doubt, it has failed.

// lacksAll reports whether a row of CSV has no figure of any of its parts, and so stands for a run that failed.
func (s *sheet) lacksAll(parts []*part, place int) bool {
	return s.table != nil && s.table.IsDelimited() && !slices.ContainsFunc(parts, func(p *part) bool { return s.hasFigures(p, place) })
}

func (s *sheet) hasFigures(p *part, place int) bool {
	return slices.ContainsFunc(p.measures, func(c *column) bool { return !syntax.IsMissing(c.cell(s.rows[place])) || c.lists[int32(place)] != nil })
}

// skips reports whether a row, or its part, is only a gap or a subheading. Any other without figures is a run that failed.
func (f *file) skips(s *sheet, p *part, place int, isOneOfSeveral bool) bool {
	row := s.rows[place]
	if s.hasFigures(p, place) {
		return false
	}
	filled := lists.Count(row.Cells, func(cell string) bool { return cell != "" })
	isSubheading := filled == 1 && s.isPrinted() && s.of(schema.Concurrency, schema.Rate) == nil
	// The figures of a JSON record may stand in the records inside it.
	holdsOthers := s.holders != nil && s.holders[place].holdsFigures
	isExampleRequest := len(f.Doc.HeadingsAt(row.Line)) > 0 && s.find(func(c *column) bool { return c.isNamed("prompt") && c.cell(row) != "" }) != nil
	isOfOtherKind := s.table == nil && (2*filled < len(p.columns)-len(p.measures) || isExampleRequest || s.hasOwnFields(p, row))
	if s.table == nil && !holdsOthers && s.speaksOfFailure(row) {
		return false
	}
	return isOneOfSeveral || filled == 0 || isSubheading || holdsOthers || isOfOtherKind || (s.origins != nil && s.origins[place].entry != "" && s.isMixed())
}

// isMixed reports whether the records under an object's keys are of different kinds.
func (s *sheet) isMixed() bool {
	return !slices.ContainsFunc(s.columns, func(c *column) bool { return c.filled == len(s.rows) })
}

// hasOwnFields reports whether a record has few of the fields of those with figures, and either none of their labels, as a block of settings has, or figures of another kind.
func (s *sheet) hasOwnFields(p *part, row syntax.Row) bool {
	if p.besideFigures == nil {
		p.besideFigures = map[*column]bool{}
		for i, other := range s.rows {
			for j := 0; j < len(s.columns) && s.hasFigures(p, i); j++ {
				p.besideFigures[s.columns[j]] = p.besideFigures[s.columns[j]] || s.columns[j].cell(other) != ""
			}
		}
	}
	filled := lists.Where(s.columns, func(c *column) bool { return c.cell(row) != "" })
	shared := lists.Where(filled, func(c *column) bool { return p.besideFigures[c] })
	const fewestOthers = 5
	measuresOtherwise := slices.ContainsFunc(filled, func(c *column) bool {
		return !p.besideFigures[c] && c.fractional && c.filled >= fewestOthers && lexicon.NamesOtherQuantity(c.own+" "+c.meaning.Unit)
	})
	return 2*len(shared) < len(filled) && (measuresOtherwise || !slices.ContainsFunc(shared, (*column).isLabel))
}

// speaksOfFailure reports whether a row has a field or a word that only one which went wrong would have.
func (s *sheet) speaksOfFailure(row syntax.Row) bool {
	return s.find(func(c *column) bool {
		cell := c.cell(row)
		isSet := !syntax.IsMissing(cell) && cell != "0" && !strings.EqualFold(cell, "false")
		isNamedSo := syntax.TellsOfCrash(c.phrase) || lexicon.AnyIsOneOf(strings.Fields(c.phrase), " error exception traceback stderr returncode exit rc ")
		return isSet && isNamedSo || c.isNamed("ok", "success") && strings.EqualFold(cell, "false") || reading.IsFailure(cell) || !c.holdsReplies() && syntax.TellsOfCrash(cell)
	}) != nil
}

// hasNotFailed reports whether a row without figures shows that no run failed: it has numbers that cannot be used, or says that it was not measured.
func (s *sheet) hasNotFailed(d *reading.Draft, p *part, row syntax.Row) bool {
	if d.HasMeasures() || s.speaksOfFailure(row) {
		return false
	}
	hasOddNumber := slices.ContainsFunc(p.measures, func(c *column) bool {
		digits, _ := syntax.CutNumber(c.cell(row))
		return digits != ""
	})
	return s.isPrinted() && hasOddNumber || s.holdsOtherFigure(row) || slices.ContainsFunc(row.Cells, saysUnmeasured)
}

// holdsOtherFigure is for a table that had one figure of any kind on each row.
func (s *sheet) holdsOtherFigure(row syntax.Row) bool {
	return s.columns[0].isVariant && s.find(func(c *column) bool {
		return c.target.Kind == reading.ToNothing && c.meaning.Dimension() != "" && syntax.IsFigure(c.cell(row))
	}) != nil
}

// dropGaps leaves out such rows, since no run has failed. One that is a repeat of other rows stays, so that a gate misses it.
func (f *file) dropGaps(from int) {
	gaps := lists.Count(f.drafts[from:], func(d sheetDraft) bool { return d.isGap })
	if gaps == 0 || gaps == len(f.drafts) && len(f.sheets) == 1 {
		return
	}
	line, repeats := f.drafts[from].sheet.line, map[string]int{}
	for _, d := range f.drafts[from:] {
		repeats[d.Labels.Key()]++
	}
	kept := slices.DeleteFunc(f.drafts[from:], func(d sheetDraft) bool { return d.isGap && repeats[d.Labels.Key()] == 1 })
	if dropped := len(f.drafts) - from - len(kept); dropped > 0 {
		f.LeaveOut(schema.PassedOver, line, "left out %s without a usable figure", wording.Count(dropped, "row"))
	}
	f.drafts = f.drafts[:from+len(kept)]
}

// saysUnmeasured knows the remarks that tell a gap from a failure.
func saysUnmeasured(text string) bool {
	text = strings.ToLower(text)
	return syntax.ContainsAny(text, "not measured", "not timed", "not run", "not tested") || strings.HasPrefix(text, "pending") || lexicon.IsOneOf(text, " note planned todo meta ")
}

// markLostRuns fails a row whose mean lacks one of the runs beside it.
func (s *sheet) markLostRuns(d *reading.Draft, row syntax.Row) {
	if !slices.ContainsFunc(s.averagedRuns, func(c *column) bool { return c.cell(row) != "" }) && s.table == nil {
		return // this record lists its runs in another way
	}
	if lost := lists.Find(s.averagedRuns, func(c *column) bool { return s.number(row, c) == 0 }); lost != nil && d.HasMeasures() {
		d.Fault = cmp.Or(d.Fault, fmt.Sprintf("its run %q left no figure", lost.name))
	}
}
