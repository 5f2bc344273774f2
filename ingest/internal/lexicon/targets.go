package lexicon

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// Target is empty for a meaning that is no figure's. Its unit is empty unless the name states or implies it.
func (m Meaning) Target() reading.Target {
	name, unit := m.Exact, m.Unit
	_, isUnit := syntax.LookupUnit(unit)
	switch dimension := m.Dimension(); {
	case m.Derived || m.twoPhases || (unit != "" && !isUnit):
		return reading.Target{}
	case dimension == schema.UnitShare && (name == reading.Failed || m.Subject == "errors" && m.IsPlain()):
		name = schema.ErrorRate
	case dimension == schema.UnitShare && name == reading.Succeeded:
		name = reading.SuccessRate
	case name != "":
	case m.IsOfOtherWork():
	case m.Test != "" && (dimension == "" || dimension == syntax.PerSecond):
		name, unit = schema.OutputTPS, schema.UnitTokensPerSecond // until the test names it
	case dimension == syntax.PerSecond:
		name, unit = m.rate()
	case dimension == schema.UnitMilliseconds || m.Phase == "e2e" || (dimension == "" && m.Phase == "total" && m.Statistic != "" && m.Statistic != "mean" && !m.OfTokens && !m.OfRequests && len(m.Rest) == 0):
		name = m.time()
	}
	metric, _ := schema.Lookup(name)
	switch {
	case metric.Distribution && metric.Statistic == "" && m.Statistic != "":
		name += "." + m.Statistic
	case !metric.Distribution && !m.IsTypical():
		return reading.Target{}
	}
	to := reading.FigureTarget(name, unit)
	if u, _ := syntax.LookupUnit(unit); to.Dimension == "" || (unit != "" && !u.Measures(to.Dimension)) {
		return reading.Target{}
	}
	return to
}

func (m Meaning) time() string {
	perToken := m.PerToken || strings.Contains(m.Unit, "/tok") || (m.OfTokens && m.Subject == "latency" && !slices.ContainsFunc(m.Rest, syntax.IsShortNumber))
	reads := m.Phase == "prefill" || m.Phase == "prompt"
	writes := m.Phase == "decode" || m.Phase == "generation"
	switch {
	case m.Subject == "ttft":
		return m.byPlace(schema.TTFT, schema.ServerTTFT)
	case m.Subject == "itl":
		return schema.ITL
	case reads && (perToken || m.summed):
		return ""
	case perToken && m.Subject != "tpot" && (m.Phase == "e2e" || m.Phase == "total"):
		return schema.E2EPerToken
	case perToken || m.Subject == "tpot":
		return m.byPlace(schema.TPOT, schema.ServerTPOT)
	case reads:
		return schema.TTFT
	case writes:
		return reading.DecodeTime
	case len(m.Rest) > 0 && (m.Subject == "" && m.Phase != "e2e" || m.Subject == "time" && m.Phase == "" && !m.OfRequests):
		return "" // a "verify time" is of some part of the work
	case m.Subject == "latency" || m.Phase == "e2e" || m.Statistic != "" || m.OfRequests || m.Scope == "each":
		return m.byPlace(schema.E2E, schema.ServerE2E)
	}
	return reading.Duration
}

func (m Meaning) byPlace(atClient, onServer string) string {
	if m.OnServer {
		return onServer
	}
	return atClient
}

// rate leaves the unit of a bare "throughput" open: it may be tokens or requests.
func (m Meaning) rate() (name, unit string) {
	u, _ := syntax.LookupUnit(m.Unit)
	ofTokens := u.Dimension == schema.UnitTokensPerSecond || m.OfTokens || (m.Phase != "" && m.Phase != "total" && m.Phase != "e2e")
	switch {
	case m.Subject == "goodput":
		return schema.GoodputRPS, m.Unit
	case m.Subject != "" && m.Subject != "throughput" && m.Subject != "speed":
		return "", ""
	case u.Dimension == schema.UnitRequestsPerSecond && (m.Phase == "prefill" || m.Phase == "decode"):
		return "", ""
	case u.Dimension == schema.UnitRequestsPerSecond, !ofTokens && m.OfRequests && m.Scope == "" && (m.Subject == "throughput" || m.Unit != ""):
		return schema.RequestRPS, cmp.Or(m.Unit, schema.UnitRequestsPerSecond)
	case !ofTokens && m.Subject != "throughput":
		return "", ""
	case !ofTokens && m.Phase == "" && m.Scope != "each":
		return schema.OutputTPS, ""
	}
	each := m.Scope == "each" || m.OfRequests || !m.IsTypical()
	all := !each && (m.Scope == "all" || m.Subject == "throughput")
	switch {
	case m.Phase == "total" && !each:
		name = schema.TotalTPS
	case m.Phase == "input" && !each, (m.Phase == "prefill" || m.Phase == "prompt") && m.Scope == "all":
		name = schema.InputTPS
	case m.Phase == "prefill" || m.Phase == "prompt" || m.Phase == "input":
		name = schema.PrefillTPS
	case m.Phase == "decode" && m.Scope != "all", m.Phase == "generation" && !all:
		name = schema.DecodeTPS
	case each || (m.Phase == "e2e" && !all):
		name = schema.RequestTPS
	default:
		name = schema.OutputTPS
	}
	if u.Dimension == schema.UnitTokensPerSecond && u.Scale != 1 {
		return name, m.Unit
	}
	return name, schema.UnitTokensPerSecond
}

// HealthTarget knows the few names of error rates and of a GPU's figures.
func HealthTarget(name string) reading.Target {
	words, unit := CutUnit(syntax.WordsOf(name))
	statistic := ""
	words = slices.DeleteFunc(words, func(word string) bool {
		statistic = cmp.Or(statistic, syntax.StatisticOf(word))
		return syntax.StatisticOf(word) != ""
	})
	var to reading.Target
	ending := EndingOf(slices.Concat(words, strings.Fields(unit)))
	isShare := ending.IsShare && IsOneOf(cmp.Or(statistic, "mean"), " mean p50 ")
	switch phrase := strings.Join(words, "_"); {
	case isShare && ending.Side == Failure:
		to = reading.FigureTarget(schema.ErrorRate, unit)
	case isShare && ending.Side == Success:
		to = reading.FigureTarget(reading.SuccessRate, unit)
	case IsOneOf(phrase, " vram peak_vram vram_peak vram_used gpu_memory peak_gpu_memory gpu_mem ") && IsOneOf(cmp.Or(statistic, "max"), " max mean "):
		to = reading.FigureTarget(schema.GPUMemory, unit)
	case phrase == "gpu_power" && statistic != syntax.Deviation:
		to = reading.FigureTarget(strings.TrimSuffix(schema.GPUPower+"."+statistic, "."), unit)
	}
	if u, _ := syntax.LookupUnit(unit); unit != "" && !u.Measures(to.Dimension) {
		return reading.Target{}
	}
	return to
}
