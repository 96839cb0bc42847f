package sparkconf

import (
	"cmp"
	"math"
	"strings"
	"time"

	"nmroll/internal/sparkjar"
)

// DefaultRelease is the Spark that is assumed where none is named.
const DefaultRelease = "3.5.5"

// The keys that nmroll reasons about.
const (
	Master            = "spark.master"
	Dynamic           = "spark.dynamicAllocation.enabled"
	StreamingDynamic  = "spark.streaming.dynamicAllocation.enabled" // Spark refuses it beside Dynamic
	MinExecutors      = "spark.dynamicAllocation.minExecutors"
	InitialExecutors  = "spark.dynamicAllocation.initialExecutors"
	MaxExecutors      = "spark.dynamicAllocation.maxExecutors"
	AllocationRatio   = "spark.dynamicAllocation.executorAllocationRatio"
	IdleTimeout       = "spark.dynamicAllocation.executorIdleTimeout"
	CachedIdleTimeout = "spark.dynamicAllocation.cachedExecutorIdleTimeout"
	BacklogTimeout    = "spark.dynamicAllocation.schedulerBacklogTimeout"
	SustainedTimeout  = "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout"
	Tracking          = "spark.dynamicAllocation.shuffleTracking.enabled"
	TrackingTimeout   = "spark.dynamicAllocation.shuffleTracking.timeout"
	Instances         = "spark.executor.instances"
	ExecutorCores     = "spark.executor.cores"
	ExecutorMemory    = "spark.executor.memory"
	TaskCPUs          = "spark.task.cpus"
	Service           = "spark.shuffle.service.enabled"
	ServiceName       = "spark.shuffle.service.name"
	ServicePort       = sparkjar.PortKey
	RemoveShuffle     = "spark.shuffle.service.removeShuffle"
	FetchRetries      = "spark.shuffle.io.maxRetries"
	FetchRetryWait    = "spark.shuffle.io.retryWait"
	Decommission      = "spark.decommission.enabled"
	MigrateBlocks     = "spark.storage.decommission.enabled"
	MigrateShuffle    = "spark.storage.decommission.shuffleBlocks.enabled"
	ShuffleManager    = "spark.shuffle.manager"
	ShufflePlugin     = "spark.shuffle.sort.io.plugin.class"
	SchedulerMode     = "spark.scheduler.mode"
	PoolsFile         = "spark.scheduler.allocation.file"
)

// Unlimited is the default of MaxExecutors. A timeout of Forever or more never ends.
const (
	Unlimited = math.MaxInt32
	Forever   = math.MaxInt32 * time.Second
)

// LeastHeapMB is one and a half times what Spark reserves of a heap.
const LeastHeapMB = 450

// A setting is what Spark does with a key that is not set.
type setting struct {
	// since is the first release that reads the key, if that came after 2.4.
	since string
	value string
	// trueFrom is the release from which a switch is on.
	trueFrom string
	// follows is the key whose value this one takes.
	follows string
}

var settings = map[string]setting{
	MinExecutors:      {value: "0"},
	InitialExecutors:  {follows: MinExecutors},
	MaxExecutors:      {value: "2147483647"},
	AllocationRatio:   {value: "1.0"},
	IdleTimeout:       {value: "60s"},
	CachedIdleTimeout: {value: "2147483647s"},
	BacklogTimeout:    {value: "1s"},
	SustainedTimeout:  {follows: BacklogTimeout},
	Tracking:          {since: "3.0.0", trueFrom: "3.4.0"},
	TrackingTimeout:   {since: "3.0.0", value: "9223372036854775807ms"},
	ExecutorCores:     {value: "1"},
	ExecutorMemory:    {value: "1g"},
	TaskCPUs:          {value: "1"},
	ServiceName:       {since: "3.2.0", value: "spark_shuffle"},
	ServicePort:       {value: "7337"},
	RemoveShuffle:     {since: "3.3.0", trueFrom: "4.0.0"},
	FetchRetries:      {value: "3"},
	FetchRetryWait:    {value: "5s"},
	Decommission:      {since: "3.1.0"},
	MigrateBlocks:     {since: "3.1.0"},
	MigrateShuffle:    {since: "3.1.0", trueFrom: "3.4.0"},
	ShufflePlugin:     {since: "3.0.0"},
	SchedulerMode:     {value: "FIFO"},
}

// Conf is the settings of one application. Its getters give the default in place of a value that Spark cannot parse.
type Conf struct {
	// Release is such as 3.5.5. Empty means DefaultRelease.
	Release string
	Values  map[string]string
	// OnRead, if set, is told of each key that an answer rests on.
	OnRead func(key string)
}

// New is what Spark takes from a file: the last value of each key that starts with "spark.".
func New(entries []Entry, release string) Conf {
	conf := Conf{Release: release, Values: map[string]string{}}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Key, "spark.") {
			conf.Values[entry.Key] = entry.Value
		}
	}
	return conf
}

// AtLeast reports whether the release is this one, such as 3.4.0, or later.
func (c Conf) AtLeast(release string) bool {
	return !sparkjar.Older(cmp.Or(c.Release, DefaultRelease), release)
}

// Since is the first release that reads one of the keys above, or "" if 2.4 does.
func Since(key string) string { return settings[key].since }

// Reads reports whether the release knows one of the keys above.
func (c Conf) Reads(key string) bool { return Since(key) == "" || c.AtLeast(Since(key)) }

// IsSet reports whether the key is given, and the release knows it.
func (c Conf) IsSet(key string) bool {
	if c.OnRead != nil {
		c.OnRead(key)
	}
	_, given := c.Values[key]
	return given && c.Reads(key)
}

// Get is the value in effect.
func (c Conf) Get(key string) string {
	if c.IsSet(key) {
		return c.Values[key]
	}
	return c.Default(key)
}

// Default is the value in effect where the key is not set.
func (c Conf) Default(key string) string {
	switch s := settings[key]; {
	case s.follows != "":
		return c.Get(s.follows)
	case s.trueFrom != "" && c.AtLeast(s.trueFrom):
		return "true"
	default:
		return s.value
	}
}

func parsed[T any](c Conf, key string, parse func(string) (T, error)) T {
	value, err := parse(c.Get(key))
	if err != nil {
		value, _ = parse(c.Default(key)) // zero, if there is none
	}
	return value
}

// Bool is a switch.
func (c Conf) Bool(key string) bool { return parsed(c, key, ParseBool) }

// Float is a number that may have a fraction.
func (c Conf) Float(key string) float64 { return parsed(c, key, ParseFloat) }

// Int is a count.
func (c Conf) Int(key string) int {
	return int(parsed(c, key, func(text string) (int64, error) { return ParseInt(text, 32) }))
}

// Time is one of the timeouts above.
func (c Conf) Time(key string) time.Duration {
	unit := time.Second
	if key == TrackingTimeout {
		unit = time.Millisecond
	}
	return parsed(c, key, func(text string) (time.Duration, error) { return ParseTime(text, unit) })
}
