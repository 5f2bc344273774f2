package measure

import (
	"net"
	"sync/atomic"
	"time"
)

// A clock reads monotonic time as an offset from its own origin.
type clock struct{ origin time.Time }

// newClock starts above zero, so that zero can mean "not yet".
func newClock() clock { return clock{time.Now().Add(-time.Second)} }

func (c clock) now() time.Duration { return time.Since(c.origin) }

// A socket notes when bytes leave and arrive. It lies beneath TLS and HTTP, so
// the time that they and the scheduler take stays out of the figures.
type socket struct {
	net.Conn
	clock   clock
	receive receiver
	// sent is the time of the first write since it was zeroed; arrived is that of the last bytes read.
	sent, arrived atomic.Int64
}

// A receiver reads, and says when the bytes arrived.
type receiver func(buffer []byte) (n int, arrived time.Duration, err error)

func newSocket(conn net.Conn, clock clock) *socket {
	receive := kernelReceiver(conn, clock)
	if receive == nil {
		receive = func(buffer []byte) (int, time.Duration, error) {
			n, err := conn.Read(buffer)
			return n, clock.now(), err
		}
	}
	return &socket{Conn: conn, clock: clock, receive: receive}
}

func (s *socket) Write(data []byte) (int, error) {
	s.sent.CompareAndSwap(0, int64(s.clock.now()))
	return s.Conn.Write(data)
}

func (s *socket) Read(buffer []byte) (int, error) {
	n, arrived, err := s.receive(buffer)
	if n > 0 {
		s.arrived.Store(max(int64(arrived), s.arrived.Load(), s.sent.Load()))
	}
	return n, err
}
