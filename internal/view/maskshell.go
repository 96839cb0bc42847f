package view

import (
	"regexp"
	"strings"
)

var (
	// assigns follows a name in NAME=x, NAME+=x, ${NAME:-x}, name = x and "name": "x".
	assigns = regexp.MustCompile(`^(?:\+?=|:[=-]|["']?[ \t]+==?[ \t]*|\\?["'][ \t]*:[ \t]*)`)
	// loneWord follows a name that starts a line, in "name x" and "name: x". With more words, the line is prose.
	loneWord = regexp.MustCompile(`^(:?)[ \t]+(?:["']|\S+[ \t]*(?:[\r\n]|\z))`)
	// secretOption takes its value as the next argument.
	secretOption = regexp.MustCompile(`(?i)^--?[\w.-]*(?:password|passwd|storepass|keypass|secret|token)$`)
	// quoteMarks are shell's and Java's, also as they are written within a string or in XML.
	quoteMarks = []string{`\"`, `&quot;`, `"`, `'`, "`"}
)

// assignedSecrets finds the values given to secret names in shell code, JVM flags, URLs and messages.
// It is no shell parser, because comments and quoted strings hold such assignments too.
func assignedSecrets(text string) (found []span) {
	line := lineScan{first: true}
	for at := 0; at < len(text); {
		end := at + nameLength(text[at:])
		if end == at {
			at += line.pass(text[at:])
			continue
		}
		if gap := separator(text[at:end], text[end:], line.first); gap > 0 && isSecret(text[at:end]) {
			line.passAll(text[end : end+gap])
			value := valueAt(text, span{at, end + gap}, line.quote)
			line.passAll(text[value.from:value.to])
			found, end = append(found, value), value.to
		}
		at, line.first = end, false
	}
	return found
}

// lineScan knows the quote that is open on a line, and whether the line's first name is still to come.
type lineScan struct {
	quote byte
	first bool
}

func (l *lineScan) passAll(text string) {
	for text != "" {
		text = text[l.pass(text):]
	}
}

func (l *lineScan) pass(text string) (length int) {
	switch c := text[0]; {
	case c == '\n':
		*l = lineScan{first: true}
	case c == '\\' && len(text) > 1 && strings.IndexByte(`"'\`, text[1]) >= 0 && l.quote != '\'':
		return 2
	case c == l.quote:
		l.quote = 0
	case l.quote == 0 && (c == '"' || c == '\'' || c == '`'):
		l.quote = c
	}
	return 1
}

func nameLength(text string) int {
	for i := range len(text) {
		if c := text[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && c != '_' && c != '.' && c != '-' {
			return i
		}
	}
	return len(text)
}

// separator is the length of what parts a name from its value, or zero if it is given none.
func separator(name, rest string, first bool) int {
	if !startsWithAny(rest, "+=:\"'\\ \t") {
		return 0
	}
	if found := assigns.FindString(rest); found != "" {
		return len(found)
	}
	value := strings.TrimLeft(strings.TrimPrefix(rest, ":"), " \t")
	if name[0] == '-' && !strings.HasPrefix(value, "-") && secretOption.MatchString(name) && startsWithAny(rest, " \t") {
		return len(rest) - len(value)
	}
	if first {
		if match := loneWord.FindStringSubmatch(rest); match != nil && (match[1] != "" || strings.Contains(name, ".")) {
			return len(rest) - len(value)
		}
	}
	return 0
}

// valueAt is the value after a name and its separator. outer is the quote that they stand in, if any.
func valueAt(text string, name span, outer byte) span {
	rest, before := text[name.to:], text[:name.from]
	if strings.HasSuffix(before, "${") {
		return span{name.to, name.to + lengthUntil(rest, "}\n")}
	}
	length := wordLength(rest, outer)
	// In "-Dpassword=two words", the quotes are the value's. In "-Dpassword=one -Dother", they are a list's.
	for outer != 0 && length > 0 && strings.HasSuffix(before, string(outer)) && startsWithAny(rest[length:], " ") {
		more := strings.TrimLeft(rest[length:], " ")
		word := wordLength(more, outer)
		if word == 0 || startsWithAny(more, `-$\`) {
			break
		}
		length = len(rest) - len(more) + word
	}
	return span{name.to, name.to + len(strings.TrimSuffix(rest[:length], ";"))}
}

// wordLength reads one shell word, which the end of an outer quote or of an XML element also ends.
func wordLength(text string, outer byte) (length int) {
	for length < len(text) {
		rest := text[length:]
		if startsWithAny(rest, " \t\r\n") || strings.HasPrefix(rest, "</") || strings.HasPrefix(rest, "]]>") ||
			outer != 0 && rest[0] == outer && endsWord(rest[1:]) {
			break
		}
		part := partLength(rest, length == 0 || text[:length] == "$", strings.HasSuffix(text[:length], "$"))
		if part == 0 {
			break
		}
		length += part
	}
	return length
}

// partLength is that of a quoted string, a bracket, an escape or a byte. It is zero at a quote that closes an earlier line's.
func partLength(text string, leading, afterDollar bool) int {
	for _, mark := range quoteMarks {
		if strings.HasPrefix(text, mark) {
			return quotedLength(text, mark, leading, mark == `"` || afterDollar)
		}
	}
	switch {
	case text[0] == '\\':
		return min(len(text), 2)
	case text[0] == '(' && (leading || afterDollar), text[0] == '{' && afterDollar:
		return bracketLength(text)
	}
	return 1
}

// quotedLength lets a string span lines only if it is the whole value. A stray quote hides the rest of its line.
func quotedLength(text, mark string, leading, escapes bool) int {
	end := closingQuote(text, mark, escapes)
	switch {
	case end > 0 && (!strings.Contains(text[:end], "\n") || leading && endsWord(text[end:])):
		return end
	case !leading && len(mark) == 1 && endsWord(text[1:]):
		return 0
	}
	return lengthUntil(text, "\n")
}

// closingQuote is where the string ends, or zero if it never does.
func closingQuote(text, mark string, escapes bool) int {
	for at := len(mark); at < len(text); at++ {
		if strings.HasPrefix(text[at:], mark) {
			return at + len(mark)
		}
		if escapes && text[at] == '\\' {
			at++
		}
	}
	return 0
}

func bracketLength(text string) int {
	var depth int
	for i := range len(text) {
		switch text[i] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		case '\n':
			return i
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}

func endsWord(rest string) bool {
	return rest == "" || startsWithAny(strings.TrimPrefix(rest, "/"), " \t\r\n;,)>")
}

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}

func lengthUntil(text, chars string) int {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return i
	}
	return len(text)
}
