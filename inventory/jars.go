package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nmroll/internal/sparkjar"
)

// A jarQuery is all that decides which jar a node gets.
type jarQuery struct {
	source  string
	release releaseFilter
	sha256  string
}

// A jarCache holds the outcome of reading each file, by its real path.
type jarCache map[string]openedJar

type openedJar struct {
	jar *sparkjar.Jar
	err error
}

// FindJars sets the Jar of every service that is to be present, and reports each jar that is missing,
// unfit or ambiguous.
func (inv *Inventory) FindJars() error {
	return inv.setJars(jarQuery.find)
}

// PinJars is FindJars for a caller that uploads nothing. Where shuffle.sha256 is set it reads no file,
// and the Jar has only its SHA256.
func (inv *Inventory) PinJars() error {
	return inv.setJars(func(q jarQuery, cache jarCache) (*sparkjar.Jar, error) {
		if q.sha256 != "" {
			return &sparkjar.Jar{SHA256: q.sha256}, nil
		}
		return q.find(cache)
	})
}

func (inv *Inventory) setJars(find func(jarQuery, jarCache) (*sparkjar.Jar, error)) error {
	if inv.jars == nil {
		inv.jars = jarCache{}
	}
	var failures []error
	answers := map[jarQuery]*sparkjar.Jar{}
	for _, node := range inv.knownSpecs() {
		for i, service := range node.Shuffles {
			if service.Absent {
				continue
			}
			query := jarQuery{service.source, service.release, service.SHA256}
			if _, asked := answers[query]; !asked {
				jar, err := find(query, inv.jars)
				if err != nil {
					failures = append(failures, fmt.Errorf("%s: shuffle.jar of %s: %w", inv.Path, node.Host, err))
				}
				answers[query] = jar
			}
			node.Shuffles[i].Jar = answers[query]
		}
	}
	return errors.Join(failures...)
}

func (q jarQuery) find(cache jarCache) (*sparkjar.Jar, error) {
	const remedy = "add shuffle: {jar: PATH}, where PATH is a Spark home, a folder of jars or one jar"
	switch {
	case q.source == "" && q.sha256 != "":
		return nil, errors.New("not set; sha256 alone is enough for drift, but plan and apply need the file: " + remedy)
	case q.source == "":
		return nil, errors.New("not set; " + remedy)
	}
	paths, err := sparkjar.Find(q.source)
	if err != nil {
		return nil, err
	}
	jars, unfit := cache.openAll(paths)
	// With nothing to choose by, the unfit jar may be the one that was meant.
	if unfit != nil && (len(jars) == 0 || q == jarQuery{source: q.source}) {
		return nil, unfit
	}
	jar, err := q.choose(jars)
	if err != nil {
		return nil, errors.Join(err, unfit)
	}
	return jar, nil
}

func (q jarQuery) choose(jars []*sparkjar.Jar) (*sparkjar.Jar, error) {
	admitted := slices.DeleteFunc(slices.Clone(jars), func(jar *sparkjar.Jar) bool { return !q.release.admits(jar) })
	if len(admitted) == 0 {
		return nil, fmt.Errorf("spark_version is %q, but found %s; point jar at a Spark of that version, or change spark_version", q.release.text, describe(jars))
	}
	pinned := slices.DeleteFunc(slices.Clone(admitted), func(jar *sparkjar.Jar) bool { return q.sha256 != "" && jar.SHA256 != q.sha256 })
	switch len(pinned) {
	case 0:
		return nil, fmt.Errorf("sha256 is %s, but found %s; use the pinned jar, or change sha256", q.sha256, describe(admitted))
	case 1:
		return pinned[0], nil
	}
	return nil, fmt.Errorf("several jars fit: %s; pick one with an exact spark_version, its sha256 or its path", describe(pinned))
}

func describe(jars []*sparkjar.Jar) string {
	var descriptions []string
	for _, jar := range jars {
		descriptions = append(descriptions, fmt.Sprintf("%s (Spark %s, sha256 %s)", jar.Path, jar.Release, jar.SHA256))
	}
	return strings.Join(descriptions, ", ")
}

// openAll returns the fit jars, counting copies and links of one as one, and what is wrong with the rest.
func (c jarCache) openAll(paths []string) (jars []*sparkjar.Jar, unfit error) {
	for _, path := range paths {
		opened := c.open(path)
		if opened.err != nil {
			unfit = errors.Join(unfit, opened.err)
		} else if !slices.ContainsFunc(jars, func(jar *sparkjar.Jar) bool { return jar.SHA256 == opened.jar.SHA256 }) {
			jars = append(jars, opened.jar)
		}
	}
	return jars, unfit
}

func (c jarCache) open(path string) openedJar {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return openedJar{err: fmt.Errorf("%s: %w", path, err)}
	}
	if _, read := c[target]; !read {
		jar, err := sparkjar.Recall(path)
		c[target] = openedJar{jar, err}
	}
	return c[target]
}
