package view

import (
	"fmt"
	"strings"
	"testing"

	"nmroll/checks"
	"nmroll/rollout"
)

func TestAThousandNodesReadInOneScreen(t *testing.T) {
	nodes := make([]rollout.Node, 1000)
	for i := range nodes {
		n := &nodes[i]
		n.Host, n.Status = fmt.Sprintf("nm%04d.example.com", i+1), rollout.InSync
		switch {
		case i >= 900:
			n.Status, n.Findings = rollout.Unreachable, []checks.Finding{{Check: "ssh", Want: "a session", Got: n.Host + " did not answer"}}
		case i >= 500:
			n.Status, n.Findings = rollout.Drifted, []checks.Finding{{Check: "heap", Want: "4096 MB", Got: "1000 MB", Hint: checks.HintApply}}
		}
	}
	var out strings.Builder
	if err := Drift(&out, nodes, nil); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"nm[0001:0500].example.com: in sync", "nm[0501:0900].example.com: drifted", "nm[0904:1000].example.com: unreachable"} {
		if !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") > 24 {
			t.Fatalf("want %q, and 24 lines at most:\n%s", want, &out)
		}
	}
}
