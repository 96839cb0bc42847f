package timeline_test

import (
	"encoding/json"
	"flag"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"nmroll/internal/eventlog"
	"nmroll/internal/timeline"
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }

// Spark asks for 1, 2 and 4 executors, a backlog timeout apart.
func TestTheRampAndTheStartupTime(t *testing.T) {
	s := begin("schedulerBacklogTimeout=5s").submit(10, 0, 14)
	for id, at := range []float64{35, 40, 40, 45, 45, 45, 45} {
		s.add(at, id).task(at, at+100, 0, id).task(at, at+100, 0, id)
	}
	report := s.complete(145, 0).end(150).report()
	own := alternative(t, report, "as run")
	if report.StartupSeconds != 20 || own.ExecutorsAdded != 7 || own.ExecutorSeconds != 755 || own.WaitingSeconds != 35 || own.Seconds != 150 {
		t.Errorf("start-up takes %v s, and the replay gives %+v", report.StartupSeconds, own)
	}
}

func TestAShortTimeoutDelaysAllThatFollows(t *testing.T) {
	report := begin("initialExecutors=1").add(4, 1).stage(4, 14, 0, 1).stage(54, 64, 1, 1).stage(104, 114, 2, 1).end(115).report()
	// Each of two pauses now ends with 1 s of backlog and 4 s of start-up.
	got := alternative(t, report, "idle timeout 10s")
	if !near(got.ExecutorSeconds, 51, 0.3) || got.WaitingSeconds != 10 || got.Seconds != 125 || got.ExecutorsAdded != 3 {
		t.Errorf("%+v", got)
	}
}

// Under FAIR scheduling, stage 1 overtakes stage 0, and stage 2 follows it after a pause.
func TestTheReplayKeepsTheOrderOfLaunches(t *testing.T) {
	s := begin("minExecutors=1", "maxExecutors=1").add(1, 1).submit(1, 0, 7).submit(5, 1, 1).task(11, 21, 1, 1).complete(21, 1)
	for _, at := range []float64{1, 1, 11, 21, 21, 31, 31} {
		s.task(at, at+10, 0, 1)
	}
	if own := s.complete(41, 0).submit(35, 2, 1).task(41, 141, 2, 1).complete(141, 2).end(141).report().Alternatives[0]; own.Seconds != 141 {
		t.Errorf("%+v", own)
	}
}

func TestHoldsLastAsLongInTheReplay(t *testing.T) {
	cached := func() *script {
		return begin("initialExecutors=1").add(5, 1).submit(5, 0, 1, eventlog.RDD{ID: 3, Level: eventlog.StorageLevel{Memory: true}}).task(5, 10, 0, 1).complete(10, 0)
	}
	tracked := begin("initialExecutors=1", "spark.shuffle.service.enabled=false", "shuffleTracking.timeout=20s").add(5, 1)
	tracked.at(5, eventlog.JobStart{Time: clock(5), Stages: []int{0}}).stage(5, 10, 0, 1).at(300, eventlog.JobEnd{Time: clock(300), Succeeded: true})
	for name, s := range map[string]*script{
		"until it is unpersisted": cached().at(300, eventlog.Unpersist{RDD: 3}),
		"until it was evicted":    cached(),
		"until its job ends":      tracked,
	} {
		report := s.remove(300, released, 1).end(1000).report()
		if got := alternative(t, report, "idle timeout 10s"); !near(got.ExecutorSeconds, 295, 0.2) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTheRecommendedSettingsAreWholeAndLegal(t *testing.T) {
	const prefix = "spark.dynamicAllocation."
	idles := func(settings ...string) *script {
		return begin(settings...).add(5, 1, 2).stage(5, 100, 0, 1, 2).end(1000)
	}
	capped := begin("maxExecutors=1").add(5, 1).submit(5, 0, 40)
	for i := range 20 {
		at := 5 + 10*float64(i)
		capped.task(at, at+10, 0, 1).task(at, at+10, 0, 1)
	}
	for name, c := range map[string]struct {
		script *script
		want   map[string]string
	}{
		"fixed": {idles("enabled=false", "spark.shuffle.service.enabled=false", "spark.executor.instances=2"), map[string]string{
			prefix + "enabled": "true", "spark.shuffle.service.enabled": "true", prefix + "executorIdleTimeout": "10s", prefix + "maxExecutors": "2",
		}},
		"a high minimum": {idles("minExecutors=2"), map[string]string{prefix + "minExecutors": "0", prefix + "initialExecutors": "2"}},
		"capped":         {capped.complete(205, 0).end(205), map[string]string{prefix + "maxExecutors": "2"}},
		"just right":     {begin("initialExecutors=1").add(5, 1).stage(5, 100, 0, 1).end(100), map[string]string{}},
	} {
		got := map[string]string{}
		for _, setting := range c.script.report().Recommendation.Settings {
			got[setting.Key] = setting.Value
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// large runs stages of 4000 tasks on 1000 executors, which come and go, with one brief spike of demand.
func large(stages int) timeline.Report {
	var run timeline.Run
	for _, e := range begin("maxExecutors=1000").events {
		run.Add(e.event)
	}
	names := make([]string, 1000)
	for stage := range stages {
		at := clock(float64(200 * stage))
		run.Add(eventlog.StageSubmitted{Stage: eventlog.Stage{ID: stage, Tasks: 4000, Submitted: at}})
		for i := range names {
			names[i] = strconv.Itoa(stage/4*1000 + i)
			run.Add(eventlog.ExecutorAdded{ID: names[i], Time: at + 5000, Cores: 2})
		}
		task := func(i int) eventlog.Task {
			start := at + 5000 + int64(i)*5
			return eventlog.Task{ID: int64(i), Stage: stage, Executor: names[i%1000], Launched: start, Finished: start + 10_000}
		}
		for i := range 6000 {
			if i >= 2000 {
				run.Add(eventlog.TaskEnd{Task: task(i - 2000), Reason: "Success"})
			}
			if i < 4000 {
				run.Add(eventlog.TaskStart{Task: task(i)})
			}
			if stage == 1 && i == 1234 {
				spike := eventlog.Stage{ID: -1, Tasks: 1e6, Completed: task(i).Launched + 1}
				run.Add(eventlog.StageSubmitted{Stage: spike})
				run.Add(eventlog.StageCompleted{Stage: spike})
			}
		}
		run.Add(eventlog.StageCompleted{Stage: eventlog.Stage{ID: stage}})
		for _, name := range names[:len(names)*(stage%4/3)] {
			run.Add(eventlog.ExecutorRemoved{ID: name, Time: at + 95_000, Reason: released})
		}
	}
	return run.Report()
}

func TestALongRunKeepsItsPeaksAndAreas(t *testing.T) {
	report := large(8)
	var area float64
	var peak, marked int
	for i, p := range report.Series[:len(report.Series)-1] {
		area += p.Running * (report.Series[i+1].At - p.At)
		peak = max(peak, p.PeakWaiting)
	}
	for _, mark := range report.Marks {
		marked += mark.Count
	}
	if len(report.Series) > timeline.MaxPoints || len(report.Marks) > timeline.MaxMarks || peak < 1e6 || marked != 4000 || !near(area, 320_000, 10) {
		t.Errorf("%d points with a peak of %d and an area of %v; %d marks of %d events", len(report.Series), peak, area, len(report.Marks), marked)
	}
}

func BenchmarkAMillionTasks(b *testing.B) {
	for b.Loop() {
		large(250)
	}
}

func TestAnyEventsGiveASoundReport(t *testing.T) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "500") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		t.Fatal("rapid has other flags")
	}
	rapid.Check(t, func(t *rapid.T) {
		number := func(most int) int { return rapid.IntRange(0, most).Draw(t, "") }
		setting := func(key string) string {
			return key + "=" + rapid.SampledFrom([]string{"0", "1", "3", "-1", "2147483647", "x", "false", "NaN", "1e300"}).Draw(t, key)
		}
		var events []eventlog.Event
		for _, e := range begin(setting("enabled"), setting("minExecutors"), setting("maxExecutors"), setting("executorIdleTimeout"),
			setting("schedulerBacklogTimeout"), setting("executorAllocationRatio"), setting("spark.task.cpus"), setting("spark.shuffle.service.enabled")).events {
			events = append(events, e.event)
		}
		for i := range number(60) {
			at, id := clock(float64(i*number(40))), strconv.Itoa(number(3))
			stage := eventlog.Stage{ID: number(2), Tasks: number(5), Submitted: at, Completed: at, Failure: "x"[:number(1)], Persisted: []eventlog.RDD{{ID: number(1)}}}
			task := eventlog.Task{ID: int64(number(5)), Stage: stage.ID, Executor: id, Launched: at * int64(number(1)), Finished: at + int64(number(9000))}
			reason := []string{"Success", "FetchFailed", "Resubmitted", "ExceptionFailure"}[number(3)]
			events = append(events, []eventlog.Event{
				eventlog.TaskStart{Task: task}, eventlog.TaskEnd{Task: task, Reason: reason, Type: "ShuffleMapTask"},
				eventlog.StageSubmitted{Stage: stage}, eventlog.StageCompleted{Stage: stage},
				eventlog.ExecutorAdded{Time: at, ID: id, Cores: number(2)}, eventlog.ExecutorRemoved{Time: at, ID: id, Reason: released},
				eventlog.JobStart{Time: at, Stages: []int{stage.ID}}, eventlog.JobEnd{Time: at}, eventlog.Unpersist{RDD: number(1)},
			}[number(8)])
		}
		report := reportOf(events[number(2):])
		negative := slices.ContainsFunc(report.Series, func(p timeline.Point) bool { return min(p.Executors, p.Running, p.Waiting) < 0 })
		endless := slices.ContainsFunc(report.Alternatives, func(a timeline.Alternative) bool { return a.Seconds > 1e11 || a.ExecutorSeconds < 0 })
		text, err := json.Marshal(report)
		if err != nil || negative || endless || len(report.Reasons) == 0 || report.IdleExecutorSeconds > report.ExecutorSeconds {
			t.Fatalf("%v: %s", err, text)
		}
	})
}

// Initial executors that time out before the first stage are not asked for again until it comes.
func TestStartupAndShutdownAfterAnIdleStart(t *testing.T) {
	report := begin("initialExecutors=1").add(20, 1).remove(90, released, 1).submit(200, 0, 1).add(209, 2).task(211, 220, 0, 2).complete(220, 0).end(220).report()
	if own := report.Alternatives[0]; report.StartupSeconds != 8 || !near(own.ExecutorSeconds, 81, 0.2) || own.Seconds != 220 {
		t.Errorf("start-up takes %v s, and the replay gives %+v", report.StartupSeconds, own)
	}
}
