package timeline

import (
	"math"
	"slices"
	"strings"

	"nmroll/internal/sparkconf"
)

// millis is a time or a duration, as the log gives them.
type millis = int64

const (
	second millis = 1000
	never  millis = math.MaxInt64 / 4 // leaves room to add to it
	tick   millis = 100               // how often Spark's allocation manager acts
)

func seconds(t millis) float64 { return float64(t) / float64(second) }

// A policy is the settings that decide how many executors a run has.
type policy struct {
	dynamic            bool
	min, initial, max  int
	slots              int // tasks at once on an executor
	ratio              float64
	backlog, sustained millis
	idle               millis
	holding            [holdKinds]millis // replaces idle for an executor that holds something
}

func policyOf(conf sparkconf.Conf) policy {
	timeout := func(key string) millis { return max(0, conf.Time(key).Milliseconds()) }
	ratio := conf.Float(sparkconf.AllocationRatio)
	if legal := ratio > 0 && ratio <= 1; !legal {
		ratio = 1 // Spark checks it only under dynamic allocation
	}
	return policy{
		dynamic: conf.Allocates(),
		min:     max(0, conf.Int(sparkconf.MinExecutors)),
		initial: max(0, conf.StartingExecutors()),
		max:     max(1, conf.Int(sparkconf.MaxExecutors)),
		slots:   slotsOf(conf.Int(sparkconf.ExecutorCores), conf),
		ratio:   ratio,
		backlog: timeout(sparkconf.BacklogTimeout), sustained: timeout(sparkconf.SustainedTimeout),
		idle: timeout(sparkconf.IdleTimeout),
		holding: [holdKinds]millis{
			cachedRDD: timeout(sparkconf.CachedIdleTimeout), trackedShuffle: timeout(sparkconf.TrackingTimeout), activeShuffle: never,
		},
	}
}

func slotsOf(cores int, conf sparkconf.Conf) int {
	return max(1, cores/max(1, conf.Int(sparkconf.TaskCPUs)))
}

func onKubernetes(conf sparkconf.Conf) bool {
	return strings.HasPrefix(conf.Get(sparkconf.Master), "k8s:")
}

// keeperFor is what would keep a fixed run's shuffle files: what it has chosen, or else the service, where there can be one.
func keeperFor(conf sparkconf.Conf) sparkconf.Keeper {
	for _, keeper := range conf.Keepers() {
		if keeper != sparkconf.ByTracking {
			return keeper
		}
	}
	if onKubernetes(conf) || conf.IsSet(sparkconf.Tracking) && conf.Bool(sparkconf.Tracking) {
		return sparkconf.ByTracking
	}
	return sparkconf.ByService
}

// tracksShuffles reports whether shuffle files hold executors, or would.
func tracksShuffles(conf sparkconf.Conf) bool {
	if conf.Allocates() {
		return slices.Contains(conf.Keepers(), sparkconf.ByTracking)
	}
	return keeperFor(conf) == sparkconf.ByTracking
}

func (p policy) allocation() Allocation {
	a := Allocation{Dynamic: p.dynamic, MinExecutors: p.min, InitialExecutors: p.initial}
	if p.max != sparkconf.Unlimited {
		a.MaxExecutors = p.max
	}
	if p.dynamic {
		a.IdleTimeout = seconds(p.idle)
	}
	return a
}

// A level is the state of a run at one time.
type level struct{ executors, running, waiting int }

// A manager asks for executors as Spark's ExecutorAllocationManager does.
// Beside the real run it tells when each executor was asked for; in a replay it decides.
type manager struct {
	policy
	target, step int
	started      bool   // until a stage is submitted or an executor times out, the target stays at initial
	addAt        millis // when the backlog will have lasted long enough
	nextTick     millis

	requests  []request // oldest first
	requested int
	revocable millis // an older request has its container, and the executor comes anyway
}

type request struct {
	at    millis // 0 for the initial executors
	count int
}

func newManager(p policy, executors int, revocable millis) manager {
	m := manager{policy: p, target: p.initial, step: 1, addAt: never, nextTick: never, revocable: revocable}
	m.request(0, executors)
	return m
}

// notice has the manager look at a changed level at its next tick.
func (m *manager) notice(now millis, l level) {
	switch {
	case l.waiting == 0:
		m.addAt, m.step = never, 1
	case m.addAt == never:
		m.addAt, m.started = now+m.backlog, true
	}
	m.nextTick = min(m.nextTick, tickAfter(now))
}

func tickAfter(t millis) millis { return t - t%tick + tick }

// act is the tick at nextTick.
func (m *manager) act(l level) {
	now := m.nextTick
	if m.dynamic && m.started {
		m.retarget(now, l)
	}
	m.request(now, l.executors)
	m.nextTick = never
	if now < m.addAt && m.addAt < never {
		m.nextTick = tickAfter(m.addAt - 1)
	}
}

func (m *manager) retarget(now millis, l level) {
	needed := int(math.Ceil(float64(l.running+l.waiting) * m.ratio / float64(m.slots)))
	if needed < m.target {
		m.target, m.step = max(needed, m.min), 1
		return
	}
	if now < m.addAt {
		return
	}
	added := max(min(max(m.target, l.executors)+m.step, needed, m.max), m.min) - m.target
	m.target += added
	if added > 0 {
		m.addAt = now + m.sustained
	}
	if added == m.step {
		m.step *= 2
	} else {
		m.step = 1
	}
}

// request brings the open requests to what the target lacks.
func (m *manager) request(now millis, executors int) {
	lacking := max(0, m.target-executors)
	if lacking > m.requested {
		m.requests = append(m.requests, request{now, lacking - m.requested})
		m.requested = lacking
	}
	for m.requested > lacking {
		last := &m.requests[len(m.requests)-1]
		if now-last.at > m.revocable {
			return
		}
		revoked := min(last.count, m.requested-lacking)
		m.requested -= revoked
		if last.count -= revoked; last.count == 0 {
			m.requests = m.requests[:len(m.requests)-1]
		}
	}
}

// fill closes the oldest request, which there must be, and returns when it was made.
func (m *manager) fill() millis {
	first := &m.requests[0]
	m.requested--
	if first.count--; first.count == 0 {
		m.requests = m.requests[1:]
	}
	return first.at
}
