package rollout

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"nmroll/checks"
	"nmroll/internal/node"
	"nmroll/internal/remote"
)

// parallelTurns is how many nodes of a wave restart at once, each with a connection, and how many more may keep theirs while they wait.
func (f *Fleet) parallelTurns() int {
	if f.Dialer.Proxied() {
		return remote.MostProxied - parallelLooks
	}
	return 256
}

const (
	heldByAnother = "another run is at work on the fleet"
	uncheckable   = "another node could not be checked"
)

// turn is one node's part in a run: wait until it is free, switch, verify, or put back.
type turn struct {
	*running
	*link
	result
	n *Node
	// forward is the step. next is its next restart, which is a put-back once that is ordered.
	forward node.Transaction
	next    *node.Transaction
	// process, workload and cost are as last seen.
	process  node.Process
	workload checks.Workload
	cost     checks.Cost
	verdict  checks.Verdict
	// draining is when its drain began, and known when its work was last seen.
	draining, known time.Time
	logEnd          int64

	// renewable says that its cordon was set, and should be again if it goes.
	renewable bool
	// served says that running jobs were carried through its restart.
	cordoned, switched, served, held bool
}

func (r *running) newTurn(n *Node) *turn {
	dial := func(ctx context.Context) (*checks.Session, error) { return r.connect(ctx, n) }
	forward := n.Step.transaction
	forward.Run = r.Run
	return &turn{running: r, link: &link{dial: dial, open: &r.sessions, kept: r.parallelTurns()}, n: n, forward: forward, next: &n.Step.transaction, process: n.Step.process, cost: n.Step.Cost}
}

// restart takes one wave through its turns.
func (r *running) restart(ctx context.Context, wave []int, canary bool, left int) []result {
	r.wave++
	began := Event{Kind: WaveBegan, Done: r.wave, Total: r.wave + int64(left)}
	turns, results := make([]*turn, len(wave)), make([]result, len(wave))
	for w, i := range wave {
		turns[w], began.Hosts = r.turns[i], append(began.Hosts, r.Nodes[i].Host)
	}
	r.Emit(began)
	taken := takeTurns(results, r.parallelTurns(), func(i int) result {
		if turns[i].take(ctx); !canary {
			return turns[i].end(ctx)
		}
		turns[i].rest()
		return turns[i].result
	})
	if canary {
		r.judgeCanary(ctx, turns[:taken], left > 0)
		each(taken, r.parallelTurns(), func(i int) { results[i] = turns[i].end(ctx) })
	}
	return results
}

// takeTurns fills in the results, some at a time, and returns how many turns it began.
// Once one has failed, those that have yet to begin are left pending, for the scheduler to decide on.
func takeTurns(results []result, atOnce int, take func(i int) result) (taken int) {
	var failed atomic.Bool
	var group sync.WaitGroup
	places := make(chan struct{}, atOnce)
	for i := range results {
		if places <- struct{}{}; i >= atOnce && failed.Load() {
			break
		}
		taken++
		group.Go(func() {
			if results[i] = take(i); results[i].halt != "" || results[i].status == RolledBack {
				failed.Store(true)
			}
			<-places
		})
	}
	group.Wait()
	for i := taken; i < len(results); i++ {
		results[i].status = Drifted
	}
	return taken
}

func (t *turn) take(ctx context.Context) {
	findings := t.n.Findings
	t.n.Findings = nil
	switch t.status = t.check(ctx); {
	case t.status != Drifted:
	case !t.isFree():
		t.n.Findings = findings
	default:
		t.switched, t.draining = true, time.Time{}
		t.status = t.switchOver(ctx)
	}
}

// end leaves the node with no cordon, no staged copies and no open session, unless it must wait for another wave.
func (t *turn) end(ctx context.Context) result {
	t.n.Status = t.shown(t.status)
	switch {
	case t.status == Drifted:
		t.say("has become busy")
		return t.result
	case !t.switched || t.held:
		t.withdraw(ctx, "")
	default:
		t.lift(ctx)
		t.conclude(ctx)
	}
	if limit := t.Inventory.Rollout.MaxOutage; t.halt == "" && t.n.Outage > limit && limit > 0 && t.served {
		t.halt = "a busy node's shuffle outage was longer than `rollout.max_outage`"
		t.note(fmt.Sprintf("its shuffle port was closed for %.1f s under running jobs, and `rollout.max_outage` is %s", t.n.Outage.Seconds(), limit))
	}
	// These hold on to whole answers of the node, and the turn is kept to the end of the run.
	t.process, t.workload, t.verdict = node.Process{}, checks.Workload{}, checks.Verdict{}
	t.Emit(Event{Kind: Finished, Hosts: []string{t.n.Host}, Status: t.n.Status, Outage: t.n.Outage})
	return t.result
}

// withdraw clears a node that was never switched. why is for one that has no finding of its own.
func (t *turn) withdraw(ctx context.Context, why string) {
	defer t.drop()
	if t.n.Status == Drifted {
		t.n.Status, t.n.Findings = Skipped, []checks.Finding{notRestarted(why)}
	}
	if t.cordoned {
		t.lift(ctx)
	}
	if t.n.holdsFiles {
		t.n.noteLeftovers(t.tidy(ctx, t.n, func(ctx context.Context, s *checks.Session) error { return s.Withdraw(ctx, t.forward) }))
	}
}

// conclude records the verdict. Where a person is needed, a switch may still be running, so its staged copies stay.
func (t *turn) conclude(ctx context.Context) {
	defer t.drop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	t.n.noteLeftovers(t.use(ctx, func(s *checks.Session) error {
		if t.status == NeedsAttention {
			return s.Note(ctx, t.forward, string(t.n.Status))
		}
		// A rollback, or a failure, must not push out the records that a next try needs.
		return s.Conclude(ctx, t.forward, string(t.n.Status), t.n.Status == Applied)
	}))
}

func (t *turn) say(text string) { t.Emit(Event{Kind: Stepping, Hosts: []string{t.n.Host}, Text: text}) }

func (t *turn) report(findings ...checks.Finding) { t.n.Findings = append(t.n.Findings, findings...) }

func (t *turn) note(text string) { t.n.Notes = append(slices.Clip(t.n.Notes), text) }
