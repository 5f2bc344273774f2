// Package demo invents benchmark results, for a newcomer who has none yet.
package demo

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/tokgate/tokgate/analyze"
	"github.com/tokgate/tokgate/render"
	"github.com/tokgate/tokgate/schema"
)

const (
	runID        = "demo"
	inputTokens  = 1024
	outputTokens = 256
	repeats      = 3
)

// An engine takes step milliseconds a token, and crowding more for each other request in its batch.
type engine struct {
	name                  string
	step, crowding, batch float64
}

// Results returns a sweep of two invented engines on one, two and four GPUs. It is always the same.
func Results() *schema.Results {
	results := &schema.Results{Runs: []schema.Run{{ID: runID, Context: map[string]string{
		schema.ContextTitle:     "Example 8B on one, two and four GPUs",
		schema.ContextSimulated: "these figures are invented, to show what a report looks like",
	}}}}
	random := rand.New(rand.NewPCG(1, 2))
	for _, e := range []engine{{"Engine A", 11, 0.26, 32}, {"Engine B", 9, 0.46, 32}} {
		for _, gpus := range []int{1, 2, 4} {
			for users := 1; users <= 256; users *= 2 {
				point := schema.Point{Labels: schema.Labels{
					schema.Model: "Example 8B", schema.Engine: e.name, schema.GPUs: strconv.Itoa(gpus), schema.Concurrency: strconv.Itoa(users),
					schema.InputTokens: strconv.Itoa(inputTokens), schema.OutputTokens: strconv.Itoa(outputTokens),
				}}
				for round := 1; round <= repeats; round++ {
					repeat := e.serve(float64(users), float64(gpus), 1+0.014*random.NormFloat64())
					repeat.Round = round
					point.Repeats = append(point.Repeats, repeat)
				}
				results.Points = append(results.Points, point)
			}
		}
	}
	return results
}

// serve has the users beyond a full batch wait for a place in it.
func (e engine) serve(users, gpus, noise float64) schema.Repeat {
	const prefill = 48
	batch := min(math.Ceil(users/gpus), e.batch)
	tpot := (e.step + e.crowding*(batch-1)) * (1 + 0.03*(gpus-1)) * noise
	start := prefill * (1 + 0.08*batch) * noise
	latency := (start + tpot*(outputTokens-1)) * max(users/(batch*gpus), 1)
	ttft, rate, requests := latency-tpot*(outputTokens-1), 1000*users/latency, max(100, 10*users)
	return schema.Repeat{
		Run: runID, Succeeded: int(requests), InputTokens: requests * inputTokens, OutputTokens: requests * outputTokens,
		Metrics: map[string]float64{
			schema.OutputTPS: rate * outputTokens, schema.TotalTPS: rate * (inputTokens + outputTokens), schema.RequestRPS: rate,
			schema.TTFT + ".mean": ttft, schema.TTFT + ".p95": ttft + 0.6*start, schema.TPOT + ".mean": tpot, schema.TPOT + ".p95": 1.12 * tpot,
			schema.E2E + ".mean": latency, schema.E2E + ".p95": 1.1 * latency, schema.ErrorRate: 0,
		},
	}
}

// Options returns invented limits and a price, which show what they add to a report.
func Options() render.ReportOptions {
	return render.ReportOptions{
		Limits: []schema.Limit{{Metric: schema.TTFT + ".p95", Op: "<", Value: 500}, {Metric: schema.TPOT + ".p95", Op: "<", Value: 25}},
		Prices: []analyze.Price{{PerHour: 2, PerGPU: true}},
	}
}
