package homemade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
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
	// What lacks a unit comes first, since it is then evidence for the others.
	for _, c := range lists.Distinct(slices.Concat(lists.Where(s.byName(), func(c *column) bool { return c.lacksUnit() && c.meaning.Scope == "all" }), s.byName())) {
		if c.target.Name == schema.TotalTPS && !c.mapped && s.isOutputOverLatency(c) {
			c.becomeRate(schema.RequestTPS, "it is exactly one reply's tokens over its latency, so it counts no input")
		} else if !c.mapped && c.meaning.Exact == "" && c.meaning.Test == "" && (!hasTests || !c.isVague()) && c.measures() && c.target.Dimension == schema.UnitTokensPerSecond {
			s.checkBySiblings(c)
			if c.measures() {
				s.checkRate(c)
			}
		}
		s.checkDecodingOfAll(c)
		s.checkPrefillOfAll(c)
	}
	s.alignStatistics()
	s.checkTotals()
	s.checkTrendAcross()
	s.dropStatisticsOfAll()
	s.checkCeiling()
}

// dropStatisticsOfAll rests on this: a tail of the rate of all requests is one over time or over runs, and no request's.
func (s *sheet) dropStatisticsOfAll() {
	for _, c := range s.columns {
		isOfOne := c.family() == schema.RequestTPS || c.family() == schema.DecodeTPS
		if isOfOne && !c.mapped && c.meaning.Scope == "" && s.find(func(all *column) bool {
			isAlike := c.differsInStatisticFrom(all) && (s.of(schema.Rate, schema.RequestRPS) != nil || all.meaning.Subject == "throughput" || all.lists != nil)
			return slices.Contains([]string{schema.OutputTPS, schema.TotalTPS}, all.target.Name) && (isAlike || c.family() == schema.RequestTPS && s.isPeakOf(c, all))
		}) != nil {
			c.leaveOut("it is a statistic of the rate of all requests")
		}
	}
}

// checkCeiling rests on this: with its wait in it, a reply is never faster than while it is being written.
func (s *sheet) checkCeiling() {
	const slack = 1.2
	for _, c := range lists.Where(s.byName(), func(c *column) bool { return c.family() == schema.RequestTPS && c.meaning.IsTypical() && !c.mapped }) {
		decoding, step := s.beside(c).of(schema.DecodeTPS), s.beside(c).of(schema.TPOT)
		isAbove := func(f facts) bool {
			ceiling := cmp.Or(s.value(f.row, decoding), over(1000, s.value(f.row, step)))
			return ceiling > 0 && s.value(f.row, c) > slack*ceiling
		}
		if c.measures() && c.meaning.Subject == "throughput" && mostly(s.evidence(c), isAbove) {
			for _, alike := range s.statisticsOf(c) {
				alike.leaveOut(unplaced + ": it is above the decode rate, so it may count the input too")
			}
		}
	}
}

// checkTotals leaves out a "total" that is below the output alone, and so counts no input.
func (s *sheet) checkTotals() {
	for _, c := range lists.Where(s.columns, func(c *column) bool { return c.target.Name == schema.TotalTPS && !c.mapped }) {
		output := s.beside(c).of(schema.OutputTPS)
		if output != nil && s.exceedsBy(1, output, c) && !s.exceedsBy(1, c, output) {
			c.leaveOut(fmt.Sprintf("%s: it is below %q, so it counts no input", unplaced, output.name))
		}
	}
}

// checkPrefillOfAll finds a prompt's rate that is the input of all requests over the whole run, and so no prefill's speed.
func (s *sheet) checkPrefillOfAll(c *column) {
	ofAll := func(f facts) float64 {
		if max(f.count, f.users) < 2 {
			return 0
		}
		return f.input * f.rps
	}
	if c.family() == schema.PrefillTPS && !c.mapped && c.meaning.Phase == "prompt" && c.meaning.Statistic == "" && fits(s.misfit(c, s.evidence(c), ofAll), 1.02) {
		c.becomeRate(schema.InputTPS, "it is the input of all requests over the time")
	}
	overWhole := func(f facts) float64 {
		if f.output < shortestReply || f.output < f.input {
			return 0
		}
		return over(f.input, f.wholeReply())
	}
	if c.family() == schema.PrefillTPS && !c.mapped && fits(s.misfit(c, s.evidence(c), overWhole), 1.005) {
		c.leaveOut("it repeats the input over the whole latency, most of which was no prefill")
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

// isPeakOf reports whether a highest rate is never below the rate of all requests, even with many users, as no one request's would be.
func (s *sheet) isPeakOf(c, all *column) bool {
	if c.meaning.Statistic != "max" || all.target.Name != schema.OutputTPS || all.meaning.Subject != "throughput" || all.meaning.Statistic != "" || len(s.statisticsOf(c)) > 1 {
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
	unit := reading.FigureTarget(family, "").Dimension
	if own, _ := syntax.LookupUnit(c.target.Unit); own.Dimension == unit && own.Scale != 1 {
		unit = c.target.Unit
	}
	c.become(reading.FigureTarget(family, unit), reason)
}

func (s *sheet) checkBySiblings(c *column) {
	siblings := lists.Where(s.beside(c).byName(), (*column).measures)
	sibling := func(is func(*column) bool) *column {
		return lists.Find(siblings, is)
	}
	decoding := sibling(func(other *column) bool {
		return other.family() == schema.DecodeTPS && slices.Equal(other.outer, c.outer)
	})
	if c.family() == schema.InputTPS && c.ownMeaning.Scope == "" && c.ownMeaning.Phase != "input" && decoding != nil {
		c.becomeRate(schema.PrefillTPS, fmt.Sprintf("it is the phase before %q", decoding.name))
	}
	s.checkTotalOfPhase(c, siblings)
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
	ofOne := sibling(func(other *column) bool {
		return other.target.Dimension == schema.UnitTokensPerSecond && !other.lacksUnit() && other.meaning.IsTypical()
	})
	if c.lacksUnit() && c.meaning.Scope == "all" && ofOne != nil && mostly(s.evidence(c), func(f facts) bool {
		return f.users > 0 && shortestReply*s.number(f.row, c) > f.users*s.number(f.row, ofOne)
	}) {
		c.becomeRate(schema.OutputTPS, fmt.Sprintf("beside %q, it is too high to count requests", ofOne.name))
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

// checkTotalOfPhase takes a phase's "total" rate for that of all requests, where each request's own stands beside it.
func (s *sheet) checkTotalOfPhase(c *column, siblings []*column) {
	ofAll := map[string]string{schema.PrefillTPS: schema.InputTPS, schema.DecodeTPS: schema.OutputTPS}[c.family()]
	isTotal := lexicon.AnyIsOneOf(strings.Fields(c.phrase), " total tot ") && c.meaning.Scope == "" && !c.meaning.OfRequests
	if ofAll == "" || !isTotal || s.beside(c).of(ofAll) != nil {
		return
	}
	ofEach := lists.Find(siblings, func(other *column) bool {
		return other.family() == c.family() && (other.meaning.Scope == "each" || other.meaning.OfRequests)
	})
	if ofEach != nil {
		c.becomeRate(ofAll, fmt.Sprintf("it is the total beside %q", ofEach.name))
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

func (s *sheet) hasTarget(name string) bool {
	return s.find(func(c *column) bool { return c.target.Name == name }) != nil
}

func (s *sheet) hasAggregate() bool {
	return s.find(func(c *column) bool {
		return c.measures() && c.target.Name == schema.OutputTPS && c.meaning.Scope == "all"
	}) != nil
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
