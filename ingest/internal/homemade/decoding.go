package homemade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// This file tells a rate that leaves out the first token's wait from one that has it in.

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
	whole := s.misfit(c, evidence, func(f facts) float64 { return cmp.Or(over(f.length(), f.wholeReply()), over(f.allOutput, f.wall)) })
	for way := range (facts{}).decodeRates() {
		misfit := s.misfit(c, evidence, func(f facts) float64 { return f.decodeRates()[way] })
		if fits(misfit, exact) && (whole == 0 || misfit-1 < (whole-1)/2) {
			return true
		}
	}
	if whole == 0 && s.keepsLengthAfterWait(c, evidence) || s.areRequests && s.exceedsWhole(c, 1.03) {
		return true
	}
	endsBeforeFirst := func(f facts) bool { return f.output > 0 && over(f.output, s.number(f.row, c)) < f.ttft }
	return s.areRequests && 10*lists.Count(evidence, endsBeforeFirst) > len(evidence)
}

// exceedsWhole reports whether one request's rate is often above its tokens over its latency, and so leaves some of that time out.
func (s *sheet) exceedsWhole(c *column, factor float64) bool {
	evidence := s.evidence(c)
	return 3*lists.Count(evidence, func(f facts) bool {
		if s.areRequests {
			f.latency = cmp.Or(f.latency, f.wall)
		}
		return f.latency*f.output > 0 && s.number(f.row, c) > factor*f.output/f.latency
	}) > len(evidence)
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

// isOverTimePerToken reports whether a rate is one over the TPOT, and clearly nearer to that than to one reply's tokens over its latency.
func (s *sheet) isOverTimePerToken(c *column, misfitAsWhole float64) bool {
	misfit := s.misfit(c, s.evidence(c), func(f facts) float64 { return over(1, f.tpot) })
	return s.beside(c).of(schema.DecodeTPS) == nil && (misfitAsWhole == 0 && fits(misfit, 1.001) && (s.of(schema.TTFT) != nil || s.of(schema.E2E) == nil) || fits(misfit, 1.005) && misfit-1 < (misfitAsWhole-1)/4)
}

// includesWait reports whether a rate is always below one over the time per token. A mean of decode rates is never below that.
func (s *sheet) includesWait(c *column, evidence []facts) bool {
	const fewestRows, clearly = 4, 0.97
	share := func(f facts) float64 { return s.number(f.row, c) * f.tpot }
	return len(evidence) >= fewestRows && c.meaning.Statistic == "mean" && s.of(schema.TTFT) != nil &&
		mostly(evidence, func(f facts) bool { return share(f) > 0 && share(f) < 1 }) && 3*lists.Count(evidence, func(f facts) bool { return share(f) < clearly }) > len(evidence)
}

func (s *sheet) outrunsAll(c *column, evidence []facts) bool {
	alone := lists.Where(evidence, func(f facts) bool { return f.users == 1 && f.all != 0 })
	gains := lists.Map(alone, func(f facts) float64 { return s.number(f.row, c) / f.all })
	return len(alone) > 0 && s.of(schema.DecodeTPS) == nil && (slices.Min(gains) >= 1.03 || slices.Min(gains) > 1 && slices.Max(gains) > contradicted)
}

// alignStatistics makes every statistic of a rate the decoding's, once the figures have shown one to be.
func (s *sheet) alignStatistics() {
	for _, shown := range lists.Where(s.byName(), func(c *column) bool { return c.family() == schema.DecodeTPS && !c.mapped && c.meaning.Statistic != "" }) {
		for _, c := range s.columns {
			if (c.family() == schema.RequestTPS || c.target.Name == schema.OutputTPS && c.meaning.Statistic != "" && c.meaning.Subject != "throughput") && !c.mapped && c.variant == shown.variant && c.differsInStatisticFrom(shown) {
				c.becomeRate(schema.DecodeTPS, fmt.Sprintf("it is another statistic of %q", shown.name))
			}
		}
	}
}

// checkDecodingOfAll finds a decode rate that is the users over the time per token, and so no one request's. Even our own name for it gives way.
func (s *sheet) checkDecodingOfAll(c *column) {
	if c.family() != schema.DecodeTPS || c.mapped || !c.meaning.IsTypical() {
		return
	}
	loaded := lists.Where(s.evidence(c), facts.hasSeveralUsers)
	ofOne := s.misfit(c, loaded, func(f facts) float64 { return over(1, f.tpot) })
	ofAll := s.misfit(c, loaded, func(f facts) float64 { return over(f.users, f.tpot) })
	// Where a step brings several tokens, the time between steps is no token's.
	isPerToken := s.beside(c).of(schema.TPOT) != nil || s.of(schema.OutputTPS) != nil && s.exceedsBy(1, c, s.of(schema.OutputTPS))
	isTooFast := len(loaded) == 0 && s.outrunsSteps(c)
	switch {
	case isTooFast && c.ownMeaning.Phase == "" && s.beside(c).of(schema.OutputTPS) == nil:
		c.becomeRate(schema.OutputTPS, "it is several times one over the time per token")
	case isTooFast:
		c.leaveOut(unplaced + ": it is several times one over the time per token, and so no one request's")
	case !isPerToken || ofOne <= contradicted || !fits(ofAll, contradicted):
	case s.beside(c).of(schema.OutputTPS) != nil:
		c.leaveOut(unplaced + ": it is the rate of all requests while they decode")
	default:
		c.becomeRate(schema.OutputTPS, "it is the users over the time per token")
	}
}

// checkGeneration finds a "decode" or "generation" rate that is the tokens over the whole time, from a script that never timed a first token.
func (s *sheet) checkGeneration() {
	for _, c := range s.byName() {
		others := s.beside(c)
		if c.family() != schema.DecodeTPS || c.mapped || c.reason == overDecodeTime || others.of(schema.RequestTPS, reading.DecodeTime) != nil {
			continue
		}
		if wait := others.of(schema.TTFT); wait != nil && (wait.largest > 0 || wait.figures == 0) {
			continue
		}
		if prefill := others.of(schema.PrefillTPS); prefill != nil && s.median(prefill, s.number) > 0 {
			continue // the phases were timed apart
		}
		whole := others.of(schema.E2E, reading.Duration)
		isSurelyWhole := whole != nil && (whole.family() == schema.E2E || syntax.ContainsAny(whole.phrase, "elapsed", "wall", "total"))
		if isSurelyWhole && fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return over(f.output, f.wholeReply()) }), s.rounding(c, whole)) {
			for _, alike := range s.statisticsOf(c) {
				alike.becomeRate(schema.RequestTPS, "it is one reply's tokens over its whole latency")
			}
		}
	}
}

// checkInputInRate finds a request's rate that is exactly its prompt and its reply together over its latency.
func (s *sheet) checkInputInRate() {
	for _, c := range lists.Where(s.columns, func(c *column) bool { return c.target.Name == schema.OutputTPS && !c.mapped }) {
		evidence := s.evidence(c)
		hasPrompts := mostly(evidence, func(f facts) bool { return f.input > f.output/20 })
		if hasPrompts && fits(s.misfit(c, evidence, facts.totalOfOne), 1.005) {
			c.leaveOut("it repeats the input and the output over the latency")
		}
	}
}

// outrunsSteps reports whether a rate is far beyond what the time per token allows one request, in some rows that count no users.
func (s *sheet) outrunsSteps(c *column) bool {
	const farBeyond, tokensOfStep = 3, 4
	limit := float64(farBeyond)
	if s.beside(c).of(schema.TPOT) == nil {
		limit *= tokensOfStep // a step may bring several
	}
	evidence := s.evidence(c)
	return 3*lists.Count(evidence, func(f facts) bool { return f.users == 0 && s.value(f.row, c)*f.tpot > limit }) > len(evidence)
}
