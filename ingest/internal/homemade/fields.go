package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/schema"
)

// A pairField is a pair whose name is known.
type pairField struct {
	name, own, value  string
	outer             []string
	measures, isLabel bool
	// namesLine marks the words that open a line of figures.
	namesLine bool
	family    string
	meaning   lexicon.Meaning
}

// fieldsOf keeps the pairs of a line whose names are known, since a log has many others.
func (f *file) fieldsOf(line syntax.PairLine) []pairField {
	const mostOtherWords = 3
	// In "vLLM: 17 s, 60 tok/s", the first name is that of the whole line.
	first := line.Pairs[0]
	_, unit := syntax.CutNumber(first.Value)
	isFollowed := len(line.Pairs) > 1 && (line.Pairs[1].Key == "" || f.meaningOf(unit).Dimension() == syntax.PerSecond && line.Lead == "" && !strings.Contains(first.Key, "_"))
	if (isFollowed && f.isOnlyName(first.Key) && !filename.IsNumber(first.Value)) || isNumbered(first.Key, first.Value) {
		line.Lead, line.Pairs[0].Key = strings.TrimSpace(line.Lead+"  "+first.Key), ""
	}
	if f.isRemark(line) || line.Lead != "" && strings.Contains(line.Lead+first.Key, "  ") {
		return nil // a remark, or the cells of a row with no header
	}
	if tag := f.meaningOf(line.Tag); line.Lead == "" && line.Tag != "" && (loadIn(line.Tag) != "" || formats.EngineName(line.Tag) != "" || tag.IsPlain() && lexicon.IsOneOf(tag.Phase, " prefill decode ")) {
		line.Lead = line.Tag
	}
	outer := line.Outer
	lead := f.meaningOf(line.Lead)
	if line.Lead != "" && (len(lead.Rest) == 0 || lead.Dimension() != "") {
		outer = slices.Concat([]string{line.Lead}, outer)
	}
	var fields, settings []pairField
	stated := len(f.statements)
	named := "" // the last name, which the figures after it share
	for i, pair := range line.Pairs {
		if len(line.Pairs) > 1 && strings.EqualFold(pair.Key, "c") && syntax.IsShortNumber(pair.Value) && (pair.Key == "c" || syntax.NamesMetric(f.Doc.Lines[line.Line-1])) {
			pair.Key = schema.Concurrency
		}
		if lexicon.IsOneOf(strings.ToLower(pair.Key), " qps rps ") && (f.Doc.IsHeading(line.Line) || syntax.ContainsFold(f.Doc.Lines[line.Line-1], "at "+strings.ToLower(pair.Key)+"=")) {
			pair.Key = "request rate" // what heads some figures, or what they were taken at, was asked for
		}
		f.noteStatement(line.Line, pair.Key, pair.Value)
		p := pairField{own: pair.Key, value: pair.Value, outer: outer}
		figure, _ := syntax.ParseFigure(pair.Value, syntax.MarkPoint)
		if pair.Key == "" {
			p.own = figure.Unit
		}
		if qualifies(pair.Remark) {
			p.own += " " + strings.TrimSuffix(pair.Remark, " only")
		}
		if named != "" && (pair.Key == "" || strings.EqualFold(pair.Key, "speed")) {
			p.outer = slices.Concat([]string{named}, outer)
		} else if m := f.meaningOf(pair.Key); pair.Key != "" && lexicon.LabelOf(pair.Key).Kind == reading.ToNothing && (named == "" || m.Phase != "" || m.Subject != "") {
			named = pair.Key
			if f.isOnlyName(named) && filename.IsNumber(pair.Value) {
				named = "" // it is a setting
			}
		}
		p.outer = slices.Concat(p.outer, metricHeadings(f.Doc.HeadingsAt(line.Line)))
		p.name = dotted(p.own, p.outer)
		if pair.Key == "" && slices.ContainsFunc(fields, func(earlier pairField) bool { return earlier.name == p.name }) {
			return nil // a list of figures, of which nothing says what each is
		}
		m := f.meaningOf(p.own)
		if names := namesOfParts(p.own); len(names) > 1 && len(names) == len(partsOf(pair.Value)) {
			m = f.meaningOf(names[0])
		}
		if len(m.Rest) > mostOtherWords || strings.HasPrefix(pair.Value, "+") { // with a sign, it is a difference
			continue
		}
		c := &column{own: p.own, outer: p.outer, phrase: syntax.PhraseOf(p.own), ownMeaning: m, meaning: m}
		c.observe(partsOf(pair.Value)[0], syntax.MarkPoint)
		c.target, c.mapped = f.Mapping.Target(p.name)
		if !c.mapped {
			c.nameByItself()
		}
		p.measures, p.isLabel = c.measures() && c.figures > 0, c.target.Kind == reading.ToLabel
		p.family, p.meaning = c.kind(), c.meaning
		if (p.isLabel && f.isPlainSetting(line.Line)) || (c.target.Kind == reading.ToFigure && c.figures > 0) || c.isBareShare() || c.mapped {
			fields = append(fields, p)
		} else if c.isCount() && (p.isLabel || lexicon.NamesSetting(p.own) || c.namesLength() || len(p.own) == 1 || isAbbreviation(p.own) || i == 0 && !isCounter(p.own)) {
			settings = append(settings, p)
		}
	}
	// On a line of figures, a setting says what they are of.
	hasMeasure := slices.ContainsFunc(fields, func(p pairField) bool { return p.measures })
	if hasMeasure {
		fields = append(fields, settings...)
	}
	// What a line of figures or a warm-up states is its own, and holds for no other line.
	text := f.Doc.Lines[line.Line-1]
	if !hasMeasure && len(f.statements) > stated && line.Pairs[0].Key != "" && f.meaningOf(line.Pairs[0].Key).Derived && syntax.HasSpeed(text) {
		f.statements = f.statements[:stated]
		return nil
	}
	if hasMeasure || opensWarmUp(text) || syntax.ContainsFold(text, "warm run") {
		f.statements = f.statements[:stated]
	}
	// Any part of a program may log a latency, amid names of its own.
	const mostUnknown = 2
	if len(line.Pairs)-len(fields) > mostUnknown && !slices.ContainsFunc(fields, func(p pairField) bool { return p.measures && p.family != schema.E2E || p.isLabel }) {
		return nil
	}
	if name := line.Lead; len(outer) == len(line.Outer) && name != "" && hasMeasure && !isCounter(name) && !strings.Contains(name, "_print") && len(name) < reading.LongestLabel/2 {
		label := "variant"
		if len(filename.Counters(name)) > 0 {
			name = filename.WithoutCounters(name)
		}
		if formats.EngineName(name) != "" {
			label = schema.Engine
		} else if users := loadIn(name); users != "" {
			label, name = schema.Concurrency, users
		}
		fields = append(fields, pairField{name: label, own: label, value: name, isLabel: true, namesLine: true})
	}
	return fields
}

// isAbbreviation knows the capitals in which people write a setting, as in "DCP=8".
func isAbbreviation(key string) bool {
	const longest = 4
	return len(key) <= longest && key == strings.ToUpper(key) && !reading.IsIncidental(key) && !lexicon.NamesOutcome(key)
}

func (f *file) isOnlyName(key string) bool {
	m := f.meaningOf(key)
	return len(m.Rest) > 0 && m.Dimension() == "" && m.Phase == "" && lexicon.LabelOf(key).Kind == reading.ToNothing
}

// isPlainSetting reports whether noteStatement has just accepted a pair on a line.
func (f *file) isPlainSetting(line int32) bool {
	return len(f.statements) > 0 && f.statements[len(f.statements)-1].line == line
}

// isNumbered reports whether a pair is like "Run 3: 45 tok/s", whose name only counts runs or users.
func isNumbered(key, value string) bool {
	_, unit := syntax.CutNumber(value)
	return strings.ContainsAny(key, "0123456789") && (isCounter(key) || loadIn(key) != "") && unit != "" && syntax.IsFigure(value)
}

// isRemark reports whether a line judges or advises, and so only retells figures, or wishes for them.
func (f *file) isRemark(line syntax.PairLine) bool {
	headings := f.Doc.HeadingsAt(line.Line)
	above := slices.Concat(line.Outer, headings[:min(len(headings), 1)])
	return lexicon.IsSentence(line.Lead) || lexicon.AnyIsOneOf(syntax.WordsOf(line.Lead), lexicon.RemarkWords+"reason note optimal best worst fastest slowest peak winner ") ||
		slices.ContainsFunc(above, func(name string) bool { return lexicon.AnyIsOneOf(syntax.WordsOf(name), lexicon.AdviceWords) })
}

// meaningOf remembers, since a log repeats its names.
func (f *file) meaningOf(name string) lexicon.Meaning {
	m, known := f.meanings[name]
	if !known {
		m = lexicon.Parse(name)
	}
	if !known && len(f.meanings) < reading.MaxFields {
		f.meanings[name] = m
	}
	return m
}

func dotted(own string, outer []string) string {
	for _, name := range outer {
		own = name + "." + own
	}
	return own
}

// qualifies reports whether a remark after a figure says only which figure it is, as "median" and "decode only" do.
func qualifies(remark string) bool {
	m := lexicon.Parse(strings.TrimSuffix(remark, " only"))
	return remark != "" && m.IsPlain() && m.Unit == "" && m.Exact == "" && (m.Statistic != "" && m.IsTypical() || m.Scope != "" || lexicon.IsOneOf(m.Phase, " prefill decode e2e "))
}
