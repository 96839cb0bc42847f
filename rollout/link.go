package rollout

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"nmroll/checks"
)

const (
	pollInterval  = 100 * time.Millisecond
	retryInterval = time.Second
)

// link is a session that is opened again after it fails.
type link struct {
	dial    func(context.Context) (*checks.Session, error)
	session *checks.Session
	// open counts the sessions of all the run's links, and kept is how many of them may rest.
	open *atomic.Int64
	kept int
}

// use calls do with an open session. A Finding is an answer from the node, so the session is kept after one.
func (l *link) use(ctx context.Context, do func(*checks.Session) error) (err error) {
	if l.session == nil {
		if l.session, err = l.dial(ctx); err != nil {
			return err
		}
		l.open.Add(1)
	}
	if err = do(l.session); err != nil && !errors.As(err, new(checks.Finding)) {
		l.drop()
	}
	return err
}

func (l *link) drop() {
	if l.session != nil {
		l.session.Close()
		l.session = nil
		l.open.Add(-1)
	}
}

// rest is for a node that now waits. Its session is kept only while the run has descriptors to spare.
func (l *link) rest() {
	if l.open.Load() > int64(l.kept) {
		l.drop()
	}
}

// poll calls ask until it is done, or has done nothing but fail for the length of patience.
func (l *link) poll(ctx context.Context, patience time.Duration, ask func(*checks.Session) (done bool, err error)) error {
	answered := time.Now()
	for {
		var done bool
		err := l.use(ctx, func(s *checks.Session) (err error) {
			done, err = ask(s)
			return err
		})
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			answered = time.Now()
		case time.Since(answered) > patience:
			return err
		}
		interval := pollInterval
		if l.session == nil {
			interval = retryInterval
		}
		if !pause(ctx, interval) {
			return errors.Join(err, ctx.Err())
		}
	}
}
