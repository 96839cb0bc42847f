package node

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"nmroll/internal/sparkjar"
)

// Jar is one of Spark's shuffle jars on a node.
type Jar struct {
	Path, Real string
	Size       int64
	Modified   time.Time
	Link       bool
	// SHA256 is empty if the account cannot read it.
	SHA256 string
	// Release is its Spark version, and empty if the jar does not tell.
	Release string
}

// jarFacts are what only reading a whole jar tells. They hold for as long as its stamp does:
// the device, inode, size, mtime and ctime. No write leaves the last as it was.
type jarFacts struct {
	Shuffle         bool
	SHA256, Release string
	Read            time.Time
}

// stamps tells observe.sh which jars it need not read.
func (l *Look) stamps() string {
	if l == nil {
		return ""
	}
	return "|" + strings.Join(slices.Sorted(maps.Keys(l.known)), "|") + "|"
}

// Jars finds the shuffle jars in each classpath element.
func (h Host) Jars(ctx context.Context, as Account, elements []string) (map[string][]Jar, error) {
	found, err := h.observe(ctx, as, "jars", elements...)
	jars := map[string][]Jar{}
	for _, element := range elements {
		jars[element] = nil
		for fields := range slices.Chunk(terminated(found["jars "+element], "\x00"), 7) {
			if len(fields) < 7 {
				break
			}
			name, resolved, stamp, link := fields[0], fields[1], fields[2], fields[3]
			stat := strings.FieldsFunc(stamp, func(r rune) bool { return r == ' ' || r == '.' })
			if facts := h.look.factsOf(stamp, time.Unix(number(stat, 4), 0), fields[4:]); facts.Shuffle {
				jars[element] = append(jars[element], Jar{
					Path: name, Real: resolved, Link: link != "", Size: number(stat, 2), Modified: time.Unix(number(stat, 3), 0),
					SHA256: facts.SHA256, Release: facts.Release,
				})
			}
		}
	}
	return jars, err
}

// factsOf takes what observe.sh read: the kind of jar, its hash and its version's entry. It keeps that for the next look.
func (l *Look) factsOf(stamp string, changed time.Time, read []string) jarFacts {
	sum, _, _ := strings.Cut(read[1], " ")
	entry, _ := base64.StdEncoding.DecodeString(read[2])
	facts := jarFacts{Shuffle: read[0] == "shuffle", SHA256: sum, Release: sparkjar.ReleaseIn(entry), Read: time.Now().UTC()}
	if l == nil {
		return facts
	}
	if read[0] == "known" {
		facts = l.known[stamp]
	}
	const notFound = "grep 1"
	if whole := facts.SHA256 != "" && facts.Release != "" || read[0] == notFound || read[0] == "known"; whole && l.open && l.now.Sub(changed) >= sparkjar.StampSettles {
		if l.next.Jars == nil {
			l.next.Jars = map[string]jarFacts{}
		}
		l.next.Jars[stamp] = facts
	}
	return facts
}
