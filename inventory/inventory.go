// Package inventory reads what the operator wants: which nodes, with which jar and heap, at what pace.
// docs/inventory.md describes the file.
package inventory

import (
	"time"

	"nmroll/internal/sparkjar"
)

// Inventory is an inventory file with its ranges, groups and overrides worked out.
type Inventory struct {
	Path    string
	Nodes   []Spec // each host once, in order of first mention; see also ListHosts
	Limited bool   // Limit left some node out
	Wants   string // the same for inventories that want the same of their nodes, whatever Limit leaves out
	Rollout Rollout
	MaxDown Share
	Clients []Client

	// FromRM says that a ResourceManager named some of the nodes, and so that those which are down are missing.
	FromRM bool

	unlimited []Spec
	unlisted  *fleet // nil unless hosts are yet to come from a ResourceManager
	jars      jarCache
}

// Spec is all that is wanted of one node.
type Spec struct {
	Host             string
	Groups           []string
	SSH              SSH
	ResourceManagers []string
	Yarn             Yarn
	Shuffles         []Shuffle // at least one, in order of first mention
	Recovery         Recovery
	Heap             Heap
	Node             Node
	// KeepConfig says that another tool owns Hadoop's files: `edit_config: false`.
	KeepConfig bool
}

// SSH says how to reach a node. A zero field was left out, and is for OpenSSH's configuration to decide.
type SSH struct {
	User                                     string
	Port                                     int
	IdentityFile, KnownHosts, HostKeys, Jump string
	Sudo                                     *bool
}

// Yarn says how to get into YARN's web services. Without it, the ticket cache and the system's CAs serve.
type Yarn struct {
	Keytab, Principal, CAFile string
}

// Shuffle is a shuffle service that a node should run.
type Shuffle struct {
	Name    string
	Port    int
	Absent  bool          // the service is to be taken off the node
	Isolate *bool         // nil accepts the jar in either place
	SHA256  string        // the pin, in lower case; "" if there is none
	Jar     *sparkjar.Jar // nil until FindJars or PinJars, and where Absent
	// FetchFrom is an http(s) URL or an absolute path, where a node gets the jar for itself. A URL may hold secrets.
	FetchFrom string
	// Properties are more of Spark's settings for the service. Nodes share the map.
	Properties map[string]string

	source  string // shuffle.jar: a Spark home, a folder of jars, or one jar
	release releaseFilter
}

// Recovery asks for work-preserving restarts. A zero Dir or Port is for the node to decide.
type Recovery struct {
	Wanted bool // false leaves the node's settings as they are
	Dir    string
	Port   int
}

// Heap is the least heap that a NodeManager should have or, if Exact, the only one. An MB of 0 leaves it alone.
type Heap struct {
	MB    int
	Exact bool
}

// Node overrides what is otherwise discovered from the running NodeManager.
type Node struct {
	User, HadoopHome, ConfDir, StateDir string
	SystemdUnit                         string
	// StopCommand and StartCommand are shell. Both are set, or neither.
	StopCommand, StartCommand string
}

// Rollout sets the pace of a run.
type Rollout struct {
	Canary        int
	Batch         Share
	MaxFailures   Share
	StartTimeout  time.Duration
	Bake          time.Duration // how long the canary must stay healthy
	MaxOutage     time.Duration // a longer outage on a node that serves running jobs halts the run
	DrainTimeout  time.Duration // a node still busy by then is left as it was
	VerifyCommand string        // shell, run on this machine; "" if there is none
}

func defaultSpec(host string) Spec {
	return Spec{Host: host, Shuffles: []Shuffle{{Name: defaultService, Port: 7337}}}
}

func defaultRollout() Rollout {
	return Rollout{
		Canary: 1, Batch: Share{Percent: 10}, StartTimeout: 2 * time.Minute,
		Bake: 10 * time.Second, MaxOutage: 10 * time.Second, DrainTimeout: 30 * time.Minute,
	}
}
