package hadoop

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"nmroll/xmlpatch"
)

const emptySite = "<?xml version=\"1.0\"?>\n<configuration>\n</configuration>\n"

// goal is a key and the value that it should expand to; "" means unset.
type goal struct{ key, value string }

// target is the file that edits go to.
func (c *Config) target() string { return cmp.Or(c.overlay, c.Site()) }

// edit changes that file to reach the goals, and loads the result to see that it does.
func (c *Config) edit(goals []goal, edits []xmlpatch.Edit) (*Config, error) {
	for _, g := range goals {
		if c.untrimmed(g.key) != g.value {
			edits = append(edits, c.editFor(g))
		}
	}
	edited, err := c.apply(edits)
	if err != nil {
		return nil, err
	}
	for _, g := range goals {
		if edited.untrimmed(g.key) != g.value {
			return nil, c.obstacle(g, edited)
		}
	}
	return edited, nil
}

func (c *Config) editFor(g goal) xmlpatch.Edit {
	current := c.settings[g.key]
	value := c.keepVariables(current.value, g.value)
	if g.key == addressKey {
		value = c.keepHost(current.value, g.value)
	}
	switch {
	case g.value == "":
		return xmlpatch.Remove(g.key)
	case current.included:
		return xmlpatch.Append(g.key, value)
	default:
		return xmlpatch.Set(g.key, value)
	}
}

// keepVariables spells a comma list with as many of the written one's first items as still fit.
func (c *Config) keepVariables(written, want string) string {
	var kept strings.Builder
	rest := want + ","
	for _, item := range split(written, ',') {
		after, fits := strings.CutPrefix(rest, c.expand(item)+",")
		if !fits {
			break
		}
		kept.WriteString(item + ",")
		rest = after
	}
	return strings.TrimSuffix(kept.String()+rest, ",")
}

func (c *Config) apply(edits []xmlpatch.Edit) (*Config, error) {
	site, err := c.siteDocument()
	if err != nil {
		return nil, err
	}
	edited, err := site.Apply(edits...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.target(), err)
	}
	if edited == site {
		return c, nil
	}
	return c.withFile(c.target(), edited)
}

func (c *Config) siteDocument() (*xmlpatch.Document, error) {
	if site := c.files[c.target()]; site != nil {
		return site, nil
	}
	return c.parser(c.target(), false).Parse([]byte(emptySite))
}

// obstacle says what kept an edit from reaching a goal.
func (c *Config) obstacle(g goal, edited *Config) error {
	switch winner := edited.settings[g.key]; {
	case g.value == "":
		return fmt.Errorf("%s: %s must not be set, and yarn-site.xml cannot unset it; delete it there", edited.where(g.key), g.key)
	case winner.file == c.target() && !winner.included:
		return fmt.Errorf("%s: Hadoop would expand %q in %s; use a value without ${", c.target(), g.value, g.key)
	case winner.final:
		return fmt.Errorf("%s: %s is final, so %s cannot change it; delete <final>, or set it there to %q", c.where(g.key), g.key, path.Base(c.target()), g.value)
	default:
		return fmt.Errorf("%s: %s overrides yarn-site.xml; delete it there, or set it to %q", c.where(g.key), g.key, g.value)
	}
}
