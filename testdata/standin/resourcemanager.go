package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// ResourceManager is the stand-in for one: a web service that knows the nodes and the applications.
type ResourceManager struct {
	address  string
	down     atomic.Bool
	listings atomic.Int64

	mu   sync.Mutex
	rows map[string]row
	apps map[string]App
}

type row struct {
	node          *Node
	state, report string
	heard         time.Time
	memoryMB      int
}

func startResourceManager(t testing.TB) *ResourceManager {
	rm := &ResourceManager{rows: map[string]row{}, apps: map[string]App{}}
	mux := http.NewServeMux()
	mux.Handle("GET /conf", answer("property", minimumAllocation))
	mux.Handle("GET /ws/v1/cluster/nodes", answer("nodes", rm.nodes))
	mux.HandleFunc("POST /ws/v1/cluster/nodes/{id}/resource", rm.resize)
	mux.Handle("GET /ws/v1/cluster/nodes/{id}", answer("node", rm.node))
	mux.Handle("GET /ws/v1/cluster/apps/{id}", answer("app", rm.app))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rm.down.Load() {
			panic(http.ErrAbortHandler)
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	rm.address = server.Listener.Addr().String()
	return rm
}

// SetDown makes it hang up on every request, or answer again.
func (rm *ResourceManager) SetDown(down bool) { rm.down.Store(down) }

// MarkUnhealthy calls the node UNHEALTHY, for Cause, until its next start.
func (rm *ResourceManager) MarkUnhealthy(n *Node) { rm.register(n, false) }

// Decommission lists the node as DECOMMISSIONED.
func (rm *ResourceManager) Decommission(n *Node) {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	rm.rows[n.id()] = row{node: n, state: "DECOMMISSIONED"}
}

// Listings counts the requests for all of its nodes.
func (rm *ResourceManager) Listings() int64 { return rm.listings.Load() }

func (rm *ResourceManager) register(n *Node, healthy bool) {
	next := row{node: n, state: "RUNNING", heard: time.Now(), memoryMB: FullMB}
	if !healthy {
		next.state, next.report = "UNHEALTHY", Cause
	}
	rm.mu.Lock()
	defer rm.mu.Unlock()
	rm.rows[n.id()] = next
}

func (rm *ResourceManager) submit(app App) (id string) {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	id = fmt.Sprintf("application_1700000000000_%04d", len(rm.apps)+1)
	rm.apps[id] = app
	return id
}

func (rm *ResourceManager) node(r *http.Request) any {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	found, known := rm.rows[r.PathValue("id")]
	if !known {
		return nil
	}
	return found.object()
}

func (r row) object() object {
	return object{
		"availMemoryMB": r.memoryMB, "availableVirtualCores": r.memoryMB / SmallestMB,
		"id": r.node.id(), "nodeHostName": r.node.Host, "state": r.state, "healthReport": r.report,
		"lastHealthUpdate": r.heard.UnixMilli(), "numContainers": len(r.node.containers()),
	}
}

func (rm *ResourceManager) app(r *http.Request) any {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	id := r.PathValue("id")
	app, known := rm.apps[id]
	if !known {
		return nil
	}
	return object{"id": id, "name": app.Name, "user": "etl", "state": "RUNNING", "amContainerLogs": "/node/containerlogs/" + containerID(id, 1) + "/etl"}
}

// The memory that a node registers with, and that of the smallest container.
const (
	FullMB     = 8192
	SmallestMB = 1024
)

func minimumAllocation(r *http.Request) any {
	return object{"value": map[string]string{"yarn.scheduler.minimum-allocation-mb": fmt.Sprint(SmallestMB), "yarn.scheduler.minimum-allocation-vcores": "1"}[r.FormValue("name")]}
}

func (rm *ResourceManager) nodes(*http.Request) any {
	rm.listings.Add(1)
	rm.mu.Lock()
	defer rm.mu.Unlock()
	var all []object
	for _, found := range rm.rows {
		all = append(all, found.object())
	}
	return object{"node": all}
}

func (rm *ResourceManager) resize(_ http.ResponseWriter, r *http.Request) {
	var option struct{ Resource struct{ Memory int } }
	_ = json.NewDecoder(r.Body).Decode(&option)
	rm.mu.Lock()
	defer rm.mu.Unlock()
	found := rm.rows[r.PathValue("id")]
	found.memoryMB = option.Resource.Memory
	rm.rows[r.PathValue("id")] = found
}

// Forget has it know no application, as one does that is still starting.
func (rm *ResourceManager) Forget() {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	clear(rm.apps)
}

// MemoryMB is the node's capacity.
func (rm *ResourceManager) MemoryMB(n *Node) int {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	return rm.rows[n.id()].memoryMB
}

// Finish ends the node's applications of that name.
func (n *Node) Finish(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.apps = slices.DeleteFunc(n.apps, func(app App) bool { return app.Name == name })
}

// Share gives the node the applications of another.
func (n *Node) Share(other *Node) {
	apps := other.Apps()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.apps = append(n.apps, apps...)
}
