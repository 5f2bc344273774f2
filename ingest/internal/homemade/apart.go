package homemade

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// labelWhatTellsRowsApart finds the settings that no name gives away: the columns without
// which rows that differ in them would count as repeats. Those with the fewest values come first, and remarks last.
func (s *sheet) labelWhatTellsRowsApart() {
	labels := s.labels()
	areAverages := s.of(reading.Executions) != nil || s.find(func(c *column) bool { return c.measures() && c.meaning.Statistic != "" }) != nil
	candidates := lists.Where(s.columns, func(c *column) bool { return c.couldBeSetting() || c.holdsPrompts() && areAverages })
	slices.SortFunc(candidates, func(a, b *column) int {
		return cmp.Or(len(a.distinct)-len(b.distinct), min(a.figures, 1)-min(b.figures, 1), strings.Compare(a.name, b.name))
	})
	remarks := lists.Where(candidates, (*column).isRemark)
	candidates = append(slices.DeleteFunc(candidates, (*column).isRemark), remarks...)
	// Where one column numbers the repeats, another that counts up is a setting.
	areNumbered := slices.ContainsFunc(labels, (*column).isRound)
	for _, c := range lists.Where(candidates, func(c *column) bool {
		return c.looksChosen() || s.isPrinted() && c.mayNameRows() || areNumbered && c.countsRows() && c.recurs() && !c.identifiesRequests() && !lexicon.NamesOutcome(c.own) && !c.meaning.Derived
	}) {
		if len(c.distinct) == 1 && c.isCount() && c.filled == len(s.rows) && !s.amidProse {
			c.isSetting, c.reason = true, "it is the same throughout, and only keeps apart the runs that differ in it"
		}
		if s.variesWithin(c, labels) {
			labels = append(labels, c)
			c.keepRowsApart()
		}
	}
	// Whatever its name and its steps, a number is a setting if the speed follows it further than repeats differ.
	for _, c := range candidates {
		if !slices.Contains(labels, c) && c.isCount() && !lexicon.NamesOutcome(c.own) && s.disagreesWithin(labels) && s.speedFollows(c, labels) {
			labels = append(labels, c)
			c.keepRowsApart()
		}
	}
}

// keepRowsApart makes a label only of what another run would state alike.
func (c *column) keepRowsApart() {
	steps, _ := c.steps()
	if c.figures == 0 && !c.isRemark() && !c.holdsPrompts() && !c.holdsMeasurements() && !c.mayBeOutcome() || c.figures > 0 && (c.withUnit > 0 || c.recurs() || c.isSwept() && steps > 1) {
		c.becomeOwnLabel("nothing else tells some rows apart")
	} else {
		c.isSetting, c.reason = true, "it keeps apart the rows that differ only in it"
	}
}

// labels are the columns that are known to tell rows apart. Measured lengths that lie close together will count as equal.
func (s *sheet) labels() []*column {
	return lists.Where(s.columns, func(c *column) bool {
		if c.measured && !c.isLadder() && !c.isSwept() {
			return false
		}
		// An id or a clock that is each row's own says nothing of its set-up.
		countsRuns := c.target.Kind == reading.ToRun || c.isRound() || c.target.Name == schema.ContextTime
		return c.target.Kind == reading.ToLabel || countsRuns && len(c.distinct) < c.filled
	})
}

// couldBeSetting is false for what has another role, is surely measured, or must not be kept.
func (c *column) couldBeSetting() bool {
	switch {
	case c.target.Kind != reading.ToNothing || c.mapped || lexicon.LabelOf(c.own).Kind == reading.ToLabel:
		return false
	case c.filled == 0 || strings.HasPrefix(c.sample, "±") || c.holdsTallies() || len(c.distinct) >= mostDistinct || c.longest > reading.LongestLabel && !c.isRemark():
		return false
	case c.figures == 0:
		return c.isSetting || c.isRemark() || c.namesSource() || c.couldBeLabel() && !c.isVerdict() && !c.hasNumbers()
	case c.isTarget():
		return true
	}
	isTimeOrRate := c.meaning.Dimension() == schema.UnitMilliseconds || c.meaning.Dimension() == syntax.PerSecond
	return c.filled > 1 && !isTimeOrRate && c.meaning.Exact == "" && !c.isRound() && (c.couldBeLabel() || c.isNamed("n"))
}

func (c *column) holdsPrompts() bool {
	return c.isNamed("prompt", "question", "input text", "prompt text", "query") && c.target.Kind == reading.ToNothing && !c.mapped && c.figures == 0 && len(c.distinct) < mostDistinct
}

// asSetting is a cell as it is kept. Of a long remark, and of a prompt, which may be private, that is only a digest.
func (c *column) asSetting(text string) string {
	if c.holdsPrompts() || c.isNamed("content", "command", "cmd") || len(text) > reading.LongestLabel {
		return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text)))
	}
	return text
}

func (c *column) isRemark() bool {
	return c.isNamed("note", "notes", "comment", "comments", "remark", "remarks", "description")
}

// namesSource reports whether a column says where a row came from, or what the user called it.
func (c *column) namesSource() bool {
	words := strings.Fields(c.phrase)
	return c.isNamed("id", "task id", "prompt id", "test id", "case id", "config id", "experiment id", "scenario id") ||
		lexicon.AnyIsOneOf(words, " name label ") || len(words) <= 2 && lexicon.AnyIsOneOf(words, " file filename path dir source log ")
}

// isTarget reports whether a column holds the limits that runs were given, such as a latency to keep.
func (c *column) isTarget() bool {
	return lexicon.AnyIsOneOf(strings.Fields(c.phrase), " target slo sla ") && !c.fractional && c.recurs() && c.meaning.Dimension() != ""
}

// mayNameRows takes more for a setting than looksChosen does, since a report that shows repeats numbers them.
func (c *column) mayNameRows() bool {
	isKnob := c.isTarget() || lexicon.AnyIsOneOf(strings.Fields(c.phrase), " threshold ratio share fraction ") && c.largest <= 1
	isKnob = isKnob || c.isNamed("power") && c.withUnit > 0 && !c.fractional && c.isSwept()
	return len(c.distinct) > 1 && !c.hasFineValues() && !c.isCountedInRun() && (isKnob || !lexicon.NamesOutcome(c.own) && !c.meaning.Derived)
}

// looksChosen reports whether a column's values are such as people set: few, short and far apart.
func (c *column) looksChosen() bool {
	const longestShare = len("0.95")
	isShare := c.fractional && c.longest <= longestShare && c.largest <= 1
	u, _ := syntax.LookupUnit(c.unit)
	switch {
	case c.figures == 0, c.isTarget():
		return true
	case isShare && c.recurs() && c.meaning.Statistic == "":
		return lexicon.AnyIsOneOf(strings.Fields(c.phrase), " ratio share fraction ") || !lexicon.NamesOutcome(c.own)
	case lexicon.NamesOutcome(c.own) || c.meaning.Derived:
		return false
	case c.withUnit > 0: // a limit, such as 250 W
		return (u.Dimension == syntax.Memory || u.Dimension == syntax.Power) && !c.fractional && c.isSwept()
	case c.meaning.Dimension() != "" && c.meaning.Dimension() != schema.UnitShare:
		return false
	case len(c.distinct) == 1:
		return c.largest > 0 && c.longest <= len("65536")
	case c.fractional:
		return isShare || c.recurs() && !c.hasFineValues()
	}
	return c.isSwept() && !c.countsRows()
}

// mainFigure is the one by which rows are most surely told to be alike or not.
func (s *sheet) mainFigure() *column {
	return s.of(schema.OutputTPS, schema.TotalTPS, schema.DecodeTPS, schema.RequestTPS, schema.RequestRPS, schema.PrefillTPS, schema.TPOT, schema.E2E, schema.TTFT)
}

// groupsBy gathers the rows that have a main figure by their values in some columns.
func (s *sheet) groupsBy(labels []*column) map[string][]syntax.Row {
	figure := s.mainFigure()
	return s.groupRows(labels, func(row syntax.Row) bool { return figure != nil && s.number(row, figure) > 0 })
}

func (s *sheet) groupRows(labels []*column, keep func(syntax.Row) bool) map[string][]syntax.Row {
	groups := map[string][]syntax.Row{}
	for i, row := range s.rows {
		if keep(row) {
			key := s.keyOf(i, labels)
			groups[key] = append(groups[key], row)
		}
	}
	return groups
}

// disagreesWithin reports whether rows that agree in some columns differ in speed as repeats do not. One odd row in four may.
func (s *sheet) disagreesWithin(labels []*column) bool {
	const widest = 1.25
	figure := s.mainFigure()
	for _, rows := range s.groupsBy(labels) {
		values := lists.Map(rows, func(row syntax.Row) float64 { return s.number(row, figure) })
		slices.Sort(values)
		odd := len(values) / 4
		if values[len(values)-1-odd] > widest*values[odd] {
			return true
		}
	}
	return false
}

// speedFollows reports whether, among rows that agree in some columns, the speed nearly always moves one way as another column goes up.
func (s *sheet) speedFollows(c *column, labels []*column) bool {
	const fewestSteps = 2
	figure := s.mainFigure()
	steps, net := 0, 0
	for _, rows := range s.groupsBy(labels) {
		slices.SortFunc(rows, func(a, b syntax.Row) int { return cmp.Compare(s.number(a, c), s.number(b, c)) })
		for i := 1; i < len(rows); i++ {
			steps++
			net += cmp.Compare(s.number(rows[i], c), s.number(rows[i-1], c)) * cmp.Compare(s.number(rows[i], figure), s.number(rows[i-1], figure))
		}
	}
	return steps >= fewestSteps && 4*max(net, -net) >= 3*steps
}

// variesWithin reports whether a column differs between rows that agree in some others.
func (s *sheet) variesWithin(c *column, others []*column) bool {
	firsts := map[string]string{}
	for i, row := range s.rows {
		key, value := s.keyOf(i, others), c.cell(row)
		first, seen := firsts[key]
		if !seen {
			firsts[key] = value
		} else if value != first && (c.figures > 0 || !filename.Same(value, first)) {
			return true
		}
	}
	return false
}

func (s *sheet) keyOf(row int, columns []*column) string {
	var key strings.Builder
	if s.origins != nil {
		key.WriteString(s.origins[row].key())
	}
	for _, c := range columns {
		key.WriteByte(0)
		key.WriteString(c.cell(s.rows[row]))
	}
	return key.String()
}

// countsRows reports whether a column only numbers its rows: 1, 2, 3.
func (c *column) countsRows() bool {
	values := c.values()
	return len(values) > 2 && values[0] <= 1 && values[len(values)-1]-values[0] == float64(len(values)-1)
}
