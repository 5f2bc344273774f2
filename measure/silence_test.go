package measure_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokgate/tokgate/measure"
)

// blocking makes the server ignore plain requests for as long as busy is above zero.
func (s *stage) blocking() (busy *atomic.Int32) {
	busy, models := new(atomic.Int32), s.pages["/v1/models"]
	s.pages["/v1/models"] = func(w http.ResponseWriter) {
		if busy.Load() > 0 {
			time.Sleep(time.Minute)
		}
		models(w)
	}
	return busy
}

func TestAFrozenServerIsGivenUpLongBeforeTheTimeout(t *testing.T) {
	for name, arrange := range map[string]func(*stage, func(*call)){
		"in a trial":  func(s *stage, freeze func(*call)) { s.trial = freeze },
		"in a repeat": func(s *stage, freeze func(*call)) { s.script = freeze },
		"in an open loop": func(s *stage, freeze func(*call)) {
			s.script, s.load().Concurrency, s.load().Rate, s.load().Requests = freeze, 0, 3, 900
		},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(s *stage) {
				busy := s.blocking()
				arrange(s, func(c *call) { busy.Add(1); c.hang() })
				s.fails(measure.DefaultStall+25*time.Second, "stopped answering: it has sent nothing")
			})
		})
	}
}

func TestASlowServerIsWaitedForAloud(t *testing.T) {
	onStage(t, func(s *stage) {
		began, loaded := time.Now(), time.Now().Add(270*time.Second)
		var told []time.Duration
		s.plan.Note = func(string) { told = append(told, time.Since(began)) }
		s.trial = func(c *call) { time.Sleep(time.Until(loaded)); c.answer() }
		if s.repeat(); len(told) != 5 || told[0] > 5*time.Second {
			t.Errorf("notes came after %v, want one within 5 s and then one a minute", told)
		}
	})
}

func TestAServerThatDoesOneThingAtATimeIsNotTakenForFrozen(t *testing.T) {
	onStage(t, func(s *stage) {
		busy := s.blocking()
		s.script = func(c *call) {
			busy.Add(1)
			time.Sleep(time.Duration(c.input) * 30 * time.Millisecond)
			busy.Add(-1)
			c.answer()
		}
		s.trial, s.load().InputTokens, s.load().Requests = s.script, 10_000, 2
		if repeat := s.repeat(); repeat.Succeeded != 2 || strings.Contains(strings.Join(s.notes, ""), "nothing") {
			t.Errorf("%d of 2 prefills of 5 minutes succeeded, with the notes %q", repeat.Succeeded, s.notes)
		}
	})
}

func TestAServerThatStillStreamsIsAlive(t *testing.T) {
	onStage(t, func(s *stage) {
		busy := s.blocking()
		s.load().Requests, s.load().Concurrency, s.load().OutputTokens = 3, 3, 200
		s.script = func(c *call) {
			if c.number == 0 {
				busy.Add(1)
				c.hangUp()
				return
			}
			time.Sleep(time.Duration(c.number-1) * 200 * time.Second) // the last waits its turn
			for range c.output {
				time.Sleep(time.Second)
				c.delta(`"content":" word"`)
			}
			busy.Store(int32(2 - c.number))
			c.finish(0)
		}
		if repeat := s.run().Points[0].Repeats[0]; repeat.Succeeded != 2 {
			t.Errorf("%d requests succeeded, with the errors %v", repeat.Succeeded, repeat.Errors)
		}
	})
}
