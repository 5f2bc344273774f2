package syntax

import (
	"bufio"
	"encoding/csv"
	"strings"
)

// Separators of cells. The last two stand for a style, not for one character.
const (
	pipes   = '|' // Markdown, or a ruled table in ASCII or box-drawing characters
	aligned = ' ' // two spaces or more
)

var separators = [...]byte{pipes, '\t', ';', ',', aligned}

// A Splitter cuts lines into cells.
type Splitter struct {
	source   strings.Reader
	buffered *bufio.Reader
}

// Split returns nil for a line without the separator, and at most one cell more than the limit.
func (s *Splitter) Split(line string, separator byte) []string {
	var cells []string
	switch {
	case separator == pipes:
		cells = splitPipes(line)
	case separator == aligned:
		if strings.Contains(line, "%") {
			line = changePattern().ReplaceAllString(line, "$1  $2")
		}
		for cell := range strings.SplitSeq(line, "  ") {
			if strings.TrimSpace(cell) != "" && len(cells) <= maxColumns {
				cells = append(cells, cell)
			}
		}
	case strings.IndexByte(line, separator) < 0:
	case strings.Contains(line, `"`) && strings.Count(line, string(separator)) < 100*maxColumns:
		cells = s.splitQuoted(line, separator)
	default:
		cells = cut(line, separator)
	}
	for i, cell := range cells {
		if !isBare(cell) {
			cells[i] = PlainCell(cell)
		}
	}
	return cells
}

// cut is SplitN for one byte, with no more room than the row needs.
func cut(line string, separator byte) []string {
	cells := make([]string, min(strings.Count(line, string(separator)), maxColumns)+1)
	for i := range len(cells) - 1 {
		end := strings.IndexByte(line, separator)
		cells[i], line = line[:end], line[end+1:]
	}
	cells[len(cells)-1] = line
	return cells
}

func (s *Splitter) splitQuoted(line string, separator byte) []string {
	if s.buffered == nil {
		s.buffered = bufio.NewReader(&s.source)
	}
	s.source.Reset(strings.Trim(line, " "))
	s.buffered.Reset(&s.source)
	reader := csv.NewReader(s.buffered)
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(separator), true, separator != '\t'
	cells, _ := reader.Read() // lazy quotes leave no error but the end of input
	return cells
}

func splitPipes(line string) []string {
	const escaped = "\x00"
	for _, bar := range []string{"│", "┃", "║", "┆"} {
		line = strings.ReplaceAll(line, bar, "|")
	}
	if !strings.Contains(line, "|") {
		return nil
	}
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escaped)
	cells := cut(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), '|')
	for i := range cells {
		cells[i] = strings.ReplaceAll(cells[i], escaped, "|")
	}
	return cells
}

// PlainCell removes emphasis and padding.
func PlainCell(cell string) string {
	if strings.Contains(cell, "](") || ContainsAny(cell, "<sup>", "<a ") {
		cell = linkPattern().ReplaceAllString(cell, "$1")
	}
	cell = strings.ReplaceAll(cell, `\_`, "_")
	if strings.ContainsAny(cell, "*`<") {
		for _, mark := range []string{"**", "`", "<b>", "</b>"} {
			cell = strings.ReplaceAll(cell, mark, "")
		}
		for _, mark := range []string{"<br>", "<br/>", "<br />"} {
			cell = strings.ReplaceAll(cell, mark, " ")
		}
	}
	cell = strings.TrimSpace(strings.ReplaceAll(narrow(cell), "\u00a0", " "))
	for len(cell) > 2 && (cell[0] == '_' || cell[0] == '*') && cell[len(cell)-1] == cell[0] {
		cell = cell[1 : len(cell)-1]
	}
	return cell
}

// isRule reports whether a line only draws a border.
func isRule(trimmed string) bool {
	return ContainsAny(trimmed, "-", "=", "─", "━", "═", "╌") && !strings.ContainsFunc(trimmed, func(r rune) bool {
		return !strings.ContainsRune("-=+|: \t", r) && (r < '─' || r > '╿')
	})
}

// changePattern matches a change in percent that follows a figure after only one space.
var changePattern = lazyPattern(`(\d) ([+-][\d.]+%)`)

// linkPattern matches a link, an anchor, or the mark of a footnote.
var linkPattern = lazyPattern(`\[([^\]]*)\]\([^)\s]*\)|<sup>[^<]*</sup>|<a [^>]*>|</a>`)

// isBare is a quick test for a number or a word with nothing around it.
func isBare(cell string) bool {
	for i := range len(cell) {
		if c := cell[i]; c < '-' || c == '<' || (c > 'Z' && c < 'a') || c > 'z' {
			return false
		}
	}
	return true
}

// joinBracketed takes a pipe between brackets, as a pattern such as "(a|b)" has, for a part of its cell.
func joinBracketed(cells []string) (joined []string) {
	from, depth := 0, 0
	for i, cell := range cells {
		depth += strings.Count(cell, "(") - strings.Count(cell, ")")
		if depth <= 0 {
			joined = append(joined, strings.Join(cells[from:i+1], "|"))
			from, depth = i+1, 0
		}
	}
	return append(joined, cells[from:]...)
}
