package ingest

// vllmThroughput is the JSON of vllm bench throughput, whose tokens per second count the input too.
var vllmThroughput = format{
	name: "vllm-throughput", tool: "vllm bench throughput", runEach: true, countsAsLoad: true,
	claims: func(record *node) bool {
		return record.isJSON() && record.has("elapsed_time", "num_requests", "total_num_tokens", "tokens_per_second")
	},
	fields: fields{
		{"elapsed_time", "duration s"},
		{"num_requests", "succeeded"},
		{"requests_per_second", "request_rps"},
		{"tokens_per_second", "total_tps"},
	},
	read: func(r *reader, d *draft, record *node) {
		r.labelExtras(d, record, nil)
		r.add(d)
	},
}
