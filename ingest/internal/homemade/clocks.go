package homemade

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// mayBeFirstTokenClock is true of "first_token_time" and "first_token_at", which may say when it came and not how long it took.
func (c *column) mayBeFirstTokenClock() bool {
	isOpen := c.target.Name == schema.TTFT || c.target.Kind == reading.ToNothing && !c.mapped
	return isOpen && c.filled > 0 && c.lists == nil && c.ownMeaning.Subject == "ttft" && !syntax.ContainsAny(c.phrase, "ttf", "ftl", "to ", "lat", "delay", "wait")
}

// settleFirstTokenClock counts the wait from the start, where the first token's time lies between the start and the end in every row.
func (s *sheet) settleFirstTokenClock() {
	c := s.find((*column).mayBeFirstTokenClock)
	if c == nil {
		return
	}
	start := s.clock(reading.StartTime)
	waits := s.waitsSince(start, c)
	if waits == nil {
		if unit, _ := syntax.LookupUnit(c.target.Unit); c.largest > 1e9 && !c.mapped && (unit.Scale == 0 || unit.Scale >= 1) {
			c.leaveOut(unplaced + ": it is a clock, and no start stands beside it")
		}
		return
	}
	for i, wait := range waits {
		setCell(&s.rows[i], c.index, wait)
	}
	c.largest = 0
	s.resurvey()
	c.become(reading.FigureTarget(schema.TTFT, c.target.Unit), fmt.Sprintf("it is a clock, so the wait counts from %q", start.name))
}

// clock also finds a column of dates, which has no target yet.
func (s *sheet) clock(name string) *column {
	return s.find(func(c *column) bool {
		return c.filled > 0 && (c.target.Name == name || c.meaning.Exact == name && !c.mapped)
	})
}

// waitsSince returns a cell for each row, or nil if the column is no clock like the start's.
func (s *sheet) waitsSince(start, first *column) []string {
	if start == nil || start.meaning.Unit != first.meaning.Unit {
		return nil
	}
	read, unit := func(text string) (float64, error) {
		figure, err := syntax.ParseFigure(text, s.mark)
		return figure.Value, err
	}, ""
	if _, err := syntax.ParseInstant(start.sample); err == nil {
		read, unit = syntax.ParseInstant, " ms"
	}
	end, waits := s.clock(reading.EndTime), make([]string, len(s.rows))
	var cames, since []float64
	startsLate := false
	for i, row := range s.rows {
		began, startErr := read(start.cell(row))
		came, firstErr := read(first.cell(row))
		if startErr != nil || firstErr != nil || came <= 0 {
			continue // no token came
		}
		if end != nil {
			if ended, err := read(end.cell(row)); err == nil && ended > 0 && came > ended {
				return nil
			}
		}
		if came < began {
			return nil
		}
		cames, since = append(cames, came), append(since, came-began)
		startsLate = startsLate || began > came-began
		waits[i] = s.written(math.Round((came-began)*1e6)/1e6) + unit
	}
	// In a burst, a wait also passes its start. A clock then shows by an end, by its name, or by rising with the starts.
	isClock := startsLate || end != nil || lexicon.AnyIsOneOf(strings.Fields(first.phrase), " at ts timestamp ")
	if len(since) == 0 || !isClock && widthOf(since) >= widthOf(cames)/2 {
		return nil
	}
	return waits
}

func widthOf(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

// proveClocks gives a request's start and end the unit in which the time between them is its latency.
func (s *sheet) proveClocks() {
	isBare := func(quantity string) func(*column) bool {
		return func(c *column) bool {
			return (c.target.Name == quantity || c.meaning.Exact == quantity) && c.target.Unit == "" && !c.mapped && c.isNumeric()
		}
	}
	start, end, latency := s.find(isBare(reading.StartTime)), s.find(isBare(reading.EndTime)), s.of(schema.E2E)
	if start == nil || end == nil || latency == nil || latency.lacksUnit() {
		return
	}
	evidence := s.evidence(latency)
	for _, unit := range []string{"s", "ms", "us", "ns"} {
		known, _ := syntax.LookupUnit(unit)
		between := func(f facts) float64 { return (s.number(f.row, end) - s.number(f.row, start)) * known.Scale }
		if fits(s.misfit(latency, evidence, between), 1.05) {
			const reason = "only in this unit is the time from start to end the latency"
			start.become(reading.FigureTarget(reading.StartTime, unit), reason)
			end.become(reading.FigureTarget(reading.EndTime, unit), reason)
		}
	}
}
