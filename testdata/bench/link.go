package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"nmroll/internal/remote"
	"nmroll/testdata/lab"
)

const roundTrip = 50 * time.Millisecond

// roundTrips counts them by what a link twice as long adds, which leaves out the time that the CPUs take.
func roundTrips(ctx context.Context, f *fleet) error {
	all := newOperator(f.Nodes, "yarn")
	one, withSudo := f.lastNode("yarn"), f.lastNode("ops")
	if err := errors.Join(all.drift(ctx).once(), withSudo.drift(ctx).once()); err != nil {
		return err
	}
	link, err := lab.NewLink(roundTrip, append([]*lab.Host{f.RM}, f.Nodes...)...)
	if err != nil {
		return err
	}
	defer func() { _ = link.Close() }()
	if err := all.connecting(ctx).once(); err != nil { // fills the ARP caches
		return err
	}
	over := func(length time.Duration, c *contender) *contender {
		return &contender{name: fmt.Sprintf("%s, at %s", c.name, length), run: func() (sample, error) {
			link.SetRoundTrip(length)
			return c.run()
		}}
	}
	seconds := map[string]float64{}
	for _, c := range []*contender{
		one.drift(ctx).named("nmroll drift, one node"), withSudo.drift(ctx).named("nmroll drift, one node, sudo"), one.connecting(ctx).named("only connecting, one node"),
		all.drift(ctx).named("drift, all nodes"), all.connecting(ctx).named("only connecting, all nodes"),
	} {
		// Over the longest link the nodes wait for it, and not for the cores that they share.
		usual, long, longer := over(roundTrip, c), over(4*roundTrip, c), over(8*roundTrip, c)
		if err := errors.Join(race(min(*rounds, 3), usual), race(1, long, longer)); err != nil {
			return err
		}
		seconds[c.name] = usual.seconds()
		if trips := math.Round((longer.seconds() - long.seconds()) / (4 * roundTrip).Seconds()); strings.HasPrefix(c.name, "nmroll") {
			atMost(c.name+": round trips", trips, 12, "")
		} else {
			mention(c.name+": round trips", trips, "")
		}
	}
	mention(fmt.Sprintf("drift, %d nodes / one node", len(f.Nodes)), seconds["drift, all nodes"]/seconds["nmroll drift, one node"], "x")
	return nil
}

// upload times nmroll's transport alone, in this process, since no command only uploads. Both times include the login.
func upload(ctx context.Context, f *fleet) error {
	const path = "/var/tmp/upload.jar"
	host, jar := f.Nodes[0], lab.Built().ShuffleJar
	link, err := lab.NewLink(roundTrip, host)
	if err != nil {
		return err
	}
	defer func() { _ = link.Close() }()
	if err := newOperator(f.Nodes[:1], "yarn").connecting(ctx).once(); err != nil { // fills the ARP caches
		return err
	}
	want := digest(jar)
	uploading := func(name string, send func() error) *contender {
		return &contender{name: name, run: func() (sample, error) {
			began := time.Now()
			err := send()
			took := time.Since(began)
			if err == nil && digest(host.Path(path)) != want {
				err = errors.New("the jar arrived damaged")
			}
			return sample{took: took}, errors.Join(err, os.Remove(host.Path(path)))
		}}
	}
	own := uploading("nmroll's upload", func() error { return uploadAsNmroll(ctx, host, jar, path) })
	sftp := uploading("sftp", func() error {
		cmd, err := peerCommand(ctx, nil, "sftp", "-F", "ssh_config", "-b", "-", "yarn@"+host.Name)
		if err != nil {
			return err
		}
		cmd.Stdin = strings.NewReader(fmt.Sprintf("put %q %s\n", jar, path))
		_, _, err = timed(cmd, 0)
		return err
	})
	if err := race(min(*rounds, 3), own, sftp); err != nil {
		return err
	}
	atMost("nmroll's upload / sftp", ratio(own, sftp), 1, "x")
	return nil
}

func uploadAsNmroll(ctx context.Context, host *lab.Host, from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	dialer := remote.NewDialer(remote.Options{ConfigFile: lab.SSHConfig})
	defer func() { _ = dialer.Close() }()
	conn, err := dialer.Dial(ctx, remote.Target{Host: host.Name})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Upload(ctx, file, info.Size(), to, nil)
}
