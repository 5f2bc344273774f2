package homemade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// checkArithmetic lets the figures settle what names leave open. One answer may make the next possible.
func (s *sheet) checkArithmetic() {
	s.proveByProduct()
	s.proveUnits()
	s.findPhases()
	s.checkLatencies()
	if !s.areRequests {
		s.findSums()
		s.findTotals()
		s.dropUnusedLength()
		s.findWallTime()
		s.proveUnits()
		s.checkRates()
		s.checkGeneration()
		for _, c := range s.byName() {
			s.findLatency(c)
		}
		s.checkGeneration() // again, for a latency that was only just found
	}
	s.proveUnits()
	s.checkSteps()
	s.checkLeast()
	s.checkTimePerToken()
	s.checkWaitInTPOT()
	s.findStepTime()
	s.checkStreaming()
}

// checkLeast leaves out a "wall_time_min" that is no statistic of the latency beside it.
func (s *sheet) checkLeast() {
	for _, c := range lists.Where(s.byName(), func(c *column) bool { return c.target.Name == schema.E2E+".min" && !c.mapped && c.meaning.Unit == "" }) {
		typical := s.beside(c).of(schema.E2E)
		isOfRun := syntax.ContainsAny(c.phrase, "wall", "duration", "elapsed")
		if isOfRun && typical != nil && typical.meaning.IsTypical() && !c.differsInStatisticFrom(typical) {
			c.leaveOut(unplaced + ": it may be the whole run's minutes")
		}
	}
}

// checkStreaming leaves out a TTFT after which all the tokens would have come at once: the reply was not streamed.
func (s *sheet) checkStreaming() {
	wait := s.of(schema.TTFT)
	if wait == nil || wait.mapped || !s.areRequests {
		return
	}
	evidence := s.evidence(wait)
	isWhole := func(f facts) bool {
		return f.output >= shortestReply && f.latency > 0 && f.latency-s.figure(f.row, wait).Value/1000 < f.output*fastestToken/10
	}
	if mostly(evidence, isWhole) {
		wait.leaveOut(unplaced + ": it is the whole latency, so the replies were not streamed")
	}
}

// checkTimePerToken leaves out a time that only its unit makes a TPOT, if the decode rate beside it is far from it.
func (s *sheet) checkTimePerToken() {
	for _, c := range s.byName() {
		if c.family() != schema.TPOT || c.mapped || c.meaning.Subject != "" || c.meaning.Exact != "" || !c.meaning.IsTypical() {
			continue
		}
		rate := s.beside(c).certain(schema.DecodeTPS)
		if rate != nil && s.misfit(c, s.evidence(c), func(f facts) float64 { return over(1000, s.figure(f.row, rate).Value) }) > 2 && s.batch() == nil {
			c.leaveOut(fmt.Sprintf("%s: it is far from one over %q", unplaced, rate.name))
		}
	}
}

// checkWaitInTPOT finds a "TPOT" that is exactly the whole latency over the tokens, and so has the first one's wait in it.
func (s *sheet) checkWaitInTPOT() {
	c := s.of(schema.TPOT)
	if c == nil || c.mapped || !s.areRequests {
		return
	}
	evidence := s.evidence(c)
	withWait := s.misfit(c, evidence, func(f facts) float64 { return 1000 * over(f.latency, f.output) })
	afterWait := s.misfit(c, evidence, func(f facts) float64 { return 1000 * over(f.latency-f.ttft, f.output-1) })
	if fits(withWait, 1.001) && afterWait > 1.01 && s.of(schema.TTFT) != nil {
		c.leaveOut("it repeats the latency over the tokens, and the TPOT is worked out without the first one's wait")
	}
}

// findStepTime tells a "decode latency" that is one token's: the users over the rate of all.
func (s *sheet) findStepTime() {
	c, rate := s.of(reading.DecodeTime), s.of(schema.OutputTPS)
	if c == nil || rate == nil || c.mapped || c.meaning.Subject != "latency" || s.of(schema.TPOT) != nil {
		return
	}
	if fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return 1000 * over(f.users, s.figure(f.row, rate).Value) }), 1.02) {
		c.becomeFigure(schema.TPOT, fmt.Sprintf("it is the users over %q", rate.name))
	}
}

// checkSteps asks about a first token, or any other, that comes faster than a model writes: its milliseconds may be seconds.
func (s *sheet) checkSteps() {
	for _, c := range s.byName() {
		least := map[string]float64{schema.TTFT: fastestFirstToken, schema.TPOT: fastestToken}[c.family()]
		isPossible := func(row syntax.Row) bool { return s.figure(row, c).Value >= 1000*least }
		if c.mapped || c.target.Unit != "ms" || c.withUnit > 0 || !c.meaning.IsTypical() || slices.ContainsFunc(s.rows, isPossible) || s.median(c, s.number) <= 0 {
			continue
		}
		for _, alike := range s.statisticsOf(c) {
			s.doubtUnit(alike, "is too short for a token, in the unit that it states")
		}
	}
}

// isOfKernels reports whether a sheet has only times of some work, and mostly so short, or in so small a unit, that no reply could take them.
func (s *sheet) isOfKernels() bool {
	isTime := func(c *column) bool { return c.family() == schema.E2E || c.isPrefillTime() }
	time := s.find(func(c *column) bool { return c.measures() && isTime(c) })
	if time == nil || time.mapped || time.lacksUnit() || s.find(func(c *column) bool { return c.measures() && !isTime(c) }) != nil {
		return false
	}
	unit, _ := syntax.LookupUnit(cmp.Or(time.target.Unit, time.unit))
	shortest := 1000 * fastestFirstToken
	switch {
	case s.isPrinted() && len(s.around) > 0 && syntax.ContainsFold(s.around[0], "kernel"):
		shortest *= 10
	case time.isPrefillTime():
		return unit.Scale < 1 && s.isPrinted()
	case s.amidProse:
		shortest *= 5 // a log also has the round trips of its probes
	case !s.isPrinted() && s.of(schema.Concurrency, schema.Rate) != nil:
		return false
	}
	return s.median(time, s.value) < shortest
}

// dropEndlessRates leaves out the rate of a lone token in next to no time, and a rate that no cluster reaches.
func (f *file) dropEndlessRates(s *sheet) {
	for _, c := range lists.Where(s.columns, func(c *column) bool { return c.target.Dimension == schema.UnitTokensPerSecond && !c.mapped }) {
		endless := 1e8
		if c.family() == schema.DecodeTPS {
			endless = 100 / fastestToken
		}
		for _, row := range s.rows {
			if digits, _, _ := strings.Cut(c.cell(row), "."); len(digits) > 5 && s.number(row, c) >= endless {
				f.LeaveOut(schema.OddValue, row.Line, "left out %q, since no model is so fast", c.name)
				row.Cells[c.index] = ""
			}
		}
	}
}
