//go:build !linux || !(amd64 || arm64)

package measure

import (
	"net"
	"time"
)

// kernelReceiver returns nil: this system does not stamp TCP arrivals.
func kernelReceiver(net.Conn, clock) receiver { return nil }

// processorTime is not read here; a saturated client shows in its late timers alone.
func processorTime() time.Duration { return 0 }
