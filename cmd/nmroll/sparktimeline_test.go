package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// sparkTimeline requires the exit code.
func (o operator) sparkTimeline(exit int, args ...string) *command {
	o.t.Helper()
	c := o.nmroll(append([]string{"spark", "timeline"}, args...)...).start()
	if <-c.ended; c.ProcessState.ExitCode() != exit {
		o.t.Fatalf("%s: %s, want exit status %d", args, c.ProcessState, exit)
	}
	return c
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

const lostShuffleLog = "../../internal/timeline/testdata/lost"

func TestTimelineGivesTextAPageAndJSON(t *testing.T) {
	o, log := newOperator(t), fileText(t, lostShuffleLog)
	o.write("log", log)
	c := o.sparkTimeline(0, "log", "--html", "page")
	contains(t, c.stdout.String(), "##", "\nfetch failed ", "Verdict: The run lost shuffle files", "Recommended (an estimate)")
	equal(t, "standard error", c.stderr.String(), "Wrote page\n")
	contains(t, fileText(t, o.path("page")), `<circle class="mark fetch_failed"`)

	// The page is replaced, by that of a log which ends within a line.
	o.write("log", log[:strings.LastIndex(log, "SparkListenerApplicationEnd")])
	var keys map[string]any
	must(t, json.Unmarshal([]byte(o.sparkTimeline(0, "log", "--json", "--html", "page").stdout.String()), &keys))
	for _, key := range []string{"version", "executors_added", "executors_removed", "peak_executors", "executor_seconds", "idle_executor_seconds"} {
		if number, _ := keys[key].(float64); number <= 0 {
			t.Errorf("%s is %v", key, keys[key])
		}
	}
	equal(t, "the verdict", keys["verdict"], "lost_shuffle_files")
	contains(t, fmt.Sprint(keys["notes"]), "cut short")
	contains(t, fileText(t, o.path("page")), "cut short")
}

// The guide shows a terminal, which wraps the lines that a pipe does not.
func TestTheGuideShowsWhatTimelinePrints(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	o := newOperator(t)
	o.write("log", fileText(t, "../../internal/timeline/testdata/patient"))
	if printed := o.sparkTimeline(0, "log").stdout.String(); !strings.Contains(words(fileText(t, "../../docs/dynamic-allocation.md")), words(printed)) {
		t.Errorf("docs/dynamic-allocation.md should show:\n%s", printed)
	}
}

func TestTimelinePageNeverReplacesALog(t *testing.T) {
	o, log := newOperator(t), fileText(t, lostShuffleLog)
	const folder, part, status = "eventlog_v2_a", "eventlog_v2_a/events_1_a", "eventlog_v2_a/appstatus_a"
	files := map[string]string{"log.html": log, "other": log, part: log, status: ""}
	for name, text := range files {
		o.write(name, text)
	}
	must(t, os.Symlink(part, o.path("soft.html")))
	must(t, os.Link(o.path(part), o.path("hard.html")))
	for page, source := range map[string]string{"./log.html": "log.html", "other": "log.html", status: folder, "soft.html": folder, "hard.html": part} {
		contains(t, o.sparkTimeline(1, source, "--html", page).stderr.String(), page+" would overwrite")
	}
	contains(t, o.sparkTimeline(1, "other", "--html", "--json").stderr.String(), "takes a file's name")
	for name, text := range files {
		equal(t, name, fileText(t, o.path(name)), text)
	}
}

func TestTimelineFromAHistoryServer(t *testing.T) {
	standIn := http.NewServeMux()
	standIn.HandleFunc("GET /api/v1/applications/app-1/logs", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "../../internal/eventlog/testdata/attempts.zip")
	})
	server := httptest.NewServer(standIn)
	defer server.Close()
	o := newOperator(t)
	contains(t, o.sparkTimeline(0, "--history", server.URL, "app-1").stdout.String(), "Verdict: ", "--attempt")
	contains(t, o.sparkTimeline(1, "--history", server.URL, "app-1", "--attempt", "9").stderr.String(), "/app-1/9/logs", "404")
	contains(t, o.sparkTimeline(1, "--history", server.URL).stderr.String(), "application's id")
	contains(t, o.sparkTimeline(1, "app-1").stderr.String(), "no such file", "--history")
}
