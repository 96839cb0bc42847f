package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Process is a NodeManager's JVM.
type Process struct {
	// ID is the boot id, pid and start time: no other process ever has it.
	ID      string
	PID     int
	Started time.Time
	Args    []string
	User    string
	Account Account
	// Cut says that the kernel shows only the first of its arguments.
	Cut bool

	// Inspect fills in the rest.
	Env     map[string]string
	WorkDir string
	// Open lists the jars and lock files that it holds. One that was replaced since is not listed by its path.
	Open      []string
	Listeners []Listener
	// Unit is the one in whose cgroup it runs.
	Unit Unit

	parent int
	umask  string
	limits Limits
}

// Inspect adds what only the process's own user can see.
func (h Host) Inspect(ctx context.Context, p Process) (Process, error) {
	found, err := h.observe(ctx, p.Account, "process", strconv.Itoa(p.PID))
	open := terminated(found["open"], "\x00")
	if err == nil && len(open) == 0 {
		err = errors.New("it has ended, or its environment cannot be read")
	}
	if err != nil {
		return p, fmt.Errorf("reading process %d as %s: %w", p.PID, p.User, err)
	}
	p.Env = map[string]string{}
	for _, entry := range terminated(found["environ"], "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		p.Env[name] = value
	}
	p.WorkDir, p.Listeners = open[0], parseListeners(found["listeners"], open)
	p.Open = slices.DeleteFunc(open[1:], func(name string) bool { return !strings.Contains(name, ".jar") && path.Base(name) != "LOCK" })
	p.Unit = parseUnit(found["unit"])
	if p.umask == "" {
		found, err = h.observe(ctx, p.Account, "output", strconv.Itoa(p.PID))
		p.umask = umaskOf(found.line("output"))
	}
	return p, err
}

// Properties are the JVM's -D flags. As in the JVM, the last of a name wins.
func (p Process) Properties() map[string]string {
	properties := map[string]string{}
	for _, arg := range p.Args {
		if flag, found := strings.CutPrefix(arg, "-D"); found {
			name, value, _ := strings.Cut(flag, "=")
			properties[name] = value
		}
	}
	return properties
}

// Java8 reports whether the JVM is of Java 8 or older, which alone have an rt.jar.
func (p Process) Java8() bool {
	return slices.ContainsFunc(p.Open, func(open string) bool { return strings.Contains(open, "/lib/rt.jar") })
}

// Flags are the JVM's options from every source, weakest first.
func (p Process) Flags() []string {
	launcher := p.Env["JDK_JAVA_OPTIONS"]
	if p.Java8() {
		launcher = ""
	}
	return slices.Concat(strings.Fields(p.Env["JAVA_TOOL_OPTIONS"]), strings.Fields(launcher), p.Args, strings.Fields(p.Env["_JAVA_OPTIONS"]))
}

// Home is the folder that holds bin/yarn.
func (p Process) Home() string { return p.Absolute(p.Properties()[p.homeProperty()]) }

// HadoopHome is the folder that holds Hadoop's common parts. Packages keep it apart from Home.
func (p Process) HadoopHome() string {
	return p.Absolute(cmp.Or(p.Properties()["hadoop.home.dir"], p.Home()))
}

func (p Process) homeProperty() string {
	if p.Properties()["yarn.home.dir"] != "" {
		return "yarn.home.dir"
	}
	return "hadoop.home.dir"
}

// Classpath lists the JVM's classpath elements, each once. Hadoop 2 passes them as a flag, Hadoop 3 in the environment.
func (p Process) Classpath() []string {
	classpath := p.Env["CLASSPATH"]
	for i, arg := range p.Args[:len(p.Args)-1] {
		if arg == "-classpath" || arg == "-cp" {
			classpath = p.Args[i+1]
		}
	}
	var elements []string
	for element := range strings.SplitSeq(classpath, ":") {
		if element = p.Absolute(element); !slices.Contains(elements, element) {
			elements = append(elements, element)
		}
	}
	return elements
}

// Absolute reads a path as the process does.
func (p Process) Absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(p.WorkDir, name)
}
