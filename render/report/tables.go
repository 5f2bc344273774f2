package report

import (
	"math"
	"slices"

	"github.com/tokgate/tokgate/analyze"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/stats"
	"github.com/tokgate/tokgate/internal/wording"
	"github.com/tokgate/tokgate/render/doc"
	"github.com/tokgate/tokgate/render/internal/digits"
	"github.com/tokgate/tokgate/render/internal/present"
	"github.com/tokgate/tokgate/schema"
)

// A labelledTable adds to a table the columns of a set's figures.
type labelledTable[T any] struct {
	*present.Table[T]
	view *setView
}

// tableOf begins a table with the named labels.
func tableOf[T any](v *setView, items []T, names []string, labels func(T) schema.Labels) labelledTable[T] {
	t := labelledTable[T]{present.NewTable(items, present.MostCells), v}
	t.Brief = briefRows
	t.addLabels(names, labels)
	return t
}

func (t labelledTable[T]) addLabels(names []string, labels func(T) schema.Labels) {
	for _, name := range names {
		t.Add(present.LabelTitle(name), func(item T) doc.Cell { return present.LabelCell(name, labels(item)[name]) })
	}
}

// loadCell is blank for a load that is nil, or on no axis.
func loadCell(labels schema.Labels, axis string, load *float64) doc.Cell {
	if load == nil || axis == "" {
		return doc.Cell{}
	}
	return doc.Number(describeLoad(labels, axis, *load), *load)
}

// format gives some values their one precision in a unit, unless the author has chosen one.
func (v *setView) format(u present.Unit, values []float64) present.Format {
	if v.options.Decimals != nil {
		return present.Format{Unit: u, Decimals: *v.options.Decimals}
	}
	return present.Format{Unit: u, Decimals: digits.ForColumn(u.Scaled(values))}
}

// estimateCell leaves the unit to the column's title. It is blank for nil.
func estimateCell(f present.Format, estimate *analyze.Estimate) doc.Cell {
	if estimate == nil {
		return doc.Cell{}
	}
	cell := f.Bare(estimate.Mean)
	if estimate.Low != nil {
		// One bound may have been cut off at what is possible.
		if margin := max(*estimate.High-estimate.Mean, estimate.Mean-*estimate.Low); margin > 1e-9*estimate.Mean {
			cell.Aside = "±" + digits.Fixed(max(f.Factor*margin, math.Pow10(-f.Decimals)), f.Decimals)
		}
	}
	return cell
}

// addMetric adds a column of estimates, in one unit and to one precision. A row that has none gives nil.
func (t labelledTable[T]) addMetric(title, metric string, estimate func(T) *analyze.Estimate) {
	var values []float64
	for _, item := range t.Reach() {
		if one := estimate(item); one != nil {
			values = append(values, one.Mean)
		}
	}
	format := t.view.format(t.view.UnitFor(metric, lists.Max(values, math.Abs)), values)
	t.Add(format.After(title), func(item T) doc.Cell { return estimateCell(format, estimate(item)) })
}

// addNumbers is addMetric for figures that have no bounds, and whose title has their unit.
func (t labelledTable[T]) addNumbers(title string, number func(T) *float64) {
	t.addMetric(title, "", func(item T) *analyze.Estimate {
		if value := number(item); value != nil {
			return &analyze.Estimate{Mean: *value}
		}
		return nil
	})
}

// addThroughputs adds a column for each metric that stands for some row's throughput.
func (t labelledTable[T]) addThroughputs(prefix string, metricOf func(T) string, estimate func(T) *analyze.Estimate) {
	for _, metric := range lists.Distinct(lists.Map(t.Reach(), metricOf)) {
		t.addMetric(prefix+t.view.Title(metric), metric, func(item T) *analyze.Estimate {
			if metricOf(item) != metric {
				return nil
			}
			return estimate(item)
		})
	}
}

// explained returns the table under a sentence and pictures about it, or nothing if it has no rows.
func (t labelledTable[T]) explained(sentence string, pictures ...doc.Block) []doc.Block {
	if table := t.Blocks(); table != nil {
		return slices.Concat([]doc.Block{doc.Paragraph(sentence)}, pictures, table)
	}
	return nil
}

func (v *setView) pointTable(names, metrics []string) labelledTable[*stats.Summary] {
	t := tableOf(v, v.Points, names, func(point *stats.Summary) schema.Labels { return point.Labels })
	for _, metric := range metrics {
		t.addMetric(v.Title(metric), metric, func(point *stats.Summary) *analyze.Estimate { return v.estimate(point, metric) })
	}
	return t
}

// findSpeeds returns one user's speed at each point that is in a frontier.
func (v *setView) findSpeeds() map[*schema.Point]float64 {
	speeds := make(map[*schema.Point]float64, len(v.Points))
	for _, frontier := range v.Frontiers {
		for _, point := range frontier.Points {
			speeds[point.Point] = point.Speed
		}
	}
	return speeds
}

// speed is one user's, or nil.
func (v *setView) speed(point *stats.Summary) *float64 { return ifKnown(v.speeds()[point.Point]) }

// perGPU is a point's output throughput over its GPUs, or nil.
func perGPU(point *stats.Summary) *float64 {
	gpus, _ := point.Labels.Number(schema.GPUs)
	if throughput, ok := point.Value(schema.OutputTPS); ok && gpus > 0 {
		return new(throughput / gpus)
	}
	return nil
}

// measurements lists the points with their key metrics, and folds the rest away.
func (v *setView) measurements() []doc.Block {
	if len(v.Points) == 1 {
		return v.lonePoint(v.Points[0])
	}
	keys := v.keyMetrics()
	// The error rate has a column of its own.
	t := v.pointTable(v.naming, lists.Where(keys, func(metric string) bool { return metric != schema.ErrorRate }))
	if len(v.values(schema.GPUs)) > 1 {
		t.addNumbers("output per GPU (tok/s)", perGPU)
	}
	t.addNumbers("speed for each user (tok/s)", v.speed)
	t.Add("failed", failuresCell)
	if !analyze.DidEqualWork(lists.Where(v.Points, func(p *stats.Summary) bool { return unstatedLength(p) != nil })) {
		t.addNumbers("tokens out a request", unstatedLength)
	}
	if len(lists.Distinct(lists.Map(v.Points, executionsOf))) > 1 {
		t.AddCount("repeats", executionsOf)
	}
	t.AddText("note", setAside)
	if len(v.metrics) <= len(keys) {
		return t.Blocks()
	}
	all := v.pointTable(analyze.Distinguishing(analyze.PointLabels(v.Points), func(string) bool { return true }), v.metrics)
	all.AddText("note", setAside)
	all.Brief = 0
	return append(t.Blocks(), doc.Fold{Summary: "All " + wording.Count(len(v.metrics), "metric"), Blocks: all.Blocks()})
}

// unstatedLength is a point's mean output length, or nil if that is not known or a label gives it.
func unstatedLength(point *stats.Summary) *float64 {
	if stated := point.Labels[schema.OutputTokens]; stated != "" && !schema.IsCap(stated) {
		return nil
	}
	return ifKnown(point.OutputLength())
}

func failuresCell(point *stats.Summary) doc.Cell {
	rate, _ := point.Value(schema.ErrorRate)
	if rate == 0 {
		return doc.Cell{}
	}
	cell := present.PercentCell(rate)
	cell.Tone = doc.Warning
	return cell
}

// failures says how many of a point's requests failed, if any did.
func failures(point *stats.Summary) string {
	if rate, _ := point.Value(schema.ErrorRate); rate > 0 {
		return wording.Percent(rate) + " of requests failed"
	}
	return ""
}

// setAside says which repeats a point's figures leave out, and why, or is empty.
func setAside(point *stats.Summary) string {
	if len(point.Kept) == 0 && len(point.Failed) > 0 {
		return "failed: " + point.Fault()
	}
	return present.JoinNonEmpty(": ", point.SetAside(), point.Fault())
}

// lonePoint has a row for each family of metrics, and a column for each statistic.
func (v *setView) lonePoint(point *stats.Summary) []doc.Block {
	var families, statistics []string
	values := map[string][]float64{}
	for _, metric := range v.metrics {
		family, statistic := schema.SplitMetric(metric)
		value, _ := point.Value(metric)
		families, values[family] = append(families, family), append(values[family], value)
		if statistic != "" && statistic != "mean" {
			statistics = append(statistics, schema.TTFT+"."+statistic)
		}
	}
	slices.SortFunc(statistics, schema.CompareMetrics)
	t := tableOf(v, slices.Compact(families), nil, nil)
	t.Mixed = true
	t.AddText("metric", func(family string) string {
		return v.UnitFor(family, slices.Max(values[family])).After(v.Title(family))
	})
	for _, sample := range append([]string{schema.TTFT + ".mean"}, slices.Compact(statistics)...) {
		_, statistic := schema.SplitMetric(sample)
		t.Add(statistic, func(family string) doc.Cell {
			estimate := v.estimate(point, family+"."+statistic)
			if estimate == nil && statistic == "mean" {
				estimate = v.estimate(point, family)
			}
			// Here it is a row that has one unit and one precision.
			return estimateCell(v.format(v.UnitFor(family, slices.Max(values[family])), values[family]), estimate)
		})
	}
	return append([]doc.Block{doc.Notice{Tone: doc.Warning, Text: wording.Capitalized(setAside(point))}}, t.Blocks()...)
}
