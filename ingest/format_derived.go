package ingest

// derivedView is a file that a tool writes beside its result. Its records look
// like results, but are only slices or copies of one, and are no repeats.
var derivedView = format{
	name: "derived",
	claims: func(record *node) bool {
		return record.get("timeslices").item(0) != nil || // AIPerf
			(record.has("benchmark") && record.get("metric").has("benchmark_values")) // vLLM's *.pytorch.json
	},
	read: func(r *reader, _ *draft, _ *node) {
		r.refusal = errorAt(0, "%w: it is derived from a result that its tool saved separately", ErrNoResult)
	},
}
