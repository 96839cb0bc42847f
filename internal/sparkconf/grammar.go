package sparkconf

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// The units of sizes.
const (
	KiB int64 = 1 << (10 * (iota + 1))
	MiB
	GiB
	tiB
	piB
)

var (
	timeUnits = map[string]time.Duration{
		"us": time.Microsecond, "ms": time.Millisecond, "s": time.Second, "m": time.Minute, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
	sizeUnits = map[string]int64{"b": 1, "k": KiB, "kb": KiB, "m": MiB, "mb": MiB, "g": GiB, "gb": GiB, "t": tiB, "tb": tiB, "p": piB, "pb": piB}

	quantity = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-?[0-9]+)([a-z]*)$`) })
	decimal  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[+-]?(?:NaN|Infinity|(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|0[xX][\da-fA-F.]+[pP][+-]?\d+)[fFdD]?)$`)
	})
)

// trim is Java's, which knows no Unicode spaces.
func trim(text string) string { return strings.TrimFunc(text, func(c rune) bool { return c <= ' ' }) }

// ParseBool reads a switch.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(trim(text)) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return false, errors.New("write true or false")
}

// ParseInt reads a whole number of 32 or 64 bits. Java takes the digits of any script.
func ParseInt(text string, bits int) (int64, error) {
	number, err := strconv.ParseInt(strings.Map(asciiDigit, trim(text)), 10, bits)
	if errors.Is(err, strconv.ErrRange) {
		return 0, errors.New("write a smaller number")
	} else if err != nil {
		return 0, errors.New("write a whole number")
	}
	return number, nil
}

func asciiDigit(c rune) rune {
	for _, digits := range unicode.Digit.R16 {
		if rune(digits.Lo) <= c && c <= rune(digits.Hi) {
			return '0' + c - rune(digits.Lo)
		}
	}
	return c
}

// ParseFloat reads a number that may have a fraction.
func ParseFloat(text string) (float64, error) {
	if text = trim(text); decimal().MatchString(text) {
		if strings.HasSuffix(text, "NaN") { // Go takes it only without a sign
			return math.NaN(), nil
		}
		if number, err := strconv.ParseFloat(strings.TrimRight(text, "fFdD"), 64); !errors.Is(err, strconv.ErrSyntax) {
			return number, nil
		}
	}
	return 0, errors.New("write a number, such as 0.5")
}

// ParseTime reads a time. A bare number counts in the key's unit, to which Spark also rounds down.
func ParseTime(text string, unit time.Duration) (time.Duration, error) {
	if length, ok := measure(text, timeUnits, unit); ok {
		return length, nil
	}
	return 0, errors.New("write a whole number and one of us, ms, s, m, min, h or d, such as 90s")
}

// ParseSize reads a size, and gives it in bytes. A bare number counts in the key's unit, to which Spark also rounds down.
func ParseSize(text string, unit int64) (int64, error) {
	if size, ok := measure(text, sizeUnits, unit); ok {
		return size, nil
	}
	return 0, errors.New("write a whole number and one of b, k, m, g, t or p, such as 1536m")
}

// measure stops at the largest value that T holds.
func measure[T ~int64](text string, units map[string]T, bare T) (T, bool) {
	match := quantity().FindStringSubmatch(strings.ToLower(trim(text)))
	if match == nil {
		return 0, false
	}
	unit := bare
	if match[2] != "" {
		unit = units[match[2]]
	}
	count, err := strconv.ParseInt(match[1], 10, 64)
	if err != nil || unit == 0 {
		return 0, false
	}
	most := math.MaxInt64 / unit
	return min(max(T(count), -most), most) * unit / bare * bare, true
}
