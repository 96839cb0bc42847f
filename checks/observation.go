package checks

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"

	"nmroll/internal/hadoop"
	"nmroll/internal/node"
	"nmroll/internal/yarnapi"
	"nmroll/inventory"
)

// nmroll's folder on a node has this name in the Hadoop home, unless root owns Hadoop's files.
const (
	storeName  = "nmroll"
	rootsStore = "/var/lib/" + storeName
)

// Observation is all that was seen of one node.
type Observation struct {
	Runtime
	Spec      inventory.Spec
	Access    node.Access
	Endpoints Endpoints
	History   node.History

	launch *node.Launch
	// unit is the one that runs the NodeManager, if any does.
	unit node.Unit
	// java is the JVM's major version, once Preflight has had cause to ask.
	java      int
	switching bool
	lastWords string
	// unreadable is why config or env is nil.
	unreadable error
	install    hadoop.Install
	config     *hadoop.Config
	env        *hadoop.Env
	files      map[string]node.File
	// consulted are the paths on which Hadoop's configuration depends.
	consulted map[string]bool
	// peeked are those that an env file only tests for. They are not read, as they may be huge or secret.
	peeked map[string]*node.File
	jars   map[string][]node.Jar
	// folders are those that recovery uses or could, and recoveryHolder is the other process that has its port.
	folders        map[string]folder
	recoveryHolder string
	// properties are the process's values for the inventory's properties, where yarn-site.xml is newer than it.
	properties map[string]string
	heapUse    yarnapi.HeapUse
}

// Locate finds the NodeManager, running or not, and reads its files and nmroll's records.
// The error is a Finding where the node was reached and the trouble lies with it. The observation is never nil.
func (s *Session) Locate(ctx context.Context) (*Observation, error) {
	return s.byRoutine(ctx, "locate", s.readNode)
}

func (s *Session) readNode(ctx context.Context) (*Observation, error) {
	o := &Observation{Spec: s.spec, files: map[string]node.File{}, peeked: map[string]*node.File{}, folders: map[string]folder{}}
	var err error
	if o.Machine, o.Process, err = s.locate(ctx); Stopped(err) {
		o.Process, err = s.imagine(ctx, o.Machine, err)
	}
	if o.Access = s.Access; err != nil {
		return o, err
	}
	if o.install, err = installOf(o.Process); err != nil {
		return o, err
	}
	o.install.Peek = o.peek
	if err := s.readConfiguration(ctx, o); err != nil {
		return o, err
	}
	if o.History, err = s.History(ctx, o.Store()); err != nil || len(o.History.Claims) == 0 {
		return o, err
	}
	_, o.switching, err = s.Standing(ctx, o.Store(), o.History, o.History.Latest())
	return o, err
}

// Observe is Locate, and then a look at the jars, the running JVM and the ResourceManager. vitals adds the use of its heap.
func (s *Session) Observe(ctx context.Context, vitals bool) (*Observation, error) {
	return s.byRoutine(ctx, "observe", func(ctx context.Context) (*Observation, error) { return s.observe(ctx, vitals) })
}

func (s *Session) observe(ctx context.Context, vitals bool) (*Observation, error) {
	o, err := s.readNode(ctx)
	switch {
	case err != nil:
		return o, err
	case o.switching:
		return o, Held(o.History)
	case o.unreadable != nil:
		return o, o.unreadable
	}
	o.Endpoints = o.endpoints()
	if o.unit, err = s.unitOf(ctx, o.Process, o.recordedUnit()); err != nil {
		return o, err
	}
	if o.jars, err = s.Jars(ctx, o.Process.Account, o.jarElements()); err != nil {
		return o, err
	}
	if err := s.examineRecovery(ctx, o); err != nil {
		return o, err
	}
	if !o.Running() {
		return o, s.examineStopped(ctx, o)
	}
	if vitals {
		var measuring sync.WaitGroup
		defer measuring.Wait()
		measuring.Go(func() { s.measureHeap(ctx, o) })
	}
	if err := s.question(ctx, &o.Runtime, o.Endpoints, o.shufflePorts()); err != nil {
		return o, err
	}
	return o, s.askProperties(ctx, o)
}

func (s *Session) askProperties(ctx context.Context, o *Observation) error {
	nm, err := s.nodeManager(o.Process, o.Endpoints)
	if err != nil || !o.olderThan(o.files[o.config.Site()].Modified) {
		return err
	}
	o.properties = map[string]string{}
	for _, want := range o.Spec.Shuffles {
		for key := range want.Properties {
			value, err := nm.Setting(ctx, key)
			if err != nil {
				return noAnswer(err)
			}
			// Hadoop shows a secret as <redacted>, or as stars.
			if value = strings.TrimSpace(value); value != "<redacted>" && !strings.HasPrefix(value, "***") {
				o.properties[key] = value
			}
		}
	}
	return nil
}

// Held is the finding that the run with the latest claim has the node.
func Held(history node.History) Finding {
	return Finding{"claim", "a node that no other run has", "it is held by " + history.Describe(history.Latest()), "wait for that run to end, then plan again"}
}

// Switching reports whether the latest claim's script still runs.
func (o *Observation) Switching() bool { return o.switching }

var nodeManagerJar = regexp.MustCompile(`/hadoop-yarn-server-nodemanager-(\d+\.\d+\.\d+)[^/]*\.jar`)

func installOf(p node.Process) (hadoop.Install, error) {
	for _, open := range p.Open {
		if match := nodeManagerJar.FindStringSubmatch(open); match != nil {
			release, err := version.NewVersion(match[1])
			return hadoop.Install{Version: release, Home: p.HadoopHome(), WorkDir: p.WorkDir, Classpath: p.Classpath(), Properties: p.Properties(), Env: p.Env}, err
		}
	}
	return hadoop.Install{}, Finding{
		"process", "a NodeManager that has loaded hadoop-yarn-server-nodemanager-VERSION.jar", describe([]node.Process{p}) + ", which has not",
		"if it is starting, try again; if it is not the NodeManager, set `node.user`",
	}
}

// Launch is how to start the NodeManager again.
func (o *Observation) Launch() node.Launch {
	if o.launch == nil {
		inherited := o.env.Inherited()
		o.launch = new(o.Process.Launch(o.install.Version.Segments()[0], inherited, o.install.WithoutHeap(inherited)))
		o.launch.Supervisor, o.launch.Seen = o.supervisor(), o.Machine.Now
		if flags := o.env.UntriedFlags(o.launch.NewEnv, o.Process.Flags()); flags != nil && o.Running() {
			o.launch.Trial = slices.Concat(o.Process.Args[:1], flags, []string{"-version"})
		}
	}
	return *o.launch
}

// Store is nmroll's folder on the node. It belongs to the owner of yarn-site.xml, whoever logs in; or to root, if only root can replace that file.
func (o *Observation) Store() node.Store {
	owner, site, folder := o.Process.Account, o.files[path.Join(o.install.ConfDir, "yarn-site.xml")], o.files[o.install.ConfDir]
	switch {
	case folder.Exists() && folder.UID == 0 && folder.Mode&0o022 == 0 && path.Dir(site.Real) == folder.Real && site.UID != 0:
		owner = node.Account{}
	case site.Exists() && site.UID != owner.UID:
		owner = node.Account{UID: site.UID, GID: site.GID}
	case site.Exists() && o.Access.Root:
		owner.GID, owner.Groups = site.GID, append([]int{owner.GID}, owner.Groups...)
	}
	return o.storeOf(owner)
}

func (o *Observation) storeOf(owner node.Account) node.Store {
	dir := path.Join(o.install.Home, storeName)
	if owner.UID == 0 {
		dir = rootsStore
	}
	return node.Store{Dir: path.Clean(cmp.Or(o.Spec.Node.StateDir, dir)), Owner: owner}
}

// Hadoop is the NodeManager's version.
func (o *Observation) Hadoop() string { return o.install.Version.String() }
