// Package rollout plans a run over the fleet, and carries it out in waves.
package rollout

import (
	"context"
	"slices"
	"time"

	"nmroll/checks"
	"nmroll/internal/hadoop"
	"nmroll/internal/intern"
	"nmroll/internal/node"
	"nmroll/internal/remote"
	"nmroll/inventory"
)

// Fleet is the nodes of an inventory, and the way to them.
type Fleet struct {
	Inventory *inventory.Inventory
	Dialer    *remote.Dialer
	// Allowed is the most that a restart may cost running applications.
	Allowed checks.Loss
	// StartStopped lets a run start a NodeManager that it finds stopped.
	StartStopped bool
	// Emit is called from many goroutines.
	Emit func(Event)
	// Verify runs the inventory's verify_command, if it has one. stage is "canary" or "end".
	Verify func(ctx context.Context, run, stage string, changed []string) error

	// parts and texts hold once what the nodes have in common.
	parts intern.Pool
	texts intern.Texts
}

// Status is where a node stands.
type Status string

// The statuses, as JSON output has them.
const (
	InSync         Status = "in_sync"
	Drifted        Status = "drifted"
	Blocked        Status = "blocked"
	Unreachable    Status = "unreachable"
	Applied        Status = "applied"
	RolledBack     Status = "rolled_back"
	Skipped        Status = "skipped"
	NeedsAttention Status = "needs_attention"
)

// Node is what a plan, or a run, says of one host.
type Node struct {
	Host     string
	Status   Status
	Findings []checks.Finding
	Notes    []string
	// Vitals is nil unless `drift` found a running NodeManager.
	Vitals *checks.Vitals
	// Step is nil unless there is something to do.
	Step *Step
	// Snippets are the edits that Hadoop's files need. Awaits says that they are up to the tool that owns those.
	Snippets []hadoop.Snippet
	Awaits   bool
	// Outage is how long its shuffle port was closed; it is zero unless the node was restarted.
	Outage time.Duration
	// LeftOut says that the run goes on without it: it is decommissioned, or down as `max_down` allows.
	LeftOut bool

	seen
	down, holdsFiles bool
	// leftovers says that the run could not clear all that it should have.
	leftovers bool
}

// Step is the changes to one node and, unless they concern no running process, a restart and the state to verify after it.
type Step struct {
	Cost checks.Cost
	// Drains says that the cost is more than is allowed, so that the restart waits for the node's work to end.
	Drains bool

	// unwell says that the node was UNHEALTHY before a rollback, which need not cure that.
	unwell      bool
	transaction node.Transaction
	// texts are the bytes before and after each change, which the transaction goes without.
	texts   [][2]*intern.Text
	process node.Process
	// kind is the same for nodes of which one can be the other's canary.
	kind string
}

// Restarts reports whether there is a step, and it has a restart.
func (s *Step) Restarts() bool { return s != nil && !s.transaction.NoRestart }

// Changes are the step's files, in the order of writing.
func (s *Step) Changes() []node.Change {
	changes := slices.Clone(s.transaction.Changes)
	for i, text := range s.texts {
		changes[i].Before, changes[i].After = text[0].Bytes(), text[1].Bytes()
	}
	return changes
}

// Plan is what a run would do. Making one changes nothing.
type Plan struct {
	// Nodes are in the inventory's order.
	Nodes []Node
	// Waves hold indexes into Nodes.
	Waves [][]int
	// Strangers are the hosts that run a NodeManager of the cluster and are not in the inventory.
	Strangers []string
	// Before is the run that a rollback goes back before; it is nil for a rollout.
	Before *node.Run
	// DrainTimeout is the longest that a step waits for its node's work to end.
	DrainTimeout time.Duration
}

// Plan looks at every node, and works out the restarts that would bring the fleet in line with the inventory.
func (f *Fleet) Plan(ctx context.Context) Plan {
	survey := &survey{Fleet: f}
	return f.plan(survey.run(ctx, func(ctx context.Context, session *checks.Session, o *checks.Observation, n *Node) error {
		goal := o.Goal()
		n.Notes = append(o.Notes(goal), o.RestartNotes(goal)...)
		return f.planNode(ctx, session, o, goal, n, false)
	}))
}

func (f *Fleet) plan(nodes []Node, strangers []string) Plan {
	return Plan{Nodes: nodes, Waves: f.pace(nodes).waves(restartOrder(nodes), nil), Strangers: strangers, DrainTimeout: f.Inventory.Rollout.DrainTimeout}
}

// Drift compares every node with the inventory. A stranger is listed after them, as a node that has drifted.
func (f *Fleet) Drift(ctx context.Context) []Node {
	survey := &survey{Fleet: f, vitals: true}
	nodes, strangers := survey.run(ctx, func(_ context.Context, _ *checks.Session, o *checks.Observation, n *Node) error {
		defer f.shrink(n)
		goal := o.Goal()
		n.Status, n.Notes, n.down = InSync, o.Notes(goal), !o.Running() || o.Unwell()
		if n.Vitals = o.Vitals(); n.Vitals != nil {
			n.Notes = append(n.Notes, n.Vitals.Notes...)
		}
		if n.Findings = slices.Concat(goal.Drift(), o.Health(), o.Leftovers()); len(n.Findings) > 0 {
			n.Status = Drifted
		}
		return nil
	})
	for i, n := range nodes {
		if n.Status == Blocked {
			nodes[i].Status = Drifted
		}
	}
	for _, host := range strangers {
		nodes = append(nodes, Node{Host: host, Status: Drifted, Findings: []checks.Finding{{
			Check: "inventory", Want: "every RUNNING node in the inventory", Got: "one that is not",
			Hint: "add it to `hosts`: executors cannot start on a node without the service",
		}}})
	}
	return nodes
}

// Obstacles are the nodes that keep the plan from being applied.
func (p Plan) Obstacles() []Node {
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n Node) bool { return n.LeftOut || n.Status == InSync || n.Status == Drifted })
}

// planNode makes the step that takes a node to its goal, if it needs one. back says that it is a rollback.
func (f *Fleet) planNode(ctx context.Context, session *checks.Session, o *checks.Observation, goal *checks.Goal, n *Node, back bool) error {
	defer f.shrink(n)
	if n.Findings = goal.Findings; len(n.Findings) == 0 {
		if n.Status, n.Findings = InSync, o.Leftovers(); len(n.Findings) > 0 {
			n.Status = Drifted
		}
		for _, trouble := range o.Health() {
			n.Notes = append(n.Notes, trouble.Error())
		}
		return nil
	}
	if n.Snippets = goal.Snippets; !o.Running() && !f.StartStopped {
		n.Findings, n.Notes = o.Leftovers(), nil
		return o.Stoppage()[0]
	}
	if n.Awaits = goal.Awaits; goal.NoRestart {
		return f.planPlacing(ctx, session, o, goal, n)
	}
	blockers, err := session.Preflight(ctx, o, goal)
	if err != nil {
		return err
	}
	n.Step = f.step(o, goal)
	n.Step.Cost = session.Workload(ctx, o.Process, o.Endpoints).Cost(goal.Before, goal.After)
	n.Status, n.down = Drifted, o.Unwell()
	n.Findings, n.Step.Drains = slices.Concat(n.Findings, o.Leftovers()), n.Step.Cost.Loss > f.Allowed
	if n.Step.Cost.Unknown != "" {
		// No drain would tell when such a node is free.
		blockers = append(blockers, n.Step.Cost.Findings(f.Allowed)...)
	}
	if n.Step.unwell = back && o.Row().State == "UNHEALTHY"; n.Step.unwell {
		n.down, n.Notes = false, append(n.Notes, o.Health()[0].Error())
		blockers = slices.DeleteFunc(blockers, func(blocker checks.Finding) bool { return blocker == o.Health()[0] })
	}
	if len(blockers) > 0 {
		n.Status, n.Findings = Blocked, blockers
	}
	return nil
}

func (f *Fleet) step(o *checks.Observation, goal *checks.Goal) *Step {
	return &Step{
		process: o.Process, kind: o.Kind(goal),
		transaction: node.Transaction{
			Record: node.Record{Machine: o.Machine.Name, Changes: goal.Changes, Before: goal.Before, After: goal.After, Launch: o.Launch()},
			Store:  o.Store(), Found: o.History, Process: o.Process.ID, Guards: node.Unchanged(o.Guards()), Folder: goal.Folder, NoRestart: goal.NoRestart, OneWay: goal.OneWay,
			Headroom: o.Machine.Headroom, WebPort: o.Endpoints.WebPort, StartTimeout: f.Inventory.Rollout.StartTimeout,
		},
	}
}
