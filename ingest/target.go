package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

type targetKind uint8

const (
	toNothing targetKind = iota
	toLabel
	toContext
	toFigure  // a metric or a quantity
	toRun     // rows that differ here come from different invocations
	toOutcome // whether a request succeeded ("error" or "success"), or a whole run ("status")
	toFormat  // the format's own code reads it; the name says to what end
)

// A target is where a field goes.
type target struct {
	kind      targetKind
	name      string
	dimension string
	unit      string
}

// Quantities are the figures of a record that are not metrics.
const (
	succeeded    = "succeeded"
	failed       = "failed"
	requests     = "requests"
	executions   = "executions"
	inputLength  = "input_length" // of one request, or their mean
	outputLength = "output_length"
	totalInput   = "total_input_tokens"
	totalOutput  = "total_output_tokens"
	duration     = "duration"
	startTime    = "start"
	endTime      = "end"
	decodeTime   = "decode_time" // of one request, from its first token to its last
	successRate  = "success_rate"
)

var (
	counts = []string{succeeded, failed, requests, executions, inputLength, outputLength, totalInput, totalOutput}
	times  = []string{duration, startTime, endTime, decodeTime}
)

// parseTarget reads the right-hand side of a mapping: "label engine", "ttft_ms.p95 s", "succeeded", "ignore".
func parseTarget(text string) (target, error) {
	word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	rest = strings.TrimSpace(rest)
	switch {
	case word == "ignore" && rest == "":
		return target{}, nil
	case word == "run" && rest == "":
		return target{kind: toRun}, nil
	case (word == "error" || word == "success" || word == "status") && rest == "":
		return target{kind: toOutcome, name: word}, nil
	case word == "label" && rest != "":
		return target{kind: toLabel, name: labelName(rest)}, nil
	case word == "context" && rest != "":
		return target{kind: toContext, name: labelName(rest)}, nil
	}
	t := figureTarget(word, rest)
	if t.dimension == "" {
		return t, fmt.Errorf(`%w; or write "label NAME", "context NAME", ignore, run, error, success, status, %s`,
			schema.CheckMetric(word), strings.Join(slices.Concat(counts, times, []string{successRate}), ", "))
	}
	if u, ok := lookupUnit(rest); rest != "" && (!ok || !u.measures(t.dimension)) {
		return t, fmt.Errorf("%q is no unit for %s; write one such as %s", rest, word, unitExamples(t.dimension))
	}
	return t, nil
}

func figureTarget(name, unit string) target {
	t := target{kind: toFigure, name: name, unit: unit}
	switch metric, ok := schema.Lookup(name); {
	case ok:
		t.dimension = metric.Unit
	case slices.Contains(counts, name):
		t.dimension = tally
	case slices.Contains(times, name):
		t.dimension = schema.UnitMilliseconds
	case name == successRate:
		t.dimension = schema.UnitShare
	}
	return t
}

func unitExamples(dimension string) string {
	switch dimension {
	case schema.UnitMilliseconds:
		return "s, ms, us or ns"
	case schema.UnitShare:
		return "% or share"
	case memory:
		return "MiB or GiB"
	}
	return dimension
}

func (t target) String() string {
	switch t.kind {
	case toLabel:
		return "label " + t.name
	case toContext:
		return "context " + t.name
	case toRun:
		return "run"
	}
	return strings.TrimSpace(t.name + " " + t.unit)
}
