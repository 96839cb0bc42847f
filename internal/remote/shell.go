package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// MaxStdout bounds what a script may print.
	MaxStdout = 64 << 20
	maxStderr = 64 << 10

	// ready follows whatever the login scripts print. It is split in sayReady, which they might echo.
	ready    = "nmroll-is-ready"
	sayReady = `printf nmroll-%s-ready is; printf nmroll-%s-ready is >&2`

	// bootstrap is all that the login shell sees, and means the same in sh, zsh and csh. The two relays
	// go on reading when the connection is gone, which spares a script SIGPIPE without ignoring that
	// signal: a daemon would inherit an ignored one.
	bootstrap = `sh -c 'relay() { cat; exec cat >/dev/null; } 2>/dev/null; ` +
		`{ { ` + sayReady + `; exec sh; } 2>&1 >&3 3>&- | relay >&2; } 3>&1 | relay'`
	// bareBootstrap saves the six processes of the relays.
	bareBootstrap = `sh -c '` + sayReady + `; exec sh'`
)

var errShellEnded = errors.New("the shell on the node ended")

// shell is a long-lived sh that reads commands from its standard input.
type shell struct {
	*session
	link           *link
	out, err       <-chan []byte // nil once drained
	stdout, stderr frame
}

// frame is the output up to a mark.
type frame struct {
	mark     []byte
	data     []byte
	complete bool
}

func (f *frame) add(chunk []byte) {
	if f.complete {
		return
	}
	from := max(0, len(f.data)-len(f.mark))
	f.data = append(f.data, chunk...)
	if i := bytes.Index(f.data[from:], f.mark); i >= 0 {
		f.data, f.complete = f.data[:from+i], true
	}
}

func (c *Conn) startShell(ctx context.Context, command string) (*shell, error) {
	session, err := c.start(ctx, "exec", command)
	if err != nil {
		return nil, err
	}
	s := &shell{session: session, link: c.link, out: session.chunks(session), err: session.chunks(session.Stderr())}
	s.expect(ready)
	return s, nil
}

func (c *Conn) bootstrap() string {
	if c.OnlyReads {
		return bareBootstrap
	}
	return bootstrap
}

func (c *Conn) userShell(ctx context.Context) (*shell, error) {
	return c.readyShell(ctx, c.bootstrap())
}

// readyShell returns once the command has said that it is ready.
func (c *Conn) readyShell(ctx context.Context, command string) (*shell, error) {
	ctx, dog := watch(ctx, c.link.patience)
	defer dog.stop()
	s, err := c.startShell(ctx, "exec "+command)
	if err != nil {
		return nil, fmt.Errorf("cannot start sh: %w", err)
	}
	if err = s.receive(ctx, s.framed); err == nil {
		return s, nil
	}
	s.abandon()
	if errors.Is(err, errShellEnded) || errors.As(err, new(silence)) {
		err = fmt.Errorf("%w%s; check that `ssh HOST sh` works: the account's shell, its login scripts, ForceCommand", err, s.said())
	}
	return nil, fmt.Errorf("cannot start sh: %w", err)
}

func (s *session) chunks(from io.Reader) <-chan []byte {
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		buffer := make([]byte, 8<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			select {
			case chunks <- slices.Clone(buffer[:n]):
			case <-s.over.Done():
				return
			}
		}
	}()
	return chunks
}

func (s *shell) expect(mark string) {
	s.stdout, s.stderr = frame{mark: []byte(mark)}, frame{mark: []byte(mark)}
}

func (s *shell) framed() bool { return s.stdout.complete && s.stderr.complete }

func (s *shell) said() string {
	return saying(slices.Concat(s.stdout.data, s.stderr.data))
}

// send does not wait. If the write fails, so does the next receive.
func (s *shell) send(text []byte) {
	go func() { _, _ = s.Write(text) }()
}

// receive gathers output until it is enough.
func (s *shell) receive(ctx context.Context, enough func() bool) error {
	for !enough() {
		if s.out == nil && s.err == nil {
			return s.ended(ctx)
		}
		select {
		case chunk, open := <-s.out:
			if s.stdout.add(chunk); !open {
				s.out = nil
			}
		case chunk, open := <-s.err:
			if s.stderr.add(chunk); !open {
				s.err = nil
			}
			s.stderr.data = s.stderr.data[max(0, len(s.stderr.data)-maxStderr):]
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if !s.stdout.complete && len(s.stdout.data) > MaxStdout+statusDigits+len(s.stdout.mark) {
			return fmt.Errorf("the node printed more than %d MB", MaxStdout>>20)
		}
	}
	return nil
}

func (s *shell) ended(ctx context.Context) error {
	select {
	case <-s.exited:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.status == 0 && !s.link.alive(ctx) {
		return s.link.lost(io.EOF)
	}
	return errShellEnded
}
