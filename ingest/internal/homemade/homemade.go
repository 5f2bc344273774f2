// Package homemade works out what the fields of a file in no known format mean, and why.
//
// Tables, JSON records and lines of "key: value" are first gathered into sheets of columns and rows
// (gathering.go, then tables.go, json.go and pairs.go). Sheets that only restate others are dropped (restated.go,
// averages.go, summaries.go), and the rest are named by their headings (sections.go). Each then passes the same steps:
//
//   - naming: a column is named by its own words and by all that surrounds it, in any order (package lexicon)
//   - roles, loads, apart: what is no figure is a label, a count, or left out; rows are points or single requests
//   - arithmetic: a row's figures (facts.go) check each other, and settle what a name leaves open
//     (units.go, rates.go, whose.go, decoding.go, latencies.go, trends.go)
//   - siblings: files with the same columns are read alike
//   - rivals: columns that claim one metric are set-ups side by side, repeats, or a doubt
//   - doubts, questions: what is still open is asked, in a mapping that needs only those answers
//   - repeats, gaps: each row becomes a repeat, a failed run, or nothing
//   - unplaced, unplacedtext: every speed or latency that is still no part of the results is told
//
// No unit or metric is taken from a number's roundness, nor from a column's place, except that a bare "p95" continues
// the name to its left. How values are spaced, how fine they are, and whether they open a report's rows (reports.go)
// serves only to tell a setting from something measured.
package homemade

import (
	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/internal/lists"
)

// homeMade is any table or records whose fields are recognised by their names, or are mapped.
var homeMade = reading.Format{Name: "table", CountsAsLoad: true, Secondhand: true}

// A file is a document on its way through the steps.
type file struct {
	*reading.Reader
	// sheets are those that have figures of a benchmark, and unknown are those with other numbers.
	sheets, unknown    []*sheet
	statements         []statement
	throughout         map[string]statement
	meanings           map[string]lexicon.Meaning
	explained          map[string]bool
	known              []float64 // the figures that prose may restate, in order
	drafts             []sheetDraft
	summed             [][2]int32 // the first and last lines of passages whose figures count in others
	proseHasFirstToken bool
	isOfDecoding       *bool // see speaksOnlyOfDecoding
	// mentions holds the speeds that stand in no table and no pair.
	mentions []*sheet
	// losses are the columns of figures that are no part of the results.
	losses []*column

	shapes        []*shape
	sweptAround   map[*column]bool
	cells, fields int
	hasEntries    bool
	// entryKeys are the keys that name records.
	entryKeys map[string]bool
}

// Leftovers are the mappings for what was not read of a file, where another part was.
type Leftovers struct {
	// Asked is for the parts that need one, or nil.
	Asked *MappingError
	// Offered is for all figures that were left out and may be speeds or latencies.
	Offered string
}

// Read reads what no format has claimed.
func Read(r *reading.Reader) Leftovers {
	f := &file{Reader: r, meanings: map[string]lexicon.Meaning{}, explained: map[string]bool{}}
	besideTool := r.Found()
	f.gatherTables()
	if r.Err == nil && !r.Doc.IsOneTable() {
		f.gatherValuesAndPairs(besideTool)
	}
	if len(f.sheets) > 0 {
		r.Use(&homeMade, nil)
		f.sortStatements()
	}
	for _, s := range f.sheets {
		f.dropUnmeasured(s)
	}
	f.qualifyNames()
	f.nameByLikeFigures()
	f.dropAveragesOfTables()
	f.dropSummariesOfSections()
	f.dropWorkingOfTables()
	f.dropMeansOfRuns()
	f.dropRestatedSheets()
	f.labelSections()
	var doubtful []*sheet
	for _, s := range f.sheets {
		f.dropRestatedRows(s)
		if len(s.rows) == 0 || r.Err != nil {
			continue
		}
		f.settle(s)
		if len(s.doubts) > 0 {
			doubtful = append(doubtful, s)
		} else {
			f.readSheet(s)
		}
	}
	// Beside what was read, a doubt costs only its own columns. By itself, the question comes first.
	for _, s := range doubtful {
		if sure := s.withoutDoubts(); (len(f.drafts) > 0 || r.Found()) && sure.measures() && r.Err == nil {
			f.readSheet(sure)
		}
	}
	for _, d := range f.drafts {
		r.Add(d.Draft)
	}
	f.checkMapped()
	asked := f.ask(doubtful)
	f.noteUnplaced()
	return Leftovers{asked, f.offer()}
}

func (f *file) holdsRequests(s *sheet) bool {
	if f.Mapping != nil && f.Mapping.Rows != "" {
		return f.Mapping.Rows == reading.RowsAreRequests
	}
	return s.completesOuter || s.measures() && s.holdsRequests()
}

// settle takes a sheet from its names to a target for every column, or to doubts.
func (f *file) settle(s *sheet) {
	if s.settleAsExported() {
		return
	}
	layout := s.layout()
	s.settleLoads()
	if s.table != nil && !f.Doc.IsOneTable() {
		s.stated = f.begin(s).Labels
	}
	f.dropSummaryRows(s)
	s.areRequests = f.holdsRequests(s)
	if s.areRequests {
		s.proveUnits()
		s.checkInputInRate()
		s.proveClocks()
		for _, c := range lists.Where(s.byName(), func(c *column) bool { return !c.mapped }) {
			s.settleInRequests(c)
		}
		f.noteMappedRatesOfAll(s)
	}
	s.checkArithmetic()
	if !s.areRequests {
		s.settleInPoints()
		s.addUpFailures()
		s.fillDown()
	}
	f.consultSiblings(s, layout)
	f.applyStatedMedian(s)
	f.applyStatedPhase(s)
	f.dropPrefillTimes(s)
	s.settleRivals()
	f.dropEndlessRates(s)
	s.doubtUnits()
	f.doubtBarePercentiles(s)
	s.dropLesserDoubts()
}
