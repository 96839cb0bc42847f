package yarnapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	capacityScheduler = "capacityScheduler"
	fairScheduler     = "fairScheduler"
)

// Scheduler is the queues of the Capacity or the Fair scheduler, and the nodes that they share.
type Scheduler struct {
	fair   bool
	root   queueRow
	nodes  []labelledNode
	sizing sizing
}

type labelledNode struct {
	nodeRow
	NodeLabels []string
}

type resourceRow struct{ Memory, VCores int }

// or is the capacity, or otherwise if the row was not given.
func (r resourceRow) or(otherwise Capacity) Capacity {
	if r.Memory == 0 {
		return otherwise
	}
	return Capacity{r.Memory, r.VCores}
}

// A queueRow has the fields of both schedulers.
type queueRow struct {
	Type, QueueName, State string

	Queues queueList
	shareRow
	Capacities                         struct{ QueueCapacitiesByPartition []shareRow }
	DefaultNodeLabelExpression         string
	UserLimitFactor                    float64
	AMResourceLimit, MaximumAllocation resourceRow

	ChildQueues            queueList
	MaxResources           *resourceRow
	MaxContainerAllocation resourceRow
}

// A shareRow is a queue's part, in percent, of the nodes with one label. Hadoop 2 has no EffectiveMaxResource.
type shareRow struct {
	PartitionName                         string
	AbsoluteCapacity, AbsoluteMaxCapacity float64
	EffectiveMaxResource                  resourceRow
}

type queueList []queueRow

// UnmarshalJSON takes {"queue": LIST}, or before Hadoop 2.8 the list itself. A list of one may lack its brackets.
func (l *queueList) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("[")) {
		return json.Unmarshal(text, (*[]queueRow)(l))
	}
	var one struct {
		queueRow
		Queue queueList
	}
	err := json.Unmarshal(text, &one)
	if *l = one.Queue; one.QueueName != "" {
		*l = queueList{one.queueRow}
	}
	return err
}

// Scheduler refuses any but those two.
func (rm ResourceManager) Scheduler(ctx context.Context) (s Scheduler, err error) {
	var page struct {
		SchedulerInfo struct {
			queueRow
			RootQueue queueRow
		}
	}
	if err := rm.get(ctx, "scheduler", "scheduler", &page); err != nil {
		return s, err
	}
	switch info := page.SchedulerInfo; info.Type {
	case capacityScheduler:
		s.root = info.queueRow
	case fairScheduler:
		s.root, s.fair = info.RootQueue, true
	default:
		return s, fmt.Errorf("its scheduler is %.40q, which has no queue to measure; give --max-executors in place of --rm", info.Type)
	}
	var list struct{ Node []labelledNode }
	if err := rm.get(ctx, "nodes", "nodes", &list); err != nil {
		return s, err
	}
	s.nodes = slices.DeleteFunc(list.Node, func(n labelledNode) bool { return n.State != "RUNNING" })
	err = rm.ask(ctx, "/conf", func(site *site) (err error) {
		s.sizing, err = readSizing(ctx, site, s.fair)
		return err
	})
	if isRefusal(err) {
		s.sizing.assumed, err = true, nil
	}
	return s, err
}

// sizing is how a scheduler rounds a request.
type sizing struct {
	smallest, step, largest Capacity
	// assumed says that these are YARN's defaults, since only its admins may read the real ones.
	assumed bool
}

// readSizing gives the defaults for what it could not read.
func readSizing(ctx context.Context, site *site, fair bool) (sizing, error) {
	conf := settings{site: site}
	number := func(key string, otherwise int) int {
		// The keys of resource types may have a unit.
		text, inGB := strings.CutSuffix(strings.TrimSuffix(conf.get(ctx, key), "Mi"), "Gi")
		value, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return otherwise
		} else if inGB {
			return value << 10
		}
		return value
	}
	read := func(kind string, otherwise Capacity) Capacity {
		return Capacity{
			MB:    number("yarn.resource-types.memory-mb."+kind, number("yarn.scheduler."+kind+"-mb", otherwise.MB)),
			Cores: number("yarn.resource-types.vcores."+kind, number("yarn.scheduler."+kind+"-vcores", otherwise.Cores)),
		}
	}
	s := sizing{smallest: read("minimum-allocation", Capacity{1024, 1}), largest: read("maximum-allocation", Capacity{math.MaxInt32, math.MaxInt32})}
	if s.step = s.smallest; fair {
		s.step = read("increment-allocation", Capacity{1024, 1})
	}
	return s, conf.err
}

// A branch is a queue, after its ancestors.
type branch []queueRow

func (b branch) queue() queueRow { return b[len(b)-1] }

// path is such as root.eng.etl, which is what the Fair scheduler calls the name.
func (b branch) path() string {
	var names []string
	for _, row := range b {
		names = append(names, row.QueueName[strings.LastIndex(row.QueueName, ".")+1:])
	}
	return strings.Join(names, ".")
}

// isLeaf knows that a parent may have no child yet.
func (b branch) isLeaf() bool { return strings.HasSuffix(b.queue().Type, "LeafQueueInfo") }

func (b branch) all() []branch {
	found := []branch{b}
	for _, child := range slices.Concat(b.queue().Queues, b.queue().ChildQueues) {
		found = append(found, append(slices.Clip(b), child).all()...)
	}
	return found
}

// Queue finds a queue that takes applications, by its path or by any end of it that is not ambiguous.
func (s Scheduler) Queue(name string) (Queue, error) {
	all := branch{s.root}.all()
	leaves := slices.DeleteFunc(slices.Clone(all), func(b branch) bool { return !b.isLeaf() })
	found := endingIn(all, name)
	if exact := endingIn(all, "root."+name); len(exact) == 1 {
		found = exact
	}
	switch {
	case len(found) == 0:
		return Queue{}, fmt.Errorf("there is no queue %q; choose one of: %s", name, paths(leaves))
	case len(found) > 1:
		return Queue{}, fmt.Errorf("several queues are named %q; choose one of: %s", name, paths(found))
	case !found[0].isLeaf():
		return Queue{}, fmt.Errorf("%s is a parent queue, and takes no application; choose one of: %s", found[0].path(), paths(leaves))
	case cmp.Or(found[0].queue().State, "RUNNING") != "RUNNING":
		return Queue{}, fmt.Errorf("%s is %s, and takes no application; start it, or choose another", found[0].path(), found[0].queue().State)
	case s.fair:
		return s.fairQueue(found[0]), nil
	}
	queue := s.capacityQueue(found[0])
	// Before Hadoop 3.3 it takes only the last name, which is then never ambiguous.
	if short := found[0].queue().QueueName; len(endingIn(all, short)) == 1 {
		queue.Name = short
	}
	// It does not say which resource calculator it has. But only the one that counts cores gives these limits more than one.
	queue.countsCores = slices.ContainsFunc(leaves, func(b branch) bool { return b.queue().AMResourceLimit.VCores > 1 })
	return queue, nil
}

func endingIn(all []branch, name string) []branch {
	return slices.DeleteFunc(slices.Clone(all), func(b branch) bool { return !strings.HasSuffix("."+b.path(), "."+name) })
}

func paths(branches []branch) string {
	const most = 20
	var names []string
	for _, b := range branches[:min(len(branches), most)] {
		names = append(names, b.path())
	}
	if slices.Sort(names); len(branches) > most {
		names = append(names, fmt.Sprintf("and %d more", len(branches)-most))
	}
	return strings.Join(names, ", ")
}

// fairQueue is bounded by each of its ancestors. Whatever its policy, the Fair scheduler holds cores to those bounds too.
func (s Scheduler) fairQueue(b branch) Queue {
	queue := s.whole(b, func(labelledNode) bool { return true })
	for _, row := range b {
		if row.MaxResources != nil {
			queue.limit = queue.limit.within(Capacity{row.MaxResources.Memory, row.MaxResources.VCores})
		}
	}
	queue.userLimit, queue.countsCores = queue.limit, true
	queue.largest = b.queue().MaxContainerAllocation.or(queue.largest)
	return queue
}

// capacityQueue has a share of the nodes that bear its label, or that bear none.
func (s Scheduler) capacityQueue(b branch) Queue {
	row := b.queue()
	label := strings.TrimPrefix(row.DefaultNodeLabelExpression, "<DEFAULT_PARTITION>")
	queue := s.whole(b, func(n labelledNode) bool { return strings.Join(n.NodeLabels, ",") == label })
	share, partition := row.shareRow, queue.limit
	for _, other := range row.Capacities.QueueCapacitiesByPartition {
		if other.PartitionName == label {
			share = other
		}
	}
	queue.limit = share.EffectiveMaxResource.or(partition.percent(share.AbsoluteMaxCapacity))
	if queue.userLimit = queue.limit; row.UserLimitFactor > 0 && share.AbsoluteCapacity > 0 {
		queue.userLimit = partition.percent(share.AbsoluteCapacity * row.UserLimitFactor).within(queue.limit)
	}
	queue.largest = row.MaximumAllocation.or(queue.largest)
	return queue
}

// whole is a queue that may fill the nodes that it uses.
func (s Scheduler) whole(b branch, uses func(labelledNode) bool) Queue {
	queue := Queue{Name: b.path(), sizing: s.sizing}
	for _, n := range s.nodes {
		if room := n.node().Capacity; uses(n) {
			queue.nodes = append(queue.nodes, room)
			queue.limit = Capacity{queue.limit.MB + room.MB, queue.limit.Cores + room.Cores}
		}
	}
	return queue
}
