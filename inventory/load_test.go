package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func loadIn(t *testing.T, dir, text string) (*Inventory, error) {
	t.Helper()
	path := filepath.Join(dir, "nmroll.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func mustLoad(t *testing.T, dir, text string) *Inventory {
	t.Helper()
	inv, err := loadIn(t, dir, text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return inv
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Inventory{}, Shuffle{}, releaseFilter{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, fragment string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fragment) {
		t.Errorf("got %.500v, want an error with %q", err, fragment)
	}
}

func hostsOf(inv *Inventory) string {
	var hosts []string
	for _, node := range inv.Nodes {
		hosts = append(hosts, node.Host)
	}
	return strings.Join(hosts, " ")
}

func TestThreeKeysAreEnough(t *testing.T) {
	dir := t.TempDir()
	inv := mustLoad(t, dir, "hosts: [nm1]\nshuffle: {jar: spark}\nheap: 4g\n")
	same(t, inv, &Inventory{
		Wants:   inv.Wants,
		Path:    filepath.Join(dir, "nmroll.yaml"),
		Nodes:   []Spec{{Host: "nm1", Heap: Heap{MB: 4096}, Shuffles: []Shuffle{{Name: "spark_shuffle", Port: 7337, source: filepath.Join(dir, "spark")}}}},
		Rollout: Rollout{1, Share{Percent: 10}, Share{}, 2 * time.Minute, 10 * time.Second, 10 * time.Second, 30 * time.Minute, ""},
	})
}

func TestEveryKey(t *testing.T) {
	dir, home, pin := t.TempDir(), t.TempDir(), strings.Repeat("AB", 32)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	inv := mustLoad(t, dir, `
hosts: nm1
ssh: {user: ops, port: 022, identity_file: ~/.ssh/id, known_hosts: keys/hosts, host_keys: Accept-New, jump: "a@b:22, [::1]:2", sudo: no}
resource_managers: [http://rm1:8088/, "https://rm2:8090/cluster"]
shuffle:
  - {name: spark3, jar: ., spark_version: 3.10, sha256: `+pin+`, port: 7447, isolate: TRUE, properties: {spark.a: 1.10}}
recovery: {dir: /data/nm/, port: 8141}
heap: {exactly: 1.5 GB}
node: {user: yarn, hadoop_home: /opt/hadoop/, conf_dir: /etc/hadoop, state_dir: /srv/nmroll}
max_down: 2.5%
rollout: {canary: 0, batch: 3, max_failures: 1, start_timeout: 90s, bake: 0, max_outage: 0s, drain_timeout: 1h, verify_command: ./smoke.sh -q}
`)
	same(t, inv.Nodes, []Spec{{
		Host:             "nm1",
		SSH:              SSH{"ops", 22, filepath.Join(home, ".ssh/id"), filepath.Join(dir, "keys/hosts"), "accept-new", "a@b:22,[::1]:2", new(false)},
		ResourceManagers: []string{"http://rm1:8088", "https://rm2:8090"},
		Shuffles: []Shuffle{{
			Name: "spark3", Port: 7447, Isolate: new(true), SHA256: strings.ToLower(pin),
			source: dir, release: releaseFilter{text: "3.10", numbers: "~> 3.10.0"}, Properties: map[string]string{"spark.a": "1.10"},
		}},
		Recovery: Recovery{true, "/data/nm", 8141},
		Heap:     Heap{1536, true},
		Node:     Node{User: "yarn", HadoopHome: "/opt/hadoop", ConfDir: "/etc/hadoop", StateDir: "/srv/nmroll"},
	}})
	same(t, inv.MaxDown, Share{Percent: 2.5})
	same(t, inv.Rollout, Rollout{0, Share{Count: 3}, Share{Count: 1}, 90 * time.Second, 0, 0, time.Hour, "./smoke.sh -q"})
}

func TestHostBeatsGroupBeatsTopLevel(t *testing.T) {
	inv := mustLoad(t, t.TempDir(), `
hosts: ["nm[1:4]", {host: NM3, heap: 3g}]
groups:
  big: &big {hosts: [nm2, nm3, nm2], heap: 2g, ssh: {port: 2222}}
  same: {<<: *big, hosts: [nm2], heap: 2048}
  odd: {hosts: [nm3, {host: nm5, ssh: {user: me}}], heap: 9g}
heap: {exactly: 1g}
ssh: {user: ops}
`)
	var got []string
	for _, n := range inv.Nodes {
		got = append(got, fmt.Sprint(n.Host, n.Groups, n.Heap, " ", n.SSH.User, ":", n.SSH.Port))
	}
	same(t, got, []string{
		"nm1[] {1024 true} ops:0",
		"nm2[big same] {2048 false} ops:2222",
		"nm3[big odd] {3072 false} ops:2222",
		"nm4[] {1024 true} ops:0",
		"nm5[odd] {9216 false} me:0",
	})
}

func TestHosts(t *testing.T) {
	for hosts, want := range map[string]string{
		`"nm[08:11].x"`:                  "nm08.x nm09.x nm10.x nm11.x",
		`"nm[9:10]"`:                     "nm9 nm10",
		`"r[a:b]n[0:1]"`:                 "ran0 ran1 rbn0 rbn1",
		`"10.0.0.[1:2]", 010, 1.10`:      "10.0.0.1 10.0.0.2 010 1.10",
		`Nm1.X, nm1.x, nm1.x., " nm1.x"`: "Nm1.X",
		`"fd00::A", "fd00:0::a"`:         "fd00::A",
	} {
		same(t, hostsOf(mustLoad(t, t.TempDir(), "hosts: ["+hosts+"]")), want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "hosts:\n  - nm[1:2]\nshuffle:\n  jar: jars\nheap: 4g\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	want := mustLoad(t, dir, clean)
	for _, text := range []string{
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", " \t\n\n"),
		strings.ReplaceAll(clean, " ", "\u00a0"),
		strings.ReplaceAll(clean, "4g", "4G"),
		strings.TrimSpace(clean),
		"\ufeff" + clean,
		utf16,
		"# 集群\n" + clean,
		"# \xbc\xaf\xc8\xba\n" + clean, // the same in GBK
		"---\n" + clean + "---\n",
		clean + "ssh:\n  # user: ops\nrollout:\ngroups:\n",
	} {
		same(t, mustLoad(t, dir, text), want)
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	dir := t.TempDir()
	_, err := loadIn(t, dir, `hosts: [nm1, -oProxyCommand]
shufle: {jar: a}
jar: /opt/spark
ssh:
  prot: 22
  sudo: maybe
clients: true
groups:
  a: {hosts: ["n[1:9]"], heap: 1g}
  b: {hosts: ["n[1:9]"], heap: 2g}
`)
	got := strings.ReplaceAll(fmt.Sprint(err), filepath.Join(dir, "nmroll.yaml"), "FILE")
	same(t, strings.Split(got, "\n"), []string{
		`FILE:1: hosts: "-oProxyCommand" is not a host name: letters, digits, dots, _ and -, with no - or dot first`,
		`FILE:2: unknown key "shufle"; the nearest valid key is shuffle`,
		`FILE:3: unknown key "jar"; the nearest valid key is shuffle.jar`,
		`FILE:5: unknown key "ssh.prot"; the nearest valid key is ssh.port`,
		`FILE:6: ssh.sudo: "maybe" is not true or false`,
		`FILE:7: clients: each entry holds keys, as {hosts: [edge1], conf: /opt/spark/conf/spark-defaults.conf}`,
		`FILE:10: heap: n1 gets another value on line 9, from another of its groups; make them agree, or set it on the host`,
	})
}

func TestBadKeysAndValues(t *testing.T) {
	for text, want := range map[string]string{
		"heap: 4":                            "a bare number is MB",
		"heap: 4294967296":                   "between 64m and 1024g",
		"heap: -Xmx4g":                       "a size such as",
		"heap:":                              "has no value",
		"heap: [4g]":                         "plain value",
		"heap: {exact: 4g}":                  "nearest valid key is heap.exactly",
		"heap: {}":                           "heap: ",
		"HEAP: 4g":                           "nearest valid key is heap",
		"hosts: [b]":                         "already set on line 1",
		"shuffle.jar: a":                     "write it nested, as shuffle: {jar: …}",
		"shuffle: /opt/spark":                "must hold keys",
		"shuffle: [{name: a}, {name: b}]":    "has port 7337 for both a and b",
		"shuffle: [{port: 1}, {port: 2}]":    "spark_shuffle is already listed",
		"shuffle: {properties: [a]}":         "must hold keys",
		"shuffle: {properties: {yarn.a: 1}}": "not one of Spark's keys",
		"shuffle: {properties: {spark.a: }}": "has no value",
		"shuffle: {properties: {spark.a: 1, spark.a: 2}}": "set twice",
		"recovery: maybe":       "true or false",
		"recovery: {dir: data}": "absolute path",
		"recovery: {prot: 1}":   "nearest valid key is recovery.port",
		"shuffle: {properties: {spark.shuffle.service.port: 1}}":           "set by shuffle.port",
		"shuffle: {properties: {spark.shuffle.service.db.backend: rocks}}": "LEVELDB or ROCKSDB",
		"shuffle: {name: spark-shuffle}":                                   "a name that YARN accepts",
		"shuffle: {port: 70000}":                                           "1 to 65535",
		"shuffle: {sha256: 75ada5}":                                        "64 hexadecimal",
		"shuffle: {spark_version: latest}":                                 "a version such as",
		"shuffle: {spark_version: '> 3.5.1-a'}":                            "numbers alone",
		"shuffle: {jar: $SPARK_HOME}":                                      "only a leading ~/",
		"shuffle: {jar: \xbc\xaf}":                                         "save the file as UTF-8",
		"ssh: {user: -l}":                                                  "user name",
		"ssh: {host_keys: no}":                                             "always checked",
		"ssh: {jump: 'a,-b'}":                                              "[user@]host[:port]",
		"ssh: {jump: 'a:0'}":                                               "1 to 65535",
		"node: {conf_dir: etc}":                                            "absolute path",
		"node: {state_dir: '/a:b'}":                                        "without a colon",
		"resource_managers: ['rm1:8088']":                                  "such as http://rm1:8088",
		"resource_managers: ['http://a:b@rm']":                             "cannot hold a user or password",
		"rollout: {batch: 0%}":                                             "at least one node",
		"rollout: {batch: 101%}":                                           "a share such as",
		"rollout: {canary: -1}":                                            "whole number",
		"rollout: {start_timeout: 120}":                                    "with its unit",
		"rollout: {start_timeout: 0s}":                                     "above 0",
		"rollout: {bake: -1s}":                                             "with its unit",
		"groups: [a]":                                                      "must hold keys",
		"groups: {a: {heap: 4g}}":                                          "needs a hosts key",
		"groups: {'a,b': {hosts: []}}":                                     "group name",
		"groups: {a: {hosts: [b], rollout: {}}}":                           "belongs at the top level",
		"groups: {a: {hosts: [{from: rm}]}}":                               "from: rm needs resource_managers",
		"groups: {a: {hosts: [{heap: 4g}]}}":                               "needs host: NAME",
		`"\e[2J": 1`:                                                       `unknown key "\x1b[2J"`,
		`groups: {a: {hosts: [{host: a, heap: 1g}, {host: A, heap: 2g}]}}`: "another entry for it",
	} {
		_, err := loadIn(t, t.TempDir(), "hosts: [a]\n"+text)
		wantError(t, err, "nmroll.yaml:2: ")
		wantError(t, err, want)
	}
}

func TestBadHosts(t *testing.T) {
	for host, want := range map[string]string{
		"nm1 nm2":                "not a host name",
		"nm1;reboot":             "not a host name",
		`nm\n1`:                  "control character",
		"ops@nm1":                "go under ssh",
		"nm1:22":                 "go under ssh",
		"nm[01-40]":              "a range such as [01:40]",
		"nm[1:2":                 "not a host name",
		"nm[9:1]":                "backwards",
		"nm[1:999999999]":        "limit of 100000 hosts",
		"n[1:999][1:999][1:999]": "limit of 100000 hosts",
	} {
		_, err := loadIn(t, t.TempDir(), `hosts: ["`+host+`"]`)
		wantError(t, err, want)
	}
}

func TestBadFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 25 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"# nothing\n":                       "is empty",
		"heap: 4g":                          "hosts: there are none",
		"nm1\nnm2\n":                        "must hold keys",
		"hosts: [a]\n---\nheap: 4g":         ":3: a second YAML document",
		"heap: 4g\nhosts: [nm[01:40]]":      "quote a range",
		"ssh:\n\tuser: ops":                 "not tabs",
		"shuffle:\n  spark_version: >= 3.3": "quote a constraint",
		"ssh:\n  user: a\n port: 1":         ":3: not valid YAML",
		"```yaml\nhosts: [a]\n```":          "Markdown fence",
		"ssh: &a {<<: *a}":                  "over the limit",
		bomb:                                "over the limit",
		strings.Repeat("#", 5<<20):          "over the limit of 4 MB",
	} {
		_, err := loadIn(t, t.TempDir(), text)
		wantError(t, err, want)
	}
}
