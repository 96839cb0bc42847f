package sparkconf

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	type seen struct {
		Key, Value   string
		Line         int
		Whole, Given string
	}
	for text, want := range map[string][]seen{
		"# a\\\n  a = = b  \r\n\r!c\nd":  {{"a", "= b", 2, "a = = b  ", "= b"}, {"d", "", 5, "d", ""}},
		"a x,\\\r\n   #y\nb:1":           {{"a", "x,#y", 1, "a x,\\\r\n   #y", "x,\\\r\n   #y"}, {"b", "1", 3, "b:1", "1"}},
		"a 1\\\n\nb 2\\":                 {{"a", "1", 1, "a 1\\\n", "1"}, {"b", "2", 3, "b 2\\", "2"}},
		`a\ b C:\tmp\\\ud83d\ude00\  `:   {{"a b", "C:\tmp\\😀", 1, `a\ b C:\tmp\\\ud83d\ude00\  `, `C:\tmp\\\ud83d\ude00\ `}},
		"\ufeffa＝1\n\\\n# c\nb\t1 # c\n": {{"\ufeffa＝1", "", 1, "\ufeffa＝1", ""}, {"b", "1 # c", 4, "b\t1 # c", "1 # c"}},
	} {
		entries, err := Parse([]byte(text))
		var got []seen
		for _, e := range entries {
			got = append(got, seen{e.Key, e.Value, e.Line, text[e.Span.From:e.Span.To], text[e.ValueSpan.From:e.ValueSpan.To]})
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	if _, err := Parse([]byte("a 1\nb C:\\users")); !errors.Is(err, EscapeError{2}) {
		t.Errorf("a bad escape gave %v", err)
	}
	if _, err := Parse(make([]byte, MaxFileSize+1)); err == nil {
		t.Error("a huge file was read")
	}
}
