package homemade

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// A span is where a time must lie, in seconds, and why.
type span struct {
	least, most float64
	reason      string
}

// about allows for the gap between a mean and a tail, or a length that was only asked for. Units lie much further apart.
func about(seconds float64, reason string) span {
	const slack = 15
	return span{seconds / slack, seconds * slack, reason}
}

// proveUnits gives a time the one unit that the row's other figures leave possible.
func (s *sheet) proveUnits() {
	for progress := true; progress; {
		progress = false
		for _, family := range []string{schema.E2E, reading.Duration, reading.DecodeTime, schema.TPOT, schema.ITL, schema.TTFT} {
			for _, c := range s.columnsLackingUnit(family) {
				progress = (c.lacksUnit() && s.proveUnit(c)) || progress
			}
			if family == reading.DecodeTime {
				s.findSumOfPhases()
			}
		}
	}
}

// proveByProduct settles a rate and a latency that both lack units, where their product is exactly the tokens of the requests under way.
func (s *sheet) proveByProduct() {
	rate, latency := s.of(schema.OutputTPS), s.of(schema.E2E)
	if rate == nil || latency == nil || !rate.lacksUnit() || !latency.lacksUnit() || latency.mapped || rate.variant != latency.variant || s.of(schema.OutputTokens, reading.OutputLength) == nil {
		return
	}
	evidence := s.evidence(rate)
	for _, family := range []string{schema.OutputTPS, schema.TotalTPS} {
		tokens := facts.length
		if family == schema.TotalTPS {
			tokens = func(f facts) float64 { return f.input + f.length() }
		}
		// Requests a second times milliseconds come to a thousand for each user too.
		if !slices.ContainsFunc(evidence, func(f facts) bool { return !isNear(tokens(f), 1000, 50) }) {
			continue
		}
		for _, unit := range []string{"s", "ms"} {
			known, _ := syntax.LookupUnit(unit)
			estimate := func(f facts) float64 { return 1000 * over(f.users*tokens(f), known.Scale*s.number(f.row, latency)) }
			if fits(s.misfit(rate, evidence, estimate), 1.01) {
				const reason = "only so is the rate times the latency the tokens"
				rate.becomeRate(family, reason)
				latency.target.Unit, latency.reason = unit, reason
				return
			}
		}
	}
}

// columnsLackingUnit puts the most typical statistic first, since the others follow it.
func (s *sheet) columnsLackingUnit(family string) []*column {
	columns := lists.Where(s.columns, func(c *column) bool { return c.family() == family && c.lacksUnit() })
	slices.SortFunc(columns, compareTypical)
	return columns
}

func (s *sheet) proveUnit(c *column) bool {
	sibling := s.find(func(other *column) bool {
		return other.family() == c.family() && other.variant == c.variant && other.filled > 0 && !other.lacksUnit()
	})
	if sibling != nil && sibling.meaning.Unit == "" && sibling.unit == "" && c.differsInStatisticFrom(sibling) {
		c.target.Unit, c.reason = sibling.target.Unit, fmt.Sprintf("it is another statistic of %q", sibling.name)
		return true
	}
	if typical := s.of(c.family()); typical != nil && typical.lacksUnit() && typical.meaning.IsTypical() && !c.meaning.IsTypical() && c.differsInStatisticFrom(typical) {
		return false // a tail may fit where the figure that the arithmetic is about does not
	}
	evidence := s.evidence(c)
	others := s.beside(c)
	wait := others.of(schema.TTFT)
	others.columns = slices.DeleteFunc(others.columns, (*column).lacksUnit)
	rate := others.of(schema.OutputTPS, schema.TotalTPS, schema.DecodeTPS, schema.RequestTPS)
	votes, reason, judged := map[string]int{}, "", 0
	for _, f := range evidence {
		within := spanOf(c.family(), f, s.figure(f.row, rate).Value)
		if known := s.figure(f.row, sibling).Value / 1000; known > 0 {
			within = span{known / 200, known * 200, fmt.Sprintf("it is of a size with %q", sibling.name)}
		}
		value := s.number(f.row, c)
		longest := cmp.Or(1.5*over(f.count, f.rps), math.Inf(1)) // no request outlasts the run
		if within.most == 0 && c.measures() && !math.IsInf(longest, 1) {
			within = span{fastestFirstToken, longest, "does it fit into the run"}
		}
		// A queue may be most of a latency, and a wait whose unit is still open tells the span nothing.
		if c.family() == schema.E2E && wait != nil && wait.lacksUnit() && f.replyTime() > 0 && s.number(f.row, wait) < value {
			value -= s.number(f.row, wait)
		}
		if value <= 0 || within.most == 0 {
			continue
		}
		judged, reason = judged+1, max(reason, within.reason)
		for unit, seconds := range map[string]float64{"s": value, "ms": value / 1e3, "us": value / 1e6, "ns": value / 1e9} {
			if seconds >= within.least && seconds <= within.most && (!c.measures() || seconds <= longest) {
				votes[unit]++
			}
		}
	}
	possible := lists.Where(slices.Collect(maps.Keys(votes)), func(unit string) bool { return 4*votes[unit] > 3*judged })
	// Less than milliseconds is seldom left unsaid. For one token it keeps the question open, and never settles it.
	usual := lists.Where(possible, func(unit string) bool { return unit == "s" || unit == "ms" })
	if len(usual) > 0 && c.family() != schema.TPOT && c.family() != schema.ITL {
		possible = usual
	}
	if len(possible) != 1 || len(usual) == 0 && c.family() != schema.E2E && c.measures() {
		return false
	}
	c.target.Unit, c.reason = possible[0], "only in this unit "+reason
	return true
}

func (c *column) differsInStatisticFrom(other *column) bool {
	a, b := c.meaning, other.meaning
	return a.Statistic != b.Statistic && a.Subject == b.Subject && a.Phase == b.Phase && a.Scope == b.Scope &&
		slices.Equal(a.Rest, b.Rest) && slices.Equal(c.outer, other.outer)
}

// No model gives one request its tokens faster or slower than this, in seconds each.
const fastestToken, slowestToken = 0.0002, 30

// mostUsers are under way together, where a file does not say.
const mostUsers = 512

const fastestFirstToken = 5 * fastestToken

// A benchmark's replies have so many tokens.
const shortestReply, usualReply, longestReply = 16, 2048, 32768

// spanOf takes a rate of tokens that may be one request's or that of all, with or without their input.
func spanOf(family string, f facts, rate float64) span {
	step := cmp.Or(f.tpot, over(1, f.each))
	users := cmp.Or(f.users, mostUsers)
	switch {
	case family == schema.E2E && step*f.length() > 0:
		return about(f.ttft+step*f.length(), "is it the first token's wait and the tokens' time")
	case family == schema.E2E && f.users*f.rps > 0:
		// The users may be a cap that was never reached.
		return span{f.users / f.rps / 200, 3 * f.users / f.rps, "is it the users over the requests a second"}
	case family == schema.E2E && f.wall*f.rps > 0:
		return span{1 / f.rps / 50, 1.5 * f.wall, "do the requests fit into the duration"}
	case family == schema.E2E && rate*f.length() > 0:
		return span{f.length() / rate / 15, 15 * users * (f.length() + f.input) / rate, "does it fit the tokens and their rate"}
	case family == schema.E2E && f.ttft > 0:
		return span{f.ttft / 1.5, f.ttft * 30_000, "does it come after the first token"}
	case family == schema.E2E && step > 0:
		return span{step / 2, longestReply * step, "is it the time of a reply of some length"}
	case family == schema.E2E && rate > 0:
		return span{1 / rate / 2, longestReply * users / rate, "is it the time of a reply of some length"}
	case family == schema.E2E && f.leastOutput > 0:
		return span{f.leastOutput * fastestToken, f.length() * slowestToken, "could a model write so many tokens in it"}
	case family == reading.DecodeTime && f.length()*cmp.Or(f.each, rate) > 0 && f.users <= 1:
		return about(f.length()/cmp.Or(f.each, rate), "is it the tokens over their rate")
	case family == reading.DecodeTime && f.latency > 0:
		return span{f.latency / 200, 1.5 * f.latency, "is it a part of the latency"}
	case family == reading.Duration && f.count*f.rps > 0:
		return about(f.count/f.rps, "is it the requests over their rate")
	case family == reading.Duration && f.allOutput*rate > 0:
		return about(f.allOutput/rate, "is it the tokens over their rate")
	case family == reading.Duration && f.count == 0 && f.output*cmp.Or(rate, f.each) > 0:
		return about(f.output/cmp.Or(rate, f.each), "is it the tokens over their rate")
	case family == schema.TTFT:
		return firstTokenSpan(f, cmp.Or(step, over(f.latency, f.length()), over(1, rate)))
	case family != schema.TPOT && family != schema.ITL:
	case step > 0:
		return about(step, "does it fit one request's rate")
	case f.latency*f.length() > 0:
		return span{f.latency / f.length() / 100, 5 * f.latency / f.length(), "do the tokens fit into the latency"}
	case rate > 0:
		return span{1 / rate / 15, 15 * users / rate, "does it fit the throughput"}
	case f.latency > 0:
		return span{max(f.latency/30_000, fastestToken), f.latency, "do the tokens fit into the latency"}
	default:
		return span{fastestToken, slowestToken, "could a model write a token in it"}
	}
	return span{}
}

// firstTokenSpan rests on this: the first token comes before the last, and takes a good part of the time that any token does.
func firstTokenSpan(f facts, step float64) span {
	most := cmp.Or(1.5*f.latency, 1.5*f.wall, 3*over(f.users, f.rps), math.Inf(1))
	switch decoding := f.tpot * f.length(); {
	case decoding > 0 && f.latency > 3*decoding:
		return about(f.latency-decoding, "is it the latency less the tokens' time")
	case f.input*f.prefill > 0 && f.users <= 1:
		return span{f.input / f.prefill / 3, 200 * f.input / f.prefill, "is it the input over the prefill rate"}
	case step > 0 && f.users <= 1 && f.input*fastestToken > step:
		return span{step / 2, most, "is it between one token's time and the latency"}
	case step > 0:
		return span{step / 10, most, "is it between one token's time and the latency"}
	case f.latency > 0:
		return span{f.latency / 30_000, most, "does it come before the last token"}
	case !math.IsInf(most, 1):
		return span{fastestFirstToken, most, "does it come before the last token"}
	}
	return span{}
}

// findSumOfPhases tells a bare "total" that is the first token's wait and the decoding together. All three then have one unit.
func (s *sheet) findSumOfPhases() {
	first, decoding := s.of(schema.TTFT), s.of(reading.DecodeTime)
	total := s.find(func(c *column) bool {
		return c.target.Name == schema.E2E || !c.mapped && (c.target.Name == reading.Duration || c.isNamed("total"))
	})
	if first == nil || decoding == nil || total == nil || decoding.lacksUnit() || !first.lacksUnit() {
		return
	}
	wait := func(f facts) float64 { return s.number(f.row, total) - s.number(f.row, decoding) }
	if fits(s.misfit(first, s.evidence(first), wait), 1.05) {
		unit := cmp.Or(decoding.target.Unit, decoding.unit)
		first.target.Unit, first.reason = unit, fmt.Sprintf("it is %q less %q", total.name, decoding.name)
		total.become(reading.FigureTarget(schema.E2E, unit), fmt.Sprintf("it is %q and %q together", first.name, decoding.name))
	}
}

// borrowUnits proves a unit by a like figure elsewhere in the file, such as the requests that a summary was made of.
func (s *sheet) borrowUnits(other *sheet) {
	const alike = 5
	for _, c := range s.columns {
		stated := other.of(c.family())
		if !c.lacksUnit() || c.target.Dimension != schema.UnitMilliseconds || stated == nil || stated.lacksUnit() {
			continue
		}
		own, theirs := s.median(c, s.number), other.median(stated, other.value)
		if c.meaning.Statistic == "mean" && len(s.rows) == 1 {
			theirs = lists.Sum(other.rows, func(row syntax.Row) float64 { return other.value(row, stated) }) / float64(len(other.rows))
		}
		for unit, scale := range map[string]float64{"s": 1000, "ms": 1} {
			if ratio := over(own*scale, theirs); ratio > 0 && max(ratio, 1/ratio) <= alike {
				c.target.Unit, c.reason = unit, fmt.Sprintf("only in this unit is it of a size with its parts' %q", stated.name)
			}
		}
	}
}

func (s *sheet) median(c *column, value func(syntax.Row, *column) float64) float64 {
	values := []float64{0}
	for _, i := range s.sampled() {
		values = append(values, value(s.rows[i], c))
	}
	slices.Sort(values)
	return values[len(values)/2]
}
