package hadoop

import (
	"cmp"
	"fmt"
	"maps"

	"nmroll/xmlpatch"
)

// LoadConfig reads an NM's configuration files, in the order that it does.
func LoadConfig(in Install, disk Disk) (*Config, error) {
	return Config{in: in, disk: disk, files: map[string]*xmlpatch.Document{}}.load()
}

// withFile returns the configuration as it would be after a write.
func (c *Config) withFile(name string, document *xmlpatch.Document) (*Config, error) {
	next := *c
	next.files, next.disk = maps.Clone(c.files), c.disk.with(name, document.Bytes())
	next.files[name] = document
	return next.load()
}

// Data returns a file's bytes, with the edits so far.
func (c *Config) Data(name string) []byte { return c.disk(name).Data }

// loader goes on after an error, so that one pass asks the disk for all that it can.
type loader struct {
	*Config

	includes, entriesRead int
	err                   error
}

func (c Config) load() (*Config, error) {
	c.settings = make(map[string]setting, len(c.settings))
	l := loader{Config: &c}
	l.defaults(map[string]string{"hadoop.tmp.dir": "/tmp/hadoop-${user.name}"})
	l.resource("core-site.xml")
	if !c.in.parsesDOM() {
		l.resource("hadoop-site.xml")
	}
	l.defaults(yarnDefaults()) // yarn-default.xml overrides core-site.xml
	l.resource("yarn-site.xml")
	if c.in.parsesDOM() {
		l.resource("hadoop-site.xml")
	} else if c.in.atLeast(2, 10) {
		l.resource("resource-types.xml")
	}
	if c.overlay != "" {
		l.file(c.overlay, 0)
	}
	if l.err != nil {
		return nil, l.err
	}
	return l.Config, nil
}

// yarnDefaults is the part of yarn-default.xml that a rollout depends on.
func yarnDefaults() map[string]string {
	return map[string]string{
		"yarn.http.policy":                          "HTTP_ONLY",
		"yarn.resourcemanager.hostname":             "0.0.0.0",
		"yarn.resourcemanager.ha.enabled":           "false",
		"yarn.resourcemanager.webapp.address":       "${yarn.resourcemanager.hostname}:8088",
		"yarn.resourcemanager.webapp.https.address": "${yarn.resourcemanager.hostname}:8090",
		"yarn.nodemanager.hostname":                 "0.0.0.0",
		addressKey:                                  "${yarn.nodemanager.hostname}:0",
		"yarn.nodemanager.webapp.address":           "${yarn.nodemanager.hostname}:8042",
		"yarn.nodemanager.webapp.https.address":     "0.0.0.0:8044",
		"yarn.nodemanager.local-dirs":               "${hadoop.tmp.dir}/nm-local-dir",
		"yarn.nodemanager.log-dirs":                 "${yarn.log.dir}/userlogs",
		recoveryEnabled:                             "false",
		RecoverySupervised:                          "false",
		recoveryDir:                                 "${hadoop.tmp.dir}/yarn-nm-recovery",
		manifestKey:                                 "false",
		serviceKey("mapreduce_shuffle", "class"):    "org.apache.hadoop.mapred.ShuffleHandler",
	}
}

func (l *loader) defaults(values map[string]string) {
	for key, value := range values {
		l.define("", false, &xmlpatch.Entry{Name: key, Value: value, HasValue: true})
	}
}

// resource reads the first file of that name on the classpath.
func (l *loader) resource(name string) {
	if file := l.first(l.in.onClasspath(name)); file != "" {
		l.file(file, 0)
	}
}

func (l *loader) first(places []string) string {
	for _, place := range places {
		if l.disk(place).Exists {
			return place
		}
	}
	return ""
}

// file reads one that lies depth includes below a resource.
func (l *loader) file(file string, depth int) {
	if l.files[file] == nil {
		document, err := l.parser(file, depth > 0).Parse(l.disk(file).Data)
		if err != nil {
			l.fail(fmt.Errorf("%s: %w", file, err))
			return
		}
		l.files[file] = document
	}
	(&reading{loader: l, name: file, depth: depth}).entries(l.files[file].Entries(), depth > 0)
}

func (c *Config) parser(file string, included bool) xmlpatch.Parser {
	in, disk := c.in, c.disk
	return xmlpatch.Parser{DOM: in.parsesDOM(), Included: included, Read: func(systemID string) ([]byte, error) {
		place, err := in.beside(file, systemID)
		if err == nil && !disk(place).Exists {
			err = missing(place)
		}
		if err != nil {
			return nil, err
		}
		return disk(place).Data, nil
	}}
}

func (l *loader) define(file string, included bool, entry *xmlpatch.Entry) {
	s := l.settings[entry.Name]
	if s.final || !entry.HasValue && !entry.Final {
		return
	}
	if entry.HasValue {
		s.value, s.defined = entry.Value, true
	}
	s.file, s.included, s.final, s.entry = file, included, entry.Final, entry
	l.settings[entry.Name] = s
}

func (l *loader) fail(err error) { l.err = cmp.Or(l.err, err) }
