package runcmd

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
)

func newWait() *cobra.Command {
	level, timeout := "full", 30*time.Second
	cmd := &cobra.Command{
		Use:   "wait URL",
		Short: "Wait until a bridge reaches a level of readiness",
		Long: `Wait replaces a sleep in a script. The bridge need not have started yet. When time
runs out, it takes up to 3s more to ask which connections have failed.

Exit status: 0 reached, 1 not reached in time, 2 could not run.`,
		Example: "  bridgectl wait http://127.0.0.1:8081 --level subscribed --timeout 1m",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			base, err := monitorURL(args[0])
			if err != nil {
				return err
			}
			ctx, cancel := clock.Real{}.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if seen, reached := awaitLevel(ctx, base+monitor.ReadyPath+"?level="+level); !reached {
				cmd.PrintErrf("Not %s after %s: the level was %s\n", level, timeout, display.Printable(seen))
				printSessionErrors(cmd, base)
				return app.ErrFailed
			}
			return nil
		},
	}
	flagvalue.Choice(cmd.Flags(), &level, "level", "the level to wait for", "live", "running", "connected", "subscribed", "full")
	cmd.Flags().Var((*flagvalue.Duration)(&timeout), "timeout", "how long to wait")
	return cmd
}

// printSessionErrors says why a bridge is not connected, if it answers promptly.
func printSessionErrors(cmd *cobra.Command, base string) {
	ctx, cancel := clock.Real{}.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	health, err := get[runtime.DeepHealth](ctx, base+monitor.DeepHealthPath)
	if err != nil {
		return
	}
	for _, s := range health.Sessions {
		if s.Error != "" {
			cmd.PrintErrln(display.Printable(fmt.Sprintf("  route %s, %s: %s", s.Route, cmp.Or(s.Target, "source"), s.Error)))
		}
	}
}

// awaitLevel tries to connect until the process answers. From then on the
// monitor holds the request until the level is reached.
func awaitLevel(ctx context.Context, url string) (seen string, reached bool) {
	backoff := wait.Backoff{Min: 5 * time.Millisecond, Max: 200 * time.Millisecond}
	seen = "down"
	for failures := 1; ; failures++ {
		for _, query := range []string{"", "&wait=true"} {
			answer, err := get[monitor.Ready](ctx, url+query)
			switch {
			case answer.Ready:
				return answer.Level.String(), true
			case err == nil:
				seen = answer.Level.String()
			case ctx.Err() == nil:
				seen = fmt.Sprintf("down (%v)", err)
			}
		}
		if backoff.Wait(ctx, clock.Real{}, failures) != nil {
			return seen, false
		}
	}
}
