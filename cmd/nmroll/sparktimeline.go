package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"nmroll/internal/eventlog"
	"nmroll/internal/timeline"
	"nmroll/internal/view"
)

// historyPatience is long, since a History Server may replay the whole log before it answers.
const historyPatience = 30 * time.Minute

type timelineFlags struct {
	history, attempt, html string
	json                   bool
}

func sparkTimelineCommand() *cobra.Command {
	var flags timelineFlags
	command := &cobra.Command{
		Use:   "timeline {LOG | --history URL APP_ID}",
		Short: "Draw a run's executors against its demand, judge it, and estimate better settings",
		Long: "Draw a run's executors against its demand, judge it, and estimate better settings.\n\n" +
			"LOG is a Spark event log: a file, a rolling folder or a History Server's zip. It may be compressed, in progress or cut short.",
		Example: "  nmroll spark timeline application_1700000000000_0042 --html run.html\n" +
			"  nmroll spark timeline --history http://history:18080 application_1700000000000_0042",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one event log, or `--history URL` and one application's id; see `nmroll spark timeline --help`")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args[0]) },
	}
	command.Flags().StringVar(&flags.history, "history", "", "read the log from the History Server at this `URL`")
	command.Flags().StringVar(&flags.attempt, "attempt", "", "the application's attempt of this `ID` (default: the last)")
	command.Flags().StringVar(&flags.html, "html", "", "also write the timeline to this `FILE`, as one self-contained page")
	command.Flags().BoolVar(&flags.json, "json", false, "write one JSON document to standard output")
	return command
}

func (f timelineFlags) run(ctx context.Context, source string) error {
	if err := checkPagePath(f.html, source); err != nil {
		return err
	}
	paceCollector(logMemory)
	report, err := f.read(ctx, source)
	if err != nil {
		return err
	}
	if f.html != "" {
		if err := writePage(f.html, report); err != nil {
			return err
		}
		defer func() { _ = view.Write(os.Stderr, view.Clean("Wrote "+f.html+"\n")) }()
	}
	if f.json {
		return view.TimelineJSON(os.Stdout, report)
	}
	return view.Timeline(os.Stdout, report)
}

func (f timelineFlags) read(ctx context.Context, source string) (timeline.Report, error) {
	log, err := f.open(ctx, source)
	if err != nil {
		return timeline.Report{}, err
	}
	defer log.Close()
	var run timeline.Run
	for event, err := range log.Events() {
		if err != nil {
			return timeline.Report{}, err
		}
		run.Add(event)
	}
	report := run.Report()
	report.Notes = append(report.Notes, log.Notes...)
	return report, nil
}

func (f timelineFlags) open(ctx context.Context, source string) (*eventlog.Log, error) {
	if f.history == "" {
		log, err := eventlog.Open(source, f.attempt)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w; name an event log on this machine, or add `--history URL` to an application's id", err)
		}
		return log, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = historyPatience
	return eventlog.Download(ctx, &http.Client{Transport: transport}, f.history, source, f.attempt)
}
