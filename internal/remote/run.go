package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nmroll/internal/shellword"
)

// Script is a POSIX shell script and its arguments, which may hold any byte but NUL.
type Script struct {
	Text string
	Args []string
	// Env holds NAME=VALUE entries. Unlike Args, other users of the node cannot see them.
	Env  []string
	Sudo bool
}

// ExitError reports a script that ran and failed.
type ExitError struct {
	Status int
	Stderr string // its last 64 KB
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("exit status %d%s", e.Status, saying([]byte(e.Stderr)))
}

// Run runs a script with no input and no terminal, and returns what it printed, even with an error.
// Neither the end of ctx nor that of the connection stops a script that has started.
func (c *Conn) Run(ctx context.Context, script Script) (stdout []byte, err error) {
	mark := rand.Text()
	request := script.request(mark)
	if bytes.IndexByte(request, 0) >= 0 {
		return nil, errors.New("a script and its arguments cannot hold a NUL byte")
	}
	seat, open := c.user, c.userShell
	if script.Sudo {
		seat, open = c.root, c.rootShell
	}
	sh, err := take(ctx, seat, open)
	if err != nil {
		return nil, err
	}
	defer func() { seat <- sh }()
	sh.expect(mark)
	sh.send(request)
	if err := sh.receive(ctx, sh.framed); err != nil {
		sh.abandon()
		if !sh.stdout.complete {
			return sh.stdout.data, err
		}
	}
	return sh.result()
}

const statusDigits = 3

// request is in braces, so that the shell runs none of it unless all of it arrives.
func (s Script) request(mark string) []byte {
	// Requests are much of what a large run allocates, so there is room for the quotes from the start.
	size := len(s.Text)
	for _, word := range slices.Concat(s.Env, s.Args) {
		size += len(word)
	}
	text := append(make([]byte, 0, size+size/8+256), "{ "...)
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		text = append(shellword.Append(append(text, name+"="...), value), ' ')
	}
	text = shellword.Append(text, append([]string{"sh", "-c", "--", s.Text, "nmroll"}, s.Args...)...)
	return fmt.Appendf(text, " </dev/null; printf %%0%dd%s $?; printf %s >&2; }\n", statusDigits, mark, mark)
}

func (s *shell) result() ([]byte, error) {
	end := max(0, len(s.stdout.data)-statusDigits)
	stdout := s.stdout.data[:end]
	status, err := strconv.Atoi(string(s.stdout.data[end:]))
	if err != nil {
		return stdout, fmt.Errorf("the node's shell gave no exit status: %w", err)
	}
	if status != 0 {
		return stdout, &ExitError{Status: status, Stderr: string(s.stderr.data)}
	}
	return stdout, nil
}
