package hadoop

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"nmroll/xmlpatch"
)

const (
	maxSubstitutions = 20 // Hadoop's own limit
	maxExpanded      = 1 << 20
)

var variable = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// Config is the configuration that an NM would have if it started now.
type Config struct {
	in       Install
	disk     Disk
	files    map[string]*xmlpatch.Document
	settings map[string]setting
	// overlay is read last, and takes the edits. It is set only in one service's view.
	overlay string
}

// setting is a key's unexpanded value, and the definition that decided it. It is small, as every load makes one for each key.
type setting struct {
	value, file              string // file is empty for a default
	defined, included, final bool
	entry                    *xmlpatch.Entry
}

// Site returns the path of yarn-site.xml, which may not exist.
func (c *Config) Site() string { return path.Join(c.in.ConfDir, "yarn-site.xml") }

// Get returns a key's value, expanded and trimmed, or "".
func (c *Config) Get(key string) string { return javaTrim(c.untrimmed(key)) }

// javaTrim keeps no-break and full-width spaces, as Java does.
func javaTrim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// Bool reports whether a key is true, in any case.
func (c *Config) Bool(key string) bool { return strings.EqualFold(c.Get(key), "true") }

func (c *Config) untrimmed(key string) string { return c.expand(c.settings[key].value) }

// expand replaces ${variables}, innermost first. An unknown one ends the expansion.
// Text that Hadoop gives up on, or that grows too large, stays as it is written.
func (c *Config) expand(written string) string {
	text := written
	for range maxSubstitutions {
		at := variable.FindStringIndex(text)
		if at == nil {
			return text
		}
		value, known := c.variable(text[at[0]+2 : at[1]-1])
		if !known {
			return text
		}
		if len(text)+len(value) > maxExpanded {
			break
		}
		text = text[:at[0]] + value + text[at[1]:]
	}
	return written
}

func (c *Config) variable(name string) (value string, known bool) {
	if expression, ok := strings.CutPrefix(name, "env."); ok && c.in.atLeast(3) {
		value, known = c.in.environment(expression)
	} else {
		value, known = c.in.property(name)
	}
	if known {
		return value, true
	}
	return c.settings[name].value, c.settings[name].defined
}

// environment evaluates NAME, NAME-default or NAME:-default.
func (in Install) environment(expression string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(expression, "-")
	if name, ok := strings.CutSuffix(name, ":"); ok && hasFallback {
		return cmp.Or(in.Env[name], fallback), true
	}
	if value, set := in.Env[name]; set {
		return value, true
	}
	return fallback, hasFallback
}

// property returns a -D flag, or one of the properties that a JVM sets by itself.
func (in Install) property(name string) (string, bool) {
	if value, set := in.Properties[name]; set {
		return value, true
	}
	value := map[string]string{
		"user.name": in.Env["USER"], "user.home": in.Env["HOME"], "user.dir": in.WorkDir,
		"java.io.tmpdir": "/tmp", "file.separator": "/", "path.separator": ":",
	}[name]
	return value, value != ""
}

// where names the file and line that decide a key.
func (c *Config) where(key string) string {
	if s := c.settings[key]; s.file != "" {
		return fmt.Sprintf("%s: line %d", s.file, s.entry.Line())
	}
	return c.Site()
}
