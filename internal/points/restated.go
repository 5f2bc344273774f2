package points

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/partition"
	"github.com/tokgate/tokgate/schema"
)

// An account is what one file says of an execution. A tool often leaves several:
// its JSON and its console log, or a summary and a line for each request.
type account struct {
	result
	format string
	labels schema.Labels
}

// dropRestated leaves out the repeats that another format tells more fully, and the totals whose parts are there.
func (s *side) dropRestated() {
	formats, distinct := map[string]string{}, map[string]bool{}
	for _, run := range s.runs {
		formats[run.ID] = run.Context[schema.ContextFormat]
		distinct[formats[run.ID]] = true
	}
	hasTotal := func(f *file) bool { return slices.ContainsFunc(f.Records, func(r Record) bool { return r.Total }) }
	isPrinted := func(f *file) bool { return len(f.Records) > 0 && f.Records[0].Passage > 0 }
	isOtherLayout := func(f *file) bool {
		return len(f.Records) > 0 && f.Records[0].Secondhand && (f.width() != s.files[0].width() || !f.isSavedLike(s.files[0]))
	}
	if len(distinct) < 2 && !slices.ContainsFunc(s.files, isOtherLayout) && !slices.ContainsFunc(s.files, hasTotal) && !slices.ContainsFunc(s.files, isPrinted) {
		return
	}
	var accounts []account
	for _, g := range s.groups {
		for _, r := range g.results {
			accounts = append(accounts, account{r, formats[r.Run], g.labels})
		}
	}
	slices.SortStableFunc(accounts, func(a, b account) int {
		return cmp.Or(b.fullness()-a.fullness(), len(b.Metrics)-len(a.Metrics), strings.Compare(a.file.path, b.file.path))
	})
	fuller := map[*schema.Repeat]*file{}
	for _, g := range s.groups {
		g.findAverages(fuller)
	}
	findRestated(accounts, fuller)
	findTotals(accounts, fuller)
	var files [][2]*file
	s.remove(func(r result) bool {
		if fuller[r.Repeat] != nil {
			files = append(files, [2]*file{r.file, fuller[r.Repeat]})
		}
		return fuller[r.Repeat] != nil
	})
	s.noteDuplicates("restates results that", files)
}

func (f *file) isSavedLike(other *file) bool { return path.Ext(f.path) == path.Ext(other.path) }

// findAverages adds the results that only average those which a file of the same name, in another form, lists one by one.
func (g *group) findAverages(fuller map[*schema.Repeat]*file) {
	if len(g.results) < 3 || !slices.ContainsFunc(g.results, func(r result) bool { return !r.file.isSavedLike(g.results[0].file) }) {
		return
	}
	singles := lists.Where(g.results, func(r result) bool { return r.Executions == 0 })
	parts := partition.Index(singles, func(r result) string { return r.file.stem() })
	for _, own := range partition.By(g.results, func(r result) *file { return r.file }) {
		average := own[0]
		if len(own) > 1 && average.Executions < 2 || !average.record().Secondhand {
			continue
		}
		others := lists.Where(parts[average.file.stem()], func(r result) bool { return r.file != average.file })
		if len(others) < 2 {
			continue // it may be a twin of the one result in another form, which findRestated tells
		}
		isOfAll := len(others) == average.Executions || average.Executions == 0 && others[0].file == others[1].file
		if isOfAll && average.isMadeOf(others) {
			fuller[average.Repeat] = others[0].file
		}
	}
}

func (f *file) stem() string { return strings.TrimSuffix(f.path, path.Ext(f.path)) }

// isMadeOf reports whether some results have every figure of an average, and it lies among theirs.
func (r result) isMadeOf(parts []result) bool {
	for name, value := range r.Metrics {
		family, _ := schema.SplitMetric(name)
		mean := family + ".mean" // the median over runs may be of their means
		values := lists.Map(parts, func(part result) float64 { return cmp.Or(part.Metrics[name], part.Metrics[mean]) })
		slack := max(r.Details[name].Resolution, value*1e-9)
		if value < slices.Min(values)-slack || value > slices.Max(values)+slack {
			return false
		}
	}
	return true
}

// adopt takes over what only a lesser account of the same execution says.
func (a account) adopt(lesser account) {
	if len(a.Requests) == 0 {
		a.Requests = lesser.Requests
	}
	if !lesser.record().Secondhand {
		return
	}
	if _, isStated := a.Metrics[schema.ErrorRate]; !isStated && lesser.Succeeded+lesser.Failed > 0 {
		a.Succeeded, a.Failed, a.Errors = lesser.Succeeded, lesser.Failed, lesser.Errors
	}
	details := map[string]schema.Detail{}
	maps.Copy(details, a.Details)
	// Two scripts may have two names for one rate.
	isRate := func(name string) bool { return strings.Contains(name, "_tps") }
	rates := lists.Map(lists.Where(slices.Collect(maps.Keys(a.Metrics)), isRate), func(name string) float64 { return a.Metrics[name] })
	for name, value := range lesser.Metrics {
		_, isStated := a.Metrics[name]
		isRenamed := isRate(name) && slices.ContainsFunc(rates, func(other float64) bool {
			return math.Abs(value-other) <= lesser.Details[name].Resolution
		})
		if isStated || isRenamed || a.format != lesser.format && name != schema.ErrorRate {
			continue
		}
		a.Metrics[name] = value
		if detail, ok := lesser.Details[name]; ok {
			details[name] = detail
			a.Details = details
		}
	}
}

// width is the number of metrics in a file's first result.
func (f *file) width() int {
	if len(f.Results.Points) == 0 || len(f.Results.Points[0].Repeats) == 0 {
		return 0
	}
	return len(f.Results.Points[0].Repeats[0].Metrics)
}

// findRestated takes the fullest accounts first, and adds for each lesser one the file of the fuller.
func findRestated(accounts []account, fuller map[*schema.Repeat]*file) {
	const mostAlike = 50
	byFigure := map[float64][]account{}
	var alike []account
	for _, a := range lists.Where(accounts, func(a account) bool { return fuller[a.Repeat] == nil }) {
		keys := [...]float64{a.printed(schema.TTFT + ".mean"), a.printed(schema.E2E + ".mean"), a.printed(schema.TTFT + ".p50"), a.printed(schema.OutputTPS)}
		alike = alike[:0]
		for _, key := range keys {
			// A figure that was rounded twice may be one step off.
			alike = append(append(append(alike, byFigure[key]...), byFigure[key-1]...), byFigure[key+1]...)
		}
		if i := slices.IndexFunc(alike, a.restates); i >= 0 {
			alike[i].adopt(a)
			fuller[a.Repeat] = alike[i].file
			continue
		}
		for _, key := range keys {
			if key > 0 && len(byFigure[key]) < mostAlike {
				byFigure[key] = append(byFigure[key], a)
			}
		}
	}
}

// findTotals adds the totals whose parts, in the same folder or below it, hold all their requests.
func findTotals(accounts []account, fuller map[*schema.Repeat]*file) {
	requests, parts := map[string]int{}, map[string]*file{}
	for _, a := range accounts {
		if a.record().Total || fuller[a.Repeat] != nil {
			continue
		}
		for folder := a.file.path; folder != path.Dir(folder); {
			folder = path.Dir(folder)
			requests[folder] += a.Succeeded + a.Failed
			parts[folder] = a.file
		}
	}
	for _, a := range accounts {
		if folder := path.Dir(a.file.path); a.record().Total && requests[folder] >= max(a.Succeeded+a.Failed, 1) {
			fuller[a.Repeat] = parts[folder]
		}
	}
}

// fullness ranks by how much of the load is stated, then by precision, then by labels.
func (a account) fullness() int {
	const statesLoad, firstHand = 2000, 1000
	rank := len(a.labels)
	if a.labels[schema.Concurrency] != "" || a.labels[schema.Rate] != "" {
		rank += statesLoad
	}
	if !a.record().Secondhand && a.Details[schema.OutputTPS].Resolution == 0 {
		rank += firstHand
	}
	return rank
}

// printed is a metric to the two decimals that consoles print.
func (a account) printed(metric string) float64 { return math.Round(a.Metrics[metric] * 100) }

// restates demands that most figures, and at least three, agree as far as they were printed.
// No label may differ, unless the figures agree in full precision, as those of two executions never do.
func (a account) restates(fuller account) bool {
	const enough = 3
	// Within one format only a copy will do, as of a table that was pasted under a heading, a script's shorter summary, or its JSON saved as CSV too.
	sameFormat := a.format == fuller.format
	isShorter := a.record().Secondhand && len(a.Metrics) < len(fuller.Metrics)
	isTwin := a.record().Secondhand && !a.file.isSavedLike(fuller.file)
	if sameFormat && (a.file == fuller.file || !isShorter && !isTwin && !maps.Equal(a.Metrics, fuller.Metrics)) {
		return false
	}
	agreeing, differing, exact, isUnique := 0, 0, 0, false
	for name, value := range a.Metrics {
		other, shared := fuller.Metrics[name]
		slack := max(a.Details[name].Resolution, fuller.Details[name].Resolution, value*1e-9)
		switch {
		case !shared || name == schema.ErrorRate:
		case math.Abs(value-other) <= slack:
			agreeing++
			if value > 0 && slack == value*1e-9 {
				exact++
				isUnique = isUnique || digitsOf(value) >= exactDigits
			}
		default:
			differing++
		}
	}
	for name, value := range a.labels {
		if other, ok := fuller.labels[name]; ok && exact < enough && name != schema.Requests && !schema.Same(name, value, other) {
			return false
		}
	}
	if sameFormat {
		return (agreeing > enough || isTwin && isUnique) && differing == 0
	}
	return agreeing >= enough && agreeing > differing
}
