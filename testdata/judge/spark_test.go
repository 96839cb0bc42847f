package judge

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nmroll/internal/sparkconf"
	"nmroll/internal/sparklint"
	"nmroll/testdata/lab"
	"nmroll/testdata/lintcases"
)

// A spark is one JVM with the jars of Spark 3.5.5.
type spark struct {
	dir       string
	questions io.Writer
	answers   *bufio.Reader
}

func startSpark(t *testing.T) *spark {
	s := &spark{dir: t.TempDir()}
	check(t, os.MkdirAll(s.dir+"/META-INF/services", 0o755))
	s.write(t, "META-INF/services/org.apache.spark.scheduler.ExternalClusterManager", "Submit$StandIn")
	java := exec.CommandContext(t.Context(), lab.Built().Java+"/bin/java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-XX:-UseContainerSupport", "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED", "-Djava.io.tmpdir="+s.dir,
		"-cp", s.dir+":"+compile(t, "Submit.java", lab.Built().SparkHome+"/jars/*"), "Submit")
	java.Dir, java.Env = s.dir, []string{
		"LC_ALL=C.UTF-8", "MASTER=yarn", "HADOOP_CONF_DIR=" + s.dir, "SPARK_HOME=" + lab.Built().SparkHome, "SPARK_SCALA_VERSION=2.12",
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost",
	}
	s.questions, s.answers = must(java.StdinPipe())(t), bufio.NewReader(must(java.StdoutPipe())(t))
	var log strings.Builder
	java.Stderr = &log
	check(t, java.Start())
	t.Cleanup(func() {
		if _ = java.Wait(); t.Failed() {
			t.Log(log.String()[max(0, log.Len()-2000):])
		}
	})
	return s
}

func (s *spark) write(t *testing.T, name, text string) string {
	path := filepath.Join(s.dir, name)
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// ask returns the answer's words, or the cause of Spark's refusal.
func (s *spark) ask(t *testing.T, question, argument string) (words []string, refusal string) {
	t.Helper()
	must(fmt.Fprintln(s.questions, question, base64.StdEncoding.EncodeToString([]byte(argument))))(t)
	fields := strings.Split(strings.TrimSuffix(must(s.answers.ReadString('\n'))(t), "\n"), " ")
	for _, field := range fields[1:] {
		words = append(words, string(must(base64.StdEncoding.DecodeString(field))(t)))
	}
	if fields[0] != "ok" {
		return nil, words[0]
	}
	return words, ""
}

// slip types one of the pieces somewhere, or drops or doubles a character.
func slip(random *rand.Rand, text string, pieces ...string) string {
	letters := strings.Split(text, "")
	if len(letters) == 0 {
		return pieces[random.IntN(len(pieces))]
	}
	at := random.IntN(len(letters))
	piece := pieces[random.IntN(len(pieces))]
	letters[at] = []string{"", letters[at] + letters[at], piece + letters[at], letters[at] + piece}[random.IntN(4)]
	return strings.Join(letters, "")
}

var typed = []string{" ", "\t", "\f", "\n", "\r", "\r\n", `\`, "\\\n", "\\\r\n  ", `\\`, `\u00e9`, `\u`, `\n`, "=", ":", "#", "!", `"`, "＝", "\u3000", "\ufeff", "\x01", "-", "0"}

func TestSparkReads(t *testing.T) {
	s := startSpark(t)
	t.Run("files", s.testFiles)
	t.Run("values", s.testValues)
}

func (s *spark) testFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range slices.Concat(lintcases.Whole(t), lintcases.Rules(t)) {
		for text, slips := c.Text, 0; slips < 30; text, slips = slip(random, text, typed...), slips+1 {
			words, refusal := s.ask(t, "read", s.write(t, "read.conf", text))
			entries, err := sparkconf.Parse([]byte(text))
			got, want := map[string]string{}, map[string]string{}
			for pair := range slices.Chunk(words, 2) {
				want[pair[0]] = pair[1]
			}
			for _, entry := range entries {
				got[entry.Key] = entry.Value
			}
			// Java makes an empty key of a last line that is one backslash.
			delete(got, "")
			delete(want, "")
			if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (refusal == "") {
				t.Fatalf("%q: Spark says %q, nmroll %v\n%s", text, refusal, err, diff)
			}
		}
	}
}

func (s *spark) testValues(t *testing.T) {
	for question, grammar := range map[string]struct {
		samples string
		parse   func(string) (any, error)
	}{
		"bool":  {"true False yes", func(text string) (any, error) { return sparkconf.ParseBool(text) }},
		"int":   {"24 -1 2147483647", func(text string) (any, error) { return sparkconf.ParseInt(text, 32) }},
		"float": {"0.5 1 1e-1 NaN Infinity 0x1p1", func(text string) (any, error) { return sparkconf.ParseFloat(text) }},
		"time": {"60 90s 2MIN 1500ms 1h 3d 5us infinity", func(text string) (any, error) {
			length, err := sparkconf.ParseTime(text, time.Second)
			return int64(length / time.Second), err
		}},
		"size": {"512 4g 2GB 1536k 1t 9b", func(text string) (any, error) {
			size, err := sparkconf.ParseSize(text, sparkconf.MiB)
			return size / sparkconf.MiB, err
		}},
	} {
		t.Run(question, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for sample := range strings.FieldsSeq(grammar.samples) {
				for range 200 {
					text := sample
					for range random.IntN(3) {
						text = slip(random, text, " ", "+", "-", ".", "_", "0", "２", "s", "m", "d", "b", "E", "\u00a0")
					}
					words, refusal := s.ask(t, question, text)
					got, err := grammar.parse(text)
					var want any = strings.Join(words, "")
					if number, err := strconv.ParseFloat(want.(string), 64); err == nil && question == "float" {
						want = number
					}
					if (err == nil) != (refusal == "") || err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
						t.Errorf("%q: Spark says %v %q, nmroll %v %v", text, want, refusal, got, err)
					}
				}
			}
		})
	}
}

// TestSparkStart requires a finding on whatever Spark refuses, and a refusal wherever lint foretells one.
func TestSparkStart(t *testing.T) {
	if testing.Short() {
		t.Skip("starts some hundred SparkContexts")
	}
	s, random, counts := startSpark(t), rand.New(rand.NewPCG(1, 2)), map[string]int{}
	judge := func(name, text string) {
		report := must(sparklint.Check(name, []byte(text), "3.5.5"))(t)
		_, refusal := s.start(t, name, text)
		foretold := strings.Contains(fmt.Sprint(report.Findings), "will not start")
		if foretold && refusal == "" || refusal != "" && report.Findings == nil {
			t.Errorf("%q: Spark says %q, nmroll %v", text, refusal, report.Findings)
		}
		counts[fmt.Sprintf("refused=%t foretold=%t", refusal != "", foretold)]++
	}
	for _, c := range slices.Concat(lintcases.Whole(t), lintcases.Rules(t)) {
		// These need another release, or jars that the lab lacks, or a value from outside the file.
		if c.Release != "3.5.5" || slices.ContainsFunc([]string{"k8s:", "celeborn", "Rss", "${env:"}, func(part string) bool { return strings.Contains(c.Text, part) }) {
			continue
		}
		judge(c.Name, c.Text)
		if c.Want == nil && !c.Found && strings.Contains(c.Text, sparkconf.Dynamic) {
			for range 10 {
				judge(c.Name, slip(random, c.Text, typed...))
			}
		}
	}
	const pools = "<?xml version='1.0'?>\n<!-- ours -->\n<allocations><pool name='a'><weight>2</weight></pool></allocations>\n"
	for range 60 {
		judge("pools.xml", slip(random, pools, " ", "<", ">", "&", "-", "'", "/", "=", "\n", "\x01"))
	}
	t.Log(counts)

	t.Run("what becomes of pools", func(t *testing.T) {
		got, _ := s.start(t, "pools.xml", `<pools><pool name="bad"><schedulingMode>NONE</schedulingMode><weight>1.5</weight><minShare>50%</minShare></pool>
			<pool name="joined" minShare="3"><weight>1</weight><weight>2</weight><minshare>4</minshare><pool name="inner "><weight>0</weight></pool></pool></pools>`)
		if want := []string{"bad FIFO 1 0", "joined FIFO 12 0", "inner  FIFO 0 0", "default FIFO 1 0"}; !slices.Equal(got, want) {
			t.Errorf("the pools are %q, want %q", got, want)
		}
	})
}

// start has Spark start with a file of settings or of pools.
func (s *spark) start(t *testing.T, name, text string) (pools []string, refusal string) {
	if strings.HasSuffix(name, ".xml") {
		text = "spark.scheduler.mode FAIR\nspark.scheduler.allocation.file file://" + s.write(t, name, text)
	}
	return s.ask(t, "start", s.write(t, "start.conf", text))
}
