package compare

import (
	"math"
	"slices"

	"github.com/tokgate/tokgate/schema"
)

const (
	// minRounds is the fewest that can decide a point of a live A/B test.
	minRounds = 3
	// effectVariance is that of the standardised changes which the sequential test finds soonest.
	effectVariance = 6.0
)

// OpenPoints returns the labels of the points of a live A/B test that need another
// round. It may be called after every round: the test allows for any number of looks.
func OpenPoints(baseline, candidate *schema.Results, options Options) ([]schema.Labels, error) {
	c := newComparison(baseline, candidate, options)
	if err := c.judge(); err != nil {
		return nil, err
	}
	undecided, regressed := map[*pair]bool{}, map[*pair]bool{}
	for _, t := range c.rows {
		undecided[t.pair] = undecided[t.pair] || (t.Gated && t.Verdict == Inconclusive)
		regressed[t.pair] = regressed[t.pair] || (t.Gated && t.Verdict == Regression && t.Waiver == "")
	}
	var open []schema.Labels
	for _, p := range c.pairs {
		if p.matched() && undecided[p] && !regressed[p] {
			open = append(open, p.candidate.Labels)
		}
	}
	return open, nil
}

// sharedPairing returns the pairing of two sides that are the two runs of one live A/B test.
// It is the baseline's, so that a candidate's file never sets the rules that it is judged by.
func sharedPairing(baseline, candidate *schema.Results) *schema.Pairing {
	if baseline == nil || len(baseline.Runs) != 1 || len(candidate.Runs) != 1 {
		return nil
	}
	a, b := baseline.Runs[0].Pairing, candidate.Runs[0].Pairing
	if a == nil || b == nil || a.ID != b.ID {
		return nil
	}
	return a
}

// pairRounds narrows the trial's samples to the rounds that both sides finished.
func (t *trial) pairRounds() {
	partners := map[int]*schema.Repeat{}
	for _, repeat := range t.pair.baseline.kept {
		partners[repeat.Round] = repeat
	}
	var before, after []*schema.Repeat
	for _, repeat := range t.pair.candidate.kept {
		if partner := partners[repeat.Round]; partner != nil && min(partner.Metrics[t.Metric], repeat.Metrics[t.Metric]) > 0 {
			before, after = append(before, partner), append(after, repeat)
			t.differences = append(t.differences, math.Log(repeat.Metrics[t.Metric]/partner.Metrics[t.Metric]))
		}
	}
	t.before, t.after = sampleOf(before, t.Metric), sampleOf(after, t.Metric)
}

// testPaired is a sequential t-test on the rounds' differences. Its p-values and
// bounds hold at whatever round the test was stopped.
func (t *trial) testPaired() {
	var s sample
	s.setMoments(slices.Clone(t.differences))
	t.Noise, t.shift = Measured, s.mean
	if s.n < minRounds {
		t.setChange(math.Inf(1))
		return
	}
	n := float64(s.n)
	t.degrees = n - 1
	t.stdError = math.Sqrt(max(s.squares/t.degrees, square(leastNoise)) / n)
	t.pWorse = sequentialP(-t.gain()/t.stdError, n)
	t.pBetter = sequentialP(t.gain()/t.stdError, n)
	t.setChange(sequentialBound(n) * t.stdError)
}

// cleared reports whether the rounds so far rule out a loss of twice the threshold.
func (t *trial) cleared() bool {
	return len(t.differences) >= minRounds &&
		sequentialP((t.gain()+t.allowance(2*t.Threshold))/t.stdError, float64(len(t.differences))) <= alpha
}

// sequentialP is one over the Bayes factor of the one-sided t-test, with a half-normal
// prior on the standardised change. Under no change that factor is a martingale, so
// by Ville's inequality the chance that this ever falls to a level is at most that level.
func sequentialP(t, n float64) float64 {
	if t <= 0 {
		return 1
	}
	t = min(t, 1e9)
	a := 1 + n*effectVariance
	residual := n - 1 + t*t/a
	logFactor := n/2*math.Log((n-1+t*t)/residual) - math.Log(a)/2
	posterior := survival(-t*math.Sqrt((a-1)/a*n/residual), n)
	return min(math.Exp(-logFactor)/(2*posterior), 1)
}

// sequentialBound is the t at which the two-sided Bayes factor reaches 1/alpha. Early on, none does.
func sequentialBound(n float64) float64 {
	a := 1 + n*effectVariance
	ratio := math.Pow(math.Sqrt(a)/alpha, 2/n)
	if ratio >= a {
		return math.Inf(1)
	}
	return math.Sqrt((n - 1) * (ratio - 1) / (1 - ratio/a))
}

// decidePaired shares alpha equally, so that a point's verdict never changes as others go on.
func (c *comparison) decidePaired(name string, family []*trial) {
	level := sharedAlpha / float64(len(family))
	if name == schema.ErrorRate {
		// Fisher's test is not sequential, so it pays for every look that it could have had.
		level = alpha / float64(len(c.pairs)*max(c.pairing.MaxRounds, 1))
	}
	for _, t := range family {
		t.markAt(level)
	}
}
