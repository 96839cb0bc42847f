package eventlog

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Tasks are nearly all of a large log, and their metrics nearly all of a task. So their fields are searched for, not parsed up to.

// after gives the text from the value of the first key that ends so. Within a JSON string a quote is escaped, so only a key can match.
// The keys have no opening quote, which would stop the search at every other string.
func after(line, key string) string {
	_, rest, _ := strings.Cut(line, key)
	return strings.TrimPrefix(rest, " ")
}

// integerAfter is 0 for a missing key or a negative value. gjson would go by way of a float.
func integerAfter(line, key string) (n int64) {
	for _, digit := range []byte(after(line, key)) {
		if digit < '0' || digit > '9' {
			break
		}
		n = n*10 + int64(digit-'0')
	}
	return n
}

func textAfter(line, key string) string { return strings.Clone(gjson.Parse(after(line, key)).Str) }

func task(line string) Task {
	info := after(line, `Task Info":`)
	return Task{
		ID:           integerAfter(info, `Task ID":`),
		Stage:        int(integerAfter(line, `Stage ID":`)),
		StageAttempt: int(integerAfter(line, `Attempt ID":`)),
		Attempt:      int(integerAfter(info, `Attempt":`)),
		Executor:     textAfter(info, `Executor ID":`),
		Host:         textAfter(info, `Host":`),
		Launched:     integerAfter(info, `Launch Time":`),
		Finished:     integerAfter(info, `Finish Time":`),
		Speculative:  strings.HasPrefix(after(info, `Speculative":`), "true"),
	}
}

func taskEnd(line string) TaskEnd {
	why, metrics := after(line, `End Reason":`), after(line, `Task Metrics":`)
	end := TaskEnd{
		Task:              task(line),
		Type:              textAfter(line, `Type":`),
		Reason:            textAfter(why, `Reason":`),
		DeserializeMillis: integerAfter(metrics, `Deserialize Time":`),
	}
	if end.Reason == "FetchFailed" {
		failure := gjson.Parse(why)
		from := failure.Get("Block Manager Address")
		end.Fetch = &FetchFailure{
			Message:  text(failure, "Message"),
			Executor: text(from, "Executor ID"), Host: text(from, "Host"),
		}
	}
	return end
}

// isTorn tells a task that lacks what every release of Spark writes.
func isTorn(event Event) bool {
	switch e := event.(type) {
	case TaskStart:
		return e.Executor == "" || e.Launched == 0
	case TaskEnd:
		return e.Executor == "" || e.Launched == 0 || e.Reason == ""
	}
	return false
}
