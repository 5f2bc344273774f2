package ingest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// Sides reads each list of paths into one set of results, labelled so that like work pairs across them.
func (l *Loader) Sides(sides ...[]string) ([]*schema.Results, error) {
	files, err := l.Files(slices.Concat(sides...)...)
	if err != nil {
		return nil, err
	}
	bySide := make([][]*File, len(sides))
	for i, paths := range sides {
		bySide[i], files = slices.Concat(files[:len(paths)]...), files[len(paths):]
	}
	return l.sidesOf(bySide)
}

func (l *Loader) sidesOf(files [][]*File) ([]*schema.Results, error) {
	sides, settings := make([]*schema.Results, len(files)), make([]runSettings, len(files))
	for i := range files {
		var err error
		if sides[i], err = l.pool(files[i]); err != nil {
			return nil, err
		}
		settings[i] = settingsOf(files[i])
	}
	// Labels that tokgate adds can be filtered on and ignored too, so they come first.
	sides = align(sides)
	if !slices.Contains(l.Ignore, folderLabel) && labelFolders(sides, settings) {
		l.notify("some results differ only in their subfolders, so they are kept apart by the label %s; "+
			"if they are repeats, add --ignore-label %[1]s", folderLabel)
	}
	return l.refine(sides)
}

// inputLabel names the path that a point of a series came from.
const inputLabel = "input"

// Series reads paths into one set of results. Paths that have points with the
// same labels become separate series, told apart by the label "input".
func (l *Loader) Series(paths ...string) (*schema.Results, error) {
	paths = distinctPaths(paths)
	files, err := l.Files(paths...)
	if err != nil {
		return nil, err
	}
	paths, files = joinShards(paths, files)
	parts, err := l.sidesOf(files)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(l.Ignore, inputLabel) {
		nameClashingSeries(parts, seriesNames(paths))
	}
	merged, _ := schema.Merge(parts...)
	return merged, nil
}

// joinShards makes one input of those that hold shards of the same launch, which are whole only together.
func joinShards(paths []string, files [][]*File) (joinedPaths []string, joined [][]*File) {
	homes := map[string]int{}
	for i, path := range paths {
		home := len(joined)
		for _, file := range files[i] {
			for _, run := range file.Results.Runs {
				if run.Shard == nil {
					continue
				}
				if earlier, known := homes[run.Shard.Group]; known {
					home = earlier
				}
				homes[run.Shard.Group] = home
			}
		}
		if home == len(joined) {
			joinedPaths, joined = append(joinedPaths, path), append(joined, nil)
		}
		joined[home] = append(joined[home], files[i]...)
	}
	return joinedPaths, joined
}

func distinctPaths(paths []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		repeated := seen[filepath.Clean(path)]
		seen[filepath.Clean(path)] = true
		return repeated
	})
}

func nameClashingSeries(parts []*schema.Results, names []string) {
	owners := map[string]int{}
	clashes := make([]bool, len(parts))
	for i, part := range parts {
		for _, point := range part.Points {
			key := point.Labels.Key()
			if owner, taken := owners[key]; taken && owner != i {
				clashes[owner], clashes[i] = true, true
			}
			owners[key] = i
		}
	}
	for i, part := range parts {
		for j := 0; clashes[i] && j < len(part.Points); j++ {
			part.Points[j].Labels = part.Points[j].Labels.Without()
			part.Points[j].Labels[inputLabel] = names[i]
		}
	}
}

// seriesNames names each path by the last of its parts that the paths do not all share.
func seriesNames(paths []string) []string {
	names := make([]string, len(paths))
	places := make([]string, len(paths))
	for i, path := range paths {
		if places[i], _ = filepath.Abs(path); path == "-" {
			places[i] = "standard input"
		}
	}
	for range maxDepth {
		for i, place := range places {
			names[i], places[i] = withoutExtensions(filepath.Base(place)), filepath.Dir(place)
		}
		if slices.ContainsFunc(names, func(name string) bool { return name != names[0] }) || len(slices.Compact(slices.Clone(places))) == 1 {
			break
		}
	}
	uses := map[string]int{}
	for _, name := range names {
		uses[schema.Fold(name)]++
	}
	seen := map[string]int{}
	for i, name := range names {
		if uses[schema.Fold(name)] > 1 {
			names[i] = filepath.Base(places[i]) + " " + name
		}
		key := schema.Fold(names[i])
		if seen[key]++; seen[key] > 1 {
			names[i] += " (" + strconv.Itoa(seen[key]) + ")"
		}
	}
	return names
}

func withoutExtensions(name string) string {
	for _, extension := range []string{".gz", ".zst", ".json", ".jsonl", ".csv", ".tsv", ".txt", ".log", ".md"} {
		if short := strings.TrimSuffix(name, extension); short != "" {
			name = short
		}
	}
	return name
}

// pool makes one side of several files.
func (l *Loader) pool(files []*File) (*schema.Results, error) {
	parts := make([]*schema.Results, len(files))
	duplicates := 0
	var notices []string
	sources := map[string]string{}
	for i, file := range files {
		parts[i], duplicates = file.Results, duplicates+file.duplicates
		for _, run := range file.Results.Runs {
			if first, seen := sources[run.ID]; seen && run.Shard == nil {
				notices = append(notices, fmt.Sprintf("%s has a run that %s has too; it counts once", file.Name, first))
			} else {
				sources[run.ID] = file.Name
			}
		}
	}
	parts, pairs := withoutRestated(parts)
	for _, pair := range pairs {
		notices = append(notices, fmt.Sprintf("%s restates a run that %s has too; it counts once", files[pair[0]].Name, files[pair[1]].Name))
	}
	side, more := schema.Merge(parts...)
	if duplicates += more; duplicates > 0 && len(notices) == 0 {
		notices = append(notices, schema.Count(duplicates, "repeat")+" had exactly the figures of another, and counted once")
	}
	l.notifySome(slices.Compact(notices), fewNotices)
	return schema.MergeShards(side)
}

// refine filters, and drops the ignored labels.
func (l *Loader) refine(sides []*schema.Results) ([]*schema.Results, error) {
	if len(l.Ignore)+len(l.Filter) == 0 {
		return sides, nil
	}
	all := &schema.Results{}
	for _, side := range sides {
		all.Points = append(all.Points, side.Points...)
	}
	for _, name := range l.Ignore {
		if err := all.CheckLabel(name); err != nil && name != inputLabel && name != folderLabel {
			return nil, err
		}
	}
	if err := l.Filter.Check(all); err != nil {
		return nil, err
	}
	kept := 0
	for i, side := range sides {
		side = side.Filter(l.Filter.Matches)
		for j := 0; len(l.Ignore) > 0 && j < len(side.Points); j++ {
			side.Points[j].Labels = side.Points[j].Labels.Without(l.Ignore...)
		}
		sides[i], _ = schema.Merge(side)
		kept += len(side.Points)
	}
	if kept == 0 && len(l.Filter) > 0 {
		return nil, fmt.Errorf("no point matches the filter %s", l.Filter)
	}
	if len(l.Ignore) > 0 && !slices.Contains(l.Ignore, schema.InputTokens) && !slices.Contains(l.Ignore, schema.OutputTokens) {
		sides = schema.GroupByWork(sides...)
	}
	return sides, nil
}
