package yarnapi

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// These are Hadoop's answers, less the fields that are not read. Each of the three nodes that run has 10 GB and 8 cores.
const (
	threeNodes = `{"nodes":{"node":[
		{"state":"RUNNING","availMemoryMB":10240,"availableVirtualCores":8},
		{"state":"RUNNING","usedMemoryMB":4096,"availMemoryMB":6144,"usedVirtualCores":9,"availableVirtualCores":-1},
		{"state":"RUNNING","availMemoryMB":10240,"availableVirtualCores":8,"nodeLabels":["gpu"]},
		{"state":"LOST","availMemoryMB":10240,"availableVirtualCores":8}]}}`
	capacityQueues = `{"type":"capacityScheduler","queueName":"root","queues":{"queue":[
		{"type":"capacitySchedulerLeafQueueInfo","queueName":"default","state":"RUNNING","absoluteCapacity":30.000002,"absoluteMaxCapacity":100,
			"userLimitFactor":1,"AMResourceLimit":{"memory":2048,"vCores":AM_CORES}},
		{"type":"capacitySchedulerLeafQueueInfo","queueName":"closed","state":"STOPPED"},
		{"type":"capacitySchedulerLeafQueueInfo","queueName":"ml","defaultNodeLabelExpression":"gpu","capacities":{"queueCapacitiesByPartition":[
			{"partitionName":"","absoluteMaxCapacity":100},
			{"partitionName":"gpu","absoluteMaxCapacity":100,"effectiveMaxResource":{"memory":6144,"vCores":8}}]}},
		{"queueName":"ops","queues":{"queue":{"type":"capacitySchedulerLeafQueueInfo","queueName":"jobs","absoluteMaxCapacity":1}}},
		{"queueName":"eng","queues":{"queue":[
			{"type":"capacitySchedulerLeafQueueInfo","queueName":"jobs","absoluteMaxCapacity":69.99999,"maximumAllocation":{"memory":4096,"vCores":4}}]}}]}}`
	fairQueues = `{"type":"fairScheduler","rootQueue":{"queueName":"root","maxResources":{"memory":30720,"vCores":24},"childQueues":[
		{"type":"fairSchedulerLeafQueueInfo","queueName":"root.default","maxResources":{"memory":2147483647,"vCores":2147483647}},
		{"type":"fairSchedulerLeafQueueInfo","queueName":"root.off","maxResources":{"memory":0,"vCores":0}},
		{"queueName":"root.eng","maxResources":{"memory":20480,"vCores":6},"childQueues":
			{"type":"fairSchedulerLeafQueueInfo","queueName":"root.eng.etl","maxResources":{"memory":30720,"vCores":24}}}]}}`
)

func schedulerAt(t *testing.T, info string, conf http.HandlerFunc) (Scheduler, error) {
	return newClient(t).ResourceManager(cluster(serve(t, pages{
		"/ws/v1/cluster/scheduler": ok(`{"scheduler":{"schedulerInfo":` + info + `}}`), "/ws/v1/cluster/nodes": ok(threeNodes), "/conf": conf,
	}))).Scheduler(t.Context())
}

func TestRoomInAQueue(t *testing.T) {
	memoryOnly, withCores := strings.Replace(capacityQueues, "AM_CORES", "1", 1), strings.Replace(capacityQueues, "AM_CORES", "2", 1)
	conf := ok(`{"properties":[{"key":"yarn.scheduler.minimum-allocation-mb","value":"512"},{"key":"yarn.scheduler.maximum-allocation-vcores","value":"16"},
		{"key":"yarn.resource-types.memory-mb.increment-allocation","value":"2Gi"}]}`)
	for _, c := range []struct {
		info, queue string
		request     Capacity
		want        string
	}{
		{memoryOnly, "default", Capacity{1408, 4}, "default {1536 MB and 0 vcores 12 4 false}"}, // 6 a node, though 13 would fit in their sum
		{withCores, "root.default", Capacity{1408, 4}, "default {1536 MB and 4 vcores 4 1 false}"},
		{memoryOnly, "eng.jobs", Capacity{2048, 1}, "root.eng.jobs {2048 MB and 0 vcores 7 7 false}"},
		{memoryOnly, "ml", Capacity{2048, 1}, "ml {2048 MB and 0 vcores 3 3 false}"},
		{fairQueues, "default", Capacity{2049, 1}, "root.default {4096 MB and 1 vcores 6 6 false}"},
		{fairQueues, "etl", Capacity{1024, 2}, "root.eng.etl {2048 MB and 2 vcores 3 3 false}"},

		{memoryOnly, "eng.jobs", Capacity{4097, 1}, "at most 4096 MB and 4 vcores"},
		{memoryOnly, "default", Capacity{1024, 9}, "no node that large"},
		{memoryOnly, "ops.jobs", Capacity{1024, 1}, "no room for one"},
		{fairQueues, "off", Capacity{1024, 1}, "no room for one"},
		{memoryOnly, "jobs", Capacity{}, "choose one of: root.eng.jobs, root.ops.jobs"},
		{memoryOnly, "closed", Capacity{}, "is STOPPED"},
		{fairQueues, "eng", Capacity{}, "is a parent queue"},
		{fairQueues, "tl", Capacity{}, `no queue "tl"; choose one of: root.default, root.eng.etl, root.off`},
		{`{"type":"fifoScheduler"}`, "default", Capacity{}, "give --max-executors"},
	} {
		var queue Queue
		var room Room
		scheduler, err := schedulerAt(t, c.info, conf)
		if err == nil {
			queue, err = scheduler.Queue(c.queue)
		}
		if err == nil {
			room, err = queue.Room(c.request)
		}
		if got := fmt.Sprint(queue.Name, " ", room, " ", err); !strings.Contains(got, c.want) {
			t.Errorf("%v in %s: got %s, want %s", c.request, c.queue, got, c.want)
		}
	}
}

func TestRoundingIsAssumedWhereOnlyAdminsMayReadIt(t *testing.T) {
	scheduler, err := schedulerAt(t, fairQueues, answer(403, "User is unauthorized"))
	same(t, scheduler.sizing.step, err, Capacity{1024, 1})
	same(t, scheduler.sizing.assumed, nil, true)
	_, err = schedulerAt(t, fairQueues, answer(500, "broken"))
	wantError(t, err, "HTTP 500")
}
