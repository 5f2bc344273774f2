package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/tokgate/tokgate/schema"
)

// Run makes the sweep's passes over its loads. After each repeat it hands the
// results so far to save, if that is not nil. It returns them even with an error.
func (s *Session) Run(ctx context.Context, save func(*schema.Results) error) (*schema.Results, error) {
	total := s.sweep.Repeats * len(s.sweep.Loads)
	var results *schema.Results
	for i := range total {
		if _, err := s.Measure(ctx, s.sweep.Loads[i%len(s.sweep.Loads)]); err != nil {
			return s.Results(), err
		}
		results = s.Results()
		results.Runs[0].Incomplete = i+1 < total
		if save != nil {
			if err := save(results); err != nil {
				return results, err
			}
		}
	}
	for _, point := range results.Points {
		if slices.ContainsFunc(point.Repeats, func(repeat schema.Repeat) bool { return repeat.Succeeded > 0 || repeat.Failed == 0 }) {
			return results, nil
		}
	}
	return results, fmt.Errorf("every request failed: %w", s.firstFailure(&results.Points[0].Repeats[0]))
}

func (s *Session) firstFailure(repeat *schema.Repeat) error {
	return s.firstFailures[repeat.Requests[0].Error]
}

// Measure adds one repeat of a load to the run, and returns the load's point.
// Before a point's first repeat it warms the server up. A repeat that is
// interrupted, or during which the server dies, is not kept.
func (s *Session) Measure(ctx context.Context, load schema.Load) (schema.Point, error) {
	if err := checkLoad(load, &s.sweep); err != nil {
		return schema.Point{}, err
	}
	defer s.closeConnections()
	point := schema.Point{Labels: s.labels(load)}
	place := slices.IndexFunc(s.points, func(known schema.Point) bool { return maps.Equal(known.Labels, point.Labels) })
	if place >= 0 {
		point = s.points[place]
	} else if err := s.warmUp(ctx, load); err != nil {
		return point, err
	}

	status := Status{Load: load, Round: len(point.Repeats) + 1}
	found, err := s.execute(ctx, Sized(load), status)
	if err != nil {
		return point, err
	}
	found.repeat.Run, found.repeat.Round = s.run.ID, status.Round
	s.examine(found, point.Labels)
	if point.Repeats = append(point.Repeats, *found.repeat); place >= 0 {
		s.points[place] = point
	} else {
		s.points = append(s.points, point)
	}
	status.Share, status.Repeat = 1, found.repeat
	s.report(status)
	return point, nil
}

func (s *Session) labels(load schema.Load) schema.Labels {
	labels := load.Labels()
	if s.prompts.stateLengths() {
		delete(labels, schema.OutputTokens)
	}
	maps.Copy(labels, s.subject)
	return labels
}

// warmUp sends at least a whole wave, since fewer requests would not reach the load.
func (s *Session) warmUp(ctx context.Context, load schema.Load) error {
	if s.words[load.InputTokens] == 0 {
		if err := s.calibrate(ctx, load); err != nil {
			return err
		}
	}
	warmup := load
	warmup.Requests, warmup.Seconds = max(wave(load), len(s.replicas)), 0
	if asked := s.sweep.Warmup; asked != nil {
		if *asked == 0 {
			return nil
		}
		warmup.Requests = max(warmup.Requests, *asked)
	}
	if load.Rate == 0 {
		warmup.Concurrency = wave(load)
	}
	_, err := s.execute(ctx, warmup, Status{Load: load, Warmup: true})
	return err
}

// execute applies a load once, on connections opened beforehand.
func (s *Session) execute(ctx context.Context, load schema.Load, status Status) (*evidence, error) {
	x := &execution{session: s, load: s.share.of(load), firstPrompt: s.nextPrompt, status: status, doubt: make(chan struct{}, 1)}
	s.nextPrompt += uint64(s.share.Count * cmp.Or(load.Requests, mostRequests+1))
	s.report(status)

	var before scrape
	connections := min(wave(x.load), cmp.Or(x.load.Requests, mostRequests))
	err := s.awaitStart(ctx, connections, func() error {
		before, _ = scrapeAll(ctx, s.serverMetrics)
		return s.connect(ctx, connections)
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	found := &evidence{session: s, load: x.load}
	var gpus gpuReadings
	if found.strain, err = x.runWatched(ctx, &gpus); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	after, _ := scrapeAll(ctx, s.serverMetrics)
	repeat := x.repeat()
	if err := s.checkServed(ctx, &repeat); err != nil {
		return nil, err
	}
	addServerMetrics(&repeat, before, after)
	if s.run.Shard != nil {
		// The server counted the other shards' tokens too, and not up to their ends.
		delete(repeat.Metrics, schema.ServerInputTokens)
		delete(repeat.Metrics, schema.ServerOutputTokens)
	}
	gpus.addTo(&repeat)
	found.repeat, found.tally = &repeat, x.tally
	return found, nil
}

func (s *Session) connect(ctx context.Context, connections int) error {
	for _, server := range s.replicas {
		if err := server.open(ctx, divideUp(connections, len(s.replicas))); err != nil {
			return fmt.Errorf("%s: %w", server, server.broken(ctx, causeConnect, err))
		}
	}
	return nil
}

// checkServed returns an error if every request failed for another reason than the load: the server
// turned them down for what they were, or now fails even a trial, as a dead one behind a gateway does.
func (s *Session) checkServed(ctx context.Context, repeat *schema.Repeat) error {
	if repeat.Succeeded > 0 || repeat.Failed == 0 {
		return nil
	}
	err := s.firstFailure(repeat)
	switch failed, _ := errors.AsType[*failure](err); {
	case failed.rejected():
		return err
	case failed.status == http.StatusTooManyRequests || s.run.Shard != nil:
		return nil // a quota takes time to refill, and other shards may still be sending
	}
	if _, err := s.trial(ctx, s.replicas[0], trialWords, 1); err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("the server no longer serves even the smallest request: %w", err))
	}
	return nil
}

// prompt returns the i-th prompt of an execution whose numbers begin at first.
func (s *Session) prompt(load schema.Load, first uint64, i int, warmup bool) prompt {
	i = i*s.share.Count + s.share.Index
	number := first + uint64(i)
	if s.prompts == nil {
		return prompt{text: s.writer.write(number, s.words[load.InputTokens], load.InputTokens)}
	}
	p := s.prompts.prompts[i%len(s.prompts.prompts)]
	if s.sweep.Verbatim && !warmup {
		return p
	}
	return p.opened(s.writer.opening(number))
}
