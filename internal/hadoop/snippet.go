package hadoop

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"nmroll/internal/shellword"
	"nmroll/xmlpatch"
)

// Snippet is an edit as a person would carry it over to the file's template.
type Snippet struct {
	Path string
	// Properties are those of an XML file that change. One with an empty Value is to go.
	Properties []Property
	// Added and Dropped are lines of an env file.
	Added, Dropped []string
}

// Property is a name and its unexpanded value.
type Property struct{ Name, Value string }

// SnippetOf compares two versions of a file.
func SnippetOf(file string, before, after []byte) Snippet {
	snippet := Snippet{Path: file}
	now, isXML := propertiesIn(after)
	if !isXML {
		old, edited := linesIn(before), linesIn(after)
		snippet.Added, snippet.Dropped = minus(edited, old), minus(old, edited)
		return snippet
	}
	old, _ := propertiesIn(before)
	for name, value := range now {
		if value != old[name] {
			snippet.Properties = append(snippet.Properties, Property{name, value})
		}
	}
	for name, value := range old {
		if _, stays := now[name]; !stays && value != "" {
			snippet.Properties = append(snippet.Properties, Property{Name: name})
		}
	}
	slices.SortFunc(snippet.Properties, func(a, b Property) int { return strings.Compare(a.Name, b.Name) })
	return snippet
}

func propertiesIn(data []byte) (values map[string]string, isXML bool) {
	// In any charset, only a byte order mark and space can come before the first tag.
	if !bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff\ufffd\x00 \t\r\n"), []byte("<")) {
		return nil, false
	}
	document, err := xmlpatch.Parse(data)
	if err != nil {
		return nil, false
	}
	values = make(map[string]string, len(document.Entries()))
	for _, entry := range document.Entries() {
		if entry.HasValue {
			values[entry.Name] = entry.Value
		}
	}
	return values, true
}

func linesIn(data []byte) []string {
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
}

// String is the snippet on one line.
func (s Snippet) String() string {
	var parts []string
	for _, property := range s.Properties {
		if property.Value == "" {
			parts = append(parts, "no "+property.Name)
		} else {
			parts = append(parts, property.Name+"="+shellword.Join(property.Value))
		}
	}
	for _, line := range s.Added {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
			parts = append(parts, "`"+line+"`")
		}
	}
	return "in " + path.Base(s.Path) + ", " + strings.Join(parts, " and ")
}
