package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"nmroll/internal/sparkconf"
)

// A cause is a reason, and the executor time that it accounts for.
type cause struct {
	Reason
	cost millis
}

func (r *Run) kept(name string, cost millis, why, fix string) cause {
	return cause{Reason{name, fmt.Sprintf("Idle executors took %s, %s of all executor time, %s.", span(cost), percent(cost, r.spent.executors), why), fix}, cost}
}

// waste lists what held executors that had no work, and reports whether that makes the verdict.
func (r *Run) waste(report *Report) (reasons []Reason, grave bool) {
	if r.manager.dynamic {
		return r.dynamicWaste(report)
	}
	// Spark would also gather thinly spread tasks on fewer executors, so the replay tells more than the idle time.
	grave = report.has(func(a Alternative, saved float64) bool {
		return a.Dynamic && (a.Recommended || a.MaxExecutors == r.counts.PeakExecutors && saved >= wasteful)
	})
	if grave = grave || r.counts.Tasks == 0 && r.keptByTimeout > 0; grave {
		reasons = append(reasons, r.allocationOff())
	}
	return append(reasons, r.notable(r.longTask())...), grave
}

func (r *Run) dynamicWaste(report *Report) (reasons []Reason, grave bool) {
	own := &r.manager.policy
	minimum := "high_minimum"
	if own.min >= own.max {
		minimum = "allocation_overridden"
	}
	longTask := r.longTask()
	causes := []cause{
		r.kept("cached_blocks", r.keptByHold[cachedRDD], "past their idle timeout because they held cached blocks",
			"Unpersist what is no longer needed, or set "+sparkconf.CachedIdleTimeout+" (dropped blocks are computed again)."),
		r.kept("tracked_shuffles", r.keptByHold[trackedShuffle], "past their idle timeout because shuffle tracking keeps those that wrote shuffle files",
			"Keep the files elsewhere (`nmroll spark conf --via ess`, or `decommission`), or set "+sparkconf.TrackingTimeout+" (dropped files are made again)."),
		r.kept(minimum, r.keptByMinimum, fmt.Sprintf("past their idle timeout because the minimum is %d", own.min), "Lower "+sparkconf.MinExecutors+"."),
		r.kept("unexplained", r.keptByUnknown, "past their idle timeout, for no cause that the log shows", "Look in the driver's log for dropped events, and for executors that are slow to decommission."),
		longTask,
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(b.cost, a.cost) })

	// A pause counts against the timeout only if a shorter one would have made use of it.
	timeout := r.kept("long_idle_timeout", r.keptByTimeout, "within the idle timeout of "+timeoutText(own.idle), "Lower "+sparkconf.IdleTimeout+".")
	idling := r.keptByTimeout
	if own.min > 1 {
		idling += r.keptByMinimum
	}
	// Releasing some executors does not excuse a run that is idle nearly throughout, if other settings would halve its cost.
	needless := share(idling, r.spent.executors) >= overwhelming && report.has(func(_ Alternative, saved float64) bool { return saved >= mostly })
	if r.counts.Tasks > 0 && !r.wantsShorterTimeout(report) {
		timeout.Fix = "A shorter " + sparkconf.IdleTimeout + " frees them, but makes tasks wait: the replay shows by how much."
		if !needless {
			timeout.cost = 0
		}
	}
	usualHalves := report.has(func(a Alternative, saved float64) bool {
		return a.IdleTimeout == seconds(usualTimeout) && a.MinExecutors == own.min && saved >= mostly
	})
	if usualHalves && own.idle > usualTimeout {
		// Under such a timeout, executors idle through any small stage: its task is not to blame.
		causes = slices.DeleteFunc(causes, func(c cause) bool { return c == longTask })
		return append([]Reason{timeout.Reason}, r.notable(causes...)...), true
	}
	wasted := r.keptByHold[cachedRDD] + r.keptByHold[trackedShuffle] + r.keptByUnknown
	if noneReleased := r.counts.ExecutorsRemoved == r.counts.ExecutorsLost; noneReleased {
		wasted += r.keptByMinimum + max(timeout.cost, longTask.cost)
	}
	if needless && share(timeout.cost, r.spent.executors) >= mostly {
		causes = append([]cause{timeout}, causes...)
	} else {
		causes = append(causes, timeout)
	}
	reasons = r.notable(causes...)
	return reasons, (needless || share(wasted, r.spent.executors) >= wasteful) && len(reasons) > 0
}

func (r *Run) wantsShorterTimeout(report *Report) bool {
	return report.has(func(a Alternative, _ float64) bool { return a.Recommended && a.IdleTimeout < seconds(r.manager.idle) })
}

func (r *Run) notable(causes ...cause) (reasons []Reason) {
	for _, c := range causes {
		if share(c.cost, r.spent.executors) >= notable {
			reasons = append(reasons, c.Reason)
		}
	}
	return reasons
}

// has reports whether an alternative passes the test, which is also given the share of executor time that it saves.
func (r *Report) has(test func(a Alternative, saved float64) bool) bool {
	return slices.ContainsFunc(r.Alternatives, func(a Alternative) bool { return test(a, 1-a.ExecutorSeconds/r.Alternatives[0].ExecutorSeconds) })
}

func (r *Run) allocationOff() Reason {
	why := "Dynamic allocation is off unless it is set."
	if r.conf.IsSet(sparkconf.Dynamic) {
		why = fmt.Sprintf("The run had %s=%s; the job's code and --conf override spark-defaults.conf.", sparkconf.Dynamic, firstLine(r.conf.Get(sparkconf.Dynamic)))
	}
	return Reason{"allocation_off", fmt.Sprintf("%s Executors that were idle or nearly so took %s, %s of all executor time.",
		why, span(r.spent.surplus), percent(r.spent.surplus, r.spent.executors)), "Set " + sparkconf.Dynamic + "=true; `nmroll spark conf` gives the rest."}
}

// longTask finds the stages that mostly waited for one task, and the executor time that was to spare meanwhile.
func (r *Run) longTask() cause {
	var reason Reason
	var spare, worst millis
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
	return cause{reason, spare}
}
