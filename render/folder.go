package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tokgate/tokgate/internal/atomicfile"
	"github.com/tokgate/tokgate/render/chart"
	"github.com/tokgate/tokgate/schema"
)

// The parts of a report's folder.
const (
	markdownName = "report.md"
	pageName     = "index.html"
	chartFolder  = "charts"
)

// WriteFolder writes report.md, index.html, charts/*.png and the document's files
// to dir, and lists them in schema.ReportManifest. It replaces nothing until all
// is ready, and it never replaces or removes a file that the manifest does not list.
func (d *Document) WriteFolder(dir string) error {
	files := d.folderFiles()
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	earlier, err := readManifest(dir)
	if err != nil {
		return err
	}
	if err := checkOwnership(dir, names, earlier); err != nil {
		return err
	}
	// The first manifest claims the old files and the new, so that whatever a kill leaves is still known as ours.
	files = slices.Concat([]File{manifest(slices.Concat(earlier, names))}, files, []File{manifest(names)})
	pending, err := prepareAll(dir, files)
	defer discardAll(pending)
	if err != nil {
		return err
	}
	last := len(pending) - 1
	for _, file := range pending[:last] {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	if err := removeStale(dir, earlier, names); err != nil {
		return err
	}
	return pending[last].Commit()
}

// folderFiles puts each file after those that it refers to.
func (d *Document) folderFiles() []File {
	markdown, pictures := d.markdown(MarkdownOptions{ChartBase: "."})
	files := slices.Clone(d.Files)
	for _, picture := range pictures {
		files = append(files, File{Name: picture.path, Write: func(w io.Writer) error { return chart.WritePNG(w, picture.spec) }})
	}
	return append(files, File{Name: pageName, Write: d.WriteHTML}, textFile(markdownName, markdown))
}

func textFile(name, text string) File {
	return File{Name: name, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

func manifest(names []string) File {
	return textFile(schema.ReportManifest, strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\n")+"\n")
}

// readManifest returns only the names that tokgate could have written: anyone may have edited the file.
func readManifest(dir string) ([]string, error) {
	const maxBytes = 1 << 20
	file, err := os.Open(filepath.Join(dir, schema.ReportManifest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", dir, errors.Unwrap(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	return slices.DeleteFunc(strings.Fields(string(data)), func(name string) bool { return !isReportFile(name) }), err
}

func isReportFile(name string) bool {
	base, isChart := strings.CutPrefix(name, chartFolder+"/")
	if strings.HasPrefix(base, ".") || strings.Trim(base, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return false
	}
	if isChart {
		return path.Ext(base) == ".png"
	}
	return base == markdownName || base == pageName || slices.Contains([]string{".json", ".csv", ".xml"}, path.Ext(base))
}

func checkOwnership(dir string, names, earlier []string) error {
	if info, err := os.Lstat(filepath.Join(dir, chartFolder)); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file or a link, where a report has a folder; move it, or write to another folder",
			filepath.Join(dir, chartFolder))
	}
	for _, name := range names {
		if !isReportFile(name) {
			return fmt.Errorf("%q is no name for a report's file: it must be lower case, and end in .json, .csv or .xml", name)
		}
		info, err := os.Lstat(filepath.Join(dir, name))
		if err == nil && (info.IsDir() || !slices.Contains(earlier, name)) {
			return fmt.Errorf("%s is not from an earlier report, so it stays and nothing was written; move it, or write to another folder",
				filepath.Join(dir, name))
		}
	}
	return nil
}

func prepareAll(dir string, files []File) ([]*atomicfile.Pending, error) {
	pending, failures := make([]*atomicfile.Pending, len(files)), make([]error, len(files))
	var group errgroup.Group
	// Twice the cores, since each file also waits for the disk.
	group.SetLimit(2 * min(runtime.GOMAXPROCS(0), 4))
	for i, file := range files {
		group.Go(func() error {
			pending[i], failures[i] = atomicfile.Prepare(filepath.Join(dir, file.Name), file.Write)
			return nil
		})
	}
	_ = group.Wait()
	return pending, cmp.Or(failures...)
}

func discardAll(pending []*atomicfile.Pending) {
	for _, file := range pending {
		if file != nil {
			file.Discard()
		}
	}
}

func removeStale(dir string, earlier, current []string) error {
	for _, name := range earlier {
		stale := filepath.Join(dir, name)
		if info, err := os.Lstat(stale); err != nil || !info.Mode().IsRegular() || slices.Contains(current, name) {
			continue
		}
		if err := os.Remove(stale); err != nil {
			return err
		}
	}
	removeAbandoned(dir)
	removeAbandoned(filepath.Join(dir, chartFolder))
	return nil
}

// removeAbandoned clears away the hidden files that a killed writer had prepared. Fresh ones may be a living writer's.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if prepared, _ := path.Match(".tokgate-*.tmp", entry.Name()); prepared {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
