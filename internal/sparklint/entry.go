package sparklint

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"nmroll/internal/sparkconf"
)

// An entry is one setting of a file.
type entry struct {
	sparkconf.Entry
	file file
	// written is the entry as it stands in the file.
	written string
}

// An entryRule gives a hint, or "" if it has nothing to say.
type entryRule struct {
	check string
	note  bool
	hint  func(entry) string
}

// entryRules are tried in order, and only the first that has a hint is reported.
var entryRules = []entryRule{
	{"not_a_comment", true, func(e entry) string {
		return when(wouldBeComment().MatchString(e.written), "Spark ignores this line, with a warning; a comment starts with a plain #")
	}},
	{"bom", true, func(e entry) string {
		rest, found := strings.CutPrefix(e.Key, bom)
		return when(found && !sparkKey().MatchString(rest), "Spark takes the BOM for a key, and would lose a setting on this line; %s", dropBOM)
	}},
	{"bom", false, func(e entry) string {
		return when(strings.HasPrefix(e.Key, bom), "the BOM becomes part of the key, so Spark ignores this setting; %s", dropBOM)
	}},
	{"character", false, strangeCharacter},
	{"not_a_key", false, func(e entry) string {
		return when(!e.isSparks() && pasted().MatchString(e.written), "Spark ignores a line that does not start with the key; write it as `%s VALUE`", e.meantKey())
	}},
	{"not_a_key", false, func(e entry) string {
		return when(submitFlag().MatchString(e.Key), "Spark takes no flags of spark-submit from this file; write each as its spark. key, on a line of its own")
	}},
	{"misspelt_key", false, func(e entry) string {
		known := nearKey(e.Key)
		return when(known != "", "Spark has no such key, and ignores it; write %s", known)
	}},
	{"not_a_key", false, func(e entry) string {
		return when(hadoopKey().MatchString(e.Key), "Spark drops a key that does not start with spark.; write spark.hadoop.%s", e.meantKey())
	}},
	{"not_a_key", false, func(e entry) string {
		return when(jvmFlag().MatchString(e.Key), `Spark ignores this line; to continue the one above, make \ its very last character`)
	}},
	{"not_a_key", true, func(e entry) string {
		return when(!e.isSparks(), "Spark drops a line that does not start with spark.; remove it, or start it with #")
	}},
	{"no_such_key", false, func(e entry) string { return myth(e.Key) }},
	{"duplicate_key", false, func(e entry) string {
		return when(e.isOverridden() && e.Value != e.file.Values[e.Key], "line %d gives another value, which Spark takes in silence; keep one of them", e.file.lines[e.Key])
	}},
	{"duplicate_key", true, func(e entry) string {
		return when(e.isOverridden(), "line %d says the same, and would override an edit here; keep one of them", e.file.lines[e.Key])
	}},
	{"newer_key", false, func(e entry) string {
		return when(!e.file.Reads(e.Key) && !strings.EqualFold(e.Value, "false"),
			"Spark reads this key only from %s, so this release ignores it; remove it, or give your --spark-version", sparkconf.Since(e.Key))
	}},
	{"backslash", false, func(e entry) string {
		next := swallowed().FindStringSubmatch(e.written)
		return when(next != nil && isKnown(next[1]), `the \ at the end of a line makes the next setting part of this value; remove it`)
	}},
	{"backslash", false, func(e entry) string {
		return when(lostBackslash().MatchString(strings.ReplaceAll(e.written, `\\`, "/")), `Spark takes a \ here for an escape, and drops it; write \\, or use / in paths`)
	}},
	{"inline_comment", false, func(e entry) string {
		return when(inlineComment().MatchString(e.Value), "Spark takes the comment for part of the value; move it to a line of its own")
	}},
	{"quotes", false, func(e entry) string {
		// The launcher unquotes JVM options, so that only several in one pair of quotes go wrong.
		harmless := e.Key == "spark.app.name" || strings.HasSuffix(e.Key, "JavaOptions") && !strings.Contains(e.Value, " -")
		return when(isKnown(e.Key) && !harmless && quoted().MatchString(e.Value), "Spark takes the quotes for part of the value; remove them")
	}},
	{"bad_value", false, badValue},
	{"encoding", false, func(e entry) string {
		return when(!utf8.ValidString(e.written), "this value is not in UTF-8, so Spark garbles it; save the file as UTF-8 without a BOM")
	}},
}

const (
	bom     = "\ufeff"
	dropBOM = "save the file as UTF-8 without a BOM"
)

var (
	sparkKey       = pattern(`(?i)spark\.[\w.-]*\w`)
	dottedKey      = pattern(`^[A-Za-z]\w*(\.[\w-]+)+`)
	wouldBeComment = pattern(`^(?://|;|＃|--\s|[\p{Z}\x{200b}]+(?:#|$))`)
	// pasted is a key with what came before it in a command, a script or a list.
	pasted        = pattern(`(?i)^(?:--conf|-c|-D|export|set|spark\.conf\.set)?\W*spark\.\w`)
	hadoopKey     = pattern(`^(?:fs|dfs|yarn|hive|hadoop|mapreduce|mapred|javax\.jdo)\.`)
	submitFlag    = pattern(`^--[a-z]|spark\d?-(?:submit|shell|sql)$`)
	jvmFlag       = pattern(`^-[A-Za-z]`)
	swallowed     = pattern(`\\[\r\n]+\s*(spark\.[\w.-]+)[ \t=:]`)
	lostBackslash = pattern(`\b[A-Za-z]:\\\w|\\[^\sfnrtu:=#!]|\\[ \t]+$`)
	inlineComment = pattern(`(?:^|\s)#\s|\s#\D`)
	quoted        = pattern(`^(?:"[^"]*"|'[^']*'|“[^”]*”)$`)
)

func (r *Report) checkEntry(e entry) {
	for _, rule := range entryRules {
		if hint := rule.hint(e); hint != "" {
			r.add(rule.note, Finding{rule.check, e.meantKey(), e.Line, hint})
			return
		}
	}
}

func (e entry) isSparks() bool { return strings.HasPrefix(e.Key, "spark.") }

func (e entry) isOverridden() bool { return e.file.lines[e.Key] != e.Line }

// meantKey is the key that the writer had in mind. It leaves out a value that has run into the key,
// and a word alone on its line, which may be a secret that an editor has wrapped.
func (e entry) meantKey() string {
	if key := dottedKey().FindString(e.Key); key != "" && strings.Trim(e.Value, "=") != "" {
		return key
	}
	return sparkKey().FindString(e.written)
}

// strangeCharacter finds what an input method or a web page leaves in or around a key.
func strangeCharacter(e entry) string {
	if !strings.Contains(e.Key, "spark") {
		return ""
	}
	for _, c := range e.Key {
		switch {
		case c == '＝' || c == '：':
			return when(true, "a full-width %c separates nothing, so Spark ignores this setting; write a plain = or a space", c)
		case c > unicode.MaxASCII && (!unicode.IsLetter(c) || !isFreeForm(e.Key)):
			return when(true, "%U becomes part of the key, so Spark ignores this setting; type the line again in plain ASCII", c)
		}
	}
	return when(strings.HasPrefix(e.Value, "＝"), "Spark takes the full-width ＝ for part of the value; remove it")
}
