package homemade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// findWallTime tells a "total latency" that is the whole run's.
func (s *sheet) findWallTime() {
	for _, c := range s.columns {
		if c.mapped || c.family() != schema.E2E || !c.meaning.IsTypical() || c.lacksUnit() {
			continue
		}
		if wall := s.of(reading.Duration); wall != nil {
			// Only a latency that was taken request by request has other statistics.
			if len(s.statisticsOf(c)) > 1 {
				s.checkSumOfLatencies(c, wall)
			} else {
				s.checkShareOfWall(c, wall)
			}
			continue
		}
		if c.meaning.Subject == "time" && s.outlastsAnyReply(c) {
			c.becomeFigure(reading.Duration, "at the rate beside it, it is too long for one reply")
			continue
		}
		if c.target.Name != schema.E2E {
			continue
		}
		if s.isTimeOfAllTokens(c) {
			c.becomeFigure(reading.Duration, "it is the tokens of all requests over their rate")
			continue
		}
		if c.meaning.Phase != "total" {
			continue
		}
		wall := func(f facts) float64 {
			if f.count <= max(f.users, 1) {
				return 0 // one wave of requests takes as long as each
			}
			return 1000 * over(f.count, f.rps)
		}
		if fits(s.misfit(c, s.evidence(c), wall), 1.02) {
			c.becomeFigure(reading.Duration, "it is the requests over their rate")
		} else if c.meaning.Statistic == "" && c.meaning.Subject == "latency" && s.isSumOfRequests(c) {
			c.leaveOut(unplaced + ": it may be the sum over the requests")
		}
	}
}

const (
	endTogether = "it is the time of one batch, whose requests end together"
	timeOfPart  = unplaced + ": it is too short for a reply, and so the time of some part"
)

// checkShareOfWall leaves out a "time per prompt" that is a batch's time shared out among requests which each took all of it.
func (s *sheet) checkShareOfWall(c, wall *column) {
	share := func(f facts) float64 { return 1000 * over(f.wall, max(f.count, f.users)) }
	if fits(s.misfit(c, lists.Where(s.evidence(c), facts.hasSeveralUsers), share), 1.005) {
		c.leaveOut(fmt.Sprintf("it repeats %q, shared out among requests that ran together", wall.name))
		if s.of(reading.Requests, reading.Succeeded) == nil && !wall.mapped {
			wall.becomeFigure(schema.E2E, endTogether)
		}
	}
}

// checkSumOfLatencies finds a "total time" that adds up requests which ran together. A rate that is made of it is one request's.
func (s *sheet) checkSumOfLatencies(latency, wall *column) {
	loaded := lists.Where(s.evidence(wall), func(f facts) bool { return f.users > 1 && f.count > 1 })
	if wall.mapped || latency.meaning.Statistic != "mean" || !fits(s.misfit(wall, loaded, func(f facts) float64 { return 1000 * f.count * f.latency }), 1.005) {
		return
	}
	rate := s.of(schema.OutputTPS)
	if rate != nil && !rate.mapped && fits(s.misfit(rate, s.evidence(rate), func(f facts) float64 { return over(f.allOutput, f.wall) }), 1.005) {
		rate.becomeRate(schema.RequestTPS, "it is the tokens over the sum of the latencies")
	}
	wall.leaveOut("it repeats the latency, as a sum over requests that ran together")
}

// outlastsAnyReply is for rows that count no users.
func (s *sheet) outlastsAnyReply(c *column) bool {
	rate := s.beside(c).of(schema.OutputTPS)
	return rate != nil && mostly(s.evidence(c), func(f facts) bool {
		return f.users == 0 && f.ttft == 0 && s.value(f.row, c)/1000*s.number(f.row, rate) > longestReply
	})
}

// isTimeOfAllTokens reports whether a latency is exactly the time that more requests took than can have run together.
func (s *sheet) isTimeOfAllTokens(c *column) bool {
	rate := s.of(schema.OutputTPS)
	return rate != nil && fits(s.misfit(c, s.evidence(c), func(f facts) float64 {
		if f.count <= cmp.Or(f.users, mostUsers) {
			return 0
		}
		return 1000 * over(f.count*f.length(), s.value(f.row, rate))
	}), 1.005)
}

// isSumOfRequests reports whether a total stands beside a count of several requests, and nothing shows it to be one reply's.
func (s *sheet) isSumOfRequests(c *column) bool {
	return s.of(schema.TTFT, schema.TPOT, schema.RequestRPS) == nil && slices.ContainsFunc(s.evidence(c), func(f facts) bool { return f.count > 1 && f.users <= 1 })
}

// checkLatencies finds a latency that is far too short for its own tokens. It is one token's, or in another unit than it says.
func (s *sheet) checkLatencies() {
	const slack = 10
	for _, c := range s.byName() {
		if c.family() != schema.E2E || c.mapped || !c.meaning.IsTypical() || c.lacksUnit() {
			continue
		}
		evidence, rate := s.evidence(c), s.beside(c).of(schema.RequestTPS, schema.DecodeTPS, schema.OutputTPS)
		step := func(f facts) float64 { return 1000 * cmp.Or(f.tpot, over(1, s.figure(f.row, rate).Value)) }
		isShort := func(f facts) bool {
			latency := s.figure(f.row, c).Value
			return latency > 0 && f.leastOutput >= shortestReply && slack*latency < f.leastOutput*cmp.Or(step(f), 1000*fastestToken*slack)
		}
		misfitAsToken := s.misfit(c, evidence, step)
		isOneToken := fits(misfitAsToken, 1.1) && c.meaning.Phase != "total" && c.meaning.Phase != "e2e" && !slices.ContainsFunc(evidence, func(f facts) bool { return f.length() > 0 })
		isInSeconds := c.target.Unit == "ms" && fits(s.misfit(c, evidence, facts.replyTime), 1.25)
		first := s.beside(c).find(func(first *column) bool { return first.target.Name == schema.TTFT+"."+c.meaning.Statistic })
		if len(c.ownMeaning.Rest) > 0 && s.beside(c).of(schema.TTFT) == nil {
			first = s.shortestWait()
		}
		isBeforeFirstToken := func(f facts) bool {
			return over(cmp.Or(s.figure(f.row, first).Value, 1000*f.ttft), s.figure(f.row, c).Value) > 1.1
		}
		isUnderOneToken := func(f facts) bool { return step(f) > 0 && 2*s.figure(f.row, c).Value < step(f) }
		// A reply of one token takes no longer than its wait.
		isWhole := (c.meaning.Phase == "total" || c.meaning.Phase == "e2e") && mostly(evidence, func(f facts) bool { return f.ttft > 0 && s.value(f.row, c) >= 990*f.ttft })
		switch {
		case len(c.ownMeaning.Rest) > 0 && !isInSeconds && s.median(c, s.value) < 1000*fastestFirstToken && s.hasSpeed() && !isOneToken:
			c.leaveOut(timeOfPart)
		case isWhole && !isInSeconds:
		case !isInSeconds && (c.withUnit > 0 || c.meaning.Unit != "") && 2*lists.Count(evidence, isUnderOneToken) > len(evidence) && s.isPrinted():
			c.meaning, c.distinct, c.isSetting = lexicon.Meaning{}, map[string]int{}, true
			c.leaveOut("it is shorter than one token, and so no reply's")
			s.resurvey()
		case isOneToken || isInSeconds || mostly(evidence, isShort):
			s.rereadLatency(c, fits(misfitAsToken, 1.25), isInSeconds)
		case mostly(evidence, isBeforeFirstToken):
			for _, alike := range s.statisticsOf(c) {
				alike.leaveOut(unplaced + ": a reply cannot end before its first token")
			}
		}
	}
}

// shortestWait is the least of all set-ups' typical TTFTs, or nil.
func (s *sheet) shortestWait() *column {
	waits := lists.Where(s.byName(), func(c *column) bool { return c.namesFirstToken() && c.meaning.IsTypical() && !c.lacksUnit() })
	if len(waits) == 0 {
		return nil
	}
	return slices.MinFunc(waits, func(a, b *column) int { return cmp.Compare(s.median(a, s.value), s.median(b, s.value)) })
}

// rereadLatency changes all the statistics of one latency alike.
func (s *sheet) rereadLatency(typical *column, isPerToken, isInSeconds bool) {
	perToken := schema.TPOT
	if s.of(schema.TPOT) != nil {
		perToken = schema.ITL
	}
	for _, c := range s.statisticsOf(typical) {
		switch {
		case isPerToken:
			c.becomeFigure(strings.Replace(c.target.Name, schema.E2E, perToken, 1), "it is the time of one token, and too short for a reply")
		case isInSeconds && c.withUnit == 0:
			c.target.Unit, c.reason = "s", "whatever its name says, only in seconds is it the time of the reply's tokens"
		case len(c.ownMeaning.Rest) > 0 && s.hasSpeed() && s.of(schema.TTFT) != nil:
			c.leaveOut(timeOfPart)
		default:
			s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("%q is too short for a reply's tokens", c.name),
				fmt.Sprintf("%s %s  # %s if it is a whole reply's; %s for one token; or ignore", metricPlaceholder, cmp.Or(c.target.Unit, c.unit),
					c.target.Name, strings.Replace(c.target.Name, schema.E2E, schema.TPOT, 1))})
		}
	}
}

// findLatency tells a duration that is one request's.
func (s *sheet) findLatency(c *column) {
	if c.target.Name != reading.Duration || c.mapped || c.lacksUnit() {
		return
	}
	others := s.beside(c)
	isWhole := func(other *column) bool {
		return other.family() == schema.E2E && other.filled > 0 && len(other.ownMeaning.Rest) == 0
	}
	if others.find(isWhole) != nil || others.of(reading.Succeeded, reading.Requests, schema.RequestRPS) != nil {
		return
	}
	evidence, rate := s.evidence(c), others.of(schema.RequestTPS, schema.DecodeTPS, schema.OutputTPS)
	if s.hasOwnRequests {
		return
	}
	if fits(s.misfit(c, evidence, func(f facts) float64 { return 1000 * f.replyTime() }), 1.1) {
		c.becomeFigure(schema.E2E, "it is the time of one reply's tokens")
		return
	}
	if rate == nil && fits(s.misfit(c, evidence, func(f facts) float64 { return 1000 * over(f.input, f.prefill) }), 1.02) {
		c.becomeFigure(schema.E2E, "it is one prompt's tokens over the prefill rate")
		return
	}
	wait, tokens := others.of(schema.TTFT), others.of(reading.OutputLength)
	mostWaits := 20.0 // a "duration" may be a whole test's
	if strings.HasPrefix(c.phrase, "total") && len(c.ownMeaning.Rest) == 0 {
		mostWaits = 500
	}
	followsWait := mostly(evidence, func(f facts) bool {
		return s.value(f.row, c) >= 990*f.ttft && s.value(f.row, c) < 1000*mostWaits*f.ttft
	})
	isOfOneReply := wait != nil && wait.meaning.Statistic == "" && (tokens == nil && followsWait || tokens != nil && tokens.meaning.Statistic == "") && others.of(reading.Executions) == nil
	isOfOneReply = isOfOneReply || wait != nil && s.isReport() && strings.Contains(c.phrase, "wall") && others.of(reading.Executions, reading.TotalOutput, schema.Concurrency) == nil
	isShort := tokens == nil && followsWait && rate != nil && mostly(evidence, func(f facts) bool { return s.value(f.row, c)/1000*s.number(f.row, rate) < usualReply })
	if (rate == nil || rate.family() != schema.OutputTPS || isShort) && isOfOneReply && (len(c.ownMeaning.Rest) == 0 || followsWait && len(c.ownMeaning.Rest) == 1 && !strings.Contains(c.phrase, "batch")) && !slices.ContainsFunc(evidence, facts.hasSeveralUsers) {
		c.becomeFigure(schema.E2E, "it stands beside one reply's wait and tokens")
		return
	}
	isOfSeveral := others.of(reading.Executions) != nil && c.meaning.Phase == "total" && c.meaning.Statistic == "" && others.of(schema.TTFT) == nil
	if rate == nil || isOfSeveral || slices.ContainsFunc(evidence, func(f facts) bool { return f.output > longestReply }) {
		return
	}
	if slices.ContainsFunc(evidence, facts.hasSeveralUsers) {
		ofBatch := func(f facts) float64 {
			if tokens := cmp.Or(f.allOutput, f.users*f.length()); tokens <= f.users*usualReply {
				return 1000 * over(tokens, s.number(f.row, rate))
			}
			return 0
		}
		hasBlankLatency := s.find(func(other *column) bool { return other.family() == schema.E2E && other.filled == 0 }) != nil
		if s.of(schema.Concurrency) == nil && !hasBlankLatency && s.batch() != nil && rate.target.Name == schema.OutputTPS && fits(s.misfit(c, evidence, ofBatch), 1.03) {
			c.becomeFigure(schema.E2E, endTogether)
			return
		}
		ofAsked := func(f facts) float64 { return 1000 * over(f.askedOutput, s.number(f.row, rate)) }
		if rate.family() == schema.DecodeTPS || !fits(s.misfit(c, evidence, ofAsked), 1.03) {
			return
		}
		c.becomeFigure(schema.E2E, fmt.Sprintf("it is one reply's tokens over %q", rate.name))
		if rate.target.Name == schema.OutputTPS && !rate.mapped {
			rate.becomeRate(schema.RequestTPS, fmt.Sprintf("it is one reply's tokens over %q", c.name))
		}
		return
	}
	hasPhases := others.of(schema.TTFT) != nil && others.of(reading.DecodeTime) != nil && others.of(reading.DecodeTime).meaning.Statistic == ""
	if hasPhases && c.meaning.Phase == "total" && len(c.ownMeaning.Rest) == 0 {
		c.becomeFigure(schema.E2E, "it stands beside the times of one reply's phases")
		return
	}
	latency := func(f facts) float64 {
		if f.length() == 0 {
			return 0
		}
		seconds := over(f.length(), s.number(f.row, rate))
		if rate.family() == schema.DecodeTPS {
			seconds += cmp.Or(f.ttft, over(f.input, f.prefill))
		}
		return 1000 * seconds
	}
	if misfit := s.misfit(c, evidence, latency); fits(misfit, 1.1) || fits(misfit, contradicted) && len(c.ownMeaning.Rest) == 0 {
		c.becomeFigure(schema.E2E, fmt.Sprintf("it is one reply's tokens over %q", rate.name))
	}
}

// dropLateFirstToken leaves out a TTFT far above its own row's latency.
func (f *file) dropLateFirstToken(d *reading.Draft, p *part, line int32) {
	const farAbove = 10
	if p.wait == nil || p.whole == nil || p.wait.mapped || !p.wait.meaning.IsTypical() || p.whole.meaning.Statistic == "min" {
		return
	}
	whole := d.Find(p.whole.target.Name)
	if whole != nil && whole.Value > 0 && d.Value(p.wait.target.Name) > farAbove*(whole.Value+whole.Resolution) {
		f.LeaveOut(schema.OddValue, line, "left out %q, since a first token cannot come after the whole %q", p.wait.name, p.whole.name)
		d.Drop(schema.TTFT)
	}
}

// findPhases tells which of a reply's times is the whole. A "completion time" may be the decoding alone, and a "generation time" everything.
func (s *sheet) findPhases() {
	for _, c := range s.byName() {
		isTime := c.family() == schema.E2E || c.target.Name == reading.Duration || c.target.Name == reading.DecodeTime
		if !isTime || c.mapped || c.lacksUnit() {
			continue
		}
		others := s.beside(c)
		wait, whole := others.of(schema.TTFT), others.of(reading.Duration, schema.E2E)
		switch {
		case c.target.Name == schema.E2E && c.meaning.Phase == "output" || c.target.Name == reading.Duration && c.meaning.Phase == "output":
			rest := func(f facts) float64 { return s.figure(f.row, whole).Value - s.figure(f.row, wait).Value }
			if wait != nil && whole != nil && fits(s.misfit(c, s.evidence(c), rest), 1.01) {
				c.becomeFigure(reading.DecodeTime, fmt.Sprintf("it is %q less %q", whole.name, wait.name))
			}
		case c.family() == schema.E2E && c.isNamed("response time") && wait != nil && wait.isPrefillTime() && whole != nil && whole.meaning.Phase == "total":
			c.becomeFigure(reading.DecodeTime, "beside the prompt's time and the total, it is the other phase")
			if whole.target.Name == reading.Duration && !whole.mapped {
				whole.becomeFigure(schema.E2E, "it stands beside the times of one reply's phases")
			}
		case c.target.Name == reading.DecodeTime && whole == nil && s.isWholeByRate(c):
			c.becomeFigure(schema.E2E, "it is the tokens over the end-to-end rate")
		case c.target.Name == reading.DecodeTime && c.meaning.Phase == "generation" && wait == nil && whole == nil && others.of(schema.PrefillTPS, schema.TPOT, schema.Concurrency, reading.TotalOutput) == nil:
			c.becomeFigure(schema.E2E, "no other time stands beside it, so it is the whole call's")
		}
	}
}

func (s *sheet) isWholeByRate(c *column) bool {
	rate := s.beside(c).find(func(rate *column) bool { return rate.family() == schema.RequestTPS && rate.meaning.Phase == "e2e" })
	return rate != nil && fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return 1000 * over(f.output, s.number(f.row, rate)) }), 1.002)
}
