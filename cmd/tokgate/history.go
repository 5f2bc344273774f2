package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/compare/history"
	"github.com/tokgate/tokgate/internal/forge"
	"github.com/tokgate/tokgate/schema"
)

// historyOptions are the flags that take a comparison's baseline from a history.
type historyOptions struct {
	dir, branch, mergeBase string
}

func historyFlags(cmd *cobra.Command) *historyOptions {
	o, flags := &historyOptions{}, cmd.Flags()
	flags.StringVar(&o.dir, "history", "", "take the baseline and its noise from the runs recorded in `DIR`")
	flags.StringVar(&o.branch, "base-branch", "", "the history's `BRANCH` to compare with (default the pull request's base, else the main one)")
	flags.StringVar(&o.mergeBase, "merge-base", "", "leave out the history's runs after this `COMMIT` (default from git or the CI)")
	_ = cmd.MarkFlagDirname("history")
	return o
}

// baseline is nil where the history has none for the candidate, and may lack one.
func (o *historyOptions) baseline(cmd *cobra.Command, candidate *schema.Results, mayLack bool) (*schema.Results, error) {
	baseline, err := o.find(cmd, candidate)
	switch {
	case !errors.Is(err, history.ErrEmpty):
		return baseline, err
	case mayLack:
		warn(cmd, "%v", err)
		return nil, nil
	}
	return nil, fmt.Errorf("%w\nstart one on the base branch with: tokgate record RESULTS --history %s\n"+
		"until then, --allow no-baseline writes the report without judging", err, o.dir)
}

func (o *historyOptions) find(cmd *cobra.Command, candidate *schema.Results) (*schema.Results, error) {
	folder, err := history.Open(o.dir)
	if err != nil {
		return nil, err
	}
	query, err := o.query(cmd, folder)
	if err != nil {
		return nil, err
	}
	baseline, err := folder.Baseline(candidate, query)
	switch {
	case err != nil:
		return nil, err
	case !baseline.AtMergeBase && o.mergeBase != "":
		return nil, fmt.Errorf("%w: %s has no run of %s, or of a commit that git knows to be before it", history.ErrEmpty, o.dir, o.mergeBase)
	case !baseline.AtMergeBase && query.Own != "":
		warn(cmd, "no recorded commit is known to be behind this pull request, so the newest runs are used; a checkout with its full git history tells")
	}
	return baseline.Results, nil
}

func (o *historyOptions) query(cmd *cobra.Command, folder *history.Folder) (history.Query, error) {
	job, err := forge.Detect(os.Getenv)
	if err != nil {
		return history.Query{}, err
	}
	query := history.Query{Branch: o.branch}
	query.Ignore, _ = cmd.Flags().GetStringSlice("ignore-label")
	if o.mergeBase != "" {
		query.Ancestors = [][]string{append(forge.Ancestors(cmd.Context(), o.mergeBase), o.mergeBase)}
		query.Later = forge.Beyond(cmd.Context(), o.mergeBase)
	} else if !folder.Empty() {
		query.Ancestors, query.Later = job.Ancestries(cmd.Context()), job.BeyondMergeBase(cmd.Context())
	}
	if job.Pull != nil {
		query.Branch, query.Own = cmp.Or(o.branch, job.Pull.BaseBranch), job.Commit
	}
	if query.Branch == "" {
		if query.Branch, err = folder.MainBranch(job.DefaultBranch); err != nil {
			return query, fmt.Errorf("%w; choose one with --base-branch", err)
		}
	}
	return query, nil
}
