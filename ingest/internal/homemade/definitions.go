package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// This file follows what a report's text says of the figures in its tables.

// applyStatedMedian follows a caption or a footnote such as "All values are medians".
func (f *file) applyStatedMedian(s *sheet) {
	if s.table == nil || s.amidProse || s.areRequests || s.table.IsDelimited() {
		return
	}
	says := func(text string) bool {
		words := syntax.WordsOf(text)
		return lexicon.AnyIsOneOf(words[:min(len(words), 3)], " values figures numbers results ") && lexicon.AnyIsOneOf(words, " median medians ") && !lexicon.AnyIsOneOf(words, " mean average ")
	}
	below := f.Doc.Lines[min(int(s.table.LastLine()), len(f.Doc.Lines)):]
	caption := syntax.WordsOf(f.Doc.Caption(s.line))
	namesOnlyMedian := lexicon.AnyIsOneOf(caption, " median p50 ") && lists.Count(caption, func(word string) bool { return syntax.StatisticOf(word) != "" }) == 1 && !lexicon.IsSentence(f.Doc.Caption(s.line))
	if !namesOnlyMedian && !says(f.Doc.Caption(s.line)) && !slices.ContainsFunc(below[:min(len(below), 2)], says) {
		return
	}
	// The median of several runs' means is still a mean.
	if syntax.ContainsAny(strings.ToLower(f.Doc.Caption(s.line)+strings.Join(below[:min(len(below), 2)], " ")), "runs", "trials", "repe") {
		return
	}
	for _, c := range s.columns {
		if metric, _ := schema.Lookup(c.target.Name); c.measures() && !c.mapped && metric.Distribution && c.family() == c.target.Name {
			c.becomeFigure(c.target.Name+".p50", c.reason+"; the text says that it is a median")
		}
	}
}

// A phaseFigure is a rate whose own name says which phase it is of.
type phaseFigure struct {
	value  float64
	family string
}

// nameByLikeFigures gives a bare "tok/s" the phase under which the file has the same figures elsewhere.
func (f *file) nameByLikeFigures() {
	const fewest = 2
	reports := lists.Where(f.sheets, (*sheet).isPrinted)
	named := map[phaseFigure]bool{}
	for _, s := range reports {
		for _, c := range lists.Where(s.columns, func(c *column) bool { return c.family() == schema.DecodeTPS || c.family() == schema.PrefillTPS }) {
			for _, value := range s.fineValues(c) {
				named[phaseFigure{value, c.family()}] = true
			}
		}
	}
	for _, s := range lists.Where(reports, func(s *sheet) bool {
		return len(named) > 0 && s.of(schema.Concurrency, schema.Rate) == nil && s.batch() == nil
	}) {
		for _, c := range lists.Where(s.columns, (*column).isBareRate) {
			values := s.fineValues(c)
			for _, family := range []string{schema.DecodeTPS, schema.PrefillTPS} {
				same := lists.Count(values, func(value float64) bool { return named[phaseFigure{value, family}] })
				if same >= fewest && 2*same >= len(values) && s.beside(c).of(family) == nil && c.isBareRate() {
					c.becomeRate(family, "the file has the same figures elsewhere under that name")
				}
			}
		}
	}
}

func (c *column) isBareRate() bool {
	return c.target.Name == schema.OutputTPS && !c.mapped && c.isVague() && c.meaning.Scope == "" && loadIn(c.variant) == ""
}

// fineValues returns a column's distinct figures that have digits enough to be known again.
func (s *sheet) fineValues(c *column) (values []float64) {
	for _, i := range s.sampled() {
		if figure := s.figure(s.rows[i], c); figure.Value > 0 && figure.Value >= fewestSteps*figure.Resolution {
			values = append(values, figure.Value)
		}
	}
	return lists.Distinct(values)
}

// applyStatedPhase makes a decode rate of a bare "tok/s" where the text says that its rates leave out the first token, and never the opposite.
func (f *file) applyStatedPhase(s *sheet) {
	rate := s.of(schema.OutputTPS)
	if rate == nil || !s.isPrinted() || s.of(schema.Concurrency, schema.Rate, schema.DecodeTPS) != nil || s.batch() != nil || !f.speaksOnlyOfDecoding() && !f.isIntroducedAsDecoding(s) {
		return
	}
	for _, c := range s.columns {
		if (c.target.Name == schema.OutputTPS || c.family() == schema.RequestTPS) && !c.mapped && c.isVague() && c.meaning.Scope != "all" && c.variant == "" {
			c.becomeRate(schema.DecodeTPS, "the text says that the rates leave out the first token's wait")
		}
	}
}

// isIntroducedAsDecoding reports whether the paragraph above a table defines its rates so.
func (f *file) isIntroducedAsDecoding(s *sheet) bool {
	line := s.table.Line - 1
	for line > 0 && strings.TrimSpace(f.Doc.Lines[line-1]) == "" {
		line--
	}
	if line == 0 || s.amidProse {
		return false
	}
	return leavesOutWait(f.Doc.Lines[line-1])
}

// leavesOutWait reports whether a text says that its rates leave out the first token's wait, and nothing to the contrary.
func leavesOutWait(text string) bool {
	text = strings.ToLower(text)
	return syntax.ContainsAny(text, "excluding ttft", "excl ttft", "excl. ttft", "excludes ttft", "decode-only rate", "per second after first token", "per second after the first token", "excluding prefill", "excludes prefill", "net of prefill", "decode = (", "predicted_per_second") &&
		!syntax.ContainsAny(text, "including ", "includes ", "incl. ", "end-to-end", "e2e", "wall", "aggregate")
}

func (f *file) speaksOnlyOfDecoding() bool {
	const longestReport = 2000
	if f.isOfDecoding == nil {
		text := strings.Join(f.Doc.Lines[:min(len(f.Doc.Lines), longestReport)], " ")
		f.isOfDecoding = new(leavesOutWait(text))
	}
	return *f.isOfDecoding
}
