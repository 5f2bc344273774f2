package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/compare/history"
)

// A ciDesk is an empty folder, outside any CI or git checkout.
type ciDesk struct{ *testing.T }

func newCIDesk(t *testing.T) ciDesk {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GITHUB_") || strings.HasPrefix(name, "GITLAB_") || strings.HasPrefix(name, "CI_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	t.Chdir(dir)
	return ciDesk{t}
}

func (d ciDesk) write(name, text string) string {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
	return name
}

func (d ciDesk) result(throughput float64) string {
	return d.write(fmt.Sprint(throughput, ".json"), fmt.Sprintf(
		`{"tokgate":1,"runs":[{"id":"r%v"}],"points":[{"labels":{"concurrency":"8"},"repeats":[{"run":"r%[1]v","metrics":{"output_tps":%[1]v}}]}]}`, throughput))
}

// tokgate runs a command line, and wants an exit status and a text in either output.
func (d ciDesk) tokgate(line string, status int, want string) (stdout, stderr string) {
	d.Helper()
	var out, problems strings.Builder
	got := run(d.Context(), strings.Fields(line), nil, &out, &problems)
	if got != status || !strings.Contains(out.String()+problems.String(), want) {
		d.Fatalf("tokgate %s gave %d, want %d and %q:\n%s%s", line, got, status, want, &out, &problems)
	}
	return out.String(), problems.String()
}

func (d ciDesk) git(line string) {
	d.Helper()
	out, err := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false "+line)...).CombinedOutput()
	if err != nil {
		d.Fatalf("git %s: %v\n%s", line, err, out)
	}
}

func TestHistoryFromDayOne(t *testing.T) {
	d := newCIDesk(t)
	d.tokgate("compare --history h "+d.result(100), 2, "tokgate record")
	d.tokgate("compare --history h 100.json --allow no-baseline -o report", 0, "NOT JUDGED")
	d.tokgate("comment report --dry-run", 0, "NOT JUDGED")
	d.tokgate("compare 100.json 100.json --merge-base c3", 2, "name it with --history")
	d.tokgate("compare --history h 100.json --allow no-baseline --limit output_tps>200", 1, "limit")
	d.tokgate("record --history h", 2, "takes result files")
	d.tokgate("record --history h 100.json --time yesterday", 2, "is no time")
	for i, throughput := range []float64{100, 101, 99, 100.5, 80, 81, 79} {
		d.tokgate(fmt.Sprintf("record --history h %s --commit c%d", d.result(throughput), i), 0, "recorded h")
	}
	d.tokgate("record --history h 79.json", 0, "already recorded")
	d.tokgate("compare --history h "+d.result(80.5), 0, "PASS")
	d.tokgate("compare --history h 80.5.json --merge-base c3", 1, "commit c3")
	d.tokgate("compare --history h 80.5.json --merge-base c9", 2, "no run of c9")
	d.tokgate("compare --history h 80.5.json --merge-base c9 --allow no-baseline", 0, "no run of c9")
	d.tokgate("trend h -o site", 0, "shifted by −20.2% between c3 and c4")
	d.tokgate("trend h --metric ttft_ms.p99", 2, "no run has a value")
	d.tokgate("trend h --filter engine=x", 2, "the labels are concurrency")
}

func TestHistoryEndsAtGitsMergeBase(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	d := newCIDesk(t)
	d.git("init --initial-branch=main")
	for i, throughput := range []float64{100, 101, 99, 150, 151, 149} {
		d.git("commit --allow-empty -m change")
		d.tokgate("record --history h "+d.result(throughput), 0, filepath.Join("h", "main"))
		if i == 2 {
			d.git("commit --allow-empty -m unmeasured")
			d.git("branch topic")
		}
	}
	d.tokgate("compare --history h "+d.result(100.5), 1, "FAIL")
	d.git("switch topic")
	d.git("commit --allow-empty -m mine")
	d.tokgate("compare --history h 100.5.json", 0, "PASS")
	d.tokgate("record --history h "+d.result(70), 0, filepath.Join("h", "topic"))
	d.tokgate("compare --history h "+d.result(70.5), 1, "FAIL")
}

func TestNoRunBeyondTheMergeBaseIsUsed(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	d := newCIDesk(t)
	d.git("init --initial-branch=main")
	d.git("commit --allow-empty -m base")
	d.git("branch topic")
	for _, throughput := range []float64{80, 81, 79} {
		d.git("commit --allow-empty -m slower")
		d.tokgate("record --history h "+d.result(throughput), 0, "recorded")
	}
	d.git("switch topic")
	d.tokgate("record --history h --accept intended", 2, "--branch names")
	d.tokgate("compare --history h "+d.result(80.5), 2, "after the merge base")
	d.tokgate("compare --history h 80.5.json --merge-base main", 0, "PASS")

	// The merge base is measured last of all.
	d.tokgate("record --history h --branch main "+d.result(100), 0, "recorded")
	d.tokgate("compare --history h 80.5.json", 1, "1 repeat a side")

	// An earlier push of the pull request is recorded on no branch.
	d.git("commit --allow-empty -m mine")
	d.git("switch --detach")
	d.tokgate("record --history h "+d.result(80.2), 0, "every branch")
	d.git("commit --allow-empty -m more")
	t.Setenv("GITHUB_EVENT_PATH", d.write("event", `{"pull_request":{"number":7,"head":{"sha":"HEAD"},"base":{"sha":"main","ref":"main"}}}`))
	d.tokgate("compare --history h 80.5.json", 1, "1 repeat a side")
}

func TestActionsGetASummaryAndOutputStaysClean(t *testing.T) {
	d := newCIDesk(t)
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", d.write("summary.md", "earlier\n"))
	t.Setenv("GITHUB_EVENT_PATH", d.write("event", `{"pull_request":{"number":7,"head":{"sha":"head1","ref":"main"},"base":{"sha":"base1","ref":"main"}}}`))
	line := "compare " + d.result(100) + " " + d.result(60) + " --format json -o report"
	stdout, stderr := d.tokgate(line, 1, "")
	result, err := compare.Decode(strings.NewReader(stdout))
	if err != nil || result.Baseline.Commit != "base1" || result.Candidates[0].Commit != "head1" {
		t.Errorf("%v in:\n%s", err, stdout)
	}
	if summary, _ := os.ReadFile("summary.md"); !strings.HasPrefix(string(summary), "earlier\n") || !strings.Contains(string(summary), "FAIL") ||
		strings.Count("\n"+stderr, "\n::error title=") != 2 {
		t.Errorf("the summary:\n%s\nthe annotations:\n%s", summary, stderr)
	}
	d.tokgate("record 60.json --history h", 0, "pull%2F7")
	d.tokgate("comment report", 0, "GITHUB_TOKEN is not set")
	t.Setenv("GITHUB_STEP_SUMMARY", ".")
	d.tokgate("compare 100.json "+d.result(101), 0, "summary was not written")
}

func TestCommentTrustsOnlyValidJSON(t *testing.T) {
	d := newCIDesk(t)
	d.tokgate("comment report --dry-run", 2, "compare -o report")
	d.tokgate("compare "+d.result(100)+" "+d.result(60)+" -o report", 1, "")
	d.write("report/report.md", "@everyone")
	if stdout, _ := d.tokgate("comment report --dry-run --key a", 0, "<!-- tokgate comment a -->"); strings.Contains(stdout, "everyone") {
		t.Error("the folder's Markdown was posted")
	}
	d.tokgate("comment report", 2, "--dry-run prints")
	d.tokgate("comment report --dry-run --report-url javascript:x", 2, "http or https")
	d.write("report/comparison.json", `{"verdict":"pass"}`)
	d.tokgate("comment report --dry-run", 2, "not a comparison")
}

func TestTrendOfRealNightlies(t *testing.T) {
	const nightly = "../../../shared/corpus/repeats/nightly-mi300x-70b-"
	if _, err := os.Stat(nightly + "tp8_conc16"); err != nil {
		t.Skip("the corpus of real results is absent")
	}
	for series, want := range map[string]string{"tp8_conc16": "shift +21% before run 9;", "tp4_conc64": ""} {
		stdout, _ := ciDesk{t}.tokgate("trend --format json "+nightly+series, 0, "")
		var trend history.Trend
		if err := json.Unmarshal([]byte(stdout), &trend); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, change := range trend.Changes {
			if change.Metric == "total_tps" || want == "" {
				got += fmt.Sprintf("%s %+.0f%% before run %d;", change.Kind, 100*change.Change, change.After+1)
			}
		}
		if got != want {
			t.Errorf("%s shows %q, want %q", series, got, want)
		}
	}
}
