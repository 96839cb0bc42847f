package xmlpatch

import (
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/beevik/etree"
)

const xmlSpace = " \t\r\n"

var (
	spacedAttributes  = regexp.MustCompile(`^<[^\s"'=]+(?:\s+[^\s"'=]+\s*=\s*` + literal + `)*\s*/?>$`)
	spacedInstruction = regexp.MustCompile(`^<\?[\pL\pN_.:-]+(?:\s|\?>)`)
	leadingName       = regexp.MustCompile(`^[\pL\pN_.:-]*`)
	doctypeStart      = regexp.MustCompile(`^<!DOCTYPE\s+[\pL_]`)
)

// explain finds the line and the cause, which etree's errors mostly lack.
func (d *Document) explain(err error) error {
	if errors.Is(err, etree.ErrMaxDepth) {
		return fmt.Errorf("elements are nested over %d deep; look for missing end tags", maxDepth)
	}
	for decoder := d.decoder(); ; {
		_, cause := decoder.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](cause); ok {
			if fault := d.entities.fault(syntax.Msg); fault != nil {
				return &Error{syntax.Line, fault.Error()}
			}
			return &Error{syntax.Line, syntax.Msg + "; " + fixFor(syntax.Msg)}
		}
		if cause != nil {
			return fmt.Errorf("not well-formed XML: %w", err)
		}
	}
}

func fixFor(cause string) string {
	if strings.Contains(cause, "entity") {
		return "write a literal & as &amp;"
	}
	return "correct the XML, which Hadoop cannot read either"
}

// checkWellFormed applies the rules of XML that Hadoop's parser has and etree lacks.
func (d *Document) checkWellFormed(tree *etree.Document) error {
	if at := strings.IndexFunc(d.text, isControl); at >= 0 {
		r, _ := utf8.DecodeRuneInString(d.text[at:])
		return &Error{lineAt(d.text, at), fmt.Sprintf("XML does not allow the character %U; delete it", r)}
	}
	if d.root == nil {
		return &Error{1, "there is no <configuration> element; add one"}
	}
	for _, token := range tree.Child {
		if cause := d.misplaced(token); cause != "" {
			return &Error{d.lineOfTopLevel(token.Index()), cause}
		}
	}
	if err := d.checkElement(d.root); err != nil {
		return err
	}
	return d.checkSpelling()
}

// checkSpelling looks at what only the text shows.
func (d *Document) checkSpelling() error {
	prologue, depth := true, 0
	for at := 0; at < len(d.text); {
		kind, written := firstToken(d.text[at:])
		var cause string
		switch kind {
		case endTag:
			depth--
		case characters:
			if depth == 0 && strings.Trim(written, xmlSpace) != "" {
				cause = fmt.Sprintf("a reference or CDATA stands outside <%s>; delete it", d.root.Tag)
			}
		case startTag:
			if prologue = false; !strings.HasSuffix(written, "/>") {
				depth++
			}
			if strings.Contains(written, "=") && !spacedAttributes.MatchString(written) {
				name := leadingName.FindString(written[1:])
				cause = fmt.Sprintf("the attributes of <%s> need a space between them", name[strings.Index(name, ":")+1:])
			}
		case instruction:
			if !spacedInstruction.MatchString(written) {
				cause = fmt.Sprintf("<?%s needs a space after its name", leadingName.FindString(written[2:]))
			}
		case directive:
			if !prologue || !doctypeStart.MatchString(written) {
				cause = "<! must open a comment, CDATA, or one DOCTYPE before the root; a comment is <!-- -->"
			}
			prologue = false
		case comment:
		}
		if cause != "" {
			return &Error{lineAt(d.text, at), cause}
		}
		at += len(written)
	}
	return nil
}

func isControl(r rune) bool { return r < ' ' && !strings.ContainsRune(xmlSpace, r) }

func (d *Document) misplaced(token etree.Token) string {
	switch token := token.(type) {
	case *etree.ProcInst:
		if token.Index() > 0 && isDeclaration(token) {
			return "the XML declaration must open the file; delete what stands before it"
		}
	case *etree.CharData:
		if strings.Trim(token.Data, xmlSpace) != "" {
			return fmt.Sprintf("text stands outside <%s>; delete it, or put it in <!-- -->", d.root.Tag)
		}
	case *etree.Element:
		if token != d.root {
			return fmt.Sprintf("<%s> stands after </%s>; move its properties inside", token.Tag, d.root.Tag)
		}
	}
	return ""
}

func (d *Document) lineOfTopLevel(index int) int {
	decoder := d.decoder()
	for range index {
		token, _ := decoder.Token()
		if _, ok := token.(xml.StartElement); ok {
			_ = decoder.Skip() // etree has read the same text without error
		}
	}
	rest := strings.TrimLeft(d.text[decoder.InputOffset():], xmlSpace)
	return lineAt(d.text, len(d.text)-len(rest))
}

func (d *Document) checkElement(element *etree.Element) error {
	if cause := nameFault(element); cause != "" {
		return &Error{d.lineOf(element), cause}
	}
	for _, token := range element.Child {
		if isDeclaration(token) {
			return &Error{d.lineOf(element), fmt.Sprintf("<%s> holds an XML declaration; delete it", element.Tag)}
		}
		if child, ok := token.(*etree.Element); ok {
			if err := d.checkElement(child); err != nil {
				return err
			}
		}
	}
	return nil
}

func isDeclaration(token etree.Token) bool {
	found, ok := token.(*etree.ProcInst)
	return ok && strings.EqualFold(found.Target, "xml")
}

func nameFault(element *etree.Element) string {
	const undeclared = "the prefix of %s is not declared; add xmlns:%s to the root"
	if strings.Contains(element.Tag, ":") {
		return fmt.Sprintf("<%s> has a stray colon; delete it", element.FullTag())
	}
	if element.Space != "" && element.NamespaceURI() == "" {
		return fmt.Sprintf(undeclared, "<"+element.FullTag()+">", element.Space)
	}
	seen := map[string]bool{}
	for _, attr := range element.Attr {
		switch {
		case strings.Contains(attr.Key, ":"):
			return fmt.Sprintf("the attribute %s has a stray colon; delete it", attr.FullKey())
		case seen[attr.FullKey()]:
			return fmt.Sprintf("the attribute %s is given twice; delete one", attr.FullKey())
		case attr.Space != "" && attr.Space != "xml" && attr.Space != "xmlns" && attr.NamespaceURI() == "":
			return fmt.Sprintf(undeclared, attr.FullKey(), attr.Space)
		}
		seen[attr.FullKey()] = true
	}
	return ""
}
