package compare

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tokgate/tokgate/internal/parallel"
	"github.com/tokgate/tokgate/schema"
)

// normalDegrees is where Student's law is taken for the normal one.
const normalDegrees = 10_000

// An effect is the logarithm of candidate over baseline, and what is known of its error.
type effect struct {
	shift    float64
	stdError float64
	degrees  float64
	rounding float64
	// noise is that of one repeat, and prior the degrees of freedom lent to it.
	noise float64
	prior float64
}

// estimate gives each trial that has values on both sides its change, bounds and p-values.
func (c *comparison) estimate(trials []*trial) {
	spreads := map[string][]spread{}
	for _, t := range trials {
		if t.tested() && t.own.degrees > 0 && t.Verdict != Incomparable {
			spreads[t.Metric] = append(spreads[t.Metric], t.own)
		}
	}
	priors := map[string]spread{}
	for metric, own := range spreads {
		if len(own) >= minPriorPoints {
			priors[metric] = fitPrior(own)
		}
	}
	parallel.For(len(trials), func(i int) {
		switch t := trials[i]; {
		case !t.tested():
		case c.pairing != nil:
			t.testPaired()
		default:
			c.test(t, priors[t.Metric])
		}
	})
}

// test is a pooled t-test whose variance is shrunk toward the prior or, if that
// is zero, toward the assumed noise.
func (c *comparison) test(t *trial, prior spread) {
	if prior.degrees == 0 {
		prior = spread{square(t.assumed), assumedDegrees}
	}
	noise := t.own.shrink(prior)
	switch t.Noise = Measured; {
	case t.own.degrees == 0:
		t.Noise, noise = Assumed, spread{square(t.assumed), normalDegrees}
	case c.FromHistory && t.before.n > 1:
		t.Noise = FromHistory
	}
	variance := noise.variance * (1/float64(t.before.n) + 1/float64(t.after.n))
	hidden := 0.0
	if t.hasRounds() {
		hidden = square(hiddenShare*t.assumed) * (1/float64(t.before.runs) + 1/float64(t.after.runs))
	}
	t.effect = effect{
		shift: t.after.mean - t.before.mean, stdError: math.Sqrt(variance + hidden), degrees: noise.degrees,
		rounding: t.before.rounding + t.after.rounding, noise: math.Sqrt(noise.variance), prior: prior.degrees,
	}
	if hidden > 0 {
		// Satterthwaite's rule, with the hidden part taken as known.
		t.degrees = min(max(math.Floor(noise.degrees*square(1+hidden/variance)), noise.degrees), normalDegrees)
		t.noise = math.Hypot(t.noise, hiddenShare*t.assumed)
	}
	p := survival(max(math.Abs(t.shift)-t.rounding, 0)/t.stdError, t.degrees)
	t.pWorse, t.pBetter = p, 1-p
	if t.gain() > 0 {
		t.pWorse, t.pBetter = 1-p, p
	}
	t.setChange(c.quantiles.at(0.975, t.degrees)*t.stdError + t.rounding)
}

// setChange fills in the row's figures, with bounds a margin either way of the shift.
func (t *trial) setChange(margin float64) {
	figures := &[...]float64{
		math.Exp(t.before.mean), math.Exp(t.after.mean), math.Expm1(t.shift),
		math.Expm1(t.shift - margin), math.Expm1(t.shift + margin), min(t.pWorse, t.pBetter),
	}
	for i := range 2 {
		figures[i] = tidy(figures[i])
	}
	t.Change, t.P = &figures[2], &figures[5]
	if t.Points == 0 {
		t.Baseline, t.Candidate = &figures[0], &figures[1]
	}
	if !math.IsInf(figures[4], 0) {
		t.Low, t.High = &figures[3], &figures[4]
	}
}

// tidy removes the dust that a round trip through logarithms leaves on a value.
func tidy(value float64) float64 {
	scale := math.Pow10(12 - int(math.Floor(math.Log10(value))))
	if math.IsInf(scale, 0) {
		return value
	}
	return math.Round(value*scale) / scale
}

func survival(t, degrees float64) float64 {
	if degrees >= normalDegrees {
		return distuv.UnitNormal.Survival(t)
	}
	return distuv.StudentsT{Sigma: 1, Nu: degrees}.Survival(t)
}

// A quantileCache remembers quantiles of Student's law, which a sweep asks for again and again.
type quantileCache struct{ known sync.Map }

func (q *quantileCache) at(p, degrees float64) float64 {
	if value, ok := q.known.Load([2]float64{p, degrees}); ok {
		return value.(float64)
	}
	value := distuv.UnitNormal.Quantile(p)
	if degrees < normalDegrees {
		value = distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile(p)
	}
	q.known.Store([2]float64{p, degrees}, value)
	return value
}

// holm marks the trials whose changes are significant, either way, with a chance of alpha of any false mark.
func holm(trials []*trial, alpha float64) {
	for _, way := range [...]schema.Direction{-1, 1} {
		hopeful := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.p(way) > alpha })
		slices.SortFunc(hopeful, func(a, b *trial) int { return cmp.Compare(a.p(way), b.p(way)) })
		for i, t := range hopeful {
			if t.p(way) > min(alpha/float64(len(trials)-i), t.ownLevel()) {
				break
			}
			t.significant = way
		}
	}
}

// ownLevel keeps a row from being called significant while its own bounds include zero.
func (t *trial) ownLevel() float64 {
	if t.Metric == schema.ErrorRate {
		return alpha
	}
	return alpha / 2
}

// p is the p-value for a gain if way is positive, and for a loss if not.
func (t *trial) p(way schema.Direction) float64 {
	if way > 0 {
		return t.pBetter
	}
	return t.pWorse
}
