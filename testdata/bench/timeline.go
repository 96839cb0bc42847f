package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"nmroll/testdata/lab"
	"nmroll/testdata/sparklogs"
)

var logMB = flag.Int("log-mb", 1000, "the least size of timeline's event log, unpacked")

// counts are what both readers must agree on.
type counts struct {
	Added   int `json:"executors_added"`
	Removed int `json:"executors_removed"`
	Stages  int `json:"stages_run"`
	Tasks   int `json:"tasks"`
}

func timeline(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "timeline")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spark, err := sparklogs.Build(lab.Built().Java, lab.Built().SparkHome, filepath.Join(dir, "spark"))
	if err != nil {
		return err
	}
	run, err := realRun(ctx, spark, dir)
	if err != nil {
		return err
	}
	plain := filepath.Join(dir, "application")
	want, err := multiply(run, plain, *logMB*1e6)
	if err != nil {
		return err
	}
	fmt.Printf("  %d tasks in %d stages, on %d executors\n", want.Tasks, want.Stages, want.Added)
	if _, _, err := timed(spark.Command(ctx, "Pack", plain, "zstd"), 0); err != nil {
		return err
	}
	if err := raceReaders(ctx, spark, plain, "plain", want); err != nil {
		return err
	}
	return raceReaders(ctx, spark, plain+".zstd", "zstd", want)
}

func realRun(ctx context.Context, spark sparklogs.Spark, dir string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	if _, _, err := timed(spark.Command(ctx, "Shuffle", dir), 0); err != nil {
		return "", err
	}
	logs, _ := filepath.Glob(dir + "/app-*") // the pattern is well formed
	log, err := os.ReadFile(strings.Join(logs, ""))
	return string(log), err
}

// raceReaders leaves the JVM's start out of Spark's time, and nothing out of nmroll's.
func raceReaders(ctx context.Context, spark sparklogs.Spark, log, form string, want counts) error {
	info, err := os.Stat(log)
	if err != nil {
		return err
	}
	mention("the log's size, "+form, float64(info.Size())/1e6, " MB")
	var peakKB int64
	ours := &contender{name: "nmroll spark timeline --json, " + form, run: func() (sample, error) {
		cmd, err := lab.Command(ctx, "spark", "timeline", "--json", log)
		if err != nil {
			return sample{}, err
		}
		s, _, err := count(cmd, want)
		if err == nil {
			// The kernel's figure includes this program's size at the fork, so it errs upwards.
			peakKB = max(peakKB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		}
		return s, err
	}}
	theirs := &contender{name: "Spark's ReplayListenerBus, " + form, run: func() (sample, error) {
		s, seconds, err := count(spark.Command(ctx, "Replay", log), want)
		s.took = time.Duration(seconds * float64(time.Second))
		return s, err
	}}
	if err := race(min(*rounds, 3), ours, theirs); err != nil {
		return err
	}
	atLeast("Spark's replay over nmroll's timeline, "+form, ratio(theirs, ours), 5, "x")
	atMost("timeline's peak memory, "+form, float64(peakKB)*1024/1e6, 100, " MB")
	return nil
}

// count runs a reader, and checks its answer.
func count(cmd *exec.Cmd, want counts) (_ sample, seconds float64, _ error) {
	s, out, err := timed(cmd, 0)
	if err != nil {
		return s, 0, err
	}
	var got struct {
		counts
		Seconds float64
	}
	if err := json.Unmarshal([]byte(out.stdout), &got); err != nil {
		return s, 0, fmt.Errorf("%w\n%s", err, out)
	} else if got.counts != want {
		return s, 0, fmt.Errorf("it counts %+v, and the log has %+v", got.counts, want)
	}
	return s, got.Seconds, nil
}
