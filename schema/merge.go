package schema

import (
	"maps"
	"math"
	"slices"
	"strconv"
)

// Merge pools the points that have the same labels. A repeat given twice counts
// once; the number left out for that reason is returned. The parts are not changed.
// Where the points do not state their lengths, GroupByWork must follow.
func Merge(parts ...*Results) (merged *Results, duplicates int) {
	merged = &Results{}
	runs := map[string]bool{}
	places := map[string]int{}
	seen := map[fingerprint]map[string]float64{}
	for _, part := range parts {
		for _, run := range part.Runs {
			if !runs[run.ID] {
				runs[run.ID] = true
				merged.Runs = append(merged.Runs, run)
			}
		}
		for _, point := range part.Points {
			key := point.Labels.Key() + Labels(point.Definitions).Key()
			place, known := places[key]
			if !known {
				places[key] = len(merged.Points)
				point.Repeats = slices.Clip(point.Repeats)
				merged.Points = append(merged.Points, point)
				continue
			}
			pooled := &merged.Points[place]
			fresh := withoutDuplicates(place, pooled.Repeats, point.Repeats, seen)
			duplicates += len(point.Repeats) - len(fresh)
			pooled.Repeats = append(pooled.Repeats, fresh...)
		}
	}
	return merged, duplicates
}

// A fingerprint tells one execution of a point from another.
type fingerprint struct {
	point   int
	run     string
	round   int
	figures uint64
}

// withoutDuplicates returns the arriving repeats that are not yet pooled, and notes them in seen.
func withoutDuplicates(point int, pooled, arriving []Repeat, seen map[fingerprint]map[string]float64) []Repeat {
	if indexed := (fingerprint{point: point, round: -1}); seen[indexed] == nil {
		seen[indexed] = map[string]float64{}
		for i := range pooled {
			seen[fingerprintOf(point, &pooled[i])] = pooled[i].Metrics
		}
	}
	var fresh []Repeat
	for i := range arriving {
		if metrics, ok := seen[fingerprintOf(point, &arriving[i])]; !ok || !maps.Equal(metrics, arriving[i].Metrics) {
			fresh = append(fresh, arriving[i])
		}
	}
	for i := range fresh {
		seen[fingerprintOf(point, &fresh[i])] = fresh[i].Metrics
	}
	return fresh
}

// fingerprintOf leaves out the run where the figures are too exact to have come about twice.
func fingerprintOf(point int, repeat *Repeat) fingerprint {
	const exactLength = len("1.234567890e+00")
	var digits [32]byte
	mark, exact := fingerprint{point: point}, false
	for name, value := range repeat.Metrics {
		mark.figures += math.Float64bits(value)
		exact = exact || (name != ErrorRate && repeat.Details[name].Resolution == 0 &&
			len(strconv.AppendFloat(digits[:0], value, 'e', -1, 64)) >= exactLength)
	}
	if !exact {
		mark.run, mark.round = repeat.Run, repeat.Round
	}
	return mark
}
