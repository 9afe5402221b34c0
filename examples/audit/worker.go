// Package worker is what the timing audit is run on by "make demo".
// Two of its waits are wrong on purpose.
package worker

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// A Worker delivers jobs.
type Worker struct {
	Clock   clock.Clock
	Backoff time.Duration
	Send    func(job string) error
}

// Deliver tries until the job is sent. No test can skip its sleep.
func (w *Worker) Deliver(ctx context.Context, job string) error {
	for w.Send(job) != nil {
		time.Sleep(w.Backoff)
	}
	return ctx.Err()
}

// Next waits for a job. It uses the Clock, but cancelling ctx does not end it.
func (w *Worker) Next(ctx context.Context, jobs <-chan string, patience time.Duration) (string, error) {
	select {
	case job := <-jobs:
		return job, nil
	case <-w.Clock.After(patience):
		return "", ctx.Err()
	}
}

// Pause is as a wait should be.
func (w *Worker) Pause(ctx context.Context) error {
	return clock.Wait(ctx, w.Clock, w.Backoff)
}

// Settle is allowed by audit/timing-allowlist.txt.
func Settle() {
	time.Sleep(2 * time.Millisecond)
}
