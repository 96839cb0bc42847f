package remote

import (
	"context"
	"fmt"
	"net"
)

// Conn is a connection to a node. It is safe for concurrent use, and holds three sessions at most:
// calls that need the same one take turns.
type Conn struct {
	// OnlyReads lets scripts end with the connection. Set it before the first.
	OnlyReads bool

	link               *link
	sudoPassword       *password
	sudoFailure        error // guarded by the root seat
	user, root, upload seat
	spares             spares
}

func newConn(link *link, sudoPassword *password) *Conn {
	return &Conn{link: link, sudoPassword: sudoPassword, user: newSeat(), root: newSeat(), upload: newSeat()}
}

// Close ends the connection. A script that is running runs on.
func (c *Conn) Close() error {
	c.link.close()
	c.vacate()
	return nil
}

// DialContext connects to addr from the node. Unlike a bare SSH channel, the result honours deadlines.
func (c *Conn) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	if spare := c.spares.take(ctx, addr); spare != nil {
		return spare, nil
	}
	return c.DialOnce(ctx, network, addr)
}

// DialOnce is DialContext for an address that the next look is not expected to need.
func (c *Conn) DialOnce(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := c.link.dial(ctx, network, addr)
	if err != nil {
		return nil, fmt.Errorf("connect to %s from the node: %w", addr, err)
	}
	return conn, nil
}

// vacate closes the idle sessions.
func (c *Conn) vacate() {
	for _, seat := range []seat{c.user, c.root, c.upload} {
		seat.vacate()
	}
}

// occupant is a session that is kept for the next call.
type occupant interface {
	live() bool
	abandon()
}

// seat holds an occupant or nil, and is empty while a call uses it.
type seat chan occupant

func newSeat() seat {
	s := make(seat, 1)
	s <- nil
	return s
}

// take waits for the seat and fills it if need be. The caller sends the occupant back.
func take[T occupant](ctx context.Context, s seat, open func(context.Context) (T, error)) (taken T, err error) {
	if ctx.Err() != nil {
		return taken, context.Cause(ctx)
	}
	select {
	case <-ctx.Done():
		return taken, context.Cause(ctx)
	case held := <-s:
		if held != nil && held.live() {
			return held.(T), nil
		}
	}
	if taken, err = open(ctx); err != nil {
		s <- nil
	}
	return taken, err
}

func (s seat) vacate() {
	select {
	case held := <-s:
		if held != nil {
			held.abandon()
		}
		s <- nil
	default:
	}
}
