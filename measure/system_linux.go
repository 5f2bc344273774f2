//go:build amd64 || arm64

package measure

import (
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// A stampedReader reads a TCP socket along with the kernel's record of when the
// bytes came in, which stays true however late this process gets to run.
type stampedReader struct {
	raw   syscall.RawConn
	clock clock
	// attempt is tryRead, bound once so that a read allocates nothing.
	attempt func(fd uintptr) bool

	message syscall.Msghdr
	vector  syscall.Iovec
	control struct {
		header syscall.Cmsghdr
		stamp  syscall.Timespec
	}
	n     uintptr
	errno syscall.Errno
}

// kernelReceiver returns nil if the kernel will not stamp the connection's arrivals.
func kernelReceiver(conn net.Conn, clock clock) receiver {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil
	}
	var refusal error
	err = raw.Control(func(fd uintptr) {
		refusal = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_TIMESTAMPNS, 1)
	})
	if err != nil || refusal != nil {
		return nil
	}
	r := &stampedReader{raw: raw, clock: clock}
	r.attempt = r.tryRead
	r.message = syscall.Msghdr{Iov: &r.vector, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&r.control))}
	return r.read
}

// tryRead never blocks, so it can bypass the scheduler, whose monitor thread
// would otherwise be woken for every token.
func (r *stampedReader) tryRead(fd uintptr) bool {
	for {
		r.message.Controllen = uint64(unsafe.Sizeof(r.control))
		r.n, _, r.errno = syscall.RawSyscall(syscall.SYS_RECVMSG, fd, uintptr(unsafe.Pointer(&r.message)), 0)
		if r.errno != syscall.EINTR {
			return r.errno != syscall.EAGAIN
		}
	}
}

func (r *stampedReader) read(buffer []byte) (int, time.Duration, error) {
	if len(buffer) == 0 {
		return 0, 0, nil
	}
	r.vector = syscall.Iovec{Base: &buffer[0], Len: uint64(len(buffer))}
	switch err := r.raw.Read(r.attempt); {
	case err != nil:
		return 0, 0, err
	case r.errno != 0:
		return 0, 0, os.NewSyscallError("recvmsg", r.errno)
	case r.n == 0:
		return 0, 0, io.EOF
	}
	// The stamp is wall time. Only its age is used, so the result stays on the monotonic clock.
	now := time.Now()
	var age time.Duration
	if r.message.Controllen > 0 && r.control.header.Type == syscall.SCM_TIMESTAMPNS {
		age = time.Duration(max(now.UnixNano()-r.control.stamp.Nano(), 0))
	}
	return int(r.n), now.Sub(r.clock.origin) - age, nil
}

// processorTime is the CPU time that this process has used.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
