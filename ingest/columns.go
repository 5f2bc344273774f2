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

func (c *column) namesStatistic() bool {
	return slices.ContainsFunc(wordsOf(c.name), func(word string) bool { return statisticOf(word) != "" })
}

func (c *column) isRound() bool {
	return c.isNamed("rep", "repeat", "repetition", "trial", "round", "iteration", "iter", "attempt", "sample", "run", "run id", "run number")
}

func (c *column) isLength() bool {
	return c.target.name == inputLength || c.target.name == outputLength
}

func (c *column) isClock() bool { return c.target.name == startTime || c.target.name == endTime }

// settle decides the columns whose names alone do not.
func (s *survey) settle(areRequests bool) {
	firstMeasure := slices.IndexFunc(s.columns, func(c *column) bool { return c.measures() && !c.isNamed("qps", "rps") })
	// Counts of outcomes are measured too, and so are the plain numbers that follow them.
	firstOutcome := slices.IndexFunc(s.columns, func(c *column) bool {
		return slices.Contains([]string{succeeded, failed, totalOutput}, c.target.name) && c.figures > 0
	})
	labels := s.exportedLabels()
	s.renameNVIDIALatency()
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
			c.settleInRequests(i < firstMeasure, s)
		default:
			isCount := firstOutcome >= 0 && i > firstOutcome && c.target.kind == toNothing && c.figures > 0 && !c.isNamed("qps", "rps")
			c.settleInPoints(i < firstMeasure && !isCount, s)
		}
		// A doubt about a duration or the memory is not worth refusing the file.
		if c.lacksUnit() && !c.measures() && c.target.name != schema.ErrorRate && (c.target.name != decodeTime || !areRequests) {
			c.target = target{}
		}
	}
}

// renameNVIDIALatency is for tables in the words of AIPerf and GenAI-Perf, whose inter-token latency is TPOT.
func (s *survey) renameNVIDIALatency() {
	says := func(c *column, phrase string) bool { return strings.Contains(phraseOf(c.name), phrase) }
	isITL := func(c *column) bool {
		return !c.mapped && strings.HasPrefix(c.target.name, schema.ITL) && says(c, "inter token latency")
	}
	if !slices.ContainsFunc(s.columns, isITL) || s.ofFamily(schema.TPOT) != nil ||
		!slices.ContainsFunc(s.columns, func(c *column) bool { return says(c, "request latency") || says(c, "throughput per user") }) {
		return
	}
	for _, c := range s.columns {
		if isITL(c) {
			c.target.name = strings.Replace(c.target.name, schema.ITL, schema.TPOT, 1)
		} else if !c.mapped && says(c, "throughput per user") {
			c.target.name = strings.Replace(c.target.name, schema.RequestTPS, schema.DecodeTPS, 1)
		}
	}
}

// ofFamily returns the first column with values for one of these labels, quantities or metric families, or nil.
func (s *survey) ofFamily(names ...string) *column {
	for _, c := range s.columns {
		if family, _ := schema.SplitMetric(c.target.name); c.filled > 0 && slices.Contains(names, family) {
			return c
		}
	}
	return nil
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
	isMean := c.namesStatistic()
	rivalled := func(other *column) bool { return other != c && other.target.name == schema.RequestRPS }
	switch name := c.target.name; {
	case c.isNamed("qps", "rps") && (onTheLeft || slices.ContainsFunc(s.columns, rivalled)):
		c.target = target{kind: toLabel, name: schema.Rate}
	case c.isNamed("run id", "run number"), c.isNamed("run") && strings.Trim(strings.ToLower(c.sample), "run #-_0123456789") == "":
		c.target = target{kind: toRun}
	case c.isNamed("c") && onTheLeft && c.figures == c.filled && finite(c.sample) <= 256 && !c.fractional && s.ofFamily(schema.Concurrency) == nil:
		c.target = target{kind: toLabel, name: schema.Concurrency} // a larger one is llama.cpp's context
	case c.isNamed("system") && engineName(c.sample) != "":
		c.target.name = schema.Engine
	case c.isNamed("run", "run name", "name", "test name") && c.withUnit == 0:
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

func (c *column) mayTellRowsApart(onTheLeft bool) bool {
	if c.target.kind != toNothing || c.mapped || len(c.distinct) < 2 {
		return false
	}
	if c.figures == 0 {
		return c.longest <= longestLabel && c.isNamed("file", "filename", "file name", "result file", "path", "dir", "description",
			"test id", "case id", "config id", "experiment id", "scenario id")
	}
	if c.figures != c.filled || !c.couldBeLabel() || recogniseFigure(c.name).kind != toNothing {
		return false
	}
	name := strings.ToLower(c.name)
	if u, _ := lookupUnit(c.unit); c.withUnit > 0 { // a limit, such as 250 W
		return (u.dimension == memory || u.dimension == power) && onTheLeft && !c.fractional && !c.unround
	}
	if c.fractional {
		// A share that someone chose is like 0.9 or 0.95, unless its name says that it is one.
		return !c.aboveOne && (containsAny(name, "memory_util", "memory-util", "mem_util", "fraction") || !c.uneven) && c.isSetting(true) &&
			!containsAny(name, "rate", "std", "cv", "err", "score", "acc", "hit", "usage", "loss", "cost", "speed", "effic")
	}
	return !c.unround && !c.distinct["0"] && c.isSetting(true) && !containsAny(name, "total", "peak", "used")
}

func (c *column) lacksUnit() bool {
	needed := c.target.dimension == schema.UnitMilliseconds || c.target.dimension == memory || (!c.mapped && c.target.name == schema.OutputTPS) ||
		(c.target.name == schema.ErrorRate && c.aboveOne)
	return needed && !c.isClock() && c.target.unit == "" && c.unit == "" && c.hasNumbers()
}
