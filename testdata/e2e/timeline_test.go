package e2e

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nmroll/internal/sparkconf"
	"nmroll/internal/timeline"
	"nmroll/testdata/lab"
)

// roomyFleet has the service, and room for several jobs at once.
func roomyFleet(t *testing.T) *fleet {
	f := start(t, lab.Options{Nodes: 2, Site: map[string]string{
		"yarn.nodemanager.resource.memory-mb":                     "16384",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
	}})
	f.apply(0)
	return f
}

// scripted is a job that starts with so many executors. Its settings are written key=value.
func scripted(executors int, steps string, settings ...string) lab.JobOptions {
	options := lab.JobOptions{Executors: executors, Script: strings.Split(steps, "; "), Conf: map[string]string{}}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		options.Conf[key] = value
	}
	return options
}

// startLogged starts a job with an event log, and up to four executors of two cores.
func (f *fleet) startLogged(name string, options lab.JobOptions) *lab.Job {
	conf := map[string]string{
		"spark.app.name": name, "spark.eventLog.enabled": "true", "spark.eventLog.dir": "file:///shared",
		sparkconf.ExecutorCores: "2", sparkconf.MaxExecutors: "4",
	}
	maps.Copy(conf, options.Conf)
	options.Conf = conf
	return must(f.StartJob(options))(f.t)
}

// timelineOf waits for the job, and wants nmroll's counts to be those of the job's own listener.
// It leaves the log in $LAB_EVENT_LOGS, if that is set.
func (f *fleet) timelineOf(name string, job *lab.Job) (report timeline.Report) {
	t := f.t
	own := must(job.Finish(t.Context()))(t)
	log := filepath.Join(t.TempDir(), name)
	if folder := os.Getenv("LAB_EVENT_LOGS"); folder != "" {
		log = filepath.Join(folder, name)
	}
	check(t, os.WriteFile(log, must(f.RM.ReadFile("/shared/"+own.Application))(t), 0o644))
	used := job.Usage()
	t.Logf("%s: %s; %+v", name, own, used)
	result := must(lab.Nmroll(t.Context(), "spark", "timeline", "--json", log))(t)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Exit != 0 {
		t.Fatalf("exit %d, %v\n%s", result.Exit, err, result.Stderr)
	}
	got := [...]int{report.ExecutorsAdded, report.ExecutorsRemoved, report.ExecutorsLost, report.PeakExecutors, report.Tasks, report.FailedTasks, report.FetchFailures}
	want := [...]int{own.Added, own.Released + own.Lost, own.Lost, used.PeakExecutors, used.Tasks, own.FailedTasks, used.FetchFailures}
	if got != want || !within(0.01, report.ExecutorSeconds, used.ExecutorTime.Seconds()) {
		t.Errorf("nmroll counts %+v", report.Counts)
	}
	return report
}

func within(share, got, want float64) bool { return math.Abs(got-want) <= share*want }

func wantVerdict(t *testing.T, report timeline.Report, verdict timeline.Verdict, cause string) {
	t.Helper()
	if report.Verdict != verdict || report.Reasons[0].Cause != cause {
		t.Errorf("%s for %+v, want %s for %s", report.Verdict, report.Reasons, verdict, cause)
	}
}

func TestTimelineVerdicts(t *testing.T) {
	slow(t)
	f := roomyFleet(t)
	t.Run("lost", func(t *testing.T) {
		t.Parallel()
		f := f.in(t)
		job := f.startLogged("lost", lab.JobOptions{Executors: 2, Conf: map[string]string{sparkconf.MaxExecutors: "2", sparkconf.FetchRetries: "0"}})
		check(t, job.WaitForIdle(t.Context()))
		for _, node := range f.Nodes {
			f.sh(node, "yarn", `find /var/lib/hadoop/nm-local-dir -path "*/$1/*" -name 'shuffle_*' -delete`, job.Report().Application)
		}
		wantVerdict(t, f.timelineOf("lost", job), timeline.LostShuffleFiles, "files_unreadable")
	})
	const fixed, soon, late = sparkconf.Dynamic + "=false", sparkconf.IdleTimeout + "=8s", sparkconf.IdleTimeout + "=60s"
	for _, c := range []struct {
		name    string
		job     lab.JobOptions
		verdict timeline.Verdict
		cause   string
	}{
		{"good", scripted(1, "run 6x12s; idle 12s; run 1x4s"), timeline.ScaledWell, "followed_demand"},
		{"cached", scripted(1, "cache 2x1s; idle 20s", soon), timeline.NeverScaledDown, "cached_blocks"},
		{"tracked", scripted(1, "shuffle 2x1s; idle 20s", soon, sparkconf.Tracking+"=true", sparkconf.Service+"=false"), timeline.NeverScaledDown, "tracked_shuffles"},
		{"fixed", scripted(2, "await 2; run 4x1s; idle 25s", fixed), timeline.NeverScaledDown, "allocation_off"},
		{"long-task", scripted(2, "await 2; run 2x20s 6x1s", late, sparkconf.ExecutorCores+"=4"), timeline.NeverScaledDown, "long_task"},
		{"capped", scripted(2, "await 2; run 20x3s", late, sparkconf.MaxExecutors+"=2"), timeline.SatAtMaximum, "max_executors"},
		{"steady", scripted(1, "await 1; run 2x4s; run 2x4s", fixed, sparkconf.ExecutorCores+"=4", sparkconf.TaskCPUs+"=2"), timeline.TooSteady, "steady_demand"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := f.in(t)
			wantVerdict(t, f.timelineOf(c.name, f.startLogged(c.name, c.job)), c.verdict, c.cause)
		})
	}
}

// Each job runs twice: the second time with the settings that nmroll recommends after the first.
func TestTimelineEstimates(t *testing.T) {
	slow(t)
	f := roomyFleet(t)
	for _, c := range []struct {
		name    string
		job     lab.JobOptions
		verdict timeline.Verdict
		cause   string
	}{
		{"patient", scripted(3, "run 6x15s; idle 35s", sparkconf.IdleTimeout+"=120s"), timeline.NeverScaledDown, "long_idle_timeout"},
		{"thrashing", scripted(1, strings.Repeat("run 2x2s; idle 4s; ", 4)+"run 2x2s", sparkconf.IdleTimeout+"=2s"), timeline.Thrashed, "short_idle_timeout"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := f.in(t)
			first := f.timelineOf(c.name, f.startLogged(c.name, c.job))
			wantVerdict(t, first, c.verdict, c.cause)
			settings := first.Recommendation.Settings
			if len(settings) != 1 || settings[0].Key != sparkconf.IdleTimeout {
				t.Fatalf("recommended: %+v", first.Recommendation)
			}
			c.job.Conf[settings[0].Key] = settings[0].Value
			second := f.timelineOf(c.name+"-mended", f.startLogged(c.name, c.job))
			for _, estimate := range first.Alternatives {
				if !estimate.Recommended {
					continue
				}
				t.Logf("%s: %.1f executor-seconds estimated, %.1f used, %.1f before", estimate.Label, estimate.ExecutorSeconds, second.ExecutorSeconds, first.ExecutorSeconds)
				if !within(0.15, estimate.ExecutorSeconds, second.ExecutorSeconds) {
					t.Error("the estimate is off by over 15%")
				}
			}
		})
	}
}
