package compare

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/tokgate/tokgate/schema"
)

// Deviations between runs, as shares of the value. docs/method.md says where each comes from.
const (
	throughputNoise = 0.03
	latencyNoise    = 0.05
	firstTokenNoise = 0.10
	tailNoise       = 0.13
	extremeNoise    = 0.25
	// leastNoise stands in for a measured deviation of zero, which is only ever luck or rounding.
	leastNoise = 0.001
	// hiddenShare of a metric's assumed noise is allowed between invocations: 1% for throughput.
	hiddenShare = 1.0 / 3
)

const (
	// maxPriorDegrees keeps the rest of a sweep from drowning a point's own noise.
	maxPriorDegrees = 12
	minPriorPoints  = 3
	// assumedDegrees is the weight of the assumed noise where there is no sweep to learn from.
	assumedDegrees = 1.5
)

func assumedNoise(metric string) float64 {
	family, statistic := schema.SplitMetric(metric)
	percent, isPercentile := schema.PercentileOf(metric)
	switch {
	case statistic == "min" || statistic == "max":
		return extremeNoise
	case isPercentile && math.Abs(percent-50) > 25:
		return tailNoise
	case family == schema.TTFT || family == schema.FirstAnswer || family == schema.ServerTTFT:
		return firstTokenNoise
	case family == schema.E2E || family == schema.ServerE2E:
		return latencyNoise
	}
	return throughputNoise
}

// A spread is a variance of logarithms with the degrees of freedom behind it.
type spread struct {
	variance, degrees float64
}

func pooledSpread(a, b sample) spread {
	degrees := float64(a.n + b.n - 2)
	if degrees <= 0 {
		return spread{}
	}
	return spread{max((a.squares+b.squares)/degrees, square(leastNoise)), degrees}
}

// shrink moves a spread toward a prior, weighing each by its degrees of freedom.
func (s spread) shrink(prior spread) spread {
	degrees := s.degrees + prior.degrees
	return spread{(s.degrees*s.variance + prior.degrees*prior.variance) / degrees, degrees}
}

// fitPrior fits a scaled inverse chi-square law to the points' variances by the
// moments of their logarithms (Smyth 2004, section 6.2).
func fitPrior(spreads []spread) spread {
	logs := make([]float64, len(spreads))
	// Few degrees of freedom occur, and the special functions are dear.
	bias, scatter := map[float64]float64{}, map[float64]float64{}
	expected, degrees := 0.0, 0.0
	for i, s := range spreads {
		if _, known := bias[s.degrees]; !known {
			bias[s.degrees], scatter[s.degrees] = logBias(s.degrees), trigamma(s.degrees/2)
		}
		logs[i] = math.Log(s.variance) - bias[s.degrees]
		expected += scatter[s.degrees]
		degrees += s.degrees
	}
	var moments sample
	moments.setMoments(logs)
	n := float64(len(spreads))
	excess := moments.squares/(n-1) - expected/n

	// The prior cannot know more than the other points do.
	low, high := 0.0, min(maxPriorDegrees, degrees*(n-1)/n)
	for range 50 {
		if middle := (low + high) / 2; trigamma(middle/2) > excess {
			low = middle
		} else {
			high = middle
		}
	}
	return spread{math.Exp(moments.mean + logBias(high)), high}
}

// logBias is the mean logarithm of a chi-square variable over its degrees of freedom.
func logBias(degrees float64) float64 { return mathext.Digamma(degrees/2) - math.Log(degrees/2) }

func trigamma(x float64) float64 { return mathext.Zeta(2, x) }
