package timeline_test

import (
	"testing"

	"nmroll/internal/eventlog"
	"nmroll/internal/timeline"
)

// The verdicts that the real logs in real_test.go do not show.
func TestVerdicts(t *testing.T) {
	idles := func(settings ...string) *script { return begin(settings...).add(5, 1, 2).stage(5, 100, 0, 1, 2) }
	caches := func(level eventlog.StorageLevel, settings ...string) *script {
		return begin(settings...).add(5, 1).submit(5, 0, 1, eventlog.RDD{ID: 3, Level: level}).task(5, 10, 0, 1).complete(10, 0)
	}
	failsToFetch := func(message string, settings ...string) *script {
		return idles(settings...).task(101, 102, 1, 1, func(end *eventlog.TaskEnd) {
			end.Reason, end.Fetch = "FetchFailed", &eventlog.FetchFailure{Executor: "2", Host: "nm2", Message: message}
		}).end(103)
	}
	crowded := begin().add(5, 1).submit(5, 0, 40)
	brief := begin("enabled=false").add(5, 1)
	nightly := begin()
	for i := range 20 {
		at := 5 + 10*float64(i)
		crowded.task(at, at+10, 0, 1).task(at, at+10, 0, 1)
		brief.stage(at, at+4, i, 1)
		nightly.add(at*100, i).stage(at*100, at*100+300, i, i).remove(at*100+360, released, i)
	}
	for name, c := range map[string]struct {
		script  *script
		verdict timeline.Verdict
		cause   string
	}{
		"an empty log":                 {new(script), timeline.NoExecutors, "none_registered"},
		"a local master":               {begin().at(1, eventlog.ExecutorAdded{Time: clock(1), ID: "driver"}), timeline.NoExecutors, "local_master"},
		"min is max":                   {idles("minExecutors=2", "maxExecutors=2").end(1000), timeline.NeverScaledDown, "allocation_overridden"},
		"never above the minimum":      {idles("minExecutors=2").end(1000), timeline.NeverScaledDown, "high_minimum"},
		"down to the minimum":          {idles("minExecutors=1").remove(160, released, 2).end(1000), timeline.ScaledWell, "followed_demand"},
		"released after an hour":       {idles("executorIdleTimeout=1h").remove(3700, released, 1, 2).end(4000), timeline.NeverScaledDown, "long_idle_timeout"},
		"released after a minute":      {idles().remove(160, released, 1, 2).end(4000), timeline.ScaledWell, "followed_demand"},
		"busy throughout":              {idles().end(101), timeline.TooSteady, "steady_demand"},
		"pauses too short to use":      {brief.end(200), timeline.TooSteady, "steady_demand"},
		"long pauses are no thrashing": {nightly, timeline.ScaledWell, "followed_demand"},
		"a full queue":                 {crowded.complete(205, 0).end(205), timeline.SatAtMaximum, "cluster_full"},
		"cached, and released at last": {caches(eventlog.StorageLevel{Memory: true}).at(900, eventlog.Unpersist{RDD: 3}).remove(900, released, 1).end(1000), timeline.NeverScaledDown, "cached_blocks"},
		"unpersisted long before":      {caches(eventlog.StorageLevel{Memory: true}).at(11, eventlog.Unpersist{RDD: 3}).stage(12, 13, 1, 1).end(1000), timeline.NeverScaledDown, "unexplained"},
		"the service serves the cache": {caches(eventlog.StorageLevel{Disk: true}, "spark.shuffle.service.fetch.rdd.enabled=true").end(1000), timeline.NeverScaledDown, "unexplained"},
		"tracking by default":          {idles("spark.shuffle.service.enabled=false").end(1000), timeline.NeverScaledDown, "tracked_shuffles"},
		"a restart without recovery":   {failsToFetch("java.lang.RuntimeException: Executor is not registered (appId=a, execId=2)"), timeline.LostShuffleFiles, "service_lost_state"},
		"a service that is down":       {failsToFetch("Failed to connect to nm2:7337"), timeline.LostShuffleFiles, "service_unreachable"},
		"no service":                   {failsToFetch("Failed to connect to nm2:40001", "spark.shuffle.service.enabled=false"), timeline.LostShuffleFiles, "executor_gone"},
		"output lost within its stage": {idles().at(50, eventlog.TaskEnd{Reason: "Resubmitted"}).end(101), timeline.LostShuffleFiles, "executor_gone"},
	} {
		t.Run(name, func(t *testing.T) { wantVerdict(t, c.script.report(), c.verdict, c.cause) })
	}
}
