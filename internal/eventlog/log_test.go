package eventlog_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"nmroll/internal/eventlog"
	"nmroll/testdata/sparklogs"
)

// Spark 3.5.5 wrote the files in testdata, and events.json is what it reads in them. To write them anew, as root:
//
//	go test -run TestEventLogsRead ./testdata/judge -update-eventlogs
const (
	app     = "application_1700000000000_0001"
	rolling = "eventlog_v2_" + app + "/"
)

type folder map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func plain() string {
	in := must(zstd.NewReader(strings.NewReader(fixture("log.zstd"))))
	defer in.Close()
	return string(must(io.ReadAll(in)))
}

// split parts the plain log after its first n lines.
func split(n int) (head, tail string) {
	lines := strings.SplitAfter(plain(), "\n")
	return strings.Join(lines[:n], ""), strings.Join(lines[n:], "")
}

func (f folder) write(t *testing.T) string {
	dir := t.TempDir()
	for name, data := range f {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(data), 0o644))
	}
	return dir
}

func (f folder) zip() string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range f {
		must(io.WriteString(must(archive.Create(name)), data))
	}
	must(0, archive.Close())
	return out.String()
}

func gzipped(text string) string {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	must(io.WriteString(packer, text))
	must(0, packer.Close())
	return out.String()
}

func read(path, attempt string) (_ []eventlog.Event, notes string, _ error) {
	log, err := eventlog.Open(path, attempt)
	if err != nil {
		return nil, "", err
	}
	events, err := sparklogs.Read(log)
	return events, strings.Join(log.Notes, " "), err
}

func attemptOf(events []eventlog.Event) string {
	for _, event := range events {
		if start, is := event.(eventlog.ApplicationStart); is {
			return start.Attempt
		}
	}
	return "none"
}

func TestEveryFormGivesTheEventsThatSparkReads(t *testing.T) {
	log := plain()
	head, tail := split(9)
	long := strings.Repeat("x", 3<<20)
	for name, c := range map[string]struct {
		files      folder
		open, note string
	}{
		"plain":                      {files: folder{app: log}, open: app},
		"lz4 under any name":         {files: folder{"my log.txt": fixture("log.lz4")}, open: "my log.txt"},
		"snappy":                     {files: folder{app + ".snappy": fixture("log.snappy")}},
		"zstd":                       {files: folder{app + ".zstd": fixture("log.zstd"), "." + app + ".zstd.crc": "crc"}},
		"gzip":                       {files: folder{app + ".gz": gzipped(log)}},
		"zip":                        {files: folder{"a.zip": folder{app + ".lz4": fixture("log.lz4"), "__MACOSX/._a": "x"}.zip()}, open: "a.zip"},
		"a zipped folder":            {files: folder{"a.zip": folder{"logs/" + rolling + "events_1_" + app: log, "__MACOSX/logs/._a": "x"}.zip()}, open: "a.zip"},
		"named like a compacted one": {files: folder{"etl.compaction.json": log}},
		"named like a rolling one":   {files: folder{"events_20240101_x": log}, open: "events_20240101_x"},
		"the same, in a folder":      {files: folder{"events_2024_spark-etl.json": log}},
		"rolling, with its own id":   {files: folder{"events_1_etl": head, "events_2_etl": tail}},
		"saved on Windows":           {files: folder{app: "\ufeff" + strings.ReplaceAll(log, "\n", " \r\n\r\n")}},
		"no last line end":           {files: folder{app: strings.TrimSpace(log)}},
		"spaces after colons":        {files: folder{app: strings.ReplaceAll(log, `ID":`, `ID": `)}},
		"ended, not yet renamed":     {files: folder{app + ".inprogress": log}},
		"beside its packed self":     {files: folder{app: log, app + ".lz4": fixture("log.lz4")}},
		"a long SQL plan":            {files: folder{app: head + `{"Event":"org.apache.spark.sql.X","plan":"` + long + "\"}\n" + tail}},
		"a long job":                 {files: folder{app: strings.Replace(log, `"Stage Infos":`, `"Long":"`+long+`","Stage Infos":`, 1)}},
		"rolling": {open: rolling, files: folder{
			rolling + "events_1_" + app: head, rolling + "events_2_" + app: tail, rolling + "events_3_" + app: "", rolling + "appstatus_" + app: "", rolling + "page.html": "<p>",
		}},
		"compacted, with leftovers": {note: "its first 9 files", files: folder{
			rolling + "events_4_" + app + ".compact": "old", rolling + "events_9_" + app: "old", rolling + "events_9_" + app + ".compact": head,
			rolling + "events_10_" + app: tail, rolling + "events_10_" + app + ".compact.inprogress": "new",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			events, notes, err := read(filepath.Join(c.files.write(t), c.open), "")
			if err != nil || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Fatalf("error %v, notes %q, want %q", err, notes, c.note)
			}
			sparklogs.Compare(t, events, "testdata/events.json")
		})
	}
}

func TestLinksAreFollowed(t *testing.T) {
	logs, dir := folder{rolling + "events_1_" + app: plain()}.write(t), t.TempDir()
	must(0, os.Symlink(filepath.Join(logs, rolling), filepath.Join(dir, rolling)))
	must(0, os.Symlink(logs, filepath.Join(dir, "archive")))
	events, _, err := read(dir, "")
	sparklogs.Compare(t, must(events, err), "testdata/events.json")
}

func TestAPipeIsRead(t *testing.T) {
	out, in, err := os.Pipe()
	must(0, err)
	defer out.Close()
	go func() {
		defer in.Close()
		must(in.WriteString(fixture("log.lz4")))
	}()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = out
	events, _, err := read("-", "")
	sparklogs.Compare(t, must(events, err), "testdata/events.json")
}

func TestAPathMayBeAsHadoopWritesIt(t *testing.T) {
	for _, scheme := range []string{"file:", "file://"} {
		events, _, err := read(scheme+must(filepath.Abs("testdata/log.lz4")), "")
		sparklogs.Compare(t, must(events, err), "testdata/events.json")
	}
}

func TestALogCutAnywhereGivesItsWholeEvents(t *testing.T) {
	all, _, _ := read("testdata/log.zstd", "")
	for name, log := range map[string]string{"plain": plain(), "lz4": fixture("log.lz4"), "snappy": fixture("log.snappy"), "zstd": fixture("log.zstd")} {
		t.Run(name, func(t *testing.T) {
			path, step, most := filepath.Join(t.TempDir(), app), 1, 0
			if testing.Short() {
				step = len(log) / 100
			} else if name == "plain" {
				step = 7
			}
			for size := 0; size < len(log); size += step {
				must(0, os.WriteFile(path, []byte(log[:size]), 0o644))
				events, notes, err := read(path, "")
				switch {
				case err != nil && (most > 0 || !strings.Contains(err.Error(), "does not start with a whole Spark event")):
					t.Fatalf("%d bytes: %v", size, err)
				case err != nil:
				case len(events) < most || !reflect.DeepEqual(events, all[:len(events)]):
					t.Fatalf("%d bytes give %d events, which are not the first; fewer bytes gave %d", size, len(events), most)
				case len(events) < len(all) && !strings.Contains(notes, "cut short"):
					t.Fatalf("%d bytes: the notes are %q", size, notes)
				}
				most = len(events)
			}
			if most < len(all)*3/4 {
				t.Errorf("nearly all bytes gave only %d of %d events", most, len(all))
			}
		})
	}
}

func TestNotesSayWhatIsLeftOut(t *testing.T) {
	head, tail := split(9)
	whole, _, _ := read(folder{app: head}.write(t), "")
	for note, files := range map[string]folder{
		"is in progress":     {app + ".inprogress": head + tail[:20]},
		"still runs":         {rolling + "events_1_" + app: head, rolling + "events_2_" + app: "\x28", rolling + "appstatus_" + app + ".inprogress": ""},
		"log is cut short":   {app: head + tail[:20] + "\n\n"},
		"last whole event":   {app: head + `{"Event":"org.apache.spark.sql.X","plan":"` + strings.Repeat("x", 1<<20)},
		"after it (1) were ": {rolling + "events_1_" + app: head + tail[:20], rolling + "events_2_" + app: tail},
	} {
		if events, notes, err := read(files.write(t), ""); err != nil || !strings.Contains(notes, note) || !reflect.DeepEqual(events, whole) {
			t.Errorf("want %q and %d events; got %q, %d events and error %v", note, len(whole), notes, len(events), err)
		}
	}
	if _, notes, err := read(folder{"events_1_" + app: head}.write(t)+"/events_1_"+app, ""); err != nil || !strings.Contains(notes, "name its folder") {
		t.Errorf("for one file of a rolling log: notes %q, error %v", notes, err)
	}
}

func TestTheLastAttemptIsReadUnlessOneIsNamed(t *testing.T) {
	all, _, _ := read("testdata/log.zstd", "")
	for asked, want := range map[string]string{"": "2", "1": "1", "2": "2"} {
		events, notes, err := read("testdata/attempts.zip", asked)
		if err != nil || attemptOf(events) != want || len(events) != len(all) || !strings.Contains(notes, "attempt "+want) {
			t.Errorf("attempt %q: %d events of attempt %s, notes %q, error %v", asked, len(events), attemptOf(events), notes, err)
		}
	}
	if _, notes, err := read(folder{app + "_9": "old", app + "_10": plain()}.write(t), ""); err != nil || !strings.Contains(notes, "attempt 10") {
		t.Errorf("notes %q, error %v", notes, err)
	}
}

func TestBadInputGetsTheCauseAndTheFix(t *testing.T) {
	head, tail := split(9)
	overwrite := func(text string, at int, with string) string { return text[:at] + with + text[at+len(with):] }
	lz4, snappy := fixture("log.lz4"), fixture("log.snappy")
	for _, c := range []struct {
		files               folder
		open, attempt, want string
	}{
		{files: folder{"driver.log": "25/01/01 INFO SparkContext: Running\nmore\n"}, want: "driver.log does not start with a whole Spark event"},
		{files: folder{"apps.json": `[{"id":"a"}]`}, want: "apps.json does not start with"},
		{files: folder{"audit": `{"Event":"login"}` + "\n"}, want: "audit does not start with"},
		{files: folder{"zeros": strings.Repeat("\x00", 1<<20)}, want: "zeros does not start with"},
		{files: folder{"a.gz": "\x1f\x8b\x08"}, want: "a.gz does not start with"},
		{files: folder{app: "\xff\xfe{\x00"}, want: "saved as UTF-16"},
		{files: folder{}, want: "holds no event log"},
		{files: folder{app: head, "application_1700000000000_0002": head, "eventlog_v2_local-1/events_1_local-1": head}, want: "(3 names in all); name one application's"},
		{files: folder{rolling + "events_1_" + app: head, rolling + "events_3_" + app: tail}, want: "events_2_ of this rolling log is missing"},
		{files: folder{"events_2_" + app: tail}, open: "events_2_" + app, want: "events_1_ of this rolling log is missing"},
		{files: folder{"appstatus_" + app: ""}, want: "holds no events_ file"},
		{files: folder{app: head + "oops\n" + tail}, want: app + ":10: the log is damaged"},
		{files: folder{app: head + `{"Event":"SparkListenerTaskEnd","Stage ID":1}` + "\n" + tail}, want: app + ":10: the log is damaged"},
		{files: folder{app: overwrite(lz4, 50, "?")}, want: "fails its checksum"},
		{files: folder{app: overwrite(lz4, strings.LastIndex(lz4, "LZ4Block"), "?")}, want: "has no header"},
		{files: folder{app: overwrite(lz4, 9, "\xff\xff\xff\x7f")}, want: "more than 32 MB"},
		{files: folder{app: overwrite(lz4, 13, "\xff\xff\xff\x7f")}, want: "more than 32 MB"},
		{files: folder{app: overwrite(snappy, 20, "\xff\xff\xff\xff\x07")}, want: "more than 32 MB"},
		{files: folder{app: overwrite(snappy, 20, "\x01")}, want: "the log is damaged"},
		{files: folder{app: fixture("log.zstd") + "not a frame"}, want: "the log is damaged"},
		{files: folder{app + ".lzf": "ZV\x01\x00"}, want: "spark.eventLog.compression.codec"},
		{files: folder{"a.zip": fixture("attempts.zip")[:3000]}, open: "a.zip", want: "download it again"},
		{files: folder{"a.zip": fixture("attempts.zip")}, want: "save it as a file, and name that"},
		{files: folder{"a.zip": fixture("attempts.zip")}, open: "a.zip", attempt: "3", want: "one of [1 2]"},
		{files: folder{app: head}, attempt: "1", want: "leave --attempt out"},
	} {
		if _, _, err := read(filepath.Join(c.files.write(t), c.open), c.attempt); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
	if _, _, err := read("hdfs://nn/spark-logs/"+app, ""); err == nil || !strings.Contains(err.Error(), "hdfs dfs -get") {
		t.Errorf("the error for an HDFS path is %v", err)
	}
}

func TestAnEventPastTheLimitIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 256 MB")
	}
	head, _ := split(9)
	log := gzipped(head+`{"Event":"SparkListenerJobStart","x":"`) + strings.Repeat(gzipped(strings.Repeat("x", 1<<20)), 10_000)
	if _, _, err := read(folder{app: log}.write(t), ""); err == nil || !strings.Contains(err.Error(), ":10: the event is larger than 256 MB") {
		t.Errorf("the error is %v", err)
	}
}

// Spark 2.4 has no resource profiles, and writes no metrics for a task whose executor was lost.
func TestFieldsThatAnOldReleaseLacksAreZero(t *testing.T) {
	events, _, err := read(folder{app: `{"Event":"SparkListenerExecutorAdded","Timestamp":5,"Executor ID":"1","Executor Info":{"Host":"h","Total Cores":4,"Log Urls":{}}}
{"Event":"SparkListenerTaskEnd","Stage ID":1,"Stage Attempt ID":2,"Task Type":"ResultTask","Task End Reason":{"Reason":"ExecutorLostFailure","Executor ID":"9","Loss Reason":"gone"},` +
		`"Task Info":{"Task ID":3,"Index":4,"Attempt":5,"Launch Time":6,"Executor ID":"1","Host":"h","Speculative":true,"Finish Time":7,"Accumulables":[]}}
`}.write(t), "")
	want := []eventlog.Event{
		eventlog.ExecutorAdded{Time: 5, ID: "1", Host: "h", Cores: 4},
		eventlog.TaskEnd{Type: "ResultTask", Reason: "ExecutorLostFailure", Task: eventlog.Task{
			ID: 3, Stage: 1, StageAttempt: 2, Attempt: 5, Executor: "1", Host: "h", Launched: 6, Finished: 7, Speculative: true,
		}},
	}
	if err != nil || !slices.Equal(events, want) {
		t.Errorf("got %+v, %v", events, err)
	}
}

func TestDownload(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/gateway/api/v1/applications/") {
		case app + "/logs", app + "/1/logs":
			must(io.WriteString(w, fixture("attempts.zip")))
		case "secure/logs":
			w.WriteHeader(http.StatusUnauthorized)
		case "sso/logs":
			must(io.WriteString(w, "<html>Log in"))
		case "torn/logs":
			w.Header().Set("Content-Length", "99")
			must(io.WriteString(w, "PK"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	address := "me:hunter2@" + server.Listener.Addr().String() + "/gateway/"
	for asked, want := range map[string]string{"": "2", "1": "1"} {
		if got := attemptOf(must(sparklogs.Read(must(eventlog.Download(t.Context(), server.Client(), address, app, asked))))); got != want {
			t.Errorf("attempt %q gave attempt %s", asked, got)
		}
	}
	must(sparklogs.Read(must(eventlog.Download(t.Context(), server.Client(), address+"history/"+app+"/1/jobs/", app, ""))))
	for id, want := range map[string]string{"secure": "--negotiate", "sso": "login page", "torn": "broke off", "other": "id and attempt"} {
		if _, err := eventlog.Download(t.Context(), server.Client(), address, id, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q and no password, got %v", want, err)
		}
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
