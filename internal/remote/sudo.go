package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrSudo is wrapped by every failure to become root.
var ErrSudo = errors.New("cannot become root with sudo")

const (
	// sudo prints %% as %, so a login shell that echoes its command cannot pass for the prompt.
	sudoPromptOption = "nmroll%%password:"
	sudoPrompt       = "nmroll%password:"

	passwordFix = "use --ask-sudo-pass or set NMROLL_SUDO_PASSWORD"
	notFound    = 127
)

var errWrongPassword = errors.New("the password is wrong")

// rootShell fails only once on a connection, as sudo counts and reports each failure.
func (c *Conn) rootShell(ctx context.Context) (*shell, error) {
	if c.sudoFailure != nil {
		return nil, c.sudoFailure
	}
	options := "-n"
	if c.sudoPassword != nil {
		options = "-S -p " + sudoPromptOption
	}
	watched, dog := watch(ctx, c.link.patience)
	defer dog.stop()
	s, err := c.startShell(watched, "exec env LC_ALL=C sudo "+options+" -- "+c.bootstrap())
	if err != nil {
		return nil, fmt.Errorf("cannot start sudo: %w", err)
	}
	if err = s.authenticate(watched, dog, c.sudoPassword); err == nil {
		return s, nil
	}
	s.abandon()
	if ctx.Err() != nil || errors.Is(err, errLost) {
		return nil, err
	}
	c.sudoFailure = fmt.Errorf("%w: %s", ErrSudo, s.explainSudo(err))
	return nil, c.sudoFailure
}

// authenticate sends the password only in answer to sudo's prompt, so the shell never reads it.
func (s *shell) authenticate(ctx context.Context, dog *watchdog, secret *password) error {
	settled := func() bool { return s.framed() || secret != nil && bytes.Contains(s.stderr.data, []byte(sudoPrompt)) }
	if err := s.receive(ctx, settled); err != nil || s.framed() {
		return err
	}
	resume := dog.pause()
	text, giveBack, err := secret.borrow(ctx)
	resume()
	if err != nil {
		return err
	}
	defer giveBack()
	s.stderr.data = nil
	line, _, _ := strings.Cut(text, "\n") // sudo reads one line, and the shell would get the rest
	s.send([]byte(line + "\n"))
	err = s.receive(ctx, settled)
	switch {
	case s.framed():
		secret.proven.Store(true)
	case err == nil, bytes.Contains(s.stderr.data, []byte("incorrect password")):
		secret.refusals.Add(1)
		return errWrongPassword
	}
	return err
}

func (s *shell) explainSudo(err error) string {
	said := func(text string) bool { return bytes.Contains(s.stderr.data, []byte(text)) }
	switch {
	case errors.As(err, new(silence)):
		return fmt.Sprintf("%v%s; see what `sudo true` waits for there", err, s.said())
	case !errors.Is(err, errShellEnded):
		return fmt.Sprintf("%v; to give another, %s", err, passwordFix)
	case s.status == notFound:
		return "it is not installed; install it, or log in as root or as the NodeManager's user"
	case said("must have a tty"):
		return "sudoers has requiretty; add `Defaults:USER !requiretty` for this user"
	case said("password is required"), said("authentication is required"):
		return "it needs a password; " + passwordFix
	}
	return fmt.Sprintf("it is not allowed%s; let this user run sh as root in sudoers, or log in as the NodeManager's user", s.said())
}
