package sparkjar_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"nmroll/internal/sparkjar"
	"nmroll/testdata/fakejar"
)

func TestRecallSeesAWriteThatKeepsSizeAndMtime(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	path := fakejar.Write(t, t.TempDir(), "3.5.5", 8)
	recall := func() *sparkjar.Jar {
		t.Helper()
		jar, err := sparkjar.Recall(path)
		if err != nil {
			t.Fatal(err)
		}
		return jar
	}
	folder, _ := os.UserCacheDir()
	entries := func() []string {
		found, _ := filepath.Glob(folder + "/nmroll/*/*")
		return found
	}
	first := recall()
	if len(entries()) > 0 {
		t.Fatal("a jar that has only just been written is remembered")
	}
	time.Sleep(sparkjar.StampSettles)
	recall()
	if again := recall(); !reflect.DeepEqual(again, first) {
		t.Fatalf("recalled %+v, read %+v", again, first)
	}

	stored, _ := os.ReadFile(entries()[0])
	_ = os.WriteFile(entries()[0], bytes.Replace(stored, []byte(first.SHA256), []byte("remembered"), 1), 0o600)
	if got := recall().SHA256; got != "remembered" {
		t.Fatalf("the jar was read again: %s", got)
	}

	info, _ := os.Stat(path)
	data, _ := os.ReadFile(path)
	data[10] ^= 0xff // the time of day in the first header
	_ = os.WriteFile(path, data, 0o600)
	_ = os.Chtimes(path, info.ModTime(), info.ModTime())
	time.Sleep(sparkjar.StampSettles)
	if got := recall().SHA256; got == first.SHA256 || got == "remembered" {
		t.Fatalf("the altered jar has the hash %s", got)
	}
}
