//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/sys/unix"

	"nmroll/testdata/standin"
)

const maxFiles = 1024

// desk is the operator's folder.
type desk struct {
	dir    string
	server *server
	model  *model
}

func newDesk(dir string, s *server, m *model) desk {
	d := desk{dir, s, m}
	write(d.path("key"), string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(s.userKey, "")))))
	write(d.path("ssh_config"), fmt.Sprintf("Host 127.*\n Port %d\n User yarn\n IdentityFile %q\n IdentitiesOnly yes\n UserKnownHostsFile %q\n ProxyCommand %s\nHost *\n Include /etc/ssh/ssh_config\n",
		s.port, d.path("key"), d.path("known_hosts"), cmp.Or(*proxy, "none")))
	return d
}

func (d desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d desk) describe(hosts []string) {
	write(d.path("nmroll.yaml"), fmt.Sprintf("ssh: {sudo: false}\nshuffle: {jar: %q, port: %d}\nheap: 1g\nmax_down: %d%%\nrollout: {bake: 0s}\nnode: {hadoop_home: %q, state_dir: %q}\nhosts:\n  - %s\n",
		d.model.jar, d.model.ShufflePort, *dead, d.model.Home, d.model.Path(standin.StateDir), strings.Join(hosts, "\n  - ")))
	var lines []string
	for _, host := range hosts {
		name := knownhosts.Normalize(net.JoinHostPort(host, strconv.Itoa(d.server.port)))
		if *knownHosts != "plain" {
			name = knownhosts.HashHostname(name)
		}
		lines = append(lines, name+" "+string(ssh.MarshalAuthorizedKey(d.server.hostKey(host).PublicKey())))
	}
	if *knownHosts == "shuffled" {
		rand.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	}
	write(d.path("known_hosts"), strings.Join(lines, ""))
}

// usage is what one run cost. cpu leaves out the programs that nmroll ran, and peakKB and files are sampled.
type usage struct {
	time, cpu, childCPU time.Duration
	peakKB, files       int
}

// run runs nmroll, and checks what it says of every host.
func (d desk) run(c command, hosts []string) usage {
	d.describe(hosts)
	cache := d.path(fmt.Sprint("cache-", hosts[0], "-", len(hosts)))
	if !c.again {
		check(os.RemoveAll(cache))
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, maxFiles), "sh", *binary}, strings.Fields(c.args)...)...)
	cmd.Env = append(os.Environ(), "NMROLL_SSH_CONFIG="+d.path("ssh_config"), "XDG_CACHE_HOME="+cache, "SSH_AUTH_SOCK=")
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = d.dir, &stdout, &stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if c.status == "" {
		terminal := sayingNo()
		defer func() { _ = terminal.Close() }()
		cmd.Stdin, cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = terminal, true, true
	}
	check(cmd.Start())
	used := measure(cmd.Process.Pid)
	exit := cmd.Wait()
	if err := c.verify(stdout.Bytes(), exit, hosts); err != nil {
		scope.Fatalf("nmroll %s on %d nodes: %v\n%.2000s\n%.2000s", c.name, len(hosts), err, &stdout, &stderr)
	}
	return used
}

// measure returns when the process has ended, and leaves it to be reaped. The kernel's own figures at that point
// would count its children's time, and this process's memory.
func measure(pid int) (used usage) {
	began, ended := time.Now(), make(chan time.Duration)
	go func() {
		for unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
			continue
		}
		ended <- time.Since(began)
	}()
	proc := "/proc/" + strconv.Itoa(pid)
	for tick := 0; used.time == 0; tick++ {
		select {
		case used.time = <-ended:
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(proc + "/status")
			if _, peak, found := strings.Cut(string(status), "VmHWM:"); found {
				used.peakKB = must(strconv.Atoi(strings.Fields(peak)[0]))
			}
			if tick%10 == 0 {
				open, _ := os.ReadDir(proc + "/fd")
				used.files = max(used.files, len(open))
			}
		}
	}
	stat := must(os.ReadFile(proc + "/stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	ticks := func(i int) time.Duration { return time.Duration(must(strconv.Atoi(fields[i]))) * 10 * time.Millisecond }
	used.cpu, used.childCPU = ticks(11)+ticks(12), ticks(13)+ticks(14)
	return used
}
