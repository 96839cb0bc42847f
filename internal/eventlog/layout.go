package eventlog

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const rollingFolder = "eventlog_v2_"

// A piece is a file as Spark names it: [events_INDEX_|appstatus_]APPLICATION[_ATTEMPT][.CODEC][.compact][.inprogress].
type piece struct {
	path, application           string
	attempt, index              int // 0 if the name has none
	status, compact, inProgress bool
}

func (p piece) rolls() bool { return p.status || p.index > 0 }

// listPieces gives the files of a folder and of the rolling folders in it, or all those of a zip.
func listPieces(files fs.FS, folder string) (paths []string, _ error) {
	_, inZip := files.(*zip.Reader)
	entries, err := fs.ReadDir(files, folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := fs.Stat(files, name)
			isFolder = err == nil && target.IsDir()
		}
		if isFolder && (inZip || folder == "." && strings.HasPrefix(name, rollingFolder)) {
			within, err := listPieces(files, name)
			if err != nil {
				return nil, err
			}
			paths = append(paths, within...)
		} else if !isFolder && !strings.HasPrefix(entry.Name(), ".") { // Hadoop's checksums are hidden files
			paths = append(paths, name)
		}
	}
	return paths, err
}

func parsePieces(paths []string) (pieces []piece) {
	// Only YARN makes attempts.
	grammar := regexp.MustCompile(`(?s)^(?:events_(\d+)_|(appstatus_))?(?:(application_\d+_\d+)_(\d+)|([^.]*))(\..*)?$`)
	for _, name := range paths {
		parts := grammar.FindStringSubmatch(path.Base(name))
		p := piece{
			path: name, application: parts[3] + parts[5], status: parts[2] != "",
			compact: parts[1] != "" && strings.Contains(parts[6], ".compact"), inProgress: strings.HasSuffix(name, ".inprogress"),
		}
		p.index, _ = strconv.Atoi(parts[1])
		p.attempt, _ = strconv.Atoi(parts[4])
		pieces = append(pieces, p)
	}
	unrollNamesakes(pieces)
	// Whatever else lies among the pieces of a rolling log is no log.
	rolling := map[string]bool{}
	for _, p := range pieces {
		if p.rolls() {
			rolling[path.Dir(p.path)] = true
		}
	}
	return slices.DeleteFunc(pieces, func(p piece) bool { return !p.rolls() && rolling[path.Dir(p.path)] })
}

// unrollNamesakes takes a name like events_20240101_etl for a whole log's, unless it has an id of Spark's or the start of its log is there too.
func unrollNamesakes(pieces []piece) {
	sparkID := regexp.MustCompile(`^(application_\d|app-\d|local-\d|spark-([0-9a-f]{32}|application-))`)
	started := map[string]bool{}
	for _, p := range pieces {
		if p.status || p.compact || p.index == 1 {
			started[p.application] = true
		}
	}
	for i, p := range pieces {
		if p.rolls() && !started[p.application] && !sparkID.MatchString(p.application) {
			pieces[i].application, pieces[i].index = fmt.Sprintf("events_%d_%s", p.index, p.application), 0
		}
	}
}

// choose sets the files that hold one attempt's events, in their order.
func (l *Log) choose(paths []string, attempt string) error {
	pieces := parsePieces(paths)
	applications := distinct(pieces, func(p piece) string { return p.application })
	if len(applications) > 1 {
		return fmt.Errorf("it is not one application's log, as it holds both %s and %s (%d names in all); name one application's file or %s folder",
			applications[0], applications[1], len(applications), rollingFolder)
	} else if len(applications) == 0 {
		return errors.New("it holds no event log; name one application's file or folder under spark.eventLog.dir")
	}
	attempts := distinct(pieces, func(p piece) int { return p.attempt })
	chosen := attempts[len(attempts)-1]
	if attempt != "" {
		if chosen == 0 {
			return errors.New("it has no numbered attempts; leave --attempt out")
		} else if chosen, _ = strconv.Atoi(attempt); !slices.Contains(attempts, chosen) {
			return fmt.Errorf("it has no attempt %q; give --attempt one of %v", attempt, attempts)
		}
	}
	if len(attempts) > 1 {
		l.note("This is attempt %d of the attempts %v; --attempt chooses another.", chosen, attempts)
	}
	return l.order(slices.DeleteFunc(pieces, func(p piece) bool { return p.attempt != chosen }))
}

func (l *Log) order(pieces []piece) error {
	// A compacted file stands for all files up to its index, once it is finished.
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.compact && p.inProgress })
	l.inProgress = slices.ContainsFunc(pieces, func(p piece) bool { return p.inProgress })
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.status })
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.index, b.index) })
	for i, p := range slices.Backward(pieces) {
		if p.compact {
			pieces = pieces[i:]
			l.note("The History Server has compacted this log: the jobs and executors that ended in its first %d files are missing from every figure.", p.index)
			break
		}
	}
	// A file may lie beside its unpacked copy.
	pieces = slices.CompactFunc(pieces, func(a, b piece) bool { return a.index == b.index })
	if len(pieces) == 0 {
		return fmt.Errorf("it holds no events_ file; name the whole %s folder", rollingFolder)
	}
	l.rolls = pieces[0].rolls()
	last := 0
	for _, p := range pieces {
		if p.index > last+1 && !p.compact {
			return fmt.Errorf("the file events_%d_ of this rolling log is missing; copy and name its whole %s folder", last+1, rollingFolder)
		}
		l.paths, last = append(l.paths, p.path), p.index
	}
	return nil
}

func distinct[T cmp.Ordered](pieces []piece, of func(piece) T) (values []T) {
	for _, p := range pieces {
		values = append(values, of(p))
	}
	slices.Sort(values)
	return slices.Compact(values)
}
