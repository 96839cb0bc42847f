package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nmroll/internal/sparkconf"
	"nmroll/internal/sparkprofile"
	"nmroll/internal/view"
	"nmroll/inventory"
)

type confFlags struct {
	deliveryFlags
	given sparkprofile.Options
	queue queueFlags
	pools bool
}

func sparkConfCommand() *cobra.Command {
	var f confFlags
	command := &cobra.Command{
		Use:   "conf",
		Short: "Print settings for spark-defaults.conf, each with its reason, or write them",
		Example: `  nmroll spark conf --profile batch --max-executors 40
  nmroll spark conf --profile interactive --via tracking --spark-version 3.3
  nmroll spark conf --rm http://rm1:8088 --queue etl --executor-cores 4 --executor-memory 16g
  nmroll spark conf --profile read --write /opt/spark/conf/spark-defaults.conf
  nmroll spark conf --push -i nmroll.yaml
  nmroll spark conf --pools > fairscheduler.xml`,
		Args:    cobra.NoArgs,
		PreRunE: refuseEmptyFlags,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags, o := command.Flags(), &f.given
	flags.SortFlags = false
	flags.StringVar(&o.Profile, "profile", "", "the workload's `KIND`: batch (the default), interactive, read, streaming or fixed")
	flags.StringVar(&o.Via, "via", "", "`WHAT` keeps shuffle files: ess (the default), tracking, decommission or celeborn")
	flags.StringVar(&o.Release, "spark-version", "", "the `VERSION` of Spark that will read them (default "+sparkconf.DefaultRelease+")")
	flags.StringVar(&o.Min, "min-executors", "", "keep at least `N` executors")
	flags.StringVar(&o.Initial, "initial-executors", "", "start with `N`")
	flags.StringVar(&o.Max, "max-executors", "", "hold at most `N`")
	flags.StringVar(&o.Executors, "num-executors", "", "hold `N` throughout, with the streaming and fixed profiles")
	flags.StringVar(&o.Cores, "executor-cores", "", "give each `N` cores")
	flags.StringVar(&o.Memory, "executor-memory", "", "give each a heap of `SIZE`, such as 8g")
	flags.StringVar(&o.Overhead, "memory-overhead", "", "and `SIZE` beside the heap (default: a tenth of it, at least 384m)")
	flags.StringVar(&o.Backlog, "backlog-timeout", "", "ask for more once tasks have waited for `TIME`, such as 5s")
	flags.StringVar(&o.Idle, "idle-timeout", "", "give back one that has idled for `TIME`")
	flags.StringVar(&o.CachedIdle, "cached-idle-timeout", "", "give back one with cached blocks after `TIME`")
	flags.StringVar(&o.Service, "service", "", "the shuffle service's `NAME` (default spark_shuffle)")
	flags.StringVar(&o.Port, "port", "", "its `PORT` (default 7337)")
	flags.DurationVar(&o.MaxOutage, "max-outage", 0, "the `TIME` in rollout.max_outage, which fetches must outlast (default "+sparkprofile.DefaultMaxOutage.String()+")")
	flags.StringVar(&o.CelebornMasters, "celeborn-masters", "", "Celeborn's masters, as `HOST[:PORT]`, or a comma list of those")
	f.queue.bind(command)
	flags.BoolVar(&f.pools, "pools", false, "print a fairscheduler.xml in place of the settings")
	flags.BoolVar(&f.json, "json", false, "write one JSON document to standard output")
	f.bind(command)
	command.MarkFlagsMutuallyExclusive("pools", "rm")
	return command
}

// refuseEmptyFlags keeps an unset variable in a script from meaning the default.
func refuseEmptyFlags(command *cobra.Command, _ []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if strings.Trim(flag.Value.String(), `[] "`) == "" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func (f *confFlags) run(command *cobra.Command) error {
	options, err := f.options(command.Context())
	if err != nil {
		return err
	}
	if f.push {
		return f.pushToClients(command.Context(), options)
	}
	fragment, err := f.fragment(command, options)
	switch {
	case err != nil:
		return err
	case f.write != "":
		return writeFragment(f.write, fragment, f.json)
	case f.pools && f.json:
		return view.PoolsJSON(os.Stdout, sparkprofile.Pools())
	case f.pools:
		return view.Pools(os.Stdout, sparkprofile.Pools())
	case f.json:
		return view.FragmentJSON(os.Stdout, fragment)
	}
	return view.Fragment(os.Stdout, fragment)
}

func (f *confFlags) options(ctx context.Context) (options sparkprofile.Options, err error) {
	if options = f.given; options.Service != "" {
		if options.Service, err = inventory.ServiceName(options.Service); err != nil {
			return options, fmt.Errorf("--service: %w", err)
		}
	}
	options.QueueNamed = f.queue.name != ""
	options.Queue, err = f.queue.measure(ctx, &f.fleetFlags)
	return options, err
}
