package view

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"nmroll/internal/timeline"
)

//go:embed timeline.html
var timelineTemplate string

// TimelineHTML writes a Spark run as one page, which has no script and loads nothing.
func TimelineHTML(w io.Writer, report timeline.Report) error {
	page, err := template.New("timeline").Funcs(template.FuncMap{
		"lasting":   lasting,
		"shortened": shortened,
		"words":     func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
		"elapsed":   elapsed,
	}).Parse(timelineTemplate)
	if err != nil {
		return err
	}
	run := newSparkRun(report)
	return page.Execute(w, drawing{run, newChart(run.Report, drawingSize)})
}

// A drawing places a run's parts for the template. Places are percentages, so the chart fits any window and its text keeps its size.
type drawing struct {
	sparkRun
	chart chart
}

// drawingSize is the width and the height of the square in which paths are drawn.
const drawingSize = 1000

func percent(part, whole float64) string {
	return strconv.FormatFloat(min(max(100*part/max(whole, rounding), 0), 100), 'f', 2, 64) + "%"
}

// elapsed writes a time from the start to the second, however long the run.
func elapsed(seconds float64) string {
	whole := int64(seconds)
	return fmt.Sprintf("%d:%02d:%02d", whole/hour, whole%hour/minute, whole%minute)
}

func (d drawing) X(seconds float64) string { return percent(seconds, d.chart.seconds) }

func (d drawing) Y(executors int) string {
	return percent(d.chart.top()-float64(executors), d.chart.top())
}

func (d drawing) Times() []float64          { return d.chart.times(8) }
func (d drawing) InTasks(executors int) int { return executors * d.TasksPerExecutor }
func (d drawing) MostWaiting() int          { return d.chart.mostWaiting }
func (d drawing) BusyPath() string          { return d.path(load.busy) }
func (d drawing) HeldPath() string          { return d.path(load.executors) }
func (d drawing) WantedPath() string        { return d.path(load.wanted) }

func (d drawing) ShowsMaximum() bool {
	return d.Allocation.Dynamic && d.Allocation.MaxExecutors > 0 && float64(d.Allocation.MaxExecutors) <= d.chart.top()
}

func (d drawing) Levels() (levels []int) {
	for i := range d.chart.steps + 1 {
		levels = append(levels, i*d.chart.step)
	}
	return levels
}

// path goes along the top of the columns, from the axis and back to it.
func (d drawing) path(height func(load) float64) string {
	var path strings.Builder
	last := drawingSize
	fmt.Fprintf(&path, "M0 %d", last)
	for x, column := range d.chart.columns {
		if y := int(math.Round(drawingSize * max(1-height(column)/d.chart.top(), 0))); y != last {
			fmt.Fprintf(&path, "H%dV%d", x, y)
			last = y
		}
	}
	fmt.Fprintf(&path, "H%dV%[1]d", drawingSize)
	return path.String()
}

// OverflowPath has a dash above each stretch that is off the scale.
func (d drawing) OverflowPath() string {
	var path strings.Builder
	var open bool
	for x, column := range append(slices.Clone(d.chart.columns), load{}) {
		over := d.chart.overflows(column)
		if over && !open {
			fmt.Fprintf(&path, "M%d 0", x)
		} else if !over && open {
			fmt.Fprintf(&path, "H%d", x)
		}
		open = over
	}
	return path.String()
}

// A reading is a strip of the chart, which tells its figures under the pointer.
type reading struct{ X, Width, Text string }

func (d drawing) Readings() (readings []reading) {
	const strips = 100
	slots := float64(d.TasksPerExecutor)
	for i, column := range newChart(d.Report, strips).columns {
		readings = append(readings, reading{
			X: percent(float64(i), strips), Width: percent(1, strips),
			Text: fmt.Sprintf("From %s, on average:\n%.1f executors\n%.1f running tasks\n%.1f waiting tasks",
				elapsed(float64(i)/strips*d.chart.seconds), column.held, column.running*slots, column.waiting*slots),
		})
	}
	return readings
}

// A markLane has the marks of one kind.
type markLane struct {
	Name  string
	Marks []timeline.Mark
	most  int
}

// Radius gives a mark an area that grows with its count.
func (l markLane) Radius(mark timeline.Mark) string {
	const smallest, largest = 2.5, 7.5
	return fmt.Sprintf("%.1f", smallest+(largest-smallest)*math.Sqrt(float64(mark.Count)/float64(max(l.most, 10))))
}

func (d drawing) MarkLanes() (lanes []markLane) {
	for _, lane := range markKinds {
		next := markLane{Name: lane.name}
		for _, mark := range d.Marks {
			if mark.Kind == lane.kind {
				next.Marks, next.most = append(next.Marks, mark), max(next.most, mark.Count)
			}
		}
		if next.Marks != nil {
			lanes = append(lanes, next)
		}
	}
	return lanes
}

// A stageBar is a stage in its lane.
type stageBar struct {
	timeline.Stage
	Width   string
	Seconds float64
	// Roomy is true if the bar is wide enough for a label.
	Roomy bool
}

// StageLanes puts each stage in the first lane that is free, or else in the one that is free soonest.
func (d drawing) StageLanes() (lanes [][]stageBar) {
	const mostLanes, thinnest, roomy = 6, 0.002, 0.025
	var ends []float64
	for _, stage := range d.Stages {
		lane := slices.IndexFunc(ends, func(end float64) bool { return end <= stage.Start })
		if lane < 0 && len(lanes) < mostLanes {
			lane, lanes, ends = len(lanes), append(lanes, nil), append(ends, 0)
		} else if lane < 0 {
			lane = slices.Index(ends, slices.Min(ends))
		}
		seconds := stage.End - stage.Start
		share := seconds / d.chart.seconds
		lanes[lane] = append(lanes[lane], stageBar{stage, percent(max(share, thinnest), 1), seconds, share >= roomy})
		ends[lane] = max(ends[lane], stage.End)
	}
	return lanes
}

// Bars are an alternative's executor-hours and waiting, each as a share of the most that any has.
func (d drawing) Bars(of replay) (bars struct{ Cost, Waiting string }) {
	var cost, waiting float64
	for _, other := range d.Alternatives {
		cost, waiting = max(cost, other.ExecutorSeconds), max(waiting, other.WaitingSeconds)
	}
	bars.Cost, bars.Waiting = percent(of.ExecutorSeconds, cost), percent(of.WaitingSeconds, waiting)
	return bars
}
