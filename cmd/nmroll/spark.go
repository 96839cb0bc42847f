package main

import "github.com/spf13/cobra"

func sparkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "spark",
		Short: "Write, check and judge Spark's settings for dynamic allocation",
		// Without these two, a misspelt subcommand would print the help and exit 0.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(sparkConfCommand())

	command.AddCommand(sparkLintCommand())

	command.AddCommand(sparkTimelineCommand())

	return command
}
