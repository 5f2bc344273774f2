package lexicon

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
)

const (
	percentileMarks = " percentile quantile pct perc q p % "
	latencyWords    = " ttft tpot itl latency e2e "
	// usualPercents are so much in use that they are percentiles however they are marked.
	usualPercents = " 50 75 90 95 99 99.9 99.99 "
)

// joinPercentiles makes one word such as "p99" of each way to write a percentile.
func joinPercentiles(words []string) []string {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789") }) {
		return words
	}
	words = splitMarks(joinNines(words))
	for i := 0; i+1 < len(words); i++ {
		number, mark := words[i], words[i+1]
		if IsOneOf(number, percentileMarks) && number != "%" {
			number, mark = mark, number
		}
		if mark != "%" {
			number = asPercent(number)
		} else if i > 0 && IsOneOf(words[i-1], " first last initial final ") {
			continue // it is a stretch of the run
		}
		if IsOneOf(mark, percentileMarks) && syntax.IsPlain(strings.Replace(number, ".", "", 1)) && syntax.StatisticOf("p"+number) != "" && (!strings.Contains(number, ".") || IsOneOf(number, usualPercents)) {
			words = slices.Replace(words, i, i+2, "p"+number)
		} else if IsOneOf(words[i], latencyWords) && IsOneOf(words[i+1], usualPercents) && (i+2 == len(words) || IsOneOf(words[i+2], " ms s ")) {
			words[i+1] = "p" + words[i+1]
		}
	}
	return words
}

// joinNines mends "p99_9" and "p99p9", as names that may hold no point are written.
func joinNines(words []string) []string {
	for i := 0; i < len(words); i++ {
		words[i] = strings.Replace(words[i], "99p9", "99.9", 1)
		if IsOneOf(words[i], " p99 99 ") && i+1 < len(words) && IsOneOf(words[i+1], " 9 99 ") {
			words = slices.Replace(words, i, i+2, words[i]+"."+words[i+1])
		}
	}
	return words
}

// splitMarks parts "tp99", "q0.99", "99pct" and "ttft99" into their letters and their number.
func splitMarks(words []string) []string {
	for i, word := range slices.Backward(words) {
		mark := strings.Trim(word, "0123456789.")
		percent := asPercent(strings.TrimSuffix(strings.TrimPrefix(word, mark), mark))
		switch {
		case !IsOneOf(percent, usualPercents):
		case IsOneOf(mark, percentileMarks+"tp "):
			words[i] = "p" + percent
		case IsOneOf(mark, latencyWords):
			words = slices.Replace(words, i, i+1, mark, "p"+percent)
		}
	}
	return words
}

// asPercent turns a usual quantile into its percent, and leaves any other number as it is.
func asPercent(number string) string {
	if at := slices.Index([]string{"0.5", "0.75", "0.9", "0.95", "0.99", "0.999", "0.9999"}, number); at >= 0 {
		return strings.Fields(usualPercents)[at]
	}
	return number
}
