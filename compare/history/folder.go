// Package history keeps runs in a plain folder, judges a candidate against them, and
// finds where their series shifted, drifted or failed.
//
// The unit of evidence is the recording: what one night or one commit added, however many runs.
// Each series is fitted with levels. Its accepted level is the best that has held since a change
// was last accepted: it rises by itself, and never falls. A run of the base branch is judged
// against that, and a pull request against the level at its merge base.
//
// A history has no index and no lock. Each run is one file in the stored format,
// written once under a name that no other run can have, so that parallel jobs
// never conflict and two copies of a history merge by copying.
package history

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

var (
	// ErrEmpty is wrapped by the error for a history that has not been started.
	ErrEmpty = errors.New("no baseline")
	// ErrNoBranch is wrapped by the error for a history that has runs only of other branches.
	ErrNoBranch = errors.New("no baseline")
)

// Keys of a recorded run's context.
const (
	// ContextAccepted holds the reason for accepting the level of the run's recording.
	ContextAccepted = "accepted"
	// ContextFailed says why a benchmark left no results.
	ContextFailed = "failed"
	// contextCheckout is the commit at which the recording job ran, where it measured another, such as an engine's.
	contextCheckout = "checkout"
)

// A Folder is the listing of a history. No run is read until it is needed.
type Folder struct {
	dir string
	// branches holds under "" the runs that were recorded on no branch.
	branches map[string][]entry
}

// Open lists a history. A folder that does not exist is an empty one.
func Open(dir string) (*Folder, error) {
	folder := &Folder{dir: filepath.Clean(dir), branches: map[string][]entry{}}
	subfolders, err := folder.list("", folder.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return folder, nil
	}
	if err != nil {
		return nil, err
	}
	for _, name := range subfolders {
		if branch, err := url.QueryUnescape(name); err == nil && escape(branch) == name {
			if _, err := folder.list(branch, filepath.Join(dir, name)); err != nil {
				return nil, err
			}
		}
	}
	return folder, nil
}

func (f *Folder) list(branch, dir string) (subfolders []string, err error) {
	items, err := os.ReadDir(dir)
	entries := make([]entry, 0, len(items))
	for _, item := range items {
		if item.IsDir() {
			subfolders = append(subfolders, item.Name())
		} else if found, ok := parseEntry(dir, branch, item.Name()); ok {
			entries = append(entries, found)
		}
	}
	if len(entries) > 0 {
		f.branches[branch] = entries
	}
	return subfolders, err
}

// Name is the folder's path as it may be published: whole if it is relative, and else its last part.
func (f *Folder) Name() string {
	if filepath.IsAbs(f.dir) {
		return filepath.Base(f.dir)
	}
	return filepath.ToSlash(f.dir)
}

// Empty reports whether the folder holds no recorded run.
func (f *Folder) Empty() bool { return len(f.branches) == 0 }

// HasBranch reports whether any run was recorded on a branch.
func (f *Folder) HasBranch(branch string) bool { return len(f.branches[branch]) > 0 }

// HasAnyCommit reports whether any run is of one of the commits.
func (f *Folder) HasAnyCommit(commits []string) bool {
	set := newCommitSet(commits)
	for _, entries := range f.branches {
		if slices.ContainsFunc(entries, func(e entry) bool { return set.has(e.commit) }) {
			return true
		}
	}
	return false
}

// branchNames lists the branches that have runs, pull requests aside.
func (f *Folder) branchNames() []string {
	return lists.Where(slices.Sorted(maps.Keys(f.branches)), func(branch string) bool { return branch != "" && !strings.HasPrefix(branch, pullPrefix) })
}

// MainBranch returns the first that has runs of the preferred branch, main and
// master; or else the only branch; or "" where all runs were recorded on none.
func (f *Folder) MainBranch(preferred string) (string, error) {
	branches := f.branchNames()
	for _, branch := range []string{preferred, "main", "master"} {
		if slices.Contains(branches, branch) {
			return branch, nil
		}
	}
	if len(branches) > 1 {
		return "", fmt.Errorf("%s has runs of the branches %s", f.dir, wording.List(branches))
	}
	return strings.Join(branches, ""), nil
}

const pullPrefix = "pull/"

// PullBranch is the branch under which a pull request's runs are recorded. The
// name of its own branch will not do: a fork's may be main.
func PullBranch(number string) string { return pullPrefix + number }

// Recordings reads a branch's recordings, oldest first. Those made on no branch belong to all.
func (f *Folder) Recordings(branch string) ([]*schema.Results, error) {
	whole, _, err := f.recordings(branch)
	if err != nil {
		return nil, err
	}
	return loadPublished(whole)
}

func loadPublished(recordings []recording) ([]*schema.Results, error) {
	loaded, err := load(recordings, nil)
	if err != nil {
		return nil, err
	}
	return schema.PublishTogether(withoutOldRounds(loaded)...), nil
}

// recordings lists a branch's whole recordings, and the files of those that were cut short.
func (f *Folder) recordings(branch string) (whole []recording, unfinished []entry, err error) {
	entries := slices.Clone(f.branches[""])
	if branch != "" {
		entries = append(entries, f.branches[branch]...)
	}
	whole, unfinished = gather(entries)
	others := f.branchNames()
	switch {
	case len(whole) > 0:
		return whole, unfinished, nil
	case len(entries) > 0 || len(others) == 0:
		return nil, nil, fmt.Errorf("%w: %s holds no recorded run", ErrEmpty, f.Name())
	case branch == "":
		return nil, nil, fmt.Errorf("%w: %s has runs only of %s", ErrNoBranch, f.dir, wording.List(others))
	}
	return nil, nil, fmt.Errorf("%w: %s has no run of the branch %s, only of %s", ErrNoBranch, f.dir, branch, wording.List(others))
}
