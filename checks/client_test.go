package checks

import (
	"os"
	"path/filepath"
	"testing"

	"nmroll/internal/node"
	"nmroll/inventory"
)

func TestWhomRootWritesAClientsFileAs(t *testing.T) {
	const root, spark, other, refused = 0, 500, 600, -1
	folder := func(uid int, mode uint32) node.Stat {
		return node.Stat{Path: "/conf", Mode: 0o040000 | mode, UID: uid, GID: uid}
	}
	owned := func(uid int) node.Stat { return node.Stat{Mode: 0o100644, UID: uid, GID: uid} }
	top := node.Stat{Path: "/", Mode: 0o041777}
	for name, c := range map[string]struct {
		above, folder, file node.Stat
		want                int
	}{
		"all root's":                 {top, folder(root, 0o755), owned(root), root},
		"all spark's":                {top, folder(spark, 0o775), owned(spark), spark},
		"a new file":                 {top, folder(spark, 0o755), node.Stat{}, spark},
		"spark's in root's folder":   {top, folder(root, 0o755), owned(spark), root},
		"past root's link":           {node.Stat{Mode: 0o120777}, folder(root, 0o755), owned(root), root},
		"root's in spark's folder":   {top, folder(spark, 0o755), owned(root), refused},
		"in a folder open to all":    {top, folder(root, 0o1777), owned(spark), refused},
		"past another user's link":   {node.Stat{Mode: 0o120777, UID: other}, folder(root, 0o755), owned(root), refused},
		"past another user's folder": {folder(other, 0o755), folder(spark, 0o755), owned(spark), refused},
	} {
		writer, err := ClientWriter(node.ClientFile{File: node.File{Stat: c.file}, Folder: c.folder, Way: []node.Stat{c.above, c.folder}})
		if err != nil {
			writer.UID = refused
		}
		if writer.UID != c.want {
			t.Errorf("%s: uid %d (%v), want %d", name, writer.UID, err, c.want)
		}
	}
}

func TestWhatAClientAsksForAgainstTheFleet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "nmroll.yaml")
	if err := os.WriteFile(path, []byte("hosts: [a]\nshuffle: [{port: 1}, {name: second, port: 7337}]"), 0o644); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	const key, on = "\nspark.shuffle.service.", "spark.shuffle.service.enabled true"
	for _, c := range []struct{ text, service, want string }{
		{on + key + "port 2" + key + "port = 1 ", "", ""},
		{on + "\nspark.hadoop.spark.shuffle.service.port 1", "", ""},
		{on + key + "name second", "", ""},
		{key + "enabled false" + key + "port 2", "", ""},
		{on, "", "port"},
		{key + "port 2", "", "port"},
		{on + key + "name second" + key + "port 7337 # why", "", "port"},
		{on + key + "name second", "spark_shuffle", "service"},
		{on + key + "name Spark_shuffle", "", "service"},
	} {
		ask, err := AskOf([]byte(c.text))
		var got string
		for _, finding := range ask.Against(inv, inventory.Client{Service: c.service}) {
			got += finding.Check
		}
		if err != nil || got != c.want {
			t.Errorf("%q for %q: %q (%v), want %q", c.text, c.service, got, err, c.want)
		}
	}
}

func TestMisfitsOfAFileThatBeginsToAsk(t *testing.T) {
	const on = "spark.shuffle.service.enabled true\n"
	for _, c := range []struct {
		before, more, release string
		served                node.Shuffle
		want                  string
	}{
		{"", "", "3.5.5", node.Shuffle{}, ""},
		{"", "", "3.5.5", node.Shuffle{Authenticate: true}, "authenticate"},
		{"", "spark.authenticate TRUE", "3.5.5", node.Shuffle{}, "authenticate"},
		{"", "spark.authenticate true", "3.5.5", node.Shuffle{Authenticate: true}, ""},
		{on, "", "3.5.5", node.Shuffle{Authenticate: true}, ""},
		{"", "", "3.5.5", node.Shuffle{Release: "2.4.8"}, "protocol"},
		{"", "", "2.4.0", node.Shuffle{Release: "2.4.8"}, ""},
		{"", "spark.shuffle.useOldFetchProtocol true", "3.5.5", node.Shuffle{Release: "2.4.8"}, ""},
	} {
		c.served.Name = "spark_shuffle"
		var got string
		for _, f := range NewAsk([]byte(c.before), []byte(on+c.more), c.release).Misfits([]node.Shuffle{{Name: "other", Authenticate: true}, c.served}) {
			got += f.Check
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
