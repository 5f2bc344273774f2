package reading

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/schema"
)

// This file has new files follow the stored runs of the same script, which cannot be read again.

// HomeMade is the name of the format of any table or records that no tool is known to write.
const HomeMade = "table"

const provedMark = "proved "

// Stored is a conclusion in the form that a run keeps.
func (c Conclusion) Stored() string {
	target := cmp.Or(c.Target.String(), "ignore")
	if c.Evidence == Shown {
		return provedMark + target
	}
	return target
}

// Follow adds what earlier runs all made of a column, if one of them proved it and no new file proves otherwise.
// Whether one request's rate has the wait in it is told by a narrow margin, so there the earlier runs always hold.
func (a Agreement) Follow(earlier []schema.Run, conclusions []Conclusion) {
	stored := storedConclusions(earlier)
	for _, own := range partition.By(conclusions, func(c Conclusion) ColumnID { return c.Column }) {
		before, found := stored[own[0].Column]
		isOpen := before.Evidence == Shown && !slices.ContainsFunc(own, func(c Conclusion) bool { return c.Evidence == Shown })
		isOtherRate := func(c Conclusion) bool { return !isRateOfOne(c.Target) }
		if found && (isOpen || isRateOfOne(before.Target) && !slices.ContainsFunc(own, isOtherRate)) {
			a[before.Column] = before
		}
	}
}

func isRateOfOne(to Target) bool {
	family, _ := schema.SplitMetric(to.Name)
	return family == schema.RequestTPS || family == schema.DecodeTPS
}

// storedConclusions leaves out the columns that the runs read in more than one way, or in one that this release does not know.
func storedConclusions(runs []schema.Run) map[ColumnID]Conclusion {
	stored, disputed := map[ColumnID]Conclusion{}, map[ColumnID]bool{}
	for _, run := range runs {
		if run.Context[schema.ContextFormat] == HomeMade && run.Columns == nil {
			return nil // it does not say how it read them
		}
		for id, text := range run.Columns {
			text, isProved := strings.CutPrefix(text, provedMark)
			to, err := parseTarget(text, schema.Catalogue{})
			before, seen := stored[id]
			disputed[id] = disputed[id] || err != nil || seen && before.Target != to
			own := Conclusion{Column: id, Target: to, Evidence: max(before.Evidence, Named), File: "an earlier run"}
			if isProved {
				own.Evidence = Shown
			}
			stored[id] = own
		}
	}
	maps.DeleteFunc(stored, func(id ColumnID, c Conclusion) bool {
		return disputed[id] || c.Target.Kind != ToFigure && c.Target.Kind != ToNothing
	})
	return stored
}
