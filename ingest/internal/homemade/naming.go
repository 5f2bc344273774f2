package homemade

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

const byName = "by its name"

// name gives a target to each column that a mapping, its own words or its surroundings make known.
func (s *sheet) name(mapping *reading.Mapping) {
	s.survey()
	for _, c := range s.columns {
		for _, key := range s.keysOf(c) {
			if !c.mapped {
				c.target, c.mapped = mapping.Target(key)
			}
		}
		if c.mapped {
			c.reason = "by the mapping"
		} else {
			c.meaning.Derived = c.meaning.Derived || s.isQuotient(c) || c.isShareOfPhase()
			if c.isNamed("tokens") && s.standsUnderPrefill(c) {
				c.meaning.Exact = reading.InputLength
			}
			c.nameByItself()
		}
	}
	s.settleVersions()
	s.settlePipeline()
	s.settleFirstColumn()
	s.settleAskedFigures()
	s.dropOtherEndings()
	s.settleFirstTokenClock()
	s.dropLongestLengths()
	s.dropStraysAmongStatistics()
	s.nameBySurroundings()
	s.nameByStatistics()
	s.nameByAggregate()
	s.nameByReplies()
	s.renameAsTools()
	s.nameByNeighbours()
	s.markBareNeighbours()
	s.dropAveragedColumns()
	s.dropRatios()
	s.findVariants()
}

// settleVersions takes a bare "version" for the engine's only beside an engine, and not where it is that of a config or a report.
func (s *sheet) settleVersions() {
	engine := s.of(schema.Engine, "backend")
	for _, c := range lists.Where(s.columns, func(c *column) bool {
		return c.target.Name == schema.EngineVersion && !c.mapped && c.isNamed("version")
	}) {
		isOfOtherPart := len(c.outer) > 0 && lexicon.AnyIsOneOf(syntax.WordsOf(c.outer[0]), " config snapshot manifest schema report ")
		if engine == nil || isOfOtherPart && !slices.Equal(c.outer, engine.outer) {
			c.becomeLabel("version", "no engine stands beside it")
		}
	}
}

// standsUnderPrefill reports whether a key above a column, or the one above its record, names the prefill.
func (s *sheet) standsUnderPrefill(c *column) bool {
	keys := c.outer
	if s.table == nil {
		keys = slices.Concat(keys, s.around[:min(len(s.around), 1)])
	}
	return slices.ContainsFunc(keys, func(key string) bool { return lexicon.Parse(key).Phase == "prefill" })
}

// isShareOfPhase tells a "preempted prefill rate", which never passes 1, from a speed.
func (c *column) isShareOfPhase() bool {
	return strings.HasSuffix(c.phrase, " rate") && c.meaning.Phase != "" && len(c.meaning.Rest) > 0 && c.meaning.Unit == "" && c.withUnit == 0 && c.largest <= 1
}

func (c *column) nameByItself() {
	c.reason = byName
	if c.isVariant {
		c.becomeLabel("column", "the heading of a column of figures")
		return
	}
	deepest := min(len(c.outer), 2)
	if c.isNamed("max tokens") && len(c.outer) > 0 && c.outer[0] == "prompt" {
		deepest = 0 // it caps the reply to that prompt
	}
	for depth := deepest; depth >= 0 && c.target.Kind == reading.ToNothing; depth-- {
		c.target = cmp.Or(lexicon.LabelOf(c.joined(depth)), lexicon.HealthTarget(c.joined(depth)))
		if c.target.Kind == reading.ToLabel && syntax.StatisticOf(c.phrase) != "" {
			c.target = reading.Target{} // the "max" of a length was measured
		}
		if quantity := lexicon.QuantityOf(syntax.WordsOf(c.joined(depth))); depth > 0 && quantity != "" && !c.isNamed("count", "n") && !c.isFlag() {
			c.target = reading.FigureTarget(quantity, "")
		}
	}
	// A time or a rate under such a key is that figure, and no setting.
	isFigure := c.isNamed("rate", "gpu", "system", "model") && c.withUnit > 0 && (c.unit == "%" || c.meaning.Within(lexicon.Parse(c.unit)).IsTokenRate()) ||
		c.target.Name == schema.Hardware && (c.isCount() && c.largest < 100 || c.withUnit > 0) // and no number names a device
	isFigure = isFigure || c.target.Name == schema.Engine && c.figures > 0 && c.figures == c.filled
	// Whole gigabytes of memory, or memory beside a card's name, are the card's size.
	isOfCard := c.target.Name == schema.GPUMemory && !lexicon.AnyIsOneOf(strings.Fields(c.phrase), " peak used max mean avg ") && c.meaning.Exact == ""
	if isOfCard && !c.fractional && (c.largest < 1000 || len(c.outer) > 0) {
		c.target = reading.Target{}
		return
	}
	isFigure = isFigure || c.target.Name == schema.Model && strings.HasPrefix(c.sample, "[") // nor does a list name a model
	if c.target.Kind == reading.ToLabel && len(c.outer) > 0 && lexicon.NamesOtherPart(c.outer[0]) {
		c.becomeOwnLabel("it is of " + c.outer[0] + " alone")
	}
	isFigure = isFigure || c.target.Kind == reading.ToLabel && c.isFlag() && len(c.outer) > 0 // nor a "true" an engine
	if c.target.Name == schema.InputTokens && c.filled > 0 && !strings.ContainsAny(c.sample, "0123456789") {
		c.becomeOwnLabel("it holds words, and no lengths")
	}
	if c.target.Kind != reading.ToNothing && !isFigure {
		return
	}
	c.target = reading.Target{}
	if c.filled > 0 && !c.hasNumbers() {
		return
	}
	// "toks" is short for tokens as well as for tok/s, and only a count is always whole.
	if words := strings.Fields(c.phrase); slices.Contains(words, "toks") && c.isCount() {
		c.meaning = lexicon.Parse(strings.Replace(c.phrase, "toks", "tokens", 1))
	}
	if c.meaning.Exact != "" && c.meaning.Unit == "" && c.withUnit > 0 && (c.unit == "%" || lexicon.Parse(c.unit).IsTokenRate()) {
		c.meaning = lexicon.Parse(c.own + " " + c.unit)
	}
	// The cells' own unit outranks one that is only part of a set-up's name, as in a column "32 GB" of speeds.
	if 2*c.withUnit > c.filled && lexicon.Parse(c.unit).IsTokenRate() && c.meaning.Dimension() != "" && c.meaning.Dimension() != syntax.PerSecond && c.meaning.Subject == "" && c.meaning.Exact == "" {
		c.meaning = lexicon.Meaning{Rest: []string{c.own}}
	}
	if c.meaning.Unit == "" && c.meaning.Exact == "" && (c.hasOneUnit() || c.meaning.Dimension() != "") && (!c.prose || c.isNumeric() || c.meaning.Dimension() != "") {
		c.meaning.Unit = c.unit
	}
	for _, key := range c.outer {
		outer := lexicon.Parse(key)
		if key == "runtime" && len(c.ownMeaning.Rest) > 0 && c.isCount() {
			continue // it holds the engine's settings, and is no time
		}
		// "Long prompt" names a case, and no phase.
		if outer.Dimension() == "" && (len(outer.Rest) > 0 && lexicon.IsOneOf(outer.Phase, " prompt input ") || len(outer.Rest) > 1 && outer.Phase == "prefill") {
			outer.Phase = ""
		}
		c.meaning.Derived = c.meaning.Derived || outer.Derived || outer.IsOfOtherWork() && c.ownMeaning.Subject != "ttft"
		if c.takesSurroundings() && (c.meaning.Phase != "total" || c.meaning.Subject != "" || c.meaning.Unit != "" && c.meaning.Dimension() != schema.UnitMilliseconds) {
			c.meaning = c.meaning.Within(outer)
		}
	}
	if c.isNamed("reqs") && c.fractional {
		c.meaning = lexicon.Parse("req/s") // no count has a fraction
	}
	c.target = c.meaning.Target()
	if c.target.Name == reading.Duration && len(c.outer) > 0 && len(lexicon.Parse(c.outer[0]).Rest) > 1 {
		c.leaveOut("it is the time of some part of the work")
	}
	if c.lists != nil && c.measures() && c.holdsBins() {
		c.leaveOut(unplaced + ": with so many zeros, it is a series over time")
	}
	if metric, _ := schema.Lookup(c.target.Name); c.lists != nil && !metric.Distribution && !reading.IsMeasure(c.target.Name) {
		c.target = reading.Target{}
	}
}

// joined is the column's own name after some of the outer ones.
func (c *column) joined(depth int) string {
	name := c.own
	for _, outer := range c.outer[:depth] {
		name = outer + " " + name
	}
	return name
}

// takesSurroundings is false for a column whose own words are of a setting or of some other outcome.
func (c *column) takesSurroundings() bool {
	rest := strings.Join(c.meaning.Rest, " ")
	isMeasured := c.fractional && c.largest > 2 && len(c.outer) > 0 && syntax.NamesMetric(c.outer[0]) && !lexicon.NamesOutcome(rest)
	isName := strings.Count(c.own, "-") > 1 && !strings.HasPrefix(c.own, "-") && !strings.Contains(c.own, " ") && c.fractional // as a machine's is
	isName = isName || strings.Contains(c.own, "=") && !strings.ContainsAny(c.own, " (") && len(c.outer) == 0                  // a setting with its value names a set-up
	engine, _, _ := strings.Cut(c.own, " ")
	isMeasured = isMeasured || formats.EngineName(engine) != ""
	isMeasured = isMeasured || len(c.outer) == 0 && c.largest > 2 && c.hasFineValues() && !lexicon.NamesOutcome(rest) && !reading.IsIncidental(rest) && !lexicon.NamesOtherQuantity(rest)
	return rest == "" || isMeasured || isName || loadIn(c.own) != "" || (!lexicon.NamesSetting(rest) && !lexicon.NamesOutcome(rest) && !reading.IsIncidental(rest))
}

// nameBySurroundings completes names from the caption, the headings or the keys above. Where no column
// names a metric itself, they name them all, as in a table of GPUs by models under "Decode (t/s)".
func (s *sheet) nameBySurroundings() {
	const nearest, mostWords = 3, 12
	isMatrix := !s.measures()
	isBare := s.hasOnlyBareTimes()
	if isMatrix && s.isReport() && s.columns[0].isNamed("metric", "metrics") && !s.columns[0].namesTests() {
		return // each row is of something else
	}
	around := s.around[:min(len(s.around), nearest)]
	if isMatrix && s.isPrinted() && s.find((*column).namesTests) != nil {
		around = []string{schema.UnitTokensPerSecond} // which is what such tests measure
	}
	for i, text := range around {
		// A long remark in brackets tells the conditions, and not what the figures are.
		if head, _, found := strings.Cut(withoutNumbering(text), " ("); found && (lexicon.NamesSeveral(text) || tellsOnlyConditions(text) && lexicon.Parse(head).Phase == "decode") {
			text = head
		}
		outer := headingMeaning(text)
		isUnderPrefill := i == 0 && outer.Phase == "prefill"
		if isMatrix && !s.measures() && outer.Target().Name == "" && (namesOtherFigures(text) || outer.Unit == syntax.PerSecond || s.table == nil && outer.IsOfOtherWork()) {
			return // the headings further up are of other figures
		}
		if len(outer.Rest) > mostWords || lexicon.NamesSeveral(text) || (!isMatrix && i > 1) || lexicon.LabelOf(text).Kind == reading.ToLabel {
			continue
		}
		// Under a load, or amid many other words, "Decode" describes the workload, and does not say whose rate this is.
		completesLatency := isBare && lexicon.IsOneOf(outer.Subject, " ttft tpot itl ")
		isWordy := (len(outer.Rest) > mostWords/3 || len(outer.Rest) > 0 && i > 0 && i == len(s.around)-1 && outer.Subject == "") && outer.Unit == ""
		isVague := !lexicon.IsOneOf(outer.Phase, " prefill prompt decode generation ") && !outer.IsPlain()
		if !isMatrix && !completesLatency && (s.of(schema.Concurrency) != nil || isWordy || isVague) {
			outer = lexicon.Meaning{Unit: outer.Unit, OfTokens: outer.OfTokens}
		}
		for _, c := range s.columns {
			// In a matrix, a column that has the heading's kind of unit is one more case, whatever its words.
			isCase := isMatrix && c.meaning.Unit != "" && c.meaning.Dimension() == outer.Dimension() && !s.amidProse
			if c.family() == schema.TPOT && !c.mapped && c.meaning.Subject == "" && c.meaning.Phase == "" && isUnderPrefill {
				c.leaveOut("under this heading, it is the time of a prompt's token")
			}
			if c.mapped || !c.isNumeric() || (!c.takesSurroundings() && !isCase) || !c.isOpenTo(outer) || isMatrix && s.isKeyOfMatrix(c) {
				continue
			}
			bare := c.meaning.Subject == "" && c.meaning.Unit == "" && c.meaning.Statistic == "" && c.meaning.Test == ""
			if bare && (!isMatrix || c.namesLength() || c.isNamed("prefill", "decode") && c.isCount() && len(c.distinct) < c.filled || c.meaning.OfTokens && c.meaning.Phase != "" && c.isCount() || c.isRound() || s.amidProse) {
				continue
			}
			if c.target.Kind != reading.ToNothing && s.hasPhase(outer.Phase) {
				continue
			}
			c.meaning = c.meaning.Within(outer)
			if to := c.meaning.Target(); to != c.target && reading.IsMeasure(to.Name) {
				c.become(to, fmt.Sprintf("by its name under %q", syntax.Abridge(text, 60)))
			}
		}
	}
}

func tellsOnlyConditions(heading string) bool {
	m := lexicon.Parse(heading)
	return m.Unit == "" && m.Test == ""
}

// headingMeaning trusts few words of a heading that is prose: "Ryzen AI Max" names no statistic, nor "50 requests each" a scope.
func headingMeaning(heading string) lexicon.Meaning {
	m := lexicon.Parse(withoutConditions(withoutNumbering(heading)))
	if m.Subject == "ttft" && m.Phase == "prefill" && m.Unit == schema.UnitTokensPerSecond {
		m.Subject = "" // of "Prefill / TTFT", the unit says which is given
	}
	if m.Unit == "" && strings.Contains(heading, " ≈ ") && strings.Contains(heading, " + ") {
		return lexicon.Meaning{Rest: m.Rest} // it is a sum, whose parts follow
	}
	if m.Unit == "" && strings.HasSuffix(heading, ".") && strings.Contains(withoutNumbering(heading), ". ") && lexicon.IsSentence(heading) {
		return lexicon.Meaning{Rest: m.Rest} // it is the end of a paragraph, which may mention any metric
	}
	if len(m.Rest) > 0 {
		m.OfRequests, m.OfTokens, m.Exact = false, m.OfTokens && m.Subject != "latency", ""
		if m.Unit == "" && m.Phase == "decode" && syntax.ContainsFold(heading, "eval") && !syntax.ContainsFold(heading, "decod") {
			m.Phase = "" // an "evaluation" is any test
		}
		if m.Unit == "us" && strings.Contains(heading, "US") {
			m.Unit = ""
		}
		if !strings.HasPrefix(m.Statistic, "p") || m.Dimension() == "" || m.Derived || strings.Contains(heading, "%") {
			m.Statistic = ""
		}
		phrase := syntax.PhraseOf(heading)
		if syntax.ContainsAny(phrase, "per user", "per request", "per stream", "single stream") == strings.Contains(phrase, "aggregate") {
			m.Scope = ""
		}
	}
	if m.Dimension() == "" && m.Phase != "prefill" && m.Phase != "decode" {
		m.Phase = ""
	}
	return m
}

// withoutNumbering takes "2.1 " off a heading.
func withoutNumbering(heading string) string {
	number, rest, found := strings.Cut(heading, " ")
	if found && strings.ContainsAny(number, ".)") && strings.Trim(number, "0123456789.()") == "" {
		return rest
	}
	return heading
}

// optionPattern matches an option with its value, such as "max_gen_toks=2048".
var optionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:max|min|num|n)_\w+=\d`) })

// withoutConditions takes the load out of "TTFT at 2 req/s", and the names of options out of any heading, since their words are not of the figures below.
func withoutConditions(heading string) string {
	if strings.Contains(heading, "=") {
		heading = optionPattern().ReplaceAllString(heading, "option=0")
	}
	for written := range syntax.SpeedsAndLatencies(strings.TrimRight(heading, ":")) {
		for _, word := range []string{" at ", " At ", " @ ", " @", " under ", " with ", " for ", "(", ", "} {
			heading = strings.Replace(heading, word+written, " ", 1)
		}
	}
	return heading
}

func (c *column) isOpenTo(outer lexicon.Meaning) bool {
	isLatency := c.meaning.Subject == "latency" && c.meaning.Phase == "" && outer.IsPlain()
	return c.target.Kind == reading.ToNothing || c.isVague() || isLatency
}

// isVague reports whether a figure's name leaves room for what surrounds it.
func (c *column) isVague() bool {
	m := c.meaning
	return c.target.Kind == reading.ToFigure && m.Exact == "" && m.Test == "" && c.target.Dimension != schema.UnitShare &&
		(c.lacksUnit() || (m.Phase == "" && lexicon.IsOneOf(cmp.Or(m.Subject, "time"), " time throughput speed ")))
}

// hasOnlyBareTimes reports whether all of a sheet's figures are named like "Mean (s)" and "p95".
func (s *sheet) hasOnlyBareTimes() bool {
	return s.measures() && s.find(func(c *column) bool { return c.measures() && !c.isBareTime() }) == nil
}

func (c *column) isBareTime() bool {
	return c.family() == schema.E2E && !c.mapped && c.reason == byName && c.meaning.Subject == "" && c.meaning.Phase == "" && c.meaning.Statistic != ""
}

func (s *sheet) hasPhase(phase string) bool {
	return phase != "" && slices.ContainsFunc(s.columns, func(c *column) bool { return c.ownMeaning.Phase == phase && c.measures() })
}
