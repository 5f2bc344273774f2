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

const gainUnderLoad, risesWithLoad = 1.4, "it rises with the load, as only the rate of all requests can"

// checkTrend rests on this: one request does not get faster because there are more of them.
func (s *sheet) checkTrend(c *column) {
	users := cmp.Or(s.of(schema.Concurrency), s.batch())
	if users == nil || c.meaning.Scope != "" || c.meaning.OfRequests || !c.meaning.IsTypical() {
		return
	}
	rising, falling, curves := 0, 0, s.curves(users, c)
	for _, curve := range curves {
		first, last := s.number(curve[0], c), s.number(curve[len(curve)-1], c)
		peak := lists.Max(curve, func(row syntax.Row) float64 { return s.number(row, c) })
		if s.rises(curve, users, c) {
			rising++
		} else if s.figure(curve[0], users).Value <= 2 && peak <= 1.1*first && last < 0.9*first {
			falling++
		}
	}
	ofOneReply := lists.Count(curves, func(curve []syntax.Row) bool { return s.keepsLengthAlong(curve, users, c) })
	switch family := c.family(); {
	case 2*ofOneReply > len(curves) && family == schema.OutputTPS && s.beside(c).of(schema.RequestTPS) == nil:
		for _, alike := range s.statisticsOf(c) {
			alike.becomeRate(schema.RequestTPS, "times the latency, it gives the same length at every load, as only one request's rate does")
		}
	case 2*rising > len(curves) && family == schema.PrefillTPS && s.of(schema.InputTPS) == nil && users.target.Name == schema.Concurrency:
		c.becomeRate(schema.InputTPS, risesWithLoad)
	case 2*rising > len(curves) && (family == schema.DecodeTPS || family == schema.RequestTPS) && s.beside(c).of(schema.OutputTPS) == nil:
		c.becomeRate(schema.OutputTPS, risesWithLoad)
	case 2*rising > len(curves) && family == schema.RequestTPS:
		c.leaveOut(unplaced + ": " + risesWithLoad)
	case 2*falling > len(curves) && family == schema.OutputTPS && c.meaning.Subject != "throughput" && s.of(schema.RequestTPS, schema.DecodeTPS) == nil:
		s.doubtRate(c, "falls with the load, so it may be each request's own rate and not their sum")
	}
}

// keepsLengthAlong reports whether a falling rate times the latency stays level along a curve. For the rate of all, it would grow as the users do.
func (s *sheet) keepsLengthAlong(curve []syntax.Row, users, rate *column) bool {
	const level, fewestTimes = 1.3, 4
	latency := s.beside(rate).of(schema.E2E)
	first, last := curve[0], curve[len(curve)-1]
	if latency == nil || level*s.number(last, rate) > s.number(first, rate) || s.figure(last, users).Value < fewestTimes*s.figure(first, users).Value {
		return false
	}
	lengths := lists.Map(curve, func(row syntax.Row) float64 { return s.number(row, rate) * s.number(row, latency) })
	return slices.Min(lengths) > 0 && slices.Max(lengths) <= level*slices.Min(lengths)
}

func (s *sheet) rises(curve []syntax.Row, users, rate *column) bool {
	const collapse = 4
	first, last := s.number(curve[0], rate), s.number(curve[len(curve)-1], rate)
	return collapse*last > first && slices.ContainsFunc(curve, func(row syntax.Row) bool {
		return s.value(row, users) > s.value(curve[0], users) && s.number(row, rate) > gainUnderLoad*first
	})
}

// checkTrendAcross is checkTrend for a table that has a column for each number of users.
func (s *sheet) checkTrendAcross() {
	users := func(c *column) float64 { return syntax.Finite(loadIn(c.variant)) }
	rates := lists.Where(s.columns, func(c *column) bool {
		return !c.mapped && c.target.Name == schema.DecodeTPS && c.meaning.Scope == "" && users(c) > 0
	})
	slices.SortFunc(rates, func(a, b *column) int { return cmp.Compare(users(a), users(b)) })
	if slices.ContainsFunc(rates, func(c *column) bool { return over(s.median(c, s.number), s.median(rates[0], s.number)) > gainUnderLoad }) {
		for _, c := range rates {
			c.becomeRate(schema.OutputTPS, risesWithLoad)
		}
	}
}

// curves groups the rows that differ in no setting but the users, in their order, where those at least double.
// Where the users only follow from other settings, those that are not surely labels are passed over.
func (s *sheet) curves(users, rate *column) [][]syntax.Row {
	mayBeSetting := func(c *column) bool { return c.target.Kind == reading.ToNothing && c.couldBeLabel() && c.recurs() }
	named := lists.Where(s.columns, func(c *column) bool { return c != users && (c.isLabel() || mayBeSetting(c) && c.figures == 0) })
	counts := lists.Where(s.columns, func(c *column) bool {
		return c != users && mayBeSetting(c) && c.isCount() && !lexicon.NamesOutcome(c.own)
	})
	if curves := s.curvesWithin(slices.Concat(named, counts), users, rate); len(curves) > 0 {
		return curves
	}
	return s.curvesWithin(named, users, rate)
}

func (s *sheet) curvesWithin(others []*column, users, rate *column) (curves [][]syntax.Row) {
	isOnCurve := func(row syntax.Row) bool { return s.value(row, users) > 0 && s.number(row, rate) > 0 }
	for _, curve := range s.groupRows(others, isOnCurve) {
		slices.SortFunc(curve, func(a, b syntax.Row) int {
			return cmp.Or(cmp.Compare(s.figure(a, users).Value, s.figure(b, users).Value), strings.Compare(rate.cell(a), rate.cell(b)))
		})
		if s.figure(curve[len(curve)-1], users).Value >= 2*s.figure(curve[0], users).Value {
			curves = append(curves, curve)
		}
	}
	return curves
}
