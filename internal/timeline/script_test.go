package timeline_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"nmroll/internal/eventlog"
	"nmroll/internal/timeline"
)

// A script writes the log of a made-up run. Its times are seconds.
type script struct {
	events []timed
	tasks  int64
}

type timed struct {
	at    float64
	event eventlog.Event
}

func clock(at float64) int64 { return 1_700_000_000_000 + int64(at*1000) }

// begin starts a run with dynamic allocation and the service. A key without "spark." is one of spark.dynamicAllocation.
func begin(settings ...string) *script {
	properties := map[string]string{"spark.dynamicAllocation.enabled": "true", "spark.shuffle.service.enabled": "true", "spark.executor.cores": "2"}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if !strings.HasPrefix(key, "spark.") {
			key = "spark.dynamicAllocation." + key
		}
		properties[key] = value
	}
	return new(script).at(0, eventlog.LogStart{SparkVersion: "3.5.5"}).at(0, eventlog.Environment{Properties: properties}).at(0, eventlog.ApplicationStart{Time: clock(0)})
}

func (s *script) at(at float64, event eventlog.Event) *script {
	s.events = append(s.events, timed{at, event})
	return s
}

func (s *script) add(at float64, executors ...int) *script {
	for _, id := range executors {
		s.at(at, eventlog.ExecutorAdded{Time: clock(at), ID: strconv.Itoa(id), Cores: 2})
	}
	return s
}

const released = "Executor killed by driver."

func (s *script) remove(at float64, reason string, executors ...int) *script {
	for _, id := range executors {
		s.at(at, eventlog.ExecutorRemoved{Time: clock(at), ID: strconv.Itoa(id), Reason: reason})
	}
	return s
}

func (s *script) submit(at float64, stage, tasks int, persisted ...eventlog.RDD) *script {
	return s.at(at, eventlog.StageSubmitted{Stage: eventlog.Stage{ID: stage, Tasks: tasks, Submitted: clock(at), Persisted: persisted}})
}

func (s *script) complete(at float64, stage int) *script {
	return s.at(at, eventlog.StageCompleted{Stage: eventlog.Stage{ID: stage, Completed: clock(at)}})
}

// task succeeds, unless a change says otherwise.
func (s *script) task(from, to float64, stage, executor int, changes ...func(*eventlog.TaskEnd)) *script {
	s.tasks++
	end := eventlog.TaskEnd{Reason: "Success", Type: "ShuffleMapTask"}
	end.Task = eventlog.Task{ID: s.tasks, Stage: stage, Executor: strconv.Itoa(executor), Launched: clock(from), Finished: clock(to)}
	for _, change := range changes {
		change(&end)
	}
	return s.at(from, eventlog.TaskStart{Task: end.Task}).at(to, end)
}

func endsAs(reason string) func(*eventlog.TaskEnd) {
	return func(end *eventlog.TaskEnd) { end.Reason = reason }
}

// stage fills both slots of each executor.
func (s *script) stage(from, to float64, stage int, executors ...int) *script {
	s.submit(from, stage, 2*len(executors))
	for _, id := range executors {
		s.task(from, to, stage, id).task(from, to, stage, id)
	}
	return s.complete(to, stage)
}

func (s *script) end(at float64) *script { return s.at(at, eventlog.ApplicationEnd{Time: clock(at)}) }

func (s *script) report() timeline.Report {
	slices.SortStableFunc(s.events, func(a, b timed) int { return cmp.Compare(a.at, b.at) })
	var run timeline.Run
	for _, e := range s.events {
		run.Add(e.event)
	}
	return run.Report()
}

func reportOf(events []eventlog.Event) timeline.Report {
	var run timeline.Run
	for _, event := range events {
		run.Add(event)
	}
	return run.Report()
}

func wantVerdict(t *testing.T, report timeline.Report, verdict timeline.Verdict, cause string) {
	t.Helper()
	if report.Verdict != verdict || report.Reasons[0].Cause != cause {
		t.Errorf("%s for %+v, want %s for %s", report.Verdict, report.Reasons, verdict, cause)
	}
}

func alternative(t *testing.T, report timeline.Report, label string) timeline.Alternative {
	t.Helper()
	i := slices.IndexFunc(report.Alternatives, func(a timeline.Alternative) bool { return a.Label == label })
	if i < 0 {
		t.Fatalf("no %q in %+v", label, report.Alternatives)
	}
	return report.Alternatives[i]
}
