package homemade

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/schema"
)

// ErrNeedsMapping is wrapped, with ErrNoResult, for a file of results that only a mapping can settle.
var ErrNeedsMapping = errors.New("needs a mapping")

// A MappingError says what is in doubt, and suggests a mapping in YAML.
type MappingError struct {
	Doubts, Mapping string
	// unrecognised marks figures that need not be a benchmark's at all.
	unrecognised bool
}

func (e MappingError) Error() string { return e.Doubts + "\nA mapping to start from:\n\n" + e.Mapping }

// Is makes the error one of a file with no result.
func (e MappingError) Is(other error) bool {
	return other == syntax.ErrNoResult || (other == ErrNeedsMapping && !e.unrecognised)
}

// ask refuses a file of which nothing was read, and otherwise records the parts that were not.
func (f *file) ask(doubtful []*sheet) *MappingError {
	switch {
	case len(doubtful) > 0 && !f.Found():
		f.Refusal = &syntax.Error{Line: int(doubtful[0].line), Err: mappingError(doubtful)}
	case len(doubtful) > 0:
		for _, s := range doubtful {
			f.LeaveOut(schema.Unread, s.line, "these figures need a mapping: %s", mappingError([]*sheet{s}).Doubts)
		}
		asked := mappingError(doubtful)
		return &asked
	case f.Found():
		return f.askForLost()
	case f.Refusal == nil:
		f.askForAnything()
	}
	return nil
}

// askForAnything offers a mapping for the file's largest tables of unknown figures, or else for the speeds that its text mentions.
func (f *file) askForAnything() {
	unknown := lists.Where(f.unknown, func(s *sheet) bool {
		isOneCall := s.of(reading.Duration) != nil && s.of(reading.OutputLength) != nil
		return s.table != nil || len(s.rows) > 1 || isOneCall || s.find(func(c *column) bool { return c.looksMeasured() || c.unitBeside() != "" }) != nil
	})
	slices.SortStableFunc(unknown, func(a, b *sheet) int { return len(b.rows) - len(a.rows) })
	mentioned := lists.Sum(f.mentions, func(s *sheet) int { return len(s.rows) })
	switch {
	case len(unknown) > 0 && (mentioned == 0 || lists.Sum(unknown[0].columns, (*column).fractions) >= mentioned):
		const mostTables = 8
		others := lists.Where(unknown[1:], func(s *sheet) bool { return s.find(s.mayBeMain) != nil && !s.isOfOtherFigures() })
		f.Refusal = &syntax.Error{Err: mappingError(slices.Concat(unknown[:1], others[:min(len(others), mostTables)]))}
	case mentioned > 0:
		asked := mappingError(f.mentions[:1])
		asked.unrecognised = true
		f.Refusal = &syntax.Error{Line: int(f.mentions[0].line), Err: asked}
	}
}

// askForLost returns a mapping for the sheets that were read, and have lost more figures than they have placed, or the only speed.
func (f *file) askForLost() *MappingError {
	var poor []*sheet
	for _, s := range f.sheets {
		lost := lists.Where(s.byName(), (*column).isLost)
		placed := lists.Count(s.columns, (*column).measures)
		lacksSpeed := slices.ContainsFunc(lost, (*column).isUnplacedSpeed) && !slices.ContainsFunc(f.sheets, (*sheet).hasSpeed)
		surelyLost := lists.Count(lost, func(c *column) bool {
			isPart := c.qualifier() != "" && s.of(c.meaning.Family()) != nil
			return !isPart && (c.meaning.Subject != "" || c.meaning.Dimension() != schema.UnitMilliseconds)
		})
		if len(s.rows) == 0 || (surelyLost <= placed && !lacksSpeed) {
			continue
		}
		for _, c := range lost {
			s.doubtMetric(c)
		}
		poor = append(poor, s)
	}
	if len(poor) == 0 {
		return nil
	}
	return new(mappingError(poor))
}

// offer returns a mapping with an entry for each column that was lost.
func (f *file) offer() string {
	const mostEntries = 60
	entries := lists.Distinct(lists.Map(f.losses, func(c *column) string { return "  " + yamlKey(c.key()) + ": " + c.openAnswer() }))
	if len(entries) == 0 {
		return ""
	}
	return "fields:\n" + strings.Join(entries[:min(len(entries), mostEntries)], "\n")
}

// qualifyNames has a mapping name a column with its heading too, where the same bare name stands under other headings.
func (f *file) qualifyNames() {
	reports := lists.Where(slices.Concat(f.sheets, f.unknown), func(s *sheet) bool { return s.isReport() && len(s.around) > 0 })
	headings := map[string][]string{}
	for _, s := range reports {
		for _, c := range s.columns {
			if len(headings[c.name]) < 2 && !slices.Contains(headings[c.name], s.around[0]) {
				headings[c.name] = append(headings[c.name], s.around[0])
			}
		}
	}
	for _, s := range reports {
		for _, c := range s.columns {
			if m := c.ownMeaning; len(headings[c.name]) > 1 && m.Subject == "" && m.Phase == "" && m.Unit == "" && c.isNumeric() && c.target.Kind != reading.ToLabel {
				c.heading = s.around[0]
			}
		}
	}
}

// mappingError asks about some sheets. Only the doubts are entries: all else is read as it was, and is shown in comments.
func mappingError(sheets []*sheet) MappingError {
	const mostProblems, mostComments = 6, 40
	var problems, entries, comments []string
	seen := map[string]bool{}
	for _, s := range sheets {
		for _, d := range s.doubts {
			if !slices.Contains(problems, d.problem) && len(problems) < mostProblems {
				problems = append(problems, d.problem)
			}
			if !seen[strings.ToLower(d.column.key())] {
				entries = append(entries, "  "+yamlKey(d.column.key())+": "+d.answer)
			}
			seen[strings.ToLower(d.column.key())] = true
		}
	}
	for _, s := range sheets {
		hasAnswer := s.find(s.mayBeAnswer) != nil
		for _, c := range s.columns {
			if seen[strings.ToLower(c.key())] {
				continue
			}
			seen[strings.ToLower(c.key())] = true
			isUnknown, hasRoom := len(problems) == 0, len(entries) < mostComments
			mayTellRowsApart := c.looksSet() || c.isCount() && hasAnswer
			switch key := yamlKey(c.key()) + ": "; {
			case hasRoom && (c.isUnplacedSpeed() && c.isLost() || isUnknown && s.mayBeAnswer(c)):
				entries = append(entries, "  "+key+c.openAnswer())
			case c.mapped, isUnknown && hasRoom && c.isNumeric() && (c.measures() || c.target.Kind == reading.ToNothing && !mayTellRowsApart):
				entries = append(entries, "  "+key+c.answer())
			case len(comments) < mostComments && c.filled > 0 && (!isUnknown || c.target.Kind != reading.ToNothing):
				comments = append(comments, "  # "+key+c.answer())
			}
		}
	}
	e := MappingError{Doubts: wording.List(problems), unrecognised: len(problems) == 0}
	if e.unrecognised {
		e.Doubts = syntax.ErrNoResult.Error() + ": none of its fields is surely a metric of serving"
		entries = append(entries, "  # In place of ignore, write a metric and its unit, such as ttft_ms.p95 s or output_tps tok/s")
	}
	if len(comments) > 0 {
		entries = append(entries, "  # The rest is read so, and needs no entry:")
	}
	e.Mapping = "fields:\n" + strings.Join(append(entries, comments...), "\n")
	return e
}

// mayBeAnswer reports whether a column of a sheet that has no known metric is worth asking about.
func (s *sheet) mayBeAnswer(c *column) bool {
	isTime := (c.target.Name == reading.Duration || c.target.Name == reading.DecodeTime) && !c.mapped
	return c.isLost() || isTime || c.fractional && c.meaning.Statistic != "" && s.mayBeMain(c)
}

// looksSet reports whether a column of a sheet that was not settled will tell its rows apart, and so must not be ignored.
func (c *column) looksSet() bool {
	return c.target.Kind == reading.ToNothing && c.isCount() && (c.namesLength() || lexicon.NamesSetting(c.own) || c.recurs() || len(c.distinct) == 1 && c.filled > 2)
}

func (c *column) answer() string {
	if c.target.Kind == reading.ToNothing {
		return "ignore"
	}
	return c.target.String()
}

func yamlKey(name string) string {
	if strings.ContainsAny(name, ":#'\"[]{},&*!|>%@`?\\") || name != strings.Trim(name, " -") || name == "" ||
		strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
