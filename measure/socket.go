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
	clock clock
	// sent is the time of the first write since it was zeroed; arrived is that of the last bytes read.
	sent, arrived atomic.Int64
	// stamped says whether stamps is in use. That is held by value, since each token pays for each cache miss.
	stamped bool
	stamps  stampedReader
}

func newSocket(conn net.Conn, clock clock) *socket {
	s := &socket{Conn: conn, clock: clock}
	s.stamped = s.stamps.attach(conn, clock)
	return s
}

func (s *socket) Write(data []byte) (int, error) {
	s.sent.CompareAndSwap(0, int64(s.clock.now()))
	return s.Conn.Write(data)
}

func (s *socket) Read(buffer []byte) (n int, err error) {
	var arrived time.Duration
	if s.stamped {
		n, arrived, err = s.stamps.read(buffer)
	} else {
		n, err = s.Conn.Read(buffer)
		arrived = s.clock.now()
	}
	if n > 0 {
		s.arrived.Store(max(int64(arrived), s.arrived.Load(), s.sent.Load()))
	}
	return n, err
}
