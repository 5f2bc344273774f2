package ingest

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// isOnlyOfPoints reports whether a column holds a statistic, a count or an aggregate, which no single request has.
func (c *column) isOnlyOfPoints() bool {
	family, statistic := schema.SplitMetric(c.target.name)
	switch family {
	case requests, executions, totalOutput, schema.RequestRPS, schema.ErrorRate, successRate:
		return true
	case succeeded:
		return len(c.distinct) > 0 && !c.distinct["1"]
	}
	return c.isList || (statistic != "" && family != schema.ITL) || containsFold(c.name, "agg")
}

// isLadder reports whether a column of lengths goes up in wide steps, as those of a sweep do even where they were measured.
func (c *column) isLadder() bool {
	const mostValues, fewestSteps, sameRung, nextRung, span = 100, 2, 1.05, 1.2, 4
	if c == nil || len(c.distinct) > mostValues {
		return false
	}
	var lengths []float64
	for text := range c.distinct {
		f, _ := parseFigure(text, markPoint)
		lengths = append(lengths, f.value)
	}
	slices.Sort(lengths)
	steps, rung := 0, at(lengths, 0)
	for _, length := range lengths {
		if length >= nextRung*rung {
			steps, rung = steps+1, length
		} else if length > sameRung*rung {
			return false
		}
	}
	return steps >= fewestSteps && rung >= max(span*lengths[0], 500)
}

// holdsRequests tells rows of single requests from rows of points: requests have
// ids, times or odd lengths of their own, or come in numbers under the same settings.
func (s *survey) holdsRequests() bool {
	labelled, possible := 1, 1 // how many groups the labels make at least, and all that could be settings at most
	var timed, marked, rated bool
	swept := s.ofFamily(inputLength).isLadder()
	for _, c := range s.columns {
		values := max(len(c.distinct), 1)
		switch name := c.target.name; {
		case c.target.kind == toLabel:
			labelled = max(labelled, values)
		case c.isNamed("request id", "req id", "request", "request index", "request idx", "req", "prompt id", "question id"):
			marked = true
		case c.isRound() && !marked:
			labelled = min(labelled*values, s.rows)
		case c.target.kind != toFigure:
			if c.couldBeLabel() && (c.figures == 0 || looksLikeSetting(c.name)) {
				possible = min(possible*values, s.rows)
			}
		case c.isOnlyOfPoints():
			return false
		case name == startTime || (!swept && (name == decodeTime || (c.isLength() && c.unround))):
			marked = true
		case c.isLength():
			possible = min(possible*values, s.rows)
		case name == schema.TTFT || name == schema.E2E || name == duration:
			timed = true
		case name == schema.OutputTPS || name == schema.TotalTPS:
			rated = true
		}
	}
	switch {
	case marked:
		return timed && s.rows >= 2*labelled
	case rated:
		return timed && s.rows/labelled >= 20*possible
	}
	return timed && s.rows/labelled >= 5*possible
}

func (c *column) settleInRequests(onTheLeft bool, s *survey) {
	few := len(c.distinct) <= max(s.rows/3, 1) && len(c.distinct) < mostDistinct
	asked := few && !c.unround
	switch name := c.target.name; {
	case c.isNamed("error", "errors", "error code", "error msg", "error message", "failed", "is error"):
		c.target = target{kind: toOutcome, name: "error"}
	case c.isNamed("success", "ok", "succeeded", "successful", "status", "status code", "http status"):
		c.target = target{kind: toOutcome, name: "success"}
	case c.isRound() && few:
		c.target = target{kind: toRun}
	case name == schema.OutputTPS:
		c.target.name = schema.RequestTPS
	case strings.HasPrefix(name, schema.ITL+"."): // of one request's gaps, whose mean is its TPOT
		if c.target.name = schema.TPOT; name != schema.ITL+".mean" || slices.ContainsFunc(s.columns, func(other *column) bool {
			return other != c && other.target.name == schema.TPOT
		}) {
			c.target = target{}
		}
	case name == duration && !s.has(schema.E2E):
		c.target = figureTarget(schema.E2E, c.target.unit)
	case (name == inputLength || name == schema.InputTokens) && !s.has(startTime) && c.isLadder():
		c.target, c.rough = target{kind: toLabel, name: schema.InputTokens}, c.unround
	case name == schema.InputTokens && !asked:
		c.target = figureTarget(inputLength, "")
	case name == schema.OutputTokens && !asked:
		c.target = figureTarget(outputLength, "")
	case name == inputLength && asked && len(c.distinct) > 1:
		c.target = target{kind: toLabel, name: schema.InputTokens}
	case c.target.kind == toNothing && formatTime(c.sample) != "":
		c.target = recogniseFigure(c.name)
	case c.target.kind == toNothing && few && c.couldBeLabel() && c.isSetting(onTheLeft && asked && !c.numbersSenders(s)):
		c.target = c.asLabel()
	}
	if c.isClock() && c.target.unit == "" && formatTime(c.sample) == "" {
		c.target = target{} // a clock in an unknown unit only costs the throughput
	}
}

// numbersSenders reports whether a column may only say which client sent a request, or when.
func (c *column) numbersSenders(s *survey) bool {
	return c.figures == 0 || s.has(startTime) || containsAny(strings.ToLower(c.name), "req", "worker", "client", "session", "conv", "thread", "slot", "seq", "wave")
}
