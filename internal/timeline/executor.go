package timeline

// An executor is one of the real run, or of a replay.
type executor struct {
	slots, running int
	idleSince      millis
	warm, gone     bool // warm once a task has ended on it
	held           [holdKinds]int

	lastLaunch, cachedUntil millis // in the real run
	timer                   millis // in a replay, when it is next looked at
}

// A hold is something on an executor that puts off its release, as in Spark's ExecutorMonitor.
type hold struct {
	kind holdKind
	id   int
}

type holdKind int

const (
	cachedRDD      holdKind = iota // by RDD, until it is unpersisted
	trackedShuffle                 // until the driver's garbage collector finds it, which the log does not tell
	activeShuffle                  // by job, until it ends
	holdKinds
)

// timeout is how long the executor may be idle. Of several timeouts for what it holds, Spark takes the shortest.
func (e *executor) timeout(p *policy) millis {
	switch {
	case !p.dynamic || e.held[activeShuffle] > 0:
		return never
	case e.held == [holdKinds]int{}:
		return p.idle
	}
	timeout := never
	for kind, count := range e.held {
		if count > 0 {
			timeout = min(timeout, p.holding[kind])
		}
	}
	return timeout
}

// holders are the executors that have each hold.
type holders map[hold]map[*executor]bool

func (h holders) take(e *executor, holds []hold) {
	for _, what := range holds {
		if h[what] == nil {
			h[what] = map[*executor]bool{}
		}
		if !h[what][e] {
			h[what][e] = true
			e.held[what.kind]++
		}
	}
}

func (h holders) drop(what hold) (freed map[*executor]bool) {
	freed = h[what]
	for e := range freed {
		e.held[what.kind]--
	}
	delete(h, what)
	return freed
}
