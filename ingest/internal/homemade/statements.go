package homemade

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// A statement is a setting that the text gives outside any record of figures.
type statement struct {
	line       int32
	headings   []string
	target     reading.Target
	key, value string
	// isInCode marks an argument in a program, which is an example more often than a record of the run.
	isInCode bool
}

// noteStatement keeps a pair that states a well-known label, with one plain value.
func (f *file) noteStatement(line int32, key, value string) {
	to := lexicon.LabelOf(key)
	if quantity := lexicon.QuantityOf(syntax.WordsOf(key)); quantity == reading.InputLength && len(syntax.WordsOf(key)) == 2 && !strings.Contains(value, "/") {
		to = reading.Target{Kind: reading.ToLabel, Name: schema.InputTokens}
	}
	if to.Name == schema.Model && syntax.ContainsAny(strings.ToLower(f.Doc.Lines[line-1]), "speculative-config", "speculative_config") {
		return // it is the model that drafts
	}
	if strings.EqualFold(key, "ctx") {
		to.Name = "ctx" // it may be the server's window
	}
	isLoad := schema.IsLoad(to.Name) && to.Name != schema.Block || slices.Contains([]string{"batch_size", "tp", "ctx"}, to.Name)
	isSubject := slices.Contains([]string{schema.Model, schema.Engine, "backend", "quant", "quantization", "precision", "dtype"}, to.Name)
	if strings.HasPrefix(strings.TrimSpace(f.Doc.Lines[line-1]), `"`) || key == "CTX" {
		return // a line of some request's body, in an example; or a variable that sets the server's window
	}
	if f.isOneOfSeveral(line, key, value) || syntax.ContainsAny(f.Doc.Lines[line-1], value+" char", value+" bytes", value+" words") {
		return
	}
	if name, remark, _ := strings.Cut(value, " ("); isLoad || !strings.Contains(remark, ")") {
		value = name // a load needs no remark, and a comma may have cut one short
	}
	isName := len(value) <= reading.LongestLabel && strings.Count(value, " ") < 4 && strings.Count(value, "(") == strings.Count(value, ")") && strings.IndexAny(value, "$[") != 0
	if (isLoad && syntax.IsFigure(value)) || (isSubject && isName && !syntax.IsFigure(value) && !syntax.IsMissing(value)) {
		f.statements = append(f.statements, statement{line, f.Doc.HeadingsAt(line), to, key, value, f.Doc.IsInProgram(line)})
	}
}

// isOneOfSeveral reports whether a value only opens a list, as in "Models: a, b", or is quoted within a sentence or a link.
func (f *file) isOneOfSeveral(line int32, key, value string) bool {
	const mostWords = 8
	text := f.Doc.Lines[line-1]
	isPlain := func(word string) bool { return strings.Trim(word, "abcdefghijklmnopqrstuvwxyz.,") == "" }
	isQuoted := strings.Contains(text, "`"+key+"="+value) && lists.Count(strings.Fields(text), isPlain) > mostWords/2
	return isQuoted || strings.Contains(text, "["+key) && strings.Contains(text, "](") || strings.EqualFold(key, "models") && (strings.Contains(text, value+",") || strings.Contains(value, ", "))
}

// isOfOneSection reports whether a statement stands in a subsection that has figures of its own, or is named as some rows are, and so is about those.
func (f *file) isOfOneSection(stated statement) bool {
	namesSection := func(c *column) bool { return len(c.distinct) > 1 && c.distinct[stated.headings[0]] > 0 }
	return len(stated.headings) > 1 && slices.ContainsFunc(f.sheets, func(s *sheet) bool {
		return stated.covers(f.Doc.HeadingsAt(s.line)) || s.find(namesSection) != nil
	})
}

// covers reports whether some headings lie within the statement's section.
func (s statement) covers(headings []string) bool {
	return len(s.headings) <= len(headings) && slices.Equal(s.headings, headings[len(headings)-len(s.headings):])
}

// noteTableOfSettings takes a table of two columns and no figures as so many pairs.
func (f *file) noteTableOfSettings(t *syntax.Table) {
	for i := 0; len(t.Header) == 2 && i < len(t.Rows); i++ {
		f.noteStatement(t.Rows[i].Line, t.Rows[i].Cells[0], t.Rows[i].Cells[1])
	}
}

// sortStatements finds those that hold for the whole file: they stand above all figures, and nothing contradicts them.
func (f *file) sortStatements() {
	slices.SortStableFunc(f.statements, func(a, b statement) int { return cmp.Compare(a.line, b.line) })
	f.dropListedStatements()
	top := slices.MinFunc(f.sheets, func(a, b *sheet) int { return cmp.Compare(a.line, b.line) }).line
	f.throughout = map[string]statement{}
	seen := map[string]bool{}
	for _, s := range f.statements {
		if !seen[s.target.Name] && s.line < top && !s.isInCode && !f.isOfOneSection(s) {
			f.throughout[s.target.Name] = s
		} else if f.throughout[s.target.Name].value != s.value {
			delete(f.throughout, s.target.Name)
		}
		seen[s.target.Name] = true
	}
}

// dropListedStatements leaves out the values that a label takes one after another with no figures between, as in a plan of the runs.
func (f *file) dropListedStatements() {
	const widestGap = 3
	listed, last := map[int]bool{}, map[string]int{}
	for i, s := range f.statements {
		before, seen := last[s.target.Name]
		last[s.target.Name] = i
		if earlier := f.statements[before]; seen && earlier.value != s.value && s.line-earlier.line <= widestGap &&
			!slices.ContainsFunc(f.Doc.Lines[earlier.line:s.line], syntax.NamesMetric) {
			listed[before], listed[i] = true, true
		}
	}
	kept := f.statements[:0]
	for i, s := range f.statements {
		if !listed[i] {
			kept = append(kept, s)
		}
	}
	f.statements = kept
}

// statedAt returns, for each label, the last statement above a line in a section that the line is in.
func (f *file) statedAt(line int32) map[string]statement {
	const reach = 200
	stated, headings := maps.Clone(f.throughout), f.Doc.HeadingsAt(line)
	end := sort.Search(len(f.statements), func(i int) bool { return f.statements[i].line >= line })
	for _, s := range f.statements[max(end-reach, 0):end] {
		if s.covers(headings) && (!s.isInCode || len(s.headings) == len(headings)) {
			stated[s.target.Name] = s
		}
	}
	// What was said under a heading about one model does not hold where another is stated.
	if model, isStated := stated[schema.Model]; isStated {
		maps.DeleteFunc(stated, func(_ string, s statement) bool {
			return len(s.headings) < len(model.headings) && lexicon.NamesAnother(schema.Model, model.value, s.headings)
		})
	}
	return stated
}

// dropContradicted takes from a report's table what the text states of the set-up, if the table's own names show it to compare others.
func (s *sheet) dropContradicted(stated schema.Labels) {
	if !s.isPrinted() || len(stated) == 0 {
		return
	}
	names := []string{s.section}
	for _, c := range s.columns {
		names = append(names, c.variant)
		if c.target.Kind == reading.ToLabel && !strings.Contains(c.phrase, "kv") && !strings.Contains(c.phrase, "draft") {
			names = slices.AppendSeq(names, maps.Keys(c.distinct))
		}
	}
	maps.DeleteFunc(stated, func(label, value string) bool { return lexicon.NamesAnother(label, value, names) })
}
