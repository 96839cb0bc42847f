package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"nmroll/internal/view"
	"nmroll/rollout"
)

func historyCommand() *cobra.Command {
	var flags fleetFlags
	command := &cobra.Command{
		Use:   "history [RUN]",
		Short: "List the runs that the nodes have records of, or show one node by node",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			fleet, err := flags.open(command.Context(), nil)
			if err != nil {
				return err
			}
			defer func() { _ = fleet.Dialer.Close() }()
			history, write := fleet.History(command.Context()), view.History
			noneRead := len(history.Unread) == len(fleet.Inventory.Nodes)
			if len(args) > 0 && !noneRead {
				run, err := namedRun(history, args[0])
				if err != nil {
					return err
				}
				history.Runs, write = []rollout.PastRun{run}, view.Run
			}
			if flags.json {
				write = view.HistoryJSON
			}
			if err := write(os.Stdout, history); err != nil || !noneRead {
				return err
			}
			return exitNothingChanged
		},
	}
	flags.bind(command)
	return command
}

func namedRun(history rollout.History, id string) (rollout.PastRun, error) {
	if run, found := history.Run(strings.ToLower(strings.TrimSpace(id))); found {
		return run, nil
	}
	return rollout.PastRun{}, fmt.Errorf("the nodes that could be read have no record of a run %q; `nmroll history` lists them", id)
}
