// Package localfile replaces a file on this machine in one step, and keeps its owner, its mode and the links to it.
package localfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is what was read at a path.
type File struct {
	// Path has its links resolved.
	Path string
	// Data is nil if there is no such file yet.
	Data []byte

	info fs.FileInfo
}

// Read takes a missing file for an empty one, so long as its folder exists.
func Read(path string, limit int64) (file File, err error) {
	if file.Path, err = resolve(path); err != nil {
		return file, err
	}
	if err := checkLinks(path, file.Path); err != nil {
		return file, err
	}
	switch file.info, err = os.Stat(file.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return file, nil
	case err != nil:
		return file, err
	case !file.info.Mode().IsRegular():
		return file, fmt.Errorf("%s is not a plain file", path)
	case file.info.Size() > limit:
		return file, fmt.Errorf("%s is over the limit of %d KiB", path, limit>>10)
	}
	file.Data, err = os.ReadFile(file.Path)
	return file, err
}

// resolve also follows a link whose target is yet to be made.
func resolve(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil // it is no link
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target // Join would take a .. past a link by its text
		}
	}
	return "", fmt.Errorf("the links at %s go round in a loop", path)
}

// Replace refuses a file that has changed since it was read.
func (f File) Replace(data []byte) error {
	next, err := os.CreateTemp(filepath.Dir(f.Path), ".nmroll-*")
	if err != nil {
		return fmt.Errorf("writing in its folder: %w", err)
	}
	defer func() { _ = os.Remove(next.Name()) }()
	if err := cmp.Or(f.fill(next, data), next.Close()); err != nil {
		return err
	}
	if now, err := Read(f.Path, int64(len(f.Data))); err != nil || (now.info == nil) != (f.info == nil) || !bytes.Equal(now.Data, f.Data) {
		return errors.New("somebody else has changed it meanwhile; run the command again")
	}
	return os.Rename(next.Name(), f.Path)
}

func (f File) fill(next *os.File, data []byte) error {
	if _, err := next.Write(data); err != nil {
		return err
	}
	// Every user who submits a job has to read a new file.
	mode := fs.FileMode(0o644)
	if f.info != nil {
		if err := keepOwner(f, next); err != nil {
			return fmt.Errorf("its owner and group could not be kept; run this as its owner, or as root: %w", err)
		}
		mode = f.info.Mode()
	}
	return cmp.Or(next.Chmod(mode), next.Sync())
}
