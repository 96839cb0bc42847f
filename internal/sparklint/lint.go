// Package sparklint finds the mistakes in a spark-defaults.conf or a file of scheduler pools.
// A hint never quotes a setting's value, which may be a secret.
package sparklint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"nmroll/internal/sparkconf"
)

// A Report is what is wrong with one file. Notes are about what is legal, but may be unwise.
type Report struct {
	File     string    `json:"file"`
	Findings []Finding `json:"findings"`
	Notes    []Finding `json:"notes"`
}

// A Finding says what Spark will do, and the fix. Line is 0 if it is about the whole file.
type Finding struct {
	Check string `json:"check"`
	Key   string `json:"key"`
	Line  int    `json:"line"`
	Hint  string `json:"hint"`
}

// wontStart opens the hint of every fault for which Spark refuses to start.
const wontStart = "Spark will not start: "

// Check reads the file as that release of Spark would. It fails only on one that is too large.
func Check(name string, data []byte, release string) (Report, error) {
	if len(data) > sparkconf.MaxFileSize {
		return Report{}, sparkconf.ErrTooLarge
	}
	report := Report{File: name}
	if isXML(name, data) {
		report.checkPools(data, release)
	} else {
		report.checkName()
		report.checkSettings(data, release)
	}
	for _, list := range [][]Finding{report.Findings, report.Notes} {
		slices.SortStableFunc(list, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	}
	if report.isFull() {
		report.Findings = append(report.Findings, Finding{Check: "too_many", Hint: fmt.Sprintf("the check stopped at %d findings and notes; is this the right file?", maxReported)})
	}
	return report, nil
}

const maxReported = 1000

func (r *Report) isFull() bool { return len(r.Findings)+len(r.Notes) >= maxReported }

func isXML(name string, data []byte) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".xml" || extension != ".conf" && bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("<"))
}

func (r *Report) add(note bool, finding Finding) {
	switch {
	case r.isFull():
	case note:
		r.Notes = append(r.Notes, finding)
	default:
		r.Findings = append(r.Findings, finding)
	}
}

func (r *Report) fault(check, key string, line int, format string, args ...any) {
	r.add(false, Finding{check, key, line, fmt.Sprintf(format, args...)})
}

var nearlyDefaults = pattern(`(?i)^spark[-_.]?defaults?(\.(conf|sh|cfg|config|properties|txt|conf\.txt))?$`)

func (r *Report) checkName() {
	if name := filepath.Base(r.File); name != "spark-defaults.conf" && nearlyDefaults().MatchString(name) {
		r.fault("file_name", "", 0, "Spark never looks for a file of this name; rename it to spark-defaults.conf")
	}
}

func (r *Report) checkSettings(data []byte, release string) {
	if bytes.IndexByte(data, 0) >= 0 {
		r.fault("encoding", "", 1, "this is UTF-16, or not text, so Spark will take no setting from it; save it as UTF-8 without a BOM")
		return
	}
	entries, err := sparkconf.Parse(data)
	if bad, found := errors.AsType[sparkconf.EscapeError](err); found {
		r.fault("backslash", "", bad.Line, wontStart+`\u needs four hex digits; write a backslash as \\, or use / in paths`)
		return
	}
	f := file{Conf: sparkconf.New(entries, release), lines: map[string]int{}}
	for _, e := range entries {
		f.lines[e.Key] = e.Line
	}
	for _, e := range entries {
		if r.isFull() {
			return
		}
		r.checkEntry(entry{Entry: e, file: f, written: string(data[e.Span.From:e.Span.To])})
	}
	r.checkTogether(f)
}

// A file is the settings in effect, and the line that gives each.
type file struct {
	sparkconf.Conf
	lines map[string]int
}

// pattern compiles at first use, so that other commands do not pay for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// when gives the hint only if the condition holds.
func when(holds bool, format string, args ...any) string {
	if !holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
