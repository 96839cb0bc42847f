package timeline

import (
	"cmp"
	"math"
	"slices"

	"nmroll/internal/eventlog"
)

const longestDelay = 3 * second // the default of spark.locality.wait

// demand is the run's stages and tasks.
type demand struct {
	stages   []*stage // by submission
	attempts map[attempt]*stage
	jobs     map[int][]int // the stages of each running job
	uses     map[int]use   // by stage

	steps     []*step
	completed int    // stages
	lastDone  millis // the end of their last task
	setBack   millis // the most that a stage's time lay behind the log's
	unmatched int    // tasks with a start and no end, or the reverse

	coldTasks int
	warmUps   millis // of those
}

type attempt struct{ stage, number int }

// A use is how many running jobs need a stage, and the latest of them.
type use struct{ jobs, job int }

type stage struct {
	attempt
	step
	name                string
	start, end, lastEnd millis
	waiting             int
	open                map[int64]launch // by task ID
	closed, failed      bool
	writesShuffle       bool
	speculates          bool   // so the application may end before the slower copy of a task
	surplus             millis // of executor time while it ran
}

type launch struct {
	executor *executor // nil once the task has given up its slot
	at       millis
	index    int // in the stage's tasks
	cold     bool
}

// addStep ties a step to the stages that have completed.
func (r *Run) addStep(s *step) {
	s.after, s.gap = r.completed, r.now-max(r.lastDone, r.start)
	r.steps = append(r.steps, s)
}

func (r *Run) startJob(job eventlog.JobStart) {
	r.advance(job.Time)
	r.jobs[job.ID] = job.Stages
	for _, id := range job.Stages {
		r.uses[id] = use{r.uses[id].jobs + 1, job.ID}
	}
}

func (r *Run) endJob(job eventlog.JobEnd) {
	r.advance(job.Time)
	for _, id := range r.jobs[job.ID] {
		if u := r.uses[id]; u.jobs > 1 {
			r.uses[id] = use{u.jobs - 1, u.job}
			continue
		}
		delete(r.uses, id)
		// The log may have dropped the stage's own end.
		for key := (attempt{id, 0}); r.attempts[key] != nil; key.number++ {
			r.closeStage(r.attempts[key], !job.Succeeded)
		}
	}
	delete(r.jobs, job.ID)
	r.drop(hold{activeShuffle, job.ID})
}

// stage finds an attempt, or opens it.
func (r *Run) stage(key attempt) *stage {
	s := r.attempts[key]
	if s == nil {
		s = &stage{attempt: key, start: r.now, lastEnd: r.now, surplus: -r.spent.surplus}
		r.attempts[key], r.stages = s, append(r.stages, s)
		r.addStep(&s.step)
	}
	return s
}

// submitStage is the first word of a stage's true size: a job's start also lists stages that will be skipped.
func (r *Run) submitStage(info eventlog.Stage) {
	r.advance(info.Submitted)
	s := r.stage(attempt{info.ID, info.Attempt})
	s.name = firstLine(info.Name)
	r.addWaiting(s, min(info.Tasks, math.MaxInt32)-len(s.tasks)-s.waiting)
	for _, rdd := range info.Persisted {
		if rdd.Level.Memory || !r.servesRDDs {
			s.holds = append(s.holds, hold{cachedRDD, rdd.ID})
		}
	}
}

func (r *Run) addWaiting(s *stage, tasks int) {
	if !s.closed {
		tasks = max(tasks, -s.waiting)
		s.waiting += tasks
		r.level.waiting += tasks
	}
}

func (r *Run) completeStage(info eventlog.Stage) {
	if r.advance(info.Completed); info.Completed > 0 {
		r.setBack = max(r.setBack, r.now-info.Completed)
	}
	if s := r.attempts[attempt{info.ID, info.Attempt}]; s != nil {
		r.closeStage(s, info.Failure != "")
	}
}

func (r *Run) closeStage(s *stage, failed bool) {
	if s.closed {
		return
	}
	r.addWaiting(s, -s.waiting)
	s.closed, s.failed, s.end = true, failed, r.now
	s.surplus += r.spent.surplus
	r.completed++
	s.rank, r.lastDone = r.completed, max(r.lastDone, s.lastEnd)
	if len(s.open) == 0 {
		s.open = nil
	}
	if failed {
		return // its tasks do run on
	}
	// What is left is a copy about to be killed, or a task whose end was dropped.
	for id, task := range s.open {
		r.vacate(task.executor, r.now)
		task.executor = nil
		s.open[id] = task
	}
	if !s.speculates {
		r.unmatched += len(s.open)
	}
}

// cutShort ends a stage and its tasks with the log.
func (r *Run) cutShort(s *stage) {
	for _, task := range s.open {
		r.record(s, task, r.now)
	}
	s.open = nil
	r.closeStage(s, false)
}

func (r *Run) startTask(task eventlog.Task) {
	r.advance(task.Launched)
	s := r.stage(attempt{task.Stage, task.StageAttempt})
	if _, repeated := s.open[task.ID]; repeated {
		return
	}
	if !task.Speculative {
		r.addWaiting(s, -1)
	} else if !s.closed {
		s.speculates = true
	}
	e := r.executors[task.Executor]
	if e == nil {
		e = r.addExecutor(eventlog.ExecutorAdded{ID: task.Executor, Host: task.Host})
	}
	at := max(task.Launched, s.start)
	var delay millis
	if task.Attempt == 0 && e.running < e.slots { // a later attempt was not waiting all along
		delay = min(max(0, at-max(s.start, e.idleSince)), longestDelay)
	}
	r.settleIdle(e, min(at, r.now))
	// A slot is filled again before its last task is logged as ended.
	if e.running++; e.running <= e.slots {
		r.level.running++
	}
	e.lastLaunch = at
	if s.open == nil {
		s.open = map[int64]launch{}
	}
	s.open[task.ID] = launch{e, at, len(s.tasks), !e.warm}
	if len(s.tasks) == 0 {
		r.counts.StagesRun++
	}
	s.tasks = append(s.tasks, work{order: int32(r.counts.Tasks), delay: int16(delay)})
	r.counts.Tasks++
}

func (r *Run) vacate(e *executor, at millis) {
	if e.running <= e.slots {
		r.level.running--
	}
	e.running--
	e.warm = true
	e.idleSince = max(e.idleSince, at)
}

func (r *Run) endTask(end eventlog.TaskEnd) {
	key := attempt{end.Stage, end.StageAttempt}
	if end.Reason == "Resubmitted" { // it had succeeded, and its output went with its executor
		r.losses.resubmitted++
		r.addWaiting(r.stage(key), 1)
		return
	}
	s := r.stage(key)
	if _, started := s.open[end.ID]; !started {
		r.unmatched++
		r.startTask(end.Task)
	}
	r.advance(end.Finished)
	task, at := s.open[end.ID], min(cmp.Or(end.Finished, r.now), r.now)
	delete(s.open, end.ID)
	if e := task.executor; e != nil {
		if e.running > e.slots && at-e.lastLaunch < second {
			at = min(at, e.lastLaunch) // its slot was free by then
		}
		r.vacate(e, at)
	} else if !s.speculates {
		r.unmatched--
	}
	r.record(s, task, at)
	if work := &s.tasks[task.index]; task.cold && end.DeserializeMillis > 0 {
		// A new executor loads classes and jars first. The replay charges that to its own new executors.
		warmUp := min(end.DeserializeMillis, millis(work.length), math.MaxInt16)
		work.delay -= int16(warmUp)
		r.warmUps, r.coldTasks = r.warmUps+warmUp, r.coldTasks+1
	}
	r.countOutcome(s, task.executor, end)
}

func (r *Run) record(s *stage, task launch, end millis) {
	r.spent.tasks += max(0, end-task.at)
	if s.closed {
		end = min(end, s.end) // nothing waited for the rest
	}
	s.lastEnd = max(s.lastEnd, end)
	s.tasks[task.index].length = int32(min(max(0, end-task.at), math.MaxInt32))
}

func (r *Run) countOutcome(s *stage, e *executor, end eventlog.TaskEnd) {
	switch end.Reason {
	case "Success":
		if r.tracking && end.Type == "ShuffleMapTask" && !s.writesShuffle {
			s.writesShuffle = true
			s.holds = append(s.holds, hold{kind: trackedShuffle})
			if u, known := r.uses[s.stage]; known {
				s.holds = append(s.holds, hold{activeShuffle, u.job})
			}
		}
		if e != nil {
			r.holders.take(e, s.holds)
		}
	case "TaskKilled", "TaskCommitDenied": // another copy won, or the job was cancelled
	case "FetchFailed": // the stage is tried again, not the task
		r.counts.FailedTasks++
		r.fetchFailed(end)
	default:
		r.counts.FailedTasks++
		if !end.Speculative {
			r.addWaiting(s, 1)
		}
	}
}

func (r *Run) longestStages() []Stage {
	ran := slices.DeleteFunc(slices.Clone(r.stages), func(s *stage) bool { return len(s.tasks) == 0 })
	if len(ran) > MaxStages {
		slices.SortFunc(ran, func(a, b *stage) int { return cmp.Compare(b.end-b.start, a.end-a.start) })
		ran = ran[:MaxStages]
		slices.SortFunc(ran, func(a, b *stage) int { return cmp.Compare(a.start, b.start) })
	}
	list := make([]Stage, len(ran))
	for i, s := range ran {
		list[i] = Stage{
			ID: s.stage, Attempt: s.number, Name: s.name, Tasks: len(s.tasks), Failed: s.failed,
			Start: seconds(max(0, s.start-r.start)), End: seconds(max(0, s.end-r.start)),
		}
	}
	return list
}
