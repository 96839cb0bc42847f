package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// These soft limits have the collector work harder before the garbage of a large fleet, or of a long log, doubles the heap.
	fleetMemory, logMemory = 208 << 20, 72 << 20
	// leastGarbage spares a small fleet most collections. Go's own is goLeastHeap, which grows with the percentage.
	leastGarbage, goLeastHeap = 32 << 20, 4 << 20
)

// paceCollector sets the pace anew after each collection. A limit that left no room above what is live would have it run without end.
func paceCollector(softLimit int64) {
	if os.Getenv("GOMEMLIMIT")+os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), goLeastHeap)
	debug.SetMemoryLimit(max(softLimit, live*3/2))
	debug.SetGCPercent(int(max(100, 100*leastGarbage/live)))
	runtime.AddCleanup(new(*int), paceCollector, softLimit)
}
