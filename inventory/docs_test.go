package inventory

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
)

func allKeys() []string {
	keys := slices.AppendSeq([]string{"host", "from", "match", "hosts", "groups", "clients"}, maps.Keys(nodeKeys("")))
	keys = slices.AppendSeq(keys, maps.Keys(clientKeys()))
	return slices.Sorted(slices.Values(slices.AppendSeq(keys, maps.Keys(runKeys()))))
}

func fromManual(t *testing.T, pattern string) (captures []string) {
	t.Helper()
	manual, err := os.ReadFile("../docs/inventory.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(manual), -1) {
		captures = append(captures, match[1])
	}
	if captures == nil {
		t.Fatalf("nothing in the manual matches %s", pattern)
	}
	return captures
}

func TestManualListsEveryKeyAndNoOther(t *testing.T) {
	documented := fromManual(t, "(?m)^\\| `([a-z][\\w.]*)` \\|")
	documented = slices.DeleteFunc(documented, func(key string) bool { return key == "spark_version" }) // a table's heading
	same(t, slices.Sorted(slices.Values(documented)), allKeys())
}

func TestManualsExamplesLoad(t *testing.T) {
	for _, example := range fromManual(t, "(?s)```yaml(.*?)```") {
		mustLoad(t, t.TempDir(), example)
	}
}
