package ingest

import (
	"cmp"
	"hash/crc32"
	"math"
	"strings"
)

// A column is what all the records of a home-made file show of one field.
type column struct {
	name   string
	target target
	mapped bool // the user gave the target
	rough  bool // it is a label, but was measured
	depth  int  // of the outer names that had to be left off to recognise it

	filled, figures, withUnit int
	unit                      string // the first that a value states
	sample                    string
	longest                   int
	isList, isOtherList       bool // of numbers; of anything else
	fractional, unround       bool
	uneven                    bool // a value is no multiple of 0.05
	aboveOne, prose           bool
	distinct                  map[string]bool // up to mostDistinct
	checksum                  uint32
}

const mostDistinct = 1000

// A survey is a first pass over records, to learn what their fields are.
type survey struct {
	columns []*column
	byName  map[string]*column
	rows    int
	mark    decimalMark // at a first look
}

func (r *reader) survey(g *group) *survey {
	s := &survey{byName: map[string]*column{}, mark: markPoint}
	if g.table != nil && g.table.hasDecimalCommas() {
		s.mark = markComma
	}
	note := func(field *node, unit string) {
		c := s.byName[string(r.path)]
		if c == nil && len(s.columns) < maxFields {
			c = &column{name: string(r.path), distinct: map[string]bool{}}
			s.byName[c.name], s.columns = c, append(s.columns, c)
		}
		if c != nil {
			c.observe(field, unit, s.mark)
		}
	}
	for record := range g.records {
		s.rows++
		r.path = r.path[:0]
		r.walk(record, note)
	}
	return s
}

func (c *column) observe(field *node, unit string, mark decimalMark) {
	if first := field.item(0); field.kind == numbersNode || (first != nil && (first.kind == numberNode || first.kind == nullNode)) {
		c.isList = true
	} else if field.kind == listNode {
		c.isOtherList = true
	}
	if !field.isScalar() || isMissing(field.text) {
		c.unit = cmp.Or(c.unit, unit)
		return
	}
	c.filled++
	c.sample, c.longest = cmp.Or(c.sample, field.text), max(c.longest, len(field.text))
	if len(c.distinct) < mostDistinct {
		c.distinct[field.text] = true
		c.prose = c.prose || (!isDigit(field.text[0]) && strings.ContainsFunc(field.text, func(r rune) bool { return r <= ' ' || r > '~' }))
		c.checksum = crc32.Update(c.checksum, crc32.IEEETable, []byte(field.text))
	}
	if c.fractional && c.unround && unit == "" && isDigit(field.text[0]) && isPlain(field.text) {
		c.figures++ // its value has nothing more to show
		return
	}
	f, err := parseFigure(field.text, mark)
	if _, known := lookupUnit(f.unit); err != nil || (!known && f.unit != "") {
		return
	}
	c.figures++
	if unit = cmp.Or(f.unit, unit); unit != "" {
		c.withUnit, c.unit = c.withUnit+1, cmp.Or(c.unit, unit)
	}
	c.uneven = c.uneven || math.Abs(20*f.value-math.Round(20*f.value)) > 1e-9
	c.aboveOne = c.aboveOne || f.value > 1
	c.fractional = c.fractional || f.value != math.Trunc(f.value)
	c.unround = c.unround || (f.value > 8 && math.Mod(f.value, 8) != 0 && math.Mod(f.value, 10) != 0)
}

// hasNumbers allows for numbers in a unit that is not known, which will be an error.
func (c *column) hasNumbers() bool {
	digits, _ := cutNumber(c.sample)
	return c.figures > 0 || c.isList || digits != ""
}

// recognise tries a nested field's whole name, then less and less of it.
func (c *column) recognise(mapping *Mapping) {
	if c.target, c.mapped = mapping.target(c.name); c.mapped {
		return
	}
	for name := c.name; ; c.depth++ {
		if c.target = recogniseLabel(name); c.target.kind == toNothing && (c.hasNumbers() || (c.filled == 0 && !c.isOtherList)) {
			c.target = recogniseFigure(name)
		}
		var nested bool
		if _, name, nested = strings.Cut(name, "."); c.target.kind != toNothing || !nested || strings.Contains(c.name, " ") {
			return
		}
	}
}
