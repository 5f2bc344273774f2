package plain

import "testing"

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"Qwen 3, 模型 a::b":   "Qwen 3, 模型 a::b",
		"a\n::error::b":     "a ::error::b",
		"  ::set-env::x":    "  : :set-env::x",
		":::x":              ": ::x",
		"a ##[error]b":      "a ## [error]b",
		"\x1b[2Ja\u202eb\a": "\ufffd[2Ja\ufffdb\ufffd",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}
