package homemade

import (
	"fmt"
	"hash/fnv"
	"path"
	"path/filepath"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/internal/lists"
)

// A layout is the same for the sheets of one script's files. It is taken before any figure has had its say.
type layout struct {
	names string
	// heading is the nearest above a report's table, which may give its columns another meaning.
	heading string
}

func (s *sheet) layout() layout {
	own := layout{names: s.namesOf(func(c *column) bool { return c.target.Kind != reading.ToNothing })}
	if s.isPrinted() && len(s.around) > 0 {
		own.heading = s.around[0]
	}
	return own
}

// namesOf is the same for sheets that have the same such columns, in any order.
func (s *sheet) namesOf(is func(*column) bool) string {
	return strings.Join(lists.Map(lists.Where(s.byName(), is), func(c *column) string { return c.name }), "\x00")
}

func digestOf(parts ...any) uint64 {
	digest := fnv.New64a()
	_, _ = fmt.Fprintln(digest, parts...) // a hash does not fail
	return digest.Sum64()
}

// consultSiblings records what the sheet's figures showed of each column, and takes over what those of its like showed better.
func (f *file) consultSiblings(s *sheet, like layout) {
	anywhere, underHeading := digestOf(like.names, s.areRequests), digestOf(like, s.areRequests)
	for _, c := range s.columns {
		isOpenToOthers := c.target.Kind == reading.ToFigure || c.target.Kind == reading.ToLabel || c.showsOutcome
		if c.mapped || c.filled == 0 || s.isInDoubt(c) || !isOpenToOthers || len(f.Conclusions) > reading.MaxFields {
			continue
		}
		id := reading.ColumnID{Layout: underHeading, Name: strings.Clone(c.name)}
		if lexicon.IsOneOf(c.ownMeaning.Subject, " ttft tpot itl ") {
			id.Layout = anywhere
		}
		own := reading.Conclusion{Column: id, Target: c.target, Evidence: c.evidence(), File: f.Name, IsLogged: s.amidProse}
		own.Target.Name, own.Target.Unit = strings.Clone(own.Target.Name), strings.Clone(own.Target.Unit)
		f.Conclusions = append(f.Conclusions, own)
		if agreed := f.Agreement[own.Column]; f.Agreement.Overrules(own) {
			c.become(agreed.Target, "as in "+path.Base(filepath.ToSlash(agreed.File))+", which has the same columns")
		}
	}
}

func (c *column) evidence() reading.Evidence {
	switch {
	case c.showsOutcome:
		return reading.Shown
	case c.target.Kind == reading.ToLabel && len(c.distinct) > 1:
		return reading.Shown
	case c.target.Kind == reading.ToLabel || c.lacksUnit():
		return reading.Open
	case c.isConfirmed || !strings.HasPrefix(c.reason, byName) && c.reason != oneRequest:
		return reading.Shown
	}
	return reading.Named
}
