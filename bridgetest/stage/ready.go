package stage

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// Readiness is how to tell that a process is ready: by all that is set.
type Readiness struct {
	Output  string // a text that it prints
	Address string // that accepts a connection
	URL     string // that answers a GET with 2xx
}

var betweenChecks = wait.Backoff{Min: 5 * time.Millisecond, Max: 100 * time.Millisecond}

func (r Readiness) await(ctx context.Context, clk clock.Clock, out *output) (err error) {
	if r.Output != "" {
		select {
		case <-out.seen.Done():
		case <-ctx.Done():
			return fmt.Errorf("it did not print %q", r.Output)
		}
	}
	for failures := 1; ; failures++ {
		failure := r.check(ctx)
		if failure == nil {
			return nil
		}
		if err == nil || ctx.Err() == nil {
			err = failure
		}
		if betweenChecks.Wait(ctx, clk, failures) != nil {
			return err
		}
	}
}

func (r Readiness) check(ctx context.Context) error {
	if r.Address != "" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.Address)
		if err != nil {
			return err
		}
		conn.Close()
	}
	if r.URL == "" {
		return nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	if err != nil {
		return err
	}
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("its probe answered %d", resp.StatusCode)
	}
	return nil
}
