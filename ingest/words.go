package ingest

import (
	"strings"
	"unicode"
)

// wordsOf splits a field's name, in any style, into lower-case words. "/" and
// "%" are words too, and "p99.9" stays whole.
func wordsOf(name string) []string {
	name = name[:min(len(name), 5*longestName)]
	words := make([]string, 0, 6)
	start := -1
	end := func(at int) {
		if start >= 0 {
			words, start = append(words, strings.ToLower(name[start:at])), -1
		}
	}
	for i, r := range name {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if start >= 0 && i-start > 1 && unicode.IsUpper(r) && beginsCamelWord(name, i) {
				end(i)
			}
			if start < 0 {
				start = i
			}
		case r == '.' && start >= 0 && isDigit(name[i-1]) && i+1 < len(name) && isDigit(name[i+1]):
		default:
			end(i)
			if r == '/' || r == '%' {
				words = append(words, string(r))
			}
		}
	}
	end(len(name))
	return words
}

// beginsCamelWord is true for the M of "ttftMs" and of "p99Ms", but not for the second E of "E2E".
func beginsCamelWord(name string, i int) bool {
	isLower := func(at int) bool { return at < len(name) && name[at] >= 'a' && name[at] <= 'z' }
	return isLower(i-1) || (isDigit(name[i-1]) && isDigit(name[i-2]) && isLower(i+1))
}

// labelName gives a name in the style of the built-in labels.
func labelName(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(wordsOf(name), "_"), "/", "per"), "%", "percent")
}

// deviation is the statistic of a spread between requests, which no metric holds.
const deviation = "std"

// statisticOf returns the catalogue's word for a statistic, or "".
func statisticOf(word string) string {
	switch word {
	case "mean", "avg", "average":
		return "mean"
	case "median", "med":
		return "p50"
	case "min", "minimum", "p0":
		return "min"
	case "max", "maximum", "p100":
		return "max"
	case "std", "stddev", "stdev", "sd":
		return deviation
	case "p001":
		return "p0.1"
	case "p999", "p9999":
		return "p99." + word[len("p99"):]
	}
	digits, ok := strings.CutPrefix(word, "p")
	if !ok {
		digits, ok = strings.CutSuffix(word, "th")
	}
	if !ok || digits == "" || !isDigit(digits[0]) {
		return ""
	}
	if percent := finite(digits); percent > 0 && percent < 100 {
		return "p" + formatNumber(percent)
	}
	return ""
}
