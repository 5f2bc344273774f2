package measure

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tokgate/tokgate/schema"
)

// The APIs that a sweep can use.
const (
	Chat        = "chat"
	Completions = "completions"
	Ollama      = "ollama"
)

// The deadlines of a Target that sets none.
const (
	DefaultTimeout = 10 * time.Minute
	DefaultStall   = time.Minute
)

// A Target is a deployment and how to talk to it. Only URLs is required.
type Target struct {
	// URLs are replicas of one deployment. Each request goes to the one with the fewest in flight.
	URLs []string
	// Model is by default the first that the server offers.
	Model string
	// Key and Header are sent to URLs and nowhere else.
	Key    string
	Header http.Header
	// Body is merged into each request. A nil value removes a field.
	Body map[string]any
	// Labels add to, or replace, those that the server states.
	Labels schema.Labels
	// GPUMetrics are the URLs of DCGM exporters.
	GPUMetrics []string

	// Wait is how long the server may take to come up. If it is zero, a refused
	// connection fails at once, and a server that is loading gets DefaultTimeout.
	Wait time.Duration
	// Timeout bounds a whole request, and Stall the wait for each token after the
	// first, and the silence, beyond what its work explains, after which a server is checked for life.
	Timeout, Stall time.Duration

	// Simulated, if set, says how the server is not a real one.
	Simulated string
	// Dial and TLS replace the system's network and trust.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	TLS  *tls.Config
}

// An address is a server's URL, taken apart.
type address struct {
	// base is the URL that "/chat/completions" follows, and root the one that "/health" follows.
	base, root url.URL
	user       *url.Userinfo
	// api is set if the URL named an endpoint.
	api string
}

// parseAddress takes a server's root, its API's base or a whole endpoint.
func parseAddress(text string) (address, error) {
	parsed, err := parseURL(text)
	if err != nil {
		return address{}, err
	}
	a := address{base: *parsed, user: parsed.User}
	a.base.User, a.base.RawPath, a.base.Fragment = nil, "", ""
	path := strings.TrimRight(parsed.Path, "/")
	for _, endpoint := range [][2]string{
		{"/chat/completions", Chat}, {"/completions", Completions}, {"/api/chat", Ollama}, {"/api/generate", Ollama},
	} {
		if rest, ok := strings.CutSuffix(path, endpoint[0]); ok {
			path, a.api = rest, endpoint[1]
			break
		}
	}
	if a.api == Ollama || (a.api == "" && !strings.Contains(path+"/", "/v1/") && !strings.Contains(path, "/v1beta")) {
		path += "/v1"
	}
	a.base.Path = path
	a.root = a.base
	a.root.Path = strings.TrimSuffix(path, "/v1")
	return a, nil
}

// parseURL never quotes the text in an error, since it may hold a password.
func parseURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("a server's URL must look like http://host:8000 or https://host/v1")
	}
	return parsed, nil
}

func (a *address) endpoint(api string) *url.URL {
	switch api {
	case Ollama:
		return below(a.root, "/api/chat")
	case Completions:
		return below(a.base, "/completions")
	}
	return below(a.base, "/chat/completions")
}

func below(parent url.URL, path string) *url.URL {
	parent.Path += path
	return &parent
}

// String leaves out the parts that may hold a credential.
func (a *address) String() string { return shown(&a.root) }

func shown(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (a *address) hostPort() string {
	if a.base.Port() != "" {
		return a.base.Host
	}
	if a.base.Scheme == "https" {
		return net.JoinHostPort(a.base.Hostname(), "443")
	}
	return net.JoinHostPort(a.base.Hostname(), "80")
}

func (t *Target) check() error {
	if len(t.URLs) == 0 {
		return errors.New("no server to measure")
	}
	if min(t.Wait, t.Timeout, t.Stall) < 0 {
		return errors.New("a deadline cannot be negative")
	}
	for _, field := range []string{"model", "messages", "prompt", "stream", "max_tokens", "max_completion_tokens", "n"} {
		if _, set := t.Body[field]; set {
			return fmt.Errorf("the extra body cannot set %q, which the measurement decides", field)
		}
	}
	for name := range t.Labels {
		if schema.IsLoad(name) {
			return fmt.Errorf("the label %s describes the load, and comes from the sweep", name)
		}
	}
	return nil
}

// header is what every request to the address carries.
func (t *Target) header(a *address) http.Header {
	request := http.Request{Header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"tokgate"}}}
	if password, _ := a.user.Password(); a.user != nil {
		request.SetBasicAuth(a.user.Username(), password)
	} else if t.Key != "" {
		request.Header.Set("Authorization", "Bearer "+t.Key)
	}
	for name, values := range t.Header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	return request.Header
}

// SameServer reports whether two URLs, however they are written, have the same host, port and API base.
func SameServer(a, b string) bool {
	first, firstErr := parseAddress(a)
	second, secondErr := parseAddress(b)
	return firstErr == nil && secondErr == nil && strings.EqualFold(first.hostPort(), second.hostPort()) &&
		first.base.RequestURI() == second.base.RequestURI()
}
