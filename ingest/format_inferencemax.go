package ingest

import (
	"cmp"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// inferenceMAX is the aggregated JSON of InferenceMAX and InferenceX. Its times are seconds, though no key says so.
var inferenceMAX = format{
	name: "inferencemax", tool: "InferenceMAX", runEach: true,
	claims: func(record *node) bool {
		return record.has("conc") && cmp.Or(record.get("metrics"), record).has("tput_per_gpu")
	},
	fields: fields{
		{"hw", "label hardware"}, {"hardware", "label hardware"}, {"device", "label hardware"},
		{"model", "label model"},
		{"framework", "label engine"},
		{"image", "label engine_version"},
		{"precision", "label precision"},
		{"conc", "label concurrency"},
		{"isl", "label input_tokens"},
		{"osl", "label output_tokens"},
		{"tp", "label gpus"},
		{"pp", "label pp"}, {"pcp_size", "label pcp_size"}, {"dcp_size", "label dcp_size"},
		{"ep", "label ep"},
		{"mtp", "label mtp"},
		{"spec_decoding", "label spec_decoding"}, {"spec_method", "label spec_decoding"},
		{"date", "context time"},
		{"dp_attention", "label dp_attention"},
		{"disagg", "label disagg"},
		{"prefill_tp", "label prefill_tp"}, {"prefill_ep", "label prefill_ep"}, {"prefill_num_workers", "label prefill_workers"},
		{"decode_tp", "label decode_tp"}, {"decode_ep", "label decode_ep"}, {"decode_num_workers", "label decode_workers"},
		{"prefill_pp", "label prefill_pp"}, {"decode_pp", "label decode_pp"},
		{"prefill_hw", "label prefill_hardware"}, {"decode_hw", "label decode_hardware"},
		{"prefill_dp_attention", "label prefill_dp_attention"}, {"decode_dp_attention", "label decode_dp_attention"},
		{"num_prefill_gpu", "(label gpus)"}, {"num_decode_gpu", "(label gpus)"},
		{"tput_per_gpu", "total_tps"},
		{"output_tput_per_gpu", "output_tps"},
		{"*_ttft", "ttft_ms s"},
		{"*_tpot", "tpot_ms s"},
		{"*_itl", "itl_ms s"},
		{"*_e2el", "e2e_ms s"},
	},
	read: func(r *reader, d *draft, record *node) {
		if metrics := record.get("metrics"); metrics != nil {
			d = r.fill(d, metrics, "")
		}
		// The pool of runners for one engine is named like "b200-trt".
		d.setLabel(schema.Hardware, strings.TrimSuffix(d.labels[schema.Hardware], "-"+d.labels[schema.Engine]))
		gpus, _ := d.labels.Number(schema.GPUs)
		gpus *= max(record.get("pp").number(), 1) * max(record.get("pcp_size").number(), 1)
		decoding := gpus
		// Where prefill and decoding have GPUs of their own, output is stated per decoding GPU, unless that has its own key.
		if own, prefilling := record.get("num_decode_gpu").number(), record.get("num_prefill_gpu").number(); own+prefilling > 0 {
			if gpus = max(own, prefilling); record.get("disagg").isTrue() || record.get("is_multinode").isTrue() {
				gpus = own + prefilling
			}
			if decoding = cmp.Or(own, gpus); record.has("output_tput_per_decode_gpu") {
				decoding = gpus
			}
		}
		if gpus <= 0 {
			r.fail(record.line, "throughput is per GPU, but tp does not give the number of GPUs")
		}
		d.setLabel(schema.GPUs, formatNumber(gpus))
		d.scale(schema.TotalTPS, gpus)
		d.scale(schema.OutputTPS, decoding)
		// Without this, a record with no such key would match those with one.
		if d.labels["spec_decoding"] == "" && !record.has("mtp") {
			d.setLabel("mtp", "off")
		}
		r.add(d)
	},
	after: func(drafts []*draft) {
		for _, d := range drafts {
			if d.labels["mtp"] != "off" && d.labels["mtp"] != "" {
				return
			}
		}
		for _, d := range drafts {
			delete(d.labels, "mtp")
		}
	},
}
