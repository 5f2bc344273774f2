package compare

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/tokgate/tokgate/schema"
)

// failures pools a point's failed and total requests over all its repeats, outliers too.
type failures struct {
	failed, total float64
	rate          float64
	repeats       int
}

func failuresOf(point *measured) failures {
	var f failures
	counted := true
	for i := range point.Repeats {
		repeat := &point.Repeats[i]
		if rate, ok := repeat.Metrics[schema.ErrorRate]; ok {
			total := float64(repeat.Succeeded + repeat.Failed)
			if repeat.Failed == 0 && rate > 0 && rate < 1 {
				total = math.Round(total / (1 - rate))
			}
			f.repeats++
			f.total += total
			f.failed += math.Round(rate * total)
			counted = counted && total > 0
		}
	}
	if counted && f.repeats > 0 {
		f.rate = f.failed / f.total
	} else {
		f.rate, _ = sortedMean(point.Values(schema.ErrorRate))
		f.failed, f.total = 0, 0
	}
	return f
}

// testErrors applies Fisher's exact test to the counts, and reports whether there is anything to show.
func (t *trial) testErrors() bool {
	before, after := failuresOf(t.pair.baseline), failuresOf(t.pair.candidate)
	if after.repeats == 0 || (before.repeats == 0 && after.rate == 0) {
		return false
	}
	t.Candidate, t.BaselineRepeats, t.CandidateRepeats = &after.rate, before.repeats, after.repeats
	t.shift, t.worst = after.rate-before.rate, after.rate-before.rate
	switch {
	case before.repeats == 0:
		t.Reason = "the baseline does not say how many requests failed"
		return true
	case before.total > 0 && after.total > 0:
		t.pWorse, t.pBetter = fisher(before, after), fisher(after, before)
		t.Noise, t.P = Measured, new(min(t.pWorse, t.pBetter))
		if before.failed+after.failed > 0 {
			t.Reason = fmt.Sprintf("%s of %s requests failed, against %s of %s", schema.FormatNumber(after.failed),
				schema.FormatNumber(after.total), schema.FormatNumber(before.failed), schema.FormatNumber(before.total))
		}
	case t.shift > 0:
		t.Noise, t.pWorse, t.Reason = Assumed, 0, "without request counts, the rise is taken as it stands"
	default:
		t.Noise = Assumed
	}
	t.Baseline = &before.rate
	return true
}

// fisher is the chance that at least so many of all the failures would fall to b by luck.
func fisher(a, b failures) float64 {
	switch {
	case b.failed == 0 || a.failed == a.total:
		return 1
	case b.rate >= a.rate:
		return upperTail(a, b)
	}
	a.failed, b.failed = a.failed+1, b.failed-1
	return max(1-upperTail(b, a), 0)
}

// upperTail sums hypergeometric terms from b's count upward, which must be away from their peak.
func upperTail(a, b failures) float64 {
	failed, choose := a.failed+b.failed, combin.LogGeneralizedBinomial
	term := math.Exp(choose(b.total, b.failed) + choose(a.total, a.failed) - choose(a.total+b.total, failed))
	sum := 0.0
	for k := b.failed; term > sum*1e-17; k++ {
		sum += term
		term *= (b.total - k) * (failed - k) / ((k + 1) * (a.total - failed + k + 1))
	}
	return min(sum, 1)
}
