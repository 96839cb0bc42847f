package checks

import (
	"context"

	"nmroll/internal/remote"
	"nmroll/internal/yarnapi"
	"nmroll/inventory"
)

// HostLookup asks a cluster's ResourceManagers in turn for the hosts that are RUNNING or UNHEALTHY.
func HostLookup(ctx context.Context, dialer *remote.Dialer) inventory.Lookup {
	return func(resourceManagers []string, ssh inventory.SSH, yarn inventory.Yarn) (hosts []string, err error) {
		cluster := inventory.Spec{ResourceManagers: resourceManagers, SSH: ssh, Yarn: yarn}
		err = askInTurn(ctx, dialer, cluster, "its hosts", func(rm yarnapi.ResourceManager) error {
			nodes, err := rm.Nodes(ctx)
			hosts = liveHosts(nodes)
			return err
		})
		return hosts, err
	}
}

func liveHosts(nodes []yarnapi.ClusterNode) (hosts []string) {
	for _, node := range nodes {
		if node.State == "RUNNING" || node.State == "UNHEALTHY" {
			hosts = append(hosts, node.Host)
		}
	}
	return hosts
}

func sshTarget(host string, ssh inventory.SSH) remote.Target {
	return remote.Target{
		Host: host, User: ssh.User, Port: ssh.Port, Jump: ssh.Jump,
		IdentityFile: ssh.IdentityFile, KnownHosts: ssh.KnownHosts, HostKeys: ssh.HostKeys,
	}
}
