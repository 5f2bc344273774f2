package lexicon

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tokgate/tokgate/schema"
)

// A trait is one way in which names tell set-ups apart. Its pattern matches a word, and captures what stays the same in every spelling.
type trait struct {
	labels  []string
	pattern *regexp.Regexp
}

var traits = sync.OnceValue(func() []trait {
	of := func(pattern string, labels ...string) trait {
		return trait{labels, regexp.MustCompile(`^(?:` + pattern + `)$`)}
	}
	return []trait{
		of(`((?:tiny)?llama|qwen|mi[sx]tral|phi|gemma|deepseek|gpt|glm|falcon|granite|olmo|nemotron|minimax|kimi|smollm)[\d.]*`, schema.Model),
		of(`([\d.]+b)`, schema.Model),
		of(`(b?fp?16|fp32|(?:nv|mx)?fp[48]|int[48]|awq|gptq|i?q\d|exl\d)`, schema.Model, "quant", "quantization", "precision", "dtype"),
		of(`(vllm|sglang|ollama|tgi|trt|mlx|openvino|llamacpp|transformers|lmdeploy)`, schema.Engine, "backend"),
		of(`(vulkan|rocm|hip|cuda|metal|sycl|amdvlk|radv)`, "backend"),
		of(`(?:rtx)?([2-5]0[5-9]0|[ahbv][12]00|a10g|l40s?|mi\d{2,3}|gb10)x?`, schema.Hardware),
		of(`tp(\d+)`, "tp"),
	}
})

// spellings brings to one word what a trait's pattern looks for.
var spellings = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("llama.cpp", "llamacpp", "llama-server", "llamacpp", "llama-bench", "llamacpp", "tensorrt", "trt", "bfloat16", "bf16", "float16", "fp16", "float32", "fp32",
		"tp=", "tp", "single-gpu", "tp1", "single gpu", "tp1")
})

func (t trait) in(text string) (found []string) {
	for word := range strings.FieldsFuncSeq(spellings().Replace(strings.ToLower(text)), func(r rune) bool { return r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if match := t.pattern.FindStringSubmatch(strings.Trim(word, ".")); match != nil {
			found = append(found, match[1])
		}
	}
	return found
}

// NamesAnother reports whether one of some names is of another model, engine, precision or device than a label's value is.
func NamesAnother(label, value string, names []string) bool {
	if label == "tp" {
		value = label + value
	}
	for _, t := range traits() {
		if !slices.Contains(t.labels, label) {
			continue
		}
		stated := t.in(value)
		isOther := func(name string) bool {
			found := t.in(name)
			return len(found) > 0 && !slices.ContainsFunc(found, func(word string) bool { return slices.Contains(stated, word) })
		}
		if len(stated) > 0 && slices.ContainsFunc(names, isOther) {
			return true
		}
	}
	return false
}
