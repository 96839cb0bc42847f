package view

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"nmroll/internal/sparkprofile"
)

// Fragment writes settings as spark-defaults.conf has them. A terminal gets the same bytes, since they are there to be copied.
func Fragment(w io.Writer, fragment sparkprofile.Fragment) error {
	var text strings.Builder
	fmt.Fprintf(&text, "# The %s profile for Spark %s, via %s, from `nmroll spark conf`.\n", fragment.Profile, fragment.Release, fragment.Via)
	for _, note := range fragment.Notes {
		fmt.Fprintf(&text, "# Note: %s\n", line(note))
	}
	for _, setting := range fragment.Settings {
		// A comment after the value would be part of it.
		fmt.Fprintf(&text, "\n# %s\n%s %s\n", line(setting.Reason), setting.Key, setting.Value)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// FragmentJSON writes the same as one JSON document.
func FragmentJSON(w io.Writer, fragment sparkprofile.Fragment) error {
	return writeIndented(w, struct {
		Version int `json:"version"`
		sparkprofile.Fragment
	}{jsonVersion, fragment})
}

// Pools writes a fairscheduler.xml.
func Pools(w io.Writer, pools []sparkprofile.Pool) error {
	doc := etree.NewDocument()
	doc.CreateProcInst("xml", `version="1.0" encoding="UTF-8"`)
	doc.CreateComment(` Save this as fairscheduler.xml beside spark-defaults.conf, and set spark.scheduler.mode to FAIR.
     A job names its pool in the local property spark.scheduler.pool.
     Each pool first gets its minShare, in cores; the rest is shared by weight. `)
	root := doc.CreateElement("allocations")
	for _, pool := range pools {
		root.CreateComment(" " + pool.Reason + " ")
		element := root.CreateElement("pool")
		element.CreateAttr("name", pool.Name)
		element.CreateElement("schedulingMode").SetText(pool.Mode)
		element.CreateElement("weight").SetText(strconv.Itoa(pool.Weight))
		element.CreateElement("minShare").SetText(strconv.Itoa(pool.MinShare))
	}
	doc.Indent(2)
	_, err := doc.WriteTo(w)
	return err
}

// PoolsJSON writes the same as one JSON document.
func PoolsJSON(w io.Writer, pools []sparkprofile.Pool) error {
	return writeIndented(w, struct {
		Version int                 `json:"version"`
		Pools   []sparkprofile.Pool `json:"pools"`
	}{jsonVersion, pools})
}

func writeIndented(w io.Writer, doc any) error {
	text, err := indented(doc, "")
	if err == nil {
		_, err = fmt.Fprintln(w, text)
	}
	return err
}
