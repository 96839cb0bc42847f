package sparkprofile

import (
	"fmt"
	"strings"
	"unicode"

	"nmroll/internal/sparkconf"
	"nmroll/internal/yarnapi"
)

const queueKey = "spark.yarn.queue"

// request is the container that Spark asks YARN for.
func (d *draft) request() yarnapi.Capacity {
	heap := d.megabytes(sparkconf.ExecutorMemory)
	overhead := max(heap/10, 384)
	// Spark still falls back on the old key.
	for _, key := range []string{oldOverheadKey, d.overheadKey()} {
		if d.source(key).IsSet(key) {
			overhead = d.megabytes(key)
		}
	}
	return yarnapi.Capacity{MB: heap + overhead, Cores: d.source(sparkconf.ExecutorCores).Int(sparkconf.ExecutorCores)}
}

// addQueue gives half of what the queue holds, or 0 without one.
func (d *draft) addQueue() (half int, why string) {
	queue := d.given.Queue
	if queue == nil || d.refused != nil {
		return 0, ""
	}
	if own := d.file.Get(queueKey); !d.given.QueueNamed && own != "" && strings.TrimPrefix(own, "root.") != "default" {
		d.refuse("its %s is %q, and the default queue was measured; name the one that you mean with --queue", queueKey, own)
	}
	room, err := queue.Room(d.request())
	if err != nil {
		d.refuse("an executor needs %s with its overhead, and %w; lower --executor-memory or --executor-cores, or choose another --queue", d.request(), err)
		return 0, ""
	}
	if strings.ContainsFunc(queue.Name, func(c rune) bool { return !unicode.IsPrint(c) || c == '\\' }) {
		d.refuse("the name of the queue %q cannot be written as it is in a properties file; choose another --queue", queue.Name)
	}
	d.room = room
	d.set(queueKey, queue.Name, "The queue that the executors were counted for.")
	memory, cores := d.source(sparkconf.ExecutorMemory), d.source(sparkconf.ExecutorCores)
	if !memory.IsSet(sparkconf.ExecutorMemory) || room.Container.Cores > 0 && !cores.IsSet(sparkconf.ExecutorCores) {
		d.note("Executors were counted at spark.executor.memory %s and spark.executor.cores %s. If yours differ, give --executor-memory and --executor-cores.",
			memory.Get(sparkconf.ExecutorMemory), cores.Get(sparkconf.ExecutorCores))
	}
	if room.Assumed {
		d.note("The ResourceManager shows its settings only to admins, so containers were rounded up by YARN's default of 1024 MB.")
	}
	size := room.Container.String()
	if room.Container.Cores == 0 {
		size = fmt.Sprintf("%d MB (it does not count cores)", room.Container.MB)
	}
	return max(room.All/2, 1), fmt.Sprintf("Half of the queue, which has room for %d of %s.", room.All, size)
}

// checkRoom notes a count that YARN will not grant.
func (d *draft) checkRoom(executors int) {
	switch room := d.room; {
	case room.All == 0:
	case executors > room.All:
		d.note("The queue has room for only %d, so an application will never get %d executors.", room.All, executors)
	case executors > room.PerUser:
		d.note("The queue's user-limit-factor holds one user to about %d; raise it if an application is to get %d executors.", max(room.PerUser, 1), executors)
	}
}
