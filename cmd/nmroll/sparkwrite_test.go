package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nmroll/testdata/standin"
)

func TestWritePatchesALocalFile(t *testing.T) {
	t.Parallel()
	f := fleet{standin.Start(t, 0), t}
	const own = "\ufeffspark.a.password hunter2\rspark.b.token hunter2\n"
	path := filepath.Join(f.Dir, "any-name")
	must(t, os.WriteFile(path, []byte(own), 0o600))
	must(t, os.WriteFile(filepath.Join(f.Dir, "fleet.yaml"), []byte("hosts: [a]\nshuffle: {name: spark3, port: 7447}"), 0o600))
	write := func(args ...string) string {
		return f.run(0, append([]string{"spark", "conf", "--write", "any-name"}, args...)...).stdout.String()
	}
	if shown := write("--profile", "fixed"); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "spark.b.token ***") {
		t.Errorf("the secrets are not masked in:\n%s", shown)
	}
	contains(t, write("-i", "fleet.yaml"), "-spark.executor.instances 20", "spark.executor.instances is commented out", "Wrote any-name")
	contains(t, write("-i", "fleet.yaml"), "Nothing to do")
	text, err := os.ReadFile(path)
	must(t, err)
	contains(t, string(text), own, "\nspark.shuffle.service.name spark3\n", "\nspark.shuffle.service.port 7447\n")
	f.run(1, "spark", "conf", "--write", "")
}

func TestWriteCountsTheFilesOwnExecutors(t *testing.T) {
	o, write := newOperator(t), "--write a.conf --rm "+queueRM(t)
	o.write("a.conf", "spark.executor.memory 10g\nspark.yarn.executor.memoryOverhead 6144\nspark.yarn.queue etl\n")
	contains(t, o.sparkConf(1, write), "is unchanged", `"etl"`, "--queue")
	contains(t, o.sparkConf(0, write+" --queue default"), "maxExecutors 3\n")
}
