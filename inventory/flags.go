package inventory

// ServiceName checks the name of a shuffle service that comes from a flag, as Load would.
func ServiceName(text string) (string, error) { return scalar(parseServiceName)(typed(text)) }

// Cluster has only the ResourceManagers that were set, and the way to them.
func (d *Draft) Cluster() Spec {
	return Spec{ResourceManagers: d.resourceManagers, SSH: d.ssh, Yarn: d.yarn}
}
