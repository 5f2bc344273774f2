package reading

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/syntax"
)

// PutOutcome keeps an HTTP status, but never an error's free text.
func (d *Draft) PutOutcome(kind, text string) {
	d.isVouchedFor = d.isVouchedFor || kind != "error" && !syntax.IsMissing(text)
	if kind == "status" {
		d.Outcomes = d.Outcomes || IsSuccess(text)
		// A bare "fail" is as likely to be the verdict on a target.
		if IsFailure(text) && !strings.EqualFold(text, "fail") {
			word, _, _ := strings.Cut(text, " (")
			d.Fault = "its status is " + strings.ToLower(word)
		}
		return
	}
	d.Outcomes = true
	answer := answerIn(text)
	status := httpStatusIn(answer)
	switch {
	case status >= 300:
		d.Fault = "http-" + strconv.Itoa(status)
	case status > 0, syntax.IsMissing(text), saysSuccess(answer) && (kind != "error" || answer != "length"):
	case kind == "error" && saysNo(answer):
	case kind == "success" && (saysYes(answer) || syntax.FormatTime(text) != ""):
	default:
		d.Fault = "error"
	}
}

// answerIn takes off what is written around an answer: a remark, and the type of a constant such as Status.OK.
func answerIn(text string) string {
	text = strings.ToLower(text)
	answer, remark, _ := strings.Cut(text, " (")
	if syntax.ContainsAny(remark, "err", "fail", "timeout", "timed out") && !strings.HasPrefix(remark, "0 ") && !strings.HasPrefix(remark, "no ") {
		return text // "completed (with errors)"
	}
	if kind, constant, isTyped := strings.Cut(answer, "."); isTyped && constant != "" && !strings.Contains(kind, " ") &&
		syntax.ContainsAny(kind, "stat", "result", "outcome", "reason", "type") {
		return constant
	}
	return answer
}

// httpStatusIn reads "200", "200.0" and "503 Service Unavailable". For any other text it is 0.
func httpStatusIn(answer string) int {
	code, reason, _ := strings.Cut(answer, " ")
	code = strings.TrimSuffix(code, ".0")
	if len(code) != len("200") || code[0] < '2' || code[0] > '5' {
		return 0
	}
	if code[0] == '2' && reason != "" && reason != "ok" {
		return 0 // "256 tokens too long"
	}
	status, _ := strconv.Atoi(code)
	return status
}

func saysYes(answer string) bool {
	return slices.Contains([]string{"true", "yes", "y", "t", "1", "1.0", "100%"}, answer) || strings.HasPrefix(answer, "✓") || strings.HasPrefix(answer, "✅")
}

// saysNo takes a green tick alone for "all is well", but not one before a count.
func saysNo(answer string) bool {
	answer = strings.TrimLeft(answer, "✅\ufe0f ")
	answer = strings.TrimPrefix(answer, "✓ ")
	return syntax.IsMissing(answer) ||
		slices.Contains([]string{"false", "no", "n", "f", "0", "0.0", "0%", "{}", "counter()", "no error", "no errors", "no_error"}, answer)
}

// IsSuccess reports whether a cell says that its request or run ended well.
func IsSuccess(text string) bool { return saysSuccess(answerIn(text)) }

func saysSuccess(answer string) bool {
	return slices.Contains([]string{"ok", "success", "succeeded", "successful", "completed", "complete", "done", "finished", "stop", "length", "eos", "tool_calls"},
		strings.TrimLeft(answer, "✅✓ "))
}

// IsFailure reports whether a cell says that its run failed.
func IsFailure(text string) bool {
	if text == "" || syntax.IsDigit(text[0]) {
		return false
	}
	word, _, _ := strings.Cut(strings.TrimLeft(text, "❌✗⚠️ "), " (")
	switch answerIn(word) {
	case "oom", "cuda oom", "out of memory", "fail", "failed", "failure", "err", "error", "crash", "crashed", "killed", "abort", "aborted", "timeout", "timed out", "timed_out", "rate_limited", "dnf", "skipped":
		return true
	}
	return false
}
