// Package xmlpatch reads Hadoop's XML configuration files as Hadoop's
// parsers do, and edits them without changing any byte outside the edit.
//
// etree reads a document, renders new elements and verifies each result. It
// cannot write a file back as it was, so edits are spliced into the bytes.
package xmlpatch

import (
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/beevik/etree"
)

const (
	maxSize  = 8 << 20
	maxDepth = 64
)

var version11 = regexp.MustCompile(`^<\?xml\s+version\s*=\s*["']1\.1`)

// Error is a fault at one line of a document.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Document is a parsed configuration file. It never changes.
type Document struct {
	source
	parser Parser
	// recipe is the same for equal documents. It is empty for one that rests on other files.
	recipe   string
	entities entities
	root     *etree.Element
	entries  []Entry
	// spans costs a second pass over the text, which only edits and messages need.
	spans func() map[*etree.Element]span
}

// Parser is one of Hadoop's two. Its zero value is the streaming one, of 2.9 and later.
type Parser struct {
	// DOM is that of Hadoop up to 2.8.
	DOM bool
	// Included says that the document takes the place of an include, so that to DOM its root may be a property.
	Included bool
	// Read, if set, returns a file that the DOCTYPE names. Its error completes a sentence about that file.
	Read func(systemID string) ([]byte, error)
}

// Parse is that of the zero Parser.
func Parse(data []byte) (*Document, error) { return Parser{}.Parse(data) }

func (p Parser) parse(data []byte) (*Document, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("over %d MiB, which is too large for a configuration file", maxSize>>20)
	}
	src, err := decode(data)
	if err != nil {
		return nil, err
	}
	if err := src.checkDeclaration(p); err != nil {
		return nil, err
	}
	d := &Document{source: src, parser: p}
	d.spans = sync.OnceValue(d.locate)
	if err := d.readEntities(); err != nil {
		return nil, err
	}
	if err := d.readTree(); err != nil {
		return nil, err
	}
	if p.DOM {
		d.entries, err = d.domEntries()
	} else {
		d.entries = d.streamEntries()
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Bytes returns the file. The caller must not change it.
func (d *Document) Bytes() []byte { return d.data }

// Entries returns the properties and includes, in the order that Hadoop loads them.
func (d *Document) Entries() []Entry { return d.entries }

func newTree(entities map[string]string) *etree.Document {
	tree := etree.NewDocument()
	tree.ReadSettings = etree.ReadSettings{
		CharsetReader: alreadyDecoded, Entity: entities, MaxDepth: maxDepth, PreserveDuplicateAttrs: true,
	}
	return tree
}

func (d *Document) readTree() error {
	tree := newTree(d.entities.text)
	tree.ReadSettings.PreserveCData = d.parser.DOM
	if _, err := tree.ReadFrom(d.reader()); err != nil {
		return d.explain(err)
	}
	d.root = tree.Root()
	return d.checkWellFormed(tree)
}

// reader passes XML 1.1 off as 1.0: Hadoop takes both, and encoding/xml only the latter.
func (d *Document) reader() io.Reader {
	if head := version11.FindString(d.text); head != "" {
		return strings.NewReader(head[:len(head)-1] + "0" + d.text[len(head):])
	}
	return strings.NewReader(d.text)
}

func (d *Document) decoder() *xml.Decoder {
	decoder := xml.NewDecoder(d.reader())
	decoder.CharsetReader, decoder.Entity = alreadyDecoded, d.entities.text
	return decoder
}

func alreadyDecoded(_ string, text io.Reader) (io.Reader, error) { return text, nil }

// span is where an element stands in the text. For <a/>, the last three are equal.
type span struct{ start, content, contentEnd, end int }

func (s span) selfClosing() bool { return s.contentEnd == s.end }

// locate pairs etree's elements, which carry no positions, with the tokens of the same text.
func (d *Document) locate() map[*etree.Element]span {
	spans, at := make(map[*etree.Element]span, 3*len(d.entries)), 0
	next := func(wanted tokenKind) (from, to int) {
		for {
			kind, written := firstToken(d.text[at:])
			if at += len(written); kind == wanted || written == "" {
				return at - len(written), at
			}
		}
	}
	var visit func(*etree.Element)
	visit = func(element *etree.Element) {
		var s span
		s.start, s.content = next(startTag)
		for child := range element.ChildElementsSeq() {
			visit(child)
		}
		if s.contentEnd, s.end = at, at; !strings.HasSuffix(d.text[s.start:s.content], "/>") {
			s.contentEnd, s.end = next(endTag)
		}
		spans[element] = s
	}
	visit(d.root)
	return spans
}

// holds reports whether an element stands in the document's own text, and not in an entity's.
func (d *Document) holds(element *etree.Element) bool {
	for element != nil && element != d.root {
		element = element.Parent()
	}
	return element != nil
}

func (d *Document) lineOf(element *etree.Element) int {
	if !d.holds(element) {
		return d.doctypeLine()
	}
	return lineAt(d.text, d.spans()[element].start)
}

func (d *Document) doctypeLine() int {
	return lineAt(d.text, max(0, strings.Index(d.text, "<!DOCTYPE")))
}
