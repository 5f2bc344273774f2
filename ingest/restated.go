package ingest

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// A telling is one file's account of an execution. A tool often leaves several:
// its JSON and its console log, or a summary and a line for each request.
type telling struct {
	file   int
	format string
	folder string
	labels schema.Labels
	repeat *schema.Repeat
}

// withoutRestated leaves out the repeats that another format tells more fully: counted twice, a
// run would look free of noise. It returns the pairs of files, the lesser first, in which it found some.
func withoutRestated(parts []*schema.Results) (kept []*schema.Results, pairs [][2]int) {
	contexts := map[string]map[string]string{}
	distinct := map[string]bool{}
	for _, part := range parts {
		for _, run := range part.Runs {
			contexts[run.ID], distinct[run.Context[schema.ContextFormat]] = run.Context, true
		}
	}
	if len(distinct) < 2 && !distinct[inferencePerf.name] {
		return parts, nil
	}
	var tellings []telling
	for i, part := range parts {
		for _, point := range part.Points {
			for j := range point.Repeats {
				context := contexts[point.Repeats[j].Run]
				tellings = append(tellings, telling{i, context[schema.ContextFormat], filepath.Dir(context[schema.ContextSource]), point.Labels, &point.Repeats[j]})
			}
		}
	}
	slices.SortStableFunc(tellings, func(a, b telling) int {
		return cmp.Or(b.fullness()-a.fullness(), len(b.repeat.Metrics)-len(a.repeat.Metrics))
	})
	restated := map[*schema.Repeat]bool{}
	byFigure := map[float64][]telling{}
	for _, t := range tellings {
		const mostAlike = 50
		ttft, latency := t.printed(schema.TTFT+".mean"), t.printed(schema.E2E+".mean")
		alike := slices.Concat(byFigure[ttft], byFigure[latency])
		if i := slices.IndexFunc(alike, t.restates); i >= 0 {
			fuller := alike[i]
			if len(fuller.repeat.Requests) == 0 {
				fuller.repeat.Requests = t.repeat.Requests
			}
			restated[t.repeat], pairs = true, append(pairs, [2]int{t.file, fuller.file})
			continue
		}
		for _, key := range []float64{ttft, latency} {
			if key > 0 && len(byFigure[key]) < mostAlike {
				byFigure[key] = append(byFigure[key], t)
			}
		}
	}
	pairs = append(pairs, markPooledStages(tellings, restated)...)
	for _, part := range parts {
		kept = append(kept, withoutRepeats(part, restated))
	}
	return kept, slices.Compact(pairs)
}

// markPooledStages marks inference-perf's reports on all stages where the stages' own, beside them, hold all their requests.
func markPooledStages(tellings []telling, restated map[*schema.Repeat]bool) (pairs [][2]int) {
	requests, files := map[string]int{}, map[string]int{}
	for _, t := range tellings {
		if t.format == inferencePerf.name && t.labels[stageLabel] == "" {
			requests[t.folder] += t.repeat.Succeeded + t.repeat.Failed
			files[t.folder] = t.file
		}
	}
	for _, t := range tellings {
		if staged := requests[t.folder]; t.labels[stageLabel] == allStages && staged >= max(t.repeat.Succeeded+t.repeat.Failed, 1) && !restated[t.repeat] {
			restated[t.repeat], pairs = true, append(pairs, [2]int{t.file, files[t.folder]})
		}
	}
	return pairs
}

// fullness ranks by how much of the load is stated, then by precision, then by labels.
func (t telling) fullness() int {
	rank := len(t.labels)
	if t.labels[schema.Concurrency] != "" || t.labels[schema.Rate] != "" {
		rank += 4 * maxLabels
	}
	if t.format != homeMade.name && t.repeat.Details[schema.OutputTPS].Resolution == 0 && !strings.HasSuffix(t.format, "-requests") {
		rank += 2 * maxLabels
	}
	return rank
}

// printed is a metric to the two decimals that consoles print.
func (t telling) printed(metric string) float64 { return math.Round(t.repeat.Metrics[metric] * 100) }

// restates demands that most figures, and at least three, agree as far as they were printed.
// No label may differ, unless the figures agree in full precision, as those of two executions never do.
func (t telling) restates(fuller telling) bool {
	const enough = 3
	agreeing, differing, exact := 0, 0, 0
	for name, value := range t.repeat.Metrics {
		other, shared := fuller.repeat.Metrics[name]
		slack := max(t.repeat.Details[name].Resolution, fuller.repeat.Details[name].Resolution, value*1e-9)
		switch {
		case !shared || name == schema.ErrorRate:
		case math.Abs(value-other) <= slack:
			agreeing++
			if value > 0 && slack == value*1e-9 {
				exact++
			}
		default:
			differing++
		}
	}
	for name, value := range t.labels {
		if other, ok := fuller.labels[name]; ok && exact < enough && name != schema.Block && name != schema.Requests && !schema.Same(name, value, other) {
			return false
		}
	}
	return t.format != fuller.format && agreeing >= enough && agreeing > differing
}

func withoutRepeats(part *schema.Results, unwanted map[*schema.Repeat]bool) *schema.Results {
	kept := &schema.Results{}
	used := map[string]bool{}
	for _, point := range part.Points {
		all := point.Repeats
		point.Repeats = nil
		for i := range all {
			if used[all[i].Run] = used[all[i].Run] || !unwanted[&all[i]]; !unwanted[&all[i]] {
				point.Repeats = append(point.Repeats, all[i])
			}
		}
		if len(point.Repeats) > 0 {
			kept.Points = append(kept.Points, point)
		}
	}
	kept.Runs = slices.DeleteFunc(slices.Clone(part.Runs), func(run schema.Run) bool {
		stillUsed, hadRepeats := used[run.ID]
		return hadRepeats && !stillUsed
	})
	return kept
}
