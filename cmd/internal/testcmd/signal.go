package testcmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// holdSignals ends a context at a hang-up too, and keeps any number of signals
// from ending the tester before it has ended its processes.
func holdSignals(ctx context.Context) (_ context.Context, release func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel()
	}
}
