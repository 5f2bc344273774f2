package syntax

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// largeLog is the size from which a log is sifted while it is read, and not held whole.
const largeLog = 8 << 20

// IsStatusLine reports whether a line is a server's running account of itself, whose rates are no benchmark's result.
func IsStatusLine(line string) bool {
	return ContainsAny(line, "Running: ", "running-req", "queue-req", "Pending: ", "HTTP/1.", "Avg prompt throughput: ", "n_decoded = ", "tg_3s = ", "est. speed input: ")
}

// isLog tells a log from JSON by its first bytes.
func isLog(head []byte) bool {
	return !startsJSON(string(bytes.TrimSpace(head))) && bytes.IndexByte(head, 0) < 0
}

// NamesMetric reports whether a line may name a speed or a latency.
func NamesMetric(line string) bool {
	line = strings.ToLower(line)
	return mayStateResult(line) || ContainsAny(line, "first token", "first_token", "first-token", "per sec", "per token", "decode", "prefill", "e2e", "吞吐", "延迟", "首字", "每秒") ||
		strings.Count(line, "itl") > strings.Count(line, "title")+strings.Count(line, "itly")
}

// mayStateResult is a quick test that errs towards yes. It takes a line in lower case.
func mayStateResult(line string) bool {
	return ContainsAny(line, "ttft", "tpot", "throughput", "latency", "t/s", "k/s", "q/s", "ns/s", "n/s ", "token/s", "/sec", "avg_ts", "tok_s", "per_sec", "tokens per s", "eval rate", "tokgate") ||
		strings.Count(line, "tps") > strings.Count(line, "https")
}

// A sifter copies the lines of a log that stand near a possible result, and only the line ends of the others.
type sifter struct {
	kept    []byte
	skipped int // lines, of which the last few are in recent
	recent  [siftReach][]byte
	below   int // how many more lines are kept
	lower   []byte
}

// siftReach is how far a result's settings may stand from it.
const siftReach = 500

// sift returns a log without the long stretches that hold no result. Lines keep their numbers.
func sift(source io.Reader) ([]byte, error) {
	lines := bufio.NewScanner(source)
	lines.Buffer(make([]byte, 256<<10), maxLineBytes)
	s := &sifter{}
	for lines.Scan() {
		s.add(lines.Bytes())
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errLongLine
	case err != nil:
		return nil, Unreadable(err)
	case len(s.kept) == 0:
		return nil, errOnlyChatter
	}
	return s.kept, nil
}

func (s *sifter) add(line []byte) {
	isStatus := IsStatusLine(ViewOf(line))
	switch {
	case !isStatus && mayStateResult(s.inLowerCase(line)):
		for i := range s.skipped {
			if i >= s.skipped-siftReach {
				s.kept = append(s.kept, s.recent[i%siftReach]...)
			}
			s.kept = append(s.kept, '\n')
		}
		s.skipped, s.below = 0, siftReach
	case s.below > 0 && !isStatus && mayBeRow(line):
		// A table goes on for as long as it has rows.
	case s.below > 0:
		s.below--
	default:
		place := &s.recent[s.skipped%siftReach]
		*place = append((*place)[:0], line[:min(len(line), 16<<10)]...)
		s.skipped++
		return
	}
	s.kept = append(append(s.kept, line...), '\n')
}

func (s *sifter) inLowerCase(line []byte) string {
	s.lower = append(s.lower[:0], line...)
	for i, c := range s.lower {
		if c >= 'A' && c <= 'Z' {
			s.lower[i] = c + 'a' - 'A'
		}
	}
	return ViewOf(s.lower)
}

// mayBeRow is false for a logger's lines.
func mayBeRow(line []byte) bool {
	head := ViewOf(line[:min(len(line), 60)])
	return !ContainsAny(head, "INFO", "DEBUG", "WARN", "] ") && (bytes.ContainsAny(line, ",;\t|│") || bytes.Contains(line, []byte("  ")))
}

// isTableHead reports whether a file opens with a row, as CSV does and a log does not.
func isTableHead(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return mayBeRow(first) && !StatesFigure(string(first))
}
