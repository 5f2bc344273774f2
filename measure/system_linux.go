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
	raw syscall.RawConn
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

// attach reports whether the kernel will stamp the connection's arrivals.
func (r *stampedReader) attach(conn net.Conn) bool {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return false
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return false
	}
	var refusal error
	err = raw.Control(func(fd uintptr) {
		refusal = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_TIMESTAMPNS, 1)
	})
	r.raw, r.attempt = raw, r.tryRead
	r.message = syscall.Msghdr{Iov: &r.vector, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&r.control))}
	return err == nil && refusal == nil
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

// read gives the stamp in Unix nanoseconds, or 0 if there is none.
func (r *stampedReader) read(buffer []byte) (n int, stamp int64, err error) {
	r.vector = syscall.Iovec{Base: &buffer[0], Len: uint64(len(buffer))}
	switch err := r.raw.Read(r.attempt); {
	case err != nil:
		return 0, 0, err
	case r.errno != 0:
		return 0, 0, os.NewSyscallError("recvmsg", r.errno)
	case r.n == 0:
		return 0, 0, io.EOF
	}
	if r.message.Controllen > 0 && r.control.header.Type == syscall.SCM_TIMESTAMPNS {
		stamp = r.control.stamp.Nano()
	}
	return int(r.n), stamp, nil
}

// processorTime is the CPU time that this process has used.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
