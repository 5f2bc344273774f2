package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tokgate/tokgate/schema"
)

// height is a piece's value at an index: its line or, if it is flat, its median.
func (s *signal) height(p piece, i int) float64 {
	if p.slope != 0 {
		return p.at(i)
	}
	return median(s.logs[p.from:p.to])
}

func (s *signal) series() Series {
	series := Series{Labels: s.track.labels, Metric: s.metric, Noise: s.noise.deviation, Runs: s.runs, Values: make([]float64, len(s.logs))}
	for i, value := range s.logs {
		series.Values[i] = unlog(value)
	}
	for _, p := range s.pieces {
		series.Levels = append(series.Levels, Level{s.runs[p.from], s.runs[p.to-1], unlog(s.height(p, p.from)), unlog(s.height(p, p.to-1))})
	}
	return series
}

// unlog keeps about ten digits, so that 100 comes back as 100.
func unlog(value float64) float64 {
	scale := math.Pow10(9 - int(math.Floor(value/math.Ln10)))
	if math.IsInf(scale, 0) {
		return math.Exp(value)
	}
	return math.Round(math.Exp(value)*scale) / scale
}

// changes reads a signal's pieces as shifts and drifts, oldest first.
func (q search) changes(s *signal) []Change {
	var changes []Change
	for i, p := range s.pieces {
		if i > 0 {
			last := s.pieces[i-1]
			from, to, variance := s.height(last, p.from), s.height(p, p.from), last.endVariance()+p.endVariance()
			// A drift that sets in, or comes to rest, need not begin or end with a jump.
			const standardErrors = 4
			bend := (p.slope != 0 || last.slope != 0) && math.Abs(to-from) < standardErrors*s.noise.deviation*math.Sqrt(variance)
			if math.Abs(to-from) >= q.smallest && !bend {
				changes = append(changes, s.change(Shift, p.from-1, p.from, from, to, variance))
			}
		}
		if from, to := p.at(p.from), p.at(p.to-1); math.Abs(to-from) >= q.smallest {
			changes = append(changes, s.change(Drift, p.from, p.to-1, from, to, 12/p.runs()))
		}
	}
	return changes
}

func (s *signal) change(kind string, before, after int, from, to, variance float64) Change {
	margin := distuv.StudentsT{Sigma: s.noise.deviation * math.Sqrt(variance), Nu: s.noise.freedom}.Quantile(0.975)
	metric, _ := schema.Lookup(s.metric)
	change := Change{
		Kind: kind, Labels: s.track.labels, Metric: s.metric, Before: s.runs[before], After: s.runs[after],
		From: unlog(from), To: unlog(to), Worse: float64(metric.Better)*(to-from) < 0,
		Change: math.Expm1(to - from), Low: math.Expm1(to - from - margin), High: math.Expm1(to - from + margin),
	}
	old, fresh := s.track.labelsAt(change.Before), s.track.labelsAt(change.After)
	both := maps.Clone(old)
	maps.Copy(both, fresh)
	for _, name := range both.Names() {
		if !schema.Same(name, old[name], fresh[name]) {
			change.Relabelled = append(change.Relabelled, fmt.Sprintf("%s %s → %s", name, cmp.Or(old[name], "none"), cmp.Or(fresh[name], "none")))
		}
	}
	return change
}

func (t *track) labelsAt(run int) schema.Labels {
	i, _ := slices.BinarySearchFunc(t.visits, run, func(v visit, run int) int { return v.run - run })
	return t.visits[i].point.Labels
}
