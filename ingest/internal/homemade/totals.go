package homemade

import (
	"cmp"
	"slices"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// This file tells the tokens of one request from those of all, and a length that was used from one that was only configured.

// No one reply is written, and no prompt read, at more tokens a second than this.
const fastestReply, fastestPrefill = 1500, 100_000

// findSums finds the counts that cannot be one request's: they grow with the batch, or would make a request impossibly fast.
func (s *sheet) findSums() {
	input, output := s.of(reading.InputLength), s.of(reading.OutputLength)
	if output == nil || output.mapped || output.meaning.Scope == "each" {
		return
	}
	if input != nil && (input.mapped || input.meaning.Scope == "each") {
		input = nil
	}
	reason := ""
	isBeyondOne := func(f facts) bool {
		return max(f.count, f.users) > 1 && s.number(f.row, output) > cmp.Or(contradicted*f.askedOutput, longestReply)
	}
	isTooFast := func(f facts) bool {
		tokens := s.number(f.row, output)
		isTooLong := tokens > 2*usualReply && over(f.input, f.ttft) > fastestPrefill
		return isTooLong || f.latency == 0 && max(f.count, f.users) == 0 && over(tokens, f.wall) > fastestReply
	}
	switch users := cmp.Or(s.of(schema.Concurrency), s.batch()); {
	case users != nil && s.growsWith(users, output):
		reason = "it grows with the users, and so is their sum"
	case output.meaning.Statistic == "" && mostly(s.evidence(output), isBeyondOne):
		reason = "it is more than one reply could have"
	case output.meaning.Statistic == "" && mostly(s.evidence(output), isTooFast):
		reason = "no one request could have had so many in that time"
	default:
		return
	}
	output.becomeFigure(reading.TotalOutput, reason)
	if input != nil && (s.followsSum(input, output) || s.keepsProportionOfRates(input, output)) {
		input.becomeFigure(reading.TotalInput, reason)
	}
}

// followsSum reports whether a count of input keeps in step with a sum of output.
func (s *sheet) followsSum(input, output *column) bool {
	const inStep = 1.3
	if input.meaning.Statistic != output.meaning.Statistic {
		return false
	}
	shares := lists.Map(s.rows, func(row syntax.Row) float64 { return over(s.number(row, input), s.number(row, output)) })
	if shares = lists.Where(shares, func(share float64) bool { return share > 0 }); len(shares) == 0 {
		return false
	}
	isLoaded := s.of(schema.Concurrency) != nil || s.batch() != nil
	return slices.Max(shares) <= inStep*slices.Min(shares) && (!isLoaded || len(s.rows) == 1 || len(input.distinct) > 1)
}

// keepsProportionOfRates reports whether a count of input is to a sum of output as their two rates are.
func (s *sheet) keepsProportionOfRates(input, output *column) bool {
	inputRate, outputRate := s.of(schema.InputTPS), s.of(schema.OutputTPS)
	return fits(s.misfit(input, s.evidence(input), func(f facts) float64 {
		return s.number(f.row, output) * over(s.value(f.row, inputRate), s.value(f.row, outputRate))
	}), 1.02)
}

// findTotals tells whether counts of tokens are sums over all requests: then a throughput is made of them.
func (s *sheet) findTotals() {
	output, input := s.of(reading.OutputLength), s.of(reading.InputLength)
	if output == nil || output.mapped || output.meaning.Statistic != "" {
		return
	}
	seconds := func(f facts) float64 {
		if max(f.count, f.users) < 2 {
			return 0
		}
		return cmp.Or(f.wall, over(f.count, f.rps))
	}
	isMadeOfOutput := func(rate *column) bool {
		// Where the requests are counted, a "generation" rate may be that of all.
		mayBeOfAll := rate.family() == schema.DecodeTPS && rate.meaning.Scope == "" && s.of(reading.Succeeded, reading.Requests) != nil
		if rate.target.Name != schema.OutputTPS && rate.target.Name != schema.TotalTPS && !mayBeOfAll {
			return false
		}
		return fits(s.misfit(output, s.evidence(rate), func(f facts) float64 { return s.number(f.row, rate) * seconds(f) }), 1.05)
	}
	if s.find(isMadeOfOutput) == nil {
		return
	}
	evidence := s.evidence(output)
	output.becomeFigure(reading.TotalOutput, "it is the throughput times the duration")
	if input == nil || input.mapped || input.meaning.Statistic != "" {
		return
	}
	total, count := s.of(schema.TotalTPS), s.of(reading.Succeeded, reading.Requests, schema.Concurrency)
	switch {
	case total != nil && fits(s.misfit(input, evidence, func(f facts) float64 { return s.number(f.row, total)*seconds(f) - s.number(f.row, output) }), 1.05):
		input.becomeFigure(reading.TotalInput, "the total throughput is made of it")
	case count != nil && len(input.distinct) < len(count.distinct), input.recurs():
		// It does not grow with the number of requests.
	default:
		input.leaveOut("it may be one request's or the sum of all")
		input.meaning.Exact = ""
	}
}

// dropUnusedLength leaves out a length among the options, if the tokens that were counted show that it was not used.
func (s *sheet) dropUnusedLength() {
	const farApart, template = 2, 200
	stated := s.of(schema.InputTokens)
	if stated == nil || stated.mapped || !slices.ContainsFunc(stated.outer, lexicon.HoldsSettings) {
		return
	}
	isUnused := func(f facts) bool {
		length := s.number(f.row, stated)
		return f.input > 0 && max(length, f.input) > farApart*min(length, f.input)+template
	}
	if mostly(s.evidence(stated), isUnused) {
		stated.withdraw("the tokens that were counted are far from it")
	}
}
