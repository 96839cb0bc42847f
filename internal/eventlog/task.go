package eventlog

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Tasks are nearly all of a large log, and their metrics nearly all of a task. So their fields are searched for, not parsed up to.

// after gives the text from the value of the first key that ends so. Within a JSON string a quote is escaped, so only a key can match.
// The key has no opening quote, which would stop the search at every other string.
func after(text, key string) string {
	_, rest, _ := strings.Cut(text, key+`":`)
	return rest
}

func scalar(text, key string) gjson.Result { return gjson.Parse(after(text, key)) }

func task(line string) Task {
	info := after(line, "Task Info")
	return Task{
		ID: scalar(info, "Task ID").Int(), Stage: int(scalar(line, "Stage ID").Int()), StageAttempt: int(scalar(line, "Stage Attempt ID").Int()),
		Index: int(scalar(info, "Index").Int()), Attempt: int(scalar(info, "Attempt").Int()),
		Executor: strings.Clone(scalar(info, "Executor ID").Str), Host: strings.Clone(scalar(info, "Host").Str),
		Launched: scalar(info, "Launch Time").Int(), Finished: scalar(info, "Finish Time").Int(), Speculative: scalar(info, "Speculative").Bool(),
	}
}

func taskEnd(line string) TaskEnd {
	why, metrics := after(line, "Task End Reason"), after(line, "Task Metrics")
	end := TaskEnd{
		Task: task(line), Type: strings.Clone(scalar(line, "Task Type").Str), Reason: strings.Clone(scalar(why, "Reason").Str),
		DeserializeMillis: scalar(metrics, "Executor Deserialize Time").Int(), ShuffleBytesWritten: scalar(metrics, "Shuffle Bytes Written").Int(),
	}
	if end.Reason == "FetchFailed" {
		failure := gjson.Parse(why)
		from := failure.Get("Block Manager Address")
		end.Fetch = &FetchFailure{
			Shuffle: number(failure, "Shuffle ID"), Message: text(failure, "Message"),
			Executor: text(from, "Executor ID"), Host: text(from, "Host"), Port: number(from, "Port"),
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
