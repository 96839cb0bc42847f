package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"nmroll/checks"
	"nmroll/internal/remote"
	"nmroll/internal/shellword"
	"nmroll/internal/view"
	"nmroll/inventory"
)

type initFlags struct {
	fleetFlags
	rmFlags
	jar     string
	workers []string
}

// rmFlags name a cluster's ResourceManagers, and the way to them, where there is no inventory.
type rmFlags struct {
	resourceManagers          []string
	user, jump                string
	keytab, principal, caFile string
}

// bindAccess takes the words for the hosts that SSH logs in to.
func (f *rmFlags) bindAccess(command *cobra.Command, hosts string) {
	flags := command.Flags()
	flags.StringVar(&f.user, "user", "", "log in to "+hosts+" as `NAME`")
	flags.StringVar(&f.jump, "jump", "", "reach them through `[USER@]HOST[:PORT]`, or a comma list of those")
	flags.StringVar(&f.keytab, "keytab", "", "log in to YARN's web services with the Kerberos keytab `FILE` (default: the ticket cache)")
	flags.StringVar(&f.principal, "principal", "", "log in to them as `NAME` (default: the keytab's)")
	flags.StringVar(&f.caFile, "ca-file", "", "trust the certificates in `FILE` for their HTTPS (default: the system's)")
}

func initCommand() *cobra.Command {
	var f initFlags
	command := &cobra.Command{
		Use:   "init [HOST…]",
		Short: "Write an inventory from a ResourceManager, a workers file or host names",
		Example: `  nmroll init --rm http://rm1:8088 --jar /opt/spark
  nmroll init --rm https://rm1.example.com:8090 --ca-file ca.pem --keytab ops.keytab
  nmroll init --workers /etc/hadoop/conf/workers --user ops --jump ops@bastion
  nmroll init 'nm[01:40].example.com'`,
		RunE: func(command *cobra.Command, hosts []string) error { return f.run(command.Context(), hosts) },
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.resourceManagers, "rm", nil, "take the hosts from the ResourceManager at `URL`; repeat it for a standby")
	flags.StringArrayVar(&f.workers, "workers", nil, "take the hosts from a workers or slaves `FILE`; - is standard input")
	flags.StringVar(&f.jar, "jar", "", "`PATH` of a Spark home, a folder of jars or one jar (default: $SPARK_HOME, or the home of spark-submit)")
	f.bindAccess(command, "the hosts")
	flags.StringVarP(&f.inventory, "inventory", "i", defaultInventory, "the `FILE` to write; it must not exist")
	flags.BoolVar(&f.askPass, "ask-pass", false, "ask for the SSH password, should --rm need it")
	return command
}

func (f *initFlags) run(ctx context.Context, hosts []string) error {
	if len(hosts)+len(f.resourceManagers)+len(f.workers) == 0 {
		return errors.New("name the hosts, or pass --rm URL or --workers FILE; see `nmroll init --help`")
	}
	if _, err := os.Lstat(f.inventory); err == nil {
		return fmt.Errorf("%s exists, and init never overwrites; remove it, or name another file with -i", f.inventory)
	}
	draft := inventory.NewDraft(f.inventory)
	if err := errors.Join(f.setOptions(draft), f.setJar(draft), draft.AddHosts(strings.Join(hosts, " "))); err != nil {
		return err
	}
	for _, name := range f.workers {
		if err := readWorkers(draft, name); err != nil {
			return fmt.Errorf("--workers: %w", err)
		}
	}
	if err := checks.LogIn(ctx, draft.Yarn()); err != nil {
		return inFlags(err)
	}
	if err := f.askResourceManagers(ctx, draft); err != nil {
		return inFlags(err)
	}
	return f.save(draft)
}

// inFlags names the flags in place of the inventory's keys, as there is no inventory yet.
func inFlags(err error) error {
	return errors.New(strings.NewReplacer("yarn.keytab", "--keytab", "yarn.principal", "--principal", "yarn.ca_file", "--ca-file").Replace(err.Error()))
}

func (f *rmFlags) setOptions(draft *inventory.Draft) (failures error) {
	set := func(flag, value string, setter func(string) error) {
		if value == "" {
			return
		}
		if err := setter(value); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", flag, err))
		}
	}
	set("--user", f.user, draft.SetUser)
	set("--jump", f.jump, draft.SetJump)
	set("--keytab", f.keytab, draft.SetKeytab)
	set("--principal", f.principal, draft.SetPrincipal)
	set("--ca-file", f.caFile, draft.SetCAFile)
	set("--rm", strings.Join(f.resourceManagers, ","), draft.SetResourceManagers)
	return failures
}

func (f *initFlags) setJar(draft *inventory.Draft) error {
	for _, source := range [][2]string{
		{"--jar", f.jar},
		{"without --jar, tried $SPARK_HOME", os.Getenv("SPARK_HOME")},
		{"without --jar, tried the home of spark-submit", sparkSubmitHome()},
	} {
		if source[1] == "" {
			continue
		}
		if err := draft.SetJar(source[1]); err != nil {
			return fmt.Errorf("%s: %w", source[0], err)
		}
		return nil
	}
	return errors.New("$SPARK_HOME is not set, and spark-submit is not on PATH; pass --jar with a Spark home, a folder of jars or one jar")
}

// sparkSubmitHome is "" if there is no spark-submit on PATH.
func sparkSubmitHome() string {
	program, err := exec.LookPath("spark-submit")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(program))
}

func readWorkers(draft *inventory.Draft, name string) error {
	if name == "-" {
		return draft.ReadWorkers("standard input", os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return draft.ReadWorkers(name, file)
}

func (f *initFlags) askResourceManagers(ctx context.Context, draft *inventory.Draft) error {
	return draft.ListHosts(func(resourceManagers []string, ssh inventory.SSH, yarn inventory.Yarn) ([]string, error) {
		options, err := f.sshOptions(ctx)
		if err != nil {
			return nil, err
		}
		dialer := remote.NewDialer(options)
		defer func() { _ = dialer.Close() }()
		return checks.HostLookup(ctx, dialer)(resourceManagers, ssh, yarn)
	})
}

func (f *initFlags) save(draft *inventory.Draft) error {
	text, err := draft.Text()
	if err != nil {
		return err
	}
	if err := create(f.inventory, text); err != nil {
		return fmt.Errorf("writing the inventory: %w", err)
	}
	noun := "hosts"
	if len(draft.Hosts()) == 1 {
		noun = "host"
	}
	fmt.Print(view.Clean(fmt.Sprintf("Wrote %s with %d %s. Next, see what would change:\n  %s\n", f.inventory, len(draft.Hosts()), noun, f.nextCommand())))
	return nil
}

// create leaves a whole new file, or none.
func create(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}

func (f *initFlags) nextCommand() string {
	command, file := "nmroll plan", shellword.Join(f.inventory)
	if file != defaultInventory {
		command += " -i " + file
	}
	if f.askPass {
		command += " --ask-pass"
	}
	return command
}
