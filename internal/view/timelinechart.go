package view

import (
	"fmt"
	"math"
	"strings"

	"nmroll/internal/timeline"
)

// A load is a run's mean state over a time. It counts tasks as the executors that they would fill.
type load struct{ held, running, waiting float64 }

// busy is no more than is held, though a lost executor's tasks end after it does.
func (l load) busy() float64      { return min(l.running, l.held) }
func (l load) executors() float64 { return l.held }
func (l load) wanted() float64    { return l.held + l.waiting }

// A chart is a run in columns of equal time, for a terminal or a page.
type chart struct {
	columns []load
	seconds float64
	// The executors' axis has so many steps of that size.
	steps, step int
	// mostWaiting is in tasks, and tells how far off the scale they go.
	mostWaiting int
}

func newChart(report timeline.Report, columns int) chart {
	c := chart{columns: make([]load, columns), seconds: max(report.Application.Seconds, 0.001)}
	width, slots := c.seconds/float64(columns), float64(max(report.TasksPerExecutor, 1))
	for i, point := range report.Series {
		from, to := max(point.At, 0)/width, float64(columns)
		if i+1 < len(report.Series) {
			to = min(report.Series[i+1].At/width, to)
		}
		c.mostWaiting = max(c.mostWaiting, point.PeakWaiting)
		for at := math.Floor(from); at < to; at++ {
			share, column := min(to, at+1)-max(from, at), &c.columns[int(at)]
			column.held += share * point.Executors
			column.running += share * point.Running / slots
			column.waiting += share * point.Waiting / slots
		}
	}
	// A backlog is often a hundred times the executors, and would flatten them.
	peak := float64(max(report.PeakExecutors, 1))
	top := peak
	for _, column := range c.columns {
		top = max(top, min(column.wanted(), 1.5*peak))
	}
	const mostSteps = 6
	c.step = roundUp(top / mostSteps)
	c.steps = int(math.Ceil(top/float64(c.step) - rounding))
	return c
}

// rounding is the error that a sum of shares may have.
const rounding = 1e-6

func (c chart) top() float64 { return float64(c.steps * c.step) }

func (c chart) overflows(column load) bool { return column.wanted() > c.top()+rounding }

// roundUp gives the first of 1, 2, 5, 10, 20 and so on that is at least that.
func roundUp(least float64) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if float64(digit*power) >= least {
				return digit * power
			}
		}
	}
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// times are the round moments to label, from 0 and at most that many more.
func (c chart) times(most int) (times []float64) {
	least := c.seconds / float64(most)
	step := float64(day * roundUp(least/day))
	for _, round := range []float64{1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour} {
		if round >= least {
			step = round
			break
		}
	}
	for at := 0.0; at <= c.seconds; at += step {
		times = append(times, at)
	}
	return times
}

// lasting writes a time in its two largest units, such as 3d4h, 2m5s or 1.5s.
func lasting(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%gs", math.Round(seconds*10)/10)
	}
	units := []struct {
		size int64
		name string
	}{{day, "d"}, {hour, "h"}, {minute, "m"}, {1, "s"}}
	for len(units) > 2 && seconds < float64(units[0].size) {
		units = units[1:]
	}
	rest := int64(math.Round(seconds/float64(units[1].size))) * units[1].size
	if float64(rest) != seconds {
		return lasting(float64(rest)) // rounding may have reached a larger unit
	}
	var text strings.Builder
	for _, unit := range units[:2] {
		if rest >= unit.size {
			fmt.Fprintf(&text, "%d%s", rest/unit.size, unit.name)
		}
		rest %= unit.size
	}
	return text.String()
}
