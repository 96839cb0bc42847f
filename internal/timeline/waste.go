package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"nmroll/internal/sparkconf"
)

// waste lists what held executors that had no work, and reports whether that makes the verdict.
func (r *Run) waste(report *Report) (reasons []Reason, grave bool) {
	type cause struct {
		Reason
		cost millis
	}
	total, own := r.spent.executors, &r.manager.policy
	kept := func(name string, cost millis, why, fix string) cause {
		return cause{Reason{name, fmt.Sprintf("Idle executors took %s, %s of all executor time, %s.", span(cost), percent(cost, total), why), fix}, cost}
	}
	minimum := "high_minimum"
	if own.min >= own.max {
		minimum = "allocation_overridden"
	}
	longTask, tail := r.longTask()
	causes := []cause{
		kept("cached_blocks", r.keptByHold[cachedRDD], "past their idle timeout because they held cached blocks",
			"Unpersist what is no longer needed, or set "+sparkconf.CachedIdleTimeout+" (dropped blocks are computed again)."),
		kept("tracked_shuffles", r.keptByHold[trackedShuffle], "past their idle timeout because shuffle tracking keeps those that wrote shuffle files",
			"Keep the files elsewhere (`nmroll spark conf --via ess`, or `decommission`), or set "+sparkconf.TrackingTimeout+" (dropped files are made again)."),
		kept(minimum, r.keptByMinimum, fmt.Sprintf("past their idle timeout because the minimum is %d", own.min), "Lower "+sparkconf.MinExecutors+"."),
		kept("unexplained", r.keptByUnknown, "past their idle timeout, for no cause that the log shows", "Look in the driver's log for dropped events, and for executors that are slow to decommission."),
		{longTask, tail},
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(b.cost, a.cost) })

	var pauses millis
	if r.counts.Tasks == 0 || slices.ContainsFunc(report.Alternatives, func(a Alternative) bool { return usesPauses(a, report.Alternatives[0]) }) {
		pauses = r.keptByTimeout
	}
	wasted := pauses
	if own.dynamic {
		causes = append(causes, kept("long_idle_timeout", pauses, "within the idle timeout of "+timeoutText(own.idle), "Lower "+sparkconf.IdleTimeout+"."))
		wasted = r.keptByHold[cachedRDD] + r.keptByHold[trackedShuffle] + r.keptByUnknown
		if noneReleased := r.counts.ExecutorsRemoved == r.counts.ExecutorsLost; noneReleased {
			wasted += r.keptByMinimum + max(pauses, tail)
		}
	} else {
		causes = slices.Insert(causes, 0, kept("allocation_off", pauses, r.whyOff(), "Set "+sparkconf.Dynamic+"=true; `nmroll spark conf` gives the rest."))
	}
	for _, c := range causes {
		if share(c.cost, total) >= notable {
			reasons = append(reasons, c.Reason)
		}
	}
	return reasons, share(wasted, total) >= wasteful && len(reasons) > 0
}

// usesPauses reports whether the alternative shows that pauses, in which the run kept its executors, were long enough to release them.
func usesPauses(a, own Alternative) bool {
	if own.Dynamic {
		return a.Recommended && a.IdleTimeout < own.IdleTimeout
	}
	return a.Dynamic && a.MaxExecutors == own.MaxExecutors && a.ExecutorSeconds < own.ExecutorSeconds*worthwhile
}

func (r *Run) whyOff() string {
	if r.conf.IsSet(sparkconf.Dynamic) {
		return fmt.Sprintf("because %s is %s (the job's code and --conf override spark-defaults.conf)", sparkconf.Dynamic, firstLine(r.conf.Get(sparkconf.Dynamic)))
	}
	return "because dynamic allocation is off unless it is set"
}

// longTask finds the stages that mostly waited for one task, and the executor time that was to spare meanwhile.
func (r *Run) longTask() (reason Reason, spare millis) {
	var worst millis
	for _, s := range r.stages {
		if len(s.tasks) == 0 || s.surplus == 0 {
			continue
		}
		lengths := make([]millis, len(s.tasks))
		for i, task := range s.tasks {
			lengths[i] = millis(task.length)
		}
		longest, usual := slices.Max(lengths), median(lengths)
		if longest < 2*briefPause || share(longest, s.end-s.start) < mostly || len(lengths) > 1 && longest < 3*usual {
			continue
		}
		if spare += s.surplus; s.surplus <= worst {
			continue
		}
		worst, reason.Evidence = s.surplus, fmt.Sprintf("Stage %d had a single task, of %s", s.stage, span(longest))
		if len(lengths) > 1 {
			reason.Evidence = fmt.Sprintf("Stage %d waited for a task of %s, where the median is %s", s.stage, span(longest), span(usual))
		}
	}
	spare = min(spare, r.spent.surplus) // stages can overlap
	reason.Cause, reason.Fix = "long_task", "Split the work: repartition, or spread the skewed key (spark.sql.adaptive.skewJoin.enabled). If a slow node is the cause, set spark.speculation."
	reason.Evidence += fmt.Sprintf(". Executors that were idle or nearly so took %s during such stages, %s of all executor time.", span(spare), percent(spare, r.spent.executors))
	return reason, spare
}
