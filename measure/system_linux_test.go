//go:build amd64 || arm64

package measure

import (
	"net"
	"testing"
	"time"
)

func TestALateReadKeepsTheTimeOfArrival(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer near.Close()
	far, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()

	clock := newClock()
	s := newSocket(near, clock)
	const lateness = 50 * time.Millisecond
	// The kernel may take a moment to begin stamping.
	for range 20 {
		written := clock.now()
		_, _ = far.Write([]byte("token"))
		time.Sleep(lateness)
		if n, err := s.Read(make([]byte, 16)); n != 5 || err != nil {
			t.Fatalf("read %d bytes, %v", n, err)
		}
		if arrived := time.Duration(s.arrived.Load()); arrived > written-time.Millisecond && arrived < written+lateness/2 {
			return
		}
	}
	t.Error("bytes were timed as they were read, not as they arrived")
}
