package checks

import (
	"cmp"
	"context"

	"nmroll/internal/hadoop"
)

// Vitals are what a running NodeManager has, wanted or not.
type Vitals struct {
	HeapMB int `json:"heap_mb"`
	// HeapUsedMB includes garbage. It is 0 if the JVM does not tell.
	HeapUsedMB int `json:"heap_used_mb,omitempty"`
	// DirectMB is the limit of its network buffers.
	DirectMB int `json:"direct_mb"`
	// Sparks has the Spark version of each shuffle service that answers, by name.
	Sparks map[string]string `json:"spark_versions"`
	Notes  []string          `json:"-"`
}

// crowded is the share of the heap, in percent, beyond which a JVM does little but collect.
const crowded = 90

// measureHeap cannot fail, as no status rests on it.
func (s *Session) measureHeap(ctx context.Context, o *Observation) {
	if nm, err := s.nodeManager(o.Process, o.Endpoints); err == nil {
		o.heapUse, _ = nm.HeapUse(ctx)
	}
}

// Vitals is nil for a stopped NodeManager.
func (o *Observation) Vitals() *Vitals {
	if !o.Running() {
		return nil
	}
	v := &Vitals{HeapMB: o.HeapMB, DirectMB: cmp.Or(hadoop.DirectMB(o.Process.Flags()), o.HeapMB), Sparks: map[string]string{}}
	for _, service := range o.serving() {
		v.Sparks[service.Name] = service.Release
	}
	var n notes
	n.add(o.heapUse.KeptPercent >= crowded, "its heap was over %d%% full after the last collection, so shuffle reads stall; raise `heap`, and if it fills again, look for a leak", crowded)
	v.HeapUsedMB, v.Notes = o.heapUse.MB, n
	return v
}
