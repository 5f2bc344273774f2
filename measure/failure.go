package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	json "github.com/goccy/go-json"
)

// The causes of a failed request, besides "http-" and a status.
const (
	causeConnect    = "connect"
	causeClosed     = "closed"
	causeCut        = "cut"
	causeTimeout    = "timeout"
	causeStall      = "stall"
	causeErrorEvent = "error-event"
	causeMalformed  = "malformed"
	causeOversized  = "oversized"
	causeNoFinish   = "no-finish"
	causeAborted    = "aborted"
	causeEmpty      = "empty"
	causeNoUsage    = "no-usage"
)

// ErrUnauthorized is wrapped by the error from a server that refuses the key, or wants one.
var ErrUnauthorized = errors.New("unauthorized")

// A failure is why a request failed. Only its cause is ever stored.
type failure struct {
	cause   string
	message string
	status  int
	err     error
}

func (f *failure) Error() string { return f.message }

func (f *failure) Unwrap() error { return f.err }

// rejected reports whether the server would refuse the same request at any load.
func (f *failure) rejected() bool {
	return f.status >= 300 && f.status < 500 && f.status != http.StatusRequestTimeout && f.status != http.StatusTooManyRequests
}

func overdue(cause, what string, limit time.Duration) *failure {
	return &failure{cause: cause, message: fmt.Sprintf("%s within %v", what, limit)}
}

// broken describes a failure of the connection, or the deadline that ended it.
func (r *replica) broken(ctx context.Context, cause string, err error) *failure {
	if deadline, ok := errors.AsType[*failure](context.Cause(ctx)); ok {
		return deadline
	}
	reason := err
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op != "proxyconnect" {
		reason = operation.Err
	}
	what := map[string]string{
		causeConnect: "cannot reach the server", causeClosed: "the connection closed with no reply", causeCut: "the reply was cut off",
	}
	if outOfConnections(err) {
		what[cause] = "this machine has run out of connections; raise its limit, or share the load among several"
	}
	return &failure{cause: cause, message: what[cause] + ": " + r.quote(reason.Error()), err: err}
}

func outOfConnections(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.EADDRNOTAVAIL)
}

// refusal describes a response whose status is not 200.
func (r *replica) refusal(response *http.Response) *failure {
	f := &failure{cause: "http-" + strconv.Itoa(response.StatusCode), status: response.StatusCode}
	if f.status == http.StatusUnauthorized || f.status == http.StatusForbidden {
		f.err = ErrUnauthorized
	}
	var detail string
	if location, err := response.Location(); err == nil {
		detail = "it redirects to " + shown(location) + ", which is not followed; give that URL if you trust it"
	} else {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
		message, _ := errorMessage(body)
		detail = cmp.Or(message, strings.TrimSpace(string(body)), http.StatusText(f.status))
	}
	f.message = fmt.Sprintf("HTTP %d: %s", f.status, r.quote(detail))
	return f
}

// quote makes a server's words one short line without credentials.
func (r *replica) quote(text string) string {
	const longest = 400
	text = strings.Join(strings.Fields(r.redactor.Replace(text)), " ")
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// errorMessage finds the message in any of the shapes that servers give an error.
func errorMessage(data []byte) (string, bool) {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return "", false
	}
	for {
		object, ok := value.(map[string]any)
		if !ok {
			message, ok := value.(string)
			return message, ok
		}
		value = nil
		for _, key := range []string{"detail", "message", "error"} {
			if object[key] != nil {
				value = object[key]
			}
		}
	}
}
