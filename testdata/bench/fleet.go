package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"nmroll/testdata/lab"
)

const (
	libJar = lab.HadoopHome + "/share/hadoop/yarn/lib/spark-yarn-shuffle.jar"
	// nmroll remembers no hash of a file that has only just changed.
	jarAge = 5 * time.Second
)

// A fleet serves Spark's shuffle on every node. nmroll has installed it on a quarter, and the usual recipe on the rest.
type fleet struct {
	*lab.Cluster
	byNmroll, byHand []*lab.Host
}

func startInSync(ctx context.Context, size int) (*fleet, error) {
	quarter := (size + 3) / 4
	cluster, err := lab.Start(ctx, lab.Options{Nodes: size, Prepare: func(h *lab.Host) error {
		var number int
		if _, err := fmt.Sscanf(h.Name, "nm%d", &number); err != nil || number <= quarter {
			return err
		}
		return installByHand(h)
	}})
	if err != nil {
		return nil, err
	}
	f := &fleet{cluster, cluster.Nodes[:quarter], cluster.Nodes[quarter:]}
	installer := newOperator(f.byNmroll, "yarn")
	installer.more = "rollout: {canary: 0, batch: 100%, bake: 0s}"
	if err := installer.apply(ctx).once(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	fmt.Printf("  %d NodeManagers: %d installed by nmroll, %d by hand\n", size, len(f.byNmroll), len(f.byHand))
	settle()
	return f, nil
}

// lastNode is an operator of one node.
func (f *fleet) lastNode(user string) operator {
	o := newOperator(f.Nodes[len(f.Nodes)-1:], user)
	o.others = f.Nodes[:len(f.Nodes)-1]
	return o
}

func installByHand(h *lab.Host) error {
	before, err := readConfig(h)
	if err != nil {
		return err
	}
	if _, err := h.Run("yarn", `cp /opt/spark/yarn/spark-*-yarn-shuffle.jar "$1"`, libJar); err != nil {
		return err
	}
	return before.withService("").write(h)
}

// config is the two files that a rollout edits.
type config struct{ site, env []byte }

func readConfig(h *lab.Host) (config, error) {
	site, siteErr := os.ReadFile(h.Path(lab.YarnSite))
	env, envErr := os.ReadFile(h.Path(lab.YarnEnv))
	return config{site, env}, errors.Join(siteErr, envErr)
}

func (c config) write(h *lab.Host) error {
	return errors.Join(os.WriteFile(h.Path(lab.YarnSite), c.site, 0o644), os.WriteFile(h.Path(lab.YarnEnv), c.env, 0o644))
}

// withService is the edit that a person makes. With a classpath, the jar has a class loader of its own, as nmroll gives it.
func (c config) withService(classpath string) config {
	const service = "yarn.nodemanager.aux-services.spark_shuffle"
	added := property(service+".class", "org.apache.spark.network.yarn.YarnShuffleService")
	if classpath != "" {
		added += property(service+".classpath", classpath)
	}
	c.site = bytes.Replace(c.site, []byte(">mapreduce_shuffle<"), []byte(">mapreduce_shuffle,spark_shuffle<"), 1)
	return c.with(added, fmt.Sprintf("export YARN_NODEMANAGER_HEAPSIZE=%d\n", heapMB))
}

// with adds text at the end of each file.
func (c config) with(site, env string) config {
	const end = "</configuration>"
	return config{bytes.Replace(c.site, []byte(end), []byte(site+end), 1), []byte(string(c.env) + env)}
}

func property(name, value string) string {
	return fmt.Sprintf("  <property>\n    <name>%s</name>\n    <value>%s</value>\n  </property>\n", name, value)
}

// jarOn is the path of the host's shuffle jar, or where the recipe would put one.
func jarOn(h *lab.Host) string {
	for _, pattern := range []string{lab.HadoopHome + "/nmroll/jars/*.jar", ownJar} {
		if found, _ := filepath.Glob(h.Path(pattern)); len(found) > 0 { // fails only on a malformed pattern
			return strings.TrimPrefix(found[0], h.Path(""))
		}
	}
	return libJar
}

// onEach acts on all the hosts at once.
func onEach(hosts []*lab.Host, act func(*lab.Host) error) error {
	var group errgroup.Group
	for _, h := range hosts {
		group.Go(func() error { return act(h) })
	}
	return group.Wait()
}
