package node

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestFilesAreReadByteForByte(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the script needs GNU's tools")
	}
	contents := []string{"", "\x00", "\x00\x00", "a", "a\n", "a\x00", "\x00a", "<\x00a\x00\r\x00\n\x00", "\xff\xfe配置\r\n", "\n\n", "/other\x00piece\x00"}
	dir := t.TempDir()
	c := call{Verb: "files"}
	for i, content := range contents {
		c.Read = append(c.Read, filepath.Join(dir, fmt.Sprintf("a: '%d' *", i)))
		if err := os.WriteFile(c.Read[i], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c.Read = append(c.Read, dir, dir+"/missing", dir+"/huge")
	if err := os.WriteFile(dir+"/huge", nil, 0o600); err != nil || os.Truncate(dir+"/huge", maxFileSize+1) != nil {
		t.Fatal("no huge file")
	}
	output, err := exec.Command("sh", append([]string{"-c", observeScript, "nmroll", "MARK"}, c.words()...)...).Output()
	if err != nil || len(output) > 1<<20 {
		t.Fatalf("%d bytes, %v", len(output), err)
	}
	files, err := parseFiles(answer{c, parseSections(string(output), "MARK")}, c.Read, true)
	if err != nil {
		t.Fatal(err)
	}
	for i, content := range contents {
		if files[i].Data == nil || !bytes.Equal(files[i].Data, []byte(content)) {
			t.Errorf("got %q, want %q", files[i].Data, content)
		}
	}
	for _, unread := range files[len(contents):][:2] {
		if unread.Data != nil {
			t.Errorf("%s has data", unread.Path)
		}
	}
}
