package homemade

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// How far, as a factor, a rate may lie from what the other figures make of it.
const near, contradicted, absurd = 1.25, 1.5, 2

// A rateCheck weighs one column of tokens a second against each thing that it could be.
type rateCheck struct {
	*sheet
	c *column
	// With one user, a request's rate is that of all, so telling has only the rows with several, if there are any.
	everyRow, telling []facts
	// named is its misfit as what its name says, and best the role that fits it best. Each is zero for want of figures.
	named      float64
	best       role
	bestMisfit float64
	isLoaded   bool
}

func (s *sheet) checkRate(c *column) {
	k := s.weigh(c)
	if !k.settleShared() && !k.takeBetterRole() && !c.lacksUnit() && !k.findDecoding() {
		k.confirmOrDoubt()
	}
}

func (s *sheet) weigh(c *column) *rateCheck {
	k := &rateCheck{sheet: s, c: c, everyRow: s.evidence(c)}
	k.telling = lists.Where(k.everyRow, facts.hasSeveralUsers)
	if len(k.telling) == 0 {
		k.telling = k.everyRow
	}
	k.isLoaded = slices.ContainsFunc(k.telling, func(f facts) bool { return f.users > 1 || f.rps*f.latency > contradicted })
	// The tokens of one wave of requests, over their latency, give the rate of all.
	mayBeSums := (c.meaning.Subject == "throughput" || s.batch() != nil) && slices.ContainsFunc(k.telling, func(f facts) bool { return f.leastOutput < f.output })
	for _, r := range roles() {
		if mayBeSums && r.family == schema.RequestTPS && c.family() == schema.OutputTPS {
			continue
		}
		if r.family == schema.OutputTPS && k.isOfOneRequest() && s.beside(c).hasAggregate() {
			continue
		}
		misfit := s.misfit(c, k.telling, r.estimate)
		if r.family == c.family() {
			k.named = misfit
		}
		if fits(misfit, near) && (r.family != schema.TotalTPS || misfit < 1.1) && c.mayBe(r) && (k.bestMisfit == 0 || misfit < k.bestMisfit/1.02) {
			k.best, k.bestMisfit = r, misfit
		}
	}
	if k.best.family == schema.DecodeTPS && c.family() != schema.DecodeTPS && s.includesWait(c, k.everyRow) {
		k.best = role{family: schema.RequestTPS, formula: "a little below one over the time per token, as one request's rate with its wait is"}
	}
	return k
}

func (k *rateCheck) isOfOneRequest() bool {
	return k.c.family() == schema.DecodeTPS || k.c.family() == schema.RequestTPS
}

// settleShared deals with a rate that is only made of its neighbours, or they of it, and reports whether it is such.
func (k *rateCheck) settleShared() bool {
	c, perToken := k.c, k.beside(k.c).of(schema.TPOT)
	// A script may turn the rate of a whole batch into a time per token, which is then no request's.
	mayBeShared := k.isLoaded && k.best.family == schema.DecodeTPS && k.bestMisfit < 1.01 && c.family() == schema.OutputTPS && !c.lacksUnit() &&
		perToken != nil && !perToken.mapped && perToken.meaning.Subject != "tpot" && perToken.meaning.Exact == "" && k.of(schema.TTFT) == nil
	switch {
	case k.isMeanOfPhases(c):
		c.meaning.Derived = true
		c.leaveOut("it is only the mean of the prefill's rate and the decoding's")
	case mayBeShared && (k.risesAlong(cmp.Or(k.of(schema.Concurrency), k.batch(), c)) || k.batch() != nil && len(k.batch().distinct) == 1):
		perToken.leaveOut(fmt.Sprintf("it repeats %q, the rate of all requests", c.name))
	case mayBeShared && c.meaning.Subject == "throughput":
		k.doubtRate(c, fmt.Sprintf("is one over %q, so the two are of one request or of all", perToken.name))
		k.doubtMetric(perToken)
	default:
		return false
	}
	return true
}

// takeBetterRole reports whether the figures contradict the name, or leave it open, and fit another reading.
func (k *rateCheck) takeBetterRole() bool {
	c, isUntested := k.c, k.named == 0
	isBareAverage := c.target.Name == schema.OutputTPS && c.meaning.Statistic != "" && c.meaning.Subject != "throughput"
	switch {
	case k.bestMisfit == 0:
		return false
	case c.lacksUnit(), k.named > contradicted:
	case k.best.family == schema.TotalTPS && k.bestMisfit < 1.002 && k.named > 1.03:
	case isUntested && k.best.family == schema.RequestTPS && isBareAverage:
	case isUntested && c.family() == schema.TotalTPS && k.bestMisfit <= 1.02 && (!k.isLoaded || k.best.family == schema.OutputTPS):
	case isUntested && k.best.family == schema.OutputTPS && k.isOfOneRequest() && k.isLoaded && !k.fitsOneUser(c, k.telling):
	default:
		return false
	}
	c.becomeRate(k.best.family, "it is "+k.best.formula)
	return true
}

// findDecoding reports whether one request's rate leaves out the first token's wait, though its name does not say so.
func (k *rateCheck) findDecoding() bool {
	c, reason := k.c, ""
	switch {
	case c.family() != schema.RequestTPS || c.meaning.Phase == "e2e":
		return false
	case k.isOverTimePerToken(c, k.named):
		reason = "it is one over the time per token"
	case c.meaning.IsTypical() && k.of(schema.DecodeTPS) == nil && k.of(schema.TTFT) != nil && k.exceedsWhole(c, contradicted):
		reason = "it is above one reply's tokens over its latency"
	case !fits(k.named, 1.02) && k.outrunsAll(c, k.everyRow):
		reason = "with one user it is above the rate of all"
	default:
		return false
	}
	for _, alike := range k.statisticsOf(c) {
		alike.becomeRate(schema.DecodeTPS, reason+", so it leaves out the first token's wait")
	}
	return true
}

// confirmOrDoubt is for a rate that fits no other role closely.
func (k *rateCheck) confirmOrDoubt() {
	c := k.c
	switch {
	case fits(k.named, contradicted):
		c.reason, c.isConfirmed = c.reason+", and the other figures agree", k.isLoaded
	case c.family() == schema.TotalTPS && k.settleTotal(), c.target.Name == schema.OutputTPS && k.settleOutput():
	case k.isOfOneRequest() && c.meaning.Scope == "" && k.of(schema.OutputTPS) == nil && k.isLoaded && k.isTooFastForOne(c, k.telling):
		c.becomeRate(schema.OutputTPS, "as one request's rate, it would give a reply more tokens than any has")
	default:
		k.checkTrend(c)
	}
}

// settleTotal reports whether a "total" is not surely the input and the output of all requests.
func (k *rateCheck) settleTotal() bool {
	c := k.c
	isAboveOutput := k.isLoaded && k.of(schema.RequestTPS, schema.DecodeTPS) != nil
	knowsInput := k.of(schema.OutputTPS, schema.InputTPS, schema.PrefillTPS, schema.InputTokens, reading.InputLength, reading.TotalInput, lexicon.BothLengths) != nil
	switch {
	case k.isOnlyOutput(c, k.telling):
		c.becomeRate(schema.OutputTPS, "it is no more than the users times their own rates, so it counts no input")
	case !isAboveOutput && !knowsInput && !strings.Contains(c.phrase, "total token throughput"):
		k.doubts = append(k.doubts, doubt{c, fmt.Sprintf("%q may count the input too, or only the output of all requests", c.name),
			metricPlaceholder + " tok/s  # output_tps for the output alone; total_tps with the input"})
	case k.isLoaded && fits(k.misfit(c, k.telling, facts.totalOfOne), near):
		c.leaveOut(unplaced + ": it is the input and output of one request over its latency")
	default:
		return false
	}
	return true
}

// settleOutput reports whether a rate is not surely that of all requests.
func (k *rateCheck) settleOutput() bool {
	c, users := k.c, k.of(schema.Concurrency)
	isAverage := c.meaning.Statistic != "" && c.meaning.Scope == ""
	switch {
	case isAverage && k.named > absurd && k.fitsOneUser(c, k.telling):
		c.becomeRate(schema.RequestTPS, "it is far below the rate of all, and near one request's tokens over its latency")
	case k.named > absurd && slices.ContainsFunc(k.telling, func(f facts) bool { return f.output*f.rps > 0 }):
		k.doubtRate(c, "is far from the requests a second times their tokens")
	case c.meaning.Scope == "" && k.isTooSlowForAll(c, k.telling):
		k.doubtRate(c, "is too low for so many users together, so it may be each request's own rate")
	case k.mayBePrefill(c) && len(k.around) > 0 && syntax.ContainsFold(k.around[0], "prefill"):
		c.becomeRate(schema.PrefillTPS, "it is too fast for one reply, and the text above it speaks of the prefill")
	case k.mayBePrefill(c):
		k.doubts = append(k.doubts, doubt{c, fmt.Sprintf("%q is too fast for one reply, and stands beside prompts, so it may be the prefill's rate", c.name),
			metricPlaceholder + " tok/s  # prefill_tps for reading a prompt; output_tps for the replies of all requests"})
	case isAverage && c.meaning.Subject != "throughput" && k.of(schema.RequestTPS, schema.DecodeTPS) == nil && users != nil && k.isLoaded && len(k.curves(users, c)) == 0:
		k.doubtRate(c, "is an average under load, so it may be each request's own rate and not their sum")
	default:
		return false
	}
	return true
}

// mayBePrefill reports whether a bare rate is beyond any one reply's, in a report's table that speaks of prompts and of no load or reply.
func (s *sheet) mayBePrefill(c *column) bool {
	speaksOfPrompts := s.find(func(other *column) bool {
		return other.isCount() && syntax.ContainsAny(other.phrase, "prompt", "input", "context", "ctx")
	}) != nil
	return s.isReport() && c.isVague() && c.meaning.Scope == "" && speaksOfPrompts && s.batch() == nil && s.median(c, s.number) > fastestReply &&
		s.of(schema.Concurrency, schema.Rate, schema.RequestRPS, reading.Requests, reading.Succeeded, schema.OutputTokens, reading.OutputLength, schema.PrefillTPS) == nil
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
