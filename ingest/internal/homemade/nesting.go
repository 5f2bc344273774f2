package homemade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// An origin is where a JSON record stands: under which key, and in which outer record.
type origin struct {
	// entry is the key that tells the record from its like, if there is one.
	entry string
	// path has the keys from the outer record down to it.
	path []string
	// outer holds the record that this one is inside of, in one of its rows, and never loses a row. It is nil at the top.
	outer *sheet
	row   int
	base  *reading.Draft
}

// A holder is what a record shares with those inside it.
type holder struct {
	holdsFigures bool
	// repeat is nil until the record's own figures are read.
	repeat *reading.Draft
}

func (o *origin) key() string {
	if o.outer == nil {
		return o.entry
	}
	return o.entry + "\x00" + syntax.FormatNumber(float64(o.row))
}

func (o *origin) isUnmeasured() bool {
	return o.entry != "" && (lexicon.IsUnmeasured(o.entry) || isWarmUp(o.entry)) || o.outer != nil && (o.outer.isForecast(o.row) || o.outer.origins[o.row].isUnmeasured())
}

func (s *sheet) isForecast(row int) bool {
	status := s.find(func(c *column) bool { return c.name == "status" })
	return status != nil && lexicon.IsForecast(status.cell(s.rows[row]))
}

// load is the value of a label that a key or an outer record states, or 0.
func (o *origin) load(label string) float64 {
	if users := loadIn(o.entry); users != "" && label == schema.Concurrency {
		return syntax.Finite(users)
	}
	if o.outer == nil {
		return 0
	}
	stated := o.outer.of(label)
	if label == schema.OutputTokens {
		stated = cmp.Or(stated, o.outer.find(func(c *column) bool { return c.isNamed("output tokens") }))
	}
	return cmp.Or(o.outer.figure(o.outer.rows[o.row], stated).Value, o.outer.origins[o.row].load(label))
}

func (o *origin) fullEntry() string {
	if o.outer == nil {
		return o.entry
	}
	return strings.Trim(o.outer.origins[o.row].fullEntry()+"."+o.entry, ".")
}

func (s *shape) path() string {
	if s.parent == nil {
		return ""
	}
	return strings.TrimPrefix(s.parent.path()+"."+s.key, ".")
}

// nameEntries keeps apart the lists that stand beside other figures. A key that every figure stands under says nothing.
func (f *file) nameEntries(dropped map[*shape]bool) {
	f.widenLikeEntries()
	f.entryKeys = map[string]bool{}
	entries, beside := map[string]bool{}, map[*shape]int{}
	read := lists.Where(f.shapes, func(s *shape) bool { return s.measures() && !dropped[s] && !isWarmUp(s.key) && !s.completesOuter })
	for _, s := range read {
		beside[s.parent]++
	}
	for _, s := range read {
		rivalled := beside[s.parent] > 1 || (s.parent != nil && s.parent.measures() && !dropped[s.parent])
		for _, o := range s.origins {
			if o.entry == "" && rivalled && s.parent != nil {
				o.entry = s.key
			}
			entries[o.fullEntry()], f.entryKeys[o.entry] = true, true
			if o.outer != nil {
				o.outer.holders[o.row].holdsFigures = true
			}
		}
	}
	f.hasEntries = len(entries) > 1
}

// widenLikeEntries adds the key above to the entries, if any comes again under another key, as each task does under each model.
func (f *file) widenLikeEntries() {
	type place struct {
		parent *shape
		entry  string
	}
	keyed := lists.Where(f.shapes, func(s *shape) bool { return s.measures() || strings.HasSuffix(s.key, ".*") })
	isName := func(o *origin) bool { return o.entry != "" && loadIn(o.entry) == "" && !o.isUnmeasured() }
	firsts, recurs := map[place]*shape{}, map[*shape]bool{}
	for _, s := range keyed {
		for _, o := range s.origins {
			at := place{s.parent, o.entry}
			firsts[at] = cmp.Or(firsts[at], s)
			recurs[s.parent] = recurs[s.parent] || firsts[at] != s && isName(o)
		}
	}
	for _, s := range keyed {
		above := s.key[:strings.LastIndexByte(s.key, '.')+1]
		for _, o := range s.origins {
			if recurs[s.parent] && isName(o) && !strings.HasPrefix(o.entry, above) {
				o.entry = above + o.entry
			}
		}
	}
}

// baseOf returns a draft with what the outer records say of those inside them.
func (f *file) baseOf(o *origin, line int32) *reading.Draft {
	if o.base != nil {
		return o.base
	}
	if o.outer == nil {
		o.base = f.Begin(line)
		return o.base
	}
	outer := f.baseOf(o.outer.origins[o.row], line)
	o.base = outer.Clone()
	row := o.outer.rows[o.row]
	disputed := o.outer.disputedIn(row)
	for _, c := range o.outer.byDepth() {
		// Of the settings of several cases, a record takes only those under its own key.
		isOfOneCase := disputed[namesake{c.own, len(c.outer)}] || slices.ContainsFunc(c.outer, func(key string) bool { return f.entryKeys[key] })
		isOfOtherTest := c.isLength() && !c.mapped && len(c.outer) > 0 && !slices.Contains(o.path, c.outer[0]) && o.outer.holdsTest(c.outer[0])
		if (!isOfOneCase || slices.Contains(c.outer, o.entry)) && !isOfOtherTest {
			f.handDown(o.base, c, c.cell(row), row.Line)
		}
	}
	if len(o.base.Settings) > len(outer.Settings) {
		o.base.Run = strings.Join(o.base.Settings, " ")
	}
	return o.base
}

// holdsTest reports whether a key has a speed or a time of its own under it.
func (s *sheet) holdsTest(key string) bool {
	isTimed := func(c *column) bool {
		return len(c.outer) > 0 && c.outer[0] == key && (c.measures() || c.target.Name == reading.Duration && c.fractional)
	}
	return !lexicon.HoldsSettings(key) && s.find(isTimed) != nil && !lexicon.Parse(key).IsNeutral()
}

func (c *column) isLength() bool {
	return slices.Contains([]string{schema.InputTokens, schema.OutputTokens, reading.InputLength, reading.OutputLength}, c.target.Name)
}

// Namesakes are fields with one name at one depth, such as "short.max_tokens" and "long.max_tokens".
type namesake struct {
	own   string
	depth int
}

// disputedIn returns the namesakes that would be one label, and differ in a row.
func (s *sheet) disputedIn(row syntax.Row) map[namesake]bool {
	disputed, firsts := map[namesake]bool{}, map[namesake]string{}
	for _, c := range s.columns {
		if len(c.outer) > 0 && !c.mapped && c.target.Kind != reading.ToNothing && c.cell(row) != "" {
			key := namesake{c.own, len(c.outer)}
			firsts[key] = cmp.Or(firsts[key], c.cell(row))
			disputed[key] = disputed[key] || firsts[key] != c.cell(row)
		}
	}
	return disputed
}

// byDepth puts last the fields that are nearest the top, so that they win.
func (s *sheet) byDepth() []*column {
	return slices.SortedStableFunc(slices.Values(s.byName()), func(a, b *column) int { return len(b.outer) - len(a.outer) })
}

const keepsRunsApart = "it only keeps apart the runs that differ in it"

// isSweptAround reports whether a count in the outer records takes a few values again and again. It is asked for every record.
func (f *file) isSweptAround(c *column) bool {
	isSwept, known := f.sweptAround[c]
	if !known {
		isSwept = c.isCount() && len(c.distinct) > 1 && c.recurs() && c.couldBeSetting() && c.looksChosen()
		f.sweptAround[c] = isSwept
	}
	return isSwept
}

// handDown is warier than a record is with its own fields, since what stands around a list is often a summary of it.
func (f *file) handDown(base *reading.Draft, c *column, text string, line int32) {
	to := c.target
	switch {
	case syntax.IsMissing(text):
		return
	case c.isNamed("ctx") && !c.mapped: // above the records, it is the server's window
		base.NoteSetting(c.name, text)
		return
	case to.Kind == reading.ToLabel || to.Kind == reading.ToContext || (c.mapped && !c.measures()):
	case to.Name == reading.InputLength && c.meaning.Statistic == "":
		to = reading.Target{Kind: reading.ToLabel, Name: schema.InputTokens}
	case to.Name == reading.OutputLength && c.isNamed("output tokens"):
		to = reading.Target{Kind: reading.ToLabel, Name: schema.OutputTokens}
	case c.name == "name" && c.figures == 0:
		to = reading.Target{Kind: reading.ToLabel, Name: c.name}
	case to.Name == reading.Requests && len(c.distinct) > 1:
		base.NoteSetting(c.name, text)
		return
	case to.Kind != reading.ToNothing || c.mapped || c.isVerdict():
		return
	case c.figures == 0 && (c.couldBeLabel() || c.isNamed("id", "prompt key", "prompt name", "prompt label") && len(c.distinct) > 1):
		f.explain(c.name, reading.Target{}, keepsRunsApart)
		base.NoteName(c.name, text)
		return
	case c.couldBeLabel() && c.withUnit == 0 && !c.hasFineValues() && (lexicon.NamesSetting(c.own) || f.isSweptAround(c)):
		f.explain(c.name, reading.Target{}, keepsRunsApart)
		base.NoteSetting(c.name, text)
		return
	default:
		return
	}
	f.explain(c.name, to, byName)
	f.putCell(base, to, &syntax.Node{Key: c.name, Text: text, Kind: syntax.Text, Line: line}, "")
}
