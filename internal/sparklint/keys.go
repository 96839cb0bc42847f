package sparklint

import (
	_ "embed"
	"maps"
	"strings"
	"sync"

	"nmroll/internal/sparkconf"
)

// keyList is made by testdata/sparkkeys/list.sh.
//
//go:embed keys.txt
var keyList string

type keySet struct {
	// types has every key, with "" for one that takes any text.
	types map[string]string
	// spellings are in the list's order, so that of two near keys the same one is always offered.
	spellings []spelling
}

type spelling struct{ key, letters string }

var knownKeys = sync.OnceValue(func() keySet {
	set := keySet{types: map[string]string{}}
	for line := range strings.Lines(keyList) {
		name, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		key := "spark." + name
		set.types[key], set.spellings = kind, append(set.spellings, spelling{key, letters(key)})
	}
	maps.Copy(set.types, map[string]string{
		// Spark's registry, from which the list has its types, knows none for these.
		sparkconf.FetchRetries: "int", sparkconf.FetchRetryWait: "time", "spark.shuffle.io.connectionTimeout": "time",
		"spark.shuffle.io.numConnectionsPerPeer": "int", "spark.port.maxRetries": "int", "spark.rpc.askTimeout": "time",
		"spark.yarn.executor.memoryOverhead": "size", "spark.yarn.driver.memoryOverhead": "size",
	})
	return set
})

func isKnown(key string) bool {
	_, known := knownKeys().types[key]
	return known
}

// freeForm is a key whose end is the user's to choose, or another project's.
var freeForm = pattern(`^spark\.(?:hadoop|hive|executorEnv|yarn\.appMasterEnv|metrics\.conf|sql\.catalog|\w+\.resource|` +
	`kubernetes\.(?:[\w.]+\.)?(?:label|annotation|secrets|secretKeyRef|volumes|selector|driverEnv))\.`)

func isFreeForm(key string) bool { return freeForm().MatchString(key) }

// letters is a key without its case and punctuation.
func letters(key string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune("._-", c) {
			return -1
		}
		return c
	}, strings.ToLower(key))
}

// nearKey is the known key of which this one is a slip, or "".
func nearKey(key string) string {
	// A prefix, as in x.spark.master, is how some people switch a line off.
	if isKnown(key) || isFreeForm(key) || strings.Contains(key, ".spark.") {
		return ""
	}
	for _, whole := range []string{key + ".enabled", "spark." + key} {
		if isKnown(whole) && strings.Contains(key, ".") {
			return whole
		}
	}
	return nearest(key, knownKeys().spellings)
}

func nearest(key string, spellings []spelling) string {
	typed := letters(key)
	for slips := range 3 {
		for _, known := range spellings {
			if within(slips, typed, known.letters) && isLikely(slips, key, known.key) {
				return known.key
			}
		}
	}
	return ""
}

// isLikely weighs slips against a key of a vendor's or an application's own: spark.sso.enabled is no slip of spark.ssl.enabled.
func isLikely(slips int, key, known string) bool {
	const shortWord, longWord = 3, 12
	word := differingWord(key, known)
	switch slips {
	case 0:
		return true
	case 1:
		return word == "" || len(word) > shortWord || strings.Count(key, ".") > 2 || key == known+"s"
	}
	return len(word) >= longWord && strings.ReplaceAll(key, ".max", ".min") != strings.ReplaceAll(known, ".max", ".min")
}

// within reports whether so many letters added, dropped, changed or swapped make a into b. Another digit is no slip.
func within(slips int, a, b string) bool {
	if len(a) > len(b)+slips || len(b) > len(a)+slips {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" && b == "":
		return true
	case slips == 0 || startsWithDigit(a) || startsWithDigit(b):
		return false
	case a == "" || b == "":
		return true
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return within(slips-1, a[1:], b) || within(slips-1, a, b[1:]) || within(slips-1, a[1:], b[1:]) || swapped && within(slips-1, a[2:], b[2:])
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// differingWord is the known key's one part in which the two differ, or "" if there are more.
func differingWord(key, known string) (word string) {
	typed, right := strings.Split(key, "."), strings.Split(known, ".")
	for i := range right {
		if len(typed) != len(right) || typed[i] != right[i] && word != "" {
			return ""
		} else if typed[i] != right[i] {
			word = right[i]
		}
	}
	return word
}

// myths are keys that guides name and nothing reads, each with the real one. One that ends in a dot is a prefix.
var myths = map[string]string{
	"spark.databricks.delta.retry.":       "spark.databricks.delta.maxCommitAttempts",
	"spark.dynamicAllocation.idleTimeout": sparkconf.IdleTimeout,
	"spark.shuffle.tracking.enabled":      sparkconf.Tracking,
	"spark.num.executors":                 sparkconf.Instances,
	"spark.executor.num":                  sparkconf.Instances,
}

func myth(key string) string {
	for name, actual := range myths {
		if key == name || strings.HasSuffix(name, ".") && strings.HasPrefix(key, name) {
			return "there is no such setting, and Spark ignores it; the real one is " + actual
		}
	}
	return ""
}
