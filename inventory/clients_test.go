package inventory

import "testing"

func TestClients(t *testing.T) {
	inv := mustLoad(t, t.TempDir(), `
clients:
- {hosts: ["edge[1:2]", EDGE1], conf: /opt//spark/a.conf}
- {hosts: edge1, conf: /b.conf, profile: " Read ", service: spark_shuffle, ssh: {user: spark}}
hosts: [{host: edge2, ssh: {port: 1}}]
ssh: {user: ops, port: 2222}
`)
	ops := SSH{User: "ops", Port: 2222}
	same(t, inv.Clients, []Client{
		{Host: "edge1", SSH: ops, Conf: "/opt/spark/a.conf"},
		{Host: "edge2", SSH: ops, Conf: "/opt/spark/a.conf"},
		{Host: "edge1", SSH: SSH{User: "spark", Port: 2222}, Conf: "/b.conf", Profile: "read", Service: "spark_shuffle"},
	})
	same(t, inv.LimitClients("!edge1"), nil)
	same(t, []any{len(inv.Clients), inv.Clients[0].Host, hostsOf(inv)}, []any{1, "edge2", "edge2"})
	wantError(t, inv.LimitClients("nm1"), "the clients of")
}

func TestBadClients(t *testing.T) {
	for text, want := range map[string]string{
		"[edge1]":                                       "each entry holds keys",
		"{conf: /a}":                                    "needs a hosts key",
		"{hosts: [], conf: /a}":                         "there are none",
		"{hosts: e}":                                    "needs a conf key",
		"{hosts: -oProxyCommand, conf: /a}":             "not a host name",
		"{hosts: e, conf: conf/a}":                      "absolute path of a file",
		"{hosts: e, conf: /opt/spark/conf/}":            "absolute path of a file",
		"{host: e, conf: /a}":                           "the nearest valid key is hosts",
		"{hosts: e, conf: /a, heap: 4g}":                `unknown key "heap"`,
		"{hosts: e, conf: /a, shuffle: {port: 1}}":      `unknown key "shuffle"`,
		"{hosts: e, conf: /a, profile: bach}":           "batch",
		"{hosts: e, conf: /a, service: spark3}":         "a service of this inventory: spark_shuffle",
		"[{hosts: e, conf: /a}, {hosts: E., conf: /a}]": "already listed on line 2",
		`[{hosts: "a[1:60000]", conf: /a}, {hosts: "b[1:60000]", conf: /a}]`: "limit of 100000 hosts",
	} {
		_, err := loadIn(t, t.TempDir(), "hosts: [nm1]\nclients: "+text)
		wantError(t, err, "nmroll.yaml:2: ")
		wantError(t, err, want)
	}
}

func TestClientsServiceAndItsPort(t *testing.T) {
	for text, want := range map[string][]any{
		"hosts: [a, b]": {"spark_shuffle", 7337, ""},
		"hosts: [a]\nshuffle: [{state: absent}, {name: s3, port: 1}]": {"s3", 1, ""},
		"hosts: [a]\nshuffle: [{name: s3, port: 1}, {port: 2}]":       {"spark_shuffle", 2, ""},
		"hosts: [a, {host: b, shuffle: {state: absent}}]":             {"spark_shuffle", 0, "wants no spark_shuffle on b"},
		"hosts: [a, {host: b, shuffle: {port: 1}}]":                   {"spark_shuffle", 0, "port 7337 on a and 1 on b"},
	} {
		inv := mustLoad(t, t.TempDir(), text)
		service := inv.DefaultService()
		port, err := inv.PortOf(service)
		if same(t, []any{service, port}, want[:2]); port == 0 {
			wantError(t, err, want[2].(string))
		}
	}
}
