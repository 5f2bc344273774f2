package compare_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/schema"
)

var trials = flag.Int("trials", 300, "simulated comparisons for each rate")

// A world is a simulated benchmark whose truth is known. Deviations are of logarithms.
type world struct {
	name          string
	points, runs  int
	noise, drift  float64
	stalls        float64
	drop          float64
	everywhere    bool
	leastCatching float64
}

func (w world) draw(random *rand.Rand, slowed bool) *schema.Results {
	drifts := make([]float64, w.runs)
	for i := range drifts {
		drifts[i] = w.drift * random.NormFloat64()
	}
	results := side()
	for i := range w.points {
		values := make([]float64, w.runs)
		for run := range values {
			values[run] = 100 * math.Exp(drifts[run]+w.noise*random.NormFloat64())
			if random.Float64() < w.stalls {
				values[run] *= 0.95 - 0.2*random.Float64()
			}
			if slowed && (w.everywhere || i == 0) {
				values[run] *= 1 - w.drop
			}
		}
		results.Points = append(results.Points, point(fmt.Sprint("concurrency=", i+1), values...))
	}
	return results
}

// withinLuck reports whether a rate over the trials is no further above a bound than two standard errors.
func withinLuck(rate, bound float64) bool {
	return rate <= bound+2*math.Sqrt(bound*(1-bound)/float64(*trials))
}

func TestSimulatedRates(t *testing.T) {
	for seed, w := range []world{
		{name: "one point, 2% noise", points: 1, runs: 1, noise: 0.02, drop: 0.12, leastCatching: 0.93},
		{name: "one point, 2% noise", points: 1, runs: 3, noise: 0.02, drop: 0.10, leastCatching: 0.95},
		{name: "2% noise", points: 12, runs: 1, noise: 0.02, drop: 0.15, leastCatching: 0.9},
		{name: "2% noise", points: 12, runs: 2, noise: 0.02, drop: 0.10, leastCatching: 0.9},
		{name: "2% noise", points: 12, runs: 3, noise: 0.02, drop: 0.10, leastCatching: 0.97},
		{name: "2% noise, every point slowed", points: 12, runs: 1, noise: 0.02, drop: 0.10, everywhere: true, leastCatching: 0.95},
		{name: "5% noise", points: 12, runs: 5, noise: 0.05, drop: 0.15, leastCatching: 0.93},
		{name: "1% noise, 3% drift shared by a run", points: 12, runs: 3, noise: 0.01, drift: 0.03, drop: 0.10, leastCatching: 0.7},
		{name: "2% noise, 5% of values stall", points: 12, runs: 3, noise: 0.02, stalls: 0.05, drop: 0.10, leastCatching: 0.65},
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		var alarms, catches float64
		for range *trials {
			baseline := w.draw(random, false)
			if judge(t, baseline, w.draw(random, false), compare.Options{}).Verdict == compare.Fail {
				alarms += 1 / float64(*trials)
			}
			if result := judge(t, baseline, w.draw(random, true), compare.Options{}); result.Rows[0].Fails || (w.everywhere && result.Verdict == compare.Fail) {
				catches += 1 / float64(*trials)
			}
		}
		t.Logf("| %s | %d | %d | %.1f%% | %.0f%% | %.1f%% |", w.name, w.points, w.runs, 100*alarms, 100*w.drop, 100*catches)
		if !withinLuck(alarms, 0.05) || !withinLuck(1-catches, 1-w.leastCatching) {
			t.Errorf("%+v: %.3f false alarms, %.3f caught", w, alarms, catches)
		}
	}
}

func TestSimulatedSensitivity(t *testing.T) {
	for _, runs := range []int{2, 3, 5} {
		w, random := world{points: 12, runs: runs, noise: 0.03}, rand.New(rand.NewPCG(1, 3))
		catches := 0.0
		for range *trials {
			w.drop = judge(t, w.draw(random, false), w.draw(random, false), compare.Options{}).Sensitivity.Drop
			if judge(t, w.draw(random, false), w.draw(random, true), compare.Options{}).Rows[0].Fails {
				catches += 1 / float64(*trials)
			}
		}
		t.Logf("%d runs a side: %.0f%% of the stated drops are caught", runs, 100*catches)
		if catches < 0.7 || catches > 0.9 {
			t.Errorf("with %d runs, the stated drop was caught in %.0f%% of trials, not about four in five", runs, 100*catches)
		}
	}
}

// liveTest alternates two simulated servers on a drifting machine until no point is
// open or 20 rounds are spent. It returns whether the gate failed, and the runs a point took.
func liveTest(t *testing.T, random *rand.Rand, points int, noise, drop float64) (bool, float64) {
	const deviation, correlation = 0.07, 0.8
	sides := [2]*schema.Results{paired(), paired()}
	var open []schema.Labels
	for i := range points {
		open = append(open, labels(fmt.Sprint("concurrency=", i+1)))
		for _, s := range sides {
			s.Points = append(s.Points, schema.Point{Labels: open[i]})
		}
	}
	drift, runs := deviation*random.NormFloat64(), 0
	for round := 1; round <= 20 && len(open) > 0; round++ {
		for i := range points {
			if !slices.ContainsFunc(open, func(l schema.Labels) bool { return l[schema.Concurrency] == fmt.Sprint(i+1) }) {
				continue
			}
			for _, s := range random.Perm(2) {
				drift = correlation*drift + deviation*math.Sqrt(1-correlation*correlation)*random.NormFloat64()
				value := 100 * math.Exp(drift+noise*random.NormFloat64())
				if s == 1 && i == 0 {
					value *= 1 - drop
				}
				p := &sides[s].Points[i]
				p.Repeats = append(p.Repeats, schema.Repeat{Run: "run", Round: round, Metrics: map[string]float64{schema.OutputTPS: value}})
				runs++
			}
		}
		var err error
		if open, err = compare.OpenPoints(sides[0], sides[1], compare.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	return judge(t, sides[0], sides[1], compare.Options{}).Verdict == compare.Fail, float64(runs) / float64(points)
}

func TestSimulatedLiveTests(t *testing.T) {
	for seed, test := range []struct {
		points      int
		noise, drop float64
		mostRuns    float64
	}{{1, 0.02, 0, 12}, {1, 0.02, 0.1, 12}, {18, 0.02, 0, 13}, {18, 0.02, 0.1, 13}, {1, 0.10, 0, 40}} {
		random := rand.New(rand.NewPCG(uint64(seed), 4))
		var failures, runs float64
		for range *trials {
			failed, took := liveTest(t, random, test.points, test.noise, test.drop)
			if runs += took / float64(*trials); failed {
				failures += 1 / float64(*trials)
			}
		}
		t.Logf("| %d | %.0f%% | %.0f%% | %.1f%% | %.1f |", test.points, 100*test.noise, 100*test.drop, 100*failures, runs)
		if wrong := math.Abs(failures - math.Ceil(test.drop)); !withinLuck(wrong, 0.05) || runs > test.mostRuns {
			t.Errorf("%+v: wrong in %.3f of trials, after %.1f runs", test, wrong, runs)
		}
	}
}
