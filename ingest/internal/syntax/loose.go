package syntax

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tokgate/tokgate/schema"
)

// CutWords takes the few words out of "85.3 tok/s median" or "435 output tok/s", which belong to the figure's name.
func CutWords(text string) (figure, words string) {
	const mostWords = 3
	digits, rest := CutNumber(text)
	parts := strings.Fields(rest)
	if digits == "" || len(parts) > mostWords || IsFigure(text) {
		return "", ""
	}
	at := slices.IndexFunc(parts, func(part string) bool { return IsFigure(digits + " " + part) })
	if at < 0 || len(parts) < 2 {
		return "", ""
	}
	figure = digits + " " + parts[at]
	words = strings.Join(slices.Delete(parts, at, at+1), " ")
	if strings.ContainsFunc(words, func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) }) {
		return "", ""
	}
	return figure, words
}

// spacedPairs reads a line with no colon: "Mean TTFT    93 ms", or "run1  prefill 900 tok/s | decode 40 tok/s".
func spacedPairs(line string) (lead string, pairs []Pair) {
	if gap := strings.Index(line, "  "); gap > 0 && IsFigure(strings.TrimSpace(line[gap:])) {
		return "", []Pair{{Key: line[:gap], Value: strings.TrimSpace(line[gap:])}}
	}
	pairs = namedFigures(line)
	// One alone may be a sentence, unless its own words name it.
	if len(pairs) == 0 || (len(pairs) == 1 && (!NamesMetric(pairs[0].Key) || strings.HasSuffix(line, "."))) {
		return "", nil
	}
	if before, after, found := strings.Cut(pairs[0].Key, "  "); found {
		lead, pairs[0].Key = before, strings.TrimSpace(after)
	}
	return lead, pairs
}

// namedFigures takes apart text that is nothing but figures with units, each with a few words before it or one after it.
// It returns nil for any other text, which may be a sentence.
func namedFigures(text string) (pairs []Pair) {
	const mostWords, separators = 3, "|,;()"
	if !NamesMetric(text) {
		return nil
	}
	// A closing remark, such as "(113 chunks)", says nothing of the figures.
	if at := strings.LastIndex(text, " ("); at > 0 && strings.HasSuffix(text, ")") && !NamesMetric(text[at:]) && !IsFigure(text[at+2:len(text)-1]) {
		text = text[:at]
	}
	from := 0
	for at := 0; at < len(text); at++ {
		if !IsDigit(text[at]) || (at > 0 && strings.IndexByte(" \t~"+separators, text[at-1]) < 0) {
			continue
		}
		figure, rest := cutFigure(text[at:])
		if _, unit := CutNumber(figure); unit == "" {
			continue
		}
		gap := text[from:at]
		cut := strings.LastIndexAny(gap, separators)
		key := strings.Trim(gap[cut+1:], " \t~")
		if len(strings.Fields(key)) > mostWords || !nameLast(pairs, gap[:cut+1], separators) {
			return nil
		}
		pairs = append(pairs, Pair{Key: key, Value: figure})
		from = len(text) - len(rest)
		at = from - 1
	}
	if !nameLast(pairs, text[from:], separators) {
		return nil
	}
	return pairs
}

// nameLast gives the word after a figure to it, if it has no name. It reports whether no other words are left over.
func nameLast(pairs []Pair, after, separators string) bool {
	words := strings.FieldsFunc(after, func(r rune) bool { return strings.ContainsRune(" \t"+separators, r) })
	if len(words) == 1 && len(pairs) > 0 && pairs[len(pairs)-1].Key == "" {
		pairs[len(pairs)-1].Key = words[0]
		return true
	}
	return len(words) == 0
}

// SpeedsAndLatencies finds, however a line is laid out, the numbers that have a unit of speed,
// and those that closely follow the name of a speed or a latency.
func SpeedsAndLatencies(line string) iter.Seq2[string, Figure] {
	const reach = 24
	return func(yield func(string, Figure) bool) {
		from := 0
		for at := 1; at <= len(line); at++ {
			start := at - 1
			if !IsDigit(line[start]) || (start > 0 && strings.IndexByte(" \t=:(|~*/`", line[start-1]) < 0 && !endsRangeOpen(line[:start])) {
				continue
			}
			written, _ := cutFigure(strings.ReplaceAll(strings.Map(blankEmphasis, line[start:min(len(line), start+2*reach)]+" "), ". ", "  "))
			if worded, _ := CutWords(line[start:][:indexAnyOrEnd(line[start:], ",;|()")]); IsPlain(written) && NamesMetric(worded) {
				written = worded
			}
			figure, err := ParseFigure(written, MarkPoint)
			if err != nil || figure.Unit == "S" { // which ends the name of a device
				continue
			}
			unit, _ := LookupUnit(figure.Unit)
			name := strings.ToLower(line[max(from, start-reach):start])
			isNamed := mayStateResult(name) || ContainsAny(name, "first token", "per token", "per sec") || slices.Contains(WordsOf(name), "itl") || strings.HasSuffix(name, "decode=")
			isAssigned := figure.Unit == "" && strings.TrimRight(name, ":=* ") != strings.TrimRight(name, "* ")
			at = start + len(written)
			from = min(at, len(line))
			if strings.HasSuffix(unit.Dimension, PerSecond) || isNamed && (unit.Dimension == schema.UnitMilliseconds || isAssigned) {
				if !yield(written, figure) {
					return
				}
			}
		}
	}
}

// TimesAndRates is wider than SpeedsAndLatencies: it finds any figure with a unit of time or speed, whatever it is of.
// A whole number of seconds is more often a limit, and is passed over.
func TimesAndRates(text string) iter.Seq2[string, Figure] {
	const mostWordsBetween = 2
	return func(yield func(string, Figure) bool) {
		words := strings.FieldsFunc(text[:min(len(text), 10*LongestName)], func(r rune) bool { return strings.ContainsRune(" \t=:;()[]|*`\"", r) })
		for i, word := range words {
			digits, unit := CutNumber(word)
			if digits == "" || len(digits) > fullPrecision && !strings.Contains(digits, ".") { // so many digits are an id or a key
				continue
			}
			// A rate's unit may follow its name, as in "61.5 aggregate output tok/s".
			for between, next := range words[i+1 : min(i+2+mostWordsBetween, len(words))] {
				if unit != "" || IsDigit(next[0]) {
					break
				}
				if between == 0 || strings.Contains(next, "/") {
					unit = knownUnit(next)
				}
			}
			unit = knownUnit(unit)
			u, _ := LookupUnit(unit)
			isTime := u.Dimension == schema.UnitMilliseconds && (u.Scale == 1 || u.Scale == 1e3 && strings.Contains(digits, "."))
			figure, err := ParseFigure(digits, MarkPoint)
			if err == nil && (isTime || strings.HasSuffix(u.Dimension, PerSecond)) && !yield(digits+" "+unit, figure) {
				return
			}
		}
	}
}

// knownUnit takes the punctuation off a word, and is "" unless that leaves a unit.
func knownUnit(word string) string {
	word = strings.TrimRight(word, ".,")
	if _, known := LookupUnit(word); !known {
		return ""
	}
	return word
}

// endsRangeOpen reports whether text ends like "7.5–" or "7.5-".
func endsRangeOpen(text string) bool {
	low, isOpen := strings.CutSuffix(text, "-")
	return strings.HasSuffix(text, "–") || isOpen && low != "" && IsDigit(low[len(low)-1])
}

// HasSpeed reports whether a line has a speed or a latency, as no header or title does.
func HasSpeed(line string) bool {
	for range SpeedsAndLatencies(line) {
		return true
	}
	return false
}

func blankEmphasis(r rune) rune {
	if r == '*' || r == '`' {
		return ' '
	}
	return r
}
