package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"nmroll/testdata/kdc"
	"nmroll/testdata/lab"
)

const (
	capacityXML = lab.HadoopHome + "/etc/hadoop/capacity-scheduler.xml"
	fairXML     = `<allocations>
  <queueMaxAMShareDefault>-1.0</queueMaxAMShareDefault>
  <queue name="eng"><maxResources>10240 mb, 16 vcores</maxResources><queue name="etl"/></queue>
  <queue name="narrow"><maxResources>20480 mb, 6 vcores</maxResources></queue>
</allocations>`
)

func capacityKeys(lines ...string) map[string]string {
	keys := map[string]string{}
	for _, line := range lines {
		key, value, _ := strings.Cut(line, "=")
		keys["yarn.scheduler.capacity."+key] = value
	}
	return keys
}

// rmCall decodes the ResourceManager's answer into reply, if there is one.
func (f *fleet) rmCall(method, path, payload string, reply any) {
	f.t.Helper()
	request := must(http.NewRequest(method, "http://rm:8088/ws/v1/cluster/"+path+"?user.name=yarn", strings.NewReader(payload)))(f.t)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	check(f.t, err)
	defer func() { _ = response.Body.Close() }()
	body := must(io.ReadAll(response.Body))(f.t)
	if response.StatusCode/100 != 2 {
		f.t.Fatalf("%s %s: %s: %s", method, path, response.Status, body)
	}
	if reply != nil {
		check(f.t, json.Unmarshal(body, reply))
	}
}

func (f *fleet) allocated() (containers, megabytes int) {
	var nodes struct {
		Nodes struct {
			Node []struct{ NumContainers, UsedMemoryMB int }
		}
	}
	f.rmCall("GET", "nodes", "", &nodes)
	for _, node := range nodes.Nodes.Node {
		containers, megabytes = containers+node.NumContainers, megabytes+node.UsedMemoryMB
	}
	return containers, megabytes
}

// wantRoom compares what nmroll counts with what the scheduler grants, when it is asked for more. Each container is an application that sleeps.
// Over REST, one that names no label does not get its queue's, as Spark's would: so queue@label names it.
func (f *fleet) wantRoom(queue, heap string, requestMB, cores, want int) {
	f.t.Helper()
	queue, label, _ := strings.Cut(queue, "@")
	settings, reasons := map[string]string{}, map[string]string{}
	for _, s := range newOperator(f.t, "").fragment("--rm", "http://rm:8088", "--queue", queue, "--executor-memory", heap, "--executor-cores", strconv.Itoa(cores)).Settings {
		settings[s.Key], reasons[s.Key] = s.Value, s.Reason
	}
	var apps []string
	for range want + 2 {
		var app struct {
			ID string `json:"application-id"`
		}
		f.rmCall("POST", "apps/new-application", "", &app)
		f.rmCall("POST", "apps", fmt.Sprintf(`{"application-id":%q,"queue":%q,"resource":{"memory":%d,"vCores":%d},
			"app-node-label-expression":%[5]q,"am-container-node-label-expression":%[5]q,"am-container-spec":{"commands":{"command":"sleep 600"}}}`,
			app.ID, settings["spark.yarn.queue"], requestMB, cores, label), nil)
		apps = append(apps, app.ID)
	}
	deadline := time.Now().Add(30 * time.Second)
	f.await("the containers", func() bool { containers, _ := f.allocated(); return containers >= want || time.Now().After(deadline) })
	time.Sleep(time.Second) // five heartbeats, in which it must grant no more
	containers, megabytes := f.allocated()
	const key = "spark.dynamicAllocation.maxExecutors"
	f.t.Logf("%s: YARN granted %d; maxExecutors %s: %s", queue, containers, settings[key], reasons[key])
	if containers != want || settings[key] != strconv.Itoa(want/2) || !strings.Contains(reasons[key], fmt.Sprintf("room for %d of %d MB", containers, megabytes/containers)) {
		f.t.Errorf("want room for %d, of %d MB in all", want, megabytes)
	}
	for _, id := range apps {
		f.rmCall("PUT", "apps/"+id+"/state", `{"state":"KILLED"}`, nil)
	}
	f.await("an empty cluster", func() bool { containers, _ := f.allocated(); return containers == 0 })
}

// startQueues has two nodes of 16384 MB and 8 cores.
func startQueues(t *testing.T, install func(*lab.Host) error, scheduler, calculator string) *fleet {
	return start(t, lab.Options{Nodes: 2, Prepare: install, Site: map[string]string{
		"yarn.nodemanager.resource.memory-mb": "16384", "yarn.nodemanager.resource.cpu-vcores": "8",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200", "yarn.node-labels.enabled": "true",
		"yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler." + scheduler,
	}, PrepareRM: func(h *lab.Host) error {
		return errors.Join(install(h), h.WriteFile("yarn", lab.HadoopHome+"/etc/hadoop/fair-scheduler.xml", []byte(fairXML)),
			h.Set(capacityXML, capacityKeys("resource-calculator=org.apache.hadoop.yarn.util.resource."+calculator+"ResourceCalculator",
				"root.queues=default,eng", "root.default.capacity=60", "root.default.user-limit-factor=10",
				"root.eng.capacity=40", "root.eng.maximum-capacity=50", "root.eng.queues=etl,ml", "root.eng.ml.capacity=50",
				"root.eng.etl.capacity=50", "root.eng.etl.maximum-capacity=75", "root.eng.etl.user-limit-factor=10")))
	}})
}

func TestQueuesHoldWhatSparkConfCounts(t *testing.T) {
	slow(t)
	t.Run("Hadoop 3", func(t *testing.T) { checkQueues(t, func(*lab.Host) error { return nil }) })
	t.Run("Hadoop 2", func(t *testing.T) {
		lab.NeedHadoop2(t)
		checkQueues(t, lab.Hadoop2)
	})
}

func checkQueues(t *testing.T, install func(*lab.Host) error) {
	t.Run("Capacity", func(t *testing.T) {
		f, o := startQueues(t, install, "capacity.CapacityScheduler", "Default"), newOperator(t, "")
		f.wantRoom("etl", "1g", 1408, 2, 8)     // three quarters of a half are 12288 MB
		f.wantRoom("default", "5g", 5632, 1, 4) // five, if one could span two nodes
		o.run(0, "spark", "conf", "--rm", "http://rm:8088", "--queue", "ml").wantText("user-limit-factor holds one user to about 4")
		o.run(1, "spark", "conf", "--rm", "http://rm:8088", "--profile", "fixed").wantText("at most 8192 MB and 4 vcores")

		// One node gets a label, and the default queue three quarters of it.
		check(t, f.RM.RMAdmin("-addToClusterNodeLabels", "gpu"))
		check(t, f.RM.RMAdmin("-replaceLabelsOnNode", "nm2=gpu"))
		check(t, f.RM.Set(capacityXML, capacityKeys("root.accessible-node-labels.gpu.capacity=100", "root.default.default-node-label-expression=gpu",
			"root.default.accessible-node-labels.gpu.capacity=75", "root.default.accessible-node-labels.gpu.maximum-capacity=75",
			"root.eng.accessible-node-labels.gpu.capacity=25", "root.eng.ml.accessible-node-labels.gpu.capacity=100")))
		check(t, f.RM.RMAdmin("-refreshQueues"))
		f.wantRoom("default@gpu", "2g", 2432, 1, 4)
		f.wantRoom("etl", "2g", 2432, 1, 2)
	})
	t.Run("Capacity with cores", func(t *testing.T) {
		startQueues(t, install, "capacity.CapacityScheduler", "Dominant").wantRoom("root.eng.etl", "1g", 1408, 2, 3)
	})
	t.Run("Fair", func(t *testing.T) {
		f := startQueues(t, install, "fair.FairScheduler", "Default")
		f.wantRoom("eng.etl", "1g", 1408, 2, 5) // rounded to 1024 MB, whatever the minimum
		f.wantRoom("narrow", "1g", 1408, 2, 3)  // cores count, though the policy is by memory
	})
}

func TestQueueOfASecureCluster(t *testing.T) {
	slow(t)
	s := lab.Secure(t)
	start(t, lab.Options{Nodes: 1, Security: s, PrepareRM: func(h *lab.Host) error {
		return h.Set(lab.CoreSite, map[string]string{"hadoop.security.instrumentation.requires.admin": "true"})
	}})
	o, args := newOperator(t, "", "KRB5_CONFIG="+s.Config, "KRB5CCNAME="+t.TempDir()+"/none"), []string{"spark", "conf", "--rm", "https://rm" + lab.Domain + ":8090", "--ca-file", s.CAFile}
	o.run(1, args...).wantText("it requires Kerberos", "--keytab")
	o.run(0, append(args, "--keytab", s.Keytab(kdc.Realm, "yarn"))...).wantText("room for 1 of 1536 MB")
	o.run(0, append(args, "--keytab", s.Keytab(kdc.Realm, "guest"))...).wantText("room for 1 of 2048 MB", "only to admins")
}
