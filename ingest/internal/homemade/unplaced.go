package homemade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// noteUnplaced is the last step. Whichever step passed it by, what may be a speed or a latency and is no part
// of the results is told. None of this fails a gate, since notes and logs are full of such numbers.
func (f *file) noteUnplaced() {
	if f.Err != nil || (!f.Found() && (len(f.sheets) > 0 || f.Refusal != nil)) {
		return
	}
	if f.Found() {
		f.noteUnreadSheets()
	}
	f.noteUnplacedInText()
}

func (f *file) noteUnreadSheets() {
	if line := f.Doc.FirstHeadlessRow; line > 0 && !f.HasClaimed(line) {
		f.LeaveOut(schema.Unread, line, "this row has figures, but no header above it")
	}
	kinds, names := map[string]bool{}, map[string]bool{}
	for _, s := range f.sheets {
		for _, c := range lists.Where(s.columns, (*column).measures) {
			kinds[c.kind()], names[c.own] = true, true
		}
	}
	for _, s := range lists.Distinct(slices.Concat(f.unknown, f.sheetsOfShapes())) {
		switch {
		case s.isSummedUp:
			if !s.areRequests && len(s.rows) > 0 {
				f.LeaveOut(schema.PassedOver, s.line, "left out %s, since a summary and its parts count once", wording.Count(len(s.rows), "record"))
			}
			f.noteColumns(s, func(c *column) bool {
				return c.measures() && !kinds[c.kind()] || c.listsTimes() && !kinds[schema.E2E]
			})
		case !slices.Contains(f.sheets, s):
			isOpen := len(f.sheets) > 0 && (s.table == nil || !s.isOfOtherFigures())
			f.noteColumns(s, func(c *column) bool {
				isReadElsewhere := c.target.Name == reading.Duration && len(c.outer) > 0 && names[c.own]
				isUnreadable := reading.IsMeasure(c.target.Name) && c.hasNumbers()
				return c.measures() || isUnreadable || c.isLost() || c.listsTimes() || isReadElsewhere || isOpen && s.mayBeMain(c) && (c.index > 0 || !s.isPrinted())
			})
		}
	}
}

// listsTimes reports whether several records each have a time, which may be a reply's.
func (c *column) listsTimes() bool {
	return c.target.Name == reading.Duration && c.figures > 1 && c.fractional
}

// isOfOtherFigures reports whether the nearest heading says that a table is of memory, cost or quality.
func (s *sheet) isOfOtherFigures() bool { return len(s.around) > 0 && namesOtherFigures(s.around[0]) }

func namesOtherFigures(heading string) bool {
	return lexicon.AnyIsOneOf(syntax.WordsOf(heading), lexicon.OtherFigureWords) && !syntax.NamesMetric(heading)
}

func (f *file) noteColumns(s *sheet, isLost func(*column) bool) {
	const mostNames = 6
	lost := lists.Where(s.byName(), isLost)
	f.losses = append(f.losses, lost...)
	names := lists.Map(lost, func(c *column) string { return c.name })
	if len(names) > mostNames {
		f.LeaveOut(schema.OddValue, s.line, "left out the figures under %q and %d more; %s", names[:mostNames], len(names)-mostNames, explainOffers)
	} else if len(names) > 0 {
		f.LeaveOut(schema.OddValue, s.line, "left out the figures under %q; %s", names, explainOffers)
	}
}

const explainOffers = "convert --explain offers a mapping for them"

// mayBeMain is the widest net: it takes any numbers that were left out, unless something shows them to be no speed and no latency.
func (s *sheet) mayBeMain(c *column) bool {
	m := c.meaning
	isOpen := c.target.Kind == reading.ToNothing && !c.mapped && !c.isSetting && !strings.HasPrefix(c.reason, "it repeats") && m.Exact == "" && !m.IsOfOtherWork()
	if !isOpen || !c.hasNumbers() || c.isOfOtherQuantity() {
		return false
	}
	if len(c.outer) > 0 && c.own != "" && (loadIn(c.own) != "" && c.fractional || lexicon.IsOneOf(c.outer[0], " prefill decode ") && syntax.IsDigit(c.own[0])) {
		return true // a figure for each load or length
	}
	if m.IsPlain() && m.Dimension() == "" && !m.OfTokens && lexicon.IsOneOf(m.Phase, " prefill decode ") && s.hasSpeed() {
		return true // it is the other phase
	}
	if m.Derived {
		return m.IsSpeedOrLatency() && lexicon.AnyIsOneOf(strings.Fields(c.phrase), " worst gap ")
	}
	if unit := lexicon.Parse(cmp.Or(m.Unit, c.unit)).Dimension(); unit != "" {
		return unit == syntax.PerSecond || unit == schema.UnitMilliseconds && m.Statistic != ""
	}
	if s.isPrinted() && !s.measures() {
		return c.largest > 1 && c.figures > 1 || c.holdsRanges() || c.holdsParts() || s.isUnderMetric()
	}
	// Counts are whole, and shares small.
	isMeasured := c.fractional && c.largest > 1 || c.lists != nil && strings.Contains(c.firstList().Text, ".") || c.holdsRanges()
	return isMeasured && (s.table != nil || !slices.ContainsFunc(s.around, lexicon.NamesOtherQuantity))
}

// isUnderMetric reports whether a table's caption says that its cells are speeds or latencies, in whatever form.
func (s *sheet) isUnderMetric() bool {
	return s.isPrinted() && len(s.around) > 0 && syntax.NamesMetric(s.around[0]) && !lexicon.IsSentence(s.around[0])
}

func (c *column) isOfOtherQuantity() bool {
	isCount := c.meaning.OfTokens && c.meaning.Dimension() == "" || c.isRound()
	isSetting := lexicon.NamesSetting(c.own) && !c.hasFineValues() && !strings.Contains(c.own, "=") // "TP=2" names a set-up
	return isCount || isSetting || c.holdsClocks() || c.figures == 0 && !c.holdsParts() && c.isDecorated() || lexicon.NamesOtherQuantity(c.name) || reading.IsIncidental(c.own)
}

// holdsParts knows cells such as "127 / 74", which are no fractions of a count.
func (c *column) holdsParts() bool {
	return strings.Contains(c.sample, " / ") && len(partsOf(c.sample)) > 1 && c.hasNumbers()
}

// mayBeLatency reports whether a time that is kept as the run's duration may as well be one reply's, since nothing counts several.
func (s *sheet) mayBeLatency(c *column) bool {
	isTime := !c.mapped && c.figures > 0 && !s.areRequests && !s.hasOwnRequests && c == s.of(reading.Duration, reading.DecodeTime)
	return isTime && s.batch() == nil && (c.target.Name == reading.Duration || s.of(schema.TPOT) == nil) && s.of(schema.E2E, schema.Concurrency, schema.RequestRPS, reading.Requests, reading.Succeeded, reading.TotalOutput, reading.Executions) == nil
}

// holdsClocks knows dates, and the seconds since 1970.
func (c *column) holdsClocks() bool {
	return c.largest > 1e9 && c.largest < 3e9 && c.meaning.Unit != "ns" || c.figures == 0 && syntax.FormatTime(c.sample) != ""
}

func (c *column) holdsRanges() bool { return syntax.IsRange(c.sample) }

func (c *column) firstList() *syntax.Node {
	return c.lists[slices.Min(slices.Collect(maps.Keys(c.lists)))]
}

// holdsBins reports whether a list has a value for each stretch of time, of which many saw no request end.
func (c *column) holdsBins() bool {
	const fewest = 5
	values := c.firstList().Numbers()
	return len(values) >= fewest && 3*lists.Count(values, func(value float64) bool { return value == 0 }) > len(values)
}

// isLost is wider than looksMeasured: it also takes lists, cells that hold more than a number, and names that are only partly understood.
func (c *column) isLost() bool {
	m := c.meaning
	if c.target.Kind != reading.ToNothing || c.mapped || !c.hasNumbers() && !strings.HasPrefix(c.sample, "{") || strings.HasPrefix(c.reason, "it repeats") {
		return false
	}
	if c.holdsClocks() {
		return false
	}
	if c.looksMeasured() || c.isUnplacedSpeed() {
		return true
	}
	if m.Derived || m.IsOfOtherWork() || m.Statistic == "min" || m.Statistic == "max" {
		return false
	}
	_, unit := syntax.CutNumber(c.sample)
	isTime := m.Dimension() == schema.UnitMilliseconds && len(m.Rest) > 0 && (c.fractional || m.Statistic != "" || m.Phase != "") && (c.reason == "" || c.reason == byName) &&
		(m.Statistic != "" || m.Unit != "" && !reading.IsIncidental(c.name))
	return isTime || c.reason == lacksUnit || m.IsSpeedOrLatency() || lexicon.Parse(unit).IsSpeedOrLatency()
}

func (s *sheet) hasSpeed() bool {
	return s.find(func(c *column) bool { return c.measures() && strings.HasSuffix(c.target.Dimension, syntax.PerSecond) }) != nil
}

// isUnplacedSpeed knows the names that are surely of a speed, or of a phase, and still give no metric: "Decode", "best tok/s", "tokens/min".
func (c *column) isUnplacedSpeed() bool {
	m, words := c.meaning, strings.Fields(c.phrase)
	isBare := !m.Derived && !m.IsOfOtherWork() && len(m.Rest) <= 1 && m.Unit == "" && m.Exact == "" && !m.OfTokens && (c.fractional || c.holdsParts() || c.isNamed("prefill", "decode") && !c.looksSet() && !c.isLadder())
	return (isBare && (slices.Contains(words, "speed") || m.Scope != "" || lexicon.IsOneOf(m.Phase, " prefill decode generation "))) ||
		(m.Dimension() == syntax.PerSecond && !m.IsOfOtherWork() && lexicon.AnyIsOneOf(words, " best peak gpu est estimated ")) ||
		lexicon.AnyIsOneOf(words, " tpm tgs ") || syntax.ContainsAny(c.phrase, "ns / op", "tokens / min", "tokens per min", "tok / min")
}
