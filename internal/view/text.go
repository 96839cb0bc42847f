package view

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"nmroll/rollout"
)

// Plan writes what a run would do, with like nodes grouped.
func Plan(w io.Writer, plan rollout.Plan) error {
	var out strings.Builder
	if run := plan.Before; run != nil {
		fmt.Fprintf(&out, "Going back to before run %s, the %s by %s.\n\n", line(run.ID), line(run.Command), line(run.Operator))
	}
	writeChanges(&out, plan.Nodes)
	writeNodes(&out, withoutPlannedFixes(plan.Nodes))
	writeNotes(&out, plan.Nodes)
	if len(plan.Strangers) > 0 {
		fmt.Fprintf(&out, "Note on %s: RUNNING, and not in the inventory\n\n", hostList(plan.Strangers))
	}
	if len(plan.Waves) > 0 {
		writeCosts(&out, plan)
		writeWaves(&out, plan)
	}
	switch obstacles, restarts := len(plan.Obstacles()), len(slices.Concat(plan.Waves...)); {
	case obstacles > 0:
		fmt.Fprintf(&out, "Cannot be applied: %s.\n", tally(plan.Nodes))
	case restarts > 0:
		fmt.Fprintf(&out, "Plan: restart %d of %s, in %s.\n", restarts, count(len(plan.Nodes), "node"), count(len(plan.Waves), "wave"))
	case len(plan.Placing()) > 0:
		fmt.Fprintf(&out, "Plan: change only nmroll's own files on %s, and restart nothing.\n", count(len(plan.Placing()), "node"))
	case slices.ContainsFunc(plan.Nodes, func(n rollout.Node) bool { return n.Awaits }):
		fmt.Fprintf(&out, "Nothing to do until the files have their settings: %s.\n", tally(plan.Nodes))
	case slices.ContainsFunc(plan.Nodes, func(n rollout.Node) bool { return n.Status == rollout.Drifted }):
		fmt.Fprintf(&out, "Plan: clear what an earlier run left, and restart nothing: %s.\n", tally(plan.Nodes))
	case plan.Before != nil:
		fmt.Fprintf(&out, "Nothing to do: %s. To go further back, name an earlier run of `nmroll history`.\n", tally(plan.Nodes))
	default:
		fmt.Fprintf(&out, "Nothing to do: %s.\n", tally(plan.Nodes))
	}
	return Write(w, out.String())
}

// withoutPlannedFixes drops the hints that the plan itself carries out.
func withoutPlannedFixes(nodes []rollout.Node) []rollout.Node {
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		if n.Status == rollout.Drifted && !n.Awaits {
			nodes[i].Findings = slices.Clone(n.Findings)
			for f := range n.Findings {
				nodes[i].Findings[f].Hint = ""
			}
		}
	}
	return nodes
}

// Drift writes how the nodes and the clients differ from the inventory, with like ones grouped.
func Drift(w io.Writer, nodes []rollout.Node, clients []rollout.Client) error {
	var out strings.Builder
	writeNodes(&out, nodes)
	writeNotes(&out, nodes)
	writeClients(&out, clients)
	fmt.Fprintf(&out, "%s: %s.\n", count(len(nodes), "node"), tally(nodes))
	if len(clients) > 0 {
		out.WriteString(clientTally(clients))
	}
	return Write(w, out.String())
}

// Report writes what a run did. The plan's notes are not repeated.
func Report(w io.Writer, plan rollout.Plan, report rollout.Report) error {
	var out strings.Builder
	nodes := slices.Clone(report.Nodes)
	for i := range nodes {
		nodes[i].Notes = nodes[i].Notes[len(plan.Nodes[i].Notes):]
	}
	out.WriteString("\n")
	writeNodes(&out, nodes)
	writeNotes(&out, nodes)
	fmt.Fprintf(&out, "Run %s: %s.", report.Run.ID, tally(nodes))
	if worst := slices.MaxFunc(nodes, func(a, b rollout.Node) int { return int((a.Outage - b.Outage).Milliseconds()) }); worst.Outage > 0 {
		fmt.Fprintf(&out, " Longest shuffle outage: %.1f s, on %s.", worst.Outage.Seconds(), line(worst.Host))
	}
	if report.Failure != "" {
		fmt.Fprintf(&out, "\n%s. `nmroll rollback` undoes the rollout.", line(report.Failure))
	}
	if !report.Staged {
		out.WriteString(" No node was changed.")
	}
	return Write(w, out.String()+"\n")
}

var hunkHeader = regexp.MustCompile(`(?m)^@@.*$`)

// writeChanges groups nodes whose diffs differ at most in their line numbers.
func writeChanges(out *strings.Builder, nodes []rollout.Node) {
	var like groups
	rendered, keys, shown := diffs{}, map[string]string{}, map[string]string{}
	for _, n := range nodes {
		if n.Step == nil || !n.Step.Restarts() && len(n.Step.Changes()) == 0 {
			continue
		}
		var text string
		for _, change := range n.Step.Changes() {
			text += rendered.of(change)
		}
		if _, known := keys[text]; !known {
			keys[text] = hunkHeader.ReplaceAllString(text, "")
		}
		if like.add(keys[text], n.Host); shown[keys[text]] == "" {
			shown[keys[text]] = cmp.Or(text, "none: a restart is enough\n")
		}
	}
	for _, key := range like.texts {
		fmt.Fprintf(out, "Changes on %s:\n%s\n", hostList(like.hosts[key]), shown[key])
	}
}

func writeCosts(out *strings.Builder, plan rollout.Plan) {
	var like groups
	var busy []string
	for _, n := range plan.Nodes {
		if n.Step.Restarts() {
			like.add(n.Step.Cost.String(), n.Host)
		}
		if n.Step != nil && n.Step.Drains {
			busy = append(busy, n.Host)
		}
	}
	out.WriteString("A restart costs\n")
	for _, text := range like.texts {
		fmt.Fprintf(out, "  on %s: %s\n", hostList(like.hosts[text]), line(text))
	}
	if len(busy) > 0 {
		fmt.Fprintf(out, "So on %s the restart waits for that work to end, up to %s; a node still busy then is skipped.\n", hostList(busy), plan.DrainTimeout)
	}
	out.WriteString("\n")
}

func writeWaves(out *strings.Builder, plan rollout.Plan) {
	for i, hosts := range waveHosts(plan) {
		fmt.Fprintf(out, "Wave %d: %s\n", i+1, hostList(hosts))
	}
	out.WriteString("\n")
}

func waveHosts(plan rollout.Plan) [][]string {
	all := make([][]string, len(plan.Waves))
	for w, wave := range plan.Waves {
		for _, i := range wave {
			all[w] = append(all[w], plan.Nodes[i].Host)
		}
	}
	return all
}
