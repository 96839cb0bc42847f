package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"nmroll/checks"
	"nmroll/internal/remote"
	"nmroll/internal/yarnapi"
	"nmroll/inventory"
)

// queueFlags name the queue that bounds the executors.
type queueFlags struct {
	rmFlags
	name string
}

func (f *queueFlags) bind(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.resourceManagers, "rm", nil, "hold at most half of a queue of the ResourceManager at `URL`; repeat it for a standby")
	command.Flags().StringVar(&f.name, "queue", "", "that queue's `NAME` or path (default: default)")
	f.bindAccess(command, "the ResourceManagers' hosts, if their web port is closed,")
}

// measure gives nil without --rm.
func (f *queueFlags) measure(ctx context.Context, ssh *fleetFlags) (*yarnapi.Queue, error) {
	if f.resourceManagers == nil {
		if cmp.Or(f.name, f.user, f.jump, f.keytab, f.principal, f.caFile) != "" {
			return nil, errors.New("--queue, --user, --jump, --keytab, --principal and --ca-file are for asking a ResourceManager; add --rm URL")
		}
		return nil, nil
	}
	draft := inventory.NewDraft(defaultInventory)
	if err := f.setOptions(draft); err != nil {
		return nil, err
	}
	options, err := ssh.sshOptions(ctx)
	if err != nil {
		return nil, err
	}
	dialer := remote.NewDialer(options)
	defer func() { _ = dialer.Close() }()
	scheduler, err := checks.Scheduler(ctx, dialer, draft.Cluster())
	if err != nil {
		return nil, inFlags(err)
	}
	queue, err := scheduler.Queue(cmp.Or(strings.TrimSpace(f.name), "default"))
	if err != nil {
		return nil, fmt.Errorf("--queue: %w", err)
	}
	return &queue, nil
}
