package lexicon

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
)

// A Side is the way of ending that a name speaks of.
type Side int

// The zero Side is that of a name about something else.
const (
	Success Side = iota + 1
	Failure
	Either // "status": the values say which
)

// An Ending is what a name such as "n_ok", "timeout rate" or "is_error" says of how requests ended.
type Ending struct {
	Side Side
	// IsKind marks one way of failing among others, such as a timeout.
	IsKind bool
	// The name may say what its values are: counts, shares, yes or no, or a message or code.
	IsCount, IsShare, IsFlag, IsDetail bool
}

// Words that stand around the one that names an ending.
const (
	requestWords = " requests request reqs req samples prompts jobs tasks queries total "
	replyWords   = " results rows calls responses completions generations inferences "
	countWords   = " num number n of count cnt actual measured "
	shareWords   = " rate ratio fraction frac share pct percent percentage % "
	flagWords    = " is was has had flag "
	detailWords  = " reason type text msg message code codes detail class kind "
	httpWords    = " http api response "
)

// EndingOf reads a name's words, in whatever order they stand.
func EndingOf(words []string) Ending {
	has := func(list string) bool { return AnyIsOneOf(words, list) }
	core := strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return IsOneOf(word, requestWords+replyWords+countWords+shareWords+flagWords+detailWords+httpWords+"with ")
	}), "_")
	e := Ending{IsShare: has(shareWords), IsFlag: has(flagWords), IsDetail: has(detailWords)}
	ofMany := has(" requests reqs queries calls responses ")
	isCounted := has(" num number n count cnt ")
	switch {
	case IsOneOf(core, " succeeded succeed succ completed successes successful "), core == "finished" && ofMany:
		e.Side, e.IsCount = Success, true
	case IsOneOf(core, " success ok "):
		e.Side, e.IsCount = Success, isCounted || has(requestWords)
	case IsOneOf(core, " failed errors failures errored unsuccessful fails "):
		e.Side, e.IsKind, e.IsCount = Failure, has(httpWords), true
	case IsOneOf(core, " error err fail failure "):
		e.Side, e.IsKind, e.IsCount = Failure, has(httpWords), isCounted || has(requestWords)
	case IsOneOf(core, " timeouts timed_out exceptions "), namesKindOfErrors(core, has(httpWords)):
		e.Side, e.IsKind, e.IsCount = Failure, true, true
	case IsOneOf(core, " timeout exception oom crashed aborted "): // a "request timeout" is a setting
		e.Side, e.IsKind, e.IsCount = Failure, true, isCounted || has(" requests reqs ") && core != "timeout"
	case IsOneOf(core, " dropped rejected refused ") && (ofMany || !isCounted && !e.IsShare): // draft tokens are rejected too
		e.Side, e.IsKind, e.IsCount = Failure, true, ofMany
	case IsOneOf(core, " status state result outcome finish set_aside "), core == "" && slices.Contains(words, "code"):
		e.Side = Either
	}
	e.IsCount = e.IsCount && !e.IsShare && !e.IsFlag && (!e.IsDetail || e.IsKind && core != "error")
	return e
}

// namesKindOfErrors knows "connection_errors", "errors_timeout", "5xx" and "status_503".
func namesKindOfErrors(core string, isOfHTTP bool) bool {
	words := strings.Split(core, "_")
	kinds := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return IsOneOf(word, " errors failures failed status ") })
	if len(kinds) != 1 {
		return false
	}
	kind, isQualified := kinds[0], len(words) > 1
	if len(kind) == len("503") && (kind[0] == '4' || kind[0] == '5') {
		return kind[1:] == "xx" || syntax.IsShortNumber(kind) && (isQualified || isOfHTTP)
	}
	return isQualified && words[0] != "status" && IsOneOf(kind, " connection connect network server client timeout timeouts stream transport other ")
}

// Count is the quantity that the name counts, or "".
func (e Ending) Count() string {
	switch {
	case !e.IsCount:
		return ""
	case e.Side == Success:
		return reading.Succeeded
	}
	return reading.Failed
}

// HasOwnEndings reports whether a field under a key such as "warmup" or "slo" is of something that succeeds or fails apart from the requests measured.
func HasOwnEndings(key, phrase string) bool {
	words := syntax.WordsOf(key)
	if HoldsSettings(key) || AnyIsOneOf(words, " threshold thresholds warmup speculative spec draft ") {
		return true
	}
	// The requests' own counts and rates may be filed under these too.
	isOfRequests := syntax.ContainsAny(phrase, "req", "error rate", "failure rate", "success rate") || AnyIsOneOf(words, " errors failures ")
	return !isOfRequests && AnyIsOneOf(words, " slo slos sla goodput accuracy quality retry retries ")
}
