package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/parallel"
	"github.com/tokgate/tokgate/schema"
)

// outlierShare is how far a repeat's throughput must stray to be no ordinary noise.
const outlierShare = 0.30

// A side is a baseline or a candidate, indexed for matching.
type side struct {
	*schema.Results
	name   string
	points []*measured
	// shared holds the labels on which all points agree; the names of the others vary.
	shared schema.Labels
	varies map[string]bool
	// repeats is the number that most of its points have.
	repeats int
}

// A measured point knows which of its repeats are fit to be used.
type measured struct {
	*schema.Point
	side        *side
	metrics     []string
	throughputs []string
	tools       []string
	// kept leaves out the repeats that failed outright, and the outlier. It is in order of run and round.
	kept    []*schema.Repeat
	outlier *schema.Repeat
	// fault says why the first of the failed repeats failed.
	fault  string
	failed int
}

// newSide sets no outlier aside in a live A/B test, where the other side shared its bad luck.
func newSide(name string, results *schema.Results, pairing *schema.Pairing) *side {
	s := &side{Results: results, name: name, varies: map[string]bool{}}
	tools := make(map[string]string, len(results.Runs))
	for _, run := range results.Runs {
		tools[run.ID] = schema.Fold(run.Context[schema.ContextTool])
	}
	labels := make([]schema.Labels, len(results.Points))
	s.points = make([]*measured, len(results.Points))
	parallel.For(len(s.points), func(i int) {
		s.points[i], labels[i] = measure(&results.Points[i], tools), results.Points[i].Labels
		if s.points[i].side = s; pairing == nil {
			s.points[i].setAsideOutlier()
		}
	})
	s.shared, s.repeats = schema.Shared(labels...), usualRepeats(s.points)
	for _, name := range results.LabelNames() {
		if _, constant := s.shared[name]; !constant {
			s.varies[name] = true
		}
	}
	return s
}

func measure(point *schema.Point, tools map[string]string) *measured {
	m := &measured{Point: point, metrics: point.Metrics(), kept: make([]*schema.Repeat, 0, len(point.Repeats))}
	m.throughputs = schema.Throughputs(m.metrics)
	for i := range point.Repeats {
		repeat := &point.Repeats[i]
		if tool := tools[repeat.Run]; tool != "" && !slices.Contains(m.tools, tool) {
			m.tools = append(m.tools, tool)
		}
		if fault := m.faultOf(repeat); fault == "" {
			m.kept = append(m.kept, repeat)
		} else if m.failed++; m.fault == "" || fault > m.fault {
			m.fault = fault
		}
	}
	slices.Sort(m.tools)
	slices.SortFunc(m.kept, func(a, b *schema.Repeat) int { return cmp.Or(strings.Compare(a.Run, b.Run), a.Round-b.Round) })
	return m
}

// faultOf says why a repeat failed outright, or is empty.
func (m *measured) faultOf(repeat *schema.Repeat) string {
	for _, metric := range m.throughputs {
		if value, ok := repeat.Metrics[metric]; ok && value == 0 {
			return "throughput is 0"
		}
	}
	return repeat.Fault
}

// setAsideOutlier removes at most one repeat, and only where two others outvote it.
func (m *measured) setAsideOutlier() {
	if len(m.throughputs) == 0 {
		return
	}
	metric := m.throughputs[0]
	values := m.values(metric)
	if len(values) < 3 {
		return
	}
	slices.Sort(values)
	median := schema.Percentile(values, 50)
	furthest := values[0]
	if highest := values[len(values)-1]; highest-median > median-furthest {
		furthest = highest
	}
	if math.Abs(furthest/median-1) > outlierShare {
		i := slices.IndexFunc(m.kept, func(repeat *schema.Repeat) bool { return repeat.Metrics[metric] == furthest })
		m.outlier = m.kept[i]
		m.kept = slices.Delete(m.kept, i, i+1)
	}
}

// values returns a metric from the kept repeats that have it.
func (m *measured) values(metric string) []float64 {
	values := make([]float64, 0, len(m.kept))
	for _, repeat := range m.kept {
		if value, ok := repeat.Metrics[metric]; ok {
			values = append(values, value)
		}
	}
	return values
}

func (m *measured) mean(metric string) (float64, bool) { return sortedMean(m.values(metric)) }

// sortedMean sums in order of size, so that the order of the inputs cannot move the last digit.
func sortedMean(values []float64) (float64, bool) {
	slices.Sort(values)
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(max(len(values), 1)), len(values) > 0
}

// length is the mean tokens a request over the kept repeats, or 0 if not known.
func (m *measured) length(of func(*schema.Repeat) float64) float64 {
	var lengths []float64
	for _, repeat := range m.kept {
		if length := of(repeat); length > 0 {
			lengths = append(lengths, length)
		}
	}
	mean, _ := sortedMean(lengths)
	return mean
}

func (s *side) incomplete() bool {
	return slices.ContainsFunc(s.Runs, func(run schema.Run) bool { return run.Incomplete })
}

func usualRepeats(points []*measured) (usual int) {
	frequency := map[int]int{}
	for _, point := range points {
		frequency[len(point.Repeats)]++
	}
	for _, repeats := range slices.Sorted(maps.Keys(frequency)) {
		if frequency[repeats] > frequency[usual] {
			usual = repeats
		}
	}
	return usual
}

func (s *side) describe() Side {
	described := Side{Name: s.name, Labels: s.shared, Points: len(s.points), Repeats: s.repeats}
	var newest [2]string
	for _, run := range s.Runs {
		described.Simulated = described.Simulated || run.Context[schema.ContextSimulated] != ""
		stamp := [2]string{run.Context[schema.ContextTime], run.Context[schema.ContextCommit]}
		if stamp[1] != "" && slices.Compare(stamp[:], newest[:]) > 0 {
			newest = stamp
		}
	}
	described.Commit = newest[1]
	return described
}

// changes lists the labels that are constant on each side but differ between them.
func changes(baseline, candidate *side) []Change {
	if len(baseline.points) == 0 || len(candidate.points) == 0 {
		return nil
	}
	all := maps.Clone(baseline.shared)
	maps.Copy(all, candidate.shared)
	var found []Change
	for _, name := range all.Names() {
		from, to := baseline.shared[name], candidate.shared[name]
		if !baseline.varies[name] && !candidate.varies[name] && !schema.Same(name, from, to) {
			found = append(found, Change{name, from, to})
		}
	}
	return found
}
