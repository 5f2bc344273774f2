package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/internal/config"
	"github.com/tokgate/tokgate/schema"
)

type compareOptions struct {
	input   *inputOptions
	gate    *gateOptions
	history *historyOptions
	split   compare.Split
	output  verdictOutput
}

func compareCommand() *cobra.Command {
	o := &compareOptions{}
	cmd := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Say whether a candidate serves slower than a baseline",
		Long: `Compare pairs the points of two sides and judges each metric, with confidence
bounds. A side is a file, a folder of files, or - for standard input. The sides
may instead be values of a label (--by), or the baseline a history (--history).

By default the gate fails if throughput drops by over 5% or TTFT rises by over
50%, beyond what noise can explain; if more requests fail; or if the candidate
did not do all that the baseline did, as when a run crashed or lost a point.

Exit status: 0 passed or inconclusive, 1 the gate failed, 2 could not judge.`,
		Example: `  tokgate compare baseline/ candidate/ -o report
  tokgate compare old.json new.json --threshold 3% --gate ttft_ms.p50=10%
  tokgate compare results/ --by engine --baseline SGLang --no-gate
  tokgate compare --history bench-history run.json --format junit > junit.xml`,
		Args: func(_ *cobra.Command, args []string) error { return o.checkUsage(args) },
	}
	o.input, o.gate, o.history = inputFlags(cmd), gateFlags(cmd), historyFlags(cmd)
	loadConfig, flags := configFlag(cmd), cmd.Flags()
	flags.StringVar(&o.split.Label, "by", "", "make the sides from the values of this `LABEL`")
	flags.StringVar(&o.split.Baseline, "baseline", "", "with --by, the baseline's `VALUE` (default the lowest number or version, else the first)")
	flags.StringArrayVar(&o.split.Candidates, "candidate", nil, "with --by, a candidate's `VALUE` (default all others)")
	flags.StringVarP(&o.output.folder, "output", "o", "", "also write report.md, index.html, charts and data to `DIR`")
	flags.BoolVar(&o.output.unfold, "all", false, "in text, show every row")
	choiceFlag(cmd, &o.output.format, "format", "what to print", "text", "markdown", "json", "junit")
	_ = cmd.MarkFlagDirname("output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		result, err := o.judge(cmd, cfg, args)
		if err != nil {
			return withRemedy(err)
		}
		page, err := cfg.ReportOptionsFor(result.Catalogue)
		if err != nil {
			return err
		}
		page.Notes.Answer(result.Findings)
		o.output.brand = page.Brand
		return o.output.deliver(cmd, result)
	}
	return cmd
}

func (o *compareOptions) checkUsage(args []string) error {
	switch by, fromHistory := o.split.Label != "", o.history.dir != ""; {
	case by && fromHistory:
		return errors.New("--by and --history are two ways to find a baseline; choose one")
	case !by && (o.split.Baseline != "" || o.split.Candidates != nil):
		return errors.New("--baseline and --candidate name values of the label in --by; to compare two inputs, write: tokgate compare BASELINE CANDIDATE")
	case !fromHistory && (o.history.branch != "" || o.history.mergeBase != ""):
		return errors.New("--base-branch and --merge-base choose among the runs of a history; name it with --history")
	case (by || fromHistory) && len(args) == 0:
		return errors.New("name a file or folder of results")
	case !by && !fromHistory && len(args) != 2:
		return fmt.Errorf("compare takes a baseline and a candidate, each one file or folder, but got %d; "+
			"--by LABEL compares within inputs", len(args))
	}
	return nil
}

func (o *compareOptions) judge(cmd *cobra.Command, cfg *config.File, args []string) (*compare.Result, error) {
	// Mistakes in the policy are told before any input is read, but only the inputs can declare a metric.
	if _, err := o.gate.policy(cfg); err != nil && !errors.Is(err, schema.ErrUnknownMetric) {
		return nil, err
	}
	paths := [][]string{args}
	if o.split.Label == "" && o.history.dir == "" {
		paths = [][]string{args[:1], args[1:]}
	}
	sides, err := o.input.read(cmd, cfg, paths...)
	if err != nil {
		return nil, err
	}
	candidate := sides[len(sides)-1]
	options, err := o.gate.policyFor(cfg, sides[0].Catalogue().With(candidate.Catalogue()))
	if err != nil {
		return nil, err
	}
	if own := paths[len(paths)-1]; len(own) == 1 {
		options.CandidateName = sideName(own[0])
	}
	switch {
	case o.split.Label != "":
		return compare.By(candidate, o.split, options)
	case o.history.dir != "":
		return o.history.judge(cmd, candidate, options, o.input)
	}
	options.BaselineName = sideName(args[0])
	return compare.Sides(sides[0], candidate, options)
}

// withRemedy adds to an error of compare what the user can do about it.
func withRemedy(err error) error {
	switch {
	case errors.Is(err, compare.ErrNothingInCommon):
		return fmt.Errorf("%w; if a label does not matter, --ignore-label drops it", err)
	case errors.Is(err, compare.ErrNothingGated):
		return fmt.Errorf("%w; --gate METRIC chooses one, and --no-gate only compares", err)
	case errors.Is(err, compare.ErrNothingNew):
		return fmt.Errorf("%w; check that the benchmark wrote new results, and that the two paths differ", err)
	}
	return err
}

// sideName is empty for a path that names nothing, such as "-" or ".".
func sideName(path string) string {
	if name := schema.PathName(path); strings.Trim(name, `-./\`) != "" {
		return name
	}
	return ""
}
