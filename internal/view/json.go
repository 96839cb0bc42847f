package view

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/rollout"
)

const jsonVersion = 1

type document struct {
	Version   int          `json:"version"`
	Run       string       `json:"run,omitempty"`
	Error     string       `json:"error,omitempty"`
	Nodes     []jsonNode   `json:"nodes"`
	Clients   []jsonClient `json:"clients,omitempty"`
	Waves     [][]string   `json:"waves,omitempty"`
	Strangers []string     `json:"not_in_inventory,omitempty"`
	Before    string       `json:"before_run,omitempty"`
	Runs      []jsonRun    `json:"runs,omitzero"`
}

type jsonNode struct {
	Host     string           `json:"host"`
	Status   rollout.Status   `json:"status"`
	Findings []checks.Finding `json:"findings"`
	Notes    []string         `json:"notes,omitempty"`
	LeftOut  bool             `json:"left_out,omitempty"`
	Running  *checks.Vitals   `json:"running,omitempty"`
	Changes  []jsonChange     `json:"changes,omitempty"`
	Cost     *jsonCost        `json:"cost,omitempty"`
	Outage   float64          `json:"outage_seconds,omitempty"`
}

type jsonChange struct {
	node.Change
	Diff string `json:"diff,omitempty"`
}

type jsonCost struct {
	Loss    string       `json:"loss"`
	Drains  bool         `json:"drains,omitempty"`
	Apps    []checks.App `json:"apps,omitempty"`
	Unknown string       `json:"unknown,omitempty"`
}

// PlanJSON writes a plan as one JSON document.
func PlanJSON(w io.Writer, plan rollout.Plan) error {
	doc := document{Nodes: jsonNodes(plan.Nodes), Waves: waveHosts(plan)}
	for _, host := range plan.Strangers {
		doc.Strangers = append(doc.Strangers, line(host))
	}
	if plan.Before != nil {
		doc.Before = line(plan.Before.ID)
	}
	return encode(w, doc)
}

// DriftJSON writes how the nodes and the clients differ from the inventory as one JSON document.
func DriftJSON(w io.Writer, nodes []rollout.Node, clients []rollout.Client) error {
	return encode(w, document{Nodes: jsonNodes(nodes), Clients: jsonClients(clients)})
}

// ReportJSON writes what a run did as one JSON document.
func ReportJSON(w io.Writer, report rollout.Report) error {
	return encode(w, document{Run: report.Run.ID, Error: line(report.Failure), Nodes: jsonNodes(report.Nodes)})
}

// ErrorJSON is the document of a command that came to no node.
func ErrorJSON(w io.Writer, err error) error {
	return encode(w, document{Error: Clean(err.Error()), Nodes: []jsonNode{}})
}

// encode writes the nodes one by one: with its diffs, the plan of a large fleet is tens of megabytes.
func encode(w io.Writer, doc document) error {
	nodes := doc.Nodes
	doc.Version, doc.Nodes = jsonVersion, nodes[:0]
	text, err := indented(doc, "")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if len(nodes) > 0 {
		const opening, indent = "\n  \"nodes\": [", "    "
		head, tail, _ := strings.Cut(text, opening)
		before := head + opening
		for _, n := range nodes {
			if text, err = indented(n, indent); err != nil {
				return err
			}
			_, _ = out.WriteString(before + "\n" + indent + text) // Flush reports it
			before = ","
		}
		text = "\n  " + tail
	}
	_, _ = out.WriteString(text + "\n")
	return out.Flush()
}

func indented(value any, prefix string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

func jsonNodes(nodes []rollout.Node) []jsonNode {
	rendered := diffs{}
	all := make([]jsonNode, len(nodes))
	for i, n := range nodes {
		out := jsonNode{Host: line(n.Host), Status: n.Status, Findings: []checks.Finding{}, LeftOut: n.LeftOut, Running: n.Vitals, Outage: n.Outage.Seconds()}
		for _, f := range n.Findings {
			out.Findings = append(out.Findings, checks.Finding{Check: f.Check, Want: line(f.Want), Got: line(f.Got), Hint: line(f.Hint)})
		}
		for _, note := range n.Notes {
			out.Notes = append(out.Notes, line(note))
		}
		if n.Step != nil {
			out.Changes = jsonChanges(n.Step.Changes(), rendered)
		}
		if n.Step.Restarts() {
			out.Cost = costOf(n.Step.Cost)
			out.Cost.Drains = n.Step.Drains
		}
		all[i] = out
	}
	return all
}

func jsonChanges(changes []node.Change, rendered diffs) []jsonChange {
	all := make([]jsonChange, len(changes))
	for i, change := range changes {
		if change.IsText() {
			all[i].Diff = rendered.of(change)
		}
		change.Path = line(change.Path)
		all[i].Change = change
	}
	return all
}

func costOf(cost checks.Cost) *jsonCost {
	out := &jsonCost{Loss: cost.Loss.String(), Unknown: line(cost.Unknown)}
	for _, app := range cost.Apps {
		app.ID, app.Name, app.User = line(app.ID), line(app.Name), line(app.User)
		out.Apps = append(out.Apps, app)
	}
	return out
}
