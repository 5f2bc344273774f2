package lexicon

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// remarkPattern matches what a name says of its cells' form or number, or of their conditions: "± std", "(n=3)", "@ max".
var remarkPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(mean ?± ?\pL+\)|± ?\pL+|\(n=\d+\)|@ ?(?:max|min)\b`)
})

// WithoutRemarks takes those out of a name.
func WithoutRemarks(name string) string {
	if !syntax.ContainsAny(name, "±", "(n=", "@") || strings.HasPrefix(name, "±") {
		return name
	}
	return remarkPattern().ReplaceAllString(name, "")
}

var sides = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("(K tok", "(ktok", "(k tok", "(ktok", "(K Tok", "(ktok", "(in)", "input", "in+out", "total", "in + out", "total", "input+output", "total", "input + output", "total")
})

// withSides writes out which tokens a name such as "Throughput (in+out)" or "Speed (K tok/s)" counts.
func withSides(name string) string {
	if !syntax.ContainsAny(name, "(in)", "+", "(K ", "(k ") {
		return name
	}
	return sides().Replace(name)
}

// spelledAsIn gives words the letter case that they have in a name.
func spelledAsIn(name string, words []string) []string {
	lower := strings.ToLower(name)
	for i, word := range words {
		if at := strings.Index(lower, word); at >= 0 && len(lower) == len(name) {
			words[i] = name[at : at+len(word)]
		}
	}
	return words
}

// CutTest takes a test such as "tg128 @ d4096" out of a name.
func CutTest(name string) (rest, test string) {
	if strings.Contains(name, " tokens") && formats.LabelLlamaTest(new(reading.Draft), name) {
		return "", name
	}
	if !syntax.ContainsAny(strings.ToLower(name), "pp", "tg") || len(name) > syntax.LongestName {
		return name, ""
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" _(),", r) })
	if test, isRate := strings.CutSuffix(name, "/s"); isRate && len(words) == 1 {
		words[0] = test // "pp512/s"
	}
	for from := range words {
		for to := min(len(words), from+4); to > from; to-- {
			test = strings.Join(words[from:to], " ")
			// A small number after "pp" counts the stages of a pipeline.
			// Thousands after "tg" are more often the context than the reply.
			isContext := strings.HasPrefix(strings.ToLower(test), "tg") && strings.HasSuffix(strings.ToLower(test), "k") && !strings.Contains(test, "@")
			if d := new(reading.Draft); formats.LabelLlamaTest(d, test) && len(d.Labels[schema.InputTokens]) != 1 && !isContext {
				if to+1 < len(words) && words[to] == "/" && formats.LabelLlamaTest(d, words[to+1]) {
					return name, "" // "pp2048 / tg128" is a workload, and does not say which phase was timed
				}
				return strings.Join(slices.Delete(words, from, to), " "), test
			}
		}
	}
	return name, ""
}

// joinChips makes one word of "M4 Max", "Max-Q" or "max_128", in which no statistic is meant.
func joinChips(words []string) []string {
	for i := 1; i < len(words); i++ {
		if words[i] == "max" && IsOneOf(words[i-1], " m1 m2 m3 m4 m5 m6 ai ") || words[i-1] == "max" && (words[i] == "q" || syntax.IsShortNumber(words[i])) {
			words = slices.Replace(words, i-1, i+1, words[i-1]+" "+words[i])
		}
	}
	return words
}

// CutUnit takes the words of a unit out of a name.
func CutUnit(words []string) (rest []string, unit string) {
	const tokens, requests = " tok toks token tokens t tk tks ", " req reqs request requests responses queries query seq seqs samples "
	isSecond := func(i int) bool { return i < len(words) && IsOneOf(words[i], " s sec secs second seconds ") }
	for i, word := range words {
		length := 0
		if i+2 < len(words) && IsOneOf(words[i+1], " / per ") && isSecond(i+2) {
			length = 3
		} else if isSecond(i+1) && word != "token" && word != "request" {
			length = 2
		}
		isPerMinute := i+2 < len(words) && IsOneOf(words[i+1], " / per ") && IsOneOf(words[i+2], " min minute ")
		switch {
		case isPerMinute && IsOneOf(word, requests):
			unit, length = "req/min", 3
		case isPerMinute && IsOneOf(word, tokens):
			unit, length = "tok/min", 3
		case length > 0 && IsOneOf(word, " ktok ktoks ktokens "):
			unit = "ktok/s"
		case length > 0 && IsOneOf(word, tokens):
			unit = schema.UnitTokensPerSecond
		case length > 0 && IsOneOf(word, requests):
			unit = schema.UnitRequestsPerSecond
		default:
			continue
		}
		// A name may say it twice, as "TPS (tok/s)" does.
		return slices.DeleteFunc(slices.Delete(words, i, i+length), func(word string) bool { return IsOneOf(word, " tps rps qps ") }), unit
	}
	if at := slices.Index(words, "ms"); at >= 0 && at+2 == len(words) && IsOneOf(words[at+1], " tok token ") {
		return words[:at], "ms/tok"
	}
	for i, word := range slices.Backward(words) {
		if IsOneOf(word, " tokps toks otps tokpersec ") {
			return slices.Delete(words, i, i+1), schema.UnitTokensPerSecond
		}
		u, ok := syntax.LookupUnit(word)
		switch {
		case !ok || u.Dimension == syntax.Tally || word == "min" || word == "ratio":
		case word == "us" && i == 0 && len(words) > 1 && !IsOneOf(words[1], " / per "): // a region, as in "US TTFT"
		case i > 0 && IsOneOf(words[i-1], " / per ") && isSecond(i):
			return slices.Delete(words, i-1, i+1), syntax.PerSecond
		default:
			return slices.Delete(words, i, i+1), word
		}
	}
	return words, ""
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }
