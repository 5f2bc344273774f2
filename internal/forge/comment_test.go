package forge

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func onBoth(t *testing.T, test func(*testing.T, *fakeForge)) {
	for _, service := range []Service{GitHub, GitLab} {
		t.Run(string(service), func(t *testing.T) {
			t.Parallel()
			test(t, newFakeForge(t, service))
		})
	}
}

func (f *fakeForge) mustPost(key, text string, want Outcome) {
	f.t.Helper()
	if got, err := f.post(f.job(), key, text); got != want || err != nil {
		f.t.Fatalf("the comment was %q, %v; want %q", got, err, want)
	}
}

func (f *fakeForge) wantTexts(want ...string) {
	f.t.Helper()
	if diff := cmp.Diff(want, f.texts()); diff != "" {
		f.t.Errorf("comments (-want +got):\n%s", diff)
	}
}

func (f *fakeForge) editMethod() string {
	return map[Service]string{GitHub: http.MethodPatch, GitLab: http.MethodPut}[f.service]
}

func TestOneCommentForEachKeyAcrossPages(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fakeForge) {
		chatter := func() {
			for range 150 {
				f.add("reviewer", "looks good")
			}
		}
		chatter()
		f.mustPost("a", "first", Created)
		f.mustPost("a b-->", "other", Created)
		chatter()
		f.mustPost("a", "second\n", Updated)
		f.mustPost("a", "second\n", Unchanged)
		f.wantTexts("bench-bot: second", "bench-bot: other")
	})
}

func TestOthersCommentsWithOurMarkerAreLeft(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fakeForge) {
		f.add("stranger", Marker("a")+"forged")
		f.add(ourself, "> "+Marker("a")+"quoted")
		f.mustPost("a", "real", Created)
		f.wantTexts("stranger: forged", "bench-bot: quoted", "bench-bot: real")
	})
}

func TestAppTokensFindTheirOwnComment(t *testing.T) {
	for app, graphQL := range map[string]string{actionsBot: "", "perf-app[bot]": "/graphql"} {
		f := newFakeForge(t, GitHub)
		f.app = app
		f.add("other-app[bot]", Marker("a")+"theirs")
		job := f.job()
		if graphQL != "" {
			job.graphQL = f.url + graphQL
		}
		for _, text := range []string{"first", "second"} {
			if _, err := f.post(job, "a", text); err != nil {
				t.Fatal(err)
			}
		}
		f.wantTexts("other-app[bot]: theirs", app+": second")
	}
}

func TestNamelessTokenPostsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeForge) {
		f.mishaps[http.MethodGet] = []mishap{refuse(http.StatusOK, "welcome")}
		if _, err := f.post(f.job(), "a", "first"); err == nil {
			t.Error("no error")
		}
		f.wantTexts()
	})
}

func TestDeletedCommentIsPostedAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fakeForge) {
		f.mustPost("a", "first", Created)
		f.mishaps[f.editMethod()] = []mishap{func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
			f.mu.Lock()
			f.notes = nil
			f.mu.Unlock()
			serve(w, r)
		}}
		f.mustPost("a", "second", Created)
		f.wantTexts("bench-bot: second")
	})
}

func TestTwinsFromRacingJobsBecomeOne(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fakeForge) {
		f.add(ourself, Marker("a")+"one")
		f.add(ourself, Marker("a")+"two")
		f.mustPost("a", "three", Updated)
		f.wantTexts("bench-bot: three")
	})
}

func TestRateLimitsAreObeyed(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	date, reset := now.Format(http.TimeFormat), strconv.FormatInt(now.Unix()+42, 10)
	for name, test := range map[string]struct {
		limit mishap
		want  time.Duration
	}{
		"429 with seconds":     {refuse(429, "", "Retry-After", "7"), 7 * time.Second},
		"403 with seconds":     {refuse(403, "", "Retry-After", "9"), 9 * time.Second},
		"429 with a date":      {refuse(429, "", "Date", date, "Retry-After", now.Add(20*time.Second).Format(http.TimeFormat)), 20 * time.Second},
		"403 with none left":   {refuse(403, "", "Date", date, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset), 42 * time.Second},
		"429 as GitLab has it": {refuse(429, "", "Date", date, "RateLimit-Remaining", "0", "RateLimit-Reset", reset), 42 * time.Second},
		"403 in words alone":   {refuse(403, "You have exceeded a secondary rate limit", "X-RateLimit-Remaining", "900", "X-RateLimit-Reset", reset), time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeForge(t, GitHub)
			f.mishaps[http.MethodGet], f.mishaps[http.MethodPost] = []mishap{test.limit}, []mishap{test.limit}
			f.mustPost("a", "text", Created)
			f.wantTexts("bench-bot: text")
			if !slices.Equal(f.slept, []time.Duration{test.want, test.want}) {
				t.Errorf("waited %v, want %v twice", f.slept, test.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, test := range map[string]struct {
		answer   mishap
		fork     bool
		readOnly bool
		want     string
		posts    int
	}{
		"a fork":         {refuse(403, "Resource not accessible by integration"), true, true, "from a fork", 1},
		"no permission":  {refuse(403, "Resource not accessible by integration"), false, true, "pull-requests: write", 1},
		"invalid":        {refuse(422, "Body is too long"), false, false, "422 Unprocessable Entity: Body is too long", 1},
		"an echoed key":  {refuse(401, "bad credentials "+testToken), false, false, "bad credentials (token)", 1},
		"an hour's wait": {refuse(403, "", "Retry-After", "3600"), false, false, "1h0m0s", 1},
		"always down":    {refuse(503, "down"), false, false, "503", mostAttempts},
		"moved":          {refuse(301, "", "Location", "/api/user"), false, false, "301", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeForge(t, GitHub)
			f.mishaps[http.MethodPost] = slices.Repeat([]mishap{test.answer}, 20)
			job := f.job()
			job.Pull.Fork = test.fork
			_, err := f.post(job, "a", "text")
			if err == nil || !strings.Contains(err.Error(), test.want) || errors.Is(err, ErrReadOnly) != test.readOnly {
				t.Errorf("got %v, want %q", err, test.want)
			}
			if got := f.posts(); got != test.posts {
				t.Errorf("%d POSTs, want %d", got, test.posts)
			}
		})
	}
}

func TestServerErrorsAreTriedAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fakeForge) {
		for _, method := range []string{http.MethodGet, http.MethodPost, f.editMethod()} {
			f.mishaps[method] = []mishap{refuse(500, ""), refuse(502, "")}
		}
		f.mustPost("a", "first", Created)
		f.mustPost("a", "second", Updated)
		f.wantTexts("bench-bot: second")
	})
}

func TestLostAnswerNeverPostsTwice(t *testing.T) {
	for _, name := range []string{"timeout", "bad gateway"} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, f *fakeForge) {
				f.mishaps[http.MethodPost] = []mishap{func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
					serve(httptest.NewRecorder(), r)
					map[string]mishap{"timeout": f.hang, "bad gateway": refuse(502, "")}[name](w, r, serve)
				}}
				f.mustPost("a", "text", Created)
				f.wantTexts("bench-bot: text")
				if got := f.posts(); got != 1 {
					t.Errorf("%d POSTs", got)
				}
			})
		})
	}
}

func TestPostThatMayYetLandIsNotRepeated(t *testing.T) {
	f := newFakeForge(t, GitHub)
	f.mishaps[http.MethodPost] = []mishap{f.hang}
	if _, err := f.post(f.job(), "a", "text"); err == nil || !strings.Contains(err.Error(), "not sent again") || f.posts() != 1 {
		t.Errorf("got %v after %d POSTs", err, f.posts())
	}
}

func TestTokenStaysWithTheAPIHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the other host got %s %s", r.Method, r.URL)
	}))
	t.Cleanup(elsewhere.Close)
	link := func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		w.Header().Set("Link", "<"+elsewhere.URL+`/page/2>; rel="next"`)
		serve(w, r)
	}
	onBoth(t, func(t *testing.T, f *fakeForge) {
		for _, pointer := range []mishap{link, refuse(307, "", "Location", elsewhere.URL)} {
			f.mishaps[http.MethodGet] = []mishap{serveNormally, pointer}
			if _, err := f.post(f.job(), "a", "text"); err == nil {
				t.Error("a list that was not read to its end was taken as whole")
			}
		}
		f.wantTexts()
	})
}

func TestForkPullIsFoundByCommitAndRepository(t *testing.T) {
	f := newFakeForge(t, GitHub)
	job := f.job()
	job.Pull = &Pull{headRepository: "visitor/serve", headBranch: "main"}
	if _, err := f.post(job, "a", "text"); err != nil {
		t.Fatal(err)
	}
	job.Commit = "older"
	if _, err := f.post(job, "a", "stale"); !errors.Is(err, ErrNoPull) {
		t.Errorf("a stale run gave %v", err)
	}
	f.wantTexts("bench-bot: text")
}
