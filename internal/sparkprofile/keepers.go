package sparkprofile

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"nmroll/internal/sparkconf"
)

// A keeper is a choice of --via. Each turns off those that a release's default, or an older file, may have on.
type keeper struct {
	name sparkconf.Keeper
	add  func(*draft)
	// alwaysNeedsRelease says that a fixed size, too, needs the release that name.Since gives.
	alwaysNeedsRelease bool
}

var keepers = []keeper{
	{name: sparkconf.ByService, add: (*draft).addService},
	{name: sparkconf.ByTracking, add: (*draft).addTracking},
	{name: sparkconf.ByDecommission, add: (*draft).addDecommission, alwaysNeedsRelease: true},
	{name: sparkconf.ByPlugin, add: (*draft).addCeleborn},
}

func (d *draft) addKeeper(via keeper) {
	if since := via.name.Since(); !d.conf.AtLeast(since) && (via.alwaysNeedsRelease || d.conf.Allocates()) {
		d.refuse("--via %s needs Spark %s or later for --profile %s, and this is for %s; use --via ess, or a newer --spark-version", via.name, since, d.out.Profile, d.out.Release)
	}
	if via.name != sparkconf.ByService {
		const fix = "leave it out, or use --via ess"
		d.refuseIdle("--service", d.given.Service != "", fix)
		d.refuseIdle("--port", d.given.Port != "", fix)
		d.refuseIdle("--max-outage", d.given.MaxOutage != 0, fix)
		d.set(sparkconf.Service, false, "No shuffle service is needed on the nodes.")
	}
	d.refuseIdle("--celeborn-masters", via.name != sparkconf.ByPlugin && d.given.CelebornMasters != "", "leave it out, or use --via celeborn")
	via.add(d)
	if via.name != sparkconf.ByTracking && d.conf.Allocates() {
		d.set(sparkconf.Tracking, false, "Shuffle files outlive their executor, so tracking them would only keep idle executors.")
	}
}

func (d *draft) addService() {
	name := cmp.Or(d.given.Service, d.conf.Default(sparkconf.ServiceName))
	if !d.conf.Reads(sparkconf.ServiceName) && name != d.conf.Default(sparkconf.ServiceName) {
		d.refuse("Spark %s can ask only for the service named %s, not %s; give the service that name, or use Spark 3.2 or later", d.out.Release, d.conf.Default(sparkconf.ServiceName), name)
	}
	port := d.count("--port", d.given.Port, d.conf.Int(sparkconf.ServicePort), math.MinInt32)
	if port < 1 || port > math.MaxUint16 {
		d.refuse("--port %d is not a port; give one from 1 to 65535", port)
	}
	d.set(sparkconf.Service, true, "The NodeManager serves an executor's shuffle files after the executor has gone.")
	d.set(sparkconf.ServiceName, name, "A NodeManager that has no service of this name refuses the executor.")
	d.set(sparkconf.ServicePort, port, "Where that service listens, on every node.")
	d.addRetries()
	if d.profile.longLived {
		d.set(sparkconf.RemoveShuffle, true, "Otherwise the shuffle files of released executors fill the disks until the application ends.")
		if !d.conf.Reads(sparkconf.RemoveShuffle) {
			d.note("Before Spark 3.3 the shuffle files of released executors stay until the application ends, so restart it now and then.")
		}
	}
}

const (
	// retryWait is Spark's default for fetches, and its fixed pause between registrations.
	retryWait = 5 * time.Second
	// stopLimit is how long a rollout waits for a NodeManager to exit, whose port may have closed at once.
	stopLimit = 40 * time.Second
	// DefaultMaxOutage is that of the inventory.
	DefaultMaxOutage = 10 * time.Second
)

// addRetries outlasts a NodeManager that has to be killed, and then takes MaxOutage to serve again.
func (d *draft) addRetries() {
	if d.given.MaxOutage < 0 || d.given.MaxOutage > time.Hour {
		d.refuse("--max-outage %s is out of range; give up to 1h", d.given.MaxOutage)
	}
	outage := stopLimit + cmp.Or(d.given.MaxOutage, DefaultMaxOutage)
	// Spark may fail a retry without connecting, if another task has just failed; hence two to spare.
	retries := int((outage+retryWait-1)/retryWait) + 2
	span := time.Duration(retries) * retryWait
	// A file that is more patient may be so for a reason of its own, such as long pauses for garbage.
	if float64(d.file.Int(sparkconf.FetchRetries))*d.file.Time(sparkconf.FetchRetryWait).Seconds() <= span.Seconds() {
		d.set(sparkconf.FetchRetries, retries, fmt.Sprintf("Fetches keep trying for %.0f s, which outlasts a NodeManager's restart; the default gives up after 15 s.", span.Seconds()))
		d.set(sparkconf.FetchRetryWait, retryWait, "The pause between those tries, short so that a quick restart costs little.")
	}
	if d.conf.AtLeast("2.3.0") {
		const attempts = "spark.shuffle.registration.maxAttempts"
		d.set(attempts, max(retries+1, d.file.Int(attempts)), "An executor that starts during a restart waits as long to register with the service.")
	}
}

func (d *draft) addTracking() {
	if !d.conf.Allocates() {
		return // no executor leaves
	}
	d.set(sparkconf.Tracking, true, "An executor stays for as long as a job may need its shuffle files.")
	if d.profile.longLived {
		d.set(sparkconf.TrackingTimeout, d.conf.Get(sparkconf.CachedIdleTimeout), "After this an idle executor leaves anyway, and its shuffle files are computed again if needed.")
	}
}

func (d *draft) addDecommission() {
	if d.conf.Allocates() && d.conf.Int(sparkconf.MinExecutors) == 0 {
		d.refuse("with --via decommission the last executor would have none to hand its shuffle files to; give --min-executors 1 or more")
	}
	d.set(sparkconf.Decommission, true, "An executor is told to wind down, and is not just killed.")
	d.set(sparkconf.MigrateBlocks, true, "Spark starts without this one, but then moves nothing.")
	d.set(sparkconf.MigrateShuffle, true, "Before it leaves, it copies its shuffle files to the other executors.")
	d.set("spark.storage.decommission.rddBlocks.enabled", true, "And its cached blocks.")
}

func (d *draft) addCeleborn() {
	d.note("Spark will not start without Celeborn's client jar in its jars folder.")
	d.set(sparkconf.ShuffleManager, "org.apache.spark.shuffle.celeborn.SparkShuffleManager", "Shuffle data is pushed to Celeborn's workers, and outlives the executor.")
	if d.given.CelebornMasters == "" {
		d.note("Celeborn looks for its master on the driver's host, unless spark.celeborn.master.endpoints is set; --celeborn-masters sets it.")
	} else {
		d.set("spark.celeborn.master.endpoints", d.endpoints(d.given.CelebornMasters), "Where Celeborn's masters listen.")
	}
	d.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer", "Celeborn needs records that can be moved once serialised, which Java's cannot.")
	if d.conf.AtLeast("3.0.0") {
		d.set("spark.sql.adaptive.localShuffleReader.enabled", false, "No shuffle data is local.")
	}
	if d.conf.Allocates() {
		d.set(sparkconf.ShufflePlugin, "org.apache.spark.shuffle.celeborn.CelebornShuffleDataIO", "Tells Spark that shuffle data is safe, so that it allows dynamic allocation.")
		d.set("spark.celeborn.client.spark.shuffle.fallback.policy", "NEVER", "A shuffle that fell back to local files would lose them with each idle executor.")
	}
}

func (d *draft) endpoints(list string) string {
	all, hostName := strings.Split(list, ","), regexp.MustCompile(`^[\w.:-]+$`)
	for i := range all {
		if all[i] = strings.TrimSpace(all[i]); !strings.Contains(all[i], ":") {
			all[i] += ":9097"
		}
		host, port, _ := net.SplitHostPort(all[i]) // both are empty after an error
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !hostName.MatchString(host) {
			d.refuse("--celeborn-masters: %q is not HOST:PORT; write a list such as m1:9097,m2:9097", all[i])
		}
	}
	return strings.Join(all, ",")
}
