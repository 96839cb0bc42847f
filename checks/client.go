package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	"nmroll/internal/node"
	"nmroll/internal/remote"
	"nmroll/internal/sparkconf"
	"nmroll/internal/sparkjar"
	"nmroll/inventory"
)

const hintPush = "`nmroll spark conf --push` mends this"

// Serving finds a service that the running NodeManager has, and that answers on its port.
func (o *Observation) Serving(service string) (node.Shuffle, bool) {
	if !o.Running() {
		return node.Shuffle{}, false
	}
	return shuffleNamed(o.serving(), service)
}

// ReadClient reads a client's file, which may be missing. It turns to sudo only if the login cannot read it or, with toWrite, replace it.
// The error is a Finding unless the session failed.
func (s *Session) ReadClient(ctx context.Context, conf string, toWrite bool) (node.ClientFile, error) {
	file, err := s.ClientFile(ctx, conf)
	if _, failed := errors.AsType[*remote.ExitError](err); failed || errors.Is(err, node.ErrTooLarge) {
		return file, BadConf(err)
	} else if err != nil {
		return file, err
	}
	s.Root = file.Reader.UID == 0
	fault := accessFault(file, toWrite)
	switch {
	case file.Exists() && !file.IsRegular():
		return file, Finding{"conf", "a plain file", "another kind at " + file.Real, "in `clients`, give `conf` the path of spark-defaults.conf itself"}
	case fault == nil:
		return file, nil
	case !s.maySudo():
		return file, *fault
	}
	s.Sudo = true
	if file, err = s.ReadClient(ctx, conf, toWrite); errors.Is(err, remote.ErrSudo) {
		fault.Got += "; " + err.Error()
		return file, *fault
	}
	return file, err
}

// BadConf is the finding on a client's file that cannot be used as it is.
func BadConf(err error) Finding {
	return Finding{"conf", "a file that nmroll can read and patch", err.Error(), ""}
}

func accessFault(file node.ClientFile, toWrite bool) *Finding {
	const hint = "give the client an `ssh.user` who can, or " + hintRoot
	me, folder := file.Reader, path.Dir(file.Real)
	keepsOwner := !file.Exists() || me.UID == 0 || file.UID == me.UID && slices.Contains(me.Groups, file.GID)
	switch {
	case !file.Entered || !file.Folder.IsDir():
		return &Finding{"conf", "the folder " + folder, fmt.Sprintf("none that uid %d can enter", me.UID), "correct `conf` in `clients`, or install Spark there"}
	case file.Exists() && file.Data == nil:
		return &Finding{"access", "to read " + file.Real, fmt.Sprintf("that uid %d cannot", me.UID), hint}
	case toWrite && (!file.Writable || !keepsOwner):
		return &Finding{"access", "to replace " + file.Real + ", and keep its owner", fmt.Sprintf("that uid %d cannot", me.UID), hint}
	}
	return nil
}

// ClientWriter is whom root acts as: the owner of the file and its folder, or itself where they differ.
// The error is a Finding where somebody else could lead that account to another file.
func ClientWriter(file node.ClientFile) (node.Account, error) {
	if file.Reader.UID != 0 {
		return file.Reader, nil
	}
	var writer node.Account
	if !file.Exists() {
		writer = node.Account{UID: file.Folder.UID, GID: file.Folder.GID}
	} else if file.UID == file.Folder.UID {
		writer = node.Account{UID: file.UID, GID: file.GID}
	}
	for _, step := range file.Way {
		judged := step
		switch {
		case step == file.Folder:
			judged.Mode &^= 0o1000 // the sticky bit does not keep a file's owner from swapping it
		case !step.IsDir():
			judged.Mode = 0 // a link's says nothing
		}
		if othersCanChange(judged, writer) {
			return writer, Finding{
				"trust", fmt.Sprintf("a way to %s that only uid %d can change", file.Real, writer.UID),
				fmt.Sprintf("%s, owned by %d:%d with mode %o", step.Path, step.UID, step.GID, step.Mode&0o7777),
				"give the file and its folders one owner, and `chmod go-w` them; or make the file's owner the client's `ssh.user`",
			}
		}
	}
	return writer, nil
}

// An Ask is the shuffle service that a client's file asks for.
type Ask struct {
	// On is false for a file that leaves it to each job to turn the service on.
	On      bool
	Service string
	Port    int
	conf    sparkconf.Conf
}

// AskOf is zero for a file that turns the service off, or says nothing of it.
func AskOf(data []byte) (Ask, error) {
	entries, err := sparkconf.Parse(data)
	if err != nil {
		return Ask{}, BadConf(err)
	}
	conf := sparkconf.New(entries, "")
	// On YARN, Spark falls back on Hadoop's configuration for the port.
	if port, given := conf.Values["spark.hadoop."+sparkconf.ServicePort]; given && !conf.IsSet(sparkconf.ServicePort) {
		conf.Values[sparkconf.ServicePort] = port
	}
	ask := Ask{On: conf.Bool(sparkconf.Service), Service: conf.Get(sparkconf.ServiceName), conf: conf}
	if !ask.On && (conf.IsSet(sparkconf.Service) || !conf.IsSet(sparkconf.ServiceName) && !conf.IsSet(sparkconf.ServicePort)) {
		return Ask{}, nil
	}
	port, _ := sparkconf.ParseInt(conf.Get(sparkconf.ServicePort), 32) // 0 is no service's
	ask.Port = int(port)
	return ask, nil
}

// NewAsk is what a patch makes that release of Spark ask for. It is zero if the file asked for the same before.
func NewAsk(before, after []byte, release string) Ask {
	old, _ := AskOf(before) // the patch has parsed both
	ask, _ := AskOf(after)
	if !ask.On || old.On && old.Service == ask.Service && old.Port == ask.Port {
		return Ask{}
	}
	ask.conf.Release = release
	return ask
}

// Misfits are the reasons why the file's jobs would fail with their service, as the nodes run it.
func (a Ask) Misfits(served []node.Shuffle) (misfits []Finding) {
	const oldProtocol = "spark.shuffle.useOldFetchProtocol"
	anywhere := func(is func(node.Shuffle) bool) bool {
		return slices.ContainsFunc(served, func(s node.Shuffle) bool { return s.Name == a.Service && is(s) })
	}
	if own := a.conf.Bool(authenticateKey); anywhere(func(s node.Shuffle) bool { return s.Authenticate != own }) {
		misfits = append(misfits, Finding{
			"authenticate", fmt.Sprintf("%s %t, as nodes have it for %s", authenticateKey, !own, a.Service), strconv.FormatBool(own),
			"no executor could register; give it one value in this file and on every node",
		})
	}
	if a.conf.AtLeast("3.0.0") && !a.conf.Bool(oldProtocol) && anywhere(func(s node.Shuffle) bool { return s.Release != "" && sparkjar.Older(s.Release, "3.0.0") }) {
		misfits = append(misfits, Finding{
			"protocol", "a Spark that can fetch from " + a.Service + ", which nodes have from Spark 2", "Spark " + a.conf.Release,
			"give the client's --spark-version, roll out a newer jar, or set " + oldProtocol + " true in this file",
		})
	}
	return misfits
}

// Against compares it with what the inventory wants of the fleet and of the client.
func (a Ask) Against(inv *inventory.Inventory, client inventory.Client) []Finding {
	if a.Service == "" {
		return nil
	}
	wanted := cmp.Or(client.Service, inv.DefaultService())
	port, err := inv.PortOf(a.Service)
	if _, wantedErr := inv.PortOf(wanted); wantedErr == nil && a.Service != wanted && (err != nil || client.Service != "") {
		return []Finding{{"service", sparkconf.ServiceName + " " + wanted, a.spelt(sparkconf.ServiceName), hintPush}}
	}
	switch {
	case err != nil:
		return []Finding{{"service", "one that the whole fleet has", fmt.Sprintf("%s, but %v", a.spelt(sparkconf.ServiceName), err), HintLeaveService}}
	case port != a.Port:
		return []Finding{{"port", fmt.Sprintf("%s %d for %s", sparkconf.ServicePort, port, a.Service), a.spelt(sparkconf.ServicePort), hintPush}}
	}
	return nil
}

// HintLeaveService says how clients do without the service.
const HintLeaveService = "`nmroll spark conf --push --via tracking` takes clients off the service"

func (a Ask) spelt(key string) string {
	if a.conf.IsSet(key) {
		return strconv.Quote(a.conf.Get(key))
	}
	return "Spark's default, " + a.conf.Get(key)
}
