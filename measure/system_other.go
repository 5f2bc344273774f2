//go:build !linux || !(amd64 || arm64)

package measure

import (
	"errors"
	"net"
	"time"
)

// A stampedReader never attaches here: arrivals are timed as they are read.
type stampedReader struct{}

func (*stampedReader) attach(net.Conn, clock) bool { return false }

func (*stampedReader) hold(time.Duration) {}

func (*stampedReader) read([]byte) (int, time.Duration, error) { return 0, 0, errors.ErrUnsupported }

// processorTime is not read here; a saturated client shows in its late timers alone.
func processorTime() time.Duration { return 0 }
