package xmlpatch

import (
	"encoding/xml"
	"strings"
	"testing"
)

// FuzzFirstToken wants the tokens of encoding/xml, in any text that it reads to the end.
func FuzzFirstToken(f *testing.F) {
	f.Add(`<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "<b>"><!-- ' > -->]><a b='>"' c="/>"><!--><c>--><![CDATA[</a>]]]>x > y<d/><?p <e>?></a >`)
	f.Fuzz(func(t *testing.T, text string) {
		var want []string
		for decoder, at := xml.NewDecoder(strings.NewReader(text)), 0; at < len(text); {
			if _, err := decoder.RawToken(); err != nil {
				return
			}
			if end := int(decoder.InputOffset()); end > at { // <d/> has an end tag of no length
				want, at = append(want, text[at:end]), end
			}
		}
		for _, token := range want {
			if _, got := firstToken(text); got != token {
				t.Fatalf("firstToken(%q) = %q, want %q", text, got, token)
			}
			text = text[len(token):]
		}
	})
}
