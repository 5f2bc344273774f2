package reading

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/points"
	"github.com/tokgate/tokgate/schema"
)

// Finish turns the drafts into settled results.
func (r *Reader) Finish() (*points.Source, error) {
	for _, b := range r.batches.order {
		r.addBatch(b)
	}
	if r.Err != nil {
		return nil, r.Err
	}
	if !r.Found() && r.Refusal == nil && len(r.Doc.Values) > 0 && len(r.Doc.Lines) == 0 && StatesError(&r.Doc.Values[0]) {
		return nil, fmt.Errorf("%w: %w", syntax.ErrNoResult, ErrCrashed)
	}
	if !r.Found() {
		return nil, cmp.Or(r.Refusal, fmt.Errorf("%w in a format that tokgate knows", syntax.ErrNoResult))
	}
	if err := r.checkAnythingRead(); err != nil {
		return nil, err
	}
	for _, f := range r.Formats {
		if f.After == nil {
			continue
		}
		if own := lists.Where(r.drafts, func(d *Draft) bool { return d.Format == f }); len(own) > 0 {
			f.After(own)
		}
	}
	source := &points.Source{}
	source.Results = &schema.Results{LeftOut: r.leftOut}
	if len(r.drafts) > 0 {
		if err := r.assemble(source); err != nil {
			return nil, err
		}
	}
	for _, part := range r.stored {
		if err := relabel(part.Points, r.Labels); err != nil {
			return nil, err
		}
		source.Results.Runs = append(source.Results.Runs, part.Runs...)
		source.Results.Points = append(source.Results.Points, part.Points...)
		source.Results.LeftOut = append(source.Results.LeftOut, part.LeftOut...)
		if source.Records != nil {
			source.Records = append(source.Records, make([]points.Record, len(part.Points))...)
		}
	}
	return source, nil
}

// checkAnythingRead refuses a file in which every figure was odd: that is more likely a misreading than a failed run.
func (r *Reader) checkAnythingRead() error {
	first := slices.IndexFunc(r.leftOut, func(omission schema.Omission) bool { return omission.Kind == schema.OddValue })
	if first < 0 || len(r.stored) > 0 || slices.ContainsFunc(r.drafts, func(d *Draft) bool { return d.Fault != unreadableFigures }) {
		return nil
	}
	return syntax.ErrorAt(int32(r.leftOut[first].Line), "%s", r.leftOut[first].Reason)
}

// assemble makes a point of each draft.
func (r *Reader) assemble(source *points.Source) error {
	slices.SortStableFunc(r.drafts, func(a, b *Draft) int { return cmp.Compare(a.line, b.line) })
	results, repeats := source.Results, make([]schema.Repeat, len(r.drafts))
	results.Points, source.Records = make([]schema.Point, len(r.drafts)), make([]points.Record, len(r.drafts))
	r.noteTitles()
	r.labelSections()
	passage, entriesSayMore := 0, slices.ContainsFunc(r.drafts, (*Draft).hasOwnEntry)
	for i, d := range r.drafts {
		if d.Entry != "" && entriesSayMore {
			d.SetLabel("entry", d.Entry)
		}
		repeats[i] = d.repeat()
		d.markCap(&repeats[i])
		key := r.Memory.settleLabels(d, i)
		if err := repeats[i].Settle(); err != nil {
			return syntax.ErrorAt(d.line, "%w", err)
		}
		results.Points[i] = schema.Point{Labels: d.Labels, Definitions: d.definitions, Repeats: repeats[i : i+1 : i+1]}
		source.Records[i] = points.Record{Key: key, Settings: d.Settings, Titles: d.titles, Total: d.Total, Secondhand: d.Format.Secondhand}
		// CSV that was appended to is one table.
		if d.Block != nil || (d.Table != nil && !d.Table.IsDelimited()) {
			if i == 0 || d.Block != r.drafts[i-1].Block || d.Table != r.drafts[i-1].Table {
				passage++
			}
			source.Records[i].Passage = passage
		}
		if d.Defaults != nil {
			source.Defaults = d.Defaults
		}
	}
	r.identifyRuns(results, source.Records)
	if err := relabel(results.Points, r.Labels); err != nil {
		return err
	}
	for i, d := range r.drafts {
		labelled := d.labelRequests(&results.Points[i])
		if labelled || len(r.Labels) > 0 {
			source.Records[i].Key = "" // The labels have changed since.
		}
	}
	return nil
}

// markCap marks a home-made file's output length as a cap if the replies were clearly shorter.
func (d *Draft) markCap(repeat *schema.Repeat) {
	const clearly = 0.8
	length, measured := d.Labels[schema.OutputTokens], cmp.Or(repeat.MeanOutputTokens(), d.Value(OutputLength))
	if d.Format.Secondhand && measured > 0 && syntax.IsShortNumber(length) && measured < clearly*syntax.Finite(length) {
		d.Labels = maps.Clone(d.Labels) // other drafts may share them
		d.Labels[schema.OutputTokens] = schema.CapMark + length
	}
}

// noteTitles keeps apart the JSON records of one file that the user has titled differently.
func (r *Reader) noteTitles() {
	titleOf := func(d *Draft) string { return d.Context[schema.ContextTitle] }
	if !slices.ContainsFunc(r.drafts, func(d *Draft) bool { return titleOf(d) != titleOf(r.drafts[0]) }) {
		return
	}
	for _, d := range r.drafts {
		if d.Block == nil && d.Table == nil && len(d.titles) == 0 {
			d.NoteName(schema.ContextTitle, titleOf(d))
		}
	}
}

// labelSections names a tool's printouts by their headings, where only those tell some of them apart.
func (r *Reader) labelSections() {
	printed := lists.Where(r.drafts, func(d *Draft) bool {
		return !d.Format.Secondhand && (d.Block != nil || d.Table != nil && !d.Table.IsDelimited())
	})
	if len(printed) < 2 || printed[0].Block == printed[len(printed)-1].Block && printed[0].Table == printed[len(printed)-1].Table {
		return
	}
	headings, firsts, clash := make([]string, len(printed)), map[string]string{}, false
	for i, d := range printed {
		above := r.Doc.SectionAt(d.line)
		if d.Table != nil { // a block has banners of its own
			above = r.Doc.HeadingsAt(d.line)
		}
		if len(above) == 0 {
			return
		}
		headings[i], _, _ = strings.Cut(above[0], " (") // a remark may differ from run to run
		key, name := d.Labels.Key(), "under "+filename.WithoutCounters(headings[i])
		firsts[key] = cmp.Or(firsts[key], name)
		clash = clash || firsts[key] != name
	}
	for i := 0; clash && i < len(printed); i++ {
		printed[i].SetLabel("section", headings[i])
	}
}

// hasOwnEntry reports whether a wrapper keeps the record under a key that none of its labels states.
func (d *Draft) hasOwnEntry() bool {
	if d.Entry == "" {
		return false
	}
	for _, value := range d.Labels {
		if schema.Fold(value) == schema.Fold(d.Entry) {
			return false
		}
	}
	return true
}

// labelRequests makes the request count the load where nothing else caps it, and reports whether it did.
func (d *Draft) labelRequests(point *schema.Point) bool {
	count := point.Repeats[0].Succeeded + point.Repeats[0].Failed
	if !d.Format.CountsAsLoad || count <= 0 || (d.Requests != nil && !d.Format.RunEach) {
		return false
	}
	concurrency := point.Labels[schema.Concurrency]
	capped := point.Labels[schema.Rate] != "" || (concurrency != "" && concurrency != schema.Unlimited)
	if capped || point.Labels[schema.Requests] != "" {
		return false
	}
	point.Labels = maps.Clone(point.Labels) // other files' points may share them
	point.Labels[schema.Requests] = strconv.Itoa(count)
	return true
}

// identifyRuns names each run after its figures, so that it has one name however its file was saved.
func (r *Reader) identifyRuns(results *schema.Results, records []points.Record) {
	type key struct {
		format     *Format
		run, entry string
	}
	places := map[key]int{}
	var sums []hash.Hash
	var scratch []byte
	var names []string
	runs := make([]int, len(r.drafts))
	for i, d := range r.drafts {
		place, known := places[key{d.Format, d.Run, d.Entry}]
		if !known {
			place, places[key{d.Format, d.Run, d.Entry}] = len(sums), len(sums)
			sums, results.Runs = append(sums, sha256.New()), append(results.Runs, r.runOf(d))
		}
		runs[i] = place
		run := &results.Runs[place]
		run.Incomplete = run.Incomplete || d.Incomplete
		metrics := results.Points[i].Repeats[0].Metrics
		scratch = append(append(scratch[:0], records[i].Key...), d.Context[schema.ContextTime]...)
		// Most records have the metrics of the one before, so their names need no sorting.
		written, isWhole := appendMetrics(scratch, metrics, names)
		if !isWhole {
			names = slices.Sorted(maps.Keys(metrics))
			written, _ = appendMetrics(scratch, metrics, names)
		}
		sums[place].Write(written)
		scratch = written
	}
	for place, sum := range sums {
		results.Runs[place].ID = hex.EncodeToString(sum.Sum(nil)[:8])
	}
	for i, place := range runs {
		results.Points[i].Repeats[0].Run = results.Runs[place].ID
	}
}

// appendMetrics writes the named metrics, and reports whether those are exactly the ones that there are.
func appendMetrics(to []byte, metrics map[string]float64, names []string) (_ []byte, isWhole bool) {
	isWhole = len(names) == len(metrics)
	for _, name := range names {
		value, ok := metrics[name]
		isWhole = isWhole && ok
		to = binary.BigEndian.AppendUint64(append(to, name...), math.Float64bits(value))
	}
	return to, isWhole
}

func (r *Reader) runOf(d *Draft) schema.Run {
	context := map[string]string{schema.ContextFormat: d.Format.Name, schema.ContextSource: r.Name}
	if d.Format.Tool != "" {
		context[schema.ContextTool] = d.Format.Tool
	}
	maps.Copy(context, d.Context)
	return schema.Run{Context: context, Declared: d.Declared}
}

// relabel refuses a label that would pool points which the file tells apart.
func relabel(points []schema.Point, labels schema.Labels) error {
	given := map[string]schema.Origin{}
	for name := range labels {
		given[name] = schema.Given
	}
	for i := 0; len(labels) > 0 && i < len(points); i++ {
		points[i].Labels = maps.Clone(points[i].Labels) // other points may share them
		if points[i].Origins == nil {
			points[i].Origins = given
		} else {
			maps.Copy(points[i].Origins, given)
		}
	}
	for _, name := range labels.Names() {
		if values := (&schema.Results{Points: points}).LabelValues(name); len(values) > 1 {
			return fmt.Errorf("cannot be given %s=%s: its points differ in %s already (%s and %s)", name, labels[name], name, values[0], values[1])
		}
		for i := range points {
			points[i].Labels[name] = labels[name]
			if name == schema.Rate && syntax.IsInfinite(labels[name]) {
				delete(points[i].Labels, name)
			}
		}
	}
	return nil
}

// AddStored takes results that tokgate itself wrote.
func (r *Reader) AddStored(results *schema.Results) {
	for i := range results.Runs {
		run := &results.Runs[i]
		if run.Context == nil {
			run.Context = map[string]string{}
		}
		if run.Context[schema.ContextSource] == "" {
			run.Context[schema.ContextSource] = r.Name
		}
	}
	if len(r.Fields) == 0 {
		r.Fields = []Field{{Format: "tokgate", Name: "points", Target: "(the points)"}}
	}
	r.stored = append(r.stored, results)
}
