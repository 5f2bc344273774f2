package syntax

import (
	"slices"
	"strings"

	"github.com/tokgate/tokgate/internal/lists"
)

// A chunk is some text of an aligned line, with the columns that it covers.
type chunk struct {
	text     string
	from, to int
}

// chunksOf cuts a line at wide gaps, and between two numbers.
func chunksOf(line string) (chunks []chunk) {
	at := 0
	for word := range strings.SplitSeq(line, " ") {
		end, last := at+len([]rune(word)), len(chunks)-1
		switch {
		case word == "":
		case last >= 0 && chunks[last].to+1 == at && (!IsDigit(word[0]) || !IsPlain(chunks[last].text)):
			chunks[last].text, chunks[last].to = chunks[last].text+" "+word, end
		default:
			chunks = append(chunks, chunk{word, at, end})
		}
		at = end + 1
	}
	return chunks
}

// cellsUnder places the parts of an aligned row by where they stand, for a row that has blank cells or narrow gaps.
// It returns nil unless each part stands under a name of its own, and figures fill half of the row.
func cellsUnder(header, line string) []string {
	if len(header) > LongestName*10 || len(line) > 2*len(header) {
		return nil
	}
	names := chunksOf(header)
	cells, parts := make([]string, len(names)), chunksOf(line)
	// Figures that have outgrown their columns still come in order. Only the first cell may then be blank.
	if blank := len(names) - len(parts); len(parts) > 2 && (blank == 0 || blank == 1 && parts[0].from > names[0].to && IsPlain(parts[len(parts)-2].text) && parts[0].from == names[1].from && parts[len(parts)-1].to > names[len(names)-1].to) {
		copy(cells[blank:], lists.Map(parts, func(part chunk) string { return PlainCell(part.text) }))
		parts = nil
	}
	for _, part := range parts {
		overlaps := func(name chunk) bool { return name.from < part.to && part.from < name.to }
		column := slices.IndexFunc(names, overlaps)
		if lists.Count(names, overlaps) != 1 || cells[column] != "" {
			return nil
		}
		cells[column] = PlainCell(part.text)
	}
	if figures := lists.Count(cells, IsFigure); figures < 2 || 2*figures < len(cells) {
		return nil
	}
	return cells
}
