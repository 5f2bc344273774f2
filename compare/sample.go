package compare

import (
	"maps"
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

// A pass is one execution of a sweep: a round of a run or, where runs are the unit, a whole run.
type pass struct {
	run   string
	round int
}

// logsByPass returns the mean logarithm of a metric in each pass.
func logsByPass(repeats []*schema.Repeat, metric string, byRun bool) map[pass]float64 {
	logs := make(map[pass][]float64, len(repeats))
	for _, repeat := range repeats {
		if value := repeat.Metrics[metric]; value > 0 {
			key := pass{repeat.Run, repeat.Round}
			if byRun {
				key.round = 0
			}
			logs[key] = append(logs[key], math.Log(value))
		}
	}
	means := make(map[pass]float64, len(logs))
	for key, values := range logs {
		means[key], _ = sortedMean(values)
	}
	return means
}

func (t *trial) hasRounds() bool { return t.before.runs < t.before.n || t.after.runs < t.after.n }

// minRunDegrees is the least knowledge of the noise between runs that beats an allowance for it.
const minRunDegrees = 2

// preferRuns makes each run one piece of evidence, where there are enough of them:
// a run's rounds share its luck, and would pose as more evidence than they are.
func (t *trial) preferRuns() {
	if t.byRun = t.hasRounds() && t.tested() && t.before.runs+t.after.runs-2 >= minRunDegrees; t.byRun {
		t.before.setMoments(slices.Collect(maps.Values(logsByPass(t.pair.baseline.kept, t.Metric, true))))
		t.after.setMoments(slices.Collect(maps.Values(logsByPass(t.pair.candidate.kept, t.Metric, true))))
	}
}

func (s *sample) setMoments(logs []float64) {
	s.n, s.squares = len(logs), 0
	s.mean, _ = sortedMean(logs)
	for _, value := range logs {
		s.squares += square(value - s.mean)
	}
}

func square(x float64) float64 { return x * x }
