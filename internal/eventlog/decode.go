package eventlog

import (
	"strings"

	"github.com/tidwall/gjson"
)

// decode returns nil for a kind of event that has no type here. The event keeps no part of line.
func decode(kind, line string) Event {
	e := gjson.Result{Type: gjson.JSON, Raw: line}
	switch strings.TrimPrefix(kind, "SparkListener") {
	case "TaskStart":
		return TaskStart{task(line)}
	case "TaskEnd":
		return taskEnd(line)
	case "LogStart":
		return LogStart{SparkVersion: text(e, "Spark Version")}
	case "ApplicationStart":
		return ApplicationStart{Time: e.Get("Timestamp").Int(), Name: text(e, "App Name"), User: text(e, "User"), ID: text(e, "App ID"), Attempt: text(e, "App Attempt ID")}
	case "ApplicationEnd":
		return ApplicationEnd{Time: e.Get("Timestamp").Int()}
	case "EnvironmentUpdate":
		return environment(e)
	case "ExecutorAdded":
		info := e.Get("Executor Info")
		return ExecutorAdded{
			Time: e.Get("Timestamp").Int(), ID: text(e, "Executor ID"), Requested: info.Get("Request Time").Int(),
			Host: text(info, "Host"), Cores: number(info, "Total Cores"), Profile: number(info, "Resource Profile Id"),
		}
	case "ExecutorRemoved":
		return ExecutorRemoved{Time: e.Get("Timestamp").Int(), ID: text(e, "Executor ID"), Reason: text(e, "Removed Reason")}
	case "JobStart":
		return JobStart{Time: e.Get("Submission Time").Int(), ID: number(e, "Job ID"), Stages: numbers(e, "Stage IDs")}
	case "JobEnd":
		return JobEnd{Time: e.Get("Completion Time").Int(), ID: number(e, "Job ID"), Succeeded: e.Get("Job Result.Result").Str == "JobSucceeded"}
	case "StageSubmitted":
		return StageSubmitted{stage(e.Get("Stage Info"))}
	case "StageCompleted":
		return StageCompleted{stage(e.Get("Stage Info"))}
	case "UnpersistRDD":
		return Unpersist{RDD: number(e, "RDD ID")}
	}
	return nil
}

func environment(e gjson.Result) Environment {
	properties := map[string]string{}
	for key, value := range e.Get("Spark Properties").ForEach {
		properties[strings.Clone(key.Str)] = strings.Clone(value.Str)
	}
	return Environment{properties}
}

func stage(info gjson.Result) Stage {
	s := Stage{
		ID: number(info, "Stage ID"), Attempt: number(info, "Stage Attempt ID"), Name: text(info, "Stage Name"),
		Tasks:     number(info, "Number of Tasks"),
		Submitted: info.Get("Submission Time").Int(), Completed: info.Get("Completion Time").Int(), Failure: text(info, "Failure Reason"),
	}
	for _, rdd := range info.Get("RDD Info").ForEach {
		if level := storageLevel(rdd); level != (StorageLevel{}) {
			s.Persisted = append(s.Persisted, RDD{ID: number(rdd, "RDD ID"), Level: level})
		}
	}
	return s
}

func storageLevel(of gjson.Result) StorageLevel {
	level := of.Get("Storage Level")
	return StorageLevel{Memory: level.Get("Use Memory").Bool(), Disk: level.Get("Use Disk").Bool()}
}

func text(of gjson.Result, path string) string { return strings.Clone(of.Get(path).Str) }

func number(of gjson.Result, path string) int { return int(of.Get(path).Int()) }

func numbers(of gjson.Result, path string) (list []int) {
	for _, value := range of.Get(path).ForEach {
		list = append(list, int(value.Int()))
	}
	return list
}
