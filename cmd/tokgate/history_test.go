package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/compare/history"
)

func TestAHistoryFromItsFirstDay(t *testing.T) {
	d := newCIDesk(t)
	d.tokgate("compare --history h "+d.result(100), 2, "tokgate record")
	d.tokgate("compare --history h 100.json --allow no-baseline -o report", 0, "NOT JUDGED")
	d.tokgate("comment report --dry-run", 0, "holds no recorded run")
	d.tokgate("compare 100.json 100.json --merge-base c3", 2, "name it with --history")
	d.tokgate("compare --history h 100.json --allow no-baseline --limit output_tps>200", 1, "limit")
	d.tokgate("record --history h", 2, "takes result files")
	d.tokgate("record --history h 100.json --time yesterday", 2, "is no time")
	d.tokgate("record --history h 100.json --failed crash", 2, "takes no INPUT")
	for i, throughput := range []float64{100, 101, 99, 100.5, 80, 81, 79} {
		d.tokgate(fmt.Sprintf("record --history h %s --commit c%d --branch trunk", d.result(throughput), i), 0, "recorded h")
	}
	d.tokgate("record --history h 79.json --branch trunk", 0, "already recorded")
	d.tokgate("compare --history h "+d.result(80.5), 1, "began after commit c3")
	d.tokgate("compare --history h 80.5.json --merge-base c6", 0, "20% below its accepted level")
	d.tokgate("compare --history h 80.5.json --merge-base c3", 1, "commit c3")
	d.tokgate("compare --history h 80.5.json --merge-base c9 --allow no-baseline", 2, "no run of c9")
	d.tokgate("compare --history h 80.5.json --label model=other --filter concurrency=8", 1, "FAIL")
	d.tokgate("trend h -o site", 0, "shifted by −20.2% between c3 and c4")
	d.tokgate("trend h", 0, "tokgate bisect --good c3 --bad c4")
	d.tokgate("trend h --metric ttft_ms.p99", 2, "no run has a value")
	d.tokgate("trend h --filter engine=x", 2, "the labels are concurrency")
	d.tokgate("record --history h --accept intended", 0, "_accepted.json")
	d.tokgate("compare --history h 80.5.json", 0, "PASS")
	d.tokgate("record --history h --failed crash", 0, "recorded h")
	d.tokgate("trend h -o site", 0, "The benchmark failed (crash) in the last run")
}

func newRepository(t *testing.T) ciDesk {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	d := newCIDesk(t)
	d.git("init --initial-branch=main")
	return d
}

func (d ciDesk) recordCommits(subject string, throughputs ...float64) {
	for _, throughput := range throughputs {
		d.git("commit --allow-empty -m " + subject)
		d.tokgate("record --history h "+d.result(throughput), 0, filepath.Join("h", "main"))
	}
}

func TestGitTellsABranchFromItsBase(t *testing.T) {
	d := newRepository(t)
	d.recordCommits("quick", 150, 151, 149)
	d.git("commit --allow-empty -m unmeasured")
	d.git("branch early")
	d.recordCommits("slower", 100, 101, 99)
	d.tokgate("compare --history h "+d.result(100.5), 1, "FAIL")
	d.tokgate("trend h", 0, " slower\n")
	d.git("switch -c late")
	d.tokgate("compare --history h 100.5.json", 0, "below its accepted level")
	d.git("switch early")
	d.git("commit --allow-empty -m mine")
	d.tokgate("record --history h "+d.result(100.2), 0, filepath.Join("h", "early"))
	d.tokgate("compare --history h 100.5.json", 1, "FAIL")

	// A stacked pull request, whose base has no runs.
	event := `{"pull_request":{"number":7,"head":{"sha":"HEAD"},"base":{"sha":"early~1","ref":"parent"}}}`
	t.Setenv("GITHUB_EVENT_PATH", d.write("event", event))
	d.tokgate("compare --history h 100.5.json --allow no-baseline", 1, "no run of parent")
	t.Setenv("GITHUB_EVENT_PATH", "")

	here, _ := os.Getwd()
	d.git("clone --depth=1 --no-local . shallow")
	t.Chdir(filepath.Join(here, "shallow"))
	d.tokgate("compare --history ../h ../100.5.json", 2, "fetch the whole git history")
	d.tokgate("compare --history ../h "+d.result(150.5), 0, "Each recent level gives the same verdict")
}

func TestNoRunPastTheMergeBaseIsUsed(t *testing.T) {
	d := newRepository(t)
	d.git("commit --allow-empty -m base")
	d.git("branch topic")
	d.recordCommits("slower", 80, 81, 79)
	d.git("switch topic")
	d.tokgate("record --history h --accept intended", 2, "--branch names")
	d.tokgate("compare --history h --allow no-baseline "+d.result(80.5), 2, "after the merge base")
	d.tokgate("compare --history h 80.5.json --merge-base main", 0, "PASS")

	// The merge base is measured last of all.
	d.tokgate("record --history h --branch main "+d.result(100), 0, "recorded")
	d.tokgate("compare --history h 80.5.json --format json", 1, `"baseline_repeats":1,`)

	// An earlier push of the pull request is recorded on no branch.
	d.git("commit --allow-empty -m mine")
	d.git("switch --detach")
	d.tokgate("record --history h "+d.result(80.2), 0, "every branch")
	d.git("commit --allow-empty -m more")
	t.Setenv("GITHUB_EVENT_PATH", d.write("event", `{"pull_request":{"number":7,"head":{"sha":"HEAD"},"base":{"sha":"main","ref":"main"}}}`))
	d.tokgate("compare --history h 80.5.json --format json", 1, `"baseline_repeats":1,`)
}

func TestATrendOfFilesNamedAfterTheirCommits(t *testing.T) {
	d := newCIDesk(t)
	if err := os.Mkdir("nightly", 0o700); err != nil {
		t.Fatal(err)
	}
	for i, subject := range strings.Fields("start tidy docs bump cache revert lint") {
		file := d.result([]float64{100, 101, 99, 100.5, 80, 81, 79}[i])
		if err := os.Rename(file, fmt.Sprintf("nightly/%d-%s.json", i+1, subject)); err != nil {
			t.Fatal(err)
		}
	}
	if _, stderr := d.tokgate("trend nightly", 0, "between 4-bump.json and 5-cache.json"); stderr != "" {
		t.Errorf("the runs of one series brought the notice %s", stderr)
	}
}

func TestTrendsOfRealNightlies(t *testing.T) {
	const nightly = "../../../shared/corpus/repeats/nightly-mi300x-70b-"
	if _, err := os.Stat(nightly + "tp8_conc16"); err != nil {
		t.Skip("the corpus of real results is absent")
	}
	both := t.TempDir()
	for _, series := range []string{"tp8_conc16", "tp4_conc64"} {
		if err := os.CopyFS(filepath.Join(both, series), os.DirFS(nightly+series)); err != nil {
			t.Fatal(err)
		}
	}
	const shifts = "total_tps +21% at FILE; ttft_ms.mean -21% at FILE; tpot_ms.mean -17% at FILE; "
	for folder, want := range map[string]string{
		nightly + "tp4_conc64": "",
		nightly + "tp8_conc16": strings.ReplaceAll(shifts, "FILE", "18544987347-amd.json"),
		both:                   strings.ReplaceAll(shifts, "FILE", "tp8_conc16/18544987347-amd.json"),
	} {
		stdout, _ := ciDesk{t}.tokgate("trend --format json "+folder, 0, "")
		var trend history.Trend
		if err := json.Unmarshal([]byte(stdout), &trend); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, change := range trend.Changes {
			got += fmt.Sprintf("%s %+.0f%% at %s; ", change.Metric, 100*change.Change, trend.Runs[change.After].Source)
		}
		if got != want {
			t.Errorf("%s shows %q, want %q", folder, got, want)
		}
	}
}
