package ingest

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tokgate/tokgate/internal/wording"
)

// Explain says which formats were found in the file, where each field went, and what was left out.
func (f *File) Explain() string {
	var formats []string
	targets := map[[2]string]string{}
	for _, field := range f.Fields {
		if !slices.Contains(formats, field.Format) {
			formats = append(formats, field.Format)
		}
		if key := [2]string{field.Format, field.Name}; targets[key] == "" {
			targets[key] = field.Target
			if field.Target != "" && field.Reason != "" {
				targets[key] += "\t" + field.Reason
			}
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s; %s, %s\n", f.Name, wording.List(formats),
		wording.Count(len(f.Results.Runs), "run"), wording.Count(len(f.Results.Points), "point"))
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	var leftOut []string
	for _, field := range f.Fields {
		key := [2]string{field.Format, field.Name}
		target, pending := targets[key]
		delete(targets, key)
		switch {
		case !pending:
		case target != "":
			fmt.Fprintf(columns, "  %s\t→ %s\n", field.Name, target)
		case field.Reason != "":
			fmt.Fprintf(columns, "  %s\t→ left out\t%s\n", field.Name, field.Reason)
		default:
			leftOut = append(leftOut, field.Name)
		}
	}
	_ = columns.Flush() // a strings.Builder does not fail
	if len(leftOut) > 0 {
		fmt.Fprintf(&text, "  left out: %s\n", strings.Join(foldSiblings(leftOut), ", "))
	}
	if f.offer != "" {
		fmt.Fprintf(&text, "To read more of it, keep and fill in the lines that you want, and pass them with --mapping:\n\n%s\n", f.offer)
	}
	return text.String()
}

// foldSiblings shortens the hundreds of fields that some tools nest to "parent.* (40 fields)".
func foldSiblings(names []string) []string {
	const most = 3
	parentOf := func(name string) string {
		parent, _, _ := strings.Cut(name, ".")
		return parent
	}
	siblings := map[string]int{}
	for _, name := range names {
		siblings[parentOf(name)]++
	}
	var folded []string
	for _, name := range names {
		switch n := siblings[parentOf(name)]; {
		case n > most:
			folded = append(folded, fmt.Sprintf("%d more under %s", n, parentOf(name)))
			siblings[parentOf(name)] = 0
		case n > 0:
			folded = append(folded, name)
		}
	}
	return folded
}
