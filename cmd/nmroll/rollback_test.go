package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nmroll/testdata/standin"
)

func (f fleet) rollback(code int, args ...string) document {
	f.t.Helper()
	return f.run(code, append([]string{"rollback", "--yes", "--json"}, args...)...).document()
}

func TestRollbackUndoesTheLatestRolloutOnly(t *testing.T) {
	slow(t)
	f := startFleet(t, 2)
	fresh := f.snapshot()
	first := f.apply(0, "--limit", "nm1").Run
	f.apply(0, "--limit", "nm2")
	f.apply(0).shows("in_sync", "in_sync") // ends the rollout

	f.Nodes[1].Write(standin.Env, "export YARN_NODEMANAGER_HEAPSIZE=256\n")
	f.apply(0).shows("in_sync", "applied")
	f.rollback(0).shows("in_sync", "rolled_back")
	f.serves(f.Nodes[0], "3.5.5", 512)
	f.serves(f.Nodes[1], "3.5.5", 256)
	undone := f.snapshot()
	f.rollback(0).shows("in_sync", "in_sync")
	undone.untouched(f.Nodes...)

	// The edit that was mended lies between the runs.
	f.rollback(1, first).shows("drifted", "blocked").finds("nm2", "edited", "yarn-env.sh")
	f.rollback(0, first, "--limit", "nm1").shows("rolled_back")
	fresh.restored(f.Nodes[0])
}

func TestRollbackLooksAgainOnlyWhereItGuessedWrong(t *testing.T) {
	slow(t)
	f := startFleet(t, 2)
	f.apply(0)
	f.Inventory(wantJar, "heap: 1g")
	f.apply(0, "--limit", "nm2")
	looks := func(statuses []string, args ...string) int {
		ran := f.run(0, append([]string{"rollback", "--yes", "--json"}, args...)...)
		ran.document().shows(statuses...)
		return strings.Count(ran.stderr.String(), "looking at")
	}
	// Its own records point to the first rollout, and nm2's, read afterwards, to the second.
	equal(t, "looks", looks([]string{"in_sync"}, "--limit", "nm1"), 3)
	f.serves(f.Nodes[0], "3.5.5", 512)
	f.apply(0, "--limit", "nm1")
	f.rollback(0).shows("rolled_back", "rolled_back")
	f.apply(0)
	equal(t, "looks", looks([]string{"rolled_back", "rolled_back"}), 1)
}

func TestRollbackKeepsALaterEditAndShowsIt(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	f.apply(0)
	f.Nodes[0].Set("somebody.elses", "edit")
	before := f.snapshot()
	contains(t, f.run(1, "rollback", "--yes").stdout.String(), "a later edit by somebody else", "somebody.elses")
	before.untouched(f.Nodes...)
}

func TestRollbackProtectsRunningJobs(t *testing.T) {
	f := startFleet(t, 1)
	fresh := f.snapshot()
	f.apply(0)
	f.Nodes[0].Run(standin.App{Name: "etl", Registered: 1})
	f.Inventory(noDrain)
	f.rollback(3).shows("skipped").finds("nm1", "job_loss", "etl")
	f.rollback(0, "--allow-job-loss=executors").shows("rolled_back")
	fresh.restored(f.Nodes...)
}

func TestFailedRollbackLeavesTheNodeAsItWas(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	f.apply(0)
	applied := f.snapshot()
	f.Nodes[0].FailOnNewFiles(standin.Exits)
	f.rollback(3).shows("skipped").finds("nm1", "start", standin.Cause)
	applied.restored(f.Nodes...)
}

func TestRollbackRefusesAnAlteredBackup(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	f.apply(0)
	backups, _ := filepath.Glob(f.Nodes[0].Path(standin.StateDir + "/records/*/*-yarn-env.sh.backup"))
	must(t, os.WriteFile(backups[0], []byte("# cut short"), 0o600))
	f.rollback(1).shows("blocked").finds("nm1", "backup", backups[0])
}

func TestHistoryTellsEachNodesOutcome(t *testing.T) {
	slow(t)
	f := startFleet(t, 2)
	contains(t, f.run(0, "history").stdout.String(), "No runs")
	contains(t, f.rollback(1).Error, "no record of a rollout")

	f.Nodes[1].FailOnNewFiles(standin.Exits)
	run := f.apply(3).Run
	contains(t, f.run(0, "history").stdout.String(), run, "apply by "+whoRuns(), "applied: nm1", "rolled back: nm2")
	contains(t, f.run(0, "history", run).stdout.String(), "the NodeManager exited", "change "+f.Nodes[0].Path(standin.Site))
	contains(t, f.run(0, "history", "--json").stdout.String(), `"id": "`+run+`"`, `"status": "rolled_back"`)
	contains(t, f.run(1, "history", "never").stderr.String(), "`nmroll history` lists them")
	f.rollback(0).shows("rolled_back", "in_sync")
}

func TestRollbackDoesNotGuessPastANodeThatItCannotSee(t *testing.T) {
	slow(t)
	f := startFleet(t, 2)
	first := f.apply(0).Run
	f.Inventory(wantJar, "heap: 1g", "max_down: 1")
	f.apply(0, "--limit", "nm1")
	f.rollback(0, "--limit", "!nm1").shows("in_sync")
	f.Nodes[0].SetOffline(true)
	contains(t, f.rollback(1).Error, "nm1", "nmroll rollback "+first)
	f.serves(f.Nodes[1], "3.5.5", 512)
}

func TestRollbackNeverGoesForwardUnasked(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	fresh := f.snapshot()
	first := f.apply(0).Run
	f.Inventory(wantJar, "heap: 1g")
	f.apply(0)
	f.RM.MarkUnhealthy(f.Nodes[0])
	f.rollback(0, first).shows("rolled_back")
	f.rollback(0).shows("in_sync")
	fresh.restored(f.Nodes...)
}

func TestRollbackWillNotReturnToAMissingJar(t *testing.T) {
	slow(t)
	f := startFleet(t, 1)
	f.apply(0)
	must(t, os.Remove(f.Nodes[0].Running().Jar))
	f.apply(0).shows("applied")
	f.rollback(1).shows("blocked").finds("nm1", "config", "its jar was missing")
}
