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

// applyStatedPhase makes a decode rate of a bare "tok/s" where the text says that its rates leave out the first token, and never the opposite.
func (f *file) applyStatedPhase(s *sheet) {
	rate := s.of(schema.OutputTPS)
	if rate == nil || !s.isPrinted() || s.of(schema.Concurrency, schema.Rate, schema.DecodeTPS) != nil || s.batch() != nil || !f.speaksOnlyOfDecoding() {
		return
	}
	for _, c := range s.columns {
		if (c.target.Name == schema.OutputTPS || c.family() == schema.RequestTPS) && !c.mapped && c.isVague() && c.meaning.Scope != "all" && c.variant == "" {
			c.becomeRate(schema.DecodeTPS, "the text says that the rates leave out the first token's wait")
		}
	}
}

func (f *file) speaksOnlyOfDecoding() bool {
	const longestReport = 2000
	if f.isOfDecoding == nil {
		text := strings.ToLower(strings.Join(f.Doc.Lines[:min(len(f.Doc.Lines), longestReport)], " "))
		f.isOfDecoding = new(syntax.ContainsAny(text, "excluding ttft", "excl ttft", "excl. ttft", "excludes ttft", "decode-only rate", "excluding prefill", "excludes prefill") &&
			!syntax.ContainsAny(text, "including ", "includes ", "incl. ", "end-to-end", "e2e", "wall", "aggregate"))
	}
	return *f.isOfDecoding
}
