package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nmroll/checks"
	"nmroll/internal/view"
	"nmroll/inventory"
	"nmroll/rollout"
)

func planCommand() *cobra.Command {
	var flags fleetFlags
	var format string
	command := &cobra.Command{
		Use:   "plan",
		Short: "Show the diffs, the waves and what each restart would cost; change nothing",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			snippet := strings.EqualFold(format, "snippet")
			if !snippet && !strings.EqualFold(format, "text") {
				return fmt.Errorf("--format is text or snippet, not %q; for JSON, pass --json", format)
			}
			fleet, err := flags.open(command.Context(), (*inventory.Inventory).FindJars)
			if err != nil {
				return err
			}
			defer func() { _ = fleet.Dialer.Close() }()
			plan := fleet.Plan(command.Context())
			if snippet {
				return showSnippets(plan)
			}
			fleet.WarnOfClients(command.Context(), plan)
			return showPlan(plan, flags.json)
		},
	}
	flags.bind(command)
	flags.bindRestarts(command)
	command.Flags().StringVar(&format, "format", "text", "text, or snippet for what to add to the templates of Puppet and the like")
	command.MarkFlagsMutuallyExclusive("format", "json")
	return command
}

// showPlan writes the plan as a command's result.
func showPlan(plan rollout.Plan, asJSON bool) error {
	write := view.Plan
	if asJSON {
		write = view.PlanJSON
	}
	if err := write(os.Stdout, plan); err != nil {
		return err
	}
	if len(plan.Obstacles()) > 0 {
		return exitNothingChanged
	}
	return nil
}

// showSnippets fails only for a node whose snippet may be missing or wrong.
func showSnippets(plan rollout.Plan) error {
	unknown := slices.DeleteFunc(plan.Obstacles(), func(n rollout.Node) bool {
		return len(n.Snippets) > 0 && !slices.ContainsFunc(n.Findings, func(f checks.Finding) bool { return f.Check != checks.CheckManaged })
	})
	if err := view.Snippets(os.Stdout, plan.Nodes); err != nil || len(unknown) == 0 {
		return err
	}
	return cmp.Or(view.Drift(os.Stderr, unknown, nil), error(exitNothingChanged))
}
