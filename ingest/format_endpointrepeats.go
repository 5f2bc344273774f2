package ingest

import "github.com/tokgate/tokgate/schema"

// endpointRepeats sends one request several times in a row, and reads the server's own figures too.
var endpointRepeats = format{
	name: "endpoint-repeats",
	claims: func(record *node) bool {
		return record.has("records", "output_tokens_requested") || record.get("records").item(0).has("tok_s_out_client_e2e")
	},
	fields: fields{
		{"created_at_unix", "context time"},
		{"base_url", "context url"},
		{"model", "label model"},
		{"tokenizer", "context tokenizer"},
		{"server_model_record.owned_by", "(label engine)"},
		{"server_model_record.root", "context weights"},
		{"server_model_record.max_model_len", "context context_window"},
		{"prompt_kind", "context prompt_kind"},
		{"mode", "context mode"},
		{"seed", "context seed"},
		{"measurement_notes", "context method"},
		{"prompt_tokens_requested", "label input_tokens"},
		{"output_tokens_requested", "label output_tokens"},
		{"records", "(the repeats)"},
		{"records.prompt_tokens_client", "total_input_tokens"},
		{"records.output_tokens_client", "total_output_tokens"},
		{"records.elapsed_s_client", "e2e_ms.mean s"},
		{"records.ttft_ms_client", "ttft_ms.mean ms"},
		{"records.tok_s_out_client_after_first_chunk_corrected", "decode_tps.mean"},
		{"records.tok_s_out_client_e2e", "output_tps"},
		{"records.tok_s_total_client", "total_tps"},
		{"records.tok_s_prefill_lower_bound_from_ttft", "prefill_tps.mean"},
		{"records.ttft_ms_vllm_metrics", "server_ttft_ms.mean ms"},
		{"records.e2e_ms_vllm_metrics", "server_e2e_ms.mean ms"},
		{"peak_vram_mib_observed.#", "(gpu_memory_mib)"},
		{"records.vram_mib_after.#", "(gpu_memory_mib)"},
	},
	read: func(r *reader, run *draft, top *node) {
		run.setLabel(schema.Concurrency, "1")
		run.setLabel(schema.Engine, engineName(top.get("server_model_record", "owned_by").String()))
		for name, usual := range map[string]string{"mode": "stream", "prompt_kind": "text"} {
			if value := run.context[name]; value != usual {
				run.setLabel(name, value)
			}
		}
		observed := top.get("peak_vram_mib_observed").sum()
		r.each(run, top.get("records"), func(d *draft, record *node) {
			const decode = schema.DecodeTPS + ".mean"
			d.set(succeeded, 1)
			d.set(duration, d.value(schema.E2E+".mean"))
			// Older files count the first chunk's token, which came before the clock started.
			if rate, tokens := record.get("tok_s_out_client_after_first_chunk").number(), d.value(totalOutput); !d.has(decode) && rate > 0 && tokens > 1 {
				d.set(decode, rate*(tokens-1)/tokens)
			}
			if d.has(schema.PrefillTPS + ".mean") {
				d.define(schema.PrefillTPS, "input tokens over the time to first token, so a lower bound")
			}
			if peak := max(observed, record.get("vram_mib_after").sum()); peak > 0 {
				d.set(schema.GPUMemory, peak)
			}
			r.add(d)
		})
	},
}
