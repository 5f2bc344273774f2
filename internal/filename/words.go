// Package filename cuts the names of files and runs into words, and tells those that only count
// executions from those that say what was measured.
//
// A counter, a date, a time, a hash or a job's id counts. A number that stands alone may do either,
// so a Lexer first learns from all the names what their numbers do: "vllm-1", "vllm-2" and "vllm-3"
// are repeats, and "gpus-1", "gpus-2" and "gpus-4" are not. What follows from that is for package points to decide.
package filename

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/tokgate/tokgate/internal/lists"
)

// Digits are the decimal ones.
const Digits = "0123456789"

// A Word is one part of a name. A number or letter that stands alone stays with the word before it: "tp-2".
type Word struct {
	// Text is in lower case, with a hyphen for any separator within it.
	Text string
	// From and To place it in its name.
	From, To int
	// Counts marks a word that only tells one execution from another.
	Counts bool
}

// stampPattern matches a UUID, a date with any time and short random suffix, or a time of day.
var stampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}` +
		`|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[t_ -]?\d\d[-_:.]?\d\d(?:[-_:.]?\d\d(?:[-_.][0-9a-f]{6}\b)?)?z?)?` +
		`|\b\d\d[-:]\d\d[-:]\d\d\b`)
})

// findStamps returns the places of the stamps that are not the middle of a longer number.
func findStamps(name string) [][]int {
	const fewestDigits = 6
	if lists.Count([]byte(name), isDigit) < fewestDigits {
		return nil
	}
	return slices.DeleteFunc(stampPattern().FindAllStringIndex(name, -1), func(place []int) bool {
		return place[0] > 0 && isDigit(name[place[0]-1])
	})
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isSeparator(b byte) bool { return strings.IndexByte("/-_=,:.+()[]# ", b) >= 0 }

// IsNumber reports whether text is all digits.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, Digits) == "" }

// Tokens cuts a name at its stamps and separators. A dot parts words, but not the figures of "v0.10.1".
func Tokens(name string) []Word {
	tokens := make([]Word, 0, 1+lists.Count([]byte(name), isSeparator))
	stamps, from := findStamps(name), 0
	add := func(to, next int, counts bool) {
		if to > from {
			tokens = append(tokens, Word{strings.ToLower(name[from:to]), from, to, counts})
		}
		from = next
	}
	for i := 0; i < len(name); i++ {
		switch {
		case len(stamps) > 0 && stamps[0][0] == i:
			end := stamps[0][1]
			add(i, i, false)
			add(end, end, true)
			i, stamps = end-1, stamps[1:]
		case name[i] == '.' && i > 0 && i+1 < len(name) && isDigit(name[i-1]) && isDigit(name[i+1]):
		case isSeparator(name[i]):
			add(i, i+1, false)
		}
	}
	add(len(name), 0, false)
	return tokens
}

// isCountingWord reports whether a word, with any number after it, says only that this is one execution of several.
func isCountingWord(text string) bool {
	switch strings.TrimRight(text, Digits) {
	case "r", "run", "runs", "rerun", "rep", "repeat", "repetition", "trial", "round", "iter", "iteration", "attempt", "try", "retry",
		"take", "pass", "sample", "seed", "job", "slurm", "pipeline", "night", "copy", "result", "results":
		return true
	}
	return false
}

// IsIdentifier reports whether a word is a hash or a job's number. Long round numbers are lengths.
func IsIdentifier(text string) bool {
	const shortestHash, shortestID, longestLength = 7, 6, 8
	if len(text) < shortestID || strings.Trim(text, Digits+"abcdef") != "" {
		return false
	}
	if IsNumber(text) && len(text) <= longestLength {
		number, _ := strconv.Atoi(text)
		return number%10_000 != 0 && number%1024 != 0
	}
	return len(text) >= shortestHash
}

// mayCount reports whether a word, such as "03" or "r2", counts executions unless its path has a plainer counter.
func mayCount(text string) bool {
	return (IsNumber(text) && len(text) > 1 && text[0] == '0') || strings.TrimRight(text, Digits) == "r"
}

// A numberRole is what a number that stands alone does in a name.
type numberRole int

const (
	setsSomething numberRole = iota // it belongs to the word before it: "tp-2"
	countsRuns
	marksSide // it is a word of its own, such as a version that all files of one side bear
)

// A Lexer cuts names into words. It learns from all the names first what their numbers do.
type Lexer struct {
	// counting holds the numbers that only count, by the word before them.
	counting map[string]map[string]bool
	marking  map[string]bool
}

// NewLexer takes the paths of each side.
func NewLexer(sides [][]string) *Lexer {
	l := &Lexer{counting: map[string]map[string]bool{}, marking: map[string]bool{}}
	sidesWith := map[string]int{}
	for _, paths := range sides {
		pathsWith, stems := map[string]int{}, map[string]map[string]bool{}
		for _, path := range paths {
			joinTokens(path, false, func(stem, number string) numberRole {
				addTo(l.counting, stem, number)
				addTo(stems, number, stem)
				pathsWith[number]++
				return setsSomething
			})
		}
		for number, count := range pathsWith {
			sidesWith[number]++
			l.marking[number] = count >= len(paths) && len(stems[number]) > 1 && sidesWith[number] == 1
		}
	}
	maps.DeleteFunc(l.counting, func(stem string, numbers map[string]bool) bool {
		return !isCount(numbers, stem == "") || namesAQuantity(stem)
	})
	return l
}

func addTo(sets map[string]map[string]bool, key, member string) {
	if sets[key] == nil {
		sets[key] = map[string]bool{}
	}
	sets[key][member] = true
}

// isCount tells 1, 2, 3 from 1, 2, 4. After a word it takes three, from the start: "tp_1" and "tp_2" are no repeats.
func isCount(numbers map[string]bool, bare bool) bool {
	starts := 0
	for text := range numbers {
		if number, _ := strconv.Atoi(text); !numbers[strconv.Itoa(number-1)] {
			starts++
		}
	}
	return starts == 1 && ((bare && len(numbers) >= 2) || (len(numbers) >= 3 && numbers["1"]))
}

// namesAQuantity reports whether a word is an abbreviation or a plural, as in "tp_3" and "workers_3".
func namesAQuantity(stem string) bool {
	const longestAbbreviation = 2
	return stem != "" && !strings.ContainsAny(stem, Digits) && (len(stem) <= longestAbbreviation || strings.HasSuffix(stem, "s"))
}

// Words cuts up one part of a path. Beside a counter such as "run2", no mere number in the path is another.
func (l *Lexer) Words(part, path string) []Word {
	counted := slices.ContainsFunc(Counters(path), func(counter string) bool { return !mayCount(counter) })
	return joinTokens(part, counted, func(stem, number string) numberRole {
		switch {
		case l.marking[number]:
			return marksSide
		case l.counting[stem][number] && !counted:
			return countsRuns
		}
		return setsSomething
	})
}

// wordsAlone takes a name by itself, in which a number counts unless it follows a word.
func wordsAlone(name string) []Word {
	return joinTokens(name, false, func(stem, number string) numberRole {
		if stem == "" && IsNumber(number) {
			return countsRuns
		}
		return setsSomething
	})
}

// joinTokens makes words of a name's tokens. It asks for the role of each number that stands alone.
func joinTokens(name string, counted bool, roleOf func(stem, number string) numberRole) []Word {
	tokens := Tokens(name)
	words := tokens[:0] // no word outruns its first token
	for _, token := range tokens {
		var last *Word
		if n := len(words); n > 0 && !strings.Contains(name[words[n-1].To:token.From], "/") {
			last = &words[n-1]
		}
		isLetter := len(token.Text) == 1 && unicode.IsLetter(rune(token.Text[0]))
		stem, joins := "", false
		if last != nil && !last.Counts {
			stem = last.Text
		}
		switch {
		case last != nil && last.Counts && (isLetter || IsNumber(token.Text)) && !strings.ContainsAny(last.Text, Digits):
			joins = true // run-2, seed_7, rep-a
		case mayCount(token.Text) && counted:
			joins = stem != "" && IsNumber(token.Text)
		case token.Counts || mayCount(token.Text) || isCountingWord(token.Text) || IsIdentifier(token.Text):
			token.Counts = true
		case strings.Trim(token.Text, Digits+".") == "":
			role := roleOf(stem, token.Text)
			token.Counts, joins = role == countsRuns, role == setsSomething && stem != ""
		default:
			joins = isLetter && stem != ""
		}
		if joins {
			last.Text, last.To = last.Text+"-"+token.Text, token.To
		} else {
			words = append(words, token)
		}
	}
	return words
}

// Counters returns the words such as "run2" in a path, each spelt in one way.
func Counters(path string) (counters []string) {
	for _, w := range wordsAlone(path) {
		letters := strings.TrimRight(w.Text, Digits+"-")
		number := strings.TrimLeft(w.Text[len(letters):], "-0")
		if w.Counts && isCountingWord(letters) && letters != w.Text && !IsIdentifier(number) {
			counters = append(counters, letters+cmp.Or(number, "0"))
		}
	}
	return counters
}

// Words returns the words of a file's name that do more than count executions, in lower case, with each number apart.
func Words(file string) []string { return Texts(WithoutCounters(Stem(file))) }

// Texts are those of a name's tokens.
func Texts(name string) []string {
	return lists.Map(Tokens(name), func(token Word) string { return token.Text })
}

// Same reports whether two names that users gave their runs differ only in what counts executions.
func Same(a, b string) bool {
	return strings.EqualFold(WithoutCounters(Stem(a)), WithoutCounters(Stem(b)))
}

// WithoutCounters takes a name by itself, so a number after a word stays.
func WithoutCounters(name string) string {
	return strings.Join(lists.Map(WithoutCounting(wordsAlone(name)), func(w Word) string { return name[w.From:w.To] }), "-")
}

// WithoutCounting deletes the words that only count.
func WithoutCounting(words []Word) []Word {
	return slices.DeleteFunc(words, func(w Word) bool { return w.Counts })
}

// Stem cuts off a name's extension, and that of its compression.
func Stem(name string) string {
	const longest = len(".ndjson")
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	extension := path.Ext(name)
	if len(extension) > longest || extension == path.Base(name) || strings.ContainsAny(extension, Digits) {
		return name
	}
	return strings.TrimSuffix(name, extension)
}

// Shape is equal for paths that differ only in numbers, stamps and hashes.
func Shape(file string) string {
	return strings.Join(strings.FieldsFunc(Undated(file)+"$", func(r rune) bool { return r >= '0' && r <= '9' }), "#")
}

// Undated blanks the stamps and hashes, in which a log and its result may differ.
func Undated(file string) string {
	for _, token := range slices.Backward(Tokens(file)) {
		if token.Counts || IsIdentifier(token.Text) {
			file = file[:token.From] + "*" + file[token.To:]
		}
	}
	return file
}

// Compare puts run-9 before run-10.
func Compare(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, Digits), strings.TrimLeft(b, Digits)
		order := cmp.Compare(a[0], b[0])
		if restA != a && restB != b {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		} else {
			restA, restB = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
}
