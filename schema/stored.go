package schema

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	stdjson "encoding/json"

	json "github.com/goccy/go-json"
)

// Version is the stored format that this release writes, and the newest that it reads.
const Version = 1

// ReportManifest is the file in a report's folder that lists, one to a line, the files that tokgate wrote there.
const ReportManifest = "tokgate-files.txt"

// ReportMark begins every Markdown report, so that its tables are never read back as results.
const ReportMark = "<!-- tokgate report -->"

// Stored is the layout of a stored file.
type Stored struct {
	Version int     `json:"tokgate"`
	Runs    []Run   `json:"runs,omitempty"`
	Points  []Point `json:"points"`
}

// lean is Stored as it is decoded. The decoder leaves room to spare in every
// slice, which is cheap for pointers and dear for repeats.
type lean struct {
	Version int   `json:"tokgate"`
	Runs    []Run `json:"runs"`
	Points  []struct {
		Labels      Labels            `json:"labels"`
		Definitions map[string]string `json:"definitions"`
		Repeats     []*Repeat         `json:"repeats"`
	} `json:"points"`
}

// Decode reads and settles one document in the stored format, ignoring unknown fields.
// An error in its syntax or types wraps that of encoding/json, which has the offset.
func Decode(data []byte) (*Results, error) {
	var stored lean
	err := json.Unmarshal(data, &stored)
	if err != nil {
		// The standard decoder is slower, but places an error exactly and reads on to the version.
		stored = lean{}
		err = stdjson.Unmarshal(data, &stored)
	}
	switch {
	case stored.Version > Version:
		return nil, fmt.Errorf("written by a newer tokgate, in format %d; this one reads format %d, so upgrade it",
			stored.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("broken tokgate file: %w", err)
	case stored.Version < 1:
		return nil, errors.New(`not a tokgate file: "tokgate" does not give a format version`)
	}
	results := &Results{Runs: stored.Runs, Points: make([]Point, len(stored.Points))}
	for i, point := range stored.Points {
		repeats := make([]Repeat, len(point.Repeats))
		for j, repeat := range point.Repeats {
			if repeat != nil {
				repeats[j] = *repeat
			}
		}
		results.Points[i] = Point{point.Labels, point.Definitions, repeats}
	}
	if err := results.Settle(); err != nil {
		return nil, err
	}
	return results, nil
}

// Encode writes the stored format with a run or repeat to a line, which keeps
// diffs readable and memory low. The same results give the same bytes.
func (r *Results) Encode(w io.Writer) error {
	out := encoder{Writer: bufio.NewWriterSize(w, 64<<10)}
	out.text(fmt.Sprintf(`{"tokgate":%d,"runs":[`, Version))
	for i := range r.Runs {
		out.item(i, "\n ")
		out.value(&r.Runs[i])
	}
	out.text("\n],\"points\":[")
	for i, point := range r.Points {
		out.item(i, "\n {\"labels\":")
		out.value(point.Labels)
		if len(point.Definitions) > 0 {
			out.text(`,"definitions":`)
			out.value(point.Definitions)
		}
		out.text(`,"repeats":[`)
		for j, repeat := range point.Repeats {
			out.item(j, "\n  ")
			out.repeat(repeat)
		}
		out.text("]}")
	}
	out.text("\n]}\n")
	return errors.Join(out.err, out.Flush())
}

// An encoder keeps its first error, as the writer under it does.
type encoder struct {
	*bufio.Writer
	err error
}

func (e *encoder) text(text string) { _, _ = e.WriteString(text) }

func (e *encoder) item(index int, opening string) {
	if index > 0 {
		e.text(",")
	}
	e.text(opening)
}

func (e *encoder) marshal(value any) []byte {
	data, err := stdjson.Marshal(value)
	if e.err == nil {
		e.err = err
	}
	return data
}

func (e *encoder) value(value any) { _, _ = e.Write(e.marshal(value)) }

// repeat writes the requests one by one, since there may be millions.
func (e *encoder) repeat(repeat Repeat) {
	requests := repeat.Requests
	repeat.Requests = nil
	data := e.marshal(&repeat)
	if len(requests) == 0 || e.err != nil {
		_, _ = e.Write(data)
		return
	}
	_, _ = e.Write(data[:len(data)-1])
	e.text(`,"requests":[`)
	for i := range requests {
		e.item(i, "")
		e.value(&requests[i])
	}
	e.text("]}")
}
