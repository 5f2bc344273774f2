package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/internal/wording"
)

// FormatValue gives a metric's value with its unit: "527.3 tok/s", "12.2 s", "0.5%".
func (c Catalogue) FormatValue(name string, value float64) string {
	metric, _ := c.Lookup(name)
	switch {
	case metric.Unit == UnitShare:
		return wording.Percent(value)
	case metric.Unit == UnitMilliseconds && math.Abs(value) >= 10_000:
		return wording.Number(value/1000) + " s"
	}
	return strings.TrimSpace(wording.Number(value) + " " + metric.Unit)
}

// FormatValue is Catalogue.FormatValue for the built-in metrics alone.
func FormatValue(name string, value float64) string { return Catalogue{}.FormatValue(name, value) }

// UnnamedModel begins the label of a model that its source gives only a number. That tells
// one model from another, but is no name to put in a title.
const UnnamedModel = "menu entry "

// FormatChange gives a relative change with its sign: "+9.0%", "−1.2%".
func FormatChange(change float64) string {
	digits := strconv.FormatFloat(math.Abs(100*change), 'f', 1, 64)
	if change >= 10 {
		digits = wording.Number(100 * change)
	}
	switch {
	case digits == "0.0":
		return "0.0%"
	case change < 0:
		return "−" + digits + "%"
	}
	return "+" + digits + "%"
}

// Describe gives labels as they read in a sentence: "vLLM, 4 GPUs, 2,048 tokens in, 16 users".
func (l Labels) Describe() string { return l.DescribeBy(l.Names()) }

// DescribeBy words the named labels alone, as they read beside the rest.
func (l Labels) DescribeBy(names []string) string {
	var parts []string
	for _, name := range l.Names() {
		if impliedByRate := name == Concurrency && l[name] == Unlimited && l[Rate] != ""; !impliedByRate && slices.Contains(names, name) {
			parts = append(parts, l.DescribeValue(name, l[name]))
		}
	}
	return strings.Join(parts, ", ")
}

// DescribeValue words a value of one label as it would read beside these: a rate of conversations is in sessions.
func (l Labels) DescribeValue(name, value string) string {
	words := describeLabel(name, value)
	if turns, _ := l.Number(Turns); name == Rate && (turns > 1 || l[Workload] != "") {
		return strings.Replace(words, "req/s", "sessions/s", 1)
	}
	return words
}

func describeLabel(name, value string) string {
	switch name {
	case Model, Engine, Hardware, Side:
		return ProperName(name, value)
	case Workload:
		return value + " workload"
	case Arrival:
		return value + " arrivals"
	case Verbatim:
		return "prompts sent verbatim"
	}
	number, isNumber := ParseNumber(value)
	if noun := countedNoun(name); isNumber && noun != "" && number == math.Trunc(number) && math.Abs(number) < math.MaxInt32 {
		return wording.Count(int(number), noun)
	}
	if amount := describeAmount(value); amount != "" && unitOfLabel(name) != "" {
		return amount + unitOfLabel(name)
	}
	return strings.ReplaceAll(name, "_", " ") + " " + ProperName(name, value)
}

// describeAmount gives "2,048", "about 2,048" or "100 to 500", or "" for what is no amount.
func describeAmount(value string) string {
	from, to, isRange := strings.Cut(value, "..")
	number, ok := ParseNumber(from)
	switch end, hasEnd := ParseNumber(to); {
	case !ok || isRange != hasEnd:
		return ""
	case isRange:
		return wording.Number(number) + " to " + wording.Number(end)
	case IsMeasured(value):
		return "about " + wording.Number(number)
	case IsCap(value):
		return "at most " + wording.Number(number)
	}
	return wording.Number(number)
}

func unitOfLabel(label string) string {
	switch label {
	case Rate:
		return " req/s"
	case InputTokens:
		return " tokens in"
	case OutputTokens:
		return " tokens out"
	case SharedPrefix:
		return " tokens shared"
	case ContextLimit:
		return "-token context"
	case TraceSpeed:
		return "× speed"
	case TraceSeconds:
		return " s replayed"
	case ThinkTime:
		return " s pauses"
	case MaxIdle:
		return " s idle at most"
	}
	return ""
}

func countedNoun(label string) string {
	switch label {
	case GPUs:
		return "GPU"
	case Slots:
		return "slot"
	case Concurrency:
		return "user"
	case Requests:
		return "request"
	case Turns:
		return "turn"
	}
	return ""
}

// ProperName spells a label's value as its makers do, where that is known: "TensorRT-LLM" for trt, "B200" for b200.
func ProperName(label, value string) string {
	switch {
	case value == "true":
		return "on"
	case value == "false":
		return "off"
	case label == Model && strings.HasPrefix(value, UnnamedModel):
		return "unnamed model " + strings.TrimPrefix(value, UnnamedModel)
	case label == Engine:
		return engineName(value)
	case label == Hardware && (value == "cpu" || value == "gpu" || isCode(value, "a", "b", "gb", "gh", "h", "l", "mi", "t", "v")):
		return strings.ToUpper(value)
	case label == "precision" && isCode(value, "bf", "fp", "int", "mxfp", "nvfp"):
		return strings.ToUpper(value)
	}
	return value
}

func engineName(value string) string {
	if value == "trt" || value == "trtllm" || value == "trt-llm" || value == "tensorrt_llm" {
		return "TensorRT-LLM"
	}
	for _, name := range [...]string{"vLLM", "SGLang", "TensorRT-LLM", "Ollama", "TGI", "LMDeploy", "MLX", "Dynamo", "NIM"} {
		if strings.EqualFold(name, value) {
			return name
		}
	}
	return value
}

// isCode reports whether a value is one of the prefixes, a number, and at most one letter more.
func isCode(value string, prefixes ...string) bool {
	at := strings.IndexAny(value, "0123456789")
	return at > 0 && slices.Contains(prefixes, value[:at]) && len(strings.TrimLeft(value[at:], "0123456789")) <= 1
}
