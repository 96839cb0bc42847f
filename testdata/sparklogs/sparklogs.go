// Package sparklogs has a real Spark write event logs and replay them, for the tests and the benchmark.
package sparklogs

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed *.java
var sources embed.FS

// Spark runs this folder's programs.
type Spark struct{ java, home string }

// Build compiles them into dir, and makes that a Spark home, since local executors write in theirs.
func Build(javaHome, sparkHome, dir string) (Spark, error) {
	// Java looks the machine's own name up, which no one in the lab knows.
	name, err := os.Hostname()
	hosts := []byte("127.0.0.1 localhost " + name + "\n")
	if err := errors.Join(err, os.CopyFS(dir, sources), os.Symlink(sparkHome+"/jars", dir+"/jars"), os.WriteFile(dir+"/hosts", hosts, 0o644)); err != nil {
		return Spark{}, err
	}
	files, _ := filepath.Glob(dir + "/*.java") // the pattern is well formed
	javac := exec.Command(javaHome+"/bin/javac", append([]string{"-proc:none", "-nowarn", "-cp", dir + "/jars/*"}, files...)...)
	if said, err := javac.CombinedOutput(); err != nil {
		return Spark{}, fmt.Errorf("javac: %w\n%s", err, said)
	}
	return Spark{java: javaHome + "/bin/java", home: dir}, nil
}

// Command is one of the programs, with the History Server's default heap.
func (s Spark) Command(ctx context.Context, class string, args ...string) *exec.Cmd {
	java := exec.CommandContext(ctx, s.java, "-Xmx1g", "-Djava.io.tmpdir="+s.home, "-cp", s.home+":"+s.home+"/jars/*")
	for _, name := range []string{"java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch"} {
		java.Args = append(java.Args, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	java.Args, java.Dir = append(append(java.Args, class), args...), s.home
	java.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "SPARK_HOME=" + s.home, "SPARK_SCALA_VERSION=2.12",
		"SPARK_USER=spark", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost",
		// The lab's cgroup namespace does not match the mounts that it inherits, which breaks Java's platform beans.
		"JAVA_TOOL_OPTIONS=-XX:-UseContainerSupport -Djdk.net.hosts.file=" + s.home + "/hosts",
	}
	return java
}
