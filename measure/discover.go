package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"github.com/tokgate/tokgate/schema"
)

const llamaCpp = "llama.cpp"

// An identity is what a server says of itself. Zero means that it does not say.
type identity struct {
	engine, version, model string
	slots, contextLength   int
}

func (id identity) labels() schema.Labels {
	labels := schema.Labels{schema.Engine: id.engine, schema.EngineVersion: id.version, schema.Model: id.model}
	if id.slots > 0 {
		labels[schema.Slots] = strconv.Itoa(id.slots)
	}
	return labels.Only(func(name string) bool { return labels[name] != "" })
}

type listedModel struct {
	ID            string   `json:"id"`
	Aliases       []string `json:"aliases"`
	Owner         string   `json:"owned_by"`
	ContextLength int      `json:"max_model_len"`
}

// awaitModels waits until the server is ready, and returns its models, if it lists them.
func (s *Session) awaitModels(ctx context.Context, server *replica) ([]listedModel, error) {
	patience := cmp.Or(s.target.Wait, DefaultTimeout)
	deadline := time.Now().Add(patience)
	for attempt := 0; ; attempt++ {
		listing, failed := server.fetch(ctx, below(server.base, "/models"), nil)
		if failed == nil || failed.status == http.StatusNotFound {
			if _, health := server.fetch(ctx, below(server.root, "/health"), nil); health != nil && health.status == http.StatusServiceUnavailable {
				failed = health
			}
		}
		switch {
		case failed == nil || failed.status == http.StatusNotFound || failed.status == http.StatusMethodNotAllowed:
			var list struct{ Data []listedModel }
			_ = json.Unmarshal(listing, &list) // a server need not list its models
			return list.Data, nil
		case failed.status == http.StatusForbidden && s.target.Model != "":
			return nil, nil // a key may be good for generating alone
		case failed.cause == causeTimeout && s.target.Wait == 0:
			return nil, fmt.Errorf("asked for its models, it gave %w; if it is still starting, give it time with --wait", failed)
		case !failed.starting(s.target.Wait > 0):
			return nil, failed
		case time.Now().After(deadline):
			return nil, fmt.Errorf("not ready after %v: %w", patience, failed)
		case attempt == 0:
			s.note("waiting up to %v for %s: %v", patience, server, failed)
		}
		if err := sleepUntil(ctx, time.Now().Add(250*time.Millisecond)); err != nil {
			return nil, err
		}
	}
}

// starting reports whether the failure is that of a server on its way up.
func (f *failure) starting(mayBeAbsent bool) bool {
	_, unreachable := errors.AsType[*net.OpError](f.err)
	absent := unreachable || f.cause == causeTimeout || f.status == http.StatusBadGateway || f.status == http.StatusGatewayTimeout
	return f.status == http.StatusServiceUnavailable || (mayBeAbsent && absent)
}

func (s *Session) identify(ctx context.Context, server *replica) (identity, error) {
	models, err := s.awaitModels(ctx, server)
	if err != nil {
		return identity{}, err
	}
	id := identity{model: s.target.Model}
	var first listedModel
	if len(models) > 0 {
		first = models[0]
	}
	loaded, err := server.describeEngine(ctx, first.Owner, &id)
	if err != nil {
		return id, err
	}
	if id.model == "" {
		if id.model = cmp.Or(loaded, first.ID); id.model == "" {
			return id, errors.New("the server lists no model; check the URL, or name the model")
		}
		if len(models) > 1 {
			s.note("%s has %d models; taking %s", server, len(models), id.model)
		}
	}
	if i := slices.IndexFunc(models, func(m listedModel) bool { return m.ID == id.model || slices.Contains(m.Aliases, id.model) }); i >= 0 {
		id.contextLength = models[i].ContextLength
	} else if id.engine == llamaCpp {
		// This engine answers to any name, which would give the figures a false label.
		return id, fmt.Errorf("the server has no model %q; it serves %q", id.model, first.ID)
	}
	return id, nil
}

// describeEngine asks the endpoint that the owner's engine has. For Ollama it returns the model in memory.
func (r *replica) describeEngine(ctx context.Context, owner string, id *identity) (loaded string, err error) {
	var facts struct {
		Version    string `json:"version"`
		Build      string `json:"build_info"`
		Slots      int    `json:"total_slots"`
		MaxRunning int    `json:"max_running_requests"`
		Models     []struct{ Name string }
	}
	ask := func(path string) bool {
		data, failed := r.fetch(ctx, below(r.root, path), nil)
		if failed != nil && id.engine == llamaCpp && failed.status == http.StatusUnauthorized {
			err = failed
		}
		return failed == nil && json.Unmarshal(data, &facts) == nil
	}
	switch strings.ToLower(owner) {
	case "vllm":
		id.engine = "vLLM"
		ask("/version")
	case "sglang":
		id.engine = "SGLang"
		_ = ask("/server_info") || ask("/get_server_info")
	case "llamacpp":
		id.engine = llamaCpp
		ask("/props")
	case "tokgate-simulator":
		id.engine = "simulated"
		ask("/props")
	default:
		if ask("/api/version") && facts.Version != "" {
			id.engine = "Ollama"
			if ask("/api/ps") && len(facts.Models) > 0 {
				loaded = facts.Models[0].Name
			}
		}
	}
	id.version, id.slots = cmp.Or(facts.Version, facts.Build), cmp.Or(facts.Slots, facts.MaxRunning)
	return loaded, err
}

// discover identifies the deployment, whose replicas must agree.
func (s *Session) discover(ctx context.Context) error {
	for i, server := range s.replicas {
		id, err := s.identify(ctx, server)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", server, err)
		case i == 0:
			s.identity = id
		case id.model != s.identity.model || id.engine != s.identity.engine || id.version != s.identity.version:
			return fmt.Errorf("the URLs must be replicas of one deployment, but %s is %s and %s is %s",
				s.replicas[0], s.identity.labels().Describe(), server, id.labels().Describe())
		}
	}
	return nil
}

func sleepUntil(ctx context.Context, moment time.Time) error {
	if wait := time.Until(moment); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
