package ingest

import (
	"math"

	"github.com/tokgate/tokgate/schema"
)

// A batch gathers the requests that have the same labels into one repeat.
type batch struct {
	*draft
	first, last float64 // milliseconds
	untimed     bool
	// stated holds, by family, the values that a schema.Request has no place for.
	stated map[string][]float64
}

type batchKey struct {
	format             *format
	run, entry, labels string
}

type batches struct {
	byKey map[batchKey]*batch
	order []*batch
}

// addRequest takes a draft that describes a single request.
func (r *reader) addRequest(d *draft) {
	b := r.batchOf(d)
	request := schema.Request{Error: d.fault}
	for _, f := range d.figures {
		if f.value < 0 && d.fault == "" && f.name != startTime {
			r.fail(d.line, "%s cannot be %v", f.name, f.value)
		}
		switch family := f.family(); family {
		case schema.TTFT:
			request.TTFT = f.value
		case schema.FirstAnswer:
			request.FirstAnswer = f.value
		case schema.E2E:
			request.E2E = f.value
		case schema.DecodeTPS:
			request.DecodeTPS = f.value
		case schema.PrefillTPS:
			request.PrefillTPS = f.value
		case inputLength:
			request.InputTokens = whole(f.value)
		case outputLength:
			request.OutputTokens = whole(f.value)
		default:
			if metric, _ := schema.Lookup(family); metric.Distribution && d.fault == "" && f.value > 0 {
				b.stated[family] = append(b.stated[family], f.value)
			}
		}
	}
	start := d.value(startTime)
	switch {
	case request.E2E > 0:
	case d.has(decodeTime) && request.TTFT > 0:
		request.E2E = request.TTFT + d.value(decodeTime)
	case d.has(startTime) && d.value(endTime) > start:
		request.E2E = d.value(endTime) - start
	}
	if d.has(startTime) {
		request.Start = start
		b.first, b.last = min(b.first, start), max(b.last, start+request.E2E, d.value(endTime))
	}
	if d.fault != "" {
		request = schema.Request{Start: request.Start, Error: d.fault}
	} else if !d.has(startTime) || request.E2E == 0 {
		b.untimed = true
	}
	b.requests = append(b.requests, request)
}

func (r *reader) batchOf(d *draft) *batch {
	key := batchKey{d.format, d.run, d.entry, d.labels.Key()}
	b := r.batches.byKey[key]
	if b == nil {
		b = &batch{draft: d.clone(), first: math.Inf(1), stated: map[string][]float64{}}
		b.figures, b.fault = nil, ""
		if r.batches.byKey == nil {
			r.batches.byKey = map[batchKey]*batch{}
		}
		r.batches.byKey[key], r.batches.order = b, append(r.batches.order, b)
	}
	return b
}

// summarize derives throughput only where every request has its place in time.
func (b *batch) summarize() *draft {
	seconds := 0.0
	if !b.untimed && b.last > b.first {
		seconds = (b.last - b.first) / 1000
		b.set(duration, b.last-b.first)
	}
	for i := range b.requests {
		b.requests[i].Start = max(b.requests[i].Start-b.first, 0) / 1000
	}
	summary := schema.Summarize(b.requests, seconds)
	for family, values := range b.stated {
		summary.AddDistribution(family, values)
	}
	b.adopt(&summary)
	b.set(succeeded, float64(summary.Succeeded))
	b.set(totalInput, summary.InputTokens)
	b.set(totalOutput, summary.OutputTokens)
	if b.drop(schema.ErrorRate); b.outcomes || summary.Failed > 0 {
		b.set(failed, float64(summary.Failed))
	}
	return b.draft
}

// adopt takes the metrics of a summary of requests that the draft does not have from its source.
func (d *draft) adopt(summary *schema.Repeat) {
	for name, value := range summary.Metrics {
		if !d.has(name) {
			d.figures = append(d.figures, namedFigure{name, figure{value: value}, summary.Details[name].Count})
		}
	}
	d.errors = summary.Errors
}
