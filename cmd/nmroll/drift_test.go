package main

import (
	"os"
	"strings"
	"testing"

	"nmroll/testdata/fakejar"
	"nmroll/testdata/standin"
)

func TestDriftGroupsLikeNodesAndWritesNothing(t *testing.T) {
	f := startFleet(t, 3, installByHand(t))
	f.run(0, "drift", "--json").document().shows("in_sync", "in_sync", "in_sync")
	for _, n := range f.Nodes[1:] {
		n.Write(standin.Env, "export YARN_NODEMANAGER_HEAPSIZE=300\n")
	}
	before := f.snapshot()
	contains(t, f.run(2, "drift").stdout.String(), "nm1: in sync", "nm2, nm3: drifted", "300 MB at the next start", "`nmroll apply` mends this")
	metrics := f.run(2, "drift", "--format", "prometheus").stdout.String()
	contains(t, metrics, "nmroll_nodes{status=\"drifted\"} 2\n", "nmroll_node_in_sync{host=\"nm1\"} 1\n", "nmroll_node_finding{host=\"nm3\",check=\"heap\"} 1\n")
	before.untouched(f.Nodes...)
}

func TestDriftExitsOneOnlyIfNoNodeIsReached(t *testing.T) {
	f := startFleet(t, 2, installByHand(t))
	f.Nodes[0].SetOffline(true)
	f.run(2, "drift", "--json").document().shows("unreachable", "in_sync")
	f.run(1, "drift", "--json", "--limit", "nm1").document().shows("unreachable")
}

func TestLimitListsTheClusterOnlyForANodeThatIsDown(t *testing.T) {
	slow(t)
	f := startFleet(t, 3, installByHand(t))
	f.run(0, "drift", "--json", "--limit", "nm1,nm2").document().shows("in_sync", "in_sync")
	equal(t, "listings", f.RM.Listings(), 0)
	f.RM.Decommission(f.Nodes[0])
	f.Nodes[0].SetOffline(true)
	f.run(0, "drift", "--json", "--limit", "nm1,nm2").document().shows("skipped", "in_sync")
	equal(t, "listings", f.RM.Listings(), 1)
}

func TestMisspeltServiceIsMended(t *testing.T) {
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	n.Write(standin.Site, strings.Replace(n.Read(standin.Site), ",spark_shuffle<", ",Spark_shufle<", 1))
	f.run(2, "drift", "--json").document().finds("nm1", "service", "Spark_shufle")
	f.apply(0).shows("applied")
	f.serves(n, "3.5.5", 512)
}

func TestStoppedNodeIsStartedOnlyWhenAsked(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	n := f.Nodes[0]
	f.apply(0)
	jar := n.Running().Jar
	n.Stop()
	must(t, os.Remove(jar))
	f.run(2, "drift", "--json").document().finds("nm1", "nodemanager", "--start-stopped").finds("nm1", "jar", "none")
	f.apply(1).shows("blocked")
	equal(t, "pid", n.Running().PID, 0)
	f.apply(0, "--start-stopped").shows("applied")
	f.serves(n, "3.5.5", 512)
}

func TestAbsentTakesOnlyTheServiceOff(t *testing.T) {
	f := startFleet(t, 1, installByHand(t))
	f.Inventory("shuffle: {state: absent}")
	f.run(2, "drift", "--json").document().finds("nm1", "service", "no spark_shuffle")
	f.apply(0).shows("applied")
	running := f.Nodes[0].Running()
	equal(t, "services and heap", []any{running.Services, running.HeapMB}, []any{[]string{"mapreduce_shuffle"}, 512})
	before := f.snapshot()
	f.apply(0).shows("in_sync")
	before.untouched(f.Nodes...)
}

func TestRemovedRivalMayStillBeLoaded(t *testing.T) {
	var rival string
	f := startFleet(t, 1, installByHand(t), func(n *standin.Node) { rival = fakejar.Write(t, n.Path(standin.Lib), "3.0.1", 8) })
	f.run(2, "drift", "--json").document().finds("nm1", "rival", rival)
	must(t, os.Remove(rival))
	f.run(2, "drift", "--json").document().finds("nm1", "process")
}

func TestAnotherKindOfServiceIsNeverTakenOver(t *testing.T) {
	f := startFleet(t, 1)
	f.Inventory("shuffle: {name: mapreduce_shuffle, state: absent}")
	f.apply(1).shows("blocked").finds("nm1", "service", "ShuffleHandler")
}
