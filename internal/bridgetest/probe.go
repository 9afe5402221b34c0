package bridgetest

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

var betweenProbes = wait.Backoff{Min: 50 * time.Millisecond, Max: 500 * time.Millisecond}

// probe sends messages like those of the run, and under another name, until one arrives.
func (t *trial) probe(ctx context.Context) error {
	probing, cancel := t.Clock.WithTimeout(ctx, t.Timeout)
	defer cancel()
	traffic, attempts, accepted := t.Traffic, 0, 0
	traffic.Count = 1
	var refusal error
	for probing.Err() == nil && !transport.IsPermanent(refusal) {
		for e, err := range traffic.messages(t.prober) {
			if err != nil {
				return err
			}
			if err := transport.Send(probing, t.To, e); err == nil {
				accepted++
			} else if refusal == nil || probing.Err() == nil {
				refusal = err
			}
		}
		attempts++
		_ = wait.ChangeOr(probing, t.Clock, t.probed.Done(), betweenProbes.Delay(attempts)) // the loop's condition sees why it ended
		if wait.Closed(t.probed.Done()) {
			t.recorder.forgetTrouble()
			return nil
		}
	}
	switch ignored, trouble := t.tally.counts().Ignored, t.recorder.trouble(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case accepted == 0:
		return fmt.Errorf("the path is not live: the probe could not be sent: %w", refusal)
	case trouble.cause != "":
		return fmt.Errorf("the path is not live: no probe arrived within %s, and %s", t.Timeout, trouble.cause)
	case ignored > 0:
		return fmt.Errorf("the path is not live: no probe arrived within %s, though %d other messages did; does the bridge drop both the header %s and the field %s?",
			t.Timeout, ignored, testcontent.TIDHeader, testcontent.TIDField)
	}
	return fmt.Errorf("the path is not live: %d probes were accepted, and none arrived within %s; is the bridge running, and does it connect these two URLs?", accepted, t.Timeout)
}
