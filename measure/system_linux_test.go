//go:build amd64 || arm64

package measure

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// connected returns the two ends of a TCP connection.
func connected(t *testing.T, clock clock) (*socket, net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	far, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	_ = near.SetDeadline(time.Now().Add(time.Minute))
	return newSocket(near, clock), far
}

func TestHeldArrivalsKeepTheirOwnTimes(t *testing.T) {
	const count, gap = 20, 4 * time.Millisecond
	token := strings.Repeat("token ", 10)
	for _, ending := range []string{"0\r\n\r\n", ""} {
		// On a busy machine, two tokens may come before the reader gets to run.
		for attempt := 0; ; attempt++ {
			clock := newClock()
			s, far := connected(t, clock)
			s.stamps.hold(time.Hour)
			go func() {
				for range count {
					time.Sleep(gap)
					_, _ = io.WriteString(far, token)
				}
				if _, _ = io.WriteString(far, ending); ending == "" {
					_ = far.Close()
				}
			}()
			var got []byte
			var times []time.Duration
			var held time.Duration
			for want := strings.Repeat(token, count) + ending; string(got) != want; {
				buffer := make([]byte, 40) // less than an arrival
				n, err := s.Read(buffer)
				if err != nil {
					t.Fatalf("%v after %q", err, got)
				}
				arrived := time.Duration(s.arrived.Load())
				if got, held = append(got, buffer[:n]...), max(held, clock.now()-arrived); times == nil || arrived > times[len(times)-1]+gap/2 {
					times = append(times, arrived)
				}
			}
			if len(times) >= count && held > 10*gap {
				break
			} else if attempt == 100 {
				t.Fatalf("%d tokens had %d times, and were held for up to %v", count, len(times), held)
			}
		}
	}
}

func TestALateReadKeepsTheTimeOfArrival(t *testing.T) {
	clock := newClock()
	s, far := connected(t, clock)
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
