// Package schema is the vocabulary that every stage shares: runs, points,
// repeats, labels, metrics, limits and findings, and the format that stores them.
//
// A value that a source did not measure is absent, never zero, and a metric is
// named by its formula, not by the source's word for it.
package schema

import (
	"maps"
	"slices"
	"time"

	"github.com/tokgate/tokgate/internal/lists"
)

// Results is a set of measured points and the runs that measured them.
type Results struct {
	Runs   []Run   `json:"runs"`
	Points []Point `json:"points"`
	// LeftOut names what the inputs held besides, so that a report or a verdict can account for it.
	LeftOut []Omission `json:"left_out,omitempty"`
}

// A Run is one invocation of a benchmark.
type Run struct {
	ID string `json:"id"`
	// Context is kept and shown, but never identifies a point.
	Context map[string]string `json:"context,omitempty"`
	// Declared holds the run's own metrics and load labels.
	Declared Catalogue `json:"declared,omitzero"`
	// Incomplete marks a run that ended before it had measured all that it planned.
	Incomplete bool `json:"incomplete,omitempty"`
	// Findings are those that only the measuring tool could have noticed.
	Findings []Finding `json:"findings,omitempty"`
	Sweep    *Sweep    `json:"sweep,omitempty"`
	Pairing  *Pairing  `json:"pairing,omitempty"`
	Shard    *Shard    `json:"shard,omitempty"`
	Search   *Search   `json:"search,omitempty"`
}

// Keys of Run.Context that have a meaning to tokgate. Any other key is only shown.
const (
	ContextTool        = "tool" // absent where the file does not tell which program measured
	ContextToolVersion = "tool_version"
	ContextFormat      = "format"
	ContextSource      = "source" // the file that the run was read from
	ContextTitle       = "title"
	ContextTime        = "time" // RFC 3339, cut short to what the source states
	ContextCommit      = "commit"
	ContextBranch      = "branch"
	ContextHost        = "host"
	ContextURL         = "url"
	ContextMethod      = "method"
	ContextSimulated   = "simulated" // present when no real server was measured; says how so
)

// A Point is one configuration under one load.
type Point struct {
	Labels Labels `json:"labels"`
	// Origins holds, by label, where those came from that the source did not state.
	Origins map[string]Origin `json:"origins,omitempty"`
	// Definitions holds, by metric family, how the source departs from the catalogue's definition.
	Definitions map[string]string `json:"definitions,omitempty"`
	Repeats     []Repeat          `json:"repeats"`
}

// An Origin says where a label came from. The zero value is for one that the source stated.
type Origin string

// The origins of labels that the source did not state.
const (
	Given    Origin = "given"    // by the user
	Inferred Origin = "inferred" // by tokgate, to keep unlike results apart
)

// FirstAnswerToken is the definition of a ttft_ms that waits until reasoning is over.
const FirstAnswerToken = "time to the first answer token, after any reasoning"

// A Repeat is one execution of a point.
type Repeat struct {
	Run string `json:"run"`
	// Round counts, from 1, the passes that one run made over a point. It is 0 for a lone pass.
	Round   int                `json:"round,omitempty"`
	Metrics map[string]float64 `json:"metrics"`
	Details map[string]Detail  `json:"details,omitempty"`
	// Executions is how many executions the source averaged into Metrics, when it
	// says so and they are several. The counts below are then sums over all of them.
	Executions int `json:"executions,omitempty"`

	// Failed is only known to be zero where Metrics has an error rate.
	Succeeded int `json:"succeeded,omitempty"`
	Failed    int `json:"failed,omitempty"`
	// InputTokens and OutputTokens are totals over the successful requests.
	InputTokens  float64 `json:"input_tokens,omitempty"`
	OutputTokens float64 `json:"output_tokens,omitempty"`
	// Errors counts the failed requests by a short cause, such as "http-503".
	Errors map[string]int `json:"errors,omitempty"`
	// Fault says why the execution as a whole is known to have failed.
	Fault string `json:"fault,omitempty"`

	Start   time.Time `json:"start,omitzero"`
	Seconds float64   `json:"seconds,omitempty"`
	// Gaps holds the gaps between chunks where they must be pooled later, as a shard's are.
	Gaps []Bucket `json:"gaps,omitempty"`
	// Timeline is nil for a repeat of under two seconds, and for other tools' results.
	Timeline *Timeline `json:"timeline,omitempty"`
	Requests []Request `json:"requests,omitempty"`
}

// A Detail says how far one value of a repeat can be trusted. Zero means not known.
type Detail struct {
	// Resolution is the step of the last digit printed, in the metric's unit.
	Resolution float64 `json:"resolution,omitempty"`
	// Count is the number of observations behind a statistic, if not the successful requests.
	Count int `json:"count,omitempty"`
	// Deviation is the standard deviation between the executions averaged, never between requests.
	Deviation float64 `json:"deviation,omitempty"`
}

// MeanInputTokens is the measured input length of a request, or 0 if not known.
func (r *Repeat) MeanInputTokens() float64 { return r.perRequest(r.InputTokens) }

// MeanOutputTokens is the measured output length of a request, or 0 if not known.
func (r *Repeat) MeanOutputTokens() float64 { return r.perRequest(r.OutputTokens) }

func (r *Repeat) perRequest(total float64) float64 {
	if r.Succeeded == 0 {
		return 0
	}
	return total / float64(r.Succeeded)
}

// Observations is how many values one execution's statistic rests on, or 0 if not known.
func (r *Repeat) Observations(metric string) int {
	count := r.Details[metric].Count
	if family, _ := SplitMetric(metric); count == 0 && family != ITL {
		count = r.Succeeded
	}
	return count / max(r.Executions, 1)
}

// ReusesInput reports whether reuse is the point of the load, so that a lower CachedShare is a loss.
func (p *Point) ReusesInput() bool {
	const leastShare = 0.1
	return p.Labels[SharedPrefix] != "" || p.Labels[Verbatim] != "" ||
		slices.ContainsFunc(p.Values(IdealCachedShare), func(share float64) bool { return share >= leastShare })
}

// Paced reports whether a schedule or pauses set the load's throughput, so that a slower server shows in its latencies instead.
func (p *Point) Paced() bool {
	return p.Labels[Rate] != "" || p.Labels[Trace] != "" || p.Labels[ThinkTime] != ""
}

// Values returns a metric from each repeat that has it.
func (p *Point) Values(metric string) []float64 {
	values := make([]float64, 0, len(p.Repeats))
	for i := range p.Repeats {
		if value, ok := p.Repeats[i].Metrics[metric]; ok {
			values = append(values, value)
		}
	}
	return values
}

// Metrics lists what any repeat measured, in the catalogue's order.
func (p *Point) Metrics() []string {
	var names []string
	for i := range p.Repeats {
		names = withMetrics(names, p.Repeats[i].Metrics)
	}
	return names
}

// withMetrics adds to ordered names those that they lack. Most repeats bring
// none, and looking names up is cheaper than ranging over a map.
func withMetrics(names []string, metrics map[string]float64) []string {
	known := 0
	for _, name := range names {
		if _, ok := metrics[name]; ok {
			known++
		}
	}
	if known == len(metrics) {
		return names
	}
	names = slices.AppendSeq(slices.Grow(names, len(metrics)), maps.Keys(metrics))
	slices.SortFunc(names, CompareMetrics)
	return slices.Compact(names)
}

// Metrics lists what any point measured, in the catalogue's order.
func (r *Results) Metrics() []string {
	names := map[string]bool{}
	for i := range r.Points {
		for j := range r.Points[i].Repeats {
			for name := range r.Points[i].Repeats[j].Metrics {
				names[name] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(names), CompareMetrics)
}

// LabelNames lists the labels that any point has, in display order.
func (r *Results) LabelNames() []string {
	all := Labels{}
	for i := range r.Points {
		maps.Copy(all, r.Points[i].Labels)
	}
	return all.Names()
}

// SharedLabels returns the labels that every point has, with the same value.
func (r *Results) SharedLabels() Labels {
	return Shared(lists.Map(r.Points, func(point Point) Labels { return point.Labels })...)
}

// LabelValues lists the distinct values of one label, in the order first met.
func (r *Results) LabelValues(name string) []string {
	var values []string
	seen := map[string]bool{}
	for i := range r.Points {
		if value, ok := r.Points[i].Labels[name]; ok && !seen[Fold(value)] {
			seen[Fold(value)] = true
			values = append(values, value)
		}
	}
	return values
}

// Filter returns the points that keep accepts, with their runs. The points share memory with r.
func (r *Results) Filter(keep func(Labels) bool) *Results {
	kept := &Results{LeftOut: r.LeftOut}
	used := map[string]bool{}
	for _, point := range r.Points {
		accepted := keep(point.Labels)
		if accepted {
			kept.Points = append(kept.Points, point)
		}
		for i := range point.Repeats {
			used[point.Repeats[i].Run] = used[point.Repeats[i].Run] || accepted
		}
	}
	for _, run := range r.Runs {
		// A run that died before its first point is evidence under any filter.
		if accepted, hasPoints := used[run.ID]; accepted || !hasPoints {
			kept.Runs = append(kept.Runs, run)
		}
	}
	return kept
}
