package sparklint

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An element knows its line, which etree's do not.
type element struct {
	name       string
	line       int
	attributes map[string]string
	text       []byte
	children   []*element
}

// has looks at the element and all within it, as Spark does for pools.
func (e *element) has(name string) bool {
	return e.name == name || slices.ContainsFunc(e.children, func(child *element) bool { return child.has(name) })
}

const maxDepth = 64

// readXML gives the root, or the first fault. Java refuses more than encoding/xml does.
func readXML(data []byte, refuseDoctype bool) (*element, *xml.SyntaxError) {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = decodeCharset
	document := &element{}
	open := []*element{document}
	for {
		line, _ := decoder.InputPos()
		atStart := decoder.InputOffset() == 0
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(document.children) > 0 {
			return document.children[0], nil
		} else if syntax, found := errors.AsType[*xml.SyntaxError](err); found {
			return nil, syntax
		} else if errors.Is(err, io.EOF) {
			return nil, &xml.SyntaxError{Line: line, Msg: "there is no root element"}
		} else if err != nil {
			return nil, &xml.SyntaxError{Line: line, Msg: err.Error()}
		}
		parent, fault := open[len(open)-1], ""
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{name: token.Name.Local, line: line, attributes: map[string]string{}}
			for _, attribute := range token.Attr {
				child.attributes[attribute.Name.Local] = attribute.Value
			}
			parent.children, open = append(parent.children, child), append(open, child)
			fault = when(len(document.children) > 1, "there is a second root element") +
				when(len(child.attributes) < len(token.Attr), "an attribute is repeated") + when(len(open) > maxDepth, "elements nest over %d deep", maxDepth)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.text = append(parent.text, token...)
			fault = when(parent == document && len(bytes.Trim(token, " \t\r\n")) > 0, "there is text outside the root element")
		case xml.Comment:
			fault = when(!utf8.Valid(token), "a comment is not in UTF-8, and <?xml names no other encoding")
		case xml.Directive:
			fault = when(refuseDoctype, "it allows no DOCTYPE, and a comment starts with <!--")
		case xml.ProcInst:
			fault = instructionFault(token, atStart, bytes.IndexByte(data, 0) >= 0)
		}
		if fault != "" {
			return nil, &xml.SyntaxError{Line: line, Msg: fault}
		}
	}
}

var declaration = pattern(`^version\s*=\s*("1\.0"|'1\.0')(\s+encoding\s*=\s*("[\w.-]+"|'[\w.-]+'))?(\s+standalone\s*=\s*("(yes|no)"|'(yes|no)'))?\s*$`)

func instructionFault(instruction xml.ProcInst, atStart, inUTF16 bool) string {
	match := declaration().FindStringSubmatch(string(instruction.Inst))
	switch {
	case !strings.EqualFold(instruction.Target, "xml"):
		return ""
	case !atStart:
		return "nothing may come before <?xml, not even an empty line"
	case instruction.Target != "xml" || match == nil:
		return `the declaration must be like <?xml version="1.0"?>`
	}
	encoding := strings.ToUpper(match[3])
	return when(encoding != "" && strings.Contains(encoding, "UTF-16") != inUTF16, "the file is not saved in the encoding that <?xml names")
}

func decodeCharset(name string, text io.Reader) (io.Reader, error) {
	// The BOM has told of UTF-16 already.
	if strings.HasPrefix(strings.ToUpper(name), "UTF") {
		return text, nil
	}
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil {
		return nil, fmt.Errorf("unknown encoding %q", name)
	}
	return charset.NewDecoder().Reader(text), nil
}
