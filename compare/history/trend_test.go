package history_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/compare/history"
	"github.com/tokgate/tokgate/schema"
)

func describe(trend *history.Trend) []string {
	lines := []string{fmt.Sprint(len(trend.Series), " series")}
	for _, change := range trend.Changes {
		lines = append(lines, fmt.Sprintf("%s %+.0f%% at %d %v", change.Kind, 100*change.Change, change.After, change.Relabelled))
	}
	return lines
}

func TestSeriesGoOnThroughNewLabelsButNotIntoOtherPoints(t *testing.T) {
	for name, test := range map[string]struct {
		label string
		// marks has an x for each run that has the label, and is 20% faster.
		marks string
		want  []string
	}{
		"an upgrade":           {schema.EngineVersion, "....xxxx", []string{"1 series", "shift +20% at 4 [engine_version none → 2]"}},
		"a label gained":       {"ep", "....xxxx", []string{"1 series", "shift +20% at 4 [ep none → 2]"}},
		"two points by turns":  {"ep", ".x.x.x.x", []string{"2 series"}},
		"another load is none": {schema.Depth, "....xxxx", []string{"2 series"}},
	} {
		var runs []*schema.Results
		for i, mark := range test.marks {
			run := sweep(strconv.Itoa(i), 100+float64(i%3)/10)
			if mark == 'x' {
				run.Points[0].Labels[test.label] = "2"
				run.Points[0].Repeats[0].Metrics[schema.OutputTPS] *= 1.2
			}
			runs = append(runs, run)
		}
		if diff := cmp.Diff(test.want, describe(must(history.FindTrend(runs, history.TrendOptions{})))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestShapesOfChange(t *testing.T) {
	for name, test := range map[string]struct {
		truth func(int) float64
		want  []string
	}{
		"a regression and its fix": {func(i int) float64 { return stepAt(20, 0.8)(i) * stepAt(30, 1.25)(i) }, []string{"shift at 20", "shift at 30"}},
		"two steps down":           {func(i int) float64 { return stepAt(20, 0.9)(i) * stepAt(40, 0.9)(i) }, []string{"shift at 20", "shift at 40"}},
		"a drift that sets in":     {func(i int) float64 { return 1 - 0.004*float64(max(i-30, 0)) }, []string{"drift at 59"}},
		"two runs are no level":    {stepAt(58, 0.8), nil},
		"under the threshold":      {stepAt(30, 0.988), nil},
	} {
		runs := world{runs: 60, points: 1, noise: 0.005, truth: test.truth}.draw(rand.New(rand.NewPCG(1, 1)))
		found := map[string]bool{}
		for _, change := range must(history.FindTrend(runs, history.TrendOptions{})).Changes {
			found[fmt.Sprintf("%s at %d", change.Kind, change.After)] = true
		}
		want := map[string]bool{}
		for _, change := range test.want {
			want[change] = true
		}
		if diff := cmp.Diff(want, found); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestRoundedValuesMakeNoShift(t *testing.T) {
	var runs []*schema.Results
	for i, milliseconds := range []float64{7, 7, 7, 7, 7, 8, 8, 8} {
		run := sweep(strconv.Itoa(i), 100)
		repeat := &run.Points[0].Repeats[0]
		repeat.Metrics["itl_ms.mean"], repeat.Details = milliseconds, map[string]schema.Detail{"itl_ms.mean": {Resolution: 1}}
		runs = append(runs, run)
	}
	if diff := cmp.Diff([]string{"2 series"}, describe(must(history.FindTrend(runs, history.TrendOptions{})))); diff != "" {
		t.Error(diff)
	}
}

func TestOutputLengthsInSeparateFilesAreSeparateSeries(t *testing.T) {
	var runs []*schema.Results
	for night := range 12 {
		for _, length := range []float64{256, 1024} {
			throughput := length + float64(night%2)
			if length == 256 && night >= 6 {
				throughput *= 0.9
			}
			run := sweep(commit(len(runs)), throughput)
			run.Runs[0].Context = map[string]string{schema.ContextCommit: commit(night)}
			run.Points[0].Repeats[0].Succeeded, run.Points[0].Repeats[0].OutputTokens = 10, 10*length
			runs = append(runs, run)
		}
	}
	trend := must(history.FindTrend(runs, history.TrendOptions{}))
	if len(trend.Series) != 2 || len(trend.Changes) != 1 {
		t.Errorf("%d series with the changes %+v, want two with one", len(trend.Series), trend.Changes)
	}
}
