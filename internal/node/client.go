package node

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"nmroll/internal/remote"
)

//go:embed client.sh
var clientScript string

// maxClientFile leaves room in the 128 KiB that Linux gives one variable, in which the new bytes travel.
const maxClientFile = 100 << 10

// ErrTooLarge says that a client's file is over maxClientFile.
var ErrTooLarge = errors.New("it has over 100 KiB, the limit for a client's file")

// ClientFile is a file on a host that need not run a NodeManager, as one account sees it.
type ClientFile struct {
	File
	Reader Account
	// Folder holds Real. Way is every folder and link that leads there, and ends with Folder if that exists.
	Folder Stat
	Way    []Stat
	// Entered and Writable are what the reader may do in Folder.
	Entered, Writable bool
}

// ClientFile reads the file with the connection's own privilege.
func (h Host) ClientFile(ctx context.Context, name string) (ClientFile, error) {
	mark := rand.Text()
	output, err := h.Conn.Run(ctx, remote.Script{Text: clientScript, Args: []string{"look", name, mark, strconv.Itoa(maxClientFile + 1)}, Sudo: h.Sudo})
	if err != nil {
		return ClientFile{}, err
	}
	found := parseSections(string(output), mark)
	ids := strings.Fields(found["account"])
	file := ClientFile{
		Reader: Account{UID: int(number(ids, 0)), GID: int(number(ids, 1))},
		Way:    parseStats(found["way"]), Entered: found.has("entered"), Writable: found.has("writable"),
	}
	for i := 1; i < len(ids); i++ {
		file.Reader.Groups = append(file.Reader.Groups, int(number(ids, i)))
	}
	// No link is left in it, so .. can be taken out by the text alone.
	file.Real = path.Clean(found["real"])
	for _, step := range file.Way {
		switch path.Clean(step.Path) {
		case file.Real:
			file.Stat = step
		case path.Dir(file.Real):
			file.Folder = step
		}
	}
	file.Way = slices.DeleteFunc(file.Way, func(step Stat) bool { return step == file.Stat })
	if data, read := found["data"]; read {
		file.Data = append([]byte{}, data...)
	}
	if len(file.Data) > maxClientFile {
		return file, ErrTooLarge
	}
	return file, nil
}

// ReplaceClientFile makes the change as the account. It keeps any old file as backup, and then returns that name.
// After a remote.ExitError, the file is as it was.
func (h Host) ReplaceClientFile(ctx context.Context, as Account, change Change, backup string) (string, error) {
	script := h.scriptAs(as, clientScript, []string{"replace", change.Path, change.From, change.To, backup})
	script.Env, script.Sudo = []string{"TEXT=" + string(change.After)}, h.Sudo
	kept, err := h.Conn.Run(ctx, script)
	return string(kept), err
}

// LocalEdit describes a change to a file on this machine. before is nil where there was none.
func LocalEdit(name string, before, after []byte) Change {
	change := Change{Path: name, From: Absent, To: digest(after), Before: before, After: after}
	if before != nil {
		change.From = digest(before)
	}
	return change
}
