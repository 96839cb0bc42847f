package sparkprofile

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"nmroll/internal/sparkconf"
)

func mustPatch(t *testing.T, f Fragment, data []byte) ([]byte, sparkconf.Conf) {
	t.Helper()
	patched, _, err := f.Patch(data)
	if err != nil {
		t.Fatal(err)
	}
	entries, err := sparkconf.Parse(patched)
	if err != nil {
		t.Fatal(err)
	}
	return patched, sparkconf.New(entries, f.Release)
}

func TestPatchFromAnyProfileAndKeeperToAnyOther(t *testing.T) {
	var all []Fragment
	for _, name := range Names() {
		for _, via := range keepers {
			f, err := Options{Profile: name, Via: string(via.name)}.Fragment()
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, f)
		}
	}
	acts := func(c sparkconf.Conf) []any {
		always := []any{c.Bool(sparkconf.Service), c.Get(sparkconf.ShuffleManager), c.Bool(sparkconf.Decommission)}
		if c.Allocates() {
			return append(always, c.StartingExecutors(), c.Keepers())
		}
		return append(always, c.Int(sparkconf.Instances))
	}
	for _, from := range all {
		old, _ := mustPatch(t, from, nil)
		for _, to := range all {
			_, fresh := mustPatch(t, to, nil)
			patched, conf := mustPatch(t, to, old)
			if !reflect.DeepEqual(acts(conf), acts(fresh)) {
				t.Errorf("from %s %s to %s %s, Spark does %v, and in a new file %v", from.Profile, from.Via, to.Profile, to.Via, acts(conf), acts(fresh))
			}
			if again, _ := mustPatch(t, to, patched); !bytes.Equal(again, patched) {
				t.Errorf("from %s %s to %s %s, a second patch changes the file", from.Profile, from.Via, to.Profile, to.Via)
			}
		}
	}
}

func TestPatchTakesOutOnlyWhatWorksAgainstIt(t *testing.T) {
	batch, _ := Options{}.Fragment()
	for line, goes := range map[string]bool{
		"spark.executor.instances 6":                      true,
		"spark.executor.instances 5":                      false,
		"spark.streaming.dynamicAllocation.enabled=True":  true,
		"spark.streaming.dynamicAllocation.enabled=false": false,
		"spark.executor.memory 16g":                       false,
		"spark.shuffle.manager sort":                      false,
	} {
		patched, notes, err := batch.Patch([]byte(line))
		if err != nil || bytes.HasPrefix(patched, []byte("# "+line)) != goes || strings.Contains(strings.Join(notes, ""), "commented out") != goes {
			t.Errorf("%s: notes %q, error %v, in\n%s", line, notes, err, patched)
		}
	}
	fixed, _ := Options{Profile: "fixed"}.Fragment()
	for line, want := range map[string]string{"spark.task.cpus 8": "--executor-cores", "spark.master k8s://a": "--via tracking", "\ufeff\n<allocations/>": "XML"} {
		if _, _, err := fixed.Patch([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want an error with %s", line, err, want)
		}
	}
}

func TestPatchKeepsLongerRetriesAndNotesRisks(t *testing.T) {
	batch, _ := Options{}.Fragment()
	const allocating = "spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.maxExecutors "
	for _, c := range []struct{ file, want, unwanted string }{
		{"spark.shuffle.io.maxRetries 60", "maxRetries 60\n", "retryWait"},
		{"spark.shuffle.io.retryWait 1min", "retryWait 1min\n", "maxRetries"},
		{"spark.shuffle.io.maxRetries 6", "maxRetries 12\n", "Worker"},
		{"spark.shuffle.registration.maxAttempts 30", "maxAttempts 30\n", "maxAttempts 13"},
		{"", "--num-executors above 100", "Worker"},
		{allocating + "101", "--num-executors above 100", "Worker"},
		{allocating + "100", "maxExecutors 100", "--num-executors"},
		{"spark.master spark://a:7077", "every Worker", "commented out"},
	} {
		patched, notes, err := batch.Patch([]byte(c.file))
		if got := string(patched) + strings.Join(notes, "\n"); err != nil || !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
			t.Errorf("%q: want %q and no %q; error %v, in\n%s", c.file, c.want, c.unwanted, err, got)
		}
	}
}

func TestOverheadHasTheKeyOfItsRelease(t *testing.T) {
	for release, key := range map[string]string{"2.2": "spark.yarn.executor.memoryOverhead", "2.3": "spark.executor.memoryOverhead"} {
		if f, err := (Options{Release: release, Overhead: "1g"}).Fragment(); err != nil || !f.sets(key) {
			t.Errorf("Spark %s: error %v, and no %s in %v", release, err, key, f.Settings)
		}
	}
}
