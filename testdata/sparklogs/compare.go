package sparklogs

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nmroll/internal/eventlog"
)

// Read gives a log's events up to its first error, and closes it.
func Read(log *eventlog.Log) (events []eventlog.Event, _ error) {
	defer log.Close()
	for event, err := range log.Events() {
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, nil
}

// Compare wants the events, and every field of theirs, that Describe.java wrote into the file.
func Compare(t *testing.T, events []eventlog.Event, file string) {
	t.Helper()
	described, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := bytes.Split(bytes.TrimSpace(described), []byte("\n"))
	if len(events) != len(lines) {
		t.Fatalf("%d events, and Spark reads %d", len(events), len(lines))
	}
	for i, event := range events {
		want, got := map[string]any{}, map[string]any{"type": reflect.TypeOf(event).Name()}
		encoded, _ := json.Marshal(event) // of plain structs
		if json.Unmarshal(lines[i], &want) != nil || json.Unmarshal(encoded, &got) != nil {
			t.Fatalf("event %d is no JSON object: %s", i, lines[i])
		}
		for field := range want {
			if diff := cmp.Diff(want[field], got[field]); diff != "" {
				t.Errorf("event %d, %s.%s (-Spark +nmroll):\n%s", i, want["type"], field, diff)
			}
		}
	}
}
