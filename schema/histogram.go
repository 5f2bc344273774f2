package schema

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Bucket counts the gaps between chunks that lie within 0.05% of a value.
type Bucket struct {
	Milliseconds float64 `json:"ms"`
	Count        int     `json:"count"`
}

// A float's exponent and first ten fraction bits make 1,024 buckets to a doubling, with no logarithm.
const (
	bucketShift = 52 - 10
	firstBucket = (1023 - 10) << 10 // 2⁻¹⁰ ms, about a microsecond
	bucketCount = 32 << 10          // up to 2²² ms, over an hour
)

// A Histogram pools gaps between chunks in fixed memory. The zero value is empty.
type Histogram struct {
	counts [bucketCount]int
}

// Add counts one gap. Gaps under a microsecond count as zero.
func (h *Histogram) Add(milliseconds float64) {
	index := int(math.Float64bits(max(milliseconds, 0))>>bucketShift) - firstBucket
	h.counts[min(max(index, 0), bucketCount-1)]++
}

// Buckets returns the buckets in use, in order.
func (h *Histogram) Buckets() []Bucket {
	var buckets []Bucket
	for index, count := range &h.counts {
		if count == 0 {
			continue
		}
		middle := 0.0
		if index > 0 {
			middle = math.Float64frombits(uint64(index+firstBucket)<<bucketShift | 1<<(bucketShift-1))
		}
		buckets = append(buckets, Bucket{middle, count})
	}
	return buckets
}

// AddGaps sets the itl_ms statistics from the buckets of one or more histograms.
func (r *Repeat) AddGaps(buckets []Bucket) {
	buckets = slices.SortedFunc(slices.Values(buckets), func(a, b Bucket) int {
		return cmp.Compare(a.Milliseconds, b.Milliseconds)
	})
	upTo := make([]int, len(buckets))
	count, sum := 0, 0.0
	for i, bucket := range buckets {
		count += bucket.Count
		sum += bucket.Milliseconds * float64(bucket.Count)
		upTo[i] = count
	}
	if count > 0 {
		r.addStatistics(ITL, count, sum/float64(count), func(rank int) float64 {
			return buckets[sort.SearchInts(upTo, rank+1)].Milliseconds
		})
	}
}
