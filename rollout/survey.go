package rollout

import (
	"context"
	"slices"
	"sync"

	"nmroll/checks"
	"nmroll/inventory"
)

// survey looks at nodes in full, and then at the fleet as a whole.
type survey struct {
	*Fleet
	roster roster
	// vitals asks for the use of each heap too.
	vitals bool
}

// judge fills in a node from its observation. Its error counts as a visit's.
type judge func(context.Context, *checks.Session, *checks.Observation, *Node) error

// run surveys the inventory's nodes.
func (s *survey) run(ctx context.Context, judge judge) (nodes []Node, strangers []string) {
	nodes = s.observe(ctx, s.Inventory.Nodes, judge)
	if s.conclude(ctx, nodes); s.Inventory.Limited {
		return nodes, nil
	}
	return nodes, s.roster.strangers(nodes)
}

func (s *survey) observe(ctx context.Context, specs []inventory.Spec, judge judge) []Node {
	return s.look(ctx, specs, func(ctx context.Context, session *checks.Session, n *Node) error {
		o, err := session.Observe(ctx, s.vitals)
		if n.machine = o.Machine.Name; err != nil {
			return err
		}
		n.remember(o)
		// With --limit nobody is a stranger, so the list is worth its megabytes only for a node that cannot tell its own row.
		if n.row.ID != "" && !s.Inventory.Limited || !o.Running() {
			var fetching sync.WaitGroup
			defer fetching.Wait()
			fetching.Go(func() { s.roster.fetch(ctx, session, o.Endpoints, n) })
		}
		return judge(ctx, session, o, n)
	})
}

// conclude settles what no node can tell of itself.
func (s *survey) conclude(ctx context.Context, nodes []Node) {
	if s.Inventory.Limited && slices.ContainsFunc(nodes, func(n Node) bool { return n.row.ID == "" }) {
		s.roster.fetchAfter(ctx, s.Dialer, nodes)
	}
	s.roster.resolve(ctx, s.Dialer, nodes)
	s.roster.skipDecommissioned(nodes)
	if at := slices.IndexFunc(nodes, func(n Node) bool { return n.unlisted != nil }); at >= 0 && len(s.roster.rows) == 0 {
		nodes[at].Notes = append(nodes[at].Notes, "nodes that are decommissioned or not in the inventory cannot be told: "+nodes[at].unlisted.Error())
	}
	blockAliases(nodes)
	leaveOut(nodes, s.Inventory.MaxDown.Floor(len(nodes)))
}

// blockAliases keeps one NodeManager from being restarted once for each of its names.
func blockAliases(nodes []Node) {
	first := map[string]string{}
	for i, n := range nodes {
		if other, seen := first[n.identity]; seen && n.identity != "" && n.Step != nil {
			nodes[i].Status = Blocked
			nodes[i].Findings = []checks.Finding{{Check: "alias", Want: "each NodeManager once", Got: "the same one as " + other, Hint: "remove one of the two from the inventory"}}
		} else if !seen {
			first[n.identity] = n.Host
		}
	}
}

// leaveOut lets the run go on without the nodes that are down, if they are few enough and not all.
func leaveOut(nodes []Node, allowed int) {
	var down []int
	for i, n := range nodes {
		if n.down && !n.LeftOut {
			down = append(down, i)
		}
	}
	if len(down) > allowed || len(down) == len(nodes) {
		return
	}
	for _, i := range down {
		if nodes[i].LeftOut, nodes[i].Step = true, nil; nodes[i].Status != Unreachable {
			nodes[i].Status = Skipped
		}
	}
}
