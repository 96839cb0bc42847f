package timeline

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"nmroll/internal/sparkconf"
)

const (
	worthwhile = 0.9  // a change must bring the cost down to this share
	asGood     = 1.03 // costs this close are within the replay's error

	usualTimeout = 60 * second
)

// A trial is a policy and its replay.
type trial struct {
	policy
	outcome
}

// cost lets a run take 1% longer for each 2% of executor time saved.
// One factor leaves out the pauses between stages, or a notebook's waits would vanish in them.
func (t trial) cost() float64 { return float64(t.executors) * float64(t.active) * float64(t.length) }

// compare replays the run's own policy, then other idle timeouts, then other bounds with the best of those.
func (r *Run) compare(own policy, c cluster) ([]Alternative, *Recommendation) {
	base := own
	if !own.dynamic {
		base.dynamic, base.min = true, 0
	}
	policies := []policy{own}
	for _, timeout := range []millis{10, 30, 60, 120, 300} {
		if base.idle = timeout * second; base != own && (own.dynamic || r.conf.AtLeast(keeperFor(r.conf).Since())) {
			policies = append(policies, base)
		}
	}
	trials := r.try(policies, c)
	base = trials[best(trials)].policy
	trials = append(trials, r.try(otherBounds(base, r.counts.PeakExecutors, c), c)...)

	chosen := best(trials)
	alternatives := make([]Alternative, len(trials))
	for i, t := range trials {
		alternatives[i] = Alternative{
			Label: label(own, t.policy), Allocation: t.allocation(), Recommended: i == chosen, ExecutorsAdded: t.added,
			ExecutorSeconds: seconds(t.executors), WaitingSeconds: seconds(t.waiting), Seconds: seconds(t.length),
		}
	}
	return alternatives, r.recommend(trials[0], trials[chosen])
}

func (r *Run) try(policies []policy, c cluster) []trial {
	trials := make([]trial, len(policies))
	var group errgroup.Group
	group.SetLimit(min(4, runtime.GOMAXPROCS(0)))
	for i, p := range policies {
		group.Go(func() error {
			trials[i] = trial{p, replayed(r.steps, p, c)}
			return nil
		})
	}
	_ = group.Wait() // none fails
	return trials
}

func otherBounds(base policy, peak int, c cluster) (policies []policy) {
	bounded := func(low, high int) {
		p := base
		p.min, p.initial, p.max = min(low, high), min(max(low, p.initial), high), high
		if !p.dynamic {
			p.min, p.initial = high, high
		}
		if p != base && !slices.Contains(policies, p) {
			policies = append(policies, p)
		}
	}
	half := (peak + 1) / 2
	bounded(0, base.max)
	bounded(half, base.max)
	if half < peak {
		bounded(base.min, half)
	}
	if peak >= base.max && c.room > peak {
		bounded(base.min, 2*peak)
	}
	return policies
}

// best keeps the first trial unless another is clearly better.
// Of those as good as the cheapest it takes the timeout nearest to Spark's default, since the run gives no ground for another.
func best(trials []trial) (chosen int) {
	oddness := func(t trial) millis { return max(t.idle-usualTimeout, usualTimeout-t.idle) }
	lowest := math.Inf(1)
	for _, t := range trials {
		lowest = min(lowest, t.cost())
	}
	for i, t := range trials {
		if t.cost() <= lowest*asGood && t.cost() < trials[0].cost()*worthwhile && (chosen == 0 || oddness(t) < oddness(trials[chosen])) {
			chosen = i
		}
	}
	return chosen
}

func label(own, p policy) string {
	if p == own {
		return "as run"
	}
	if !p.dynamic {
		return "fixed size " + strconv.Itoa(p.max)
	}
	var parts []string
	if !own.dynamic {
		parts, own.min = []string{"dynamic allocation"}, 0
	}
	if p.idle != own.idle || !own.dynamic {
		parts = append(parts, "idle timeout "+timeoutText(p.idle))
	}
	if p.min != own.min {
		parts = append(parts, "min "+strconv.Itoa(p.min))
	}
	if p.max != own.max {
		parts = append(parts, "max "+strconv.Itoa(p.max))
	}
	return strings.Join(parts, ", ")
}

func (r *Run) recommend(own, chosen trial) *Recommendation {
	if chosen == own {
		return &Recommendation{Estimate: true, Settings: []Setting{}, Summary: "Keep the idle timeout and the bounds: no others did clearly better in the replay."}
	}
	return &Recommendation{Estimate: true, Settings: r.settings(chosen.policy), Summary: fmt.Sprintf(
		"With %s, executor time goes %s, and the run's length %s.",
		label(own.policy, chosen.policy), change(own.executors, chosen.executors), change(own.length, chosen.length))}
}

// settings turn the run's own into the policy.
func (r *Run) settings(p policy) (changes []Setting) {
	set := func(key string, value any, differs bool) {
		if differs {
			changes = append(changes, Setting{key, fmt.Sprint(value)})
		}
	}
	if !p.dynamic {
		set(sparkconf.Instances, p.max, true)
		return changes
	}
	own := r.manager.policy
	if !own.dynamic {
		keeper := keeperFor(r.conf)
		set(sparkconf.Dynamic, true, true)
		set(sparkconf.StreamingDynamic, false, r.conf.Bool(sparkconf.StreamingDynamic))
		set(sparkconf.Service, true, keeper == sparkconf.ByService && !r.service)
		set(sparkconf.Tracking, r.tracking, keeper != sparkconf.ByService && r.tracking != r.conf.Bool(sparkconf.Tracking))
	}
	set(sparkconf.IdleTimeout, timeoutText(p.idle), p.idle != own.idle)
	set(sparkconf.MinExecutors, p.min, p.min != own.min)
	// Spark starts with the largest of three settings, and fails if that is above the maximum.
	set(sparkconf.InitialExecutors, p.initial, p.initial != max(own.initial, p.min) || p.initial > p.min && own.initial == own.min)
	set(sparkconf.Instances, p.initial, r.conf.Int(sparkconf.Instances) > p.initial)
	set(sparkconf.MaxExecutors, p.max, p.max != own.max)
	return changes
}
