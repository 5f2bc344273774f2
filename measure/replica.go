package measure

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	connectTimeout = 30 * time.Second
	// longestIdle is under the five seconds after which uvicorn and llama-server close a connection.
	longestIdle  = 4 * time.Second
	fetchTimeout = 10 * time.Second
	largestFetch = 32 << 20
)

// A replica is one server of a deployment, with its open connections.
type replica struct {
	address
	header    http.Header
	redactor  *strings.Replacer
	transport *http.Transport
	clock     clock
	// closesConnections marks a server that hangs up after a reply although it promised not to.
	closesConnections bool
	// trialTime is how long it took over the smallest request, or 0 if not known.
	trialTime time.Duration

	mu   sync.Mutex
	idle []*connection
	traffic
}

// A connection carries one request at a time. Unlike a pooled client, it never sends one twice.
type connection struct {
	*http.ClientConn
	socket    *socket
	idleSince time.Duration
}

// dialing is the context key of the connection that a dial is for.
type dialing struct{}

func newTransport(target *Target, clock clock) *http.Transport {
	dial := target.Dial
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
	}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		TLSClientConfig:        target.TLS,
		ReadBufferSize:         1024,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 1 << 20,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if c, timed := ctx.Value(dialing{}).(*connection); timed && err == nil {
				c.socket = newSocket(conn, clock)
				return c.socket, nil
			}
			return conn, err
		},
	}
}

func (r *replica) dial(ctx context.Context) (*connection, error) {
	c := &connection{}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, dialing{}, c), connectTimeout)
	defer cancel()
	var err error
	c.ClientConn, err = r.transport.NewClientConn(ctx, r.base.Scheme, r.hostPort())
	return c, err
}

// open replaces the waiting connections with count fresh ones.
func (r *replica) open(ctx context.Context, count int) error {
	r.closeIdle()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.parallelDials())
	for range count {
		group.Go(func() error {
			c, err := r.dial(ctx)
			if err == nil {
				r.put(c)
			}
			return err
		})
	}
	err := group.Wait()
	for _, c := range r.idle {
		if !r.closesConnections {
			c.idleSince = r.clock.now() // other servers wait long for a connection's first request
		}
	}
	return err
}

// parallelDials is small for the kind of server that closes connections, whose listen queue is short.
func (r *replica) parallelDials() int {
	if r.closesConnections {
		return 4
	}
	return 64
}

// take returns the connection that has waited longest, or a new one.
func (r *replica) take(ctx context.Context) (*connection, error) {
	for {
		r.mu.Lock()
		if len(r.idle) == 0 {
			r.mu.Unlock()
			return r.dial(ctx)
		}
		c := r.idle[0]
		r.idle = r.idle[1:]
		r.mu.Unlock()
		if c.Available() > 0 && r.clock.now()-c.idleSince < longestIdle {
			return c, nil
		}
		_ = c.Close()
	}
}

func (r *replica) put(c *connection) {
	c.idleSince = r.clock.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, c)
}

// idleConnection returns the connection that take would try first, or nil.
func (r *replica) idleConnection() *connection {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return nil
	}
	return r.idle[0]
}

func (r *replica) closeIdle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.idle {
		_ = c.Close()
	}
	r.idle = nil
}

func (r *replica) newRequest(ctx context.Context, to *url.URL, body []byte) *http.Request {
	request := http.Request{Method: http.MethodGet, URL: to, Header: r.header, Host: cmp.Or(r.header.Get("Host"), to.Host)}
	if body != nil {
		request.Method, request.Body, request.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return request.WithContext(ctx)
}

// fetch makes an untimed request on a connection of its own. It follows no redirect.
func (r *replica) fetch(ctx context.Context, to *url.URL, body []byte) ([]byte, *failure) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, overdue(causeTimeout, "no whole answer", fetchTimeout))
	defer cancel()
	request := r.newRequest(ctx, to, body)
	request.Close = true
	response, err := r.transport.RoundTrip(request)
	if err != nil {
		return nil, r.broken(ctx, causeConnect, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, r.refusal(response)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, largestFetch))
	if err != nil {
		return nil, r.broken(ctx, causeCut, err)
	}
	return data, nil
}

// A balancer hands out the replica with the fewest requests in flight.
type balancer struct {
	mu       sync.Mutex
	inFlight []int
	last     int
}

// acquire breaks ties in turn, so that a light load reaches every replica.
func (b *balancer) acquire() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	best := (b.last + 1) % len(b.inFlight)
	for step := range b.inFlight {
		if i := (b.last + 1 + step) % len(b.inFlight); b.inFlight[i] < b.inFlight[best] {
			best = i
		}
	}
	b.inFlight[best]++
	b.last = best
	return best
}

func (b *balancer) release(i int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight[i]--
}
