package measure

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"time"
)

const (
	// A reply may have this many bytes, and so many more for each token asked for.
	replyBytes, replyBytesPerToken = 4 << 20, 8 << 10
	// longestEvent is how long one event may take from its first byte to its last.
	longestEvent = 10 * time.Second
	// longestHold is how long after one token others, already timed, may wait to be parsed.
	longestHold = 500 * time.Millisecond
	// lingering is how long a body may stay open after the stream's mark of its end.
	lingering = 250 * time.Millisecond
)

// An exchange sends requests one after another, reusing its memory.
type exchange struct {
	client *client
	buffer [1024]byte
	reply  reply
	alarm  alarm
	// sent and ended bound the last request.
	sent, ended time.Duration
}

// A client is what all requests of a session have in common.
type client struct {
	clock          clock
	api            string
	stream         bool
	timeout, stall time.Duration
	// countsTokens is set once the server is known to send usage.
	countsTokens bool

	timedOut, stalled, dripped *failure
}

func newClient(target *Target, api string, stream bool, clock clock) *client {
	c := &client{clock: clock, api: api, stream: stream, timeout: target.Timeout, stall: target.Stall}
	c.timedOut = overdue(causeTimeout, "the reply did not finish", c.timeout)
	c.stalled = overdue(causeStall, "the stream stalled: no further token came", c.stall)
	c.dripped = overdue(causeStall, "the server drips bytes: an event did not finish", min(c.stall, longestEvent))
	return c
}

// size bounds the work before a reply's first byte, in requests as small as a trial.
func (c *client) size(body []byte, outputTokens int) float64 {
	size := float64(len(body)) / float64(wordBytes*trialWords)
	if !c.stream {
		size += float64(outputTokens)
	}
	return size
}

// send makes one request, exactly once, and leaves what came of it in e.reply.
func (e *exchange) send(ctx context.Context, server *replica, body []byte, outputTokens int) *failure {
	e.reply.reset()
	e.sent = e.client.clock.now()
	conn, err := server.take(ctx)
	if err != nil {
		e.ended = e.client.clock.now()
		return server.broken(ctx, causeConnect, err)
	}
	server.begin(conn, e.client.size(body, outputTokens))
	failed := e.roundTrip(ctx, server, conn, body, replyBytes+replyBytesPerToken*outputTokens)
	server.end(conn)
	e.sent = max(e.sent, time.Duration(conn.socket.sent.Load()))
	switch {
	case failed != nil:
		e.ended = e.client.clock.now()
	case e.reply.chunks > 0:
		e.ended = e.reply.last
	default:
		e.ended = e.reply.finished
	}
	if failed != nil || server.closesConnections {
		_ = conn.Close()
	} else {
		server.put(conn)
	}
	return failed
}

func (e *exchange) roundTrip(ctx context.Context, server *replica, conn *connection, body []byte, limit int) *failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	e.alarm.start(e.client.clock, e.client.timeout, e.client.timedOut, cancel)
	defer e.alarm.stop()

	conn.socket.sent.Store(0)
	response, err := conn.RoundTrip(server.newRequest(e.watchingHeaders(ctx), server.endpoint(e.client.api), body))
	if err != nil {
		return server.broken(ctx, causeClosed, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		e.expectRest(e.client.clock.now())
		return server.refusal(response)
	}
	e.alarm.expect(0, nil)
	e.reply.whole = !e.client.stream ||
		(e.client.api != Ollama && strings.HasPrefix(response.Header.Get("Content-Type"), "application/json"))
	if err := e.read(response, conn.socket, limit); err != nil && !e.reply.ended {
		return server.broken(ctx, causeCut, err)
	}
	if failed := e.reply.close(time.Duration(conn.socket.arrived.Load())); failed != nil {
		if failed.cause == causeNoFinish && e.reply.chunks == 0 && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
			return &failure{cause: causeMalformed, message: "the reply is a web page; check that the URL is the API's, and needs no sign-in"}
		}
		failed.message = server.quote(failed.message)
		return failed
	}
	if e.client.countsTokens && e.reply.usage.output == 0 {
		return &failure{cause: causeNoUsage, message: "the reply ended without its token counts"}
	}
	return nil
}

// watchingHeaders holds a response's headers to the deadline of an event.
func (e *exchange) watchingHeaders(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotFirstResponseByte: func() { e.expectRest(e.client.clock.now()) },
		Got1xxResponse: func(int, textproto.MIMEHeader) error {
			e.alarm.expect(0, nil)
			return nil
		},
	})
}

// expectRest sets the deadline for the end of something that has begun to arrive.
func (e *exchange) expectRest(began time.Duration) {
	e.alarm.expect(began+min(e.client.stall, longestEvent), e.client.dripped)
}

// read feeds the body to the reply. Only tokens put off the stall deadline; other bytes do not.
func (e *exchange) read(response *http.Response, socket *socket, limit int) error {
	r := &e.reply
	var eventBegan, holding time.Duration
	if socket.stamped && len(response.TransferEncoding) > 0 {
		holding = min(e.client.stall/10, longestHold)
	}
	defer socket.stamps.hold(0)
	for r.failure == nil {
		n, err := response.Body.Read(e.buffer[:])
		at, held, chunks := time.Duration(socket.arrived.Load()), len(r.line), r.chunks
		r.feed(e.buffer[:n], at)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && r.failure == nil {
			return err
		}
		if limit -= n; limit < 0 && r.failure == nil && !r.ended {
			r.failure = &failure{cause: causeOversized, message: "the reply goes on far beyond the size of the tokens asked for"}
		}
		if held == 0 || len(r.line) != held+n || r.chunks > chunks {
			eventBegan = at
		}
		socket.stamps.hold(0)
		switch {
		case r.ended:
			e.alarm.endBy(e.client.clock.now() + lingering)
		case r.midEvent():
			e.expectRest(eventBegan)
		case r.chunks > 0:
			socket.stamps.hold(r.last + holding)
			e.alarm.expect(r.last+holding+e.client.stall, e.client.stalled)
		default:
			e.alarm.expect(0, nil)
		}
	}
	return nil
}
