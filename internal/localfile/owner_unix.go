//go:build linux || darwin

package localfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepOwner also copies what extended attributes it may, as Linux keeps ACLs and labels in those.
func keepOwner(old File, next *os.File) error {
	const mostBytes = 64 << 10
	names, value := make([]byte, mostBytes), make([]byte, mostBytes)
	length, _ := unix.Listxattr(old.Path, names)
	for name := range strings.SplitSeq(string(names[:max(length, 0)]), "\x00") {
		if size, err := unix.Getxattr(old.Path, name, value); err == nil {
			_ = unix.Fsetxattr(int(next.Fd()), name, value[:size], 0)
		}
	}
	owner := old.info.Sys().(*syscall.Stat_t)
	return next.Chown(int(owner.Uid), int(owner.Gid))
}

// checkLinks keeps another user's link from leading root to a file, or to a folder for a new one, that is not that user's.
func checkLinks(path, resolved string) error {
	var end unix.Stat_t
	if os.Geteuid() != 0 || unix.Stat(resolved, &end) != nil && unix.Stat(filepath.Dir(resolved), &end) != nil {
		return nil
	}
	for ; path != ""; path, _ = filepath.Split(strings.TrimRight(path, "/")) {
		link := strings.TrimRight(path, "/")
		target, err := os.Readlink(link)
		if err != nil {
			continue
		}
		var info unix.Stat_t
		if unix.Lstat(link, &info) != nil || info.Uid != 0 && info.Uid != end.Uid {
			return fmt.Errorf("the link %s is uid %d's, and %s is not; if you mean that file, name it", link, info.Uid, resolved)
		}
		if dir, _ := filepath.Split(link); !filepath.IsAbs(target) {
			target = dir + target
		}
		if err := checkLinks(target, resolved); err != nil {
			return err
		}
	}
	return nil
}
