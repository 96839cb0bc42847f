package sparkprofile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"nmroll/internal/sparkconf"
)

func confOf(t *testing.T, o Options) sparkconf.Conf {
	t.Helper()
	fragment, err := o.Fragment()
	if err != nil {
		t.Fatalf("%+v: %v", o, err)
	}
	conf := sparkconf.Conf{Release: fragment.Release, Values: map[string]string{}}
	for _, s := range fragment.Settings {
		if _, repeated := conf.Values[s.Key]; repeated || s.Reason == "" {
			t.Errorf("%+v: %s is set twice, or has no reason", o, s.Key)
		}
		conf.Values[s.Key] = s.Value
	}
	return conf
}

func TestNumbers(t *testing.T) {
	keys := []string{
		sparkconf.Dynamic, sparkconf.MinExecutors, sparkconf.InitialExecutors, sparkconf.MaxExecutors, sparkconf.BacklogTimeout,
		sparkconf.IdleTimeout, sparkconf.CachedIdleTimeout, sparkconf.Instances, sparkconf.ExecutorCores, sparkconf.ExecutorMemory,
	}
	for options, want := range map[Options]string{
		{}:                       "true 1 5 100 5s 60s",
		{Profile: "interactive"}: "true 3 3 50 1s 30s 30min",
		{Profile: " Read"}:       "true 5 10 50 1s 60s",
		{Profile: "fixed"}:       "false 20 4 16g",
		{Profile: "streaming"}:   "false 10 4 8g",
		// The profile gives way to a flag.
		{Profile: "read", Max: "3"}:     "true 3 3 3 1s 60s",
		{Profile: "read", Initial: "2"}: "true 2 2 50 1s 60s",
		{Min: "8"}:                      "true 8 8 100 5s 60s",
		{Min: "0", Initial: "0", Idle: "0", Backlog: "2M", CachedIdle: "90"}: "true 0 0 100 2m 0s 90s",
		// Spark would take a bare 4096 for bytes where it checks the heap.
		{Profile: "fixed", Executors: "2", Cores: "1", Memory: "4096"}: "false 2 1 4096m",
	} {
		conf := confOf(t, options)
		var got []string
		for _, key := range keys {
			if conf.IsSet(key) {
				got = append(got, conf.Get(key))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: %q, want %s", options, got, want)
		}
	}
}

func TestEachKeeperWorksAloneOrIsRefused(t *testing.T) {
	oldest := map[sparkconf.Keeper]string{"ess": "2.4", "tracking": "3.0", "decommission": "3.1", "celeborn": "3.5"}
	for _, release := range []string{"2.4", "3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "4.0"} {
		for via, since := range oldest {
			for _, profile := range []string{"batch", "interactive", "read"} {
				options := Options{Profile: profile, Via: string(via), Release: release}
				if release < since {
					wantRefusal(t, options, "needs Spark "+since)
				} else if got := confOf(t, options).Keepers(); !slices.Equal(got, []sparkconf.Keeper{via}) {
					t.Errorf("%+v has the keepers %v", options, got)
				}
			}
		}
	}
	// Without dynamic allocation, Celeborn needs no plugin.
	if conf := confOf(t, Options{Profile: "fixed", Via: "celeborn", Release: "2.4"}); !conf.IsSet(sparkconf.ShuffleManager) {
		t.Errorf("got %v", conf.Values)
	}
}

func TestRetriesOutlastARestart(t *testing.T) {
	for outage, want := range map[time.Duration]string{0: "12 13", 11 * time.Second: "13 14", 2 * time.Minute: "34 35"} {
		conf := confOf(t, Options{MaxOutage: outage})
		if got := conf.Get(sparkconf.FetchRetries) + " " + conf.Get("spark.shuffle.registration.maxAttempts"); got != want {
			t.Errorf("for %s: %s retries and attempts, want %s", outage, got, want)
		}
	}
}

func TestNotes(t *testing.T) {
	for options, want := range map[Options]string{
		{Memory: "512m", Profile: "interactive"}:       "[]",
		{Memory: "511m"}:                               "512m is safe",
		{Profile: "interactive", Release: "3.2"}:       "restart it now and then",
		{Via: "celeborn"}:                              "--celeborn-masters sets it",
		{Via: "celeborn", CelebornMasters: "m1, m2:1"}: "jars folder.]",
	} {
		if fragment, err := options.Fragment(); err != nil || !strings.Contains(fmt.Sprint(fragment.Notes), want) {
			t.Errorf("%+v: %q, %v; want %q", options, fragment.Notes, err, want)
		}
	}
}

func wantRefusal(t *testing.T, o Options, part string) {
	t.Helper()
	if _, err := o.Fragment(); !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("%+v: got %v, want %q", o, err, part)
	}
}

func TestRefusals(t *testing.T) {
	for options, want := range map[Options]string{
		{Profile: "bacth"}:                        "choose one of batch, interactive",
		{Via: "rss"}:                              "choose one of ess, tracking",
		{Release: "latest"}:                       "--spark-version",
		{Min: "9", Max: "3"}:                      "--min-executors 9 is above the maximum of 3",
		{Min: "101"}:                              "raise --max-executors",
		{Initial: "9", Max: "3"}:                  "--initial-executors 9 is above",
		{Min: "3", Initial: "1"}:                  "is below --min-executors",
		{Max: "0"}:                                "give at least 1",
		{Max: "infinity"}:                         "write a whole number",
		{Max: "2147483647"}:                       "no maximum",
		{Min: "-1"}:                               "give at least 0",
		{Backlog: "500ms"}:                        "give from 1s",
		{Idle: "1.5m"}:                            "such as 90s",
		{Idle: "60s\nspark.master local"}:         "such as 90s",
		{CachedIdle: "-1s"}:                       "give from 0s",
		{Memory: "16"}:                            "give from 450m",
		{Memory: "1.5g"}:                          "such as 1536m",
		{Memory: "8p"}:                            "out of Spark's range",
		{Executors: "4"}:                          "--profile fixed",
		{Profile: "fixed", Max: "4"}:              "--num-executors sets it",
		{Port: "70000"}:                           "from 1 to 65535",
		{Via: "tracking", Port: "7338"}:           "use --via ess",
		{Service: "spark3", Release: "3.1.3"}:     "only for the service named spark_shuffle",
		{Via: "decommission", Min: "0"}:           "--min-executors 1",
		{Via: "celeborn", CelebornMasters: "m:x"}: "HOST:PORT",
		{CelebornMasters: "m:9097"}:               "use --via celeborn",
		{MaxOutage: -time.Second}:                 "up to 1h",
	} {
		wantRefusal(t, options, want)
	}
}
