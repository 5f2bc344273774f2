package homemade

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/schema"
)

// labelSections names each sheet by the nearest heading that tells it from others, and by those above it where that one recurs or they name a set-up.
func (f *file) labelSections() {
	sheets := lists.Where(f.sheets, func(s *sheet) bool { return s.table != nil && len(s.rows) > 0 })
	if len(sheets) < 2 {
		return
	}
	paths := map[*sheet][]string{}
	for _, s := range sheets {
		paths[s] = f.pathOf(s)
	}
	dropHeadingsOfMetrics(sheets, paths)
	f.addTitles(sheets, paths)
	distinct := map[string][]string{}
	for _, path := range paths {
		distinct[strings.Join(path, "\n")] = path
	}
	under := map[string]int{}
	for _, path := range distinct {
		for _, heading := range lists.Distinct(path) {
			under[heading]++
		}
	}
	for s, path := range paths {
		var unshared []string
		isUnique := false
		for _, heading := range path {
			if under[heading] < len(distinct) && (!isUnique || namesSetUp(heading)) {
				unshared = append(unshared, heading)
			}
			isUnique = isUnique || under[heading] == 1
		}
		slices.Reverse(unshared)
		s.section = strings.Join(unshared, " / ")
	}
}

// namesSetUp reports whether a heading has a word such as "30B", "H100" or "vLLM" in it.
func namesSetUp(heading string) bool {
	words := strings.Fields(strings.TrimLeft(heading, "0123456789.) "))
	return slices.ContainsFunc(words, func(word string) bool {
		return formats.EngineName(word) != "" || strings.ContainsAny(word, "0123456789") && strings.ContainsFunc(word, unicode.IsLetter)
	})
}

// pathOf returns the headings above a sheet that may name its set-up, the nearest first, and without the clock that a log adds to them.
func (f *file) pathOf(s *sheet) []string {
	path := slices.DeleteFunc(slices.Concat(s.names, sectionHeadings(f.Doc.HeadingsAt(s.line))), func(heading string) bool {
		return isCounter(heading) || s.given != nil && heading == s.around[0] || (loadIn(heading) != "" && s.of(schema.Concurrency) == nil)
	})
	if caption := f.Doc.Caption(s.line); s.isReport() && f.Doc.IsCaptionBold(s.line) && namesSetUp(caption) && !syntax.NamesMetric(caption) {
		name, _, _ := strings.Cut(strings.TrimSuffix(caption, ":"), " (")
		path = slices.Concat([]string{name}, path)
	}
	return lists.Map(path, func(heading string) string {
		if s.round != "" {
			heading = withoutRound(heading)
		}
		return strings.TrimSpace(clockPattern().ReplaceAllString(heading, ""))
	})
}

var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[(\[]?(?:\d{4}-\d\d-\d\d[T ])?\b\d\d:\d\d(?::\d\d)?Z?[)\]]?`)
})

// dropHeadingsOfMetrics finds the headings that name a metric in more words than are known: no other under the same parent has their figures.
func dropHeadingsOfMetrics(sheets []*sheet, paths map[*sheet][]string) {
	named := lists.Where(sheets, func(s *sheet) bool { return len(paths[s]) > 0 && headingMeaning(paths[s][0]).Subject != "" })
	for _, siblings := range partition.By(named, func(s *sheet) string { return strings.Join(paths[s][1:], "\n") }) {
		headings, isShared := map[string]string{}, false
		for _, s := range siblings {
			for _, c := range lists.Where(s.columns, (*column).measures) {
				headings[c.family()] = cmp.Or(headings[c.family()], paths[s][0])
				isShared = isShared || headings[c.family()] != paths[s][0]
			}
		}
		if !isShared && len(siblings) > 1 {
			for _, s := range siblings {
				paths[s] = paths[s][1:]
			}
		}
	}
}

// addTitles tells apart like sheets under the same headings by a line that stands above each and differs, as "Platform: aws" does.
func (f *file) addTitles(sheets []*sheet, paths map[*sheet][]string) {
	sheets = slices.SortedStableFunc(slices.Values(sheets), func(a, b *sheet) int { return cmp.Compare(a.line, b.line) })
	titles, end := map[*sheet][]string{}, int32(0)
	for _, s := range sheets {
		titles[s] = f.titlesBetween(end, s)
		end = s.rows[len(s.rows)-1].Line
	}
	for _, alike := range partition.By(sheets, func(s *sheet) string { return strings.Join(paths[s], "\n") + s.signature() }) {
		for _, title := range titles[alike[0]] {
			own := lists.Map(alike, func(s *sheet) string {
				return lists.Find(titles[s], func(other string) bool { return openingOf(other) == openingOf(title) })
			})
			if tellApart(own) {
				for i, s := range alike {
					paths[s] = slices.Concat([]string{own[i]}, paths[s])
				}
				break
			}
		}
	}
	isLike := func(s *sheet) string {
		if s.isPrinted() && !s.amidProse && f.leadIn(s) != "" {
			return strings.Join(paths[s], "\n")
		}
		if s.isReport() {
			return strings.Join(slices.Concat(paths[s], s.table.Header, lists.Map(s.columns, (*column).family)), "\n")
		}
		return strings.Join(paths[s], "\n") + s.signature()
	}
	for _, alike := range partition.By(sheets, isLike) {
		captions := lists.Map(alike, f.steadyCaption)
		if !tellApart(captions) {
			continue
		}
		// Where lines have tags of their own, the one above is another record.
		if tags := lists.Map(alike, f.ownTag); tellApart(tags) {
			captions = tags
		}
		for i, s := range alike {
			paths[s] = slices.Concat([]string{captions[i]}, paths[s])
		}
	}
}

// tellApart reports whether every sheet has a name, and they differ in more than a counter.
func tellApart(names []string) bool {
	return !slices.Contains(names, "") && len(lists.Distinct(lists.Map(names, filename.WithoutCounters))) > 1
}

// ownTag returns the "[code]" that opens a passage's last line of figures, if the line above it is such a record too. One with digits may be a clock or an id.
func (f *file) ownTag(s *sheet) string {
	tag, _, isTagged := strings.Cut(f.Doc.Lines[s.line-1], "] ")
	above := f.Doc.Caption(s.table.Line)
	isRecord := strings.HasPrefix(above, "[") && measuredPattern().MatchString(above)
	if !s.amidProse || !isTagged || !isRecord || !strings.HasPrefix(tag, "[") || strings.ContainsAny(tag, filename.Digits) {
		return ""
	}
	return tag[1:]
}

// leadIn returns a few words such as "Code content:" that introduce a table, or the command above it, and name no metric.
func (f *file) leadIn(s *sheet) string {
	const mostWords = 6
	caption := f.Doc.Caption(f.Doc.StartOfBlockAbove(s.table.Line))
	if s.amidProse || !strings.HasSuffix(caption, ":") || len(strings.Fields(caption)) > mostWords || syntax.NamesMetric(caption) || isOfMetrics(caption) {
		return ""
	}
	return caption
}

// steadyCaption returns the line above a sheet if it is a short name, which another run would print alike.
func (f *file) steadyCaption(s *sheet) string {
	const mostWords = 10
	caption := strings.Trim(cmp.Or(f.leadIn(s), f.Doc.Caption(s.table.Line)), " -*#.:")
	key, _, isPair := strings.Cut(caption, ": ")
	// In a log, any line that is no tag and no pair may be a prompt or a reply.
	mayBeText := s.amidProse && !strings.HasPrefix(caption, "[") && (!isPair || strings.Count(key, " ") > 1)
	if mayBeText || isPair && reading.IsIncidental(key) {
		return ""
	}
	// Its figures may follow its name, as in "[code] 16.8 tok/s" and "Tiny (32 threads; 2.5 GB)".
	if end := strings.IndexAny(caption, "]("); end > 1 && (measuredPattern().MatchString(caption) || lexicon.IsSentence(caption)) {
		caption = strings.Join(slices.Concat([]string{strings.Trim(caption[:end], "[ ")}, settingsIn(caption[end:])), " ")
	}
	if len(caption) > reading.LongestLabel || len(strings.Fields(caption)) > mostWords || measuredPattern().MatchString(caption) || syntax.HasSpeed(caption) {
		return ""
	}
	return caption
}

// settingsIn returns the whole numbers in some text that are named as settings, such as "k=4".
func settingsIn(text string) (settings []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" (),;", r) }) {
		if key, value, _ := strings.Cut(word, "="); lexicon.NamesSetting(key) && syntax.IsShortNumber(value) && !strings.Contains(value, ".") {
			settings = append(settings, word)
		}
	}
	return settings
}

// signature is the same for sheets whose first rows would be one point, with the same figures.
func (s *sheet) signature() string {
	var parts []string
	for _, c := range s.byName() {
		if c.measures() {
			parts = append(parts, c.name, c.family())
		} else if c.target.Kind == reading.ToLabel {
			parts = append(parts, c.cell(s.rows[0]))
		}
	}
	return strings.Join(parts, "\x00")
}

// titlesBetween returns the short lines between a line and a sheet that another run would print alike, the nearest first.
func (f *file) titlesBetween(end int32, s *sheet) (titles []string) {
	const reach, mostWords = 12, 8
	start := s.rows[0].Line
	for line := start - 1; line > max(end, start-reach, 0); line-- {
		text := strings.Trim(syntax.PlainCell(f.Doc.Lines[line-1]), " -*#.:")
		key := openingOf(text)
		isSteady := !syntax.NamesMetric(text) && !measuredPattern().MatchString(text) && !reading.IsIncidental(key) && !lexicon.NamesOutcome(key) && lexicon.Parse(key).Exact == ""
		if isSteady && key != "" && key != text && len(text) <= reading.LongestLabel && len(strings.Fields(text)) <= mostWords && !strings.ContainsAny(text, "|`\\") {
			titles = append(titles, text)
		}
	}
	return titles
}

// measuredPattern matches a fraction that is no part of a name, a time, or a long number.
var measuredPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[ =:(~$])\d+(?:\.\d+| ?(?:ms|s|%))(?:$|[^\w.-]|m?s\b|[x×] (?:fast|slow)er)|\d\d:\d\d|\d{7}|\d ?°`)
})

// openingOf is a line's key, or else its first word.
func openingOf(text string) string {
	if at := strings.IndexAny(text, ":="); at >= 0 {
		return strings.TrimSpace(text[:at])
	}
	word, _, _ := strings.Cut(text, " ")
	return word
}

// isOfMetrics reports whether a heading only says which figures follow, and so tells no set-up from another.
func isOfMetrics(heading string) bool {
	m := lexicon.Parse(strings.TrimLeft(heading, "0123456789.) "))
	return m.Test == "" && m.Scope == "" && (!strings.Contains(heading, "=") || strings.Contains(heading, "(")) && !slices.ContainsFunc(m.Rest, func(word string) bool {
		return !lexicon.IsOneOf(strings.ToLower(word), " and analysis distribution breakdown details overview comparison excl 1st ") && strings.ContainsFunc(word, isLetter)
	}) && (m.Dimension() != "" || m.Exact != "" || lexicon.IsOneOf(m.Phase, " prefill decode ") || m.PerToken)
}

func isLetter(r rune) bool { return r > '9' }

func metricHeadings(headings []string) []string {
	return lists.Where(headings, func(heading string) bool { return isOfMetrics(heading) && !lexicon.NamesSeveral(heading) })
}

func sectionHeadings(headings []string) []string {
	return slices.DeleteFunc(slices.Clone(headings), isOfMetrics)
}
