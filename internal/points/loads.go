package points

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// snapLoads makes the loads that came out of a measurement, and so differ a little from run to run, agree.
func (j *job) snapLoads() {
	isMeasured := func(g *group, label string) bool { return schema.IsMeasured(g.labels[label]) }
	j.snap(schema.Rate, isMeasured)
	j.snap(schema.InputTokens, isMeasured)
	// Where a client counts only successes, a failure lowers what stands for the load.
	j.snap(schema.Requests, func(g *group, _ string) bool {
		return !slices.ContainsFunc(g.results, func(r result) bool {
			_, failuresKnown := r.Metrics[schema.ErrorRate]
			return failuresKnown
		})
	})
}

// snap raises each inexact value of a label to the largest that is within 5% of it.
func (j *job) snap(label string, inexact func(*group, string) bool) {
	const tolerance = 1.05
	texts := map[float64]string{}
	var loose []*group
	for _, g := range j.groups() {
		value, ok := g.labels.Number(label)
		if !ok {
			continue
		}
		if texts[value] == "" || !schema.IsMeasured(g.labels[label]) {
			texts[value] = g.labels[label]
		}
		if inexact(g, label) {
			loose = append(loose, g)
		}
	}
	snapped, top := map[float64]string{}, 0.0
	for _, value := range slices.Backward(slices.Sorted(maps.Keys(texts))) {
		if top > 0 && value*tolerance >= top {
			snapped[value] = texts[top]
		} else {
			top = value
		}
	}
	for _, g := range loose {
		if value, _ := g.labels.Number(label); snapped[value] != "" {
			g.set(label, snapped[value])
		}
	}
	j.regroup()
}

// numberPassages keeps apart the otherwise equal results that one file printed separately:
// the text between them, which is not read, may well say what changed.
func (j *job) numberPassages() {
	j.split(schema.Block, func(g *group) []string {
		if !slices.ContainsFunc(g.results, func(r result) bool { return r.record().Passage > 1 }) {
			return nil
		}
		passages, most := map[*file][]int{}, 0
		for _, r := range g.results {
			if !slices.Contains(passages[r.file], r.record().Passage) {
				passages[r.file] = append(passages[r.file], r.record().Passage)
			}
			most = max(most, len(passages[r.file]))
		}
		if most < 2 {
			return nil
		}
		return lists.Map(g.results, func(r result) string { return strconv.Itoa(1 + slices.Index(passages[r.file], r.record().Passage)) })
	})
}

// inFlight is the mean number of requests under way, by Little's law, or 0 if not known.
func inFlight(r result) float64 {
	latency := r.Metrics[schema.E2E+".mean"]
	if tokens, tpot := r.MeanOutputTokens(), r.Metrics[schema.TPOT+".mean"]; latency == 0 && tokens > 0 && tpot > 0 {
		latency = r.Metrics[schema.TTFT+".mean"] + tpot*(tokens-1)
	}
	return r.Metrics[schema.RequestRPS] * latency / 1000
}

// tokensOfEach is the tokens that a request had, as far as two rates show them, or 0.
func tokensOfEach(r result) float64 {
	if requests := r.Metrics[schema.RequestRPS]; requests > 0 && r.MeanInputTokens()+r.MeanOutputTokens() == 0 {
		return cmp.Or(r.Metrics[schema.TotalTPS], r.Metrics[schema.OutputTPS]) / requests
	}
	return 0
}

// numberUnstatedLoads takes apart the results that state no load and were plainly under different ones.
// They become blocks, from the shortest requests and the lightest load up, and so pair by their order.
func (j *job) numberUnstatedLoads() {
	const loadStep, lengthStep = 1.4, 1.9 // between those that a sweep would choose; repeats differ by far less
	j.split(schema.Block, func(g *group) []string {
		if cmp.Or(g.labels[schema.Concurrency], g.labels[schema.Rate], g.labels[schema.Block]) != "" {
			return nil
		}
		var ordered []result
		var blocks []string
		count := 0
		for _, alike := range classesBy(g.results, tokensOfEach, lengthStep) {
			for _, block := range classesBy(alike, inFlight, loadStep) {
				count++
				ordered, blocks = append(ordered, block...), append(blocks, slices.Repeat([]string{strconv.Itoa(count)}, len(block))...)
			}
		}
		if count < 2 {
			return nil
		}
		g.results = ordered
		return blocks
	})
}

// classesBy parts results where a size of theirs takes a wide step. They stay together if any lacks it.
func classesBy(results []result, size func(result) float64, step float64) (classes [][]result) {
	if slices.ContainsFunc(results, func(r result) bool { return size(r) == 0 }) {
		return [][]result{results}
	}
	least := 0.0
	for _, r := range slices.SortedStableFunc(slices.Values(results), func(a, b result) int { return cmp.Compare(size(a), size(b)) }) {
		if size(r) > step*least {
			classes, least = append(classes, nil), size(r)
		}
		classes[len(classes)-1] = append(classes[len(classes)-1], r)
	}
	return classes
}

// numberLoneBlocks makes a point the first block where its counterpart on the other side is one of several.
func (j *job) numberLoneBlocks() {
	isBlock := func(g *group) bool { return g.labels[schema.Block] != "" }
	if len(j.sides) != 2 || !slices.ContainsFunc(j.groups(), isBlock) {
		return
	}
	loadOf := func(g *group) string {
		return g.labels.KeyOf(func(label string) bool { return schema.IsLoad(label) && label != schema.Block })
	}
	numbered := [2]map[string]bool{{}, {}}
	for i, s := range j.sides {
		for _, g := range s.groups {
			numbered[i][loadOf(g)] = numbered[i][loadOf(g)] || isBlock(g)
		}
	}
	for i, s := range j.sides {
		for _, g := range s.groups {
			if load := loadOf(g); numbered[1-i][load] && !numbered[i][load] {
				g.infer(schema.Block, "1")
			}
		}
	}
}
