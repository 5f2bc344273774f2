package ingest

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// llamaBatchedBench is llama-batched-bench's table, and its JSONL. llama-sweep-bench's table lacks the batch size.
var llamaBatchedBench = format{
	name: "llama-batched-bench", tool: "llama-batched-bench",
	claims: func(record *node) bool {
		return record.has("PP", "TG") && ((record.has("S_TG t/s") && record.hasAny("B", "N_KV")) || record.has("pl", "speed_tg"))
	},
	inherits: llamaSettings,
	fields: fields{
		{"PP", "label input_tokens"},
		{"TG", "label output_tokens"},
		{"B", "label concurrency"}, {"pl", "label concurrency"},
		{"is_pp_shared", "label is_pp_shared"}, {"is_tg_separate", "label is_tg_separate"},
		{"S_PP t/s", "prefill_tps.mean"}, {"speed_pp", "prefill_tps.mean"},
		{"S_TG t/s", "decode_tps.mean"}, {"speed_tg", "decode_tps.mean"},
		{"S t/s", "total_tps"}, {"speed", "total_tps"},
		{"T_PP s", "ttft_ms.mean s"}, {"t_pp", "ttft_ms.mean s"},
		{"T s", "e2e_ms.mean s"}, {"t", "e2e_ms.mean s"},
	},
	around: func(r *reader, base *draft, g *group) {
		if g.table == nil {
			return
		}
		labelLlamaBuild(r, base, g)
		settings := node{kind: objectNode, line: g.table.line}
		for setting := range strings.SplitSeq(r.doc.nearest(g.table.line, -1, "n_kv_max = "), ", ") {
			if name, value, ok := strings.Cut(setting, " = "); ok {
				settings.kids = append(settings.kids, node{key: name, text: value, kind: textNode, line: g.table.line})
			}
		}
		*base = *r.fill(base, &settings, "")
	},
	read: func(r *reader, d *draft, record *node) {
		if !record.hasAny("B", "pl") {
			r.put(d, target{kind: toLabel, name: schema.Depth}, record.get("N_KV"), "")
		}
		// Both rates are sums over the sequences, unless these share one prompt.
		if sequences, _ := d.labels.Number(schema.Concurrency); sequences > 1 {
			d.scale(schema.DecodeTPS+".mean", 1/sequences)
			// A table that was copied without its settings still shows how many tokens were read.
			prompt, _ := d.labels.Number(schema.InputTokens)
			read := d.value(schema.PrefillTPS+".mean") * d.value(schema.TTFT+".mean") / 1000
			if shared, stated := d.labels.Number("is_pp_shared"); shared != 1 && (stated || read == 0 || read > 1.25*prompt) {
				d.scale(schema.PrefillTPS+".mean", 1/sequences)
			}
		}
		d.setLabel(schema.Engine, llamaCpp)
		r.add(d)
	},
	after: dropLlamaDefaults,
}
