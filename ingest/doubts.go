package ingest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// doubts resolves columns that claim the same target where it can, and says what only the user can know.
func (s *survey) doubts() []string {
	var doubts []string
	claimed := map[string]*column{}
	byRank := slices.Clone(s.columns)
	rank := func(c *column) int {
		if c.mapped {
			return -1
		}
		return c.depth
	}
	slices.SortStableFunc(byRank, func(a, b *column) int { return rank(a) - rank(b) })
	for _, c := range byRank {
		key := c.target.name
		if metric, _ := schema.Lookup(key); metric.Distribution && metric.Statistic == "" {
			key += ".mean"
		}
		first := claimed[key]
		switch {
		case (c.target.kind != toFigure && c.target.kind != toLabel) || (c.filled == 0 && !c.isList):
		case c.isList && c.target.kind == toLabel:
			doubts = append(doubts, fmt.Sprintf("%q is a list, where each record needs one value", c.name))
		case first == nil:
			if claimed[key] = c; c.lacksUnit() {
				doubts = append(doubts, fmt.Sprintf("%q states no unit", c.name))
			}
		case c.target.kind == toLabel && c.checksum != first.checksum && labelName(c.name) != key:
			c.target = c.asLabel()
		case c.checksum != first.checksum && c.measures() && rank(c) == rank(first):
			doubts = append(doubts, fmt.Sprintf("%q and %q both read as %s", first.name, c.name, key))
			c.target = target{}
		default:
			c.target = target{}
		}
	}
	return doubts
}

// doubledColumns names the metrics that a table has twice, as under two headings that span columns.
func (s sheet) doubledColumns() (doubts []string) {
	for _, c := range s.columns {
		if s.table == nil || !c.measures() {
			continue
		}
		first := slices.Index(s.table.header, c.name)
		if second := first + 1 + slices.Index(s.table.header[first+1:], c.name); first >= 0 && second > first &&
			slices.ContainsFunc(s.table.rows, func(r row) bool { return r.cells[first] != r.cells[second] }) {
			doubts = append(doubts, fmt.Sprintf("two columns are named %q, and one must be renamed", c.name))
		}
	}
	return doubts
}

// suggestMapping writes what has been recognised, for the user to correct.
func (s *survey) suggestMapping(areRequests bool) string {
	const most = 60
	rows := rowsArePoints
	if areRequests {
		rows = rowsAreRequests
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Save this as mapping.yaml, correct it, and add --mapping mapping.yaml:\n\nrows: %s\nfields:", rows)
	for i, c := range s.columns {
		name, to := abridge(c.name, 100), c.target.String()
		if strings.ContainsAny(name, ":#'\"[]{},&*!|>%@`?\\") || name != strings.Trim(name, " -") || name == "" {
			name = strconv.Quote(name)
		}
		switch {
		case c.lacksUnit() && c.target.name == schema.OutputTPS:
			to += " " + unitPlaceholder + "  # tok/s; or request_rps req/s"
		case c.lacksUnit():
			to += " " + unitPlaceholder + "  # " + unitExamples(c.target.dimension)
		case to == "" && i >= most:
			continue
		case to == "":
			to = "ignore"
		}
		fmt.Fprintf(&text, "\n  %s: %s", name, to)
	}
	return text.String()
}
