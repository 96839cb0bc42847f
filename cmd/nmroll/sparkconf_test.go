package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"nmroll/internal/sparkconf"
	"nmroll/internal/sparkprofile"
)

// sparkConf requires the exit code, and gives all that the command wrote.
func (o operator) sparkConf(exit int, args string) string {
	o.t.Helper()
	c := o.nmroll(append([]string{"spark", "conf"}, strings.Fields(args)...)...).start()
	if <-c.ended; c.ProcessState.ExitCode() != exit {
		o.t.Fatalf("%s: %s, want exit status %d", args, c.ProcessState, exit)
	}
	return c.stdout.String() + c.stderr.String()
}

func TestSparkConfPrintsWhatItsJSONHas(t *testing.T) {
	o := newOperator(t)
	const args = "--profile interactive --via celeborn --celeborn-masters m1,[::1]:9098"
	var doc struct {
		Version int
		sparkprofile.Fragment
	}
	must(t, json.Unmarshal([]byte(o.sparkConf(0, args+" --json")), &doc))
	text := o.sparkConf(0, args)
	entries, err := sparkconf.Parse([]byte(text))
	must(t, err)
	var read []sparkprofile.Setting
	for _, entry := range entries {
		above := strings.Split(text, "\n")[entry.Line-2]
		read = append(read, sparkprofile.Setting{Key: entry.Key, Value: entry.Value, Reason: strings.TrimPrefix(above, "# ")})
	}
	equal(t, "the settings", read, doc.Settings)
	equal(t, "the version and masters", []any{doc.Version, sparkconf.New(entries, "").Get("spark.celeborn.master.endpoints")}, []any{1, "m1:9097,[::1]:9098"})
}

// queueRM is a standby that names a stand-in for a Fair scheduler, whose queues may each fill one node of 96 GB and 48 cores.
func queueRM(t *testing.T) string {
	mux := http.NewServeMux()
	for path, page := range map[string]string{
		"nodes": `{"nodes":{"node":[{"state":"RUNNING","availMemoryMB":98304,"availableVirtualCores":48}]}}`,
		"scheduler": `{"scheduler":{"schedulerInfo":{"type":"fairScheduler","rootQueue":{"queueName":"root","childQueues":{"queue":[
			{"type":"fairSchedulerLeafQueueInfo","queueName":"root.default"},
			{"queueName":"root.a\nb","childQueues":{"queue":[{"type":"fairSchedulerLeafQueueInfo","queueName":"root.a\nb.odd"}]}}]}}}}}`,
	} {
		mux.HandleFunc("GET /ws/v1/cluster/"+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	}
	active := httptest.NewServer(mux)
	t.Cleanup(active.Close)
	standby := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, active.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	t.Cleanup(standby.Close)
	return standby.URL
}

func TestSparkConfFlags(t *testing.T) {
	o, rm := newOperator(t), "--rm "+queueRM(t)
	for _, c := range []struct {
		exit int
		args string
		want []string
	}{
		{0, rm + " --profile read --executor-memory 10g", []string{"queue root.default\n", "room for 8 of 11264 MB", "minExecutors 4\n", "initialExecutors 4\n", "maxExecutors 4\n"}},
		{0, rm + " --executor-memory 10g --memory-overhead 6g --max-executors 9", []string{"maxExecutors 9\n", "room for only 6"}},
		{0, rm + " --profile fixed", []string{"instances 2\n"}},
		{0, rm + " --profile fixed --executor-memory 1g --executor-cores 1", []string{"instances 20\n"}},
		{0, rm, []string{"maxExecutors 24\n", "counted at spark.executor.memory 1g"}},
		{1, rm + " --min-executors 25", []string{"above the maximum of 24"}},
		{1, rm + " --executor-memory 90g", []string{"needs 101376 MB", "lower --executor-memory"}},
		{1, rm + " --queue odd", []string{"cannot be written"}},
		{1, "--queue etl", []string{"add --rm URL"}},
		{1, "--max-executors=", []string{"--max-executors is empty"}},
		{1, "--service spark-3", []string{"--service", "letters, digits and _"}},
		{0, "--service spark3 --port 7447", []string{"service.name spark3\n", "service.port 7447\n"}},
		{0, "--pools", []string{"<pool name=\"ad-hoc\">\n    <schedulingMode>FIFO</schedulingMode>\n    <weight>1</weight>\n    <minShare>5</minShare>"}},
	} {
		got := o.sparkConf(c.exit, c.args)
		for _, part := range c.want {
			if !strings.Contains(got, part) {
				t.Errorf("%s: no %q in:\n%s", c.args, part, got)
			}
		}
	}
}
