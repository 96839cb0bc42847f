package sparkconf

import (
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"
)

// ParseRelease reads a version as people give it, such as 3.5, v4 or 3.3.2-amzn-0, and returns its three numbers.
func ParseRelease(text string) (string, error) {
	release, err := version.NewVersion(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), ".x"))
	if err != nil || release.Segments()[0] < 2 {
		return "", fmt.Errorf("%q is not a version of Spark from 2.0 on; write one such as %s", text, DefaultRelease)
	}
	return release.Core().String(), nil
}
