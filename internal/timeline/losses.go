package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nmroll/internal/eventlog"
	"nmroll/internal/sparkconf"
)

// losses are the shuffle files that could not be had.
type losses struct {
	fetches     map[string]*failures // by cause
	resubmitted int
}

type failures struct {
	count   int
	hosts   map[string]int
	message string // the first
}

const (
	serviceForgot      = "service_lost_state"
	serviceUnreachable = "service_unreachable"
	executorGone       = "executor_gone"
	filesUnreadable    = "files_unreadable"
)

func (r *Run) fetchFailed(end eventlog.TaskEnd) {
	fetch := cmp.Or(end.Fetch, &eventlog.FetchFailure{})
	cause, host := r.causeOf(fetch), cmp.Or(fetch.Host, "an unknown host")
	if r.losses.fetches == nil {
		r.losses.fetches = map[string]*failures{}
	}
	if r.losses.fetches[cause] == nil {
		r.losses.fetches[cause] = &failures{hosts: map[string]int{}, message: rootCause(fetch.Message)}
	}
	r.losses.fetches[cause].count++
	r.losses.fetches[cause].hosts[host]++
	r.counts.FetchFailures++
	r.marks.add(r.now, FetchFailed, fmt.Sprintf("stage %d, from %s", end.Stage, host))
}

func rootCause(trace string) string {
	causes := strings.Split(trace, "Caused by: ")
	return firstLine(causes[len(causes)-1])
}

func (r *Run) causeOf(fetch *eventlog.FetchFailure) string {
	says := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(fetch.Message, text) })
	}
	unreachable := says("Failed to connect", "Connecting to", "Connection refused", "Connection reset")
	writer := r.executors[fetch.Executor]
	switch {
	case says("Executor is not registered"):
		return serviceForgot
	case r.service && unreachable:
		return serviceUnreachable
	case !r.service && (unreachable || writer == nil || writer.gone):
		return executorGone
	}
	return filesUnreadable
}

func (r *Run) lossReasons() (reasons []Reason) {
	keepFiles := "Let the shuffle service keep the files (`nmroll apply`, then " + sparkconf.Service + "=true)"
	if onKubernetes(r.conf) {
		keepFiles = "Have the files moved off executors that leave (`nmroll spark conf --via decommission`)"
	}
	fixes := map[string]string{
		serviceForgot: "A NodeManager restarted and forgot its executors. Set `recovery: true` in the inventory, and run `nmroll apply`.",
		serviceUnreachable: "The shuffle service was down or overloaded for longer than " + sparkconf.FetchRetries + " × " + sparkconf.FetchRetryWait +
			". Check it and its heap with `nmroll drift`, and raise those two.",
		executorGone:    keepFiles + ", and find out why the executors went.",
		filesUnreadable: "The logs on those hosts say why. Check their disks, and that nothing cleans YARN's local folders while a job runs.",
	}
	fetches := r.losses.fetches
	for _, cause := range commonestFirst(fetches, func(f *failures) int { return f.count }) {
		f := fetches[cause]
		hosts := commonestFirst(f.hosts, func(count int) int { return count })
		if len(hosts) > 3 {
			hosts = append(hosts[:3], count(len(hosts)-3, "other host"))
		}
		evidence := fmt.Sprintf("%s could not fetch shuffle files from %s: %s", count(f.count, "task"), strings.Join(hosts, ", "), f.message)
		reasons = append(reasons, Reason{cause, evidence, fixes[cause]})
	}
	if n := r.losses.resubmitted; n > 0 && fetches[executorGone] == nil {
		evidence := fmt.Sprintf("The output of %s went with a lost executor, and had to be made again.", count(n, "finished task"))
		reasons = append(reasons, Reason{executorGone, evidence, fixes[executorGone]})
	}
	return reasons
}

func commonestFirst[V any](counted map[string]V, count func(V) int) []string {
	return slices.SortedFunc(maps.Keys(counted), func(a, b string) int {
		return cmp.Or(cmp.Compare(count(counted[b]), count(counted[a])), cmp.Compare(a, b))
	})
}
