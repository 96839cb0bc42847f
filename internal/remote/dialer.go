// Package remote gets into nodes as ssh would, and runs scripts, uploads files
// and opens TCP connections there.
package remote

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	defaultTimeout = 15 * time.Second
	maxLookups     = 32 // ssh -G processes at once
)

// Target is a node. Whatever is zero comes from OpenSSH's configuration.
// IdentityFile, KnownHosts and HostKeys apply to its jump hosts too.
type Target struct {
	Host, User   string
	Port         int
	IdentityFile string
	KnownHosts   string
	HostKeys     string // "strict" or "accept-new"
	Jump         string // [user@]host[:port], a comma list of them, or "none"
}

// Options hold for every target.
type Options struct {
	// Ask puts a question to the operator, one at a time. It is nil without a terminal.
	Ask                    func(prompt string, echo bool) (string, error)
	Password, SudoPassword string
	// Timeout bounds getting into one hop; after that, twice as much silence is a failure.
	// The default is the host's ConnectTimeout, or 15 s.
	Timeout    time.Duration
	ConfigFile string // as ssh -F
}

// Dialer opens connections, and keeps what they share. It is safe for concurrent use.
type Dialer struct {
	options  Options
	life     context.Context
	end      context.CancelCauseFunc
	terminal *terminal
	keys     *keyring
	sudo     *password
	lookups  gate
	proxied  atomic.Bool

	configs    configs
	knownHosts memo[string, *knownHosts]
	passwords  memo[string, *password]
	gates      memo[string, gate]
	doors      memo[Target, *door]
}

// NewDialer returns a Dialer, which must be closed.
func NewDialer(options Options) *Dialer {
	d := &Dialer{options: options, terminal: &terminal{prompt: options.Ask}, lookups: make(gate, maxLookups)}
	d.life, d.end = context.WithCancelCause(context.Background())
	d.keys = &keyring{terminal: d.terminal, timeout: cmp.Or(options.Timeout, defaultTimeout)}
	d.sudo = givenPassword(options.SudoPassword)
	return d
}

// Dial logs in to target. The connection outlives ctx.
func (d *Dialer) Dial(ctx context.Context, target Target) (*Conn, error) {
	node, err := await(ctx, func() (*hop, error) { return d.route(target, 0) })
	if err != nil {
		return nil, err
	}
	link, err := d.connect(ctx, node)
	if err != nil {
		return nil, err
	}
	return newConn(link, d.sudo), nil
}

// Close ends every connection, those to jump hosts included.
func (d *Dialer) Close() error {
	d.end(errClosed)
	return nil
}

var errClosed = errors.New("the connection was closed")
