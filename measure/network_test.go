package measure_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/measure"
	"github.com/tokgate/tokgate/schema"
)

func hurry(c *call) {
	for range c.output {
		c.delta(`"content":" word"`)
	}
	c.finish(0)
}

func TestConnectionsAreOpenedBeforehandAndReused(t *testing.T) {
	onStage(t, func(s *stage) {
		var dials atomic.Int32
		s.target.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			time.Sleep(20 * time.Millisecond)
			return s.server.Dial(ctx, network, address)
		}
		s.load().Concurrency, s.load().Requests = 200, 600
		repeat := s.repeat()
		s.want(repeat, map[string]float64{"ttft_ms.max": 100, "request_rps": 600 / 0.84})
		if dials.Load() > 210 {
			t.Errorf("200 users took %d connections", dials.Load())
		}
	})
}

func TestHTTPSAndCredentials(t *testing.T) {
	s := newStage(t)
	s.script, s.trial = func(c *call) { time.Sleep(nextToken); hurry(c) }, hurry // longer than any clock's tick
	server := httptest.NewTLSServer(s)
	defer server.Close()
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Team") != "" {
			t.Errorf("the exporter was sent %v", r.Header)
		}
		page("DCGM_FI_DEV_FB_USED 1")(w)
	}))
	defer exporter.Close()
	s.target.URLs, s.target.GPUMetrics = []string{server.URL + "/v1?token=secret"}, []string{exporter.URL}
	s.target.Key, s.target.Header = "secret-key", http.Header{"x-team": {"secret-team"}}
	s.target.Body = map[string]any{"user": "secret-user", "ignore_eos": nil}
	s.target.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig

	results := s.run()
	server.Close() // waits for the handlers, whose records are read next
	sent := s.calls[0]
	got := []any{sent.request.Header.Get("Authorization"), sent.request.Header.Get("X-Team"), sent.request.URL.RawQuery, sent.fields["user"], sent.fields["ignore_eos"]}
	if diff := cmp.Diff([]any{"Bearer secret-key", "secret-team", "token=secret", "secret-user", nil}, got); diff != "" {
		t.Error(diff)
	}
	var stored strings.Builder
	if err := results.Encode(&stored); err != nil || strings.Contains(stored.String(), "secret") {
		t.Errorf("a secret was stored (%v):\n%s", err, &stored)
	}
	if repeat := results.Points[0].Repeats[0]; repeat.OutputTokens != 80 || repeat.Metrics["ttft_ms.min"] <= 0.001 {
		t.Errorf("want 80 timed tokens, got %+v", repeat)
	}
}

func TestFormsOfURL(t *testing.T) {
	for url, want := range map[string]string{
		"localhost":                                   "/v1/chat/completions",
		"http://localhost/v1/":                        "/v1/chat/completions",
		"http://localhost/gateway":                    "/gateway/v1/chat/completions",
		"http://localhost/v1beta/openai":              "/v1beta/openai/chat/completions",
		"http://localhost/v1/completions":             "/v1/completions",
		"http://localhost/d/gpt/chat/completions?v=1": "/d/gpt/chat/completions",
	} {
		onStage(t, func(s *stage) {
			s.target.URLs, s.target.Model = []string{url}, "m"
			if s.run(); s.calls[0].request.URL.Path != want {
				t.Errorf("%s was asked at %s, want %s", url, s.calls[0].request.URL.Path, want)
			}
		})
	}
}

func TestEnginesAreIdentified(t *testing.T) {
	for _, test := range []struct {
		owner, path, body string
		want              schema.Labels
	}{
		{"vllm", "/version", `{"version":"0.11.0"}`, schema.Labels{"engine": "vLLM", "engine_version": "0.11.0"}},
		{"sglang", "/get_server_info", `{"version":"0.5","max_running_requests":null}`, schema.Labels{"engine": "SGLang", "engine_version": "0.5"}},
		{"llamacpp", "/props", `{"total_slots":4,"build_info":"b1"}`, schema.Labels{"engine": "llama.cpp", "engine_version": "b1", "slots": "4"}},
		{"somebody", "/version", `{}`, schema.Labels{}},
	} {
		onStage(t, func(s *stage) {
			s.pages["/v1/models"], s.pages[test.path] = page(`{"data":[{"id":"m","owned_by":"`+test.owner+`"}]}`), page(test.body)
			s.target.Labels = schema.Labels{"gpus": "4"}
			test.want["model"], test.want["gpus"] = "m", "4"
			if diff := cmp.Diff(test.want, s.run().Points[0].Labels.Only(func(name string) bool { return !schema.IsLoad(name) })); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAStarvedClientSaysSo(t *testing.T) {
	s := newStage(t)
	s.trial = hurry
	var spinners sync.WaitGroup
	// The processors are kept busy until the client has watched itself long enough, however long that takes.
	var reports atomic.Int32
	s.plan.Progress = func(status measure.Status) { reports.Add(int32(status.InFlight)) }
	s.script = func(c *call) {
		for range 4 * runtime.GOMAXPROCS(0) {
			spinners.Go(func() {
				for reports.Load() < 3 {
					continue
				}
			})
		}
		spinners.Wait()
		hurry(c)
	}
	server := httptest.NewServer(s)
	defer server.Close()
	s.target.URLs, s.load().Concurrency, s.load().Requests = []string{server.URL}, 1, 1
	findings := s.run().Runs[0].Findings
	if !slices.ContainsFunc(findings, func(f schema.Finding) bool { return f.Kind == "client-saturated" }) {
		t.Errorf("findings are %v, want client-saturated", findings)
	}
}

// The standard library reads the proxy variables once, so this test needs a process of its own.
func TestAProxyIsUsed(t *testing.T) {
	const proxy = "proxy.test:3128"
	if os.Getenv("HTTP_PROXY") != proxy {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), "HTTP_PROXY="+proxy, "NO_PROXY=", "no_proxy=")
		if output, err := again.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return
	}
	onStage(t, func(s *stage) {
		s.target.URLs = []string{"http://model.test"}
		s.target.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != proxy {
				t.Errorf("%s was dialled", address)
			}
			return s.server.Dial(ctx, network, address)
		}
		s.want(s.repeat(), map[string]float64{"ttft_ms.mean": 100})
		if got := s.calls[0].request.RequestURI; got != "http://model.test/v1/chat/completions" {
			t.Errorf("the proxy was asked for %s", got)
		}
	})
}
