package lexicon

import (
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// IsOneOf reports whether a word is in a list that has a space before and after each.
func IsOneOf(word, list string) bool { return word != "" && strings.Contains(list, " "+word+" ") }

// AnyIsOneOf reports whether any of the words is in such a list.
func AnyIsOneOf(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return IsOneOf(word, list) })
}

// Classes of words in the names of fields.
const (
	// neutralWords change nothing about a figure.
	neutralWords = " client overall percentile percentiles quantile quantiles pct value values measured actual achieved observed effective in of the a / " +
		"per result results metric metrics stat stats statistic statistics summary performance perf timing timings benchmark bench data " +
		"measurement measurements score completed successful success unit units inference model test phase stage steady sustained report final dict taken execution exec processing "
	// derivedWords mark what was worked out from a measurement, or wished of it.
	derivedWords = " minus advantage spread cv ci ci95 var variance sem stderr iqr mad jitter range norm normalized normalised delta δ diff difference speedup ratio ratios gain " +
		"improvement change vs rel relative rank peak best worst fastest slowest target slo sla limit threshold budget estimate estimated est expected theoretical " +
		"projected ceiling floor cost price usd dollar watt joule efficiency timeout warmup sum count n samples overhead gap interval violation violations goal required allowed guardrail " +
		"wins losses ties offset lost penalty growth reduction savings cohens pvalue slope signs cdf le bucket buckets histogram " +
		"sigma deviation stdv uncertainty tolerance deadline cutoff increase decrease uplift saved roofline highest lowest "
	// UnmeasuredWords mark a whole row, column or record as a difference of others, a forecast or a wish.
	UnmeasuredWords = " minus delta deltas δ diff diffs difference differences speedup speedups improvement improvements gain gains change changes ratio ratios " +
		"wins losses ties advantage benefit reduction savings projected projection projections estimated expected theoretical target targets goal goals slo slos sla threshold thresholds "
	// RemarkWords head a judgement or a comment.
	RemarkWords = " decision recommendation recommended assessment rating feasibility stability interpretation observation observations finding findings " +
		"conclusion bottleneck insight outcome remark why takeaway "
	AdviceWords = " recommendation recommendations conclusion conclusions takeaway takeaways insights observations "
	// otherWorkWords name a time or a rate that is not the model's.
	otherWorkWords = otherTokenWords + "lag load loading queue queueing queued wait network startup init compile unaccounted " +
		"simulation injected memory mem disk bandwidth connect connection download setup sleep pause cache transfer hit frame clock flops gflops tflops tops rejected timestamps timeline retrieval search embed save restore "
	// otherTokenWords are those whose work is counted in tokens too.
	otherTokenWords = " tokenize tokenizer tokenization detokenize sampling sample sampler samplers embedding accept accepted acceptance drafted rerank train training load compress compression recompute "
	inputWords      = " input prompt in prefill sent "
	outputWords     = " output out completion generated generation gen new decode decoded predicted received "
	settingWords    = " batch batched bs bsz chunk size len length seqlen ctx context depth threads thread layers ngl tp pp dp ep replicas workers instances nodes " +
		"gpus hardware block blocks bits limit cap budget parallel np ub ubatch top slots seqs speculative spec mtp gamma step scheduler mode " +
		"enable disable use params parameters target requested utilization fraction "
	// OtherFigureWords head figures that are no speeds and no latencies.
	OtherFigureWords = " memory vram ram power energy cost accuracy perplexity acceptance quality score scores "
	// otherQuantityWords are more of those, which are sure only in a field's name.
	otherQuantityWords = " mem rss temp temperature util utilization usage used acc ppl loss hit accept accepted battery thermal clock clocks clk freq mhz mb gb bytes chars words " +
		"size params weights version price bits bpw cpu percent gbs gbps tops tflops entropy logprob similarity f1 bleu rouge kl nll epoch lr utc kernel cuda gpu concurrency config "
	switchWords = " enabled disabled thinking think reasoning stream streaming cache cached caching cold warm flash fa attn attention graph graphs eager " +
		"mmap mlock offload quantized compile compiled fused draft chunked eos greedy sample "
	outcomeWords = " mem memory ram vram rss power energy temp util utilization usage used peak total sum score acc accuracy ppl perplexity loss hit hits cost " +
		"std stddev stdev sd cv count correct rank speedup ratio gain delta δ diff change improvement efficiency running waiting preempted " +
		"preemptions evictions queued restarts retries accept accepted acceptance rate speed time mean avg average median min observed measured actual cached generated " +
		"battery thermal match confidence clock clocks freq quality pass passed successful bytes chars words scaling overhead vs relative queue telemetry chunks al passes "
)

// phrases are the runs of words that stand for one.
var phrases = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for _, entry := range [][]string{
		{"ttft", "time to first token", "time to 1st token", "time to first tok", "first tok", "time to first byte", "time to first chunk", "time first token", "first time to token", "first token", "1st token", "first chunk", "first byte", "time to first response", "first response", "initial latency", "ttfb", "ttfc", "ttfr", "ftl", "ttft ttft"},
		{"tpot", "time per output token", "per output token latency", "next token", "2nd token"},
		{"itl", "inter token", "intertoken", "token to token", "time between tokens", "tbt", "token gap", "token interval"},
		{"e2e", "end to end", "end 2 end", "e2el", "round trip", "time to last token", "ttlt"},
		{"latency", "response time", "inference time", "latencies", "lat"},
		{"decode", "without prefill", "w / o prefill", "excl prefill", "excluding prefill", "no prefill", "without ttft", "excl ttft", "excluding ttft", "after first token", "post ttft", "post first"},
		{"e2e", "with prefill", "incl prefill", "including prefill", "with ttft", "incl ttft", "including ttft"},
		{"prefill", "llm prefill", "prompt processing", "prompt eval", "prompt evaluation", "prompt process", "input processing"},
		{"decode", "llm decode", "token generation", "text generation", "token gen"},
		{"each", "per request", "per req", "per user", "per stream", "per session", "per client", "per seq", "per sequence", "per slot", "per agent", "per vu", "per connection", "per conversation",
			"/ request", "/ req", "/ prompt", "/ user", "/ stream", "/ session", "single stream", "single user", "single request", "per prompt", "per query", "per sample"},
		{"pertoken", "per token", "per tok", "/ token", "/ tok", "per output token"},
		{"wall", "wall clock"},
		{"total", "pp tg", "tot", "includes prefill tokens"},
		{"overall", "per batch"},
		{"offset", "from start", "since start"},
		{"alone", "target alone", "target only"},
		{"speculative", "speculative decoding", "spec decode", "spec decoding", "speculative decode"},
		{"chunked", "chunked prefill"},
	} {
		for _, phrase := range entry[1:] {
			// Words are joined by two spaces, so that neighbouring phrases each have their own.
			pairs = append(pairs, " "+strings.ReplaceAll(phrase, " ", "  ")+" ", " "+entry[0]+" ")
		}
	}
	return strings.NewReplacer(pairs...)
})

func joinPhrases(words []string) []string {
	return strings.Fields(phrases().Replace(" " + strings.Join(words, "  ") + " "))
}

var foreignTerms = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("首token延迟", " ttft ", "首Token延迟", " ttft ", "首 token 延迟", " ttft ", "首字延迟", " ttft ", "首字回复时间", " ttft ", "首字时间", " ttft ", "首token时间", " ttft ", "首Token时间", " ttft ", "每Token生成时间", " tpot ", "Token间延迟", " itl ",
		"成功率", " success rate ", "成功", " successful ", "失败", " failed ", "请求数", " requests ", "响应时间", " latency ", "最快", " min ", "最慢", " max ", "最小", " min ", "最大", " max ", "同比", " change ", "变化", " change ", "结论", " conclusion ", "首包延迟", " ttft ", "端到端", " e2e ",
		"延迟", " latency ", "时延", " latency ", "吞吐量", " throughput ", "吞吐", " throughput ", "并发级别", " concurrency ", "并发数", " concurrency ", "峰值", " peak ", "并发", " concurrency ",
		"平均", " mean ", "输入", " input ", "输出", " output ", "长度", " length ", "模型", " model ", "请求", " request ", "生成", " generation ",
		"速度", " speed ", "总体", " aggregate ", "总", " total ", "毫秒", " ms ", "秒", " s ", "中位数", " median ", "中位", " median ", "差", " diff ", "提升", " gain ", "改善", " gain ", "持续时间", " duration ",
		"目标", " target ", "理论", " theoretical ", "이론", " theoretical ", "평균", " mean ", "레이턴시", " latency ", "지연", " latency ", "처리량", " throughput ", "모델", " model ", "增量", " delta ", "说明", " remark ", "說明", " remark ", "备注", " remark ",
		"耗时", " time ", "预填充", " prefill ", "解码", " decode ", "单流", " per stream ", "聚合", " aggregate ", "指标", " metric ", "数值", " value ")
})

// InEnglish puts the few terms that Chinese and Korean reports use for their columns into the words that are known here.
func InEnglish(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= '一' }) {
		return name
	}
	return foreignTerms().Replace(name)
}

// BothLengths is the label of a length that the input and the output share.
const BothLengths = "input_output_length"

// LabelOf returns the label or context key that a name stands for. It knows more names than a tool's added column is trusted with.
func LabelOf(name string) reading.Target {
	name = InEnglish(name)
	if to := reading.RecogniseLabel(name); to.Kind != reading.ToNothing {
		return to
	}
	words := slices.DeleteFunc(syntax.WordsOf(strings.Replace(strings.Replace(name, "token_len", "len", 1), "Token Len", "Len", 1)), func(word string) bool {
		return IsOneOf(word, " num number n of no level count target requested offered configured max maximum ")
	})
	asked := len(words) < len(syntax.WordsOf(name)) && syntax.ContainsAny(strings.ToLower(name), "target", "requested", "offered", "configured", "max")
	label := ""
	switch phrase := strings.Join(words, " "); {
	case len(words) > 1 && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), "imum"), "max"):
		return reading.Target{} // a statistic follows what it is of, and a cap comes before
	case IsOneOf(strings.ReplaceAll(phrase, " ", "_"), " concurrency concurrent concurrent_users concurrent_requests concurrent_reqs concurrent_sessions "+
		"concurrent_streams concurrent_clients users user clients streams sessions virtual_users simultaneous_users simultaneous_requests concurrent_connections parallel_requests concurrency_c ") &&
		(phrase != "user" || strings.Contains(strings.ToLower(name), "count")):
		label = schema.Concurrency
	case phrase == "arrival rate rps" || phrase == "request rate qps" || (asked && IsOneOf(strings.TrimPrefix(phrase, "rate "), " qps rps rate ") && !strings.Contains(strings.ToLower(name), "max")):
		label = schema.Rate
	case len(words) == 2 && words[1] == "depth" && IsOneOf(words[0], " prefix context ctx kv prompt "):
		label = schema.Depth
	case phrase == "device model" || phrase == "chip":
		label = schema.Hardware
	case phrase == "models" || phrase == "model" && asked || phrase == "model info name":
		label = schema.Model
	case phrase == "input output length" || phrase == "input output len" || phrase == "input / output length":
		label = BothLengths
	case len(words) == 2 && IsOneOf(words[0], inputWords) && (IsOneOf(words[1], " len length ") || asked && words[1] == "tokens"), phrase == "prompt size tokens", phrase == "prompt length tokens":
		label = schema.InputTokens
	case len(words) == 2 && IsOneOf(words[0], outputWords) && (IsOneOf(words[1], " len length ") || asked && words[1] == "tokens"):
		label = schema.OutputTokens
	default:
		return reading.Target{}
	}
	return reading.Target{Kind: reading.ToLabel, Name: label}
}

// QuantityOf knows the counts and times that go with metrics. It takes a name's words without its unit and statistic.
func QuantityOf(words []string) string {
	if slices.Equal(words, []string{"prompt", "eval", "count"}) {
		return reading.InputLength
	}
	if counted := EndingOf(words).Count(); counted != "" {
		return counted
	}
	phrase := strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return IsOneOf(word, countWords) }), " ")
	switch phrase {
	case "requests", "total requests", "total jobs", "total queries", "total rows", "prompts", "total prompts", "reqs", "queries", "requests / round", "requests per round":
		return reading.Requests
	case "reps", "repeats", "rounds", "runs", "repetitions", "trials":
		return reading.Executions
	case "input sequence length", "input len", "input length":
		return reading.InputLength
	case "tokens", "output sequence length", "output len", "output length", "tokens per request":
		return reading.OutputLength
	case "start", "start time", "start timestamp", "started", "started at", "launch time", "send time", "sent at", "start ts", "send ts", "t start", "t send", "request start":
		return reading.StartTime
	case "end", "end time", "end timestamp", "finish time", "finished at", "end ts", "done ts", "t end", "request end":
		return reading.EndTime
	}
	return tokenCountOf(strings.Fields(strings.TrimSuffix(phrase, " per request")))
}

// tokenCountOf knows "prompt tokens", "tokens generated" and "output_tokens_total".
func tokenCountOf(words []string) string {
	isTotal := slices.Contains(words, "total")
	side := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return IsOneOf(word, " total tokens token tok ") })
	switch {
	case len(side) != 1 || !AnyIsOneOf(words, " tokens token tok "):
		return ""
	case IsOneOf(side[0], inputWords) && isTotal:
		return reading.TotalInput
	case IsOneOf(side[0], inputWords):
		return reading.InputLength
	case IsOneOf(side[0], outputWords) && isTotal:
		return reading.TotalOutput
	case IsOneOf(side[0], outputWords):
		return reading.OutputLength
	}
	return ""
}

// countOf knows the names in which "count" or "n" is more than a filler.
func countOf(phrase string) string {
	switch phrase {
	case "request count", "of req", "n req", "num req":
		return reading.Requests
	case "n prompt", "prompt n":
		return reading.InputLength
	case "n gen", "eval count", "predicted n":
		return reading.OutputLength
	}
	return ""
}

// NamesOutcome reports whether a name that is no metric's is still of something measured.
func NamesOutcome(name string) bool {
	words := syntax.WordsOf(name)
	return (AnyIsOneOf(words, outcomeWords) || slices.ContainsFunc(words, func(word string) bool { return syntax.StatisticOf(word) != "" && word != "max" })) &&
		!IsOneOf(words[len(words)-1], " mode policy profile ") && !syntax.ContainsAny(strings.Join(words, " "), "gpu memory util", "mem util", "mem fraction", "power limit", "power cap")
}

// NamesSetting knows how the options of servers and clients are usually named.
func NamesSetting(name string) bool {
	if NamesOutcome(name) || syntax.LooksMeasured(strings.ReplaceAll(strings.ToLower(name), "tokens", "")) {
		return false
	}
	words := syntax.WordsOf(name)
	isCap := slices.Contains(words, "max") && AnyIsOneOf(words, " tokens requests steps ") || slices.Contains(words, "num") && slices.Contains(words, "steps")
	return isCap || AnyIsOneOf(words, settingWords) || slices.Equal(words, []string{"load", "level"}) || (len(words) == 1 && IsOneOf(words[0], " temperature k window draft level "))
}

// NamesOtherQuantity reports whether a name is surely of something other than a speed or a latency.
func NamesOtherQuantity(name string) bool {
	return AnyIsOneOf(syntax.WordsOf(name), OtherFigureWords+otherQuantityWords) && !syntax.NamesMetric(name)
}

// NamesSwitch is for what only says yes or no.
func NamesSwitch(name string) bool {
	return NamesSetting(name) || AnyIsOneOf(syntax.WordsOf(name), switchWords)
}

// IsUnmeasured tells "Speedup", "Δ (ms)", "GPU (projected)" and "c32_minus_c16" from a set-up such as "target model only".
func IsUnmeasured(name string) bool {
	words := slices.DeleteFunc(syntax.WordsOf(InEnglish(name)), func(word string) bool { return IsOneOf(word, neutralWords+"ms s % ") })
	marks := lists.Where(words, func(word string) bool { return IsOneOf(word, UnmeasuredWords) })
	// "Target throughput" is a wish, whatever else it says.
	if len(words) > 1 && IsOneOf(words[0], " target goal ") {
		if m := Parse(name); m.Dimension() != "" || m.Subject != "" {
			return true
		}
	}
	if slices.Contains(words, "gap") && len(Parse(name).Rest) < 2 {
		return true
	}
	// Set-ups have names such as "estimated-scheduling".
	isHyphenated := strings.Contains(name, "-") && !strings.Contains(name, " ")
	mayBeSetting := !AnyIsOneOf(words, " vs over from minus ") && (isHyphenated || AnyIsOneOf(marks, " target ratio change gain delta diff slo sla threshold "))
	return len(marks) > 0 && (len(marks) == len(words) || !mayBeSetting && !IsSentence(name))
}

// NamesForecast knows headings such as "Expected impact" and "Costs (projected)". Any other word may be of something measured.
func NamesForecast(heading string) bool {
	_, remark, _ := strings.Cut(heading, " (")
	words := slices.DeleteFunc(syntax.WordsOf(InEnglish(heading)), syntax.IsPlain)
	isOfGains := len(words) == 2 && IsOneOf(words[1], " impact improvement improvements gain gains speedup speedups performance ")
	return IsForecast(strings.TrimSuffix(remark, ")")) || isOfGains && IsForecast(words[0])
}

// IsForecast knows the single words that say of figures that they were worked out.
func IsForecast(word string) bool {
	return IsOneOf(strings.ToLower(word), " expected projected estimated est est. predicted theoretical interpolated extrapolated simulated assumed planned hypothetical ")
}

// IsSentence tells prose from a name, whose words have digits, capitals and hyphens.
func IsSentence(text string) bool {
	const fewestWords = 5
	isWord := func(word string) bool {
		return word != strings.ToUpper(word) && !strings.ContainsAny(word, "=-0123456789")
	}
	return lists.Count(strings.Fields(text), isWord) >= fewestWords
}

// IsSummary reports whether a row's name says that it sums up the others.
func IsSummary(name string) bool {
	if name == "" || len(name) > 40 || syntax.IsDigit(name[0]) {
		return false
	}
	name, _, _ = strings.Cut(strings.ToLower(name), " (")
	return IsOneOf(strings.ReplaceAll(strings.TrimSuffix(name, ":"), " ", "_"),
		" total totals grand_total sum average averages avg mean median overall geomean aggregated std stddev std_dev ")
}

// HoldsSettings knows the keys, such as "config" and "load_params", under which a run's options are recorded.
func HoldsSettings(key string) bool {
	words := slices.DeleteFunc(syntax.WordsOf(key), func(word string) bool {
		return IsOneOf(word, " benchmark bench test run load client cli workload rate scenario sweep experiment ")
	})
	return len(words) == 1 && IsOneOf(words[0], " config configuration cfg settings params parameters args arguments options limits quota quotas ")
}

// IsRareName knows the names that stand for a figure only where its usual name is missing.
func IsRareName(phrase string) bool {
	return syntax.ContainsAny(phrase, "first chunk", "first byte", "first response", "initial lat", "ttlt", "last token", "token gap", "token interval", "per min")
}

// NamesOtherPart knows the keys whose "model" or "backend" is not that of the server which was timed.
func NamesOtherPart(key string) bool {
	return AnyIsOneOf(syntax.WordsOf(key), " tokenizer judge grader draft drafter embedding embedder reranker retriever perplexity accuracy quality ")
}
