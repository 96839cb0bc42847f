package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"nmroll/internal/node"
	"nmroll/rollout"
)

type jsonClient struct {
	jsonNode
	Conf   string `json:"conf"`
	Backup string `json:"backup,omitempty"`
}

func jsonClients(clients []rollout.Client) (all []jsonClient) {
	rendered := diffs{}
	for i, n := range jsonNodes(clientNodes(clients)) {
		if change := clients[i].Change; change != nil {
			n.Changes = jsonChanges([]node.Change{*change}, rendered)
		}
		all = append(all, jsonClient{n, line(clients[i].Conf), line(clients[i].Backup)})
	}
	return all
}

func clientNodes(clients []rollout.Client) (nodes []rollout.Node) {
	for _, c := range clients {
		nodes = append(nodes, c.Node)
	}
	return nodes
}

// writeClients has a part for each path, since a host may have several files.
func writeClients(out *strings.Builder, clients []rollout.Client) {
	var paths groups
	byPath := map[string][]rollout.Node{}
	for _, c := range clients {
		paths.add(c.Conf, c.Host)
		if c.Backup != "" {
			c.Notes = slices.Concat(c.Notes, []string{"the old file is " + c.Backup})
		}
		byPath[c.Conf] = append(byPath[c.Conf], c.Node)
	}
	for _, conf := range paths.texts {
		fmt.Fprintf(out, "Clients with %s\n", line(conf))
		writeNodes(out, byPath[conf])
		writeNotes(out, byPath[conf])
	}
}

func clientTally(clients []rollout.Client) string {
	return fmt.Sprintf("%s: %s.\n", count(len(clients), "client"), tally(clientNodes(clients)))
}

// PushPlan writes what a push would do, or why it cannot be done.
func PushPlan(w io.Writer, plan rollout.Push) error {
	var out strings.Builder
	var like groups
	rendered := diffs{}
	for _, c := range plan.Clients {
		if c.Change != nil {
			like.add(rendered.of(*c.Change), c.Host)
		}
	}
	for _, text := range like.texts {
		fmt.Fprintf(&out, "Changes on %s:\n%s\n", hostList(like.hosts[text]), text)
	}
	writeClients(&out, plan.Clients)
	writeNodes(&out, plan.Unserved)
	switch changed := plan.Count(rollout.Drifted); {
	case len(plan.Unserved) > 0:
		fmt.Fprintf(&out, "Cannot be pushed: the service was not seen on %s, where the clients' executors could not start.\n", count(len(plan.Unserved), "node"))
	case plan.Refused():
		out.WriteString("Cannot be pushed; --limit leaves a client out. " + clientTally(plan.Clients))
	case changed > 0:
		fmt.Fprintf(&out, "Plan: write %d of %s, for applications that start afterwards.\n", changed, count(len(plan.Clients), "client"))
	default:
		out.WriteString("Nothing to do. " + clientTally(plan.Clients))
	}
	return Write(w, out.String())
}

// PushReport writes what a push did. The plan's notes are not repeated.
func PushReport(w io.Writer, report rollout.Push) error {
	var out strings.Builder
	clients := slices.Clone(report.Clients)
	for i := range clients {
		clients[i].Notes = nil
	}
	writeClients(&out, clients)
	return Write(w, "\n"+out.String()+clientTally(clients))
}

// PushJSON writes a push, planned or done, as one JSON document.
func PushJSON(w io.Writer, push rollout.Push) error {
	return encode(w, document{Nodes: jsonNodes(push.Unserved), Clients: jsonClients(push.Clients)})
}

// Written writes what a patch did to a file on this machine.
func Written(w io.Writer, change node.Change, notes []string) error {
	text, last := "", "Nothing to do: %s has these settings.\n"
	if change.From != change.To {
		text, last = render(change)+"\n", "Wrote %s.\n"
	}
	for _, note := range notes {
		text += "Note: " + line(note) + "\n"
	}
	return Write(w, text+fmt.Sprintf(last, line(change.Path)))
}

// WrittenJSON is Written as one JSON document.
func WrittenJSON(w io.Writer, change node.Change, notes []string) error {
	doc := struct {
		Version int          `json:"version"`
		Changes []jsonChange `json:"changes"`
		Notes   []string     `json:"notes,omitempty"`
	}{Version: jsonVersion, Changes: []jsonChange{}}
	if change.From != change.To {
		doc.Changes = jsonChanges([]node.Change{change}, diffs{})
	}
	for _, note := range notes {
		doc.Notes = append(doc.Notes, line(note))
	}
	return writeIndented(w, doc)
}
