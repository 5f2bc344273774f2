package measure

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tokgate/tokgate/schema"
)

// A scrape holds Prometheus samples by name, summed over their labels and
// sources, and without the engine's prefix.
type scrape map[string]float64

func (s scrape) add(exposition []byte) {
	for line := range bytes.Lines(exposition) {
		line = bytes.TrimSpace(line)
		end := bytes.IndexAny(line, "{ \t")
		if end <= 0 || line[0] == '#' || bytes.HasSuffix(line[:end], []byte("_bucket")) {
			continue
		}
		fields := bytes.Fields(afterLabels(line[end:]))
		if len(fields) == 0 {
			continue
		}
		name := string(line[:end])
		for _, prefix := range []string{"vllm:", "vllm_", "sglang:", "sglang_", "llamacpp:"} {
			name = strings.TrimPrefix(name, prefix)
		}
		if value, err := strconv.ParseFloat(string(fields[0]), 64); err == nil && math.Abs(value) < 1e17 {
			s[name] += value
		}
	}
}

// afterLabels skips a set of labels, whose quoted values may hold anything.
func afterLabels(text []byte) []byte {
	if text[0] != '{' {
		return text
	}
	quoted := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case text[i] == '}' && !quoted:
			return text[i+1:]
		}
	}
	return nil
}

// A source is a page of metrics, and the replica whose credentials it is read with.
type source struct {
	server *replica
	url    *url.URL
}

func scrapeAll(ctx context.Context, sources []source) (scrape, error) {
	all := scrape{}
	for _, from := range sources {
		data, failed := from.server.fetch(ctx, from.url, nil)
		if failed != nil {
			return nil, fmt.Errorf("%s: %w", shown(from.url), failed)
		}
		all.add(data)
	}
	return all, nil
}

// findMetrics keeps the servers' metrics pages if all have one, and checks the GPU exporters.
func (s *Session) findMetrics(ctx context.Context) error {
	for _, server := range s.replicas {
		// A URL given twice, or with two keys, has one set of counters.
		if !slices.ContainsFunc(s.serverMetrics, func(known source) bool { return known.server.root == server.root }) {
			s.serverMetrics = append(s.serverMetrics, source{server, below(server.root, "/metrics")})
		}
	}
	if samples, err := scrapeAll(ctx, s.serverMetrics); err != nil || (len(samples) == 0 && s.identity.engine == "") {
		s.serverMetrics = nil
	}
	for _, text := range s.target.GPUMetrics {
		page, err := parseURL(text)
		if err != nil {
			return err
		}
		if strings.Trim(page.Path, "/") == "" {
			page.Path = "/metrics"
		}
		// An exporter gets none of the target's credentials.
		exporter := source{s.newReplica(&Target{}, address{base: *page, user: page.User}), page}
		samples, err := scrapeAll(ctx, []source{exporter})
		if err != nil {
			return err
		}
		if _, has := samples[gpuMemory]; !has && samples[gpuPower] == 0 {
			return fmt.Errorf("%s is no DCGM exporter: it has neither %s nor %s", shown(page), gpuMemory, gpuPower)
		}
		s.gpuMetrics = append(s.gpuMetrics, exporter)
	}
	return nil
}

// addServerMetrics adds what the server counted between two scrapes, either of which may be missing.
func addServerMetrics(repeat *schema.Repeat, before, after scrape) {
	if before == nil || after == nil {
		return
	}
	// growth takes the first of a counter's names that the server has. A restart makes it negative.
	growth := func(suffix string, names ...string) float64 {
		for _, name := range names {
			if value, has := after[name+suffix]; has {
				return value - before[name+suffix]
			}
		}
		return 0
	}
	set := func(metric string, value float64) {
		if value > 0 && value < 1e17 {
			repeat.Metrics[metric] = value
		}
	}
	for family, names := range map[string][]string{
		schema.ServerTTFT:  {"time_to_first_token_seconds"},
		schema.ServerTPOT:  {"inter_token_latency_seconds", "time_per_output_token_seconds"},
		schema.ServerE2E:   {"e2e_request_latency_seconds"},
		schema.ServerQueue: {"request_queue_time_seconds", "queue_time_seconds"},
	} {
		if count := growth("_count", names...); count > 0 {
			set(family+".mean", 1000*growth("_sum", names...)/count)
		}
	}
	set(schema.ServerInputTokens, growth("_total", "prompt_tokens"))
	set(schema.ServerOutputTokens, growth("_total", "generation_tokens", "tokens_predicted"))
	if _, inUsage := repeat.Metrics[schema.CachedShare]; !inUsage {
		hits := growth("_total", "prefix_cache_hits", "gpu_prefix_cache_hits", "cached_tokens")
		if asked := growth("_total", "prefix_cache_queries", "gpu_prefix_cache_queries", "prompt_tokens"); asked > 0 {
			set(schema.CachedShare, min(hits/asked, 1))
		}
	}
}

const gpuMemory, gpuPower = "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_POWER_USAGE"

// gpuReadings are the sums over all GPUs, read once a second.
type gpuReadings struct{ memory, power []float64 }

// watch reads until ctx ends, finishing a reading that it has begun.
func (g *gpuReadings) watch(ctx context.Context, exporters []source) {
	for next := time.Now(); len(exporters) > 0; {
		samples, _ := scrapeAll(context.WithoutCancel(ctx), exporters)
		if samples[gpuMemory] > 0 {
			g.memory = append(g.memory, samples[gpuMemory])
		}
		if samples[gpuPower] > 0 {
			g.power = append(g.power, samples[gpuPower])
		}
		if next = next.Add(time.Second); sleepUntil(ctx, next) != nil {
			return
		}
	}
}

func (g *gpuReadings) addTo(repeat *schema.Repeat) {
	if len(g.memory) > 0 {
		repeat.Metrics[schema.GPUMemory] = slices.Max(g.memory)
	}
	repeat.AddDistribution(schema.GPUPower, g.power)
}
