package ingest

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

// servingBlocks finds the block that the clients of vLLM and SGLang print at the end.
var servingBlocks = blockSyntax{
	opens: func(line string, inBlock bool) (string, bool) {
		if strings.Contains(line, "==") && containsAny(strings.ToLower(line), "serving benchmark result", "multi-turn benchmark result") {
			return "", true
		}
		if inBlock || !containsAny(line, "ful req", "ful Req", "FUL REQ") {
			return "", false
		}
		label, _, _ := splitPair(line)
		return line, strings.EqualFold(label, "Successful requests")
	},
	closes: func(line string) bool { return strings.HasSuffix(line, "==========") },
}

var servingConsoleFields = fields{
	{"Backend", "label engine"},
	{"Traffic request rate", "label rate"},
	{"Request rate configured (RPS)", "label rate"},
	{"Maximum request concurrency", "label concurrency"},
	{"Max request concurrency", "label concurrency"},
	{"Max reqeuest concurrency", "label concurrency"}, //nolint:misspell // as SGLang printed it for months
	{"Successful requests", "succeeded"},
	{"Failed requests", "failed"},
	{"Benchmark duration (s)", "duration s"},
	{"Total input tokens", "total_input_tokens"},
	{"Total generated tokens", "total_output_tokens"},
	{"Request throughput (req/s)", "request_rps"},
	{"Request goodput (req/s)", "goodput_rps"},
	{"Input token throughput (tok/s)", "input_tps"},
	{"Output token throughput (tok/s)", "output_tps"},
	{"Total token throughput (tok/s)", "total_tps"},
	{"Total throughput (tok/s)", "total_tps"},
	{"* TTFT (ms)", "ttft_ms ms"},
	{"* TPOT (ms)", "tpot_ms ms"},
	{"* ITL (ms)", "itl_ms ms"},
	{"* E2EL (ms)", "e2e_ms ms"},
	{"* E2E Latency (ms)", "e2e_ms ms"},
	{"* Latency (s)", "e2e_ms s"},
}

var vllmConsole = format{
	name: "vllm-console", tool: vllmTool, runEach: true, countsAsLoad: true,
	blocks: &servingBlocks,
	claims: func(block *node) bool { return !isSGLangBlock(block) },
	fields: servingConsoleFields,
	read:   readServingBlock,
}

var sglangConsole = format{
	name: "sglang-console", tool: sglangTool, runEach: true, countsAsLoad: true,
	blocks: &servingBlocks,
	claims: isSGLangBlock,
	fields: servingConsoleFields,
	read:   readServingBlock,
}

func isSGLangBlock(block *node) bool {
	return block.hasAny("Backend", "Total generated tokens (retokenized)")
}

func readServingBlock(r *reader, d *draft, record *node) {
	if d.block.cutOff && !endsWhole(record) {
		r.fail(record.line, "%w: the block of results that begins here does not end", errCutOff)
	}
	if !d.hasMetrics() && !d.block.cutOff {
		return // a banner that prose quotes
	}
	if above := d.block.preamble; len(above) > 0 && strings.Contains(above[len(above)-1], " samples) --") {
		return // one turn's share of the result above it
	}
	if record.has("Conversations completed/total") {
		d.setLabel(schema.Concurrency, record.get("Concurrency").String())
	}
	if record.has("Backend") {
		d.nameSGLangEngine()
	}
	// A client that prints a rate or a count of failures would have printed a cap too.
	uncapped := record.hasAny("Traffic request rate", "Request rate configured (RPS)", "Failed requests")
	for _, line := range d.block.preamble {
		if _, arguments, ok := strings.Cut(line, "Namespace("); ok {
			d.setLabel(schema.Model, pythonArgument(arguments, "model"))
			if prompts := finite(pythonArgument(arguments, "num_prompts")); prompts > 0 && d.value(succeeded) <= prompts {
				d.set(requests, prompts)
			}
		}
	}
	for _, setting := range [][2]string{{"Traffic request rate", schema.Rate}, {"Maximum request concurrency", schema.Concurrency}} {
		for _, line := range slices.Backward(d.block.preamble) {
			if label, value, _ := splitPair(line); label == setting[0] && d.labels[setting[1]] == "" {
				r.put(d, target{kind: toLabel, name: setting[1]}, &node{text: value, kind: textNode, line: record.line}, "")
				uncapped = true
				break
			}
		}
	}
	if uncapped && d.labels[schema.Concurrency] == "" {
		d.setLabel(schema.Concurrency, schema.Unlimited)
	}
	r.add(d)
}

// endsWhole accepts a block that was copied without its closing rule.
func endsWhole(record *node) bool {
	last := record.item(max(len(record.kids)-1, 0))
	_, decimals, _ := strings.Cut(last.String(), ".")
	return len(decimals) == 2 && slices.Contains([]string{"p99 itl (ms)", "p99 e2el (ms)", "max itl (ms)"}, strings.ToLower(last.key))
}

// pythonArgument finds name='value' in the arguments that a client echoes.
func pythonArgument(arguments, name string) string {
	_, rest, _ := strings.Cut(", "+arguments, ", "+name+"=")
	value, _, _ := strings.Cut(rest, ", ")
	if value = strings.Trim(value, `'")`); value != "None" {
		return value
	}
	return ""
}
