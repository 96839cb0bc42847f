// Package sparkconf holds Spark's rules for its settings: how spark-defaults.conf is read, how values are written,
// the defaults of each release, and what keeps shuffle files.
package sparkconf

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxFileSize is the most that Parse reads. Real files have a few kilobytes.
const MaxFileSize = 1 << 20

// ErrTooLarge refuses a file over MaxFileSize.
var ErrTooLarge = errors.New("it has over 1 MiB, too much for a file of Spark settings")

// Span is data[From:To].
type Span struct{ From, To int }

// An Entry is one key and its value, as Spark sees them.
type Entry struct {
	Key, Value string
	Line       int
	// Span runs from the key to the end of the entry's last line, without the line end.
	Span Span
	// ValueSpan leaves out the spaces around the value. For a key with no value, it is empty and at the end of Span.
	ValueSpan Span
}

// EscapeError is a \u without four hex digits, for which Spark refuses the whole file.
type EscapeError struct{ Line int }

func (e EscapeError) Error() string {
	return fmt.Sprintf(`line %d: Spark cannot read a \u that lacks four hex digits; write a backslash as \\`, e.Line)
}

const blanks = " \t\f"

// Parse reads a file as Spark does: as Java properties in UTF-8, with the values trimmed.
// It keeps repeated keys, and keys that Spark drops; New applies those two rules.
func Parse(data []byte) ([]Entry, error) {
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	var entries []Entry
	var pending logicalLine
	for from, number := 0, 1; from < len(data); number++ {
		to, next := lineEnd(data, from)
		continues := pending.add(data, Span{from, to}, number)
		from = next
		if len(pending.text) == 0 || continues && from < len(data) {
			continue
		}
		entry, err := pending.entry()
		if err != nil {
			return nil, err
		}
		entries, pending = append(entries, entry), logicalLine{}
	}
	return entries, nil
}

// lineEnd finds where the line at from ends and the next begins. A CR alone ends a line too.
func lineEnd(data []byte, from int) (to, next int) {
	length := bytes.IndexAny(data[from:], "\r\n")
	switch to = from + length; {
	case length < 0:
		return len(data), len(data)
	case bytes.HasPrefix(data[to:], []byte("\r\n")):
		return to, to + 2
	}
	return to, to + 1
}

// A logicalLine is the lines that backslashes join.
type logicalLine struct {
	text []byte
	// offsets give each byte's place in the file.
	offsets []int
	number  int
	end     int
}

// add takes one more line of the file, and reports whether the next belongs to it.
func (l *logicalLine) add(data []byte, line Span, number int) (continues bool) {
	text := bytes.TrimLeft(data[line.From:line.To], blanks)
	from := line.To - len(text)
	if len(l.text) == 0 {
		if len(text) == 0 || text[0] == '#' || text[0] == '!' {
			return false
		}
		l.number = number
	}
	if continues = endsInEscape(text); continues {
		text = text[:len(text)-1]
	}
	for i := range text {
		l.offsets = append(l.offsets, from+i)
	}
	l.text, l.end = append(l.text, text...), line.To
	return continues
}

func endsInEscape(text []byte) bool { return (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1 }

func (l *logicalLine) entry() (Entry, error) {
	keyEnd := 0
	for ; keyEnd < len(l.text) && strings.IndexByte(blanks+"=:", l.text[keyEnd]) < 0; keyEnd++ {
		if l.text[keyEnd] == '\\' {
			keyEnd++
		}
	}
	written := bytes.TrimLeft(l.text[keyEnd:], blanks)
	if len(written) > 0 && (written[0] == '=' || written[0] == ':') {
		written = bytes.TrimLeft(written[1:], blanks)
	}
	key, keyOK := unescape(string(l.text[:keyEnd]))
	value, valueOK := unescape(string(written))
	if !keyOK || !valueOK {
		return Entry{}, EscapeError{l.number}
	}
	return Entry{
		Key: key, Value: strings.TrimFunc(value, func(c rune) bool { return c <= ' ' && c != '\r' && c != '\n' }),
		Line: l.number, Span: Span{l.offsets[0], l.end}, ValueSpan: l.spanOf(written),
	}, nil
}

// spanOf places the tail of the line in the file, without its last spaces.
func (l *logicalLine) spanOf(tail []byte) Span {
	if len(tail) == 0 {
		return Span{l.end, l.end}
	}
	from, kept := len(l.text)-len(tail), bytes.TrimRight(tail, blanks)
	last := from + len(kept) - 1
	if endsInEscape(kept) {
		last++
	}
	return Span{l.offsets[from], l.offsets[last] + 1}
}

var escapes = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

// unescape works in UTF-16, as Java does: two \u may make one character.
func unescape(text string) (string, bool) {
	var units []uint16
	for escaped := false; text != ""; {
		c, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case escaped && c == 'u':
			unit, err := strconv.ParseUint(text[:min(4, len(text))], 16, 16)
			if err != nil || len(text) < 4 {
				return "", false
			}
			units, text = append(units, uint16(unit)), text[4:]
		case escaped && escapes[c] != 0:
			units = utf16.AppendRune(units, escapes[c])
		case escaped || c != '\\':
			units = utf16.AppendRune(units, c)
		}
		escaped = !escaped && c == '\\'
	}
	return string(utf16.Decode(units)), true
}
