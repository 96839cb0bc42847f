package view

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const masked = "***"

// The patterns for names are matched in lower case.
var (
	secretWord = regexp.MustCompile(`pass(?:word|wd|phrase)|secret|token|credential|a(?:ccess|ccount|pi).?key|` +
		`(?:[^y]pass|^pass|[._-]pwd|.key|[._-]auth|^sig|signature)[_\d]*$`)
	// aboutSecret ends a name whose value says where a secret is or how it is handled.
	aboutSecret = regexp.MustCompile(`[._-](?:files?|path|dir|location|provider|class|type|interval|lifetime|validity|timeout|ms|secs|count|bytes|attempts|index)$`)
	// sensitiveToHadoop is what the default of hadoop.security.sensitive-config-keys adds to secretWord.
	sensitiveToHadoop = regexp.MustCompile(`fs\.(?:azure\.account\.key|a(?:zure|dl)\.oauth2|gs\.(?:encryption|proxy|auth)|s3a\.encryption\.algorithm)|sensitive-config-keys`)

	// The first group of each of these is a secret.
	secretsInText = []*regexp.Regexp{
		// A password in a URL may hold a raw @ or /, but a port and a path are no password.
		regexp.MustCompile(`://[^\s/:@\[]*:([^\s/"<]+|(?:/|\d*[^\d\s/:@"<,])[^\s:@"<]*)@`),
		// Spark 3.5 logs an application's secret there.
		regexp.MustCompile(`Unable to parse application data for service: *([^\r\n]+)`),
		regexp.MustCompile(`Authorization: (?:Basic|Bearer|Negotiate) +([\w+/=.~-]+)`),
	}
)

// verdicts spare the patterns, since the nodes' files have the same names.
var verdicts sync.Map

func isSecret(name string) bool {
	verdict, known := verdicts.Load(name)
	if !known {
		verdict = soundsSecret(name)
		verdicts.Store(strings.Clone(name), verdict)
	}
	return verdict.(bool)
}

func soundsSecret(name string) bool {
	name = strings.ToLower(strings.TrimSpace(name))
	return secretWord.MatchString(strings.TrimLeft(strings.TrimPrefix(name, "-d"), "-")) && !aboutSecret.MatchString(name) ||
		sensitiveToHadoop.MatchString(name)
}

// span is text[from:to].
type span struct{ from, to int }

// mask hides secrets in XML, shell code and log lines. It keeps every line end.
func mask(text string) string { return hide(text, secrets(text)) }

func secrets(text string) []span {
	found := append(xmlSecrets(text), assignedSecrets(text)...)
	for _, pattern := range secretsInText {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, span{match[2], match[3]})
		}
	}
	return found
}

// property is a line of a Java properties file, commented out or not, with its continuations.
var property = regexp.MustCompile(`^[ \t#!]*([\w-]+\.[\w.-]+)[ \t]*[=: \t][ \t]*((?:[^\\\r\n]|\\\r?\n|\\.)*)`)

// propertySecrets are for a file such as spark-defaults.conf, where a value is the rest of its line.
func propertySecrets(text string) (found []span) {
	for at := 0; at < len(text); at += lengthUntil(text[at:], "\n") + 1 {
		// Few lines of other files start with a dotted name, and the pattern is slow to see that.
		if start := strings.TrimLeft(text[at:], " \t#!"); !strings.Contains(start[:nameLength(start)], ".") {
			continue
		}
		if match := property.FindStringSubmatchIndex(text[at:]); match != nil {
			if isSecret(text[at+match[2] : at+match[3]]) {
				found = append(found, span{at + match[4], at + match[5]})
			}
			at += match[1]
		}
	}
	return found
}

// hide masks the spans, which may overlap.
func hide(text string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to)) })
	var out strings.Builder
	var at int
	for _, next := range spans {
		if next.to <= at {
			continue
		}
		from := max(next.from, at)
		out.WriteString(text[at:from])
		out.WriteString(blot(text[from:next.to]))
		at = next.to
	}
	return out.String() + text[at:]
}

// blot keeps a value's layout, and a value that is only a switch.
func blot(value string) string {
	if slices.Contains([]string{"", "true", "false", "yes", "no"}, strings.ToLower(strings.Trim(value, `"'`))) {
		return value
	}
	var out strings.Builder
	for text := range strings.Lines(value) {
		if secret := strings.TrimSpace(text); secret != "" {
			text = strings.Replace(text, secret, masked, 1)
		}
		out.WriteString(text)
	}
	return out.String()
}
