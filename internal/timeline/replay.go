package timeline

import "math/rand/v2"

// A step is something that the driver did: it submitted a stage, dropped a hold, or ended.
// It comes gap after the first so many stages to complete have all completed, so a delay moves what followed it.
type step struct {
	after int
	gap   millis
	rank  int    // a stage's place in the order of completion, from 1
	tasks []work // in the order of their launch
	holds []hold // what its tasks leave on their executors
	drops []hold
}

// work is one attempt of a task.
type work struct {
	order, length int32
	delay         int16 // how long its slot stood free first, for the scheduler or for locality, less its executor's warm-up
}

// An outcome is what a replay measured.
type outcome struct {
	executors       millis
	length          millis
	active, waiting millis
	added           int
}

// A replay runs the steps of a real run, with tasks of the same length, under another policy.
type replay struct {
	manager
	cluster cluster
	outcome outcome
	now     millis
	level   level

	steps     []*step // not yet due
	unended   int     // steps
	done      []bool  // by rank
	completed int     // every stage up to this rank is done

	events   queue[event]
	backlog  queue[*progress] // by the order of the next task, which repeats the real scheduler's choices, FIFO or FAIR
	free     []*executor      // those with a free slot, and some that are gone
	expired  []*executor      // those past their timeout, and some that have had a task since
	releases []millis
	holders  holders
	random   *rand.Rand
}

type progress struct {
	*step
	launched, ended int
}

// An event is a step that is due, an executor's timer, or, with both, the end of a task.
type event struct {
	step     *progress
	executor *executor
}

func replayed(steps []*step, p policy, c cluster) outcome {
	p.min, p.initial, p.max = min(p.min, c.room), min(p.initial, c.room), min(p.max, c.room)
	r := replay{
		manager: newManager(p, 0, c.startup/2), cluster: c, steps: steps, unended: len(steps), done: make([]bool, len(steps)+2),
		holders: holders{}, random: rand.New(rand.NewPCG(1, 1)),
	}
	r.schedule()
	for r.unended > 0 && r.next() {
	}
	for _, at := range r.releases {
		r.outcome.executors += min(c.shutdown, r.now-at)
	}
	r.outcome.length = r.now
	return r.outcome
}

// next handles whatever comes first, and reports whether there was anything.
func (r *replay) next() bool {
	arrival := r.nextArrival()
	switch r.advance(min(arrival, r.events.first(), r.nextTick)); r.now {
	case never:
		return false
	case arrival:
		r.arrive()
	case r.events.first():
		r.handle(r.events.pop())
	default:
		r.act(r.level)
		r.release()
		return true
	}
	r.launch()
	r.notice(r.now, r.level)
	return true
}

func (r *replay) advance(to millis) {
	span := to - r.now
	r.now = to
	r.outcome.executors += span * millis(r.level.executors)
	if r.level.running+r.level.waiting > 0 {
		r.outcome.active += span
	}
	if r.level.waiting > 0 {
		r.outcome.waiting += span
	}
}

func (r *replay) nextArrival() millis {
	switch {
	case r.requested == 0:
		return never
	case r.requests[0].at == 0:
		return r.cluster.initialAt
	}
	return max(r.now, r.requests[0].at+r.cluster.startup)
}

func (r *replay) arrive() {
	r.fill()
	e := &executor{slots: r.slots, idleSince: r.now, timer: never}
	r.free = append(r.free, e)
	r.level.executors++
	r.outcome.added++
	r.watch(e)
}

func (r *replay) handle(due event) {
	s, e := due.step, due.executor
	switch {
	case s == nil:
		if e.timer == r.now {
			e.timer = never
			r.watch(e)
		}
	case e == nil:
		r.begin(s)
	default:
		if e.running == e.slots {
			r.free = append(r.free, e)
		}
		e.running--
		r.level.running--
		e.idleSince, e.warm = r.now, true
		r.holders.take(e, s.holds)
		r.watch(e)
		if s.ended++; s.ended == len(s.tasks) {
			r.finish(s)
		}
	}
}

func (r *replay) begin(s *progress) {
	for _, what := range s.drops {
		for e := range r.holders.drop(what) {
			r.watch(e)
		}
	}
	if len(s.tasks) == 0 {
		r.finish(s)
		return
	}
	r.started = true
	r.level.waiting += len(s.tasks)
	r.backlog.push(int64(s.tasks[0].order), s)
}

func (r *replay) finish(s *progress) {
	r.unended--
	r.done[s.rank] = true
	for r.done[r.completed+1] {
		r.completed++
	}
	r.schedule()
}

func (r *replay) schedule() {
	for ; len(r.steps) > 0 && r.steps[0].after <= r.completed; r.steps = r.steps[1:] {
		r.events.push(r.now+r.steps[0].gap, event{step: &progress{step: r.steps[0]}})
	}
}

// launch deals out tasks as Spark does: a round at a time, over the executors in random order.
func (r *replay) launch() {
	for dealt := 0; r.level.waiting > 0 && len(r.free) > 0; {
		if dealt >= len(r.free) {
			dealt = 0
		}
		pick := dealt + r.random.IntN(len(r.free)-dealt)
		e := r.free[pick]
		r.free[pick], r.free[dealt] = r.free[dealt], e
		if !e.gone {
			r.launchOn(e)
		}
		if last := len(r.free) - 1; e.gone || e.running == e.slots {
			r.free[dealt], r.free = r.free[last], r.free[:last]
		} else {
			dealt++
		}
	}
}

func (r *replay) launchOn(e *executor) {
	s := r.backlog.pop()
	task := s.tasks[s.launched]
	end := r.now + millis(task.delay) + millis(task.length)
	if !e.warm {
		end += r.cluster.warmUp
	}
	r.events.push(end, event{s, e})
	if s.launched++; s.launched < len(s.tasks) {
		r.backlog.push(int64(s.tasks[s.launched].order), s)
	}
	e.running++
	r.level.running++
	r.level.waiting--
}

func (r *replay) deadline(e *executor) millis {
	if e.gone || e.running > 0 {
		return never
	}
	return e.idleSince + e.timeout(&r.policy)
}

// watch sees to it that an idle executor is looked at by its deadline. A timer that comes early is set again.
func (r *replay) watch(e *executor) {
	switch deadline := r.deadline(e); {
	case deadline <= r.now:
		r.expired, r.started = append(r.expired, e), true
	case deadline < e.timer:
		e.timer = deadline
		r.events.push(deadline, event{executor: e})
	}
}

func (r *replay) release() {
	for ; len(r.expired) > 0 && r.level.executors > max(r.min, r.target); r.expired = r.expired[1:] {
		if e := r.expired[0]; r.deadline(e) <= r.now {
			e.gone, r.releases = true, append(r.releases, r.now)
			r.level.executors--
		}
	}
}
