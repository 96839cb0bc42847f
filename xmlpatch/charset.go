package xmlpatch

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	declaredEncoding = regexp.MustCompile(`^<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)`)
	declarationStart = regexp.MustCompile(`^<\?(?i:xml)[^\w.:-]`)
	xmlDeclaration   = regexp.MustCompile(`^<\?xml` + pseudo("version", `1\.[01]`) + pseudo("encoding", `[\w.:-]+`) + `?` + pseudo("standalone", "yes|no") + `?\s*\?>`)

	wideName     = regexp.MustCompile(`(?i)^UTF-(16|32)`)
	javaSpelling = strings.NewReplacer("ms950", "big5", "ms949", "euc-kr", "euc-cn", "gb2312", "euc_cn", "gb2312", "_", "-")
	// The streaming parser takes "cp" for "IBM", and Java has no IBM code pages of these numbers. Newer ones have 1252.
	notIBM = regexp.MustCompile(`(?i)^cp(936|125[^2])$`)
)

func pseudo(name, value string) string {
	return `(?:\s+` + name + `\s*=\s*(?:"(?:` + value + `)"|'(?:` + value + `)'))`
}

// source is a file's bytes together with the text that they spell.
type source struct {
	data    []byte
	bom     int
	charset encoding.Encoding
	wide    string // UTF-16, UTF-32 or empty
	text    string
}

// Text decodes a document to UTF-8, by its byte order mark or its declaration.
// The mark is left out. The document need not be well formed.
func Text(data []byte) (string, error) {
	src, err := decode(data)
	return src.text, err
}

func decode(data []byte) (source, error) {
	src, err := sniff(data)
	if err != nil {
		return source{}, err
	}
	if src.charset == unicode.UTF8 && utf8.Valid(data) {
		src.text = string(data[src.bom:])
		return src, nil
	}
	text, err := src.charset.NewDecoder().Bytes(data[src.bom:])
	if err != nil {
		return source{}, fmt.Errorf("decode as %v: %w", src.charset, err)
	}
	if src.charset == unicode.UTF8 {
		line := lineAt(string(text), bytes.IndexRune(text, utf8.RuneError))
		return source{}, &Error{line, `the text is not UTF-8; save it as UTF-8, or declare its encoding, as in <?xml version="1.0" encoding="GBK"?>`}
	}
	src.text = string(text)
	return src, nil
}

// A wideForm is told by a file's first bytes: its mark, or else "<?".
type wideForm struct {
	family  string
	charset encoding.Encoding
}

func wideForms() []wideForm {
	return []wideForm{
		{"UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}, {"UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, {"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	}
}

// sniff returns all of the source but its text.
func sniff(data []byte) (src source, err error) {
	for _, form := range wideForms() {
		mark, _ := form.charset.NewEncoder().Bytes([]byte("\ufeff")) // Unicode can spell both
		opening, _ := form.charset.NewEncoder().Bytes([]byte("<?"))
		if body := bytes.TrimPrefix(data, mark); len(body) < len(data) || bytes.HasPrefix(data, opening) {
			return source{data: data, bom: len(data) - len(body), charset: form.charset, wide: form.family}, nil
		}
	}
	body := bytes.TrimPrefix(data, []byte("\ufeff"))
	name := "UTF-8"
	if match := declaredEncoding.FindSubmatch(body); match != nil {
		name = string(match[1])
	}
	charset, err := charsetNamed(name)
	return source{data: data, bom: len(data) - len(body), charset: charset}, err
}

func charsetNamed(name string) (encoding.Encoding, error) {
	if wideFamily(name) != "" {
		return nil, misdeclared(name)
	}
	// Java also takes names that only the web's list has, such as utf8 and gb2312, and spellings of its own.
	for _, spelling := range []string{name, javaSpelling.Replace(strings.ToLower(name))} {
		if charset, _ := ianaindex.IANA.Encoding(spelling); charset != nil {
			return charset, nil
		}
		if charset, _ := htmlindex.Get(spelling); charset != nil {
			return charset, nil
		}
	}
	return nil, unknownEncoding(name)
}

func unknownEncoding(name string) error {
	return &Error{1, fmt.Sprintf("unknown encoding %q; save the file as UTF-8 and declare that", name)}
}

func wideFamily(name string) string { return strings.ToUpper(wideName.FindString(name)) }

func misdeclared(name string) error {
	return &Error{1, fmt.Sprintf("the declaration says %q but the file is not saved that way; save it as UTF-8 and declare that", name)}
}

// checkDeclaration refuses a malformed one, and the mismatches that Hadoop's parser does not pass over.
func (s source) checkDeclaration(parser Parser) error {
	if declarationStart.MatchString(s.text) && !xmlDeclaration.MatchString(s.text) {
		return &Error{1, `the XML declaration is malformed; write <?xml version="1.0"?>, with plain quotes`}
	}
	match := declaredEncoding.FindStringSubmatch(s.text)
	if match == nil {
		return nil
	}
	name := match[1]
	if s.wide != wideFamily(name) || strings.HasSuffix(strings.ToUpper(name), "ASCII") && strings.ContainsRune(s.text, utf8.RuneError) {
		return misdeclared(name)
	}
	if !parser.DOM && notIBM.MatchString(name) || parser.DOM && strings.EqualFold(name, "UTF_8") {
		return unknownEncoding(name)
	}
	return nil
}

// encode writes a legacy charset's new text in ASCII, with references, since Java's table for it may differ from ours.
func (s source) encode(text string) (string, error) {
	if s.wide != "" || s.charset == unicode.UTF8 {
		return s.charset.NewEncoder().String(text)
	}
	var ascii strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf {
			ascii.WriteRune(r)
		} else {
			fmt.Fprintf(&ascii, "&#%d;", r)
		}
	}
	return ascii.String(), nil
}

// splice replaces text[from:to].
type splice struct {
	from, to int
	text     string
}

// rewrite applies splices, which are in order. Only new text is encoded, so
// even bytes that the charset cannot decode stay as they are.
func (s source) rewrite(splices []splice) ([]byte, error) {
	out, rest, at := bytes.Clone(s.data[:s.bom]), s.data[s.bom:], 0
	decoder := s.charset.NewDecoder()
	advance := func(to int) []byte {
		// The decoder stops when the buffer is full, which tells how many bytes spell that much text.
		_, n, _ := decoder.Transform(make([]byte, to-at), rest, true)
		passed := rest[:n]
		rest, at = rest[n:], to
		return passed
	}
	for _, next := range splices {
		if next.from < at {
			continue // it lies within an element that is gone
		}
		added, err := s.encode(next.text)
		if err != nil {
			return nil, fmt.Errorf("encode as %v: %w", s.charset, err)
		}
		out = append(append(out, advance(next.from)...), added...)
		advance(next.to)
	}
	return append(out, rest...), nil
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
