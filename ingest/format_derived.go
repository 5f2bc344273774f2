package ingest

// derivedView is what a tool writes beside its result. Its records look like
// results, but are only slices or copies of one, and are no repeats.
var derivedView = format{
	name: "derived",
	claims: func(record *node) bool {
		return record.get("timeslices").item(0) != nil || // AIPerf
			(record.has("benchmark") && record.get("metric").has("benchmark_values")) || // vLLM's *.pytorch.json
			(record.has("load_summary") && record.get("successes").has("rate")) || // inference-perf's view of Prometheus
			(!record.isJSON() && isGuideLLMView(record))
	},
	read: func(r *reader, _ *draft, _ *node) {
		r.refusal = errorAt(0, "%w: it is derived from a result that its tool saves separately, as JSON", ErrNoResult)
	},
}

// isGuideLLMView knows GuideLLM's console tables and its CSV, which round or leave out the load.
func isGuideLLMView(header *node) bool {
	return header.has("Benchmark", "Request Latency", "TTFT", "") || header.has("Benchmark", "Per Second", "Concurrency") ||
		header.has("Run ID", "Run Index", "Profile", "Strategy")
}
