package homemade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// findVariants takes the other words in the names of like figures, as in "vLLM TPS" and "SGLang TPS", for the names of set-ups.
func (s *sheet) findVariants() {
	const mostOtherWords = 3
	qualifiers := map[string][]string{}
	for _, c := range s.columns {
		if !c.measures() {
			continue
		}
		// Set-ups may each give the same statistic, or different ones of one family.
		for _, key := range []string{c.meaning.Test + " " + c.target.Name, c.meaning.Test + " any " + c.family(), c.meaning.Test + " own " + cmp.Or(c.ownMeaning.Family(), c.family())} {
			qualifiers[key] = append(qualifiers[key], c.qualifier())
		}
	}
	variants := map[string]bool{}
	for target, names := range qualifiers {
		slices.Sort(names)
		names = slices.Compact(names)
		// Beside a plain time, qualified ones may be its parts. A rate has no parts.
		if names[0] == "" && (strings.HasSuffix(target, "_tps") || strings.HasSuffix(target, "_rps")) {
			names = names[1:]
		}
		if len(names) > 1 && names[0] != "" {
			for _, name := range names {
				variants[name] = true
			}
		}
	}
	for _, c := range s.columns {
		alone := c.reason != byName && !c.mapped && c.target.Kind == reading.ToFigure && c.ownMeaning.Dimension() == ""
		// Where only the cells have the unit, a column beside it that could not be read is another set-up's.
		alone = alone || !c.mapped && c.measures() && c.ownMeaning.Dimension() == "" && c.ownMeaning.Phase == "" && s.isPrinted() &&
			s.find(func(other *column) bool {
				return other.index > 0 && !other.measures() && other.hasNumbers() && syntax.HasSpeed(other.sample)
			}) != nil
		if qualifier := c.qualifier(); c.target.Kind == reading.ToFigure && (variants[qualifier] || alone || loadIn(qualifier) != "" && s.of(schema.Concurrency) == nil) {
			c.variant = s.variantNamed(qualifier)
		} else if !c.mapped && c.measures() && (c.meaning.OtherWords() > mostOtherWords || s.isSpecialCase(c)) {
			c.leaveOut(unplaced)
		}
	}
	s.findLoneUser()
	s.tidyVariants(variants)
}

// tidyVariants gives "method" to the set-up of "method_tps" alone, and leaves out a set-up whose speed is always 0, since it was not tried.
func (s *sheet) tidyVariants(variants map[string]bool) {
	for _, c := range lists.Where(s.columns, func(c *column) bool { return !c.mapped }) {
		switch {
		case c.figures == 0 && c.filled > 0 && variants[c.own] && len(c.outer) == 0:
			c.variant = c.own
		case c.variant != "" && c.measures() && c.lists == nil && len(s.rows) > 0 && c.figures == len(s.rows) && c.largest == 0 && strings.HasSuffix(c.family(), "_tps") && s.namesOnlyOne(c):
			c.leaveOut(unplaced + ": it is always 0")
		}
	}
}

// namesOnlyOne reports whether a column is the one figure of its set-up.
func (s *sheet) namesOnlyOne(c *column) bool {
	return s.find(func(other *column) bool { return other != c && other.variant == c.variant }) == nil
}

// isSpecialCase reports whether a time has words of its own, such as "phase1", beside a plain one of its family. It is then no statistic of that one.
func (s *sheet) isSpecialCase(c *column) bool {
	return c.target.Dimension == schema.UnitMilliseconds && len(c.ownMeaning.Rest) > 0 && c.meaning.Statistic == "" && c.lists == nil && s.find(func(plain *column) bool {
		return plain.measures() && plain.family() == c.family() && plain.qualifier() == "" && plain.meaning.Statistic != "" && plain.meaning.Subject == c.meaning.Subject
	}) != nil
}

// findLoneUser tells "single stream" figures that were taken apart from the rest. A rate so named may be each user's, but a wait may not.
func (s *sheet) findLoneUser() {
	alone := lists.Where(s.columns, func(c *column) bool {
		return c.measures() && c.variant == "" && strings.HasPrefix(c.phrase, "single ")
	})
	hasRival := func(c *column) bool {
		return s.find(func(other *column) bool {
			isUnderLoad := c.family() == schema.TTFT || strings.HasPrefix(other.phrase, "concurrent ")
			return isUnderLoad && other.family() == c.family() && !slices.Contains(alone, other)
		}) != nil
	}
	if slices.ContainsFunc(alone, hasRival) {
		for _, c := range alone {
			c.variant = "c=1"
		}
	}
}

// variantNamed makes a load of a bare number that counts users.
func (s *sheet) variantNamed(name string) string {
	if syntax.IsShortNumber(name) && s.headsColumnsByUsers() {
		return "c=" + name
	}
	return name
}

// headsColumnsByUsers reports whether bare numbers in the header count users, since a corner cell or a heading says so.
func (s *sheet) headsColumnsByUsers() bool {
	says := func(text string) bool {
		return lexicon.AnyIsOneOf(syntax.WordsOf(lexicon.InEnglish(text)), " conc concurrency concurrent users ")
	}
	inRows := s.find(func(c *column) bool { return c.target.Name == schema.Concurrency && c.isNumeric() }) != nil
	return !inRows && (slices.ContainsFunc(s.around[:min(len(s.around), 2)], says) || s.find(func(c *column) bool { return says(c.own) }) != nil)
}

// qualifier is the part of a figure's name that is not about the metric, as it was written.
func (c *column) qualifier() string {
	own := c.ownMeaning
	named := slices.IndexFunc(c.outer, func(key string) bool { return len(lexicon.Parse(key).Rest) > 0 })
	switch {
	case len(own.Rest) > 0 && own.Dimension() == "" && named >= 0 && lexicon.Parse(c.outer[named]).Dimension() != "":
		return strings.Join(lexicon.Parse(c.outer[named]).Rest, " ") + " " + c.own
	case len(own.Rest) == 0 && named >= 0:
		return c.outer[named]
	case len(own.Rest) == 0:
		return ""
	case loadIn(strings.Join(own.Rest, " ")) != "":
		return strings.Join(own.Rest, " ")
	case own.Dimension() == "" && own.Statistic == "" && own.Test == "", len(c.meaning.Rest) == 1 && c.meaning.Rest[0] == c.own:
		return strings.TrimSpace(lexicon.WithoutRemarks(c.own))
	}
	last := own.Rest[len(own.Rest)-1]
	from, to := strings.Index(c.own, own.Rest[0]), strings.LastIndex(c.own, last)
	if from >= 0 && to >= from && len(syntax.WordsOf(c.own[from:to+len(last)])) == len(own.Rest) {
		return c.own[from : to+len(last)]
	}
	return strings.Join(own.Rest, " ")
}

// loadIn returns the number in a name such as "c=8", "8 users" or "concurrency_8", and "" for any other name.
func loadIn(name string) string {
	const numeric = "0123456789=:_-@ "
	name = lexicon.InEnglish(name)
	word := strings.Trim(name, numeric)
	number := strings.Trim(strings.Replace(name, word, "", 1), "=:_-@ ")
	if word == "" || !syntax.IsShortNumber(number) || len(word) == 1 && number[0] == '0' || (lexicon.LabelOf(word).Name != schema.Concurrency && !lexicon.IsOneOf(strings.ToLower(word), " c cc user ")) {
		return ""
	}
	return number
}

// settleRivals keeps one of the columns that claim a target, where their names or values say which. Otherwise it asks.
func (s *sheet) settleRivals() {
	byRank := slices.Clone(s.columns)
	slices.SortStableFunc(byRank, func(a, b *column) int {
		return cmp.Or(a.vagueness()-b.vagueness(), b.filled-a.filled, strings.Compare(a.name, b.name))
	})
	type claim struct{ name, variant, test string }
	claimed := map[claim][]*column{}
	for _, c := range byRank {
		if (c.target.Kind != reading.ToFigure && c.target.Kind != reading.ToLabel) || (c.filled == 0 && c.lists == nil) {
			continue
		}
		key := claim{strings.TrimSuffix(c.target.Name, ".mean"), c.variant, c.meaning.Test}
		first := lists.Find(claimed[key], func(other *column) bool {
			return !s.neverTogether(other, c) || (c.vagueness() != other.vagueness() && s.table != nil && !c.isLifted && !other.isLifted)
		})
		switch {
		case c.measures() && c.family() == c.target.Name && !c.mapped && s.isOnlyMedian(c):
			c.leaveOut("it repeats the median")
		case first == nil:
			claimed[key] = append(claimed[key], c)
		case c.lists != nil && first.lists == nil && c.qualifier() == first.qualifier():
			c.leaveOut(fmt.Sprintf("it repeats %q, value by value", first.name))
		case s.agree(first, c), c.measures() && fits(s.misfit(c, s.evidence(c), func(f facts) float64 { return s.figure(f.row, first).Value }), 1.005):
			c.leaveOut(fmt.Sprintf("it repeats %q", first.name))
		case c.target.Kind == reading.ToLabel && syntax.LabelName(c.name) != key.name && (!c.measured || c.meaning.Statistic == ""):
			c.becomeLabel(syntax.LabelName(c.name), fmt.Sprintf("%q is the %s", first.name, key.name))
		case c.measures() && c.vagueness() == first.vagueness() && c.qualifier() != first.qualifier():
			first.variant, c.variant = first.qualifier(), c.qualifier()
		case c.family() == schema.TTFT && c.meaning.Subject == "ttft" && c.meaning.Phase != "" && first.meaning.Phase != "" && c.meaning.Phase != first.meaning.Phase:
			first.variant, c.variant = first.meaning.Phase, c.meaning.Phase // they name two tests
		case c.measures() && c.vagueness() == first.vagueness() && !c.addsWordsTo(first):
			s.doubtRivals(first, c)
		default:
			c.leaveOut(fmt.Sprintf("%q is the %s", first.name, key.name))
		}
	}
}

// dropPrefillTimes lets the prefill stand in for the TTFT only for one user, and where that is not given. A log may give it some lines further on.
func (f *file) dropPrefillTimes(s *sheet) {
	for _, c := range lists.Where(s.columns, (*column).isPrefillTime) {
		isGiven := s.beside(c).find(func(other *column) bool { return other.namesFirstToken() && !s.neverTogether(c, other) }) != nil
		users, requests := s.of(schema.Concurrency), s.of(reading.Requests, reading.Succeeded)
		switch {
		case c.meaning.OnServer || isGiven || s.find((*column).isLoadTime) != nil && s.of(schema.PrefillTPS) != nil || s.amidProse && f.proseHasFirstToken:
			c.leaveOut("it is only a part of the first token's wait")
			c.meaning.Derived = true
		case len(c.ownMeaning.Rest) > 1 || len(c.ownMeaning.Rest) > 0 && c.variant == "" && c.target.Unit == "us" || len(c.meaning.Rest) > 0 && len(c.outer) > 0:
			c.leaveOut(unplaced + ": it may be only a part of the prefill")
		case requests != nil && requests.largest > 1 && c.meaning.Statistic == "" && s.table == nil:
			c.leaveOut(unplaced + ": it may be the sum over the requests")
		case users != nil && users.largest > 1:
			c.leaveOut(unplaced + ": under load, the first token waits for more than its own prefill")
		}
	}
}

// isPrefillTime reports whether a column stands in for the TTFT, for want of a better.
func (c *column) isPrefillTime() bool {
	return c.family() == schema.TTFT && !c.mapped && c.meaning.Subject != "ttft" && c.meaning.Exact == ""
}

// isLoadTime knows the time in which a server loads the model for a request, as Ollama reports it.
func (c *column) isLoadTime() bool {
	return c.meaning.Dimension() == schema.UnitMilliseconds && len(c.ownMeaning.Rest) <= 2 && slices.Contains(strings.Fields(c.phrase), "load")
}

func (c *column) namesFirstToken() bool {
	return c.measures() && c.family() == schema.TTFT && !c.isPrefillTime()
}

// addsWordsTo reports whether a name is another's and more, and so of a special case.
func (c *column) addsWordsTo(other *column) bool {
	return strings.HasPrefix(c.phrase, other.phrase+" ") && slices.Equal(c.outer, other.outer)
}

// isOnlyMedian reports whether a figure that names no statistic is the median that stands beside it, and so no mean.
func (s *sheet) isOnlyMedian(c *column) bool {
	median := s.beside(c).find(func(other *column) bool { return other.target.Name == c.target.Name+".p50" })
	differs := func(row syntax.Row) bool { return c.cell(row) != median.cell(row) }
	return median != nil && s.hasTarget(c.target.Name+".mean") && c.lists == nil && !slices.ContainsFunc(s.rows, differs)
}

// vagueness ranks the columns that claim one target.
func (c *column) vagueness() int {
	m := c.meaning
	switch {
	case c.mapped:
		return -1
	case c.target.Kind == reading.ToLabel:
		if c.isNamed("ctx") {
			return syntax.MaxDepth // it may be the server's window
		}
		if syntax.LabelName(c.own) == c.target.Name {
			return 2 * len(c.outer)
		}
		return 2*len(c.outer) + 1
	}
	vagueness := len(c.outer)
	for weight, applies := range []bool{
		c.lists != nil || c.lacksUnit() || strings.Contains(c.phrase, "first token time") || c.isNamed("first token") || lexicon.IsRareName(c.phrase) || (m.Statistic == "p50" && c.family() == c.target.Name),
		m.OnServer || (m.Subject == "time" || m.Subject == "") && m.Phase == "total" && m.Dimension() == schema.UnitMilliseconds && !strings.Contains(c.phrase, "wall"),
		m.Exact == "" && m.Dimension() == syntax.PerSecond && (m.Scope == "" && m.Phase == "" || c.target.Name == schema.OutputTPS && lexicon.IsOneOf(m.Phase, " decode generation ")),
		m.Subject == "latency" && m.Phase != "" && m.Phase != "e2e",
		m.Exact == "" && m.Dimension() == schema.UnitMilliseconds && !lexicon.IsOneOf(m.Subject, " ttft tpot itl latency ") && m.Phase != "e2e",
		c.qualifier() != "" && c.variant == "",
	} {
		if applies {
			vagueness += syntax.MaxDepth << weight
		}
	}
	return vagueness
}

func (s *sheet) neverTogether(a, b *column) bool {
	return !slices.ContainsFunc(s.rows, func(row syntax.Row) bool { return !syntax.IsMissing(a.cell(row)) && !syntax.IsMissing(b.cell(row)) }) &&
		a.lists == nil && b.lists == nil
}

// agree reports whether two columns say the same, as far as the coarser one can. The finer one keeps the target.
func (s *sheet) agree(kept, other *column) bool {
	finer, odd := 0, 0
	for _, row := range s.rows {
		if kept.cell(row) == other.cell(row) {
			continue
		}
		// An odd cell says nothing against it.
		if kept.target.Kind == reading.ToFigure && syntax.IsFigure(kept.cell(row)) != syntax.IsFigure(other.cell(row)) && odd < len(s.rows)/4 {
			odd++
			continue
		}
		a, b := s.figure(row, kept), s.figure(row, other)
		if kept.target.Kind != reading.ToFigure || !isNear(a.Value, b.Value, max(0.51*max(a.Resolution, b.Resolution), a.Value/1e6)) {
			return false
		}
		finer += cmp.Compare(a.Resolution, b.Resolution)
	}
	if finer > 0 && !kept.mapped {
		kept.index, other.index = other.index, kept.index
		kept.name, other.name = other.name, kept.name
		kept.target, kept.unit = other.target, other.unit
	}
	return kept.lists == nil && other.lists == nil
}
