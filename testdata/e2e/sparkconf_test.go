package e2e

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nmroll/testdata/lab"
)

type fragment struct {
	Settings []struct{ Key, Value, Reason string }
	Notes    []string
}

func (o operator) fragment(args ...string) (f fragment) {
	o.t.Helper()
	check(o.t, json.Unmarshal([]byte(o.run(0, slices.Concat([]string{"spark", "conf"}, args, []string{"--json"})...).text), &f))
	return f
}

// linted is what `spark conf` prints for the arguments, once `spark lint` has passed it under that name.
func (o operator) linted(name string, args ...string) string {
	o.t.Helper()
	text := o.run(0, append([]string{"spark", "conf"}, args...)...).text
	o.write(name, text)
	o.run(0, "spark", "lint", name)
	return text
}

// startWith runs the job on the text, and on those of the lab's settings that are of no concern to `spark conf`.
func (f *fleet) startWith(text string, executors int) *lab.Job {
	labs := regexp.MustCompile(`(?m)^spark\.(dynamicAllocation\.|executor\.memory).*$`).ReplaceAll(must(f.RM.ReadFile("/opt/spark-defaults.conf"))(f.t), nil)
	file := "/home/yarn/" + path.Base(f.t.Name()) + ".conf"
	check(f.t, f.RM.WriteFile("yarn", file, []byte(string(labs)+"spark.logConf true\n"+text)))
	return must(f.StartJobFrom(file, executors))(f.t)
}

// finishWhole requires that the job ends well and loses no work, and that its driver logged these lines.
func (f *fleet) finishWhole(job *lab.Job, lines ...string) lab.Report {
	f.t.Helper()
	report := must(job.Finish(f.t.Context()))(f.t)
	if f.t.Log(report); report.FailedTasks+report.Recomputed != 0 {
		f.t.Error("work was lost")
	}
	log := must(job.DriverLog())(f.t)
	for _, line := range lines {
		if !strings.Contains(log, line+"\n") {
			f.t.Errorf("the driver did not log %q", line)
		}
	}
	return report
}

func TestEveryProfileStartsSpark(t *testing.T) {
	slow(t)
	f := start(t, lab.Options{Nodes: 2}).with(shuffle(lab.Built().SparkHome, "name: spark3, port: 7447"), "recovery: true", "rollout: {canary: 2}")
	f.apply(0)
	// Like Spark's own conf folder, this one is on the driver's classpath.
	pools := newOperator(t, "").linted("fairscheduler.xml", "--pools")
	check(t, f.RM.WriteFile("yarn", lab.HadoopHome+"/etc/hadoop/fairscheduler.xml", []byte(pools)))

	ran, freeNodes := map[string]bool{}, make(chan struct{}, len(f.Nodes))
	for _, profile := range []string{"batch", "interactive", "read", "streaming", "fixed"} {
		for _, via := range []string{"ess", "tracking", "decommission"} {
			t.Run(profile+" via "+via, func(t *testing.T) {
				f, o, args := f.in(t), newOperator(t, ""), scaledDown(profile, via)
				text := o.linted("spark-defaults.conf", args...)
				var logged []string
				for _, setting := range o.fragment(args...).Settings {
					logged = append(logged, setting.Key+"="+setting.Value)
				}
				if ran[strings.Join(logged, " ")] {
					t.Log("Spark runs the same settings for another profile")
					return
				}
				ran[strings.Join(logged, " ")] = true
				if profile == "batch" {
					f.finishWhole(f.shrink(text, via), logged...)
					return
				}
				if profile == "interactive" {
					logged = append(logged,
						"Created pool: critical, schedulingMode: FAIR, minShare: 20, weight: 5",
						"Created pool: batch, schedulingMode: FAIR, minShare: 10, weight: 3",
						"Created pool: ad-hoc, schedulingMode: FIFO, minShare: 5, weight: 1")
				}
				t.Parallel()
				freeNodes <- struct{}{}
				defer func() { <-freeNodes }()
				f.finishWhole(f.startWith(text, 1), logged...)
			})
		}
	}
}

// scaledDown gives one executor, and the batch profile a second that may leave.
func scaledDown(profile, via string) []string {
	args := map[string]string{
		"batch": "--max-executors=2 --idle-timeout=1s", "interactive": "--max-executors=1", "read": "--max-executors=1",
		"streaming": "--num-executors=1", "fixed": "--num-executors=1",
	}[profile]
	if via == "ess" {
		args += " --service=spark3 --port=7447"
	}
	return strings.Fields(args + " --executor-cores=1 --executor-memory=512m --memory-overhead=1g --profile=" + profile + " --via=" + via)
}

// shrink has one of two executors leave after it has written a part of the shuffle. Tracking would keep it.
func (f *fleet) shrink(text, via string) *lab.Job {
	job := f.startWith(text, 2)
	check(f.t, job.WaitForShuffle(f.t.Context()))
	if via != "tracking" {
		// The lab counts one that was decommissioned as lost.
		f.await("an executor to leave", func() bool { return job.Report().Released+job.Report().Lost > 0 })
	}
	if via == "ess" {
		f.restartDuringFetch(job)
	}
	return job
}

// restartDuringFetch has the job read its shuffle while the NodeManagers are down for longer than Spark's default retries last.
func (f *fleet) restartDuringFetch(job *lab.Job) {
	for _, host := range f.Nodes {
		check(f.t, host.StopNodeManager())
	}
	finished := make(chan error, 1)
	go func() {
		_, err := job.Finish(f.t.Context())
		finished <- err
	}()
	f.await("a fourth retry", func() bool {
		return len(finished) > 0 || slices.ContainsFunc(f.Nodes, func(host *lab.Host) bool {
			return f.sh(host, "root", `grep -rlF "Retrying fetch (4/" "$1" || :`, lab.HadoopHome+"/logs/userlogs") != ""
		})
	})
	early := len(finished) > 0
	for _, host := range f.Nodes {
		check(f.t, host.StartNodeManager(f.t.Context()))
	}
	if check(f.t, <-finished); early {
		f.t.Error("the job did not need the service")
	}
}
