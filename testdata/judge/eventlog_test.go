package judge

import (
	"bufio"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"nmroll/internal/eventlog"
	"nmroll/testdata/lab"
	"nmroll/testdata/sparklogs"
)

var updateEventLogs = flag.Bool("update-eventlogs", false, "write internal/eventlog's fixtures anew")

const (
	historyServer = "http://127.0.0.1:18080" // in the lab's own network
	application   = "application_1700000000000_0001"
)

func TestEventLogsReadAsSparkReadsThem(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	root := writeForms(t)
	forms := map[string]string{"compacted": "compacted this log"}
	for _, form := range []string{"plain", "lz4", "snappy", "zstd", "rolling"} {
		forms[form], forms[form+"-running"] = "", "in progress"
	}
	for form, note := range forms {
		t.Run(form, func(t *testing.T) {
			log, err := eventlog.Open(root+"/"+form, "")
			check(t, err)
			sparklogs.Compare(t, must(sparklogs.Read(log))(t), root+"/"+form+".json")
			if said := strings.Join(log.Notes, " "); !strings.Contains(said, note) || note == "" && said != "" {
				t.Errorf("the notes are %q, want %q", said, note)
			}
		})
	}
	if len(must(filepath.Glob(root+"/rolling/*/events_10_*"))(t)) == 0 {
		t.Error("the rolling log has fewer than ten files")
	}
	t.Run("lzf, unpacked as the error says", func(t *testing.T) {
		packed := must(filepath.Glob(root + "/lzf/*.lzf"))(t)[0]
		if _, err := sparklogs.Read(must(eventlog.Open(packed, ""))(t)); err == nil || !strings.Contains(err.Error(), "compress-lzf-*.jar -o") {
			t.Fatalf("the error is %v", err)
		}
		jar := must(filepath.Glob(lab.Built().SparkHome + "/jars/compress-lzf-*.jar"))(t)[0]
		unpacked := must(exec.Command(lab.Built().Java+"/bin/java", "-jar", jar, "-o", packed).Output())(t)
		check(t, os.WriteFile(root+"/unpacked", unpacked, 0o644))
		sparklogs.Compare(t, must(sparklogs.Read(must(eventlog.Open(root+"/unpacked", ""))(t)))(t), root+"/lzf.json")
	})
	t.Run("History Server", func(t *testing.T) { downloadAttempts(t, root) })
	if *updateEventLogs {
		saveFixtures(t, root)
	}
}

// writeForms returns the folder of Forms.java, once its History Server knows both attempts.
func writeForms(t *testing.T) string {
	root := t.TempDir()
	java := must(sparklogs.Build(lab.Built().Java, lab.Built().SparkHome, t.TempDir()))(t).Command(t.Context(), "Forms", root)
	var said strings.Builder
	java.Stderr = &said
	out := must(java.StdoutPipe())(t)
	check(t, java.Start())
	t.Cleanup(func() {
		if _ = java.Wait(); t.Failed() {
			t.Log(said.String()[max(0, said.Len()-4000):])
		}
	})
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		t.Fatalf("Spark said %q", line)
	}
	check(t, lab.Await(t.Context(), "the History Server", func() (bool, error) {
		return strings.Count(string(get("")), `"attemptId"`) == 2, nil
	}))
	return root
}

// get is empty until the server answers.
func get(path string) []byte {
	response, err := http.Get(historyServer + "/api/v1/applications/" + application + path)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return body
}

func downloadAttempts(t *testing.T, root string) {
	for asked, attempt := range map[string]string{"": "2", "1": "1", "2": "2"} {
		got := must(sparklogs.Read(must(eventlog.Download(t.Context(), http.DefaultClient, historyServer, application, asked))(t)))(t)
		want := must(sparklogs.Read(must(eventlog.Open(root+"/small-zstd", ""))(t)))(t)
		for i, event := range want {
			if start, is := event.(eventlog.ApplicationStart); is {
				start.Attempt = attempt
				want[i] = start
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("attempt %q: the %d events are not the %d of attempt %s", asked, len(got), len(want), attempt)
		}
	}
	for id, attempt := range map[string]string{application: "3", "application_1_2": ""} {
		if _, err := eventlog.Download(t.Context(), http.DefaultClient, historyServer, id, attempt); err == nil || !strings.Contains(err.Error(), "id and attempt") {
			t.Errorf("%s, attempt %q: the error is %v", id, attempt, err)
		}
	}
}

func saveFixtures(t *testing.T, root string) {
	fixtures := map[string][]byte{"attempts.zip": get("/logs"), "events.json": must(os.ReadFile(root + "/small-zstd.json"))(t)}
	for _, codec := range []string{"lz4", "snappy", "zstd"} {
		fixtures["log."+codec] = must(os.ReadFile(root + "/small-" + codec + "/" + application + "." + codec))(t)
	}
	for name, data := range fixtures {
		check(t, os.WriteFile("../../internal/eventlog/testdata/"+name, data, 0o644))
	}
}
