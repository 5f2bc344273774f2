package homemade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// outcomeFigures each say how many requests failed.
var outcomeFigures = []string{reading.Failed, reading.Succeeded, schema.ErrorRate, reading.SuccessRate}

// dropOtherEndings leaves out the failures and successes of something else, and the error of a forecast.
func (s *sheet) dropOtherEndings() {
	hasForecast := s.of(reading.Requests, reading.Succeeded, reading.Failed) == nil && s.find(func(c *column) bool {
		isOfSpeed := c.meaning.IsTokenRate() || lexicon.IsOneOf(c.meaning.Subject, " speed ttft tpot itl latency ")
		return isOfSpeed && slices.ContainsFunc(strings.Fields(c.phrase), lexicon.IsForecast)
	}) != nil
	for _, c := range s.columns {
		switch {
		case c.mapped || !slices.Contains(outcomeFigures, c.target.Name):
		case c.isOfOtherMatter():
			c.meaning.Derived = true
			c.leaveOut(fmt.Sprintf("it is of %q, and not of the requests", c.outer[0]))
		case hasForecast && c.target.Name == schema.ErrorRate && strings.Contains(c.phrase, "err") && !strings.Contains(c.phrase, "rate"):
			c.meaning.Derived = true
			c.leaveOut("beside a forecast, it is how far that was off")
		}
	}
}

// addUpFailures leaves one count, or share, where failures are also given by kind.
func (s *sheet) addUpFailures() {
	for _, name := range []string{reading.Failed, schema.ErrorRate} {
		all := lists.Where(s.byName(), func(c *column) bool { return c.target.Name == name && c.figures > 0 && !c.mapped })
		hasWhole := slices.ContainsFunc(all, func(c *column) bool { return !c.isKindOfFailure() })
		for _, c := range all {
			if len(c.outer) > 0 && c.outer[0] == "timeouts" && !c.isNamed("count", "n") {
				c.leaveOut("it is a time limit")
			}
			if len(c.outer) > 0 && lexicon.Parse(c.outer[0]).OnServer && c.isKindOfFailure() && hasWhole {
				c.leaveOut("it is the server's count, and the client has its own")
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
// That column is taken to hold the kinds already, unless it is smaller than one of them or requests are left over.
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
		stated, parts, greatest := 0.0, 0.0, 0.0
		if whole != nil {
			stated = s.number(row, whole)
		}
		for _, kind := range kinds {
			parts += s.number(row, kind)
			greatest = max(greatest, s.number(row, kind))
		}
		areLeftOver := requests != nil && succeeded != nil && s.number(row, requests)-s.number(row, succeeded) == stated+parts
		if greatest > stated || parts > 0 && areLeftOver {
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
		(lexicon.AnyIsOneOf(strings.Fields(c.phrase), " failed failures errors timeouts crashes ooms ") || syntax.ContainsAny(c.phrase, "error runs", "timeout runs")) && !syntax.ContainsAny(c.phrase, "max", "limit", "allow", "threshold")
}

// namesRequest reports whether a row without figures still stands for a request: it has an id, and a place for a figure.
func (s *sheet) namesRequest(row syntax.Row) bool {
	id := s.find((*column).identifiesRequests)
	return id != nil && id.cell(row) != "" && (s.table != nil || s.find(func(c *column) bool { return c.measures() && c.cell(row) != "" }) != nil)
}
