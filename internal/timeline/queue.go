package timeline

// A queue gives out the value with the lowest key first. It is not container/heap, which would allocate for each task of each replay.
type queue[T any] []keyed[T]

type keyed[T any] struct {
	key   int64
	value T
}

func (q queue[T]) first() int64 {
	if len(q) == 0 {
		return never
	}
	return q[0].key
}

func (q *queue[T]) push(key int64, value T) {
	*q = append(*q, keyed[T]{})
	q.raise(len(*q)-1, keyed[T]{key, value})
}

// raise puts the item in the hole, or as far above it as it belongs.
func (q queue[T]) raise(hole int, item keyed[T]) {
	for ; hole > 0 && item.key < q[(hole-1)/2].key; hole = (hole - 1) / 2 {
		q[hole] = q[(hole-1)/2]
	}
	q[hole] = item
}

func (q *queue[T]) pop() T {
	items, last := *q, len(*q)-1
	value, hole := items[0].value, 0
	for child := 1; child < last; child = 2*hole + 1 {
		if items[child+1].key < items[child].key && child+1 < last {
			child++
		}
		items[hole], hole = items[child], child
	}
	items.raise(hole, items[last])
	*q = items[:last]
	return value
}
