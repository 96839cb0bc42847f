package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"nmroll/internal/node"
	"nmroll/internal/yarnapi"
)

const authenticateKey = "spark.authenticate"

// Endpoints say how to question a NodeManager and its ResourceManager.
type Endpoints struct {
	WebPort          int
	resourceManagers yarnapi.Cluster
	// local lacks the address, which is that of each process's listener.
	local  yarnapi.Local
	caller yarnapi.Caller
	// process is the one that was observed, or "".
	process string
	// settled says that no file is newer than it.
	settled        bool
	authentication map[int]authentication
}

// authentication is spark.authenticate for the service on one port. It picks the probe that the service answers without logging an error.
type authentication struct {
	// now is by the files as they were observed, and wanted by the inventory too.
	now, wanted bool
	// ownNow and ownWanted say that the service has a setting of its own, which the NodeManager does not show.
	ownNow, ownWanted bool
}

func (o *Observation) endpoints() Endpoints {
	at := Endpoints{
		process: o.Process.ID, authentication: o.authentication(),
		local: yarnapi.Local{
			Bound: o.config.WebHost(), Names: []string{cmp.Or(o.Machine.Name, o.Spec.Host), o.Spec.Host},
			Owner: cmp.Or(o.Process.Env["HADOOP_USER_NAME"], o.Process.Properties()["HADOOP_USER_NAME"], o.Process.User),
		},
	}
	at.settled = !slices.ContainsFunc(o.Guards(), func(file node.File) bool { return o.olderThan(file.Modified) })
	at.caller = yarnapi.Caller{User: at.local.Owner, Principals: o.config.WebPrincipals()}
	at.resourceManagers.Caller = yarnapi.Caller{User: at.local.Owner, Principals: o.config.ResourceManagerPrincipals()}
	at.WebPort, at.local.TLS = o.config.WebPort()
	if at.resourceManagers.URLs = o.Spec.ResourceManagers; len(at.resourceManagers.URLs) == 0 {
		at.resourceManagers.URLs = o.config.ResourceManagers()
	}
	return at
}

func (o *Observation) authentication() map[int]authentication {
	ports, services := map[int]authentication{}, map[string]authentication{}
	for _, aux := range sparkServices(o.config) {
		service, _ := o.configured(aux)
		view := seenBy(o.config, aux.Name, service.Release)
		on, own := view.Bool(authenticateKey), view.Overrides(authenticateKey)
		services[aux.Name] = authentication{now: on, wanted: on, ownNow: own, ownWanted: own}
		ports[service.Port] = services[aux.Name]
	}
	several := len(o.Spec.Shuffles)+len(o.unnamed()) > 1
	for _, s := range present(o.named()) {
		port := ports[s.want.Port]
		if port.wanted, port.ownWanted = o.config.Bool(authenticateKey), false; s.listed {
			port.wanted, port.ownWanted = services[s.want.Name].now, services[s.want.Name].ownNow
		}
		if value, set := s.want.Properties[authenticateKey]; set {
			port.wanted, port.ownWanted = isTrue(value), several || port.ownWanted
		}
		ports[s.want.Port] = port
	}
	return ports
}

func isTrue(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "true") }

// probeAuthenticates spares the question where the files are older than the process. If they mislead, the probe is still answered.
func (s *Session) probeAuthenticates(ctx context.Context, p node.Process, at Endpoints, port int) bool {
	if at.settled && p.ID == at.process {
		return at.authentication[port].now
	}
	return s.authenticates(ctx, p, at, port)
}

// authenticates asks the process, since it may be older or newer than the files that were read.
func (s *Session) authenticates(ctx context.Context, p node.Process, at Endpoints, port int) bool {
	known := at.authentication[port]
	on, own := known.wanted, known.ownWanted
	if p.ID == at.process {
		on, own = known.now, known.ownNow
	}
	if nm, err := s.nodeManager(p, at); err == nil && !own {
		if value, err := nm.Setting(ctx, authenticateKey); err == nil {
			return isTrue(value)
		}
	}
	return on
}

// Running reports whether a NodeManager ran when the node was observed.
func (e Endpoints) Running() bool { return e.process != "" }

func (s *Session) nodeManager(p node.Process, at Endpoints) (yarnapi.NodeManager, error) {
	listener, open := p.Listener(at.WebPort)
	if !open || !listener.Own {
		return yarnapi.NodeManager{}, Finding{
			"web", fmt.Sprintf("the NodeManager's web service on port %d", at.WebPort), "that it does not listen there",
			"if it is starting, try again; else see that yarn.nodemanager.webapp.address names the fixed port that it has",
		}
	}
	at.local.Address = listener.Address()
	return s.web.NodeManager(at.local, at.caller), nil
}
