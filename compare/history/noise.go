package history

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/tokgate/tokgate/schema"
)

// A noise is a standard deviation between runs, on the logarithmic scale, and the degrees of freedom behind it.
type noise struct {
	deviation, freedom float64
}

// leastNoise keeps a series of equal values from making any change significant.
const leastNoise = 0.002

// stepNoise is taken from the differences between neighbouring runs, which a shift hardly touches.
func (s *signal) stepNoise() noise {
	differences := make([]float64, len(s.logs)-1)
	for i := range differences {
		differences[i] = (s.logs[i+1] - s.logs[i]) / math.Sqrt2
	}
	own := robustNoise(differences)
	// Neighbouring differences share a run.
	own.freedom *= 2.0 / 3
	return own
}

// residualNoise is taken from what the fitted pieces leave unexplained.
func (q search) residualNoise(s *signal) noise {
	if runs := len(s.logs); runs >= 2*q.shortest && runs < 3*q.shortest {
		return s.endNoise(q.shortest)
	}
	residuals := make([]float64, 0, len(s.logs))
	for _, p := range s.pieces {
		for i := p.from; i < p.to; i++ {
			residuals = append(residuals, s.logs[i]-p.at(i))
		}
	}
	return noiseWithin(residuals, 3.5*s.noise.deviation, len(s.pieces))
}

// endNoise is taken from the first and the last few runs, which no shift can part. In a short
// signal, a shift that was narrowly missed would otherwise count as noise, and so hide itself.
func (s *signal) endNoise(runs int) noise {
	var residuals []float64
	for _, end := range [][]float64{s.logs[:runs], s.logs[len(s.logs)-runs:]} {
		mean := stat.Mean(end, nil)
		for _, value := range end {
			residuals = append(residuals, value-mean)
		}
	}
	return noiseWithin(residuals, 3.5*s.noise.deviation, 2)
}

// robustNoise is the root mean square of the values that are no outliers by their median size.
func robustNoise(values []float64) noise {
	if len(values) == 0 {
		return noise{}
	}
	sizes := make([]float64, len(values))
	for i, value := range values {
		sizes[i] = math.Abs(value)
	}
	const normalMedianSize = 0.6745
	return noiseWithin(values, 3*max(median(sizes)/normalMedianSize, leastNoise), 0)
}

func noiseWithin(values []float64, bound float64, fitted int) noise {
	squares, freedom := 0.0, -float64(fitted)
	for _, value := range values {
		if math.Abs(value) <= bound {
			squares, freedom = squares+value*value, freedom+1
		}
	}
	if freedom <= 0 {
		return noise{}
	}
	return noise{math.Sqrt(squares / freedom), freedom}
}

// setNoise gives each signal of one metric its own noise, drawn toward that of
// the others as far as they are alike (Smyth, 2004).
func setNoise(signals []*signal, estimate func(*signal) noise) {
	own := make([]noise, len(signals))
	for i, s := range signals {
		own[i] = estimate(s)
	}
	prior := priorNoise(own, signals[0].metric)
	for i, s := range signals {
		freedom := own[i].freedom + prior.freedom
		variance := (own[i].freedom*square(own[i].deviation) + prior.freedom*square(prior.deviation)) / freedom
		s.noise = noise{max(math.Sqrt(variance), leastNoise, s.rounding/2), freedom}
	}
}

func priorNoise(own []noise, metric string) noise {
	const mostFreedom = 40
	var logs []float64
	chance := 0.0
	for _, n := range own {
		if n.freedom >= 1 {
			half := n.freedom / 2
			logs = append(logs, 2*math.Log(max(n.deviation, leastNoise))-mathext.Digamma(half)+math.Log(half))
			chance += mathext.Zeta(2, half)
		}
	}
	if len(logs) < 3 {
		return noise{usualNoise(metric), 2}
	}
	mean, variance := stat.MeanVariance(logs, nil)
	// The points count as unlike only by what exceeds the scatter of chance, and that scatter's own error.
	points := float64(len(logs))
	excess := max(variance-chance/points*(1+math.Sqrt(3/points)), 0)
	return noise{math.Exp(mean / 2), min(1+2/excess, mostFreedom, 2*points)}
}

// usualNoise is typical of nightly runs, and stands in for the other points where there are none.
func usualNoise(metric string) float64 {
	if family, _ := schema.SplitMetric(metric); family == schema.TTFT {
		return 0.05
	}
	return 0.03
}

func median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return schema.Percentile(sorted, 50)
}

func square(x float64) float64 { return x * x }
