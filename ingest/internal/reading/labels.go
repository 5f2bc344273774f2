package reading

import (
	"slices"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// LongestLabel is the length past which text is prose, and no label.
const LongestLabel = 100

// RecogniseLabel returns the label or context key that a name commonly stands for, if any.
func RecogniseLabel(name string) Target {
	label := ""
	switch syntax.PhraseOf(name) {
	case "concurrency", "conc", "users", "num users", "concurrent users", "concurrent requests", "concurrent", "clients", "num clients",
		"max concurrency", "concurrency level", "num concurrent requests", "maximum request concurrency", "parallel requests", "vus",
		"of max concurrency", "concur", "number of concurrency", "streams", "max request concurrency", "concurrent level", "n users", "n concurrent":
		label = schema.Concurrency
	case "rate", "rate req / s", "request rate", "req rate", "request rate req / s", "request rate rps", "target qps", "target rps", "arrival rate":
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
		label = syntax.LabelName(name)
	case "date", "timestamp", "datetime", "created at", "test time":
		return Target{Kind: ToContext, Name: schema.ContextTime}
	case "host", "hostname":
		return Target{Kind: ToContext, Name: schema.ContextHost}
	case "commit", "git commit", "git sha", "sha":
		return Target{Kind: ToContext, Name: schema.ContextCommit}
	case "branch":
		return Target{Kind: ToContext, Name: schema.ContextBranch}
	default:
		return Target{}
	}
	return Target{Kind: ToLabel, Name: label}
}

// IsIncidental reports whether a name is of something that differs between repeats, or that must not be kept.
func IsIncidental(name string) bool {
	words := syntax.WordsOf(name)
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "id", "uuid", "idx", "index", "unnamed", "seed", "date", "time", "timestamp", "at", "pid", "port", "job", "pod",
			"host", "hostname", "address", "ip", "url", "uri", "endpoint", "path", "dir", "file", "filename", "log", "source", "link",
			"note", "notes", "comment", "comments", "description", "detail", "remarks", "status", "verdict", "result", "winner", "vs", "reason", "unit", "units",
			"question", "text", "response", "answer", "completion", "output", "content", "message", "messages", "preview", "error",
			"key", "apikey", "secret", "password", "auth", "authorization", "credential", "header", "headers", "cookie",
			"command", "cmd", "user", "email", "ok", "met", "passed", "timeouts", "retries", "limited":
			return true
		case "prompt", "token":
			return !slices.Contains([]string{"type", "kind", "category", "mode", "set", "len", "budget"}, words[len(words)-1])
		case "run", "rep", "repeat", "replicate", "trial", "round", "iteration", "iter", "attempt", "sample":
			return !slices.Contains(words, "per") && !slices.Contains([]string{"type", "kind", "mode"}, words[len(words)-1])
		case "no", "num", "n":
			return len(words) == 1
		}
		return false
	})
}

func recogniseStatement(name string) Target {
	if name == "platform" {
		return Target{Kind: ToContext, Name: name}
	}
	return RecogniseLabel(name)
}
