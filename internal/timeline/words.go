package timeline

import (
	"fmt"
	"math"
	"strings"
)

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func span(t millis) string { return spanLike(t, t) }

func change(from, to millis) string {
	return fmt.Sprintf("from %s to about %s", spanLike(from, min(from, to)), spanLike(to, min(from, to)))
}

// spanLike writes t in the unit that suits like.
func spanLike(t, like millis) string {
	switch s := seconds(t); {
	case like < 10*second:
		return fmt.Sprintf("%.1f s", s)
	case like < 300*second:
		return fmt.Sprintf("%.0f s", s)
	case like < 7200*second:
		return fmt.Sprintf("%.1f min", s/60)
	default:
		return fmt.Sprintf("%.1f h", s/3600)
	}
}

// timeoutText is as Spark reads it.
func timeoutText(t millis) string { return fmt.Sprint(t/second, "s") }

func share(part, whole millis) float64 { return float64(part) / float64(max(1, whole)) }

func percent(part, whole millis) string { return fmt.Sprint(math.Round(100*share(part, whole)), "%") }

// firstLine keeps no hold on the rest, which may be a stack trace or a whole query.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return fmt.Sprintf("%.240s", line)
}
