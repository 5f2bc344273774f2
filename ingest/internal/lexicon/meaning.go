package lexicon

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// A Meaning is what the words of a name say, in whatever order they stand.
type Meaning struct {
	// Exact is the metric or the quantity that the whole name is known for.
	Exact string
	// Subject is ttft, tpot, itl, latency, time, throughput, speed, goodput, errors, successes, memory or power.
	Subject string
	// Phase is prefill, decode, generation, prompt, input, output, total or e2e.
	Phase string
	// Scope is each, for one request's figure, or all.
	Scope           string
	Statistic, Unit string
	// Test is a prompt or a generation of some length, such as "pp512".
	Test string
	// Rest are the words that say nothing of the metric. They may name a set-up.
	Rest []string

	OfTokens, OfRequests, PerToken, OnServer bool
	// summed marks a total of the prefill, which as a time is no one request's wait.
	summed             bool
	Derived, twoPhases bool
	// byWallClock marks a rate over all the time that passed, whatever phase it stands under.
	byWallClock  bool
	restIsRemark bool
}

// Parse reads a name such as "Mean TTFT (ms)", "p95_ttft_s" or "vLLM decode tok/s".
func Parse(name string) Meaning {
	if metric, ok := schema.Lookup(strings.ToLower(name)); ok {
		return Meaning{Exact: metric.Name, Unit: catalogueUnit(metric)}
	}
	var m Meaning
	name, m.Test = CutTest(InEnglish(name))
	if letter, value, _ := strings.Cut(name, "="); len(letter) == 1 && syntax.IsShortNumber(value) && !strings.EqualFold(letter, "c") {
		return Meaning{Rest: []string{name}, Test: m.Test} // a setting: "n=4" is no sample's size, and "p=1" no percentile
	}
	words := joinPercentiles(syntax.WordsOf(WithoutRemarks(withSides(name))))
	m.Exact = countOf(strings.Join(words, " "))
	words = joinChips(words)
	m.Derived = len(words) > 1 && AnyIsOneOf(words, " score scores ") && !strings.HasSuffix(name, ")") // by itself or with a unit, a "score" is the figure
	words, m.Unit = CutUnit(words)
	if rest := strings.Join(words, " "); IsOneOf(m.Unit, " qps rps ") && syntax.IsShortNumber(rest) || strings.EqualFold(name, "combined") {
		return Meaning{Rest: []string{name}} // "qps_0.5" names a load, and "Combined" by itself a set-up
	}
	if last := len(words) - 1; m.Unit == "" && last > 0 && strings.HasSuffix(name, "(min)") && IsOneOf(words[last-1], " time duration ") {
		words, m.Unit = words[:last], "min"
	}
	if _, second := CutUnit(slices.Clone(words)); second == syntax.PerSecond || (m.Unit == schema.UnitTokensPerSecond && (second == "w" || second == "gb" && !strings.ContainsAny(name, "0123456789"))) || (second == "pct" && words[0] == second) {
		m.Derived = true // two columns that ran together, an efficiency, or a change in percent
	}
	words = slices.DeleteFunc(words, m.takeStatistic)
	if u, _ := syntax.LookupUnit(m.Unit); m.Exact == "" && !strings.HasSuffix(u.Dimension, syntax.PerSecond) {
		m.Exact = QuantityOf(words)
	}
	if m.Exact != "" {
		return m
	}
	words = joinPhrases(words)
	if IsOneOf(strings.Join(words, "_"), " input_per_ttft input_tokens_per_ttft input_/_ttft prompt_tokens_/_ttft input_tokens_/_ttft ") && m.Unit != "ms" {
		return Meaning{Subject: "speed", Phase: "prefill", Unit: schema.UnitTokensPerSecond, Statistic: m.Statistic, Derived: m.Derived}
	}
	for i, word := range words {
		if IsOneOf(word, " per / ") && i+1 < len(words) && IsOneOf(words[i+1], " gpu card device chip npu tpu accelerator socket node replica instance pod core w kw hour gb forward ") {
			m.Derived = true
		}
		// "PP=2" counts the stages of a pipeline, "decode heavy" is a workload, and "16 req" a load.
		isCounted := word == "n" && i+1 < len(words) && syntax.IsShortNumber(words[i+1]) || i > 0 && syntax.IsShortNumber(words[i-1]) && IsOneOf(word, " req request requests user stream ")
		if isCounted || i+1 < len(words) && IsOneOf(words[i+1], " heavy bound dominated ") || word == "pp" && (slices.Contains(words, "tp") || (i+1 < len(words) && len(words[i+1]) == 1 && syntax.IsDigit(words[i+1][0]))) {
			m.Rest = append(m.Rest, word)
		} else {
			m.take(word)
		}
	}
	m.Derived = m.Derived && (m.Subject != "goodput" || !IsOneOf(strings.Join(words, "_"), " slo_goodput sla_goodput goodput_slo "))
	if m.Phase == "decode" && strings.HasPrefix(m.Test, "pp") && !strings.Contains(m.Test, "tg") {
		m.Rest, m.Test = append(m.Rest, m.Test), "" // the prompt that the decoding followed
	}
	if m.Subject == "time" && (m.Dimension() == syntax.PerSecond || slices.Contains(words, "throughput")) && slices.Contains(words, "wall") {
		m.Subject, m.Phase = "throughput", strings.TrimPrefix(m.Phase, "total")
		m.byWallClock = true
	}
	if slices.Contains(words, "combined") && IsOneOf(m.Phase, " decode generation output ") {
		m.Scope = cmp.Or(m.Scope, "all")
	}
	if len(words) == 2 && words[0] == "tg" && syntax.IsDigit(words[1][0]) {
		m.Unit = cmp.Or(m.Unit, schema.UnitTokensPerSecond) // as in "tg 32k"
	}
	if m.Phase == "prefill" && slices.Contains(words, "total") {
		m.summed = true
	}
	if m.Unit == "s" && m.Subject == "" && m.Phase == "" && m.Statistic == "" && len(m.Rest) > 0 && !slices.Contains(strings.FieldsFunc(name, isNoLetter), "s") && strings.Contains(name, "S") {
		m.Unit, m.Rest = "", append(m.Rest, "s") // a size, as in "Q5_K_S"
	}
	// "GB/s" and a "validity rate" count no tokens, whatever stands beside or above them.
	if last := len(m.Rest) - 1; last >= 0 && (m.Unit == syntax.PerSecond && syntax.ContainsAny(strings.ToLower(name), m.Rest[last]+"/s", m.Rest[last]+"_per_s") ||
		m.Unit == "" && strings.HasSuffix(strings.Join(words, " "), m.Rest[last]+" rate")) {
		m.Derived = true
	}
	m.Derived = m.Derived || (len(m.Rest) > 0 || strings.Contains(name, " ")) && len(words) > 0 && words[0] == "predicted" // by itself, it is llama.cpp's word for decoded
	m.Derived = m.Derived || len(words) > 1 && words[len(words)-1] == "predicted" && AnyIsOneOf(words, " gen generation decode prefill prompt ttft latency ")
	m.Derived = m.Derived || m.Dimension() == schema.UnitMilliseconds && syntax.ContainsAny(name, " × ", " * ")        // a product
	m.Derived = m.Derived || len(m.Rest) > 1 && strings.HasSuffix(name, "%)") && syntax.IsPlain(m.Rest[len(m.Rest)-1]) // a part of some whole
	m.Derived = m.Derived || strings.HasPrefix(name, "--")                                                             // an option is what was asked for
	if i := slices.Index(words, "over"); m.Unit == "" && i > 0 && i+1 < len(words) && !syntax.IsDigit(words[i+1][0]) && slices.Contains(m.Rest, words[i-1]) {
		m.Derived = true // one set-up over another, and not "throughput over the run"
	}
	m.Rest = spelledAsIn(name, m.Rest)
	if end := strings.IndexAny(name, "(,@"); end > 0 && len(m.Rest) > 0 {
		head := Parse(name[:end])
		m.restIsRemark = head.IsPlain() && (head.Subject != "" || IsOneOf(head.Phase, " prefill decode generation "))
	}
	return m
}

// OtherWords counts those that say nothing of the metric, unless they only remark on one: "Decode (short context, warm)".
func (m Meaning) OtherWords() int {
	if m.restIsRemark {
		return 0
	}
	return len(m.Rest)
}

func catalogueUnit(metric schema.Metric) string {
	if u, _ := syntax.LookupUnit(metric.Unit); u.Dimension == metric.Unit {
		return metric.Unit
	}
	return ""
}

// takeStatistic reports whether a word is one. Of two, as in "ttft_p95_median", the other is taken over runs.
func (m *Meaning) takeStatistic(word string) bool {
	statistic := syntax.StatisticOf(word)
	switch {
	case statistic == "" || isNoPercentile(statistic):
		return false
	case statistic == syntax.Deviation:
		m.Derived = true
	case m.Statistic == "" || (m.IsTypical() && word[0] == 'p'):
		m.Statistic = statistic
	case statistic == "min" || statistic == "max" || (word[0] == 'p' && statistic != m.Statistic):
		m.Derived = true
	}
	return true
}

// isNoPercentile knows the names, such as a Tesla P40's or a prompt's P64, that look like percentiles which nobody reports.
func isNoPercentile(statistic string) bool {
	percent := syntax.Finite(strings.TrimPrefix(statistic, "p"))
	return percent > 0 && percent < 90 && !IsOneOf(statistic, " p0.1 p1 p5 p10 p20 p25 p50 p60 p66 p67 p70 p75 p80 p85 ")
}

// IsTypical is true of a mean, a median, and a figure with no statistic.
func (m Meaning) IsTypical() bool {
	return m.Statistic == "" || m.Statistic == "mean" || m.Statistic == "p50"
}

func (m *Meaning) take(word string) {
	switch {
	case IsOneOf(word, " ttft tpot itl goodput "):
		m.Subject = word
	case word == "latency":
		m.setSubject(word, "time")
	case IsOneOf(word, " time duration elapsed wall runtime walltime "):
		m.setSubject("time")
		if word != "time" {
			m.Phase = cmp.Or(m.Phase, "total")
		}
	case IsOneOf(word, " throughput tput thpt thr thruput "):
		m.setSubject("throughput", "speed")
	case IsOneOf(word, " speed rate "):
		m.setSubject("speed")
	case word == "interactivity":
		m.Subject, m.Phase = "speed", "decode"
	case IsOneOf(word, " error errors err failure failures fail "):
		m.setSubject("errors", "speed")
	case word == "vram":
		m.setSubject("memory")
	case word == "e2e":
		m.Phase = word
	case IsOneOf(word, " decode decoding decoded tg eval evaluation predicted pred "):
		m.twoPhases, m.Phase = m.twoPhases || m.Phase == "prefill", "decode"
	case IsOneOf(word, " prefill pp encoded "):
		m.twoPhases, m.Phase = m.twoPhases || m.Phase == "decode", "prefill"
	case IsOneOf(word, " gen generation generate "):
		if m.Phase == "prompt" {
			m.Phase = "" // in "2K-prompt generation", the prompt is a condition
		}
		m.setPhase("generation")
	case IsOneOf(word, " output out completion generated response "):
		m.setPhase("output")
	case IsOneOf(word, " prompt input "):
		m.setPhase(word)
	case IsOneOf(word, " total combined "):
		m.Phase = cmp.Or(m.Phase, "total")
	case IsOneOf(word, " each user stream session single "):
		m.Scope = "each"
	case IsOneOf(word, " agg aggr aggregate aggregated system sys cluster "):
		m.Scope = "all"
	case IsOneOf(word, " request requests req seq sequence "):
		m.OfRequests = true
	case IsOneOf(word, " token tokens tok "):
		m.OfTokens = true
	case word == "pertoken":
		m.PerToken = true
	case word == "server":
		m.OnServer = true
	case IsOneOf(word, derivedWords):
		m.Derived = true
	case !IsOneOf(word, neutralWords):
		m.Rest = append(m.Rest, word)
	}
}

// setSubject replaces only the vaguer subjects that it names.
func (m *Meaning) setSubject(subject string, vaguer ...string) {
	if m.Subject == "" || slices.Contains(vaguer, m.Subject) {
		m.Subject = subject
	}
}

func (m *Meaning) setPhase(phase string) {
	if m.Phase == "" || m.Phase == "total" {
		m.Phase = phase
	}
}

// Within completes a meaning from what surrounds it. The surroundings' other words are of no account.
func (m Meaning) Within(outer Meaning) Meaning {
	if m.Exact != "" {
		if metric, _ := schema.Lookup(m.Exact); metric.Distribution && metric.Statistic == "" && outer.IsPlain() && outer.Dimension() == "" {
			m.Statistic = cmp.Or(m.Statistic, outer.Statistic)
		}
		return m
	}
	if outer.Exact != "" && m.Subject == "" && m.Phase == "" && (m.Dimension() == "" || reading.IsMeasure(outer.Exact) || outer.Target().Dimension == m.Dimension()) {
		outer.Statistic, outer.Unit = cmp.Or(m.Statistic, outer.Statistic), cmp.Or(m.Unit, outer.Unit)
		outer.Rest, outer.Derived = m.Rest, m.Derived
		return outer
	}
	own, theirs := m.Dimension(), outer.Dimension()
	if own == "" || theirs == "" || own == theirs {
		if m.Subject == "" || (m.Subject == "time" && m.Phase == "") {
			m.Subject = cmp.Or(outer.Subject, m.Subject)
		}
		// The mean under a key "p95" is taken over runs, and so is the median under a key "mean_tpot".
		if m.Statistic == "p50" && outer.Statistic == "mean" && outer.Subject != "" && m.Subject == outer.Subject && own == "" {
			m.Statistic = outer.Statistic
		}
		if m.Statistic == "" || m.IsTypical() && strings.HasPrefix(outer.Statistic, "p") && m.Subject == "" && (m.Dimension() == "" || len(m.Rest) > 0) {
			m.Statistic = outer.Statistic
		}
		m.Unit = cmp.Or(m.Unit, outer.Unit)
		// A "Request Throughput" counts requests, and a "Latency" is a reply's, whatever stands above them.
		m.OfTokens, m.OfRequests = m.OfTokens || (outer.OfTokens && (own == "" || own == syntax.PerSecond && !m.OfRequests)), m.OfRequests || outer.OfRequests
		m.PerToken = m.PerToken || outer.PerToken
	}
	if m.byWallClock {
		outer.Phase = ""
	}
	m.Phase, m.Scope, m.Test = cmp.Or(m.Phase, outer.Phase), cmp.Or(m.Scope, outer.Scope), cmp.Or(m.Test, outer.Test)
	return m
}

// Dimension is ms for a time, /s for a rate, or what else the unit measures.
func (m Meaning) Dimension() string {
	u, _ := syntax.LookupUnit(m.Unit)
	switch {
	case strings.HasSuffix(u.Dimension, syntax.PerSecond):
		return syntax.PerSecond
	case u.Dimension != "":
		return u.Dimension
	case IsOneOf(m.Subject, " ttft tpot itl latency time "):
		return schema.UnitMilliseconds
	case IsOneOf(m.Subject, " throughput speed goodput "):
		return syntax.PerSecond
	}
	return ""
}

// IsPlain reports whether every word of the name says something of a metric, or nothing at all.
func (m Meaning) IsPlain() bool { return len(m.Rest) == 0 && !m.Derived }

// IsNeutral reports whether a name, such as "summary" or "aggregate", is of no particular set-up or phase.
func (m Meaning) IsNeutral() bool { return len(m.Rest) == 0 && m.Phase == "" }

// IsOfOtherWork reports whether a time or a rate is not the model's, as "load time" and "memory throughput" are not.
func (m Meaning) IsOfOtherWork() bool {
	if m.Dimension() == syntax.PerSecond && len(m.Rest) == 1 && IsOneOf(strings.ToLower(m.Rest[0]), " chunk chunks event events char chars word words ") {
		return true // it counts these, and no tokens
	}
	words := otherWorkWords
	if u, _ := syntax.LookupUnit(m.Unit); u.Dimension == schema.UnitTokensPerSecond {
		words = otherTokenWords
		if m.restIsRemark && m.Phase != "" {
			return false
		}
	}
	return !IsOneOf(m.Subject, " ttft tpot itl ") && slices.ContainsFunc(m.Rest, func(word string) bool { return IsOneOf(strings.ToLower(word), words) })
}

// Family is the metric without its statistic.
func (m Meaning) Family() string {
	family, _ := schema.SplitMetric(m.Target().Name)
	return family
}

// IsRequestRate reports whether the figure is in requests a second.
func (m Meaning) IsRequestRate() bool { return m.Target().Name == schema.RequestRPS }

// IsTokenRate reports whether the figure is in tokens a second.
func (m Meaning) IsTokenRate() bool {
	return m.Target().Dimension == schema.UnitTokensPerSecond
}

// IsSpeedOrLatency is true even where no one metric follows from the name.
func (m Meaning) IsSpeedOrLatency() bool {
	u, _ := syntax.LookupUnit(m.Unit)
	return u.Dimension == schema.UnitTokensPerSecond || u.Dimension == schema.UnitRequestsPerSecond || IsOneOf(m.Subject, " ttft tpot itl latency throughput ")
}

// NamesSeveral reports whether a heading is of more than one metric, as "Prefill and decode" is.
func NamesSeveral(heading string) bool {
	phases, subjects := map[string]bool{"": true, "total": true}, map[string]bool{"": true, "time": true, "speed": true}
	samePhases := map[string]string{"prompt": "prefill", "generation": "decode"}
	for _, word := range joinPhrases(syntax.WordsOf(heading)) {
		var m Meaning
		m.take(word)
		if m.Subject == "latency" && (subjects["ttft"] || subjects["itl"]) && !syntax.ContainsAny(heading, " and ", "&", ",", " vs") {
			continue
		}
		phases[cmp.Or(samePhases[m.Phase], m.Phase)], subjects[m.Subject] = true, true
	}
	return len(phases) > 3 || len(subjects) > 4
}
