package homemade

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

func (c *column) isRound() bool {
	return c.isNamed("rep", "repeat", "repetition", "replicate", "trial", "trial number", "round", "iteration", "iter", "attempt", "sample", "run", "run id", "run number",
		"run idx", "run index", "run num", "trial id", "repeat index")
}

func (c *column) isClock() bool {
	return c.target.Name == reading.StartTime || c.target.Name == reading.EndTime
}

// namesLength is for the bare words that head a column of lengths.
func (c *column) namesLength() bool {
	return c.isNamed("input", "prompt", "in", "output", "out", "gen") && c.isCount() && c.largest >= 8
}

func (c *column) becomeOwnLabel(reason string) {
	const longest = 60
	name := c.name
	if len(name) > longest && len(c.outer) > 0 && strings.Contains(c.outer[0], " ") {
		name = c.own // what it stands under is a line of prose
	}
	c.becomeLabel(syntax.LabelName(name), reason)
}

// settleInPoints decides the role of each column that is no metric, where a row is a point's repeat.
func (s *sheet) settleInPoints() {
	for _, c := range s.columns {
		if !c.mapped {
			s.settleCount(c)
		}
	}
	for _, c := range s.columns {
		switch {
		case c.mapped:
		case c.isClock():
			c.leaveOut("a point needs no clock")
		case c.target.Name == schema.OutputTokens && c.figures == c.filled && c.largest == 0:
			c.leaveOut("it sets no limit")
		case c.isNamed("max concurrent requests") && s.find(func(other *column) bool { return other.isNamed("max concurrency", "request rate") }) != nil:
			c.leaveOut("beside the load that was asked for, it is the peak that was reached")
		case c.target.Kind == reading.ToNothing && c.namesModelFile() && s.of(schema.Model) == nil:
			c.becomeLabel(schema.Model, "nothing else names the model")
		case c.isNamed("system") && formats.EngineName(c.sample) != "":
			c.becomeLabel(schema.Engine, "its values are engines")
		case c.namesTests() && s.hasTarget(schema.OutputTPS):
			c.becomeLabel("test", "it names the tests")
		case c.target.Kind == reading.ToNothing && c.filled > 0:
			s.settleUnknown(c)
		}
	}
	for _, length := range []string{reading.InputLength, reading.OutputLength} {
		for _, c := range s.byName() {
			if !c.mapped && c.target.Name == length {
				s.settleLength(c)
			}
		}
	}
	s.labelWhatTellsRowsApart()
	s.labelRowNames()
}

func (s *sheet) settleCount(c *column) {
	failed, outcome := s.of(reading.Failed), s.outcome(c)
	switch {
	case c.target.Name == reading.Executions && s.round != "":
		c.leaveOut("each round is a row of its own")
	case c.target.Name == reading.Executions && len(c.distinct) > 1 && len(c.distinct) == c.filled && c.largest > manyRounds && c.isSwept():
		c.leaveOut("") // it is what the rows vary, such as how often a prompt's text is repeated
	case c.isNamed("success") && c.unit == "%" && c.hasOneUnit():
		c.become(reading.FigureTarget(reading.SuccessRate, "%"), byName)
	case c.isNamed("run id", "run number"), c.isNamed("run") && strings.Trim(strings.ToLower(c.sample), "run #-_0123456789") == "":
		c.become(reading.Target{Kind: reading.ToRun}, byName)
	case outcome != "":
		c.becomeOutcome(outcome, "it says whether a run failed")
	case c.ending().Side == lexicon.Failure && !c.hasNumbers():
		c.withdraw("") // an error's text is no setting
	case c.isNamed("ok", "success") && c.isCount() && c.largest > 1:
		c.becomeFigure(reading.Succeeded, byName)
	case c.isNamed("fail", "err") && c.isCount() && s.find(func(ok *column) bool { return ok.isNamed("ok", "success") && ok.isCount() }) != nil:
		c.becomeFigure(reading.Failed, byName)
	case c.isNamed("total", "samples", "count", "num samples") && c.isCount() && s.of(reading.Requests) == nil && failed != nil && slices.Equal(failed.outer, c.outer):
		c.become(reading.FigureTarget(reading.Requests, ""), "failures are counted beside it")
		if failed.largest > c.largest {
			c.becomeFigure(reading.Succeeded, "more failures are counted beside it")
		}
	case c.target.Name == reading.SuccessRate && c.largest > 1 && c.target.Unit == "":
		c.target.Unit, c.reason = "%", "a share cannot pass 1"
	case c.target.Name == schema.ErrorRate && c.largest > 1 && c.unit == "" && c.meaning.Unit != "%" && failed != nil && s.of(reading.Requests, reading.Succeeded) != nil:
		c.leaveOut("it repeats the count of failures")
	case c.target.Name == schema.ErrorRate && c.largest > 1 && c.target.Unit == schema.UnitShare:
		c.target.Unit = "" // its name is the catalogue's, but its values are no shares
	}
}

// settleLength tells a length that was asked for from one that was measured. A measured one pairs with its like within a margin.
func (s *sheet) settleLength(c *column) {
	_, jitters := c.steps()
	averaged := c.meaning.Statistic != "" || c.fractional
	setUps := lists.Where(s.labels(), func(c *column) bool { return c.target.Name == schema.Model || c.target.Name == schema.Engine })
	switch counted := s.of(reading.Succeeded, reading.Requests) != nil; {
	case c.target.Name == reading.InputLength && averaged && counted:
		c.reason = "it is a mean over the requests"
	case c.target.Name == reading.InputLength:
		c.measured = averaged || (jitters && !c.recurs()) || !c.isNamed("input tokens", "n prompt")
		c.measured = c.measured && !slices.ContainsFunc(c.outer, lexicon.HoldsSettings)
		c.becomeLabel(schema.InputTokens, byName)
	case averaged || jitters || c.filled < 2:
	case c.isNamed("output tokens", "n gen") && (len(c.distinct) == 1 || c.recurs() || c.filled > 2 && s.variesWithin(c, setUps)):
		c.becomeLabel(schema.OutputTokens, "it is swept, or the same throughout")
	case (c.recurs() || len(c.distinct) > 2) && s.variesWithin(c, s.labels()):
		c.becomeLabel(schema.OutputTokens, "nothing else tells some rows apart")
	}
}

// couldBeLabel is false for prose, for dates, and for what differs between repeats.
func (c *column) couldBeLabel() bool {
	return c.filled > 0 && c.longest <= reading.LongestLabel && !reading.IsIncidental(c.name) && syntax.LabelName(c.name) != "" &&
		syntax.FormatTime(c.sample) == "" && clockPattern().FindString(c.sample) != c.sample
}

// settleUnknown makes a label of short text, and of numbers that are named as settings are.
func (s *sheet) settleUnknown(c *column) {
	switch {
	case strings.HasPrefix(c.reason, unplaced) && c.meaning.Unit != "", strings.HasPrefix(c.reason, "it repeats") && c.fractional:
	case s.amidProse && c.isCount() && c.isSwept() && lexicon.NamesSetting(c.own):
		c.becomeOwnLabel("it is named like a setting, and is swept")
	case s.amidProse, strings.HasPrefix(c.sample, "±"), s.isPrinted() && s.columns[0].isVariant && c.isTurned && !lexicon.NamesSetting(c.own), len(c.outer) > 0 && c.meaning.Derived && c.figures == 0 && syntax.NamesMetric(c.outer[0]):
		c.leaveOut("")
	case (c.isNamed("") || len(s.around) > 0 && c.own == s.around[0]) && c.figures == 0 && c.longest <= reading.LongestLabel:
		c.becomeLabel("row", "it names the rows")
	case c.isNamed("prefill", "decode") && c.isCount() && c.recurs():
		c.becomeOwnLabel("it counts a phase's workers or tokens, and is swept")
	case c.isNamed("temp") && c.isNumeric() && c.withUnit == 0 && c.largest <= 2:
		c.becomeOwnLabel("so low a temperature is the sampler's")
	case c.namesRows(), c.namesCases(), c.isNamedAxis():
		c.becomeOwnLabel("it names the rows")
	case !c.couldBeLabel() || c.meaning.Dimension() != "" && c.hasNumbers() && !lexicon.NamesSetting(c.own):
		c.leaveOut("")
	case c.isVerdict() || (lexicon.NamesOutcome(c.own) && (c.hasNumbers() || c.meaning.Derived)) || (c.meaning.Derived && c.figures == 0 && c.hasNumbers() && !lexicon.NamesSetting(c.own)):
		c.leaveOut("")
	case c.holdsDigests() && syntax.ContainsAny(c.phrase, "config", "setting", "param", "args", "model", "weights", "image", "build", "binary"):
		c.isSetting, c.reason = true, "it holds digests of a set-up, which only keep apart rows that differ in nothing else"
	case c.holdsDigests():
		c.withdraw("it holds digests, which another run may not share")
	case c.holdsOnly(isDeepPath):
		c.isSetting, c.reason = true, "it holds paths, which only keep apart rows that differ in nothing else"
	case c.figures == 0 && c.index > 0 && c.holdsSentences():
		c.isSetting, c.reason = true, "it holds sentences, which only keep apart rows that differ in nothing else"
	case c.holdsMeasurements() && !lexicon.NamesSetting(c.own):
		c.isSetting, c.reason = true, "it holds measurements, which only keep apart rows that differ in nothing else"
	case c.mayBeOutcome():
		c.showsOutcome = true
		c.isSetting, c.reason = true, "it may be an outcome, and only keeps apart rows that differ in nothing else"
	case c.figures == 0 && !c.isDecorated() && !lexicon.NamesOutcome(strings.Join(c.outer, " ")):
		c.becomeOwnLabel("it holds short text")
	case !lexicon.NamesSetting(c.own) || c.isUnderOutcome() || c.withUnit > 0:
		c.leaveOut("")
	case c.longest > len("1,048,576") || c.hasFineValues() || c.isCountedInRun():
		c.showsOutcome = true
		c.leaveOut("")
	default:
		c.becomeOwnLabel("it is named like a setting")
	}
}

func isDeepPath(text string) bool {
	return strings.HasPrefix(text, "/") && strings.Count(text, "/") >= 3
}

func (c *column) holdsDigests() bool {
	return c.holdsOnly(isDigest) && !schema.IsVersion(syntax.LabelName(c.name))
}

func isDigest(text string) bool {
	const shortest = 32
	return len(text) >= shortest && filename.IsIdentifier(strings.TrimPrefix(text, "sha256:"))
}

// holdsMeasurements reports whether a column of text has a price, a share, a fraction or a clock in each cell, and no two alike.
func (c *column) holdsMeasurements() bool {
	for text := range c.distinct {
		if !measuredPattern().MatchString(text) {
			return false
		}
	}
	return c.figures == 0 && c.index > 0 && !c.recurs() && (len(c.distinct) > 1 || strings.ContainsAny(c.sample, "$%°"))
}

// mayBeOutcome reports whether a column says yes or no, and is not named as a switch is.
func (c *column) mayBeOutcome() bool { return c.isFlag() && !lexicon.NamesSwitch(c.own) }

// isFlag reports whether every cell only says yes or no.
func (c *column) isFlag() bool {
	for text := range c.distinct {
		if answer, _, _ := strings.Cut(text, " ("); !lexicon.IsOneOf(strings.ToLower(answer), " true false yes no ") && !syntax.ContainsAny(text, "✅", "❌", "✓", "✗", "⚠") {
			return false
		}
	}
	return c.filled > 0
}

// isCountedInRun reports whether a column has many whole numbers that lie close together at no even spacing, as counts of steps taken do.
func (c *column) isCountedInRun() bool {
	const fewest = 5
	steps, _ := c.steps()
	isSurelySet := c.isNamed("budget", "token budget", "thinking budget")
	return !isSurelySet && c.isCount() && len(c.distinct) >= fewest && 2*steps < len(c.distinct) && !c.recurs() && !c.isLadder() && !c.isEvenlySpaced()
}

// hasFineValues reports whether a column has a fraction such as 1.87 or 90.6, finer than anyone sets an option.
func (c *column) hasFineValues() bool {
	return c.fractional && slices.ContainsFunc(c.values(), func(value float64) bool {
		if value < 1.5 {
			return !isMultiple(value, 0.001)
		}
		return !isMultiple(value, 0.5)
	})
}

func isMultiple(value, step float64) bool { return isNear(value/step, math.Round(value/step), 1e-6) }

func (c *column) holdsSentences() bool {
	sentences := lists.Count(slices.Collect(maps.Keys(c.distinct)), lexicon.IsSentence)
	return 2*sentences >= len(c.distinct) && !lexicon.AnyIsOneOf(strings.Fields(c.phrase), " config configuration setup workload profile conditions case ")
}

// isUnderOutcome reports whether the keys above a field make it a result, as "scores" and "by_task" do.
func (c *column) isUnderOutcome() bool {
	keys := strings.Join(c.outer, " ")
	return lexicon.NamesOutcome(keys) || c.fractional && (syntax.StatisticOf(c.phrase) != "" || syntax.NamesMetric(keys)) || lexicon.AnyIsOneOf(syntax.WordsOf(keys), " by per scores counts distribution histogram buckets ")
}

func (c *column) namesModelFile() bool {
	return c.isNamed("model path", "model dir", "model file", "model repo", "model tag", "served model name") && c.filled > 0 && c.figures == 0 && len(c.distinct) == 1
}

func (c *column) namesRows() bool {
	return c.isNamed("run", "run name", "name", "test name") && c.withUnit == 0
}

// namesTests reports whether most cells are such as "pp512" and "tg128".
func (c *column) namesTests() bool {
	if c.figures > 0 || c.isVariant {
		return false
	}
	tests := 0
	for text, times := range c.distinct {
		if rest, test := lexicon.CutTest(text); test != "" && (rest == "" || strings.Contains(rest, "=") && strings.HasPrefix(text, test[:2])) {
			tests += times
		}
	}
	return 2*tests > c.filled
}

// isVerdict matters since a verdict, as a label, would keep a point that got worse from its counterpart.
func (c *column) isVerdict() bool {
	sample := strings.ToLower(c.sample)
	if c.index > 0 && c.figures == 0 && lexicon.AnyIsOneOf(strings.Fields(c.phrase), lexicon.RemarkWords+"slo sla failed better best leader fastest ") {
		return true
	}
	if lexicon.AnyIsOneOf(strings.Fields(c.phrase), " finish stop done ") && c.figures == 0 {
		return true
	}
	if lexicon.AnyIsOneOf(strings.Fields(c.phrase), " sla slo pass passes passed success completed valid correct stable match truncated ") && lexicon.IsOneOf(sample, " true false yes no ") {
		return true
	}
	return lexicon.IsOneOf(sample[strings.LastIndexByte(sample, ' ')+1:], " pass passed fail failed ok ") || (syntax.ContainsAny(sample, "✅", "❌", "✓", "✗", "⭐") && !lexicon.NamesSetting(c.own) && len(c.distinct) < 2)
}

// isDecorated reports whether text is only a measurement with more to it: "1.5x", "3/3", "81W + 86W", a long list of numbers, or a tally.
func (c *column) isDecorated() bool {
	const mostListed = 8
	digits, rest := syntax.CutNumber(c.sample)
	_, isFraction := cutFraction(c.sample)
	if series, isList := strings.CutPrefix(c.sample, "["); isList && strings.Count(series, ",") > mostListed && syntax.IsDigit(series[0]) {
		return true
	}
	if c.holdsTallies() {
		return true
	}
	return digits != "" && !lexicon.NamesSetting(c.own) && !strings.Contains(c.phrase, "tokens") &&
		(rest == "x" || rest == "×" || isFraction || syntax.ContainsAny(rest, "%", "W +", "iB", "Hz", "tok/s", "t/s"))
}

// holdsTallies reports whether each cell is an object that counts how often numbers came up.
func (c *column) holdsTallies() bool {
	keys := strings.TrimLeft(c.sample, `{"' `)
	if !strings.HasPrefix(c.sample, "{") || keys == "" || !syntax.IsDigit(keys[0]) {
		return false
	}
	return !lexicon.NamesSetting(c.own) || c.meaning.Derived || strings.Contains(c.phrase, "dist")
}

// namesCases reports whether a column that is named like a text or a path holds
// only the names of the cases that were tried, as "prompt" may hold short and long.
func (c *column) namesCases() bool {
	words := syntax.WordsOf(c.name)
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == "prompt" || word == "output" || (words[0] == "model" && (word == "path" || word == "file"))
	})
	return len(others) < len(words) && !reading.IsIncidental(strings.Join(others, " ")) && !lexicon.NamesOutcome(c.own) &&
		len(c.distinct) > 1 && c.figures == 0 && !c.prose && c.longest <= reading.LongestLabel
}

// settleAsExported reads the CSV that tokgate itself writes, whose labels stand before its run_id.
func (s *sheet) settleAsExported() bool {
	runs := slices.IndexFunc(s.columns, func(c *column) bool { return c.name == "run_id" })
	if runs < 0 || runs+1 == len(s.columns) || s.columns[runs+1].name != "round" || s.of(reading.TotalInput, reading.Succeeded) == nil &&
		!slices.ContainsFunc(s.columns, func(c *column) bool { return c.name == "total_input_tokens" }) {
		return false
	}
	for i, c := range s.columns {
		switch {
		case c.mapped:
		case i < runs:
			c.variant = ""
			c.becomeLabel(c.name, "tokgate wrote it as a label")
		case c.meaning.Exact == "" && c.isNumeric() && !c.isNamed("round", "run id", "duration s"):
			c.leaveOut(unplaced + ", unless a mapping declares it")
		default:
			s.settleCount(c)
		}
	}
	return true
}
