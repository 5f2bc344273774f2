package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// phraseOf gives a name's words with a space between them.
func phraseOf(name string) string { return strings.Join(wordsOf(name), " ") }

// recogniseLabel returns the label or context key that a name commonly stands for, if any.
func recogniseLabel(name string) target {
	label := ""
	switch phraseOf(name) {
	case "concurrency", "conc", "users", "num users", "concurrent users", "concurrent requests", "concurrent", "clients", "num clients",
		"max concurrency", "concurrency level", "num concurrent requests", "maximum request concurrency", "parallel requests", "vus",
		"of max concurrency", "concur", "number of concurrency", "streams", "max request concurrency", "concurrent level", "n users", "n concurrent":
		label = schema.Concurrency
	case "rate", "request rate", "req rate", "request rate req / s", "request rate rps", "target qps", "target rps", "arrival rate":
		label = schema.Rate
	case "input len", "input length", "prompt len", "prompt length", "isl", "random input len", "ctx", "input size", "prompt size":
		label = schema.InputTokens
	case "output len", "output length", "osl", "random output len", "max tokens", "max new tokens", "gen len", "output size":
		label = schema.OutputTokens
	case "depth", "n depth":
		label = schema.Depth
	case "model", "model name", "model id":
		label = schema.Model
	case "engine", "runtime", "framework", "inference engine":
		label = schema.Engine
	case "version", "engine version", "runtime version", "framework version":
		label = schema.EngineVersion
	case "hardware", "hw", "gpu", "gpu name", "gpu type", "gpu model", "accelerator", "system":
		label = schema.Hardware
	case "gpus", "num gpus", "n gpus", "gpu count", "active gpus":
		label = schema.GPUs
	case "slots", "parallel slots", "num slots":
		label = schema.Slots
	case "tp", "tp size", "tensor parallel", "tensor parallel size":
		label = "tp"
	case "backend", "precision", "dtype", "quant", "quantization", "dataset", "batch", "batch size", "block", "max num seqs",
		"max num batched tokens", "max model len", "variant", "scenario":
		label = labelName(name)
	case "date", "timestamp", "datetime", "created at", "test time":
		return target{kind: toContext, name: schema.ContextTime}
	case "host", "hostname":
		return target{kind: toContext, name: schema.ContextHost}
	case "commit", "git commit", "git sha", "sha":
		return target{kind: toContext, name: schema.ContextCommit}
	case "branch":
		return target{kind: toContext, name: schema.ContextBranch}
	default:
		return target{}
	}
	return target{kind: toLabel, name: label}
}

// isIncidental reports whether a name is of something that differs between repeats, or that must not be kept.
func isIncidental(name string) bool {
	words := wordsOf(name)
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "id", "uuid", "idx", "index", "unnamed", "seed", "date", "time", "timestamp", "at", "pid", "port", "job", "pod",
			"host", "hostname", "ip", "url", "uri", "endpoint", "path", "dir", "file", "filename", "log", "source", "link",
			"note", "notes", "comment", "comments", "description", "remarks", "status", "verdict", "result", "winner", "vs", "reason", "unit",
			"question", "text", "response", "answer", "completion", "output", "content", "message", "messages", "preview", "error",
			"key", "apikey", "secret", "password", "auth", "authorization", "credential", "header", "headers", "cookie",
			"command", "cmd", "user", "email", "ok", "met", "passed", "timeouts", "retries", "limited":
			return true
		case "prompt", "token":
			return !slices.Contains([]string{"type", "kind", "category", "mode", "set", "len", "budget"}, words[len(words)-1])
		case "run", "rep", "repeat", "trial", "round", "iteration", "iter", "attempt", "sample":
			return !slices.Contains(words, "per")
		case "no", "num", "n":
			return len(words) == 1
		}
		return false
	})
}

// looksLikeSetting knows how the options of servers are usually named.
func looksLikeSetting(name string) bool {
	words := wordsOf(name)
	return len(words) > 1 && (slices.Contains([]string{"max", "num", "n", "enable", "disable", "use"}, words[0]) ||
		slices.Contains([]string{"size", "layers", "threads", "replicas"}, words[len(words)-1])) &&
		!containsAny(strings.ToLower(name), "mem", "ram", "power", "temp", "util", "latenc", "running", "waiting", "concurrent", "per_s")
}

// recogniseQuantity knows the counts and times that go with metrics.
func recogniseQuantity(phrase string) string {
	switch phrase {
	case "succeeded", "completed", "successful requests", "completed requests", "successes", "successful", "success count", "ok requests",
		"successful req", "n ok", "completed count", "succeed requests", "success requests", "ok reqs":
		return succeeded
	case "failed", "failed requests", "errors", "failures", "error count", "num errors", "failed count", "error requests", "errored requests", "errored":
		return failed
	case "requests", "num requests", "n requests", "total requests", "request count", "num prompts", "prompts", "of req", "total prompts":
		return requests
	case "reps", "repeats", "rounds", "runs", "repetitions", "trials":
		return executions
	case "input tokens", "prompt tokens", "tokens in", "in tokens", "n prompt", "num input tokens", "num prompt tokens", "prompt eval count":
		return inputLength
	case "output tokens", "completion tokens", "generated tokens", "generation tokens", "gen tokens", "tokens out", "out tokens",
		"tokens generated", "n gen", "num output tokens", "eval count":
		return outputLength
	case "total input tokens", "total prompt tokens":
		return totalInput
	case "total output tokens", "total generated tokens", "total gen tokens", "total completion tokens", "total tokens generated":
		return totalOutput
	case "duration", "benchmark duration", "wall", "wall time", "wall clock", "elapsed", "elapsed time", "total time":
		return duration
	case "start", "start time", "started", "started at", "launch time", "send time", "sent at":
		return startTime
	case "end", "end time", "finish time", "finished at":
		return endTime
	case "generation time", "decode time":
		return decodeTime
	}
	return ""
}

// recogniseFigure reads a name such as "Mean TTFT (ms)", "p95_ttft_s" or "tok/s".
// The target's unit is empty unless the name states or implies it.
func recogniseFigure(name string) target {
	if metric, ok := schema.Lookup(strings.ToLower(name)); ok {
		return figureTarget(strings.ToLower(name), strings.TrimPrefix(metric.Unit, "tokens"))
	}
	words, unit := cutUnit(wordsOf(name))
	statistic := ""
	words = slices.DeleteFunc(words, func(word string) bool {
		if statistic == "" {
			if statistic = statisticOf(word); statistic != "" {
				return true
			}
		}
		return slices.Contains([]string{"client", "overall", "percentile", "percentiles", "quantiles", "value", "measured", "actual"}, word)
	})
	if len(words) > 1 && words[len(words)-1] == "in" && unit != "" {
		words = words[:len(words)-1]
	}
	phrase := strings.Join(words, " ")
	family := recogniseFamily(phrase)
	if family == "" {
		family, unit = recogniseRate(words, unit)
	}
	if family == "" && (statistic == "" || statistic == "mean") {
		family = recogniseQuantity(phrase)
	}
	if unit == "%" && (family == failed || phrase == "error") {
		family = schema.ErrorRate
	} else if unit == "%" && (family == succeeded || phrase == "success") {
		family = successRate
	}
	metric, _ := schema.Lookup(family)
	switch {
	case family == schema.GPUMemory && statistic == "max":
	case statistic == deviation || (!metric.Distribution && statistic != "" && statistic != "mean"):
		return target{}
	case metric.Distribution && statistic != "":
		family += "." + statistic
	}
	to := figureTarget(family, unit)
	if u, _ := lookupUnit(unit); to.dimension == "" || (unit != "" && !u.measures(to.dimension)) {
		return target{}
	}
	return to
}

// cutUnit takes the words of a unit out of a name.
func cutUnit(words []string) (rest []string, unit string) {
	isSecond := func(i int) bool { return i < len(words) && slices.Contains([]string{"s", "sec", "second"}, words[i]) }
	for i, word := range words {
		length := 0
		if i+2 < len(words) && (words[i+1] == "/" || words[i+1] == "per") && isSecond(i+2) {
			length = 3
		} else if isSecond(i+1) && word != "token" && word != "t" && word != "request" {
			length = 2
		}
		switch {
		case length > 0 && slices.Contains([]string{"tok", "toks", "token", "tokens", "t", "tk"}, word):
			return slices.Delete(words, i, i+length), schema.UnitTokensPerSecond
		case length > 0 && slices.Contains([]string{"req", "reqs", "request", "requests"}, word):
			return slices.Delete(words, i, i+length), schema.UnitRequestsPerSecond
		}
	}
	for i, word := range slices.Backward(words) {
		if u, ok := lookupUnit(word); ok && u.dimension != tally && word != "min" {
			if i > 0 && (words[i-1] == "/" || words[i-1] == "per") && isSecond(i) {
				return slices.Delete(words, i-1, i+1), perSecond
			}
			if len(words) == i+3 && words[i+1] == "/" && strings.HasPrefix(words[i+2], "tok") {
				return words[:i], word
			}
			return slices.Delete(words, i, i+1), word
		}
	}
	return words, ""
}

func recogniseFamily(phrase string) string {
	switch phrase {
	case "ttft", "time to first token", "first token", "first token latency", "time to first token ttft":
		return schema.TTFT
	case "tpot", "time per output token", "time per output token tpot":
		return schema.TPOT
	case "itl", "inter token latency", "intertoken latency", "inter token latency itl", "tbt", "time between tokens":
		return schema.ITL
	case "latency", "lat", "e2e", "e2el", "e2e latency", "end to end latency", "end to end", "request latency", "req latency", "total latency", "response time":
		return schema.E2E
	case "error rate", "err rate", "failure rate", "fail rate":
		return schema.ErrorRate
	case "success rate":
		return successRate
	case "vram", "peak vram", "vram peak", "vram used", "gpu memory", "peak gpu memory", "gpu mem":
		return schema.GPUMemory
	case "gpu power":
		return schema.GPUPower
	}
	return ""
}

// recogniseRate leaves the unit of a bare "throughput" open: it may be tokens or requests.
func recogniseRate(words []string, unit string) (family, impliedUnit string) {
	u, _ := lookupUnit(unit)
	isRate := u.dimension == schema.UnitTokensPerSecond || u.dimension == schema.UnitRequestsPerSecond
	named := slices.Contains(words, "throughput") || slices.Contains(words, "tput")
	ofTokens := u.dimension == schema.UnitTokensPerSecond || slices.Contains(words, "token") || slices.Contains(words, "tokens")
	phrase := strings.Join(slices.Compact(slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.Contains([]string{"throughput", "tput", "speed", "rate", "token", "tokens", "per", "/", "aggregate", "agg", "system"}, word)
	})), " ")
	switch {
	case phrase == "goodput" || phrase == "request goodput":
		return schema.GoodputRPS, unit
	case !isRate && !named:
		return "", unit
	case u.dimension == schema.UnitRequestsPerSecond && (phrase == "" || phrase == "achieved"), !ofTokens && (phrase == "request" || phrase == "req"):
		return schema.RequestRPS, cmp.Or(unit, schema.UnitRequestsPerSecond)
	case phrase == "" && !ofTokens:
		return schema.OutputTPS, ""
	}
	switch phrase {
	case "", "output", "out", "completion", "generated":
		family = schema.OutputTPS
	case "total":
		family = schema.TotalTPS
	case "input":
		family = schema.InputTPS
	case "gen", "generation":
		if family = schema.DecodeTPS; named || slices.Contains(words, "aggregate") {
			family = schema.OutputTPS
		}
	case "decode", "decoding", "tg", "eval", "request decode", "req decode", "decode request", "decode user", "interactivity", "interactivity user":
		family = schema.DecodeTPS
	case "prefill", "pp", "prompt", "prompt eval", "prompt processing":
		family = schema.PrefillTPS
	case "request", "req", "user", "stream", "output user", "output request", "request output", "user output", "single stream":
		family = schema.RequestTPS
	default:
		return "", unit
	}
	return family, cmp.Or(unit, schema.UnitTokensPerSecond)
}
