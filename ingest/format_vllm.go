package ingest

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

const vllmTool, sglangTool = "vllm bench serve", "sglang.bench_serving"

// servingFields are common to vLLM's client and to SGLang's, which descends from it.
var servingFields = fields{
	{"request_rate", "label rate"},
	{"max_concurrency", "label concurrency"},
	{"duration", "duration s"},
	{"completed", "succeeded"},
	{"failed", "failed"},
	{"num_prompts", "requests"},
	{"total_input_tokens", "total_input_tokens"},
	{"total_output_tokens", "total_output_tokens"},
	{"request_throughput", "request_rps"},
	{"request_goodput", "goodput_rps"},
	{"input_throughput", "input_tps"},
	{"output_throughput", "output_tps"},
	{"total_token_throughput", "total_tps"},
	{"total_throughput", "total_tps"},
	{"*_ttft_ms", "ttft_ms ms"},
	{"*_tpot_ms", "tpot_ms ms"},
	{"*_itl_ms", "itl_ms ms"},
	{"*_e2el_ms", "e2e_ms ms"},
	{"*_e2e_latency_ms", "e2e_ms ms"},
	{"input_lens", "(the requests)"},
	{"output_lens", "(the requests)"},
	{"ttfts", "(the requests)"},
	{"itls", "(the requests)"},
	{"latencies", "(the requests)"},
	{"start_times", "(the requests)"},
	{"errors", "(the requests)"},
}

// vllmJSON is what vllm bench serve saves: once, appended, or with --save-detailed.
var vllmJSON = format{
	name: "vllm-json", tool: vllmTool, runEach: true, countsAsLoad: true,
	claims: func(record *node) bool {
		return record.isJSON() && (record.has("tokenizer_id", "request_throughput") || (record.has("completed") &&
			record.hasAny("output_throughput", "total_output_tokens") && record.hasAny("request_throughput", "tokenizer_id")))
	},
	inherits: servingFields,
	fields: fields{
		{"date", "context time"},
		{"model_id", "label model"},
		{"tokenizer_id", "context tokenizer"},
		{"backend", "label backend"},
		{"endpoint_type", "context endpoint"},
		{"label", "label label"},
		{"burstiness", "context burstiness"},
		{"ramp_up_strategy", "label ramp_up"}, {"ramp_up_start_rps", "label ramp_up_from"}, {"ramp_up_end_rps", "label ramp_up_to"},
	},
	read: func(r *reader, d *draft, record *node) {
		if burstiness := record.get("burstiness"); burstiness.number() != 1 && d.labels[schema.Rate] != "" {
			d.setLabel("burstiness", schema.Fold(burstiness.String()))
		}
		// vLLM writes --metadata between these two fields. If a program has sorted the keys, any text may be metadata.
		from, to := record.index("num_prompts"), record.index("request_rate")
		sorted := record.index("completed") < from
		swept := record.index("run_number") // vllm bench sweep appends it, and then the settings that it varied
		r.labelExtras(d, record, func(i int) bool {
			if !sorted && swept >= 0 && i > swept {
				return true
			}
			return record.kids[i].kind == textNode && (sorted || (from >= 0 && from < i && i < to))
		})
		readServing(r, d, record)
	},
}

func readServing(r *reader, d *draft, record *node) {
	if d.labels[schema.Concurrency] == "" && record.has("request_rate") {
		d.setLabel(schema.Concurrency, schema.Unlimited)
	}
	if record.has("ttfts", "output_lens") {
		readDetailed(r, d, record)
	}
	r.add(d)
}

// readDetailed keeps the requests, and adds the statistics that the summary lacks.
func readDetailed(r *reader, d *draft, record *node) {
	ttfts, outputs, inputs := record.get("ttfts").numbers(), record.get("output_lens").numbers(), record.get("input_lens").numbers()
	latencies, starts, gaps := record.get("latencies").numbers(), record.get("start_times").numbers(), record.get("itls")
	if len(outputs) != len(ttfts) {
		r.fail(record.get("ttfts").line, "ttfts has %d values and output_lens %d", len(ttfts), len(outputs))
		return
	}
	var streaming []float64
	if len(latencies) != len(ttfts) && len(gaps.items()) == len(ttfts) {
		streaming = gaps.sums()
	}
	first := 0.0
	if started := slices.DeleteFunc(slices.Clone(starts), func(start float64) bool { return start == 0 }); len(started) > 0 {
		first = slices.Min(started)
	}
	failures := record.get("errors")
	d.requests = make([]schema.Request, len(ttfts))
	for i, ttft := range ttfts {
		request := &d.requests[i]
		request.Start = max(at(starts, i)-first, 0)
		if strings.TrimSpace(failures.item(i).String()) != "" || (ttft == 0 && outputs[i] <= 1) { // an empty reply may count as one token
			request.Error = "error"
			continue
		}
		latency := at(latencies, i)
		if streaming != nil {
			// For a while in 2024, the first gap was the time to first token itself.
			if latency = streaming[i]; gaps.item(i).first() != ttft {
				latency += ttft
			}
		}
		request.TTFT, request.E2E, request.InputTokens, request.OutputTokens = ttft*1000, latency*1000, whole(at(inputs, i)), whole(outputs[i])
	}
	summary := schema.Summarize(d.requests, 0)
	switch {
	case summary.Succeeded < whole(d.value(succeeded)) && len(ttfts) == whole(d.value(requests)) && d.value(schema.TTFT+".mean") > 0:
		// In 2024, a request that got no token counted as completed, and its zeros went into the statistics.
		d.drop(schema.TTFT)
		d.drop(schema.E2E)
		d.scale(schema.RequestRPS, float64(summary.Succeeded)/d.value(succeeded))
		d.drop(schema.InputTPS)
		d.drop(schema.TotalTPS)
		d.set(succeeded, float64(summary.Succeeded))
		d.set(failed, float64(summary.Failed))
		d.set(totalInput, summary.InputTokens)
		d.adopt(&summary)
	case summary.Succeeded != whole(d.value(succeeded)):
		d.requests = nil // cut short, or not all failures are marked
	case summary.OutputTokens > 0:
		d.adopt(&summary)
	}
}
