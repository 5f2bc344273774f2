package reading

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/schema"
)

// Limits on what one file may state, set above real use.
const (
	MaxFields  = 20_000 // distinct field names in one file
	maxLabels  = 100    // of one point
	maxFigures = 400    // of one record
	maxRecords = 250_000
)

// A Field is one column or key of a file.
type Field struct {
	Format, Name string
	// Target is in the words of a Mapping, and empty if the field was left out.
	Target string
	// Reason says how the target of a home-made field was found.
	Reason string
}

// A Reader takes one document through the formats. It keeps its first error,
// so that a format need not check after each step.
type Reader struct {
	// Name is the file's, for errors and as the runs' source.
	Name    string
	Formats []*Format
	// Labels are given to every point, in place of any that the file states.
	Labels  schema.Labels
	Mapping *Mapping
	Memory  *Memory
	// InFolder marks a file that nobody named, whose tool may have saved a fuller result beside it.
	InFolder bool
	// Agreement is what other files have shown of this one's columns, and Conclusions is what it shows itself.
	Agreement   Agreement
	Conclusions []Conclusion
	// Fields says where each field went, in the order first met.
	Fields  []Field
	leftOut []schema.Omission
	Doc     *syntax.Document
	Err     error

	Format *Format
	table  *syntax.Table // that is being read, if any
	Mark   syntax.DecimalMark
	Routes map[string]Target // by field, for the current format
	shape  []*route          // of the last record, field by field
	Path   []byte

	records   int
	oddValues int
	claimed   [][2]int32 // the first and last lines of what the formats have read
	drafts    []*Draft
	batches   batches
	stored    []*schema.Results
	// Refusal is why a file that looks like results yields none.
	Refusal error
	// Damage is the first broken row. It is the file's error if nothing else can be read.
	Damage error
}

// Fail stops the reading of a file that is broken.
func (r *Reader) Fail(line int32, format string, args ...any) {
	r.FailWith(syntax.ErrorAt(line, format, args...))
}

// FailWith keeps the first error that is not nil.
func (r *Reader) FailWith(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

// LeaveOut records a part of the file that gave no figure. Reading goes on.
func (r *Reader) LeaveOut(kind schema.OmissionKind, line int32, format string, args ...any) {
	omission := schema.Omission{Kind: kind, Line: int(line), Reason: fmt.Sprintf(format, args...)}
	if len(r.leftOut) == 0 || r.leftOut[len(r.leftOut)-1] != omission {
		r.leftOut = append(r.leftOut, omission)
	}
}

// Found reports whether anything has been read.
func (r *Reader) Found() bool { return r.added() > 0 }

func (r *Reader) added() int { return len(r.drafts) + r.batches.requests + len(r.stored) }

// ReadKnown reads all that a format claims.
func (r *Reader) ReadKnown() {
	r.readValues(r.Doc.Values, wrapping{})
	for _, t := range r.Doc.Tables {
		g := t.Group()
		if f := r.claimant(g.First); f != nil {
			before := r.added()
			r.readGroup(f, g, wrapping{})
			r.claim(t.Line, t.LastLine(), before)
		}
	}
	if len(r.Doc.Lines) == 0 || r.Doc.IsOneTable() {
		return
	}
	for _, f := range r.Formats {
		switch {
		case f.Scan != nil:
			r.readBlocks(f, slices.Values(f.Scan(r.Doc.Lines)))
		case f.Blocks != nil:
			r.readBlocks(f, f.Blocks.Blocks(r.Doc.Lines))
		}
	}
}

// A wrapping is what a script has put around a tool's records.
type wrapping struct {
	// entry is the key under which it keeps these records apart from their like.
	entry string
	// values are the objects and lists that they stand in, the outermost first.
	values []*syntax.Node
}

// readValues reads the JSON records that a format claims, and looks a few levels into the others.
func (r *Reader) readValues(values []syntax.Node, around wrapping) {
	const deepestWrapper = 4
	keyed := 0
	for i := range values {
		if values[i].Key != "" && r.holdsRecord(&values[i]) {
			keyed++
		}
	}
	var strays []*syntax.Node
	var claimant *Format
	for i := 0; i < len(values) && r.Err == nil; {
		value, n, before := &values[i], 1, r.added()
		within := around
		if keyed > 1 {
			within.entry = value.Key
		}
		f := r.claimant(value)
		if f != nil {
			for value.Key == "" && i+n < len(values) && values[i+n].Kind == syntax.Object && f.Claims(&values[i+n]) {
				n++
			}
			claimant = f
			r.checkNeighbours(f, values, i, i+n)
			r.readGroup(f, syntax.GroupOf(values[i:i+n]), within)
		} else if len(around.values) < deepestWrapper && len(value.Members) > 0 {
			within.values = append(within.values, value)
			r.readValues(value.Members, within)
		}
		if value.Key == "" && value.Kind == syntax.Object && r.added() == before && f == nil {
			strays = append(strays, value)
		}
		i += n
	}
	for i := 0; claimant != nil && !claimant.IsView && i < len(strays); i++ {
		r.noteStray(strays[i])
	}
}

func (r *Reader) holdsRecord(value *syntax.Node) bool {
	return r.claimant(value) != nil || slices.ContainsFunc(value.Members, func(kid syntax.Node) bool { return r.claimant(&kid) != nil })
}

// checkNeighbours refuses a record that is like its neighbours but lacks what their format needs.
func (r *Reader) checkNeighbours(f *Format, values []syntax.Node, from, to int) {
	for _, i := range []int{from - 1, to} {
		if i < 0 || i >= len(values) || values[i].Key != "" || values[i].Kind != syntax.Object || r.claimant(&values[i]) != nil || StatesError(&values[i]) {
			continue
		}
		shared := 0
		for _, kid := range values[i].Members[:min(len(values[i].Members), maxLabels)] {
			if values[from].Has(kid.Key) {
				shared++
			}
		}
		if shared > 1 && 2*shared > len(values[i].Members) {
			r.Fail(values[i].Line, "record %d lacks fields that the other %s records have", i+1, f.Name)
		}
	}
}

// Use makes a format, and a table if there is one, the current ones.
func (r *Reader) Use(f *Format, t *syntax.Table) {
	const usualFields = 48
	if r.Format != f {
		if r.Memory.routes == nil || len(r.Memory.routes) > 8*usualFields {
			r.Memory.routes = make(map[string]Target, usualFields)
		}
		clear(r.Memory.routes)
		r.Format, r.Routes, r.shape = f, r.Memory.routes, make([]*route, 0, usualFields)
	}
	r.table, r.Mark, r.Path = t, syntax.MarkPoint, r.Path[:0]
}

// Begin returns a draft with what the text above a line states.
func (r *Reader) Begin(line int32) *Draft {
	d := &Draft{memory: r.Memory, line: line, Format: r.Format, Table: r.table}
	for _, stated := range r.Doc.ScopeAt(line).Statements {
		r.Put(d, recogniseStatement(stated.Name), &syntax.Node{Text: stated.Value, Kind: syntax.Text, Line: line}, "")
	}
	return d
}

func (r *Reader) readGroup(f *Format, g *syntax.Group, around wrapping) {
	r.Use(f, g.Table)
	if g.Table != nil && !f.IsView {
		if len(g.Table.Rows) == 0 && g.Table.Broken == nil {
			r.Refusal = syntax.ErrorAt(g.Table.Line, "%w: a %s header with no rows", syntax.ErrNoResult, f.Name)
		}
		r.Mark = r.MarkOfTable(g.Table)
		if f.Reshape != nil {
			g = f.Reshape(r, g.Table)
		}
		r.CheckRows(g.Table)
	}
	base := r.Begin(g.First.Line)
	base.Entry = around.entry
	for _, wrapper := range around.values {
		r.labelByWrapper(base, wrapper)
	}
	if f.Around != nil {
		f.Around(r, base, g)
	}
	for record := range g.Records {
		if r.Err == nil && !r.skipsTotal(g, record) {
			r.readRecord(base, record)
		}
	}
}

// labelByWrapper takes the plainly named labels of an object around a record. The record's own replace them.
// Its other words and flags only keep apart the records that differ in them.
func (r *Reader) labelByWrapper(d *Draft, wrapper *syntax.Node) {
	for i := 0; wrapper.Kind == syntax.Object && i < min(len(wrapper.Members), maxLabels); i++ {
		field := &wrapper.Members[i]
		to := RecogniseLabel(field.Key)
		isVague := slices.Contains([]string{"version", "system", "runtime", "ctx", "rate"}, strings.ToLower(field.Key))
		if to.Kind == ToLabel && !isVague && field.IsScalar() && !syntax.IsMissing(field.Text) {
			r.Put(d, to, field, "")
		} else if to.Kind == ToNothing && field.IsScalar() && field.Kind != syntax.Number && !variesByRun(field) {
			d.NoteName(field.Key, field.Text)
		}
	}
}

// variesByRun knows the texts that a script may write anew for each run: where it ran, what it printed, an amount or a time.
func variesByRun(field *syntax.Node) bool {
	isOfRun := IsIncidental(field.Key) || slices.Contains([]string{"worker", "node", "stdout", "stderr"}, strings.ToLower(field.Key))
	isAmount := syntax.LooksMeasured(field.Key) || syntax.IsFigure(field.Text) && !filename.IsNumber(field.Text)
	return isOfRun || isAmount || syntax.FormatTime(field.Text) != ""
}

func (r *Reader) skipsTotal(g *syntax.Group, record *syntax.Node) bool {
	cell := record.Item(0).String()
	if g.Table == nil || len(g.Table.Rows) < 2 || cell == "" || syntax.IsDigit(cell[0]) {
		return false
	}
	switch strings.ToLower(strings.TrimSuffix(cell, ":")) {
	case "total", "totals", "grand total", "sum", "average", "avg", "mean", "median", "overall", "geomean":
		r.LeaveOut(schema.PassedOver, record.Line, "the row %q sums up others", cell)
		return true
	}
	return false
}

func (r *Reader) readRecord(base *Draft, record *syntax.Node) {
	d := r.Fill(base, record, "")
	r.records++
	if r.Format.RunEach {
		d.Run = strconv.Itoa(r.records)
	}
	r.Format.Read(r, d, record)
}

func (r *Reader) readBlocks(f *Format, blocks iter.Seq[*syntax.Block]) {
	for b := range blocks {
		if r.Err != nil {
			return
		}
		if f.Scan == nil && (b.IsQuoted() || !f.Claims(&b.Node)) {
			continue
		}
		r.Use(f, nil)
		base := r.Begin(b.Line)
		base.Block = b
		base.SetContext(schema.ContextTitle, r.Doc.ScopeAt(b.Line).Heading)
		before := r.added()
		r.readRecord(base, &b.Node)
		if len(b.Members) > 0 {
			r.claim(b.Line, b.Members[len(b.Members)-1].Line, before)
		}
	}
}

// Each fills a draft for every record in a list. The list's name is part of its fields' names.
func (r *Reader) Each(base *Draft, list *syntax.Node, visit func(d *Draft, record *syntax.Node)) {
	if list != nil && list.Kind != syntax.List {
		r.Fail(list.Line, "%s should be a list of records", list.Key)
	}
	for i := range list.Items() {
		if record := list.Item(i); record.Kind != syntax.Object {
			r.Fail(record.Line, "item %d of %s is no record", i+1, list.Key)
		} else if r.Err == nil {
			visit(r.Fill(base, record, list.Key), record)
		}
	}
}

// noFigures is the fault of a row whose fellows have figures, and which has none.
const noFigures = "it has no figures"

// Drafts returns the repeats that have been added so far.
func (r *Reader) Drafts() []*Draft { return r.drafts }

// Add makes a draft one repeat of a point.
func (r *Reader) Add(d *Draft) {
	switch {
	case len(r.drafts) >= maxRecords:
		r.Fail(d.line, "over the limit of %d results in one file", maxRecords)
	case len(d.Labels) > maxLabels:
		r.Fail(d.line, "over the limit of %d labels on one point", maxLabels)
	case len(d.Figures) > maxFigures:
		r.Fail(d.line, "over the limit of %d figures in one record", maxFigures)
	case d.damage != "" && !d.HasMeasures():
		d.Fault = cmp.Or(d.Fault, d.damage)
		r.drafts = append(r.drafts, d)
	case d.HasMetrics() || d.Fault != "" || len(d.Requests) > 0:
		r.drafts = append(r.drafts, d)
	case d.Table != nil:
		d.Fault = noFigures
		r.drafts = append(r.drafts, d)
	default:
		r.Fail(d.line, "this %s record has no measurements", d.Format.Name)
	}
}

// claim notes lines that a format has read, unless it has made nothing of them.
func (r *Reader) claim(first, last int32, addedBefore int) {
	if r.added() > addedBefore {
		r.claimed = append(r.claimed, [2]int32{first, last})
	}
}

// HasClaimed reports whether a format has read a line.
func (r *Reader) HasClaimed(line int32) bool {
	return slices.ContainsFunc(r.claimed, func(lines [2]int32) bool { return lines[0] <= line && line <= lines[1] })
}

// CheckRows fails for a row that the file ends in. Any other broken row costs only itself.
func (r *Reader) CheckRows(t *syntax.Table) {
	place, isBroken := errors.AsType[*syntax.Error](t.Broken)
	switch {
	case !isBroken:
	case t.BrokenRows == 0 || place.Line >= len(r.Doc.Lines):
		r.FailWith(t.Broken)
	default:
		r.Damage = cmp.Or(r.Damage, t.Broken)
		reason := place.Err.Error()
		if t.BrokenRows > 1 {
			reason += fmt.Sprintf(" (%d such rows)", t.BrokenRows)
		}
		r.LeaveOut(schema.Unread, int32(place.Line), "%s", reason)
	}
}

// ErrCrashed is wrapped, with ErrNoResult, for a file that holds an error in place of a result.
var ErrCrashed = errors.New("its run ended in an error")

// StatesError reports whether a JSON record says that a run failed. It never says how, since that text may hold anything.
func StatesError(record *syntax.Node) bool {
	for _, key := range []string{"error", "exception", "traceback", "error_message"} {
		if field := record.Get(key); len(field.Items()) > 0 || (field != nil && field.Kind == syntax.Text && !syntax.IsMissing(field.Text) && field.Text != "false") {
			return true
		}
	}
	return IsFailure(record.Get("status").String()) || record.Get("success").String() == "false"
}

// noteStray records a record that stands among a format's results and is none of them.
func (r *Reader) noteStray(record *syntax.Node) {
	hasFigure := slices.ContainsFunc(record.Members, func(field syntax.Node) bool {
		return field.Kind == syntax.Number && syntax.LooksMeasured(field.Key)
	})
	switch {
	case StatesError(record):
		r.LeaveOut(schema.Crashed, record.Line, "this record holds an error in place of a result")
	case hasFigure:
		r.LeaveOut(schema.Unread, record.Line, "this record has figures, but is not in the format of the others")
	}
}
