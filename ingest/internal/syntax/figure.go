package syntax

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// FormatNumber writes no exponent, and no more digits than it takes.
func FormatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// IsShortNumber reports whether a word is a number such as a setting has.
func IsShortNumber(word string) bool {
	const longest = 6
	return word != "" && len(word) <= longest && IsPlain(word)
}

// A Figure is a number as it was written.
type Figure struct {
	Value      float64
	Resolution float64 // 0 for a number in full precision
	Deviation  float64
	Unit       string
}

// A DecimalMark is the character before a fraction, as far as a table shows it.
type DecimalMark uint8

// The decimal marks.
const (
	MarkUnknown DecimalMark = 0 // a point is taken as one, but "1,203" is in doubt
	MarkPoint   DecimalMark = 1
	MarkComma   DecimalMark = 2
	MarkEither              = MarkPoint | MarkComma // "1.203" is in doubt too
)

// Why a cell gives no figure.
var (
	ErrNotNumber   = errors.New("is not a number")
	ErrTwoReadings = errors.New("could be read two ways")
)

// IsDigit knows only ASCII.
func IsDigit(c byte) bool { return c >= '0' && c <= '9' }

// IsMissing knows the ways of writing "no value".
func IsMissing(text string) bool {
	if text != "" && IsDigit(text[0]) {
		return false
	}
	text = strings.ToLower(text)
	if strings.HasPrefix(text, "n/a (") || strings.TrimRight(text, "*†") == "n/a" {
		return true
	}
	switch text {
	case "", "-", "--", "---", "_", "__", "___", "–", "—", "?", "n/a", "#n/a", "na", "n.a.", "nan", "-nan", "null", "none", "nil", "not set", "tbd", "[]":
		return true
	}
	return IsInfinite(text)
}

// IsInfinite knows the ways of writing "no limit".
func IsInfinite(text string) bool {
	switch strings.ToLower(strings.TrimLeft(text, "+-")) {
	case "inf", "infinity", "∞", "unlimited":
		return true
	}
	return false
}

// IsFigure reports whether a cell is a number, with or without a unit.
func IsFigure(cell string) bool {
	f, err := ParseFigure(cell, MarkPoint)
	_, known := LookupUnit(f.Unit)
	return err == nil && (known || f.Unit == "")
}

// IsRange knows cells such as "52.4–53.0".
func IsRange(cell string) bool {
	lower, rest := CutNumber(cell)
	rest = strings.TrimLeft(rest, "–-~ ")
	upper, _ := CutNumber(rest)
	return lower != "" && upper != "" && !strings.Contains(rest, "-")
}

// CutNumber splits text after the number that begins it.
func CutNumber(text string) (digits, rest string) {
	text = strings.TrimLeft(text, "~≈约約+' ")
	end := 0
	if after, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + after
	}
	if strings.HasPrefix(text, "-") {
		end++
	}
	start := end
	for end < len(text) {
		width := 1
		if !IsDigit(text[end]) {
			width = markWidth(text[end:], end > start)
			if width == 0 {
				break
			}
		}
		end += width
	}
	if end == start {
		return "", text
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// markWidth is the length of the separator or exponent that continues a number, or 0.
func markWidth(text string, afterDigits bool) int {
	for _, mark := range [...]string{".", ",", "e", "E", "e-", "E-", "e+", "E+", "'", "’", "_", " ", "\u00a0", "\u202f", "\u2009"} {
		rest, ok := strings.CutPrefix(text, mark)
		if !ok || rest == "" || !IsDigit(rest[0]) || (!afterDigits && mark != ".") {
			continue
		}
		if strings.ContainsAny(mark, ".,eE") || len(rest)-len(strings.TrimLeft(rest, "0123456789")) == 3 {
			return len(mark)
		}
	}
	return 0
}

// ParseFigure reads "1,203.5", "12,5 ms", "272.10 ± 0.28" or "1m25.8s".
func ParseFigure(text string, mark DecimalMark) (Figure, error) {
	if f, ok := parseShort(text); ok && (mark == MarkPoint || mark == MarkUnknown || len(text) >= fullPrecision) {
		return f, nil
	}
	// So many digits around one point cannot be thousands.
	if len(text) >= fullPrecision && IsDigit(text[len(text)-1]) && IsPlain(text) {
		return ParsePlain(text)
	}
	digits, rest := CutNumber(text)
	if digits == "" {
		return Figure{}, ErrNotNumber
	}
	f, err := parseDigits(digits, mark)
	if err != nil || rest == "" || rest == "." {
		return f, err
	}
	// Several runs with their mean, as in "59.2 / 59.9 (avg 59.55)" or "59.2 / 59.9 → avg 59.55".
	if rest[0] == '/' {
		_, remark, _ := strings.Cut(strings.Replace(rest, "→ ", "(", 1), "(")
		word, mean, _ := strings.Cut(strings.TrimSuffix(remark, ")"), " ")
		if StatisticOf(strings.TrimSuffix(word, ":")) == "mean" && !strings.Contains(remark, "(") {
			return ParseFigure(strings.Trim(mean, "* "), mark)
		}
	}
	if (strings.HasPrefix(rest, "k ") || strings.HasPrefix(rest, "K ")) && strings.Contains(rest, "/s") {
		f, rest = f.Scaled(1000), rest[len("k "):]
	}
	if len(rest) > 2 && (rest[0] == 'm' || rest[0] == 'h') && IsDigit(rest[1]) {
		if rest[0] == 'm' && len(rest) == len("m19") && IsDigit(rest[2]) {
			text += "s"
		}
		duration, err := time.ParseDuration(text)
		if err != nil {
			return f, ErrNotNumber
		}
		return Figure{Value: duration.Seconds(), Unit: "s"}, nil
	}
	// The first three are what Windows makes of the sign when it redirects a program's output.
	for _, sign := range []string{"Â±", "┬▒", "卤", "±", "+/-", "+-"} {
		if unit, after, ok := strings.Cut(rest, sign); ok {
			digits, rest = CutNumber(after)
			deviation, err := parseDigits(digits, mark)
			if err != nil {
				return f, err
			}
			f.Deviation, f.Unit = deviation.Value, strings.TrimSpace(unit)
			if rest == "%" && f.Unit != "%" {
				f.Deviation, rest = f.Value*deviation.Value/100, ""
			}
			if f.Unit != "" && rest != "" && rest != f.Unit {
				f.Deviation, rest = 0, ""
			}
			break
		}
	}
	// A remark may follow, as in "75.8 tok/s (−6.5%)", but no second figure after it.
	if _, after, _ := strings.Cut(rest, ") /"); strings.ContainsAny(after, "0123456789") {
		return f, ErrNotNumber
	}
	rest = withoutRemark(rest)
	for _, remark := range []string{"average", "avg", "mean"} {
		rest = strings.TrimSpace(strings.TrimSuffix(rest, remark))
	}
	if rest != "" {
		f.Unit = strings.TrimRightFunc(rest, func(r rune) bool { return strings.ContainsRune("*†¹²³ \ufe0f", r) || unicode.Is(unicode.So, r) })
	}
	return f, nil
}

// remarkSigns lead from a figure to words about it.
var remarkSigns = []string{" @ ", " — ", " ✓ ", " ✅ ", " ← ", " ⟵ ", " <- "}

// withoutRemark cuts what follows a number at a bracket, or at a sign that leads to words.
func withoutRemark(rest string) string {
	rest, _, _ = strings.Cut(" "+rest, " (")
	for _, sign := range remarkSigns {
		if before, remark, _ := strings.Cut(rest, sign); remark != "" && !TellsOfCrash(remark) && (!IsDigit(remark[0]) || sign == " @ " && before != "") {
			rest = before
		}
	}
	return strings.TrimSpace(rest)
}

// TellsOfCrash reports whether a remark says that the run behind a figure did not finish.
func TellsOfCrash(remark string) bool {
	remark = strings.ToLower(remark)
	return ContainsAny(remark, "crash", "out of memory", "killed", "abort", "segfault", "timed out", "fail") ||
		ContainsAny(remark, "oom", "died") && slices.ContainsFunc(WordsOf(remark), func(word string) bool { return word == "oom" || word == "died" })
}

// IsPlain reports whether text is digits with at most one point.
func IsPlain(text string) bool {
	points := 0
	for i := range len(text) {
		if text[i] == '.' {
			points++
		} else if !IsDigit(text[i]) {
			return false
		}
	}
	return points < 2
}

// MarkOf returns the decimal mark that a number proves, markEither for "1,203" and "1.203", or markUnknown.
func MarkOf(digits string) DecimalMark {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return MarkUnknown
	}
	own, other := MarkPoint, MarkComma
	if digits[last] == ',' {
		own, other = other, own
	}
	whole := strings.TrimPrefix(digits[:last], "-")
	switch {
	case strings.IndexByte(whole, digits[last]) >= 0:
		return other
	case len(digits)-last != 4 || len(whole) > 3 || whole == "" || whole[0] == '0' || strings.ContainsAny(digits[last:], "eE"):
		return own
	}
	return MarkEither
}

func parseDigits(digits string, mark DecimalMark) (Figure, error) {
	own := MarkOf(digits)
	if own == MarkEither {
		own = mark
		if mark == MarkEither || (mark == MarkUnknown && strings.Contains(digits, ",")) {
			return Figure{}, fmt.Errorf(`%w, as %s or as %s; say which with "decimal: point" or "decimal: comma" in a mapping`, ErrTwoReadings,
				strings.NewReplacer(",", "", ".", "").Replace(digits), strings.ReplaceAll(digits, ",", "."))
		}
	}
	if own != MarkComma && IsPlain(digits) {
		return ParsePlain(digits)
	}
	point, thousands := '.', ','
	if own == MarkComma {
		point, thousands = ',', '.'
	}
	if groups := strings.Split(digits, string(thousands)); len(groups) > 1 {
		if last, _, _ := strings.Cut(groups[len(groups)-1], string(point)); len(last) != 3 {
			return Figure{}, ErrNotNumber
		}
	}
	return ParsePlain(strings.Map(func(r rune) rune {
		switch {
		case r == point:
			return '.'
		case r == thousands || r == '\'' || r == '_' || r == ' ' || r > '~':
			return -1
		}
		return r
	}, digits))
}

const fullPrecision = 10 // significant digits

// parseShort reads up to 19 digits with at most one point, as nearly all figures are, in one pass and exactly as ParseFloat would.
func parseShort(text string) (Figure, bool) {
	const mostDigits, leastInFull = 19, 1e9
	mantissa, places := uint64(0), -1
	if text == "" || len(text) > mostDigits || !IsDigit(text[len(text)-1]) {
		return Figure{}, false
	}
	for i := range len(text) {
		switch c := text[i]; {
		case IsDigit(c):
			mantissa = 10*mantissa + uint64(c-'0')
		case c == '.' && places < 0:
			places = len(text) - 1 - i
		default:
			return Figure{}, false
		}
	}
	places = max(places, 0)
	switch {
	case mantissa == 0:
		return Figure{}, true
	case mantissa < leastInFull:
		return Figure{Value: float64(mantissa) / math.Pow10(places), Resolution: math.Pow10(-places)}, true
	}
	return Figure{Value: divide(mantissa, uint64(math.Pow10(places)))}, true
}

// divide rounds once: it takes a quotient of 63 or 64 bits, and lets the lowest stand for any remainder.
func divide(a, b uint64) float64 {
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a <<= shiftA
	quotient, remainder := bits.Div64(a>>1, a<<63, b<<shiftB)
	powerOfTwo := math.Float64frombits(uint64(1023+shiftB-shiftA-63) << 52)
	return float64(quotient|min(remainder, 1)) * powerOfTwo
}

// ParsePlain reads a number as JSON writes it.
func ParsePlain(digits string) (Figure, error) {
	if f, ok := parseShort(digits); ok {
		return f, nil
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return Figure{}, ErrNotNumber
	}
	if value == 0 {
		return Figure{}, nil // "-0.00" occurs
	}
	mantissa, exponent := digits, 0
	if i := max(strings.IndexByte(digits, 'e'), strings.IndexByte(digits, 'E')); i >= 0 {
		mantissa = digits[:i]
		exponent, _ = strconv.Atoi(digits[i+1:])
	}
	significant := strings.TrimLeftFunc(mantissa, func(r rune) bool { return r == '-' || r == '0' || r == '.' })
	if len(significant)-strings.Count(significant, ".") >= fullPrecision {
		return Figure{Value: value}, nil
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	return Figure{Value: value, Resolution: math.Pow10(exponent - len(fraction))}, nil
}

// Scaled multiplies without turning 0.117 s into 117.00000000000001 ms.
func (f Figure) Scaled(factor float64) Figure {
	if factor == 1 {
		return f
	}
	tidy := func(value float64) float64 {
		if value != 0 && f.Resolution > 0 {
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 11, 64), 64)
		}
		return value
	}
	return Figure{tidy(f.Value * factor), tidy(f.Resolution * factor), tidy(f.Deviation * factor), f.Unit}
}
