package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"nmroll/internal/view"
	"nmroll/inventory"
	"nmroll/rollout"
)

func driftCommand() *cobra.Command {
	var flags fleetFlags
	var format string
	command := &cobra.Command{
		Use:   "drift",
		Short: "Compare every node and client with the inventory; change nothing",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			write, err := driftWriter(format, flags.json)
			if err != nil {
				return err
			}
			fleet, err := flags.open(command.Context(), (*inventory.Inventory).PinJars)
			if err != nil {
				return err
			}
			defer func() { _ = fleet.Dialer.Close() }()
			var clients []rollout.Client
			var reading sync.WaitGroup
			if flags.limit == nil {
				reading.Go(func() { clients = fleet.ClientDrift(command.Context()) })
			}
			nodes := fleet.Drift(command.Context())
			reading.Wait()
			if err := write(os.Stdout, nodes, clients); err != nil {
				return err
			}
			return driftExit(nodes, clients)
		},
	}
	flags.bind(command)
	command.Flags().StringVar(&format, "format", "text", "text, or prometheus for node_exporter's textfile collector")
	command.MarkFlagsMutuallyExclusive("format", "json")
	return command
}

func driftWriter(format string, asJSON bool) (func(io.Writer, []rollout.Node, []rollout.Client) error, error) {
	switch {
	case asJSON:
		return view.DriftJSON, nil
	case strings.EqualFold(format, "text"):
		return view.Drift, nil
	case strings.EqualFold(format, "prometheus"):
		return view.DriftPrometheus, nil
	}
	return nil, fmt.Errorf("--format is text or prometheus, not %q; for JSON, pass --json", format)
}

func driftExit(nodes []rollout.Node, clients []rollout.Client) error {
	switch {
	case !slices.ContainsFunc(nodes, func(n rollout.Node) bool { return n.Status != rollout.Unreachable }):
		return exitNothingChanged
	case slices.ContainsFunc(nodes, func(n rollout.Node) bool { return n.Status != rollout.InSync && !n.LeftOut }),
		slices.ContainsFunc(clients, func(c rollout.Client) bool { return c.Status != rollout.InSync }):
		return exitFound
	}
	return nil
}
