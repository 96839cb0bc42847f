// Package node runs the two scripts that act on a NodeManager's host, and speaks their wire format.
// observe.sh reports and writes nothing; switch.sh stages, switches and puts back.
package node

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	_ "embed"
	"io"
	"slices"
	"strconv"
	"strings"

	"nmroll/internal/remote"
)

//go:embed observe.sh
var observeScript string

// Host is a node, over an open connection.
type Host struct {
	Conn *remote.Conn
	Access
	// look is nil until Begin.
	look *Look
}

// Access is the privilege that scripts have on a node.
type Access struct {
	Sudo bool
	Root bool
}

// Account is a user as the kernel knows it, so it needs no entry in /etc/passwd.
type Account struct {
	UID    int   `json:"uid"`
	GID    int   `json:"gid"`
	Groups []int `json:"groups"`
}

// become is the command prefix that drops root for the account; it is empty where there is nothing to drop.
func (a Access) become(account Account) []string {
	if !a.Root || account.UID == 0 {
		return nil
	}
	prefix := []string{"setpriv", "--reuid=" + strconv.Itoa(account.UID), "--regid=" + strconv.Itoa(account.GID)}
	if len(account.Groups) == 0 {
		return append(prefix, "--clear-groups")
	}
	groups := make([]string, len(account.Groups))
	for i, group := range account.Groups {
		groups[i] = strconv.Itoa(group)
	}
	return append(prefix, "--groups="+strings.Join(groups, ","))
}

// scriptAs has the script run as the account.
func (a Access) scriptAs(account Account, text string, args []string) remote.Script {
	if prefix := a.become(account); prefix != nil {
		return remote.Script{Text: execSetpriv, Args: slices.Concat(prefix, []string{"sh", "-c", text, "nmroll"}, args)}
	}
	return remote.Script{Text: text, Args: args}
}

// sections is the answer of observe.sh, by section name.
type sections map[string]string

// observe runs one verb of observe.sh as the account. The zero Account keeps the connection's own privilege.
func (h Host) observe(ctx context.Context, as Account, verb string, args ...string) (sections, error) {
	answered, err := h.ask(ctx, call{As: as, Verb: verb, Args: args})
	return answered.found, err
}

func (h Host) ask(ctx context.Context, c call) (answer, error) {
	h.look.note(c)
	if ahead, came := h.look.take(c, h.Access); came {
		return ahead, nil
	}
	// The mark is random so that no file on the node can pose as a section.
	mark := rand.Text()
	output, err := h.run(ctx, h.scriptAs(c.As, observeScript, append([]string{mark}, c.words()...)))
	if err != nil {
		return answer{}, err
	}
	return answer{c, parseSections(output, mark)}, nil
}

func (h Host) run(ctx context.Context, script remote.Script) (string, error) {
	script.Sudo, script.Env = h.Sudo, []string{"KNOWN_JARS=" + h.look.stamps()}
	output, err := h.Conn.Run(ctx, script)
	return string(output), err
}

func parseSections(output, mark string) sections {
	found := sections{}
	for _, section := range strings.Split(output, mark)[1:] {
		name, body, _ := strings.Cut(section, "\n")
		found[name] = strings.Clone(body) // so that what is kept of one does not hold all
	}
	return found
}

// several makes the calls in one script. Calls in a row that drop root for one account share a shell.
func (h Host) several(ctx context.Context, calls []call) ([]sections, error) {
	counted := func(words ...string) []string { return append([]string{strconv.Itoa(len(words))}, words...) }
	mark := rand.Text()
	args := []string{mark, "several"}
	if !h.Root {
		args = append(args, counted("unprivileged")...)
	}
	for from, to := 0, 0; from < len(calls); from = to {
		prefix := h.become(calls[from].As)
		var words []string
		for ; to < len(calls) && slices.Equal(h.become(calls[to].As), prefix); to++ {
			words = slices.Concat(words, counted(calls[to].words()...), counted("section", "end "+strconv.Itoa(to)))
		}
		if prefix != nil {
			words = counted(slices.Concat(prefix, []string{"sh", "-c", observeScript, "nmroll", mark, "in_turn"}, words)...)
		}
		args = append(args, words...)
	}
	packed, err := h.run(ctx, remote.Script{Text: observeScript, Args: args})
	output := unpack(packed)
	var all []sections
	for i := range calls {
		text, rest, ended := strings.Cut(output, mark+"end "+strconv.Itoa(i)+"\n")
		if !ended {
			break
		}
		all, output = append(all, parseSections(text, mark)), rest
	}
	return all, err
}

// unpack gives what it can. A call that it leaves out is made again by itself, which tells what is wrong.
func unpack(packed string) string {
	var output strings.Builder
	if reader, err := gzip.NewReader(strings.NewReader(packed)); err == nil {
		_, _ = io.CopyN(&output, reader, remote.MaxStdout)
	}
	return output.String()
}

func (s sections) has(name string) bool {
	_, found := s[name]
	return found
}

func (s sections) line(name string) string { return strings.TrimSuffix(s[name], "\n") }

// terminated splits text whose every item ends with the terminator.
func terminated(text, terminator string) []string {
	items := strings.Split(text, terminator)
	return items[:len(items)-1]
}

// labelled returns the words after the first label that opens a line, as in /proc/PID/status.
func labelled(text, label string) []string {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, label); found {
			return strings.Fields(rest)
		}
	}
	return nil
}

// number is the i-th word as a decimal number, and 0 if there is none.
func number(words []string, i int) int64 {
	if i >= len(words) {
		return 0
	}
	n, _ := strconv.ParseInt(words[i], 10, 64)
	return n
}
