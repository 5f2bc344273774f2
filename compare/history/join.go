package history

import (
	"slices"
	"time"

	"github.com/tokgate/tokgate/schema"
)

// joined continues a track through the runs in which its files gained or lost a label. Two
// tracks are one if each is the other's only such relative, and they were not measured side by side:
// neither in the runs, nor among the points being judged.
func joined(tracks []*track, runs []*schema.Results, judged []schema.Labels) []*track {
	isJudged := map[string]bool{}
	for _, labels := range judged {
		isJudged[labels.Key()] = true
	}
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
		if (isJudged[t.labels.Key()] && isJudged[other.labels.Key()]) || sideBySide(t, other, runs) {
			continue
		}
		if visits, ok := inTurn(t, other); ok {
			t.labels, t.visits, absorbed[other] = schema.Shared(t.labels, other.labels), visits, true
		}
	}
	return slices.DeleteFunc(tracks, func(t *track) bool { return absorbed[t] })
}

func extends(more, fewer schema.Labels) bool {
	return len(more) > len(fewer) && len(schema.Shared(fewer, more)) == len(fewer)
}

// sideBySide reports whether some commit had both tracks measured equally often on one day, as
// the jobs of a matrix are. Old files that were recorded at once share a commit, but seldom so evenly.
func sideBySide(a, b *track, runs []*schema.Results) bool {
	tally := func(t *track) map[[2]string]int {
		counts := map[[2]string]int{}
		for _, v := range t.visits {
			if run := &runs[v.run].Runs[0]; run.Context[schema.ContextCommit] != "" {
				counts[[2]string{run.Context[schema.ContextCommit], timeOf(run).Format(time.DateOnly)}]++
			}
		}
		return counts
	}
	others := tally(b)
	for occasion, count := range tally(a) {
		if others[occasion] == count {
			return true
		}
	}
	return false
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
