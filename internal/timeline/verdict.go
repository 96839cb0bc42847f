package timeline

import (
	"cmp"
	"fmt"
	"math"

	"nmroll/internal/sparkconf"
)

// Shares of the run's executor time, or of the time in which it had tasks.
const (
	wasteful     = 0.25 // held for nothing: a verdict
	notable      = 0.10 // held for one cause: a reason
	mostly       = 0.5
	overwhelming = 2.0 / 3
	steadyShare  = 0.85 // of what a fixed size would have used
	roughError   = 0.15 // between the run and its own replay
)

const thrashingRounds = 3

var summaries = map[Verdict]string{
	NoExecutors:      "The run had no executors.",
	LostShuffleFiles: "The run lost shuffle files, and had to make them again.",
	Thrashed:         "The run thrashed: it kept releasing executors that it needed again at once.",
	NeverScaledDown:  "The run never scaled down to its demand: it held executors that it had no work for.",
	SatAtMaximum:     "The run sat at its maximum while tasks waited.",
	TooSteady:        "The run's demand is too steady to gain from dynamic allocation.",
	ScaledWell:       "The run scaled well: its executors followed its demand.",
}

// judge gives the gravest verdict that holds, and the reasons of all that do.
func (r *Run) judge(report *Report) {
	find := func(verdict Verdict, reasons ...Reason) {
		if len(reasons) > 0 {
			report.Verdict = cmp.Or(report.Verdict, verdict)
			report.Reasons = append(report.Reasons, reasons...)
		}
		report.Summary = summaries[report.Verdict]
	}
	if r.counts.ExecutorsAdded == 0 {
		find(NoExecutors, r.whyNoExecutors())
		return
	}
	find(LostShuffleFiles, r.lossReasons()...)
	find(Thrashed, r.thrashing(report)...)
	waste, grave := r.waste(report)
	if grave {
		find(NeverScaledDown, waste...)
	}
	find(SatAtMaximum, r.atMaximum()...)
	if report.Verdict == "" {
		find(r.fit())
	}
	if !grave {
		report.Reasons = append(report.Reasons, waste...)
	}
	if lost, added := r.counts.ExecutorsLost, r.counts.ExecutorsAdded; lost > 0 && share(millis(lost), millis(added)) >= notable {
		report.Reasons = append(report.Reasons, Reason{"executors_lost", fmt.Sprintf("The run lost %d of %s. Of the first, Spark says: %s", lost, count(added, "executor"), r.firstLoss),
			"Mend that before you tune: the replay loses none."})
	}
}

func (r *Run) whyNoExecutors() Reason {
	if r.executors[driverID] != nil {
		return Reason{"local_master", "The tasks ran in the driver. Spark ignores dynamic allocation under a local master.", "Submit to a cluster, as with --master yarn."}
	}
	reason := Reason{Cause: "none_registered", Evidence: "No executor registered in " + span(r.now-r.start) + "."}
	if r.spent.waiting > 0 {
		reason.Fix = "Tasks waited. See whether the queue has room, and with `nmroll drift` whether every node has the shuffle service."
	}
	return reason
}

func (r *Run) thrashing(report *Report) []Reason {
	if !r.manager.dynamic || r.rounds < thrashingRounds || 3*r.comebacks < r.counts.ExecutorsAdded || r.wantsShorterTimeout(report) {
		return nil
	}
	return []Reason{{"short_idle_timeout", fmt.Sprintf(
		"%d of %s replaced one that was released less than %s before, in %d rounds. The idle timeout is %s, and an executor takes %.1f s to start.",
		r.comebacks, count(r.counts.ExecutorsAdded, "executor"), span(comebackWindow), r.rounds, timeoutText(r.manager.idle), report.StartupSeconds),
		"Raise " + sparkconf.IdleTimeout + " above the pauses between stages, or raise " + sparkconf.MinExecutors + "."}}
}

func (r *Run) atMaximum() []Reason {
	waited := func(t millis) string {
		return fmt.Sprintf("Tasks waited for %s, %s of the time that there were any,", span(t), percent(t, r.spent.active))
	}
	const makeRoom = "The limit is the queue's or the cluster's, not Spark's. Give the queue more room, or run at a quieter time."
	switch peak := r.counts.PeakExecutors; {
	case !r.manager.dynamic:
	case share(r.spent.atMaximum, r.spent.active) >= mostly:
		return []Reason{{"max_executors", fmt.Sprintf("%s at the maximum of %s.", waited(r.spent.atMaximum), count(r.manager.max, "executor")),
			"Raise " + sparkconf.MaxExecutors + " if the queue has room, and the run should end sooner."}}
	case share(r.spent.refused, r.spent.active) >= mostly && r.cluster().room == peak:
		return []Reason{{"cluster_full", fmt.Sprintf("%s while Spark asked for more than %s and got none.", waited(r.spent.refused), count(peak, "executor")), makeRoom}}
	case r.starved():
		return []Reason{{"cluster_full", waited(r.spent.starved) + " for executors that Spark had asked for over " + span(slowestStartup) + " before.", makeRoom}}
	}
	return nil
}

// fit is the verdict on a run with no fault.
func (r *Run) fit() (Verdict, Reason) {
	peak, total := r.counts.PeakExecutors, r.spent.executors
	fixed := millis(peak) * (r.now - r.firstAdded)
	idle := percent(r.spent.idle, total)
	switch {
	case !r.manager.dynamic && r.tracking && share(r.spent.idle, total) >= wasteful:
		return NeverScaledDown, Reason{"allocation_off", fmt.Sprintf(
			"The fixed size of %s was idle for %s of its time. Dynamic allocation would gain little here, unless something else keeps the shuffle files.", count(peak, "executor"), idle),
			"From Spark " + sparkconf.ByDecommission.Since() + ", `nmroll spark conf --via decommission` moves them off executors that leave."}
	case !r.manager.dynamic:
		return TooSteady, Reason{Cause: "steady_demand", Evidence: fmt.Sprintf(
			"The fixed size of %s was idle for %s of its time: too little, or in pauses too short, to be worth releasing.", count(peak, "executor"), idle)}
	case share(total, fixed) >= steadyShare:
		return TooSteady, Reason{"steady_demand", fmt.Sprintf("The run took %s of the executor time of a fixed size of %d, and was idle for %s of it.", percent(total, fixed), peak, idle),
			fmt.Sprintf("Nothing is wrong. A fixed size (%s=false, %s=%d) would do as well.", sparkconf.Dynamic, sparkconf.Instances, peak)}
	}
	return ScaledWell, Reason{Cause: "followed_demand", Evidence: fmt.Sprintf("The run released %d of %s, and took %s of the executor time of a fixed size of %d.",
		r.counts.ExecutorsRemoved-r.counts.ExecutorsLost, count(r.counts.ExecutorsAdded, "executor"), percent(total, fixed), peak)}
}

func (r *Run) notes(report Report) []string {
	notes := []string{}
	if r.unmatched > 0 {
		notes = append(notes, fmt.Sprintf("The log lacks the start or the end of %s. Spark drops events when its queue is full: "+
			"raise spark.scheduler.listenerbus.eventqueue.capacity.", count(r.unmatched, "task")))
	}
	if r.setBack > clockStep {
		notes = append(notes, fmt.Sprintf("The driver's clock went back by at least %s. What ran until it had caught up is counted, but takes no time in any figure.", span(r.setBack)))
	}
	if r.profiles {
		notes = append(notes, "The run has several resource profiles. The replay gives every executor the default one.")
	}
	if len(report.Alternatives) > 0 {
		again := report.Alternatives[0]
		cost, length := again.ExecutorSeconds/report.ExecutorSeconds, again.Seconds/report.Application.Seconds
		if max(math.Abs(cost-1), math.Abs(length-1)) > roughError {
			notes = append(notes, fmt.Sprintf("Under the run's own settings the replay takes %.0f%% of the real executor time and %.0f%% of the real length, so its estimates are rough.", 100*cost, 100*length))
		}
	}
	return notes
}
