package lab

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
)

const jobJar = "/opt/shuffle-job.jar"

// ErrNoService says that a NodeManager refused an executor for want of the shuffle service.
// Spark itself would go on asking for ever.
var ErrNoService = errors.New("a NodeManager refused an executor")

// JobOptions describe a Spark job. The zero value allocates dynamically, up to one executor a node.
type JobOptions struct {
	Fixed     bool              // keep the executors throughout, and use no shuffle service
	Busy      bool              // keep the executors, and read the shuffle over and over until Finish
	Executors int               // a node has room for one
	User      string            // whom YARN takes its owner for, without Kerberos; the default is yarn
	Conf      map[string]string // more Spark settings

	// Script, if any, is run in place of the shuffle, and the job does not wait for Finish. Its steps are:
	//
	//	run 6x2s 1x20s   a job of six tasks that sleep for 2 s, and one that sleeps for 20 s
	//	cache 6x2s       the same, and its RDD stays cached
	//	shuffle 6x2s     the same, as a map stage whose shuffle stays in use
	//	idle 10s         nothing
	//	await 3          nothing, until there are three executors
	Script []string
}

// A Job writes a shuffle on all its executors, idles until Finish, and reads the shuffle again.
// Its driver runs on rm, as yarn.
type Job struct {
	cluster *Cluster
	log     string
	resume  io.Closer
	ended   chan struct{}
	err     error // set before ended is closed

	mutex sync.Mutex
	tally tally
}

// RunJob runs a job from start to end. With dynamic allocation it idles until it has no executor.
func (c *Cluster) RunJob(ctx context.Context, options JobOptions) (Report, error) {
	job, err := c.StartJob(options)
	if err != nil {
		return Report{}, err
	}
	wait := job.WaitForIdle
	if options.Fixed {
		wait = job.WaitForShuffle
	}
	if err := wait(ctx); err != nil {
		return job.Report(), errors.Join(err, job.Abort())
	}
	return job.Finish(ctx)
}

// StartJob submits a job and returns at once.
func (c *Cluster) StartJob(options JobOptions) (*Job, error) {
	options.Executors = cmp.Or(options.Executors, len(c.Nodes))
	script := submitScript
	if options.User != "" {
		script = "export HADOOP_USER_NAME=" + options.User + "\n" + script
	}
	return c.startDriver(script, submitArguments(options)...)
}

func (c *Cluster) startDriver(script string, args ...string) (*Job, error) {
	log, err := os.CreateTemp(sharedDir, "driver-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	// The log's name marks the driver among the processes of rm.
	driver := c.RM.command("yarn", script, append(args, log.Name())...)
	driver.Stderr = log
	resume, inErr := driver.StdinPipe()
	events, outErr := driver.StdoutPipe()
	if err := errors.Join(inErr, outErr, driver.Start()); err != nil {
		return nil, err
	}
	job := &Job{cluster: c, log: log.Name(), resume: resume, ended: make(chan struct{})}
	go func() {
		job.follow(events)
		job.err = driver.Wait()
		close(job.ended)
	}()
	return job, nil
}

const submitScript = `export HADOOP_CONF_DIR=/opt/hadoop/etc/hadoop
exec /opt/java/bin/java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$HADOOP_CONF_DIR:/opt/spark/jars/*" \
	--add-opens=java.base/{java.lang,java.lang.invoke,java.net,java.nio,java.util,sun.nio.ch}=ALL-UNNAMED \
	org.apache.spark.deploy.SparkSubmit --master yarn \
	--properties-file /opt/spark-defaults.conf "$@"`

func submitArguments(options JobOptions) []string {
	executors, dynamic := strconv.Itoa(options.Executors), strconv.FormatBool(!options.Fixed)
	conf := map[string]string{
		"spark.dynamicAllocation.enabled":      dynamic,
		"spark.shuffle.service.enabled":        dynamic,
		"spark.dynamicAllocation.maxExecutors": executors,
		"spark.executor.instances":             executors,
	}
	if options.Busy {
		conf["spark.dynamicAllocation.minExecutors"] = executors
	}
	maps.Copy(conf, options.Conf)
	var args []string
	for name, value := range conf {
		args = append(args, "--conf", name+"="+value)
	}
	if options.Script != nil {
		return append(append(args, "--class", "ScriptedJob", "local:"+jobJar), options.Script...)
	}
	return append(args, "--class", "ShuffleJob", "local:"+jobJar, executors, strconv.FormatBool(options.Busy))
}

func (j *Job) follow(events io.Reader) {
	for lines := bufio.NewScanner(events); lines.Scan(); {
		j.mutex.Lock()
		j.tally.count(lines.Text())
		j.mutex.Unlock()
	}
}

// Report returns the counts so far.
func (j *Job) Report() Report {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.tally.Report
}

// Usage returns what the job has used so far.
func (j *Job) Usage() Usage {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.tally.usage
}

// WaitForShuffle returns once the shuffle is written. A Spark job has then read it once.
func (j *Job) WaitForShuffle(ctx context.Context) error {
	return j.await(ctx, "the job's shuffle", func(Report) bool {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		return j.tally.written
	})
}

// WaitForIdle returns once the shuffle is written and no executor is left.
func (j *Job) WaitForIdle(ctx context.Context) error {
	return j.await(ctx, "the job to shed its executors", func(r Report) bool {
		return r.Reads > 0 && r.Released+r.Lost == r.Added
	})
}

// Finish lets the job read its shuffle again, and waits for its end. The report holds even if it failed.
func (j *Job) Finish(ctx context.Context) (Report, error) {
	_ = j.resume.Close() // fails only if the job has ended
	err := j.await(ctx, "the job to end", func(Report) bool { return j.hasEnded() && j.err == nil })
	if err != nil {
		err = errors.Join(err, j.Abort())
	}
	return j.Report(), err
}

// Abort ends the driver, which takes its application off the cluster as it goes.
func (j *Job) Abort() error {
	return Await(context.Background(), "the driver to stop", func() (bool, error) {
		if driver, err := j.cluster.RM.find(j.log); err == nil {
			// It may have ended since; if not, the next round tries again.
			_, _ = j.cluster.RM.Run("yarn", `kill "$1"`, strconv.Itoa(driver.PID))
		}
		return j.hasEnded(), nil
	})
}

func (j *Job) await(ctx context.Context, what string, reached func(Report) bool) error {
	err := Await(ctx, what, func() (bool, error) {
		ended := j.hasEnded()
		switch {
		case reached(j.Report()):
			return true, nil
		case ended:
			return false, fmt.Errorf("the job ended before its time: %w", cmp.Or(j.err, io.EOF))
		}
		return false, j.refusal()
	})
	if err != nil && !errors.Is(err, ErrNoService) {
		log, _ := output(exec.Command("tail", "-n", "40", j.log))
		err = fmt.Errorf("%w\n%s", err, log)
	}
	return err
}

func (j *Job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

var refused = regexp.MustCompile(`InvalidAuxServiceException: .*`)

// refusal looks in the application master's log, the only place where Spark mentions one.
func (j *Job) refusal() error {
	for _, node := range j.cluster.Nodes {
		logs, _ := filepath.Glob(node.Path(HadoopHome + "/logs/userlogs/" + j.Report().Application + "/*_000001/stderr"))
		for _, path := range logs {
			log, _ := os.ReadFile(path)
			if cause := refused.Find(log); cause != nil {
				return fmt.Errorf("%w: %s", ErrNoService, cause)
			}
		}
	}
	return nil
}
