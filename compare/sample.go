package compare

import (
	"math"
	"slices"

	"github.com/tokgate/tokgate/schema"
)

// A sample sums up one side's values of a metric, as logarithms.
type sample struct {
	// n counts executions, which one repeat with a deviation has several of.
	n       int
	mean    float64
	squares float64
	// runs is the number of separate invocations among the executions.
	runs int
	// rounding is the most by which the mean may be off because few digits were printed.
	rounding float64
	// thin marks a percentile with less than one request beyond it.
	thin bool
}

func sampleOf(repeats []*schema.Repeat, metric string) sample {
	var s sample
	var logSpace [16]float64
	var runSpace [16]string
	var last *schema.Repeat
	logs, runs := logSpace[:0], runSpace[:0]
	percent, isPercentile := schema.PercentileOf(metric)
	for _, repeat := range repeats {
		value := repeat.Metrics[metric]
		if value <= 0 {
			continue
		}
		logs, runs, last = append(logs, math.Log(value)), append(runs, repeat.Run), repeat
		if step := repeat.Details[metric].Resolution; step > 0 {
			s.rounding = max(s.rounding, -math.Log1p(-min(step/value/2, 0.5)))
		}
		if isPercentile && percent != 50 {
			count := repeat.Observations(metric)
			s.thin = s.thin || (count > 0 && !schema.Supports(count, percent))
		}
	}
	s.setMoments(logs)
	slices.Sort(runs)
	s.runs = len(slices.Compact(runs))
	if s.n == 1 && last.Details[metric].Deviation > 0 {
		// A deviation takes at least two executions, though the source may not say how many.
		s.n = max(last.Executions, 2)
		s.squares = float64(s.n-1) * square(last.Details[metric].Deviation/last.Metrics[metric])
	}
	return s
}

func (s *sample) setMoments(logs []float64) {
	s.n, s.squares = len(logs), 0
	s.mean, _ = sortedMean(logs)
	for _, value := range logs {
		s.squares += square(value - s.mean)
	}
}

func square(x float64) float64 { return x * x }
