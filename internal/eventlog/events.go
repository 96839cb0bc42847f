package eventlog

// An Event is a value of one of the types in this file. Times are the driver's, in milliseconds since 1970, and 0 where the log has none.
// Events come in the order that Spark posted them, which is nearly, but not exactly, the order of their times.
type Event any

// LogStart opens a log.
type LogStart struct{ SparkVersion string }

// ApplicationStart may come after the first ExecutorAdded.
type ApplicationStart struct {
	Time                    int64
	Name, ID, Attempt, User string
}

// ApplicationEnd is missing while the application runs, and if its driver was killed.
type ApplicationEnd struct{ Time int64 }

// Environment has the Spark properties that were set, without defaults. It comes again when a jar or a file is added.
type Environment struct{ Properties map[string]string }

// ExecutorAdded has the ID "driver" in local mode.
type ExecutorAdded struct {
	Time           int64
	Requested      int64 // since Spark 3.4, and not for every cluster manager
	ID, Host       string
	Cores, Profile int
}

// ExecutorRemoved gives the reason in Spark's words.
type ExecutorRemoved struct {
	Time       int64
	ID, Reason string
}

// JobStart lists every stage that the job depends on, even those that it will skip.
type JobStart struct {
	Time   int64
	ID     int
	Stages []int
}

// JobEnd ends a job.
type JobEnd struct {
	Time      int64
	ID        int
	Succeeded bool
}

// StageSubmitted starts an attempt of a stage.
type StageSubmitted struct{ Stage }

// StageCompleted ends an attempt of a stage. Its tasks may end later.
type StageCompleted struct{ Stage }

// Stage is one attempt of a stage.
type Stage struct {
	ID, Attempt          int
	Name                 string
	Tasks                int   // of this attempt: a retry has only the missing ones
	Persisted            []RDD // those of its RDDs that have a storage level
	Submitted, Completed int64
	Failure              string
}

// RDD is a persisted RDD.
type RDD struct {
	ID    int
	Level StorageLevel
}

// StorageLevel says where blocks are kept. The zero value is nowhere.
type StorageLevel struct{ Memory, Disk bool }

// TaskStart starts an attempt of a task.
type TaskStart struct{ Task }

// TaskEnd ends an attempt of a task. One that succeeded ends again, as "Resubmitted", if its output is lost with its executor.
type TaskEnd struct {
	Task
	Type              string // "ShuffleMapTask" or "ResultTask"
	Reason            string // "Success", "FetchFailed", "ExecutorLostFailure", "TaskKilled", "ExceptionFailure", "Resubmitted", …
	Fetch             *FetchFailure
	DeserializeMillis int64
}

// Task is one attempt of a task.
type Task struct {
	ID                  int64
	Stage, StageAttempt int
	Attempt             int
	Executor, Host      string
	Launched, Finished  int64
	Speculative         bool
}

// FetchFailure names where shuffle files could not be had. Executor and Host are empty if the driver knew of no place for them.
type FetchFailure struct {
	Executor, Host, Message string
}

// Unpersist drops an RDD's blocks everywhere.
type Unpersist struct{ RDD int }
