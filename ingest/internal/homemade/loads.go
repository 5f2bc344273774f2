package homemade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// settleLoads finds the loads and lengths whose names alone do not tell.
func (s *sheet) settleLoads() {
	for _, c := range s.byName() {
		_, jitters := c.steps()
		switch {
		case c.mapped:
		case c.isNamed("qps", "rps") && c.withUnit == 0 && s.isOffered(c):
			c.becomeLabel(schema.Rate, "it is swept, or another column has the rate that was reached")
		case c.target.Name == schema.InputTokens && len(c.distinct) >= fewestScattered && 2*len(c.distinct) > c.filled && c.isCountedInRun():
			c.becomeFigure(reading.InputLength, jittery)
		case c.isNamed("ctx") && c.target.Name == schema.InputTokens && (s.of(schema.TTFT) == nil || len(c.distinct) == 1 && len(s.rows) > 1):
			c.becomeLabel("ctx", "it is not swept beside a wait, so it may be the server's window")
		case c.target.Kind != reading.ToNothing || !c.isCount():
		case c.isNamed("context tokens") && jitters && s.of(reading.InputLength, schema.InputTokens) == nil:
			c.becomeFigure(reading.InputLength, jittery)
		case c.namesLength() && c.isNamed("input", "prompt", "in"):
			c.becomeLabel(schema.InputTokens, byName)
		case c.namesLength() && jitters && !c.recurs():
			c.becomeFigure(reading.OutputLength, jittery)
		case c.namesLength() && s.growsWith(s.of(schema.Concurrency), c):
			c.becomeFigure(reading.TotalOutput, "it is the same for each user, and so their sum")
		case c.namesLength():
			c.becomeLabel(schema.OutputTokens, byName)
		case s.of(schema.Concurrency) == nil:
			s.findUsers(c)
		}
	}
}

// growsWith reports whether a count is the same multiple of the users at several loads.
func (s *sheet) growsWith(users, c *column) bool {
	each := lists.Map(s.rows, func(row syntax.Row) float64 { return over(s.number(row, c), s.value(row, users)) })
	return len(c.distinct) > 1 && each[0] > 0 && len(lists.Distinct(each)) == 1
}

// fewestScattered lengths show that they were measured, though they are named as if asked for.
const fewestScattered = 8

const jittery = "its values lie closer than anyone would set them"

func (c *column) isEvenlySpaced() bool {
	values, gaps := c.values(), map[float64]bool{}
	for i := 1; i < len(values); i++ {
		gaps[values[i]-values[i-1]] = true
	}
	return 2*len(gaps) <= len(values)
}

// findUsers makes the concurrency of a count that the figures show to be it. The vaguer its name, the more it takes.
func (s *sheet) findUsers(c *column) {
	if c.largest > 8*mostUsers || c.isRound() {
		return
	}
	_, jitters := c.steps()
	hasScope := s.find(func(other *column) bool { return other.measures() && other.meaning.Scope != "" }) != nil
	isHinted := c.isNamed("c", "n", "parallel", "parallelism", "level", "load", "processes", "process num", "num processes", "seqs", "sequences", "agents")
	switch {
	case c.isNamed("c") && (!jitters || s.variesWithin(c, s.labels())), c.isNamed("n", "parallel", "workers") && hasScope && c.isSwept(),
		c.isNamed("parallel", "process num") && c.isSwept() && s.batch() == nil && s.of(schema.E2E, reading.Duration) != nil:
		c.becomeLabel(schema.Concurrency, "it is the only column that could count the users")
	case len(c.distinct) < 2 || s.batch() != nil || s.of(schema.Rate) != nil || lexicon.NamesOutcome(c.own):
	case (isHinted || c.isNamed("workers", "threads")) && fits(s.misfit(c, s.evidence(c), facts.inFlight), 1.3):
		c.becomeLabel(schema.Concurrency, "it is the number of requests that the other figures show to be under way")
	case isHinted && s.risesAlong(c):
		c.becomeLabel(schema.Concurrency, "the throughput rises with it")
	}
}

// inFlight is the number of requests under way, by Little's law or by the rates of all and of each.
func (f facts) inFlight() float64 { return cmp.Or(f.rps*f.latency, over(f.all, f.each)) }

// risesAlong reports whether a rate that may be that of all requests gains much as a count goes up.
func (s *sheet) risesAlong(count *column) bool {
	rate := s.of(schema.OutputTPS, schema.TotalTPS, schema.RequestRPS)
	if rate == nil {
		return false
	}
	curves := s.curves(count, rate)
	return 2*lists.Count(curves, func(curve []syntax.Row) bool { return s.rises(curve, count, rate) }) > len(curves)
}

func (s *sheet) isOffered(c *column) bool {
	rivalled := slices.ContainsFunc(s.columns, func(other *column) bool { return other != c && other.target.Name == schema.RequestRPS })
	others := slices.ContainsFunc(s.columns, func(other *column) bool { return other != c && other.measures() })
	return rivalled || (others && s.of(schema.Concurrency, schema.Rate) == nil && (c.isSwept() || (c.isNamed("qps") && len(c.distinct) == 1 && !c.hasFineValues())))
}

// settleAskedFigures takes a speed or a latency among a run's options for what was asked of it.
func (s *sheet) settleAskedFigures() {
	for _, c := range s.columns {
		if c.mapped || !c.measures() || len(c.outer) == 0 || !lexicon.HoldsSettings(c.outer[0]) || s.isOneOfSetUps(c) {
			continue
		}
		if unit, _ := syntax.LookupUnit(c.target.Unit); c.target.Name == schema.RequestRPS && unit.Scale == 1 && !syntax.ContainsAny(strings.ToLower(c.outer[0]), "limits", "quota") && c.largest > 0 {
			c.becomeLabel(schema.Rate, "it stands among the options, so it was offered")
		} else {
			c.meaning.Derived = true
			c.isSetting = true
			c.leaveOut("it stands among the options, so it was not measured")
		}
	}
}

// isOneOfSetUps tells a "test_config" that stands beside a "base_config" with the same figure.
func (s *sheet) isOneOfSetUps(c *column) bool {
	words := syntax.WordsOf(c.outer[0])
	return len(words) > 1 && s.find(func(other *column) bool {
		return other.own == c.own && len(other.outer) > 0 && other.outer[0] != c.outer[0] && syntax.ContainsFold(other.outer[0], words[len(words)-1])
	}) != nil
}

// settlePipeline takes a "PP" beside a "TP" for the stages of a pipeline, and not for the prompt's rate.
func (s *sheet) settlePipeline() {
	const mostStages = 16
	stages := s.find(func(c *column) bool { return c.isNamed("pp") && c.isCount() && c.largest <= mostStages && !c.mapped })
	if stages != nil && s.of("tp") != nil {
		stages.becomeLabel("pp", "beside the tensor parallelism, it counts a pipeline's stages")
	}
}
