package measure_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/measure"
)

func TestARequestHasTheFieldsThatEveryServerObeys(t *testing.T) {
	for _, api := range []string{measure.Chat, measure.Completions} {
		onStage(t, func(s *stage) {
			s.plan.Sweep.API = api
			s.run()
			sent := s.calls[0].fields
			delete(sent, map[string]string{measure.Chat: "messages", measure.Completions: "prompt"}[api])
			want := map[string]any{
				"model": "m", "stream": true, "max_tokens": 10.0, "ignore_eos": true, "stream_options": map[string]any{"include_usage": true},
			}
			if diff := cmp.Diff(want, sent); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFullFirstChunkIsFound(t *testing.T) {
	onStage(t, func(s *stage) {
		s.load().OutputTokens = 100
		s.script = func(c *call) {
			c.send(`{"choices":[{"text":"a b c d e"}],"usage":{"prompt_tokens":32,"completion_tokens":5}}`)
			c.tokens(95)
			c.finish(0)
		}
		s.repeat("tokens-per-chunk")
	})
}

func TestToolCallsAreTimedAsOutput(t *testing.T) {
	onStage(t, func(s *stage) {
		s.script = func(c *call) {
			for range c.output {
				time.Sleep(nextToken)
				c.delta(`"tool_calls":[{"function":{"arguments":"x"}}]`)
			}
			c.finish(0)
		}
		s.want(s.repeat(), map[string]float64{"ttft_ms.mean": 20, "itl_ms.mean": 20, "decode_tps.mean": 50})
	})
}

func TestALoneTokenHasNoDecodeRateWhateverTheServerSays(t *testing.T) {
	onStage(t, func(s *stage) {
		s.plan.Sweep.StopAtEOS = true
		s.script = func(c *call) {
			time.Sleep(firstToken)
			c.send(`{"choices":[{"text":"","finish_reason":"stop"}],"usage":{"prompt_tokens":32,"completion_tokens":1},` +
				`"timings":{"prompt_n":30,"prompt_ms":10,"predicted_n":1,"predicted_ms":0.001,"predicted_per_second":1000000}}`)
		}
		s.want(s.repeat(), map[string]float64{"error_rate": 0, "e2e_ms.mean": 100, "prefill_tps.mean": 3000, "ttft_ms.mean": -1, "decode_tps.mean": -1})
	})
}

func TestOllamasPrefillRateIsLeftOutWherePromptsAreCached(t *testing.T) {
	onStage(t, func(s *stage) {
		s.plan.Sweep.API, s.plan.Sweep.SharedPrefix = measure.Ollama, 20
		s.script = func(c *call) {
			time.Sleep(firstToken)
			c.write(fmt.Sprintf(`{"done":true,"prompt_eval_count":%d,"prompt_eval_duration":3600,"eval_count":%d}`+"\n", c.input, c.output))
		}
		s.trial = s.script
		s.want(s.repeat(), map[string]float64{"error_rate": 0, "prefill_tps.mean": -1})
	})
}

func TestOldAndNewNamesOfServerMetrics(t *testing.T) {
	for _, names := range [][3]string{
		{"inter_token_latency", "request_queue_time", "prefix_cache"}, {"time_per_output_token", "queue_time", "gpu_prefix_cache"},
	} {
		onStage(t, func(s *stage) {
			s.pages["/metrics"] = func(w http.ResponseWriter) {
				n := len(s.calls)
				for _, name := range names[:2] {
					fmt.Fprintf(w, "vllm:%s_seconds_sum %g\nvllm:%[1]s_seconds_count %[3]d\n", name, 0.02*float64(n), n)
				}
				fmt.Fprintf(w, "vllm:%s_hits_total %d\nvllm:%[1]s_queries_total %[3]d\n", names[2], n, 32*n)
			}
			s.want(s.repeat(), map[string]float64{"server_tpot_ms.mean": 20, "server_queue_ms.mean": 20, "cached_share": 1.0 / 32})
		})
	}
}
