package schema

import (
	"math"
	"strconv"
	"strings"
)

// FormatNumber gives four significant digits, or all before the point: "1,203", "99.43", "0.28".
func FormatNumber(value float64) string {
	decimals := 0
	if size := math.Abs(value); size > 0 && size < 1000 {
		decimals = min(3-int(math.Floor(math.Log10(size))), 9)
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		whole += "." + fraction
	}
	if value < 0 && whole != "0" {
		return "−" + whole
	}
	return whole
}

// FormatValue gives a metric's value with its unit: "527.3 tok/s", "12.2 s", "0.5%".
func FormatValue(name string, value float64) string {
	metric, _ := Lookup(name)
	switch {
	case metric.Unit == UnitShare:
		return FormatPercent(value)
	case metric.Unit == UnitMilliseconds && math.Abs(value) >= 10_000:
		return FormatNumber(value/1000) + " s"
	}
	return strings.TrimSpace(FormatNumber(value) + " " + metric.Unit)
}

// FormatPercent gives a share as "5%" or "12.5%", and never rounds a small one to nothing.
func FormatPercent(share float64) string {
	percent := 100 * share
	if scale := 10.0; percent != 0 {
		for math.Abs(percent)*scale < 1 && scale < 1e9 {
			scale *= 10
		}
		percent = math.Round(percent*scale) / scale
	}
	return FormatNumber(percent) + "%"
}

// FormatChange gives a relative change with its sign: "+9.0%", "−1.2%".
func FormatChange(change float64) string {
	digits := strconv.FormatFloat(math.Abs(100*change), 'f', 1, 64)
	if change >= 10 {
		digits = FormatNumber(100 * change)
	}
	switch {
	case digits == "0.0":
		return "0.0%"
	case change < 0:
		return "−" + digits + "%"
	}
	return "+" + digits + "%"
}

// Count gives "1 point" or "1,200 points".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return FormatNumber(float64(n)) + " " + noun + "s"
}

// List gives "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Describe gives labels as they read in a sentence: "vLLM, 4 GPUs, 2,048 tokens in, 16 users".
func (l Labels) Describe() string {
	var parts []string
	for _, name := range l.Names() {
		if impliedByRate := name == Concurrency && l[name] == Unlimited && l[Rate] != ""; !impliedByRate {
			parts = append(parts, describeLabel(name, l[name]))
		}
	}
	return strings.Join(parts, ", ")
}

func describeLabel(name, value string) string {
	if name == Model || name == Engine || name == Hardware || name == Side {
		return value
	}
	number, ok := ParseNumber(value)
	switch {
	case !ok:
	case countedNoun(name) != "" && number == math.Trunc(number) && math.Abs(number) < math.MaxInt32:
		return Count(int(number), countedNoun(name))
	case name == Rate:
		return FormatNumber(number) + " req/s"
	case name == InputTokens || name == OutputTokens:
		length := FormatNumber(number) + " tokens " + strings.TrimSuffix(name, "put_tokens")
		if IsMeasured(value) {
			return "about " + length
		}
		return length
	}
	return strings.ReplaceAll(name, "_", " ") + " " + value
}

func countedNoun(label string) string {
	switch label {
	case GPUs:
		return "GPU"
	case Slots:
		return "slot"
	case Concurrency:
		return "user"
	case Requests:
		return "request"
	}
	return ""
}
