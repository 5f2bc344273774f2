package syntax

import (
	"strings"
	"unicode"
)

// LongestName is how much of a field's name counts.
const LongestName = 200

// PhraseOf gives a name's words with a space between them.
func PhraseOf(name string) string { return strings.Join(WordsOf(name), " ") }

// WordsOf splits a field's name, in any style, into lower-case words. "/" and
// "%" are words too, and "p99.9" stays whole.
func WordsOf(name string) []string {
	name = name[:min(len(name), 5*LongestName)]
	words := make([]string, 0, 6)
	start := -1
	end := func(at int) {
		if start >= 0 {
			words, start = append(words, strings.ToLower(name[start:at])), -1
		}
	}
	for i, r := range name {
		switch {
		case r == 'Δ':
			end(i)
			words = append(words, "δ")
		case r == 's' && start < 0 && len(words) > 0 && (strings.HasSuffix(name[:i], "'") || strings.HasSuffix(name[:i], "’")) && (i+1 == len(name) || name[i+1] == ' '):
			// The end of "GPU's" is no unit.
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if start >= 0 && i-start > 1 && unicode.IsUpper(r) && beginsCamelWord(name, i) {
				end(i)
			}
			if start < 0 {
				start = i
			}
		case r == '.' && start >= 0 && IsDigit(name[i-1]) && i+1 < len(name) && IsDigit(name[i+1]):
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
	return isLower(i-1) || (IsDigit(name[i-1]) && IsDigit(name[i-2]) && (isLower(i+1) || name[i:] == "MS"))
}

// LabelName gives a name in the style of the built-in labels.
func LabelName(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(WordsOf(name), "_"), "/", "per"), "%", "percent")
}

// Deviation is the statistic of a spread between requests, which no metric holds.
const Deviation = "std"

// StatisticOf returns the catalogue's word for a statistic, or "".
func StatisticOf(word string) string {
	switch word {
	case "mean", "avg", "ave", "average":
		return "mean"
	case "median", "med", "mdn":
		return "p50"
	case "min", "minimum", "p0":
		return "min"
	case "max", "maximum", "p100":
		return "max"
	case "std", "stddev", "stdev", "sd":
		return Deviation
	case "p001":
		return "p0.1"
	case "p999", "p9999":
		return "p99." + word[len("p99"):]
	}
	digits, ok := strings.CutPrefix(word, "p")
	if !ok {
		digits, ok = strings.CutSuffix(word, "th")
	}
	if !ok || digits == "" || !IsDigit(digits[0]) {
		return ""
	}
	if percent := Finite(digits); percent > 0 && percent < 100 {
		return "p" + FormatNumber(percent)
	}
	return ""
}
