package render

import (
	"html/template"
	"strconv"
	"strings"
	"unicode/utf8"
)

// pageTable writes its rows by hand: through a template, they would take most of a large report's time.
func pageTable(table Table) template.HTML {
	var out strings.Builder
	columns := make([]pageColumn, len(table.Columns))
	out.WriteString("<thead><tr>")
	for i, numeric := range table.numericColumns() {
		columns[i] = pageColumn{numeric: numeric, places: table.aligner(i)}
		for _, row := range table.Rows {
			columns[i].asideWidth = max(columns[i].asideWidth, utf8.RuneCountInString(row[i].Aside))
		}
		if out.WriteString(`<th scope="col"`); numeric {
			out.WriteString(` class="number"`)
		}
		out.WriteString(">" + template.HTMLEscapeString(table.Columns[i]))
	}
	out.WriteString("<tbody>")
	for _, row := range table.Rows {
		out.WriteString("\n<tr>")
		for i, cell := range row {
			columns[i].write(&out, cell)
		}
	}
	return template.HTML(out.String())
}

type pageColumn struct {
	numeric    bool
	places     func(Cell) int
	asideWidth int
}

func (c pageColumn) write(out *strings.Builder, cell Cell) {
	const longest = 48 // bytes of a cell that does not wrap
	switch {
	case cell.numeric:
		out.WriteString(`<td data-value="` + strconv.FormatFloat(cell.value, 'g', 8, 64) + `">`)
	case c.numeric:
		out.WriteString(`<td data-value>`)
	case len(cell.Text) > longest:
		out.WriteString(`<td class="long">`)
	default:
		out.WriteString("<td>")
	}
	if text := template.HTMLEscapeString(cell.Text); cell.Tone == Plain {
		out.WriteString(text)
	} else {
		out.WriteString(`<b class="` + toneClass(cell.Tone) + `">` + text + "</b>")
	}
	// Unicode has spaces as wide as a point and as a digit.
	places := c.places(cell)
	if places > 0 && !strings.Contains(cell.Text, ".") {
		out.WriteString("\u2008")
		places--
	}
	out.WriteString(strings.Repeat("\u2007", places))
	if c.asideWidth > 0 {
		out.WriteString(` <small style="min-width:` + strconv.Itoa(c.asideWidth) + `ch">` + template.HTMLEscapeString(cell.Aside) + "</small>")
	}
}
