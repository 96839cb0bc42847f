package eventlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

const (
	bufferSize = 256 << 10
	// maxEventMB bounds the events that are decoded. The others, SQL plans among them, pass through the buffer and may have any size.
	maxEventMB = 256
)

var (
	errNoEvent  = errors.New("it is not a whole Spark event")
	errTooLarge = fmt.Errorf("the event is larger than %d MB, the most that nmroll reads", maxEventMB)
)

// lines reads one file's events, a line each.
type lines struct {
	in     *bufio.Reader
	number int  // of the line that next read last
	found  bool // whether any line so far gave an event
}

// next returns a nil event for a line that is of no interest, io.EOF at the end, and io.ErrUnexpectedEOF at a cut.
func (l *lines) next() (Event, error) {
	l.number++
	line, err := l.in.ReadSlice('\n')
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if len(bytes.TrimSpace(line)) == 0 && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	kind := gjson.Get(borrow(line), "Event").Str
	if errors.Is(err, bufio.ErrBufferFull) {
		if kind == "" {
			return nil, errNoEvent
		} else if decode(kind, "") == nil {
			return nil, l.skipRest()
		}
		kind = strings.Clone(kind)
		line, err = l.readRest(line)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		// Spark ends every line, but an editor may not.
		if !json.Valid(line) {
			return nil, io.ErrUnexpectedEOF
		}
	} else if err != nil {
		return nil, err
	}
	event := decode(kind, borrow(line))
	if kind == "" || !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) || isTorn(event) {
		return nil, l.broken()
	}
	l.found = l.found || event != nil
	return event, nil
}

// broken takes a bad last line for a cut, as Spark does.
func (l *lines) broken() error {
	if rest, err := l.in.Peek(bufferSize); errors.Is(err, io.EOF) && len(bytes.TrimSpace(rest)) == 0 {
		return io.ErrUnexpectedEOF
	}
	return errNoEvent
}

func (l *lines) skipRest() error {
	for {
		if _, err := l.in.ReadSlice('\n'); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (l *lines) readRest(start []byte) ([]byte, error) {
	parts := [][]byte{bytes.Clone(start)}
	for len(parts)*bufferSize < maxEventMB<<20 {
		part, err := l.in.ReadSlice('\n')
		if parts = append(parts, bytes.Clone(part)); !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(parts, nil), err
		}
	}
	return nil, errTooLarge
}

// borrow spares a copy of every line. The string changes with the next read, so whatever is kept of it must be cloned.
func borrow(line []byte) string { return unsafe.String(unsafe.SliceData(line), len(line)) }
