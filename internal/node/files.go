package node

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxFileSize bounds a configuration file. The largest real ones are under 1 MB.
const maxFileSize = 16 << 20

// Absent stands in for the SHA-256 of a file that does not exist.
const Absent = "absent"

// Stat describes a file, with links followed.
type Stat struct {
	Path     string
	Mode     uint32
	UID, GID int
	Size     int64
	Modified time.Time
}

// Exists reports whether there is anything at the path.
func (s Stat) Exists() bool { return s.Mode != 0 }

// IsDir reports whether it is a folder.
func (s Stat) IsDir() bool { return s.Mode&0o170000 == 0o040000 }

// IsRegular reports whether it is a plain file.
func (s Stat) IsRegular() bool { return s.Mode&0o170000 == 0o100000 }

func parseStats(text string) []Stat {
	var stats []Stat
	for _, entry := range terminated(text, "\x00") {
		fields := strings.SplitN(entry, " ", 6)
		if len(fields) < 6 {
			continue
		}
		mode, _ := strconv.ParseUint(fields[0], 16, 32)
		stats = append(stats, Stat{
			Path: fields[5], Mode: uint32(mode), UID: int(number(fields, 1)), GID: int(number(fields, 2)),
			Size: number(fields, 3), Modified: time.Unix(number(fields, 4), 0),
		})
	}
	return stats
}

// File is a path on a node and what lies there.
type File struct {
	Stat
	// Real is the path with its links resolved, whether or not it exists.
	Real string
	// Data is nil unless it is a plain file that could be read.
	Data []byte
	// Names are those in the folder, if the path ends in a slash. They are nil if it cannot be read, or holds too many.
	Names []string
}

// Digest is the SHA-256 of the data, or Absent.
func (f File) Digest() string {
	if !f.Exists() {
		return Absent
	}
	return digest(f.Data)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Files reads the paths as the account, and returns them in the same order.
func (h Host) Files(ctx context.Context, as Account, paths []string) ([]File, error) {
	files, err := h.files(ctx, call{As: as, Verb: "files", Read: paths})
	for _, file := range files {
		if file.IsRegular() && file.Size > maxFileSize {
			return nil, fmt.Errorf("%s has %d MB, and a configuration file may have %d", file.Path, file.Size>>20, maxFileSize>>20)
		}
	}
	return files, err
}

// Stats is Files without the data.
func (h Host) Stats(ctx context.Context, as Account, paths []string) ([]File, error) {
	return h.files(ctx, call{As: as, Verb: "files", Peeked: paths})
}

func (h Host) files(ctx context.Context, c call) ([]File, error) {
	paths := slices.Concat(c.Read, c.Peeked)
	if len(paths) == 0 {
		return nil, nil
	}
	// A file that is named twice would come twice, as if it were longer.
	c.Read = union(c.Read, nil)
	answered, err := h.ask(ctx, c)
	if err != nil {
		return nil, err
	}
	return parseFiles(answered, paths, len(c.Read) > 0)
}

func parseFiles(answered answer, paths []string, withData bool) ([]File, error) {
	found, asked := answered.found, slices.Concat(answered.Read, answered.Peeked)
	reals := terminated(found["real"], "\x00")
	if len(reals) != len(asked) {
		return nil, fmt.Errorf("readlink could not resolve one of %q", asked)
	}
	stats := parseStats(found["stat"])
	pieces := map[string][]string{}
	for pair := range slices.Chunk(terminated(found["data"], "\x00"), 2) {
		pieces[pair[0]] = append(pieces[pair[0]], pair[1:]...)
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		files[i] = File{Stat: Stat{Path: path}, Real: reals[slices.Index(asked, path)]}
		if at := slices.IndexFunc(stats, func(s Stat) bool { return s.Path == path }); at >= 0 {
			files[i].Stat = stats[at]
		}
		if found.has("readable "+path) && withData {
			files[i].Data = joinPieces(pieces[path], files[i].Size)
		}
		if listing, listed := found["names "+path]; listed {
			files[i].Names = namesIn(listing)
		}
	}
	return files, nil
}

// joinPieces needs the size, since grep does not tell whether the last piece had a NUL of its own.
func joinPieces(pieces []string, size int64) []byte {
	data := append([]byte{}, strings.Join(pieces, "\x00")...)
	if len(pieces) > 0 && int64(len(data))+1 == size {
		return append(data, 0)
	}
	return data
}

// namesIn leaves out the patterns that the shell prints where nothing matches.
func namesIn(listing string) []string {
	names := []string{}
	for _, entry := range terminated(listing, "\x00") {
		if name := entry[strings.LastIndex(entry, "/")+1:]; name != "*" && name != ".[!.]*" {
			names = append(names, name)
		}
	}
	return names
}

// Place is a folder that a run would write in, or make.
type Place struct {
	Path     string
	Writable bool
	Free     int64
	// Disk tells filesystems apart, and Filesystem is the kind, such as "xfs" or "nfs".
	Disk, Filesystem string
	// Lineage is every folder on the way to it, both as named and with links resolved.
	Lineage []Stat
}

// Places looks at the folders as the account, and returns them in the same order.
func (h Host) Places(ctx context.Context, as Account, dirs []string) ([]Place, error) {
	found, err := h.observe(ctx, as, "places", dirs...)
	if err != nil {
		return nil, err
	}
	places := make([]Place, len(dirs))
	for i, dir := range dirs {
		disk := strings.SplitN(found.line("disk "+dir), " ", 4)
		if len(disk) < 4 {
			return nil, fmt.Errorf("stat could not read the filesystem of %s", dir)
		}
		places[i] = Place{
			Path: dir, Writable: found.has("writable " + dir), Lineage: parseStats(found["lineage "+dir]),
			Free: number(disk, 0) * number(disk, 1), Disk: disk[2], Filesystem: disk[3],
		}
	}
	return places, nil
}
