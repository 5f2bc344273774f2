package homemade

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// linesNearFigures marks, by their numbers, the lines outside the tables of figures that stand near the name of a metric.
// The rest of a log is not worth taking apart.
func (f *file) linesNearFigures() []bool {
	const above, below = 200, 50
	near, marked := make([]bool, len(f.Doc.Lines)+1), 0
	for i, line := range f.Doc.Lines {
		if f.Mapping == nil && (syntax.IsStatusLine(line) || !syntax.NamesMetric(line)) {
			continue
		}
		for marked = max(marked, i-above); marked < min(i+below, len(near)); marked++ {
			near[marked] = true
		}
	}
	for _, s := range f.sheets {
		near[s.line] = false
		for _, row := range s.table.Rows {
			near[row.Line] = false
		}
	}
	return near
}

// unmarkSectionsOfTools leaves marked only the sections of a report in which no format has read a line.
func (f *file) unmarkSectionsOfTools(marked []bool) {
	ofTools := map[string]bool{"": true}
	for _, d := range f.Drafts() {
		ofTools[strings.Join(f.Doc.SectionAt(d.Line()), "\n")] = true
	}
	for line := range marked {
		marked[line] = marked[line] && !ofTools[strings.Join(f.Doc.SectionAt(int32(line)), "\n")]
	}
}

const mostPassages = 20_000

// tagColumn holds what stands in brackets before a line of figures. It only keeps rows apart.
const tagColumn = "tag"

// A pairRecord gathers pairs until a name comes again or the text moves on.
type pairRecord struct {
	*sheet
	last       int32
	hasMeasure bool
	lines      int
	// tag and counter are the first that a line of its figures has: "[vllm]", "run3".
	tag, counter string
	// singles names, for each kind, the figure that it states with no average taken.
	singles map[string]string
	// sumsUp marks a record that opens with an average of those before it.
	sumsUp bool
}

// sheetsOfPairs makes a sheet of each passage of "key: value" lines that has figures.
func (f *file) sheetsOfPairs(skips func(line int32) bool) []*sheet {
	const widestGap = 12
	var sheets []*sheet
	var open, previous *pairRecord
	inRounds := false
	opening := map[string]bool{} // the settings that stand before the first figure, and so open each later passage
	finish := func() {
		if open != nil && open.hasMeasure {
			sheets, previous = f.appendRecord(sheets, open), open
		}
		open = nil
	}
	for line := range f.Doc.PairLines(skips) {
		if len(sheets) > mostPassages {
			f.Fail(line.Line, "over the limit of %d passages of figures in one file", mostPassages)
			return nil
		}
		round := ""
		if top := len(line.Outer) - 1; top >= 0 && (isRoundName(line.Outer[top]) || (inRounds && lexicon.IsSummary(line.Outer[top]))) {
			round, line.Outer = line.Outer[top], line.Outer[:top]
		}
		if headings := f.Doc.HeadingsAt(line.Line); round == "" && len(headings) > 0 {
			round = roundPattern().FindString(headings[0])
		}
		inRounds = round != ""
		if lexicon.IsSummary(round) {
			if open != nil {
				f.LeaveOut(schema.PassedOver, line.Line, "the passage %q sums up others", round)
			}
			finish()
			f.summed = append(f.summed, [2]int32{line.Line, line.Line})
			continue
		}
		names := lists.Where(line.Outer, f.namesPassage)
		line.Outer = slices.DeleteFunc(line.Outer, f.namesPassage)
		opener := cmp.Or(line.Lead, line.Pairs[0].Key)
		fields := f.fieldsOf(line)
		picksRun := lexicon.IsOneOf(strings.ToLower(opener), " best worst fastest slowest ") && open != nil && open.counter != ""
		if len(fields) == 0 || picksRun || isWarmUp(line.Lead) || opensWarmUp(f.Doc.Lines[line.Line-1]) || isWarmUp(line.Tag) || isWarmUp(line.Pairs[len(line.Pairs)-1].Remark) || (lexicon.IsSummary(line.Lead) && (open != nil && open.hasMeasure || len(sheets) > 0)) {
			continue
		}
		sumsUp := open != nil && open.isSummedUpBy(fields, previous)
		if sumsUp {
			finish()
		}
		hasMeasure := slices.ContainsFunc(fields, func(p pairField) bool { return p.measures })
		headings := lists.Map(sectionHeadings(f.Doc.HeadingsAt(line.Line)), withoutRound)
		counter := strings.Join(filename.Counters(line.Lead), "")
		if counter == "" && isRoundName(opener) {
			counter = opener
		}
		if open != nil && hasMeasure && open.hasMeasure && (!slices.Equal(names, open.names) || counter != "" && counter != open.counter && (open.counter != "" || open.sumsUp)) {
			finish()
		}
		if open != nil && (line.Line > open.last+widestGap || !slices.Equal(headings, open.headings) || open.repeats(fields) || (open.hasMeasure && round != open.round) ||
			(open.hasMeasure && !hasMeasure && (line.Line > open.last+1 && fields[0].isLabel || opening[fields[0].name]))) {
			finish()
		}
		if !hasMeasure && previous == nil && (open == nil || !open.hasMeasure) {
			opening[fields[0].name] = true
		}
		if open == nil {
			table := &syntax.Table{Line: line.Line, Separator: ' '}
			open = &pairRecord{sheet: &sheet{line: line.Line, table: table, amidProse: true, headings: headings, around: f.Doc.SectionAt(line.Line), rows: []syntax.Row{{Line: line.Line}}}}
			open.sumsUp, open.singles = sumsUp, map[string]string{}
		}
		for _, p := range fields {
			if p.measures && p.meaning.Statistic == "" {
				open.singles[p.family] = p.name
			}
			setCell(&open.rows[0], open.addColumn(p.name, p.own, p.outer).index, p.value)
		}
		if hasMeasure {
			open.hasMeasure, open.lines = true, open.lines+1
			open.names = names
			open.line, open.tag = line.Line, cmp.Or(open.tag, line.Tag)
			open.counter = cmp.Or(open.counter, counter)
		}
		open.last, open.round = line.Line, round
	}
	finish()
	for _, s := range sheets {
		s.splitPairedCells()
		s.name(f.Mapping)
	}
	return sheets
}

// namesPassage reports whether a line that others are indented under, such as "With the cache:", names a set-up and no figure.
func (f *file) namesPassage(name string) bool {
	const longest = 60
	head, _, _ := strings.Cut(name, " (")
	return f.isOnlyName(head) && !syntax.NamesMetric(name) && len(name) <= longest && !f.meaningOf(name).IsOfOtherWork() && !lexicon.IsUnmeasured(name) && !lexicon.IsSentence(name) &&
		!lexicon.AnyIsOneOf(syntax.WordsOf(name), lexicon.RemarkWords+lexicon.AdviceWords+"config configuration settings parameters args slo sla requirements criteria ")
}

// appendRecord makes rows of one sheet of the like records that each take a line, as those of repeated trials do.
func (f *file) appendRecord(sheets []*sheet, record *pairRecord) []*sheet {
	if record.sumsUp {
		return f.appendSummary(sheets, record)
	}
	record.round = cmp.Or(record.round, record.counter)
	if opener := strings.TrimRight(f.Doc.Caption(record.table.Line), ":."); record.round == "" && (isRoundName(opener) || syntax.IsShortNumber(opener)) {
		record.round = opener
	}
	if record.tag != "" && !isCounter(record.tag) {
		setCell(&record.rows[0], record.addColumn(tagColumn, tagColumn, nil).index, record.tag)
	}
	isLaterRound := len(sheets) > 0 && isNextRound(record.round, sheets[len(sheets)-1].round)
	if len(sheets) > 0 && (record.lines == 1 || isLaterRound) && slices.Equal(sheets[len(sheets)-1].headings, record.headings) && slices.Equal(sheets[len(sheets)-1].names, record.names) {
		last := sheets[len(sheets)-1]
		if (isLaterRound || f.follows(record, last.rows[len(last.rows)-1].Line)) && len(last.columns) >= len(record.columns) && last.takeRow(record.sheet) {
			last.round = record.round
			return sheets
		}
	}
	record.rows[0].Line = record.line
	return append(sheets, record.sheet)
}

// appendSummary keeps either the lines above or their averages. Where the averages come with a throughput, those lines were single requests.
func (f *file) appendSummary(sheets []*sheet, summary *pairRecord) []*sheet {
	parts := sheets[len(sheets)-1]
	isOfAll := func(c *column) bool {
		m := c.ownMeaning
		return m.Dimension() == syntax.PerSecond && m.Statistic == "" && (m.Subject == "throughput" || m.Scope == "all" || m.IsRequestRate())
	}
	summary.rows[0].Line = summary.line
	switch {
	case summary.find(isOfAll) == nil || parts.find(isOfAll) != nil:
		f.summed = append(f.summed, [2]int32{summary.table.Line, summary.last})
		return sheets
	case len(parts.rows) < 2:
		return append(sheets, summary.sheet)
	}
	f.summed = append(f.summed, [2]int32{parts.table.Line, parts.rows[len(parts.rows)-1].Line})
	for _, c := range parts.columns {
		if lexicon.LabelOf(c.own).Kind == reading.ToLabel && summary.find(func(own *column) bool { return own.name == c.name }) == nil {
			setCell(&summary.rows[0], summary.addColumn(c.name, c.own, c.outer).index, c.cell(parts.rows[0]))
		}
	}
	sheets[len(sheets)-1] = summary.sheet
	return sheets
}

// follows reports whether a record comes right after a line. Text between them, such as "Testing the large model", may name another set-up.
func (f *file) follows(record *pairRecord, line int32) bool {
	if record.line != line+2 || record.table.Line < record.line {
		return record.line <= line+2
	}
	between := strings.TrimSpace(f.Doc.Lines[line])
	key, _, _ := strings.Cut(strings.ReplaceAll(between, "=", ":"), ":")
	isPrompt := lexicon.IsOneOf(strings.ToLower(strings.TrimSpace(key)), " prompt question ") && len(strings.Fields(between)) > 4
	return isPrompt || isCounter(strings.Trim(between, ".:=")) || (line > 1 && between == strings.TrimSpace(f.Doc.Lines[line-2]))
}

// takeRow keeps what only the first record stated, since that is a setting above them all.
func (s *sheet) takeRow(other *sheet) bool {
	row := syntax.Row{Line: other.line, Cells: make([]string, len(s.columns))}
	for _, c := range s.columns {
		if lexicon.LabelOf(c.own).Kind != reading.ToNothing || c.ownMeaning.Exact == reading.InputLength {
			row.Cells[c.index] = c.cell(s.rows[0])
		}
	}
	for _, theirs := range other.columns {
		own := s.find(func(c *column) bool { return c.name == theirs.name })
		if own == nil {
			return false
		}
		row.Cells[own.index] = theirs.cell(other.rows[0])
	}
	s.rows = append(s.rows, row)
	return true
}

func (r *pairRecord) repeats(fields []pairField) bool {
	return len(r.columns) > syntax.LongestName || slices.ContainsFunc(fields, func(p pairField) bool {
		return r.find(func(c *column) bool {
			return c.name == p.name || p.namesLine && r.hasMeasure && c.isNamed("variant", schema.Engine)
		}) != nil
	})
}

// isSummedUpBy reports whether a line has the average of a figure that this record, and the one before, state singly.
func (r *pairRecord) isSummedUpBy(fields []pairField, before *pairRecord) bool {
	hasStatistics := r.find(func(c *column) bool { return c.ownMeaning.Statistic != "" }) != nil
	return before != nil && !r.sumsUp && !hasStatistics && slices.ContainsFunc(fields, func(p pairField) bool {
		return p.measures && p.meaning.Statistic != "" && p.meaning.IsTypical() && r.singles[p.family] != "" && r.singles[p.family] == before.singles[p.family]
	})
}

// isCounter reports whether a name only counts executions, as "Run 3" and "Trial 2/5" do.
func isCounter(name string) bool {
	word := strings.ToLower(strings.Trim(name, "0123456789/#[]() _-"))
	return word == "" || (&column{phrase: word}).isRound() || lexicon.IsOneOf(word, " request req prompt test pass ")
}

// isRoundName is stricter than isCounter, since "Test 2" or "Prompt 2" may be another workload.
func isRoundName(name string) bool {
	word := strings.TrimRight(name, "0123456789/# ")
	return word != name && (&column{phrase: strings.ToLower(word)}).isRound()
}

// roundPattern matches the end of a heading such as "pp50 trial 2/3".
var roundPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:rep|repeat|repetition|trial|round|iteration|iter|attempt|run) ?#?\d+(?:/\d+)?$`)
})

func withoutRound(heading string) string {
	return strings.TrimRight(roundPattern().ReplaceAllString(heading, ""), " ,-—")
}

// isNextRound reports whether one round's number comes after another's.
func isNextRound(name, before string) bool {
	number := func(name string) float64 {
		digits, _ := syntax.CutNumber(strings.TrimLeftFunc(name, func(r rune) bool { return r < '0' || r > '9' }))
		return syntax.Finite(digits)
	}
	return name != "" && before != "" && number(name) > number(before)
}
