package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"nmroll/testdata/fakejar"
	"nmroll/testdata/standin"
)

// seenOnce is a fleet of one node in sync, whose jar is old enough for its hash to be kept.
func seenOnce(t *testing.T) (fleet, *standin.Node) {
	f := startFleet(t, 1, installByHand(t))
	time.Sleep(4 * time.Second)
	f.run(0, "drift")
	return f, f.Nodes[0]
}

func TestLaterLookIsOneScriptAndReadsNoJar(t *testing.T) {
	f, n := seenOnce(t)
	n.Write("run/shims/sha256sum", "#!/bin/sh\nexit 1\n")
	must(t, os.Chmod(n.Path("run/shims/sha256sum"), 0o755))
	var calls []string
	n.Watch([]string{"sh"}, func(p standin.Point) bool {
		if p.Kind == standin.Call {
			calls = append(calls, p.Name)
		}
		return true
	})
	f.run(0, "drift")
	n.Settle()
	equal(t, "calls", calls, []string{"several"})
}

func TestJarAlteredWithItsSizeAndTimeKeptIsFound(t *testing.T) {
	f, n := seenOnce(t)
	jar := n.Running().Jar
	was, err := os.Stat(jar)
	must(t, err)
	data, err := os.ReadFile(jar)
	must(t, err)
	slices.Reverse(data)
	must(t, os.WriteFile(jar, data, 0o644))
	must(t, os.Chtimes(jar, was.ModTime(), was.ModTime()))
	f.run(2, "drift", "--json").document().finds("nm1", "jar")
}

// Each change leads to something that the routine does not ask.
func TestRoutineNeverChangesWhatIsFound(t *testing.T) {
	slow(t)
	f, n := seenOnce(t)
	cache := filepath.Join(f.Dir, ".cache")
	for i, change := range []func(){
		func() { n.Stop(); n.Start() },
		func() { fakejar.Write(t, n.Path(standin.Lib), "2.4.8", 8) },
		func() {
			n.Write("etc/hadoop/more.sh", "export YARN_NODEMANAGER_HEAPSIZE=300\n")
			n.Write(standin.Env, n.Read(standin.Env)+". $HADOOP_CONF_DIR/more.sh\n")
		},
		func() { n.Write("etc/hadoop/more.sh", "export YARN_NODEMANAGER_HEAPSIZE=301\n") },
		func() {
			n.Write("run/shims/gzip", "#!/bin/sh\nexit 127\n")
			must(t, os.Chmod(n.Path("run/shims/gzip"), 0o755))
		},
		func() {
			files, _ := filepath.Glob(cache + "/nmroll/*/*")
			must(t, os.WriteFile(files[0], []byte(`{"Calls": [{"Ver`), 0o600))
		},
	} {
		change()
		code := min(i, 1) * 2
		byRoutine := f.run(code, "drift", "--json").document().Nodes
		must(t, os.RemoveAll(cache))
		equal(t, "the nodes", byRoutine, f.run(code, "drift", "--json").document().Nodes)
	}
}

func TestReadErrorIsNotRemembered(t *testing.T) {
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	must(t, os.Rename(fakejar.Write(t, n.Path(standin.Lib), "2.4.8", 8), n.Path(standin.Lib+"/spark-shuffle.jar")))
	grep, err := exec.LookPath("grep")
	must(t, err)
	n.Write("run/shims/grep", "#!/bin/sh\n[ \"$1\" != -qF ] || exit 2\nexec "+grep+" \"$@\"\n")
	must(t, os.Chmod(n.Path("run/shims/grep"), 0o755))
	time.Sleep(4 * time.Second)
	<-f.command("drift").start().ended
	must(t, os.Remove(n.Path("run/shims/grep")))
	f.run(2, "drift", "--json").document().finds("nm1", "rival")
}
