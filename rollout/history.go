package rollout

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/inventory"
)

const (
	commandApply    = "apply"
	commandRollback = "rollback"
)

// These are statuses in history only.
const (
	// Running says that the node's switch has not ended.
	Running Status = "running"
	// Unverified says that the run was cut short before it had checked the node.
	Unverified Status = "unverified"
)

// History is the runs that the nodes have records of.
type History struct {
	// Runs are oldest first.
	Runs []PastRun
	// Unread are the nodes whose records could not be read.
	Unread []Node

	// endings are the times of the runs that ended a rollout.
	endings []time.Time
}

// PastRun is one run, with its nodes in the inventory's order.
type PastRun struct {
	node.Run
	Nodes []PastNode
}

// PastNode is what a run did to one node.
type PastNode struct {
	Host    string
	Status  Status
	Changes []node.Change
	// Reason is what the node's script said of a failure.
	Reason string
	Outage time.Duration

	void bool
}

// archive has the holding of each host that has been looked at.
type archive struct{ sync.Map }

// holding is a node's records, or why they could not be read.
type holding struct {
	records []*node.Record
	// switching is the run whose script is still at work there.
	switching string
	unread    *Node
}

func holdingOf(o *checks.Observation) holding {
	held := holding{records: o.History.Of(o.Machine.Name)}
	if o.Switching() {
		held.switching = o.History.Latest().Run
	}
	return held
}

// History reads the records of the nodes.
func (f *Fleet) History(ctx context.Context) History {
	return f.readHistory(ctx, f.Inventory.Nodes, &archive{})
}

// readHistory looks only at the nodes that the archive lacks.
func (f *Fleet) readHistory(ctx context.Context, specs []inventory.Spec, known *archive) History {
	lacking := slices.DeleteFunc(slices.Clone(specs), func(spec inventory.Spec) bool {
		_, found := known.Load(spec.Host)
		return found
	})
	for _, n := range f.look(ctx, lacking, func(ctx context.Context, session *checks.Session, n *Node) error {
		o, err := session.Locate(ctx)
		known.Store(n.Host, holdingOf(o))
		return err
	}) {
		if n.Status != "" {
			known.Store(n.Host, holding{unread: &n})
		}
	}
	return known.history(specs...)
}

func (a *archive) history(specs ...inventory.Spec) History {
	var history History
	for _, spec := range specs {
		value, _ := a.Load(spec.Host)
		held, _ := value.(holding)
		if held.unread != nil {
			history.Unread = append(history.Unread, *held.unread)
		}
		for _, record := range held.records {
			history.add(spec.Host, record, record.Run.ID == held.switching)
		}
	}
	slices.SortStableFunc(history.Runs, func(a, b PastRun) int { return a.Time.Compare(b.Time) })
	return history
}

func (h *History) add(host string, record *node.Record, switching bool) {
	past := PastNode{void: record.Journal.Void(), Host: host, Changes: record.Changes, Status: pastStatus(record, switching)}
	for _, outcome := range record.Journal.Outcomes() {
		past.Outage += outcome.Outage
		past.Reason = cmp.Or(past.Reason, outcome.Failure, outcome.Reason)
	}
	at := slices.IndexFunc(h.Runs, func(run PastRun) bool { return run.ID == record.Run.ID })
	if at < 0 {
		at, h.Runs = len(h.Runs), append(h.Runs, PastRun{Run: record.Run})
	}
	h.Runs[at].Nodes = append(h.Runs[at].Nodes, past)
	if ended := record.Journal.RolloutEnded(); !ended.IsZero() && !slices.ContainsFunc(h.endings, ended.Equal) {
		h.endings = append(h.endings, ended)
	}
}

// pastStatus is the controller's verdict. Where it gave none, nobody has verified what the script did.
func pastStatus(record *node.Record, switching bool) Status {
	if verdict := record.Journal.Last("verdict"); verdict != "" {
		return Status(verdict)
	}
	if switching {
		return Running
	}
	return Unverified
}

// Run finds a run by its ID.
func (h History) Run(id string) (PastRun, bool) {
	if at := slices.IndexFunc(h.Runs, func(run PastRun) bool { return run.ID == id }); at >= 0 {
		return h.Runs[at], true
	}
	return PastRun{}, false
}

// endRollout notes on the nodes that the fleet is as wanted, so that a rollback of later runs stops here.
func (r *running) endRollout(ctx context.Context) {
	each(len(r.Nodes), parallelLooks, func(i int) {
		n := &r.Nodes[i]
		if n.Status == Applied {
			n.open = r.Run.ID
		}
		if n.open == "" {
			return
		}
		if err := r.tidy(ctx, n, func(ctx context.Context, s *checks.Session) error {
			return s.EndRollout(ctx, n.site.Store, n.open, r.Run)
		}); err != nil {
			n.Notes = append(slices.Clip(n.Notes), "the end of the rollout could not be recorded here; another `nmroll apply` records it: "+err.Error())
		}
	})
}
