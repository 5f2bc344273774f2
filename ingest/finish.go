package ingest

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/tokgate/tokgate/schema"
)

// finish turns the drafts into settled results.
func (r *reader) finish() (*File, error) {
	for _, b := range r.batches.order {
		r.add(b.summarize())
	}
	if r.err != nil {
		return nil, r.err
	}
	if !r.found() {
		return nil, cmp.Or(r.refusal, fmt.Errorf("%w in a format that tokgate knows", ErrNoResult))
	}
	for _, f := range formats() {
		if f.after != nil {
			f.after(slices.DeleteFunc(slices.Clone(r.drafts), func(d *draft) bool { return d.format != f }))
		}
	}
	parts := r.stored
	if len(r.drafts) > 0 {
		fresh, err := r.assemble()
		if err != nil {
			return nil, err
		}
		parts = append(parts, fresh)
	}
	for _, part := range r.stored {
		if err := relabel(part.Points, r.options.Labels); err != nil {
			return nil, err
		}
	}
	if r.file.Results = parts[0]; len(parts) > 1 || len(r.drafts) > 1 {
		r.file.Results, r.file.duplicates = schema.Merge(parts...)
	}
	return r.file, nil
}

// assemble returns a point for each draft.
func (r *reader) assemble() (*schema.Results, error) {
	slices.SortStableFunc(r.drafts, func(a, b *draft) int { return cmp.Compare(a.line, b.line) })
	results := &schema.Results{Points: make([]schema.Point, len(r.drafts))}
	for i, d := range r.drafts {
		d.labelEntry()
		point := schema.Point{Labels: d.labels, Definitions: d.definitions, Repeats: []schema.Repeat{d.repeat()}}
		results.Points[i] = point
		if err := (&schema.Results{Points: results.Points[i : i+1]}).Settle(); err != nil {
			return nil, errorAt(d.line, "%w", cmp.Or(errors.Unwrap(err), err))
		}
	}
	r.identifyRuns(results)
	if err := relabel(results.Points, r.options.Labels); err != nil {
		return nil, err
	}
	for i, d := range r.drafts {
		d.labelRequests(&results.Points[i])
	}
	if len(r.drafts) > 1 {
		r.numberBlocks(results.Points)
		numberRounds(results.Points)
	}
	return results, nil
}

// labelEntry keeps apart the records that a wrapper keeps under different keys, unless a label already says the same.
func (d *draft) labelEntry() {
	for _, value := range d.labels {
		if schema.Fold(value) == schema.Fold(d.entry) {
			return
		}
	}
	d.setLabel("entry", d.entry)
}

// labelRequests makes the request count the load where nothing else caps it.
func (d *draft) labelRequests(point *schema.Point) {
	concurrency := point.Labels[schema.Concurrency]
	capped := point.Labels[schema.Rate] != "" || (concurrency != "" && concurrency != schema.Unlimited)
	count := point.Repeats[0].Succeeded + point.Repeats[0].Failed
	if d.format.countsAsLoad && !capped && count > 0 && point.Labels[schema.Requests] == "" && (d.requests == nil || d.format.runEach) {
		point.Labels[schema.Requests] = strconv.Itoa(count)
	}
}

// identifyRuns names each run after its figures, so that it has one name however its file was saved.
func (r *reader) identifyRuns(results *schema.Results) {
	type key struct {
		format     *format
		run, entry string
	}
	places := map[key]int{}
	var sums []hash.Hash
	var scratch []byte
	for i, d := range r.drafts {
		place, known := places[key{d.format, d.run, d.entry}]
		if !known {
			place, places[key{d.format, d.run, d.entry}] = len(sums), len(sums)
			sums, results.Runs = append(sums, sha256.New()), append(results.Runs, r.runOf(d))
		}
		run := &results.Runs[place]
		run.Incomplete = run.Incomplete || d.incomplete
		metrics := results.Points[i].Repeats[0].Metrics
		scratch = append(append(scratch[:0], d.labels.Key()...), d.context[schema.ContextTime]...)
		for _, name := range slices.Sorted(maps.Keys(metrics)) {
			scratch = binary.BigEndian.AppendUint64(append(scratch, name...), math.Float64bits(metrics[name]))
		}
		sums[place].Write(scratch)
	}
	for place, sum := range sums {
		results.Runs[place].ID = hex.EncodeToString(sum.Sum(nil)[:8])
	}
	for i, d := range r.drafts {
		results.Points[i].Repeats[0].Run = results.Runs[places[key{d.format, d.run, d.entry}]].ID
	}
}

func (r *reader) runOf(d *draft) schema.Run {
	context := map[string]string{schema.ContextFormat: d.format.name, schema.ContextSource: r.file.Name}
	if d.format.tool != "" {
		context[schema.ContextTool] = d.format.tool
	}
	maps.Copy(context, d.context)
	return schema.Run{Context: context}
}

// relabel refuses a label that would pool points which the file tells apart.
func relabel(points []schema.Point, labels schema.Labels) error {
	for _, name := range labels.Names() {
		if values := (&schema.Results{Points: points}).LabelValues(name); len(values) > 1 {
			return fmt.Errorf("cannot be given %s=%s: its points differ in %s already (%s and %s)", name, labels[name], name, values[0], values[1])
		}
		for i := range points {
			points[i].Labels[name] = labels[name]
			if name == schema.Rate && isInfinite(labels[name]) {
				delete(points[i].Labels, name)
			}
		}
	}
	return nil
}

// numberBlocks keeps apart the otherwise equal points that were printed separately:
// the text around them, which is not read, may well say what changed.
func (r *reader) numberBlocks(points []schema.Point) {
	type class struct {
		length  float64
		members []int
	}
	classes := map[string][]*class{}
	for i, d := range r.drafts {
		if d.block == nil && d.table == nil {
			continue
		}
		key, length := points[i].Labels.Key(), points[i].Repeats[0].MeanInputTokens()
		at := slices.IndexFunc(classes[key], func(c *class) bool { return schema.SameWork(c.length, length) })
		if at < 0 {
			at, classes[key] = len(classes[key]), append(classes[key], &class{length: length})
		}
		classes[key][at].members = append(classes[key][at].members, i)
	}
	for _, alike := range classes {
		for _, c := range alike {
			numbers := make([]int, len(c.members))
			for j := 1; j < len(numbers); j++ {
				if numbers[j] = numbers[j-1]; r.drafts[c.members[j]].printedApartFrom(r.drafts[c.members[j-1]]) {
					numbers[j]++
				}
			}
			for j, member := range c.members {
				if numbers[len(numbers)-1] > 0 {
					points[member].Labels[schema.Block] = strconv.Itoa(numbers[j] + 1)
				}
			}
		}
	}
}

// printedApartFrom is false for the rows of one table, and for CSV that was appended to.
func (d *draft) printedApartFrom(other *draft) bool {
	return d.block != nil || (d.table != other.table && !d.table.isDelimited())
}

// numberRounds counts the passes that a run made over each point.
func numberRounds(points []schema.Point) {
	passes := make(map[string][]*schema.Repeat, len(points))
	for i := range points {
		key := points[i].Repeats[0].Run + points[i].Labels.Key()
		passes[key] = append(passes[key], &points[i].Repeats[0])
	}
	for _, repeats := range passes {
		for i := 0; len(repeats) > 1 && i < len(repeats); i++ {
			repeats[i].Round = i + 1
		}
	}
}
