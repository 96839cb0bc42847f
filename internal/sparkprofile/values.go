package sparkprofile

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"nmroll/internal/sparkconf"
)

// count is the flag's number, or otherwise if the flag was not given.
func (d *draft) count(flag, text string, otherwise, least int) int {
	if text == "" {
		return otherwise
	}
	number, err := sparkconf.ParseInt(text, 32)
	if err != nil {
		d.refuse("%s %q: %w", flag, text, err)
	} else if int(number) < least {
		d.refuse("%s %d is too few; give at least %d", flag, number, least)
	}
	return max(int(number), least)
}

// timeout is the flag's, or otherwise. Spark rounds these down to seconds.
func (d *draft) timeout(flag, text, otherwise string, least time.Duration) string {
	text = cmp.Or(text, otherwise)
	length, err := sparkconf.ParseTime(text, time.Second)
	if err != nil {
		d.refuse("%s %q: %w", flag, text, err)
	} else if length < least || length >= sparkconf.Forever {
		d.refuse("%s %q is out of Spark's range; give from %s to 24855d", flag, text, least)
	}
	return withUnit(text, "s")
}

func (d *draft) size(flag, text string, leastMB int64) string {
	bytes, err := sparkconf.ParseSize(text, sparkconf.MiB)
	if err != nil {
		d.refuse("%s %q: %w", flag, text, err)
	} else if bytes < leastMB*sparkconf.MiB || bytes > mostMB*sparkconf.MiB {
		d.refuse("%s %q is out of Spark's range; give from %dm to %dt", flag, text, leastMB, mostMB>>20)
	}
	return withUnit(text, "m")
}

func (d *draft) megabytes(key string) int {
	bytes, _ := sparkconf.ParseSize(d.source(key).Get(key), sparkconf.MiB) // size has checked a flag's, and a file's is for lint
	return int(bytes / sparkconf.MiB)
}

// withUnit leaves no bare number, since Spark reads some in one unit here and in another there.
func withUnit(text, unit string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.Atoi(text); err == nil {
		return text + unit
	}
	return text
}
