package lab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Report counts what a job's scheduler saw.
type Report struct {
	Application           string
	Added, Released, Lost int // executors; the driver releases idle ones, and any other removal is a loss
	FailedTasks           int
	Recomputed            int // map tasks that succeeded more than once
	Reads                 int // complete passes over the shuffle: 2 in the end, unless the job is Busy
}

func (r Report) String() string {
	return fmt.Sprintf("executors: %d added, %d released, %d lost; tasks: %d failed, %d recomputed",
		r.Added, r.Released, r.Lost, r.FailedTasks, r.Recomputed)
}

// Usage is what a job's own listener saw of its executors and tasks. It is whole once the job has ended.
type Usage struct {
	PeakExecutors, Tasks, FetchFailures int
	ExecutorTime                        time.Duration
}

type tally struct {
	Report
	usage   Usage
	changed time.Time // when ExecutorTime was last brought up to date
	written bool
	mapped  []string // partitions
}

// count takes in one line that ShuffleJob.java printed.
func (t *tally) count(line string) {
	switch event, detail, _ := strings.Cut(line, " "); event {
	case "application":
		t.Application = detail
	case "added":
		t.advance(detail)
		t.Added++
		t.usage.PeakExecutors = max(t.usage.PeakExecutors, t.executors())
	case "released":
		t.advance(detail)
		t.Released++
	case "lost":
		t.advance(detail)
		t.Lost++
	case "ended":
		t.advance(detail)
	case "started":
		t.usage.Tasks++
	case "failed":
		t.FailedTasks++
		if detail == "FetchFailed" {
			t.usage.FetchFailures++
		}
	case "written":
		t.written = true
	case "read":
		t.Reads++
		t.written = true
	case "mapped":
		if slices.Contains(t.mapped, detail) {
			t.Recomputed++
		}
		t.mapped = append(t.mapped, detail)
	}
}

func (t *tally) executors() int { return t.Added - t.Released - t.Lost }

func (t *tally) advance(millis string) {
	since1970, _ := strconv.ParseInt(millis, 10, 64) // the job prints a long
	now := time.UnixMilli(since1970)
	t.usage.ExecutorTime += time.Duration(t.executors()) * now.Sub(t.changed)
	t.changed = now
}
