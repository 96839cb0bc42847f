package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// reach opens a byte stream to the hop's sshd.
func (h *hop) reach(ctx context.Context, via *link) (net.Conn, error) {
	switch {
	case via != nil:
		return h.reachThrough(ctx, via)
	case h.proxyCommand() != "":
		return startProxy(h.config.expandTokens(h.proxyCommand()))
	}
	var dialer net.Dialer
	if source := net.ParseIP(h.config.get("bindaddress")); source != nil {
		dialer.LocalAddr = &net.TCPAddr{IP: source}
	}
	family := map[string]string{"inet": "4", "inet6": "6"}[h.config.get("addressfamily")]
	conn, err := dialer.DialContext(ctx, "tcp"+family, h.address())
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w; check the name, the port and that sshd runs, or set ssh.jump if it is behind a bastion", causeOf(ctx, err))
	}
	return conn, nil
}

func (h *hop) reachThrough(ctx context.Context, via *link) (net.Conn, error) {
	conn, err := via.tunnel(ctx, "tcp", h.address())
	switch {
	case err == nil, errors.Is(err, ErrForwardingForbidden):
		return conn, err
	case errors.Is(err, errLost):
		return nil, hangUp{fmt.Errorf("jump host: %w", err)}
	}
	return nil, fmt.Errorf("the jump host cannot connect: %w; check the name, the port and that sshd runs, as seen from there", err)
}

// causeOf prefers the reason why ctx ended to the error that followed from it.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// MostProxied is how many connections fit in the usual 1,024 descriptors, where each has a ProxyCommand's three pipes and process.
const MostProxied = 224

// Proxied reports whether any host so far has had a ProxyCommand.
func (d *Dialer) Proxied() bool { return d.proxied.Load() }

// proxy is a connection through a ProxyCommand's standard input and output.
type proxy struct {
	net.Conn
	command string
	stderr  bytes.Buffer
	kill    context.CancelFunc
	exited  chan struct{}
}

func startProxy(command string) (net.Conn, error) {
	ctx, kill := context.WithCancel(context.Background())
	near, far := net.Pipe()
	p := &proxy{Conn: near, command: command, kill: kill, exited: make(chan struct{})}
	cmd := localShell(ctx, command)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = far, &p.stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, p.explain(err)
	}
	go pour(stdin, far)
	go func() {
		_ = cmd.Wait()
		_ = far.Close()
		close(p.exited)
	}()
	return p, nil
}

// localShell keeps Ctrl-C from the command, since started nodes finish through it.
func localShell(ctx context.Context, command string) *exec.Cmd {
	if runtime.GOOS == "windows" {
		return exec.CommandContext(ctx, "cmd", "/C", command)
	}
	return exec.CommandContext(ctx, "/bin/sh", "-c", `trap '' INT; exec "${SHELL:-/bin/sh}" -c "exec $1"`, "sh", command)
}

func (p *proxy) Close() error {
	err := p.Conn.Close()
	p.kill()
	<-p.exited
	return err
}

// explain is for a proxy that has ended.
func (p *proxy) explain(err error) error {
	err = fmt.Errorf("ProxyCommand %q did not reach sshd: %w%s; run it by hand to see why", p.command, err, saying(p.stderr.Bytes()))
	// So says an inner ssh when its own server sheds load.
	if strings.Contains(p.stderr.String(), "exchange_identification") {
		return hangUp{err}
	}
	return err
}

func pour(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
