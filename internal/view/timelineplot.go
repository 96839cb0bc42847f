package view

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"nmroll/internal/timeline"
)

// A glyph is one cell of the plot. They are ASCII, since East Asian terminals draw blocks two cells wide.
type glyph struct {
	sign   string
	colour ansi.Color
}

var (
	busyGlyph     = glyph{"#", ansi.Blue}
	idleGlyph     = glyph{".", nil}
	waitingGlyph  = glyph{"+", ansi.Yellow}
	overflowGlyph = glyph{"^", ansi.Yellow}
	blankGlyph    = glyph{" ", nil}
)

// markKinds are the lanes under a chart, in order.
var markKinds = []struct {
	kind  timeline.MarkKind
	name  string
	glyph glyph
}{
	{timeline.Added, "added", glyph{"|", ansi.Green}},
	{timeline.Removed, "removed", glyph{"|", nil}},
	{timeline.Lost, "lost", glyph{"x", ansi.Red}},
	{timeline.FetchFailed, "fetch failed", glyph{"x", ansi.Red}},
}

const (
	plotRows   = 12
	plotMargin = len("fetch failed |")
	// labelRoom fits the longest time on the axis, and a gap.
	labelRoom = 8
)

// plot draws a run as wide as the terminal, and 80 columns wide in a pipe.
func (s style) plot(report timeline.Report) string {
	width := 80
	if s.width > 0 {
		width = min(max(s.width, 40), 160)
	}
	c := newChart(report, width-plotMargin-1)
	var out strings.Builder
	fmt.Fprintf(&out, "Executors, of %s each:\n%s\n", count(report.TasksPerExecutor, "task"), s.legend(c))
	rowsPerStep := plotRows / c.steps
	for row := rowsPerStep * c.steps; row > 0; row-- {
		var label string
		if row%rowsPerStep == 0 {
			label = strconv.Itoa(row / rowsPerStep * c.step)
		}
		cells := make([]glyph, len(c.columns))
		for i, column := range c.columns {
			cells[i] = c.cell(column, row, rowsPerStep*c.steps)
		}
		out.WriteString(s.row(label, "|", cells))
	}
	out.WriteString(c.timeAxis() + s.markLanes(c, report.Marks))
	return out.String()
}

func (s style) legend(c chart) string {
	entry := func(g glyph, meaning string) string { return s.paint(g.colour, g.sign) + " " + meaning }
	entries := []string{entry(busyGlyph, "running tasks"), entry(idleGlyph, "idle"), entry(waitingGlyph, "waiting tasks")}
	if slices.ContainsFunc(c.columns, c.overflows) {
		entries = append(entries, entry(overflowGlyph, fmt.Sprintf("up to %d", c.mostWaiting)))
	}
	return strings.Join(entries, "   ")
}

// cell stacks running tasks, idle executors and waiting tasks. A few executors still get a cell, and a lone task among many does.
func (c chart) cell(column load, row, rows int) glyph {
	height := func(executors float64) int {
		if executors < rounding {
			return 0
		}
		return max(int(math.Round(executors/c.top()*float64(rows))), 1)
	}
	held := height(column.held)
	switch {
	case row <= height(column.busy()) && (held > 1 || column.busy() >= column.held/2):
		return busyGlyph
	case row <= held:
		return idleGlyph
	case row == rows && c.overflows(column):
		return overflowGlyph
	case row <= height(column.wanted()):
		return waitingGlyph
	}
	return blankGlyph
}

func (s style) row(label, edge string, cells []glyph) string {
	var text strings.Builder
	for len(cells) > 0 {
		like := 1
		for like < len(cells) && cells[like] == cells[0] {
			like++
		}
		text.WriteString(s.paint(cells[0].colour, strings.Repeat(cells[0].sign, like)))
		cells = cells[like:]
	}
	return strings.TrimRight(fmt.Sprintf("%*s %s%s", plotMargin-2, label, edge, &text), " ") + "\n"
}

func (c chart) columnAt(seconds float64) int {
	return min(max(int(seconds/c.seconds*float64(len(c.columns))), 0), len(c.columns)-1)
}

func (c chart) timeAxis() string {
	rule, labels := []byte(strings.Repeat("-", len(c.columns))), ""
	for _, at := range c.times(len(c.columns) / labelRoom) {
		column, label := c.columnAt(at), lasting(at)
		rule[column] = '+'
		if start := min(column, len(rule)-len(label)); start > len(labels) || at == 0 {
			labels = fmt.Sprintf("%-*s%s", start, labels, label)
		}
	}
	return fmt.Sprintf("%*s%s\n%*s%s\n", plotMargin, "0 +", rule, plotMargin, "", labels)
}

func (s style) markLanes(c chart, marks []timeline.Mark) (lanes string) {
	for _, lane := range markKinds {
		cells := slices.Repeat([]glyph{blankGlyph}, len(c.columns))
		for _, mark := range marks {
			if mark.Kind == lane.kind {
				cells[c.columnAt(mark.At)] = lane.glyph
			}
		}
		if slices.Contains(cells, lane.glyph) {
			lanes += s.row(lane.name, " ", cells)
		}
	}
	return lanes
}
