package history

import (
	"slices"

	"github.com/tokgate/tokgate/schema"
)

// joined continues a track through the runs in which its files gained or lost a label. Two
// tracks are one if each is the other's only such relative, and they were not measured side by side.
func joined(tracks []*track) []*track {
	byLoad := map[string][]*track{}
	relatives := map[*track][]*track{}
	for _, t := range tracks {
		key := t.labels.Only(schema.IsLoad).Key() + "\n" + schema.Labels(t.visits[0].point.Definitions).Key()
		for _, other := range byLoad[key] {
			if extends(t.labels, other.labels) || extends(other.labels, t.labels) {
				relatives[t], relatives[other] = append(relatives[t], other), append(relatives[other], t)
			}
		}
		byLoad[key] = append(byLoad[key], t)
	}
	absorbed := map[*track]bool{}
	for _, t := range tracks {
		if absorbed[t] || len(relatives[t]) != 1 || len(relatives[relatives[t][0]]) != 1 {
			continue
		}
		other := relatives[t][0]
		if visits, ok := inTurn(t, other); ok {
			t.labels, t.visits, absorbed[other] = schema.Shared(t.labels, other.labels), visits, true
		}
	}
	return slices.DeleteFunc(tracks, func(t *track) bool { return absorbed[t] })
}

func extends(more, fewer schema.Labels) bool {
	return len(more) > len(fewer) && len(schema.Shared(fewer, more)) == len(fewer)
}

// inTurn merges two tracks' visits, unless they share a run or take turns more than there and back.
func inTurn(a, b *track) ([]visit, bool) {
	visits := slices.Concat(a.visits, b.visits)
	slices.SortStableFunc(visits, func(x, y visit) int { return x.run - y.run })
	own := make(map[visit]bool, len(a.visits))
	for _, v := range a.visits {
		own[v] = true
	}
	turns := 0
	for i := 1; i < len(visits); i++ {
		if own[visits[i]] != own[visits[i-1]] {
			if turns++; turns > 2 || visits[i].run == visits[i-1].run {
				return nil, false
			}
		}
	}
	return visits, true
}
