package syntax

import (
	"slices"
	"sort"
	"strings"

	"github.com/tokgate/tokgate/internal/lists"
)

// A section is the text from one heading to the next.
type section struct {
	line     int32
	headings []string // its own, and then those that it stands under
	banners  int      // how many of them, from the first, are a log's
}

// bannerLevel is below every Markdown heading's.
const bannerLevel = 7

// HeadingsAt returns the headings that a line stands under, the nearest first. A log's banners count as headings.
func (d *Document) HeadingsAt(line int32) []string { return d.sectionAt(line).headings }

// SectionAt is HeadingsAt for Markdown's headings alone.
func (d *Document) SectionAt(line int32) []string {
	s := d.sectionAt(line)
	return s.headings[s.banners:]
}

// IsHeading reports whether a line opens a section.
func (d *Document) IsHeading(line int32) bool { return d.sectionAt(line).line == line }

// HasSections reports whether there is more than one heading of Markdown's.
func (d *Document) HasSections() bool {
	return lists.Count(d.Lines, func(line string) bool { return strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "### ") }) > 1
}

func (d *Document) sectionAt(line int32) section {
	if d.sections == nil {
		d.sections = findSections(d.Lines)
	}
	return d.sections[sort.Search(len(d.sections), func(i int) bool { return d.sections[i].line > line })-1]
}

func findSections(lines []string) []section {
	sections := []section{{}}
	var levels []int
	fenced := false
	for i, line := range lines {
		line = strings.TrimSpace(line)
		fenced = fenced != isFence(line)
		title, level := headingOf(line, fenced)
		if title == "" {
			title, level = underlinedHeading(lines, i)
		}
		if title == "" {
			continue
		}
		above := sections[len(sections)-1].headings
		for len(levels) > 0 && levels[0] >= level {
			above, levels = above[1:], levels[1:]
		}
		levels = slices.Concat([]int{level}, levels)
		banners := lists.Count(levels, func(level int) bool { return level >= bannerLevel })
		sections = append(sections, section{int32(i + 1), slices.Concat([]string{title}, above), banners})
	}
	return sections
}

func headingOf(line string, fenced bool) (title string, level int) {
	const banner = "=-─━═*# "
	title = strings.TrimLeft(line, "#")
	switch {
	case len(line) > LongestName || isRule(line):
	case !fenced && title != line && strings.HasPrefix(title, " ") && !strings.HasSuffix(line, "###"):
		return PlainCell(title), min(len(line)-len(title), bannerLevel)
	case strings.Contains(line, "<summary>"):
		_, title, _ = strings.Cut(line, "<summary>")
		title, _, _ = strings.Cut(title, "</summary>")
		return PlainCell(title), bannerLevel
	case len(strings.TrimLeft(line, banner)) < len(line)-3 && len(strings.TrimRight(line, banner)) < len(line)-3:
		return strings.Trim(line, banner), levelOfRule(line[:len(line)-len(strings.TrimLeft(line, banner))])
	}
	return "", 0
}

// levelOfRule puts a short banner under a long one, and a thin one under a thick one.
func levelOfRule(rule string) int {
	level := bannerLevel
	if len(rule) <= len("===== ") {
		level++
	}
	if strings.HasPrefix(rule, "-") || strings.HasPrefix(rule, "─") {
		level += 2
	}
	return level
}

// underlinedHeading knows a title that has a rule below it, and another or a gap above. Wide gaps make it a table's header.
func underlinedHeading(lines []string, i int) (title string, level int) {
	const longest, shortestRule = 120, 5
	if i+1 >= len(lines) || len(lines[i]) > longest {
		return "", 0
	}
	title, above, below := strings.TrimSpace(lines[i]), strings.TrimSpace(lines[max(i-1, 0)]), strings.TrimSpace(lines[i+1])
	isFramed := len(below) >= shortestRule && isRule(below) && !strings.ContainsAny(below, " |+") && (i == 0 || above == "" || above == below)
	if !isFramed || title == "" || isRule(title) || isFence(title) || strings.ContainsAny(title, "|│\t") || strings.Count(title, "  ") > 1 && !strings.Contains(title, "=") || HasSpeed(title) {
		return "", 0
	}
	return PlainCell(title), levelOfRule(below)
}

// Caption returns the short line of text just above a line, if there is one.
func (d *Document) Caption(line int32) string { return PlainCell(d.captionAsWritten(line)) }

// IsCaptionBold reports whether that line is all in bold, and so stands for a heading.
func (d *Document) IsCaptionBold(line int32) bool {
	text := d.captionAsWritten(line)
	return strings.HasPrefix(text, "**") && strings.HasSuffix(strings.TrimSuffix(text, ":"), "**") && strings.Count(text, "**") == 2
}

func (d *Document) captionAsWritten(line int32) string {
	const reach = 4
	for i := int(line) - 2; i >= max(int(line)-1-reach, 0) && i < len(d.Lines); i-- {
		text := strings.TrimSpace(d.Lines[i])
		if text == "" || isRule(text) || isFence(text) {
			continue
		}
		if len(text) > LongestName || text[0] == '#' || text[0] == '|' {
			return ""
		}
		return text
	}
	return ""
}

// IsInProgram reports whether a line stands in a fenced block that is marked as a program, and not as a shell's commands or output.
func (d *Document) IsInProgram(line int32) bool {
	const reach = 200
	for i := int(line) - 2; i >= max(int(line)-reach, 0); i-- {
		if text := strings.TrimSpace(d.Lines[i]); isFence(text) {
			return slices.Contains([]string{"python", "py", "js", "javascript", "ts", "typescript", "rust", "go", "cpp", "c++", "swift", "java", "mermaid"}, strings.ToLower(strings.Trim(text, "`~ ")))
		}
	}
	return false
}

// StartOfBlockAbove returns the first line of a fenced block that ends just above a line, or else that line.
func (d *Document) StartOfBlockAbove(line int32) int32 {
	const reach = 30
	above := d.Lines[max(int(line)-1-reach, 0) : line-1]
	fences := 0
	for i, text := range slices.Backward(above) {
		switch text = strings.TrimSpace(text); {
		case isFence(text) && fences > 0:
			return line - int32(len(above)-i)
		case isFence(text) && len(text) == len("```"):
			fences++
		case fences == 0 && text != "":
			return line
		}
	}
	return line
}
