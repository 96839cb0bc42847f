package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"nmroll/testdata/lab"
)

const (
	heapMB        = 1024 // more than either Hadoop starts with
	connectBinary = lab.Dir + "/bin/connect"
)

// build makes nmroll as it is released, and the floor in the same way.
func build(ctx context.Context) error {
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		return err
	}
	_, _, err := timed(exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", connectBinary, "nmroll/testdata/bench/connect"), 0)
	return errors.Join(err, lab.BuildNmroll())
}

// An operator runs nmroll with one inventory.
type operator struct {
	hosts  []*lab.Host
	user   string
	heap   int
	others []*lab.Host // in the inventory too, and left out by --limit
	more   string      // further lines of the inventory
	home   string      // where nmroll keeps what it has seen; if empty, every run is a first one
}

func newOperator(hosts []*lab.Host, user string) operator {
	return operator{hosts: hosts, user: user, heap: heapMB, home: lab.Dir + "/operator"}
}

func names(hosts []*lab.Host) (all []string) {
	for _, h := range hosts {
		all = append(all, h.Name)
	}
	return all
}

func (o operator) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	const path = lab.Dir + "/nmroll.yaml"
	inventory := fmt.Sprintf("hosts: [%s]\nshuffle: {jar: %q}\nheap: %d\n%s%s\n",
		strings.Join(names(slices.Concat(o.others, o.hosts)), ", "), lab.Built().ShuffleJar, o.heap, lab.SSH(o.user), o.more)
	if err := os.WriteFile(path, []byte(inventory), 0o644); err != nil {
		return nil, err
	}
	if len(o.others) > 0 {
		args = append(slices.Clip(args), "--limit", strings.Join(names(o.hosts), ","))
	}
	cmd, err := lab.Command(ctx, slices.Concat(args, []string{"--json", "-i", path})...)
	if err != nil || o.home == "" {
		return cmd, err
	}
	cmd.Env = append(cmd.Env, "HOME="+o.home)
	return cmd, os.MkdirAll(o.home, 0o700)
}

// document is nmroll's JSON output.
type document struct {
	Nodes []struct {
		Host, Status string
		Findings     []struct{ Check string }
		Outage       float64 `json:"outage_seconds"`
	}
	Runs []struct{ Nodes []struct{ Host string } }
	text output
}

func (o operator) run(ctx context.Context, exit int, args ...string) (s sample, doc document, err error) {
	cmd, err := o.command(ctx, args...)
	if err != nil {
		return s, doc, err
	}
	if s, doc.text, err = timed(cmd, exit); err != nil {
		return s, doc, err
	}
	return s, doc, json.Unmarshal([]byte(doc.text.stdout), &doc)
}

// want fails unless these hosts, and no others, have the status.
func (d document) want(status string, hosts []*lab.Host) error {
	var got []string
	for _, n := range d.Nodes {
		if n.Status == status {
			got = append(got, n.Host)
		}
	}
	if !slices.Equal(got, names(hosts)) {
		return fmt.Errorf("%s: %v, want %v\n%s", status, got, names(hosts), d.text)
	}
	return nil
}

// finding is a command that must exit with 0 and give every node the status.
func (o operator) finding(ctx context.Context, status string, args ...string) *contender {
	return &contender{name: "nmroll " + args[0], run: func() (sample, error) {
		s, doc, err := o.run(ctx, 0, args...)
		if err != nil {
			return s, err
		}
		return s, doc.want(status, o.hosts)
	}}
}

func (o operator) drift(ctx context.Context) *contender { return o.finding(ctx, "in_sync", "drift") }

func (o operator) apply(ctx context.Context) *contender {
	return o.finding(ctx, "applied", "apply", "--yes")
}

// connecting is the floor under every look at these hosts.
func (o operator) connecting(ctx context.Context) *contender {
	return &contender{name: "only connecting", run: func() (sample, error) {
		cmd := exec.CommandContext(ctx, connectBinary, append([]string{o.user, "true"}, names(o.hosts)...)...)
		cmd.Env = []string{"IDENTITY_FILE=" + lab.IdentityFile, "KNOWN_HOSTS=" + lab.KnownHosts}
		s, _, err := timed(cmd, 0)
		return s, err
	}}
}
