package ingest

import (
	"maps"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// measures reports whether a column holds figures by which serving can be judged.
func (c *column) measures() bool {
	metric, _ := schema.Lookup(c.target.name)
	return c.target.kind == toFigure && metric.Better != 0 && metric.Family != schema.ErrorRate && (c.hasNumbers() || c.mapped)
}

func (s *survey) measures() bool { return slices.ContainsFunc(s.columns, (*column).measures) }

func (s *survey) has(name string) bool {
	return slices.ContainsFunc(s.columns, func(c *column) bool { return c.target.kind == toFigure && c.target.name == name })
}

func (c *column) isNamed(phrases ...string) bool { return slices.Contains(phrases, phraseOf(c.name)) }

func (c *column) isRound() bool {
	return c.isNamed("rep", "repeat", "repetition", "trial", "round", "iteration", "iter", "attempt", "sample", "run", "run id", "run number")
}

// isOnlyOfPoints reports whether a column holds a statistic, a count or an aggregate, which no single request has.
func (c *column) isOnlyOfPoints() bool {
	family, statistic := schema.SplitMetric(c.target.name)
	switch family {
	case requests, executions, totalOutput, schema.RequestRPS, schema.ErrorRate, successRate:
		return true
	case succeeded:
		return len(c.distinct) > 0 && !c.distinct["1"]
	}
	return c.isList || statistic != "" || containsFold(c.name, "agg")
}

func (c *column) isLength() bool {
	return c.target.name == inputLength || c.target.name == outputLength
}

func (c *column) isClock() bool { return c.target.name == startTime || c.target.name == endTime }

// holdsRequests tells rows of single requests from rows of points: requests have
// ids, times or odd lengths of their own, or come in numbers under the same settings.
func (s *survey) holdsRequests() bool {
	labelled, possible := 1, 1 // how many groups the labels make at least, and all that could be settings at most
	var timed, marked, rated bool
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
		case name == startTime || name == decodeTime || (c.isLength() && c.unround):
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

// settle decides the columns whose names alone do not.
func (s *survey) settle(areRequests bool) {
	firstMeasure := slices.IndexFunc(s.columns, func(c *column) bool { return c.measures() && !c.isNamed("qps", "rps") })
	labels := s.exportedLabels()
	for i, c := range s.columns {
		if c.mapped {
			continue
		}
		if u, _ := lookupUnit(c.unit); c.target == figureTarget(schema.OutputTPS, "") && u.dimension == schema.UnitRequestsPerSecond {
			c.target = figureTarget(schema.RequestRPS, "")
		}
		switch {
		case i < labels && !areRequests:
			c.target = c.asLabel()
		case areRequests:
			c.settleInRequests(s)
		default:
			c.settleInPoints(i < firstMeasure, s)
		}
		// A doubt about a duration or the memory is not worth refusing the file.
		if c.lacksUnit() && !c.measures() && c.target.name != schema.ErrorRate && (c.target.name != decodeTime || !areRequests) {
			c.target = target{}
		}
	}
}

// exportedLabels is how many columns are labels in a CSV that tokgate wrote, and 0 in any other.
func (s *survey) exportedLabels() int {
	if at := slices.Index(s.columns, s.byName["run_id"]); at >= 0 && at+1 == slices.Index(s.columns, s.byName["round"]) {
		return at
	}
	return 0
}

func (c *column) asLabel() target { return target{kind: toLabel, name: labelName(c.name)} }

const longestLabel = 100

// couldBeLabel is false for prose, for dates, and for what differs between repeats.
func (c *column) couldBeLabel() bool {
	return c.filled > 0 && c.longest <= longestLabel && !isIncidental(c.name) && labelName(c.name) != "" && formatTime(c.sample) == ""
}

// settleInPoints goes by custom: settings stand to the left of measurements.
func (c *column) settleInPoints(onTheLeft bool, s *survey) {
	isMean := slices.ContainsFunc(wordsOf(c.name), func(word string) bool { return statisticOf(word) != "" })
	rivalled := func(other *column) bool { return other != c && other.target.name == schema.RequestRPS }
	switch name := c.target.name; {
	case c.isNamed("qps", "rps") && (onTheLeft || slices.ContainsFunc(s.columns, rivalled)):
		c.target = target{kind: toLabel, name: schema.Rate}
	case c.isNamed("run id", "run number"), c.isNamed("run") && strings.Trim(strings.ToLower(c.sample), "run #-_0123456789") == "":
		c.target = target{kind: toRun}
	case c.isNamed("run", "run name", "name", "test name"):
		c.target = c.asLabel()
	case name == inputLength && isMean && c.unround && (s.has(succeeded) || s.has(requests)):
	case name == inputLength:
		c.target, c.rough = target{kind: toLabel, name: schema.InputTokens}, c.unround
	case name == outputLength && onTheLeft && !c.unround && !c.isNamed("eval count"):
		c.target = target{kind: toLabel, name: schema.OutputTokens}
	case name == successRate && c.aboveOne && c.target.unit == "":
		c.target.unit = "%"
	case name == schema.ErrorRate && c.aboveOne && c.target.unit == schema.UnitShare:
		c.target.unit = "" // its name is the catalogue's, but its values are no shares
	case c.isNamed("status") && slices.ContainsFunc(slices.Collect(maps.Keys(c.distinct)), isFailure):
		c.target = target{kind: toOutcome, name: "status"}
	case c.isNamed("ok", "success") && c.isCount():
		c.target = figureTarget(succeeded, "")
	case c.isNamed("total", "samples", "count") && c.isCount() && s.has(failed) && !s.has(requests):
		c.target = figureTarget(requests, "")
	case c.target.kind == toNothing && onTheLeft && c.namesCases():
		c.target = c.asLabel()
	case c.isClock(), name == outputLength && !isMean: // it may as well be a total
		c.target = target{}
	case c.target.kind == toNothing && c.couldBeLabel() && c.isSetting(onTheLeft):
		c.target = c.asLabel()
	}
}

func (c *column) isCount() bool {
	return c.aboveOne && !c.fractional && c.withUnit == 0 && c.figures == c.filled
}

// namesCases reports whether a column that is named like a text or a path holds
// only the names of the cases that were tried, as "prompt" may hold short and long.
func (c *column) namesCases() bool {
	words := wordsOf(c.name)
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == "prompt" || word == "output" || (words[0] == "model" && (word == "path" || word == "file"))
	})
	return len(others) < len(words) && !isIncidental(strings.Join(others, " ")) &&
		len(c.distinct) > 1 && c.figures == 0 && !c.prose && c.longest <= longestLabel
}

// isSetting decides about a column whose name is not known.
func (c *column) isSetting(onTheLeft bool) bool {
	const longestFraction = len("0.95")
	switch {
	case !c.hasNumbers():
		// As a label, a verdict would keep a point that got worse from its counterpart.
		sample := strings.ToLower(c.sample)
		isVerdict := slices.Contains([]string{"pass", "passed", "fail", "failed", "ok", "✅", "❌", "✓", "✗"}, sample)
		if c.isNamed("sla", "slo", "pass", "meets sla", "meets slo") {
			return !isVerdict && !slices.Contains([]string{"true", "false", "yes", "no"}, sample)
		}
		return onTheLeft || !isVerdict
	case looksMeasured(strings.ReplaceAll(strings.ToLower(c.name), "tokens", "")) || c.withUnit > 0:
		return false
	}
	// Nobody sets a time to 2622 ms.
	_, stated := cutUnit(wordsOf(c.name))
	if u, _ := lookupUnit(stated); u.dimension == schema.UnitMilliseconds && c.unround && c.longest >= len("2622") {
		return false
	}
	return looksLikeSetting(c.name) || (onTheLeft && (!c.fractional || c.longest <= longestFraction))
}

func (c *column) mayTellRowsApart() bool {
	return c.target.kind == toNothing && !c.mapped && len(c.distinct) > 1 && c.figures == c.filled && !c.fractional && !c.unround && !c.distinct["0"] &&
		c.couldBeLabel() && c.isSetting(true) && recogniseFigure(c.name).kind == toNothing && !containsAny(strings.ToLower(c.name), "total", "peak", "used")
}

func (c *column) settleInRequests(s *survey) {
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
	case name == duration && !s.has(schema.E2E):
		c.target = figureTarget(schema.E2E, c.target.unit)
	case name == schema.InputTokens && !asked:
		c.target = figureTarget(inputLength, "")
	case name == schema.OutputTokens && !asked:
		c.target = figureTarget(outputLength, "")
	case name == inputLength && asked && len(c.distinct) > 1:
		c.target = target{kind: toLabel, name: schema.InputTokens}
	case c.target.kind == toNothing && formatTime(c.sample) != "":
		c.target = recogniseFigure(c.name)
	case c.target.kind == toNothing && few && c.couldBeLabel() && c.isSetting(false):
		c.target = c.asLabel()
	}
	if c.isClock() && c.target.unit == "" && formatTime(c.sample) == "" {
		c.target = target{} // a clock in an unknown unit only costs the throughput
	}
}

func (c *column) lacksUnit() bool {
	needed := c.target.dimension == schema.UnitMilliseconds || c.target.dimension == memory || (!c.mapped && c.target.name == schema.OutputTPS) ||
		(c.target.name == schema.ErrorRate && c.aboveOne)
	return needed && !c.isClock() && c.target.unit == "" && c.unit == "" && c.hasNumbers()
}
