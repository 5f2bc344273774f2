package homemade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// A sheetDraft is a repeat that waits for any figures of its own that later sheets hold.
type sheetDraft struct {
	*reading.Draft
	sheet *sheet
	// isGap marks a row that has no usable figure though no run failed, as with "54–88" or "not measured".
	isGap bool
}

// A part is the columns that make one repeat of a row: all of them, unless the row has the figures of several set-ups or tests.
type part struct {
	variant, test string
	columns       []*column
	measures      []*column
	// isOfEngines is set if the sheet's set-ups are all named by their engines.
	isOfEngines bool
	// isCode is set for a name such as "C11" beside others such as "B0", which then counts no users.
	isCode bool
	// phases is a column that says of some rows whether their one rate is the prefill's or the decoding's, or nil.
	phases, rate *column
	// wait and whole are its most typical TTFT and latency, or nil.
	wait, whole *column
	// typical has the most typical column of each figure that a request has of its own.
	typical []*column
	// besideFigures marks the columns that some row with figures fills. It is found when first asked for.
	besideFigures map[*column]bool
}

func (s *sheet) parts() []*part {
	var parts []*part
	for _, c := range s.columns {
		if c.measures() && !slices.ContainsFunc(parts, func(p *part) bool { return p.variant == c.variant && p.test == c.meaning.Test }) {
			parts = append(parts, &part{variant: c.variant, test: c.meaning.Test})
		}
	}
	isOfEngines := s.of(schema.Engine) == nil && !slices.ContainsFunc(parts, func(p *part) bool { return p.variant != "" && formats.EngineName(p.variant) == "" })
	hasCodes := slices.ContainsFunc(parts, func(p *part) bool { return isCode(p.variant) && loadIn(p.variant) == "" })
	for _, p := range parts {
		p.isOfEngines, p.isCode = isOfEngines, hasCodes && isCode(p.variant)
		for _, c := range s.columns {
			own := c.variant == p.variant && c.meaning.Test == p.test
			if (c.target.Kind != reading.ToNothing || c.isSetting) && (own || (c.variant == "" && !c.measures())) {
				p.columns = append(p.columns, c)
			}
			if own && c.measures() {
				p.measures = append(p.measures, c)
			}
		}
		own := &sheet{columns: p.measures}
		p.findPhases(s)
		p.wait, p.whole = own.of(schema.TTFT), own.of(schema.E2E)
		p.typical = []*column{p.wait, p.whole, own.of(schema.TPOT), own.of(schema.PrefillTPS), own.of(schema.DecodeTPS), own.of(schema.RequestTPS)}
		p.typical = slices.DeleteFunc(p.typical, func(c *column) bool { return c == nil })
	}
	return parts
}

func (p *part) statesAggregate() bool {
	return (&sheet{columns: p.measures}).hasAggregate()
}

func isCode(name string) bool {
	return len(name) > 1 && name[0] >= 'A' && name[0] <= 'Z' && syntax.IsDigit(name[1])
}

func (f *file) explain(name string, to reading.Target, reason string) {
	if key := name + "\x00" + to.String(); !f.explained[key] && len(f.Fields) < reading.MaxFields {
		f.explained[key] = true
		f.Fields = append(f.Fields, reading.Field{Format: homeMade.Name, Name: strings.Clone(name), Target: to.String(), Reason: reason})
	}
}

// readSheet makes repeats of the rows of a sheet whose columns are settled.
func (f *file) readSheet(s *sheet) {
	f.Use(&homeMade, s.table)
	for _, c := range s.columns {
		if c.variant != "" && c.target.Kind != reading.ToNothing {
			c.reason += ", for " + c.variant
		}
		if c.target.Kind == reading.ToNothing && c.reason == byName {
			c.reason = ""
		}
		if c.filled > 0 || !c.isVariant {
			f.explain(c.name, c.target, c.reason)
		}
	}
	f.noteLosses(s)
	f.noteUnlikeRows(s)
	base := f.begin(s)
	s.dropContradicted(base.Labels)
	if s.table != nil {
		f.Mark = f.MarkOfColumns(&syntax.Table{Header: make([]string, len(s.columns)), Rows: s.paddedRows(), Separator: s.table.Separator},
			func(index int) bool {
				return s.find(func(c *column) bool { return c.index == index }).target.Kind == reading.ToFigure
			})
	}
	parts, earlier, request := s.parts(), len(f.drafts), &reading.Draft{}
	// A column for errors that stayed blank says that there were none.
	notesErrors := s.find(func(c *column) bool { return c.target.Kind == reading.ToOutcome && c.target.Name == "error" }) != nil
	if !s.areRequests {
		f.drafts = slices.Grow(f.drafts, len(s.rows))
	}
	for i, row := range s.rows {
		if s.origins != nil {
			base = f.baseOf(s.origins[i], row.Line)
		}
		for _, p := range parts {
			switch {
			case f.Err != nil:
				return
			case s.areRequests:
				f.fill(request.ResetTo(base, row.Line), s, p, i)
				request.Outcomes = request.Outcomes || notesErrors
				if s.completesOuter {
					request.Summary = s.origins[i].outer.holders[s.origins[i].row].repeat
				}
				if len(request.Figures) > 0 || request.Fault != "" || len(parts) == 1 && s.namesRequest(row) {
					f.AddRequest(request)
				}
			case !f.skips(s, p, i, len(parts) > 1 && !s.lacksAll(parts, i)):
				d := f.fill(base.At(row.Line, len(p.columns)), s, p, i)
				f.dropLateFirstToken(d, p, row.Line)
				p.nameByRow(d, row)
				s.markLostRuns(d, row)
				f.drafts = append(f.drafts, sheetDraft{Draft: f.finishRepeat(d, p), sheet: s, isGap: s.hasNotFailed(d, p, row)})
				if s.holders != nil && len(parts) == 1 {
					s.holders[i].repeat = d
				}
			}
		}
	}
	f.dropGaps(earlier)
	f.joinToEarlier(earlier)
}

func (s *sheet) paddedRows() []syntax.Row {
	for i := range s.rows {
		if len(s.rows[i].Cells) < len(s.columns) {
			setCell(&s.rows[i], len(s.columns)-1, "")
		}
	}
	return s.rows
}

// begin returns a draft with what the text above a table states, and its own columns do not.
func (f *file) begin(s *sheet) *reading.Draft {
	base := f.Begin(s.line)
	base.SetLabel("section", s.section)
	for name, value := range s.given {
		base.SetLabel(name, value)
	}
	for _, heading := range slices.Backward(f.Doc.HeadingsAt(s.line)) {
		if s.of(schema.Concurrency) == nil {
			for part := range strings.SplitSeq(heading, ",") {
				base.SetLabel(schema.Concurrency, loadIn(part))
			}
		}
	}
	for name, stated := range f.statedAt(s.line) {
		isSum := name == schema.InputTokens && s.of(reading.TotalInput) != nil
		if base.Labels[name] == "" && s.of(name) == nil && !isSum && (name != schema.Concurrency || s.of(schema.Rate) == nil && s.batch() == nil) {
			f.putCell(base, stated.target, &syntax.Node{Key: stated.key, Text: stated.value, Kind: syntax.Text, Line: stated.line}, "")
		}
	}
	return base
}

func (f *file) fill(d *reading.Draft, s *sheet, p *part, place int) *reading.Draft {
	row := s.rows[place]
	if f.Mapping != nil {
		d.Declared = f.Mapping.Declared
	}
	if s.origins != nil && f.hasEntries {
		entry := s.origins[place].fullEntry()
		if dot := strings.LastIndexByte(entry, '.'); dot > 0 && loadIn(entry[dot+1:]) != "" {
			d.SetLabel(schema.Concurrency, loadIn(entry[dot+1:]))
			entry = entry[:dot]
		}
		labelVariant(d, entry, func(entry string) { d.Entry = entry })
		maps.DeleteFunc(d.Labels, func(label, value string) bool { return lexicon.NamesAnother(label, value, []string{entry}) })
	}
	label := labelVariant
	if p.isCode {
		label = func(_ *reading.Draft, name string, otherwise func(string)) { otherwise(name) }
	}
	label(d, p.variant, func(variant string) {
		switch {
		case p.isOfEngines:
			d.SetLabel(schema.Engine, variant)
		case s.columns[0].isVariant && s.columns[0].filled > 0:
			d.SetLabel("row", variant) // the table was turned, and its columns name set-ups too
		default:
			d.SetLabel("column", variant)
		}
	})
	for _, c := range p.columns {
		text := c.cell(row)
		switch {
		case c.lists != nil && c.lists[int32(place)] != nil:
			f.Put(d, c.target, c.lists[int32(place)], c.unit)
		case text == "":
		case c.target.Kind == reading.ToFigure && !c.mapped && isForecastCell(text):
			f.LeaveOut(schema.PassedOver, row.Line, "left out %q, which is no measurement", syntax.Abridge(text, 40))
		case c.isVariant && !c.mapped:
			labelVariant(d, text, func(variant string) { d.SetLabel("column", variant) })
		case c.isSetting && c.target.Kind == reading.ToNothing:
			d.NoteSetting(c.name, c.asSetting(text))
		case c.target.Name == "status" && strings.EqualFold(text, "false"):
			d.Fault = "it did not succeed"
		default:
			f.putCell(d, c.target, &syntax.Node{Key: c.name, Text: text, Kind: syntax.Text, Line: row.Line}, c.unitBeside())
		}
		if c.measured && c.target.Name == schema.InputTokens {
			markMeasured(d)
		}
	}
	if !p.isCode {
		d.SetLabel(schema.Concurrency, loadIn(p.variant))
	}
	return d
}

// putCell marks a length such as "max_tokens" as the cap that it is. It still pairs with the plain length.
func (f *file) putCell(d *reading.Draft, to reading.Target, cell *syntax.Node, unit string) {
	f.Put(d, to, cell, unit)
	if to.Kind != reading.ToLabel || to.Name != schema.OutputTokens || !syntax.ContainsFold(cell.Key, "max") {
		return
	}
	if length := d.Labels[to.Name]; syntax.IsShortNumber(length) {
		d.Labels[to.Name] = schema.CapMark + length
	}
}

func markMeasured(d *reading.Draft) {
	switch length := d.Labels[schema.InputTokens]; {
	case length == "0":
		delete(d.Labels, schema.InputTokens) // the server did not count it
	case length != "" && syntax.IsDigit(length[0]):
		d.Labels[schema.InputTokens] = schema.MeasuredMark + length
	}
}

// labelVariant makes a load of a name such as "8 users", and hands any other on.
func labelVariant(d *reading.Draft, name string, otherwise func(string)) {
	if name == "" {
		return
	}
	// One that a table has several times is numbered, as in "8 users (2)".
	first, _, isNumbered := strings.Cut(name, " (")
	d.SetLabel(schema.Concurrency, loadIn(first))
	if isNumbered || loadIn(name) == "" {
		otherwise(name)
	}
}

func (f *file) finishRepeat(d *reading.Draft, p *part) *reading.Draft {
	settings, test := lexicon.CutTest(d.Labels["test"])
	if test = cmp.Or(p.test, test); test != "" && d.Has(schema.OutputTPS) && !p.statesAggregate() && formats.LabelLlamaTest(d, test) {
		delete(d.Labels, "test")
		d.SetLabel("test", settings)
		formats.LabelLlamaTest(d, test+depthIn(d.Labels["column"]))
		formats.NameLlamaTest(d, test, schema.OutputTPS)
	}
	// A test that generates nothing has only a prefill to time, and one without a prompt only a decoding.
	input, output := d.Labels[schema.InputTokens], d.Labels[schema.OutputTokens]
	isOfOnePhase := (input == "0" || output == "0") && input != output && input != "" && output != ""
	for _, rate := range []string{schema.OutputTPS, schema.RequestTPS + ".mean"} {
		if isOfOnePhase && d.Value(rate) > 0 && !slices.ContainsFunc(d.Figures, isRateOfPhase) {
			formats.NameLlamaTest(d, "", rate)
		}
	}
	if n := d.Value(reading.Failed); n > 0 && !d.Has(reading.Succeeded) && !d.Has(reading.Requests) && !d.Has(schema.ErrorRate) {
		d.Fault = wording.Count(reading.Whole(n), "request") + " failed, out of a number that is not stated"
	}
	dropUntaken(d, p)
	d.ExpectFigures()
	return d
}

func isRateOfPhase(f reading.NamedFigure) bool {
	return f.Family() == schema.PrefillTPS || f.Family() == schema.DecodeTPS
}

// depthIn writes a column's name such as "d=4096" as a part of a test's, and is "" for any other.
func depthIn(name string) string {
	if depth := strings.TrimLeft(name, "@d= "); strings.Contains(name, "d") && syntax.IsShortNumber(strings.TrimRight(depth, "kK")) {
		return " @ d" + depth
	}
	return ""
}

// dropUntaken leaves out a request's time or rate of 0 beside tokens that did come: that is how scripts write one that they did not take.
func dropUntaken(d *reading.Draft, p *part) {
	hasTokens := func(f reading.NamedFigure) bool { return f.Value > 0 && strings.HasSuffix(f.Family(), "_tps") }
	for _, c := range p.typical {
		if d.Has(c.target.Name) && d.Value(c.target.Name) == 0 && slices.ContainsFunc(d.Figures, hasTokens) {
			d.Drop(c.family())
		}
	}
}

// joinToEarlier adds a sheet's repeats to those of the sheet before that have the same labels and other metrics,
// as where one table has the throughputs and the next the latencies.
func (f *file) joinToEarlier(from int) {
	if from == 0 || from == len(f.drafts) {
		return
	}
	previous := f.drafts[from-1].sheet
	byLabels, count := map[string]*reading.Draft{}, 0
	for i := from - 1; i >= 0 && f.drafts[i].sheet == previous; i-- {
		byLabels[f.drafts[i].Labels.Key()+f.drafts[i].Entry] = f.drafts[i].Draft
		count++
	}
	// A lone record that states nothing else is more figures of the lone one before it.
	lone := count == 1 && from+1 == len(f.drafts) && f.drafts[from].Entry == f.drafts[from-1].Entry
	for name, value := range f.drafts[from].Labels {
		lone = lone && (f.drafts[from-1].Labels[name] == value || schema.IsMeasured(value))
	}
	rest := slices.DeleteFunc(f.drafts[from:], func(d sheetDraft) bool {
		same := byLabels[d.Labels.Key()+d.Entry]
		if lone {
			same = f.drafts[from-1].Draft
		}
		return same != nil && len(byLabels) == count && d.HasMeasures() && same.Absorb(d.Draft)
	})
	f.drafts = f.drafts[:from+len(rest)]
}
