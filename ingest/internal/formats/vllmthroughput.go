package formats

import (
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

// vllmThroughput is the JSON of vllm bench throughput, whose tokens per second count the input too.
var vllmThroughput = reading.Format{
	Name: "vllm-throughput", Tool: "vllm bench throughput", RunEach: true, CountsAsLoad: true,
	Claims: func(record *syntax.Node) bool {
		return record.IsJSON() && record.Has("elapsed_time", "num_requests", "total_num_tokens", "tokens_per_second")
	},
	Fields: reading.Fields{
		{"elapsed_time", "duration s"},
		{"num_requests", "succeeded"},
		{"requests_per_second", "request_rps"},
		{"tokens_per_second", "total_tps"},
	},
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		labelExtras(r, d, record, nil)
		r.Add(d)
	},
}

// vllmLatency is the JSON of vllm bench latency: the seconds that one batch took, each time that it was run.
var vllmLatency = reading.Format{
	Name: "vllm-latency", Tool: "vllm bench latency", RunEach: true,
	Claims: func(record *syntax.Node) bool {
		return record.Has("avg_latency", "latencies") && record.Get("percentiles").Has("10", "50", "99")
	},
	Fields: reading.Fields{{"avg_latency", "e2e_ms.mean s"}, {"latencies", "e2e_ms s"}},
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		r.Put(d, reading.FigureTarget(schema.E2E+".p99", "s"), record.Get("percentiles", "99"), "")
		vllmThroughput.Read(r, d, record)
	},
}
