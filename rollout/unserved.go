package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"nmroll/checks"
	"nmroll/internal/node"
)

// unserved are the RUNNING nodes of the cluster that were not seen to serve every service at its port.
// Where the cluster's list cannot be had, they are the nodes that could have given it.
// It also gives each form in which a service was seen.
func (f *Fleet) unserved(ctx context.Context, services map[string]int) (_ []Node, served []node.Shuffle) {
	if len(services) == 0 {
		return nil, nil
	}
	var roster roster
	var forms sync.Map
	nodes := f.look(ctx, f.Inventory.Nodes, func(ctx context.Context, session *checks.Session, n *Node) error {
		o, err := session.Observe(ctx, false)
		if n.machine = o.Machine.Name; err != nil {
			return err
		}
		n.row, n.endpoints = o.Row(), o.Endpoints
		roster.fetch(ctx, session, o.Endpoints, n)
		for _, name := range slices.Sorted(maps.Keys(services)) {
			if service, found := o.Serving(name); found && service.Port == services[name] {
				forms.Store(node.Shuffle{Name: name, Release: service.Release, Authenticate: service.Authenticate}, nil)
			} else {
				n.Findings = append(n.Findings, checks.Finding{
					Check: "service", Want: fmt.Sprintf("%s, answering on port %d", name, services[name]), Got: "none", Hint: "run `nmroll apply` first",
				})
			}
		}
		if n.row.ID == "" {
			n.Findings = append(n.Findings, o.Health()...)
		}
		return nil
	})
	for form := range forms.Range {
		served = append(served, form.(node.Shuffle))
	}
	return roster.unserved(nodes), served
}

// unserved takes a node that has no findings to serve. Only one that said which row is its own can vouch for that row.
func (r *roster) unserved(nodes []Node) (unserved []Node) {
	strangers := map[string]bool{}
	for _, row := range r.rows {
		if row.State == "RUNNING" {
			strangers[row.Host] = true
		}
	}
	running := maps.Clone(strangers)
	for i, rows := range r.rowsOf(nodes) {
		n, counts := nodes[i], len(running) == 0
		for _, row := range rows {
			counts = counts || running[row.Host]
			delete(strangers, row.Host)
		}
		if _, listed := r.asked.Load(n.endpoints.Cluster()); n.unlisted != nil && !listed {
			counts, n.Findings = true, []checks.Finding{{Check: "resourcemanager", Want: "its list of nodes", Got: n.unlisted.Error()}}
		} else if counts && len(n.Findings) == 0 && !running[n.row.Host] {
			n.Findings = []checks.Finding{{Check: "health", Want: "a NodeManager that is RUNNING at the ResourceManager", Got: "none"}}
		}
		if counts && len(n.Findings) > 0 {
			if n.Status != Unreachable {
				n.Status = Blocked
			}
			unserved = append(unserved, n)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(strangers)) {
		unserved = append(unserved, Node{Host: host, Status: Blocked, Findings: []checks.Finding{{
			Check: "inventory", Want: "to see every RUNNING node serve", Got: "one that no reachable host of the inventory stands for",
			Hint: "add it to `hosts` and apply, or make it reachable; `nmroll drift` shows which",
		}}})
	}
	return unserved
}
