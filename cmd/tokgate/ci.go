package main

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/internal/forge"
	"github.com/tokgate/tokgate/render"
)

func ciCommands() []*cobra.Command {
	return []*cobra.Command{recordCommand(), trendCommand(), commentCommand()}
}

// stampCommits names, from the CI's event, the commits that the inputs did not.
func stampCommits(result *compare.Result) {
	job, _ := forge.Detect(os.Getenv)
	if result.By != "" {
		return
	}
	result.Candidates[0].Commit = cmp.Or(result.Candidates[0].Commit, job.Commit)
	fromHistory := slices.ContainsFunc(result.Rows, func(row compare.Row) bool { return row.Noise == compare.FromHistory })
	if job.Pull != nil && !result.NoBaseline && !fromHistory {
		result.Baseline.Commit = cmp.Or(result.Baseline.Commit, job.Pull.BaseCommit)
	}
}

func inActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// maxSummaryBytes leaves room for several comparisons in the 1 MiB that a step may write.
const maxSummaryBytes = 200_000

// announce writes the step summary and annotations in GitHub Actions. The runner
// reads its commands from standard error too, which keeps standard output clean.
func announce(cmd *cobra.Command, result *compare.Result) {
	if inActions() {
		cmd.PrintErr(render.Annotations(result))
		summarize(cmd, render.Comment(result, render.CommentOptions{MaxBytes: maxSummaryBytes}))
	}
}

func summarize(cmd *cobra.Command, markdown string) {
	if err := appendSummary(os.Getenv("GITHUB_STEP_SUMMARY"), markdown); err != nil {
		warn(cmd, "the step summary was not written: %v", err)
	}
}

func appendSummary(path, markdown string) error {
	const stepLimit = 1 << 20
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(markdown)) >= stepLimit {
		return errors.New("it would pass the limit of 1 MiB, and GitHub would then drop all of it")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + markdown)
	return errors.Join(err, file.Close())
}
