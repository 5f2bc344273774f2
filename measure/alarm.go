package measure

import (
	"context"
	"sync"
	"time"
)

// An alarm cancels a request at its final deadline, or at an earlier one that
// moves with every token. Putting that one off does not touch the timer.
type alarm struct {
	mu                 sync.Mutex
	clock              clock
	timer              *time.Timer
	cancel             context.CancelCauseFunc
	final, next, rings time.Duration
	atFinal, atNext    *failure
}

func (a *alarm) start(clock clock, timeout time.Duration, reason *failure, cancel context.CancelCauseFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clock, a.cancel, a.final, a.atFinal, a.atNext = clock, cancel, clock.now()+timeout, reason, nil
	if a.timer == nil {
		a.timer = time.AfterFunc(timeout, a.ring)
	}
	a.set(a.final)
}

func (a *alarm) set(at time.Duration) {
	a.rings = at
	a.timer.Reset(at - a.clock.now())
}

// expect sets the moving deadline, or with no reason clears it.
func (a *alarm) expect(by time.Duration, reason *failure) {
	a.mu.Lock()
	if a.next, a.atNext = by, reason; reason != nil && by < a.rings {
		a.set(by)
	}
	a.mu.Unlock()
}

// endBy brings the final deadline forward.
func (a *alarm) endBy(at time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.final = min(a.final, at); a.final < a.rings {
		a.set(a.final)
	}
}

func (a *alarm) ring() {
	a.mu.Lock()
	defer a.mu.Unlock()
	due, reason := a.final, a.atFinal
	if a.atNext != nil && a.next < due {
		due, reason = a.next, a.atNext
	}
	switch {
	case a.cancel == nil:
	case a.clock.now() >= due:
		a.cancel(reason)
	default:
		a.set(due)
	}
}

func (a *alarm) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cancel = nil
	a.timer.Stop()
}
