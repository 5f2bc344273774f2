package ingest

import (
	"cmp"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// sglangJSON is what sglang.bench_serving appends to its output file.
var sglangJSON = format{
	name: "sglang-json", tool: sglangTool, runEach: true, countsAsLoad: true,
	claims: func(record *node) bool {
		return record.isJSON() && record.has("output_throughput") &&
			record.hasAny("total_output_tokens_retokenized", "mean_e2e_latency_ms", "median_e2e_latency_ms") && record.hasAny("backend", "completed")
	},
	inherits: servingFields,
	// The lengths asked for are left out: they are written for any dataset, and the real mean may be half.
	fields: fields{
		{"backend", "label engine"},
		{"tag", "context title"},
		{"dataset_name", "label dataset"},
		{"server_info.model_path", "label model"},
		{"server_info.version", "label engine_version"},
		{"server_info.tp_size", "label tp"},
		{"server_info.quantization", "label quantization"},
		{"concurrency", "ignore"}, // a measured average
	},
	read: func(r *reader, d *draft, record *node) {
		d.nameSGLangEngine()
		d.noteName("tag", record.get("tag").String())
		for _, field := range record.get("server_info").items() {
			if field.isScalar() && field.text != "false" && isSGLangSetting(field.key) {
				d.noteSetting(field.key, field.text)
			}
		}
		readServing(r, d, record)
	},
}

// isSGLangSetting picks what people tune from the server's hundreds of fields, of which some change with every start.
func isSGLangSetting(name string) bool {
	switch name {
	case "dp_size", "ep_size", "pp_size", "page_size", "chunked_prefill_size", "max_prefill_tokens", "max_running_requests", "context_length",
		"mem_fraction_static", "schedule_policy", "schedule_conservativeness", "dtype", "kv_cache_dtype", "cuda_graph_max_bs", "disaggregation_mode":
		return true
	}
	first, _, _ := strings.Cut(name, "_")
	return first == "enable" || first == "disable" || first == "speculative" || strings.HasSuffix(name, "_backend")
}

// nameSGLangEngine reads the engine from a backend such as "sglang-oai-chat".
func (d *draft) nameSGLangEngine() {
	engine, api, _ := strings.Cut(d.labels[schema.Engine], "-")
	d.setLabel(schema.Engine, cmp.Or(engineName(engine), engine))
	d.setLabel("api", api)
}
