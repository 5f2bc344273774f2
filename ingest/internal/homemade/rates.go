package homemade

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// A role is one thing that a rate could be, with what it would then come to.
type role struct {
	family, unit string
	estimate     func(facts) float64
	formula      string
}

func roles() []role {
	return []role{
		{schema.OutputTPS, schema.UnitTokensPerSecond, allRate, "the output of all requests over the time"},
		{schema.RequestTPS, schema.UnitTokensPerSecond, func(f facts) float64 { return over(f.length(), cmp.Or(f.latency, f.replyTimeAfterWait())) }, "one request's tokens over its latency"},
		{schema.DecodeTPS, schema.UnitTokensPerSecond, func(f facts) float64 { return over(1, f.tpot) }, "one over the time per token"},
		{schema.TotalTPS, schema.UnitTokensPerSecond, totalRate, "the input and output of all requests over the time"},
		{schema.RequestRPS, schema.UnitRequestsPerSecond, func(f facts) float64 { return cmp.Or(f.rps, over(f.users, f.latency)) }, "the requests over the time"},
	}
}

// allRate takes the surest way to the output throughput that a row offers.
func allRate(f facts) float64 {
	// A first token that waits no longer than this many steps has not stood in a queue behind the other users.
	unqueued := max(20, shortestReply*(f.users-1))
	byLoad := f.users * over(f.length(), cmp.Or(f.latency, f.replyTime()))
	if byLoad == 0 && f.ttft > 0 && f.ttft < unqueued*f.tpot {
		byLoad = f.users / f.tpot
	}
	return cmp.Or(f.all, over(f.allOutput, f.wall), f.rps*f.length(), byLoad)
}

func totalRate(f facts) float64 {
	if f.input == 0 {
		return 0
	}
	if f.users == 0 && allRate(f) == 0 {
		f.users = 1
	}
	return allRate(f) * over(f.input+f.length(), f.length())
}

// checkRates makes sure of whose rate each column is. A name gives way only to figures that contradict it and fit another reading.
func (s *sheet) checkRates() {
	hasTests := s.find((*column).namesTests) != nil
	for _, c := range s.byName() {
		if c.target.Name == schema.TotalTPS && !c.mapped && s.isOutputOverLatency(c) {
			c.becomeRate(schema.RequestTPS, "it is exactly one reply's tokens over its latency, so it counts no input")
		} else if !c.mapped && c.meaning.Exact == "" && c.meaning.Test == "" && (!hasTests || !c.isVague()) && c.measures() && c.target.Dimension == schema.UnitTokensPerSecond {
			s.checkBySiblings(c)
			if c.measures() {
				s.checkRate(c)
			}
		}
	}
	s.alignStatistics()
	s.checkTrendAcross()
	// A tail of the rate of all requests is one over time, and no request's.
	for _, c := range s.columns {
		if c.family() == schema.RequestTPS && !c.mapped && c.meaning.Scope == "" && s.find(func(all *column) bool {
			return slices.Contains([]string{schema.OutputTPS, schema.TotalTPS}, all.target.Name) && (c.differsInStatisticFrom(all) && s.of(schema.Rate, schema.RequestRPS) != nil || s.isPeakOf(c, all))
		}) != nil {
			c.leaveOut("it is a statistic of the rate of all requests")
		}
	}
}

// alignStatistics makes every statistic of a rate the decoding's, once the figures have shown one to be.
func (s *sheet) alignStatistics() {
	for _, shown := range lists.Where(s.byName(), func(c *column) bool { return c.family() == schema.DecodeTPS && !c.mapped && c.meaning.Statistic != "" }) {
		for _, c := range s.columns {
			if c.family() == schema.RequestTPS && !c.mapped && c.variant == shown.variant && c.differsInStatisticFrom(shown) {
				c.becomeRate(schema.DecodeTPS, fmt.Sprintf("it is another statistic of %q", shown.name))
			}
		}
	}
}

func (s *sheet) isOutputOverLatency(c *column) bool {
	evidence := s.evidence(c)
	hasInput := func(f facts) bool { return f.input > f.output/10 && f.users <= 1 }
	return mostly(evidence, hasInput) && fits(s.misfit(c, evidence, func(f facts) float64 { return over(f.output, cmp.Or(f.latency, f.wall)) }), 1.002)
}

// isMeanOfPhases reports whether a rate is only halfway between those of the prefill and the decoding, and so no rate of anything.
func (s *sheet) isMeanOfPhases(c *column) bool {
	prefill, decode := s.beside(c).of(schema.PrefillTPS), s.beside(c).of(schema.DecodeTPS)
	if prefill == nil || decode == nil || s.agree(prefill, decode) {
		return false
	}
	return fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return (s.number(f.row, prefill) + s.number(f.row, decode)) / 2 }), 1.005)
}

// includesWait reports whether a rate is always below one over the time per token. A mean of decode rates is never below that.
func (s *sheet) includesWait(c *column, evidence []facts) bool {
	const fewestRows, clearly = 4, 0.97
	share := func(f facts) float64 { return s.number(f.row, c) * f.tpot }
	return len(evidence) >= fewestRows && c.meaning.Statistic == "mean" && s.of(schema.TTFT) != nil &&
		mostly(evidence, func(f facts) bool { return share(f) > 0 && share(f) < 1 }) && 3*lists.Count(evidence, func(f facts) bool { return share(f) < clearly }) > len(evidence)
}

// isPeakOf reports whether a highest rate is never below the rate of all requests, even with many users, as no one request's would be.
func (s *sheet) isPeakOf(c, all *column) bool {
	if c.meaning.Statistic != "max" || all.target.Name != schema.OutputTPS || all.meaning.Subject != "throughput" || all.meaning.Statistic != "" {
		return false
	}
	loaded := lists.Where(s.evidence(c), func(f facts) bool { return f.users >= 4 })
	return len(loaded) > 0 && !slices.ContainsFunc(loaded, func(f facts) bool { return s.number(f.row, c) < s.number(f.row, all) })
}

func (s *sheet) byName() []*column {
	return slices.SortedFunc(slices.Values(s.columns), func(a, b *column) int { return strings.Compare(a.name, b.name) })
}

func (c *column) becomeRate(family, reason string) {
	if metric, _ := schema.Lookup(family); metric.Distribution && c.meaning.Statistic != "" {
		family += "." + c.meaning.Statistic
	} else if !c.meaning.IsTypical() {
		c.leaveOut(reason)
		return
	}
	c.become(reading.FigureTarget(family, reading.FigureTarget(family, "").Dimension), reason)
}

func (s *sheet) checkBySiblings(c *column) {
	siblings := lists.Where(s.beside(c).byName(), (*column).measures)
	sibling := func(is func(*column) bool) *column {
		return lists.Find(siblings, is)
	}
	if c.family() == schema.TotalTPS && strings.Contains(c.phrase, "combined") && s.of(schema.RequestTPS) != nil && s.of(schema.OutputTPS, schema.PrefillTPS) == nil {
		c.becomeRate(schema.OutputTPS, "beside each user's rate, it is theirs together")
	}
	if rps := sibling(func(other *column) bool { return other.target.Name == schema.RequestRPS }); c.lacksUnit() && rps != nil {
		if fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return f.rps }), 2) {
			c.leaveOut(fmt.Sprintf("it repeats %q", rps.name))
		} else {
			c.becomeRate(schema.OutputTPS, "another column has the requests a second")
		}
	}
	whole := sibling(func(other *column) bool { return other.target.Name == c.target.Name && other.meaning.Phase == "e2e" })
	if c.family() == schema.RequestTPS && c.meaning.Phase != "e2e" && whole != nil && s.of(schema.DecodeTPS) == nil && s.exceedsBy(1, c, whole) {
		for _, alike := range s.statisticsOf(c) {
			alike.becomeRate(schema.DecodeTPS, fmt.Sprintf("%q is the rate over the whole latency", whole.name))
		}
	}
	ofTokens := sibling(func(other *column) bool {
		return other.target.Name == schema.OutputTPS && !other.lacksUnit() && other.qualifier() == ""
	})
	if c.lacksUnit() && ofTokens != nil && c.qualifier() == "" && s.of(schema.RequestRPS, schema.Concurrency) == nil && ofTokens.meaning.Subject == "throughput" && s.exceedsBy(shortestReply, ofTokens, c) {
		c.becomeRate(schema.RequestRPS, fmt.Sprintf("%q has the tokens, and is far higher", ofTokens.name))
	}
	if c.target.Name != schema.OutputTPS || c.meaning.Scope != "" || c.lacksUnit() {
		return
	}
	aggregate := sibling(func(other *column) bool { return other.target.Name == schema.OutputTPS && other.meaning.Scope == "all" })
	tail := sibling(func(other *column) bool {
		isMedian := c.differsInStatisticFrom(other) && other.meaning.Statistic != "" && other.meaning.IsTypical() && c.meaning.Subject != "throughput" && c.qualifier() == ""
		return isMedian || other.family() == schema.RequestTPS && other.meaning.Scope == "" && other.meaning.Phase == c.meaning.Phase &&
			!other.meaning.IsTypical() && (strings.HasPrefix(other.meaning.Statistic, "p") || s.hasTarget(schema.E2E+"."+other.meaning.Statistic))
	})
	output := sibling(func(other *column) bool {
		return other.target.Name == schema.OutputTPS && other.meaning.Phase == "output" && s.of(schema.TotalTPS) == nil && c.qualifier() == ""
	})
	prefill := sibling(func(other *column) bool {
		return other.family() == schema.PrefillTPS && other.meaning.Subject != "throughput"
	})
	multiple := sibling(func(other *column) bool { return other.target.Name == schema.OutputTPS && other.phrase != c.phrase })
	gap := s.beside(c).of(schema.ITL)
	isOverStep := gap != nil && fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return over(1000, s.figure(f.row, gap).Value) }), 1.01)
	isAlone := s.of(schema.Concurrency, schema.Rate, schema.RequestRPS, schema.DecodeTPS) == nil && s.batch() == nil && s.origins == nil
	switch {
	case s.isOverDecodeTime(c) && (s.of(schema.Concurrency) == nil || s.of(schema.TPOT, schema.ITL) == nil):
		c.becomeRate(schema.DecodeTPS, overDecodeTime)
	case isOverStep && s.beside(c).of(schema.DecodeTPS) != nil && s.of(schema.Concurrency) == nil && s.batch() == nil:
		c.leaveOut("it repeats the time between tokens")
	case prefill != nil && isAlone && c.meaning.Phase == "output" && c.meaning.Subject != "throughput":
		c.becomeRate(schema.DecodeTPS, fmt.Sprintf("with no load, it is the phase that follows %q", prefill.name))
	case c.meaning.Phase == "" && s.countsAllTokens(c):
		c.becomeRate(schema.TotalTPS, "it is the input and output together over the time")
	case multiple != nil && s.isShareOf(c, multiple):
		c.becomeRate(schema.RequestTPS, fmt.Sprintf("%q is the users times it", multiple.name))
	case aggregate != nil && !s.neverTogether(aggregate, c) && !s.agree(aggregate, c):
		c.becomeRate(schema.RequestTPS, fmt.Sprintf("%q is the rate of all requests", aggregate.name))
	case c.meaning.Phase == "" && output != nil && s.exceedsBy(1.02, c, output):
		c.becomeRate(schema.TotalTPS, fmt.Sprintf("it is above %q, so it counts the input too", output.name))
	case tail != nil && c.meaning.Statistic != "":
		c.becomeRate(schema.RequestTPS, fmt.Sprintf("only the requests' own rates have a statistic such as %q", tail.name))
	}
}

// isShareOf reports whether a rate is another over the users, wherever there are several.
func (s *sheet) isShareOf(c, all *column) bool {
	loaded := lists.Where(s.evidence(c), facts.hasSeveralUsers)
	return fits(s.misfit(c, loaded, func(f facts) float64 { return over(s.number(f.row, all), f.users) }), 1.02)
}

// countsAllTokens reports whether a rate is exactly a total of tokens over the time, where the output is only a part of that total.
func (s *sheet) countsAllTokens(c *column) bool {
	others := s.beside(c)
	total, output := others.find(func(other *column) bool { return other.isNamed("total tokens") }), others.of(reading.OutputLength, reading.TotalOutput)
	input := others.of(reading.InputLength, reading.TotalInput, schema.InputTokens)
	if total == nil || output == nil || input == nil || s.of(schema.TotalTPS) != nil {
		return false
	}
	return fits(s.misfit(c, s.evidence(c), func(f facts) float64 {
		sum := s.number(f.row, input) + s.number(f.row, output)
		if sum != s.number(f.row, total) || sum < 1.02*s.number(f.row, output) {
			return 0
		}
		return over(sum, f.wall)
	}), 1.002)
}

func (s *sheet) exceedsBy(factor float64, c, other *column) bool {
	return !slices.ContainsFunc(s.rows, func(row syntax.Row) bool { return s.number(row, c) < factor*s.number(row, other) })
}

func (s *sheet) checkRate(c *column) {
	const near, contradicted, absurd = 1.25, 1.5, 2
	everyRow := s.evidence(c)
	// With one user, a request's rate is that of all, so only the rows with several can tell them apart.
	evidence := lists.Where(everyRow, facts.hasSeveralUsers)
	if len(evidence) == 0 {
		evidence = everyRow
	}
	named, best, bestMisfit := 0.0, role{}, 0.0
	// The tokens of one wave of requests, over their latency, give the rate of all.
	mayBeSums := (c.meaning.Subject == "throughput" || s.batch() != nil) && slices.ContainsFunc(evidence, func(f facts) bool { return f.leastOutput < f.output })
	for _, r := range roles() {
		if mayBeSums && r.family == schema.RequestTPS && c.family() == schema.OutputTPS {
			continue
		}
		misfit := s.misfit(c, evidence, r.estimate)
		if r.family == c.family() {
			named = misfit
		}
		if fits(misfit, near) && (r.family != schema.TotalTPS || misfit < 1.1) && c.mayBe(r) && (bestMisfit == 0 || misfit < bestMisfit/1.02) {
			best, bestMisfit = r, misfit
		}
	}
	if best.family == schema.DecodeTPS && c.family() != schema.DecodeTPS && s.includesWait(c, everyRow) {
		best = role{family: schema.RequestTPS, formula: "a little below one over the time per token, as one request's rate with its wait is"}
	}
	loaded := slices.ContainsFunc(evidence, func(f facts) bool { return f.users > 1 || f.rps*f.latency > contradicted })
	isEach := c.family() == schema.DecodeTPS || c.family() == schema.RequestTPS
	perToken := s.beside(c).of(schema.TPOT)
	// A script may turn the rate of a whole batch into a time per token, which is then no request's.
	mayBeShared := loaded && best.family == schema.DecodeTPS && bestMisfit < 1.01 && c.family() == schema.OutputTPS && !c.lacksUnit() &&
		perToken != nil && !perToken.mapped && perToken.meaning.Subject != "tpot" && perToken.meaning.Exact == "" && s.of(schema.TTFT) == nil
	switch {
	case s.isMeanOfPhases(c):
		c.meaning.Derived = true
		c.leaveOut("it is only the mean of the prefill's rate and the decoding's")
	case mayBeShared && (s.risesAlong(cmp.Or(s.of(schema.Concurrency), s.batch(), c)) || s.batch() != nil && len(s.batch().distinct) == 1):
		perToken.leaveOut(fmt.Sprintf("it repeats %q, the rate of all requests", c.name))
	case mayBeShared && c.meaning.Subject == "throughput":
		s.doubtRate(c, fmt.Sprintf("is one over %q, so the two are of one request or of all", perToken.name))
		s.doubtMetric(perToken)
	case c.lacksUnit() && bestMisfit > 0,
		bestMisfit > 0 && named > contradicted,
		best.family == schema.TotalTPS && bestMisfit < 1.002 && named > 1.03,
		named == 0 && best.family == schema.RequestTPS && bestMisfit < 1.05 && c.target.Name == schema.OutputTPS && c.meaning.Statistic != "" && c.meaning.Subject != "throughput",
		named == 0 && !loaded && c.family() == schema.TotalTPS && fits(bestMisfit, 1.02),
		best.family == schema.OutputTPS && named == 0 && (isEach && loaded && !s.fitsOneUser(c, evidence) || c.family() == schema.TotalTPS && bestMisfit < 1.02):
		c.becomeRate(best.family, "it is "+best.formula)
	case c.lacksUnit():
	case c.family() == schema.RequestTPS && c.meaning.Phase != "e2e" && s.isOverTimePerToken(c, named):
		for _, alike := range s.statisticsOf(c) {
			alike.becomeRate(schema.DecodeTPS, "it is one over the time per token, which leaves out the first one's wait")
		}
	case c.family() == schema.RequestTPS && !fits(named, 1.02) && c.meaning.Phase != "e2e" && s.outrunsAll(c, everyRow):
		c.becomeRate(schema.DecodeTPS, "with one user it is above the rate of all, so it leaves out the first token's wait")
	case fits(named, contradicted):
		c.reason, c.isConfirmed = c.reason+", and the other figures agree", loaded
	case c.family() == schema.TotalTPS && s.isOnlyOutput(c, evidence):
		c.becomeRate(schema.OutputTPS, "it is no more than the users times their own rates, so it counts no input")
	case c.family() == schema.OutputTPS && named > absurd && slices.ContainsFunc(evidence, func(f facts) bool { return f.output*f.rps > 0 }):
		s.doubtRate(c, "is far from the requests a second times their tokens")
	case c.family() == schema.TotalTPS && loaded && fits(s.misfit(c, evidence, facts.totalOfOne), near):
		c.leaveOut(unplaced + ": it is the input and output of one request over its latency")
	case c.target.Name == schema.OutputTPS && c.meaning.Scope == "" && s.isTooSlowForAll(c, evidence):
		s.doubtRate(c, "is too low for so many users together, so it may be each request's own rate")
	case isEach && c.meaning.Scope == "" && s.of(schema.OutputTPS) == nil && loaded && s.isTooFastForOne(c, evidence):
		c.becomeRate(schema.OutputTPS, "as one request's rate, it would give a reply more tokens than any has")
	case c.target.Name == schema.OutputTPS && c.meaning.Statistic != "" && c.meaning.Scope == "" && c.meaning.Subject != "throughput" &&
		s.of(schema.RequestTPS, schema.DecodeTPS) == nil && s.of(schema.Concurrency) != nil && loaded && len(s.curves(s.of(schema.Concurrency), c)) == 0:
		s.doubtRate(c, "is an average under load, so it may be each request's own rate and not their sum")
	default:
		s.checkTrend(c)
	}
}

// mayBe keeps a name's own word: only an input counts as prefill, and only what lacks a unit may count requests.
func (c *column) mayBe(r role) bool {
	switch {
	case c.family() == schema.PrefillTPS || c.family() == schema.InputTPS || !c.meaning.IsTypical():
		return r.family == c.family()
	case r.family == schema.RequestRPS:
		return c.lacksUnit()
	case c.meaning.Scope == "all" && (r.family == schema.RequestTPS || r.family == schema.DecodeTPS):
		return false
	case r.family == schema.TotalTPS:
		return c.meaning.Phase == "" || c.meaning.Phase == "total" || c.meaning.Phase == "e2e"
	}
	return c.meaning.Scope != "each" || r.family != schema.OutputTPS
}

// isOverTimePerToken reports whether a rate is one over the TPOT, and clearly nearer to that than to one reply's tokens over its latency.
func (s *sheet) isOverTimePerToken(c *column, misfitAsWhole float64) bool {
	misfit := s.misfit(c, s.evidence(c), func(f facts) float64 { return over(1, f.tpot) })
	return s.beside(c).of(schema.DecodeTPS) == nil && fits(misfit, 1.005) && (misfitAsWhole == 0 || misfit-1 < (misfitAsWhole-1)/4)
}

// isTooFastForOne reports whether so many users, each at this rate, would need replies longer than any.
func (s *sheet) isTooFastForOne(c *column, evidence []facts) bool {
	return slices.ContainsFunc(evidence, func(f facts) bool { return over(f.users*s.number(f.row, c), f.rps) > longestReply })
}

// isTooSlowForAll reports whether, as the rate of all, a column would give each user its tokens more slowly than any model writes.
func (s *sheet) isTooSlowForAll(c *column, evidence []facts) bool {
	isTooSlow := func(f facts) bool {
		return f.users > 1 && s.number(f.row, c) > 0 && slowestToken*s.number(f.row, c) < f.users
	}
	return c.meaning.Exact == "" && s.batch() == nil && s.of(schema.RequestTPS, schema.DecodeTPS) == nil && 2*lists.Count(evidence, isTooSlow) > len(evidence)
}

func (f facts) totalOfOne() float64 {
	if f.input == 0 {
		return 0
	}
	return over(f.input+f.length(), f.latency)
}

func (s *sheet) fitsOneUser(c *column, evidence []facts) bool {
	return fits(s.misfit(c, evidence, roles()[1].estimate), 1.5)
}

func (s *sheet) outrunsAll(c *column, evidence []facts) bool {
	alone := lists.Where(evidence, func(f facts) bool { return f.users == 1 && f.all != 0 })
	return len(alone) > 0 && s.of(schema.DecodeTPS) == nil && !slices.ContainsFunc(alone, func(f facts) bool { return s.number(f.row, c) < 1.03*f.all })
}

// isOnlyOutput reports whether a total is no more than the users times their own rates. Where nothing counts the users, it must be a whole number of them.
func (s *sheet) isOnlyOutput(total *column, evidence []facts) bool {
	const slack = 1.05
	each := s.of(schema.RequestTPS, schema.DecodeTPS)
	isOfOneCall := s.of(schema.PrefillTPS) != nil && s.of(schema.Concurrency) == nil && s.batch() == nil
	return each != nil && !isOfOneCall && s.of(schema.OutputTPS) == nil && !slices.ContainsFunc(evidence, func(f facts) bool {
		times := over(s.number(f.row, total), s.number(f.row, each))
		if f.users == 0 && f.input == 0 && isNear(times, math.Round(times), times/100) {
			return false
		}
		return times > slack*max(f.users, 1)
	})
}

func (s *sheet) hasTarget(name string) bool {
	return s.find(func(c *column) bool { return c.target.Name == name }) != nil
}

func (s *sheet) hasAggregate() bool {
	return s.find(func(c *column) bool {
		return c.measures() && c.target.Name == schema.OutputTPS && c.meaning.Scope == "all"
	}) != nil
}

const overDecodeTime = "it is one reply's tokens over a time that leaves out the first one's wait"

// isOverDecodeTime reports whether a rate is exactly what the decoding makes, and nearer to that than to what the whole reply does.
// A reply that could not have waited for its first token at that rate shows the same.
func (s *sheet) isOverDecodeTime(c *column) bool {
	exact := 1.01
	if c.meaning.Subject == "throughput" && s.beside(c).of(reading.DecodeTime) == nil {
		exact = 1.003 // after a short wait the two rates lie close, and this name says that it is the whole
	}
	evidence := s.evidence(c)
	if c.meaning.Scope == "all" || s.beside(c).of(schema.DecodeTPS) != nil || slices.ContainsFunc(evidence, facts.hasSeveralUsers) {
		return false
	}
	whole := s.misfit(c, evidence, func(f facts) float64 { return over(f.output, f.latency) })
	for way := range (facts{}).decodeRates() {
		misfit := s.misfit(c, evidence, func(f facts) float64 { return f.decodeRates()[way] })
		if fits(misfit, exact) && (whole == 0 || misfit-1 < (whole-1)/2) {
			return true
		}
	}
	if whole == 0 && s.keepsLengthAfterWait(c, evidence) {
		return true
	}
	endsBeforeFirst := func(f facts) bool { return f.output > 0 && over(f.output, s.number(f.row, c)) < f.ttft }
	return s.areRequests && 10*lists.Count(evidence, endsBeforeFirst) > len(evidence)
}

// keepsLengthAfterWait is for rows that state no length. A rate times the time after the first token gives each the same one, and times the latency does not.
func (s *sheet) keepsLengthAfterWait(c *column, evidence []facts) bool {
	const level, scattered = 1.05, 1.25
	spread := func(seconds func(facts) float64) float64 {
		lengths := lists.Map(evidence, func(f facts) float64 { return s.number(f.row, c) * seconds(f) })
		return over(slices.Max(lengths), slices.Min(lengths))
	}
	return len(evidence) > 1 && fits(spread(func(f facts) float64 { return cmp.Or(f.decoding, f.latency-f.ttft) }), level) &&
		spread(func(f facts) float64 { return f.latency }) > scattered
}

// checkGeneration finds a "generation" rate that is the tokens over the whole latency, and so has the prefill in it.
func (s *sheet) checkGeneration() {
	for _, c := range s.byName() {
		if c.family() != schema.DecodeTPS || c.mapped || c.meaning.Phase != "generation" || s.beside(c).of(schema.RequestTPS, schema.TTFT, schema.PrefillTPS, reading.DecodeTime) != nil {
			continue
		}
		if fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return over(f.output, f.latency) }), 1.02) {
			c.becomeRate(schema.RequestTPS, "it is one reply's tokens over its whole latency")
		}
	}
}

// borrowRates makes a summary's "mean tok/s" the kind of rate that the requests have, since it is the mean of theirs.
func (s *sheet) borrowRates(requests *sheet) {
	theirs := requests.of(schema.OutputTPS)
	if theirs == nil {
		return
	}
	family := schema.RequestTPS
	if requests.isOverDecodeTime(theirs) {
		family = schema.DecodeTPS
	} else if !requests.areRequests {
		return
	}
	for _, c := range s.columns {
		isOpen := !c.mapped && c.target.Name == schema.OutputTPS && c.meaning.Statistic != "" && c.meaning.Scope == "" && c.meaning.Exact == ""
		if ratio := over(s.median(c, s.number), requests.median(theirs, requests.number)); isOpen && fits(max(ratio, over(1, ratio)), 1.25) {
			c.becomeRate(family, fmt.Sprintf("it sums up the requests' %q", theirs.name))
		}
	}
}
