package rollout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/internal/remote"
	"nmroll/internal/sparkprofile"
	"nmroll/inventory"
)

// Push is what `spark conf --push` would write, or has written.
type Push struct {
	// Unserved are the nodes that keep it from being written.
	Unserved []Node
	Clients  []Client

	services map[string]int
}

// Count is how many clients have one of the statuses.
func (p Push) Count(statuses ...Status) int {
	return len(slices.DeleteFunc(slices.Clone(p.Clients), func(c Client) bool { return !slices.Contains(statuses, c.Status) }))
}

// Refused reports whether a node or a client stands in the way of the plan.
func (p Push) Refused() bool { return len(p.Unserved)+p.Count(Blocked, Unreachable) > 0 }

// PlanPush patches each client's file in memory, and looks for nodes that lack any of the services, whose ports it is given.
func (f *Fleet) PlanPush(ctx context.Context, fragments map[inventory.Client]sparkprofile.Fragment, services map[string]int) Push {
	return f.RecheckPush(ctx, Push{services: services, Clients: f.lookAtClients(ctx, func(want inventory.Client, c *Client) visit {
		return func(ctx context.Context, session *checks.Session, n *Node) error {
			return c.plan(ctx, session, fragments[want], n)
		}
	})})
}

// RecheckPush holds the plan against the nodes as they are now.
func (f *Fleet) RecheckPush(ctx context.Context, plan Push) Push {
	var served []node.Shuffle
	plan.Unserved, served = f.unserved(ctx, plan.services)
	plan.Clients = slices.Clone(plan.Clients)
	for i, c := range plan.Clients {
		if misfits := c.ask.Misfits(served); len(misfits) > 0 {
			plan.Clients[i].Status, plan.Clients[i].Findings = Blocked, slices.Concat(c.Findings, misfits)
		}
	}
	return plan
}

func (c *Client) plan(ctx context.Context, session *checks.Session, fragment sparkprofile.Fragment, n *Node) error {
	file, err := session.ReadClient(ctx, c.Conf, true)
	if err != nil {
		return err
	}
	patched, notes, err := fragment.Patch(file.Data)
	if err != nil {
		return checks.BadConf(err)
	}
	if n.Status, n.Notes = InSync, notes; bytes.Equal(patched, file.Data) {
		return nil
	}
	n.Status, n.access, c.Change = Drifted, session.Access, new(node.Edit(file.File, patched))
	c.ask = checks.NewAsk(file.Data, patched, fragment.Release)
	c.writer, err = checks.ClientWriter(file)
	return err
}

// Push writes the clients' files. When ctx ends, those that it has begun are finished.
func (f *Fleet) Push(ctx context.Context, plan Push) Push {
	clients, now := slices.Clone(plan.Clients), time.Now().UTC()
	each(len(clients), parallelLooks, func(i int) {
		if c := &clients[i]; c.Change != nil {
			c.write(ctx, f.Dialer, now)
		}
	})
	return Push{Clients: clients}
}

func (c *Client) write(ctx context.Context, dialer *remote.Dialer, now time.Time) {
	session, err := checks.Connect(ctx, dialer, c.spec, c.access)
	if err != nil {
		c.Status, c.Findings = Skipped, []checks.Finding{noSession(err)}
		return
	}
	defer session.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	backup := fmt.Sprintf("%s.nmroll-%s-%.8s.backup", c.Change.Path, now.Format("20060102-150405"), c.Change.From)
	if c.Backup, err = session.ReplaceClientFile(ctx, c.writer, *c.Change, backup); err == nil {
		c.Status = Applied
		return
	}
	failure := checks.Finding{Check: "write", Want: "the new " + c.Change.Path, Got: err.Error(), Hint: "the file is as it was; mend that, and push again"}
	if c.Status = Skipped; !errors.As(err, new(*remote.ExitError)) && !errors.Is(err, remote.ErrSudo) {
		c.Status, failure.Hint = NeedsAttention, "the file is wholly old or wholly new; push again, which tells which and mends it"
	}
	c.Findings = []checks.Finding{failure}
}
