// Package analyze says what one set of results shows: peaks, saturation,
// scaling and capacity, and the findings that cast doubt on them.
//
// It states only what was measured. A value between two measured loads is
// marked as interpolated, and none is given beyond them.
package analyze

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tokgate/tokgate/schema"
)

// An Estimate is the mean of a metric over a point's executions.
type Estimate struct {
	Mean float64 `json:"mean"`
	// Low and High are 95% Student bounds, or nil where the spread between executions is not known.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// Executions counts the repeats, and the executions that a source averaged into one.
	Executions int `json:"executions"`
}

// Mean estimates a metric at a point. It returns false if no repeat has the metric.
func Mean(point *schema.Point, metric string) (Estimate, bool) {
	mean, executions := weightedMean(point, metric)
	estimate := Estimate{Mean: mean, Executions: executions}
	if executions < 2 {
		return estimate, executions > 0
	}
	if squaredError, freedom := squaredError(point, metric, mean); freedom > 0 {
		margin := student95(freedom) * math.Sqrt(squaredError)
		estimate.Low, estimate.High = new(max(mean-margin, 0)), new(mean+margin)
		if entry, _ := schema.Lookup(metric); entry.Unit == schema.UnitShare {
			*estimate.High = min(*estimate.High, 1)
		}
	}
	return estimate, true
}

func weightedMean(point *schema.Point, metric string) (mean float64, executions int) {
	sum := 0.0
	for i := range point.Repeats {
		if value, ok := point.Repeats[i].Metrics[metric]; ok {
			weight := max(point.Repeats[i].Executions, 1)
			sum += float64(weight) * value
			executions += weight
		}
	}
	return sum / float64(max(executions, 1)), executions
}

// meanOf is Mean without the cost of its bounds.
func meanOf(point *schema.Point, metric string) (float64, bool) {
	mean, executions := weightedMean(point, metric)
	return mean, executions > 0
}

// squaredError takes several repeats as the evidence where there are several,
// since the executions within one do not show the noise between runs.
func squaredError(point *schema.Point, metric string, mean float64) (variance float64, freedom int) {
	var last *schema.Repeat
	squares, weights, repeats := 0.0, 0.0, 0
	for i := range point.Repeats {
		if value, ok := point.Repeats[i].Metrics[metric]; ok {
			last = &point.Repeats[i]
			weight := float64(max(last.Executions, 1))
			squares += weight * (value - mean) * (value - mean)
			weights += weight
			repeats++
		}
	}
	if repeats > 1 {
		return squares / float64(repeats-1) / weights, repeats - 1
	}
	if deviation := last.Details[metric].Deviation; deviation > 0 {
		return deviation * deviation / weights, last.Executions - 1
	}
	return 0, 0
}

// usualQuantiles are worked out once, since each takes microseconds and every cell of a report needs one.
var usualQuantiles = sync.OnceValue(func() (quantiles [32]float64) {
	for i := range quantiles {
		quantiles[i] = studentQuantile(i + 1)
	}
	return quantiles
})

func student95(freedom int) float64 {
	if usual := usualQuantiles(); freedom <= len(usual) {
		return usual[freedom-1]
	}
	return studentQuantile(freedom)
}

func studentQuantile(freedom int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(0.975)
}

// typical returns the first of the families' mean, median or p95 that a point has, or "".
func typical(point *schema.Point, families ...string) string {
	for _, family := range families {
		for _, statistic := range []string{".mean", ".p50", ".p95"} {
			metric := family + statistic
			for i := range point.Repeats {
				if _, ok := point.Repeats[i].Metrics[metric]; ok {
					return metric
				}
			}
		}
	}
	return ""
}

// ratio returns b's mean of a metric over a's, if both have one above zero.
func ratio(a, b *schema.Point, metric string) (float64, bool) {
	x, _ := meanOf(a, metric)
	y, _ := meanOf(b, metric)
	if x <= 0 || y <= 0 {
		return 0, false
	}
	return y / x, true
}
