package homemade

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// nameByAggregate takes a bare "per stream" beside the rate of all requests for one request's rate.
func (s *sheet) nameByAggregate() {
	for _, c := range s.columns {
		if c.target.Kind == reading.ToNothing && !c.mapped && c.isBareShare() && s.hasAggregate() {
			c.becomeRate(schema.RequestTPS, "it stands beside the rate of all requests")
		}
	}
}

// nameByStatistics takes a "total avg" for the mean of what the "total p95" beside it is.
func (s *sheet) nameByStatistics() {
	for _, c := range lists.Where(s.columns, func(c *column) bool { return c.target.Kind == reading.ToNothing && c.meaning.Statistic == "mean" }) {
		tail := s.find(func(tail *column) bool {
			return tail.family() == schema.E2E && tail.meaning.Statistic != "" && tail.meaning.Unit == c.meaning.Unit && c.differsInStatisticFrom(tail)
		})
		if tail != nil && !c.mapped && c.isNumeric() && c.meaning.IsPlain() && !c.meaning.OfTokens && !c.meaning.OfRequests {
			c.become(reading.FigureTarget(schema.E2E+".mean", c.meaning.Unit), fmt.Sprintf("it is another statistic of %q", tail.name))
		}
	}
}

// dropAveragedColumns keeps either some columns or the one beside them that is their mean: the mean of runs, as of "tps_1" and "tps_2", but else the set-ups.
func (s *sheet) dropAveragedColumns() {
	for _, mean := range lists.Where(s.columns, func(c *column) bool { return c.measures() && c.meaning.Statistic == "mean" && c.qualifier() == "" }) {
		runs := lists.Where(s.columns, func(c *column) bool {
			return !c.mapped && c.meaning.Within(mean.meaning).Family() == mean.meaning.Family() && c.ownMeaning.Dimension() == mean.ownMeaning.Dimension() && (isRoundName(c.qualifier()) || syntax.IsShortNumber(c.qualifier()))
		})
		// Numbers that count runs have no gaps, unlike the loads 1, 2 and 4.
		areCounted := !slices.ContainsFunc(runs, func(c *column) bool { return syntax.Finite(c.qualifier()) > float64(len(runs)) })
		for i := 0; i < len(runs) && len(runs) > 1 && areCounted; i++ {
			runs[i].leaveOut(fmt.Sprintf("it repeats one of the runs that %q averages", mean.name))
			s.averagedRuns = append(s.averagedRuns, runs[i])
		}
		setUps := lists.Where(s.columns, func(c *column) bool {
			return c.measures() && !c.mapped && c.kind() == mean.kind() && c.qualifier() != ""
		})
		average := func(f facts) float64 {
			return lists.Sum(setUps, func(c *column) float64 { return s.number(f.row, c) }) / float64(len(setUps))
		}
		if len(setUps) > 1 && !mean.mapped && fits(s.misfit(mean, s.evidence(mean), average), 1.01) {
			mean.leaveOut("it repeats the set-ups beside it, as their average")
		}
	}
}

// nameByReplies takes the time beside a reply's text, or the reason why it ended, for that reply's latency.
func (s *sheet) nameByReplies() {
	took := s.of(reading.Duration)
	if took == nil || took.mapped || s.of(schema.E2E) != nil {
		return
	}
	isOfReply := func(c *column) bool {
		return c.filled > 0 && len(c.outer) == 0 && c.isNamed("finish reason", "done reason", "output preview", "response preview")
	}
	isOfSeveral := s.of(schema.Concurrency, schema.Rate) != nil || s.batch() != nil || s.find((*column).isOnlyOfPoints) != nil
	if s.find((*column).holdsReplies) != nil || s.find(isOfReply) != nil && s.measures() && !isOfSeveral && len(took.ownMeaning.Rest) == 0 {
		took.becomeFigure(schema.E2E, "each row has one reply")
	}
}

func (c *column) holdsReplies() bool {
	return c.isNamed("answer", "response", "reply", "completion", "generated text", "response text", "response content", "output text", "content") && c.prose && c.longest > reading.LongestLabel
}

func (c *column) isBareShare() bool {
	m := c.meaning
	return c.isNumeric() && (c.fractional || strings.Contains(c.sample, ".")) && m.Scope == "each" && m.IsPlain() && m.Dimension() == "" && m.Exact == "" && m.Phase == "" && !m.OfTokens && !m.OfRequests
}

// renameAsTools is for a table in the words of a tool that means something else by them.
func (s *sheet) renameAsTools() {
	inTheirWords := func(c *column) bool { return syntax.ContainsAny(c.phrase, "request latency", "throughput per user") }
	if s.of(schema.TPOT) != nil || s.of(schema.ITL) == nil || !slices.ContainsFunc(s.columns, inTheirWords) {
		return
	}
	const reason = "as AIPerf and GenAI-Perf use the name"
	for _, c := range s.columns {
		switch {
		case c.mapped:
		case c.family() == schema.ITL && strings.Contains(c.phrase, "inter token latency"):
			c.becomeFigure(strings.Replace(c.target.Name, schema.ITL, schema.TPOT, 1), reason)
		case c.family() == schema.RequestTPS && strings.Contains(c.phrase, "throughput per user"):
			c.becomeFigure(strings.Replace(c.target.Name, schema.RequestTPS, schema.DecodeTPS, 1), reason)
		}
	}
}

// dropStraysAmongStatistics leaves out what only stands beside the statistics of a metric, as "wins" and "p_value" do.
func (s *sheet) dropStraysAmongStatistics() {
	summarised := map[string]bool{}
	for _, c := range s.columns {
		if len(c.outer) > 0 && c.measures() && c.ownMeaning.Statistic != "" && lexicon.Parse(c.outer[0]).Dimension() != "" {
			summarised[dotted("", c.outer)] = true
		}
	}
	for _, c := range s.columns {
		if !summarised[dotted("", c.outer)] || c.mapped || c.target.Kind == reading.ToLabel {
			continue
		}
		if own := c.ownMeaning; own.Statistic == "" && own.Dimension() == "" && len(own.Rest) > 0 && c.lists == nil {
			c.meaning = lexicon.Meaning{Derived: true}
			c.leaveOut("it stands among a metric's statistics, and is none")
		}
	}
}

// nameByNeighbours takes a column that only names an engine or a side for more of a table's one metric, as in "Ours (tok/s) | vLLM".
func (s *sheet) nameByNeighbours() {
	measures := lists.Where(s.columns, (*column).measures)
	if len(measures) == 0 || slices.ContainsFunc(measures, func(c *column) bool { return c.target.Name != measures[0].target.Name || c.qualifier() == "" }) {
		return
	}
	for _, c := range s.columns {
		engine, _, _ := strings.Cut(c.own, " (")
		isOfLoad := c.meaning.Scope == "all" && loadIn(strings.Join(c.meaning.Rest, "")) != "" && measures[0].target.Name == schema.OutputTPS
		if isOfLoad && !c.meaning.Derived && c.target.Kind == reading.ToNothing && !c.mapped && c.meaning.Dimension() == "" {
			c.ownMeaning.Unit = schema.UnitTokensPerSecond
			c.become(measures[0].target, fmt.Sprintf("it stands beside %q", measures[0].name))
		}
		namesSide := formats.EngineName(engine) != "" && c.meaning.Dimension() == "" || formats.EngineName(c.own) != "" || c.isNamed("baseline", "base", "before", "after", "original", "reference", "stock", "ours")
		// "8K ctx" continues "2K ctx", whose cells alone have the unit.
		continuesSeries := withoutDigits(c.own) == withoutDigits(measures[0].own) && measures[0].ownMeaning.Dimension() == ""
		if (namesSide && c.figures > 0 || continuesSeries) && c.target.Kind == reading.ToNothing && !c.mapped && c.withUnit == 0 {
			c.meaning, c.unit = measures[0].meaning, measures[0].unit
			c.meaning.Rest = []string{c.own}
			c.become(measures[0].target, fmt.Sprintf("it stands beside %q", measures[0].name))
		}
	}
}

func withoutDigits(name string) string {
	return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "")
}

// markBareNeighbours is for a table in which only one column's cells carry the unit. Numbers of that size beside it may be other set-ups'.
func (s *sheet) markBareNeighbours() {
	const alike = 4
	first := s.find((*column).measures)
	if !s.isPrinted() || first == nil || s.find(func(c *column) bool { return c.measures() && c.ownMeaning.Dimension() != "" }) != nil || first.withUnit == 0 {
		return
	}
	largest := lists.Max(s.rows, func(row syntax.Row) float64 { return s.number(row, first) })
	for _, c := range s.columns {
		isBare := c.target.Kind == reading.ToNothing && !c.mapped && c.isNumeric() && c.withUnit == 0 && c.meaning.Dimension() == "" && !c.meaning.Derived && !lexicon.NamesOutcome(c.own)
		isOfSize := c.largest < alike*largest && largest < alike*c.largest
		if isBare && isOfSize && (c.fractional || strings.Contains(c.own, "=")) {
			c.meaning.Unit = first.unit
			c.leaveOut(unplaced + ": it may be one more set-up's")
		}
	}
}

// dropLongestLengths tells a "max_input_len" that was measured, since other statistics stand beside it, from one that was set.
func (s *sheet) dropLongestLengths() {
	for _, c := range s.columns {
		length := strings.TrimSuffix(strings.TrimPrefix(c.phrase, "max "), " max")
		isStatistic := func(other *column) bool {
			return other != c && (other.meaning.Statistic != "" || other.meaning.Derived) && strings.Contains(other.phrase, length) && slices.Equal(other.outer, c.outer)
		}
		if length != c.phrase && !c.mapped && !c.measures() && strings.HasSuffix(c.meaning.Exact, "_length") && length != "tokens" && lists.Count(s.columns, isStatistic) > 1 {
			c.withdraw("it is the longest that was measured")
		}
	}
}

// isQuotient reports whether a name such as "new/old" divides two other columns.
func (s *sheet) isQuotient(c *column) bool {
	above, below, found := strings.Cut(c.phrase, " / ")
	isColumn := func(name string) bool {
		return s.find(func(other *column) bool {
			return other != c && strings.HasPrefix(other.phrase+" ", name+" ") && other.isNumeric()
		}) != nil
	}
	return found && c.meaning.Unit == "" && c.meaning.Scope == "" && isColumn(above) && isColumn(below)
}

// dropRatios leaves out a column that only a heading has named, and that is one of its neighbours over another.
func (s *sheet) dropRatios() {
	const mostColumns = 12
	alike := lists.Where(s.columns, func(c *column) bool { return c.measures() && !c.mapped && c.ownMeaning.Dimension() == "" })
	for i := 2; i < len(alike) && len(alike) <= mostColumns && len(s.rows) > 1 && s.isPrinted(); i++ {
		for _, above := range alike[:i] {
			for _, below := range alike[:i] {
				ratio := func(f facts) float64 { return over(s.number(f.row, above), s.number(f.row, below)) }
				if alike[i].withUnit == 0 && above != below && fits(s.misfit(alike[i], s.evidence(alike[i]), ratio), 1.01) {
					alike[i].leaveOut(fmt.Sprintf("it repeats %q over %q", above.name, below.name))
				}
			}
		}
	}
}
