//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// command is one run of nmroll.
type command struct {
	key, name, args string
	// status is that in which it must leave every node. Without one, it is answered no at its question.
	status string
	// again keeps the cache that a first drift left. Otherwise every node is new to nmroll.
	again bool
}

var firstDrift = command{key: "drift", name: "drift", args: "drift --json", status: "in_sync"}

// In this order, plan has a change for every node, and drift finds them all in sync.
var commands = []command{
	{key: "plan", name: "plan", args: "plan --json", status: "drifted"},
	{key: "apply", name: "apply", args: "apply --yes --json", status: "applied"},
	firstDrift,
	{key: "again", name: "drift, again", args: "drift --json", status: "in_sync", again: true},
	{key: "history", name: "history", args: "history --json", status: "applied"},
	{key: "rollback", name: "rollback's plan", args: "rollback"},
}

// verify checks what the command said of every host.
func (c command) verify(stdout []byte, exit error, hosts []string) error {
	if c.status == "" {
		alive := len(slices.DeleteFunc(slices.Clone(hosts), isDead))
		if want := fmt.Sprintf("Plan: restart %d of ", alive); !strings.Contains(string(stdout), want) {
			return fmt.Errorf("want %q", want)
		}
		return nil
	}
	type listing struct{ Nodes []json.RawMessage }
	var document struct {
		listing
		Runs []listing
	}
	if err := json.Unmarshal(stdout, &document); err != nil {
		return err
	}
	for _, run := range document.Runs {
		document.Nodes = append(document.Nodes, run.Nodes...)
	}
	var wrong error
	want := map[string]string{}
	for _, host := range hosts {
		if want[host] = c.status; isDead(host) {
			want[host] = "unreachable"
		}
	}
	for _, text := range document.Nodes {
		var n struct{ Host, Status string }
		// One that is in the way of a run says more than those that it kept waiting.
		if check(json.Unmarshal(text, &n)); n.Status != want[n.Host] && (wrong == nil || n.Status != "drifted") {
			wrong = fmt.Errorf("want %q, got %.2000s", want[n.Host], text)
		}
		delete(want, n.Host)
	}
	if len(want) > 0 {
		return fmt.Errorf("no word of %d nodes", len(want))
	}
	return cmp.Or(wrong, exit)
}

// sayingNo is a terminal on which that answer has been typed.
func sayingNo() *os.File {
	keyboard := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	scope.Cleanup(func() { _ = keyboard.Close() })
	check(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	terminal := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
	must(keyboard.WriteString("n\n"))
	return terminal
}
