package simserver

import (
	"context"
	"net"
	"net/http"
	"sync"
	"syscall"
)

// URL names a server in memory. Its host is one that no proxy is used for.
const URL = "http://localhost"

// A Memory serves HTTP within this process, on no port.
type Memory struct {
	server   *http.Server
	listener *pipeListener
}

// InMemory serves the handler until Close.
func InMemory(handler http.Handler) *Memory {
	closed := make(chan struct{})
	m := &Memory{&http.Server{Handler: handler}, &pipeListener{make(chan net.Conn), closed, sync.OnceFunc(func() { close(closed) })}}
	go func() { _ = m.server.Serve(m.listener) }()
	return m
}

// Dial connects to the server, whatever the address.
func (m *Memory) Dial(ctx context.Context, network, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case m.listener.arrivals <- far:
		return near, nil
	case <-m.listener.closed:
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close cuts every connection and refuses new ones, as a killed server does.
func (m *Memory) Close() {
	m.listener.close()
	_ = m.server.Close()
}

type pipeListener struct {
	arrivals chan net.Conn
	closed   chan struct{}
	close    func()
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.close()
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }
