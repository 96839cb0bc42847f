package sparklint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	spark "nmroll/internal/sparkconf"
)

// A rule judges the settings in effect. It is reported at its key, unless that line has a finding already.
type rule struct {
	check, key string
	// hint is "" if there is nothing to say.
	hint func(file) string
}

const (
	deployMode     = "spark.submit.deployMode"
	driverMemory   = "spark.driver.memory"
	totalCores     = "spark.cores.max"
	offHeap        = "spark.memory.offHeap.enabled"
	offHeapSize    = "spark.memory.offHeap.size"
	kryoBuffer     = "spark.kryoserializer.buffer.max"
	messageSize    = "spark.rpc.message.maxSize"
	heartbeat      = "spark.executor.heartbeatInterval"
	networkTimeout = "spark.network.timeout"
	crypto         = "spark.network.crypto.enabled"
	testingMode    = "spark.dynamicAllocation.testing"
)

var faults = []rule{
	{"bad_value", spark.Master, func(f file) string {
		old := f.Get(spark.Master) == "yarn-client" || f.Get(spark.Master) == "yarn-cluster"
		return cmp.Or(
			when(old && f.AtLeast("3.0.0"), wontStart+"3.0 dropped this form; write yarn, and set spark.submit.deployMode"),
			when(!old && f.IsSet(spark.Master) && !master().MatchString(f.Get(spark.Master)), wontStart+"write yarn, local[N], spark://HOST:PORT or k8s://URL"))
	}},
	oneOf(deployMode, `^(client|cluster)$`, "client or cluster"),
	{"bad_value", deployMode, func(f file) string {
		return when(f.IsLocal() && f.Get(deployMode) == "cluster", wontStart+"a local master has no cluster mode; remove this, or name a cluster in %s", spark.Master)
	}},
	oneOf(spark.ShuffleManager, `(?i)^(tungsten-)?sort$|\.`, "sort, or a class's full name"),
	oneOf("spark.serializer", `\.`, "a class's full name, such as org.apache.spark.serializer.KryoSerializer"),
	oneOf(spark.SchedulerMode, `(?i)^(FIFO|FAIR)$`, "FIFO or FAIR"),
	fraction("spark.memory.fraction"),
	fraction("spark.memory.storageFraction"),
	noOption("spark.driver.extraJavaOptions", "-Xmx", "set spark.driver.memory"),
	noOption("spark.executor.extraJavaOptions", "-Xmx", "set spark.executor.memory"),
	noOption("spark.executor.extraJavaOptions", "-Dspark", "give each such setting a line of its own"),
	{"bad_value", spark.ExecutorMemory, func(f file) string {
		return when(f.isSmallHeap(spark.ExecutorMemory, 1), wontStart+"it needs %dm or more, and takes a bare number for bytes; write a size such as 4g", spark.LeastHeapMB)
	}},
	{"bad_value", driverMemory, func(f file) string {
		unit := int64(1) // the JVM's, which gets the value as it is written
		if f.Get(deployMode) == "cluster" {
			unit = spark.MiB
		}
		return when(f.isSmallHeap(driverMemory, unit), "the driver fails with under %dm, and in client mode takes a bare number for bytes; write a size such as 4g", spark.LeastHeapMB)
	}},
	under2GiB(kryoBuffer),
	under2GiB(messageSize),
	{"needs_key", offHeap, func(f file) string {
		return when(f.Bool(offHeap) && f.size(offHeapSize, 1) <= 0, wontStart+"set %s above 0, or remove this", offHeapSize)
	}},
	positive(spark.ExecutorCores),
	positive(totalCores),
	{"bounds", spark.Instances, func(f file) string { return when(!f.Bool(spark.Dynamic), "%s", positive(spark.Instances).hint(f)) }},
	{"bounds", spark.ExecutorCores, func(f file) string {
		return when(f.IsSet(spark.ExecutorCores) && !f.IsLocal() && f.Int(spark.ExecutorCores) < f.Int(spark.TaskCPUs),
			wontStart+"no task fits an executor; raise it to %s, which is %d", spark.TaskCPUs, f.Int(spark.TaskCPUs))
	}},
	{"bounds", heartbeat, func(f file) string { return when(f.IsSet(heartbeat), "%s", lateHeartbeat(f)) }},
	{"bounds", networkTimeout, func(f file) string { return when(!f.IsSet(heartbeat), "%s", lateHeartbeat(f)) }},
	{"needs_key", crypto, func(f file) string {
		return when(f.Bool(crypto) && !f.Bool("spark.authenticate"), wontStart+"encryption needs spark.authenticate true")
	}},
	{"service_on_kubernetes", spark.Service, func(f file) string {
		return when(f.Bool(spark.Service) && strings.HasPrefix(f.Get(spark.Master), "k8s"),
			"Kubernetes has no shuffle service, so executors fail to register with it; remove this, and set %s true", spark.Tracking)
	}},

	allocating("nothing_keeps_shuffle", spark.Dynamic, func(f file) string {
		return when(len(f.Keepers()) == 0 && !f.Bool(testingMode), wontStart+"nothing keeps the shuffle files of a removed executor; set %s true%s",
			spark.Service, when(f.Reads(spark.Tracking), ", or %s true", spark.Tracking))
	}),
	allocating("no_maximum", spark.MaxExecutors, func(f file) string {
		return when(f.Int(spark.MaxExecutors) == spark.Unlimited, "with no maximum, one application may take the whole queue; set it, to half of what the queue holds or less")
	}),
	allocating("bounds", spark.MaxExecutors, func(f file) string { return when(f.Int(spark.MaxExecutors) < 1, wontStart+"write 1 or more") }),
	allocating("bounds", spark.MinExecutors, func(f file) string { return when(f.Int(spark.MinExecutors) < 0, wontStart+"write 0 or more") }),
	withinMaximum(spark.MinExecutors),
	withinMaximum(spark.InitialExecutors),
	withinMaximum(spark.Instances),
	allocating("bounds", spark.AllocationRatio, func(f file) string {
		return when(f.Float(spark.AllocationRatio) <= 0 || f.Float(spark.AllocationRatio) > 1, wontStart+"write more than 0, and at most 1")
	}),
	timeout(spark.BacklogTimeout, time.Second),
	timeout(spark.SustainedTimeout, time.Second),
	timeout(spark.IdleTimeout, 0),
	timeout(spark.CachedIdleTimeout, 0),
	timeout(spark.TrackingTimeout, 0),
	allocating("two_mechanisms", spark.Tracking, func(f file) string {
		return when(f.keptBy(spark.ByService) && f.IsSet(spark.Tracking) && f.Bool(spark.Tracking), "Spark ignores tracking while %s is true; keep one of them", spark.Service)
	}),
	allocating("two_mechanisms", spark.Tracking, func(f file) string {
		return when(f.keptBy(spark.ByTracking) && f.shufflesRemotely(), "tracking, which is on by default, holds idle executors for files that the remote shuffle keeps; set it to false%s",
			when(!f.keptBy(spark.ByPlugin), ", and name that shuffle's plugin in %s", spark.ShufflePlugin))
	}),
	allocating("two_mechanisms", spark.Tracking, func(f file) string {
		return when(f.tracksDespiteDecommission(),
			"tracking holds the idle executors whose files decommissioning would move; set it to false, or set %s", spark.TrackingTimeout)
	}),
	allocating("needs_key", spark.MigrateBlocks, func(f file) string {
		return when(slices.Equal(f.Keepers(), []spark.Keeper{spark.ByDecommission}) && !f.Bool(spark.MigrateBlocks),
			"Spark starts, but without this key no shuffle file moves off a removed executor; set it to true")
	}),
	allocating("two_mechanisms", spark.StreamingDynamic, func(f file) string {
		return when(f.Bool(spark.StreamingDynamic), "a streaming application fails if %s is true as well; keep one of them", spark.Dynamic)
	}),
	allocating("testing", testingMode, func(f file) string {
		return when(f.Bool(testingMode), "this is for Spark's own tests: no executor is really asked for or removed; remove it")
	}),
}

var notes = []rule{
	{"allocation_off", spark.Dynamic, func(f file) string {
		return cmp.Or(
			when(f.Bool(spark.Dynamic) && f.IsLocal(), "Spark turns dynamic allocation off for a local master; it applies only to jobs that name another"),
			when(!f.IsSet(spark.Dynamic) && (f.IsSet(spark.MinExecutors) || f.IsSet(spark.MaxExecutors)),
				"it is not set, so the bounds apply only to jobs that turn it on; set it to true for all"))
	}},
	{"worker_port", spark.Service, func(f file) string {
		return when(f.Bool(spark.Service) && f.isStandalone(),
			"a standalone Worker that reads this file takes port %d; on a NodeManager's host, give it another %s", f.Int(spark.ServicePort), spark.ServicePort)
	}},
	{"pools_file", spark.PoolsFile, func(f file) string {
		return cmp.Or(
			when(f.IsSet(spark.PoolsFile) && !f.sharesFairly(), "Spark reads the pools only if %s is FAIR; set that", spark.SchedulerMode),
			when(f.AtLeast("3.2.0") && strings.HasPrefix(f.Get(spark.PoolsFile), "/"), "from 3.2 Spark looks for this path on Hadoop's default filesystem; start a local one with file://"))
	}},
	allocating("instances", spark.Instances, func(f file) string {
		return when(f.IsSet(spark.Instances), "beside dynamic allocation this fixes no size, and only raises the starting count; %s says so plainly", spark.InitialExecutors)
	}),
	allocating("bounds", spark.InitialExecutors, func(f file) string {
		return when(f.Int(spark.InitialExecutors) < f.Int(spark.MinExecutors), "it is below the minimum, which Spark takes in its place; remove it")
	}),
	allocating("tracking", spark.TrackingTimeout, func(f file) string {
		return when(f.tracksForever() && !f.shufflesRemotely() && !f.tracksDespiteDecommission(), "tracking keeps an idle executor for as long as its shuffle files may be needed; set this to let it go, or use the shuffle service")
	}),
	allocating("tracking", spark.TrackingTimeout, func(f file) string {
		return when(f.IsSet(spark.TrackingTimeout) && strings.Trim(f.Get(spark.TrackingTimeout), "0123456789") == "", "a bare number counts milliseconds here, and seconds in the other timeouts; add a unit")
	}),
	allocating("two_mechanisms", spark.Service, func(f file) string {
		return when(f.keptBy(spark.ByService) && f.shufflesRemotely(), "beside a remote shuffle, the service is needed only if that falls back to local files; otherwise set it to false")
	}),
	allocating("two_mechanisms", spark.Decommission, func(f file) string {
		return when(f.keptBy(spark.ByService) && f.keptBy(spark.ByDecommission), "the service already keeps shuffle files; decommissioning adds to it only where whole nodes go away")
	}),
	allocating("old_shuffle_files", spark.RemoveShuffle, func(f file) string {
		return when(f.keptBy(spark.ByService) && f.sharesFairly() && f.Reads(spark.RemoveShuffle) && !f.Bool(spark.RemoveShuffle),
			"the shuffle files of removed executors stay on disk until the application ends; for a long-running one, set this to true")
	}),
}

var (
	master = pattern(`^(?:yarn$|local$|local\[(?:\*|0*[1-9]\d*)(?:\s*,\s*\d+)?\]$|local-cluster\[|spark://.+:\d|mesos://|k8s://)`)
	// remoteManager is Celeborn's or Uniffle's.
	remoteManager = pattern(`\.celeborn\.|\.RssShuffleManager$`)
)

// checkTogether leaves out what rests on a value in doubt: one that is a reference, or that has a finding of its own.
func (r *Report) checkTogether(f file) {
	faulty := map[int]bool{}
	for _, finding := range r.Findings {
		faulty[finding.Line] = true
	}
	for _, key := range slices.Sorted(maps.Keys(f.Values)) {
		if knownKeys().types[key] != "" && f.isReference(key) && !faulty[f.lines[key]] {
			r.add(true, Finding{"reference", key, f.lines[key], "this value is known only when Spark starts, so nothing that rests on it was checked"})
		}
	}
	alone, reported := *r, map[string]bool{}
	inDoubt := func(key string) bool {
		line, given := f.lines[key]
		return given && f.Reads(key) && (faulty[line] || f.isReference(key)) || !given && alone.names(key)
	}
	for i, rule := range slices.Concat(faults, notes) {
		read, watched := []string{rule.key}, f
		watched.OnRead = func(key string) { read = append(read, key) }
		if hint := rule.hint(watched); hint != "" && !reported[rule.key] && !slices.ContainsFunc(read, inDoubt) {
			reported[rule.key] = true
			r.add(i >= len(faults), Finding{rule.check, rule.key, cmp.Or(f.lines[rule.key], f.lines[spark.Dynamic]), hint})
		}
	}
}

// names reports whether a finding is about a line that was meant to set the key.
func (r *Report) names(key string) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Key == key || strings.HasSuffix(f.Hint, "write "+key) })
}

// allocating is a rule that applies only under dynamic allocation.
func allocating(check, key string, hint func(file) string) rule {
	return rule{check, key, func(f file) string { return when(f.Allocates(), "%s", hint(f)) }}
}

func withinMaximum(key string) rule {
	return allocating("bounds", key, func(f file) string {
		most := f.Int(spark.MaxExecutors)
		// A standalone master does not check the starting count.
		fatal := key == spark.MinExecutors || !f.isStandalone()
		return when(f.IsSet(key) && most > 0 && f.Int(key) > most,
			"%s%d is above %s, which is %d; lower this, or raise that", when(fatal, wontStart), f.Int(key), spark.MaxExecutors, most)
	})
}

func timeout(key string, least time.Duration) rule {
	return allocating("bounds", key, func(f file) string {
		return when(f.IsSet(key) && f.Time(key) < least, wontStart+"%swrite %s or more", when(least > 0, "it rounds this down to whole seconds; "), least)
	})
}

func oneOf(key, expression, choices string) rule {
	allowed := pattern(expression)
	return rule{"bad_value", key, func(f file) string {
		return when(f.IsSet(key) && !allowed().MatchString(f.Get(key)), wontStart+"write %s", choices)
	}}
}

func positive(key string) rule {
	return rule{"bounds", key, func(f file) string { return when(f.IsSet(key) && f.Int(key) < 1, wontStart+"write 1 or more") }}
}

func under2GiB(key string) rule {
	return rule{"bounds", key, func(f file) string {
		return when(f.size(key, spark.MiB) >= 2*spark.GiB, wontStart+"write 2047, which counts megabytes, or less")
	}}
}

func fraction(key string) rule {
	return rule{"bounds", key, func(f file) string {
		return when(f.Float(key) < 0 || f.Float(key) > 1, wontStart+"write a number from 0 to 1")
	}}
}

func noOption(key, option, fix string) rule {
	return rule{"bad_value", key, func(f file) string {
		return when(strings.Contains(f.Get(key), option), wontStart+"it allows no %s here; %s", option, fix)
	}}
}

func lateHeartbeat(f file) string {
	interval, intervalErr := spark.ParseTime(cmp.Or(f.Get(heartbeat), "10s"), time.Millisecond)
	limit, limitErr := spark.ParseTime(cmp.Or(f.Get(networkTimeout), "120s"), time.Second)
	if intervalErr != nil || limitErr != nil || interval < limit {
		return ""
	}
	return fmt.Sprintf(wontStart+"%s (%s) must be shorter than %s (%s); change either", heartbeat, interval, networkTimeout, limit)
}

// size is 0 for a key that is not set.
func (f file) size(key string, unit int64) int64 {
	size, _ := spark.ParseSize(f.Get(key), unit) // a bad value has its own finding
	return size
}

func (f file) isSmallHeap(key string, unit int64) bool {
	return f.IsSet(key) && f.size(key, unit) < spark.LeastHeapMB*spark.MiB && !f.IsSet("spark.testing") && !f.IsSet("spark.testing.reservedMemory")
}

func (f file) isStandalone() bool { return strings.HasPrefix(f.Get(spark.Master), "spark://") }

func (f file) keptBy(keeper spark.Keeper) bool { return slices.Contains(f.Keepers(), keeper) }

func (f file) tracksForever() bool {
	return f.keptBy(spark.ByTracking) && f.Time(spark.TrackingTimeout) >= spark.Forever
}

func (f file) tracksDespiteDecommission() bool {
	return f.tracksForever() && f.IsSet(spark.Tracking) && f.keptBy(spark.ByDecommission)
}

// shufflesRemotely is false for a release in which a remote shuffle needs another keeper beside it.
func (f file) shufflesRemotely() bool {
	return f.keptBy(spark.ByPlugin) || f.AtLeast(spark.ByPlugin.Since()) && remoteManager().MatchString(f.Get(spark.ShuffleManager))
}

func (f file) sharesFairly() bool { return strings.EqualFold(f.Get(spark.SchedulerMode), "FAIR") }
