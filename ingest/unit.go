package ingest

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// A unit converts to one of the catalogue's units, which is its dimension.
type unit struct {
	dimension string
	scale     float64
}

// Dimensions that the catalogue has no constant for.
const (
	memory    = "MiB"
	power     = "W"
	tally     = "count"
	perSecond = "/s" // of tokens or of requests
)

func lookupUnit(name string) (unit, bool) {
	if name == "" {
		return unit{}, false
	}
	switch strings.ReplaceAll(strings.ToLower(name), " ", "") {
	case "ns", "nanoseconds":
		return unit{schema.UnitMilliseconds, 1e-6}, true
	case "us", "µs", "μs", "usec", "microseconds":
		return unit{schema.UnitMilliseconds, 1e-3}, true
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds", "ms/token", "ms/tok":
		return unit{schema.UnitMilliseconds, 1}, true
	case "s", "sec", "secs", "second", "seconds", "s/token", "s/tok":
		return unit{schema.UnitMilliseconds, 1e3}, true
	case "min", "minutes":
		return unit{schema.UnitMilliseconds, 60e3}, true
	case "tok/s", "t/s", "tk/s", "tps", "toks/s", "tok/sec", "token/s", "tokens/s", "token/sec", "tokens/sec", "tokens/second",
		"tokens/sec/user", "tok/s/user", "tokens/s/user":
		return unit{schema.UnitTokensPerSecond, 1}, true
	case "req/s", "rps", "qps", "req/sec", "reqs/s", "requests/s", "requests/sec", "requests/second":
		return unit{schema.UnitRequestsPerSecond, 1}, true
	case "req/min", "rpm", "requests/min":
		return unit{schema.UnitRequestsPerSecond, 1.0 / 60}, true
	case "/s", "persec", "persecond":
		return unit{perSecond, 1}, true
	case "%", "percent", "pct":
		return unit{schema.UnitShare, 0.01}, true
	case "share", "ratio":
		return unit{schema.UnitShare, 1}, true
	case "mib":
		return unit{memory, 1}, true
	case "gib":
		return unit{memory, 1024}, true
	case "mb":
		return unit{memory, 1e6 / (1 << 20)}, true
	case "gb":
		return unit{memory, 1e9 / (1 << 20)}, true
	case "w", "watts":
		return unit{power, 1}, true
	case "tokens", "token", "token(s)", "tok", "requests", "users", "count":
		return unit{tally, 1}, true
	}
	return unit{}, false
}

// measures reports whether the unit can express a dimension.
func (u unit) measures(dimension string) bool {
	return u.dimension == dimension || (u.dimension == perSecond && strings.HasSuffix(dimension, perSecond))
}
