package sparkconf

import "strings"

// A Keeper keeps an executor's shuffle files when dynamic allocation would remove the executor.
type Keeper string

// The keepers, by the names that `spark conf --via` gives them.
const (
	ByService      Keeper = "ess"
	ByTracking     Keeper = "tracking"
	ByDecommission Keeper = "decommission"
	// ByPlugin is a shuffle plugin that declares reliable storage, as Celeborn's does.
	ByPlugin Keeper = "celeborn"
)

// Since is the first release that accepts the keeper.
func (k Keeper) Since() string {
	return map[Keeper]string{
		ByService: "1.2.0", ByTracking: Since(Tracking), ByDecommission: Since(Decommission), ByPlugin: "3.5.0",
	}[k]
}

const localDiskPlugin = "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO"

// Keepers are those in effect. With none, Spark refuses dynamic allocation.
// Only a plugin itself can tell whether its storage is reliable, so any that is not Spark's own counts.
func (c Conf) Keepers() (keepers []Keeper) {
	if c.Bool(Service) {
		keepers = append(keepers, ByService)
	} else if c.Bool(Tracking) {
		keepers = append(keepers, ByTracking)
	}
	if c.Bool(Decommission) && c.Bool(MigrateShuffle) {
		keepers = append(keepers, ByDecommission)
	}
	if plugin := c.Get(ShufflePlugin); c.AtLeast(ByPlugin.Since()) && plugin != "" && plugin != localDiskPlugin && !strings.HasSuffix(plugin, ".KubernetesLocalDiskShuffleDataIO") {
		keepers = append(keepers, ByPlugin)
	}
	return keepers
}

// IsLocal reports whether the master is local, local[4] or the like.
func (c Conf) IsLocal() bool {
	return c.Get(Master) == "local" || strings.HasPrefix(c.Get(Master), "local[")
}

// Allocates reports whether dynamic allocation is in effect. A local master turns it off in silence.
func (c Conf) Allocates() bool { return c.Bool(Dynamic) && !c.IsLocal() }

// StartingExecutors is how many dynamic allocation asks for at first.
func (c Conf) StartingExecutors() int {
	return max(c.Int(MinExecutors), c.Int(InitialExecutors), c.Int(Instances))
}
