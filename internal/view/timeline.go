package view

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"nmroll/internal/timeline"
)

// Timeline writes a Spark run: its chart, the verdict, and what other settings would have cost.
func Timeline(w io.Writer, report timeline.Report) error {
	run := newSparkRun(report)
	var out strings.Builder
	fmt.Fprintf(&out, "Application %s\n%s\n\n", run.Title(), strings.Join(run.Heading(), "\n"))
	if run.PeakExecutors > 0 {
		out.WriteString(styleOf(w).plot(run.Report) + "\n")
		for _, f := range run.Figures() {
			fmt.Fprintf(&out, "%-14s %7s  %s\n", f.Name, f.Value, f.More)
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "Verdict: %s\n", run.Summary)
	for _, reason := range run.Reasons {
		fmt.Fprintf(&out, "- %s\n", reason.Evidence)
		if reason.Fix != "" {
			fmt.Fprintf(&out, "  Fix: %s\n", reason.Fix)
		}
	}
	for _, note := range run.Notes {
		fmt.Fprintf(&out, "Note: %s\n", note)
	}
	if run.Recommendation != nil {
		run.writeReplays(&out)
	}
	return Write(w, out.String())
}

func (r sparkRun) writeReplays(out *strings.Builder) {
	// The widest label that leaves the figures their room in 80 columns. A longer one goes on below.
	const heading, widest = "Replayed (estimates)", 38
	width := len(heading)
	for _, alternative := range r.Alternatives {
		width = min(max(width, len(alternative.Label)), widest)
	}
	fmt.Fprintf(out, "\n  %-*s %16s %7s %7s %6s\n", width, heading, "Executor-hours", "Waiting", "Run", "Added")
	for _, replay := range r.Replays() {
		sign := " "
		if replay.Recommended {
			sign = "*"
		}
		label := strings.Split(ansi.Wordwrap(replay.Label, width, ""), "\n")
		fmt.Fprintf(out, "%s %-*s %8s %7s %7s %7s %6d\n", sign, width, label[0], replay.Change, replay.Hours,
			lasting(replay.WaitingSeconds), lasting(replay.Seconds), replay.ExecutorsAdded)
		for _, more := range label[1:] {
			fmt.Fprintf(out, "    %s\n", more)
		}
	}
	fmt.Fprintf(out, "\n* Recommended (an estimate): %s\n", r.Recommendation.Summary)
	if lines := r.Lines(); lines != "" {
		out.WriteString("\n" + lines)
	}
}

// TimelineJSON writes a Spark run as one JSON document.
func TimelineJSON(w io.Writer, report timeline.Report) error {
	return writeIndented(w, struct {
		Version int `json:"version"`
		timeline.Report
	}{jsonVersion, newSparkRun(report).Report})
}

// A sparkRun is a report that is fit to be shown, with the wording that the terminal and the page share.
type sparkRun struct{ timeline.Report }

func newSparkRun(report timeline.Report) sparkRun {
	cleanAll(reflect.ValueOf(&report).Elem())
	return sparkRun{report}
}

// longestText is well above any sentence of a report. A stage's name can be a whole query.
const longestText = 1000

// cleanAll reaches every string, so that a new field cannot be forgotten. It copies whatever the value shares.
func cleanAll(value reflect.Value) {
	switch kind := value.Kind(); {
	case !value.CanSet():
	case kind == reflect.String:
		value.SetString(fmt.Sprintf("%.*s", longestText, line(value.String())))
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			cleanAll(field)
		}
	case kind == reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			cleanAll(value.Index(i))
		}
	case kind == reflect.Pointer && !value.IsNil():
		own := reflect.New(value.Type().Elem())
		own.Elem().Set(value.Elem())
		cleanAll(own.Elem())
		value.Set(own)
	}
}

func shortened(text string) string { return ansi.Truncate(text, 200, "...") }

func (r sparkRun) Title() string {
	return shortened(cmp.Or(r.Application.Name, r.Application.ID, "with no name"))
}

// Heading says which run it is, and how it was set.
func (r sparkRun) Heading() []string {
	app := r.Application
	if app.ID == "" {
		return []string{"The log lacks the application's start."}
	}
	start := app.Start.UTC().Format(time.DateTime)
	return []string{fmt.Sprintf("%s, Spark %s, %s UTC", app.ID, cmp.Or(app.SparkVersion, "unknown"), start), r.settings()}
}

func (r sparkRun) settings() string {
	a := r.Allocation
	if !a.Dynamic {
		return "Dynamic allocation: off"
	}
	most := "no max"
	if a.MaxExecutors > 0 {
		most = "max " + strconv.Itoa(a.MaxExecutors)
	}
	return fmt.Sprintf("Dynamic allocation: min %d, initial %d, %s, idle timeout %s", a.MinExecutors, a.InitialExecutors, most, lasting(a.IdleTimeout))
}

// A figure is something measured.
type figure struct{ Name, Value, More string }

func (r sparkRun) Figures() []figure {
	changes := fmt.Sprintf("%d added, %d removed", r.ExecutorsAdded, r.ExecutorsRemoved)
	if r.ExecutorsLost > 0 {
		changes += fmt.Sprintf(" (%d lost)", r.ExecutorsLost)
	}
	stages := "in " + count(r.StagesRun, "stage")
	if r.FailedTasks > 0 {
		stages += "; " + count(r.FailedTasks, "task") + " failed"
	}
	if r.FetchFailures > 0 {
		stages += fmt.Sprintf(", %d on a fetch", r.FetchFailures)
	}
	return []figure{
		{"Run", lasting(r.Application.Seconds), "tasks waited for " + lasting(r.WaitingSeconds)},
		{"Peak executors", strconv.Itoa(r.PeakExecutors), changes},
		{"Executor-hours", r.hours(r.ExecutorSeconds), fmt.Sprintf("%.0f%% with no task at all", 100*r.IdleExecutorSeconds/max(r.ExecutorSeconds, rounding))},
		{"Tasks", strconv.Itoa(r.Tasks), stages},
	}
}

// hours has the decimals that give the run's own executor-hours three digits, so that a column lines up.
func (r sparkRun) hours(seconds float64) string {
	decimals := 0
	for own := r.ExecutorSeconds / hour; own < 100 && decimals < 4; own *= 10 {
		decimals++
	}
	return strconv.FormatFloat(seconds/hour, 'f', decimals, 64)
}

// A replay is an alternative beside the first one, which has the run's own settings.
type replay struct {
	timeline.Alternative
	Hours, Change string
}

func (r sparkRun) Replays() (replays []replay) {
	for i, alternative := range r.Alternatives {
		next := replay{Alternative: alternative, Hours: r.hours(alternative.ExecutorSeconds)}
		if own := r.Alternatives[0].ExecutorSeconds; i > 0 && own > 0 {
			next.Change = fmt.Sprintf("(%+d%%)", int(math.Round(100*(alternative.ExecutorSeconds/own-1))))
		}
		replays = append(replays, next)
	}
	return replays
}

// Lines are the recommendation, for spark-defaults.conf.
func (r sparkRun) Lines() (lines string) {
	for _, setting := range r.Recommendation.Settings {
		lines += setting.Key + " " + setting.Value + "\n"
	}
	return lines
}
