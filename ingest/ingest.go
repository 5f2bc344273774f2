// Package ingest reads benchmark results, whichever tool wrote them, into the schema.
//
// Read takes one file, and a Loader takes paths and folders. Beneath them, each job has a package:
// syntax takes text apart into records with positions; reading makes repeats of records; formats
// holds all that is known of particular tools; and homemade works out a mapping for any other file.
// A reader reports what a file states. Which results are one point is decided afterwards, in one place.
//
// Formats are recognised by content, and a unit is never guessed.
package ingest

import (
	"errors"
	"io"
	"slices"

	"github.com/tokgate/tokgate/ingest/internal/formats"
	"github.com/tokgate/tokgate/ingest/internal/homemade"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/points"
	"github.com/tokgate/tokgate/schema"
)

const maxFiles = 50_000 // in one folder, with its subfolders

// ErrNoResult is wrapped by the error for a file that is not broken, but yields
// no result. In a folder, such a file is passed over.
var ErrNoResult = syntax.ErrNoResult

// An Error says where a file could not be read.
type Error = syntax.Error

// A MappingError says what is in doubt about a file that has figures, and suggests a mapping for it.
type MappingError = homemade.MappingError

// A Field is one column or key of a file, and where it went.
type Field = reading.Field

// A Mapping says what the fields of a home-made file mean. docs/mappings.md describes its YAML.
type Mapping = reading.Mapping

// ReadMapping reads a mapping from YAML. Name is used in errors.
func ReadMapping(source io.Reader, name string) (*Mapping, error) {
	return reading.ReadMapping(source, name)
}

// A File is what one input held, and how it was understood.
type File struct {
	Name    string
	Results *schema.Results
	// Fields says where each field went, in the order first met. Like files may share the list.
	Fields []Field
	// Notes name the parts of the file that were left out although they looked like results.
	Notes []string
	// Doubt is set if some of those parts need a mapping.
	Doubt *MappingError

	// offer is a mapping for the figures that were left out.
	offer  string
	source points.Source
}

// identify fills in Results, for a file that is taken by itself. A lone shard stays as it is.
func (f *File) identify() error {
	f.Results = f.source.Results
	if slices.ContainsFunc(f.Results.Runs, func(run schema.Run) bool { return run.Shard != nil }) {
		return nil
	}
	sides, _, err := points.Identify([][]points.Input{{{Path: f.Name, Sources: []points.Source{f.source}}}}, points.Options{})
	if err != nil {
		return syntax.InFile(f.Name, err)
	}
	f.Results = sides[0]
	return nil
}

// Options say how to read one file. The zero value suits every built-in format.
type Options struct {
	// Labels are given to every point, in place of any that the file states.
	Labels schema.Labels
	// Mapping applies if the file is in no built-in format.
	Mapping *Mapping

	inFolder  bool
	agreement reading.Agreement
}

// Read reads one file in any format, compressed or not. Name is used in errors and as the runs' source.
func Read(source io.Reader, name string, options Options) (*File, error) {
	file, err := new(workspace).read(source, name, options)
	if err != nil {
		return nil, err
	}
	return file, file.identify()
}

// A workspace holds what reading one file leaves that is of use for the next.
type workspace struct {
	stored schema.Decoder
	// lastFields are the last file's, which the next mostly has too.
	lastFields []Field
	// These are written over by the next file, so a File must keep nothing of them.
	nodes  syntax.Room
	memory reading.Memory
	fields []Field
	// conclusions are those of the last file, even if it was refused.
	conclusions []reading.Conclusion
}

func (w *workspace) read(source io.Reader, name string, options Options) (_ *File, err error) {
	defer func() {
		if err != nil {
			err = syntax.InFile(name, err)
		}
	}()
	data, err := syntax.Load(source)
	if err != nil {
		return nil, err
	}
	r := &reading.Reader{Name: name, Formats: formats.All(), Labels: options.Labels, Mapping: options.Mapping, Memory: &w.memory, InFolder: options.inFolder}
	r.Fields = w.fields[:0]
	r.Agreement = options.agreement
	left, err := w.readInto(r, data)
	w.conclusions = r.Conclusions
	if err != nil {
		return nil, err
	}
	stated, err := r.Finish()
	if err != nil {
		return nil, err
	}
	w.fields = r.Fields
	if !slices.Equal(w.lastFields, r.Fields) {
		w.lastFields = slices.Clip(slices.Clone(r.Fields))
	}
	file := &File{Name: name, Fields: w.lastFields, Doubt: left.Asked, offer: left.Offered, source: *stated}
	for _, omission := range stated.Results.LeftOut {
		if omission.File == "" {
			omission.File = name
			file.Notes = append(file.Notes, omission.String())
		}
	}
	return file, nil
}

// readInto returns the mappings for the parts of the file that were not read.
func (w *workspace) readInto(r *reading.Reader, data []byte) (left homemade.Leftovers, err error) {
	if stored := formats.DecodeStored(&w.stored, data); stored != nil {
		r.AddStored(stored)
		return left, nil
	}
	if err := formats.RefuseView(syntax.ViewOf(data)); err != nil {
		return left, err
	}
	w.nodes.Reset()
	w.memory.Reset()
	r.Doc, err = syntax.Parse(data, &w.nodes)
	if err != nil {
		return left, err
	}
	r.ReadKnown()
	if r.Err == nil && r.Refusal == nil {
		left = homemade.Read(r)
	}
	if !r.Found() && !errors.Is(r.Refusal, homemade.ErrNeedsMapping) {
		r.FailWith(r.Damage)
	}
	if !r.Found() && r.Err == nil && !errors.Is(r.Refusal, homemade.ErrNeedsMapping) {
		w.readQuotedConsole(r)
	}
	return left, nil
}

// readQuotedConsole looks for a tool's output that a script has saved in a JSON string.
func (w *workspace) readQuotedConsole(r *reading.Reader) {
	console := r.Doc.QuotedConsole()
	if console == nil {
		return
	}
	if doc, err := syntax.Parse(console, &w.nodes); err == nil {
		r.Doc = doc
		r.ReadKnown()
	}
}
