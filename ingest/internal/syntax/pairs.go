package syntax

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/internal/lists"
)

// A Pair is a name with its value, as in "TTFT: 93 ms" or "users=8".
type Pair struct {
	// Key is empty for a figure that follows another on its line, as in "Decode: 31 ms/token (32 tok/s)".
	Key, Value string
	// Remark is what stands in brackets right after the value.
	Remark string
}

// A PairLine is a line of text that holds pairs.
type PairLine struct {
	Line int32
	// Lead is what opens the line without a value of its own: "Run 3" in "Run 3: ttft=5ms".
	Lead string
	// Tag is what stands in square brackets before the line, if that is no logger's clock or level.
	Tag string
	// Outer are the lines such as "latency:" that this one is indented under, the nearest first.
	Outer []string
	Pairs []Pair
}

// PairLines returns the lines that hold pairs, other than those that the caller skips.
func (d *Document) PairLines(skips func(line int32) bool) iter.Seq[PairLine] {
	return func(yield func(PairLine) bool) { d.findPairs(skips, yield) }
}

func (d *Document) findPairs(skips func(line int32) bool, yield func(PairLine) bool) {
	const longest = 400
	var open []indented
	for i, line := range d.Lines {
		if skips(int32(i + 1)) {
			continue
		}
		line, tag := cutLoggerPrefix(line)
		text := strings.TrimSpace(strings.TrimLeft(line, " \t-+*•>→"))
		if at := strings.Index(text, "=["); len(text) > longest && at > 0 {
			text = text[:strings.LastIndexByte(text[:at], ' ')+1] // a long list of samples follows the figures
		}
		if text == "" || len(text) > longest || text[0] == '#' || text[0] == '|' || IsStatusLine(text) {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		lead, pairs := cutLine(PlainCell(text))
		// A list of statistics belongs to the name above it, indented or not.
		if lead == "" && len(pairs) > 0 && StatisticOf(strings.ToLower(pairs[0].Key)) != "" || strings.EqualFold(lead, "percentiles") {
			indent++
		}
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		// A file that ends in a number with no unit anywhere may have been cut off within it.
		if i+1 == len(d.Lines) && len(pairs) > 0 && lacksUnit(pairs[len(pairs)-1]) {
			pairs = pairs[:len(pairs)-1]
		}
		if len(pairs) == 0 {
			if lead == "" && isTitle(text) {
				lead = PlainCell(text)
			}
			if lead != "" && len(open) < MaxDepth {
				open = append(open, indented{lead, indent})
			}
			continue
		}
		pairLine := PairLine{Line: int32(i + 1), Lead: lead, Tag: tag, Pairs: pairs}
		for j := range open {
			pairLine.Outer = append(pairLine.Outer, open[len(open)-1-j].name)
		}
		if name, remark, _ := strings.Cut(text, " ("); strings.HasSuffix(remark, "):") && !strings.ContainsAny(name, ":=") && !NamesMetric(text) && len(open) < MaxDepth {
			// It is a title. Whole numbers in its brackets are settings, and part of it; others may have been measured.
			if !slices.ContainsFunc(pairs, func(p Pair) bool { return IsFigure(p.Value) && !IsShortNumber(p.Value) }) {
				name = strings.TrimSuffix(text, ":")
			}
			open = append(open, indented{PlainCell(name), indent})
		}
		if !yield(pairLine) {
			return
		}
	}
}

// isTitle knows a few words that name the figures below them, as "LATENCY (seconds)" does. Wide gaps make them a table's header.
func isTitle(text string) bool {
	const mostWords = 8
	return NamesMetric(text) && len(strings.Fields(text)) <= mostWords && !strings.HasSuffix(text, ".") && !strings.ContainsAny(text, ":=") && strings.Count(text, "  ") < mostWords/2
}

func lacksUnit(pair Pair) bool {
	_, unit := CutNumber(pair.Value)
	return unit == "" && !strings.Contains(pair.Key, "/") && !slices.ContainsFunc(WordsOf(pair.Key), func(word string) bool {
		_, isUnit := LookupUnit(word)
		return isUnit || word == "per"
	})
}

type indented struct {
	name   string
	indent int
}

// cutLoggerPrefix keeps the indentation of the message itself.
func cutLoggerPrefix(line string) (message, tag string) {
	const longestTag = 60
	head := line[:min(len(line), 100)]
	if at := max(strings.Index(head, "INFO"), strings.Index(head, "EBUG")); at >= 0 {
		line = strings.TrimPrefix(strings.TrimLeft(line[at+len("INFO"):], ":]"), " -")
		if end := strings.Index(line, "] "); end >= 0 && end < longestTag {
			line = line[end+len("]"):]
		}
	}
	for strings.HasPrefix(strings.TrimLeft(line, " "), "[") && strings.Contains(line, "] ") {
		var inside string
		inside, line, _ = strings.Cut(line, "] ")
		inside = strings.TrimSpace(strings.TrimLeft(inside, " ["))
		if inside != "" && !IsDigit(inside[0]) && !strings.Contains(inside, ":") && len(inside) < longestTag {
			tag = inside
		}
	}
	return line, tag
}

// PairsOn returns the pairs of one line.
func PairsOn(line string) []Pair {
	_, pairs := cutLine(PlainCell(strings.TrimLeft(line, " \t-+*•>→")))
	return pairs
}

// cutLine takes a line apart. Between pipes, a part that cannot be read costs only itself.
func cutLine(line string) (lead string, pairs []Pair) {
	line, _, _ = strings.Cut(strings.ReplaceAll(line, " :: ", ": "), "  # ") // a shell's comment
	if name, inside, isFramed := strings.Cut(line, " [ "); isFramed && strings.HasSuffix(inside, " ]") && !strings.ContainsAny(name, ":=") {
		line = name + ": " + strings.TrimSuffix(inside, " ]")
	}
	lead, pairs = cutPairs(line)
	if !strings.Contains(line, " | ") {
		return lead, pairs
	}
	var parts []Pair
	for part := range strings.SplitSeq(line, " | ") {
		part = strings.Trim(part, "[] ")
		subject, own := cutPairs(part)
		for i := range own {
			if subject != lead && NamesMetric(subject) && StatisticOf(strings.ToLower(own[i].Key)) != "" {
				own[i].Key = subject + " " + own[i].Key
			}
		}
		if !slices.ContainsFunc(own, statesResult) {
			own = slices.DeleteFunc(own, func(p Pair) bool { return !IsFigure(p.Value) })
			own = append(own, namedFigures(strings.TrimSpace(part[strings.LastIndexByte(part, ':')+1:]))...)
		}
		parts = append(parts, own...)
	}
	isNamed := func(p Pair) bool { return p.Key != "" && statesResult(p) }
	if lists.Count(parts, isNamed) > lists.Count(pairs, isNamed) {
		return lead, parts
	}
	return lead, pairs
}

func statesResult(p Pair) bool { return IsFigure(p.Value) && NamesMetric(p.Key+" "+p.Value) }

func cutPairs(line string) (lead string, pairs []Pair) {
	line = withSigns(strings.ReplaceAll(line, "：", ":"))
	if !strings.ContainsAny(line, ":=") {
		return spacedPairs(line)
	}
	for {
		at := strings.IndexAny(line, ":=")
		if at < 0 {
			if named := namedFigures(line); slices.ContainsFunc(named, func(p Pair) bool { return NamesMetric(p.Key) }) {
				return lead, append(pairs, named...)
			}
			return lead, append(pairs, looseFigures(line, len(pairs) > 0)...)
		}
		before, key := cutKey(line[:at], line[at] == '=', len(pairs) == 0 && lead == "")
		// In "TTFT  mean=93ms", what stands before a statistic says what it is of.
		if len(pairs) == 0 && lead == "" && StatisticOf(strings.ToLower(key)) != "" {
			lead = strings.TrimSpace(before)
		}
		pairs = append(pairs, looseFigures(before, len(pairs) > 0)...)
		// In "in 2.5s = 51 tok/s", the sign only leads from one figure to the next.
		if last := key[strings.LastIndexByte(key, ' ')+1:]; line[at] == '=' && len(pairs) > 0 && NamesMetric(line[at:]) && (IsFigure(last) || IsFigure(strings.TrimLeft(key, "/ "))) {
			if divisor, divides := strings.CutPrefix(key, "/ "); divides && !IsPlain(divisor) {
				pairs = append(pairs, Pair{Value: divisor})
			}
			key = ""
		}
		value, rest := cutValue(line[at+1:], line[at] == '=')
		if all := strings.Trim(line[at+1:], " \t."); strings.Contains(key, "/") && isFigureList(all) {
			value, rest = all, ""
		}
		switch {
		case value != "" && value != "{" && (key != "" || (len(pairs) > 0 && IsFigure(value))):
			pairs = append(pairs, Pair{Key: key, Value: strings.TrimRight(value, "."), Remark: remarkAt(rest)})
			pairs = append(pairs, countAfter(key, rest)...)
		case len(pairs) == 0 && lead == "":
			lead = key
		}
		line = rest
	}
}

func remarkAt(text string) string {
	inside, opens := strings.CutPrefix(text, " (")
	remark, _, closes := strings.Cut(inside, ")")
	if !opens || !closes {
		return ""
	}
	return remark
}

// These match pairs that are plain without a sign: "p95 2.6" after another, "Concurrency 4", "each~9", "95% in 2.6 s", and "decoded 258 tokens in 6.7 s".
var (
	statisticPattern = lazyPattern(`(?i)([:,|] +(?:avg|mean|median|min|max|p\d\d)) +(\d)`)
	followingPattern = lazyPattern(`(?i)(=[\d.]+ +(?:avg|mean|median|min|max|std|p\d\d)) +(\d)`)
	loadPattern      = lazyPattern(`(?i)^([a-z ]*\bconcurrency) +(\d+\W*)$`)
	aboutPattern     = lazyPattern(`(\pL)[≈~] *(\d)`)
	sharePattern     = lazyPattern(`^([1-9]\d(?:\.\d+)?)% +(?:in +)?([\d.]+ ?[a-zµ]+)$`)
	sentencePattern  = lazyPattern(`^([A-Za-z ]+?):? +(\d+ tokens) in +(\d)`)
)

var countPattern = lazyPattern(`^ */ +(\d+) (?:tokens|runs)`)

// countAfter names the tokens that llama.cpp prints after a phase's time.
func countAfter(key, rest string) []Pair {
	if !strings.HasSuffix(key, "eval time") {
		return nil
	}
	match := countPattern().FindStringSubmatch(rest)
	if match == nil {
		return nil
	}
	count := Pair{Key: "eval count", Value: match[1]}
	if strings.HasSuffix(key, "prompt eval time") {
		count.Key = "prompt eval count"
	}
	return []Pair{count}
}

// workingPattern matches the sum or product from which a line works out its figure.
var workingPattern = lazyPattern(`([:=]) *\(?[\d.]+ *[*/×+] [\d.*/×+() -]+= *`)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// withSigns writes such pairs as others are written. The tests before each pattern only save time.
func withSigns(line string) string {
	lower := strings.ToLower(line)
	if strings.Contains(line, ":") && ContainsAny(lower, "avg ", "mean ", "median ", "p50 ", "p9") {
		line = statisticPattern().ReplaceAllString(line, "$1=$2")
		for i := 0; i < MaxDepth && followingPattern().MatchString(line); i++ {
			line = followingPattern().ReplaceAllString(line, "$1=$2")
		}
	}
	if strings.Contains(lower, "concurrency ") && line[0] != 'c' { // which may go on from the line above
		line = loadPattern().ReplaceAllString(line, "$1=$2")
	}
	if ContainsAny(line, " * ", " / ", " × ", " + ") {
		line = workingPattern().ReplaceAllString(line, "$1 ")
	}
	if ContainsAny(line, "≈", "~") {
		line = aboutPattern().ReplaceAllString(line, "$1=$2")
	}
	if strings.Contains(line, "% ") {
		line = sharePattern().ReplaceAllString(line, "p$1: $2")
	}
	if strings.Contains(line, " tokens in ") {
		line = sentencePattern().ReplaceAllString(line, "$1: $2, $3")
	}
	return line
}

// isFigureList knows "12 / 27 ms".
func isFigureList(text string) bool {
	parts := strings.Split(text, " / ")
	return len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !IsFigure(part) })
}

// cutKey finds where a key begins. The first of a line may be several words, unless it is assigned to.
func cutKey(text string, assigned, first bool) (before, key string) {
	start := 0
	switch {
	case assigned && !strings.HasSuffix(text, " "):
		start = strings.LastIndexAny(text, " \t,;|([") + 1
		// In "itl p50/p95=16/21ms", the word before the statistics is part of their name.
		if statistic, _, several := strings.Cut(text[start:], "/"); several && start > 1 && StatisticOf(statistic) != "" {
			start = strings.LastIndexAny(text[:start-1], " \t,;|([") + 1
		}
	case !first:
		start = strings.LastIndexAny(text, ",;|") + 1
	}
	return text[:start], strings.Trim(text[start:], " \t\"'.")
}

// cutValue returns no value where another pair follows at once, or where a figure only opens a sentence.
func cutValue(text string, assigned bool) (value, rest string) {
	const mostWordsAfter = 3
	text = strings.TrimLeft(text, " \t")
	figure, rest := cutFigure(text)
	if figure != "" {
		after := rest[:indexAnyOrEnd(rest, ",;|([=:—")]
		next, _, _ := strings.Cut(strings.TrimPrefix(rest, ", "), ",")
		isList := IsPlain(figure) && strings.HasPrefix(rest, ", ") && IsShortNumber(strings.TrimSuffix(next, "."))
		if isList || (len(strings.Fields(after)) > mostWordsAfter && namedFigures(rest) == nil) || ContainsAny(after, "->", "→", " vs", " to ") || strings.Count(rest, "(") > strings.Count(rest, ")") {
			return "", ""
		}
		return figure, rest
	}
	if !assigned && !strings.ContainsAny(text, ":=") && slices.ContainsFunc(namedFigures(text), func(p Pair) bool { return NamesMetric(p.Key) }) {
		return "", text
	}
	end := indexAnyOrEnd(text, ",;|")
	if assigned {
		end = indexAnyOrEnd(text, ",;| \t")
	}
	value = text[:end]
	if sign := strings.IndexAny(value, ":="); sign > 0 && !assigned && opensPair(value, sign) {
		if previous, _, found := strings.Cut(value[:sign], "  "); found {
			return previous, text[len(previous):]
		}
		return "", text
	}
	return strings.Trim(value, " \t\"'"), text[end:]
}

// opensPair tells "ttft: 5" and "ttft=5" from a model's "qwen:7b".
func opensPair(text string, sign int) bool {
	return text[sign] == '=' || strings.HasPrefix(text[sign:], ": ")
}

func indexAnyOrEnd(text, characters string) int {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return i
	}
	return len(text)
}

// cutFigure takes from the start of text the longest figure, with its deviation and unit.
func cutFigure(text string) (figure, rest string) {
	const longest = 50
	if digits, _ := CutNumber(text); digits == "" {
		return "", text
	}
	for end := 1; end <= min(len(text), longest); end++ {
		if end < len(text) && !endsFigure(text, end) {
			continue
		}
		candidate := strings.TrimSpace(text[:end])
		if number, unit, bracketed := strings.Cut(candidate, "("); bracketed {
			if !strings.HasSuffix(unit, ")") {
				continue
			}
			candidate = strings.TrimSpace(number) + " " + strings.TrimSuffix(unit, ")")
		}
		if !strings.Contains(candidate, "(") && !ContainsAny(candidate, remarkSigns...) && IsFigure(candidate) {
			figure, rest = candidate, text[end:]
		}
	}
	return figure, rest
}

func endsFigure(text string, at int) bool {
	followedByDigit := at+1 < len(text) && IsDigit(text[at+1])
	endsSentence := text[at] == '.' && at+1 == len(text) && !IsDigit(text[at-1])
	return endsSentence || strings.IndexByte(" \t;|)]", text[at]) >= 0 || (strings.IndexByte(",:", text[at]) >= 0 && !followedByDigit)
}

// looseFigures finds the figures with units that stand between brackets or commas after a pair.
func looseFigures(text string, afterPair bool) (pairs []Pair) {
	if !afterPair {
		return nil
	}
	for part := range strings.FieldsFuncSeq(strings.ReplaceAll(text, ", ", ";"), func(r rune) bool { return strings.ContainsRune(";|()[]", r) }) {
		part = strings.TrimSpace(part)
		_, unit := CutNumber(part)
		if unit == "min" && strings.Contains(text, " max") {
			continue // it is the least, and no time
		}
		if unit != "" && IsFigure(part) {
			pairs = append(pairs, Pair{Value: part})
		} else if figure, words := CutWords(part); figure != "" && NamesMetric(figure) {
			pairs = append(pairs, Pair{Key: words, Value: figure})
		}
	}
	return pairs
}
