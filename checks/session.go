package checks

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"nmroll/internal/node"
	"nmroll/internal/remote"
	"nmroll/internal/yarnapi"
	"nmroll/inventory"
)

// Session is an open connection to one node. Probes and HTTP go through it.
type Session struct {
	node.Host
	// MakeRoom, if set, is told the size of each configuration file before that is parsed, and may wait.
	MakeRoom func(size int64)

	spec inventory.Spec
	web  *yarnapi.Client
	// lastNodeID is a guess at the NodeManager's id, during a look.
	lastNodeID string
}

// Connect logs in to the node. Access is what an earlier session found, or zero.
func Connect(ctx context.Context, dialer *remote.Dialer, spec inventory.Spec, access node.Access) (*Session, error) {
	login, err := loginFor(ctx, spec.Yarn)
	if err != nil {
		return nil, err
	}
	ssh := spec.SSH
	conn, err := dialer.Dial(ctx, sshTarget(spec.Host, ssh))
	if err != nil {
		return nil, err
	}
	access.Sudo = access.Sudo || ssh.Sudo != nil && *ssh.Sudo
	return &Session{Host: node.Host{Conn: conn, Access: access}, spec: spec, web: yarnapi.New(vantageOf(conn), login)}, nil
}

// Close ends the session. A switch that it started goes on.
func (s *Session) Close() {
	s.web.Close()
	_ = s.Conn.Close()
}

// locate finds the NodeManager, and turns to sudo if that is the only way to see it.
func (s *Session) locate(ctx context.Context) (node.Machine, node.Process, error) {
	machine, err := s.Machine(ctx, s.spec.Node.HadoopHome)
	if err != nil {
		return machine, node.Process{}, err
	}
	s.Root = machine.UID == 0
	process, err := choose(machine, s.spec.Node)
	var hidden bool
	if err != nil {
		hidden = machine.Hidden && len(machine.Candidates) == 0
	} else {
		hidden = process.Account.UID != machine.UID
	}
	switch {
	case hidden && s.maySudo():
		s.Sudo = true
		return s.locate(ctx)
	case hidden && !s.Root:
		return machine, process, noAccess()
	case err != nil:
		return machine, process, err
	}
	process, err = s.Inspect(ctx, process)
	return machine, process, err
}

// needsSudo reports whether root sees a NodeManager that is not the login's own.
func needsSudo(machine node.Machine, want inventory.Node) bool {
	process, err := choose(machine, want)
	return err == nil && machine.Login != 0 && machine.Login != process.Account.UID
}

func (s *Session) maySudo() bool { return !s.Root && !s.Sudo && s.spec.SSH.Sudo == nil }

func noAccess() Finding {
	return Finding{"access", "to be root or the NodeManager's user", "neither", "set `ssh.user` to that user, or " + hintRoot}
}

func isHome(home string, machine node.Machine, want inventory.Node) bool {
	return want.HadoopHome == "" || home == path.Clean(want.HadoopHome) || home == machine.Home
}

// choose picks the one NodeManager that the inventory means. Any user can start a process that looks like one.
func choose(machine node.Machine, want inventory.Node) (node.Process, error) {
	matches := slices.DeleteFunc(slices.Clone(machine.Candidates), func(p node.Process) bool {
		user := want.User == "" || want.User == p.User || want.User == strconv.Itoa(p.Account.UID)
		return !user || !isHome(p.Home(), machine, want) && !isHome(p.HadoopHome(), machine, want)
	})
	switch {
	case len(matches) == 1 && matches[0].Cut:
		return node.Process{}, Finding{
			"process", "the NodeManager's whole command line", "its first 4096 bytes, which is all that this kernel shows",
			"shorten its classpath, with wildcards, or update the kernel; Linux 4.2 lifts that limit",
		}
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return node.Process{}, Finding{"process", "one NodeManager", describe(matches), "name the one that you mean with `node.user` or `node.hadoop_home`"}
	case len(machine.Candidates) > 0:
		return node.Process{}, Finding{checkRunning, "a NodeManager that fits the `node` keys", "only " + describe(machine.Candidates), "start it, or correct `node.user` and `node.hadoop_home`"}
	}
	return node.Process{}, notRunning("none", "start it; or set `node.user` and `node.hadoop_home`, and pass --start-stopped; or leave the host out")
}

func describe(processes []node.Process) string {
	var all []string
	for _, p := range processes {
		all = append(all, fmt.Sprintf("pid %d (user %s, home %s)", p.PID, p.User, p.Home()))
	}
	return strings.Join(all, " and ")
}
