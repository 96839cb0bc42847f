package main

import "testing"

func TestPushAsksAndRefusesAFileChangedSince(t *testing.T) {
	slow(t)
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	n.Write(clientConf, ownLines)
	f.withClients(wantJar, clientConf, "spark/other.conf")
	before := f.snapshot()
	contains(t, f.answer("n\n", "spark", "conf", "--push").exits(1).stdout.String(), "+spark.dynamicAllocation.enabled true")
	before.untouched(n)

	keyboard, terminal := openTerminal(t)
	c := f.command("spark", "conf", "--push", "--json")
	c.Stdin = terminal
	c.start().awaitProgress("Apply it?")
	n.Write(clientConf, "spark.mine 1\n")
	_, err := keyboard.WriteString("y\n")
	must(t, err)
	c.exits(3).clients().shows("skipped", "applied").finds("nm1", "write", "changed since the diff")
	equal(t, "the edit, backups and leftovers", []any{n.Read(clientConf), len(backups(t, n)), len(n.Leftovers())}, []any{"spark.mine 1\n", 0, 0})
}

func TestPushLooksAtTheNodesAgainAfterTheQuestion(t *testing.T) {
	slow(t)
	f := startFleet(t, 1, installByHand(t))
	n := f.Nodes[0]
	f.withClients(wantJar, clientConf)
	n.Write(clientConf, "spark.authenticate true\n")
	f.push(1, "--json").clients().shows("blocked").finds("nm1", "authenticate", "spark.authenticate false")

	n.Write(clientConf, ownLines)
	keyboard, terminal := openTerminal(t)
	c := f.command("spark", "conf", "--push", "--json")
	c.Stdin = terminal
	c.start().awaitProgress("Apply it?")
	n.SetOffline(true)
	n.DropConnections()
	_, err := keyboard.WriteString("y\n")
	must(t, err)
	c.exits(1).document().shows("unreachable")
	equal(t, "the client's file", n.Read(clientConf), ownLines)
}
