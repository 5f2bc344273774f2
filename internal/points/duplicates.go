package points

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/schema"
)

// Merge pools the points that have the same labels. A repeat given twice counts once. The parts
// are not changed. Where the points do not state their lengths, GroupByWork must follow.
func Merge(parts ...*schema.Results) *schema.Results {
	s := sideOf(parts...)
	for _, g := range s.groups {
		g.takeDuplicates()
	}
	// Its caller may need even a run that has become empty.
	clear(s.measuring)
	return s.results()
}

// numberRounds counts the passes that a run made over a point, where its file does not.
func (s *side) numberRounds() {
	type passage struct {
		file   *file
		run    string
		number int
	}
	for _, g := range s.groups {
		if !g.hasTwoOfOneFile() {
			continue
		}
		for _, rounds := range partition.By(g.results, func(r result) passage { return passage{r.file, r.Run, r.record().Passage} }) {
			for i := 0; len(rounds) > 1 && i < len(rounds); i++ {
				if rounds[i].file.Records != nil {
					rounds[i].Round = i + 1
				}
			}
		}
	}
}

func (g *group) hasTwoOfOneFile() bool {
	for i := 1; i < len(g.results); i++ {
		if g.results[i].file == g.results[i-1].file && g.results[i].file.Records != nil {
			return true
		}
	}
	return false
}

// dropDuplicates counts once what stands twice: a copy would pass for an absence of noise.
func (s *side) dropDuplicates() {
	for _, files := range partition.By(s.files, func(f *file) string { return filename.Shape(f.path) }) {
		for _, f := range files {
			f.namesakes = len(files)
		}
	}
	s.noteDuplicates("has figures that", slices.Concat(lists.Map(s.groups, (*group).takeDuplicates)...))
}

// noteDuplicates takes, for each result that was left out, its file and that of the one kept.
func (s *side) noteDuplicates(verb string, files [][2]*file) {
	for _, pair := range lists.Distinct(files) {
		lesser, kept := pair[0], pair[1]
		reason := "it " + verb + " " + kept.path + " has too, which count once"
		if lesser == kept {
			reason = "it has the same figures twice, which count once"
		}
		s.leftOut = append(s.leftOut, schema.Omission{Kind: schema.Duplicate, File: lesser.path, Reason: reason})
	}
}

// takeDuplicates returns, for each result that it takes out, its file and that of the one kept.
// Equal repeats within one stored point are all kept: their source meant them.
func (g *group) takeDuplicates() (files [][2]*file) {
	// Throughput alone usually shows that no repeat is given twice.
	var space [16]float64
	speeds := space[:0]
	for _, r := range g.results {
		speeds = append(speeds, r.Metrics[schema.OutputTPS])
	}
	slices.Sort(speeds)
	if len(slices.Compact(speeds)) == len(g.results) {
		return nil
	}
	// Of two copies the one that is named like more files stays, since "latest.json" would make a point of its own; or else the first by name.
	kept := map[execution]result{}
	executions := lists.Map(g.results, func(r result) execution { return executionOf(r.Repeat) })
	for i, r := range g.results {
		key := executions[i]
		if first, seen := kept[key]; !seen || cmp.Or(first.file.namesakes-r.file.namesakes, strings.Compare(r.file.path, first.file.path)) < 0 {
			kept[key] = r
		}
	}
	originals := g.results[:0]
	for i, r := range g.results {
		first := kept[executions[i]]
		if (first.file != r.file || first.place != r.place) && maps.Equal(first.Metrics, r.Metrics) {
			files = append(files, [2]*file{r.file, first.file})
		} else {
			originals = append(originals, r)
		}
	}
	g.results = originals
	return files
}

// An execution tells one repeat of a point from another.
type execution struct {
	run     string
	round   int
	figures uint64
}

// exactDigits make a figure that no two executions share.
const exactDigits = 10

// executionOf leaves out the run where the figures are too exact to have come about twice.
func executionOf(repeat *schema.Repeat) execution {
	for name, value := range repeat.Metrics {
		if name != schema.ErrorRate && repeat.Details[name].Resolution == 0 && digitsOf(value) >= exactDigits {
			return execution{figures: DigestOfFigures(repeat)}
		}
	}
	return execution{repeat.Run, repeat.Round, DigestOfFigures(repeat)}
}

// digitsOf counts a value's significant digits.
func digitsOf(value float64) int {
	var space [32]byte
	text := strconv.AppendFloat(space[:0], value, 'e', -1, 64)
	return max(slices.Index(text, 'e')-len("."), 1)
}

// DigestOfFigures is equal for repeats whose metrics are.
func DigestOfFigures(repeat *schema.Repeat) (digest uint64) {
	for _, value := range repeat.Metrics {
		digest += math.Float64bits(value)
	}
	return digest
}
