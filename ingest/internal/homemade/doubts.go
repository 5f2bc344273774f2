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

// A doubt is what only the user can know of a column.
type doubt struct {
	column *column
	// problem is a sentence, and answer the column's line in a mapping, with a word in capitals to fill in.
	problem, answer string
}

// Words that stand in a suggested mapping where only the user can know.
const (
	unitPlaceholder   = "UNIT"
	metricPlaceholder = "METRIC"
)

const whoseRate = metricPlaceholder + " tok/s  # output_tps for all requests together; request_tps or decode_tps for one"

// unplaced opens the reason for leaving out figures that look like a benchmark's.
const unplaced = "no metric is known for it"

// lacksUnit is the reason for leaving out a lesser figure that is not worth a question.
const lacksUnit = "it states no unit"

func (s *sheet) doubtRate(c *column, problem string) {
	s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("%q %s", c.name, problem), whoseRate})
}

func (s *sheet) doubtRivals(first, second *column) {
	problem := fmt.Sprintf("%q and %q both read as %s", first.name, second.name, first.target.Name)
	if first.name == second.name {
		problem = fmt.Sprintf("two columns are named %q, and one must be renamed", first.name)
	}
	answer := func(c *column) string {
		return fmt.Sprintf("%s  # %s for one of the two; another metric, or ignore, for the other", metricPlaceholder, c.target)
	}
	s.doubts = append(s.doubts, doubt{first, problem, answer(first)}, doubt{second, problem, answer(second)})
}

// doubtUnits asks for the units that nothing proved. A figure that is not plainly a main one is not worth the question.
func (s *sheet) doubtUnits() {
	for _, c := range s.byName() {
		isMain := c.measures() && (c.vagueness() < syntax.MaxDepth<<3 || !slices.ContainsFunc(s.columns, func(other *column) bool {
			return other.measures() && !other.lacksUnit()
		}))
		switch {
		case c.lists != nil && c.target.Kind == reading.ToLabel:
			c.leaveOut("it is a list")
		case !c.lacksUnit():
		case c.figures > 0 && c.lists == nil && !slices.ContainsFunc(s.rows, func(row syntax.Row) bool { return s.number(row, c) != 0 }):
			c.meaning.Derived = true
			c.leaveOut("it is always 0")
		case !isMain && c.target.Name != schema.ErrorRate && (c.target.Name != reading.DecodeTime || !s.areRequests):
			c.leaveOut(lacksUnit)
		case c.target.Name == schema.OutputTPS && c.meaning.Statistic != "":
			s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("%q states no unit", c.name),
				metricPlaceholder + " " + unitPlaceholder + "  # output_tps tok/s for all requests together; request_tps." + c.meaning.Statistic + " tok/s for one; or request_rps req/s"})
		case c.target.Name == schema.OutputTPS:
			s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("%q states no unit", c.name), c.target.Name + " " + unitPlaceholder + "  # tok/s; or request_rps req/s"})
		default:
			s.doubtUnit(c, "states no unit")
		}
	}
}

func (s *sheet) doubtUnit(c *column, problem string) {
	s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("%q %s", c.name, problem),
		c.target.Name + " " + unitPlaceholder + "  # " + reading.UnitExamples(c.target.Dimension) + "; or ignore"})
}

func (s *sheet) isInDoubt(c *column) bool {
	return slices.ContainsFunc(s.doubts, func(d doubt) bool { return d.column == c })
}

// dropLesserDoubts leaves out, and does not ask about, what only adds to figures that are sure: a special case, or one more statistic.
func (s *sheet) dropLesserDoubts() {
	isSure := func(c *column) bool { return c.measures() && !s.isInDoubt(c) }
	sure := &sheet{columns: lists.Where(s.columns, isSure)}
	isLesser := func(d doubt) bool {
		c := d.column
		hasTimes := sure.of(schema.TTFT, schema.E2E) != nil || len(c.meaning.Rest) > 1
		isSpecial := (c.qualifier() != "" || !c.meaning.IsTypical()) && (c.variant == "" || lexicon.NamesSetting(c.variant) || len(c.meaning.Rest) > 2) && hasTimes && sure.hasSpeed()
		isCovered := sure.of(c.family()) != nil && c.variant == "" && c.family() != schema.OutputTPS
		return !c.mapped && c.measures() && (isSpecial || isCovered || c.family() == schema.ITL && sure.of(schema.TPOT) != nil)
	}
	lesser := lists.Where(s.doubts, isLesser)
	s.doubts = slices.DeleteFunc(s.doubts, isLesser)
	for _, d := range lesser {
		alike := []*column{d.column}
		standsIn := func(c *column) bool { return c.meaning.IsTypical() && c.family() == d.column.family() }
		if d.column.meaning.IsTypical() && d.column.measures() && sure.find(standsIn) == nil {
			alike = s.statisticsOf(d.column) // its tails are no surer
		}
		for _, c := range lists.Where(alike, func(c *column) bool { return !c.mapped }) {
			c.leaveOut(unplaced + ": " + d.problem)
		}
	}
}

// withoutDoubts returns the sheet without the columns that are in doubt.
func (s *sheet) withoutDoubts() *sheet {
	sure := *s
	sure.columns = lists.Map(s.columns, func(c *column) *column { return new(*c) })
	for _, d := range s.doubts {
		sure.columns[slices.Index(s.columns, d.column)].meaning.Derived = true
		sure.columns[slices.Index(s.columns, d.column)].leaveOut(d.problem)
	}
	sure.doubts = nil
	return &sure
}

// doubtBarePercentiles asks what times that are named only by their statistics are of, where the text speaks of first tokens alone.
func (f *file) doubtBarePercentiles(s *sheet) {
	const reach = 12
	if !s.isPrinted() || s.of(schema.TTFT) != nil || s.find((*column).isBareTime) == nil {
		return
	}
	above := strings.ToLower(strings.Join(slices.Concat(s.around, f.Doc.Lines[max(int(s.line)-reach, 0):s.line]), " "))
	if !syntax.ContainsAny(above, "ttft", "first token") || syntax.ContainsAny(above, "latenc", "e2e", "end-to-end", "response time") {
		return
	}
	for _, c := range s.byName() {
		if c.isBareTime() {
			s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("%q does not say which time it is", c.name),
				fmt.Sprintf("%s %s  # %s or %s.%s", metricPlaceholder, cmp.Or(c.target.Unit, c.unit, unitPlaceholder), c.target.Name, schema.TTFT, c.meaning.Statistic)})
		}
	}
}

// doubtUnplaced asks about a sheet whose only figures look like a benchmark's, and reports whether it has such.
func (s *sheet) doubtUnplaced() bool {
	for _, c := range s.byName() {
		if (c.looksMeasured() || c.isRatePerDevice()) && (!s.isPrinted() || !lexicon.IsSentence(c.own)) {
			s.doubtMetric(c)
		}
	}
	return len(s.doubts) > 0
}

// isRatePerDevice knows "tok/s/GPU", which is the server's throughput only if that has one.
func (c *column) isRatePerDevice() bool {
	return c.target.Kind == reading.ToNothing && !c.mapped && c.figures > 0 && c.meaning.Unit == schema.UnitTokensPerSecond && strings.HasSuffix(c.phrase, " gpu")
}

func (s *sheet) doubtMetric(c *column) {
	s.doubts = append(s.doubts, doubt{c, fmt.Sprintf("no metric is known for %q", c.name), c.openAnswer()})
}

func (c *column) openAnswer() string {
	examples := "output_tps, decode_tps or ttft_ms.p95"
	switch c.meaning.Dimension() {
	case schema.UnitMilliseconds:
		examples = "e2e_ms, ttft_ms or tpot_ms.p95"
	case syntax.PerSecond:
		examples = "output_tps, decode_tps or request_rps"
	}
	metric := metricPlaceholder
	if statistic := c.meaning.Statistic; statistic != "" && statistic != "mean" && c.meaning.Scope != "all" {
		metric += "." + statistic
		examples = "decode_tps, ttft_ms or e2e_ms"
	}
	return metric + " " + cmp.Or(c.meaning.Unit, unitPlaceholder) + "  # such as " + examples + "; or ignore"
}

// looksMeasured reports whether a column that was left out may hold a main figure.
func (c *column) looksMeasured() bool {
	m := c.meaning
	isRate := m.Dimension() == syntax.PerSecond && (m.Unit != "" || m.Subject == "throughput")
	return c.target.Kind == reading.ToNothing && !c.mapped && c.isNumeric() && c.figures > 0 && m.Exact == "" && (m.Dimension() == syntax.PerSecond || m.Dimension() == schema.UnitMilliseconds || c.reason != byName) && !strings.HasPrefix(c.reason, "it repeats") &&
		(strings.HasPrefix(c.reason, unplaced) || !m.Derived && !m.IsOfOtherWork() && m.IsTypical() &&
			(isRate || lexicon.IsOneOf(m.Subject, " ttft tpot itl latency ")))
}
