// Package simserver simulates an inference server that batches requests. It
// runs no model: each step takes a set time, so its capacity is known exactly.
package simserver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Config is a simulated server's speed. A step gives each running request one
// token, and takes Step, plus PerRequest for each of them, plus PerInputToken
// for each prompt token of those that have just been admitted.
type Config struct {
	// Slots is how many requests run at once. The rest queue.
	Slots                           int
	Step, PerRequest, PerInputToken time.Duration
}

// Default is quick, so that a trial run takes seconds.
func Default() Config {
	return Config{Slots: 16, Step: time.Millisecond, PerRequest: 100 * time.Microsecond, PerInputToken: 10 * time.Microsecond}
}

// ParseConfig reads changes to Default, such as "slots=4,step=2ms".
func ParseConfig(text string) (Config, error) {
	config := Default()
	times := map[string]*time.Duration{"step": &config.Step, "request": &config.PerRequest, "input": &config.PerInputToken}
	for setting := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		name, value, _ := strings.Cut(setting, "=")
		valid := false
		if target := times[name]; target != nil {
			parsed, err := time.ParseDuration(value)
			*target, valid = parsed, err == nil && parsed >= 0
		} else if name == "slots" {
			parsed, err := strconv.Atoi(value)
			config.Slots, valid = parsed, err == nil && parsed > 0
		}
		if !valid {
			return config, fmt.Errorf("%q is no setting of the simulated server; its defaults are %s", setting, Default())
		}
	}
	return config, nil
}

func (c Config) String() string {
	return fmt.Sprintf("slots=%d,step=%v,request=%v,input=%v", c.Slots, c.Step, c.PerRequest, c.PerInputToken)
}

// A Server is an http.Handler with OpenAI's chat and completions APIs.
type Server struct {
	config Config

	mu               sync.Mutex
	waiting, running []*sequence
	stepping         bool
	totals           Totals
}

// Totals are what the server has finished, by its own count and clock.
type Totals struct {
	Requests, InputTokens, OutputTokens int
	// TTFT and E2E are summed over the requests.
	TTFT, E2E time.Duration
}

// A sequence is a request in the engine.
type sequence struct {
	inputTokens, outputTokens int
	generated                 int
	abandoned                 bool
	// tokens has room for them all, so that a slow reader never holds up the batch.
	tokens chan struct{}
}

// New returns an idle server.
func New(config Config) *Server { return &Server{config: config} }

// Totals returns the counts so far.
func (s *Server) Totals() Totals {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.totals
}

func (s *Server) submit(inputTokens, outputTokens int) *sequence {
	seq := &sequence{inputTokens: inputTokens, outputTokens: outputTokens, tokens: make(chan struct{}, outputTokens)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, seq)
	if !s.stepping {
		s.stepping = true
		go s.step()
	}
	return seq
}

func (s *Server) abandon(seq *sequence) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seq.abandoned = true
}

func (s *Server) count(seq *sequence, ttft, e2e time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.totals
	t.Requests, t.InputTokens, t.OutputTokens = t.Requests+1, t.InputTokens+seq.inputTokens, t.OutputTokens+seq.outputTokens
	t.TTFT, t.E2E = t.TTFT+ttft, t.E2E+e2e
}

// step runs until there is no work. Deadlines are absolute, so lateness does not add up.
func (s *Server) step() {
	for due := time.Now(); ; {
		// Requests that arrive just as a step begins all join it, whichever goroutine runs first.
		time.Sleep(time.Nanosecond)
		cost, busy := s.admit()
		if !busy {
			return
		}
		due = due.Add(cost)
		time.Sleep(time.Until(due))
		for _, seq := range s.running {
			seq.generated++
			seq.tokens <- struct{}{}
		}
	}
}

// admit forms the next batch, and returns how long its step takes.
func (s *Server) admit() (cost time.Duration, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = slices.DeleteFunc(s.running, func(seq *sequence) bool { return seq.abandoned || seq.generated == seq.outputTokens })
	for len(s.waiting) > 0 && len(s.running) < s.config.Slots {
		if seq := s.waiting[0]; !seq.abandoned {
			s.running = append(s.running, seq)
			cost += time.Duration(seq.inputTokens) * s.config.PerInputToken
		}
		s.waiting = s.waiting[1:]
	}
	s.stepping = len(s.running) > 0
	return cost + s.config.Step + time.Duration(len(s.running))*s.config.PerRequest, s.stepping
}
