package ingest

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/internal/parallel"
)

type nodeKind uint8

const (
	nullNode   nodeKind = iota
	textNode            // a JSON string or boolean, or a cell: it may still spell a number
	numberNode          // a JSON number
	objectNode
	listNode
	numbersNode // a JSON list of numbers, left as text until it is needed
)

// A node is a value from any syntax. A record is an object node: a JSON object,
// a table's row or a log's block. All methods take a nil node as an absent value.
type node struct {
	key  string
	text string // for an object or a list, its JSON source
	kids []node
	line int32
	kind nodeKind
}

// sameKey ignores letter case, and a space for an underscore.
func sameKey(a, b string) bool {
	return len(a) == len(b) && (strings.EqualFold(a, b) ||
		(strings.Contains(a, " ") && strings.EqualFold(strings.ReplaceAll(a, " ", "_"), b)))
}

// get follows keys.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		if n == nil || n.kind != objectNode {
			return nil
		}
		parent := n
		n = nil
		for i := range parent.kids {
			if kid := &parent.kids[i]; sameKey(kid.key, key) {
				n = kid
				break
			}
		}
	}
	return n
}

func (n *node) has(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return n.get(key) == nil })
}

func (n *node) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.get(key) != nil })
}

// index is a key's place in an object, or -1.
func (n *node) index(key string) int {
	return slices.IndexFunc(n.items(), func(kid node) bool { return sameKey(kid.key, key) })
}

// isJSON tells an object from a table's row.
func (n *node) isJSON() bool { return n.text != "" }

func (n *node) isScalar() bool { return n != nil && (n.kind == textNode || n.kind == numberNode) }

// String is a scalar's text, and empty for anything else.
func (n *node) String() string {
	if !n.isScalar() {
		return ""
	}
	return n.text
}

func (n *node) isTrue() bool { return strings.EqualFold(n.String(), "true") }

// number is 0 for what is no finite number.
func (n *node) number() float64 { return finite(n.String()) }

func finite(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// items returns the members of a list or an object.
func (n *node) items() []node {
	if n == nil {
		return nil
	}
	return n.kids
}

// item returns a list's i-th member.
func (n *node) item(i int) *node {
	if items := n.items(); i < len(items) {
		return &items[i]
	}
	return nil
}

// texts yields a list's scalars as they were written.
func (n *node) texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		if n != nil && n.kind == numbersNode {
			for text := range strings.SplitSeq(n.text[1:len(n.text)-1], ",") {
				if !yield(strings.TrimSpace(text)) {
					return
				}
			}
		}
		for i := range n.items() {
			if !yield(n.kids[i].String()) {
				return
			}
		}
	}
}

// numbers returns a list's members, with 0 for each that is no finite number.
func (n *node) numbers() []float64 {
	var values []float64
	for text := range n.texts() {
		values = append(values, finite(text))
	}
	return values
}

func (n *node) sum() float64 {
	total := 0.0
	for text := range n.texts() {
		total += finite(text)
	}
	return total
}

// first is a list's first number, or 0.
func (n *node) first() float64 {
	for text := range n.texts() {
		return finite(text)
	}
	return 0
}

// sums adds up each list in a list, on all cores if they are many: this is most of the work in a detailed file.
func (n *node) sums() []float64 {
	sums := make([]float64, len(n.kids))
	parallel.For(len(sums), func(i int) { sums[i] = n.kids[i].sum() })
	return sums
}

// A group is a series of like records: a table's rows, or neighbouring JSON objects.
type group struct {
	// first stands for all when a format is recognised. For a table it is the header.
	first *node
	// records may reuse one node for all that it yields.
	records iter.Seq[*node]
	table   *table // nil for JSON
}

func groupOf(records []node) *group {
	return &group{first: &records[0], records: func(yield func(*node) bool) {
		for i := range records {
			if !yield(&records[i]) {
				return
			}
		}
	}}
}
