package ingest_test

import (
	"slices"
	"testing"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/schema"
)

// The figures in this file are invented.

func TestEachExecutionIsReadOnce(t *testing.T) {
	const table = "| Model | TTFT (ms) | tok/s |\n|-|-|-|\n| a | 81.25 | 50.75 |\n| b | 131.75 | 30.25 |\n"
	checkAllPoints(t, []pointsCase{
		{"a ranking", "## All\n" + table + "## Ranking\n| Name | Speed (tok/s) |\n|-|-|\n| first | 50.75 |\n| second | 30.25 |\n", []string{"model=a", "model=b"}, "only restate"},
		{"averages below a table", table + "\nAvg TTFT: 106.5 ms\nAvg throughput: 40.5 tok/s\n", []string{"model=a", "model=b"}, "only sum up"},
		{"a coarse figure that is alike by chance", "## All\n" + table + "| c | 90 | 40 |\n## Other\n| Name | Speed (tok/s) |\n|-|-|\n| d | 40 |\n",
			[]string{"model=a, section=All", "model=b, section=All", "model=c, section=All", "name=d, section=Other"}, ""},
		{"a table for each metric", "## 8 users\n### Wait for the first token (TTFT)\n| Model | Mean TTFT (ms) |\n|-|-|\n| a | 80.5 |\n" +
			"### Pace thereafter (TPOT)\n| Model | Mean TPOT (ms) |\n|-|-|\n| a | 20.5 |\n", []string{"model=a, concurrency=8"}, ""},
	})
}

func TestASummaryAndItsParts(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"sessions", `{"overall": {"ttft_ms": {"mean": 200}}, "by_session": {"1": {"ttft_ms": {"mean": 100}}, "2": {"ttft_ms": {"mean": 300}}}}`, "", metrics{"ttft_ms.mean": 200}},
		{"minutes", `{"p50_latency_s": 26, "buckets": [{"p50_latency_s": 14}, {"p50_latency_s": 39}, {"p50_latency_s": 55}]}`, "", metrics{"e2e_ms.p50": 26000}},
		{"requests that add a figure", `{"users": 2, "aggregate_tps": 49, "results": [{"id": 0, "ttft_s": 1, "elapsed_s": 3}, {"id": 1, "ttft_s": 2, "elapsed_s": 3}]}`,
			"concurrency=2", metrics{"output_tps": 49, "ttft_ms.mean": 1500}},
		{"requests in a log", "Latency: 2000 ms, Speed: 25 tok/s\nLatency: 3000 ms, Speed: 20 tok/s\nAverage latency: 2500 ms\nThroughput: 44.5 tok/s\n",
			"", metrics{"e2e_ms.mean": 2500, "output_tps": 44.5}},
		{"a warm-up that holds records", `[{"name": "warmup", "parts": [{"users": 1, "tps": 9}], "ttft_ms": 5}, {"name": "timed", "parts": [{"users": 2, "tps": 50}], "ttft_ms": 7}]`,
			"entry=parts, name=timed, concurrency=2", metrics{"output_tps": 50}},
	})
}

func TestAScriptsShorterSummaryCountsOnce(t *testing.T) {
	const figures = `"users": 4, "output_tps": 130.25, "req/s": 5.125, "ttft_ms": 558.25, "tpot_ms": 7.625`
	inFolder(t, map[string]string{"in/full.json": "{" + figures + `, "latency_ms": 780.5}`, "in/short.json": "{" + figures + "}"})
	checkSides(t, ingest.Loader{}, []string{"in"}, []string{"concurrency=4 [130.25]"})
}

func TestAResultSavedAsBothCSVAndJSONCountsOnce(t *testing.T) {
	inFolder(t, map[string]string{
		"in/summary.json": `{"users": 4, "output_tps": 654.2031234561234}`,
		"in/summary.csv":  "users,output_tps\n4,654.203123456\n",
	})
	results, err := new(ingest.Loader).Sides([]string{"in"})
	if err != nil {
		t.Fatal(err)
	}
	if repeats := results[0].Points[0].Repeats; len(repeats) != 1 {
		t.Errorf("got %d repeats, want 1", len(repeats))
	}
}

func TestAnAverageBesideItsRunsIsNoFurtherRepeat(t *testing.T) {
	const runs = `{"users": 4, "output_tps": 130.5}` + "\n" + `{"users": 4, "output_tps": 132.5}` + "\n"
	inFolder(t, map[string]string{"in/summary.jsonl": runs, "in/summary.csv": "users,runs,output_tps\n4,2,131.5\n"})
	checkSides(t, ingest.Loader{}, []string{"in"}, []string{"concurrency=4 [130.5 132.5]"})
	inFolder(t, map[string]string{"in/summary.jsonl": runs, "in/summary.csv": "users,output_tps\n4,131.5\n"})
	checkSides(t, ingest.Loader{}, []string{"in"}, []string{"concurrency=4 [130.5 132.5]"})
	inFolder(t, map[string]string{"in/summary.jsonl": runs, "in/summary.csv": "users,runs,output_tps\n4,2,90.5\n"})
	checkSides(t, ingest.Loader{}, []string{"in"}, []string{"concurrency=4 [90.5 130.5 132.5]"})
}

func TestWhatOnlyALesserAccountSaysIsKept(t *testing.T) {
	const runs = `{"users": 4, "output_tps": 130.5}` + "\n" + `{"users": 4, "output_tps": 132.5}` + "\n"
	for name, files := range map[string]map[string]string{
		"a twin": {
			"in/summary.json": `{"users": 4, "output_tps": 654.2031234561234, "mean_latency_ms": 800.25, "p90_latency_ms": 850.5, "p99_latency_ms": 900.5}`,
			"in/summary.csv":  "users,output_tps,mean_ttft_ms,requests,errors\n4,654.2031234561234,700,100,40\n",
		},
		"an average": {"in/summary.jsonl": runs, "in/summary.csv": "users,runs,output_tps,mean_ttft_ms,requests,errors\n4,2,131.5,700,100,40\n"},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, files)
			results, err := new(ingest.Loader).Sides([]string{"in"})
			if err != nil {
				t.Fatal(err)
			}
			isKept := func(r schema.Repeat) bool { return r.Metrics["ttft_ms.mean"] == 700 && r.Failed == 40 }
			if repeats := results[0].Points[0].Repeats; !slices.ContainsFunc(repeats, isKept) {
				t.Errorf("no repeat has the TTFT and the failures: %+v", repeats)
			}
		})
	}
}
