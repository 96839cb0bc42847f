package timeline_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"nmroll/internal/eventlog"
	"nmroll/internal/timeline"
)

// realLog reads a log of Spark 3.5.5 on YARN, without most of its metrics and settings.
// The timeline tests of testdata/e2e run the jobs, and leave whole logs in $LAB_EVENT_LOGS.
func realLog(t *testing.T, name string) (events []eventlog.Event) {
	t.Helper()
	log, err := eventlog.Open(filepath.Join("testdata", name), "")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	for event, err := range log.Events() {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, event)
	}
	return events
}

func TestRealRuns(t *testing.T) {
	// What each job's own listener counted.
	type counts struct {
		added, removed, peak, tasks, fetchFailures int
		executorSeconds                            float64
	}
	for _, c := range []struct {
		name    string
		verdict timeline.Verdict
		cause   string
		counts  counts
	}{
		{"good", timeline.ScaledWell, "followed_demand", counts{4, 3, 3, 7, 0, 63.302}},
		{"cached", timeline.NeverScaledDown, "cached_blocks", counts{1, 0, 1, 2, 0, 25.376}},
		{"tracked", timeline.NeverScaledDown, "tracked_shuffles", counts{1, 0, 1, 3, 0, 25.106}},
		{"fixed", timeline.NeverScaledDown, "allocation_off", counts{2, 0, 2, 4, 0, 62.917}},
		{"long-task", timeline.NeverScaledDown, "long_task", counts{2, 0, 2, 8, 0, 46.106}},
		{"patient", timeline.NeverScaledDown, "long_idle_timeout", counts{3, 0, 3, 6, 0, 156.787}},
		{"thrashing", timeline.Thrashed, "short_idle_timeout", counts{5, 4, 1, 10, 0, 27.801}},
		{"capped", timeline.SatAtMaximum, "max_executors", counts{2, 0, 2, 20, 0, 37.271}},
		{"steady", timeline.TooSteady, "steady_demand", counts{1, 0, 1, 4, 0, 12.498}},
		{"lost", timeline.LostShuffleFiles, "files_unreadable", counts{5, 4, 4, 42, 6, 49.834}},
	} {
		t.Run(c.name, func(t *testing.T) {
			events := realLog(t, c.name)
			r := reportOf(events)
			wantVerdict(t, r, c.verdict, c.cause)
			if got := (counts{r.ExecutorsAdded, r.ExecutorsRemoved, r.PeakExecutors, r.Tasks, r.FetchFailures, r.ExecutorSeconds}); got != c.counts {
				t.Errorf("counted %+v, want %+v", got, c.counts)
			}
			if len(r.Notes) > 0 {
				t.Errorf("notes: %q", r.Notes)
			}
			for cut := range events {
				if part := reportOf(events[:cut]); part.Application.Complete || part.ExecutorSeconds > r.ExecutorSeconds || part.Verdict == "" {
					t.Errorf("the first %d events give %+v, %+v", cut, part.Application, part.Counts)
				}
			}
		})
	}
}

// Spark logs when it asked for an executor only from 3.4 on. The model of its manager has to tell without that.
func TestTheModelKnowsWhenSparkAsked(t *testing.T) {
	var waits []float64
	events := realLog(t, "thrashing")
	for i, event := range events {
		if added, ok := event.(eventlog.ExecutorAdded); ok {
			waits = append(waits, float64(added.Time-added.Requested)/1000)
			added.Requested = 0
			events[i] = added
		}
	}
	waits = slices.Sorted(slices.Values(waits[1:])) // the first is the initial executor
	if got := reportOf(events).StartupSeconds; !near(got, (waits[1]+waits[2])/2, 0.25) {
		t.Errorf("start-up takes %v s, but Spark logged %v", got, waits)
	}
}

// The mended runs had the idle timeout that nmroll recommended.
func TestEstimatesAgainstRealRuns(t *testing.T) {
	for _, name := range []string{"patient", "thrashing"} {
		first, second := reportOf(realLog(t, name)), reportOf(realLog(t, name+"-mended"))
		estimate := alternative(t, first, fmt.Sprintf("idle timeout %vs", second.Allocation.IdleTimeout))
		// The application's own start, until its first executor, varies with the machine's load.
		length, want := estimate.Seconds-first.Marks[0].At, second.Application.Seconds-second.Marks[0].At
		if !estimate.Recommended || !near(estimate.ExecutorSeconds/second.ExecutorSeconds, 1, 0.15) || !near(length/want, 1, 0.15) {
			t.Errorf("%s: estimated %+v, but the run took %v executor-seconds in %v s", name, estimate, second.ExecutorSeconds, want)
		}
	}
}
