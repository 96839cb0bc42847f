package xmlpatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Edit is a change to one property.
type Edit struct {
	name, value  string
	last, remove bool
}

// Set gives a property a value: in the definition that decides it, or in a new one at the end.
func Set(name, value string) Edit { return Edit{name: name, value: value} }

// Append always adds a definition at the end, where it overrides what includes bring.
func Append(name, value string) Edit { return Edit{name: name, value: value, last: true} }

// Remove deletes every definition of a property, but for those in an include's fallback.
func Remove(name string) Edit { return Edit{name: name, remove: true} }

func (d *Document) apply(edits []Edit) (*Document, error) {
	splices := d.splicesFor(edits)
	if len(splices) == 0 {
		return d, nil
	}
	data, err := d.rewrite(splices)
	if err != nil {
		return nil, err
	}
	edited, err := d.parser.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("the edit would damage the file: %w", err)
	}
	if err := d.verify(edited, edits); err != nil {
		return nil, err
	}
	return edited, nil
}

func (d *Document) splicesFor(edits []Edit) (splices []splice) {
	var added []Edit
	governing := d.governing()
	for _, edit := range edits {
		switch entry, defined := governing[edit.name]; {
		case edit.remove:
			splices = append(splices, d.removals(edit.name)...)
		case edit.last || !defined || entry.inEntity() && entry.Value != edit.value:
			added = append(added, edit)
		case entry.Value != edit.value:
			splices = append(splices, d.newValue(*entry, edit.value))
		}
	}
	if len(added) > 0 {
		splices = append(splices, d.addition(added))
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	return splices
}

func (d *Document) verify(edited *Document, edits []Edit) error {
	want, got := d.values(), edited.values()
	for _, edit := range edits {
		if want[edit.name] = edit.value; edit.remove {
			delete(want, edit.name)
		}
		if value, ok := got[edit.name]; value != edit.value || ok == edit.remove {
			return fmt.Errorf("%s would not read back as written: it is final, an entity sets it, a <fallback> stands outside its include, "+
				"or its value is empty or not valid in XML", edit.name)
		}
	}
	if !maps.Equal(want, got) {
		return errors.New("the edit would change another property; look for a <property> inside a <property>")
	}
	return nil
}

func (d *Document) values() map[string]string {
	values := make(map[string]string, len(d.entries))
	for name, entry := range d.governing() {
		if entry.HasValue {
			values[name] = entry.Value
		}
	}
	return values
}

// removals takes a definition's lines with it, if it has them to itself.
func (d *Document) removals(name string) (splices []splice) {
	for _, entry := range d.entries {
		if entry.Name != name || !d.holds(entry.element) {
			continue
		}
		s := d.spans()[entry.element]
		indent, first := d.indentAt(s.start)
		if tail := restOfLine.FindString(d.text[s.end:]); first && tail != "" {
			s.start, s.end = s.start-len(indent), s.end+len(tail)
		}
		splices = append(splices, splice{s.start, s.end, ""})
	}
	return splices
}

var (
	restOfLine = regexp.MustCompile(`^[ \t]*(\r\n?|\n)`)
	attribute  = regexp.MustCompile(`(?:[^\s=:]+:)?([^\s=]+)\s*=\s*("[^"]*"|'[^']*')`)
	// plainText is spelt the same in any charset, and in CDATA or out of it.
	plainText = regexp.MustCompile(`^[\w,.:/* -]*$`)
)

func (d *Document) newValue(entry Entry, value string) splice {
	switch {
	case entry.value != nil:
		return d.newContent(entry, value)
	case entry.HasValue || entry.name == nil:
		return d.newAttribute(d.spans()[entry.element], value)
	}
	name := d.spans()[entry.name]
	return splice{name.end, name.end, d.spaceBefore(name.start) + d.render("value", value)}
}

// newContent changes only the end of a value where that is enough, which keeps
// the entities, comments and CDATA in the rest of it.
func (d *Document) newContent(entry Entry, value string) splice {
	s := d.spans()[entry.value]
	if s.selfClosing() {
		return splice{s.start, s.end, d.render("value", value)}
	}
	written := strings.TrimSuffix(d.text[s.content:s.contentEnd], "]]>")
	end := s.content + len(written)
	// Hadoop may read only a part of an element that holds more than text.
	whole := len(entry.value.ChildElements()) == 0 && entry.Value == textOf(entry.value) && (!d.parser.DOM || len(entry.value.Child) == 1 && !strings.HasSuffix(written, ">"))
	if more, ok := strings.CutPrefix(value, entry.Value); whole && ok && plainText.MatchString(more) {
		return splice{end, end, more}
	}
	if less, ok := strings.CutPrefix(entry.Value, value); whole && ok && plainText.MatchString(less) && strings.HasSuffix(written, less) {
		return splice{end - len(less), end, ""}
	}
	content := strings.TrimSuffix(strings.TrimPrefix(d.render("value", value), "<value>"), "</value>")
	return splice{s.content, s.contentEnd, content}
}

func (d *Document) newAttribute(property span, value string) splice {
	tag, end := d.text[property.start:property.content], property.start
	for _, at := range attribute.FindAllStringSubmatchIndex(tag, -1) {
		end = property.start + at[1]
		if tag[at[2]:at[3]] == "value" {
			return splice{property.start + at[4], end, quote(value, tag[at[4]] == '\'')}
		}
	}
	return splice{end, end, " value=" + quote(value, false)}
}
