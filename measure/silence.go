package measure

import (
	"context"
	"fmt"
	"time"
)

// A traffic is what a replica has in hand, and when it last showed life. The replica's mutex guards it.
type traffic struct {
	// busy holds, for each connection with a request on it, when that began and how large it is in trial requests.
	busy map[*connection]job
	// heard is the last arrival of a request that has ended.
	heard time.Duration
}

type job struct {
	began time.Duration
	size  float64
}

func (r *replica) begin(c *connection, size float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.busy[c] = job{r.clock.now(), size}
}

func (r *replica) end(c *connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.busy, c)
	r.heard = max(r.heard, time.Duration(c.socket.arrived.Load()))
}

// lastHeard is when a byte of any reply last came.
func (r *replica) lastHeard() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	heard := r.heard
	for c := range r.busy {
		heard = max(heard, time.Duration(c.socket.arrived.Load()))
	}
	return heard
}

// silence returns since when the replica has owed a reply and sent nothing, and how
// long all that it owed then would take at the pace of its trial, without any batching.
func (r *replica) silence() (since, work time.Duration) {
	heard := r.lastHeard()
	r.mu.Lock()
	defer r.mu.Unlock()
	since = r.clock.now()
	for _, job := range r.busy {
		since = min(since, job.began)
	}
	since = max(since, heard)
	var size float64
	for _, job := range r.busy {
		if job.began <= since+time.Second {
			size += job.size
		}
	}
	return since, time.Duration(min(size*r.trialTime.Seconds(), mostSeconds) * float64(time.Second))
}

// watchSilence tells a frozen server from a slow one, until ctx ends. A frozen one
// is silent for longer than its work explains, and then ignores a plain request too.
// A slow one is not asked sooner, since some servers drop their work to answer.
func (s *Session) watchSilence(ctx context.Context, patience time.Duration, abort context.CancelCauseFunc) {
	answered := map[*replica]time.Duration{}
	for sleepUntil(ctx, time.Now().Add(min(patience/4, 5*time.Second)+time.Millisecond)) == nil {
		for _, server := range s.replicas {
			since, work := server.silence()
			silent := s.clock.now() - since
			if silent < patience+work || s.clock.now()-answered[server] < patience {
				continue
			}
			switch failed := server.ping(ctx); {
			case ctx.Err() != nil || server.lastHeard() > since:
			case failed != nil:
				abort(fmt.Errorf("%s stopped answering: it has sent nothing for %v, and ignores other requests too; "+
					"if it is only slow, raise --stall", server, (s.clock.now() - since).Round(time.Second)))
				return
			default:
				answered[server] = s.clock.now()
				s.note("%s has sent nothing for %v, but still lists its models; a request may take up to %v",
					server, silent.Round(time.Second), s.client.timeout)
			}
		}
	}
}

// ping returns nil if the replica gives any answer to a plain request.
func (r *replica) ping(ctx context.Context) *failure {
	if _, failed := r.fetch(ctx, below(r.base, "/models"), nil); failed != nil && failed.status == 0 {
		return failed
	}
	return nil
}

// checkAlive returns an error if some replica neither answers a plain request nor
// sends a byte of any other meanwhile. One that is only overloaded does one or the other.
func (s *Session) checkAlive(ctx context.Context) error {
	for _, server := range s.replicas {
		asked := s.clock.now()
		if failed := server.ping(ctx); failed != nil && server.lastHeard() <= asked {
			return fmt.Errorf("%s stopped answering: %w", server, failed)
		}
	}
	return nil
}
