package view

import (
	"html"
	"regexp"
	"strings"
)

var (
	// markup is the start of a comment or of CDATA, or one of the three tags that make a property.
	markup          = regexp.MustCompile(`<(?:(!--|!\[CDATA\[)|(/?)(?:[\w.-]+:)?(property|name|value)(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*(?:\s*(/?)>|\s))`)
	attribute       = regexp.MustCompile(`([\w:.-]+)\s*=\s*("[^"]*"|'[^']*')`)
	withoutSections = strings.NewReplacer("<!--", "    ", "<![CDATA[", "         ")
	// notInName is what a parser drops from a name's text.
	notInName   = regexp.MustCompile(`(?s)<!--.*?(?:-->|\z)|<!\[CDATA\[|\]\]>`)
	reference   = regexp.MustCompile(`&[\w.:-]+;`)
	declaration = regexp.MustCompile(`<!ENTITY\s+[\w.:-]+\s+("[^"]*"|'[^']*')`)
)

// xmlScan finds the values of secret-named properties. It is no XML parser, because it must
// also read comments, pieces of a document, and documents that are not well formed.
type xmlScan struct {
	text  string
	found []span

	// The property being read: a name may come after its value.
	open, secret bool
	values       []span
}

func xmlSecrets(text string) []span {
	found := scanXML(text)
	// A comment or CDATA within a value, closed or not, may hold whole properties. The blanks keep every offset.
	if flat := withoutSections.Replace(text); flat != text {
		found = append(found, scanXML(flat)...)
	}
	return found
}

func scanXML(text string) []span {
	scan := xmlScan{text: text}
	scan.read(span{0, len(text)}, false)
	scan.endProperty()
	return append(scan.found, scan.entities()...)
}

// tag is a match of markup. That of a comment or of CDATA reaches to its end.
type tag struct {
	span
	name           string
	closing, empty bool
	inner          span
}

// nextTag has no name if there is none. Comments do not nest, so within one, the start of another is text.
func (x *xmlScan) nextTag(within span, commented bool) tag {
	rest := x.text[within.from:within.to]
	// Nearly every tag is a bare one, and markup's cost grows with the text that follows.
	before, after, _ := strings.Cut(rest, "<")
	for _, name := range []string{"property", "name", "value"} {
		unslashed, closing := strings.CutPrefix(after, "/")
		if end, is := strings.CutPrefix(unslashed, name); is && strings.HasPrefix(end, ">") {
			return tag{span: span{within.from + len(before), within.to - len(end) + 1}, name: name, closing: closing}
		}
	}
	match := markup.FindStringSubmatchIndex(rest)
	if match == nil {
		return tag{span: span{within.to, within.to}}
	}
	t := tag{span: span{within.from + match[0], within.from + match[1]}}
	if match[2] < 0 {
		t.name, t.closing, t.empty = rest[match[6]:match[7]], match[5] > match[4], match[9] > match[8]
		return t
	}
	t.name = "!"
	end := "]]>"
	if rest[match[2]:match[3]] == "!--" {
		if end = "-->"; commented {
			return t
		}
	}
	inner, after, _ := strings.Cut(rest[match[1]:], end)
	t.inner, t.to = span{t.to, t.to + len(inner)}, within.to-len(after)
	return t
}

func (x *xmlScan) read(within span, commented bool) {
	for within.from < within.to {
		t := x.nextTag(within, commented)
		within.from = t.to
		switch {
		case t.name == "!" && !commented:
			x.read(t.inner, true)
		case t.name == "property":
			x.readPropertyTag(t, commented)
		case (t.name == "name" || t.name == "value") && !t.closing && !t.empty:
			content := x.content(within, commented)
			x.note(t.name, content)
			within.from = content.to
		}
	}
}

// readPropertyTag does not let a tag in a comment part a live property's name from its value.
func (x *xmlScan) readPropertyTag(t tag, commented bool) {
	if !commented || !x.open {
		x.endProperty()
		x.open = !commented && !t.closing && !t.empty
	}
	if !strings.Contains(x.text[t.from:t.to], "=") {
		return
	}
	for _, match := range attribute.FindAllStringSubmatchIndex(x.text[t.from:t.to], -1) {
		x.note(x.text[t.from+match[2]:t.from+match[3]], span{t.from + match[4] + 1, t.from + match[5] - 1})
	}
}

// content reaches to the next tag, whichever that is, so that a lost end tag uncovers nothing.
func (x *xmlScan) content(within span, commented bool) span {
	t := x.nextTag(within, commented)
	for t.name == "!" {
		t = x.nextTag(span{t.to, within.to}, commented)
	}
	return span{within.from, t.from}
}

// note takes a name that an entity spells for a secret one.
func (x *xmlScan) note(part string, content span) {
	switch part {
	case "name":
		name := x.text[content.from:content.to]
		if strings.ContainsAny(name, "<]") {
			name = notInName.ReplaceAllString(name, "")
		}
		x.secret = x.secret || isSecret(html.UnescapeString(name)) || usesEntity(name)
	case "value":
		x.values = append(x.values, content)
	}
}

func (x *xmlScan) endProperty() {
	if x.secret {
		x.found = append(x.found, x.values...)
	}
	x.secret, x.values = false, nil
}

func usesEntity(text string) bool {
	for _, name := range reference.FindAllString(text, -1) {
		if !strings.Contains("&amp;&lt;&gt;&quot;&apos;", name) {
			return true
		}
	}
	return false
}

// entities are all hidden once a secret uses one, since each may be built from others.
func (x *xmlScan) entities() (found []span) {
	for _, secret := range x.found {
		if usesEntity(x.text[secret.from:secret.to]) {
			for _, match := range declaration.FindAllStringSubmatchIndex(x.text, -1) {
				found = append(found, span{match[2] + 1, match[3] - 1})
			}
			break
		}
	}
	return found
}
