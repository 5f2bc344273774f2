package reading

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/scrub"
	"github.com/tokgate/tokgate/schema"
)

// A Draft is one repeat, or one request, while it is being read.
type Draft struct {
	memory *Memory
	line   int32
	Format *Format
	Table  *syntax.Table // that it is a row of
	Block  *syntax.Block // that it was printed as
	Entry  string        // the key that a JSON wrapper kept it under
	Run    string        // tells the runs of one file apart

	Labels           schema.Labels
	Settings, titles []string // see points.Record
	Total            bool
	Defaults         schema.Labels // see points.Source
	Context          map[string]string
	ownContext       bool // a copy shares its context until it changes it
	definitions      map[string]string
	Figures          []NamedFigure
	room             int // for figures in a copy: as many as the last copy came to have
	Incomplete       bool
	Fault            string
	damage           string // becomes the fault if no figure is left
	Declared         schema.Catalogue
	Outcomes         bool // the source would have recorded a failed request
	isVouchedFor     bool // it says how a request ended, and does not only lack an error
	Requests         []schema.Request
	// Summary is, for a request, the repeat that its source has already made of it and its like, if any.
	Summary *Draft
	errors  map[string]int
}

// A NamedFigure is a metric in its catalogue unit, or a quantity with times in milliseconds.
type NamedFigure struct {
	Name string
	syntax.Figure
	Count int // of the observations behind it
}

// Clone returns a copy that is good until the next file is read.
func (d *Draft) Clone() *Draft {
	const usualFigures = 32
	d.ownContext = false
	fresh := d.memory.newDraft(d, max(len(d.Figures), cmp.Or(d.room, usualFigures)))
	fresh.Labels, fresh.definitions = d.memory.newLabels(), maps.Clone(d.definitions)
	maps.Copy(fresh.Labels, d.Labels)
	return fresh
}

// ResetTo makes d a copy of base again, in the memory that it has: there may be millions of requests.
func (d *Draft) ResetTo(base *Draft, line int32) *Draft {
	labels, figures := d.Labels, d.Figures
	*d, base.ownContext = *base, false
	figures = append(figures[:0], base.Figures...)
	d.ownContext, d.Figures, d.line = false, figures, line
	d.Labels = labels
	if labels == nil {
		d.Labels = schema.Labels{}
	}
	clear(d.Labels)
	maps.Copy(d.Labels, base.Labels)
	return d
}

// Line is where the draft's record stands.
func (d *Draft) Line() int32 { return d.line }

// Find returns nil for a figure that is absent.
func (d *Draft) Find(name string) *NamedFigure {
	for i := range d.Figures {
		if d.Figures[i].Name == name {
			return &d.Figures[i]
		}
	}
	return nil
}

// findMetric knows that a family's bare name is its mean.
func (d *Draft) findMetric(name string) *NamedFigure {
	return cmp.Or(d.Find(name), d.Find(name+".mean"), d.Find(strings.TrimSuffix(name, ".mean")))
}

// Has reports whether a metric or a quantity is there.
func (d *Draft) Has(name string) bool { return d.Find(name) != nil }

// Value is 0 for what is absent.
func (d *Draft) Value(name string) float64 {
	if f := d.Find(name); f != nil {
		return f.Value
	}
	return 0
}

// Set takes a value in full precision.
func (d *Draft) Set(name string, value float64) { d.setFigure(name, syntax.Figure{Value: value}) }

func (d *Draft) setFigure(name string, f syntax.Figure) {
	if old := d.Find(name); old != nil {
		old.Figure = f
	} else if len(d.Figures) <= maxFigures {
		d.Figures = append(d.Figures, NamedFigure{Name: name, Figure: f})
	}
}

// Scale multiplies a figure, if it is there.
func (d *Draft) Scale(name string, factor float64) {
	if f := d.Find(name); f != nil {
		f.Figure = f.Scaled(factor)
	}
}

// Drop removes a metric family or a quantity.
func (d *Draft) Drop(family string) {
	d.Figures = slices.DeleteFunc(d.Figures, func(f NamedFigure) bool { return f.Family() == family })
}

// Family is the name without its statistic.
func (f *NamedFigure) Family() string {
	family, _ := schema.SplitMetric(f.Name)
	return family
}

func (f *NamedFigure) isMetric() bool {
	return !slices.Contains(counts, f.Name) && !slices.Contains(times, f.Name)
}

// HasMeasures reports whether the draft has a figure by which serving can be judged, or one that its source declares.
func (d *Draft) HasMeasures() bool {
	return slices.ContainsFunc(d.Figures, func(f NamedFigure) bool {
		_, declared := d.Declared.Declaration(f.Family())
		return declared || IsMeasure(f.Name)
	})
}

// IsMeasure reports whether a built-in metric is a speed or a latency.
func IsMeasure(name string) bool {
	metric, _ := schema.Lookup(name)
	return metric.Better != 0 && metric.Family != schema.ErrorRate
}

// ExpectFigures makes the draft a failed repeat if it gets none.
func (d *Draft) ExpectFigures() { d.damage = cmp.Or(d.damage, noFigures) }

// At returns a copy of the draft for the record on a line.
func (d *Draft) At(line int32, figures int) *Draft {
	d.room = figures
	fresh := d.Clone()
	fresh.line = line
	return fresh
}

// Absorb adds the figures of a draft of the same repeat, if it has a new metric and agrees in those that both have.
func (d *Draft) Absorb(other *Draft) bool {
	adds := false
	for _, f := range other.Figures {
		own := d.findMetric(f.Name)
		if IsMeasure(f.Name) && own != nil && own.Value != f.Value {
			return false
		}
		adds = adds || IsMeasure(f.Name) && own == nil
	}
	if !adds {
		return false
	}
	for _, f := range other.Figures {
		if !d.Has(f.Name) {
			d.Figures = append(d.Figures, f)
		}
	}
	return true
}

// HasMetrics is false for a draft of counts and times alone.
func (d *Draft) HasMetrics() bool {
	return slices.ContainsFunc(d.Figures, func(f NamedFigure) bool { return f.isMetric() })
}

// DropUnstreamedTTFT removes a time to first token that is only the whole reply's latency.
func (d *Draft) DropUnstreamedTTFT() {
	if ttft := d.Value(schema.TTFT + ".mean"); ttft > 0 && ttft == d.Value(schema.E2E+".mean") && d.Value(OutputLength) != 1 {
		d.Drop(schema.TTFT)
	}
}

// Define says how the source's metric differs from the catalogue's.
func (d *Draft) Define(family, definition string) {
	if d.definitions == nil {
		d.definitions = map[string]string{}
	}
	d.definitions[family] = definition
}

// SetLabel leaves the label as it is if the value is empty.
func (d *Draft) SetLabel(name, value string) { d.storeLabel(name, cleanLabel(name, value)) }

func (d *Draft) storeLabel(name, value string) {
	if d.Labels == nil {
		d.Labels = schema.Labels{}
	}
	if value != "" {
		d.Labels[name] = value
	}
}

// labelValue brings a load to its plain form: "4,096 tokens" is 4096, and an infinite rate is none.
func labelValue(name, text string, mark syntax.DecimalMark) (string, error) {
	isLoad := schema.IsLoad(name)
	// A load may bear its initial, as in "c8" and "d4096".
	if (name == schema.Concurrency || name == schema.Depth) && len(text) > 1 && strings.EqualFold(text[:1], name[:1]) && syntax.IsShortNumber(strings.TrimLeft(text[1:], "= ")) {
		text = strings.TrimLeft(text[1:], "= ")
	}
	switch {
	case name == schema.Concurrency && syntax.IsInfinite(text):
		text = schema.Unlimited
	case text == "" || (isLoad && syntax.IsMissing(text)):
		return "", nil
	case isLoad && text[0] != '0' && strings.Trim(text, "0123456789") == "":
	case isLoad && !strings.HasPrefix(text, schema.MeasuredMark) && syntax.IsFigure(text) && !hasWordyRemark(text):
		if name != schema.Rate && mark != syntax.MarkPoint {
			mark = wholeMark(text)
		}
		f, err := syntax.ParseFigure(text, mark)
		if err != nil {
			return "", err
		}
		if f.Value <= 0 && (name == schema.Rate || name == schema.Concurrency) {
			return "", nil // how several tools write "no limit"
		}
		text = syntax.FormatNumber(f.Value)
	case !schema.IsVersion(name):
		text = syntax.PlainNumber(text, mark)
	}
	return cleanLabel(name, text), nil
}

// hasWordyRemark tells "4 (per user)", which is more than a number, from "4096 (4K)".
func hasWordyRemark(text string) bool {
	_, remark, _ := strings.Cut(text, "(")
	return remark != "" && !syntax.IsDigit(remark[0])
}

// SetContext ignores an empty value, and a time that is not certainly one.
func (d *Draft) SetContext(key, value string) {
	const longest = 2000
	value = syntax.CleanText(value, longest)
	if key == schema.ContextTime {
		value = syntax.FormatTime(value)
	}
	if value == "" {
		return
	}
	if !d.ownContext {
		shared := d.Context
		d.Context, d.ownContext = make(map[string]string, len(shared)+4), true
		maps.Copy(d.Context, shared)
	}
	d.Context[key] = value
}

// Whole keeps an absurd count absurd on every platform, for Settle to refuse.
func Whole(value float64) int { return int(math.Round(min(max(value, -1), 1<<62))) }

// repeat parts the metrics from the quantities, which give its counts.
func (d *Draft) repeat() schema.Repeat {
	repeat := schema.Repeat{Metrics: make(map[string]float64, len(d.Figures)), Fault: d.Fault, Requests: d.Requests, Errors: d.errors}
	for i := range d.Figures {
		if f := &d.Figures[i]; f.isMetric() {
			f.addTo(&repeat)
		}
	}
	// Most tables have metrics alone.
	if len(repeat.Metrics) < len(d.Figures) {
		d.addQuantities(&repeat)
	}
	return repeat
}

func (f *NamedFigure) addTo(repeat *schema.Repeat) {
	name := f.Name
	if f.Family() == name {
		if metric, _ := schema.Lookup(name); metric.Distribution {
			name += ".mean"
		}
	}
	repeat.Metrics[name] = f.Value
	if detail := (schema.Detail{Resolution: f.Resolution, Deviation: f.Deviation, Count: f.Count}); detail != (schema.Detail{}) {
		if repeat.Details == nil {
			repeat.Details = map[string]schema.Detail{}
		}
		repeat.Details[name] = detail
	}
}

// addQuantities completes the counts from each other, as far as they are known.
func (d *Draft) addQuantities(repeat *schema.Repeat) {
	repeat.Seconds, repeat.InputTokens, repeat.OutputTokens = d.Value(Duration)/1000, d.Value(TotalInput), d.Value(TotalOutput)
	good, bad, all := d.Value(Succeeded), d.Value(Failed), d.Value(Requests)
	failuresKnown := d.Has(Failed)
	switch {
	case !d.Has(Succeeded) && d.Has(schema.ErrorRate) && !failuresKnown:
		bad = math.Round(all * d.Value(schema.ErrorRate))
		good = all - bad
	case !d.Has(Succeeded):
		good = max(all-bad, 0)
		failuresKnown = failuresKnown && (all > 0 || bad == 0)
	case !failuresKnown && all >= good && d.Has(Requests):
		bad, failuresKnown = all-good, true
	}
	// A stated share may be rounded, or leave out a kind of failure.
	const rounding = 0.005
	stated, counted := d.Value(schema.ErrorRate), bad/max(good+bad, 1)
	if failuresKnown && (stated == 0 || counted > stated+rounding) {
		repeat.Metrics[schema.ErrorRate] = counted
	}
	repeat.Succeeded = Whole(good)
	if failuresKnown || good > 0 || all > 0 {
		repeat.Failed = Whole(bad)
	}
	if !d.Has(TotalInput) {
		repeat.InputTokens = math.Round(good * d.Value(InputLength))
	}
	if !d.Has(TotalOutput) {
		repeat.OutputTokens = math.Round(good * d.Value(OutputLength))
	}
	if n := Whole(d.Value(Executions)); n != 1 {
		repeat.Executions = n
	}
}

// NoteSetting keeps a setting that may tell this result from another.
func (d *Draft) NoteSetting(name, value string) {
	if value != "" && len(value) <= LongestLabel && len(d.Settings) < maxLabels {
		d.Settings = append(slices.Clip(d.Settings), syntax.CleanText(syntax.LabelName(name)+"="+value, syntax.LongestName))
	}
}

// NoteName keeps a run's name or tag.
func (d *Draft) NoteName(name, value string) {
	if value != "" && len(value) <= LongestLabel && len(d.titles) < maxLabels {
		d.titles = append(slices.Clip(d.titles), syntax.CleanText(syntax.LabelName(name)+"="+value, syntax.LongestName))
	}
}

// cleanLabel hides keys too, since one that changes from run to run must not keep repeats apart.
func cleanLabel(name, value string) string {
	const longest = 300
	value = syntax.CleanText(value, longest)
	switch {
	case syntax.IsPlain(value):
		return value
	case scrub.IsKey(name, value):
		return scrub.Hidden
	}
	return scrub.Keys(value)
}
