package homemade

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/filename"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// isOnlyOfPoints reports whether a column holds a statistic, a count or an aggregate, which no single request has.
func (c *column) isOnlyOfPoints() bool {
	family, statistic := schema.SplitMetric(c.target.Name)
	switch family {
	case reading.Executions, reading.TotalOutput, schema.RequestRPS, schema.ErrorRate, reading.SuccessRate:
		return true
	case reading.Requests, reading.Succeeded:
		return c.largest > 1
	}
	return c.lists != nil || (statistic != "" && family != schema.ITL) || c.meaning.Scope == "all"
}

// isLadder reports whether a column of lengths goes up in wide steps, as those of a sweep do even where they were measured.
func (c *column) isLadder() bool {
	const mostValues, fewestSteps, sameRung, nextRung, span = 100, 2, 1.05, 1.2, 4
	if c == nil || len(c.distinct) > mostValues || len(c.values()) == 0 {
		return false
	}
	lengths := c.values()
	steps, rung := 0, lengths[0]
	for _, length := range lengths {
		if length >= nextRung*rung {
			steps, rung = steps+1, length
		} else if length > sameRung*rung {
			return false
		}
	}
	return steps >= fewestSteps && rung >= max(span*lengths[0], 500)
}

func (c *column) identifiesRequests() bool {
	return c.holdsReplies() || c.isNamed("request id", "req id", "request", "request index", "request idx", "request number", "request num", "reqnum", "request no", "req", "prompt id", "prompt idx", "prompt index", "question id", "session id", "finish reason")
}

// isOfOwnTokens reports whether a statistic in a request's record may be taken over its steps or chunks.
func (c *column) isOfOwnTokens() bool {
	return c.measures() && c.meaning.Statistic != "" && len(c.outer) > 0 && c.qualifier() != ""
}

// manyRounds is more than a benchmark is repeated: so many number its requests.
const manyRounds = 20

// holdsRequests tells rows of single requests from rows of points: requests have
// ids, clocks or varying lengths of their own, or come in numbers under the same settings.
func (s *sheet) holdsRequests() bool {
	var labels, possible []*column
	var timed, marked, rated bool
	swept := s.of(reading.InputLength).isLadder()
	isNumbered := s.find(func(c *column) bool { return c.isNamed("request id", "req id") }) != nil
	for _, c := range s.columns {
		name := c.target.Name
		switch {
		case c.identifiesRequests() && c.figures == 0 && s.isReport() && !isCounter(c.sample) && !c.holdsReplies():
			labels = append(labels, c)
		case c.identifiesRequests():
			marked = true
		case c.target.Kind == reading.ToLabel || c.isRound() || c.namesRows() || c.isNamedAxis() && s.of(reading.StartTime) == nil, s.isReport() && c.figures == 0 && c.couldBeLabel() && c.index < 2 && !isCounter(c.sample):
			labels = append(labels, c)
		case c.target.Kind != reading.ToFigure:
			if c.couldBeLabel() && len(c.distinct) > 1 && (c.figures == 0 || lexicon.NamesSetting(c.own) || c.isAxis()) && !c.mayBeOutcome() && !c.isCountedInRun() {
				possible = append(possible, c)
			}
		case isNumbered && (c.isOfOwnTokens() || name == schema.TPOT+".mean"):
		case c.isOnlyOfPoints() || c.variant != "" && s.find((*column).identifiesRequests) == nil:
			return false
		case name == reading.StartTime, c.family() == schema.ITL && name != schema.ITL && s.hasBareTime():
			marked = true
		case name == reading.InputLength || name == reading.OutputLength:
			_, jitters := c.steps()
			marked = marked || (!swept && jitters && !c.recurs())
			possible = append(possible, c)
		case name == schema.TTFT || name == schema.E2E || name == reading.Duration:
			timed = true
		case name == schema.OutputTPS || name == schema.TotalTPS:
			rated = true
		}
	}
	if !timed || s.amidProse {
		return false
	}
	if marked {
		labels = slices.DeleteFunc(labels, func(c *column) bool {
			return c.isRound() && len(c.distinct) >= manyRounds && (c.recurs() || c.figures == 0)
		})
	}
	isKeyedSo := len(s.around) > 0 && s.table == nil && syntax.ContainsFold(s.around[0], "request") && !syntax.ContainsAny(s.around[0], "rate", "concurren")
	switch {
	case isKeyedSo, s.underAggregate && s.groups(labels) == 1 && s.of(schema.Concurrency, schema.Rate) == nil:
		return true
	case marked && slices.ContainsFunc(s.columns, (*column).identifiesRequests):
		// The lengths of replies are their own, however the column is named.
		labels = slices.DeleteFunc(labels, func(c *column) bool {
			_, jitters := c.steps()
			return c.target.Name == schema.OutputTokens && jitters || c.target.Name == schema.InputTokens && c.largest < 200 && !c.recurs()
		})
		return len(s.rows) >= 2*s.groups(labels) || s.of(reading.StartTime) != nil && s.of(reading.EndTime) != nil
	case marked:
		named := slices.DeleteFunc(possible, func(c *column) bool { return c.target.Kind == reading.ToFigure || 2*len(c.distinct) <= len(s.rows) })
		return len(s.rows) >= 2*s.groups(append(labels, named...))
	case rated:
		return len(s.rows) >= 20*s.groups(append(labels, possible...))
	}
	return len(s.rows) >= 5*s.groups(append(labels, possible...))
}

func (s *sheet) hasBareTime() bool {
	return slices.ContainsFunc(s.columns, func(c *column) bool { return c.target.Name == schema.TTFT && c.meaning.Statistic == "" })
}

// groups counts the combinations of values that some columns have.
func (s *sheet) groups(columns []*column) int {
	columns = lists.Where(columns, func(c *column) bool { return len(c.distinct) > 1 })
	if len(columns) == 1 && s.origins == nil && len(columns[0].distinct) < mostDistinct {
		return len(columns[0].distinct)
	}
	seen := map[string]bool{}
	for i := 0; i < len(s.rows) && (i == 0 || len(columns) > 0 || s.origins != nil); i++ {
		seen[s.keyOf(i, columns)] = true
	}
	return len(seen)
}

const oneRequest = "each row is one request"

func (s *sheet) settleInRequests(c *column) {
	few := len(c.distinct) <= max(len(s.rows)/3, 1) && len(c.distinct) < mostDistinct
	_, jitters := c.steps()
	asked := few && !jitters
	switch name := c.target.Name; {
	case c.isNamed("error", "ok", "success") && s.gradesAnswers() && s.areAllServed():
		c.leaveOut("every request was served, so it is about the answers")
	case s.outcome(c) != "":
		c.becomeOutcome(s.outcome(c), byName)
	case c.isNamed("cancelled", "canceled") || strings.HasSuffix(c.phrase, " error") && c.figures == 0:
		c.becomeOutcome("error", byName)
	case c.isRound() && few && len(s.rows) >= 2*s.groups(append(s.namingColumns(), c)):
		c.become(reading.Target{Kind: reading.ToRun}, byName)
	case c.isRound() && c.isCount():
		c.leaveOut("it numbers the requests")
	case name == schema.OutputTPS && s.isOverDecodeTime(c):
		c.becomeFigure(schema.DecodeTPS, overDecodeTime)
	case name == schema.OutputTPS:
		c.becomeFigure(schema.RequestTPS, oneRequest)
	case name == schema.TotalTPS || name == schema.InputTPS:
		c.leaveOut(oneRequest)
	case name == schema.ITL+".mean" && s.of(schema.TPOT) == nil:
		c.becomeFigure(schema.TPOT, "the mean of one request's gaps is its TPOT")
	case strings.HasPrefix(name, schema.ITL+"."), name == reading.Requests, c.isOfOwnTokens():
		c.leaveOut(oneRequest)
	case name == reading.Duration && s.of(schema.E2E) == nil:
		c.becomeFigure(schema.E2E, oneRequest)
	case (name == reading.InputLength || name == schema.InputTokens) && s.of(reading.StartTime) == nil && c.isLadder():
		c.measured = name == reading.InputLength
		c.becomeLabel(schema.InputTokens, "it goes up in wide steps")
	case name == schema.InputTokens && !asked:
		c.becomeFigure(reading.InputLength, "it differs from request to request")
	case name == schema.OutputTokens && !asked && strings.Contains(c.phrase, "max"):
		c.showsOutcome = true
		c.leaveOut("it is only each request's cap")
	case name == schema.OutputTokens && !asked:
		c.becomeFigure(reading.OutputLength, "it differs from request to request")
	case c.target.Kind != reading.ToNothing:
	case c.meaning.Exact == reading.StartTime || c.meaning.Exact == reading.EndTime:
		c.becomeFigure(c.meaning.Exact, byName)
	case lexicon.NamesSetting(c.own) && !c.meaning.Derived && c.isCount() && c.isLadder() && s.of(reading.InputLength, schema.InputTokens) == nil:
		c.becomeOwnLabel("it is named like a setting, and goes up in wide steps")
	case c.isNamedAxis() && s.of(reading.StartTime) == nil: // with clocks, the cases were one load
		c.becomeOwnLabel("each of its names comes up equally often")
	case few && (c.namesRows() || c.namesCases() && len(c.distinct) < 6 || c.couldBeLabel() && c.isRequestsSetting(asked)):
		c.becomeOwnLabel("many requests share each of its values")
	default:
		c.showsOutcome = c.mayBeOutcome()
		c.leaveOut("")
	}
	if c.isClock() && c.target.Unit == "" && syntax.FormatTime(c.sample) == "" {
		c.leaveOut("a clock in an unknown unit only costs the throughput")
	}
}

// namingColumns are those that may name a request's set-up.
func (s *sheet) namingColumns() []*column {
	return lists.Where(s.columns, func(c *column) bool {
		return c.target.Kind == reading.ToLabel && c.target.Name != schema.InputTokens && c.target.Name != schema.OutputTokens || c.target.Kind == reading.ToNothing && c.figures == 0 && c.couldBeLabel() && !c.isFlag() && c.recurs()
	})
}

// gradesAnswers reports whether some column says if a reply was right.
func (s *sheet) gradesAnswers() bool {
	return s.find(func(c *column) bool {
		return c.isFlag() && (lexicon.AnyIsOneOf(strings.Fields(c.phrase), " passed pass correct ") || strings.HasSuffix(c.phrase, " ok"))
	}) != nil
}

// areAllServed reports whether every row has tokens and a time or a rate, and no error that speaks of the server.
func (s *sheet) areAllServed() bool {
	tokens, figure := s.of(reading.OutputLength), s.mainFigure()
	message := s.find(func(c *column) bool { return c.isNamed("error") })
	return tokens != nil && figure != nil && !slices.ContainsFunc(s.rows, func(row syntax.Row) bool {
		isOfServer := message != nil && syntax.ContainsAny(strings.ToLower(message.cell(row)), "http", "connect", "stream", "read time")
		return isOfServer || s.number(row, tokens) == 0 || s.number(row, figure) == 0
	})
}

// isRequestsSetting is false for what only says which client sent a request, or how it ended.
func (c *column) isRequestsSetting(asked bool) bool {
	if syntax.ContainsAny(c.phrase, "req", "worker", "client", "session", "conv", "thread", "slot", "wave", "cancel", "truncat", "failure", "error") || c.isVerdict() || c.mayBeOutcome() {
		return false
	}
	return (c.figures == 0 && !c.isDecorated() && !lexicon.NamesOutcome(c.own)) || (asked && (lexicon.NamesSetting(c.own) || c.isAxis()))
}

// isNamedAxis reports whether a column has a few short names, such as "code_1" and "long", that were each tried equally often.
func (c *column) isNamedAxis() bool {
	const mostNames, longestName = 30, 24
	namesCase := lexicon.IsOneOf(c.phrase, " id ") || len(strings.Fields(c.phrase)) == 2 && lexicon.AnyIsOneOf(strings.Fields(c.phrase)[:1], " prompt task test case config scenario experiment ")
	namesServer := c.isNamed("endpoint name", "server name", "deployment name") && !strings.ContainsAny(c.sample, ":/") && c.recurs()
	return (namesCase && c.timesEach() > 1 || namesServer) && c.figures == 0 && c.longest <= longestName && !c.prose && len(c.distinct) > 1 && len(c.distinct) <= mostNames &&
		!filename.IsIdentifier(c.sample) && !isCounter(c.sample) && len(withoutDigits(c.sample)) > 1 && !c.isFlag() && !c.isVerdict()
}

// isAxis reports whether a column's whole numbers each come up equally often and do not merely count, as along one axis of a grid.
func (c *column) isAxis() bool {
	return c.isCount() && len(c.distinct) > 1 && c.timesEach() > 1 && c.largest > float64(len(c.distinct)) && !lexicon.NamesOutcome(c.own) && c.meaning.Dimension() == ""
}

// noteMappedRatesOfAll tells of a mapping that cannot be followed, since single requests have no such figure.
func (f *file) noteMappedRatesOfAll(s *sheet) {
	for _, c := range s.columns {
		if metric, _ := schema.Lookup(c.family()); c.mapped && c.measures() && !metric.Distribution {
			f.LeaveOut(schema.OddValue, s.line, "left out %q: each row is one request, and %s is a figure of all together; add \"rows: points\" if they are not", c.name, c.target.Name)
		}
	}
}
