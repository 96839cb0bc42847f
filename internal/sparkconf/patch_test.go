package sparkconf

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPatch(t *testing.T) {
	const added = heading + "\nspark.a new\n"
	for before, want := range map[string]string{
		"":                                   added,
		"spark.a new":                        "spark.a new",
		"  spark.a\t=  old  \r\n# 注释\r\n":    "  spark.a\t=  new  \r\n# 注释\r\n",
		"spark.a:1\nspark.b 2\nspark.a=3":    "spark.a:new\nspark.b 2\nspark.a=new",
		"spark.a true # why\n":               "spark.a new\n",
		"spark.a x,\\\n  y\nspark.b 2\n":     "spark.a new\nspark.b 2\n",
		"spark.a\nspark.a=\nspark.a\\":       "spark.a new\nspark.a=new\nspark.a new",
		"spark.b 2":                          "spark.b 2\n\n" + added,
		"spark.b 2\\":                        "spark.b 2\\\n\n" + added,
		"spark.b \\\nspark.a 1\n":            "spark.b \\\nspark.a 1\n\n" + added,
		"#spark.a 1\n\xd6\xd0\n":             "#spark.a 1\n\xd6\xd0\n\n" + added,
		"\ufeffspark.a 1\n":                  "\ufeffspark.a 1\n\n" + added,
		"spark.b 2\r\nspark.c 3":             "spark.b 2\r\nspark.c 3\r\n\r\n" + heading + "\r\nspark.a new\r\n",
		heading + "\nspark.b 2\n":            heading + "\nspark.b 2\n\nspark.a new\n",
		" spark.z 1,\\\r\n 2\r\nspark.a new": " # spark.z 1,\\\r\n#  2\r\nspark.a new",
	} {
		if got, err := Patch([]byte(before), []Assignment{{"spark.a", "new"}}, []string{"spark.z"}); err != nil || string(got) != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}

func TestPatchRefusesWhatSparkCannotRead(t *testing.T) {
	for before, want := range map[string]string{
		"\xff\xfes\x00p\x00":             "UTF-8",
		"\nspark.b C:\\users":            "line 2",
		strings.Repeat("#", MaxFileSize): "MiB",
	} {
		if _, err := Patch([]byte(before), []Assignment{{"spark.a", "1"}}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want an error with %q", before, err, want)
		}
	}
}

// Files are strung from pieces with no regard for syntax. Patch itself fails unless the values come out right.
func TestPatchOfAnyFile(t *testing.T) {
	pieces := []string{"spark.a", "spark.b", "spark.z", "spark.other", "\nspark.a", "\nspark.z", " ", "\t", "=", ":", "1", "中", "\xff", "#", "!", `\`, "\\\n", "\n", "\r\n", "\r", "\ufeff"}
	values := []string{"1", "a b", `C:\tmp\`, "=x", ":", "#", "a\nb", "中"}
	random := rand.New(rand.NewPCG(8, 8))
	for range 5000 {
		var before []byte
		for range random.IntN(25) {
			before = append(before, pieces[random.IntN(len(pieces))]...)
		}
		set, drop := []Assignment{{"spark.a", values[random.IntN(len(values))]}, {"spark.b", "2"}}, []string{"spark.z"}
		after, err := Patch(before, set, drop)
		if err != nil {
			t.Fatalf("%q with %q: %v", before, set, err)
		}
		if again, err := Patch(after, set, drop); err != nil || !bytes.Equal(again, after) {
			t.Fatalf("%q became %q, and then %q (%v)", before, after, again, err)
		}
		rest := after
		for _, kept := range outside(t, before, "spark.a", "spark.b", "spark.z") {
			var found bool
			if _, rest, found = bytes.Cut(rest, kept); !found {
				t.Fatalf("%q became %q, which lacks %q", before, after, kept)
			}
		}
	}
}

// outside is the bytes around the entries of those keys.
func outside(t *testing.T, data []byte, keys ...string) (parts [][]byte) {
	entries, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	var at int
	for _, entry := range entries {
		if slices.Contains(keys, entry.Key) {
			parts, at = append(parts, data[at:entry.Span.From]), entry.Span.To
		}
	}
	return append(parts, data[at:])
}
