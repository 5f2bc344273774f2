package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

const vllmTool, sglangTool = "vllm bench serve", "sglang.bench_serving"

// servingFields are common to vLLM's client and to SGLang's, which descends from it.
var servingFields = reading.Fields{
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
	{"spec_decode_acceptance_rate", "draft_acceptance %"},
	{"input_lens", "(the requests)"},
	{"output_lens", "(the requests)"},
	{"ttfts", "(the requests)"},
	{"itls", "(the requests)"},
	{"latencies", "(the requests)"},
	{"start_times", "(the requests)"},
	{"errors", "(the requests)"},
}

// vllmJSON is what vllm bench serve saves: once, appended, or with --save-detailed.
var vllmJSON = reading.Format{
	Name: "vllm-json", Tool: vllmTool, RunEach: true, CountsAsLoad: true,
	Claims: func(record *syntax.Node) bool {
		return record.IsJSON() && (record.Has("tokenizer_id", "request_throughput") || (record.Has("completed") &&
			record.HasAny("output_throughput", "total_output_tokens") && record.HasAny("request_throughput", "tokenizer_id")))
	},
	Inherits: servingFields,
	Fields: reading.Fields{
		{"date", "context time"},
		{"model_id", "label model"},
		{"tokenizer_id", "context tokenizer"},
		{"backend", "label backend"},
		{"endpoint_type", "context endpoint"},
		{"label", "label label"},
		{"burstiness", "context burstiness"},
		{"ramp_up_strategy", "label ramp_up"}, {"ramp_up_start_rps", "label ramp_up_from"}, {"ramp_up_end_rps", "label ramp_up_to"},
	},
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		if burstiness := record.Get("burstiness"); burstiness.Number() != 1 && d.Labels[schema.Rate] != "" {
			d.SetLabel("burstiness", schema.Fold(burstiness.String()))
		}
		// vLLM writes --metadata between these two fields. If a program has sorted the keys, any text may be metadata.
		from, to := record.Index("num_prompts"), record.Index("request_rate")
		sorted := record.Index("completed") < from
		swept := record.Index("run_number") // vllm bench sweep appends it, and then the settings that it varied
		labelExtras(r, d, record, func(i int) bool {
			if !sorted && swept >= 0 && i > swept {
				return true
			}
			return record.Members[i].Kind == syntax.Text && (sorted || (from >= 0 && from < i && i < to))
		})
		readServing(r, d, record)
	},
}

func readServing(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
	if d.Labels[schema.Concurrency] == "" && record.Has("request_rate") {
		d.SetLabel(schema.Concurrency, schema.Unlimited)
	}
	if record.Has("ttfts", "output_lens") {
		readDetailed(r, d, record)
	}
	readUnitless(r, d, record)
	readPercentileLists(r, d, record)
	noteUnplaced(r, d, record)
	r.Add(d)
}

// readPercentileLists is for a script that has saved the client's metrics as it holds them in memory.
func readPercentileLists(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
	for i := range record.Members {
		list := &record.Members[i]
		tails := syntax.Node{Kind: syntax.Object, Line: record.Line, Members: list.Percentiles()}
		for j := range tails.Members {
			tails.Members[j].Key += strings.TrimPrefix(list.Key, "percentiles")
		}
		if len(tails.Members) > 0 {
			r.FillIn(d, &tails, "")
		}
	}
}

// readUnitless reads the latencies from which a script has taken the "_ms", if their unit can be proved.
func readUnitless(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
	if hasFamily(d, schema.TTFT) {
		return
	}
	typical := func(name string) float64 {
		return cmp.Or(record.Get("mean_"+name), record.Get("median_"+name)).Number()
	}
	latency := typical("e2el")
	if latency == 0 && typical("tpot") > 0 {
		latency = typical("ttft") + typical("tpot")*d.Value(reading.TotalOutput)/max(d.Value(reading.Succeeded), 1)
	}
	unit := unitOfLatency(d, latency)
	if unit == "" {
		return
	}
	latencies := syntax.Node{Kind: syntax.Object, Line: record.Line}
	for _, field := range record.Members {
		if field.Kind == syntax.Number && !r.Format.Knows(field.Key) && r.Format.Knows(field.Key+"_ms") {
			latencies.Members = append(latencies.Members, cell(field.Key+"_ms", field.Text+" "+unit, field.Line))
		}
	}
	r.FillIn(d, &latencies, "")
}

// unitOfLatency uses that, in a closed loop, users ≈ requests a second × latency. It is "" if no unit fits.
func unitOfLatency(d *reading.Draft, latency float64) string {
	users, _ := d.Labels.Number(schema.Concurrency)
	if users == 0 || d.Labels[schema.Rate] != "" {
		return ""
	}
	const fewestBusy, mostBusy = 0.1, 2.0 // shares of the users; wide, yet far narrower than the step between units
	for unit, seconds := range map[string]float64{"s": 1, "ms": 1e-3} {
		busy := d.Value(schema.RequestRPS) * latency * seconds / users
		if busy >= fewestBusy && busy <= mostBusy {
			return unit
		}
	}
	return ""
}

// readDetailed keeps the requests, and adds the statistics that the summary lacks.
func readDetailed(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
	ttfts, outputs, inputs := record.Get("ttfts").Numbers(), record.Get("output_lens").Numbers(), record.Get("input_lens").Numbers()
	latencies, starts, gaps := record.Get("latencies").Numbers(), record.Get("start_times").Numbers(), record.Get("itls")
	if len(outputs) != len(ttfts) {
		r.Fail(record.Get("ttfts").Line, "ttfts has %d values and output_lens %d", len(ttfts), len(outputs))
		return
	}
	var streaming []float64
	if len(latencies) != len(ttfts) && len(gaps.Items()) == len(ttfts) {
		streaming = gaps.Sums()
	}
	first := 0.0
	if started := slices.DeleteFunc(slices.Clone(starts), func(start float64) bool { return start == 0 }); len(started) > 0 {
		first = slices.Min(started)
	}
	failures := record.Get("errors")
	d.Requests = make([]schema.Request, len(ttfts))
	for i, ttft := range ttfts {
		request := &d.Requests[i]
		request.Start = max(At(starts, i)-first, 0)
		if strings.TrimSpace(failures.Item(i).String()) != "" || (ttft == 0 && outputs[i] <= 1) { // an empty reply may count as one token
			request.Error = "error"
			continue
		}
		latency := At(latencies, i)
		if streaming != nil {
			// For a while in 2024, the first gap was the time to first token itself.
			latency = streaming[i]
			if gaps.Item(i).First() != ttft {
				latency += ttft
			}
		}
		request.TTFT, request.E2E, request.InputTokens, request.OutputTokens = ttft*1000, latency*1000, reading.Whole(At(inputs, i)), reading.Whole(outputs[i])
	}
	summary := schema.Summarize(d.Requests, 0)
	switch {
	case summary.Succeeded < reading.Whole(d.Value(reading.Succeeded)) && len(ttfts) == reading.Whole(d.Value(reading.Requests)) && d.Value(schema.TTFT+".mean") > 0:
		// In 2024, a request that got no token counted as completed, and its zeros went into the statistics.
		d.Drop(schema.TTFT)
		d.Drop(schema.E2E)
		d.Scale(schema.RequestRPS, float64(summary.Succeeded)/d.Value(reading.Succeeded))
		d.Drop(schema.InputTPS)
		d.Drop(schema.TotalTPS)
		d.Set(reading.Succeeded, float64(summary.Succeeded))
		d.Set(reading.Failed, float64(summary.Failed))
		d.Set(reading.TotalInput, summary.InputTokens)
		d.Adopt(&summary)
	case summary.Succeeded != reading.Whole(d.Value(reading.Succeeded)):
		d.Requests = nil // cut short, or not all failures are marked
	case summary.OutputTokens > 0:
		d.Adopt(&summary)
	}
}
