package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/compare/history"
	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/internal/config"
	"github.com/tokgate/tokgate/internal/forge"
	"github.com/tokgate/tokgate/internal/plain"
	"github.com/tokgate/tokgate/internal/points"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

type recordOptions struct {
	dir, time, failed string
	stamp             history.Stamp
	inputs            *inputOptions
	config            func() (*config.File, error)
}

func recordCommand() *cobra.Command {
	var o recordOptions
	cmd := &cobra.Command{
		Use:   "record INPUT... --history DIR",
		Short: "Add runs to a history",
		Long: `Record adds one night's or one commit's runs to a history, a plain folder from
which compare --history takes its baseline and trend its series. The commit and
branch come from the CI or from git. Recording a run again changes nothing.`,
		Example: `  tokgate record results/ --history history
  tokgate record old.json --history history --commit 1a2b3c4 --branch main --time 2026-03-01
  tokgate record results/ --history history --accept "safer sampling costs 6%"
  tokgate record --history history --failed "the server did not start"`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.dir, "history", "", "the history's folder, `DIR`, which is made if need be")
	flags.StringVar(&o.stamp.Commit, "commit", "", "the `COMMIT` that was measured")
	flags.StringVar(&o.stamp.Branch, "branch", "", "the `BRANCH` that was measured")
	flags.StringVar(&o.time, "time", "", "when it was measured, as a `TIME` such as 2026-03-01T04:00:00Z (default the file's own, else now)")
	flags.StringVar(&o.stamp.Accept, "accept", "", "accept these results, even if worse, for this `REASON`; with no INPUT, the latest recordings that pass --filter")
	flags.StringVar(&o.failed, "failed", "", "with no INPUT, record that the benchmark left no results, for this `REASON`")
	_ = cmd.MarkFlagRequired("history")
	_ = cmd.MarkFlagDirname("history")
	o.inputs, o.config = inputFlags(cmd), configFlag(cmd)
	return cmd
}

func (o *recordOptions) run(cmd *cobra.Command, paths []string) error {
	if err := o.completeStamp(cmd); err != nil {
		return err
	}
	if o.dir == "" || (len(paths) == 0 && o.stamp.Accept == "" && o.failed == "") {
		return fmt.Errorf("record takes result files or folders, and a history, as in:\n%s", cmd.Example)
	}
	if o.failed != "" && (len(paths) > 0 || o.stamp.Accept != "") {
		return errors.New("--failed is for a night with no results, so it takes no INPUT and no --accept")
	}
	folder, err := history.Open(o.dir)
	if err != nil {
		return err
	}
	receipts, err := o.record(cmd, folder, paths)
	if err != nil {
		return err
	}
	for _, receipt := range receipts {
		verb := "recorded "
		if !receipt.Added {
			verb = "already recorded as "
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), plain.Line(verb+receipt.Path)); err != nil {
			return err
		}
	}
	return nil
}

func (o *recordOptions) record(cmd *cobra.Command, folder *history.Folder, paths []string) ([]history.Receipt, error) {
	if o.failed != "" {
		return folder.RecordFailure(o.failed, o.stamp)
	}
	if len(paths) == 0 {
		return o.acceptLatest(cmd, folder)
	}
	cfg, err := o.config()
	if err != nil {
		return nil, err
	}
	sides, err := o.inputs.read(cmd, cfg, paths)
	if errors.Is(err, ingest.ErrNoResult) {
		return nil, fmt.Errorf("%w\nif the benchmark failed, the trend shows that after: tokgate record --history %s --failed REASON", err, o.dir)
	}
	if err != nil {
		return nil, err
	}
	return folder.Record(sides[0], o.stamp)
}

// acceptLatest chooses the branch as compare does, unless the checkout is on a side branch, which has no say over the main one.
func (o *recordOptions) acceptLatest(cmd *cobra.Command, folder *history.Folder) ([]history.Receipt, error) {
	branch := o.stamp.Branch
	if branch == "" || (!cmd.Flags().Changed("branch") && !folder.HasBranch(branch) && (branch == "main" || branch == "master")) {
		job, _ := forge.Detect(os.Getenv)
		var err error
		branch, err = folder.MainBranch(job.DefaultBranch)
		if err != nil {
			return nil, fmt.Errorf("%w; choose one with --branch", err)
		}
	}
	filter, err := o.inputs.filter()
	if err != nil {
		return nil, err
	}
	acceptance, err := folder.Accept(branch, o.stamp.Accept, filter)
	if errors.Is(err, history.ErrNoBranch) {
		err = fmt.Errorf("%w; --branch names the one to accept a change on", err)
	}
	if err != nil {
		return nil, err
	}
	for _, line := range describeAcceptance(acceptance) {
		warn(cmd, "%s", plain.Line(line))
	}
	return acceptance.Receipts, nil
}

// describeAcceptance names each series, and the gravest of its losses, so that none is forgiven unseen.
func describeAcceptance(acceptance history.Acceptance) (lines []string) {
	for _, series := range acceptance.Series {
		line := "accepted the level of " + cmp.Or(series.Describe(), "the latest recording")
		losses := slices.DeleteFunc(slices.Clone(acceptance.Losses), func(c history.Change) bool {
			return len(acceptance.Series) > 1 && points.Likeness(c.Labels.Only(func(label string) bool { return series[label] != "" }), series, acceptance.Catalogue) == 0
		})
		if len(losses) > 0 {
			line += ", with " + describeLoss(losses[0], series, acceptance.Catalogue)
		}
		if len(losses) > 1 {
			line += " and " + wording.Count(len(losses)-1, "more change") + " for the worse"
		}
		lines = append(lines, line)
	}
	if len(lines) > 1 {
		lines = append(lines, "these are several jobs of one commit; --filter accepts only some")
	}
	return lines
}

func describeLoss(loss history.Change, series schema.Labels, catalogue schema.Catalogue) string {
	metric, _ := catalogue.Lookup(loss.Metric)
	text := cmp.Or(loss.Reason, fmt.Sprintf("%s %+.0f%%", metric.Title, 100*loss.Change))
	if place := loss.Labels.Without(series.Names()...); len(place) > 0 {
		text += " (" + place.Describe() + ")"
	}
	return text
}

// completeStamp fills in from the CI, and then from git, what the flags left out.
func (o *recordOptions) completeStamp(cmd *cobra.Command) error {
	job, err := forge.Detect(os.Getenv)
	if err != nil {
		return err
	}
	if job.Pull != nil {
		job.Branch = history.PullBranch(cmp.Or(job.Pull.Number, "fork"))
	}
	commit, branch := forge.Checkout(cmd.Context())
	o.stamp.Commit, o.stamp.Checkout = cmp.Or(o.stamp.Commit, job.Commit), cmp.Or(job.Commit, commit)
	o.stamp.Branch = cmp.Or(o.stamp.Branch, job.Branch, branch)
	if o.stamp.Branch == "" && commit != "" {
		warn(cmd, "git is on no branch here, so the run counts for every branch; --branch names one")
	}
	o.stamp.Accept = strings.TrimSpace(o.stamp.Accept)
	var ok bool
	o.stamp.Time, ok = history.ParseTime(o.time)
	if !ok && o.time != "" {
		return fmt.Errorf("--time %q is no time; write it like 2026-03-01 or 2026-03-01T04:00:00Z", o.time)
	}
	return nil
}
