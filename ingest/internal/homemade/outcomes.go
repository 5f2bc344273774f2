package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

func (c *column) ending() lexicon.Ending { return lexicon.EndingOf(strings.Fields(c.phrase)) }

// outcome is how a column says that its row's request or run failed: as an "error", a "success" or a "status". For any other it is "".
func (s *sheet) outcome(c *column) string {
	e := c.ending()
	if e.Side == 0 || e.IsShare || c.lists != nil || c.isOfOtherMatter() || c.isTimeLimit() {
		return ""
	}
	// Where a row is a whole run, a 1 may count its requests.
	isBit := c.isCount() && c.largest <= 1 && (e.IsFlag || s.areRequests && (!e.IsKind || c.isNamed("timed out", "oom", "aborted", "timeout")))
	saysYesOrNo := isBit || c.isFlag()
	// Beside counts, a message or a code is only an example, and "has_errors" says no more than they do.
	areCounted := !s.areRequests && s.of(outcomeFigures...) != nil
	switch {
	case (e.IsFlag && e.Side == lexicon.Failure && !e.IsKind || c.holdsHTTPCodes()) && areCounted && s.find((*column).countsSomeFailures) != nil:
		return ""
	case e.Side == lexicon.Success && (saysYesOrNo || s.areRequests && (c.figures < c.filled || c.isNamed("success", "ok", "succeeded", "successful") && !c.fractional)):
		return "success"
	case e.Side == lexicon.Failure && (saysYesOrNo || s.areRequests && (e.IsDetail || c.figures < c.filled || c.filled == 0 || c.isNamed("error", "errors", "failed"))):
		return "error"
	case e.Side == lexicon.Failure && c.figures == 0 && c.filled > 0 && !s.isPrinted() && !areCounted:
		return "error"
	case e.Side == lexicon.Success:
		return ""
	case s.areRequests && strings.HasSuffix(c.phrase, "status") && len(c.outer) == 0, c.holdsHTTPCodes(), s.areRequests && c.isNamed("status", "status code", "http status"):
		return "success"
	case c.tellsOfFailure(), c.filled > 0 && c.holdsOnly(reading.IsSuccess):
		return "status"
	}
	return ""
}

func (c *column) countsSomeFailures() bool {
	return (c.target.Name == reading.Failed || c.target.Name == schema.ErrorRate) && c.largest > 0 && !c.isKindOfFailure()
}

// tellsOfFailure allows for a "result" of passed or failed, which grades an answer.
func (c *column) tellsOfFailure() bool {
	isGraded := !c.isNamed("status", "outcome") && c.holds(isGrade)
	return c.holds(func(text string) bool {
		return reading.IsFailure(text) && (!isGraded || !syntax.ContainsFold(text, "fail"))
	})
}

// isTimeLimit tells a "timeout" of 5m, auto or 1 from one that says which requests ran into it.
func (c *column) isTimeLimit() bool {
	e := c.ending()
	return strings.HasSuffix(c.phrase, "timeout") && !e.IsFlag && !e.IsCount && !c.isFlag() && c.distinct["0"] == 0 && !c.holds(reading.IsFailure)
}

// isOfOtherMatter reports whether the key above a field says that its successes and failures are not those of the requests.
func (c *column) isOfOtherMatter() bool {
	return len(c.outer) > 0 && lexicon.HasOwnEndings(c.outer[0], c.phrase)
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

func (c *column) holdsOnly(is func(string) bool) bool {
	return !c.holds(func(text string) bool { return !is(text) })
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
