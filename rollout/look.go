package rollout

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/internal/remote"
	"nmroll/internal/yarnapi"
	"nmroll/inventory"
)

const (
	// Looking at a node is mostly waiting for it. A look holds about half a megabyte.
	parallelLooks = 128
	lookTimeout   = 2 * time.Minute
)

// seen is what is kept of a node's observation.
type seen struct {
	spec          inventory.Spec
	access        node.Access
	machine, user string
	// identity is the same for two names of one NodeManager.
	identity  string
	row       yarnapi.ClusterNode
	endpoints checks.Endpoints
	// site is enough of a transaction to keep the node's records, and to run its launcher.
	site *node.Transaction
	// newest is the latest time in its records.
	newest      time.Time
	cordon      node.Cordon
	unconcluded *node.Record
	// unlisted is why it could not fetch the cluster's list of nodes.
	unlisted error
	// open is the latest run on the node, if its rollout has not ended.
	open string
}

// visit fills in a node. An error that is a Finding blocks it; any other makes it unreachable.
type visit func(context.Context, *checks.Session, *Node) error

func (n *Node) remember(o *checks.Observation) {
	n.access, n.row, n.endpoints, n.user = o.Access, o.Row(), o.Endpoints, o.Process.User
	n.site, n.cordon, n.unconcluded = &node.Transaction{Store: o.Store(), Headroom: o.Machine.Headroom}, o.History.Cordon, o.Unconcluded()
	if n.cordon.NodeID != "" {
		n.site.Launch = o.Launch()
	}
	for _, record := range o.History.Records {
		n.newest = slices.MaxFunc([]time.Time{n.newest, record.Run.Time, record.Journal.RolloutEnded()}, time.Time.Compare)
	}
	n.identity = o.Machine.Name + " " + o.Process.Home() + " " + o.Process.ID
	if records := o.History.Of(o.Machine.Name); len(records) > 0 {
		if last := records[len(records)-1]; last.Run.Command == commandApply && last.Journal.RolloutEnded().IsZero() {
			n.open = last.Run.ID
		}
	}
}

// look visits every node once, with a session open.
func (f *Fleet) look(ctx context.Context, specs []inventory.Spec, do visit) []Node {
	if len(specs) == 0 {
		return nil
	}
	nodes := make([]Node, len(specs))
	var done atomic.Int64
	f.Emit(Event{Kind: Looking, Total: int64(len(specs))})
	defer f.Emit(Event{Kind: Ended})
	// More log in than there is room to look at, so that dead nodes keep no other from its look.
	each(len(specs), remote.MostProxied, func(i int) {
		nodes[i] = f.lookAt(ctx, specs[i], do)
		f.Emit(Event{Kind: Looking, Done: done.Add(1), Total: int64(len(specs))})
	})
	return nodes
}

func (f *Fleet) lookAt(ctx context.Context, spec inventory.Spec, do visit) Node {
	n := Node{Host: spec.Host, seen: seen{spec: spec}}
	session, err := checks.Connect(ctx, f.Dialer, spec, node.Access{})
	if err == nil {
		defer session.Close()
		session.Conn.OnlyReads = true
		err = admit(ctx, lookingRoom, session, func(ctx context.Context) error { return do(ctx, session, &n) })
	}
	if finding, reached := errors.AsType[checks.Finding](err); reached {
		n.Status, n.Findings, n.down = Blocked, append(n.Findings, finding), checks.Stopped(err)
	} else if err != nil {
		n.Status, n.Findings, n.down = Unreachable, []checks.Finding{noSession(err)}, true
	}
	return n
}

func noSession(err error) checks.Finding {
	return checks.Finding{Check: "ssh", Want: "a working session", Got: err.Error()}
}

// each calls do for 0 to count-1, at most limit at a time, and waits for them all.
func each(count, limit int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range count {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait()
}
