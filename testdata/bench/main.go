// Command bench is behind `make bench`. It times nmroll beside its peers on the lab's real daemons, checks every answer, and
// prints the ratios against their targets. A missed target is reported; only a wrong answer is a failure. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"nmroll/testdata/lab"
)

var (
	fleetSize   = flag.Int("nodes", 40, "NodeManagers for drift, link, upload and odd")
	rolloutSize = flag.Int("rollout-nodes", 9, "NodeManagers for rollout and rollout2")
	rounds      = flag.Int("rounds", 5, "runs of whatever is fast; the median counts")
	rollouts    = flag.Int("rollouts", 1, "runs of each rollout, on a new cluster each time")
	slowPeers   = flag.Bool("ansible", true, "run Ansible and Mitogen, which take most of the time")
)

type part struct {
	name, title string
	// One of these is set. Parts onFleet share one cluster that is in sync.
	alone   func(context.Context) error
	onFleet func(context.Context, *fleet) error
}

var parts = []part{
	{name: "start", title: "Starting the program", alone: startUp},
	{name: "timeline", title: "Reading a large event log", alone: timeline},
	{name: "drift", title: "Looking at a fleet that is in sync", onFleet: drift},
	{name: "link", title: "Drift over a 50 ms round trip", onFleet: roundTrips},
	{name: "upload", title: "Uploading the jar over a 50 ms round trip", onFleet: upload},
	{name: "odd", title: "Other fleets", onFleet: oddFleets},
	{name: "rollout", title: "A whole rollout, Hadoop 3", alone: hadoop3.rollout},
	{name: "outage", title: "The shuffle port closed, Hadoop 3", alone: hadoop3.outage},
	{name: "rollout2", title: "A whole rollout, Hadoop 2", alone: hadoop2.rollout},
	{name: "outage2", title: "The shuffle port closed, Hadoop 2", alone: hadoop2.outage},
}

func main() {
	flag.Parse()
	if err := bench(context.Background(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if lab.Outside() {
		if err != nil {
			return err
		}
		if err := installPeers(); err != nil {
			return err
		}
	}
	if err := errors.Join(lab.EnterWithHadoop2(), build(ctx)); err != nil {
		return err
	}
	describeMachine()
	var shared *fleet
	var failed []string
	for _, p := range chosen {
		began := time.Now()
		fmt.Printf("\n%s: %s\n", p.name, p.title)
		if shared, err = p.run(ctx, shared); err != nil {
			fmt.Printf("  FAILED: %v\n", err)
			failed = append(failed, p.name)
		}
		fmt.Printf("  (%.0f s; load average %s)\n", time.Since(began).Seconds(), loadAverage())
	}
	summarize()
	if len(failed) > 0 {
		return fmt.Errorf("these parts failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

// run starts or closes the shared fleet as the part needs, and returns it for the next.
func (p part) run(ctx context.Context, shared *fleet) (_ *fleet, err error) {
	if p.alone != nil {
		if shared != nil {
			err = shared.Close()
		}
		return nil, errors.Join(err, p.alone(ctx))
	}
	if shared == nil {
		if shared, err = startInSync(ctx, *fleetSize); err != nil {
			return nil, err
		}
	}
	return shared, p.onFleet(ctx, shared)
}

func choose(names []string) ([]part, error) {
	var known []string
	for _, p := range parts {
		known = append(known, p.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no part %q; the parts are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return len(names) > 0 && !slices.Contains(names, p.name) }), nil
}
