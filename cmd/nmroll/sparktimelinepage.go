package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nmroll/internal/timeline"
	"nmroll/internal/view"
)

// checkPagePath lets a page replace only another page. In `--html logs/*`, the file named is some other run's log.
func checkPagePath(path, log string) error {
	existing, err := os.Stat(path)
	switch {
	case strings.HasPrefix(path, "-"):
		return fmt.Errorf("--html takes a file's name, such as timeline.html, not %q", path)
	case err != nil || !existing.Mode().IsRegular() || holdsHTML(path):
		return nil
	case isPartOf(log, existing):
		return fmt.Errorf("--html %s would overwrite the event log; name another file, such as timeline.html", path)
	case existing.Size() > 0 && !strings.EqualFold(filepath.Ext(path), ".html"):
		return fmt.Errorf("--html %s would overwrite a file that is not a page; name another, such as timeline.html", path)
	}
	return nil
}

func holdsHTML(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	return strings.HasPrefix(http.DetectContentType(start), "text/html")
}

// isPartOf reports whether a file, under any name, is the log or lies in its rolling folder.
func isPartOf(log string, file os.FileInfo) bool {
	paths := []string{log}
	parts, _ := os.ReadDir(log)
	for _, part := range parts {
		paths = append(paths, filepath.Join(log, part.Name()))
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		other, err := os.Stat(path)
		return err == nil && os.SameFile(file, other)
	})
}

func writePage(path string, report timeline.Report) error {
	var page bytes.Buffer
	if err := view.TimelineHTML(&page, report); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}
