package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"nmroll/rollout"
)

// DriftPrometheus writes drift in Prometheus's text format. Samples have no timestamps, which the textfile collector refuses.
func DriftPrometheus(w io.Writer, nodes []rollout.Node, clients []rollout.Client) error {
	var out strings.Builder
	gauge := func(name, help string) { fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help) }

	gauge("nmroll_nodes", "Nodes by status.")
	for _, status := range []rollout.Status{rollout.InSync, rollout.Drifted, rollout.Unreachable, rollout.Skipped} {
		others := slices.DeleteFunc(slices.Clone(nodes), func(n rollout.Node) bool { return n.Status == status })
		fmt.Fprintf(&out, "nmroll_nodes{status=%s} %d\n", label(string(status)), len(nodes)-len(others))
	}
	gauge("nmroll_node_in_sync", "1 if the node is as the inventory wants it, else 0. Nodes that are left out have no sample.")
	for _, n := range nodes {
		if n.Status == rollout.InSync {
			fmt.Fprintf(&out, "nmroll_node_in_sync{host=%s} 1\n", label(n.Host))
		} else if !n.LeftOut {
			fmt.Fprintf(&out, "nmroll_node_in_sync{host=%s} 0\n", label(n.Host))
		}
	}
	gauge("nmroll_node_finding", "1 for each check that the node fails.")
	for _, n := range nodes {
		var failed []string
		for _, finding := range n.Findings {
			if !slices.Contains(failed, finding.Check) {
				failed = append(failed, finding.Check)
				fmt.Fprintf(&out, "nmroll_node_finding{host=%s,check=%s} 1\n", label(n.Host), label(finding.Check))
			}
		}
	}
	writeVitals(&out, nodes, gauge)
	if len(clients) > 0 {
		gauge("nmroll_client_in_sync", "1 if the client's file was read, and asks for no service or port that the fleet lacks, else 0.")
	}
	for _, c := range clients {
		var inSync int
		if c.Status == rollout.InSync {
			inSync = 1
		}
		fmt.Fprintf(&out, "nmroll_client_in_sync{host=%s,conf=%s} %d\n", label(c.Host), label(c.Conf), inSync)
	}
	gauge("nmroll_drift_timestamp_seconds", "When the fleet was last checked.")
	fmt.Fprintf(&out, "nmroll_drift_timestamp_seconds %d\n", time.Now().Unix())
	_, err := io.WriteString(w, out.String())
	return err
}

func label(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(line(value)) + `"`
}
