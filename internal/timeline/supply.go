package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nmroll/internal/eventlog"
	"nmroll/internal/sparkconf"
)

const (
	driverID = "driver" // runs the tasks under a local master

	removalLag     = 2 * second  // from an idle timeout to the event of the removal
	slowRemoval    = 30 * second // the same, where executors are slow to exit
	briefPause     = 5 * second  // no timeout would release an executor in less
	comebackWindow = 60 * second // an executor that is replaced sooner was released in vain

	slowestStartup = 120 * second // even with a new node to boot; a longer wait is for room
	clockStep      = 30 * second  // stages are logged in the order of their times, give or take far less
)

// supply is what the run's executors did.
type supply struct {
	executors   map[string]*executor
	holders     holders
	unpersisted []int  // RDDs, since the clock last moved
	profiles    bool   // some executor has a resource profile of its own
	firstLoss   string // why the first lost executor went

	firstAdded       millis
	firstAsked       millis   // logged from Spark 3.4 on
	initialAt, waits []millis // when the initial executors came, and how long each later one took

	// Idle time, by what kept the executor.
	keptByTimeout, keptByMinimum, keptByUnknown millis
	keptByHold                                  [holdKinds]millis
	heldFor                                     [holdKinds][]millis // how long executors with a hold were idle before their release

	lags              []millis // from the idle timeout to the removal
	released          []millis // when, of those not yet replaced
	shrinking         bool
	comebacks, rounds int // executors replaced within comebackWindow, and the turns from shrinking to growing among them
}

func (r *Run) addExecutor(added eventlog.ExecutorAdded) *executor {
	r.advance(added.Time)
	if e := r.executors[added.ID]; e != nil {
		return e
	}
	e := &executor{slots: r.manager.slots, idleSince: r.now, gone: added.ID == driverID}
	if added.Cores > 0 {
		e.slots = slotsOf(added.Cores, r.conf)
	}
	r.executors[added.ID] = e
	if added.Profile == 0 {
		r.manager.slots = e.slots
	} else {
		r.profiles = true
	}
	if e.gone {
		return e
	}
	r.level.executors++
	r.counts.ExecutorsAdded++
	if r.level.executors > r.counts.PeakExecutors {
		r.counts.PeakExecutors, r.spent.refused = r.level.executors, 0
	}
	r.firstAdded, r.firstAsked = cmp.Or(r.firstAdded, r.now), cmp.Or(r.firstAsked, added.Requested)
	r.marks.add(r.now, Added, fmt.Sprintf("executor %s on %s", added.ID, added.Host))
	r.timeStartup()
	r.countComeback()
	return e
}

func (r *Run) timeStartup() {
	if r.manager.requested == 0 {
		return
	}
	if asked := r.manager.fill(); asked == 0 {
		r.initialAt = append(r.initialAt, r.now)
	} else {
		r.waits = append(r.waits, r.now-asked)
	}
}

func (r *Run) countComeback() {
	if last := len(r.released) - 1; last >= 0 && r.now-r.released[last] <= comebackWindow {
		r.released = r.released[:last]
		r.comebacks++
		if r.shrinking {
			r.rounds++
		}
	}
	r.shrinking = false
}

func (r *Run) removeExecutor(removed eventlog.ExecutorRemoved) {
	r.advance(removed.Time)
	e := r.executors[removed.ID]
	if e == nil || e.gone {
		return // Spark reports some removals twice, and some of executors that never registered
	}
	kind := Lost
	if r.wasReleased(e, removed.Reason) {
		kind = Removed
		r.timeRelease(e)
	} else {
		r.counts.ExecutorsLost++
		r.firstLoss = cmp.Or(r.firstLoss, firstLine(removed.Reason))
	}
	r.settleIdle(e, r.now)
	e.gone = true
	r.level.executors--
	r.counts.ExecutorsRemoved++
	r.marks.add(r.now, kind, fmt.Sprintf("executor %s: %s", removed.ID, firstLine(removed.Reason)))
}

func (r *Run) timeRelease(e *executor) {
	r.released, r.shrinking, r.manager.started = append(r.released, r.now), true, true
	idle := r.now - e.idleSince
	if lag := idle - e.timeout(&r.manager.policy); lag >= 0 && lag <= slowRemoval && e.cachedUntil <= e.idleSince {
		r.lags = append(r.lags, lag)
	}
	for kind, count := range e.held {
		if count > 0 {
			r.heldFor[kind] = append(r.heldFor[kind], idle)
		}
	}
}

// wasReleased goes by the timing too, since each cluster manager and release words the reason in its own way.
func (r *Run) wasReleased(e *executor, reason string) bool {
	if strings.Contains(reason, "killed by driver") || strings.Contains(reason, "spark scale down") {
		return true
	}
	return e.running == 0 && r.level.executors > r.manager.min && r.now-e.idleSince >= e.timeout(&r.manager.policy)
}

// settleIdle accounts for the executor's idle time, if it is idle.
func (r *Run) settleIdle(e *executor, until millis) {
	idle := until - e.idleSince
	if e.gone || e.running > 0 || idle <= 0 {
		return
	}
	e.idleSince = until
	r.spent.idle += idle
	if idle < briefPause {
		return
	}
	overdue := idle - r.manager.idle
	if !r.manager.dynamic || overdue <= removalLag {
		r.keptByTimeout += idle
		return
	}
	r.keptByTimeout += r.manager.idle
	cached := e.held[cachedRDD] > 0 || e.cachedUntil > until-overdue
	switch {
	case r.level.executors <= r.manager.min:
		r.keptByMinimum += overdue
	case cached && r.manager.holding[cachedRDD] > r.manager.idle:
		r.keptByHold[cachedRDD] += overdue
	case e.held[trackedShuffle] > 0:
		r.keptByHold[trackedShuffle] += overdue
	case overdue <= slowRemoval:
		r.keptByTimeout += overdue
	default:
		r.keptByUnknown += overdue
	}
}

func (r *Run) unpersist() {
	for _, rdd := range r.unpersisted {
		r.drop(hold{cachedRDD, rdd})
	}
	r.unpersisted = nil
}

// drop ends a hold, here and in the replays.
func (r *Run) drop(what hold) {
	if r.holders[what] == nil {
		return
	}
	for e := range r.holders.drop(what) {
		if what.kind == cachedRDD {
			e.cachedUntil = r.now
		}
	}
	r.addStep(&step{drops: []hold{what}})
}

// ownPolicy is the run's settings, with what the log shows in place of what they cannot tell.
func (r *Run) ownPolicy() policy {
	p := r.manager.policy
	if !p.dynamic {
		size := r.counts.PeakExecutors
		p.min, p.initial, p.max = size, size, size
	}
	// Evictions and cleaned shuffles are not logged. If they freed most of the holders, they will again.
	for kind, spells := range r.heldFor[:activeShuffle] {
		kept := 0
		for _, e := range r.executors {
			if !e.gone && e.held[kind] > 0 {
				kept++
			}
		}
		if len(spells) > kept {
			p.holding[kind] = min(p.holding[kind], median(spells))
		}
	}
	return p
}

// A cluster is how executors were to be had.
type cluster struct {
	initialAt, startup millis
	warmUp             millis // added to the first tasks of an executor
	shutdown           millis // from a release to the removal
	room               int    // the most executors that it gives
}

func (r *Run) cluster() cluster {
	c := cluster{initialAt: max(0, r.firstAdded-r.start), warmUp: r.warmUps / millis(max(1, r.coldTasks)), room: sparkconf.Unlimited}
	if len(r.initialAt) > 0 {
		c.initialAt = median(r.initialAt) - r.start
	}
	// The initial executors tell less, since they also wait for the application to start.
	c.startup = max(0, c.initialAt-max(0, r.firstAsked-r.start))
	if len(r.waits) > 0 {
		c.startup = median(r.waits)
	}
	if len(r.lags) > 0 {
		c.shutdown = median(r.lags)
	}
	if r.spent.refused > max(30*second, 3*c.startup) || r.manager.initial > r.counts.PeakExecutors || r.starved() {
		c.room = r.counts.PeakExecutors
	}
	return c
}

func (r *Run) starved() bool { return share(r.spent.starved, r.spent.active) >= mostly }

func median(values []millis) millis {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
