package homemade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
)

func (f *file) sheetOfTable(t *syntax.Table) *sheet {
	s := f.newSheet(t)
	for _, name := range t.Header {
		s.addColumn(name, name, nil)
	}
	s.rows = t.Rows
	s.continueNames()
	s.dropRemarksOfNames()
	s.splitPairedCells()
	s.liftWords()
	return f.named(s)
}

// named names a sheet's columns. Where its rows name the metrics, it is turned first.
func (f *file) named(s *sheet) *sheet {
	s.name(f.Mapping)
	names := s.columnOfNames(f.Mapping)
	if names == nil {
		return s
	}
	turned := f.turn(s, names)
	if turned.measures() || (!s.measures() && s.table != nil) {
		return turned
	}
	s.findVariants()
	return s
}

func (f *file) newSheet(t *syntax.Table) *sheet {
	around := f.Doc.HeadingsAt(t.Line)
	if caption := f.Doc.Caption(t.Line); caption != "" {
		around = slices.Concat([]string{caption}, around)
	}
	// The corner of a matrix may say what its cells are.
	if corner := t.Header[0]; len(t.Rows) > 0 && syntax.NamesMetric(corner) && !syntax.IsFigure(t.Rows[0].Cells[0]) && lexicon.Parse(corner).Unit != "" {
		around = slices.Concat([]string{corner}, around)
	}
	return &sheet{line: t.Line, table: t, around: around}
}

// liftUnits joins a second header line of units to the first.
func liftUnits(t *syntax.Table) {
	if len(t.Rows) == 0 || !syntax.AreUnits(t.Rows[0].Cells) {
		return
	}
	for i, cell := range t.Rows[0].Cells {
		u, _ := syntax.LookupUnit(strings.Trim(cell, "()[]"))
		if _, stated := lexicon.CutUnit(syntax.WordsOf(t.Header[i])); stated == "" && u.Dimension != "" && u.Dimension != syntax.Tally {
			t.Header[i] += " " + cell
		}
	}
	t.Rows = t.Rows[1:]
}

// liftSecondHeader joins a first row of metrics' names to the header, whose names then span the gaps to their right.
func liftSecondHeader(t *syntax.Table) {
	if len(t.Rows) < 2 || !slices.Contains(t.Header[1:], "") || slices.ContainsFunc(t.Rows[0].Cells, syntax.HasSpeed) || slices.ContainsFunc(t.Rows[0].Cells, syntax.IsFigure) {
		return
	}
	second := t.Rows[0].Cells
	if !slices.ContainsFunc(second, func(cell string) bool {
		return syntax.NamesMetric(cell) || syntax.StatisticOf(strings.ToLower(cell)) != ""
	}) {
		return
	}
	above := ""
	for i, name := range t.Header {
		above = cmp.Or(name, above)
		t.Header[i] = strings.TrimSpace(above + " " + second[i])
	}
	t.Rows = t.Rows[1:]
}

// continueNames completes a printed header such as "TTFT p50 (ms) | p95 | p99", which names each metric only once.
func (s *sheet) continueNames() {
	for i := 1; i < len(s.columns) && s.isPrinted(); i++ {
		c, before := s.columns[i], s.columns[i-1]
		own, theirs := c.ownMeaning, before.ownMeaning
		isBare := own.Statistic != "" && own.IsPlain() && own.Subject == "" && own.Phase == "" && own.Exact == "" && (own.Unit == "" || own.Dimension() == theirs.Dimension())
		if !isBare || theirs.Subject == "" && theirs.Phase == "" || !reading.IsMeasure(theirs.Target().Name) || theirs.Statistic == own.Statistic {
			continue
		}
		words := slices.DeleteFunc(strings.Fields(before.own), func(word string) bool {
			m := lexicon.Parse(word)
			return m.Subject == "" && m.Phase == "" && (m.Statistic != "" || m.Unit != "" && own.Unit != "")
		})
		if name := strings.Join(append(words, c.own), " "); lexicon.Parse(name).Statistic == own.Statistic {
			c.rename(name, name)
		}
	}
}

// dropRemarksOfNames takes the brackets of "tok/s (vs base)" for the name of those in its cells, such as "21.6 (-31%)".
func (s *sheet) dropRemarksOfNames() {
	for _, c := range lists.Where(s.columns, func(c *column) bool { return c.ownMeaning.Derived && s.isPrinted() }) {
		at := strings.LastIndex(c.own, " (vs ")
		hasRemark := func(row syntax.Row) bool {
			cell := c.cell(row)
			return syntax.IsFigure(cell) && syntax.IsDigit(cell[0]) && strings.HasSuffix(cell, ")")
		}
		if at > 0 && strings.HasSuffix(c.own, ")") && 2*lists.Count(s.rows, hasRemark) > len(s.rows) {
			c.rename(c.name, c.own[:at])
		}
	}
}

// liftWords moves a cell such as "85.3 tok/s median" into a column whose name has its words, and copies the tail of "80.5 (p95: 84.5)".
func (s *sheet) liftWords() {
	if s.table.IsDelimited() {
		return
	}
	s.rows = slices.Clone(s.rows)
	for _, c := range slices.Clone(s.columns) {
		for i, row := range s.rows {
			figure, words := syntax.CutWords(c.cell(row))
			if before, remark, _ := strings.Cut(c.cell(row), " ("); figure == "" && syntax.IsFigure(before) && qualifies(strings.TrimSuffix(remark, ")")) {
				figure, words = before, strings.TrimSuffix(strings.TrimSuffix(remark, ")"), " only")
			}
			isAdded := false
			if _, remark, _ := strings.Cut(c.cell(row), " ("); figure == "" && syntax.IsFigure(c.cell(row)) {
				figure, words = statisticIn(strings.TrimSuffix(remark, ")"))
				isAdded = true
			}
			if figure == "" || !lexicon.Parse(words).IsPlain() || len(s.columns) > syntax.LongestName {
				continue
			}
			name := c.name + " " + words
			named := s.find(func(other *column) bool { return other.name == name })
			if named == nil {
				named = s.addColumn(name, name, nil)
				named.isLifted = true
			}
			s.rows[i].Cells = slices.Clone(row.Cells)
			if !isAdded {
				s.rows[i].Cells[c.index] = ""
			}
			setCell(&s.rows[i], named.index, figure)
		}
	}
}

// statisticIn reads a remark such as "p95: 84.5".
func statisticIn(remark string) (figure, statistic string) {
	parts := strings.FieldsFunc(remark, func(r rune) bool { return r == ':' || r == '=' || r == ' ' })
	if len(parts) != 2 || !strings.HasPrefix(syntax.StatisticOf(strings.ToLower(parts[0])), "p") || !syntax.IsFigure(parts[1]) {
		return "", ""
	}
	return parts[1], parts[0]
}

// fillDown repeats the names that a table writes only on the first of their rows.
func (s *sheet) fillDown() {
	if s.table == nil || len(s.rows) < 2 || len(s.columns) == 0 {
		return
	}
	c := s.columns[0]
	if c.target.Kind != reading.ToLabel && c.target.Kind != reading.ToContext || c.figures > 0 || c.isVariant {
		return
	}
	labels := s.labels()
	for i := 1; i < len(s.rows); i++ {
		cells := s.rows[i].Cells
		if cells[c.index] != "" || !slices.ContainsFunc(cells, syntax.IsFigure) {
			continue
		}
		cells[c.index] = c.cell(s.rows[i-1])
		// In a row that states no label at all, a blank is what differs, and means "none".
		statesLabel := slices.ContainsFunc(labels, func(label *column) bool { return label != c && label.cell(s.rows[i]) != "" })
		for _, label := range labels {
			if statesLabel && s.isPrinted() && label.index < len(cells) && cells[label.index] == "" {
				cells[label.index] = label.cell(s.rows[i-1])
			}
		}
	}
}
