package timeline_test

import (
	"fmt"
	"strings"
	"testing"

	"nmroll/internal/eventlog"
	"nmroll/internal/sparklint"
	"nmroll/internal/timeline"
)

// Shapes of run that are too long or too unlucky for the lab.

func TestReleasingSomeExecutorsDoesNotExcuseIdling(t *testing.T) {
	polls := begin("initialExecutors=2").add(5, 1, 2).remove(65, released, 2)
	bursts := begin()
	for i := range 20 {
		at := 10 + 50*float64(i)
		polls.stage(at, at+3, i, 1)
		// Each comes 30 s after the last was released, which alone would look like thrashing.
		at = 10 + 100*float64(i)
		bursts.add(at-1, i).stage(at, at+10, i, i).remove(at+70, released, i)
	}
	wantVerdict(t, polls.end(1000).report(), timeline.NeverScaledDown, "long_idle_timeout")
	wantVerdict(t, bursts.end(2000).report(), timeline.NeverScaledDown, "long_idle_timeout")
	floor := begin("minExecutors=3").add(5, 1, 2, 3, 4).stage(5, 100, 0, 1, 2, 3, 4).remove(160, released, 4).end(9000)
	wantVerdict(t, floor.report(), timeline.NeverScaledDown, "high_minimum")
}

func TestARunStarvedAfterPreemptionDidNotScaleWell(t *testing.T) {
	s := begin("initialExecutors=4", "maxExecutors=4").add(5, 1, 2, 3, 4).remove(9, "Container c on host: h was preempted.", 2, 3, 4).submit(10, 0, 200)
	for i := range 100 {
		at := 10 + 10*float64(i)
		s.task(at, at+10, 0, 1).task(at, at+10, 0, 1)
	}
	report := s.complete(1010, 0).end(1010).report()
	wantVerdict(t, report, timeline.SatAtMaximum, "cluster_full")
	if last := report.Reasons[len(report.Reasons)-1]; last.Cause != "executors_lost" || !strings.Contains(last.Evidence, "preempted") {
		t.Errorf("the last reason is %+v", last)
	}
	if !strings.Contains(fmt.Sprint(report.Notes), "% of the real length") || len(report.Recommendation.Settings) > 0 {
		t.Errorf("notes %q, recommendation %+v", report.Notes, report.Recommendation)
	}
}

func TestAClockSetBackIsNoted(t *testing.T) {
	s := begin().add(5, 1).stage(5, 1000, 0, 1).stage(400, 500, 1, 1)
	var events []eventlog.Event
	for _, e := range s.events {
		events = append(events, e.event)
	}
	if notes := reportOf(events).Notes; !strings.Contains(fmt.Sprint(notes), "clock went back") {
		t.Errorf("notes %q", notes)
	}
}

func TestACopyThatOutlivesTheApplicationIsNoDroppedEvent(t *testing.T) {
	s := begin().add(1, 1).submit(2, 0, 1).task(2, 99, 0, 1, endsAs("TaskKilled")).task(5, 8, 0, 1, func(end *eventlog.TaskEnd) { end.Speculative = true })
	if notes := s.complete(8, 0).end(9).report().Notes; strings.Contains(fmt.Sprint(notes), "drops events") {
		t.Errorf("notes %q", notes)
	}
}

func TestTurningAllocationOnKeepsTheRunsMechanismAndPassesLint(t *testing.T) {
	const service = "spark.shuffle.service.enabled"
	for _, settings := range [][]string{
		{"spark.shuffle.sort.io.plugin.class=org.apache.spark.shuffle.celeborn.CelebornShuffleDataIO"},
		{"spark.decommission.enabled=true", "spark.storage.decommission.enabled=true", "spark.storage.decommission.shuffleBlocks.enabled=true"},
		{"spark.dynamicAllocation.shuffleTracking.enabled=true", "spark.dynamicAllocation.shuffleTracking.timeout=30s"},
		{service + "=true", "spark.streaming.dynamicAllocation.enabled=true"},
	} {
		report := begin(append([]string{"enabled=false", service + "=false"}, settings...)...).add(5, 1, 2).stage(5, 100, 0, 1, 2).end(1000).report()
		values := map[string]string{}
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			values[key] = value
		}
		before := values[service]
		for _, setting := range report.Recommendation.Settings {
			values[setting.Key] = setting.Value
		}
		var file strings.Builder
		for key, value := range values {
			fmt.Fprintln(&file, key, value)
		}
		lint, err := sparklint.Check("spark-defaults.conf", []byte(file.String()), "3.5.5")
		if err != nil || len(lint.Findings) > 0 || values[service] != before || values["spark.dynamicAllocation.enabled"] != "true" {
			t.Errorf("%v, %+v in\n%s", err, lint.Findings, &file)
		}
	}
}

func TestSpark2CannotAllocateOnKubernetes(t *testing.T) {
	s := begin("enabled=false", "spark.shuffle.service.enabled=false", "spark.master=k8s://api").add(5, 1).stage(5, 100, 0, 1).end(1000)
	s.events[0].event = eventlog.LogStart{SparkVersion: "2.4.8"}
	report := s.report()
	wantVerdict(t, report, timeline.NeverScaledDown, "allocation_off")
	for _, a := range report.Alternatives {
		if a.Dynamic {
			t.Errorf("replayed %q", a.Label)
		}
	}
}
