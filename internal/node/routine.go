package node

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"nmroll/internal/sparkjar"
)

// Routine is what one look at a node asked, so that the next can ask it all at once.
// It holds no answers but the hashes of jars, so a stale one costs only time.
type Routine struct {
	Calls []call
	// Jars are by their stamps.
	Jars map[string]jarFacts
}

// call is one verb of observe.sh. That of files has its paths apart, since they are asked for a few at a time.
type call struct {
	As           Account
	Verb         string
	Args         []string `json:",omitempty"`
	Read, Peeked []string `json:",omitempty"`
}

func (c call) words() []string {
	if c.Verb == "files" {
		return slices.Concat([]string{c.Verb, strconv.Itoa(maxFileSize), strconv.Itoa(len(c.Read))}, c.Read, c.Peeked)
	}
	return append([]string{c.Verb}, c.Args...)
}

func (c call) isLike(other call) bool {
	return c.Verb == other.Verb && slices.Equal(c.Args, other.Args) && slices.Equal(Access{Root: true}.become(c.As), Access{Root: true}.become(other.As))
}

// Look follows a routine, and notes the next one. An answer that came ahead is used once, so that asking again is asking anew;
// but those on files serve the whole look.
type Look struct {
	known map[string]jarFacts
	next  Routine
	// ahead were got with that access.
	ahead  []answer
	access Access
	open   bool
	// now is by the node's clock.
	now time.Time
}

type answer struct {
	call
	found sections
}

// Begin starts a look with all of the routine's calls in one script. Whatever that does not bring is asked for later.
func (h *Host) Begin(ctx context.Context, routine Routine) error {
	maps.DeleteFunc(routine.Jars, func(_ string, facts jarFacts) bool { return time.Since(facts.Read).Abs() > sparkjar.FactsLast })
	h.look = &Look{known: routine.Jars, open: true, access: h.Access}
	if len(routine.Calls) == 0 {
		return nil
	}
	found, err := h.several(ctx, routine.Calls)
	for i := range found {
		h.look.ahead = append(h.look.ahead, answer{routine.Calls[i], found[i]})
	}
	return err
}

// Foreseen is the machine as it came ahead, if it did.
func (h Host) Foreseen() (Machine, bool) {
	if len(h.look.ahead) == 0 || h.look.ahead[0].Verb != "machine" {
		return Machine{}, false
	}
	return parseMachine(h.look.ahead[0].found), true
}

// End returns the routine for the next look.
func (h Host) End() Routine {
	h.look.open, h.look.ahead = false, nil
	// The records may be another account's. Coming last, they leave the rest to share a shell.
	if at := slices.IndexFunc(h.look.next.Calls, func(c call) bool { return c.Verb == "records" }); at >= 0 {
		records := h.look.next.Calls[at]
		h.look.next.Calls = append(slices.Delete(h.look.next.Calls, at, at+1), records)
	}
	return h.look.next
}

// note adds a call to the next routine.
func (l *Look) note(c call) {
	if l == nil || !l.open {
		return
	}
	if at := slices.IndexFunc(l.next.Calls, c.isLike); at < 0 {
		c.Read, c.Peeked = union(c.Read, nil), union(c.Peeked, nil)
		l.next.Calls = append(l.next.Calls, c)
	} else if merged := &l.next.Calls[at]; c.Verb == "files" {
		merged.Read, merged.Peeked = union(merged.Read, c.Read), union(merged.Peeked, c.Peeked)
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// take returns the answer that came ahead, with the call that it answers. That of files may cover more paths.
func (l *Look) take(c call, access Access) (answer, bool) {
	if l == nil || access != l.access {
		return answer{}, false
	}
	at := slices.IndexFunc(l.ahead, func(a answer) bool { return c.isLike(a.call) && covers(a.Read, c.Read) && covers(a.Peeked, c.Peeked) })
	if at < 0 {
		return answer{}, false
	}
	taken := l.ahead[at]
	if c.Verb != "files" {
		l.ahead = slices.Delete(l.ahead, at, at+1)
	}
	return taken, true
}

func covers(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool {
		_, found := slices.BinarySearch(all, name)
		return !found
	})
}
