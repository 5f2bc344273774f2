package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokgate/tokgate/measure"
	"github.com/tokgate/tokgate/schema"
)

func shown(t *testing.T, width int) string {
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		display := New(&out)
		display.width = func() int { return width }
		status := measure.Status{Load: schema.Load{Concurrency: 4}, Round: 2, Share: 0.5, Succeeded: 8, InFlight: 4, OutputTPS: 120}
		display.Show("", status)
		time.Sleep(time.Minute)
		display.Show("", status)
		display.Note("a server said \x1b[2J")
		status.Repeat = new(schema.Summarize([]schema.Request{{TTFT: 5, E2E: 9, OutputTokens: 3}, {Error: "cut"}}, 1))
		display.Show("baseline", status)
	})
	return out.String()
}

const lines = "a server said \ufffd[2J\nbaseline round 2, 4 users: 1 request, 3 tok/s, p50 TTFT 5 ms, 1 failed (cut)\n"

func TestALogGetsPlainLines(t *testing.T) {
	if diff := cmp.Diff("round 2, 4 users:  50% 8 done, 4 in flight, 120 tok/s\n"+lines, shown(t, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestATerminalGetsABarThatFits(t *testing.T) {
	bar := "\r████████░░░░░░░░  50% 8 done, 4 in flight" + eraseRest
	if diff := cmp.Diff(bar+bar+"\r"+eraseRest+lines, shown(t, 42)); diff != "" {
		t.Error(diff)
	}
}
