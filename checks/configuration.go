package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"nmroll/internal/hadoop"
	"nmroll/internal/node"
)

// maxPasses bounds how long a chain of files may be, each of which leads to the next.
const maxPasses = 64

// readConfiguration loads Hadoop's files again and again, each time fetching those that the last pass missed.
func (s *Session) readConfiguration(ctx context.Context, o *Observation) error {
	wanted := o.jarFolders()
	for range maxPasses {
		o.unreadable = o.load()
		for _, name := range slices.Sorted(maps.Keys(o.consulted)) {
			if _, known := o.files[name]; !known && !slices.Contains(wanted, name) {
				wanted = append(wanted, name)
			}
		}
		missed, err := s.fetchPeeked(ctx, o)
		if err != nil || len(wanted) == 0 && !missed {
			return err
		}
		files, err := s.Files(ctx, o.Process.Account, wanted)
		if err != nil {
			return err
		}
		for _, file := range files {
			if o.files[file.Path] = file; s.MakeRoom != nil {
				s.MakeRoom(int64(len(file.Data)))
			}
		}
		wanted = nil
	}
	return Finding{"config", fmt.Sprintf("a chain of at most %d files that name one another", maxPasses), "more", "flatten the files in " + o.install.ConfDir}
}

func (s *Session) fetchPeeked(ctx context.Context, o *Observation) (missed bool, err error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(o.peeked)), func(name string) bool { return o.peeked[name] != nil })
	files, err := s.Stats(ctx, o.Process.Account, names)
	for _, file := range files {
		o.peeked[file.Path] = &file
	}
	return len(names) > 0, err
}

func (o *Observation) peek(name string) hadoop.File {
	file, read := o.files[name]
	if peeked := o.peeked[name]; peeked != nil {
		file = *peeked
	} else if !read && !o.consulted[name] {
		o.peeked[name] = nil
	}
	return hadoop.File{Exists: file.Exists(), IsDir: file.IsDir(), Data: make([]byte, min(file.Size, 1))}
}

// list serves the env files' globs.
func (o *Observation) list(dir string) []string {
	name := strings.TrimSuffix(dir, "/") + "/"
	folder := o.peeked[name]
	switch {
	case folder == nil:
		o.peeked[name] = nil
		return nil
	case !folder.Exists():
		return []string{}
	}
	return folder.Names
}

func (o *Observation) load() error {
	o.consulted = map[string]bool{}
	o.install.ConfDir, o.install.List = o.confDir(), o.list
	o.install.Java8 = o.Process.Java8()
	var configErr, envErr error
	if o.config, configErr = hadoop.LoadConfig(o.install, o.disk); configErr == nil {
		configErr = o.loadOverlays()
	}
	o.env, envErr = hadoop.LoadEnv(o.install, o.disk)
	for _, name := range slices.Sorted(maps.Keys(o.consulted)) {
		if strings.Contains(name, "\n") {
			return Finding{"config", "paths of one line", fmt.Sprintf("%q, which Hadoop's files name", name), "take the line break out of it"}
		}
		if file := o.files[name]; file.IsRegular() && file.Data == nil {
			if hadoop.IsPackageDefault(name) {
				delete(o.consulted, name) // root reads it, if anyone does
				continue
			}
			return Finding{"config", "files that user " + o.Process.User + " can read", name + ", which it cannot", "mend its owner or mode"}
		}
	}
	if err := cmp.Or(configErr, envErr); err != nil {
		return Finding{"config", "files that Hadoop can read", err.Error(), "mend the file; until then, a restart would fail"}
	}
	if want := o.Spec.Node.ConfDir; want != "" && o.file(path.Clean(want)).Real != o.file(o.install.ConfDir).Real {
		return Finding{"config", "the files in " + want, "a NodeManager that reads " + o.install.ConfDir, "correct `node.conf_dir`, or leave it out"}
	}
	return nil
}

// confDir is the first folder of the classpath that holds yarn-site.xml, or else the first folder.
func (o *Observation) confDir() string {
	var first, holder string
	for _, element := range o.Process.Classpath() {
		if strings.HasSuffix(element, "*") || strings.HasSuffix(element, ".jar") || holder != "" {
			continue
		}
		first = cmp.Or(first, element)
		if o.file(path.Join(element, "yarn-site.xml")).Exists() {
			holder = element
		}
	}
	return cmp.Or(holder, first, o.Process.Absolute(o.Process.Env["HADOOP_CONF_DIR"]))
}

func (o *Observation) file(name string) node.File {
	o.consulted[name] = true
	return o.files[name]
}

func (o *Observation) disk(name string) hadoop.File {
	file := o.file(name)
	return hadoop.File{Exists: file.Exists(), IsDir: file.IsDir(), Data: file.Data}
}

// Guards are the files whose content, or absence, the plan rests on.
func (o *Observation) Guards() []node.File {
	var guards []node.File
	for _, name := range slices.Sorted(maps.Keys(o.consulted)) {
		if file, known := o.files[name]; known && (file.IsRegular() || !file.Exists()) {
			guards = append(guards, file)
		}
	}
	return guards
}
