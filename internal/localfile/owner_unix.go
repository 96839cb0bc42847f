//go:build linux || darwin

package localfile

import (
	"os"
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
