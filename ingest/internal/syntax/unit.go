package syntax

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// A Unit converts to one of the catalogue's units, which is its dimension.
type Unit struct {
	Dimension string
	Scale     float64
}

// Dimensions that the catalogue has no constant for.
const (
	Memory    = "MiB"
	Power     = "W"
	Tally     = "count"
	PerSecond = "/s" // of tokens or of requests
)

// LookupUnit ignores letter case and spaces.
func LookupUnit(name string) (Unit, bool) {
	if name == "" {
		return Unit{}, false
	}
	switch strings.ReplaceAll(strings.ToLower(name), " ", "") {
	case "ns", "nsec", "nanos", "nanoseconds":
		return Unit{schema.UnitMilliseconds, 1e-6}, true
	case "us", "µs", "μs", "usec", "usecs", "micros", "microseconds":
		return Unit{schema.UnitMilliseconds, 1e-3}, true
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds", "ms/token", "ms/tok", "ms/t", "mspertoken", "毫秒":
		return Unit{schema.UnitMilliseconds, 1}, true
	case "s", "sec", "secs", "second", "seconds", "s/token", "s/tok", "秒":
		return Unit{schema.UnitMilliseconds, 1e3}, true
	case "min", "minutes":
		return Unit{schema.UnitMilliseconds, 60e3}, true
	case "tok/s", "t/s", "tk/s", "tps", "toks/s", "tok/sec", "token/s", "tokens/s", "token/sec", "tokens/sec", "tokens/second",
		"tokens/sec/user", "tok/s/user", "tokens/s/user", "tok/second", "toks/sec", "token/second", "tokenspersecond", "tokenspersec", "tps/user", "tks/s",
		"outputtok/s", "outputtokens/s", "outputtokens/sec":
		return Unit{schema.UnitTokensPerSecond, 1}, true
	case "req/s", "rps", "qps", "req/sec", "reqs/s", "requests/s", "requests/sec", "requests/second", "request/s", "request/sec", "requestspersecond", "queries/s", "samples/s", "reqs/sec":
		return Unit{schema.UnitRequestsPerSecond, 1}, true
	case "tok/min", "tokens/min":
		return Unit{schema.UnitTokensPerSecond, 1.0 / 60}, true
	case "ktok/s", "ktokens/s":
		return Unit{schema.UnitTokensPerSecond, 1000}, true
	case "req/min", "rpm", "requests/min":
		return Unit{schema.UnitRequestsPerSecond, 1.0 / 60}, true
	case "/s", "persec", "persecond":
		return Unit{PerSecond, 1}, true
	case "%", "percent", "percentage", "pct":
		return Unit{schema.UnitShare, 0.01}, true
	case "share", "ratio":
		return Unit{schema.UnitShare, 1}, true
	case "mib":
		return Unit{Memory, 1}, true
	case "gib":
		return Unit{Memory, 1024}, true
	case "mb":
		return Unit{Memory, 1e6 / (1 << 20)}, true
	case "gb":
		return Unit{Memory, 1e9 / (1 << 20)}, true
	case "w", "watts":
		return Unit{Power, 1}, true
	case "tokens", "token", "token(s)", "tok", "requests", "users", "count":
		return Unit{Tally, 1}, true
	}
	return Unit{}, false
}

// Measures reports whether the unit can express a dimension.
func (u Unit) Measures(dimension string) bool {
	return u.Dimension == dimension || (u.Dimension == PerSecond && strings.HasSuffix(dimension, PerSecond))
}
