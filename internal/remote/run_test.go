package remote

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nmroll/testdata/sshserver"
)

func everyByte() string {
	var text []byte
	for b := 1; b < 256; b++ {
		text = append(text, byte(b))
	}
	return string(text)
}

// exerciseShell holds for every login shell, server and user.
func exerciseShell(t *testing.T, conn *Conn, sudo bool) {
	t.Helper()
	args := []string{everyByte(), "", "it's", "$(echo x) `echo y` !! \\", "\n\n", "-n", "配置"}
	wantOutput(t, conn, Script{Text: `printf '%s\0' "$0" "$@"; cat`, Args: args, Sudo: sudo}, "nmroll\x00"+strings.Join(args, "\x00")+"\x00")
	out, err := conn.Run(t.Context(), Script{Text: "printf out; printf err >&2; exit 7", Sudo: sudo})
	var exit *ExitError
	if string(out) != "out" || !errors.As(err, &exit) || *exit != (ExitError{7, "err"}) {
		t.Fatalf("got %q, %v", out, err)
	}
	const leaks = `for fd in 3 4 5 6 7 8 9; do if (: >&$fd) 2>/dev/null; then echo $fd; fi; done`
	wantOutput(t, conn, Script{Text: leaks, Sudo: sudo}, "")
	wantOutput(t, conn, Script{Text: `sh -c 'kill -PIPE $$'; echo $?`, Sudo: sudo}, "141\n")
}

func TestRun(t *testing.T) {
	t.Parallel()
	for _, sh := range []string{"dash", "bash", "busybox"} {
		t.Run(sh, func(t *testing.T) {
			need(t, sh)
			dir := t.TempDir()
			check(t, os.Symlink(must(exec.LookPath(sh)), filepath.Join(dir, "sh")))
			server := sshserver.Start(t, func(s *sshserver.Server) { s.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"} })
			exerciseShell(t, dial(t, Options{}, targetOf(server)), false)
		})
	}
}

func TestScriptsShareAShellThatTheyCannotDisturb(t *testing.T) {
	t.Parallel()
	conn := dial(t, Options{}, targetOf(sshserver.Start(t)))
	first := must(conn.Run(t.Context(), Script{Text: "echo $PPID $x; x=1; exec >&- 2>&-"}))
	_, err := conn.Run(t.Context(), Script{Text: "if '"})
	wantError(t, err, "exit status 2")
	_, err = conn.Run(t.Context(), Script{Text: "echo", Args: []string{"a\x00"}})
	wantError(t, err, "NUL")
	wantOutput(t, conn, Script{Text: "echo $PPID $x"}, string(first))
}

func TestRunReturnsWhileADaemonRuns(t *testing.T) {
	t.Parallel()
	conn := dial(t, Options{}, targetOf(sshserver.Start(t)))
	pid := must(conn.Run(t.Context(), Script{Text: "sleep 600 </dev/null >/dev/null 2>&1 & printf $!"}))
	wantOutput(t, conn, Script{Text: "kill $1", Args: []string{string(pid)}}, "")
}

func TestOutputIsBounded(t *testing.T) {
	t.Parallel()
	conn := dial(t, Options{}, targetOf(sshserver.Start(t)))
	_, err := conn.Run(t.Context(), Script{Text: "head -c 68000000 /dev/zero"})
	wantError(t, err, "more than 64 MB")
	_, err = conn.Run(t.Context(), Script{Text: "head -c 3000000 /dev/zero >&2; printf end >&2; exit 1"})
	var exit *ExitError
	if !errors.As(err, &exit) || len(exit.Stderr) != maxStderr || !strings.HasSuffix(exit.Stderr, "end") {
		t.Fatalf("got %v", err)
	}
}

// exerciseInterruption has a script print on both streams after interrupt has cut it off.
func exerciseInterruption(ctx context.Context, t *testing.T, conn *Conn, dir string, sudo bool, interrupt func()) error {
	t.Helper()
	const text = `cd "$1"; head -c 4000000 /dev/zero; : >started; until [ -e go ]; do sleep 0.01; done
		for i in 1 2 3 4 5; do echo more; echo more >&2; sleep 0.01; done; head -c 4000000 /dev/zero && : >finished`
	go func() {
		awaitFile(t, filepath.Join(dir, "started"))
		interrupt()
	}()
	out, err := conn.Run(ctx, Script{Text: text, Args: []string{dir}, Sudo: sudo})
	if len(out) == 0 || len(bytes.Trim(out, "\x00")) > 0 {
		t.Errorf("got %d bytes, want the zeros that had arrived", len(out))
	}
	write(t, filepath.Join(dir, "go"), "")
	awaitFile(t, filepath.Join(dir, "finished"))
	return err
}

func TestScriptOutlivesItsConnection(t *testing.T) {
	t.Parallel()
	server := sshserver.Start(t)
	conn := dial(t, Options{}, targetOf(server))
	wantError(t, exerciseInterruption(t.Context(), t, conn, t.TempDir(), false, server.DropConnections), "connection was lost")
	_, err := conn.Run(t.Context(), Script{Text: "true", Sudo: true})
	if !errors.Is(err, errLost) || errors.Is(err, ErrSudo) {
		t.Fatalf("got %v", err)
	}
}

func TestScriptOutlivesItsContext(t *testing.T) {
	t.Parallel()
	conn := dial(t, Options{}, targetOf(sshserver.Start(t)))
	ctx, cancel := context.WithCancel(t.Context())
	if err := exerciseInterruption(ctx, t, conn, t.TempDir(), false, cancel); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	wantOutput(t, conn, Script{Text: "echo next"}, "next\n")
}

func TestTruncatedRequestRunsNothing(t *testing.T) {
	t.Parallel()
	request := string(Script{Text: "echo ran", Args: []string{"a"}}.request("M"))
	for end := range len(request) {
		sh := exec.Command("sh")
		sh.Stdin = strings.NewReader(request[:end+1])
		out, _ := sh.Output()
		if whole := strings.Contains(request[:end+1], "}"); whole != (len(out) > 0) {
			t.Fatalf("%q printed %q", request[:end+1], out)
		}
	}
}

func TestMarkIsFoundAcrossChunks(t *testing.T) {
	const stream = "dataMARMARKrest"
	for size := 1; size <= len(stream); size++ {
		f := frame{mark: []byte("MARK")}
		for i := 0; i < len(stream); i += size {
			f.add([]byte(stream[i:min(i+size, len(stream))]))
		}
		if !f.complete || string(f.data) != "dataMAR" {
			t.Errorf("chunks of %d: got %q", size, f.data)
		}
	}
}
