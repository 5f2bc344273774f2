package syntax

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/internal/parallel"
)

// A Kind says what a Node holds.
type Kind uint8

// The kinds of node.
const (
	Null   Kind = iota
	Text        // a JSON string or boolean, or a cell: it may still spell a number
	Number      // a JSON number
	Object
	List
	Numbers // a JSON list of numbers, left as text until it is needed
)

// A Node is a value from any syntax. A record is an object node: a JSON object,
// a table's row or a log's block. All methods take a nil node as an absent value.
type Node struct {
	Key     string
	Text    string // for an object or a list, its JSON source
	Members []Node
	Line    int32
	Kind    Kind
}

// sameKey ignores letter case, and a space for an underscore.
func sameKey(a, b string) bool {
	return len(a) == len(b) && sameLetters(a, b)
}

// sameLetters takes keys of one length, and folds only ASCII, in which the formats' keys are written.
func sameLetters(a, b string) bool {
	const lowerCase = 'a' - 'A'
	for i := range len(a) {
		x, y := a[i], b[i]
		isSameLetter := x|lowerCase == y|lowerCase && x|lowerCase >= 'a' && x|lowerCase <= 'z'
		if x != y && !isSameLetter && (x != ' ' || y != '_') {
			return false
		}
	}
	return true
}

// Get follows keys.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		if n == nil || n.Kind != Object {
			return nil
		}
		parent := n
		n = nil
		for i := range parent.Members {
			if kid := &parent.Members[i]; sameKey(kid.Key, key) {
				n = kid
				break
			}
		}
	}
	return n
}

// Has reports whether an object has all of the keys.
func (n *Node) Has(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) == nil })
}

// HasAny reports whether an object has one of the keys.
func (n *Node) HasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil })
}

// Index is a key's place in an object, or -1.
func (n *Node) Index(key string) int {
	return slices.IndexFunc(n.Items(), func(kid Node) bool { return sameKey(kid.Key, key) })
}

// IsJSON tells an object from a table's row.
func (n *Node) IsJSON() bool { return n.Text != "" }

// IsScalar is false for null, a list and an object.
func (n *Node) IsScalar() bool { return n != nil && (n.Kind == Text || n.Kind == Number) }

// String is a scalar's text, and empty for anything else.
func (n *Node) String() string {
	if !n.IsScalar() {
		return ""
	}
	return n.Text
}

// IsTrue accepts any letter case.
func (n *Node) IsTrue() bool { return strings.EqualFold(n.String(), "true") }

// Number is 0 for what is no finite number.
func (n *Node) Number() float64 { return Finite(n.String()) }

// Finite is 0 for text that is no finite number.
func Finite(text string) float64 {
	if text == "" || text[0] > '9' {
		return 0 // without the cost of an error
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// Items returns the members of a list or an object.
func (n *Node) Items() []Node {
	if n == nil {
		return nil
	}
	return n.Members
}

// Item returns a list's i-th member.
func (n *Node) Item(i int) *Node {
	if items := n.Items(); i < len(items) {
		return &items[i]
	}
	return nil
}

// Texts yields a list's scalars as they were written.
func (n *Node) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		if n != nil && n.Kind == Numbers {
			for text := range strings.SplitSeq(n.Text[1:len(n.Text)-1], ",") {
				if !yield(strings.TrimSpace(text)) {
					return
				}
			}
		}
		for i := range n.Items() {
			if !yield(n.Members[i].String()) {
				return
			}
		}
	}
}

// Numbers returns a list's members, with 0 for each that is no finite number.
func (n *Node) Numbers() []float64 {
	var values []float64
	for text := range n.Texts() {
		values = append(values, Finite(text))
	}
	return values
}

// Sum adds up a list's numbers.
func (n *Node) Sum() float64 {
	total := 0.0
	for text := range n.Texts() {
		total += Finite(text)
	}
	return total
}

// First is a list's first number, or 0.
func (n *Node) First() float64 {
	for text := range n.Texts() {
		return Finite(text)
	}
	return 0
}

// Sums adds up each list in a list, on all cores if they are many: this is most of the work in a detailed file.
func (n *Node) Sums() []float64 {
	sums := make([]float64, len(n.Members))
	parallel.For(len(sums), func(i int) { sums[i] = n.Members[i].Sum() })
	return sums
}

// A Group is a series of like records: a table's rows, or neighbouring JSON objects.
type Group struct {
	// First stands for all when a format is recognised. For a table it is the header.
	First *Node
	// Records may reuse one node for all that it yields.
	Records iter.Seq[*Node]
	Table   *Table // nil for JSON
}

// GroupOf takes at least one record.
func GroupOf(records []Node) *Group {
	return &Group{First: &records[0], Records: func(yield func(*Node) bool) {
		for i := range records {
			if !yield(&records[i]) {
				return
			}
		}
	}}
}

// moveTo puts a value that was read from one line, and all within it, on that line of its file.
func (n *Node) moveTo(line int32) {
	n.Line = line
	for i := range n.Members {
		n.Members[i].moveTo(line)
	}
}
