package inventory

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"nmroll/internal/sparkprofile"
)

// Client is one spark-defaults.conf, on a host where spark-submit runs.
type Client struct {
	Host string
	SSH  SSH
	Conf string
	// Profile and Service are "" where they are left out.
	Profile, Service string
}

// A clientEntry is an item of clients. Its ssh keys are settled once the top level's are all read.
type clientEntry struct {
	Client
	line  int
	hosts fleet
	ssh   layer
}

// clientKeys stand in an item of clients, beside hosts and ssh.
func clientKeys() map[string]key[Client] {
	return map[string]key[Client]{
		"conf":    field(scalar(parseConfPath), func(c *Client) *string { return &c.Conf }),
		"profile": field(scalar(parseProfile), func(c *Client) *string { return &c.Profile }),
		"service": field(scalar(parseServiceName), func(c *Client) *string { return &c.Service }),
	}
}

func parseConfPath(text string) (string, error) {
	if !path.IsAbs(text) || strings.HasSuffix(text, "/") {
		return "", isNot(text, "the absolute path of a file, such as /opt/spark/conf/spark-defaults.conf")
	}
	return path.Clean(text), nil
}

func parseProfile(text string) (string, error) {
	if name := strings.ToLower(text); slices.Contains(sparkprofile.Names(), name) {
		return name, nil
	}
	return "", isNot(text, "one of "+strings.Join(sparkprofile.Names(), ", "))
}

func (r *reader) client(item element) *clientEntry {
	c := &clientEntry{line: item.Line, ssh: layer{}}
	if !item.isMapping() {
		r.check(item.Line, "clients", errors.New("each entry holds keys, as {hosts: [edge1], conf: /opt/spark/conf/spark-defaults.conf}"))
		return c
	}
	own := map[string]func(entry){"hosts": func(e entry) {
		patterns, err := list(func(text string) (string, error) { return text, c.hosts.add(text, nil, nil) })(e.value)
		if err == nil && len(patterns) == 0 {
			err = errors.New("there are none; list the hosts where spark-submit runs")
		}
		r.check(e.line, "hosts", err)
	}}
	for name, key := range clientKeys() {
		own[name] = setter(r, name, key, &c.Client)
	}
	s := r.scope(c.ssh, own)
	s.known = slices.DeleteFunc(s.known, func(name string) bool { return own[name] == nil && !strings.HasPrefix(name, "ssh.") })
	r.mapping(entry{"clients", item.Line, item}, "", s)
	for _, needed := range []string{"hosts", "conf"} {
		if !slices.ContainsFunc(item.entries(), func(e entry) bool { return e.key == needed }) {
			r.check(item.Line, "clients", errors.New("an entry needs a "+needed+" key"))
		}
	}
	return c
}

// clients reads the list. It comes after the nodes, whose services it names.
func (r *reader) clients(items []element) (clients []Client) {
	lines, names := map[[2]string]int{}, r.result.serviceNames()
	for _, item := range items {
		c := r.client(item)
		if len(clients)+c.hosts.mentions > maxHosts {
			r.check(c.line, "clients", errTooManyHosts)
			return nil
		}
		if c.Service != "" && len(names) > 0 && !slices.Contains(names, c.Service) {
			r.check(c.line, "service", isNot(c.Service, "a service of this inventory: "+strings.Join(names, ", ")))
		}
		c.SSH = sshOf(c.ssh, r.fleet.top)
		for _, m := range c.hosts.members() {
			file := [2]string{hostIdentity(m.host), c.Conf}
			if line, repeated := lines[file]; repeated && c.Conf != "" {
				r.add(c.line, fmt.Sprintf("clients: %s on %s is already listed on line %d; keep one", c.Conf, m.host, line))
				break
			}
			c.Host, lines[file] = m.host, c.line
			clients = append(clients, c.Client)
		}
	}
	return clients
}

func sshOf(own, top layer) SSH {
	spec, _ := (&member{layers: []layer{own}}).spec(top) // any conflict is reported for the nodes
	return spec.SSH
}

// serviceNames are in order of first mention, absent ones included.
func (inv *Inventory) serviceNames() (names []string) {
	for _, spec := range inv.knownSpecs() {
		for _, s := range spec.Shuffles {
			if !slices.Contains(names, s.Name) {
				names = append(names, s.Name)
			}
		}
	}
	return names
}

// DefaultService is that of a client which names none: the only one that the fleet is to have, or else spark_shuffle.
func (inv *Inventory) DefaultService() string {
	present := slices.DeleteFunc(inv.serviceNames(), func(name string) bool {
		return !slices.ContainsFunc(inv.knownSpecs(), func(n *Spec) bool { return n.portOf(name) != 0 })
	})
	if len(present) == 1 {
		return present[0]
	}
	return defaultService
}

// PortOf is the port that every node is to give the service. The error says why there is none such.
func (inv *Inventory) PortOf(service string) (int, error) {
	nodes := inv.knownSpecs()
	first := nodes[0].portOf(service)
	for _, n := range nodes {
		if port := n.portOf(service); port == 0 {
			return 0, fmt.Errorf("the inventory wants no %s on %s", service, n.Host)
		} else if port != first {
			return 0, fmt.Errorf("the inventory gives %s port %d on %s and %d on %s, and a client has one for all", service, first, nodes[0].Host, port, n.Host)
		}
	}
	return first, nil
}

// portOf is 0 for a service that the node is not to have.
func (s Spec) portOf(service string) int {
	if at := slices.IndexFunc(s.Shuffles, func(s Shuffle) bool { return s.Name == service && !s.Absent }); at >= 0 {
		return s.Shuffles[at].Port
	}
	return 0
}

// LimitClients is Limit for Clients. It leaves Nodes whole.
func (inv *Inventory) LimitClients(patterns string) error {
	hosts := Inventory{Path: "the clients of " + inv.Path}
	for _, c := range inv.Clients {
		hosts.Nodes = append(hosts.Nodes, Spec{Host: c.Host})
	}
	err := hosts.Limit(patterns)
	kept := hosts.nodesByName()
	inv.Clients = slices.DeleteFunc(inv.Clients, func(c Client) bool { return kept[hostIdentity(c.Host)] == nil })
	return err
}
