package ingest

import (
	"fmt"
	"slices"
	"strconv"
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

// holdsRequests tells rows of single requests from rows of points. Only points have statistics, counts and
// aggregates; only requests have ids and times of their own, or come in numbers under the same labels.
func (s *survey) holdsRequests() bool {
	groups, timed, marked, rated := 1, false, false, false
	for _, c := range s.columns {
		family, statistic := schema.SplitMetric(c.target.name)
		switch {
		case c.target.kind == toLabel:
			groups = max(groups, len(c.distinct))
		case c.isNamed("request id", "req id", "request", "request index", "request idx", "req", "prompt id", "question id"):
			marked = true
		case c.isRound() && !marked:
			groups = max(groups, min(len(c.distinct)*groups, s.rows))
		case c.target.kind != toFigure:
		case c.isList || statistic != "" || slices.Contains([]string{requests, executions, totalOutput, schema.RequestRPS, schema.ErrorRate}, family),
			family == succeeded && len(c.distinct) > 0 && !c.distinct["1"], containsFold(c.name, "agg"):
			return false
		case family == startTime || family == decodeTime || ((family == inputLength || family == outputLength) && c.unround):
			marked = true
		case family == schema.TTFT || family == schema.E2E || family == duration:
			timed = true
		case family == schema.OutputTPS || family == schema.TotalTPS:
			rated = true
		}
	}
	if !timed || s.rows < 2 {
		return false
	}
	if marked {
		return s.rows >= 2*groups
	}
	for _, c := range s.columns {
		if c.target.name == inputLength || c.target.name == outputLength || (c.target.kind == toNothing && (c.figures == 0 || looksLikeSetting(c.name)) && !isIncidental(c.name)) {
			groups *= max(len(c.distinct), 1)
			groups = min(groups, s.rows)
		}
	}
	return s.rows >= 5*groups && (!rated || s.rows >= 20*groups)
}

// settle decides the columns whose names alone do not.
func (s *survey) settle(areRequests bool) {
	firstMeasure := slices.IndexFunc(s.columns, func(c *column) bool { return c.measures() && !c.isNamed("qps", "rps") })
	for i, c := range s.columns {
		switch {
		case c.mapped:
		case areRequests:
			c.settleInRequests(s)
		default:
			c.settleInPoints(i < firstMeasure, s)
		}
		if u, _ := lookupUnit(c.unit); !c.mapped && c.target.name == schema.OutputTPS && c.target.unit == "" && u.dimension == schema.UnitRequestsPerSecond {
			c.target = figureTarget(schema.RequestRPS, "")
		}
		if c.lacksUnit() && !c.measures() && !c.mapped && c.target.name != startTime && c.target.name != endTime && (c.target.name != decodeTime || !areRequests) {
			c.target = target{}
		}
	}
}

func (c *column) asLabel() target { return target{kind: toLabel, name: labelName(c.name)} }

// couldBeLabel is false for prose, for numbers with a remark, and for what differs between repeats.
func (c *column) couldBeLabel() bool {
	const longest = 100
	return c.filled > 0 && c.longest <= longest && !isIncidental(c.name) && labelName(c.name) != "" && formatTime(c.sample) == ""
}

// settleInPoints goes by custom: settings stand to the left of measurements.
func (c *column) settleInPoints(onTheLeft bool, s *survey) {
	switch name := c.target.name; {
	case c.isNamed("qps", "rps") && (onTheLeft || slices.ContainsFunc(s.columns, func(o *column) bool { return o != c && o.target.name == schema.RequestRPS })):
		c.target = target{kind: toLabel, name: schema.Rate}
	case c.isNamed("run id", "run number"), c.isNamed("run") && strings.Trim(strings.ToLower(c.sample), "run #-_0123456789") == "":
		c.target = target{kind: toRun}
	case c.isNamed("run", "run name", "name", "test name"):
		c.target = c.asLabel()
	case (name == startTime || name == endTime) && c.target.kind == toFigure:
		c.target = target{}
	case name == inputLength && !(s.has(succeeded) || s.has(requests)) || name == inputLength && !c.unround:
		c.target = target{kind: toLabel, name: schema.InputTokens}
	case name == outputLength && onTheLeft && !c.unround:
		c.target = target{kind: toLabel, name: schema.OutputTokens}
	case (name == inputLength || name == outputLength) && !slices.ContainsFunc(wordsOf(c.name), func(word string) bool { return statisticOf(word) != "" }):
		if c.target = (target{}); name == inputLength {
			c.target = target{kind: toLabel, name: schema.InputTokens}
		}
	case c.target.kind != toNothing || !c.couldBeLabel():
	case looksLikeSetting(c.name) && !looksMeasured(strings.ReplaceAll(strings.ToLower(c.name), "tokens", "")),
		!c.hasNumbers(), onTheLeft && c.withUnit == 0 && (c.figures < c.filled || !looksMeasured(c.name)) && !(c.fractional && c.longest > 4):
		c.target = c.asLabel()
	}
}

func (c *column) settleInRequests(s *survey) {
	few := len(c.distinct) <= max(s.rows/3, 1) && len(c.distinct) < mostDistinct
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
	case c.target.kind == toLabel && name == schema.InputTokens && (!few || c.unround):
		c.target = figureTarget(inputLength, "")
	case c.target.kind == toLabel && name == schema.OutputTokens && (!few || c.unround):
		c.target = figureTarget(outputLength, "")
	case name == inputLength && few && !c.unround && len(c.distinct) > 1:
		c.target = target{kind: toLabel, name: schema.InputTokens}
	case c.isNamed("start", "start time", "started at", "end", "end time", "finished at") && c.figures == 0:
		c.target = recogniseFigure(c.name)
	case c.target.kind == toNothing && few && c.couldBeLabel() && (!c.hasNumbers() || looksLikeSetting(c.name)):
		c.target = c.asLabel()
	}
	if isClock := c.target.name == startTime || c.target.name == endTime; isClock && c.target.unit == "" && formatTime(c.sample) == "" {
		c.target = target{} // a clock in an unknown unit only costs the throughput
	}
}

func (c *column) lacksUnit() bool {
	needed := c.target.dimension == schema.UnitMilliseconds || c.target.dimension == memory || (!c.mapped && c.target.name == schema.OutputTPS)
	return c.target.kind == toFigure && needed && c.target.unit == "" && c.unit == "" && c.hasNumbers()
}

// doubts resolves columns that claim the same target where it can, and says what only the user can know.
func (s *survey) doubts() []string {
	var doubts []string
	claimed := map[string]*column{}
	byRank := slices.Clone(s.columns)
	rank := func(c *column) int {
		if c.mapped {
			return -1
		}
		return c.depth
	}
	slices.SortStableFunc(byRank, func(a, b *column) int { return rank(a) - rank(b) })
	for _, c := range byRank {
		key := c.target.name
		if metric, _ := schema.Lookup(key); metric.Distribution && metric.Statistic == "" {
			key += ".mean"
		}
		first := claimed[key]
		switch {
		case (c.target.kind != toFigure && c.target.kind != toLabel) || (c.filled == 0 && !c.isList):
		case first == nil:
			if claimed[key] = c; c.lacksUnit() && c.target.name != startTime && c.target.name != endTime {
				doubts = append(doubts, fmt.Sprintf("%q states no unit", c.name))
			}
		case c.target.kind == toLabel && c.checksum != first.checksum && labelName(c.name) != key:
			c.target = c.asLabel()
		case c.checksum != first.checksum && c.measures() && rank(c) == rank(first):
			doubts = append(doubts, fmt.Sprintf("%q and %q both read as %s", first.name, c.name, key))
			c.target = target{}
		default:
			c.target = target{}
		}
	}
	return doubts
}

// suggestMapping writes what has been recognised, for the user to correct.
func (s *survey) suggestMapping(areRequests bool) string {
	const most = 60
	rows := rowsArePoints
	if areRequests {
		rows = rowsAreRequests
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Save this as mapping.yaml, correct it, and add --mapping mapping.yaml:\n\nrows: %s\nfields:", rows)
	for i, c := range s.columns {
		name, to := abridge(c.name, 100), c.target.String()
		if strings.ContainsAny(name, ":#'\"[]{},&*!|>%@`?\\") || name != strings.Trim(name, " -") || name == "" {
			name = strconv.Quote(name)
		}
		switch {
		case c.lacksUnit() && c.target.name != startTime && c.target.name != endTime && c.target.name == schema.OutputTPS:
			to += " " + unitPlaceholder + "  # tok/s; or request_rps req/s"
		case c.lacksUnit() && c.target.name != startTime && c.target.name != endTime:
			to += " " + unitPlaceholder + "  # " + unitExamples(c.target.dimension)
		case to == "" && i >= most:
			continue
		case to == "":
			to = "ignore"
		}
		fmt.Fprintf(&text, "\n  %s: %s", name, to)
	}
	return text.String()
}
