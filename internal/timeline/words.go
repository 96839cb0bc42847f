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

func span(t millis) string {
	switch s := seconds(t); {
	case s < 10:
		return fmt.Sprintf("%.1f s", s)
	case s < 300:
		return fmt.Sprintf("%.0f s", s)
	case s < 7200:
		return fmt.Sprintf("%.0f min", s/60)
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
