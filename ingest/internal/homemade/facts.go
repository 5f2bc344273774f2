package homemade

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// figure is a cell in the catalogue's unit. It is zero for a column that is nil, a cell that is no number, or a unit that is not known.
func (s *sheet) figure(row syntax.Row, c *column) syntax.Figure {
	if c == nil {
		return syntax.Figure{}
	}
	f, err := syntax.ParseFigure(strings.TrimLeft(c.cell(row), "cC= "), s.mark)
	if err != nil || c.target.Kind != reading.ToFigure {
		return syntax.Figure{Value: max(f.Value, 0)}
	}
	scale, err := reading.ScaleOf(c.target, f.Unit, c.unitBeside())
	if err != nil || f.Value < 0 || c.lacksUnit() {
		return syntax.Figure{}
	}
	return syntax.Figure{Value: f.Value * scale, Resolution: f.Resolution * scale}
}

func (s *sheet) value(row syntax.Row, c *column) float64 { return s.figure(row, c).Value }

// number is a cell as it was written, in whatever unit.
func (s *sheet) number(row syntax.Row, c *column) float64 {
	f, _ := syntax.ParseFigure(c.cell(row), s.mark)
	return f.Value
}

// unitBeside is the unit that JSON states next to a field, and not in each value.
func (c *column) unitBeside() string {
	if c.withUnit > 0 {
		return ""
	}
	return c.unit
}

func (c *column) lacksUnit() bool {
	needed := c.target.Dimension == schema.UnitMilliseconds || c.target.Dimension == syntax.Memory ||
		(!c.mapped && c.target.Name == schema.OutputTPS) || (c.target.Name == schema.ErrorRate && c.largest > 1)
	return needed && !c.isClock() && c.target.Unit == "" && (c.unit == "" || c.unit == syntax.PerSecond) && c.hasNumbers() // a bare "/s" may be tokens or requests
}

func isNear(a, b, margin float64) bool { return math.Abs(a-b) <= margin }

// facts are what one row states, with times in seconds. What it does not state is 0.
type facts struct {
	row                      syntax.Row
	users, count, wall, rps  float64
	input, output, allOutput float64
	// askedOutput is only the most that a request could bring.
	askedOutput float64
	// leastOutput is what one request surely brought, even if a count is the sum over all.
	leastOutput         float64
	ttft, tpot, latency float64
	decoding            float64
	// all and each are rates of output tokens; prefill is one of input.
	all, each, prefill float64
}

func over(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}

// mostly reports whether something holds for more than three rows in four.
func mostly(evidence []facts, holds func(facts) bool) bool {
	return 4*lists.Count(evidence, holds) > 3*len(evidence)
}

func (f facts) hasSeveralUsers() bool { return f.users > 1 }

func (f facts) length() float64 { return cmp.Or(f.output, f.askedOutput) }

// replyTime is the latency that the time per token makes.
func (f facts) replyTime() float64 {
	if f.tpot*f.length() == 0 {
		return 0
	}
	return f.ttft + f.tpot*f.length()
}

func (f facts) replyTimeAfterWait() float64 {
	if f.ttft == 0 {
		return 0
	}
	return f.replyTime()
}

// wholeReply is the latency, or else a duration in which nothing counts several requests.
func (f facts) wholeReply() float64 {
	if f.latency > 0 || max(f.count, f.users) > 1 {
		return f.latency
	}
	return f.wall
}

// decodeRates are the ways that a row offers to one reply's speed after its first token.
func (f facts) decodeRates() []float64 {
	rates := []float64{over(1, f.tpot)}
	afterWait := 0.0
	if f.ttft > 0 {
		afterWait = f.wholeReply() - f.ttft
	}
	for _, seconds := range []float64{f.decoding, afterWait} {
		rates = append(rates, over(f.output, seconds), over(max(f.output-1, 0), seconds))
	}
	return rates
}

// beside returns the other columns that are about the same set-up as one column is.
func (s *sheet) beside(about *column) *sheet {
	isBeside := func(c *column) bool {
		return c != about && (c.variant == about.variant || (c.variant == "" && !c.measures()))
	}
	return &sheet{columns: lists.Where(s.columns, isBeside)}
}

// evidence returns the facts of the rows that have a value in one column, as far as the columns beside it state them.
func (s *sheet) evidence(about *column) []facts {
	others := s.beside(about)
	users, count, wall, rps := cmp.Or(others.of(schema.Concurrency), others.batch()), others.of(reading.Succeeded, reading.Requests), others.of(reading.Duration), others.of(schema.RequestRPS)
	input, output := others.of(reading.InputLength, schema.InputTokens, lexicon.BothLengths), others.of(reading.OutputLength)
	asked, allInput, allOutput := others.of(schema.OutputTokens, lexicon.BothLengths), others.of(reading.TotalInput), others.of(reading.TotalOutput)
	ttft, tpot, latency := others.of(schema.TTFT), others.of(schema.TPOT, schema.ITL), others.of(schema.E2E)
	decoding := others.of(reading.DecodeTime)
	all, each, prefill := others.certain(schema.OutputTPS), others.certain(schema.RequestTPS, schema.DecodeTPS), others.of(schema.PrefillTPS)
	if cmp.Or(output, allOutput, asked) == nil && wall != nil && about.meaning.Phase == "" && about.target.Name == schema.OutputTPS {
		allOutput = others.find(func(c *column) bool { return c.isNamed("total tokens") }) // a plain rate is made of the plain count
	}
	evidence := make([]facts, 0, len(s.sampled()))
	for _, i := range s.sampled() {
		row := s.rows[i]
		if about.lists == nil && about.filled > 0 && syntax.IsMissing(about.cell(row)) {
			continue
		}
		value := func(c *column) float64 { return s.figure(row, c).Value }
		f := facts{row: row, users: value(users), count: value(count), wall: value(wall) / 1000, input: value(input), askedOutput: value(asked),
			allOutput: value(allOutput), ttft: value(ttft) / 1000, tpot: value(tpot) / 1000, latency: value(latency) / 1000,
			decoding: value(decoding) / 1000, all: value(all), each: value(each), prefill: value(prefill)}
		f.users = cmp.Or(syntax.Finite(loadIn(about.variant)), f.users, s.statedAround(i, schema.Concurrency))
		if f.tpot < fastestToken {
			f.tpot = 0 // it is in another unit than it says
		}
		if asked == nil && (output == nil || output == about) {
			f.askedOutput = s.statedAround(i, schema.OutputTokens)
		}
		f.rps = cmp.Or(value(rps), over(f.count, f.wall))
		f.input, f.output = cmp.Or(over(value(allInput), f.count), f.input), cmp.Or(over(f.allOutput, f.count), value(output))
		if s.areRequests || f.count == 1 && f.users == 0 {
			f.users = 1
		}
		f.leastOutput = f.output / max(f.count, f.users, 1)
		if f.allOutput*f.count > 0 || (output != nil && output.meaning.Statistic != "") {
			f.leastOutput = f.output
		} else if f.output == 0 && asked != nil && !strings.Contains(asked.phrase, "max") {
			f.leastOutput = f.askedOutput
		}
		evidence = append(evidence, f)
	}
	return evidence
}

// statedAround returns a load that the text above a sheet, or a record around one of its rows, states; or 0.
func (s *sheet) statedAround(row int, label string) float64 {
	if s.origins == nil {
		number, _ := s.stated.Number(label)
		return number
	}
	return s.origins[row].load(label)
}

func (s *sheet) batch() *column {
	return s.find(func(c *column) bool {
		return c.isNamed("batch", "batch size", "bs", "bsz") && c.isCount() && c.largest <= 8*mostUsers
	}) // beyond that, it counts tokens
}

func (s *sheet) find(is func(*column) bool) *column { return lists.Find(s.columns, is) }

// certain returns a rate only if its name, or the user, says whether it is one request's.
func (s *sheet) certain(families ...string) *column {
	c := s.of(families...)
	if c == nil || (!c.mapped && c.meaning.Scope == "" && c.meaning.Exact == "" && c.meaning.Phase != "decode" && c.reason == byName) {
		return nil
	}
	return c
}

// sampled picks rows by their content, so that their order changes nothing.
func (s *sheet) sampled() []int {
	const enough = 500
	if s.sample != nil {
		return s.sample
	}
	every := len(s.rows)/enough + 1
	for i, row := range s.rows {
		sum := 0
		for _, cell := range row.Cells {
			for j := max(len(cell)-3, 0); every > 1 && j < len(cell); j++ {
				sum += int(cell[j]) * (1 + 10*(len(cell)-j))
			}
		}
		if sum%every == 0 {
			s.sample = append(s.sample, i)
		}
	}
	return s.sample
}

// statisticsOf returns a column with those that are other statistics of the same figure. What holds for one holds for all.
func (s *sheet) statisticsOf(typical *column) []*column {
	return lists.Where(s.byName(), func(c *column) bool {
		return c == typical || (!c.mapped && c.family() == typical.family() && c.differsInStatisticFrom(typical))
	})
}

// misfit is how far, as a factor, a column is from an estimate over the rows that have one. It is 0 if none has.
func (s *sheet) misfit(c *column, evidence []facts, estimate func(facts) float64) float64 {
	var logs []float64
	for _, f := range evidence {
		value := cmp.Or(s.figure(f.row, c).Value, s.number(f.row, c))
		if expected := estimate(f); value > 0 && expected > 0 {
			logs = append(logs, math.Abs(math.Log(value/expected)))
		}
	}
	if len(logs) == 0 {
		return 0
	}
	// Most rows must fit, but one that went wrong may not.
	slices.Sort(logs)
	return math.Exp(logs[len(logs)*3/4])
}

func fits(misfit, within float64) bool { return misfit > 0 && misfit <= within }

// rounding is the misfit that an exact identity between some columns may show, for the digits that were not written.
func (s *sheet) rounding(columns ...*column) float64 {
	misfit := 1.0001
	for _, c := range columns {
		misfit += lists.Max(s.sampled(), func(i int) float64 {
			figure := s.figure(s.rows[i], c)
			return over(figure.Resolution, figure.Value)
		})
	}
	return min(misfit, 1.02)
}
