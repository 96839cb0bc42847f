package yarnapi

import (
	"fmt"
	"slices"
)

// Queue is what a queue can hold when the rest of the cluster is idle.
type Queue struct {
	// Name is what an application gives as its queue.
	Name string

	sizing
	limit, userLimit Capacity
	nodes            []Capacity
	countsCores      bool
}

// Room is how many containers of one size a queue can hold.
type Room struct {
	// Container is the size that the scheduler grants. Its Cores are 0 where they do not count.
	Container Capacity
	// PerUser is less than All where user-limit-factor keeps one user from the whole queue.
	All, PerUser int
	// Assumed says that the request was rounded by YARN's defaults, since only its admins may read the real settings.
	Assumed bool
}

// Room refuses a request that the scheduler would refuse, or never grant.
func (q Queue) Room(request Capacity) (Room, error) {
	if len(q.nodes) == 0 {
		return Room{}, fmt.Errorf("the queue %s has no running node", q.Name)
	}
	// A scheduler checks a request's cores even if it does not count them.
	if request.within(q.largest) != request {
		return Room{}, fmt.Errorf("the queue %s allows a container at most %s", q.Name, q.largest)
	}
	if !slices.ContainsFunc(q.nodes, func(node Capacity) bool { return request.within(node) == request }) {
		return Room{}, fmt.Errorf("the queue %s has no node that large", q.Name)
	}
	size := Capacity{
		MB:    roundUp(max(request.MB, q.smallest.MB), q.step.MB),
		Cores: roundUp(max(request.Cores, q.smallest.Cores), q.step.Cores),
	}.within(q.largest)
	if !q.countsCores {
		size.Cores = 0
	}
	var onNodes int
	for _, node := range q.nodes {
		onNodes += node.holds(size)
	}
	room := Room{Container: size, All: min(onNodes, q.limit.holds(size)), PerUser: min(onNodes, q.userLimit.holds(size)), Assumed: q.assumed}
	if room.All == 0 {
		return Room{}, fmt.Errorf("the queue %s has no room for one, once that is rounded up; it has %s in all", q.Name, q.limit)
	}
	return room, nil
}

func roundUp(value, step int) int {
	step = max(step, 1)
	return (value + step - 1) / step * step
}

func (c Capacity) holds(size Capacity) int {
	if size.Cores == 0 {
		return c.MB / size.MB
	}
	return min(c.MB/size.MB, c.Cores/size.Cores)
}

func (c Capacity) within(bound Capacity) Capacity {
	return Capacity{min(c.MB, bound.MB), min(c.Cores, bound.Cores)}
}

// percent allows for YARN's 32-bit fractions, in which 70 is 69.99999.
func (c Capacity) percent(share float64) Capacity {
	share = share / 100 * (1 + 1e-6)
	return Capacity{int(float64(c.MB) * share), int(float64(c.Cores) * share)}
}
