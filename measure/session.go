// Package measure drives a running inference server and records what it did.
//
// It would rather report nothing than something untrue: times are taken at the
// socket, token counts come from the server, no measured request is ever sent
// twice, and whatever casts doubt on the figures comes back as a finding.
package measure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tokgate/tokgate/schema"
)

// A Plan is what to measure. Only Sweep is required.
type Plan struct {
	Sweep schema.Sweep
	// Prompts replace the synthetic ones.
	Prompts *Prompts
	// Share, if its Count is set, makes the run a shard.
	Share Share
	// Context is added to the run's.
	Context map[string]string
	// Progress and Note are told how things go. They are never called at the same time.
	Progress func(Status)
	Note     func(message string)
}

// A Session is one run against one deployment. Its methods are for one goroutine at a time.
type Session struct {
	target  Target
	sweep   schema.Sweep
	prompts *Prompts
	share   Share

	clock     clock
	transport *http.Transport
	replicas  []*replica
	client    *client
	dialect   dialect
	identity  identity

	serverMetrics, gpuMetrics []source

	writer *promptWriter
	// words holds the words of a prompt by its length in tokens; overhead is the tokens that all prompts share.
	words    map[int]int
	overhead int
	// nextPrompt and trials count the prompt numbers used.
	nextPrompt, trials uint64

	run           schema.Run
	subject       schema.Labels
	points        []schema.Point
	repeats       int
	sightings     map[string]sighting
	firstFailures map[string]error

	telling  sync.Mutex
	progress func(Status)
	noted    func(string)
}

// Open waits for the server, identifies it and tries each prompt length on it,
// so that a mistake shows before any time is spent on measuring.
func Open(ctx context.Context, target Target, plan Plan) (*Session, error) {
	s, err := newSession(target, plan)
	if err != nil {
		return nil, err
	}
	defer s.closeConnections()
	if err := s.prepare(ctx); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	s.describe(plan.Context)
	return s, nil
}

func newSession(target Target, plan Plan) (*Session, error) {
	if err := target.check(); err != nil {
		return nil, err
	}
	if _, err := json.Marshal(target.Body); err != nil {
		return nil, fmt.Errorf("the extra body: %w", err)
	}
	target.Timeout, target.Stall = cmp.Or(target.Timeout, DefaultTimeout), cmp.Or(target.Stall, DefaultStall)
	s := &Session{
		target: target, sweep: plan.Sweep, prompts: plan.Prompts, clock: newClock(), progress: plan.Progress, noted: plan.Note,
		words: map[int]int{}, sightings: map[string]sighting{}, firstFailures: map[string]error{},
	}
	if s.share = plan.Share; s.share.Count == 0 {
		s.share = Share{Count: 1}
	} else if s.share.Index < 0 || s.share.Index >= s.share.Count || s.share.Timetable == nil {
		return nil, errors.New("a shard needs a timetable, and an index from 0 to one less than the count")
	}
	s.transport = newTransport(&target, s.clock)
	for _, text := range target.URLs {
		a, err := parseAddress(text)
		if err != nil {
			return nil, err
		}
		s.replicas = append(s.replicas, s.newReplica(&target, a))
	}
	if err := s.settleSweep(); err != nil {
		return nil, err
	}
	s.writer = newPromptWriter(s.sweep.Seed, s.sweep.SharedPrefix)
	s.client = newClient(&target, s.sweep.API, !s.sweep.NoStream, s.clock)
	return s, nil
}

func (s *Session) newReplica(credentials *Target, a address) *replica {
	return &replica{
		address: a, header: credentials.header(&a), redactor: credentials.redactor(&a), transport: s.transport, clock: s.clock,
		traffic: traffic{busy: map[*connection]job{}},
	}
}

// settleSweep fills in what the target and the prompts decide. A sweep from an
// earlier run names what it could not keep, and that must be given again.
func (s *Session) settleSweep() error {
	sweep := &s.sweep
	named := s.replicas[0].api
	if sweep.API = cmp.Or(sweep.API, named, Chat); named != "" && named != sweep.API {
		return fmt.Errorf("the URL is that of the %s API, but the sweep uses %s", named, sweep.API)
	}
	for _, field := range sweep.BodyFields {
		if _, given := s.target.Body[field]; !given {
			return fmt.Errorf("the sweep had the extra body field %q, whose value is not stored; give it again", field)
		}
	}
	sweep.BodyFields = slices.Sorted(maps.Keys(s.target.Body))
	switch {
	case sweep.Prompts != "" && (s.prompts == nil || s.prompts.digest != sweep.Prompts):
		return errors.New("the sweep took its prompts from a file, which is not stored; give the same file again")
	case sweep.API == Completions && s.prompts.has(func(p prompt) bool { return p.text == "" }):
		return errors.New(`the completions API needs a "prompt" on each line of the prompt file, not "messages"`)
	case s.prompts != nil:
		sweep.Prompts = s.prompts.digest
		stated := s.prompts.stateLengths()
		sweep.Loads = Vary(sweep.Loads, []int{0}, func(load *schema.Load, none int) {
			if load.InputTokens = none; stated {
				load.OutputTokens = sweep.Loads[0].OutputTokens
			}
		})
	}
	return checkSweep(sweep)
}

func (s *Session) prepare(ctx context.Context) error {
	if err := s.discover(ctx); err != nil {
		return err
	}
	s.dialect = dialect{
		api: s.sweep.API, model: s.identity.model, stream: !s.sweep.NoStream, extra: s.target.Body,
		lengthField: "max_tokens", ignoreEOS: !s.sweep.StopAtEOS, askUsage: true,
	}
	if err := s.greet(ctx); err != nil {
		return err
	}
	// The longest prompt goes first: it is the one that may be refused.
	longestFirst := func(a, b schema.Load) int { return b.InputTokens - a.InputTokens }
	for _, load := range slices.SortedFunc(slices.Values(s.sweep.Loads), longestFirst) {
		if err := s.calibrate(ctx, load); err != nil {
			return err
		}
	}
	if s.share.Index > 0 {
		return nil // the first shard reads the server's metrics for all
	}
	return s.findMetrics(ctx)
}

// describe sets the run's context and the labels that its points share. A way
// of asking that changes the figures is a label, so that unlike runs are never pooled.
func (s *Session) describe(extra map[string]string) {
	now := time.Now().UTC()
	var urls []string
	for _, server := range s.replicas {
		urls = append(urls, server.String())
	}
	s.run = schema.Run{
		ID: fmt.Sprintf("%s-%06x", now.Format("20060102-150405"), rand.N(1<<24)),
		Context: map[string]string{
			schema.ContextTool: "tokgate", schema.ContextTime: now.Format(time.RFC3339), schema.ContextURL: strings.Join(urls, " "),
		},
	}
	if len(urls) > 1 {
		s.run.Context["replicas"] = strconv.Itoa(len(urls))
	}
	if s.target.Simulated != "" {
		s.run.Context[schema.ContextSimulated] = s.target.Simulated
	}
	maps.Copy(s.run.Context, extra)

	s.subject = s.identity.labels()
	for label, applies := range map[[2]string]bool{
		{"api", s.sweep.API}:                                  s.sweep.API != Chat,
		{"stream", "false"}:                                   s.sweep.NoStream,
		{"arrival", "constant"}:                               s.sweep.ConstantRate,
		{"prompts", s.sweep.Prompts}:                          s.prompts != nil,
		{"shared_prefix", strconv.Itoa(s.sweep.SharedPrefix)}: s.sweep.SharedPrefix > 0,
	} {
		if applies {
			s.subject[label[0]] = label[1]
		}
	}
	maps.Copy(s.subject, s.target.Labels)
}

// Subject returns the labels that all of the session's points have.
func (s *Session) Subject() schema.Labels { return maps.Clone(s.subject) }

// Sweep returns the plan's sweep, with its defaults filled in.
func (s *Session) Sweep() schema.Sweep { return s.sweep }

// Results returns what has been measured so far, as one run marked incomplete.
// Later measurements do not change it.
func (s *Session) Results() *schema.Results {
	run, sweep := s.run, s.sweep
	run.Sweep, run.Findings, run.Incomplete = &sweep, s.findings(), true
	return &schema.Results{Runs: []schema.Run{run}, Points: slices.Clone(s.points)}
}

func (s *Session) closeConnections() {
	for _, server := range s.replicas {
		server.closeIdle()
	}
}

func (s *Session) note(format string, args ...any) {
	if s.noted != nil {
		s.telling.Lock()
		defer s.telling.Unlock()
		s.noted(fmt.Sprintf(format, args...))
	}
}

func (s *Session) report(status Status) {
	if s.progress != nil {
		s.telling.Lock()
		defer s.telling.Unlock()
		s.progress(status)
	}
}
