package timeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nmroll/internal/eventlog"
	"nmroll/internal/timeline"
)

func TestTheLevelsCountOnlyWhatRan(t *testing.T) {
	speculative := func(end *eventlog.TaskEnd) { end.Speculative = true }
	for name, c := range map[string]struct {
		script *script
		levels [][3]float64 // from when, running, waiting
	}{
		"a skipped stage": {
			begin().add(0, 1).at(1, eventlog.JobStart{Time: clock(1), Stages: []int{0, 1}}).stage(2, 3, 1, 1).end(4),
			[][3]float64{{2, 2, 0}, {3, 0, 0}},
		},
		"a retry waits again": {
			begin().add(0, 1).submit(1, 0, 1).task(2, 3, 0, 1, endsAs("ExceptionFailure")).task(4, 5, 0, 1).complete(5, 0).end(6),
			[][3]float64{{1, 0, 1}, {2, 1, 0}, {3, 0, 1}, {4, 1, 0}, {5, 0, 0}},
		},
		"a speculative copy never waited": {
			begin().add(0, 1).submit(1, 0, 2).task(1, 4, 0, 1, endsAs("TaskKilled")).task(2, 3, 0, 1, speculative).task(5, 6, 0, 1).complete(6, 0).end(7),
			[][3]float64{{1, 1, 1}, {2, 2, 1}, {3, 1, 1}, {4, 0, 1}, {5, 1, 0}, {6, 0, 0}},
		},
		"a cancelled stage stops waiting": {
			begin().add(0, 1).submit(1, 0, 200).complete(2, 0).end(3),
			[][3]float64{{1, 0, 200}, {2, 0, 0}},
		},
		"so does one whose end was dropped": {
			begin().add(0, 1).at(1, eventlog.JobStart{Time: clock(1), Stages: []int{0}}).submit(1, 0, 200).at(2, eventlog.JobEnd{Time: clock(2)}).end(3),
			[][3]float64{{1, 0, 200}, {2, 0, 0}},
		},
		"a slot is filled before its task is logged as ended": {
			begin("spark.task.cpus=2").add(0, 1).submit(1, 0, 2).task(1, 2.5, 0, 1).task(2, 3, 0, 1).complete(3, 0).end(4),
			[][3]float64{{1, 1, 1}, {2, 1, 0}, {3, 0, 0}},
		},
	} {
		var got [][3]float64
		var last timeline.Point
		for _, p := range c.script.report().Series {
			if p.Running != last.Running || p.Waiting != last.Waiting {
				got = append(got, [3]float64{p.At, p.Running, p.Waiting})
			}
			last = p
		}
		if !slices.Equal(got, c.levels) {
			t.Errorf("%s: %v, want %v", name, got, c.levels)
		}
	}
}

func TestCounts(t *testing.T) {
	s := begin("initialExecutors=2", "executorIdleTimeout=10").add(2, 1, 2).submit(5, 0, 3).task(5, 15, 0, 1).task(5, 10, 0, 1)
	s.task(5, 8, 0, 2, endsAs("ExecutorLostFailure")).remove(8, "Container killed by YARN for exceeding memory limits", 2, 2).task(10, 20, 0, 1).complete(20, 0)
	s.remove(25, "never registered", 7).remove(31, "Container exited from explicit termination request.", 1).add(35, 3).end(40).remove(41, released, 3)
	want := timeline.Counts{
		ExecutorsAdded: 3, ExecutorsRemoved: 2, ExecutorsLost: 1, PeakExecutors: 2, ExecutorSeconds: 29 + 6 + 5, IdleExecutorSeconds: 14 + 3 + 5,
		TasksPerExecutor: 2, StartupSeconds: 2, Tasks: 4, FailedTasks: 1, StagesRun: 1, TaskSeconds: 28, WaitingSeconds: 2,
	}
	if diff := cmp.Diff(want, s.report().Counts); diff != "" {
		t.Error(diff)
	}
}

func TestALogCutShortEndsAtItsLastEvent(t *testing.T) {
	s := begin().add(1, 1).submit(2, 0, 50).task(2, 10, 0, 1).task(2, 99, 0, 1)
	s.events = s.events[:len(s.events)-1]
	report := s.report()
	if report.Application.Complete || report.Application.Seconds != 10 || report.ExecutorSeconds != 9 || report.TaskSeconds != 16 || report.IdleExecutorSeconds != 1 {
		t.Errorf("%+v %+v", report.Application, report.Counts)
	}
	if last := report.Series[len(report.Series)-1]; last.Running != 1 || last.Waiting != 48 {
		t.Errorf("the series ends with %+v", last)
	}
}

func TestDroppedEventsLeaveNothingRunning(t *testing.T) {
	whole := begin().add(1, 1).stage(2, 10, 0, 1).end(100).events
	for i := 3; i < len(whole)-2; i++ {
		report := (&script{events: slices.Delete(slices.Clone(whole), i, i+1)}).report()
		last, dropped := report.Series[len(report.Series)-1], whole[i].event
		if report.Tasks != 2 || report.ExecutorsAdded != 1 || last.Running+last.Waiting != 0 || report.IdleExecutorSeconds < 90 {
			t.Errorf("without %T: %+v, ending with %+v", dropped, report.Counts, last)
		}
		_, start := dropped.(eventlog.TaskStart)
		_, end := dropped.(eventlog.TaskEnd)
		if noted := strings.Contains(strings.Join(report.Notes, ""), "of 1 task."); noted != (start || end) {
			t.Errorf("without %T: notes %q", dropped, report.Notes)
		}
	}
}

func TestAnExecutorMayRegisterBeforeTheSettingsAreLogged(t *testing.T) {
	s := begin("spark.task.cpus=2", "enabled=false").end(10)
	s.events = slices.Insert(s.events, 1, timed{0, eventlog.ExecutorAdded{Time: clock(4), ID: "1", Cores: 8}})
	if report := s.report(); report.TasksPerExecutor != 4 || report.ExecutorSeconds != 6 || report.Application.Seconds != 10 {
		t.Errorf("%+v %+v", report.Application, report.Counts)
	}
}
