package reading

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/stat"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// Fill returns a copy of base with a record's fields put where the format sends them.
func (r *Reader) Fill(base *Draft, record *syntax.Node, prefix string) *Draft {
	d := r.FillIn(base.Clone(), record, prefix)
	base.room = len(d.Figures)
	return d
}

// FillIn is Fill without the copy.
func (r *Reader) FillIn(d *Draft, record *syntax.Node, prefix string) *Draft {
	d.line = record.Line
	r.Path = append(r.Path[:0], prefix...)
	place := 0
	r.Walk(record, func(field *syntax.Node, unit string) {
		if to := r.routeAt(place); to.Kind != ToNothing {
			r.Put(d, to, field, unit)
		}
		place++
	})
	return d
}

// Walk visits each field that is no object, with the unit stated beside it, while r.path is its name.
func (r *Reader) Walk(object *syntax.Node, visit func(field *syntax.Node, unit string)) {
	unit := object.Get("unit").String()
	parent := len(r.Path)
	for i := range object.Members {
		field := &object.Members[i]
		r.Path = r.Path[:parent]
		if parent > 0 {
			r.Path = append(r.Path, '.')
		}
		r.Path = append(r.Path, field.Key[:min(len(field.Key), syntax.LongestName)]...)
		if field.Kind == syntax.Object {
			r.Walk(field, visit)
		} else {
			visit(field, unit)
		}
	}
}

// A route is where one field goes.
type route struct {
	// Field has the name, and the words for the user.
	Field
	to    Target
	known bool
}

// routeAt expects a record to have the shape of the one before, so that a shape's route is worked out once.
func (r *Reader) routeAt(place int) Target {
	if place < len(r.shape) && r.shape[place].Name == string(r.Path) {
		return r.shape[place].to
	}
	if r.Err != nil {
		return Target{}
	}
	found := r.Format.route(r.Path)
	to, met := r.Routes[found.Name]
	switch {
	case met && to != found.to:
		found = &route{Field: found.Field, to: to}
	case met:
	case !found.known && r.table != nil && r.Format.Reshape == nil:
		found = &route{Field: found.Field, to: RecogniseLabel(found.Name)} // a column that someone added
		r.noteRoute(Field{Format: found.Format, Name: found.Name, Target: found.to.String()}, found.to)
	default:
		r.noteRoute(found.Field, found.to)
	}
	r.shape = append(r.shape[:min(place, len(r.shape))], found)
	return found.to
}

// SetRoute sends a field somewhere else for the rest of the file.
func (r *Reader) SetRoute(name string, to Target) {
	r.shape = r.shape[:0]
	r.noteRoute(Field{Format: r.Format.Name, Name: strings.Clone(name), Target: to.String()}, to)
}

func (r *Reader) noteRoute(field Field, to Target) {
	r.Routes[field.Name] = to
	if len(r.Routes) > MaxFields {
		r.Fail(0, "over the limit of %d different fields", MaxFields)
	} else if len(r.Fields) < MaxFields {
		r.Fields = append(r.Fields, field)
	}
}

// Explain tells the user of a field that a format's own code has placed.
func (r *Reader) Explain(name string, to Target) {
	if len(r.Fields) < MaxFields {
		r.Fields = append(r.Fields, Field{Format: r.Format.Name, Name: strings.Clone(name), Target: to.String()})
	}
}

// Put sends one value to its target. A value that cannot be used costs only itself.
func (r *Reader) Put(d *Draft, to Target, field *syntax.Node, unit string) {
	var err error
	switch to.Kind {
	case ToLabel:
		err = r.Memory.putLabel(d, to.Name, textOf(field), r.Mark)
	case ToContext:
		d.SetContext(to.Name, textOf(field))
	case ToRun:
		d.Run += field.String()
	case ToOutcome:
		d.PutOutcome(to.Name, field.String())
	case ToFigure:
		err = d.putFigure(to, field, unit, r.Mark)
	}
	if err != nil {
		r.leaveOutValue(d, field, cmp.Or(string(r.Path), field.Key, to.Name), err)
	}
}

// leaveOutValue stops at a number that has two readings, since the doubt is about the whole file.
func (r *Reader) leaveOutValue(d *Draft, field *syntax.Node, name string, err error) {
	const mostNamed = 200
	if !utf8.ValidString(field.Text) {
		err = fmt.Errorf("%w; save the file as UTF-8", err)
	}
	text := syntax.CleanText(field.Text, 40)
	switch {
	case errors.Is(err, syntax.ErrTwoReadings):
		r.Fail(field.Line, "%s: %q %w", name, text, err)
	case r.oddValues < mostNamed:
		r.LeaveOut(schema.OddValue, field.Line, "%s: %q %v", name, text, err)
	case r.oddValues == mostNamed:
		r.LeaveOut(schema.OddValue, field.Line, "from here on, odd values are left out without being named")
	}
	r.oddValues++
	if IsFailure(field.Text) {
		d.damage = strings.Clone(field.Text)
	}
	d.damage = cmp.Or(d.damage, unreadableFigures)
}

const unreadableFigures = "none of its figures can be read"

// textOf joins a list, such as the lines of a note.
func textOf(field *syntax.Node) string {
	if field.IsScalar() {
		return field.Text
	}
	return strings.Join(slices.Collect(field.Texts()), " ")
}

func (d *Draft) putFigure(to Target, field *syntax.Node, unit string, mark syntax.DecimalMark) error {
	switch {
	case field.Kind == syntax.Numbers || field.Kind == syntax.List:
		return d.putDistribution(to, field, unit)
	case field.Kind == syntax.Null || syntax.IsMissing(field.Text):
		return nil
	case (to.Name == StartTime || to.Name == EndTime) && (to.Unit == "" || strings.Contains(field.Text, ":")):
		milliseconds, err := syntax.ParseInstant(field.Text)
		if err == nil {
			d.Set(to.Name, milliseconds)
		}
		return err
	}
	var f syntax.Figure
	var err error
	if field.Kind == syntax.Number {
		f, err = syntax.ParsePlain(field.Text)
	} else {
		f, err = syntax.ParseFigure(field.Text, markFor(to, field.Text, mark))
	}
	if err != nil {
		return err
	}
	scale, err := ScaleOf(to, f.Unit, unit)
	if err != nil {
		return err
	}
	if f.Value < 0 && to.Name != StartTime {
		return errors.New("is negative")
	}
	f = f.Scaled(scale)
	if to.Name == SuccessRate {
		to.Name, f.Value = schema.ErrorRate, math.Round((1-f.Value)*1e9)/1e9
	}
	d.setFigure(to.Name, f)
	return nil
}

// markFor settles "4,096" where a fraction would make no sense.
func markFor(to Target, text string, mark syntax.DecimalMark) syntax.DecimalMark {
	if to.Dimension == syntax.Tally && mark != syntax.MarkPoint && mark != syntax.MarkComma && to.Name != InputLength && to.Name != OutputLength {
		return wholeMark(text)
	}
	return mark
}

func wholeMark(text string) syntax.DecimalMark {
	if strings.Contains(text, ",") || strings.HasSuffix(text, ".000") {
		return syntax.MarkPoint
	}
	return syntax.MarkComma
}

// ScaleOf takes the first unit that is stated: with the value, beside it, or for the whole field.
func ScaleOf(to Target, own, beside string) (float64, error) {
	for _, name := range [...]string{own, beside, to.Unit} {
		if name == "" {
			continue
		}
		if scale, ok := to.scaleFrom(name); ok {
			return scale, nil
		}
		if strings.ContainsAny(name, "0123456789") {
			return 1, errors.New("is more than one number")
		}
		return 1, fmt.Errorf("is in %q, which is no unit for %s", syntax.Abridge(name, 20), to.Name)
	}
	if to.Dimension == schema.UnitMilliseconds || to.Dimension == syntax.Memory {
		return 1, errors.New("has no unit")
	}
	return 1, nil
}

// putDistribution takes a list with a value for each request. Of a metric that has no statistics, it takes the mean.
func (d *Draft) putDistribution(to Target, list *syntax.Node, unit string) error {
	family, _ := schema.SplitMetric(to.Name)
	metric, _ := schema.Lookup(family)
	if !metric.Distribution && !IsMeasure(family) {
		return syntax.ErrNotNumber
	}
	scale, err := ScaleOf(to, "", unit)
	if err != nil {
		return err
	}
	var values []float64
	resolution := 0.0
	for text := range list.Texts() {
		if syntax.IsMissing(text) {
			continue
		}
		f, err := syntax.ParsePlain(text)
		if err != nil {
			return errors.New("holds something that is not a number")
		}
		f = f.Scaled(scale)
		if len(values) == 0 || f.Resolution < resolution {
			resolution = f.Resolution
		}
		values = append(values, f.Value)
	}
	if !metric.Distribution && len(values) > 0 {
		d.Set(family, stat.Mean(values, nil))
		return nil
	}
	summary := schema.Repeat{Metrics: map[string]float64{}, Succeeded: len(values)}
	summary.AddDistribution(family, values)
	for name, value := range summary.Metrics {
		d.setFigure(name, syntax.Figure{Value: value, Resolution: resolution})
	}
	return nil
}

// MarkOfTable finds the decimal mark from the cells that can be read in only one way.
func (r *Reader) MarkOfTable(t *syntax.Table) syntax.DecimalMark {
	return r.MarkOfColumns(t, func(column int) bool {
		to, known := r.Routes[t.Header[column]]
		if !known {
			to = r.Format.route([]byte(t.Header[column])).to
		}
		return to.Kind == ToFigure || r.Format.Reshape != nil
	})
}

// MarkOfColumns looks only at the columns that hold figures.
func (r *Reader) MarkOfColumns(t *syntax.Table, holdsFigures func(column int) bool) syntax.DecimalMark {
	if mapping := r.Mapping; mapping != nil && mapping.mark != syntax.MarkUnknown {
		return mapping.mark
	}
	mark := syntax.MarkUnknown
	for column := range t.Header {
		if !holdsFigures(column) {
			continue
		}
		for _, row := range t.Rows {
			if mark&syntax.MarkPoint != 0 && syntax.IsPlain(row.Cells[column]) {
				continue
			}
			digits, _ := syntax.CutNumber(row.Cells[column])
			if own := syntax.MarkOf(digits); own != syntax.MarkEither {
				mark |= own
			}
		}
		if mark&syntax.MarkPoint == 0 && t.PassesThousand(column) {
			mark |= syntax.MarkPoint
		}
	}
	if mark == syntax.MarkUnknown && t.Separator == ';' {
		return syntax.MarkEither
	}
	if mark == syntax.MarkUnknown && !t.IsDelimited() {
		return r.Doc.MarkOfTables()
	}
	return mark
}
