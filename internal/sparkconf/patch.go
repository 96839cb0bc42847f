package sparkconf

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Assignment is a key and the value that it is to have.
type Assignment struct{ Key, Value string }

// heading stands above the added lines. They have no reasons, which a later patch would make false.
const heading = "# Added by `nmroll spark conf`"

// Patch gives the keys their values, where they stand or else at the end, and comments out the keys to drop.
// Every other byte stays.
func Patch(data []byte, set []Assignment, drop []string) ([]byte, error) {
	entries, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it holds NUL bytes, as UTF-16 does, and Spark reads only UTF-8; save it as UTF-8")
	}
	if bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("<")) {
		return nil, errors.New("it is XML, which these lines would break; name a spark-defaults.conf")
	}
	var out []byte
	var at int
	for _, entry := range entries {
		span, text := Span{at, at}, ""
		if i := slices.IndexFunc(set, func(a Assignment) bool { return a.Key == entry.Key }); i >= 0 && set[i].Value != entry.Value {
			span, text = reassigned(data, entry, set[i])
		} else if i < 0 && slices.Contains(drop, entry.Key) {
			span, text = entry.Span, commentedOut(data[entry.Span.From:entry.Span.To])
		}
		out, at = append(append(out, data[at:span.From]...), text...), span.To
	}
	before := New(entries, "").Values
	out = withAdded(append(out, data[at:]...), slices.DeleteFunc(slices.Clone(set), func(a Assignment) bool {
		_, present := before[a.Key]
		return present
	}))
	return out, confirm(out, before, set, drop)
}

func reassigned(data []byte, entry Entry, to Assignment) (Span, string) {
	written := string(data[entry.Span.From:entry.Span.To])
	if entry.ValueSpan.From == entry.ValueSpan.To && (written == entry.Key || strings.Contains(written, `\`)) {
		return entry.Span, to.String() // it may have no separator for a value to follow
	}
	return entry.ValueSpan, escaped(to.Value)
}

// String is the assignment as a line of a file, without its end.
func (a Assignment) String() string { return a.Key + " " + escaped(a.Value) }

func escaped(value string) string {
	value = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(value)
	if strings.IndexAny(value, "=:") == 0 {
		return `\` + value
	}
	return value
}

// commentedOut marks every line, since a comment does not continue.
func commentedOut(lines []byte) string {
	return "# " + strings.NewReplacer("\r\n", "\r\n# ", "\n", "\n# ", "\r", "\r# ").Replace(string(lines))
}

func withAdded(data []byte, added []Assignment) []byte {
	if len(added) == 0 {
		return data
	}
	end := lastLineEnd(data)
	if len(data) > 0 {
		// The empty line also ends an entry whose last line has a backslash.
		data = append(bytes.TrimSuffix(data, []byte(end)), end+end...)
	}
	if !bytes.Contains(data, []byte(heading)) {
		data = append(data, heading+end...)
	}
	for _, assignment := range added {
		data = append(data, assignment.String()+end...)
	}
	return data
}

func lastLineEnd(data []byte) string {
	switch lines := data[:bytes.LastIndexAny(data, "\r\n")+1]; {
	case bytes.HasSuffix(lines, []byte("\r\n")):
		return "\r\n"
	case bytes.HasSuffix(lines, []byte("\r")):
		return "\r"
	}
	return "\n"
}

// confirm reads the result again, and wants the old values with exactly the edit.
func confirm(patched []byte, values map[string]string, set []Assignment, drop []string) error {
	for _, key := range drop {
		delete(values, key)
	}
	for _, assignment := range set {
		values[assignment.Key] = assignment.Value
	}
	entries, err := Parse(patched)
	if err != nil {
		return fmt.Errorf("with the new settings, %w", err)
	}
	if !maps.Equal(New(entries, "").Values, values) {
		return errors.New("the new settings would not be read as they are meant; put them in by hand")
	}
	return nil
}
