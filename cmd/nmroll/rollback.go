package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"nmroll/rollout"
)

func rollbackCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "rollback [RUN]",
		Short: "Return nodes to how they were before RUN, or before the latest rollout",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return flags.run(ctx, nil, func(fleet *rollout.Fleet) (rollout.Plan, error) { return planRollback(ctx, fleet, args) })
		},
	}
	flags.bind(command)
	return command
}

func planRollback(ctx context.Context, fleet *rollout.Fleet, args []string) (rollout.Plan, error) {
	named := len(args) > 0
	return fleet.PlanRollback(ctx, func(history rollout.History) (rollout.PastRun, error) {
		if named {
			return namedRun(history, args[0])
		}
		return latestRollout(history, fleet.Inventory.FromRM)
	}, named)
}

// latestRollout does not guess: the latest rollout may have reached only a node that it left down, and the one before it was good.
func latestRollout(history rollout.History, fromRM bool) (rollout.PastRun, error) {
	run, found := history.LatestRollout()
	var doubt string
	if fromRM {
		doubt = "`from: rm` leaves out nodes that are down"
	}
	if unread := history.Unread; len(unread) > 0 {
		doubt = fmt.Sprintf("%d of the nodes could not be read (%s: %s)", len(unread), unread[0].Host, unread[0].Findings[0].Got)
	}
	switch {
	case doubt != "" && found:
		return run, fmt.Errorf("the latest rollout cannot be told, as %s\non the other nodes it began with run %s, by %s; to undo that: nmroll rollback %[2]s", doubt, run.ID, run.Operator)
	case doubt != "":
		return run, fmt.Errorf("%s, and the others have no record of a rollout", doubt)
	case !found:
		return run, errors.New("these nodes have no record of a rollout; to take off a service that was set up by hand, use `shuffle.state: absent`")
	}
	return run, nil
}
