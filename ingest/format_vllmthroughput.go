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

// vllmLatency is the JSON of vllm bench latency: the seconds that one batch took, each time that it was run.
var vllmLatency = format{
	name: "vllm-latency", tool: "vllm bench latency", runEach: true,
	claims: func(record *node) bool {
		return record.has("avg_latency", "latencies") && record.get("percentiles").has("10", "50", "99")
	},
	fields: fields{{"latencies", "e2e_ms s"}},
	read:   vllmThroughput.read,
}
