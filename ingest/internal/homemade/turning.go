package homemade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// columnOfNames finds a column whose cells name metrics, or the statistics or phases of those that the header names.
func (s *sheet) columnOfNames(mapping *reading.Mapping) *column {
	const mostNames = 300
	var best *column
	most := 0
	isVague := !slices.ContainsFunc(s.columns, func(c *column) bool { return c.measures() && !c.isVague() })
	isAllTimes := s.find(func(c *column) bool { return c.isNumeric() && c.ownMeaning.Dimension() != schema.UnitMilliseconds }) == nil && s.find((*column).isNumeric) != nil
	for _, c := range s.byName() {
		if len(c.distinct) > mostNames || c.mapped || strings.HasSuffix(c.phrase, " id") || (c.target.Kind == reading.ToLabel && !schema.IsLoad(c.target.Name)) {
			continue
		}
		if first := s.find((*column).measures); first != nil && first.index < c.index && s.isPrinted() {
			continue // names come before their figures
		}
		metrics, parts := 0, 0
		phases := map[string]bool{}
		saysSo := c.isNamed("metric", "metrics", "metric name", "measurement", "measure") || strings.HasPrefix(c.own, "Metric (")
		for text := range c.distinct {
			if digits, rest := syntax.CutNumber(text); len(text) > syntax.LongestName/2 || syntax.StatesFigure(text) ||
				(digits != "" && !strings.HasPrefix(rest, "th") && !strings.HasPrefix(rest, "st") && !c.isNamed("percentile", "percentiles")) {
				continue
			}
			m := lexicon.Parse(namesOfParts(c.nameIn(text))[0])
			others := m.OtherWords()
			if m.Unit == "" && m.Exact == "" && (lexicon.IsOneOf(m.Phase, " prefill decode generation ") || m.Subject == "speed") && others <= 1 && isVague {
				m.Unit = unitAmong(lists.Find(s.rows, func(row syntax.Row) bool { return c.cell(row) == text }).Cells, s.mark)
			}
			if slices.ContainsFunc(m.Rest, syntax.IsShortNumber) && m.Unit != "" && m.Subject == "" && m.Phase == "" {
				continue // "Poisson 6 RPS" is a setting
			}
			if m.Dimension() == syntax.PerSecond && isAllTimes {
				continue
			}
			_, mapped := mapping.Target(text)
			phases[m.Phase] = phases[m.Phase] || m.IsPlain()
			switch {
			case mapped, reading.IsMeasure(m.Target().Name) && others <= 2 && (m.Test == "" || m.Phase != "") && (m.Subject != "" || m.Unit != "" || m.Exact != ""):
				metrics++
			case len(m.Rest) == 0 && (m.Statistic != "" || (isVague && lexicon.IsOneOf(m.Phase, " prefill decode generation prompt ")) || (saysSo && m.Phase != "")):
				parts++
			}
		}
		// Beside both phases, the other rows are steps of the same work, such as loading and sampling.
		if isVague && phases["prefill"] && phases["decode"] && c.isNamed("phase", "stage") {
			parts = len(c.distinct) - metrics
		}
		if (s.measures() && !isVague && !saysSo) || (s.table == nil && !saysSo) {
			metrics = 0
		}
		if score := metrics + parts; score > most && (2*score > len(c.distinct) && score > 1 || metrics > 0 && (!s.measures() || saysSo || isVague && metrics == len(c.distinct))) {
			best, most = c, score
		}
	}
	return best
}

// nameIn makes "p95" of a percentile's "95".
func (c *column) nameIn(cell string) string {
	if syntax.IsPlain(cell) {
		return "p" + cell
	}
	return cell
}

// turn makes columns of the names in a column. Another column's heading either completes those names, as "p99" and "Value"
// do, or names a set-up, as "Before" does, which then gets a row. Rows that repeat a name are told apart by the other columns.
func (f *file) turn(s *sheet, names *column) *sheet {
	turned := &sheet{line: s.line, table: s.table, around: s.around}
	keys, values, unit := s.partsToTurn(names)
	variants := turned.addColumn("column", "column", nil)
	variants.isVariant = true
	for _, key := range keys {
		turned.addColumn(key.name, key.own, key.outer)
	}
	columns, places := map[string]*column{}, map[string]int{}
	var subheading []string
	if len(keys) > 0 && keys[0].index == 0 && keys[0].figures == 0 && s.isPrinted() {
		s.repeatDown(keys[0])
	}
	for i, row := range s.rows {
		name := names.nameIn(names.cell(row))
		if !slices.ContainsFunc(values, func(c *column) bool { return c.cell(row) != "" }) {
			subheading = []string{name}
			continue
		}
		if unit != nil && !syntax.IsMissing(unit.cell(row)) {
			name += " (" + unit.cell(row) + ")"
		}
		for _, value := range values {
			own := name
			if m := value.ownMeaning; value.variant == "" && (m.Statistic != "" || m.Dimension() != "" || m.Exact != "" || m.Phase != "") {
				own = value.own + " " + name
			} else if m.Statistic != "" && value.variant == value.qualifier() {
				own = m.Statistic + " " + name
			}
			whole := strings.Join(append(slices.Clip(subheading), own), ".")
			if columns[whole] == nil {
				columns[whole] = turned.addColumn(whole, own, subheading)
				columns[whole].isTurned = true
			}
			key, c := s.keyOf(i, keys)+"\x00"+value.variant, columns[whole]
			place, known := places[key]
			isTaken := known && c.cell(turned.rows[place]) != ""
			if isTaken && !syntax.IsFigure(value.cell(row)) && !reading.IsFailure(value.cell(row)) {
				continue // other text has run into the table
			}
			if !known || isTaken {
				place, places[key] = len(turned.rows), len(turned.rows)
				turned.rows = append(turned.rows, syntax.Row{Line: row.Line, Cells: []string{value.variant}})
				if s.origins != nil {
					turned.origins = append(turned.origins, s.origins[i])
				}
				for _, key := range keys {
					turned.rows[place].Cells = append(turned.rows[place].Cells, key.cell(row))
				}
			}
			if len(turned.columns)*len(turned.rows) > syntax.MaxValues {
				return s
			}
			setCell(&turned.rows[place], c.index, value.cell(row))
		}
	}
	turned.splitPairedCells()
	turned.name(f.Mapping)
	return turned
}

// repeatDown fills the gaps in a column with the name above them.
func (s *sheet) repeatDown(c *column) {
	s.rows = slices.Clone(s.rows)
	for i := 1; i < len(s.rows); i++ {
		if c.cell(s.rows[i]) == "" {
			s.rows[i].Cells = slices.Clone(s.rows[i].Cells)
			s.rows[i].Cells[c.index] = c.cell(s.rows[i-1])
		}
	}
}

func setCell(row *syntax.Row, index int, text string) {
	for len(row.Cells) <= index {
		row.Cells = append(row.Cells, "")
	}
	row.Cells[index] = text
}

// partsToTurn sorts the other columns. It leaves out differences and remarks, and gives each set-up's column its variant.
func (s *sheet) partsToTurn(names *column) (keys, values []*column, unit *column) {
	repeated := s.table == nil || names.recurs() || len(names.distinct)*3 < names.filled*2
	variants := map[string]int{}
	isValue := func(c *column) bool {
		return (c.isNamed("value", "result") || s.table == nil && strings.HasSuffix(c.phrase, " result") || c.isNamed("mean", "avg", "median", "p50") && !s.hasSpeed()) && c.isNumeric()
	}
	isLong := repeated && s.find(isValue) != nil // each row has one metric's figures, and the rest says what it is of
	for _, c := range s.columns {
		m := c.ownMeaning
		c.variant = ""
		switch {
		case c == names:
		case c.isNamed("unit", "units"):
			unit = c
		case isLong && !isValue(c) && m.Statistic == "" && c.hasFineValues():
		case isLong && !isValue(c) && m.Statistic == "", repeated && (lexicon.LabelOf(c.own).Kind != reading.ToNothing && loadIn(c.own) == "" || c.isRound() || lexicon.NamesSetting(c.own) || m.Exact == reading.InputLength && c.isCount() || !c.hasNumbers() || c.index < names.index && !c.isNumeric()):
			keys = append(keys, c)
		case m.Exact == reading.OutputLength && c.isCount() && names.isNamed("metric"):
			keys = append(keys, c) // it counts a reply's tokens, whatever metric its row is of
		case s.table == nil && len(m.Rest) > 0, lexicon.LabelOf(c.own).Kind == reading.ToLabel && c.isCount(), schema.IsLoad(lexicon.LabelOf(c.own).Name):
			keys = append(keys, c)
		case !c.hasNumbers() && len(s.columns) > 2, (isComparison(c.own) || s.isQuotient(c) || c.holdsChanges()) && len(s.columns) > 2:
		case len(m.Rest) == 0 && loadIn(c.own) == "" && c.own != "" && !c.isNamed("system", "server", "client", "single"):
			values = append(values, c)
		case m.Statistic != "" && s.find(func(other *column) bool { return other != c && other.qualifier() == c.qualifier() }) != nil:
			c.variant = c.qualifier() // as of "Baseline mean" and "Baseline median"
			values = append(values, c)
		default:
			variants[c.own]++
			c.variant = s.variantNamed(cmp.Or(c.own, "(unnamed)"))
			if variants[c.own] > 1 {
				c.variant = fmt.Sprintf("%s (%d)", c.own, variants[c.own])
			}
			values = append(values, c)
		}
	}
	if len(values) == 1 && loadIn(values[0].variant) == "" {
		values[0].variant = ""
	}
	return keys, values, unit
}

// holdsChanges reports whether most cells are such as "+4.1%".
func (c *column) holdsChanges() bool {
	signed := 0
	for text, times := range c.distinct {
		if strings.HasSuffix(text, "%") && strings.ContainsAny(text, "+-−") {
			signed += times
		}
	}
	return 2*signed > c.filled
}

func isComparison(heading string) bool {
	return lexicon.AnyIsOneOf(syntax.WordsOf(lexicon.InEnglish(heading)), lexicon.UnmeasuredWords+"vs std stddev stdev sd cv count best worst penalty overhead gap pvalue ") || lexicon.IsOneOf(heading, " t p z p-value ") ||
		strings.Contains(heading, "%") && lexicon.Parse(heading).Statistic == "" ||
		syntax.ContainsAny(strings.ToLower(heading), "speed-up", "improve", "note", "winner", "comment", "description")
}

// transposeSweep stands upright a table whose header is a setting and its values, as in "batch | 1 | 8 | 32", and whose rows name metrics.
func (f *file) transposeSweep(t *syntax.Table) {
	const mostRows = 50
	namesMetric := func(row syntax.Row) bool { return reading.IsMeasure(f.meaningOf(row.Cells[0]).Target().Name) }
	label := lexicon.LabelOf(t.Header[0]).Name
	isSetting := schema.IsLoad(label) || lexicon.IsOneOf(label, " batch batch_size tp gpus slots ")
	if !isSetting || len(t.Rows) > mostRows || lists.Count(t.Header, syntax.IsFigure) < len(t.Header)-1 || 2*lists.Count(t.Rows, namesMetric) < max(len(t.Rows), 1) {
		return
	}
	columns := make([]syntax.Row, len(t.Header))
	for i, value := range t.Header {
		cells := lists.Map(t.Rows, func(row syntax.Row) string { return row.Cells[i] })
		columns[i] = syntax.Row{Line: t.Rows[min(max(i-1, 0), len(t.Rows)-1)].Line, Cells: slices.Concat([]string{value}, cells)}
	}
	t.Header, t.Rows = columns[0].Cells, columns[1:]
}
