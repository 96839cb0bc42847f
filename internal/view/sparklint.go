package view

import (
	"fmt"
	"io"
	"strings"

	"nmroll/internal/sparklint"
)

// Lint writes each file's findings and notes as FILE:LINE, which editors can open, and then how many there are.
func Lint(w io.Writer, reports []sparklint.Report) error {
	var out strings.Builder
	for _, report := range cleanReports(reports) {
		writeLintFindings(&out, report.File, "", report.Findings)
		writeLintFindings(&out, report.File, "note: ", report.Notes)
		total := "no findings"
		if len(report.Findings) > 0 {
			total = count(len(report.Findings), "finding")
		}
		if len(report.Notes) > 0 {
			total += ", " + count(len(report.Notes), "note")
		}
		fmt.Fprintf(&out, "%s: %s\n", report.File, total)
	}
	return Write(w, out.String())
}

func writeLintFindings(out *strings.Builder, file, label string, findings []sparklint.Finding) {
	for _, f := range findings {
		place, key := file, ""
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", file, f.Line)
		}
		if f.Key != "" {
			key = f.Key + ": "
		}
		fmt.Fprintf(out, "%s: %s%s%s\n", place, label, key, f.Hint)
	}
}

// LintJSON writes the reports as one JSON document.
func LintJSON(w io.Writer, reports []sparklint.Report) error {
	return writeIndented(w, struct {
		Version int                `json:"version"`
		Files   []sparklint.Report `json:"files"`
	}{jsonVersion, cleanReports(reports)})
}

func cleanReports(reports []sparklint.Report) []sparklint.Report {
	clean := func(findings []sparklint.Finding) []sparklint.Finding {
		all := make([]sparklint.Finding, len(findings))
		for i, f := range findings {
			all[i] = sparklint.Finding{Check: f.Check, Key: line(f.Key), Line: f.Line, Hint: line(f.Hint)}
		}
		return all
	}
	all := make([]sparklint.Report, len(reports))
	for i, report := range reports {
		all[i] = sparklint.Report{File: line(report.File), Findings: clean(report.Findings), Notes: clean(report.Notes)}
	}
	return all
}
