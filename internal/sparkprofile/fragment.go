// Package sparkprofile chooses Spark's settings for a kind of workload, and gives a reason for each.
package sparkprofile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"nmroll/internal/sparkconf"
	"nmroll/internal/yarnapi"
)

// Options are the flags of `nmroll spark conf`, which its errors name. The zero value of each is its default.
type Options struct {
	Profile, Via, Release string

	// These override the profile's numbers, and are written as Spark reads them.
	Min, Initial, Max, Executors string
	Cores, Memory, Overhead      string
	Idle, CachedIdle, Backlog    string

	// Service must be a name that YARN accepts.
	Service, Port string
	// MaxOutage is the fleet's rollout.max_outage.
	MaxOutage       time.Duration
	CelebornMasters string

	// Queue, if any, bounds the executors.
	Queue *yarnapi.Queue
	// QueueNamed is false where Queue is the default one, for want of a name.
	QueueNamed bool
}

// A Setting is a line of spark-defaults.conf. Its value needs no escapes.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
}

// A Fragment is settings that belong together, in the order in which to write them.
type Fragment struct {
	Profile  string           `json:"profile"`
	Via      sparkconf.Keeper `json:"via"`
	Release  string           `json:"spark_version"`
	Settings []Setting        `json:"settings"`
	// Notes say what else the settings need.
	Notes []string `json:"notes,omitempty"`

	options Options
}

// Fragment refuses options with which Spark would not start, or that it would ignore.
func (o Options) Fragment() (Fragment, error) { return o.fragmentFor(nil) }

// fragmentFor takes account of the settings that a file has already.
func (o Options) fragmentFor(file []sparkconf.Entry) (Fragment, error) {
	release, err := sparkconf.ParseRelease(cmp.Or(o.Release, sparkconf.DefaultRelease))
	if err != nil {
		return Fragment{}, fmt.Errorf("--spark-version: %w", err)
	}
	kind, profileErr := choose("--profile", o.Profile, profiles, func(p profile) string { return p.name })
	via, viaErr := choose("--via", o.Via, keepers, func(k keeper) string { return string(k.name) })
	if err := errors.Join(profileErr, viaErr); err != nil {
		return Fragment{}, err
	}
	d := draft{given: o, profile: kind, conf: sparkconf.New(nil, release), file: sparkconf.New(file, release)}
	d.out = Fragment{Profile: kind.name, Via: via.name, Release: release, options: o}
	d.addSize()
	if kind.isFixed() {
		d.addFixed()
	} else {
		d.addDynamic()
	}
	d.addKeeper(via)
	if kind.longLived {
		d.addHousekeeping()
	}
	return d.out, d.refused
}

// choose takes the first for no name.
func choose[T any](flag, name string, all []T, nameOf func(T) string) (chosen T, _ error) {
	var names []string
	for _, one := range all {
		if name == "" || strings.EqualFold(strings.TrimSpace(name), nameOf(one)) {
			return one, nil
		}
		names = append(names, nameOf(one))
	}
	return chosen, fmt.Errorf("%s %q is not known; choose one of %s", flag, name, strings.Join(names, ", "))
}

// A draft gathers a Fragment, or the first thing that is wrong with the options.
type draft struct {
	given   Options
	profile profile
	// conf is how Spark would read the settings so far, and file is what they are to be added to.
	conf, file sparkconf.Conf
	room       yarnapi.Room
	out        Fragment
	refused    error
}

// set leaves out a key that the release does not have.
func (d *draft) set(key string, value any, reason string) {
	if d.conf.Reads(key) {
		d.conf.Values[key] = fmt.Sprint(value)
		d.out.Settings = append(d.out.Settings, Setting{key, d.conf.Values[key], reason})
	}
}

// source is the one of the two that will give the key its value.
func (d *draft) source(key string) sparkconf.Conf {
	if d.conf.IsSet(key) {
		return d.conf
	}
	return d.file
}

func (d *draft) note(format string, args ...any) {
	d.out.Notes = append(d.out.Notes, fmt.Sprintf(format, args...))
}

func (d *draft) refuse(format string, args ...any) {
	d.refused = cmp.Or(d.refused, fmt.Errorf(format, args...))
}

// refuseIdle refuses a flag that was given, and would have no effect.
func (d *draft) refuseIdle(flag string, given bool, fix string) {
	if given {
		d.refuse("%s does nothing with --profile %s --via %s; %s", flag, d.out.Profile, d.out.Via, fix)
	}
}
