package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"nmroll/internal/node"
	"nmroll/xmlpatch"
)

const hiddenChange = "\\ Lines that look alike differ in a masked value or in their line ending\n"

// diffs renders changes, each distinct one once: a fleet has few.
type diffs map[[3]string]string

func (d diffs) of(change node.Change) string {
	key := [3]string{change.Path, change.From, change.To}
	if _, known := d[key]; !known {
		d[key] = render(change)
	}
	return d[key]
}

func render(change node.Change) string {
	name, detail := line(change.Path), size(change.ToSize)
	// With NULs between its letters, a secret would escape the mask and still be read.
	if before, after := decoded(change.Before), decoded(change.After); change.IsText() && !strings.Contains(before+after, "\x00") {
		if before != after {
			return unified(name, before, after)
		}
		detail = "only its encoding differs"
		if change.From == node.Absent {
			detail = "empty"
		}
	}
	switch {
	case change.To == node.Absent:
		return fmt.Sprintf("remove %s\n", name)
	case change.From == node.Absent:
		return fmt.Sprintf("add %s (%s)\n", name, detail)
	}
	return fmt.Sprintf("replace %s (%s)\n", name, detail)
}

// decoded leaves the bytes as they are where the file does not say what they spell.
func decoded(data []byte) string {
	if text, err := xmlpatch.Text(data); err == nil {
		return text
	}
	return string(data)
}

// unified compares the true lines and shows the masked ones, so that masking hides no change.
func unified(name, before, after string) string {
	diff, err := udiff.ToUnifiedDiff(name, name, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return fmt.Sprintf("replace %s (no diff: %v)\n", name, err)
	}
	from, to := maskedLines(before), maskedLines(after)
	var note string
	for _, hunk := range diff.Hunks {
		if maskHunk(hunk, from[hunk.FromLine-1:], to[hunk.ToLine-1:]) {
			note = hiddenChange
		}
	}
	return diff.String() + note
}

// maskedLines masks a whole file, as a secret's name may lie outside the lines that are shown.
// Any may be a properties file, whatever its name.
func maskedLines(text string) []string {
	// A property also starts after a lone CR, or a BOM. No byte moves.
	plain := strings.NewReplacer("\r\n", "\r\n", "\r", "\n", "\ufeff", "   ").Replace(text)
	return slices.Collect(strings.Lines(hide(text, append(secrets(text), propertySecrets(plain)...))))
}

// maskHunk puts masked lines in place of the true ones, and reports whether that makes a changed line look unchanged.
func maskHunk(hunk *udiff.Hunk, from, to []string) (alike bool) {
	deleted := map[string]string{}
	for i, l := range hunk.Lines {
		var text string
		switch l.Kind {
		case udiff.Delete:
			text, from = readable(from[0]), from[1:]
			deleted[text] = l.Content
		case udiff.Insert:
			text, to = readable(to[0]), to[1:]
			alike = alike || deleted[text] != "" && deleted[text] != l.Content
		case udiff.Equal:
			// A value may stay while its name changes, and so be a secret on one side only.
			if text = from[0]; text == l.Content {
				text = to[0]
			}
			text, from, to = readable(text), from[1:], to[1:]
		}
		hunk.Lines[i].Content = text
	}
	return alike
}

func readable(text string) string { return escape(strings.Replace(text, "\r\n", "\n", 1)) }

func size(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20)) }
