package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/inventory"
)

// Client is what is said of one of the inventory's clients.
type Client struct {
	Node
	Conf string
	// Change is nil unless a push has something to write. Backup is set once it has replaced a file.
	Change *node.Change
	Backup string

	writer node.Account
	// ask is what the file asks for or, in a push, would begin to.
	ask checks.Ask
}

// lookAtClients visits every client with a session open. It emits no events, as those count nodes.
func (f *Fleet) lookAtClients(ctx context.Context, visitor func(inventory.Client, *Client) visit) []Client {
	clients := make([]Client, len(f.Inventory.Clients))
	each(len(clients), parallelLooks, func(i int) {
		want, c := f.Inventory.Clients[i], &clients[i]
		c.Conf = want.Conf
		c.Node = f.lookAt(ctx, inventory.Spec{Host: want.Host, SSH: want.SSH}, visitor(want, c))
	})
	return clients
}

// readClients finds what each client asks for. Those that could be read are in sync.
func (f *Fleet) readClients(ctx context.Context) []Client {
	return f.lookAtClients(ctx, func(want inventory.Client, c *Client) visit {
		return func(ctx context.Context, session *checks.Session, n *Node) error {
			file, err := session.ReadClient(ctx, want.Conf, false)
			if err != nil {
				return err
			}
			n.Status = InSync
			if c.ask, err = checks.AskOf(file.Data); !file.Exists() {
				n.Notes = []string{"it has no such file yet; `nmroll spark conf --push` makes it"}
			} else if err == nil && !c.ask.On {
				n.Notes = []string{"its file does not turn the shuffle service on"}
			}
			return err
		}
	})
}

// ClientDrift compares the service that each client asks for with the inventory.
func (f *Fleet) ClientDrift(ctx context.Context) []Client {
	clients := f.readClients(ctx)
	for i := range clients {
		c := &clients[i]
		c.Findings = append(c.Findings, c.ask.Against(f.Inventory, f.Inventory.Clients[i])...)
		if c.Status != Unreachable && len(c.Findings) > 0 {
			c.Status = Drifted
		}
	}
	return clients
}

// WarnOfClients gives a note to each node that would stop serving what clients ask for. It reads them only if a node loses a service.
func (f *Fleet) WarnOfClients(ctx context.Context, plan Plan) {
	clients := sync.OnceValue(func() []Client { return f.readClients(ctx) })
	notes := map[withdrawal][]string{}
	for i, n := range plan.Nodes {
		for _, w := range n.Step.withdrawals() {
			if _, known := notes[w]; !known {
				notes[w] = w.warnings(clients())
			}
			plan.Nodes[i].Notes = slices.Concat(plan.Nodes[i].Notes, notes[w])
		}
	}
}

// A withdrawal takes a service off its port. movedTo is 0 unless it gets another.
type withdrawal struct {
	service       string
	port, movedTo int
}

func (s *Step) withdrawals() (all []withdrawal) {
	if !s.Restarts() {
		return nil
	}
	next := map[string]int{}
	for _, service := range s.transaction.After.Shuffles {
		next[service.Name] = service.Port
	}
	for _, old := range s.transaction.Before.Shuffles {
		if next[old.Name] != old.Port {
			all = append(all, withdrawal{old.Name, old.Port, next[old.Name]})
		}
	}
	return all
}

func (w withdrawal) warnings(clients []Client) (notes []string) {
	var asking, unread []string
	for _, c := range clients {
		if c.Status != InSync {
			unread = append(unread, c.Host)
		} else if c.ask.On && c.ask.Service == w.service && (w.movedTo == 0 || c.ask.Port != w.movedTo) {
			asking = append(asking, c.Host)
		}
	}
	service := fmt.Sprintf("%s on port %d", w.service, w.port)
	if asking != nil {
		notes = append(notes, fmt.Sprintf("clients still ask for %s, and their executors will not start here once it is gone: %s; %s", service, folded(asking), checks.HintLeaveService))
	}
	if unread != nil {
		notes = append(notes, fmt.Sprintf("clients that could not be read may still ask for %s: %s; `nmroll drift` says why", service, folded(unread)))
	}
	return notes
}

func folded(hosts []string) string { return strings.Join(inventory.Fold(slices.Compact(hosts)), ", ") }
