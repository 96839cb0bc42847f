package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxJumps = 10

// hop is one sshd on the way to a node, or the node's own.
type hop struct {
	target  Target
	config  config
	jump    bool
	via     *hop
	timeout time.Duration
}

func (h *hop) address() string {
	return net.JoinHostPort(h.config.get("hostname"), h.config.get("port"))
}

func (h *hop) login() string { return h.config.get("user") + "@" + h.config.get("hostname") }

// proxyCommand yields to the inventory's jump, as it does to ssh -J.
func (h *hop) proxyCommand() string {
	if h.target.Jump != "" {
		return ""
	}
	return h.config.get("proxycommand")
}

// blame says at which hop err happened.
func (h *hop) blame(err error) error {
	where := "ssh to "
	if h.jump {
		where += "jump host "
	}
	where += h.config.get("user") + "@" + h.address()
	if h.via != nil {
		where += " through " + h.via.target.Host
	}
	if h.config.on(withoutSSH) {
		where += " (no ssh program is installed, so OpenSSH's configuration was not read)"
	}
	return fmt.Errorf("%s: %w", where, err)
}

// route resolves a target and the jump hosts before it.
func (d *Dialer) route(t Target, depth int) (*hop, error) {
	c, err := d.configs.of(d, t)
	if err != nil {
		return nil, fmt.Errorf("ssh to %q: %w", t.Host, err)
	}
	seconds, _ := strconv.Atoi(c.get("connecttimeout"))
	h := &hop{target: t, config: c, jump: depth > 0}
	h.timeout = cmp.Or(d.options.Timeout, time.Duration(seconds)*time.Second, defaultTimeout)
	if h.proxyCommand() != "" {
		d.proxied.Store(true)
	}
	jumps := cmp.Or(t.Jump, c.get("proxyjump"), "none")
	if jumps == "none" {
		return h, nil
	}
	if depth == maxJumps {
		return nil, h.blame(fmt.Errorf("more than %d jumps, which looks like a loop; give the jump host `ProxyJump none`", maxJumps))
	}
	last, err := t.lastJump(jumps)
	if err != nil {
		return nil, h.blame(err)
	}
	h.via, err = d.route(last, depth+1)
	return h, err
}

// hostAndPort takes any host in brackets, since ssh -G puts them around an IPv4 address too.
var hostAndPort = regexp.MustCompile(`^(?:\[([^\[\]]+)\]|([^:/\[\]]+))(?::(\d+))?$`)

// lastJump is the last host of a list, reached through those before it.
func (t Target) lastJump(list string) (Target, error) {
	comma := strings.LastIndex(list, ",")
	spec := strings.TrimPrefix(strings.TrimSpace(list[comma+1:]), "ssh://")
	at := strings.LastIndex(spec, "@")
	address := hostAndPort.FindStringSubmatch(spec[at+1:])
	if address == nil {
		return t, fmt.Errorf("bad jump host %q; write [user@]host[:port]", spec)
	}
	t.Host, t.User, t.Jump = address[1]+address[2], spec[:max(at, 0)], list[:max(comma, 0)]
	t.Port, _ = strconv.Atoi(address[3])
	return t, nil
}

// Host and user reach a local shell through ProxyCommand and Match exec, and a host's name may come from the network.
var (
	plainHost = regexp.MustCompile(`^[\pL\pN_:][\pL\pN_:.%+/@-]*$`)
	plainUser = regexp.MustCompile(`^([\pL\pN_][\pL\pN_:.%+/@#=\\-]*\$?)?$`)
)

func (t Target) validate() error {
	switch {
	case !plainHost.MatchString(t.Host):
		return errors.New("not a host name; correct it in the inventory")
	case !plainUser.MatchString(t.User):
		return fmt.Errorf("%q is not a user name; correct ssh.user", t.User)
	case t.Port < 0 || t.Port > 65535:
		return fmt.Errorf("%d is not a port; correct ssh.port", t.Port)
	case t.HostKeys != "" && t.HostKeys != "strict" && t.HostKeys != "accept-new":
		return fmt.Errorf("ssh.host_keys is %q; write strict or accept-new", t.HostKeys)
	}
	return nil
}
