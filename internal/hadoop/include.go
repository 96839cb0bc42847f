package hadoop

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"nmroll/xmlpatch"
)

const (
	maxIncludes     = 256
	maxIncludeDepth = 16
	maxEntries      = 1_000_000 // a file counts each time that it is included
)

// reading is one pass over one file.
type reading struct {
	*loader

	name  string
	depth int
	// The streaming parser keeps these two for a whole file, and not for each include, which shows where includes nest.
	missed, inFallback bool
}

func (r *reading) entries(entries []xmlpatch.Entry, included bool) {
	if r.entriesRead += len(entries); r.entriesRead > maxEntries {
		r.fail(fmt.Errorf("%s: over %d properties, with those of includes; include each file once", r.name, maxEntries))
		return
	}
	for i, entry := range entries {
		if entry.Href == "" {
			if r.missed || !r.inFallback {
				r.define(r.name, included, &entries[i])
			}
		} else if err := r.include(entry); err != nil && r.err == nil {
			r.fail(fmt.Errorf("%s: line %d: the include %q %w", r.name, entry.Line(), entry.Href, err))
		}
	}
}

func (r *reading) include(entry xmlpatch.Entry) error {
	if r.includes++; r.includes > maxIncludes || r.depth >= maxIncludeDepth {
		return fmt.Errorf("is past the limit of %d includes, or of %d levels; look for a file that includes itself", maxIncludes, maxIncludeDepth)
	}
	places, err := r.in.placesOf(r.name, entry.Href)
	if err != nil {
		return err
	}
	found := r.first(places)
	if found != "" {
		r.file(found, r.depth+1)
	}
	if r.in.parsesDOM() {
		if r.missed, r.inFallback = found == "", entry.HasFallback; !r.missed {
			entry.Fallback = nil
		}
	} else {
		r.missed, r.inFallback = r.missed || found == "", r.inFallback || entry.HasFallback
	}
	if r.missed && !r.inFallback {
		err = missing(places[0])
	}
	r.entries(entry.Fallback, true)
	r.missed, r.inFallback = false, false
	return err
}

func missing(place string) error {
	return fmt.Errorf("is missing, which stops Hadoop; create %s, or delete what names it", place)
}

// placesOf lists where Hadoop looks for an include. The streaming parser tries the classpath and then
// its working directory, and the DOM one looks beside the including file.
func (in Install) placesOf(file, href string) ([]string, error) {
	if in.parsesDOM() || hasScheme(href) {
		place, err := in.beside(file, href)
		return []string{place}, err
	}
	if path.IsAbs(href) {
		return []string{path.Clean(href)}, nil
	}
	return append(in.onClasspath(href), in.absolute(href)), nil
}

func hasScheme(href string) bool {
	scheme, _, found := strings.Cut(href, ":")
	link, err := url.Parse(scheme + ":")
	return found && err == nil && link.Scheme != ""
}

// beside resolves a URL that a file holds. nmroll reads none that leaves the node.
func (in Install) beside(file, href string) (string, error) {
	name := href
	if link, err := url.Parse(href); hasScheme(href) && (err != nil || link.Scheme != "file" || link.Host != "" && link.Host != "localhost") {
		return "", fmt.Errorf("is not a file on the node; copy it to %s and name that", in.ConfDir)
	} else if err == nil {
		name = cmp.Or(link.Path, link.Opaque)
	}
	if path.IsAbs(name) {
		return path.Clean(name), nil
	}
	return path.Join(path.Dir(file), name), nil
}

// onClasspath lists where the class loader looks for a name, which is never outside a folder of the classpath.
func (in Install) onClasspath(name string) (places []string) {
	dirs := in.classpathFolders(in.Classpath)
	if !slices.Contains(dirs, in.ConfDir) {
		dirs = slices.Insert(dirs, 0, in.ConfDir)
	}
	for _, dir := range dirs {
		if place := path.Join(dir, name); strings.HasPrefix(place, strings.TrimSuffix(dir, "/")+"/") {
			places = append(places, place)
		}
	}
	return places
}

func (in Install) classpathFolders(classpath []string) (dirs []string) {
	for _, element := range classpath {
		if !strings.HasSuffix(element, "*") && !strings.HasSuffix(element, ".jar") {
			dirs = append(dirs, in.absolute(element))
		}
	}
	return dirs
}
