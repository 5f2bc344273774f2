package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/homemade"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// A Loader reads files, folders and standard input ("-"), on all cores. The zero value is ready to use.
type Loader struct {
	Rules []Rule
	// Required are patterns of which each must match a result.
	Required []*Pattern
	// Exclude matches the files and subfolders of a folder that are not to be read.
	Exclude []*Pattern
	Stdin   io.Reader
	// Ignore names labels to drop, so that points which differ only in them become repeats.
	Ignore []string
	Filter schema.Selector
	// Strict makes a file that is broken or needs a mapping an error in a folder too. Otherwise it is left out, and counted as unread.
	Strict bool
	// Notify, if set, is told of each file that is passed over.
	Notify func(notice string)
	// Doubted, if set, is told of a file that was read only in part, with a mapping for the rest.
	Doubted func(file string, doubt *MappingError)
	// Separated, if set, is told that results with equal labels were kept apart by name, under a label.
	// The pattern, if there is one, would take proper labels from their paths.
	Separated func(label, pattern string)
}

func (l *Loader) notify(format string, args ...any) {
	if l.Notify != nil {
		l.Notify(fmt.Sprintf(format, args...))
	}
}

// Files reads each path, and returns the files with results that it stands for.
func (l *Loader) Files(paths ...string) ([][]*File, error) {
	listed, err := l.read(paths)
	if err != nil {
		return nil, err
	}
	files := make([][]*File, len(paths))
	for i, inputs := range listed {
		for _, in := range inputs {
			if in.err != nil {
				continue
			}
			if err := in.file.identify(); err != nil {
				return nil, err
			}
			files[i] = append(files[i], in.file)
		}
	}
	return files, nil
}

func (l *Loader) read(paths []string) ([][]*input, error) {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return nil, errors.New("standard input (-) can be read only once")
	}
	listed := make([][]*input, len(paths))
	for i, path := range paths {
		var err error
		listed[i], err = list(path, l.Exclude)
		if err != nil {
			return nil, err
		}
	}
	all := slices.Concat(listed...)
	l.readAll(all, nil)
	l.readAlike(all)
	for _, in := range all {
		if l.isFatal(in) {
			return nil, in.err
		}
	}
	for i, inputs := range listed {
		if _, err := l.collect(paths[i], inputs); err != nil {
			return nil, err
		}
	}
	return listed, l.checkPatterns(all)
}

func (l *Loader) isFatal(in *input) bool {
	return in.err != nil && (!in.inFolder || (l.Strict && in.isUnread()))
}

// isUnread reports whether a file may well hold results, and gave none.
func (in *input) isUnread() bool {
	return in.err != nil && (!errors.Is(in.err, ErrNoResult) || errors.Is(in.err, homemade.ErrNeedsMapping))
}

// readAlike reads again the home-made files that made less of a column than others with the same columns did.
func (l *Loader) readAlike(inputs []*input) {
	if slices.ContainsFunc(inputs, l.endsReading) {
		return
	}
	agreement := reading.Agree(slices.Concat(lists.Map(inputs, func(in *input) []reading.Conclusion { return in.conclusions })...))
	overruled := lists.Where(inputs, func(in *input) bool {
		return in.path != "-" && slices.ContainsFunc(in.conclusions, agreement.Overrules) && isRegular(in.path)
	})
	for _, in := range overruled {
		in.err = nil
	}
	l.readAll(overruled, agreement)
}

// isRegular is false for a pipe, which can be read only once.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// endsReading is false for a question that another file may answer.
func (l *Loader) endsReading(in *input) bool {
	return l.isFatal(in) && !errors.Is(in.err, homemade.ErrNeedsMapping)
}

// readAll takes the inputs in order and stops at an error, so the first error is always the same one.
func (l *Loader) readAll(inputs []*input, agreement reading.Agreement) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(inputs)) {
		workers.Go(func() {
			var space workspace
			for i := next.Add(1) - 1; i < int64(len(inputs)); i = next.Add(1) - 1 {
				if in := inputs[i]; in.err == nil {
					in.file, in.err = l.readInput(&space, in, agreement)
					in.conclusions, space.conclusions = space.conclusions, nil
					if l.endsReading(in) {
						next.Store(int64(len(inputs)))
					}
				}
			}
		})
	}
	workers.Wait()
}

func (l *Loader) readInput(space *workspace, in *input, agreement reading.Agreement) (*File, error) {
	var options Options
	options, in.matched = optionsFor(l.Rules, in.path)
	options.inFolder, options.agreement = in.inFolder, agreement
	if in.path == "-" {
		if l.Stdin == nil {
			return nil, errors.New("there is no standard input")
		}
		return space.read(l.Stdin, "standard input", options)
	}
	flags := os.O_RDONLY
	if in.inFolder {
		flags |= syscall.O_NONBLOCK // means nothing to an ordinary file, and spares four system calls
	}
	source, err := os.OpenFile(in.path, flags, 0)
	if err != nil {
		return nil, syntax.InFile(in.path, syntax.Unreadable(err))
	}
	defer source.Close()
	file, err := space.read(source, in.path, options)
	// Only its name can tell what a dying run left of its result from an empty log or a picture.
	switch {
	case errors.Is(err, syntax.ErrEmpty) && in.inFolder && !isNamedAsData(in.path):
		return nil, syntax.InFile(in.path, fmt.Errorf("%w: it is empty", syntax.ErrNoResult))
	case in.inFolder && (errors.Is(err, syntax.ErrTooLarge) || errors.Is(err, syntax.ErrTooManyValues)) && formats.IsRequestDump(in.path):
		return nil, syntax.InFile(in.path, fmt.Errorf("%w: it is too large to read, and only lists a result's requests", syntax.ErrNoResult))
	case errors.Is(err, syntax.ErrNotText) && isNamedAsData(in.path):
		return nil, syntax.InFile(in.path, errors.New("is damaged, or is "+syntax.NotText))
	}
	return file, err
}

func isNamedAsData(path string) bool {
	path = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
	return slices.Contains([]string{".json", ".jsonl", ".csv", ".tsv"}, filepath.Ext(path))
}

func (l *Loader) collect(path string, inputs []*input) ([]*File, error) {
	var files []*File
	var notices []string
	var doubt error
	asked := false
	for _, in := range inputs {
		if in.err == nil {
			files, notices = append(files, in.file), append(notices, in.file.Notes...)
			if in.file.Doubt != nil && l.Doubted != nil && !asked {
				asked = true
				defer l.Doubted(in.file.Name, in.file.Doubt)
			}
			continue
		}
		reason, _, _ := strings.Cut(in.err.Error(), "\n")
		notice := "passed over " + strings.Replace(reason, syntax.ErrNoResult.Error()+": ", "", 1)
		if !in.isUnread() {
			notices = append(notices, notice)
			continue
		}
		if errors.Is(in.err, homemade.ErrNeedsMapping) {
			notice += "; name the file alone to see a mapping for it"
		}
		// However many other files are passed over, this one is named.
		l.notify("%s", notice)
		doubt = cmp.Or(doubt, in.err)
	}
	l.notifySome(notices, manyNotices)
	switch {
	case len(files) > 0:
		return files, nil
	case doubt != nil:
		return nil, doubt
	}
	return nil, syntax.InFile(path, syntax.ErrNoResult)
}

const manyNotices = 40

func (l *Loader) notifySome(notices []string, most int) {
	for _, notice := range notices[:min(len(notices), most)] {
		l.notify("%s", notice)
	}
	if len(notices) > most {
		l.notify("and %d more like these", len(notices)-most)
	}
}

func (l *Loader) checkPatterns(inputs []*input) error {
	if len(l.Required) == 0 {
		return nil
	}
	used := map[*Pattern]bool{}
	var unmatched []string
	for _, in := range inputs {
		matches := false
		for _, pattern := range in.matched {
			used[pattern] = used[pattern] || in.file != nil
			matches = matches || slices.Contains(l.Required, pattern)
		}
		if in.file != nil && !matches {
			unmatched = append(unmatched, in.file.Name+" matches no pattern, and gets no labels from its path")
		}
	}
	for _, pattern := range l.Required {
		if !used[pattern] {
			example := inputs[slices.IndexFunc(inputs, func(in *input) bool { return in.file != nil })]
			return fmt.Errorf("the pattern %s matches the end of no result's path, such as %s", pattern, example.file.Name)
		}
	}
	l.notifySome(unmatched, manyNotices)
	return nil
}
