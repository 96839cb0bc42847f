package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"

	"github.com/spf13/cobra"

	"nmroll/internal/view"
	"nmroll/inventory"
	"nmroll/rollout"
)

var errNotConfirmed = errors.New("not confirmed, so nothing was changed")

// runFlags are those of the commands that restart nodes.
type runFlags struct {
	fleetFlags
	yes bool
}

func (f *runFlags) bind(command *cobra.Command) {
	f.fleetFlags.bind(command)
	f.bindRestarts(command)
	f.bindYes(command)
}

func (f *runFlags) bindYes(command *cobra.Command) {
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
}

// run plans, shows the plan, asks, and carries it out.
func (f *runFlags) run(ctx context.Context, jars func(*inventory.Inventory) error, plan func(*rollout.Fleet) (rollout.Plan, error)) error {
	fleet, err := f.open(ctx, jars)
	if err != nil {
		return err
	}
	defer func() { _ = fleet.Dialer.Close() }()
	if !f.yes && !hasTerminal() {
		return errNoTerminal
	}
	planned, err := plan(fleet)
	if err != nil {
		return err
	}
	fleet.WarnOfClients(ctx, planned)
	return carryOut(ctx, fleet, planned, f.json, f.yes)
}

func applyCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "apply",
		Short: "Show the plan, ask, and roll it out in verified waves",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return flags.run(ctx, (*inventory.Inventory).FindJars, func(fleet *rollout.Fleet) (rollout.Plan, error) { return fleet.Plan(ctx), nil })
		},
	}
	flags.bind(command)
	return command
}

func carryOut(ctx context.Context, fleet *rollout.Fleet, plan rollout.Plan, asJSON, yes bool) error {
	if len(plan.Obstacles()) > 0 {
		return showPlan(plan, asJSON)
	}
	if len(plan.Waves)+len(plan.Placing()) == 0 {
		// With nothing to restart, a run may still clear leftovers, or be the one that ends a rollout.
		report := fleet.Apply(interruptible(ctx), plan, whoRuns())
		if !report.Complete {
			return showReport(plan, report, asJSON)
		}
		plan.Nodes = report.Nodes
		return showPlan(plan, asJSON)
	}
	if err := view.Plan(previewFile(asJSON), plan); err != nil {
		return err
	}
	if !yes && !confirmed(ctx) {
		return errNotConfirmed
	}
	return showReport(plan, fleet.Apply(interruptible(ctx), plan, whoRuns()), asJSON)
}

// previewFile is where a plan goes before the question. With --json, standard output is the report's alone.
func previewFile(asJSON bool) *os.File {
	if asJSON {
		return os.Stderr
	}
	return os.Stdout
}

func showReport(plan rollout.Plan, report rollout.Report, asJSON bool) error {
	var err error
	if asJSON {
		err = view.ReportJSON(os.Stdout, report)
	} else {
		err = view.Report(os.Stdout, plan, report)
	}
	complainOfReport(err)
	return exitOf(report)
}

// complainOfReport leaves the exit code to the run: 1 would say that nothing was changed.
func complainOfReport(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "nmroll: writing the report:", err)
	}
}

func exitOf(report rollout.Report) error {
	switch {
	case !report.Staged:
		return exitNothingChanged
	case slices.ContainsFunc(report.Nodes, func(n rollout.Node) bool { return n.Status == rollout.NeedsAttention }):
		return exitNeedsPerson
	case !report.Complete:
		return exitIncomplete
	}
	return nil
}

func whoRuns() string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	machine, _ := os.Hostname()
	return name + "@" + machine
}
