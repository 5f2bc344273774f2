package render

import (
	"cmp"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tokgate/tokgate/internal/atomicfile"
	"github.com/tokgate/tokgate/render/chart"
)

// The parts of a report's folder.
const (
	markdownName = "report.md"
	pageName     = "index.html"
	chartFolder  = "charts"
)

// WriteFolder writes report.md, index.html, charts/*.png and the document's files
// to dir, and lists them in schema.ReportManifest. It replaces nothing until all
// is ready, never replaces a file that it did not write, and removes only its own stale charts.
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
	// Earlier data stays, since it may have taken hours to measure.
	stale := func(name string) bool {
		return strings.HasPrefix(name, chartFolder+"/") && !slices.Contains(names, name)
	}
	// The first manifest claims the old files and the new, so that whatever a kill leaves is still known as ours.
	all := slices.Concat(earlier, names)
	files = slices.Concat([]File{manifest(all)}, files, []File{manifest(slices.DeleteFunc(all, stale))})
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
	if err := removeStale(dir, earlier, stale); err != nil {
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
