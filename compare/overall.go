package compare

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tokgate/tokgate/internal/parallel"
	"github.com/tokgate/tokgate/schema"
)

// makeOverall tests the mean change over each subject's points, which catches a
// drop that is too small to be sure of at any one of them. In a live A/B test each
// point is measured until it is decided, so there is nothing to add.
func (c *comparison) makeOverall() {
	if c.pairing != nil {
		return
	}
	var members []*trial
	for _, t := range c.rows {
		counted := t.failures != nil && t.Noise == Measured && t.Gated && t.pair.unequal == "" && !c.Study
		if t.family() == gatedFamily || counted {
			members = append(members, t)
		}
	}
	groups := groupBy(members, func(t *trial) string {
		key := t.Labels.KeyOf(func(name string) bool { return !schema.IsLoad(name) || name == c.by }) + t.Against.Key() + t.Metric
		if waiver := c.widestWaiver(t); waiver != nil {
			key += "\x00" + waiver.Name + waiver.Reason
		}
		return key
	})
	maps.DeleteFunc(groups, func(_ string, group []*trial) bool { return len(group) < 2 })
	keys := slices.Sorted(maps.Keys(groups))
	c.overall = make([]*trial, len(keys))
	parallel.For(len(keys), func(i int) { c.overall[i] = c.overallRow(groups[keys[i]]) })
	c.overall = slices.DeleteFunc(c.overall, func(t *trial) bool { return t == nil })
}

// overallRow is nil for error rates, and for points under a waiver, unless they are worse than is accepted.
func (c *comparison) overallRow(group []*trial) *trial {
	var t *trial
	if group[0].Metric == schema.ErrorRate {
		t = overallErrors(group)
	} else {
		t = overallOf(group)
		c.test(t, spread{})
	}
	waiver := c.widestWaiver(group[0])
	if waiver != nil {
		t.Threshold, t.source, t.Reason = max(t.Threshold, waiver.MaxDrop), waiver.Name, "more than its waiver accepts"
	}
	if (waiver != nil || t.Metric == schema.ErrorRate) && t.byEvidence() == OK {
		return nil
	}
	return t
}

func sharedLabels(group []*trial) schema.Labels {
	labels := make([]schema.Labels, len(group))
	for i, member := range group {
		labels[i] = member.Labels
	}
	return schema.Shared(labels...)
}

// withoutDust keeps the mean of equal thresholds equal to them.
func withoutDust(threshold float64) float64 { return math.Round(threshold*1e9) / 1e9 }

func overallOf(group []*trial) *trial {
	first, share := group[0], 1/float64(len(group))
	t := &trial{
		Row:    Row{Metric: first.Metric, Against: first.Against, Gated: true, Points: len(group)},
		better: first.better, source: first.source,
		before: sample{n: math.MaxInt, runs: math.MaxInt}, after: sample{n: math.MaxInt, runs: math.MaxInt},
	}
	deviation, spreads := 0.0, 0
	for _, member := range group {
		t.Threshold += share * member.Threshold
		t.assumed += share * member.assumed
		t.before.absorb(member.before, share)
		t.after.absorb(member.after, share)
		if member.own.degrees > 0 {
			deviation, spreads = deviation+math.Sqrt(member.own.variance), spreads+1
		}
	}
	t.Labels, t.Threshold = sharedLabels(group), withoutDust(t.Threshold)
	t.BaselineRepeats, t.CandidateRepeats = t.before.n, t.after.n

	before := passMeans(group, func(p *pair) *measured { return p.baseline })
	after := passMeans(group, func(p *pair) *measured { return p.candidate })
	if before.n == t.before.n && after.n == t.after.n {
		t.own = pooledSpread(before, after)
	} else if degrees := t.before.n + t.after.n - 2; degrees > 0 {
		// Without whole passes, take the worst case: the points' noise is all shared.
		t.own = spread{square(deviation / float64(spreads)), float64(degrees)}
	}
	return t
}

// absorb adds a share of one point's sample to an overall one, which is as weak as its weakest point.
func (s *sample) absorb(point sample, share float64) {
	s.mean += share * point.mean
	s.rounding += share * point.rounding
	s.n, s.runs = min(s.n, point.n), min(s.runs, point.runs)
}

// passMeans returns the sample of each pass's mean over the group's points, so that drift
// common to a pass counts as noise. It is empty unless every pass covers every point.
func passMeans(group []*trial, side func(*pair) *measured) sample {
	passes, _ := side(group[0].pair).logsByPass(group[0].Metric, group[0].byRun)
	means := make([]float64, len(passes))
	for _, member := range group {
		own, logs := side(member.pair).logsByPass(member.Metric, member.byRun)
		if !slices.Equal(own, passes) {
			return sample{}
		}
		floats.AddScaled(means, 1/float64(len(group)), logs)
	}
	var s sample
	s.setMoments(means)
	return s
}
