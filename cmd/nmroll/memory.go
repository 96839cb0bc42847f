package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// softMemoryLimit has the collector work harder before a large fleet's garbage doubles the heap.
const softMemoryLimit = 208 << 20

// limitMemory sets the limit anew after each collection. One that left no room above what is live would have the collector run without end.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(softMemoryLimit, int64(live[0].Value.Uint64())*3/2))
	runtime.AddCleanup(new(*int), func(struct{}) { limitMemory() }, struct{}{})
}
