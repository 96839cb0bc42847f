package sparkprofile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nmroll/internal/sparkconf"
)

// Names are those of the profiles.
func Names() (names []string) {
	for _, p := range profiles {
		names = append(names, p.name)
	}
	return names
}

// Patch puts the settings into a spark-defaults.conf, and comments out those of the file that would work against them.
// The settings are first fitted to the file, so the notes take the place of the fragment's.
func (f Fragment) Patch(data []byte) (patched []byte, notes []string, _ error) {
	entries, err := sparkconf.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	if f, err = f.options.fragmentFor(entries); err != nil {
		return nil, nil, err
	}
	merged := sparkconf.New(entries, f.Release)
	var set []sparkconf.Assignment
	for _, s := range f.Settings {
		set, merged.Values[s.Key] = append(set, sparkconf.Assignment{Key: s.Key, Value: s.Value}), s.Value
	}
	if err := f.clash(merged); err != nil {
		return nil, nil, err
	}
	notes = append(f.Notes, f.risks(sparkconf.New(entries, f.Release), merged)...)
	rivals := f.rivals(merged)
	drop := slices.DeleteFunc(slices.Sorted(maps.Keys(rivals)), func(key string) bool {
		_, given := merged.Values[key]
		return !given || f.sets(key)
	})
	for _, key := range drop {
		notes = append(notes, key+" is commented out, since "+rivals[key])
	}
	patched, err = sparkconf.Patch(data, set, drop)
	return patched, notes, err
}

func (f Fragment) sets(key string) bool {
	return slices.ContainsFunc(f.Settings, func(s Setting) bool { return s.Key == key })
}

// risks are the ways in which a job that started with the old file may not start with the new.
func (f Fragment) risks(old, merged sparkconf.Conf) (notes []string) {
	if most := merged.Int(sparkconf.MaxExecutors); merged.Allocates() && (!old.Allocates() || most < old.Int(sparkconf.MaxExecutors)) {
		notes = append(notes, fmt.Sprintf("A job with --num-executors above %d will not start, unless it raises %s too.", most, sparkconf.MaxExecutors))
	}
	if f.Via == sparkconf.ByService && !old.Bool(sparkconf.Service) && strings.HasPrefix(merged.Get(sparkconf.Master), "spark:") {
		notes = append(notes, "Its master is a standalone one, whose executors will not start unless every Worker runs a shuffle service of its own.")
	}
	return notes
}

// rivals are keys that would overrule the fragment or stop Spark, each with the reason. One that is merely idle may stay.
func (f Fragment) rivals(merged sparkconf.Conf) map[string]string {
	rivals := map[string]string{}
	add := func(applies bool, why string, keys ...string) {
		for _, key := range keys {
			if applies {
				rivals[key] = why
			}
		}
	}
	add(merged.Bool(sparkconf.Dynamic) && merged.StartingExecutors() > merged.Int(sparkconf.InitialExecutors),
		"it would overrule initialExecutors, and above maxExecutors it stops Spark", sparkconf.Instances)
	add(merged.Bool(sparkconf.StreamingDynamic), "Spark Streaming would size the application in its own way", sparkconf.StreamingDynamic)
	add(f.Via == sparkconf.ByService, "this Spark can ask only for the default name", sparkconf.ServiceName)

	other := "it belongs to another way to keep shuffle files than --via " + string(f.Via)
	add(f.Via != sparkconf.ByTracking && merged.Bool(sparkconf.Tracking), other, sparkconf.Tracking)
	add(f.Via != sparkconf.ByDecommission && slices.Contains(merged.Keepers(), sparkconf.ByDecommission), other,
		sparkconf.Decommission, sparkconf.MigrateBlocks, sparkconf.MigrateShuffle, "spark.storage.decommission.rddBlocks.enabled")
	for _, class := range []string{sparkconf.ShuffleManager, sparkconf.ShufflePlugin} {
		add(f.Via != sparkconf.ByPlugin && strings.Contains(merged.Values[class], ".celeborn."), other, class)
	}
	return rivals
}

// clash is a setting of the file that the fragment cannot work with, and that is not nmroll's to take out.
func (f Fragment) clash(merged sparkconf.Conf) error {
	switch cores, cpus := merged.Int(sparkconf.ExecutorCores), merged.Int(sparkconf.TaskCPUs); {
	case f.sets(sparkconf.ExecutorCores) && cores < cpus:
		return fmt.Errorf("its %s is %d, so Spark would not start with %d cores; raise --executor-cores", sparkconf.TaskCPUs, cpus, cores)
	case f.Via == sparkconf.ByService && strings.HasPrefix(merged.Get(sparkconf.Master), "k8s:"):
		return fmt.Errorf("its %s is Kubernetes, which has no shuffle service; use --via tracking", sparkconf.Master)
	}
	return nil
}
