package ingest_test

import (
	"strings"
	"testing"

	"github.com/tokgate/tokgate/ingest"
)

// The figures in this file are invented.

func TestThePhasesOfOneCall(t *testing.T) {
	const steps = "| Phase | Time | ms/token | tokens/s |\n|-|-|-|-|\n| Load | 200 ms | - | - |\n| Prompt eval | 300 ms | 50 | 20.0 |\n" +
		"| Eval | 500 ms | 25 | 40.0 |\n| Sampling | 15 ms | 0.75 | - |\n| Total | 815 ms | - | 31.9 |\n"
	const tests = "│ Test ┆ T/s ┆ Latency │\n╞═╪═╪═╡\n│ Prefill (128 tokens) ┆ 80.0 ± 1.5 ┆ 1600.00 ms (prefill) │\n├╌┼╌┼╌┤\n" +
		"│ Decode (256 tokens @ d128) ┆ 25.0 ± 0.5 ┆ 40.00 ms/T │\n"
	checkShapes(t, []shapeCase{
		{"steps in rows", steps, "", metrics{"prefill_tps.mean": 20, "decode_tps.mean": 40, "e2e_ms.mean": 815, "total_tps": 31.9}},
		{"tests in words", tests, "input_tokens=128, depth=0", metrics{"prefill_tps.mean": 80, "decode_tps.mean": absent}},
		{"a response beside the total", "Prompt eval: 700.5 t/s\nPrompt eval time: 0.06s\nResponse time: 14.5s\nTotal time: 17.5s\n", "", metrics{"e2e_ms.mean": 17500}},
	})
}

func TestRunsUnderEachPhase(t *testing.T) {
	const decode = "\nDecode (3 runs):\n  Run 1:  10.0 tok/s (100.0ms/tok)\n  Run 2:  20.0 tok/s (50.0ms/tok)\n"
	checkShapes(t, []shapeCase{
		{"after an average", "Prefill:\n  Run 1:  900.5 tok/s, TTFT=5.5s\n  Run 2:  910.5 tok/s, TTFT=5.4s\n  Average: 905.5 tok/s, TTFT=5.45s\n" + decode,
			"block=2", metrics{"decode_tps.mean": 10, "ttft_ms.mean": absent}},
	})
	checkAllPoints(t, []pointsCase{
		{"after the best", "Prefill:\n  Run 1:  1000.0 tok/s, TTFT=2.0s (2,000 tokens)\n  Run 2:  800.0 tok/s, TTFT=10.0s (8,000 tokens)\n  Best:  1000.0 tok/s, TTFT=2.0s (2,000 tokens)\n" + decode,
			[]string{"", "input_tokens=~2000", "input_tokens=~8000"}, ""},
	})
}

func TestWhatARequestsRowAlsoHolds(t *testing.T) {
	const frame = ",Unnamed: 0,reqnum,errors,status,requests,latency_ms\n0,0,0,[],200,1,900\n1,1,1,[],200,1,700\n2,2,2,[],200,1,800\n3,3,3,['late'],408,1,\n"
	record := func(id string) string {
		return `{"request_id": ` + id + `, "ttft_ms": 80.5, "e2e_ms": 4000.5, "step_latency_ms": {"mean": 60.5, "p99": 110.5}}` + "\n"
	}
	checkShapes(t, []shapeCase{
		{"a data frame saved twice", frame, "", metrics{"e2e_ms.mean": 800, "error_rate": 0.25}},
		{"statistics of its steps", record("0") + record("1") + record("2"), "", metrics{"e2e_ms.mean": 4000.5, "e2e_ms.p50": 4000.5}},
		{"a TPOT with the wait in it", "request_id,ttft_ms,latency_ms,output_tokens,tpot_ms\n" + "a,1000,2000,101,19.802\nb,1000,2000,101,19.802\nc,1000,2000,101,19.802\n",
			"", metrics{"tpot_ms.mean": 10}},
	})
}

func TestColumnsThatTheirNeighboursName(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a share of the batch", "batch_size,Throughput per batch (tok/s),Throughput (tok/s)\n1,16.5,16.5\n4,12.5,50.0\n", "batch_size=4", metrics{"output_tps": 50, "request_tps.mean": 12.5}},
		{"a load's sum", `{"c_1_tps": 40.5, "c_4_agg": 65.5}`, "concurrency=4", metrics{"output_tps": 65.5}},
		{"an engine with a remark", "| Ours (tok/s) | llama.cpp (BLAS) |\n|-|-|\n| 50.5 | 21.5 |\n", "column=llama.cpp (BLAS)", metrics{"output_tps": 21.5}},
		{"tails of a figure in doubt", `{"avg_per_token_latency": 0.04, "p99_per_token_latency": 0.19, "avg_per_output_token_latency": 150.5, "avg_latency_ms": 13000.5, "output_tps": 900.5,` +
			`"avg_output_len": 200.5, "min_output_len": 4, "max_output_len": 1025}`, "", metrics{"tpot_ms.p99": absent, "output_tps": 900.5}},
	})
}

func TestSetUpsThatAreStatedAtADistance(t *testing.T) {
	task := func(tps string) string { return `{"math": {"tps": ` + tps + `}, "code": {"tps": 1` + tps + `}}` }
	step := func(steps, tps string) string { return `{"steps": ` + steps + `, "results": [{"tps": ` + tps + `}]}` }
	long := strings.Repeat("one long remark ", 20)
	checkAllPoints(t, []pointsCase{
		{"a key above like keys", `{"small": ` + task("50.5") + `, "large": ` + task("20.5") + `}`,
			[]string{"entry=large.code", "entry=large.math", "entry=small.code", "entry=small.math"}, ""},
		{"a key that one of them lacks", `{"small": ` + task("50.5") + `, "large": {"math": {"tps": 20.5}, "warmup_1": {"tps": 2.5}}}`,
			[]string{"entry=large.math", "entry=small.code", "entry=small.math"}, ""},
		{"a cap beside the average", "max_new_tokens,avg_new_tokens,tok/s\n128,120.5,50.5\n1024,700.5,90.5\n", []string{"output_tokens=≤1024", "output_tokens=≤128"}, ""},
		{"a blank that means none", "| Model | Draft | tok/s |\n|-|-|-|\n| big | tiny | 80.5 |\n| | | 40.5 |\n", []string{"model=big", "model=big, draft=tiny"}, ""},
		{"a count around a list", "[" + strings.Join([]string{step("3", "50.5"), step("3", "51.5"), step("7", "60.5"), step("7", "61.5")}, ",") + "]", []string{"setup=steps=3", "setup=steps=7"}, ""},
		{"blank cells that mean the same", "| Host | Precision | Batch size | tok/s |\n|-|-|-|-|\n| a | FP16 | 1 | 8.5 |\n| | | 2 | 15.5 |\n",
			[]string{"batch_size=1, precision=FP16", "batch_size=2, precision=FP16"}, ""},
		{"a table of settings with one rate", "| Parameter | Value |\n|-|-|\n| Block size | 128 |\n| Replicas | 3 |\n| Groups | 256 |\n| Seed | 7 |\n| Request rate | 800 req/s |\n\n" +
			"| users | tok/s |\n|-|-|\n| 4 | 90.5 |\n", []string{"concurrency=4, rate=800"}, ""},
		{"one side with only its time", `[{"plain": {"tokens": 200, "elapsed_s": 10.0, "tok_s": 20.0}, "tuned": {"elapsed_s": 4.5}}]`, []string{""}, "tuned.elapsed_s"},
	})
	if results := mustRead(t, []byte("users,tok/s,notes\n4,90,"+long+"a\n4,140,"+long+"b\n"), ingest.Options{}); len(results.Points) != 2 {
		t.Errorf("long notes: got %v", results.Points)
	}
}

func TestWhatOnlyLooksLikeAnotherFigure(t *testing.T) {
	checkShapes(t, []shapeCase{
		{"a simulated delay", "latency_simulation_delay_max,average_latency_ms,tok/s\n0.8,3500.5,28.5\n", "", metrics{"e2e_ms.max": absent, "e2e_ms.mean": 3500.5}},
		{"all tokens over the time", `{"total_tokens": 8000, "input_tokens": 4000, "output_tokens": 4000, "time_sec": 20, "tokens_per_second": 400}`,
			"input_tokens=4000", metrics{"total_tps": 400, "output_tps": absent}},
		{"a step's latency", "concurrency,tg_throughput_tps,tg_avg_latency_sec\n1,20,0.05\n4,40,0.1\n8,50,0.16\n", "concurrency=4", metrics{"tpot_ms.mean": 100}},
		{"a generation that is the whole call", `{"generated_tokens": 200, "generation_time_s": 12.5, "ttft_s": 2.5, "e2e_tps": 16}`, "", metrics{"e2e_ms.mean": 12500}},
	})
	checkAllPoints(t, []pointsCase{
		{"tokens under the prefill", `{"prefill": [{"tokens": 64, "tok_per_sec": 90.5}, {"tokens": 256, "tok_per_sec": 80.5}]}`, []string{"input_tokens=~256", "input_tokens=~64"}, ""},
		{"a prompt's cap", `{"prompt": {"max_tokens": 120}, "chip": "M5", "target_model": "a", "rows": [{"tps": 150.5}]}`, []string{"model=a, hardware=M5, output_tokens=≤120"}, ""},
		{"a sampler's temperature", "| Temp | tok/s |\n|-|-|\n| 0.0 | 30.5 |\n| 0.7 | 22.5 |\n", []string{"temp=0.0", "temp=0.7"}, ""},
		{"a share of prefills", `{"tps": 11.5, "scheduler": {"preempted_prefill_rate": 0.0, "lora_prefill_rate": 0.5}}`, []string{""}, ""},
		{"one set-up's settings", "## Settings\n### Tuned\n\n| Name | Value |\n|-|-|\n| Quantization | FP8 |\n\n## Results\n\n| Config | tok/s |\n|-|-|\n| Plain | 100.5 |\n| Tuned | 200.5 |\n",
			[]string{"config=Plain", "config=Tuned"}, ""},
		{"a title with a setting", "OLD:\n  decode: 46.5 t/s\n\nNEW (cap=256):\n  decode: 47.5 t/s\n", []string{"section=NEW (cap=256)", "section=OLD"}, ""},
		{"a title with a time", "OLD (took=12.31s):\n  decode: 46.5 t/s\n\nNEW (took=11.52s):\n  decode: 47.5 t/s\n", []string{"section=NEW", "section=OLD"}, ""},
		{"a slow first row", "model,warm_decode_rate\na,0.8\nb,45.5\n", []string{"model=a", "model=b"}, ""},
		{"numbers beside the only unit", "| Case | theirs | ours, tuned |\n|-|-|-|\n| a | 71.5 tok/s | 45.5 |\n| b | 90.5 tok/s | 86.5 |\n", []string{"case=a", "case=b"}, "ours, tuned"},
		{"Go's own time", "BenchmarkShort-16 2 594919584 ns/op 172.5 gen_tok/s\n", []string{"benchmark=Short"}, "ns/op"},
	})
}
