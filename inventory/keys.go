package inventory

import (
	"strings"
	"time"
)

// A key is one setting of a T: how its value is read, and where it is put.
type key[T any] struct {
	read func(element) (any, error)
	set  func(*T, any)
}

func field[T, V any](read func(element) (V, error), place func(*T) *V) key[T] {
	return key[T]{
		read: func(e element) (any, error) { return read(e) },
		set:  func(target *T, value any) { *place(target) = value.(V) },
	}
}

// nodeKeys may stand at the top level, in a group or on a host. dir is the inventory's folder.
// Each service is worked out in a Spec of its own, so a shuffle key sets the first.
func nodeKeys(dir string) map[string]key[Spec] {
	local := scalar(func(text string) (string, error) { return localPath(dir, text) })
	return map[string]key[Spec]{
		"ssh.user":              field(scalar(parseUser), func(s *Spec) *string { return &s.SSH.User }),
		"ssh.port":              field(scalar(parsePort), func(s *Spec) *int { return &s.SSH.Port }),
		"ssh.identity_file":     field(local, func(s *Spec) *string { return &s.SSH.IdentityFile }),
		"ssh.known_hosts":       field(local, func(s *Spec) *string { return &s.SSH.KnownHosts }),
		"ssh.host_keys":         field(scalar(parseHostKeys), func(s *Spec) *string { return &s.SSH.HostKeys }),
		"ssh.jump":              field(readJump, func(s *Spec) *string { return &s.SSH.Jump }),
		"ssh.sudo":              field(scalar(parseSwitch), func(s *Spec) **bool { return &s.SSH.Sudo }),
		"resource_managers":     field(list(parseWebAddress), func(s *Spec) *[]string { return &s.ResourceManagers }),
		"yarn.keytab":           field(local, func(s *Spec) *string { return &s.Yarn.Keytab }),
		"yarn.principal":        field(element.text, func(s *Spec) *string { return &s.Yarn.Principal }),
		"yarn.ca_file":          field(local, func(s *Spec) *string { return &s.Yarn.CAFile }),
		"shuffle.name":          field(scalar(parseServiceName), func(s *Spec) *string { return &s.Shuffles[0].Name }),
		"shuffle.jar":           field(local, func(s *Spec) *string { return &s.Shuffles[0].source }),
		"shuffle.spark_version": field(scalar(parseReleaseFilter), func(s *Spec) *releaseFilter { return &s.Shuffles[0].release }),
		"shuffle.sha256":        field(scalar(parseSHA256), func(s *Spec) *string { return &s.Shuffles[0].SHA256 }),
		"shuffle.fetch_from":    field(readFetchFrom, func(s *Spec) *string { return &s.Shuffles[0].FetchFrom }),
		"shuffle.port":          field(scalar(parsePort), func(s *Spec) *int { return &s.Shuffles[0].Port }),
		"shuffle.isolate":       field(scalar(parseSwitch), func(s *Spec) **bool { return &s.Shuffles[0].Isolate }),
		"shuffle.state":         field(scalar(parseAbsent), func(s *Spec) *bool { return &s.Shuffles[0].Absent }),
		"shuffle.properties":    field(readProperties, func(s *Spec) *map[string]string { return &s.Shuffles[0].Properties }),
		"recovery":              field(scalar(parseBool), func(s *Spec) *bool { return &s.Recovery.Wanted }),
		"recovery.dir":          field(scalar(parseNodePath), func(s *Spec) *string { return &s.Recovery.Dir }),
		"recovery.port":         field(scalar(parsePort), func(s *Spec) *int { return &s.Recovery.Port }),
		"heap":                  field(heap(false), func(s *Spec) *Heap { return &s.Heap }),
		"heap.exactly":          field(heap(true), func(s *Spec) *Heap { return &s.Heap }),
		"edit_config":           field(scalar(parseOff), func(s *Spec) *bool { return &s.KeepConfig }),
		"node.systemd_unit":     field(scalar(parseUnit), func(s *Spec) *string { return &s.Node.SystemdUnit }),
		"node.stop_command":     field(element.text, func(s *Spec) *string { return &s.Node.StopCommand }),
		"node.start_command":    field(element.text, func(s *Spec) *string { return &s.Node.StartCommand }),
		"node.user":             field(scalar(parseUser), func(s *Spec) *string { return &s.Node.User }),
		"node.hadoop_home":      field(scalar(parseNodePath), func(s *Spec) *string { return &s.Node.HadoopHome }),
		"node.conf_dir":         field(scalar(parseNodePath), func(s *Spec) *string { return &s.Node.ConfDir }),
		"node.state_dir":        field(scalar(parseNodePath), func(s *Spec) *string { return &s.Node.StateDir }),
	}
}

// runKeys concern a whole run, and so stand only at the top level.
func runKeys() map[string]key[Inventory] {
	return map[string]key[Inventory]{
		"max_down":               field(scalar(parseShare), func(i *Inventory) *Share { return &i.MaxDown }),
		"rollout.canary":         field(scalar(parseCount), func(i *Inventory) *int { return &i.Rollout.Canary }),
		"rollout.batch":          field(scalar(parseBatch), func(i *Inventory) *Share { return &i.Rollout.Batch }),
		"rollout.max_failures":   field(scalar(parseShare), func(i *Inventory) *Share { return &i.Rollout.MaxFailures }),
		"rollout.start_timeout":  field(scalar(parseDuration), func(i *Inventory) *time.Duration { return &i.Rollout.StartTimeout }),
		"rollout.bake":           field(scalar(parseWait), func(i *Inventory) *time.Duration { return &i.Rollout.Bake }),
		"rollout.max_outage":     field(scalar(parseWait), func(i *Inventory) *time.Duration { return &i.Rollout.MaxOutage }),
		"rollout.drain_timeout":  field(scalar(parseWait), func(i *Inventory) *time.Duration { return &i.Rollout.DrainTimeout }),
		"rollout.verify_command": field(element.text, func(i *Inventory) *string { return &i.Rollout.VerifyCommand }),
	}
}

// settingName gives the two ways to write the heap one name, so that either overrides the other.
func settingName(key string) string {
	return strings.TrimSuffix(key, ".exactly")
}

func heap(exact bool) func(element) (Heap, error) {
	return scalar(func(text string) (Heap, error) {
		size, err := parseMegabytes(text)
		return Heap{MB: size, Exact: exact}, err
	})
}

func readJump(e element) (string, error) {
	hops, err := list(parseHop)(e)
	return strings.Join(hops, ","), err
}
