package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/inventory"
)

// LatestRollout is the first run of the latest rollout. Runs of one inventory belong together until one of them
// ends the rollout. One that a rollback has since undone on every node no longer counts.
func (h History) LatestRollout() (first PastRun, found bool) {
	// undone has, for each host, how far back the rollbacks within the rollout have taken it.
	undone := map[string]time.Time{}
	for _, run := range slices.Backward(h.Runs) {
		switch {
		case !found:
			first, found = run, run.Command == commandApply
		case run.Command == commandRollback:
			for _, n := range run.Nodes {
				if earlier, known := undone[n.Host]; !n.void && (!known || run.Before.Before(earlier)) {
					undone[n.Host] = run.Before
				}
			}
		case run.Inventory != first.Inventory || h.endedBetween(run.Time, first.Time):
			return first, true
		case run.stands(undone):
			first = run
		}
	}
	return first, found
}

func (run PastRun) stands(undone map[string]time.Time) bool {
	return slices.ContainsFunc(run.Nodes, func(n PastNode) bool {
		before, rolledBack := undone[n.Host]
		return !n.void && (!rolledBack || before.After(run.Time))
	})
}

func (h History) endedBetween(from, until time.Time) bool {
	return slices.ContainsFunc(h.endings, func(ended time.Time) bool { return !ended.Before(from) && ended.Before(until) })
}

// PlanRollback works out the restarts that return every node to how it was before the run that choose picks.
// Unless the operator named the run, a node that an earlier rollback took further back stays there.
//
// Only all the nodes' records tell that run. So each node is planned for a guess, and looked at again if that has misled it.
func (f *Fleet) PlanRollback(ctx context.Context, choose func(History) (PastRun, error), named bool) (Plan, error) {
	var known archive
	var guesses guesses
	survey := &survey{Fleet: f}
	nodes := survey.observe(ctx, f.Inventory.Nodes, func(ctx context.Context, session *checks.Session, o *checks.Observation, n *Node) error {
		known.Store(n.Host, holdingOf(o))
		own, _ := choose(known.history(n.spec))
		return f.planPast(ctx, session, o, n, guesses.next(n.Host, own.Run), named)
	})
	for i, n := range nodes {
		if n.Status == Unreachable {
			known.LoadOrStore(n.Host, holding{unread: &nodes[i]})
		}
	}
	// Which rollout is the latest does not depend on --limit.
	history := f.readHistory(ctx, f.Inventory.All(), &known)
	if len(history.Unread) == len(f.Inventory.All()) {
		return Plan{Nodes: history.Unread}, nil
	}
	before, err := choose(history)
	if err != nil {
		return Plan{}, err
	}
	var misled []int
	var specs []inventory.Spec
	for i, n := range nodes {
		if guesses.misled(n, before.Run) {
			misled, specs = append(misled, i), append(specs, n.spec)
		}
	}
	for i, n := range survey.observe(ctx, specs, func(ctx context.Context, session *checks.Session, o *checks.Observation, n *Node) error {
		return f.planPast(ctx, session, o, n, before.Run, named)
	}) {
		nodes[misled[i]] = n
	}
	survey.conclude(ctx, nodes)
	plan := f.plan(nodes, nil)
	plan.Before = &before.Run
	return plan, nil
}

// guesses are the runs that the nodes were planned for.
type guesses struct {
	mutex  sync.Mutex
	newest node.Run
	byHost map[string]node.Run
}

// endOfTime is the guess until there is one: no node has anything to undo.
var endOfTime = node.Run{Time: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

// next takes the run that a node's own records point to, if any, and gives the newest of those so far.
func (g *guesses) next(host string, own node.Run) node.Run {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.byHost == nil {
		g.byHost, g.newest = map[string]node.Run{}, endOfTime
	}
	if own.ID != "" && (g.newest.ID == "" || own.Time.After(g.newest.Time)) {
		g.newest = own
	}
	g.byHost[host] = g.newest
	return g.newest
}

// misled is false for a node that has no record as late as either run, as its plan is the same for both.
func (g *guesses) misled(n Node, before node.Run) bool {
	guess, planned := g.byHost[n.Host]
	return planned && guess.ID != before.ID && !(n.newest.Before(guess.Time) && n.newest.Before(before.Time))
}

func (f *Fleet) planPast(ctx context.Context, session *checks.Session, o *checks.Observation, n *Node, before node.Run, named bool) error {
	if records := o.History.Of(o.Machine.Name); !named && wentFurtherBack(records, before) {
		return f.planNode(ctx, session, o, &checks.Goal{}, n, true)
	}
	goal, err := session.Past(ctx, o, before)
	if err != nil {
		return err
	}
	n.Notes = o.RestartNotes(goal)
	if record := o.History.Records[before.ID]; record != nil && !record.IsOf(o.Machine.Name) {
		n.Notes = append(n.Notes, "its record of that run is ignored, as it was made on a machine named "+record.Machine)
	}
	return f.planNode(ctx, session, o, goal, n, true)
}

func wentFurtherBack(records []*node.Record, than node.Run) bool {
	for _, record := range slices.Backward(records) {
		if !record.Journal.Void() {
			return record.Run.Command == commandRollback && record.Run.Before.Before(than.Time)
		}
	}
	return false
}
