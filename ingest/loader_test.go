package ingest_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/internal/export"
	"github.com/tokgate/tokgate/schema"
)

// inFolder writes files into a fresh working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// consoleBlock states no load; users is only implied by its figures.
func consoleBlock(requests, length int, users, tps float64) string {
	return fmt.Sprintf("Successful requests: %d\nTotal input tokens: %d\nRequest throughput (req/s): %.2f\n"+
		"Output token throughput (tok/s): %.2f\nMean E2EL (ms): 1000.00\n==========\n", requests, requests*length, users, tps)
}

func outline(results *schema.Results) []string {
	var lines []string
	for _, point := range results.Points {
		lines = append(lines, fmt.Sprint(point.Labels, " ", point.Values(schema.OutputTPS)))
	}
	return lines
}

func checkSides(t *testing.T, loader ingest.Loader, paths []string, want ...[]string) (notices string) {
	t.Helper()
	loader.Notify = func(notice string) { notices += filepath.ToSlash(notice) + "\n" }
	loader.Separated = func(label, pattern string) { notices += label + ": " + pattern + "\n" }
	var lists [][]string
	for _, path := range paths {
		lists = append(lists, []string{path})
	}
	sides, err := loader.Sides(lists...)
	if err != nil {
		t.Fatal(err)
	}
	for i, side := range sides {
		if diff := cmp.Diff(want[i], outline(side)); diff != "" {
			t.Errorf("%s:\n%s", paths[i], diff)
		}
	}
	return notices
}

func TestFolderPassesOverWhatIsNoResult(t *testing.T) {
	const table = "users,tok/s\n1,99\n"
	inFolder(t, map[string]string{
		"in/run10.csv": "users,tok/s\n1,12\n", "in/run2.csv": "users,tok/s\n1,11\n", "in/z-copy.csv": "users,tok/s\r\n1,11\r\n",
		"in/README.md": table, "in/.hidden.csv": table, "in/tokgate.yaml": table, "in/stderr.log": "", "in/notes.txt": "Hello.",
		"in/out/" + schema.ReportManifest: "data.csv\n", "in/out/data.csv": table, "in/doubt.csv": "users,ttft\n1,2\n",
	})
	notices := checkSides(t, ingest.Loader{}, []string{"in"}, []string{"concurrency=1 [11 12]"})
	for _, name := range []string{"README.md", ".hidden.csv", "tokgate.yaml", "stderr.log", "notes.txt", "doubt.csv", "z-copy.csv"} {
		if !strings.Contains(notices, name) {
			t.Errorf("%s is not named in:\n%s", name, notices)
		}
	}
}

func TestLoaderErrors(t *testing.T) {
	const good = "users,tok/s\n1,2\n4,5\n"
	inFolder(t, map[string]string{
		"cut/a.csv": good, "cut/b.json": `{"ttft`, "died/a.csv": good, "died/b.json": "", "none/a.txt": "Hello.", "loop/a.csv": good, "ok/a.csv": good,
	})
	pattern, _ := ingest.ParsePattern("{engine}.json")
	type failure struct {
		loader     ingest.Loader
		path, want string
	}
	failures := []failure{
		{ingest.Loader{Strict: true}, "cut", "b.json:1: the file is cut off"},
		{ingest.Loader{Strict: true}, "died", "b.json: is empty"},
		{ingest.Loader{}, "none", "none: holds no result"},
		{ingest.Loader{}, "absent", "absent: cannot be read"},
		{ingest.Loader{Ignore: []string{"user"}}, "ok", "the labels are concurrency"},
		{ingest.Loader{Filter: schema.Selector{{Label: "concurrency", Op: "=", Value: "9"}}}, "ok", "its values are 1, 4"},
		{ingest.Loader{Rules: []ingest.Rule{{Options: ingest.Options{Labels: schema.Labels{"concurrency": "8"}}}}}, "ok", "differ in concurrency already"},
		{ingest.Loader{Rules: []ingest.Rule{{Pattern: pattern}}, Required: []*ingest.Pattern{pattern}}, "ok", "matches the end of no result's path"},
	}
	if os.Symlink("..", filepath.Join("loop", "up")) == nil {
		failures = append(failures, failure{ingest.Loader{}, "loop", "makes a loop"})
	}
	for _, c := range failures {
		if _, err := c.loader.Sides([]string{c.path}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.path, err, c.want)
		}
	}
}

func TestLabelsFromPaths(t *testing.T) {
	inFolder(t, map[string]string{"r/vllm/c4.log": consoleBlock(10, 100, 4, 1), "r/tgi/deeper/c16.log": consoleBlock(40, 100, 16, 2)})
	pattern, err := ingest.ParsePattern("r/{engine}/**/c{concurrency}.*")
	if err != nil {
		t.Fatal(err)
	}
	checkSides(t, ingest.Loader{Rules: []ingest.Rule{{Pattern: pattern, Options: ingest.Options{Labels: schema.Labels{"gpus": "2"}}}}}, []string{"r"},
		[]string{"engine=tgi, gpus=2, input_tokens=~100, concurrency=16 [2]", "engine=vllm, gpus=2, input_tokens=~100, concurrency=4 [1]"})
}

func TestUnstatedLoadsStayApartAndPair(t *testing.T) {
	inFolder(t, map[string]string{
		"old.log":    consoleBlock(1000, 100, 4, 1) + consoleBlock(1000, 900, 4, 2) + consoleBlock(1000, 900, 4, 3),
		"new.log":    consoleBlock(996, 900, 4, 4) + consoleBlock(1000, 103, 4, 5),
		"sweep/run1": consoleBlock(50, 100, 16, 1), "sweep/run2": consoleBlock(50, 100, 2, 2), "sweep/run3": consoleBlock(50, 100, 2.1, 3),
	})
	checkSides(t, ingest.Loader{}, []string{"old.log", "new.log"},
		[]string{"input_tokens=~100, requests=1000 [1]", "input_tokens=~900, requests=1000, block=1 [2]", "input_tokens=~900, requests=1000, block=2 [3]"},
		[]string{"input_tokens=~100, requests=1000 [5]", "input_tokens=~900, requests=1000, block=1 [4]"})
	checkSides(t, ingest.Loader{Ignore: []string{"block"}}, []string{"old.log"},
		[]string{"input_tokens=~100, requests=1000 [1]", "input_tokens=~900, requests=1000 [2 3]"})
	checkSides(t, ingest.Loader{}, []string{"sweep"},
		[]string{"input_tokens=~100, requests=50, block=1 [2 3]", "input_tokens=~100, requests=50, block=2 [1]"})
}

func TestARunInTwoFormatsCountsOnce(t *testing.T) {
	inFolder(t, map[string]string{"in/a.log": string(sample(t, "vllm-console.log")), "in/b.json": string(sample(t, "vllm.json"))})
	notices := checkSides(t, ingest.Loader{}, []string{"in"},
		[]string{"model=acme/tiny-7b, backend=openai, deployment=blue, input_tokens=~512, concurrency=16 [633.262202128]"})
	if !strings.Contains(notices, "a.log: it restates results that b.json has") {
		t.Errorf("got %q", notices)
	}
}

func TestSeries(t *testing.T) {
	inFolder(t, map[string]string{
		"x/old/r.csv": "users,tok/s\n1,1\n", "x/new/r.csv": "users,tok/s\n1,2\n", "x/new/r2.csv": "users,tok/s\n1,3\n", "other.csv": "users,tok/s\n8,4\n",
	})
	for _, c := range []struct{ paths, ignore, want []string }{
		{[]string{"x/old", "x/new", "other.csv"}, nil, []string{"input=old, concurrency=1 [1]", "input=new, concurrency=1 [2 3]", "concurrency=8 [4]"}},
		{[]string{"x/old/r.csv", "x/new/r.csv"}, nil, []string{"input=old, concurrency=1 [1]", "input=new, concurrency=1 [2]"}},
		{[]string{"x/old", "x/old/"}, nil, []string{"concurrency=1 [1]"}},
		{[]string{"x/old", "x/new"}, []string{"input"}, []string{"concurrency=1 [1 2 3]"}},
	} {
		results, err := (&ingest.Loader{Ignore: c.ignore}).Series(c.paths...)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, outline(results)); diff != "" {
			t.Errorf("%v:\n%s", c.paths, diff)
		}
	}
}

func TestOwnCSVIsReadBack(t *testing.T) {
	for _, c := range formatCases {
		want := mustRead(t, sample(t, c.file), ingest.Options{})
		var table bytes.Buffer
		if err := export.CSV(want, &table); err != nil {
			t.Fatal(err)
		}
		got := mustRead(t, table.Bytes(), ingest.Options{})
		if len(got.Points) != len(want.Points) || !cmp.Equal(got.Points[0].Repeats[0].Metrics, want.Points[0].Repeats[0].Metrics) {
			t.Errorf("%s: got %v, want %v", c.file, got.Points[0], want.Points[0])
		}
		for name, value := range want.Points[0].Labels {
			if got.Points[0].Labels[name] != value {
				t.Errorf("%s: got %v, want %v", c.file, got.Points[0].Labels, want.Points[0].Labels)
			}
		}
	}
}

func TestPathLabelsStayWithTheirOwnStoredFile(t *testing.T) {
	// More files than cores, so that some are read by one decoder.
	files, want := map[string]string{}, []string{}
	for slots := 1; slots <= 2*runtime.GOMAXPROCS(0)+1; slots++ {
		files[fmt.Sprintf("in/%d.json", slots)] = fmt.Sprintf(
			`{"tokgate":1,"points":[{"labels":{" Concurrency":4},"repeats":[{"run":"r%d","metrics":{"output_tps":%[1]d}}]}]}`, slots)
		want = append(want, fmt.Sprintf("slots=%d, concurrency=4 [%[1]d]", slots))
	}
	inFolder(t, files)
	pattern, err := ingest.ParsePattern("{slots}.json")
	if err != nil {
		t.Fatal(err)
	}
	checkSides(t, ingest.Loader{Rules: []ingest.Rule{{Pattern: pattern}}}, []string{"in"}, want)
}

func TestAFileReadsTheSameAfterOthers(t *testing.T) {
	together, err := (&ingest.Loader{}).Files("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range together[0] {
		alone, err := (&ingest.Loader{}).Files(file.Name)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(alone[0][0], file, cmpopts.IgnoreUnexported(ingest.File{})); diff != "" {
			t.Errorf("%s (-alone +in its folder):\n%s", file.Name, diff)
		}
	}
}

func TestTheRunsOfALiveTestAreNoRepeats(t *testing.T) {
	const run = `{"tokgate":1,"runs":[{"id":%q,"pairing":{"id":"new"}}],"points":[{"repeats":[{"run":%[1]q,"metrics":{"output_tps":%d}}]}]}`
	inFolder(t, map[string]string{"test/a.json": fmt.Sprintf(run, "new", 90), "test/b.json": fmt.Sprintf(run, "old", 100)})
	checkSides(t, ingest.Loader{}, []string{"test"}, []string{"side=candidate [90]", "side=baseline [100]"})
	checkSides(t, ingest.Loader{}, []string{"test/b.json", "test/a.json"}, []string{" [100]"}, []string{" [90]"})
}

func TestSeriesRefusesARunWithNoPoint(t *testing.T) {
	inFolder(t, map[string]string{"run.json": `{"tokgate":1,"runs":[{"id":"r","incomplete":true}],"points":[]}`})
	if _, err := (&ingest.Loader{}).Series("run.json"); !errors.Is(err, ingest.ErrNoResult) || !strings.HasPrefix(err.Error(), "run.json: ") {
		t.Errorf("got %v", err)
	}
}

func TestOwnCSVKeepsSessionsAndFailures(t *testing.T) {
	const text = "turns,think_time_s,concurrency,run_id,round,output_tps,lost_turns,later_turn_ttft_ms.p50,succeeded,failed,total_input_tokens,set_aside\n" +
		"4,2,8,a,1,50,3,70,9,0,,\n4,2,8,b,1,20,0,90,9,0,,outlier\n4,2,8,c,1,5,0,90,9,0,,failed\n"
	results := mustRead(t, []byte(text), ingest.Options{})
	checkPoint(t, results, "think_time_s=2, turns=4, concurrency=8", metrics{"lost_turns": 3, "later_turn_ttft_ms.p50": 70})
	if repeats := results.Points[0].Repeats; len(repeats) != 3 || repeats[1].Fault != "" || repeats[2].Fault == "" {
		t.Errorf("got %+v", repeats)
	}
}

func TestUnstatedLengthsShowInTheRates(t *testing.T) {
	const header = "req/s,output tok/s\n"
	inFolder(t, map[string]string{"r/run1.csv": header + "0.01,1\n", "r/run2.csv": header + "0.02,2\n", "r/run3.csv": header + "0.01,3\n"})
	checkSides(t, ingest.Loader{}, []string{"r"}, []string{"block=1 [1 2]", "block=2 [3]"})
}
