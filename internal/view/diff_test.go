package view

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"nmroll/internal/node"
)

func diffOf(path, before, after string) string {
	return render(node.Change{Path: path, From: "old", To: "new", Before: []byte(before), After: []byte(after)})
}

func TestDiff(t *testing.T) {
	const far = "<name>a.password</name>\n\n\n\n\n"
	for _, c := range []struct{ name, path, before, after, want string }{
		{"CRLF", "a.sh", "A=1\r\nB=1\r\n", "A=1\r\nB=2\r\n", "@@ -1,2 +1,2 @@\n A=1\n-B=1\n+B=2\n"},
		{"no final newline", "a.sh", "A=1", "A=1\n", "@@ -1 +1 @@\n-A=1\n\\ No newline at end of file\n+A=1\n"},
		{"only a line ending", "a.sh", "A=1\r\n", "A=1\n", "@@ -1 +1 @@\n-A=1\n+A=1\n" + hiddenChange},
		{"only a secret", "a.sh", "PASS=x\n", "PASS=y\n", "@@ -1 +1 @@\n-PASS=***\n+PASS=***\n" + hiddenChange},
		{"only bytes that are not UTF-8", "a.sh", "#\xd6\xd0\n", "#\xce\xc4\n", "@@ -1 +1 @@\n-#\\xd6\\xd0\n+#\\xce\\xc4\n"},
		{"control codes", "a.sh", "", "\x1b[2J\rA\n", "@@ -0,0 +1 @@\n+\\x1b[2J\\rA\n"},
		{
			"a name outside the hunk", "a.xml", far + "<value>x</value>\n", far + "<value>x</value>\n<a/>\n",
			"@@ -4,3 +4,4 @@\n \n \n <value>***</value>\n+<a/>\n",
		},
		{
			"a value that becomes a secret", "a.xml", "<name>a</name>\n<value>x</value>\n", "<name>a.key</name>\n<value>x</value>\n",
			"@@ -1,2 +1,2 @@\n-<name>a</name>\n+<name>a.key</name>\n <value>***</value>\n",
		},
		{
			"properties", "spark-defaults.conf", "", "spark.a.secret  x y\\\n  z\n#spark.a.password: x y\nspark.b x y\n",
			"@@ -0,0 +1,4 @@\n+spark.a.secret  ***\n+  ***\n+#spark.a.password: ***\n+spark.b x y\n",
		},
	} {
		if got, want := diffOf(c.path, c.before, c.after), "--- "+c.path+"\n+++ "+c.path+"\n"+c.want; got != want {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, want)
		}
	}
}

func TestChangeWithoutADiffIsStillShown(t *testing.T) {
	for want, got := range map[string]string{
		"replace a.xml (only its encoding differs)\n": diffOf("a.xml", "\ufeff<a/>", "<a/>"),
		"replace a.xml (0.0 MB)\n":                    diffOf("a.xml", "", "P\x00A\x00S\x00S\x00=\x00x\x00"),
		"add a.sh (empty)\n":                          render(node.Change{Path: "a.sh", From: node.Absent, To: "new", After: []byte{}}),
		"add a\\x1b.jar (2.0 MB)\n":                   render(node.Change{Path: "a\x1b.jar", From: node.Absent, To: "new", ToSize: 2 << 20}),
		"remove a.jar\n":                              render(node.Change{Path: "a.jar", From: "old", To: node.Absent}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDiffMasksInEveryCharset(t *testing.T) {
	for _, c := range []struct {
		name    string
		charset encoding.Encoding
	}{
		{"GBK", simplifiedchinese.GBK},
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		{"UTF-8", unicode.UTF8BOM},
	} {
		text, err := c.charset.NewEncoder().String(`<?xml version="1.0" encoding="` + c.name + `"?>` +
			"\r\n<!-- 中文 --><name>a.password</name><value>密码</value>\r\n")
		if err != nil {
			t.Fatal(err)
		}
		if got := diffOf("a.xml", "", text); !strings.HasSuffix(got, "\n+<!-- 中文 --><name>a.password</name><value>***</value>\n") {
			t.Errorf("%s: got\n%s", c.name, got)
		}
	}
}

func TestAnyChangeShows(t *testing.T) {
	for seed := range 1000 {
		shared := jumble().Example(seed)
		before, after := shared+jumble().Example(seed+1)+shared, shared+jumble().Example(seed+2)+shared
		if got := diffOf("a.conf", before, after); before != after && strings.Count(got, "\n") < 4 {
			t.Fatalf("from %q to %q: got %q", before, after, got)
		}
	}
}

func TestDiffWithoutSecretsIsThePlainOne(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n", "d"}), 60, 80)
	for seed := range 300 {
		edited := lines.Example(seed)
		before := strings.Join(edited, "")
		for at := seed % 7; at < len(edited); at += 1 + seed%23 {
			edited[at] = strings.Repeat("new\n", at%3)
		}
		after := strings.Join(edited, "")
		if got, want := diffOf("a", before, after), udiff.Unified("a", "a", before, after); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
}

// BenchmarkDiff changes every value in 1 and 16 MB. The two rates should match.
func BenchmarkDiff(b *testing.B) {
	const piece = "<property>\n  <name>a.password</name>\n  <value>x</value>\n</property>\n"
	for _, bytes := range []int64{1 << 20, 16 << 20} {
		before := strings.Repeat(piece, int(bytes)/len(piece))
		after := strings.ReplaceAll(before, ">x<", ">y<")
		b.Run(size(bytes), func(b *testing.B) {
			b.SetBytes(bytes)
			for b.Loop() {
				diffOf("a.xml", before, after)
			}
		})
	}
}

// The corpus is real files that hold no secrets.
func TestCorpusIsNotMasked(t *testing.T) {
	root := os.Getenv("NMROLL_CORPUS")
	if root == "" {
		t.Skip("NMROLL_CORPUS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "*", "*"))
	if len(paths) == 0 {
		t.Fatalf("no files in %s", root)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text := decoded(data)
		for _, shown := range maskedLines(text) {
			if !strings.Contains(text, shown) {
				t.Errorf("%s: %s", path, shown)
			}
		}
	}
}
