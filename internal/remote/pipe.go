package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// receiver reads the size and the name, a line each, and then the data. It says that it is ready before the lines, before the data,
// and once the file is whole. Like bootstrap, it means the same to every login shell. set -C would write to a planted FIFO.
const receiver = `sh -c 'export LC_ALL=C; umask 077; ready() { ` + sayReady + `; }; ready; read -r size && IFS= read -r name || exit; ` +
	`dd if=/dev/null of="$name" conv=excl status=none || exit; ready; ` +
	`cat >"$name" && [ $(wc -c <"$name") = "$size" ] && ready || rm -f -- "$name"'`

// pipe carries each file to the standard input of a command of its own, for nodes without SFTP.
type pipe struct{ conn *Conn }

func (pipe) live() bool { return true }
func (pipe) abandon()   {}

func (p pipe) carry(ctx context.Context, dog *watchdog, src io.Reader, size int64, name string) error {
	if strings.ContainsAny(name, "\n\x00") {
		return errors.New("without SFTP, a name cannot hold a line break or a NUL byte")
	}
	s, err := p.conn.readyShell(ctx, receiver)
	if err != nil {
		return err
	}
	defer s.abandon()
	dog.feed()
	s.expect(ready)
	s.send(fmt.Appendf(nil, "%d\n%s\n", size, name))
	if err := s.receive(ctx, s.framed); err != nil {
		return s.explainReceiver(err, name)
	}
	s.expect(ready)
	unsent := make(chan error, 1)
	go func() {
		sent, err := io.Copy(s, tap{io.LimitReader(src, size+1), func(int) { dog.feed() }})
		if err == nil && sent != size {
			err = errResized(size)
		}
		unsent <- err
		_ = s.CloseWrite()
	}()
	if err = s.receive(ctx, s.framed); errors.Is(err, errShellEnded) && len(s.stderr.data) == 0 && len(unsent) > 0 {
		// The node had nothing to complain of, so the source is at fault.
		err = cmp.Or(<-unsent, err)
	}
	return s.explainReceiver(err, name)
}

func (s *shell) explainReceiver(err error, name string) error {
	said := func(text string) bool { return bytes.Contains(s.stderr.data, []byte(text)) }
	switch {
	case !errors.Is(err, errShellEnded):
		return err
	case said("File exists"):
		return os.ErrExist
	case said("No such file"):
		return os.ErrNotExist
	case said("No space left"):
		return errFull(path.Dir(name))
	}
	return fmt.Errorf("%w%s; check the quota and the mount of %s", err, s.said(), path.Dir(name))
}
