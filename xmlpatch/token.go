package xmlpatch

import (
	"encoding/xml"
	"strings"
)

type tokenKind int

const (
	characters tokenKind = iota
	startTag
	endTag
	comment
	instruction
	directive
)

// firstToken splits text that etree has read without error. To read it again with encoding/xml would cost as much as etree did.
func firstToken(text string) (kind tokenKind, written string) {
	enclosed := func(opening, closing string) string {
		_, after, _ := strings.Cut(text[len(opening):], closing)
		return text[:len(text)-len(after)]
	}
	switch {
	case !strings.HasPrefix(text, "<"):
		written, _, _ = strings.Cut(text, "<")
		return characters, written
	case strings.HasPrefix(text, "</"):
		return endTag, enclosed("</", ">")
	case strings.HasPrefix(text, "<!--"):
		return comment, enclosed("<!--", "-->")
	case strings.HasPrefix(text, "<![CDATA["):
		return characters, enclosed("<![CDATA[", "]]>")
	case strings.HasPrefix(text, "<?"):
		return instruction, enclosed("<?", "?>")
	case strings.HasPrefix(text, "<!"):
		decoder := xml.NewDecoder(strings.NewReader(text))
		_, _ = decoder.RawToken()
		return directive, text[:decoder.InputOffset()]
	}
	var quote byte
	for i := range len(text) {
		switch c := text[i]; {
		case quote == 0 && c == '>':
			return startTag, text[:i+1]
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == quote:
			quote = 0
		}
	}
	return startTag, text
}
