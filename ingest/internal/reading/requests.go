package reading

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// A batch gathers the requests that have the same labels into one repeat.
type batch struct {
	*Draft
	first, last float64 // milliseconds
	untimed     bool
	// stated holds, by family, the values that a schema.Request has no place for.
	stated map[string][]float64
	// empty holds the places of the requests that show no sign of a token.
	empty []int
}

type batchKey struct {
	format             *Format
	run, entry, labels string
	summary            *Draft
}

type batches struct {
	byKey    map[batchKey]*batch
	order    []*batch
	requests int
}

// AddRequest takes a draft that describes a single request.
func (r *Reader) AddRequest(d *Draft) {
	b := r.batchOf(d)
	r.batches.requests++
	request := schema.Request{Error: d.Fault}
	for _, f := range d.Figures {
		if f.Value < 0 && d.Fault == "" && f.Name != StartTime {
			r.Fail(d.line, "%s cannot be %v", f.Name, f.Value)
		}
		switch family := f.Family(); family {
		case schema.TTFT:
			request.TTFT = f.Value
		case schema.FirstAnswer:
			request.FirstAnswer = f.Value
		case schema.E2E:
			request.E2E = f.Value
		case schema.DecodeTPS:
			request.DecodeTPS = f.Value
		case schema.PrefillTPS:
			request.PrefillTPS = f.Value
		case InputLength:
			request.InputTokens = Whole(f.Value)
		case OutputLength:
			request.OutputTokens = Whole(f.Value)
		default:
			if metric, _ := schema.Lookup(family); metric.Distribution && d.Fault == "" && f.Value > 0 {
				b.stated[family] = append(b.stated[family], f.Value)
			}
		}
	}
	start := d.Value(StartTime)
	switch {
	case request.E2E > 0:
	case d.Has(DecodeTime) && request.TTFT > 0:
		request.E2E = request.TTFT + d.Value(DecodeTime)
	case d.Has(StartTime) && d.Value(EndTime) > start:
		request.E2E = d.Value(EndTime) - start
	}
	if d.Has(StartTime) {
		request.Start = start
		// A latency may count from an arrival before the start.
		b.first, b.last = min(b.first, start), max(b.last, cmp.Or(d.Value(EndTime), start+request.E2E))
	}
	mayBeEmpty := d.Format.Secondhand && !d.isVouchedFor
	switch {
	case d.Fault != "":
		request = schema.Request{Start: request.Start, Error: d.Fault}
	case (!d.Outcomes || mayBeEmpty) && !showsTokens(d, &request), mayBeEmpty && d.Has(OutputLength) && request.OutputTokens == 0:
		b.empty = append(b.empty, len(b.Requests))
		b.untimed = b.untimed || !d.Has(StartTime)
	case !d.Has(StartTime) || request.E2E == 0:
		b.untimed = true
	}
	b.Requests = append(b.Requests, request)
}

// showsTokens allows for clients that write the whole latency as the TTFT where no token came.
func showsTokens(d *Draft, request *schema.Request) bool {
	return request.TTFT > 0 && request.TTFT != request.E2E || slices.ContainsFunc(d.Figures, func(f NamedFigure) bool {
		return f.Value > 0 && !slices.Contains([]string{schema.TTFT, schema.E2E, InputLength, StartTime, EndTime, Duration}, f.Family())
	})
}

// failEmpty is for what no stated outcome covers: a request failed if it has no tokens where others count theirs, or no figure at all.
func (b *batch) failEmpty() {
	areCounted := len(b.empty) > 0 && slices.ContainsFunc(b.Requests, func(request schema.Request) bool { return request.OutputTokens > 0 })
	for _, i := range b.empty {
		if request := &b.Requests[i]; areCounted || request.E2E == 0 && request.TTFT == 0 {
			*request = schema.Request{Start: request.Start, Error: "empty"}
		} else if request.E2E == 0 {
			b.untimed = true
		}
	}
}

func (r *Reader) batchOf(d *Draft) *batch {
	key := batchKey{summary: d.Summary}
	if d.Summary == nil {
		key = batchKey{format: d.Format, run: d.Run, entry: d.Entry, labels: d.Labels.Key()}
	}
	b := r.batches.byKey[key]
	if b == nil {
		b = &batch{Draft: d.Clone(), first: math.Inf(1), stated: map[string][]float64{}}
		b.Figures, b.Fault = nil, ""
		if r.batches.byKey == nil {
			r.batches.byKey = map[batchKey]*batch{}
		}
		r.batches.byKey[key], r.batches.order = b, append(r.batches.order, b)
	}
	return b
}

// addBatch makes a repeat of some requests, or else gives their summary the figures that it lacks.
func (r *Reader) addBatch(b *batch) {
	d := b.summarize()
	if d.Summary == nil {
		r.Add(d)
		return
	}
	isCounted := d.Summary.Has(Succeeded) || d.Summary.Has(Requests)
	for _, f := range d.Figures {
		isWanted := IsMeasure(f.Name) || !isCounted && (f.Name == Succeeded || f.Name == Failed)
		if isWanted && d.Summary.findMetric(f.Name) == nil {
			d.Summary.Figures = append(d.Summary.Figures, f)
		}
	}
}

// summarize derives throughput only where every request has its place in time.
func (b *batch) summarize() *Draft {
	b.failEmpty()
	seconds := 0.0
	if !b.untimed && b.last > b.first {
		seconds = (b.last - b.first) / 1000
		b.Set(Duration, b.last-b.first)
	}
	for i := range b.Requests {
		b.Requests[i].Start = max(b.Requests[i].Start-b.first, 0) / 1000
	}
	summary := schema.Summarize(b.Requests, seconds)
	for family, values := range b.stated {
		summary.AddDistribution(family, values)
	}
	b.Adopt(&summary)
	b.Set(Succeeded, float64(summary.Succeeded))
	b.Set(TotalInput, summary.InputTokens)
	b.Set(TotalOutput, summary.OutputTokens)
	b.Drop(schema.ErrorRate)
	if b.Outcomes || summary.Failed > 0 {
		b.Set(Failed, float64(summary.Failed))
	}
	return b.Draft
}

// Adopt takes the metrics of a summary of requests that the draft does not have from its source.
func (d *Draft) Adopt(summary *schema.Repeat) {
	for name, value := range summary.Metrics {
		if !d.Has(name) {
			d.Figures = append(d.Figures, NamedFigure{name, syntax.Figure{Value: value}, summary.Details[name].Count})
		}
	}
	d.errors = summary.Errors
}
