package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A large log is a real run's job, with its executor, run sideBySide times at once, wave after wave.
const (
	sideBySide = 20
	idStride   = 1000 // more than the real run has of anything
)

// What a number in a line is, by its group in movable.
const (
	aTime = iota + 1
	anID
	aMetric
)

var movable = regexp.MustCompile(`"(?:Timestamp|[A-Za-z]+ Time)":(\d{13})\b` +
	`|"(?:Job|Stage|Task|Executor|RDD|Parent) IDs?":["\[]?(\d+(?:,\d+)*)` +
	`|"(?:Update|Value|[A-Za-z ]+ Time)":([1-9]\d+)`)

// A stencil is a line whose numbers can be moved.
type stencil []slot

type slot struct {
	before       string
	kind, number int
}

func cutStencil(line string) (s stencil) {
	done := 0
	for _, at := range movable.FindAllStringSubmatchIndex(line, -1) {
		kind := aTime
		for at[2*kind] < 0 {
			kind++
		}
		before := line[done:at[2*kind]]
		for digits := range strings.SplitSeq(line[at[2*kind]:at[1]], ",") {
			number, _ := strconv.Atoi(digits)
			s, before = append(s, slot{before, kind, number}), ","
		}
		done = at[1]
	}
	return append(s, slot{before: line[done:]})
}

// print gives the nth copy. Its metrics vary, or the log would pack ten times as well as a real one.
func (s stencil) print(to []byte, later, nth int) []byte {
	chance := rand.New(rand.NewPCG(uint64(nth), uint64(len(s))))
	for _, part := range s {
		to = append(to, part.before...)
		switch part.kind {
		case aTime:
			to = strconv.AppendInt(to, int64(part.number+later), 10)
		case anID:
			to = strconv.AppendInt(to, int64(part.number+nth*idStride), 10)
		case aMetric:
			to = strconv.AppendInt(to, int64(part.number+chance.IntN(part.number)), 10)
		}
	}
	return to
}

// multiply writes a log of at least size bytes, and returns what is in it.
func multiply(run, path string, size int) (total counts, _ error) {
	lines := strings.SplitAfter(strings.TrimSpace(run), "\n")
	head, end := lines[:slices.IndexFunc(lines, isEvent("ApplicationStart"))+1], lines[len(lines)-1]
	if len(head) == 0 || !isEvent("ApplicationEnd")(end) || !slices.ContainsFunc(lines, isEvent("ExecutorRemoved")) {
		return total, fmt.Errorf("the real run is not whole: its last event is %.200s", end)
	}
	var body []stencil
	for _, line := range lines[len(head) : len(lines)-1] {
		body = append(body, cutStencil(line))
	}
	period := int(gjson.Get(end, "Timestamp").Int() - gjson.Get(head[len(head)-1], "Timestamp").Int())
	file, err := os.Create(path)
	if err != nil {
		return total, err
	}
	out := bufio.NewWriterSize(file, 1<<20) // it keeps its first error for Flush
	written, _ := out.WriteString(strings.Join(head, ""))
	waves := 0
	for ; written < size; waves++ {
		for _, line := range body {
			for i := range sideBySide {
				text := line.print(out.AvailableBuffer(), waves*period, waves*sideBySide+i)
				_, _ = out.Write(text)
				written += len(text)
			}
		}
	}
	_, _ = out.Write(cutStencil(end+"\n").print(nil, (waves-1)*period, 0))
	all := func(kind string) int { return waves * sideBySide * strings.Count(run, opening(kind)) }
	total = counts{Added: all("ExecutorAdded"), Removed: all("ExecutorRemoved"), Stages: all("StageSubmitted"), Tasks: all("TaskStart")}
	return total, errors.Join(out.Flush(), file.Close())
}

func opening(kind string) string { return `{"Event":"SparkListener` + kind + `"` }

func isEvent(kind string) func(string) bool {
	return func(line string) bool { return strings.HasPrefix(line, opening(kind)) }
}
