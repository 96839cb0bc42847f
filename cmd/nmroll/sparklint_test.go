package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// lint runs `spark lint` in a folder with these files, of which "-" is standard input. It returns all that was written.
func lint(t *testing.T, files map[string]string, code int, args ...string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	c := exec.CommandContext(t.Context(), self, append([]string{"spark", "lint"}, args...)...)
	c.Args[0], c.Dir, c.Stdin = "nmroll", t.TempDir(), strings.NewReader(files["-"])
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(c.Dir, name), []byte(text), 0o644))
	}
	out, _ := c.CombinedOutput()
	if c.ProcessState.ExitCode() != code {
		t.Errorf("%s: %s, want exit status %d\n%s", c.Args, c.ProcessState, code, out)
	}
	return string(out)
}

func TestSparkLint(t *testing.T) {
	t.Parallel()
	const tracked = "spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.maxExecutors 9\n"
	files := map[string]string{"a.conf": tracked, "-": "<allocations>\n<pool name='a\u202e '/></allocations>", "huge": strings.Repeat("#", 2<<20)}
	contains(t, lint(t, files, 0, "a.conf"), "a.conf:1: note: spark.dynamicAllocation.shuffleTracking.timeout: ", "a.conf: no findings, 1 note\n")
	contains(t, lint(t, files, 2, "a.conf", "--spark-version", "3.3"), "a.conf:1: spark.dynamicAllocation.enabled: Spark will not start", "a.conf: 1 finding\n")
	contains(t, lint(t, files, 2, "-"), `-:2: a\u202e : `)
	contains(t, lint(t, files, 1, "a.conf", "missing"), "missing: no such file")
	contains(t, lint(t, files, 1, "."), "is a folder; name its files")
	contains(t, lint(t, files, 1, "huge"), "huge: it has over 1 MiB")
	contains(t, lint(t, files, 1, "a.conf", "--spark-version", "new"), "--spark-version")
	contains(t, lint(t, files, 1), "name a spark-defaults.conf")

	var got, want any
	files = map[string]string{"a.conf": "", "b.conf": "\nspark.executor.core 2"}
	must(t, json.Unmarshal([]byte(lint(t, files, 2, "--json", "a.conf", "b.conf")), &got))
	must(t, json.Unmarshal([]byte(`{"version": 1, "files": [{"file": "a.conf", "findings": [], "notes": []}, {"file": "b.conf", "notes": [], "findings": [
		{"check": "misspelt_key", "key": "spark.executor.core", "line": 2, "hint": "Spark has no such key, and ignores it; write spark.executor.cores"}]}]}`), &want))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
