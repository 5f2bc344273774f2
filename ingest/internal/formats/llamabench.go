package formats

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/schema"
)

const llamaCpp = "llama.cpp"

// llamaSettings are labels under their long names and their short ones.
var llamaSettings = reading.Fields{
	{"backends", "label backend"}, {"backend", "label backend"},
	{"n_gpu_layers", "label gpu_layers"}, {"ngl", "label gpu_layers"},
	{"n_threads", "label threads"}, {"threads", "label threads"},
	{"flash_attn", "label flash_attn"}, {"fa", "label flash_attn"},
	{"use_mmap", "label mmap"}, {"mmap", "label mmap"},
	{"use_direct_io", "label direct_io"}, {"dio", "label direct_io"},
	{"split_mode", "label split_mode"}, {"sm", "label split_mode"},
	{"tensor_split", "label tensor_split"}, {"ts", "label tensor_split"},
	{"no_kv_offload", "label no_kv_offload"}, {"nkvo", "label no_kv_offload"},
	{"devices", "label devices"}, {"dev", "label devices"},
	{"tensor_buft_overrides", "label overrides"}, {"ot", "label overrides"},
	{"defrag_thold", "label defrag_thold"},
	{"no_host", "label no_host"}, {"n_batch", "label n_batch"}, {"n_ubatch", "label n_ubatch"}, {"type_k", "label type_k"}, {"type_v", "label type_v"},
}

// llamaDefaults are the settings that llama-bench itself leaves out of its tables.
var llamaDefaults = [][2]string{
	{"n_batch", "2048"}, {"n_ubatch", "512"}, {"cpu_mask", "0x0"}, {"cpu_strict", "0"}, {"poll", "50"}, {"type_k", "f16"}, {"type_v", "f16"},
	{"n_cpu_moe", "0"}, {"split_mode", "layer"}, {"main_gpu", "0"}, {"no_kv_offload", "0"}, {"devices", "auto"}, {"tensor_split", "0.00"},
	{"overrides", "none"}, {"mmap", "1"}, {"direct_io", "0"}, {"embeddings", "0"}, {"no_op_offload", "0"}, {"no_host", "0"},
	{"defrag_thold", "-1"}, {"fit_target", "0"}, {"fit_min_ctx", "0"}, {"is_pp_shared", "0"}, {"is_tg_separate", "0"},
}

// llamaBench is llama-bench's JSON, JSONL and CSV.
var llamaBench = reading.Format{
	Name: "llama-bench", Tool: "llama-bench",
	Claims:   func(record *syntax.Node) bool { return record.Has("avg_ts", "n_prompt", "n_gen") },
	Inherits: llamaSettings,
	Fields: reading.Fields{
		{"build_commit", "(label engine_version)"}, {"build_number", "(label engine_version)"},
		{"cpu_info", "context cpu"},
		{"gpu_info", "label hardware"},
		{"model_type", "label model"},
		{"model_filename", "(label model_file)"},
		{"model_size", "ignore"}, {"model_n_params", "ignore"}, {"avg_ns", "ignore"}, {"stddev_ns", "ignore"}, {"samples_ns", "ignore"},
		{"n_prompt", "label input_tokens"},
		{"n_gen", "label output_tokens"},
		{"n_depth", "label depth"},
		{"test", "ignore"},
		{"test_time", "context time"},
		{"avg_ts", "total_tps"}, // until the test is known
		{"stddev_ts", "(its deviation)"},
		{"samples_ts", "(the repeats)"},
	},
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		labelSettings(r, d, record)
		d.SetLabel("model_file", schema.PathName(record.Get("model_filename").String()))
		if record.Has("build_number", "build_commit") {
			d.SetLabel(schema.EngineVersion, record.Get("build_commit").String()+" ("+schema.Fold(syntax.PlainNumber(record.Get("build_number").String(), r.Mark))+")")
		}
		if d.Labels[schema.Hardware] == "" {
			d.SetLabel(schema.Hardware, d.Context["cpu"])
		}
		metric := NameLlamaTest(d, record.Get("test").String(), schema.TotalTPS)
		samples := record.Get("samples_ts").Numbers()
		if mean := d.Find(metric); len(samples) < 2 {
			if deviation, err := syntax.ParseFigure(record.Get("stddev_ts").String(), r.Mark); mean != nil && err == nil {
				mean.Deviation = deviation.Value
			}
			r.Add(d)
			return
		}
		for text := range record.Get("samples_ts").Texts() {
			sample := d.Clone()
			r.Put(sample, reading.FigureTarget(metric, ""), &syntax.Node{Text: text, Kind: syntax.Text, Line: record.Line}, "")
			r.Add(sample)
		}
	},
	After: dropLlamaDefaults,
}

// llamaBenchTable is llama-bench's Markdown, whose columns vary with its settings.
var llamaBenchTable = reading.Format{
	Name: "llama-bench-table", Tool: "llama-bench",
	Claims: func(header *syntax.Node) bool {
		// With a second column of that name, it is someone's comparison of two runs. With a latency, it is another tool's.
		rate := header.Index("t/s")
		return rate >= 0 && header.Has("test") && !header.Has("latency") && !slices.ContainsFunc(header.Members[rate+1:], func(column syntax.Node) bool { return column.Key == "t/s" })
	},
	Inherits: llamaSettings,
	Fields: reading.Fields{
		{"model", "label model"},
		{"size", "label model_size"},
		{"params", "ignore"},
		{"test", "(labels input_tokens, output_tokens and depth)"},
		{"t/s", "total_tps"},
	},
	Around: labelLlamaBuild,
	Read: func(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
		labelSettings(r, d, record)
		test := record.Get("test").String()
		if !LabelLlamaTest(d, test) {
			leaveOutTest(r, d, record.Line, test)
			return
		}
		NameLlamaTest(d, test, schema.TotalTPS)
		r.Add(d)
	},
	After: dropLlamaDefaults,
}

// leaveOutTest is for a row that names no test. Without a figure it is only a rule or a remark.
func leaveOutTest(r *reading.Reader, d *reading.Draft, line int32, test string) {
	kind := schema.PassedOver
	if d.HasMetrics() || d.Fault != "" {
		kind = schema.Unread
	}
	r.LeaveOut(kind, line, "the test %q is not like pp512, tg128 or tg128 @ d4096", syntax.Abridge(test, 40))
}

// inShort makes "tg256@d128" of "decode (256 tokens @ d128)".
var inShort = strings.NewReplacer("prefill (", "pp", "decode (", "tg", " tokens)", "", " tokens", "", ")", "", " d=", "@d", " d", "@d", " ", "")

// LabelLlamaTest takes the lengths from a test's name, if it is like "pp512+tg128 @ d4096". People write 2K for 2048.
func LabelLlamaTest(d *reading.Draft, test string) bool {
	lengths := schema.Labels{}
	for part := range strings.FieldsFuncSeq(inShort.Replace(strings.ToLower(test)), func(r rune) bool { return r == '+' || r == '@' }) {
		part, inThousands := strings.CutSuffix(part, "k")
		kind := strings.TrimRight(part, "0123456789")
		label := map[string]string{"pp": schema.InputTokens, "tg": schema.OutputTokens, "d": schema.Depth}[kind]
		if label == "" || kind == part {
			return false
		}
		lengths[label] = part[len(kind):]
		if inThousands {
			lengths[label] = syntax.FormatNumber(1024 * syntax.Finite(lengths[label]))
		}
	}
	if lengths[schema.InputTokens]+lengths[schema.OutputTokens] == "" {
		return false
	}
	for name, length := range lengths {
		d.SetLabel(name, length)
	}
	return true
}

// labelLlamaBuild reads the "build: 3c585b3 (6989)" that follows a table.
func labelLlamaBuild(r *reading.Reader, base *reading.Draft, g *syntax.Group) {
	if build := r.Doc.Nearest(g.First.Line, +1, "build: "); strings.Count(build, " ") == 1 && strings.HasSuffix(build, ")") {
		base.SetLabel(schema.EngineVersion, build)
	}
}

// labelSettings makes a label of every field that the format does not know, since each version adds settings.
func labelSettings(r *reading.Reader, d *reading.Draft, record *syntax.Node) {
	// Other engines' results are often retyped in its layout, without its own columns.
	if record.HasAny("avg_ts", "size", "params", "backend", "ngl", "threads") {
		d.SetLabel(schema.Engine, llamaCpp)
	}
	for i := range record.Members {
		field := &record.Members[i]
		if field.IsScalar() && r.Routes[field.Key].Kind == reading.ToNothing && !r.Format.Knows(field.Key) && isSetting(field.Key, syntax.PlainNumber(field.Text, r.Mark)) {
			to := reading.Target{Kind: reading.ToLabel, Name: syntax.LabelName(field.Key)}
			r.SetRoute(field.Key, to)
			r.Put(d, to, field, "")
		}
	}
	for name, value := range d.Labels {
		if digit, isBoolean := map[string]string{"true": "1", "false": "0"}[strings.ToLower(value)]; isBoolean {
			d.Labels[name] = digit
		}
	}
}

// isSetting rules out what a fork might measure.
func isSetting(name, value string) bool {
	return !reading.IsIncidental(name) && !syntax.LooksMeasured(name) && !strings.HasSuffix(name, "_ns") &&
		(!syntax.IsFigure(value) || strings.Trim(strings.TrimSuffix(value, ".0"), "-0123456789") == "" || strings.Trim(value, "0.") == "")
}

// NameLlamaTest moves the one rate that a test measures to the metric that it is.
func NameLlamaTest(d *reading.Draft, test, from string) string {
	// In ik_llama.cpp, tg32@pp512 times only the generation, after that prompt.
	if strings.Contains(test, "@pp") {
		d.Labels[schema.Depth] = d.Labels[schema.InputTokens]
		delete(d.Labels, schema.InputTokens)
	}
	for _, name := range []string{schema.InputTokens, schema.OutputTokens} {
		if d.Labels[name] == "0" {
			delete(d.Labels, name)
		}
	}
	if d.Labels[schema.Depth] == "" {
		d.SetLabel(schema.Depth, "0")
	}
	metric := schema.TotalTPS
	switch {
	case d.Labels[schema.OutputTokens] == "":
		metric = schema.PrefillTPS + ".mean"
	case d.Labels[schema.InputTokens] == "":
		metric = schema.DecodeTPS + ".mean"
	}
	if rate := d.Find(from); rate != nil {
		rate.Name = metric
	}
	return metric
}

// dropLlamaDefaults removes a setting that has its default throughout the file.
func dropLlamaDefaults(drafts []*reading.Draft) {
	defaults := schema.Labels{}
	for _, d := range drafts {
		d.Defaults = defaults
	}
	for _, setting := range llamaDefaults {
		defaults[setting[0]] = setting[1]
		changed := false
		for _, d := range drafts {
			value, stated := d.Labels[setting[0]]
			changed = changed || (stated && !schema.Same(setting[0], value, setting[1]))
		}
		for i := 0; !changed && i < len(drafts); i++ {
			delete(drafts[i].Labels, setting[0])
		}
	}
}
