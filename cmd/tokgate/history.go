package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/compare"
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
	flags.StringVar(&o.mergeBase, "merge-base", "", "judge a change against the level at this `COMMIT` (default from git or the CI)")
	_ = cmd.MarkFlagDirname("history")
	return o
}

// judge holds a candidate against the history.
func (o *historyOptions) judge(cmd *cobra.Command, candidate *schema.Results, options compare.Options, input *inputOptions) (*compare.Result, error) {
	folder, err := history.Open(o.dir)
	if err != nil {
		return nil, err
	}
	query, err := o.query(cmd.Context(), folder)
	if err != nil {
		return nil, err
	}
	query.Filter, err = input.filter()
	if err != nil {
		return nil, err
	}
	query.Ignore = input.ignoredLabels()
	result, err := folder.Judge(candidate, query, options)
	return result, o.withRemedy(err)
}

func (o *historyOptions) withRemedy(err error) error {
	var remedy string
	switch {
	case errors.Is(err, history.ErrEmpty):
		remedy = "start one on the base branch with: tokgate record RESULTS --history " + o.dir +
			"\nuntil then, --allow no-baseline writes the report without judging"
	case errors.Is(err, history.ErrNewSeries):
		remedy = "if a label was only renamed, --ignore-label NAME judges the candidate as before" +
			"\nif these are new points, start their series on the base branch with: tokgate record RESULTS --history " + o.dir + " --accept REASON"
	case errors.Is(err, history.ErrNoBranch):
		remedy = "choose a branch with --base-branch"
	case errors.Is(err, history.ErrBeforeHistory):
		remedy = "rebase, or name another commit with --merge-base"
	case errors.Is(err, history.ErrUnknownMergeBase):
		remedy = "fetch the whole git history (git fetch --unshallow, or fetch-depth: 0), or name the commit with --merge-base"
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, remedy)
}

// query asks the flags, the CI and git where the code under test stands.
func (o *historyOptions) query(ctx context.Context, folder *history.Folder) (history.Query, error) {
	job, err := forge.Detect(os.Getenv)
	if err != nil || folder.Empty() {
		return history.Query{}, err
	}
	query, err := o.baseBranch(job, folder)
	if err != nil {
		return query, err
	}
	if o.mergeBase == "" {
		query.Ancestors, query.Later = job.Ancestries(ctx), job.BeyondMergeBase(ctx)
		query.PullRequest = job.Pull != nil || isOnSideBranch(ctx, job, query, folder)
	} else {
		query.Ancestors = [][]string{append(forge.Ancestors(ctx, o.mergeBase), o.mergeBase)}
		query.Later, query.PullRequest = forge.Beyond(ctx, o.mergeBase), true
		if !folder.HasAnyCommit(query.Ancestors[0]) {
			return query, fmt.Errorf("%s has no run of %s, or of a commit that git knows to be before it", o.dir, o.mergeBase)
		}
	}
	if job.Pull != nil {
		query.Later = append(query.Later, job.Commit)
	}
	query.Commit = job.Commit
	// A checkout that knows none of the recorded commits is of another repository.
	if query.Commit == "" && folder.HasAnyCommit(slices.Concat(slices.Concat(query.Ancestors...), query.Later)) {
		query.Commit, _ = forge.Checkout(ctx)
	}
	return query, nil
}

// baseBranch falls back on the main branch for a stacked pull request, whose base has no runs of its own.
func (o *historyOptions) baseBranch(job forge.Job, folder *history.Folder) (history.Query, error) {
	if o.branch != "" {
		return history.Query{Branch: o.branch}, nil
	}
	if job.Pull != nil && folder.HasBranch(job.Pull.BaseBranch) && job.Pull.BaseBranch != "" {
		return history.Query{Branch: job.Pull.BaseBranch}, nil
	}
	branch, err := folder.MainBranch(job.DefaultBranch)
	if err != nil {
		return history.Query{}, fmt.Errorf("%w; choose one with --base-branch", err)
	}
	query := history.Query{Branch: branch}
	if job.Pull != nil && job.Pull.BaseBranch != "" && branch != "" {
		query.Findings = []schema.Finding{{Kind: history.Stacked, Labels: schema.Labels{}, Message: fmt.Sprintf(
			"The history has no run of %s, so the baseline is from %s, and the changes of both branches are judged together.", job.Pull.BaseBranch, branch)}}
	}
	return query, nil
}

// isOnSideBranch reports whether the checkout is on a branch that left the history's. One that git
// knows to have nothing to do with the recorded commits is of another repository, such as the benchmark's own.
func isOnSideBranch(ctx context.Context, job forge.Job, query history.Query, folder *history.Folder) bool {
	_, branch := forge.Checkout(ctx)
	branch = cmp.Or(job.Branch, branch)
	if branch == "" || slices.Contains([]string{query.Branch, job.DefaultBranch, "main", "master"}, branch) {
		return false
	}
	return forge.IsShallow(ctx) || folder.HasAnyCommit(slices.Concat(slices.Concat(query.Ancestors...), query.Later))
}
