package homemade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
)

// A shape is a place in the JSON that like records share. It is worked out once, from their keys.
type shape struct {
	*sheet
	parent *shape
	key    string
	// inner are the shapes of the records inside, by their dotted keys.
	inner map[string]*shape
	root  field
}

// A field is one key of a shape, and knows where its values go.
type field struct {
	key     string
	path    []string // the keys down to it, the nearest first
	column  *column
	members []*field
	byKey   map[string]*field
	// isRecord is decided at the first object that stands here.
	decided, isRecord, isBulk bool
}

// member expects keys to come in the order that they had in the record before.
func (p *field) member(place int, key string) *field {
	if place < len(p.members) && p.members[place].key == key {
		return p.members[place]
	}
	member := p.byKey[key]
	if member == nil {
		member = &field{key: key, path: slices.Concat([]string{key[:min(len(key), syntax.LongestName)]}, p.path)}
		if p.byKey == nil {
			p.byKey = map[string]*field{}
		}
		p.members, p.byKey[key] = append(p.members, member), member
	}
	return member
}

// sheetsOfJSON makes a sheet of the records at each place. Inner records come after the one that holds them.
func (f *file) sheetsOfJSON(values []syntax.Node) []*sheet {
	top := f.newShape(nil, "", nil)
	f.sweptAround = map[*column]bool{}
	outside := &origin{}
	top.rows, top.origins = slices.Grow(top.rows, len(values)), slices.Grow(top.origins, len(values))
	for i := range values {
		from := outside
		// Amid text, the words before a value may be all that tells it from the next.
		name := f.Doc.NameOfValue(values[i].Line)
		caption := strings.Trim(name, ":=-# ")
		if caption != "" && !isCounter(caption) && !strings.HasPrefix(name, "--") && len(caption) < reading.LongestLabel/2 && !syntax.HasSpeed(caption) {
			from = &origin{entry: caption}
		}
		f.gather(top, &values[i], from)
	}
	for _, s := range f.shapes {
		s.splitPairedCells()
		if len(s.inner) == 0 {
			s.sheet = f.named(s.sheet)
		} else {
			s.name(f.Mapping)
			s.detachInner()
		}
		s.underAggregate = s.parent != nil && !strings.HasSuffix(s.key, "*") && s.parent.hasAggregate() && len(s.rows) > len(s.parent.rows)
		s.areRequests = f.holdsRequests(s.sheet)
	}
	return f.chooseShapes()
}

// detachInner lets the records inside a shape keep their outer rows, whichever of those are left out later.
func (s *shape) detachInner() {
	s.holders = lists.Map(s.rows, func(syntax.Row) *holder { return &holder{} })
	whole := *s.sheet
	for _, inner := range s.inner {
		for _, o := range inner.origins {
			o.outer = &whole
		}
	}
}

func (f *file) sheetsOfShapes() []*sheet {
	return lists.Map(f.shapes, func(s *shape) *sheet { return s.sheet })
}

func (f *file) newShape(parent *shape, key string, around []string) *shape {
	s := &shape{sheet: &sheet{around: around, origins: []*origin{}}, parent: parent, key: key, inner: map[string]*shape{}}
	f.shapes = append(f.shapes, s)
	return s
}

// gather adds a record, or each one in a list, to a shape.
func (f *file) gather(s *shape, value *syntax.Node, from *origin) {
	switch {
	case f.Err != nil:
	case value.Kind == syntax.List:
		for i := range value.Members {
			f.gather(s, &value.Members[i], from)
		}
	case value.Kind != syntax.Object:
	case f.isByColumns(value):
		for _, record := range recordsOfColumns(value) {
			f.gather(s, &record, from)
		}
	default:
		s.line = cmp.Or(s.line, value.Line)
		s.rows, s.origins = append(s.rows, syntax.Row{Line: value.Line, Cells: make([]string, len(s.columns))}), append(s.origins, from)
		f.flatten(s, &s.root, value, len(s.rows)-1)
		f.cells += len(s.columns)
		if f.cells > 4*syntax.MaxValues || f.fields > reading.MaxFields {
			f.Fail(value.Line, "over the limit of %d different fields, or of their values in all records", reading.MaxFields)
		}
	}
}

// flatten puts an object's values into a row, and the records inside it into shapes of their own.
func (f *file) flatten(s *shape, at *field, object *syntax.Node, row int) {
	unit := cmp.Or(object.Get("unit"), object.Get("units")).String()
	failures := f.onlyListOfFailures(object)
	for i := range object.Members {
		value := &object.Members[i]
		member := at.member(i, value.Key)
		if c := member.column; c != nil && c.unit != "" && unit != "" && unit != c.unit && value.Kind != syntax.Text {
			path := member.path
			member = at.member(len(at.members), value.Key+"\x00"+unit) // records may each state another unit
			member.path = path
		}
		if value == failures && !f.mapsInside(member.path) {
			value = countOf(failures)
		}
		if ranks := value.Percentiles(); ranks != nil {
			f.flatten(s, member, &syntax.Node{Kind: syntax.Object, Members: ranks}, row)
			continue
		}
		if value.Kind == syntax.Object && !member.decided {
			member.decided, member.isRecord = true, f.isRecord(value, member.path) || f.isLikeRecord(value, object, at.path)
			member.isBulk = f.Mapping == nil && fieldsWithoutMetric(value) > reading.MaxFields/10
		}
		switch first := value.Item(0); {
		case f.fields > reading.MaxFields:
			return
		case member.isBulk:
		case value.Kind == syntax.Object && !member.isRecord:
			f.flatten(s, member, value, row)
		case value.Kind == syntax.Object:
			f.gather(f.innerShape(s, member, true), value, &origin{entry: entryOf(member.path), path: member.path, outer: s.sheet, row: row})
		case value.Kind == syntax.List && first != nil && (first.Kind == syntax.Object || first.Item(0) != nil):
			f.gather(f.innerShape(s, member, false), value, &origin{path: member.path, outer: s.sheet, row: row})
		case value.Kind != syntax.Null || lexicon.IsOneOf(value.Key, " error err exception error_message error_msg "):
			f.putValue(s, member, value, row, unit)
		}
	}
}

// fieldsWithoutMetric counts the fields in an object, such as a dump of a machine's state. It is 0 if any names a metric.
func fieldsWithoutMetric(object *syntax.Node) (fields int) {
	for i := range object.Members {
		value, inside := &object.Members[i], 1
		if value.Kind == syntax.Object && len(value.Members) > 0 {
			inside = fieldsWithoutMetric(value)
		}
		if inside == 0 || syntax.NamesMetric(value.Key) {
			return 0
		}
		fields += inside
	}
	return fields
}

func (f *file) putValue(s *shape, member *field, value *syntax.Node, row int, unit string) {
	if member.column == nil {
		f.fields++
		member.column = s.addColumn(dotted(member.path[0], member.path[1:]), member.path[0], member.path[1:])
	}
	c := member.column
	if _, known := syntax.LookupUnit(unit); known && value.Kind != syntax.Text {
		c.unit = unit
	}
	switch {
	case value.Kind == syntax.Null:
	case value.IsScalar():
		setCell(&s.rows[row], c.index, value.Text)
	case value.Kind == syntax.Numbers || value.Item(0).Number() != 0:
		if c.lists == nil {
			c.lists = map[int32]*syntax.Node{}
		}
		c.lists[int32(row)] = value
	}
}

// innerShape is shared by the records under any key of one object, so that they are read as one table is.
func (f *file) innerShape(s *shape, member *field, keyed bool) *shape {
	path := member.path
	key := dotted(path[0], path[1:])
	if m := lexicon.Parse(path[0]); keyed && m.Phase == "" && m.Scope == "" && m.Dimension() == "" {
		key, path = dotted("*", path[1:]), path[1:]
	}
	if s.inner[key] == nil {
		f.fields++
		s.inner[key] = f.newShape(s, key, slices.Concat(path, s.around))
	}
	return s.inner[key]
}

// entryOf leaves out the keys that only wrap.
func entryOf(path []string) string {
	if len(path) > 1 && syntax.IsShortNumber(path[0]) && loadIn(strings.TrimPrefix(path[1], "by_")+path[0]) != "" {
		return dotted("c="+path[0], lists.Where(path[2:], func(key string) bool { return len(lexicon.Parse(key).Rest) > 0 }))
	}
	outer := slices.DeleteFunc(slices.Clone(path[1:]), func(key string) bool { return lexicon.Parse(key).Phase == "" })
	return dotted(path[0], outer)
}

// isRecord tells {"fp8": {"tps": 9}} from {"ttft": {"p50": 9}} and {"config": {"users": 9}}: the key is a name, and figures stand under it.
func (f *file) isRecord(object *syntax.Node, path []string) bool {
	if f.Mapping != nil && strings.EqualFold(f.Mapping.Records, dotted(path[0], path[1:])) {
		return false
	}
	if f.mapsInside(path) {
		return false
	}
	m := f.meaningOf(path[0])
	isName := (len(m.Rest) > 0 && m.Dimension() == "") || strings.Count(path[0], "=") > 1 || loadIn(path[0]) != "" || (m.Scope == "each" && m.Dimension() == "")
	mayHaveFailed := len(object.Members) <= 2 || formats.EngineName(path[0]) != "" && reading.IsFailure(object.Get("status").String())
	return isName && !lexicon.HoldsSettings(path[0]) && !lexicon.AnyIsOneOf(syntax.WordsOf(path[0]), " config configuration settings params parameters args metadata meta info ") &&
		(f.holdsFigures(object, path, 0) || mayHaveFailed && (reading.StatesError(object) || object.Get("oom").IsTrue()))
}

// mapsInside reports whether the mapping names a field below a key.
func (f *file) mapsInside(path []string) bool {
	return f.Mapping != nil && slices.ContainsFunc(f.Mapping.Fields, func(mapped reading.MappedField) bool {
		return strings.HasPrefix(strings.ToLower(mapped.Name), strings.ToLower(dotted(path[0], path[1:]))+".")
	})
}

// isLikeRecord is for a case that is named like a metric, as a profile "throughput" is: it has the keys of a record beside it.
func (f *file) isLikeRecord(value, holder *syntax.Node, path []string) bool {
	const mostSiblings = 50
	if f.meaningOf(value.Key).Dimension() == "" || len(holder.Members) > mostSiblings {
		return false
	}
	return slices.ContainsFunc(holder.Members, func(other syntax.Node) bool {
		isAlike := other.Kind == syntax.Object && slices.EqualFunc(other.Members, value.Members, func(a, b syntax.Node) bool { return a.Key == b.Key })
		return isAlike && slices.ContainsFunc(other.Members, func(field syntax.Node) bool { return f.meaningOf(field.Key).Subject != "" }) &&
			f.isRecord(&other, slices.Concat([]string{other.Key}, path))
	})
}

// holdsFigures reports whether some key in an object, or a little below it, names a metric.
func (f *file) holdsFigures(object *syntax.Node, path []string, depth int) bool {
	const deepest = 2
	for i := range object.Members {
		value := &object.Members[i]
		m := f.meaningOf(value.Key)
		_, mapped := f.Mapping.Target(value.Key)
		isLatency := m.Subject == "latency" && m.IsPlain() && reading.IsMeasure(m.Target().Name) // whatever phase a case is named after
		for _, key := range path {
			m = m.Within(f.meaningOf(key))
		}
		if mapped || (isLatency || reading.IsMeasure(m.Target().Name)) && (value.Kind != syntax.Text || reading.IsFailure(value.Text)) {
			return true
		}
		// An object of such objects only wraps them.
		if value.Kind == syntax.Object && depth < deepest && len(m.Rest) == 0 && f.holdsFigures(value, path, depth+1) ||
			value.Kind == syntax.List && depth < deepest && value.Item(0) != nil && f.holdsFigures(value.Item(0), path, depth+1) {
			return true
		}
	}
	return false
}

// isByColumns reports whether an object is like {"users": [1, 4], "ttft_ms": [5, 9]}.
func (f *file) isByColumns(object *syntax.Node) bool {
	length, loads, figures := 0, 0, 0
	for i := range object.Members {
		list := &object.Members[i]
		if list.Kind != syntax.Numbers {
			continue
		}
		m, n := f.meaningOf(list.Key), strings.Count(list.Text, ",")+1
		if key := strings.TrimSuffix(list.Key, "s"); lexicon.LabelOf(list.Key).Kind == reading.ToLabel || lexicon.LabelOf(key).Kind == reading.ToLabel || m.Exact == reading.InputLength && slices.IsSorted(list.Numbers()) && list.Numbers()[n-1] > 4*list.First() {
			loads++
		} else if reading.IsMeasure(m.Target().Name) {
			figures++
		}
		if length != 0 && n != length {
			return false
		}
		length = n
	}
	return loads > 0 && figures > 0 && length*len(object.Members) < syntax.MaxValues
}

func recordsOfColumns(object *syntax.Node) []syntax.Node {
	var records []syntax.Node
	shared := lists.Where(object.Members, func(value syntax.Node) bool {
		return value.Kind != syntax.Numbers && value.IsScalar() && lexicon.Parse(value.Key).Statistic == "" // a mean of a list is no row's
	})
	for _, list := range lists.Where(object.Members, func(value syntax.Node) bool { return value.Kind == syntax.Numbers }) {
		for i, text := range slices.Collect(list.Texts()) {
			if i == len(records) {
				records = append(records, syntax.Node{Kind: syntax.Object, Line: object.Line})
			}
			records[i].Members = append(records[i].Members, syntax.Node{Key: list.Key, Text: text, Kind: syntax.Text, Line: list.Line})
		}
	}
	for i := range records {
		records[i].Members = append(records[i].Members, shared...)
	}
	return records
}
