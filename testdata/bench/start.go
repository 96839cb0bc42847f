package main

import (
	"context"
	"fmt"
	"strings"

	"nmroll/testdata/lab"
)

func startUp(ctx context.Context) error {
	printing := func(text string, args ...string) *contender {
		return &contender{name: "nmroll " + strings.Join(args, " "), run: func() (sample, error) {
			cmd, err := lab.Command(ctx, args...)
			if err != nil {
				return sample{}, err
			}
			s, out, err := timed(cmd, 0)
			if err == nil && !strings.Contains(out.stdout, text) {
				err = fmt.Errorf("it does not print %q:\n%s", text, out)
			}
			return sample{took: s.took}, err
		}}
	}
	commands := []*contender{printing("rollback", "--help"), printing("maxExecutors", "spark", "conf")}
	if err := race(10**rounds, commands...); err != nil {
		return err
	}
	for _, c := range commands {
		atMost(c.name, 1000*c.seconds(), 20, " ms")
	}
	return nil
}
