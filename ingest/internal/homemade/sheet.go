package homemade

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// A sheet is like records, whichever syntax they came from.
type sheet struct {
	line    int32
	columns []*column
	// rows may lack cells at their ends.
	rows []syntax.Row
	// table is nil for JSON.
	table *syntax.Table
	// around is the caption and the headings, or the keys, above the records; the nearest first.
	around []string
	// origins holds, for each row of JSON, what stands outside it.
	origins []*origin
	// holders has one for each row of JSON, if records stand inside them.
	holders []*holder
	// completesOuter marks requests whose figures are added to those of the record around them.
	completesOuter bool
	// hasOwnRequests marks that record, whose duration is then the run's.
	hasOwnRequests bool
	// stated holds the labels that the text above a table gives it.
	stated schema.Labels
	// given holds the label of the row that summed it up, which stands in for its section.
	given schema.Labels
	// amidProse marks pairs from a log or a report, where only a well-known name makes a label.
	amidProse bool
	// headings are those above such pairs, and names the lines that they are indented under.
	headings, names []string
	// round is the line such as "Round 2/3" that the last row of such pairs is indented under, if any.
	round string
	// underAggregate marks a list inside a record that states the rate of all requests together.
	underAggregate bool

	// averagedRuns are the columns that are left out for their mean.
	averagedRuns []*column

	mark        syntax.DecimalMark
	areRequests bool
	// isSummedUp marks records that are left out for a summary of them, or a summary left out for its records.
	isSummedUp bool
	section    string
	sample     []int // see sampled
	doubts     []doubt
}

// A column is what all the rows of a sheet show of one field.
type column struct {
	index int
	// name is what a mapping calls it. own is its last part, and outer has the others, the nearest first.
	name, own string
	outer     []string
	phrase    string // own, in plain words
	// heading is set where the name alone would be another table's too.
	heading string

	// ownMeaning is what its own words say, and meaning adds all that surrounds them.
	ownMeaning, meaning lexicon.Meaning
	target              reading.Target
	reason              string
	mapped              bool // the user gave the target
	// variant names the set-up that its figures belong to, where a row has those of several.
	variant string
	// isVariant marks a column that holds such names.
	isVariant bool
	// isTurned marks one that was a row.
	isTurned bool
	// isLifted marks one that has taken the cells of another that had words in them.
	isLifted bool
	// measured marks a length that is a label, though it was not chosen.
	measured bool
	// isSetting marks what may tell rows apart, but is too uncertain to be a label.
	isSetting bool
	// showsOutcome marks what is named like a label, and whose values show that it was measured.
	showsOutcome bool
	// isConfirmed marks a rate under load that the other figures agree with.
	isConfirmed bool

	unit            string // the first that a value states
	filled, figures int
	withUnit        int
	otherUnits      int    // the figures in a unit of another kind than the first
	sample          string // the least in alphabetical order
	longest         int
	lists           map[int32]*syntax.Node // by the place of the row
	fractional      bool
	largest         float64
	extremes        []float64 // the least and the greatest number, once spans has asked
	// hasOddFigures marks a CSV column of numbers that cannot be read, which is then an error.
	hasOddFigures bool
	prose         bool
	distinct      map[string]int // up to mostDistinct; nil for a metric
}

const mostDistinct = 1000

// isPrinted reports whether the sheet was written to be read, as a report's table or a log's passage is.
func (s *sheet) isPrinted() bool { return s.table != nil && !s.table.IsDelimited() }

func (s *sheet) addColumn(name, own string, outer []string) *column {
	c := &column{index: len(s.columns), outer: outer}
	c.rename(name, own)
	s.columns = append(s.columns, c)
	return c
}

func (c *column) rename(name, own string) {
	c.name, c.own = name, own
	c.phrase, c.ownMeaning = syntax.PhraseOf(lexicon.InEnglish(own)), lexicon.Parse(own)
}

// key is what a suggested mapping calls a column.
func (c *column) key() string {
	if c.heading == "" {
		return c.name
	}
	return c.heading + "." + c.name
}

// keysOf returns what a mapping may call a column, the most exact first.
func (s *sheet) keysOf(c *column) []string {
	if s.isPrinted() && len(s.around) > 0 {
		return []string{s.around[0] + "." + c.name, c.name}
	}
	return []string{c.name}
}

func (c *column) cell(row syntax.Row) string {
	if c.index < len(row.Cells) {
		return row.Cells[c.index]
	}
	return ""
}

// written is a number as the sheet's own cells would have it.
func (s *sheet) written(value float64) string {
	if s.mark == syntax.MarkComma {
		return strings.Replace(syntax.FormatNumber(value), ".", ",", 1)
	}
	return syntax.FormatNumber(value)
}

// survey is a first pass over the cells, to learn what kind of thing each column holds.
func (s *sheet) survey() {
	s.mark = syntax.MarkPoint
	if s.table != nil && s.table.HasDecimalCommas() {
		s.mark = syntax.MarkComma
	}
	for _, c := range s.columns {
		if c.lists != nil { // these words only say that it is a list
			c.ownMeaning.Rest = slices.DeleteFunc(c.ownMeaning.Rest, func(word string) bool { return lexicon.IsOneOf(word, " runs all list trials ") })
		}
		if c.isNamed("max") && s.hasSibling(c, "low") && s.hasSibling(c, "off", "medium") && !s.hasSibling(c, "min") {
			c.ownMeaning = lexicon.Meaning{Rest: []string{c.own}} // it is a level among others, as of reasoning
		}
		c.meaning = c.ownMeaning
		if !reading.IsMeasure(c.meaning.Target().Name) || c.meaning.IsRequestRate() {
			c.distinct = map[string]int{}
		}
		for _, row := range s.rows {
			c.observe(c.cell(row), s.mark)
		}
		c.hasOddFigures = s.table != nil && s.table.IsDelimited() && c.hasNumbers()
	}
}

// hasSibling reports whether a column with one of some names stands under the same keys as another.
func (s *sheet) hasSibling(c *column, phrases ...string) bool {
	return s.find(func(other *column) bool { return other.isNamed(phrases...) && slices.Equal(other.outer, c.outer) }) != nil
}

func (c *column) observe(text string, mark syntax.DecimalMark) {
	if syntax.IsMissing(text) {
		return
	}
	c.filled++
	// Of a figure's largest value, it only matters whether that is beyond a share's.
	keepsRange := c.largest > 2 || strings.HasPrefix(text, "0.")
	if c.distinct == nil && c.fractional && keepsRange && syntax.IsDigit(text[0]) && syntax.IsDigit(text[len(text)-1]) && c.withUnit == 0 {
		c.figures++ // its value has nothing more to show
		return
	}
	if c.sample == "" || text < c.sample {
		c.sample = text
	}
	c.longest = max(c.longest, len(text))
	if c.distinct != nil && (len(c.distinct) < mostDistinct || c.distinct[text] > 0) {
		c.distinct[text]++
	}
	f, err := syntax.ParseFigure(text, mark)
	unit, known := syntax.LookupUnit(f.Unit)
	if err != nil || (!known && f.Unit != "") {
		c.prose = c.prose || (!syntax.IsDigit(text[0]) && strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }))
		return
	}
	c.figures++
	if f.Unit != "" {
		c.withUnit, c.unit = c.withUnit+1, cmp.Or(c.unit, f.Unit)
		if first, _ := syntax.LookupUnit(c.unit); first.Dimension != unit.Dimension {
			c.otherUnits++
		}
	}
	c.largest = max(c.largest, f.Value)
	c.fractional = c.fractional || f.Value != math.Trunc(f.Value)
}

// hasNumbers allows for numbers in a unit that is not known, which will be odd values.
func (c *column) hasNumbers() bool {
	digits, _ := syntax.CutNumber(c.sample)
	return c.figures > 0 || c.lists != nil || digits != ""
}

// hasOneUnit reports whether the unit in some cells can be taken for that of all: none has another, and it is no stray.
func (c *column) hasOneUnit() bool {
	return c.otherUnits == 0 && (2*c.withUnit > c.figures || c.unit != "%" && 4*c.withUnit > c.figures)
}

// isNumeric reports whether most of the cells are figures.
func (c *column) isNumeric() bool { return 2*c.figures >= max(c.filled, 1) }

func (c *column) isCount() bool {
	return c.filled > 0 && !c.fractional && c.withUnit == 0 && c.figures == c.filled
}

func (c *column) isNamed(phrases ...string) bool { return slices.Contains(phrases, c.phrase) }

func (c *column) isLabel() bool { return c.target.Kind == reading.ToLabel }

func (c *column) family() string {
	family, _ := schema.SplitMetric(c.target.Name)
	return family
}

// measures reports whether a column holds figures by which serving can be judged.
func (c *column) measures() bool {
	if c.target.Kind != reading.ToFigure || (c.figures == 0 && c.lists == nil && !c.mapped && !c.hasOddFigures) {
		return false
	}
	isDeclared := reading.FigureTarget(c.target.Name, "").Dimension == ""
	return isDeclared || reading.IsMeasure(c.target.Name)
}

func (s *sheet) measures() bool { return slices.ContainsFunc(s.columns, (*column).measures) }

func (c *column) become(to reading.Target, reason string) { c.target, c.reason = to, reason }

func (c *column) becomeFigure(name, reason string) {
	c.become(reading.FigureTarget(name, c.target.Unit), reason)
}

func (c *column) becomeLabel(name, reason string) {
	c.become(reading.Target{Kind: reading.ToLabel, Name: name}, reason)
}

func (c *column) leaveOut(reason string) { c.become(reading.Target{}, reason) }

// withdraw leaves a column out for good: every later step sees it as empty, and so takes it for no setting and no loss.
func (c *column) withdraw(reason string) {
	c.leaveOut(reason)
	c.filled = 0
}

// of returns the column with values for the first of these labels, quantities or metric families that has one.
// Of several statistics it prefers the mean, and then the median.
func (s *sheet) of(names ...string) *column {
	for _, name := range names {
		var best *column
		for _, c := range s.columns {
			if c.filled > 0 && c.target.Kind != reading.ToNothing && c.family() == name && (best == nil || compareTypical(c, best) < 0) {
				best = c
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

func compareTypical(a, b *column) int {
	rank := func(c *column) int {
		_, statistic := schema.SplitMetric(c.target.Name)
		return slices.Index([]string{"p50", "mean", ""}, statistic)
	}
	return cmp.Or(rank(b)-rank(a), strings.Compare(a.name, b.name))
}

// values returns the distinct numbers of a column, in order.
func (c *column) values() []float64 {
	var values []float64
	for text := range c.distinct {
		if f, err := syntax.ParseFigure(text, syntax.MarkPoint); err == nil {
			values = append(values, f.Value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// steps counts the wide steps between a column's values, and says whether some lie closer than anyone would set them.
func (c *column) steps() (steps int, jitters bool) {
	const narrowest = 1.2
	values := c.values()
	for i := 1; i < len(values); i++ {
		if values[i] >= narrowest*values[i-1] {
			steps++
		} else {
			jitters = true
		}
	}
	const fewestEven, widestTally = 5, 8
	isGrid := len(values) >= fewestEven && values[1]-values[0] > widestTally && c.isEvenlySpaced() && c.timesEach() > 0
	return steps, jitters && !isGrid
}

// timesEach is how often each of a column's values comes up, or 0 if some come up more often than others.
func (c *column) timesEach() int {
	times := lists.Distinct(slices.Collect(maps.Values(c.distinct)))
	if len(times) != 1 {
		return 0
	}
	return times[0]
}

// recurs reports whether a column has several values and each comes up again, as the settings of a grid do.
func (c *column) recurs() bool {
	return len(c.distinct) > 1 && !slices.Contains(slices.Collect(maps.Values(c.distinct)), 1)
}

// isSwept reports whether a column's values look chosen: they recur, or go up in wide steps.
func (c *column) isSwept() bool {
	steps, jitters := c.steps()
	return c.recurs() || (steps > 0 && !jitters)
}

// fractions counts the figures of a column that has any with a fraction, as measurements do.
func (c *column) fractions() int {
	if c.fractional {
		return c.figures
	}
	return 0
}
