package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokgate/tokgate/internal/experiment"
	"github.com/tokgate/tokgate/internal/progress"
	"github.com/tokgate/tokgate/measure"
	"github.com/tokgate/tokgate/render"
	"github.com/tokgate/tokgate/schema"
)

type measureOptions struct {
	server *serverOptions
	sweep  *sweepOptions
	// shared holds what is the same for every deployment.
	shared          measure.Target
	output          string
	simulate, force bool
	display         *progress.Display
}

func measureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure --url URL",
		Short: "Apply load to a running server and record a run",
		Long: `Measure drives an OpenAI-compatible or Ollama server, and writes a run that
compare and report read. --url alone is enough: it finds the model and runs a
short sweep. Finished repeats are saved as it goes.

The best-known flags of "vllm bench serve" are accepted too.`,
		Example: `  tokgate measure --simulate
  tokgate measure --url http://localhost:8000 --concurrency 1,8,32 --input-tokens 512,4096 -o baseline.json
  tokgate measure --url http://localhost:8000 --like baseline.json -o candidate.json`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	o := &measureOptions{shared: measure.Target{Body: map[string]any{}}}
	o.server = serverFlags(flags, "", "TOKGATE_API_KEY")
	flags.BoolVar(&o.simulate, "simulate", false, "measure the built-in simulated server; short for --url "+experiment.Simulated)
	flags.Var(jsonObject(o.shared.Body), "extra-body", "add these fields to each request; null removes one")
	flags.DurationVar(&o.shared.Wait, "wait", 0, "give the server this `TIME` to start listening and load its model")
	flags.DurationVar(&o.shared.Timeout, "timeout", measure.DefaultTimeout, "fail a request that takes over this `TIME`")
	flags.DurationVar(&o.shared.Stall, "stall", measure.DefaultStall, "fail a stream that gives no further token for this `TIME`")
	o.sweep = sweepFlags(cmd)
	flags.StringVarP(&o.output, "output", "o", "", "write the run to this `FILE`, into this folder, or to - (default run-TIME.json)")
	flags.BoolVar(&o.force, "force", false, "replace an earlier run")
	vllm := vllmFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := vllm.translate(flags, o); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
		o.display = progress.New(cmd.ErrOrStderr())
		defer o.display.Clear()
		return o.run(ctx, cmd)
	}
	return cmd
}

func (o *measureOptions) run(ctx context.Context, cmd *cobra.Command) error {
	if o.simulate {
		if o.server.urls != nil {
			return errors.New("give --simulate or --url, not both")
		}
		o.server.urls = []string{experiment.Simulated}
	}
	if o.server.urls == nil {
		return errors.New("give the server's --url, or try --simulate")
	}
	plan, err := o.sweep.plan(cmd)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("run-%s-%04x.json", time.Now().Format("20060102-150405"), rand.N(1<<16))
	return o.record(ctx, cmd, plan, experiment.InFolder(o.output, name),
		func(session *measure.Session, save func(*schema.Results) error) (*schema.Results, []render.Block, error) {
			results, err := session.Run(ctx, save)
			return results, nil, err
		})
}

// open connects to a deployment, which stop lets go of. The side names it in the progress shown.
func (o *measureOptions) open(ctx context.Context, cmd *cobra.Command, server *serverOptions, side string, plan measure.Plan) (
	session *measure.Session, stop func(), err error,
) {
	target, err := server.target(cmd.Flags(), o.shared)
	if err != nil {
		return nil, nil, err
	}
	if stop, err = experiment.Simulate(&target); err != nil {
		return nil, nil, err
	}
	plan.Note = o.display.Note
	plan.Progress = func(status measure.Status) { o.display.Show(side, status) }
	if session, err = measure.Open(ctx, target, plan); err != nil {
		stop()
		return nil, nil, server.explain(err, &target)
	}
	o.display.Note(cmp.Or(side, "measuring") + ": " + session.Subject().Describe())
	return session, stop, nil
}

// A procedure measures one deployment, saving as it goes. Its answer, if it has one, is shown above the table.
type procedure func(session *measure.Session, save func(*schema.Results) error) (results *schema.Results, answer []render.Block, err error)

// record carries out a procedure, and shows what it measured even if it then failed.
func (o *measureOptions) record(ctx context.Context, cmd *cobra.Command, plan measure.Plan, path string, carryOut procedure) error {
	file, save := &experiment.RunFile{}, func(*schema.Results) error { return nil }
	if path != "-" {
		var err error
		if file, err = experiment.ClaimFile(path, o.force); err != nil {
			return err
		}
		save = file.Save
	}
	session, stop, err := o.open(ctx, cmd, o.server, "", plan)
	if err != nil {
		return err
	}
	defer stop()
	if err := save(session.Results()); err != nil {
		return err
	}
	results, answer, err := carryOut(session, save)
	o.display.Clear()
	switch {
	case path == "-":
		return errors.Join(err, results.Encode(cmd.OutOrStdout()))
	case len(results.Points) == 0:
		return err
	}
	summary := experiment.Summary(results)
	summary.Lead = append(summary.Lead, answer...)
	err = errors.Join(err, summary.WriteText(cmd.OutOrStdout(), textOptions(cmd)))
	if file.Saved && file.Incomplete {
		warn(cmd, "%s holds the repeats saved so far, and is marked incomplete", path)
	} else if file.Saved {
		warn(cmd, "wrote %s", path)
	}
	return err
}
