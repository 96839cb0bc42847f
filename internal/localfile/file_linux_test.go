package localfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplaceKeepsLinksOwnerModeAndAttributes(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("a/b", 0o755))
	must(t, os.Symlink("a/b", "folder"))
	must(t, os.Symlink("folder/../real", "link"))
	replace := func(text string) (now unix.Stat_t) {
		file, err := Read("link", 10)
		must(t, err)
		must(t, file.Replace([]byte(text)))
		if data, _ := os.ReadFile("a/real"); string(data) != text {
			t.Fatalf("the link's target has %q, want %q", data, text)
		}
		must(t, unix.Stat("a/real", &now))
		return now
	}
	if made := replace("one"); made.Mode&0o777 != 0o644 {
		t.Errorf("a new file has mode %o", made.Mode)
	}
	owner := os.Getuid()
	if os.Chown("a/real", 1234, 1234) == nil {
		owner = 1234
	}
	labelled := unix.Setxattr("a/real", "user.label", []byte("x"), 0) == nil
	must(t, os.Chmod("a/real", 0o440))
	if now := replace("two"); now.Mode&0o777 != 0o440 || int(now.Uid) != owner {
		t.Errorf("mode %o and owner %d, want 440 and %d", now.Mode, now.Uid, owner)
	}
	if _, err := unix.Getxattr("a/real", "user.label", nil); labelled && err != nil {
		t.Errorf("its attribute is gone: %v", err)
	}
}

func TestAFileChangedSinceTheReadIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	for _, theirs := range []string{"", "one", "two"} {
		file, err := Read(path, 10)
		must(t, err)
		must(t, os.WriteFile(path, []byte(theirs), 0o644))
		err = file.Replace([]byte("mine"))
		data, _ := os.ReadFile(path)
		if left, _ := os.ReadDir(filepath.Dir(path)); err == nil || string(data) != theirs || len(left) != 1 {
			t.Errorf("error %v, text %q, folder %v", err, data, left)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("loop", "loop"))
	must(t, unix.Mkfifo("pipe", 0o644))
	must(t, os.WriteFile("big", make([]byte, 2000), 0o644))
	for path, want := range map[string]string{"loop": "loop", "pipe": "plain file", ".": "plain file", "big": "1 KiB", "no/a": "no such", "no/": "no such"} {
		if _, err := Read(path, 1<<10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want an error with %q", path, err, want)
		}
	}
}

func TestRootFollowsAUsersLinkOnlyToThatUsersFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("roots", nil, 0o644))
	must(t, os.WriteFile("theirs", nil, 0o644))
	if os.Chown("theirs", 1234, 1234) != nil {
		t.Skip("it needs root")
	}
	for link, target := range map[string]string{"to-roots": "roots", "to-new": "new", "to-theirs": "theirs", "folder": "."} {
		must(t, os.Symlink(target, link))
		must(t, os.Lchown(link, 1234, 1234))
	}
	must(t, os.Symlink("folder/roots", "chain"))
	for path, refused := range map[string]bool{"to-roots": true, "to-new": true, "folder/roots": true, "chain": true, "to-theirs": false, "folder/theirs": false, "roots": false} {
		if _, err := Read(path, 10); (err != nil) != refused {
			t.Errorf("%s: error %v, want one: %t", path, err, refused)
		}
	}
}
