package homemade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
)

// onlyListOfFailures finds a list or tally of errors where it is all that says how many of an object's requests failed.
// Beside a count, it may be only a sample.
func (f *file) onlyListOfFailures(object *syntax.Node) (list *syntax.Node) {
	for i := range object.Members {
		value := &object.Members[i]
		if value.Kind != syntax.List && value.Kind != syntax.Object || f.meaningOf(value.Key).Exact != reading.Failed {
			continue
		}
		if !lexicon.EndingOf(syntax.WordsOf(value.Key)).IsKind && (value.Kind == syntax.List || !slices.ContainsFunc(value.Members, f.isNoCount)) {
			list = value
		}
	}
	states := func(names ...string) bool {
		return slices.ContainsFunc(object.Members, func(field syntax.Node) bool {
			return field.Kind == syntax.Number && slices.Contains(names, f.meaningOf(field.Key).Target().Name)
		})
	}
	if list == nil || !states(reading.Requests) || states(outcomeFigures...) {
		return nil
	}
	return list
}

func (f *file) isNoCount(field syntax.Node) bool {
	words := syntax.WordsOf(field.Key)
	last := words[max(len(words)-1, 0):] // "rate_limited" is no rate
	return !syntax.IsShortNumber(field.Text) || f.meaningOf(field.Key).Statistic != "" || lexicon.EndingOf(last).IsShare
}

// countOf gives the failures in a list or tally as one number. A list may hold a blank for each request that went well.
func countOf(failures *syntax.Node) *syntax.Node {
	count := 0.0
	for _, failure := range failures.Members {
		switch {
		case failures.Kind == syntax.Object:
			count += failure.Number()
		case len(failure.Members) > 0 || failure.Kind == syntax.Text && !syntax.IsMissing(failure.Text) || failure.IsTrue():
			count += timesOf(&failure)
		}
	}
	if total := cmp.Or(failures.Get("total"), failures.Get("count")); total != nil {
		count = total.Number()
	}
	return &syntax.Node{Key: failures.Key, Text: syntax.FormatNumber(count), Kind: syntax.Number, Line: failures.Line}
}

// timesOf reads how often a listed failure came, where like ones are grouped as {"type": "reset", "count": 4} or ["reset", 4].
func timesOf(failure *syntax.Node) float64 {
	if times := cmp.Or(failure.Get("count"), failure.Get("occurrences")); times != nil && times.Kind == syntax.Number {
		return times.Number()
	}
	if failure.Kind != syntax.List || len(failure.Members) != 2 {
		return 1
	}
	// An id has digits, and stands before a code. A fraction is a time.
	name, times := &failure.Members[0], &failure.Members[1]
	if name.Kind != syntax.Text || strings.ContainsAny(name.Text, "0123456789") || !syntax.IsPlain(times.Text) || strings.Contains(times.Text, ".") {
		return 1
	}
	return max(times.Number(), 1)
}
