package e2e

import (
	"strings"
	"testing"

	"nmroll/testdata/lab"
)

// The clients are on rm, which runs no NodeManager, and are written by a login that needs sudo.
func TestClientsFollowTheFleet(t *testing.T) {
	slow(t)
	const roots, yarns, made = "/etc/spark/spark-defaults.conf", "/home/yarn/conf/spark-defaults.conf", "/home/yarn/conf/new.conf"
	clients := func(confs ...string) string {
		return "clients: [{hosts: rm, conf: " + strings.Join(confs, "}, {hosts: rm, conf: ") + "}]"
	}
	f := start(t, lab.Options{Nodes: 2}).with(clients("/etc/spark-link.conf", yarns, made))
	f.sh(f.RM, "root", `mkdir /etc/spark; echo 'spark.ssl.keyPassword hunter2' >"$1"; chown root:hadoop "$1"; chmod 640 "$1"; ln -s "$1" /etc/spark-link.conf`, roots)
	f.sh(f.RM, "yarn", `mkdir /home/yarn/conf; echo 'spark.executor.instances 500' >"$1"; chmod 600 "$1"`, yarns)
	stamps := func() string {
		return f.sh(f.RM, "root", `find /etc/spark /home/yarn/conf -printf '%p %i %C@\n' | sort`)
	}
	push := func(f *fleet, exit int, args ...string) document {
		t.Helper()
		return f.run(exit, append([]string{"spark", "conf", "--push", "--yes"}, args...)...)
	}
	says := func(d document, text string) {
		t.Helper()
		if !strings.Contains(d.text, text) || strings.Contains(d.text, "hunter2") {
			t.Fatalf("want %q, and no secret, in\n%s", text, d.text)
		}
	}

	before := stamps()
	push(f, 1).wantStatuses("blocked", "blocked").wantFinding(0, "service", "none")
	f.apply(0, "--limit", "nm1")
	push(f, 1).wantStatuses("blocked").wantFinding(0, "service", "none")
	push(f.with("hosts: [nm1]"), 1).wantStatuses("blocked").wantFinding(0, "inventory", "")
	if after := stamps(); after != before {
		t.Fatalf("a refused push wrote:\n%s\nand before:\n%s", after, before)
	}

	f.apply(0)
	says(push(f, 0), `"applied"`)
	const want = "root:root 777\nroot:hadoop 640\nroot:hadoop 640\nyarn:hadoop 600\nyarn:hadoop 600\nyarn:hadoop 644"
	if got := f.sh(f.RM, "root", `stat -c '%U:%G %a' /etc/spark-link.conf "$1" "$1".*.backup "$2" "$2".*.backup "$3"`, roots, yarns, made); got != want {
		t.Fatalf("owners and modes:\n%s\nwant:\n%s", got, want)
	}
	before = stamps()
	says(push(f, 0), `"in_sync"`)
	f.run(0, "drift")
	if after := stamps(); after != before {
		t.Fatalf("a second push wrote:\n%s\nand before:\n%s", after, before)
	}

	f.sh(f.RM, "yarn", `sed -i s/7337/7447/ "$1"`, yarns)
	says(f.run(2, "drift").wantStatuses("in_sync", "in_sync"), `"got": "\"7447\""`)
	says(f.with("shuffle: {state: absent}").run(0, "plan"), "clients still ask for spark_shuffle")

	// Both ends of this way are root's, and a link in the middle is yarn's.
	f.sh(f.RM, "root", `ln -s /home/yarn/conf/hop /etc/spark/far.conf`)
	f.sh(f.RM, "yarn", `ln -s "$1" /home/yarn/conf/hop`, roots)
	says(push(f.with(clients("/etc/spark/far.conf")), 1, "--profile", "read"), `"check": "trust"`)
	says(push(f.with(lab.SSH("yarn"), clients(roots)), 1, "--profile", "read"), `"check": "access"`)

	must(f.RM.FillDisk())(t)
	before = f.sh(f.RM, "root", `ls -A /etc/spark; cat "$1"`, roots)
	says(push(f.with(clients(roots)), 1, "--profile", "read"), "No space left")
	if after := f.sh(f.RM, "root", `ls -A /etc/spark; cat "$1"`, roots); after != before {
		t.Fatalf("on a full disk:\n%s\nand before:\n%s", after, before)
	}
}
