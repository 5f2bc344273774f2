package syntax

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// credentialPattern matches a URL's user and query, and the usual shapes of a key.
var credentialPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://)(?:[^/\s]*@)?([^\s?#]*)\S*|\b(?:sk-|hf_|ghp_|nvapi-)[\w-]{16,}|(?i:bearer)\s+\S+`)
})

// CleanText returns a copy that is one valid line, short and free of credentials, and does not keep the file in memory.
func CleanText(text string, longest int) string {
	text = strings.TrimSpace(text)
	// A URL alone, with no user and no query, has nothing to hide.
	urlMayHide := strings.Contains(text, "://") && strings.ContainsAny(text, "@?# \t\n\f\r")
	if len(text) > 12 && (urlMayHide || ContainsAny(text, "sk-", "hf_", "ghp_", "nvapi-", "earer ")) {
		text = credentialPattern().ReplaceAllString(text[:min(len(text), 10*longest)], "$1$2")
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		text = terminalCodePattern().ReplaceAllString(norm.NFC.String(narrow(Abridge(text, longest))), "")
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	}
	return strings.Clone(Abridge(text, longest))
}

// Abridge cuts text to a length, as valid UTF-8.
func Abridge(text string, longest int) string {
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// timeLayouts pairs each way of writing a time with as much of RFC 3339 as it states.
var timeLayouts = [...][2]string{
	{"20060102-150405", "2006-01-02T15:04:05"},
	{time.RFC3339, time.RFC3339},
	{"2006-01-02 15:04:05Z07:00", time.RFC3339},
	{"2006-01-02T15:04:05", "2006-01-02T15:04:05"},
	{time.DateTime, "2006-01-02T15:04:05"},
	{"2006-01-02T15:04", "2006-01-02T15:04"},
	{"2006-01-02 15:04", "2006-01-02T15:04"},
	{time.DateOnly, time.DateOnly},
	{"2006/01/02", time.DateOnly},
	{"2006-01-02T15:04:05Z0700", time.RFC3339},
	{"20060102T150405Z", time.RFC3339},
	{"2.1.2006", time.DateOnly},
	{"2 Jan 2006", time.DateOnly},
	{"2-Jan-2006", time.DateOnly},
	{"2 January 2006", time.DateOnly},
	{"Jan 2, 2006", time.DateOnly},
	{"January 2, 2006", time.DateOnly},
	{time.UnixDate, "2006-01-02T15:04:05"},
	{time.ANSIC, "2006-01-02T15:04:05"},
}

func parseTime(text string) (instant time.Time, layout string, ok bool) {
	if len(text) < len("2.1.2006") || !strings.ContainsAny(text, "12") {
		return time.Time{}, "", false
	}
	// Since 2001, a Unix time's size tells its unit.
	for epoch, perSecond := Finite(text), 1.0; epoch > 0 && perSecond <= 1e9; perSecond *= 1e3 {
		if seconds := epoch / perSecond; seconds >= 1e9 && seconds < 1e10 {
			return time.UnixMicro(int64(seconds * 1e6)).UTC(), time.RFC3339, true
		}
	}
	for _, layouts := range timeLayouts {
		if IsDigit(text[0]) != IsDigit(layouts[0][0]) {
			continue
		}
		if instant, err := time.Parse(layouts[0], text); err == nil {
			return instant, layouts[1], true
		}
	}
	return time.Time{}, "", false
}

// FormatTime returns "" for what is not certainly a time, such as 01/02/2026.
func FormatTime(text string) string {
	instant, layout, _ := parseTime(text)
	return instant.Format(layout)
}

// ParseInstant returns milliseconds since 1970.
func ParseInstant(text string) (float64, error) {
	instant, _, ok := parseTime(text)
	if !ok {
		return 0, errors.New("is neither a date and time nor a Unix time; if it is an offset, give its unit in a mapping")
	}
	return float64(instant.UnixMicro()) / 1000, nil
}

// PlainNumber undoes what a spreadsheet does to a setting: "2,048", "0,95", "1.0E+03". It leaves
// what may be a list, as "0,1" is beside decimal points and "128,128" is anywhere.
func PlainNumber(text string, mark DecimalMark) string {
	if text == "" || !IsDigit(text[0]) || (IsPlain(text) && mark != MarkComma) {
		return text
	}
	digits, rest := CutNumber(text)
	own := MarkOf(digits)
	if rest != "" || strings.Contains(digits, "_") || (strings.ContainsAny(digits, "eE") && !strings.ContainsAny(digits, "+-")) ||
		(own == MarkComma && mark != MarkComma) || (own != MarkEither && IsPlain(text)) {
		return text
	}
	if mark != MarkComma {
		mark = MarkPoint
	}
	f, err := parseDigits(digits, mark)
	if err != nil || (f.Value >= 1e5 && math.Mod(f.Value, 1024) != 0 && math.Mod(f.Value, 1000) != 0) {
		return text
	}
	return FormatNumber(f.Value)
}

// narrow turns the full-width letters and digits of an East Asian keyboard into the usual ones.
func narrow(text string) string {
	if strings.IndexByte(text, 0xef) < 0 {
		return text
	}
	return width.Fold.String(text)
}

// WithoutExtensions takes those of results, and of their compression, off a file's name.
func WithoutExtensions(name string) string {
	for _, extension := range []string{".gz", ".zst", ".json", ".jsonl", ".csv", ".tsv", ".txt", ".log", ".md"} {
		if short := strings.TrimSuffix(name, extension); short != "" {
			name = short
		}
	}
	return name
}
