//go:build linux

// Scale times nmroll on fleets of stand-in nodes, which it serves over real SSH on loopback.
//
// Each command first runs on one node of testdata/standin, whose shells are real, and all that the node answers is
// recorded. Every node of a fleet then replays that under its own name. A request that was not recorded ends the run.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"nmroll/testdata/standin"
)

var (
	sizes      = flag.String("nodes", "1000,10000", "the fleets' sizes, up to 10000")
	only       = flag.String("commands", "plan,apply,drift", "the commands to time, of plan, apply, drift, again (a second drift), history and rollback (its plan)")
	binary     = flag.String("nmroll", "", "the program to time; by default it is built")
	knownHosts = flag.String("known-hosts", "hashed", "plain, hashed, or shuffled: hashed, and not in the inventory's order")
	jarMB      = flag.Int("jar-mb", 0, "how much to pad the jar")
	siteKB     = flag.Int("site-kb", 16, "the size of yarn-site.xml")
	differ     = flag.Bool("differ", false, "give each node a yarn-site.xml of its own")
	dead       = flag.Int("dead", 0, "the percentage of nodes that accept a connection and then say nothing")
	slow       = flag.Int("slow", 0, "the percentage of nodes at a round trip of "+slowTrip.String())
	proxy      = flag.String("proxy-command", "", "a ProxyCommand for every node, such as 'nc %h %p'")
)

// suite is what runs when no flag describes a fleet.
var suite = []string{
	"-nodes 1000,10000",
	"-nodes 1000 -commands again,history,rollback",
	"-nodes 1000 -commands plan,drift -differ",
	"-nodes 1000 -commands drift -dead 5",
	"-nodes 1000 -commands drift -slow 5",
	"-nodes 20 -commands plan,drift -site-kb 5000",
	"-nodes 20 -commands plan,drift -site-kb 5000 -differ",
}

func main() {
	standin.Main()
	log.SetFlags(0)
	flag.Parse()
	wholeSuite := flag.NFlag() == 0 || flag.NFlag() == 1 && *binary != ""
	defer scope.close()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() { scope.Fatal(<-interrupts) }()
	dir := scope.TempDir()
	if *binary == "" {
		*binary = filepath.Join(dir, "nmroll")
		if said, err := exec.Command("go", "build", "-buildvcs=false", "-o", *binary, "nmroll/cmd/nmroll").CombinedOutput(); err != nil {
			scope.Fatalf("go build: %v\n%s", err, said)
		}
	}
	*binary = must(filepath.Abs(*binary))
	if !wholeSuite {
		timeFleet(dir)
		return
	}
	for _, flags := range suite {
		cmd := exec.Command(must(os.Executable()), append(strings.Fields(flags), "-nmroll", *binary)...)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
		check(cmd.Run())
	}
}

func timeFleet(dir string) {
	model := startModel(dir)
	server := serve(model.bootID)
	desk := newDesk(dir, server, model)
	table := newTable(model)
	left := strings.Split(*only, ",")
	tapes := map[string]*tape{}
	for _, c := range commands {
		if len(left) == 0 {
			break
		}
		tapes[c.key] = &tape{model: model, answers: map[string][]*answer{}}
		server.use(tapes[c.key].record)
		desk.run(c, []string{modelName})
		at := slices.Index(left, c.key)
		if at < 0 {
			continue
		}
		left = slices.Delete(left, at, at+1)
		for size := range strings.SplitSeq(*sizes, ",") {
			hosts := names(must(strconv.Atoi(size)))
			if c.again {
				server.use(newPlayer(tapes[firstDrift.key], hosts, server).play)
				desk.run(firstDrift, hosts)
			}
			server.use(newPlayer(tapes[c.key], hosts, server).play)
			table.add(c, len(hosts), desk.run(c, hosts))
			if c.key == "apply" {
				server.requireUploads(hosts, model.jarSize)
			}
		}
	}
	if table.judge(); len(left) > 0 {
		scope.Fatalf("no such command: %s", left[0])
	}
}

// modelName is as long as every other name, so that no length in an answer changes with the name.
const modelName = "127.101.100.100"

func names(count int) (hosts []string) {
	if count < 1 || count > 10000 {
		scope.Fatalf("a fleet has 1 to 10000 nodes, not %d", count)
	}
	for i := range count {
		hosts = append(hosts, fmt.Sprintf("127.100.%d.%d", 100+i/100, 100+i%100))
	}
	return hosts
}

// percentile spreads the dead and the slow nodes over the fleet.
func percentile(host string) int { return must(strconv.Atoi(host[len(host)-2:])) }

func isDead(host string) bool { return percentile(host) >= 100-*dead }

func isSlow(host string) bool { return percentile(host) >= 100-*dead-*slow }

func write(path, text string) { check(os.WriteFile(path, []byte(text), 0o600)) }
