// Package experiment carries out measurements for the command line: a sweep
// saved as it goes, a live A/B test, and a search for capacity.
package experiment

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tokgate/tokgate/internal/atomicfile"
	"github.com/tokgate/tokgate/schema"
)

// A RunFile is where a run is saved as it goes.
type RunFile struct {
	Path string
	// Saved is set once the file holds this run, and Incomplete while that is only a part of it.
	Saved, Incomplete bool
	// replaces marks a file that holds an earlier run.
	replaces bool
}

// ClaimFile checks, before anything is measured, that path can be written and holds no earlier run.
func ClaimFile(path string, overwrite bool) (*RunFile, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	case !overwrite:
		return nil, fmt.Errorf("%s already exists; choose another name, or replace it with --force", path)
	}
	pending, err := atomicfile.Prepare(path, func(w io.Writer) error { return new(schema.Results).Encode(w) })
	if err != nil {
		return nil, err
	}
	pending.Discard()
	return &RunFile{Path: path, replaces: info != nil}, nil
}

// InFolder returns path or, if it names a folder, the file of that name in it.
func InFolder(path, name string) string {
	if info, err := os.Stat(path); path == "" || os.IsPathSeparator(path[len(path)-1]) || (err == nil && info.IsDir()) {
		return filepath.Join(path, name)
	}
	return path
}

// Save replaces the file whole. An earlier run is not given up for one that has measured nothing.
func (f *RunFile) Save(results *schema.Results) error {
	if f.replaces && len(results.Points) == 0 {
		return nil
	}
	if _, err := os.Stat(f.Path); err == nil && !f.Saved && !f.replaces {
		return fmt.Errorf("%s was written by another run meanwhile; choose another name", f.Path)
	}
	if err := atomicfile.Write(f.Path, results.Encode); err != nil {
		return err
	}
	f.Saved, f.Incomplete = true, results.Runs[0].Incomplete
	return nil
}
