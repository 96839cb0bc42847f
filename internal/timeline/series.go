package timeline

import "math"

// A series keeps the levels of a run of any length in a bounded number of buckets, which widen as they fill up.
type series struct {
	buckets []bucket
	shift   int // a bucket is 1<<shift ms wide
}

// A bucket keeps its last level apart, or a burst would be spread over the lull after it.
type bucket struct {
	from, lastAt millis
	sum          [3]float64 // of each value over time, until lastAt
	peak, last   level      // peak is until lastAt too
}

func (s *series) add(at millis, l level) {
	s.merge(bucket{from: at, lastAt: at, last: l})
	for len(s.buckets) >= MaxPoints/2 {
		narrow := s.buckets
		s.buckets = s.buckets[:0]
		s.shift++
		for _, b := range narrow {
			s.merge(b)
		}
	}
}

func (s *series) merge(next bucket) {
	if len(s.buckets) == 0 || s.buckets[len(s.buckets)-1].from>>s.shift != next.from>>s.shift {
		s.buckets = append(s.buckets, next)
		return
	}
	b := &s.buckets[len(s.buckets)-1]
	for i, value := range b.last.values() {
		b.sum[i] += value*float64(next.from-b.lastAt) + next.sum[i]
	}
	b.peak, b.lastAt, b.last = b.peak.orMore(b.last).orMore(next.peak), next.lastAt, next.last
}

func (l level) values() [3]float64 {
	return [3]float64{float64(l.executors), float64(l.running), float64(l.waiting)}
}

func (l level) orMore(o level) level {
	return level{max(l.executors, o.executors), max(l.running, o.running), max(l.waiting, o.waiting)}
}

// points start at 0, and end with the run.
func (s *series) points(start millis) []Point {
	points := []Point{{}}
	add := func(at millis, sum [3]float64, over millis, peak level) {
		mean := func(i int) float64 { return math.Round(100*sum[i]/float64(over)) / 100 }
		p := Point{seconds(max(0, at-start)), mean(0), mean(1), mean(2), peak.executors, peak.running, peak.waiting}
		if points[len(points)-1].At == p.At {
			points = points[:len(points)-1]
		}
		points = append(points, p)
	}
	for _, b := range s.buckets {
		if b.lastAt > b.from {
			add(b.from, b.sum, b.lastAt-b.from, b.peak)
		}
		add(b.lastAt, b.last.values(), 1, b.last)
	}
	return points
}

// marks are bounded in the same way, each kind apart.
type marks struct {
	list   []mark
	latest map[MarkKind]int
	shift  int
}

type mark struct {
	Mark
	at millis
}

func (m *marks) add(at millis, kind MarkKind, detail string) {
	m.merge(mark{Mark{Kind: kind, Count: 1, Detail: detail}, at})
	for len(m.list) > MaxMarks {
		narrow := m.list
		*m = marks{list: m.list[:0], shift: m.shift + 1}
		for _, next := range narrow {
			m.merge(next)
		}
	}
}

func (m *marks) merge(next mark) {
	if i, seen := m.latest[next.Kind]; seen && m.shift > 0 && m.list[i].at>>m.shift == next.at>>m.shift {
		m.list[i].Count += next.Count
		return
	}
	if m.latest == nil {
		m.latest = map[MarkKind]int{}
	}
	m.latest[next.Kind] = len(m.list)
	m.list = append(m.list, next)
}

func (m *marks) since(start millis) []Mark {
	list := make([]Mark, len(m.list))
	for i, next := range m.list {
		list[i] = next.Mark
		list[i].At = seconds(max(0, next.at-start))
	}
	return list
}
