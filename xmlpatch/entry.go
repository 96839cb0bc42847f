package xmlpatch

import (
	"strings"

	"github.com/beevik/etree"
)

// Entry is a property, or an include if Href is set.
type Entry struct {
	Name, Value string
	HasValue    bool // false for <value/> too: Hadoop then keeps the earlier value
	Final       bool

	Href        string
	HasFallback bool
	Fallback    []Entry // what counts if Href is missing

	doc                  *Document
	element, name, value *etree.Element
}

// Line returns the line on which the entry starts.
func (e Entry) Line() int { return e.doc.lineOf(e.element) }

// inEntity reports whether an entity brings it in, so that it has no text here to edit.
func (e Entry) inEntity() bool {
	return !e.doc.holds(e.element) || e.value != nil && !e.doc.holds(e.value) || e.name != nil && !e.doc.holds(e.name)
}

func textOf(element *etree.Element) string {
	var text strings.Builder
	for _, token := range element.Child {
		switch token := token.(type) {
		case *etree.CharData:
			text.WriteString(token.Data)
		case *etree.Element:
			text.WriteString(textOf(token))
		}
	}
	return text.String()
}

// governing returns the definition of each property that decides it within this
// file: the first that is final, or else the last that has a value.
func (d *Document) governing() map[string]*Entry {
	found := make(map[string]*Entry, len(d.entries))
	for i, entry := range d.entries {
		earlier := found[entry.Name]
		if entry.Href == "" && (earlier == nil || !earlier.Final && (entry.HasValue || entry.Final || !earlier.HasValue)) {
			found[entry.Name] = &d.entries[i]
		}
	}
	return found
}
