// Nmroll rolls Spark's external shuffle service out to YARN NodeManagers over SSH.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"nmroll/internal/view"
)

// exitCode is the error of a command that has already said what is wrong.
type exitCode int

const (
	exitNothingChanged exitCode = 1
	exitFound          exitCode = 2
	exitIncomplete     exitCode = 3
	exitNeedsPerson    exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	// A reader that goes away, as in `nmroll apply --yes | head`, must not end a run halfway.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run())
}

func run() int {
	root := &cobra.Command{
		Use:           "nmroll",
		Short:         "Roll Spark's external shuffle service out to YARN NodeManagers over SSH",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(initCommand(), planCommand(), applyCommand(), driftCommand(), rollbackCommand(), historyCommand(), sparkCommand())
	root.SetHelpFunc(showHelp)
	ctx := withTerminal(context.Background())
	err := root.ExecuteContext(ctx)
	// A login that timed out may have left its question open.
	terminalOf(ctx).closeQuestion(false)
	if code, reported := errors.AsType[exitCode](err); reported || err == nil {
		return int(code)
	}
	writeErrorDocument(err)
	for text := range strings.Lines(view.Clean(strings.TrimSpace(err.Error())) + "\n") {
		_ = view.Write(os.Stderr, "nmroll: "+text)
	}
	return int(exitNothingChanged)
}

// writeErrorDocument gives --json its one document. It reads the arguments, since parsing stops at a bad flag.
func writeErrorDocument(err error) {
	if slices.Contains(os.Args, "--json") || slices.Contains(os.Args, "--json=true") {
		_ = view.ErrorJSON(os.Stdout, err)
	}
}
