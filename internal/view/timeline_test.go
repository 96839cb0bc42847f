package view

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"nmroll/internal/timeline"
)

// shortRun has a backlog, a busy spell, an idle one and a loss, with two tasks to an executor.
func shortRun() timeline.Report {
	return timeline.Report{
		Application: timeline.Application{ID: "application_1_0001", Name: "nightly", SparkVersion: "3.5.5", Start: time.Unix(1700000000, 0), Seconds: 65},
		Allocation:  timeline.Allocation{Dynamic: true, MinExecutors: 1, InitialExecutors: 1, MaxExecutors: 4, IdleTimeout: 20},
		Counts: timeline.Counts{
			ExecutorsAdded: 4, ExecutorsRemoved: 3, ExecutorsLost: 1, PeakExecutors: 4, ExecutorSeconds: 185, IdleExecutorSeconds: 80,
			TasksPerExecutor: 2, Tasks: 42, FailedTasks: 1, FetchFailures: 1, StagesRun: 2, WaitingSeconds: 20,
		},
		Verdict: timeline.Thrashed, Summary: "The summary.", Notes: []string{"The note."},
		Reasons: []timeline.Reason{{Cause: "cause", Evidence: "The evidence.", Fix: "The fix."}},
		Series: []timeline.Point{
			{At: 0, Executors: 1, Running: 2, Waiting: 38, PeakWaiting: 38}, {At: 10, Executors: 4, Running: 8, Waiting: 2}, {At: 20, Executors: 4, Running: 4},
			{At: 40, Executors: 4}, {At: 50, Executors: 1, Running: 2},
		},
		Stages: []timeline.Stage{{Name: "map", End: 40, Tasks: 40}, {ID: 1, Attempt: 1, Name: "reduce", Start: 50, End: 65, Tasks: 2, Failed: true}},
		Marks: []timeline.Mark{
			{Kind: timeline.Added, Count: 1}, {At: 10, Kind: timeline.Added, Count: 3}, {At: 50, Kind: timeline.Removed, Count: 2},
			{At: 50, Kind: timeline.Lost, Count: 1}, {At: 65, Kind: timeline.FetchFailed, Count: 1},
		},
		Alternatives: []timeline.Alternative{
			{Label: "as it ran", ExecutorSeconds: 180, WaitingSeconds: 20, Seconds: 65, ExecutorsAdded: 4},
			{Label: "idle timeout 5s", ExecutorSeconds: 135, WaitingSeconds: 21, Seconds: 66, ExecutorsAdded: 5, Recommended: true},
			{Label: "dynamic allocation, idle timeout 120s, max 10000", ExecutorSeconds: 1800, WaitingSeconds: 3599, Seconds: 86000, ExecutorsAdded: 120733},
		},
		Recommendation: &timeline.Recommendation{
			Estimate: true, Summary: "The advice.", Settings: []timeline.Setting{{Key: "spark.dynamicAllocation.executorIdleTimeout", Value: "5s"}},
		},
	}
}

func shown(t *testing.T, write func(io.Writer, timeline.Report) error, report timeline.Report) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTimelineInAPipe(t *testing.T) {
	want, err := os.ReadFile("testdata/timeline.txt")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), shown(t, Timeline, shortRun())); diff != "" {
		t.Error(diff)
	}
}

func TestTimelineCleansEveryOutput(t *testing.T) {
	const hostile = "<img src=x>\x1b[2J\u202e\nVerdict: fine jdbc://ops:hunter2@db password=hunter2"
	report := shortRun()
	report.Application.Name, report.Application.ID, report.Stages[0].Name, report.Marks[0].Detail = hostile, hostile, hostile, hostile
	report.Reasons[0].Evidence, report.Notes[0], report.Recommendation.Summary = hostile, hostile, hostile
	for name, write := range map[string]func(io.Writer, timeline.Report) error{"text": Timeline, "JSON": TimelineJSON, "page": TimelineHTML} {
		got := shown(t, write, report)
		for _, raw := range []string{"\x1b", `\u001b`, "\u202e", "\nVerdict: fine", "hunter2"} {
			if strings.Contains(got, raw) {
				t.Errorf("the %s holds %q", name, raw)
			}
		}
		if !strings.Contains(got, "img src=x") || name == "page" && strings.Contains(got, "<img") {
			t.Errorf("the %s does not show the tag as text", name)
		}
	}
	if report.Stages[0].Name != hostile || report.Recommendation.Summary != hostile {
		t.Error("the caller's report was changed")
	}
}

func TestTimelineOfNothing(t *testing.T) {
	report := timeline.Report{Verdict: timeline.NoExecutors, Summary: "No executors."}
	for _, write := range []func(io.Writer, timeline.Report) error{Timeline, TimelineHTML} {
		if got := shown(t, write, report); !strings.Contains(got, "No executors.") || strings.Contains(got, "Executor-hours") || strings.Contains(got, "allocation: off") {
			t.Errorf("got\n%s", got)
		}
	}
	var doc map[string]any
	if err := json.Unmarshal([]byte(shown(t, TimelineJSON, report)), &doc); err != nil || doc["version"] != 1.0 || doc["series"] == nil {
		t.Errorf("got %v, %v; want a version, and lists that are empty, not null", doc, err)
	}
}

// From a millisecond to a year, and from one executor to thousands.
func TestChartKeepsAreasAndFitsItsWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		report, points := shortRun(), 1+random.IntN(300)
		report.Application.Seconds, report.PeakExecutors, report.Series = math.Pow(10, 10.5*random.Float64()-3), int(math.Pow(10, 4*random.Float64())), nil
		var want float64
		for i := range points {
			point := timeline.Point{At: report.Application.Seconds * float64(i) / float64(points), Running: 1, Waiting: 100}
			point.Executors = random.Float64() * float64(report.PeakExecutors)
			report.Series, want = append(report.Series, point), want+point.Executors/float64(points)
		}
		width := 60 + random.IntN(100)
		c := newChart(report, width)
		var got float64
		for _, column := range c.columns {
			got += column.held / float64(width)
		}
		if math.Abs(got-want) > 1e-6*(1+want) || c.top() < float64(report.PeakExecutors) {
			t.Fatalf("mean %g, want %g; top %g for a peak of %d", got, want, c.top(), report.PeakExecutors)
		}
		plain := style{width: width}.plot(report)
		for text := range strings.Lines(plain) {
			if len(text) > width {
				t.Fatalf("wider than %d:\n%s", width, plain)
			}
		}
		if coloured := (style{width: width, colour: true}).plot(report); coloured == plain || ansi.Strip(coloured) != plain {
			t.Fatalf("colour should be added, and nothing else:\n%s\n%s", plain, coloured)
		}
	}
}

func TestLasting(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "0s", 1.54: "1.5s", 9.99: "10s", 59.6: "1m", 125: "2m5s", 3599.7: "1h", 5400: "1h30m", 86399: "1d", 3*86400 + 4*3600: "3d4h",
	} {
		if got := lasting(seconds); got != want {
			t.Errorf("%g: got %s, want %s", seconds, got, want)
		}
	}
}
