package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/schema"
)

// A Document is a file taken apart by syntax, before any format is known.
type Document struct {
	Values []Node // the JSON or YAML values, wherever they stood
	// The rest is empty for a file of JSON alone.
	Lines  []string // without terminal codes, timestamps and JSON
	Tables []*Table
	// FirstHeadlessRow is the line of a ruled row with a mean and its deviation that is in no table, or 0.
	FirstHeadlessRow int32
	scopes           []Scope
	names            []valueName
	// These are found when first asked for.
	sections []section
	mark     *DecimalMark
}

// Parse puts JSON values in room, and more of it as needed.
func Parse(data []byte, room *Room) (*Document, error) {
	text := ViewOf(data)
	if strings.HasPrefix(strings.TrimSpace(text), schema.ReportMark) {
		return nil, fmt.Errorf("%w: it is a report that tokgate wrote", ErrNoResult)
	}
	if strings.HasPrefix(text, "# HELP ") || strings.HasPrefix(text, "# TYPE ") {
		return nil, fmt.Errorf("%w: it is a server's counters, in Prometheus's form", ErrNoResult)
	}
	if startsJSON(strings.TrimSpace(text)) {
		values, end, err := newJSONReader(data, room).readValues(0)
		switch {
		case err == nil && end == len(data):
			return &Document{Values: values}, nil
		case strings.Contains(text, "\x1b"): // it may be sound without its colours
		case err != nil && !isFatal(err) && !LooksMeasured(text):
			return nil, fmt.Errorf("%w: it is neither sound JSON nor about a benchmark", ErrNoResult)
		case err != nil:
			return nil, err
		}
	}
	if looksLikeYAML(text) && LooksMeasured(text) {
		if values := parseYAML(text, 1); values != nil {
			return &Document{Values: values}, nil
		}
	}
	lines, err := cleanLines(text)
	if err != nil {
		return nil, err
	}
	doc := &Document{Lines: lines}
	if err := doc.liftJSON(room); err != nil {
		return nil, err
	}
	doc.scopes = findScopes(lines)
	doc.Tables, doc.FirstHeadlessRow, err = findTables(lines)
	return doc, err
}

// TableAt is the index of the table whose header is on a line, or of the next.
func (d *Document) TableAt(line int32) int {
	return sort.Search(len(d.Tables), func(i int) bool { return d.Tables[i].Line >= line })
}

func isFatal(err error) bool {
	return errors.Is(err, ErrCutOff) || errors.Is(err, ErrTooDeep) || errors.Is(err, ErrTooManyValues)
}

// LooksMeasured reports whether text begins with the words of a benchmark.
func LooksMeasured(text string) bool {
	return ContainsAny(strings.ToLower(text[:min(len(text), 64<<10)]),
		"ttft", "tpot", "throughput", "latency", "tok/s", "tok_s", "t/s", "tps", "_ts", "tokens", "tokgate", "per_sec",
		"first token", "first_token", "e2e", "token/s", "tok/sec", "req/s", "decode", "prefill", "吞吐", "延迟", "首字")
}

// ContainsAny reports whether text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// ContainsFold takes its second argument in lower case.
func ContainsFold(text, part string) bool { return strings.Contains(strings.ToLower(text), part) }

// timestampPattern matches what CI runners, log collectors and date(1) put before each line.
var timestampPattern = sync.OnceValue(func() *regexp.Regexp {
	const date, clock = `\d{4}[-/]\d\d[-/]\d\d[T ]`, `\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`
	return regexp.MustCompile(`^(?:(?:[^\t]+\t[^\t]+\t)?` + date + clock + `(?: \d\d[OE]\+?)?|\[(?:` + date + `)?` + clock + `\]|` +
		clock + `|\w{3} \w{3} [ \d]\d ` + clock + ` (?:[A-Z]{2,5} ){0,2}\d{4}:?)(?: |$)`)
})

// processPattern matches what Ray, SkyPilot and vLLM put before the lines of each process.
var processPattern = lazyPattern(`^(?:\([^()]*\bpid=\d+[^()]*\) ?)+`)

// terminalCodePattern matches ECMA-48's control sequences, commands and short escapes.
var terminalCodePattern = lazyPattern(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|[ -/]*[0-~])`)

// cleanLines returns the lines as a terminal would have shown them.
func cleanLines(text string) ([]string, error) {
	separator := "\n"
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		separator = "\r"
	}
	if strings.Count(text, separator) > maxLines {
		return nil, fmt.Errorf("over the limit of %d lines", maxLines)
	}
	lines := strings.Split(text, separator)
	for i, line := range lines {
		if len(line) > maxLineBytes {
			return nil, &Error{Line: i + 1, Err: errLongLine}
		}
		line = withoutTimestamp(strings.TrimPrefix(strings.TrimRight(line, "\r\n\x1a"), "\ufeff"))
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if strings.Contains(line, "\x1b") {
			line = withoutTimestamp(terminalCodePattern().ReplaceAllString(line, ""))
		}
		if strings.HasPrefix(line, "(") && strings.Contains(line, "pid=") {
			line = processPattern().ReplaceAllString(line, "")
		}
		line = strings.ReplaceAll(line, "&nbsp;", " ")
		if strings.HasPrefix(line, "> |") {
			line = line[len("> "):] // a table quoted in Markdown
		}
		lines[i] = line
	}
	return lines, nil
}

func withoutTimestamp(line string) string {
	head := line[:min(len(line), 200)]
	// llama.cpp's logger writes a clock and a level's initial, as in "0.14.631.147 I".
	if rest := strings.TrimLeft(head, "0123456789.:"); len(head)-len(rest) > len("0.00.0") && strings.HasPrefix(rest, " I ") {
		return line[len(head)-len(rest)+len(" I "):]
	}
	colon := strings.IndexByte(head, ':')
	// "INFO 03-01 09:00" has its colon in the same place, and fills whole logs.
	mayBeWeekday := colon == len("Mon Jan 02 15") && head[len("Mon")] == ' '
	if colon < 2 || !IsDigit(head[colon-1]) || !IsDigit(head[0]) && head[0] != '[' && !strings.Contains(head, "\t") && !mayBeWeekday {
		return line
	}
	rest := line[len(timestampPattern().FindString(head)):]
	if strings.HasPrefix(rest, "| ") && !strings.HasSuffix(strings.TrimSpace(rest), "|") {
		return line // a table's first cell
	}
	return rest
}

// liftJSON moves the JSON values that begin a line out of the lines. Broken JSON
// is an error if it looks like a result, unless it is an example in Markdown.
func (d *Document) liftJSON(room *Room) error {
	var reader *jsonReader
	offset, resume, fenced := 0, 0, false
	// A reply that is kept in a quoted cell of CSV may hold anything.
	isCSV, quoted := strings.Count(d.Lines[0], ",") > 1 && !strings.ContainsAny(d.Lines[0], "{:"), false
	for i, line := range d.Lines {
		start := offset
		offset += len(line) + 1
		trimmed := strings.TrimSpace(line)
		inCell := quoted
		quoted = isCSV && quoted != (strings.Count(line, `"`)%2 == 1)
		switch {
		case inCell:
		case start < resume:
			d.Lines[i] = ""
		case isFence(trimmed):
			fenced = !fenced
		case strings.HasPrefix(trimmed, "{'"):
			// Blanks keep the offsets of the lines below.
			for taken := range d.liftDictionary(i) {
				d.Lines[i+taken] = strings.Repeat(" ", len(d.Lines[i+taken]))
			}
		case !fenced && !isCSV && namedJSON(line) > 0:
			at := namedJSON(line)
			values, _, err := newJSONReader([]byte(line[at:]), room).readValues(0)
			if err == nil && len(values) == 1 {
				values[0].moveTo(int32(i + 1))
				d.Values, d.names = append(d.Values, values[0]), append(d.names, valueName{int32(i + 1), strings.Trim(line[:at], " :=\t")})
				d.Lines[i] = strings.Repeat(" ", len(line))
			}
		case startsJSON(trimmed):
			if reader == nil {
				reader = newJSONReader([]byte(strings.Join(d.Lines, "\n")), room)
			}
			values, end, err := reader.readValues(start)
			if err != nil && !fenced && (errors.Is(err, ErrTooManyValues) || LooksMeasured(reader.text[reader.start:end])) {
				return err
			}
			d.Values = append(d.Values, values...)
			d.Lines[i], resume = "", start+len(strings.TrimRight(reader.text[start:end], " \t\n"))
		case len(d.Values) > 0 && !fenced && strings.HasSuffix(trimmed, "}") && strings.Contains(line, `":`) &&
			!strings.Contains(line, "{") && LooksMeasured(line):
			return ErrorAt(int32(i+1), "broken JSON: this line lacks its beginning")
		}
	}
	return nil
}

// namedJSON returns where the object begins on a line such as `chat {"ttft_s": 0.4}`, or 0.
func namedJSON(line string) int {
	const longestName = 60
	at := strings.Index(line[:min(len(line), longestName)], ` {"`)
	if at <= 0 || len(strings.Fields(line[:at])) != 1 || strings.Contains(line[:at], `"`) || !strings.HasSuffix(line, "}") || !NamesMetric(line) {
		return 0
	}
	return at + 1
}

// A valueName is the word before a line's JSON.
type valueName struct {
	line int32
	name string
}

// NameOfValue returns the word before the JSON on a line, or else the short line above it.
func (d *Document) NameOfValue(line int32) string {
	at, found := slices.BinarySearchFunc(d.names, line, func(n valueName, line int32) int { return cmp.Compare(n.line, line) })
	if found {
		return d.names[at].name
	}
	return d.Caption(line)
}

func isFence(trimmed string) bool {
	return strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")
}

// IsOneTable reports whether the file is a CSV or TSV table and nothing else.
func (d *Document) IsOneTable() bool {
	return len(d.Tables) == 1 && d.Tables[0].IsDelimited() && len(d.Tables[0].Rows) > 0 && d.Tables[0].lines+2 >= len(d.Lines)
}

// QuotedConsole returns the text that a script has saved in a JSON string, such as a tool's whole output, or nil.
func (d *Document) QuotedConsole() []byte {
	const deepest, fewestLines = 3, 4
	var text []byte
	var search func(values []Node, depth int)
	search = func(values []Node, depth int) {
		for i := range values {
			value := &values[i]
			if value.Kind == Text && ContainsAny(strings.ToLower(value.Key), "output", "stdout", "log") && strings.Count(value.Text, "\n") >= fewestLines {
				text = append(append(text, value.Text...), '\n')
			} else if depth < deepest {
				search(value.Members, depth+1)
			}
		}
	}
	search(d.Values, 0)
	return text
}

// MarkOfTables is the decimal mark that the figures in all of a report's tables agree on, or MarkUnknown.
func (d *Document) MarkOfTables() DecimalMark {
	if d.mark == nil {
		d.mark = new(MarkUnknown)
		for _, t := range d.Tables {
			for column := range t.Header {
				if t.PassesThousand(column) {
					*d.mark |= MarkPoint
				}
			}
			for _, row := range t.Rows {
				for _, cell := range row.Cells {
					if digits, _ := CutNumber(cell); MarkOf(digits) != MarkEither && IsFigure(cell) {
						*d.mark |= MarkOf(digits)
					}
				}
			}
		}
	}
	if *d.mark == MarkEither {
		return MarkUnknown
	}
	return *d.mark
}
