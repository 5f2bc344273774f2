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
	"github.com/tokgate/tokgate/schema"
)

func (c *column) ending() lexicon.Ending { return lexicon.EndingOf(strings.Fields(c.phrase)) }

// outcome is how a column says that its row's request or run failed: as an "error", a "success" or a "status". For any other it is "".
func (s *sheet) outcome(c *column) string {
	e := c.ending()
	if e.Side == 0 || e.IsShare || c.lists != nil {
		return ""
	}
	// Where a row is a whole run, a 1 may count its requests.
	isBit := c.isCount() && c.largest <= 1 && (e.IsFlag || s.areRequests && (!e.IsKind || c.isNamed("timed out", "oom", "aborted", "timeout") && c.distinct["0"] > 0))
	saysYesOrNo := isBit || c.isFlag()
	switch {
	case e.Side == lexicon.Success && (saysYesOrNo || s.areRequests && c.figures == 0):
		return "success"
	case e.Side == lexicon.Failure && (saysYesOrNo || s.areRequests && (e.IsDetail || !c.hasNumbers() || c.isNamed("error", "errors", "failed"))):
		return "error"
	case e.Side == lexicon.Failure && c.figures == 0 && c.filled > 0 && !s.isPrinted() && s.of(reading.Failed, reading.Succeeded, schema.ErrorRate, reading.SuccessRate) == nil:
		return "error" // beside counts, a message is only an example
	case e.Side == lexicon.Success:
		return ""
	case s.areRequests && strings.HasSuffix(c.phrase, "status") && len(c.outer) == 0, c.holdsHTTPCodes(), s.areRequests && c.isNamed("status", "status code", "http status"):
		return "success"
	case c.holds(reading.IsFailure) && (c.isNamed("status") || !c.holds(isGrade)), c.filled > 0 && !c.holds(func(text string) bool { return !reading.IsSuccess(text) }):
		return "status"
	}
	return ""
}

func (c *column) becomeOutcome(kind, reason string) {
	c.become(reading.Target{Kind: reading.ToOutcome, Name: kind}, reason)
}

func (c *column) holds(is func(string) bool) bool {
	for text := range c.distinct {
		if is(text) {
			return true
		}
	}
	return false
}

// isGrade knows the words beside which "failed" is said of an answer.
func isGrade(text string) bool {
	return lexicon.IsOneOf(strings.ToLower(text), " pass passed correct ")
}

// holdsHTTPCodes allows for the 0 or -1 that clients write where no reply came.
func (c *column) holdsHTTPCodes() bool {
	const least, greatest = 200, 599
	return syntax.ContainsAny(c.phrase, "status", "code") && c.isCount() && c.largest >= least && c.largest <= greatest &&
		!slices.ContainsFunc(c.values(), func(code float64) bool { return code > 0 && code < least })
}

// addUpFailures leaves one count, or share, where failures are also given by kind.
func (s *sheet) addUpFailures() {
	for _, name := range []string{reading.Failed, schema.ErrorRate} {
		all := lists.Where(s.byName(), func(c *column) bool { return c.target.Name == name && c.figures > 0 && !c.mapped })
		for _, c := range all {
			if len(c.outer) > 0 && c.outer[0] == "timeouts" && !c.isNamed("count", "n") {
				c.leaveOut("it is a time limit")
			}
		}
		kinds := lists.Where(all, func(c *column) bool { return c.target.Name == name && c.isKindOfFailure() })
		if len(kinds) == 0 {
			continue
		}
		whole := lists.Find(all, func(c *column) bool { return c.target.Name == name && !c.isKindOfFailure() })
		if whole != nil || s.of(reading.Requests) == nil || s.of(reading.Succeeded) == nil {
			s.addKinds(whole, kinds)
			continue
		}
		for _, kind := range kinds {
			kind.leaveOut("it is counted among the requests that did not succeed")
		}
	}
}

func (c *column) isKindOfFailure() bool {
	return c.ending().IsKind || lexicon.EndingOf(syntax.WordsOf(c.joined(min(len(c.outer), 1)))).IsKind
}

// addKinds puts each row's sum in the column of all failures, or in the first kind's if there is none.
// That column is taken to hold the kinds already, unless it is too small to or requests are left over.
func (s *sheet) addKinds(whole *column, kinds []*column) {
	sum := whole
	if sum == nil {
		sum = kinds[0]
	}
	kinds = lists.Where(kinds, func(c *column) bool {
		return c.variant == sum.variant && c.target.Unit == sum.target.Unit && c.unit == sum.unit
	})
	requests, succeeded := s.of(reading.Requests), s.of(reading.Succeeded)
	for i, row := range s.rows {
		stated, parts := 0.0, 0.0
		if whole != nil {
			stated = s.number(row, whole)
		}
		for _, kind := range kinds {
			parts += s.number(row, kind)
		}
		areLeftOver := requests != nil && succeeded != nil && s.number(row, requests)-s.number(row, succeeded) == stated+parts
		if parts > stated || parts > 0 && areLeftOver {
			setCell(&s.rows[i], sum.index, s.written(stated+parts)+sum.unit)
		}
	}
	for _, kind := range kinds {
		if kind != sum {
			kind.leaveOut(fmt.Sprintf("it is counted with %q", sum.name))
		}
	}
}

// mayCountFailures reports whether a column that was left out says that something failed, as "failed_runs" may.
func (c *column) mayCountFailures() bool {
	return c.target.Kind == reading.ToNothing && !c.mapped && (c.reason == "" || c.reason == byName) && c.isCount() && c.largest > 0 &&
		lexicon.AnyIsOneOf(strings.Fields(c.phrase), " failed failures errors timeouts crashes ooms ") && !syntax.ContainsAny(c.phrase, "max", "limit", "allow", "threshold")
}

// namesRequest reports whether a row without figures still stands for a request: it has an id, and a place for a figure.
func (s *sheet) namesRequest(row syntax.Row) bool {
	id := s.find((*column).identifiesRequests)
	return id != nil && id.cell(row) != "" && (s.table != nil || s.find(func(c *column) bool { return c.measures() && c.cell(row) != "" }) != nil)
}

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
	if list == nil || !states(reading.Requests) || states(reading.Failed, reading.Succeeded, schema.ErrorRate, reading.SuccessRate) {
		return nil
	}
	return list
}

func (f *file) isNoCount(field syntax.Node) bool {
	return !syntax.IsShortNumber(field.Text) || f.meaningOf(field.Key).Statistic != "" || lexicon.EndingOf(syntax.WordsOf(field.Key)).IsShare
}

// countOf gives the failures in a list or tally as one number. A list may hold a blank for each request that went well.
func countOf(failures *syntax.Node) *syntax.Node {
	count := 0.0
	for _, failure := range failures.Members {
		switch {
		case failures.Kind == syntax.Object:
			count += failure.Number()
		case len(failure.Members) > 0 || failure.Kind == syntax.Text && !syntax.IsMissing(failure.Text) || failure.IsTrue():
			count++
		}
	}
	if total := cmp.Or(failures.Get("total"), failures.Get("count")); total != nil {
		count = total.Number()
	}
	return &syntax.Node{Key: failures.Key, Text: syntax.FormatNumber(count), Kind: syntax.Number, Line: failures.Line}
}
