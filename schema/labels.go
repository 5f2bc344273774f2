package schema

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Labels identify a point. Names are lower case; values compare as Fold makes them.
type Labels map[string]string

// Subject labels say what was measured. Any name that is no load or version label is one.
const (
	Engine        = "engine"
	Model         = "model"
	Hardware      = "hardware"
	GPUs          = "gpus"
	Slots         = "slots"
	EngineVersion = "engine_version"
	Side          = "side" // "baseline" or "candidate", in the data behind a comparison
)

// These labels are inferred, where nothing else tells results apart.
const (
	Setup  = "setup"  // settings that a file records, but that are too many or too uncertain to be labels
	Folder = "folder" // the words in which folders' names differ
	File   = "file"   // the words in which files' names differ
)

// Roles names the two sides of a comparison, in order. They are the values of Side.
func Roles() []string { return []string{"baseline", "candidate"} }

// Unlimited is the concurrency of a load with no cap: a value, not a lack.
const Unlimited = "unlimited"

// MeasuredMark begins a length that was measured, not stated.
const MeasuredMark = "~"

// CapMark begins a length that was only the most that a reply could have.
const CapMark = "≤"

var subjectLabels = []string{Model, Engine, Hardware, GPUs, Slots}

// IsLoad reports whether a label is a built-in one that describes the load. Catalogue.IsLoad knows declared ones too.
func IsLoad(name string) bool { return slices.Contains(loadLabels, name) }

// IsVersion reports whether a label keeps points apart without preventing their pairing.
func IsVersion(name string) bool {
	switch name[strings.LastIndexByte(name, '_')+1:] {
	case "version", "build", "driver", "commit", "revision":
		return true
	}
	return false
}

// IsSubject reports whether a label describes the system under test.
func IsSubject(name string) bool { return !IsLoad(name) && !IsVersion(name) }

// Names returns the labels' names in display order: subject, version, load.
func (l Labels) Names() []string {
	names := slices.AppendSeq(make([]string, 0, len(l)), maps.Keys(l))
	slices.SortFunc(names, compareNames)
	return names
}

func compareNames(a, b string) int {
	return cmp.Or(cmp.Compare(labelRank(a), labelRank(b)), strings.Compare(a, b))
}

func labelRank(name string) int {
	if i := slices.Index(subjectLabels, name); i >= 0 {
		return i
	}
	if i := slices.Index(loadLabels, name); i >= 0 {
		return len(subjectLabels) + 2 + i
	}
	if IsVersion(name) {
		return len(subjectLabels) + 1
	}
	return len(subjectLabels)
}

// Key is equal for two sets of labels exactly when they identify the same point.
func (l Labels) Key() string { return l.KeyOf(func(string) bool { return true }) }

// KeyOf is the Key of the labels whose names keep accepts.
func (l Labels) KeyOf(keep func(name string) bool) string {
	if len(l) == 0 {
		return ""
	}
	type label struct{ name, value string }
	var labelSpace [12]label
	var keySpace [256]byte
	kept, key := labelSpace[:0], keySpace[:0]
	for name, value := range l {
		if keep(name) {
			kept = append(kept, label{name, value})
		}
	}
	slices.SortFunc(kept, func(a, b label) int { return strings.Compare(a.name, b.name) })
	for _, label := range kept {
		key = append(append(key, label.name...), 0)
		key = append(append(key, FoldLabel(label.name, label.value)...), 0)
	}
	return string(key)
}

// FoldLabel is Fold for one label. It keeps version 0.10 apart from 0.1, and lets any separator in a name stand for another.
func FoldLabel(name, value string) string {
	switch {
	case isFolded(value):
		return value
	case IsVersion(name):
		return strings.ToLower(strings.TrimSpace(value))
	case name == Folder || name == File:
		return strings.Join(strings.FieldsFunc(Fold(value), func(r rune) bool { return strings.ContainsRune("-_/= ", r) }), "-")
	}
	return Fold(value)
}

// isFolded is true of most values, and spares them the work: a plain whole number, or lower-case words joined by single hyphens.
func isFolded(value string) bool {
	if value == "" || value[0] == '0' || value[len(value)-1] == '-' {
		return false
	}
	isWord := value[0] >= 'a' && value[0] <= 'z'
	for i := range len(value) {
		c := value[i]
		inWord := (c >= 'a' && c <= 'z') || c == '.' || (c == '-' && i > 0 && value[i-1] != '-')
		if (c < '0' || c > '9') && (!isWord || !inWord) {
			return false
		}
	}
	return true
}

// Same reports whether two values of the named label mean the same.
func Same(name, a, b string) bool { return a == b || FoldLabel(name, a) == FoldLabel(name, b) }

// Fold returns the form in which label values compare: trimmed, lower case, numbers as numbers.
func Fold(value string) string {
	value = strings.TrimSpace(value)
	digits := 0
	for digits < len(value) && value[digits] >= '0' && value[digits] <= '9' {
		digits++
	}
	if digits == len(value) && !strings.HasPrefix(value, "0") {
		return value
	}
	if number, ok := ParseNumber(value); ok && math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strings.ToLower(value)
}

// ParseNumber reads a label's value as a finite number, if it is one.
func ParseNumber(value string) (float64, bool) {
	value = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(value), MeasuredMark), CapMark)
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != '+' && r != '-' }) {
		return 0, false
	}
	number, err := strconv.ParseFloat(value, 64)
	return number, err == nil
}

// Number returns a label's value as a finite number, if it is one.
func (l Labels) Number(name string) (float64, bool) { return ParseNumber(l[name]) }

// Only returns a copy with the labels whose names keep accepts.
func (l Labels) Only(keep func(name string) bool) Labels {
	kept := make(Labels, len(l))
	for name, value := range l {
		if keep(name) {
			kept[name] = value
		}
	}
	return kept
}

// Without returns a copy that lacks the named labels.
func (l Labels) Without(names ...string) Labels {
	return l.Only(func(name string) bool { return !slices.Contains(names, name) })
}

// Includes reports whether l has each of some labels, with the same value.
func (l Labels) Includes(some Labels) bool {
	for name, value := range some {
		if own, ok := l[name]; !ok || !Same(name, own, value) {
			return false
		}
	}
	return true
}

// Shared returns the labels that all the sets have, with the same value.
func Shared(sets ...Labels) Labels {
	if len(sets) == 0 {
		return Labels{}
	}
	return sets[0].Only(func(name string) bool {
		return !slices.ContainsFunc(sets[1:], func(other Labels) bool {
			value, ok := other[name]
			return !ok || !Same(name, value, sets[0][name])
		})
	})
}

// String gives "engine=vLLM, concurrency=16".
func (l Labels) String() string {
	parts := l.Names()
	for i, name := range parts {
		parts[i] = name + "=" + l[name]
	}
	return strings.Join(parts, ", ")
}

// CompareValues orders label values: numbers by size, then words.
func CompareValues(a, b string) int {
	if a == b {
		return 0
	}
	x, aIsNumber := ParseNumber(a)
	y, bIsNumber := ParseNumber(b)
	switch {
	case aIsNumber && bIsNumber:
		return cmp.Compare(x, y)
	case a == "" || (aIsNumber && b != ""):
		return -1
	case b == "" || bIsNumber:
		return 1
	}
	return cmp.Or(strings.Compare(Fold(a), Fold(b)), strings.Compare(a, b))
}

// LabelOrder returns a function that orders sets of labels by the given names, in turn.
func LabelOrder(names []string) func(a, b Labels) int {
	return func(a, b Labels) int {
		for _, name := range names {
			if order := CompareValues(a[name], b[name]); order != 0 {
				return order
			}
		}
		return 0
	}
}

// IsMeasured reports whether a label's value is a length that was measured, not stated.
func IsMeasured(value string) bool { return strings.HasPrefix(value, MeasuredMark) }

// IsCap reports whether a label's value is a length that replies may have stayed below.
func IsCap(value string) bool { return strings.HasPrefix(value, CapMark) }
