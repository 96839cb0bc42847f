package rollout

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"nmroll/checks"
	"nmroll/internal/remote"
	"nmroll/internal/yarnapi"
)

const resolveTimeout = 20 * time.Second

// roster is every node that the fleet's ResourceManagers know, fetched once for each cluster.
type roster struct {
	asked sync.Map
	mutex sync.Mutex
	rows  []yarnapi.ClusterNode
	// known has the addresses and full names of hosts that could not say which row is theirs.
	known map[string][]string
}

func (r *roster) fetch(ctx context.Context, session *checks.Session, at checks.Endpoints, n *Node) {
	if _, asked := r.asked.LoadOrStore(at.Cluster(), true); asked {
		return
	}
	rows, err := session.Roster(ctx, at)
	if err != nil {
		r.asked.Delete(at.Cluster()) // the next node tries
		n.unlisted = err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.rows = append(r.rows, rows...)
}

// fetchAfter asks, for each cluster, the first node that its ResourceManager knew.
func (r *roster) fetchAfter(ctx context.Context, dialer *remote.Dialer, nodes []Node) {
	tried := map[string]bool{}
	for i, n := range nodes {
		if n.row.ID == "" || tried[n.endpoints.Cluster()] {
			continue
		}
		tried[n.endpoints.Cluster()] = true
		session, err := checks.Connect(ctx, dialer, n.spec, n.access)
		if nodes[i].unlisted = err; err == nil {
			r.fetch(ctx, session, n.endpoints, &nodes[i])
			session.Close()
		}
	}
}

// forms are a host's name, with its domain and without.
func forms(host string) (whole, short string) {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if address, err := netip.ParseAddr(host); err == nil {
		return address.String(), address.String() // Java writes IPv6 out in full
	}
	short, _, _ = strings.Cut(host, ".")
	return host, short
}

// resolve asks a node's resolver about the hosts that no row is named for. An alias or an address says nothing by itself.
func (r *roster) resolve(ctx context.Context, dialer *remote.Dialer, nodes []Node) {
	witness := slices.IndexFunc(nodes, func(n Node) bool { return n.row.ID != "" })
	if witness < 0 || len(r.unclaimed(nodes)) == 0 {
		return
	}
	r.known = map[string][]string{}
	var asked []string
	for i, rows := range r.rowsOf(nodes) {
		if n := nodes[i]; len(rows) == 0 {
			r.known[n.Host] = []string{checks.SSHName(dialer, n.spec)}
			if n.machine != "" && n.machine != nodes[witness].machine {
				r.known[n.Host] = append(r.known[n.Host], n.machine)
			}
			asked = append(asked, r.known[n.Host]...)
		}
	}
	if len(asked) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	session, err := checks.Connect(ctx, dialer, nodes[witness].spec, nodes[witness].access)
	if err != nil {
		return // those hosts are then neither left out nor called strangers
	}
	defer session.Close()
	found := session.OtherNames(ctx, asked)
	for host, names := range r.known {
		for _, name := range names {
			r.known[host] = append(r.known[host], found[name]...)
		}
	}
}

// unclaimed are the rows of hosts that no running NodeManager has called its own.
func (r *roster) unclaimed(nodes []Node) []yarnapi.ClusterNode {
	claimed := map[string]bool{}
	for _, n := range nodes {
		claimed[n.row.Host] = true
	}
	return slices.DeleteFunc(slices.Clone(r.rows), func(row yarnapi.ClusterNode) bool { return claimed[row.Host] })
}

// rowsOf finds the rows of each node: its own, if it said which that is, or else those of its names.
func (r *roster) rowsOf(nodes []Node) [][]yarnapi.ClusterNode {
	byName, byShortName := map[string][]yarnapi.ClusterNode{}, map[string][]yarnapi.ClusterNode{}
	for _, row := range r.unclaimed(nodes) {
		whole, short := forms(row.Host)
		byName[whole], byShortName[short] = append(byName[whole], row), append(byShortName[short], row)
	}
	all := make([][]yarnapi.ClusterNode, len(nodes))
	for i, n := range nodes {
		if n.row.ID != "" {
			all[i] = []yarnapi.ClusterNode{n.row}
			continue
		}
		var loose []yarnapi.ClusterNode
		for _, name := range append([]string{n.Host, n.machine}, r.known[n.Host]...) {
			// One of the two may lack the domain, but two names with different domains are two hosts.
			whole, short := forms(name)
			all[i], loose = append(all[i], byName[whole]...), slices.Concat(loose, byName[short], byShortName[whole])
		}
		// A short name that fits several hosts names none.
		if len(all[i]) == 0 && !slices.ContainsFunc(loose, func(row yarnapi.ClusterNode) bool { return row.Host != loose[0].Host }) {
			all[i] = loose
		}
	}
	return all
}

// skipDecommissioned leaves out the nodes that the cluster has been told to do without.
func (r *roster) skipDecommissioned(nodes []Node) {
	for i, rows := range r.rowsOf(nodes) {
		retired := slices.IndexFunc(rows, func(row yarnapi.ClusterNode) bool { return strings.HasPrefix(row.State, "DECOMMISSION") })
		active := slices.ContainsFunc(rows, func(row yarnapi.ClusterNode) bool { return row.State == "RUNNING" || row.State == "UNHEALTHY" })
		if retired >= 0 && !active {
			nodes[i] = Node{Host: nodes[i].Host, Status: Skipped, LeftOut: true, Notes: []string{"the ResourceManager lists it as " + rows[retired].State}}
		}
	}
}

// strangers are the RUNNING hosts that no node accounts for.
func (r *roster) strangers(nodes []Node) []string {
	hosts := map[string]bool{}
	for _, row := range r.rows {
		if row.State == "RUNNING" {
			hosts[row.Host] = true
		}
	}
	var unmatched int
	for i, rows := range r.rowsOf(nodes) {
		for _, row := range rows {
			delete(hosts, row.Host)
		}
		if len(rows) == 0 && nodes[i].Status == Unreachable {
			unmatched++
		}
	}
	if len(hosts) <= unmatched {
		return nil // they may be the nodes that could not be asked their names
	}
	return slices.Sorted(maps.Keys(hosts))
}
