package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

const keepAlive = "keepalive@openssh.com"

var (
	// ErrRefused means that the node tried the address, and nothing listens there.
	ErrRefused = errors.New("connection refused")
	// ErrForwardingForbidden means that sshd would not try the address.
	ErrForwardingForbidden = errors.New("sshd forbids TCP forwarding")

	errLost = errors.New("the connection was lost")
)

// wire notes any sign of life, because a keepalive's answer may be queued behind an upload.
type wire struct {
	net.Conn
	link atomic.Pointer[link]
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if l := w.link.Load(); l != nil && n > 0 {
		l.heard()
	}
	return n, err
}

// link is a logged-in connection that closes itself when its peer falls silent.
type link struct {
	client   *ssh.Client
	life     context.Context
	dog      *watchdog
	patience time.Duration
	reads    int
}

func newLink(parent context.Context, client *ssh.Client, wire *wire, patience time.Duration) *link {
	life, dog := watch(parent, patience)
	l := &link{client: client, life: life, dog: dog, patience: patience}
	wire.link.Store(l)
	context.AfterFunc(life, func() { _ = client.Close() })
	go func() { dog.cancel(client.Wait()) }()
	go l.keepAlive()
	return l
}

// heard also answers sshd's greeting after the login. Until that is acknowledged, sshd holds back the first session,
// and TCP puts off an acknowledgement for 40 ms unless it has something to send.
func (l *link) heard() {
	const greetingReads = 2
	l.dog.feed()
	if l.reads++; l.reads <= greetingReads {
		go func() { _, _, _ = l.client.SendRequest(keepAlive, false, nil) }()
	}
}

func (l *link) keepAlive() {
	for {
		select {
		case <-l.life.Done():
			return
		case <-time.After(l.patience / 4):
			_, _, _ = l.client.SendRequest(keepAlive, true, nil)
		}
	}
}

func (l *link) close() {
	l.dog.stop()
	_ = l.client.Close()
}

// lost explains an error that came from the connection's end.
func (l *link) lost(err error) error {
	return fmt.Errorf("%w: %w", errLost, causeOf(l.life, err))
}

// alive tells a channel that ended by itself from one that went with the connection.
func (l *link) alive(ctx context.Context) bool {
	_, err := await(ctx, func() (bool, error) {
		ok, _, err := l.client.SendRequest(keepAlive, true, nil)
		return ok, err
	})
	return err == nil
}

// trickle is pour with a small buffer: a look has several tunnels, and they carry little.
func trickle(to io.WriteCloser, from io.Reader) {
	_, _ = io.CopyBuffer(to, from, make([]byte, 4<<10))
	_ = to.Close()
}

// dial is a tunnel that honours deadlines.
func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, dog := watch(ctx, l.patience/2)
	defer dog.stop()
	channel, err := l.tunnel(ctx, network, address)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	go trickle(channel, far)
	go trickle(far, channel)
	return near, nil
}

func (l *link) tunnel(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := l.client.DialContext(ctx, network, address)
	var rejected *ssh.OpenChannelError
	switch {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !errors.As(err, &rejected):
		if l.alive(ctx) {
			return nil, err
		}
		return nil, l.lost(err)
	case rejected.Reason == ssh.Prohibited:
		return nil, fmt.Errorf("%w to %s; allow it with AllowTcpForwarding and PermitOpen, and in the key's authorized_keys options", ErrForwardingForbidden, address)
	case strings.Contains(rejected.Message, "refused"):
		return nil, ErrRefused
	}
	return nil, fmt.Errorf("sshd says %q", rejected.Message)
}
