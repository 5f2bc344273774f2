package ingest

import "github.com/tokgate/tokgate/schema"

// runtimeCells has a cell for each engine, input length and concurrency.
var runtimeCells = format{
	name: "runtime-cells",
	claims: func(record *node) bool {
		cell := record.get("cells").item(0)
		return cell.has("runtime") && cell.hasAny("output_tokens_per_second", "input_tokens_min")
	},
	fields: fields{
		{"gpu", "label hardware"},
		{"model", "label model"},
		{"model_revision", "context model_revision"},
		{"precision", "label precision"},
		{"classification", "context classification"},
		{"study_facts.compatibility", "context method"},
		{"cells", "(the points)"},
		{"cells.runtime", "label engine"},
		{"cells.runtime_version", "label engine_version"},
		{"cells.input_tokens_min", "label input_tokens"},
		{"cells.concurrency", "label concurrency"},
		{"cells.output_tokens_per_second", "output_tps"},
		{"cells.successful_output_tokens", "total_output_tokens"},
		{"cells.successful_requests", "succeeded"},
		{"cells.failed_requests", "failed"},
		{"cells.client_ttft_ms.*", "ttft_ms ms"},
		{"cells.client_tpot_ms.*", "tpot_ms ms"},
		{"cells.client_e2e_ms.*", "e2e_ms ms"},
		{"cells.client_itl_ms.*", "itl_ms ms"},
		{"cells.client_itl_ms.count", "(the number of gaps)"},
	},
	read: func(r *reader, study *draft, record *node) {
		r.each(study, record.get("cells"), func(d *draft, cell *node) {
			for i := range d.figures {
				if d.figures[i].family() == schema.ITL {
					d.figures[i].count = whole(cell.get("client_itl_ms", "count").number())
				}
			}
			r.add(d)
		})
	},
}
