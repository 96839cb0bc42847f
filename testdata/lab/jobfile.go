package lab

import (
	"os"
	"strconv"
)

// StartJobFrom submits the job with no setting but those of a properties file on rm. Its shuffle is spread over that many executors.
func (c *Cluster) StartJobFrom(file string, executors int) (*Job, error) {
	return c.startDriver(submitScript, "--properties-file", file, "--class", "ShuffleJob", "local:"+jobJar, strconv.Itoa(executors), "false")
}

// DriverLog is what the driver has logged so far.
func (j *Job) DriverLog() (string, error) {
	log, err := os.ReadFile(j.log)
	return string(log), err
}
