package reading

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
)

// A ColumnID is the same for a column in every file that one script wrote.
type ColumnID struct {
	// Layout stands for the names of the known columns beside it.
	Layout uint64
	Name   string
}

// Evidence says how far a file's own figures show what a column is.
type Evidence uint8

// The degrees of evidence.
const (
	// Open is a time without its unit, or a label that never changes.
	Open Evidence = iota
	Named
	Shown
)

// A Conclusion is what one file made of a home-made column.
type Conclusion struct {
	Column   ColumnID
	Target   Target
	Evidence Evidence
	File     string
	// IsLogged marks a passage of a log, whose like were all printed by the same line of a program.
	IsLogged bool
}

// An Agreement holds, for the columns that files with one layout read differently, the reading with the best evidence.
// The figures of one run may show what those of the next leave open, and two readings of one column would never pair.
type Agreement map[ColumnID]Conclusion

// Agree leaves a column to each file where equally good evidence points two ways, or one file has it in two meanings.
func Agree(conclusions []Conclusion) Agreement {
	agreement := Agreement{}
	for _, own := range partition.By(conclusions, func(c Conclusion) ColumnID { return c.Column }) {
		best := slices.MinFunc(own, func(a, b Conclusion) int {
			return cmp.Or(cmp.Compare(b.Evidence, a.Evidence), strings.Compare(a.File, b.File))
		})
		others := lists.Where(own, func(c Conclusion) bool { return c.Target != best.Target })
		isDisputed := slices.ContainsFunc(others, func(c Conclusion) bool {
			return c.Evidence == best.Evidence || !c.IsLogged && c.File == best.File && c.Target.Name != best.Target.Name
		})
		if len(others) > 0 && !isDisputed {
			agreement[best.Column] = best
		}
	}
	return agreement
}

// Overrules reports whether a file must be read again.
func (a Agreement) Overrules(own Conclusion) bool {
	agreed, found := a[own.Column]
	return found && agreed.Target != own.Target
}
