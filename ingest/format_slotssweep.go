package ingest

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// slotsSweep has a record for each wave of simultaneous requests.
var slotsSweep = format{
	name: "slots-sweep",
	claims: func(record *node) bool {
		return record.has("aggregate_tps", "concurrency", "wall_s", "total_gen_tokens")
	},
	fields: fields{
		{"run", "(labels engine, model and hardware)"},
		{"slots", "label slots"},
		{"concurrency", "label concurrency"},
		{"wall_s", "duration s"},
		{"total_gen_tokens", "total_output_tokens"},
		{"aggregate_tps", "output_tps"},
		{"per_req_decode_tps", "decode_tps"},
		{"prefill_tps", "prefill_tps"},
		{"*_latency_s", "e2e_ms s"},
	},
	read: func(r *reader, d *draft, record *node) {
		d.labelFromRunName(record.get("run").String())
		r.labelExtras(d, record, nil)
		prefill := record.get("prefill_tps").numbers()
		for i, rate := range record.get("per_req_decode_tps").numbers() {
			d.requests = append(d.requests, schema.Request{DecodeTPS: rate, PrefillTPS: at(prefill, i)})
		}
		if d.set(succeeded, float64(len(d.requests))); len(d.requests) == 0 {
			d.set(succeeded, record.get("concurrency").number())
		}
		r.add(d)
	},
}

// at is 0 past the end.
func at(values []float64, i int) float64 {
	if i < len(values) {
		return values[i]
	}
	return 0
}

// labelFromRunName reads "bench-ollama-qwen3-4b-gpu": what is neither an engine nor a kind of processor is the model.
func (d *draft) labelFromRunName(name string) {
	for _, engine := range []string{"llama-server", "llama-cpp", "trt-llm"} {
		name = strings.ReplaceAll(name, engine, lettersOf(engine))
	}
	var model []string
	for i, word := range strings.Split(name, "-") {
		switch lower := strings.ToLower(word); {
		case i == 0 && (lower == "bench" || lower == "benchmark"):
		case lower == "gpu" || lower == "cpu" || lower == "npu" || lower == "igpu" || lower == "tpu":
			d.setLabel(schema.Hardware, lower)
		case engineName(word) != "" && d.labels[schema.Engine] == "":
			d.setLabel(schema.Engine, engineName(word))
		default:
			model = append(model, word)
		}
	}
	d.setLabel(schema.Model, strings.Join(model, "-"))
}

// engineName returns a known engine's name as its makers spell it, or "".
func engineName(word string) string {
	word = lettersOf(word)
	for _, name := range []string{"vLLM", "SGLang", "Ollama", "llama-server", "llama.cpp", "llamafile", "TGI", "TRT-LLM", "LMDeploy",
		"LM Studio", "MLX", "KoboldCpp", "ExLlamaV2"} {
		if len(word) <= len(name) && strings.EqualFold(lettersOf(name), word) {
			return name
		}
	}
	return ""
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return r
	}, name)
}
