package homemade

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// This file tells of the speeds and times that stand in a file's text, and are no part of the results.

// A mention is a figure that was not placed, as it was written.
type mention struct {
	line int32
	text string
}

// noteUnplacedInText allows for figures that only restate what was read.
func (f *file) noteUnplacedInText() {
	placed := sync.OnceValue(func() []float64 { return sortedValues(f.Drafts()) }) // most tables have no text to ask about
	lost := slices.Concat(f.unplacedInLines(placed), f.unplacedInCells(placed))
	switch {
	case len(lost) == 0:
	case !f.Found():
		f.Refusal = syntax.ErrorAt(lost[0].line, "%w: figures such as %q stand in no table and under no metric's name", syntax.ErrNoResult, lost[0].text)
	default:
		f.LeaveOut(schema.PassedOver, lost[0].line, "left out the figures that the text only mentions, such as %q (%s)", lost[0].text, wording.Count(len(lost), "figure"))
	}
}

// unplacedInLines looks at every line outside the sheets. Beside home-made results, any time or rate may be one more.
func (f *file) unplacedInLines(placed func() []float64) (lost []mention) {
	if len(f.Doc.Lines) == 0 || f.Doc.IsOneTable() {
		return nil
	}
	var unnamed []mention
	inSheet := f.linesInSheets()
	for i, text := range f.Doc.Lines {
		line := int32(i + 1)
		if inSheet[line] || syntax.IsStatusLine(text) {
			continue
		}
		isNamed := syntax.NamesMetric(text)
		if !isNamed && len(f.drafts) == 0 || f.HasClaimed(line) || f.isInWarmUp(line) {
			continue
		}
		var own []mention
		if isNamed {
			f.noteBareFigures(line, inSheet)
			own = unplacedAmong(syntax.SpeedsAndLatencies(text), line, placed)
		}
		if len(own) == 0 && len(f.drafts) > 0 {
			unnamed = append(unnamed, unplacedAmong(syntax.TimesAndRates(text), line, placed)...)
		}
		lost = append(lost, own...)
	}
	return append(lost, unnamed...)
}

// unplacedInCells looks at the text, and at the remarks on figures, in the rows that were read.
func (f *file) unplacedInCells(placed func() []float64) (lost []mention) {
	for _, s := range lists.Where(f.sheets, func(s *sheet) bool { return len(f.drafts) > 0 && !s.areRequests && !s.amidProse }) {
		for _, c := range lists.Where(s.columns, (*column).mayRemarkOnFigures) {
			for _, row := range s.rows {
				text := c.cell(row)
				if !strings.Contains(text, " ") {
					continue
				}
				if syntax.IsFigure(text) {
					_, text, _ = strings.Cut(text, " (")
				}
				lost = append(lost, unplacedAmong(syntax.TimesAndRates(text), row.Line, placed)...)
			}
		}
	}
	return lost
}

// mayRemarkOnFigures is false for prompts, replies and secrets, of which nothing may be quoted.
func (c *column) mayRemarkOnFigures() bool {
	return c.measures() || c.isRemark() || c.target.Kind == reading.ToNothing && lexicon.AnyIsOneOf(strings.Fields(c.phrase), lexicon.RemarkWords+"result results ")
}

func unplacedAmong(figures iter.Seq2[string, syntax.Figure], line int32, placed func() []float64) (lost []mention) {
	for written, figure := range figures {
		if !isAmong(figure, placed()) {
			lost = append(lost, mention{line, written})
		}
	}
	return lost
}

// noteBareFigures tells of numbers that only the line above them names.
func (f *file) noteBareFigures(line int32, inSheet map[int32]bool) {
	if below := f.numbersBelow(line); below > 0 && !inSheet[below] && !f.HasClaimed(below) && f.Found() {
		f.LeaveOut(schema.OddValue, below, "left out the figures of a row that does not fit the header above it")
	}
	if listed := f.listedBelow(line, inSheet); listed > 0 && f.Found() {
		f.LeaveOut(schema.OddValue, listed, "left out the figures of a list that is no table and has no \"name: value\" pairs")
	}
}

// numbersBelow returns the line of bare numbers that follows a line of words and any rule, or 0.
func (f *file) numbersBelow(line int32) int32 {
	const fewest = 3
	below := f.Doc.Lines[line:min(int(line)+2, len(f.Doc.Lines))]
	i := slices.IndexFunc(below, func(text string) bool { return strings.Trim(text, " -=─") != "" })
	numbers := func(text string) int { return lists.Count(strings.Fields(text), syntax.IsPlain) }
	if i < 0 || numbers(f.Doc.Lines[line-1]) > 0 || numbers(below[i]) < max(fewest, len(strings.Fields(below[i]))/2) || strings.Contains(below[i], "|") {
		return 0
	}
	return line + int32(i) + 1
}

// listedBelow returns the line of a fraction that no sheet has, right below a title such as "By task (tok/s):", or 0.
func (f *file) listedBelow(line int32, inSheet map[int32]bool) int32 {
	title := strings.TrimSpace(f.Doc.Lines[line-1])
	if !strings.HasSuffix(title, ":") || syntax.HasSpeed(title) || lexicon.IsSentence(title) || int(line) == len(f.Doc.Lines) || inSheet[line+1] || f.HasClaimed(line+1) {
		return 0
	}
	isFraction := func(word string) bool { return syntax.IsPlain(word) && strings.Contains(strings.Trim(word, "."), ".") }
	if below := f.Doc.Lines[line]; strings.Contains(below, ":") || syntax.HasSpeed(below) || !slices.ContainsFunc(strings.Fields(below), isFraction) || len(syntax.PairsOn(below)) > 0 {
		return 0
	}
	return line + 1
}

// linesInSheets returns the lines that are told of by their columns.
func (f *file) linesInSheets() map[int32]bool {
	inSheet := map[int32]bool{}
	for _, s := range f.sheets {
		for _, row := range s.rows {
			inSheet[row.Line] = inSheet[row.Line] || (s.table != nil && !s.amidProse)
		}
	}
	for _, lines := range f.summed {
		for line := lines[0]; line <= lines[1]; line++ {
			inSheet[line] = true
		}
	}
	return inSheet
}
