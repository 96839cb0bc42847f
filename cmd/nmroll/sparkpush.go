package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nmroll/internal/sparkconf"
	"nmroll/internal/sparkprofile"
	"nmroll/internal/view"
	"nmroll/inventory"
	"nmroll/rollout"
)

// deliveryFlags are those with which `spark conf` does more than print.
type deliveryFlags struct {
	runFlags
	write string
	push  bool
}

func (f *deliveryFlags) bind(command *cobra.Command) {
	command.Flags().StringVar(&f.write, "write", "", "put the settings into `FILE`, and change nothing else in it")
	command.Flags().BoolVar(&f.push, "push", false, "show the diffs, ask, and put the settings into the files of the inventory's clients")
	f.bindYes(command)
	f.bindReach(command)
	command.MarkFlagsMutuallyExclusive("write", "push", "pools")
}

// fragment has the fleet's service and port, if an inventory is named.
func (f *deliveryFlags) fragment(command *cobra.Command, options sparkprofile.Options) (sparkprofile.Fragment, error) {
	if f.limit != nil {
		return sparkprofile.Fragment{}, errors.New("--limit picks the clients of --push; add that, or leave it out")
	}
	if command.Flags().Changed("inventory") {
		inv, err := inventory.Load(f.inventory)
		if err == nil {
			options, err = fitted(options, inv, inventory.Client{})
		}
		if err != nil {
			return sparkprofile.Fragment{}, err
		}
	}
	return options.Fragment()
}

// fitted gives the options the client's profile and service, and the fleet's port and outage.
func fitted(options sparkprofile.Options, inv *inventory.Inventory, client inventory.Client) (sparkprofile.Options, error) {
	options.Profile = cmp.Or(client.Profile, options.Profile)
	if fragment, err := options.Fragment(); err != nil || fragment.Via != sparkconf.ByService {
		return options, err
	}
	if options.Port != "" {
		return options, errors.New("the port is the inventory's `shuffle.port`; leave --port out")
	}
	options.Service = cmp.Or(client.Service, options.Service, inv.DefaultService())
	port, err := inv.PortOf(options.Service)
	if err != nil {
		return options, fmt.Errorf("%w; name another service, or use --via tracking", err)
	}
	options.Port, options.MaxOutage = strconv.Itoa(port), cmp.Or(options.MaxOutage, min(inv.Rollout.MaxOutage, time.Hour))
	return options, nil
}

func (f *deliveryFlags) pushToClients(ctx context.Context, options sparkprofile.Options) error {
	// --limit picks clients. Every node has to serve, whichever they are.
	whole := f.fleetFlags
	whole.limit = nil
	fleet, err := whole.open(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = fleet.Dialer.Close() }()
	fragments, services, err := f.wanted(fleet.Inventory, options)
	if err != nil {
		return err
	}
	if !f.yes && !hasTerminal() {
		return errors.New("there is no terminal on which to confirm; pass --yes")
	}
	plan := fleet.PlanPush(ctx, fragments, services)
	for i, client := range fleet.Inventory.Clients {
		plan.Clients[i].Notes = append(plan.Clients[i].Notes, beatenFlags(options, client)...)
	}
	if plan.Refused() || plan.Count(rollout.Drifted) == 0 {
		return showPush(plan, f.json)
	}
	if err := view.PushPlan(previewFile(f.json), plan); err != nil {
		return err
	}
	if !f.yes {
		if !confirmed(ctx) {
			return errNotConfirmed
		}
		// The question may have stood for hours.
		if plan = fleet.RecheckPush(ctx, plan); plan.Refused() {
			return showPush(plan, f.json)
		}
	}
	return showPushed(fleet.Push(interruptible(ctx), plan), f.json)
}

// wanted is each client's settings, and the port of each service that they ask for.
func (f *deliveryFlags) wanted(inv *inventory.Inventory, given sparkprofile.Options) (map[inventory.Client]sparkprofile.Fragment, map[string]int, error) {
	if len(inv.Clients) == 0 {
		return nil, nil, fmt.Errorf("%s has no clients; add them, as clients: [{hosts: [edge1], conf: /opt/spark/conf/spark-defaults.conf}]", inv.Path)
	}
	if err := cmp.Or(f.checkLimit(), inv.LimitClients(strings.Join(f.limit, ","))); err != nil {
		return nil, nil, err
	}
	fragments, services := map[inventory.Client]sparkprofile.Fragment{}, map[string]int{}
	for _, client := range inv.Clients {
		options, err := fitted(given, inv, client)
		if err == nil {
			fragments[client], err = options.Fragment()
		}
		if err != nil {
			return nil, nil, fmt.Errorf("for the client %s: %w", client.Host, err)
		}
		if options.Port != "" {
			services[options.Service], _ = inv.PortOf(options.Service) // fitted has it
		}
	}
	return fragments, services, nil
}

func beatenFlags(given sparkprofile.Options, client inventory.Client) (notes []string) {
	for _, pair := range [][3]string{{"profile", given.Profile, client.Profile}, {"service", given.Service, client.Service}} {
		if key, flag, own := pair[0], pair[1], pair[2]; flag != "" && own != "" && !strings.EqualFold(flag, own) {
			notes = append(notes, fmt.Sprintf("its %s in the inventory is %s, which beats --%[1]s", key, own))
		}
	}
	return notes
}

// showPush writes the plan as the command's result.
func showPush(plan rollout.Push, asJSON bool) error {
	write := view.PushPlan
	if asJSON {
		write = view.PushJSON
	}
	if err := write(os.Stdout, plan); err != nil || !plan.Refused() {
		return err
	}
	return exitNothingChanged
}

func showPushed(report rollout.Push, asJSON bool) error {
	write := view.PushReport
	if asJSON {
		write = view.PushJSON
	}
	complainOfReport(write(os.Stdout, report))
	switch {
	case report.Count(rollout.NeedsAttention) > 0:
		return exitNeedsPerson
	case report.Count(rollout.Applied) == 0:
		return exitNothingChanged
	case report.Count(rollout.Skipped) > 0:
		return exitIncomplete
	}
	return nil
}
