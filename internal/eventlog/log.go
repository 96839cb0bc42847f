// Package eventlog reads a Spark event log, in any of the forms that Spark keeps it in, as a stream of events.
package eventlog

import (
	"bufio"
	"context"
	"errors"
	"iter"
	"net/http"
	"os"

	"github.com/tidwall/gjson"
)

// Log is the event log of one attempt of one application.
type Log struct {
	// Notes are sentences for the user on what the events leave out: the log is in progress, cut short or compacted,
	// or is one of several attempts. They are complete once Events has ended.
	Notes []string

	file *os.File
}

// Open opens a file, a rolling folder or a History Server's zip. Of several attempts it takes the one named, or else the last.
func Open(path, attempt string) (*Log, error) {
	file, err := os.Open(path)
	return &Log{file: file}, err
}

// Download opens an application's log on a History Server.
func Download(ctx context.Context, client *http.Client, server, application, attempt string) (*Log, error) {
	return nil, errors.ErrUnsupported
}

// Close releases the log.
func (l *Log) Close() error { return l.file.Close() }

// Events reads the log, once. An error is the last thing that it yields.
func (l *Log) Events() iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		lines := bufio.NewScanner(l.file)
		lines.Buffer(nil, 256<<20)
		for lines.Scan() {
			line := lines.Text()
			if event := decode(gjson.Get(line, "Event").Str, line); event != nil && !yield(event, nil) {
				return
			}
		}
		if lines.Err() != nil {
			yield(nil, lines.Err())
		}
	}
}
