package measure

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	json "github.com/goccy/go-json"

	"github.com/tokgate/tokgate/schema"
)

const (
	// trialWords is the length of the first trial prompt, after any shared prefix.
	trialWords = 8
	mostTrials = 5
	// A trial that fails by chance is sent again, so often and for so long.
	trialAttempts, trialPatience = 4, 8 * time.Second
	// longTrial is how long a trial may take before the user is told what is being waited for.
	longTrial = 5 * time.Second
)

// lengthTolerance is how far a prompt may be from its intended length.
func lengthTolerance(tokens int) float64 { return max(2, 0.02*float64(tokens)) }

// trial sends one unmeasured request and returns the server's count of its
// prompt, or 0 if it gives none. Trials also learn what the server will accept.
func (s *Session) trial(ctx context.Context, server *replica, words, outputTokens int) (int, error) {
	e := &exchange{client: s.client}
	began := time.Now()
	ctx, abort := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer abort(nil)
	watchers.Go(func() { s.watchSilence(ctx, max(s.client.stall, s.target.Wait), abort) })
	watchers.Go(func() {
		if sleepUntil(ctx, began.Add(longTrial)) == nil {
			s.note("%s has not answered a trial request in %v; it may be loading the model, reading a long prompt or busy, and gets up to %v",
				server, longTrial, s.client.timeout)
		}
	})
	var conceded []string
	for attempt := 1; ; attempt++ {
		failed := e.send(ctx, server, s.trialBody(words, outputTokens), outputTokens)
		switch {
		case ctx.Err() != nil:
			return 0, context.Cause(ctx)
		case failed == nil:
			// Only now is it known that they were the cause: a complaint may merely quote the request.
			for _, field := range conceded {
				s.note("%s refuses the field %s; doing without it", server, field)
			}
			return e.reply.usage.input, nil
		case failed.status == http.StatusBadRequest || failed.status == http.StatusUnprocessableEntity:
			if field := s.dialect.concede(failed.message); field != "" {
				conceded = append(conceded, field)
				continue
			}
		case failed.cause == causeClosed && !server.closesConnections:
			server.closesConnections = true
			continue
		case failed.status == http.StatusNotFound:
			return 0, fmt.Errorf("%s: %w", shown(server.endpoint(s.client.api)), failed)
		case !failed.rejected() && failed.cause != causeOversized && failed.cause != causeMalformed && attempt < trialAttempts && time.Since(began) < trialPatience:
			s.note("a trial request to %s failed; sending another: %v", server, failed)
			if failed.status == http.StatusTooManyRequests || failed.status == http.StatusServiceUnavailable {
				_ = sleepUntil(ctx, time.Now().Add(time.Second))
			}
			continue
		}
		return 0, fmt.Errorf("%s: %w", server, failed)
	}
}

// trialBody counts down from where measured prompts count up. Its first word is
// always a common one, so that a count never depends on the luck of the draw.
func (s *Session) trialBody(words, outputTokens int) []byte {
	s.trials++
	return s.dialect.body(prompt{text: s.writer.write(-s.trials, words, 0)}, outputTokens)
}

// tokenize counts a prompt without generating, where the server can, and otherwise returns 0.
// Only shards do so: a trial proves more, but the trials of many shards are a load of their own.
func (s *Session) tokenize(ctx context.Context, words int) int {
	if s.share.Timetable == nil {
		return 0
	}
	var counted struct{ Count int }
	server := s.replicas[0]
	data, _ := server.fetch(ctx, below(server.root, "/tokenize"), s.trialBody(words, 1))
	_ = json.Unmarshal(data, &counted)
	return max(counted.Count, 0)
}

// greet sends each replica two trials on one connection, which shows whether it really keeps them open.
func (s *Session) greet(ctx context.Context) error {
	if count := s.tokenize(ctx, trialWords); count > 0 {
		s.setOverhead(count)
		return nil
	}
	for _, server := range s.replicas {
		count, err := s.trial(ctx, server, trialWords, 1)
		if err != nil {
			return err
		}
		first, began := server.idleConnection(), time.Now()
		if _, err := s.trial(ctx, server, trialWords, 1); err != nil {
			return err
		}
		server.trialTime = time.Since(began)
		if first != nil && first.Err() != nil {
			server.closesConnections = true
			server.closeIdle()
		}
		s.setOverhead(count)
	}
	return nil
}

func (s *Session) setOverhead(trialTokens int) {
	s.client.countsTokens = trialTokens > 0
	s.overhead = max(trialTokens-trialWords, s.sweep.SharedPrefix)
}

// calibrate finds how many words make a prompt of the load's length, by the server's own count.
func (s *Session) calibrate(ctx context.Context, load schema.Load) error {
	target, outputTokens := load.InputTokens, 1
	if limit := s.identity.contextLength; limit > 0 && target+load.OutputTokens > limit {
		outputTokens = load.OutputTokens // let the server say what it makes of that
	} else if s.words[target] > 0 || target == 0 {
		return nil
	}
	lastWords, lastCount := trialWords, s.overhead+trialWords
	words, bestMiss := max(target-s.overhead, 1), math.Inf(1)
	for range mostTrials {
		count := s.tokenize(ctx, words)
		if count == 0 || outputTokens > 1 {
			var err error
			if count, err = s.trial(ctx, s.replicas[0], words, outputTokens); err != nil {
				return err
			}
		}
		miss := math.Abs(float64(count - target))
		if miss < bestMiss {
			s.words[target], bestMiss = words, miss
		}
		// Too few tokens for the words mean that the server cut the prompt, or does not count it.
		if miss <= lengthTolerance(target)/4 || count < words/2 || (count == lastCount && words != lastWords) {
			break
		}
		tokensPerWord := 1.0
		if words != lastWords {
			tokensPerWord = max(float64(count-lastCount)/float64(words-lastWords), 0.5)
		}
		lastWords, lastCount = words, count
		if words = max(words+int(math.Round(float64(target-count)/tokensPerWord)), 1); words == lastWords {
			break
		}
	}
	return nil
}
