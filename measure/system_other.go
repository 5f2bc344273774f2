//go:build !linux || !(amd64 || arm64)

package measure

import (
	"errors"
	"net"
	"time"
)

// A stampedReader never attaches here: arrivals are timed as they are read.
type stampedReader struct{}

func (*stampedReader) attach(net.Conn) bool { return false }

func (*stampedReader) read([]byte) (int, int64, error) { return 0, 0, errors.ErrUnsupported }

// processorTime is not read here; a saturated client shows in its late timers alone.
func processorTime() time.Duration { return 0 }
