package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/ingest"
	"github.com/tokgate/tokgate/internal/config"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/internal/plain"
	"github.com/tokgate/tokgate/schema"
)

// inputOptions are the flags of every command that reads results.
type inputOptions struct {
	labels, patterns, excluded, filters, ignored []string
	mapping                                      string
}

func inputFlags(cmd *cobra.Command) *inputOptions {
	o := &inputOptions{}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.labels, "label", nil, "give every point a label, as `NAME=VALUE`")
	flags.StringArrayVar(&o.patterns, "path-labels", nil, "take labels from paths that end like this `PATTERN`: '{engine}/c{concurrency}.json'")
	flags.StringArrayVar(&o.excluded, "exclude", nil, "leave out of a folder the files whose paths end like this `PATTERN`: '*_summary.csv'")
	flags.StringVar(&o.mapping, "mapping", "", "read home-made files with the mapping in this `FILE`")
	flags.StringArrayVar(&o.filters, "filter", nil, "keep only the points with `LABEL=VALUE`; also !=, <, <=, > and >=")
	flags.StringSliceVar(&o.ignored, "ignore-label", nil, "drop a `LABEL`, so that points which differ only in it are repeats")
	_ = cmd.MarkFlagFilename("mapping", "yaml", "yml")
	return o
}

// read returns one set of results for each list of paths, on which a verdict may rest.
func (o *inputOptions) read(cmd *cobra.Command, cfg *config.File, sides ...[]string) ([]*schema.Results, error) {
	loader, err := o.loader(cmd, cfg)
	if err != nil {
		return nil, err
	}
	loader.Strict = true
	results, err := loader.Sides(sides...)
	return results, withMappingFlag(err)
}

// readSeries keeps paths with the same labels apart, as series.
func (o *inputOptions) readSeries(cmd *cobra.Command, cfg *config.File, paths []string) (*schema.Results, error) {
	loader, err := o.loader(cmd, cfg)
	if err != nil {
		return nil, err
	}
	results, err := loader.Series(paths...)
	return results, withMappingFlag(err)
}

// withMappingFlag says how to use the mapping that an error suggests.
func withMappingFlag(err error) error {
	doubt, ok := errors.AsType[ingest.MappingError](err)
	if !ok {
		return err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("%s\n%s", cause, mappingAdvice+doubt.Mapping)
}

const mappingAdvice = "Save this as mapping.yaml, correct it, and add --mapping mapping.yaml:\n\n"

func (o *inputOptions) filter() (schema.Selector, error) {
	selector, err := schema.ParseSelector(strings.Join(o.filters, ","))
	if err != nil {
		return nil, fmt.Errorf("--filter: %w", err)
	}
	return selector, nil
}

func (o *inputOptions) loader(cmd *cobra.Command, cfg *config.File) (*ingest.Loader, error) {
	rules, err := cfg.Rules()
	if err != nil {
		return nil, err
	}
	loader := &ingest.Loader{Stdin: cmd.InOrStdin(), Notify: func(notice string) { warn(cmd, "%s", plain.Line(notice)) }}
	loader.Doubted = func(file string, doubt *ingest.MappingError) {
		warn(cmd, "%s was read only in part.\n%s", plain.Line(file), plain.Lines(mappingAdvice+doubt.Mapping))
	}
	loader.Separated = func(label, pattern string) {
		advice := "if they are repeats, add --ignore-label " + label
		if pattern != "" {
			advice += "; to name them properly, add --path-labels '" + strings.ReplaceAll(pattern, "'", "*") + "'"
		}
		warn(cmd, "results with equal labels differ in their %s, so they are kept apart by that label; %s", label, plain.Line(advice))
	}
	for _, text := range o.patterns {
		pattern, err := ingest.ParsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("--path-labels: %w", err)
		}
		rules, loader.Required = append(rules, ingest.Rule{Pattern: pattern}), append(loader.Required, pattern)
	}
	loader.Exclude, err = cfg.Excluded()
	if err != nil {
		return nil, err
	}
	for _, text := range o.excluded {
		pattern, err := ingest.ParsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
		loader.Exclude = append(loader.Exclude, pattern)
	}
	given := ingest.Options{Labels: schema.Labels{}}
	for _, text := range o.labels {
		name, value, err := ingest.ParseLabel(text)
		if err != nil {
			return nil, fmt.Errorf("--label: %w", err)
		}
		given.Labels[name] = value
	}
	if o.mapping != "" {
		given.Mapping, err = config.LoadMapping(o.mapping)
		if err != nil {
			return nil, fmt.Errorf("--mapping: %w", err)
		}
	}
	loader.Filter, err = o.filter()
	if err != nil {
		return nil, err
	}
	loader.Ignore = o.ignoredLabels()
	loader.Rules = slices.Concat(rules, []ingest.Rule{{Options: given}})
	return loader, nil
}

func (o *inputOptions) ignoredLabels() []string {
	return lists.Map(o.ignored, func(name string) string { return strings.ToLower(strings.TrimSpace(name)) })
}
