package inventory

import (
	"fmt"
	"slices"
	"strings"
)

const maxKeyLength = 40 // how much of a wrong key is compared and shown

// unknownKey explains a key that cannot stand under prefix. known has the full names of those that can.
func unknownKey(prefix, key string, known []string) string {
	name := prefix + key
	switch {
	case slices.Contains(known, name):
		return fmt.Sprintf("%s: write it nested, as %s}", name, strings.Replace(name, ".", ": {", 1)+": …")
	case name == "groups" || name == "rollout" || name == "max_down" || name == "clients":
		return name + ": belongs at the top level"
	case name == "from" || name == "match":
		return name + `: belongs in an entry of hosts, as hosts: [{from: rm, match: "spot-*"}]`
	}
	key = key[:min(len(key), maxKeyLength)]
	return fmt.Sprintf("unknown key %q; the nearest valid key is %s", prefix+key, nearest(prefix, strings.ToLower(key), known))
}

// nearest compares the last part of each name, so that it also finds a key put in the wrong section.
// Such a key counts as one edit further off than its spelling makes it.
func nearest(prefix, key string, known []string) (best string) {
	least := 2 * maxKeyLength
	for _, name := range withSections(known) {
		split := strings.LastIndex(name, ".") + 1
		distance := 2 * editDistance(key, name[split:])
		if name[:split] != prefix {
			distance += 3
		}
		if best == "" || distance < least {
			best, least = name, distance
		}
	}
	return best
}

func withSections(keys []string) []string {
	names := slices.Clone(keys)
	for _, key := range keys {
		section, _, _ := strings.Cut(key, ".")
		names = append(names, section)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// editDistance is Levenshtein's, over bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
