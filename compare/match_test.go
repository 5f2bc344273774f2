package compare_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/schema"
)

func places(texts ...string) *schema.Results {
	results := side()
	for _, text := range texts {
		results.Points = append(results.Points, point(text, 100))
	}
	return results
}

func TestMatching(t *testing.T) {
	work := func(text string, input float64) schema.Point { return withWork(point(text, 100), input, 128) }
	for name, test := range map[string]struct {
		baseline, candidate *schema.Results
		want                []string
	}{
		"case and number forms": {places("engine=vLLM rate=4.0", "engine=TGI rate=4"), places("engine=vllm rate=04", "engine=tgi rate=4.00"),
			[]string{"engine=tgi rate=4.00: ok", "engine=vllm rate=04: ok"}},
		"a constant label is what changed": {places("engine=a concurrency=1"), places("engine=b concurrency=1"), []string{"engine=b concurrency=1: ok"}},
		"missing and new": {places("concurrency=1", "concurrency=2"), places("concurrency=1", "concurrency=4"),
			[]string{"concurrency=1: ok", "concurrency=2: missing!", "concurrency=4: new"}},
		"uncapped is a value": {places("concurrency=1", "concurrency=unlimited"), places("concurrency=1", "concurrency=4"),
			[]string{"concurrency=1: ok", "concurrency=4: new", "concurrency=unlimited: missing!"}},
		"a lacking label matches any value": {places("concurrency=1"), places("slots=1 concurrency=1", "slots=4 concurrency=1"),
			[]string{"slots=1 concurrency=1: ok", "slots=4 concurrency=1: ok"}},
		"an exact match wins": {places("concurrency=1"), places("concurrency=1", "slots=4 concurrency=1"),
			[]string{"concurrency=1: ok", "slots=4 concurrency=1: new"}},
		"versions never prevent pairing": {places("engine_version=1"), places("engine_version=1", "engine_version=2"),
			[]string{"engine_version=1: ok", "engine_version=2: ok"}},
		"equal versions pair first": {places("engine_version=0.1", "engine_version=0.10"), places("engine_version=0.10", "engine_version=0.1"),
			[]string{"engine_version=0.1: ok", "engine_version=0.10: ok"}},
		"equal builds pair across an upgrade": {places("engine_version=1 build=7", "engine_version=1 build=8"), places("engine_version=2 build=7", "engine_version=2 build=8"),
			[]string{"build=7 engine_version=2: ok", "build=8 engine_version=2: ok"}},
		"two paths to one model": {places("model=/a/x.gguf", "model=/a/y.gguf"), places(`model=C:\m\x.gguf`, `model=C:\m\y.gguf`),
			[]string{"model=x.gguf: ok", "model=y.gguf: ok"}},
		"measured lengths": {side(work("rate=1", 1000), work("rate=1", 200)), side(work("rate=1", 205), work("rate=1", 1020)),
			[]string{"input_tokens=~200 rate=1: ok", "input_tokens=~1000 rate=1: ok"}},
		"a measured length against a stated one": {side(work("input_tokens=1024", 1030)), side(work("", 1030)), []string{"input_tokens=~1024: ok"}},
		"leftovers at equal load": {side(work("rate=1", 1000), work("rate=1", 200)), side(work("rate=1", 200), work("rate=1", 600)),
			[]string{"input_tokens=~200 rate=1: ok", "input_tokens=~600 rate=1: incomparable!"}},
		"stated lengths differ": {places("input_tokens=1", "input_tokens=2"), places("input_tokens=1", "input_tokens=3"),
			[]string{"input_tokens=1: ok", "input_tokens=2: missing!", "input_tokens=3: new"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := judge(t, test.baseline, test.candidate, compare.Options{})
			if diff := cmp.Diff(test.want, verdicts(result.Rows, schema.OutputTPS)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestMismatchNamesTheLabel(t *testing.T) {
	_, err := compare.Sides(places("model=a concurrency=1", "model=b concurrency=1"), places("model=c concurrency=1"), compare.Options{})
	if !errors.Is(err, compare.ErrNothingInCommon) || !strings.Contains(err.Error(), "model is a, b in baseline, but c in candidate") {
		t.Errorf("error = %v", err)
	}
}

func TestBy(t *testing.T) {
	engines := side(point("engine=b", 100), point("engine=a", 50), point("engine=c", 150), point("", 1))
	for name, test := range map[string]struct {
		results *schema.Results
		split   compare.Split
		want    []string
	}{
		"the first name is the baseline": {engines, compare.Split{Label: "engine"}, []string{"engine=a: regression!", "engine=c: improvement"}},
		"one chosen candidate":           {engines, compare.Split{Label: "Engine", Baseline: "C", Candidates: []string{"b"}}, []string{"engine=b: regression!"}},
		"the lowest number":              {side(point("gpus=16", 150), point("gpus=4", 100)), compare.Split{Label: "gpus"}, []string{"gpus=16: improvement"}},
		"the lowest version": {side(point("engine_version=0.10.0", 50), point("engine_version=0.9.2", 100)), compare.Split{Label: "engine_version"},
			[]string{"engine_version=0.10.0: regression!"}},
		"a load label": {side(point("concurrency=1", 100), point("concurrency=8", 500)), compare.Split{Label: "concurrency"}, []string{"concurrency=8: improvement"}},
	} {
		result, err := compare.By(test.results, test.split, compare.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(test.want, verdicts(result.Rows, schema.OutputTPS)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	for want, split := range map[string]compare.Split{
		"the labels are engine":  {Label: "engin"},
		"its values are b, a, c": {Label: "engine", Baseline: "d"},
		"cannot face itself":     {Label: "engine", Baseline: "a", Candidates: []string{"A"}},
		"no value left":          {Label: "engine", Candidates: []string{"a", "b", "c"}},
	} {
		if _, err := compare.By(engines, split, compare.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %q", split, err, want)
		}
	}
}
