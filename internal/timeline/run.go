package timeline

import (
	"time"

	"nmroll/internal/eventlog"
	"nmroll/internal/sparkconf"
)

// A Run takes in the events of one log, and keeps twelve bytes for each task. The zero value is ready.
type Run struct {
	application Application
	conf        sparkconf.Conf
	manager     manager
	ended       bool

	tracking, service bool
	servesRDDs        bool // the service serves blocks that are cached on disk

	start, now millis // now never goes back, although the log's times do
	level      level
	counts     Counts
	spent      spent
	series     series
	marks      marks

	supply
	demand
	losses losses
}

// spent are sums over the run. Those of executors are in executor-milliseconds.
type spent struct {
	executors, idle, tasks millis
	surplus                millis // executors beyond those that the running and waiting tasks could fill
	active, waiting        millis // while a task ran or waited; while one waited
	atMaximum              millis // while tasks waited, and the maximum allowed no more executors
	refused                millis // while executors were asked for, and the cluster gave none beyond the peak
	starved                millis // while tasks waited, and a request was long overdue, as after preemption
}

// Add takes the log's next event.
func (r *Run) Add(event eventlog.Event) {
	if r.ended {
		return
	}
	r.prepare()
	switch e := event.(type) {
	case eventlog.LogStart:
		r.application.SparkVersion = e.SparkVersion
		r.conf.Release, _ = sparkconf.ParseRelease(e.SparkVersion) // empty is the default release
	case eventlog.Environment:
		if r.conf.Values == nil && r.counts.Tasks == 0 {
			r.conf.Values = e.Properties
			r.configure()
		}
	case eventlog.ApplicationStart:
		r.application.ID, r.application.Attempt, r.application.Name, r.application.User = e.ID, e.Attempt, e.Name, e.User
		if r.advance(e.Time); e.Time > 0 {
			r.start = min(r.start, e.Time)
		}
	case eventlog.ApplicationEnd:
		r.advance(e.Time)
		r.application.Complete = true
		r.end()
	case eventlog.ExecutorAdded:
		r.addExecutor(e)
	case eventlog.ExecutorRemoved:
		r.removeExecutor(e)
	case eventlog.JobStart:
		r.startJob(e)
	case eventlog.JobEnd:
		r.endJob(e)
	case eventlog.StageSubmitted:
		r.submitStage(e.Stage)
	case eventlog.StageCompleted:
		r.completeStage(e.Stage)
	case eventlog.TaskStart:
		r.startTask(e.Task)
	case eventlog.TaskEnd:
		r.endTask(e)
	case eventlog.Unpersist:
		r.unpersisted = append(r.unpersisted, e.RDD)
	}
	r.manager.notice(r.now, r.level)
}

func (r *Run) prepare() {
	if r.executors != nil {
		return
	}
	r.executors, r.holders = map[string]*executor{}, holders{}
	r.attempts, r.jobs, r.uses = map[attempt]*stage{}, map[int][]int{}, map[int]use{}
	r.configure()
}

func (r *Run) configure() {
	r.manager = newManager(policyOf(r.conf), r.level.executors, never)
	r.tracking, r.service = tracksShuffles(r.conf), r.conf.Bool(sparkconf.Service)
	r.servesRDDs = r.service && r.conf.Bool("spark.shuffle.service.fetch.rdd.enabled")
	// On YARN, executors can register before the settings are logged.
	for _, e := range r.executors {
		e.slots = slotsOf(e.slots, r.conf)
		r.manager.slots = e.slots
	}
}

// advance moves the clock on.
func (r *Run) advance(to millis) {
	if to <= r.now || to >= never {
		return
	}
	if r.start == 0 {
		r.start, r.now = to, to
		return
	}
	// An unpersist has no time. If it had come early in a long silence, a release would have broken that.
	if !r.manager.dynamic || to-r.now <= r.manager.idle+removalLag {
		r.unpersist()
	}
	r.account(to)
	r.unpersist()
}

func (r *Run) account(to millis) {
	for r.manager.nextTick <= to {
		r.manager.act(r.level)
	}
	l, span, m := r.level, to-r.now, &r.manager
	r.series.add(r.now, l)
	r.now = to
	r.spent.executors += span * millis(l.executors)
	r.spent.surplus += span * millis(max(0, l.executors-(l.running+l.waiting+m.slots-1)/m.slots))
	if l.running+l.waiting > 0 {
		r.spent.active += span
	}
	if l.waiting == 0 {
		return
	}
	r.spent.waiting += span
	if m.requested > 0 {
		r.spent.starved += min(span, max(0, to-max(m.requests[0].at, r.start)-slowestStartup))
	}
	switch {
	case l.executors >= m.max:
		r.spent.atMaximum += span
	case l.executors == r.counts.PeakExecutors && m.requested > 0:
		r.spent.refused += span
	}
}

// end closes whatever is still open.
func (r *Run) end() {
	r.series.add(r.now, r.level)
	for _, s := range r.stages {
		if !s.closed {
			r.cutShort(s)
		}
	}
	for _, e := range r.executors {
		r.settleIdle(e, r.now)
	}
	r.addStep(&step{})
	r.ended = true
}

// Report ends the run at its last event, if the log did not, and judges it.
func (r *Run) Report() Report {
	if r.prepare(); !r.ended {
		r.end()
	}
	own, cluster := r.ownPolicy(), r.cluster()
	report := Report{
		Application: r.application, Allocation: own.allocation(), Counts: r.counts,
		Series: r.series.points(r.start), Stages: r.longestStages(), Marks: r.marks.since(r.start), Alternatives: []Alternative{},
	}
	report.Application.Start, report.Application.Seconds = time.UnixMilli(r.start).UTC(), seconds(r.now-r.start)
	report.ExecutorSeconds, report.IdleExecutorSeconds = seconds(r.spent.executors), seconds(r.spent.idle)
	report.TaskSeconds, report.WaitingSeconds = seconds(r.spent.tasks), seconds(r.spent.waiting)
	report.TasksPerExecutor, report.StartupSeconds = own.slots, seconds(cluster.startup)
	if r.spent.executors > 0 && r.spent.tasks > 0 {
		report.Alternatives, report.Recommendation = r.compare(own, cluster)
	}
	r.judge(&report)
	report.Notes = r.notes(report)
	return report
}
