package ingest

import (
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// llamaBatchedBench is llama-batched-bench's table, and its JSONL.
var llamaBatchedBench = format{
	name: "llama-batched-bench", tool: "llama-batched-bench",
	claims: func(record *node) bool {
		return record.has("PP", "TG") && (record.has("B", "S_TG t/s") || record.has("pl", "speed_tg"))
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
	read: func(r *reader, d *draft, _ *node) {
		// Both rates are sums over the sequences, unless these share one prompt.
		if sequences, _ := d.labels.Number(schema.Concurrency); sequences > 1 {
			d.scale(schema.DecodeTPS+".mean", 1/sequences)
			if d.labels["is_pp_shared"] != "1" {
				d.scale(schema.PrefillTPS+".mean", 1/sequences)
			}
		}
		d.setLabel(schema.Engine, llamaCpp)
		r.add(d)
	},
	after: dropLlamaDefaults,
}
