package ingest

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A figure is a number as it was written.
type figure struct {
	value      float64
	resolution float64 // 0 for a number in full precision
	deviation  float64
	unit       string
}

// A decimalMark is the character before a fraction, as far as a table shows it.
type decimalMark uint8

const (
	markUnknown decimalMark = 0 // a point is taken as one, but "1,203" is in doubt
	markPoint   decimalMark = 1
	markComma   decimalMark = 2
	markEither              = markPoint | markComma // "1.203" is in doubt too
)

var errNotNumber = errors.New("is not a number")

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// isMissing knows the ways of writing "no value".
func isMissing(text string) bool {
	if text != "" && isDigit(text[0]) {
		return false
	}
	switch strings.ToLower(text) {
	case "", "-", "--", "---", "–", "—", "?", "n/a", "#n/a", "na", "n.a.", "nan", "-nan", "null", "none", "nil", "not set", "tbd":
		return true
	}
	return isInfinite(text)
}

func isInfinite(text string) bool {
	switch strings.ToLower(strings.TrimLeft(text, "+-")) {
	case "inf", "infinity", "∞", "unlimited":
		return true
	}
	return false
}

// isFigure reports whether a cell is a number, with or without a unit.
func isFigure(cell string) bool {
	if digits, _ := cutNumber(cell); digits == "" {
		return false
	}
	f, err := parseFigure(cell, markPoint)
	_, known := lookupUnit(f.unit)
	return err == nil && (known || f.unit == "")
}

// cutNumber splits text after the number that begins it.
func cutNumber(text string) (digits, rest string) {
	text = strings.TrimLeft(text, "~≈+' ")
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
		if !isDigit(text[end]) {
			if width = markWidth(text[end:], end > start); width == 0 {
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
		if !ok || rest == "" || !isDigit(rest[0]) || (!afterDigits && mark != ".") {
			continue
		}
		if strings.ContainsAny(mark, ".,eE") || len(rest)-len(strings.TrimLeft(rest, "0123456789")) == 3 {
			return len(mark)
		}
	}
	return 0
}

// parseFigure reads "1,203.5", "12,5 ms", "272.10 ± 0.28" or "1m25.8s".
func parseFigure(text string, mark decimalMark) (figure, error) {
	if f, ok := parseShort(text); ok && (mark == markPoint || mark == markUnknown) {
		return f, nil
	}
	// So many digits around one point cannot be thousands.
	if len(text) >= fullPrecision && isDigit(text[len(text)-1]) && isPlain(text) {
		return parsePlain(text)
	}
	digits, rest := cutNumber(text)
	f, err := parseDigits(digits, mark)
	if err != nil || rest == "" || rest == "." {
		return f, err
	}
	if len(rest) > 2 && (rest[0] == 'm' || rest[0] == 'h') && isDigit(rest[1]) {
		duration, err := time.ParseDuration(text)
		if err != nil {
			return f, errNotNumber
		}
		return figure{value: duration.Seconds(), unit: "s"}, nil
	}
	// The first three are what Windows makes of the sign when it redirects a program's output.
	for _, sign := range []string{"Â±", "┬▒", "卤", "±", "+/-", "+-"} {
		if unit, after, ok := strings.Cut(rest, sign); ok {
			digits, rest = cutNumber(after)
			deviation, err := parseDigits(digits, mark)
			if err != nil {
				return f, err
			}
			f.deviation, f.unit = deviation.value, strings.TrimSpace(unit)
			if rest == "%" && f.unit != "%" {
				f.deviation, rest = f.value*deviation.value/100, ""
			}
			if f.unit != "" && rest != "" && rest != f.unit {
				f.deviation, rest = 0, ""
			}
			break
		}
	}
	// A remark may follow, as in "75.8 tok/s (−6.5%)".
	if strings.HasPrefix(rest, "(") {
		rest = ""
	}
	if rest, _, _ = strings.Cut(rest, " ("); rest != "" {
		f.unit = strings.TrimRightFunc(rest, func(r rune) bool { return strings.ContainsRune("*† \ufe0f", r) || unicode.Is(unicode.So, r) })
	}
	return f, nil
}

// isPlain reports whether text is digits with at most one point.
func isPlain(text string) bool {
	points := 0
	for i := range len(text) {
		if text[i] == '.' {
			points++
		} else if !isDigit(text[i]) {
			return false
		}
	}
	return points < 2
}

// markOf returns the decimal mark that a number proves, markEither for "1,203" and "1.203", or markUnknown.
func markOf(digits string) decimalMark {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return markUnknown
	}
	own, other := markPoint, markComma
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
	return markEither
}

func parseDigits(digits string, mark decimalMark) (figure, error) {
	own := markOf(digits)
	if own == markEither {
		if own = mark; mark == markEither || (mark == markUnknown && strings.Contains(digits, ",")) {
			return figure{}, fmt.Errorf(`could be read two ways, as %s or as %s; say which with "decimal: point" or "decimal: comma" in a mapping`,
				strings.NewReplacer(",", "", ".", "").Replace(digits), strings.ReplaceAll(digits, ",", "."))
		}
	}
	if own != markComma && isPlain(digits) {
		return parsePlain(digits)
	}
	point, thousands := '.', ','
	if own == markComma {
		point, thousands = ',', '.'
	}
	if groups := strings.Split(digits, string(thousands)); len(groups) > 1 {
		if last, _, _ := strings.Cut(groups[len(groups)-1], string(point)); len(last) != 3 {
			return figure{}, errNotNumber
		}
	}
	return parsePlain(strings.Map(func(r rune) rune {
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

// parseShort reads a few digits with at most one point, as most cells are. One division of exact numbers rounds correctly.
func parseShort(text string) (figure, bool) {
	mantissa, places, pointed := 0, 0, false
	if text == "" || len(text) >= fullPrecision || !isDigit(text[len(text)-1]) {
		return figure{}, false
	}
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			mantissa = 10*mantissa + int(c-'0')
		case c == '.' && !pointed:
			places, pointed = len(text)-1-i, true
		default:
			return figure{}, false
		}
	}
	if mantissa == 0 {
		return figure{}, true
	}
	return figure{value: float64(mantissa) / math.Pow10(places), resolution: math.Pow10(-places)}, true
}

// parsePlain reads a number as JSON writes it.
func parsePlain(digits string) (figure, error) {
	if f, ok := parseShort(digits); ok {
		return f, nil
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return figure{}, errNotNumber
	}
	if value == 0 {
		return figure{}, nil // "-0.00" occurs
	}
	mantissa, exponent := digits, 0
	if i := max(strings.IndexByte(digits, 'e'), strings.IndexByte(digits, 'E')); i >= 0 {
		mantissa = digits[:i]
		exponent, _ = strconv.Atoi(digits[i+1:])
	}
	significant := strings.TrimLeftFunc(mantissa, func(r rune) bool { return r == '-' || r == '0' || r == '.' })
	if len(significant)-strings.Count(significant, ".") >= fullPrecision {
		return figure{value: value}, nil
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	return figure{value: value, resolution: math.Pow10(exponent - len(fraction))}, nil
}

// scaled multiplies without turning 0.117 s into 117.00000000000001 ms.
func (f figure) scaled(factor float64) figure {
	if factor == 1 {
		return f
	}
	tidy := func(value float64) float64 {
		if value != 0 && f.resolution > 0 {
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 11, 64), 64)
		}
		return value
	}
	return figure{tidy(f.value * factor), tidy(f.resolution * factor), tidy(f.deviation * factor), f.unit}
}
