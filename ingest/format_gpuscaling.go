package ingest

import "github.com/tokgate/tokgate/schema"

// gpuScaling measures several models on one GPU and more. Its overview blocks are derived, and are no points.
var gpuScaling = format{
	name: "gpu-scaling",
	claims: func(record *node) bool {
		model := record.get("models").item(0)
		return model.has("startMetric") || model.get("points").item(0).has("active_gpus")
	},
	fields: fields{
		{"name", "context title"},
		{"published", "context time"},
		{"hardware", "label hardware"},
		{"method.generatedTokens", "label output_tokens"},
		{"method.contextTokens", "context context_window"},
		{"method.durationPerPointSeconds", "context seconds_per_point"},
		{"method.workerArchitecture", "context method"},
		{"models", "(the models)"},
		{"models.name", "label model"},
		{"models.ollamaTag", "(label engine)"},
		{"models.thinkingMode", "label thinking"},
		{"models.startMetric", "(the definition of ttft_ms)"},
		{"models.rounds", "executions"},
		{"models.points", "(the points)"},
		{"points.active_gpus", "label gpus"},
		{"points.concurrency", "label concurrency"},
		{"points.*_start_seconds", "ttft_ms s"},
		{"points.*_#_token_duration_seconds", "e2e_ms s"},
		{"points.aggregate_output_tokens_per_second", "output_tps"},
		{"points.completed_requests", "succeeded"},
		{"points.failed_requests", "failed"},
	},
	read: func(r *reader, study *draft, record *node) {
		r.each(study, record.get("models"), func(model *draft, record *node) {
			if record.has("ollamaTag") {
				model.setLabel(schema.Engine, "Ollama")
			}
			if record.get("startMetric").String() == "visible_response_start" {
				model.define(schema.TTFT, schema.FirstAnswerToken)
			}
			r.each(model, record.get("points"), func(d *draft, _ *node) { r.add(d) })
		})
	},
}
