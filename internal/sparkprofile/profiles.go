package sparkprofile

import (
	"cmp"
	"time"

	"nmroll/internal/sparkconf"
)

// A profile is a kind of workload.
type profile struct {
	name string
	// why is the reason to have dynamic allocation on, or off.
	why string

	min, initial, max         int
	idle, cachedIdle, backlog string
	whyMin, whyIdle           string
	// longLived is an application that serves many people for days.
	longLived bool

	executors, cores int
	memory           string
}

func (p profile) isFixed() bool { return p.executors > 0 }

var profiles = []profile{
	{
		name: "batch", why: "Stages differ in width, so executors come and go with the work.",
		min: 1, initial: 5, max: 100, idle: "60s", backlog: "5s",
		whyMin:  "Hold next to nothing while only the driver works.",
		whyIdle: "Outlast the gap between two stages, so executors are not dropped and fetched again.",
	},
	{
		name: "interactive", why: "A Thrift server or a notebook mostly waits, and should then give its executors back.",
		min: 3, initial: 3, max: 50, idle: "30s", cachedIdle: "30min", backlog: "1s", longLived: true,
		whyMin:  "A warm floor answers small queries without waiting for a container.",
		whyIdle: "Give executors back soon after a burst of queries.",
	},
	{
		name: "read", why: "Scans are wide and what follows is narrow, so executors come and go with the work.",
		min: 5, initial: 10, max: 50, idle: "60s", backlog: "1s",
		whyMin:  "Keep enough to begin the next scan at once.",
		whyIdle: "Outlast the gap between two scans, so executors are not dropped and fetched again.",
	},
	{
		name: "streaming", why: "Every micro-batch makes a backlog and no executor idles for long, so allocation would only grow; and state is kept on executors.",
		executors: 10, cores: 4, memory: "8g",
	},
	{
		name: "fixed", why: "A set size makes the time and cost of a run, such as a Delta write, predictable.",
		executors: 20, cores: 4, memory: "16g",
	},
}

const (
	// The parallel collector reports eight ninths of a heap.
	safeHeapMB = 512
	// YARN counts megabytes in 32 bits.
	mostMB = 1 << 29
)

// addSize leaves the size to the file or the job, unless the profile or a flag has one.
func (d *draft) addSize() {
	if cores := d.count("--executor-cores", d.given.Cores, d.profile.cores, 1); cores > 0 {
		d.set(sparkconf.ExecutorCores, cores, "The tasks that one executor runs at a time.")
	}
	if memory := cmp.Or(d.given.Memory, d.profile.memory); memory != "" {
		d.set(sparkconf.ExecutorMemory, d.size("--executor-memory", memory, sparkconf.LeastHeapMB), "The heap that an executor's tasks share; its container adds the overhead.")
		if d.megabytes(sparkconf.ExecutorMemory) < safeHeapMB {
			d.note("Some garbage collectors leave Spark less than its %d MB of so small a heap, and executors then fail to start; %dm is safe.", sparkconf.LeastHeapMB, safeHeapMB)
		}
	}
	if d.given.Overhead != "" {
		d.set(d.overheadKey(), d.size("--memory-overhead", d.given.Overhead, 1), "The room in the container beside the heap.")
	}
}

const oldOverheadKey = "spark.yarn.executor.memoryOverhead"

func (d *draft) overheadKey() string {
	if d.conf.AtLeast("2.3.0") {
		return "spark.executor.memoryOverhead"
	}
	return oldOverheadKey
}

func (d *draft) addFixed() {
	o := d.given
	for _, flag := range [][2]string{
		{"--min-executors", o.Min}, {"--initial-executors", o.Initial}, {"--max-executors", o.Max},
		{"--idle-timeout", o.Idle}, {"--cached-idle-timeout", o.CachedIdle}, {"--backlog-timeout", o.Backlog},
	} {
		d.refuseIdle(flag[0], flag[1] != "", "its size is fixed, and --num-executors sets it")
	}
	executors, why := d.profile.executors, "The executors that it holds from start to end."
	if half, whyHalf := d.addQueue(); half > 0 && half < executors && o.Executors == "" {
		executors, why = half, whyHalf
	}
	executors = d.count("--num-executors", o.Executors, executors, 1)
	d.checkRoom(executors)
	d.set(sparkconf.Dynamic, false, d.profile.why)
	d.set(sparkconf.Instances, executors, why)
}

// addDynamic lets the profile's numbers give way to the flags'. Only flags can contradict a bound.
func (d *draft) addDynamic() {
	o, p := d.given, d.profile
	d.refuseIdle("--num-executors", o.Executors != "", "use --initial-executors, or --profile fixed")
	most, whyMost := p.max, "Without a maximum, one wide stage asks for the whole cluster."
	if half, whyHalf := d.addQueue(); half > 0 && o.Max == "" {
		most, whyMost = half, whyHalf
	}
	most = d.count("--max-executors", o.Max, most, 1)
	d.checkRoom(most)
	least := d.count("--min-executors", o.Min, min(p.min, most, d.count("--initial-executors", o.Initial, most, 0)), 0)
	initial := d.count("--initial-executors", o.Initial, max(least, min(p.initial, most)), 0)
	switch {
	case least > most:
		d.refuse("--min-executors %d is above the maximum of %d, and Spark would not start; lower it, or raise --max-executors", least, most)
	case initial > most:
		d.refuse("--initial-executors %d is above the maximum of %d, and Spark would not start; lower it, or raise --max-executors", initial, most)
	case initial < least:
		d.refuse("--initial-executors %d is below --min-executors %d, and Spark would ignore it; raise it, or leave it out", initial, least)
	case most == sparkconf.Unlimited:
		d.refuse("--max-executors %d is Spark's word for no maximum; give what one application may hold", most)
	}
	d.set(sparkconf.Dynamic, true, p.why)
	d.set(sparkconf.MinExecutors, least, p.whyMin)
	d.set(sparkconf.InitialExecutors, initial, "The first stage starts with these, and need not wait for the ramp.")
	d.set(sparkconf.MaxExecutors, most, whyMost)
	d.set(sparkconf.BacklogTimeout, d.timeout("--backlog-timeout", o.Backlog, p.backlog, time.Second), "Ask for more executors once tasks have waited this long, doubling each time.")
	d.set(sparkconf.IdleTimeout, d.timeout("--idle-timeout", o.Idle, p.idle, 0), p.whyIdle)
	if cmp.Or(o.CachedIdle, p.cachedIdle) != "" {
		d.set(sparkconf.CachedIdleTimeout, d.timeout("--cached-idle-timeout", o.CachedIdle, p.cachedIdle, 0), "By default an executor that holds a cached block never leaves.")
	}
}

func (d *draft) addHousekeeping() {
	d.set("spark.cleaner.periodicGC.interval", "10min", "Old shuffle files are removed only after the driver collects garbage, which an idle one seldom does.")
	d.set(sparkconf.SchedulerMode, "FAIR", "Queries in different pools share the executors; `nmroll spark conf --pools` prints the pools.")
}
