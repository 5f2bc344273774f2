package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	testToken = "secret-token"
	ourself   = "bench-bot"
)

type note struct {
	id           int
	author, body string
}

// A fakeForge follows the documented comment APIs of both services, on loopback.
type fakeForge struct {
	t       *testing.T
	service Service
	url     string

	mu     sync.Mutex
	notes  []note
	lastID int
	// app is the login of an app's token, which /user refuses; "" makes the token ourself's.
	app      string
	requests []string
	slept    []time.Duration
	timeOut  func()
	// mishaps each take the place of the next request of their method. serve does what it would have done.
	mishaps map[string][]mishap
}

type mishap func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

func refuse(status int, message string, header ...string) mishap {
	return func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
	}
}

func serveNormally(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) { serve(w, r) }

func newFakeForge(t *testing.T, service Service) *fakeForge {
	f := &fakeForge{t: t, service: service, mishaps: map[string][]mishap{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/user", f.user)
	if service == GitHub {
		mux.HandleFunc("GET /api/repos/acme/serve/issues/7/comments", f.list)
		mux.HandleFunc("POST /api/repos/acme/serve/issues/7/comments", f.create)
		mux.HandleFunc("PATCH /api/repos/acme/serve/issues/comments/{id}", f.change)
		mux.HandleFunc("DELETE /api/repos/acme/serve/issues/comments/{id}", f.change)
		mux.HandleFunc("GET /api/repos/acme/serve/pulls", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `[{"number":5,"head":{"sha":"beef","repo":{"full_name":"copycat/serve"}}},
				{"number":7,"head":{"sha":"beef","repo":{"full_name":"visitor/serve"}}}]`)
		})
		mux.HandleFunc("POST /graphql", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"data":{"viewer":{"login":%q}}}`, f.app)
		})
	} else {
		const notes = "/api/projects/acme%2Fserve/merge_requests/7/notes"
		mux.HandleFunc("GET "+notes, f.list)
		mux.HandleFunc("POST "+notes, f.create)
		mux.HandleFunc("PUT "+notes+"/{id}", f.change)
		mux.HandleFunc("DELETE "+notes+"/{id}", f.change)
	}
	locked := func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		mux.ServeHTTP(w, r)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := map[Service]string{GitHub: r.Header.Get("Authorization"), GitLab: "Bearer " + r.Header.Get("Private-Token")}; got[service] != "Bearer "+testToken {
			t.Errorf("%s %s came without the token", r.Method, r.URL)
		}
		f.next(r)(w, r, locked)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fakeForge) next(r *http.Request) mishap {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, r.Method)
	queue := f.mishaps[r.Method]
	if len(queue) == 0 {
		return serveNormally
	}
	f.mishaps[r.Method] = queue[1:]
	return queue[0]
}

func (f *fakeForge) add(author, body string) {
	f.lastID++
	f.notes = append(f.notes, note{f.lastID, author, body})
}

func (f *fakeForge) person(name string) map[string]string {
	return map[string]string{map[Service]string{GitHub: "login", GitLab: "username"}[f.service]: name}
}

func (f *fakeForge) user(w http.ResponseWriter, r *http.Request) {
	if f.app != "" {
		refuse(http.StatusForbidden, "Resource not accessible by integration")(w, r, nil)
		return
	}
	_ = json.NewEncoder(w).Encode(f.person(ourself))
}

func (f *fakeForge) list(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page, size = max(page, 1), min(max(size, 20), 100)
	notes := slices.Clone(f.notes)
	if f.service == GitLab {
		slices.Reverse(notes)
	}
	if page*size < len(notes) {
		link := fmt.Sprintf("%s%s?per_page=%d&page=", f.url, r.URL.EscapedPath(), size)
		w.Header().Set("Link", fmt.Sprintf(`<%s1>; rel="first", <%s%d>; rel="next"`, link, link, page+1))
		if f.service == GitLab {
			w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
		}
	}
	items := []map[string]any{}
	for _, n := range notes[min((page-1)*size, len(notes)):min(page*size, len(notes))] {
		items = append(items, map[string]any{"id": n.id, "body": n.body, map[Service]string{GitHub: "user", GitLab: "author"}[f.service]: f.person(n.author)})
	}
	_ = json.NewEncoder(w).Encode(items)
}

func bodyOf(r *http.Request) string {
	var sent struct{ Body string }
	_ = json.NewDecoder(r.Body).Decode(&sent)
	return strings.TrimSpace(sent.Body)
}

func (f *fakeForge) create(w http.ResponseWriter, r *http.Request) {
	author := ourself
	if f.app != "" {
		author = f.app
	}
	f.add(author, bodyOf(r))
	w.WriteHeader(http.StatusCreated)
}

func (f *fakeForge) change(w http.ResponseWriter, r *http.Request) {
	switch i := slices.IndexFunc(f.notes, func(n note) bool { return strconv.Itoa(n.id) == r.PathValue("id") }); {
	case i < 0:
		http.NotFound(w, r)
	case r.Method == http.MethodDelete:
		f.notes = slices.Delete(f.notes, i, i+1)
	default:
		f.notes[i].body = bodyOf(r)
	}
}

func (f *fakeForge) job() Job {
	return Job{Service: f.service, Commit: "beef", Pull: &Pull{Number: "7"}, api: f.url + "/api", project: "acme/serve", token: testToken}
}

// RoundTrip lets a request time out just when the server hangs, so that no clock decides a test.
func (f *fakeForge) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(r.Context())
	f.mu.Lock()
	f.timeOut = func() { cancel(context.DeadlineExceeded) }
	f.mu.Unlock()
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r.WithContext(ctx))
}

func (f *fakeForge) hang(_ http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
	_, _ = io.Copy(io.Discard, r.Body)
	f.mu.Lock()
	f.timeOut()
	f.mu.Unlock()
	<-r.Context().Done()
}

// post comments without really waiting.
func (f *fakeForge) post(job Job, key, text string) (Outcome, error) {
	c, err := job.client()
	if err != nil {
		return "", err
	}
	c.http.Transport = f
	c.sleep = func(_ context.Context, delay time.Duration) error {
		f.slept = append(f.slept, delay)
		return nil
	}
	return job.comment(f.t.Context(), c, key, text)
}

// texts returns what follows the marker in each comment that has one.
func (f *fakeForge) texts() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var texts []string
	for _, n := range f.notes {
		if _, text, marked := strings.Cut(n.body, "-->\n"); marked {
			texts = append(texts, n.author+": "+text)
		}
	}
	return texts
}

func (f *fakeForge) posts() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(f.requests), func(other string) bool { return other != http.MethodPost }))
}
