// Package shellword writes text so that a POSIX shell reads it as text.
package shellword

import (
	"regexp"
	"strings"
)

var plain = regexp.MustCompile(`^[\w./-]+$`)

// Join quotes the words that need it. mvdan.cc/sh's Quote refuses tabs and newlines for POSIX shells.
func Join(words ...string) string { return string(Append(nil, words...)) }

// Append adds what Join gives to the text.
func Append(text []byte, words ...string) []byte {
	for i, word := range words {
		if i > 0 {
			text = append(text, ' ')
		}
		if plain.MatchString(word) {
			text = append(text, word...)
			continue
		}
		opening := "'"
		for part := range strings.SplitSeq(word, "'") {
			text, opening = append(append(text, opening...), part...), `'\''`
		}
		text = append(text, '\'')
	}
	return text
}
