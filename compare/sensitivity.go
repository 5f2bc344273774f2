package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokgate/tokgate/schema"
)

const (
	catchRate  = 0.8
	maxRepeats = 100
)

// sensitivity describes the gated row of median precision. A live A/B test has
// none to state: it measures each point for as long as it needs.
func (c *comparison) sensitivity() *Sensitivity {
	var gated []*trial
	for _, t := range c.rows {
		if t.family() == gatedFamily {
			gated = append(gated, t)
		}
	}
	if len(gated) == 0 || c.pairing != nil || c.Study {
		return nil
	}
	rows, level := len(gated), min(c.gatedAlpha()/float64(len(gated)), gated[0].ownLevel())
	metric := slices.MinFunc(gated, func(a, b *trial) int { return schema.CompareMetrics(a.Metric, b.Metric) }).Metric
	gated = slices.DeleteFunc(gated, func(t *trial) bool { return t.Metric != metric })
	slices.SortStableFunc(gated, func(a, b *trial) int { return cmp.Compare(a.stdError, b.stdError) })
	t := gated[len(gated)/2]

	// caught is the least shift that clears both the threshold and the test four times in five.
	caught := func(stdError, degrees float64) float64 {
		bar := max(t.allowance(t.Threshold), c.quantiles.at(1-level, degrees)*stdError+t.rounding)
		return bar + c.quantiles.at(catchRate, degrees)*stdError
	}
	now := caught(t.stdError, t.degrees)
	s := &Sensitivity{Metric: metric, Drop: min(math.Abs(math.Expm1(-float64(t.better)*now)), math.MaxFloat32), Target: 2 * t.Threshold}
	fewest := min(t.before.runs, t.after.runs)
	if now <= t.allowance(s.Target) {
		s.Repeats = fewest
		return s
	}
	for n := fewest + 1; n <= maxRepeats && s.Repeats == 0; n++ {
		own, prior := float64(2*n-2), t.prior
		if t.Noise == Assumed && rows >= minPriorPoints {
			prior = min(maxPriorDegrees, own*float64(rows-1))
		}
		if caught(t.noise*math.Sqrt(2/float64(n)), own+prior) <= t.allowance(s.Target) {
			s.Repeats = n
		}
	}
	return s
}
