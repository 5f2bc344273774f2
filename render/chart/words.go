package chart

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/golang/freetype/truetype"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
)

var (
	regularFont = sync.OnceValue(func() *truetype.Font { return parseFont(goregular.TTF) })
	titleFont   = sync.OnceValue(func() *truetype.Font { return parseFont(gomedium.TTF) })
)

func parseFont(data []byte) *truetype.Font {
	font, err := truetype.Parse(data)
	if err != nil {
		panic(err) // the fonts are compiled in
	}
	return font
}

// textWidth gives a full square to a character that the font lacks, as a browser's fallback may.
func textWidth(font *truetype.Font, text string, size float64) float64 {
	const em = 2048
	width := 0
	for _, r := range text {
		if index := font.Index(r); index != 0 {
			width += int(font.HMetric(em, index).AdvanceWidth)
		} else {
			width += em
		}
	}
	return float64(width) * size / em
}

func (s *scene) spelled(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
	if s.spell == nil {
		return text
	}
	return s.spell(text)
}

func (s *scene) measure(text string, size float64) float64 {
	const slack = 1.05 // for a browser's font, and for a title's
	return slack * textWidth(regularFont(), s.spelled(text), size)
}

// shorten cuts the middle out of a text that is too wide: names tend to differ at their ends.
func (s *scene) shorten(text string, size, room float64) string {
	text = s.spelled(text)
	width := s.measure(text, size)
	if width <= room+0.01 {
		return text
	}
	runes := []rune(text)
	for keep := int(float64(len(runes)) * room / width); keep > 1; keep-- {
		if short := string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep+1)/2:]); s.measure(short, size) <= room {
			return short
		}
	}
	return "…"
}

// wrap breaks text into at most so many lines, and shortens those that still do not fit.
func (s *scene) wrap(text string, size, room float64, most int) []string {
	var lines []string
	rest := strings.Fields(s.spelled(text))
	for len(rest) > 0 {
		n := len(rest)
		if len(lines) < most-1 {
			for n = 1; n < len(rest) && s.measure(strings.Join(rest[:n+1], " "), size) <= room+0.01; {
				n++
			}
			// In a list, a break after a comma keeps "16 users" together.
			if n < len(rest) && n > 1 && strings.HasSuffix(rest[n-2], ",") && !strings.HasSuffix(rest[n-1], ",") {
				n--
			}
		}
		lines, rest = append(lines, s.shorten(strings.Join(rest[:n], " "), size, room)), rest[n:]
	}
	return lines
}

// footnotes are the runs of text that the pictures' font lacks, in the order met.
type footnotes []string

// refer replaces each such run with its number in brackets.
func (f *footnotes) refer(text string) string {
	lacking := func(r rune) bool { return r != ' ' && regularFont().Index(r) == 0 }
	for {
		from := strings.IndexFunc(text, lacking)
		if from < 0 {
			return text
		}
		rest := strings.TrimLeftFunc(text[from:], lacking)
		run := text[from : len(text)-len(rest)]
		if !slices.Contains(*f, run) {
			*f = append(*f, run)
		}
		text = text[:from] + "[" + strconv.Itoa(slices.Index(*f, run)+1) + "]" + rest
	}
}
