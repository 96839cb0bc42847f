// Package timeline sets a Spark run's executors against its demand, judges the fit, and replays the run under other settings.
package timeline

import "time"

// A Report is what one event log shows. Times are seconds from the application's start.
// Names, ids and reasons come from the log: clean them before showing them.
type Report struct {
	Application Application `json:"application"`
	Allocation  Allocation  `json:"allocation"`
	Counts

	Verdict Verdict  `json:"verdict"`
	Summary string   `json:"summary"` // the verdict as a sentence
	Reasons []Reason `json:"reasons"` // the first is the verdict's; the rest are what else the run shows
	Notes   []string `json:"notes"`   // what limits the figures, such as a log cut short

	Series []Point `json:"series"`
	Stages []Stage `json:"stages"` // the longest MaxStages, by start
	Marks  []Mark  `json:"marks"`  // by time; neighbours are merged to keep within MaxMarks

	Alternatives   []Alternative   `json:"alternatives"`   // the first replays the run's own settings; empty if no task ran
	Recommendation *Recommendation `json:"recommendation"` // nil if there are no alternatives
}

// The most that a report lists, however long the run.
const (
	MaxPoints = 3000
	MaxStages = 500
	MaxMarks  = 900
)

// Application names the run.
type Application struct {
	ID           string    `json:"id"`
	Attempt      string    `json:"attempt"` // on YARN, in cluster mode
	Name         string    `json:"name"`
	User         string    `json:"user"`
	SparkVersion string    `json:"spark_version"`
	Start        time.Time `json:"start"`
	Seconds      float64   `json:"seconds"`
	Complete     bool      `json:"complete"` // the log holds the application's end
}

// Allocation is how a run gets its executors. Without Dynamic, the three counts are its fixed size.
type Allocation struct {
	Dynamic          bool    `json:"dynamic"`
	MinExecutors     int     `json:"min_executors"`
	InitialExecutors int     `json:"initial_executors"`
	MaxExecutors     int     `json:"max_executors"` // 0 is no limit
	IdleTimeout      float64 `json:"idle_timeout_seconds"`
}

// Counts are measured, not estimated.
type Counts struct {
	ExecutorsAdded      int     `json:"executors_added"`
	ExecutorsRemoved    int     `json:"executors_removed"` // before the application's end, the lost ones included
	ExecutorsLost       int     `json:"executors_lost"`    // removed, but not at the driver's wish
	PeakExecutors       int     `json:"peak_executors"`
	ExecutorSeconds     float64 `json:"executor_seconds"`
	IdleExecutorSeconds float64 `json:"idle_executor_seconds"` // with no task at all
	TasksPerExecutor    int     `json:"tasks_per_executor"`
	StartupSeconds      float64 `json:"executor_startup_seconds"` // the median, from request to registration
	Tasks               int     `json:"tasks"`                    // attempts that started
	FailedTasks         int     `json:"failed_tasks"`
	FetchFailures       int     `json:"fetch_failures"`
	StagesRun           int     `json:"stages_run"` // attempts that started a task
	TaskSeconds         float64 `json:"task_seconds"`
	WaitingSeconds      float64 `json:"waiting_seconds"` // while at least one task waited
}

// A Verdict is the one thing to know about a run.
type Verdict string

// The verdicts.
const (
	LostShuffleFiles Verdict = "lost_shuffle_files"
	NeverScaledDown  Verdict = "never_scaled_down"
	Thrashed         Verdict = "thrashed"
	SatAtMaximum     Verdict = "sat_at_maximum"
	TooSteady        Verdict = "too_steady"
	ScaledWell       Verdict = "scaled_well"
	NoExecutors      Verdict = "no_executors" // a local master, or a log that ends before the first one
)

// A Reason is a cause, what in the log shows it, and what to do.
type Reason struct {
	Cause    string `json:"cause"` // a stable name, such as cached_blocks
	Evidence string `json:"evidence"`
	Fix      string `json:"fix,omitempty"`
}

// A Point holds until the next. In a long run the values vary over that time, and it has their means and their peaks.
type Point struct {
	At            float64 `json:"at"`
	Executors     float64 `json:"executors"`
	Running       float64 `json:"running"`
	Waiting       float64 `json:"waiting"`
	PeakExecutors int     `json:"peak_executors"`
	PeakRunning   int     `json:"peak_running"`
	PeakWaiting   int     `json:"peak_waiting"`
}

// A Stage is one attempt that started a task.
type Stage struct {
	ID      int     `json:"id"`
	Attempt int     `json:"attempt"`
	Name    string  `json:"name"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Tasks   int     `json:"tasks"`
	Failed  bool    `json:"failed"`
}

// A MarkKind is what happened at a Mark.
type MarkKind string

// The kinds of mark.
const (
	Added       MarkKind = "added"
	Removed     MarkKind = "removed"
	Lost        MarkKind = "lost"
	FetchFailed MarkKind = "fetch_failed"
)

// A Mark is Count events of one kind, at or just after At. Detail describes the first.
type Mark struct {
	At     float64  `json:"at"`
	Kind   MarkKind `json:"kind"`
	Count  int      `json:"count"`
	Detail string   `json:"detail"`
}

// An Alternative is the run replayed under one allocation. Its figures are estimates.
type Alternative struct {
	Label string `json:"label"` // what differs from the run, such as "idle timeout 30s"
	Allocation
	ExecutorSeconds float64 `json:"executor_seconds"`
	WaitingSeconds  float64 `json:"waiting_seconds"`
	Seconds         float64 `json:"seconds"` // the length of the run
	ExecutorsAdded  int     `json:"executors_added"`
	Recommended     bool    `json:"recommended"`
}

// A Recommendation is the best of the alternatives, which may be to change nothing.
type Recommendation struct {
	Estimate bool      `json:"estimate"` // always true
	Summary  string    `json:"summary"`
	Settings []Setting `json:"settings"` // only what changes
}

// A Setting is a line of spark-defaults.conf.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
