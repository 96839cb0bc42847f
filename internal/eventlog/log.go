// Package eventlog reads a Spark event log, in any of the forms that Spark keeps it in, as a stream of events.
package eventlog

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Log is the event log of one attempt of one application.
type Log struct {
	// Notes are sentences for the user on what the events leave out: the log is in progress, cut short or compacted,
	// or is one of several attempts. They are complete once Events has ended.
	Notes []string

	name  string   // as the user knows it
	file  *os.File // the file, folder or zip
	files fs.FS    // nil if file is the log itself
	paths []string

	rolls, inProgress, ended bool
}

// Open opens a file, a rolling folder, a zip, or - for standard input. Of several attempts it takes the one named, or else the last.
func Open(path, attempt string) (*Log, error) {
	if path == "-" {
		return open("standard input", os.Stdin, attempt)
	}
	// Hadoop writes both file:/PATH and file:///PATH.
	if local, found := strings.CutPrefix(path, "file:/"); found {
		path = filepath.Clean("/" + local)
	}
	file, err := os.Open(path)
	if err != nil && strings.Contains(path, "://") {
		return nil, errors.New("a log is read from a local path or a History Server; copy it here first, as with `hdfs dfs -get`, or use --history URL APP_ID")
	} else if err != nil {
		return nil, err
	}
	return open(path, file, attempt)
}

func open(name string, file *os.File, attempt string) (*Log, error) {
	l := &Log{name: name, file: file}
	paths, err := l.list()
	if err == nil {
		err = l.choose(paths, attempt)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return l, nil
}

func (l *Log) list() ([]string, error) {
	info, err := l.file.Stat()
	if err != nil {
		return nil, err
	}
	switch {
	case info.IsDir():
		l.files = os.DirFS(l.file.Name())
	case isZip(l.file):
		if l.files, err = zip.NewReader(l.file, info.Size()); err != nil {
			return nil, fmt.Errorf("the zip is cut short or damaged (%w); download it again", err)
		}
	default:
		return []string{info.Name()}, nil
	}
	return listPieces(l.files, ".")
}

// isZip takes nothing from a pipe, and is false for one.
func isZip(file io.ReaderAt) bool {
	head := make([]byte, len(zipMagic))
	_, _ = file.ReadAt(head, 0)
	return string(head) == zipMagic
}

// Close releases the log.
func (l *Log) Close() error { return l.file.Close() }

func (l *Log) note(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// Events reads the log, once. An error is the last thing that it yields.
func (l *Log) Events() iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		cut := false
		for i, path := range l.paths {
			err := l.read(path, yield)
			if errors.Is(err, io.ErrUnexpectedEOF) {
				cut = true
				if later := len(l.paths) - 1 - i; later > 0 {
					l.note("%s is cut short, so the files after it (%d) were left out; copy the log again.", path, later)
					return
				}
			} else if !errors.Is(err, io.EOF) {
				if err != nil {
					yield(nil, err)
				}
				return
			}
		}
		switch {
		case l.inProgress && !l.ended:
			l.note("The log is in progress: the application still runs, or its driver was killed. It was read up to its last whole event.")
		case l.files == nil && l.rolls && !l.ended:
			l.note("This is only one file of a rolling log; name its folder to read them all.")
		case cut || !l.ended:
			l.note("The log is cut short. It was read up to its last whole event.")
		}
	}
}

// read yields one file's events. It returns io.EOF at its end, io.ErrUnexpectedEOF at a cut, and nil if yield wants no more.
func (l *Log) read(path string, yield func(Event, error) bool) (err error) {
	name, file := l.name, fs.File(l.file)
	if l.files != nil {
		if file, err = l.files.Open(path); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer file.Close()
		name = strings.TrimSuffix(name, "/") + "/" + path
	}
	plain, err := decompress(file)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return explain(err, name, lines{}, path == l.paths[0])
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer plain.Close()
	in := lines{in: bufio.NewReaderSize(plain, bufferSize)}
	for {
		event, err := in.next()
		if err != nil {
			return explain(err, name, in, path == l.paths[0])
		}
		if _, is := event.(ApplicationEnd); is {
			l.ended = true
		}
		if event != nil && !yield(event, nil) {
			return nil
		}
	}
}

// explain passes on the end of a file, unless it leaves the log without an event.
func explain(err error, name string, in lines, first bool) error {
	atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case first && !in.found && (atEnd || errors.Is(err, errNoEvent)):
		return fmt.Errorf("%s does not start with a whole Spark event; name what Spark wrote under spark.eventLog.dir (not the driver's output) or, "+
			"if the application has only just started, wait", name)
	case atEnd:
		return err
	case errors.Is(err, errTooLarge):
		return fmt.Errorf("%s:%d: %w; take that line out of an unpacked copy", name, in.number, err)
	}
	return fmt.Errorf("%s:%d: the log is damaged (%w); copy it again from spark.eventLog.dir or the History Server", name, in.number, err)
}
