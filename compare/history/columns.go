package history

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Columns returns what the latest runs keep of their home-made columns, for ingest.Loader.Earlier.
// Pull requests have no say in it. A file that cannot be read is passed over, since judging will name it.
func (f *Folder) Columns() map[string]string {
	const latest = 30 // enough for each job of a matrix
	var entries []entry
	for _, branch := range append(f.branchNames(), "") {
		entries = append(entries, f.branches[branch]...)
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	columns := map[string]string{}
	var r reader
	for _, e := range entries[max(len(entries)-latest, 0):] {
		if data, _ := r.contents(e); !bytes.Contains(data, []byte(`"columns"`)) {
			continue
		}
		if run, err := r.run(e); err == nil {
			maps.Copy(columns, run.Runs[0].Columns)
		}
	}
	return columns
}
