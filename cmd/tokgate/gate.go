package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/compare"
	"github.com/tokgate/tokgate/internal/config"
	"github.com/tokgate/tokgate/render"
	"github.com/tokgate/tokgate/schema"
)

// gateOptions are the flags that set a comparison's policy, over what tokgate.yaml says.
type gateOptions struct {
	threshold                  string
	gates, noise, limit, allow []string
	strict, study              bool
}

func gateFlags(cmd *cobra.Command) *gateOptions {
	o, flags := &gateOptions{}, cmd.Flags()
	flags.StringVar(&o.threshold, "threshold", "", "how much worse, as a `PERCENT`, a gated metric may get (default 5%)")
	flags.StringSliceVar(&o.gates, "gate", nil, "gate a `METRIC[=PERCENT]` too, such as ttft_ms.p50=10%; METRIC=off stops gating one")
	flags.StringSliceVar(&o.noise, "noise", nil, "the `[METRIC=]PERCENT` by which runs are assumed to vary (default 3% for throughput)")
	flags.StringArrayVar(&o.limit, "limit", nil, "an absolute `LIMIT` that every candidate point must keep, such as 'ttft_ms.p95<500'")
	flags.StringSliceVar(&o.allow, "allow", nil, "do not fail for these `GAPS`: missing, incomparable, no-baseline")
	flags.BoolVar(&o.strict, "strict", false, "fail on inconclusive rows too")
	flags.BoolVar(&o.study, "no-gate", false, "a study: say which side is faster at the shared points, and exit 0")
	_ = cmd.RegisterFlagCompletionFunc("allow",
		cobra.FixedCompletions([]string{"missing", "incomparable", "no-baseline"}, cobra.ShellCompDirectiveNoFileComp))
	for _, name := range []string{"gate", "noise", "limit"} {
		_ = cmd.RegisterFlagCompletionFunc(name, completeMetrics)
	}
	return o
}

func completeMetrics(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, family := range schema.Families() {
		statistics := []string{""}
		if family.Distribution {
			statistics = []string{".mean", ".p50", ".p95", ".p99"}
		}
		for _, statistic := range statistics {
			names = append(names, cobra.CompletionWithDesc(family.Family+statistic, schema.Title(family.Family+statistic)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// policy returns the file's policy with the flags laid over it.
func (o *gateOptions) policy(cfg *config.File) (compare.Options, error) {
	options, err := cfg.GateOptions()
	if err != nil {
		return options, err
	}
	options.Strict, options.Study = options.Strict || o.strict, o.study
	for _, flag := range []struct {
		name   string
		values []string
		apply  func(options *compare.Options, name, value string) error
	}{
		{"threshold", []string{o.threshold}, setThreshold}, {"gate", o.gates, addGate}, {"noise", o.noise, addNoise},
		{"limit", o.limit, addLimits},
		{"allow", o.allow, func(options *compare.Options, _, what string) error { return options.Allow(what) }},
	} {
		for _, value := range flag.values {
			if value == "" {
				continue
			}
			name := "--" + flag.name + " " + value
			if err := flag.apply(&options, name, value); err != nil {
				return options, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return options, nil
}

func setThreshold(options *compare.Options, _, value string) error {
	threshold, err := compare.ParsePercent(value)
	options.Threshold = &threshold
	return err
}

func addGate(options *compare.Options, name, value string) error {
	metric, setting, hasSetting := strings.Cut(strings.ToLower(strings.ReplaceAll(value, " ", "")), "=")
	rule := compare.Rule{Scope: compare.Scope{Name: name, Metric: metric}, Gated: new(setting != "off")}
	err := schema.CheckMetric(metric)
	if err == nil && hasSetting && *rule.Gated {
		rule.Threshold = new(0.0)
		*rule.Threshold, err = compare.ParsePercent(setting)
	}
	options.Rules = append(options.Rules, rule)
	return err
}

func addNoise(options *compare.Options, name, value string) error {
	metric, percent, named := strings.Cut(strings.ToLower(strings.ReplaceAll(value, " ", "")), "=")
	if !named {
		metric, percent = "", value
	} else if err := schema.CheckMetric(metric); err != nil {
		return err
	}
	noise, err := compare.ParsePercent(percent)
	options.Rules = append(options.Rules, compare.Rule{Scope: compare.Scope{Name: name, Metric: metric}, Noise: &noise})
	return err
}

func addLimits(options *compare.Options, _, value string) error {
	limits, err := schema.ParseLimits(value)
	for _, limit := range limits {
		options.Limits = append(options.Limits, compare.Limit{Limit: limit, Name: "--limit"})
	}
	return err
}

// A verdictOutput says how a verdict is shown. The zero value prints text.
type verdictOutput struct {
	format, folder string
	unfold         bool
	brand          render.Brand
}

// deliver writes the report's folder, prints the verdict, and returns errGateFailed if it is a failure.
func (o verdictOutput) deliver(cmd *cobra.Command, result *compare.Result) error {
	stampCommits(result)
	if o.folder != "" {
		document := render.Comparison(result)
		document.Brand = o.brand
		if err := document.WriteFolder(o.folder); err != nil {
			return err
		}
	}
	if err := o.print(cmd, result); err != nil {
		return err
	}
	announce(cmd, result)
	if o.folder != "" {
		warn(cmd, "wrote index.html, report.md and charts to %s", o.folder)
	}
	if result.Verdict == compare.Fail {
		return errGateFailed
	}
	return nil
}

func (o verdictOutput) print(cmd *cobra.Command, result *compare.Result) error {
	out := cmd.OutOrStdout()
	switch o.format {
	case "json":
		return result.Encode(out)
	case "junit":
		return render.JUnit(result)(out)
	case "markdown":
		return render.ComparisonTables(result).WriteMarkdown(out, render.MarkdownOptions{})
	}
	options := textOptions(cmd)
	if options.Unfold = o.unfold; o.unfold {
		return render.ComparisonTables(result).WriteText(out, options)
	}
	return render.ComparisonSummary(result).WriteText(out, options)
}
