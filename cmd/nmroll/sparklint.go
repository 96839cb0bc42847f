package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"nmroll/internal/sparkconf"
	"nmroll/internal/sparklint"
	"nmroll/internal/view"
)

func sparkLintCommand() *cobra.Command {
	var version string
	var asJSON bool
	command := &cobra.Command{
		Use:   "lint FILE...",
		Short: "Find the mistakes in a spark-defaults.conf or a file of scheduler pools",
		Long: "Read each file as Spark does, and say what Spark will do with each mistake, and the fix. - is standard input.\n" +
			"The exit code is 2 if there is a finding. Notes do not change it.",
		Example: "  nmroll spark lint /opt/spark/conf/spark-defaults.conf --spark-version 3.3.2",
		RunE: func(_ *cobra.Command, files []string) error {
			if len(files) == 0 {
				return errors.New("name a spark-defaults.conf or a pools file, or - for standard input")
			}
			release, err := sparkconf.ParseRelease(version)
			if err != nil {
				return fmt.Errorf("--spark-version: %w", err)
			}
			reports, write := make([]sparklint.Report, len(files)), view.Lint
			for i, name := range files {
				if reports[i], err = lintFile(name, release); err != nil {
					return err
				}
			}
			if asJSON {
				write = view.LintJSON
			}
			found := slices.ContainsFunc(reports, func(r sparklint.Report) bool { return len(r.Findings) > 0 })
			if err := write(os.Stdout, reports); err != nil || !found {
				return err
			}
			return exitFound
		},
	}
	command.Flags().StringVar(&version, "spark-version", sparkconf.DefaultRelease, "the `VERSION` of Spark that will read the files")
	command.Flags().BoolVar(&asJSON, "json", false, "write one JSON document to standard output")
	return command
}

func lintFile(name, release string) (report sparklint.Report, err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return report, err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, sparkconf.MaxFileSize+1))
	if errors.Is(err, syscall.EISDIR) {
		return report, fmt.Errorf("%s is a folder; name its files, such as %s", name, filepath.Join(name, "spark-defaults.conf"))
	} else if err != nil {
		return report, err
	}
	if report, err = sparklint.Check(name, data, release); err != nil {
		return report, fmt.Errorf("%s: %w", name, err)
	}
	return report, nil
}
