//go:build linux

package main

import "fmt"

// The targets: ten times the nodes may cost 11 times the time.
const (
	mostGrowth = 1.1
	mostMB     = 256
)

// table prints each run as it ends, and then how the runs stand against the targets.
type table struct {
	first    map[string]run
	verdicts []string
	peakMB   int
}

type run struct {
	nodes int
	usage
}

func newTable(m *model) *table {
	files := "the same"
	if *differ {
		files = "each its own"
	}
	fmt.Printf("\nStand-in nodes, %d%% dead, %d%% slow; yarn-site.xml of %d KB, %s; jar of %.1f MB; %s known_hosts; ulimit -n %d\n\n",
		*dead, *slow, *siteKB, files, float64(m.jarSize)/1e6, *knownHosts, maxFiles)
	fmt.Println("| Command | Nodes | Time | nmroll's CPU | Its children's | Peak RSS | Descriptors |\n|---|--:|--:|--:|--:|--:|--:|")
	return &table{first: map[string]run{}}
}

func (t *table) add(c command, nodes int, used usage) {
	fmt.Printf("| %s | %d | %.1f s | %.1f s | %.1f s | %d MB | %d |\n",
		c.name, nodes, used.time.Seconds(), used.cpu.Seconds(), used.childCPU.Seconds(), used.peakKB>>10, used.files)
	t.peakMB = max(t.peakMB, used.peakKB>>10)
	first, known := t.first[c.key]
	if !known {
		t.first[c.key] = run{nodes, used}
		return
	}
	ratio, limit := used.time.Seconds()/first.time.Seconds(), mostGrowth*float64(nodes)/float64(first.nodes)
	t.verdicts = append(t.verdicts, fmt.Sprintf("%s, %d nodes / %d: %.1fx the CPU, %.1fx the time, at most %.1fx: %s",
		c.name, nodes, first.nodes, used.cpu.Seconds()/first.cpu.Seconds(), ratio, limit, verdict(ratio <= limit)))
}

func (t *table) judge() {
	fmt.Println()
	for _, line := range t.verdicts {
		fmt.Println(" ", line)
	}
	fmt.Printf("  peak memory: %d MB, under %d MB: %s\n", t.peakMB, mostMB, verdict(t.peakMB < mostMB))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
