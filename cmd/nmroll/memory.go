package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// softMemoryLimit has the collector work harder before a large fleet's garbage doubles the heap.
	softMemoryLimit = 208 << 20
	// leastGarbage spares a small fleet most collections. Go's own is goLeastHeap, which grows with the percentage.
	leastGarbage, goLeastHeap = 32 << 20, 4 << 20
)

// paceCollector sets the pace anew after each collection. A limit that left no room above what is live would have it run without end.
func paceCollector() {
	if os.Getenv("GOMEMLIMIT")+os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), goLeastHeap)
	debug.SetMemoryLimit(max(softMemoryLimit, live*3/2))
	debug.SetGCPercent(int(max(100, 100*leastGarbage/live)))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
