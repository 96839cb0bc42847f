package sparklint

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"nmroll/internal/sparkconf"
)

// grammars are by the types in keys.txt.
var grammars = map[string]func(string) error{
	"boolean": func(text string) error { return errorOf(sparkconf.ParseBool(text)) },
	"int":     func(text string) error { return errorOf(sparkconf.ParseInt(text, 32)) },
	"long":    func(text string) error { return errorOf(sparkconf.ParseInt(text, 64)) },
	"double":  func(text string) error { return errorOf(sparkconf.ParseFloat(text)) },
	"time":    func(text string) error { return errorOf(sparkconf.ParseTime(text, time.Second)) },
	"size":    func(text string) error { return errorOf(sparkconf.ParseSize(text, 1)) },
}

func errorOf[T any](_ T, err error) error { return err }

// reference is what Spark replaces when it reads a value.
var reference = pattern(`\$\{(?:env:|system:|spark\.)\S+\}`)

// expands is false for the keys that spark-submit checks as they are written.
func (f file) expands(key string) bool {
	return !slices.Contains([]string{sparkconf.Master, deployMode, driverMemory, sparkconf.ExecutorMemory, sparkconf.ExecutorCores, totalCores}, key) &&
		(key != sparkconf.Instances || f.Bool(sparkconf.Dynamic))
}

// isReference reports whether the key's value is known only when Spark starts.
func (f file) isReference(key string) bool {
	return reference().MatchString(f.Values[key]) && f.expands(key)
}

func badValue(e entry) string {
	if !e.file.expands(e.Key) && strings.Contains(e.Value, "$") {
		return wontStart + "spark-submit expands no variable in this key; write the value itself"
	}
	parse := grammars[knownKeys().types[e.Key]]
	if parse == nil || !e.file.Reads(e.Key) || e.file.isReference(e.Key) {
		return ""
	}
	err := parse(e.Value)
	if err == nil {
		return ""
	}
	fix := err.Error()
	if at := strings.IndexFunc(e.Value, func(c rune) bool { return c > unicode.MaxASCII }); at >= 0 {
		fix = when(true, "it holds %U, so type it again in plain ASCII", []rune(e.Value[at:])[0])
	} else if strings.EqualFold(e.Value, "infinity") {
		fix = "where Spark's manual gives infinity as the default, leave the key out"
	} else if strings.Contains(e.Value, "$") {
		fix = "it expands a variable only if written as ${env:NAME}"
	}
	return "Spark fails as soon as it reads this value; " + fix
}
