package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"nmroll/checks"
	"nmroll/internal/remote"
	"nmroll/inventory"
	"nmroll/rollout"
)

const defaultInventory = "nmroll.yaml"

// fleetFlags are those of every command that reaches nodes.
type fleetFlags struct {
	inventory            string
	limit                []string
	askPass, askSudoPass bool
	json                 bool
	startStopped         bool
	allowed              lossFlag
	// asked keeps the passwords of a command that logs in twice.
	asked *remote.Options
}

func (f *fleetFlags) bind(command *cobra.Command) {
	f.bindReach(command)
	command.Flags().BoolVar(&f.json, "json", false, "write one JSON document to standard output")
}

// bindReach adds the flags that say which hosts, and how to get in.
func (f *fleetFlags) bindReach(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.inventory, "inventory", "i", defaultInventory, "the inventory `FILE`")
	flags.StringArrayVar(&f.limit, "limit", nil, "only these hosts, globs or groups; !`PATTERN` leaves out")
	flags.BoolVar(&f.askPass, "ask-pass", false, "ask for the SSH password")
	flags.BoolVar(&f.askSudoPass, "ask-sudo-pass", false, "ask for the sudo password (or set NMROLL_SUDO_PASSWORD)")
}

// bindRestarts adds the flags that decide which restarts a plan may have.
func (f *fleetFlags) bindRestarts(command *cobra.Command) {
	command.Flags().BoolVar(&f.startStopped, "start-stopped", false, "mend and start a NodeManager that is not running")
	flag := command.Flags().VarPF(&f.allowed, "allow-job-loss", "", "restart nodes though running jobs lose work; with =executors, never an ApplicationMaster")
	flag.NoOptDefVal = checks.JobLoss.String()
}

// open reads the inventory, its jars and its keytabs, so that bad input is refused before any host is contacted.
// jars is nil for a command that needs none.
func (f *fleetFlags) open(ctx context.Context, jars func(*inventory.Inventory) error) (*rollout.Fleet, error) {
	paceCollector(fleetMemory)
	inv, err := f.load(jars)
	if err != nil {
		return nil, err
	}
	if err := checks.LogIn(ctx, inv.Logins()...); err != nil {
		return nil, err
	}
	options, err := f.sshOptions(ctx)
	if err != nil {
		return nil, err
	}
	dialer := remote.NewDialer(options)
	if inv.Unlisted() {
		if err = inv.ListHosts(checks.HostLookup(ctx, dialer)); err == nil {
			err = f.narrow(inv, jars)
		}
		if err != nil {
			return nil, errors.Join(err, dialer.Close())
		}
	}
	progress := terminalOf(ctx).progress
	return &rollout.Fleet{Inventory: inv, Dialer: dialer, Allowed: checks.Loss(f.allowed), StartStopped: f.startStopped, Emit: progress.Emit, Verify: verifyCommand(inv, progress)}, nil
}

// checkLimit keeps an unset variable in a script from meaning the whole fleet.
func (f *fleetFlags) checkLimit() error {
	if f.limit != nil && strings.Trim(strings.Join(f.limit, ","), ", \t\r\n") == "" {
		return errors.New("--limit is empty; leave it out to mean every node")
	}
	return nil
}

func (f *fleetFlags) load(jars func(*inventory.Inventory) error) (*inventory.Inventory, error) {
	if err := f.checkLimit(); err != nil {
		return nil, err
	}
	inv, err := inventory.Load(f.inventory)
	if err != nil {
		return nil, err
	}
	return inv, f.narrow(inv, jars)
}

// narrow applies --limit once all hosts are known, and finds the jars of those that may be left.
func (f *fleetFlags) narrow(inv *inventory.Inventory, jars func(*inventory.Inventory) error) (err error) {
	if !inv.Unlisted() {
		err = inv.Limit(strings.Join(f.limit, ","))
	}
	if err != nil || jars == nil {
		return err
	}
	return jars(inv)
}

func (f *fleetFlags) sshOptions(ctx context.Context) (options remote.Options, err error) {
	if f.asked != nil {
		return *f.asked, nil
	}
	ask := terminalOf(ctx).ask
	options = remote.Options{ConfigFile: os.Getenv("NMROLL_SSH_CONFIG"), SudoPassword: os.Getenv("NMROLL_SUDO_PASSWORD")}
	if hasTerminal() {
		options.Ask = ask
	}
	var sshErr, sudoErr error
	if f.askPass {
		options.Password, sshErr = ask("SSH password: ", false)
	}
	if f.askSudoPass && sshErr == nil {
		options.SudoPassword, sudoErr = ask("sudo password: ", false)
	}
	f.asked = &options
	return options, cmp.Or(sshErr, sudoErr)
}

// lossFlag is the value of --allow-job-loss.
type lossFlag checks.Loss

func (l *lossFlag) Type() string { return "WHAT" }

func (l *lossFlag) String() string {
	if checks.Loss(*l) == checks.NoLoss {
		return ""
	}
	return checks.Loss(*l).String()
}

func (l *lossFlag) Set(text string) error {
	for _, loss := range []checks.Loss{checks.NoLoss, checks.ExecutorLoss, checks.JobLoss} {
		if strings.EqualFold(text, loss.String()) {
			*l = lossFlag(loss)
			return nil
		}
	}
	return errors.New("use --allow-job-loss=executors, or --allow-job-loss alone")
}
