package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nmroll/testdata/standin"
)

const (
	clientConf = "spark/spark-defaults.conf"
	ownLines   = "spark.ssl.keyPassword hunter2\r\n# 注释\r\nspark.executor.instances = 500"
)

var push = []string{"spark", "conf", "--push", "--yes"}

// withClients has the first node be a client too, once for each file.
func (f fleet) withClients(shuffle string, confs ...string) {
	lines := []string{shuffle, wantHeap, "clients:"}
	for _, conf := range confs {
		lines = append(lines, fmt.Sprintf("- {hosts: nm1, conf: %q, profile: read, ssh: {sudo: false}}", f.Nodes[0].Path(conf)))
	}
	f.Inventory(lines...)
}

// clients is the document's clients, in the place of its nodes.
func (c *command) clients() document {
	var parts struct{ Clients json.RawMessage }
	doc := document{t: c.t}
	must(c.t, json.Unmarshal([]byte(c.stdout.String()), &parts))
	must(c.t, json.Unmarshal(parts.Clients, &doc.Nodes))
	return doc
}

func (f fleet) push(code int, args ...string) *command {
	f.t.Helper()
	return f.run(code, append(push[:len(push):len(push)], args...)...)
}

func backups(t *testing.T, n *standin.Node) []string {
	found, err := filepath.Glob(n.Path(clientConf) + ".nmroll-*.backup")
	must(t, err)
	return found
}

func TestPushPatchesOnceAndDriftWatches(t *testing.T) {
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	n.Write(clientConf, ownLines)
	must(t, os.Chmod(n.Path(clientConf), 0o440))
	must(t, os.Symlink(n.Path(clientConf), n.Path("link.conf")))
	f.withClients(wantJar, "link.conf")

	contains(t, f.run(1, "spark", "conf", "--push").stderr.String(), "--yes")
	shown := f.push(0).stdout.String()
	contains(t, shown, "keyPassword ***", "+# spark.executor.instances = 500", "nm1: applied", backups(t, n)[0])
	port := fmt.Sprint("spark.shuffle.service.port ", n.ShufflePort)
	contains(t, n.Read(clientConf), "hunter2\r\n# 注释\r\n# spark.executor", port+"\r\n", "maxExecutors 50\r\n")
	old, _ := os.ReadFile(backups(t, n)[0])
	info, _ := os.Stat(n.Path(clientConf))
	equal(t, "backup and mode", []any{string(old), info.Mode()}, []any{ownLines, os.FileMode(0o440)})

	before := f.snapshot()
	f.push(0, "--json").clients().shows("in_sync")
	before.untouched(n)

	must(t, os.Chmod(n.Path(clientConf), 0o640))
	n.Write(clientConf, strings.Replace(n.Read(clientConf), port, "spark.shuffle.service.port=1", 1))
	drift := f.run(2, "drift", "--json")
	drift.document().shows("in_sync")
	drift.clients().shows("drifted").finds("nm1", "port", port, `"1"`)
}

func TestPushWaitsForEveryRunningNode(t *testing.T) {
	slow(t)
	f := startFleet(t, 2)
	n := f.Nodes[0]
	n.Write(clientConf, ownLines)
	f.withClients(wantJar, clientConf)
	contains(t, f.push(1).stderr.String(), "a client has one for all")

	// The stand-ins cannot share a port, so the second is left out of the inventory.
	path := filepath.Join(f.Dir, "nmroll.yaml")
	text, err := os.ReadFile(path)
	must(t, err)
	first, _, _ := strings.Cut(string(text), "  - {host: nm2")
	must(t, os.WriteFile(path, []byte(first), 0o644))
	f.push(1, "--json").document().shows("blocked", "blocked").finds("nm1", "service", "nmroll apply").finds("nm2", "inventory")
	f.apply(0)
	f.push(1, "--json").document().shows("blocked").finds("nm2", "inventory")

	f.RM.MarkUnhealthy(f.Nodes[1])
	f.RM.SetDown(true)
	f.push(1, "--json").document().finds("nm1", "resourcemanager")
	equal(t, "the client's file", n.Read(clientConf), ownLines)
	f.push(0, "--via", "tracking", "--json").clients().shows("applied")
	f.RM.SetDown(false)
	f.push(0, "--json").clients().shows("applied")
	equal(t, "backups", len(backups(t, n)), 2)
}

func TestOneBadClientStopsThePush(t *testing.T) {
	slow(t)
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	n.Write("spark/utf16.conf", "\xff\xfes\x00")
	n.Write("spark/big.conf", strings.Repeat("#", 200<<10))
	must(t, os.Symlink("loop", n.Path("loop")))
	f.withClients(wantJar, clientConf, "spark/utf16.conf", "spark/big.conf", "loop", "spark", "nowhere/a.conf")
	before := f.snapshot()
	f.push(1, "--json").clients().shows("drifted", "blocked", "blocked", "blocked", "blocked", "blocked").
		finds("nm1", "conf", "UTF-8", "100 KiB", "loop", "a plain file", "the folder")
	contains(t, f.push(1, "--limit", "nm2").stderr.String(), "the clients of")
	before.untouched(n)

	odd := "spark/-it's $(a) `b`.conf"
	f.withClients(wantJar, odd)
	contains(t, f.run(0, "drift").stdout.String(), "no such file yet")
	contains(t, f.push(0, "--profile", "fixed").stdout.String(), "beats --profile")
	contains(t, n.Read(odd), "spark.dynamicAllocation.enabled true\n")
}

func TestTakingTheServiceOffWarnsOfClients(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	n := f.Nodes[0]
	n.Write(clientConf, "spark.shuffle.service.enabled TRUE\nspark.shuffle.service.name spark3\n")
	f.withClients(wantJar, clientConf)
	f.apply(0)
	f.run(2, "drift", "--json").clients().finds("nm1", "service", "spark_shuffle", `"spark3"`)
	contains(t, f.run(2, "drift", "--format", "prometheus").stdout.String(), fmt.Sprintf("nmroll_client_in_sync{host=\"nm1\",conf=%q} 0\n", n.Path(clientConf)))
	f.run(0, "drift", "--limit", "nm1")
	f.push(0)
	f.run(0, "drift", "--json").clients().shows("in_sync")

	const warning = "clients still ask for spark_shuffle"
	contains(t, f.run(0, "rollback", "--yes").stdout.String(), warning)
	f.apply(0)
	f.withClients("shuffle: {state: absent}", clientConf, "nowhere/a.conf")
	contains(t, f.run(0, "plan").stdout.String(), warning, "could not be read")
	f.withClients("shuffle: {state: absent}", clientConf)
	f.run(2, "drift", "--json").clients().finds("nm1", "service", "wants no spark_shuffle")
	contains(t, f.push(1).stderr.String(), "wants no spark_shuffle")
	f.push(0, "--via", "tracking")
	if shown := f.run(0, "apply", "--yes").stdout.String(); strings.Contains(shown, "clients") {
		t.Errorf("a warning, though no client asks for the service:\n%s", shown)
	}
	f.run(0, "drift")
}

func TestPushThatIsCutShort(t *testing.T) {
	slow(t)
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	n.Write(clientConf, ownLines)
	f.withClients(wantJar, clientConf)
	n.Watch([]string{"sh"}, func(at standin.Point) bool {
		if at.Name == n.Path(clientConf) && strings.HasSuffix(at.Phase, " 2") { // the first call reads
			n.DropConnections()
		}
		return true
	})
	f.push(4, "--json").clients().shows("needs_attention").finds("nm1", "write", "push again")
	n.Settle()
	f.push(0)
}
