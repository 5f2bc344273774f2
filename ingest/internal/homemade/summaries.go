package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// chooseShapes reads each execution once, where JSON has both a summary and the records that it was made of.
func (f *file) chooseShapes() []*sheet {
	if f.Mapping != nil && f.Mapping.Records != "" {
		f.shapes = slices.DeleteFunc(f.shapes, func(s *shape) bool { return !strings.EqualFold(strings.TrimSuffix(s.path(), ".*"), f.Mapping.Records) })
	}
	dropped := map[*shape]bool{}
	for _, s := range f.shapes {
		s.areRequests = s.areRequests || s.listsFewRequests()
	}
	requests := lists.Where(f.shapes, func(s *shape) bool { return s.areRequests })
	for _, s := range lists.Where(f.shapes, func(s *shape) bool { return s.measures() && !s.areRequests }) {
		for _, other := range requests {
			if other.parent == s || other.parent == s.parent {
				other.proveUnits()
				s.borrowUnits(other.sheet)
				s.borrowRates(other.sheet)
				isCovered := s.covers(other.sheet)
				canComplete := other.parent == s && (!other.holdsSetUps() || isCovered && other.sharesLabels())
				if other.parent == s.parent && other.addsTo(s.sheet) && s.onlyAverages(other.sheet) {
					dropped[s] = true
					continue
				}
				dropped[other] = dropped[other] || isCovered && (!canComplete || !other.addsTo(s.sheet))
				dropped[s] = dropped[s] || !isCovered && !dropped[other] && other.parent == s && s.sumsUp(other.sheet) && s.of(schema.OutputTPS, schema.RequestRPS) == nil
				other.completesOuter = !dropped[other] && !dropped[s] && canComplete
				s.hasOwnRequests = s.hasOwnRequests || other.completesOuter
			}
		}
		switch outer := s.parent; {
		case outer == nil || !outer.measures():
		case outer.sumsUp(s.sheet) && s.saysMoreThanSummary():
			dropped[outer] = true
		case !s.holdsSetUps() && s.surrounds(outer.sheet):
			outer.borrowUnits(s.sheet)
			outer.borrowRates(s.sheet)
			dropped[s] = true
		}
	}
	f.restoreMapped(dropped)
	var sheets []*sheet
	for _, s := range f.shapes {
		if !dropped[s] && len(s.rows) > 0 {
			sheets = append(sheets, s.sheet)
		}
		s.isSummedUp = dropped[s]
	}
	f.nameEntries(dropped)
	return sheets
}

// restoreMapped reads after all the records that alone have a figure which the user has mapped.
func (f *file) restoreMapped(dropped map[*shape]bool) {
	kept := lists.Where(f.shapes, func(s *shape) bool { return !dropped[s] && f.Mapping != nil })
	for s := range dropped {
		dropped[s] = dropped[s] && s.find(func(c *column) bool {
			return c.mapped && c.measures() && !slices.ContainsFunc(kept, func(other *shape) bool { return other.of(c.family()) != nil })
		}) == nil
	}
}

// listsFewRequests knows requests that are too few to show it themselves: each has a wait, and the record around them the rate of all.
func (s *shape) listsFewRequests() bool {
	return s.parent != nil && s.parent.hasAggregate() && s.hasBareTime() && s.find((*column).isOnlyOfPoints) == nil && !s.holdsSetUps()
}

// saysMoreThanSummary is true of set-ups and of repeats. It is false of one run's breakdown by session or by minute.
func (s *shape) saysMoreThanSummary() bool {
	if s.isBrokenDown() {
		return false
	}
	return s.holdsSetUps() || !s.disagreesWithin(nil)
}

func (s *shape) isBrokenDown() bool {
	words := syntax.WordsOf(s.key)
	hasLoads := s.of(schema.Concurrency, schema.Rate, schema.Model, schema.Engine) != nil || slices.ContainsFunc(s.origins, func(o *origin) bool { return loadIn(o.entry) != "" })
	return !hasLoads && lexicon.AnyIsOneOf(words, " by per ") && lexicon.AnyIsOneOf(words, " session user client worker turn thread ")
}

// holdsSetUps reports whether the records inside one outer record differ in a name or a setting.
func (s *shape) holdsSetUps() bool {
	if s.isBrokenDown() {
		return false
	}
	isNamed := func(o *origin) bool { return o.entry != "" && !isCounter(o.entry) || syntax.IsShortNumber(o.entry) }
	return slices.ContainsFunc(s.origins, isNamed) || s.find(func(c *column) bool {
		mayBeLabel := c.target.Kind == reading.ToLabel || (c.target.Name == reading.InputLength || c.isNamed("output tokens")) && c.isLadder() ||
			c.target.Kind == reading.ToNothing && (c.namesRows() || c.namesCases() || c.couldBeLabel() && !c.mayBeOutcome() && (c.figures == 0 || lexicon.NamesSetting(c.own) && c.isSwept()))
		return mayBeLabel && s.variesWithin(c, nil)
	}) != nil
}

// sharesLabels reports whether the records inside one outer record differ at most in words such as their task, and so were one load.
func (s *shape) sharesLabels() bool {
	return s.origins[0].entry == "" && s.find(func(c *column) bool {
		return (c.target.Kind == reading.ToLabel || c.target.Name == reading.InputLength && c.isLadder()) && s.variesWithin(c, nil)
	}) == nil
}

// surrounds reports whether some typical figure of each outer record lies among those of the records inside it, as their mean would.
func (s *sheet) surrounds(outer *sheet) bool {
	for _, summary := range lists.Where(outer.columns, func(c *column) bool { return c.measures() && c.meaning.IsTypical() }) {
		for _, c := range lists.Where(s.columns, func(c *column) bool { return c.measures() && c.kind() == summary.kind() }) {
			if s.liesAround(c, outer, summary) {
				return true
			}
		}
	}
	return false
}

func (s *sheet) liesAround(c *column, outer *sheet, summary *column) bool {
	const rounding = 1.01
	below, above, all := map[int]bool{}, map[int]bool{}, map[int]bool{}
	for i, row := range s.rows {
		place := s.origins[i].row
		part, whole := s.number(row, c), outer.number(outer.rows[place], summary)
		if part > 0 && whole > 0 {
			all[place] = true
			below[place] = below[place] || part <= rounding*whole
			above[place] = above[place] || whole <= rounding*part
		}
	}
	for place := range all {
		if !below[place] || !above[place] {
			return false
		}
	}
	return len(all) > 0
}

// kind puts all rates of output together, since a summary and its parts name them differently.
func (c *column) kind() string {
	switch family := c.family(); family {
	case schema.OutputTPS, schema.RequestTPS, schema.DecodeTPS:
		return schema.OutputTPS
	default:
		return family
	}
}

// covers reports whether a summary has typical values for the main figures that some requests would give.
func (s *sheet) covers(requests *sheet) bool {
	typical := lists.Where(s.columns, func(c *column) bool { return c.measures() && c.meaning.IsTypical() })
	hasKind := func(kind string) bool {
		return slices.ContainsFunc(typical, func(c *column) bool { return c.kind() == kind })
	}
	lacksFirstToken := requests.find((*column).namesFirstToken) != nil && !hasKind(schema.TTFT)
	lacksSpeed := requests.hasSpeed() && !s.hasSpeed() && !hasKind(schema.TPOT) && !hasKind(schema.ITL)
	lacksLatency := requests.of(schema.E2E, reading.Duration) != nil && !slices.ContainsFunc(typical, func(c *column) bool { return c.kind() != schema.TTFT })
	return !lacksFirstToken && !lacksSpeed && !lacksLatency
}

// addsTo reports whether requests have a latency, a speed, or a figure that the user has mapped, which their summary lacks.
func (s *sheet) addsTo(summary *sheet) bool {
	isMapped := s.find(func(c *column) bool { return c.mapped && c.measures() && summary.of(c.family()) == nil }) != nil
	return isMapped || s.hasSpeed() && !summary.hasSpeed() || s.of(schema.E2E, reading.Duration) != nil && summary.of(schema.E2E) == nil
}

// onlyAverages reports whether a summary has nothing but statistics of some requests' figures, and no label or count that they lack.
func (s *sheet) onlyAverages(requests *sheet) bool {
	return s.sumsUp(requests) && s.find(func(c *column) bool {
		isOwn := c.target.Kind == reading.ToLabel || c.target.Name == reading.Failed || c.target.Name == schema.ErrorRate
		return isOwn && requests.of(c.target.Name) == nil || c.measures() && (c.meaning.Statistic == "" || c.mapped)
	}) == nil
}

// sumsUp reports whether all of a record's own figures are statistics of those inside it.
func (s *sheet) sumsUp(inner *sheet) bool {
	if s.hasAggregate() && !inner.hasAggregate() && inner.of(schema.Concurrency, schema.Rate) == nil {
		return false
	}
	return !slices.ContainsFunc(s.columns, func(c *column) bool {
		within := inner.find(func(other *column) bool { return other.measures() && other.kind() == c.kind() }) != nil
		isStatistic := c.meaning.Statistic != "" || c.lists != nil || len(c.outer) > 0 || strings.Contains(c.phrase, "overall")
		return c.measures() && (!within || !isStatistic || c.variant != "" && c.meaning.Statistic == "" && c.lists == nil)
	})
}
