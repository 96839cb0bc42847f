package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"

	"nmroll/internal/remote"
	"nmroll/internal/yarnapi"
	"nmroll/inventory"
)

// Scheduler asks a cluster's ResourceManagers in turn for its queues.
func Scheduler(ctx context.Context, dialer *remote.Dialer, cluster inventory.Spec) (scheduler yarnapi.Scheduler, err error) {
	err = askInTurn(ctx, dialer, cluster, "its queues", func(rm yarnapi.ResourceManager) (err error) {
		scheduler, err = rm.Scheduler(ctx)
		return err
	})
	return scheduler, err
}

// askInTurn reaches ResourceManagers without a node's help, until one answers. Its error has a line for each way that was tried to each.
func askInTurn(ctx context.Context, dialer *remote.Dialer, cluster inventory.Spec, what string, ask func(yarnapi.ResourceManager) error) error {
	login, err := loginFor(ctx, cluster.Yarn)
	if err != nil {
		return err
	}
	failures := []error{fmt.Errorf("no ResourceManager gave %s; check the address, and name a jump host if it is behind a bastion", what)}
	for _, address := range cluster.ResourceManagers {
		err := askOne(ctx, dialer, login, address, cluster.SSH, ask)
		if err == nil {
			return nil
		}
		for way := range strings.SplitSeq(err.Error(), "\n") {
			failures = append(failures, fmt.Errorf("%s, %s", address, way))
		}
	}
	return errors.Join(failures...)
}

func askOne(ctx context.Context, dialer *remote.Dialer, login *yarnapi.Login, address string, ssh inventory.SSH, ask func(yarnapi.ResourceManager) error) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	port := cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
	target := sshTarget(parsed.Hostname(), ssh)
	way, err := dialer.Approach(ctx, target, port)
	if err != nil {
		return err
	}
	defer way.Close()
	// Only Kerberos can need more of its host: a way to the KDC, or its full name.
	inside, leave := context.WithCancel(ctx)
	defer leave()
	web := yarnapi.New(vantage{way.DialContext, sync.OnceValues(func() (*remote.Conn, error) {
		conn, err := dialer.Dial(inside, target)
		if err == nil {
			context.AfterFunc(inside, func() { _ = conn.Close() })
		}
		return conn, err
	})}, login)
	defer web.Close()
	caller := yarnapi.Caller{User: cmp.Or(ssh.User, os.Getenv("USER"), "nmroll")}
	if err := ask(web.ResourceManager(yarnapi.Cluster{URLs: []string{address}, Caller: caller})); err != nil {
		return fmt.Errorf("%s: %w", way.Name, err)
	}
	return nil
}
