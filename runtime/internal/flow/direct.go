package flow

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
)

// A Target is a sender, with the name under which the store keeps its messages.
type Target struct {
	Name   string
	Sender transport.Sender
}

// Display returns the target's name as logs and reports show it.
func (t Target) Display() string { return urltext.Display(t.Name) }

// Direct returns the sink that sends each message to every target.
func (r *Route) Direct(targets ...Target) (sink Sink) {
	for _, t := range targets {
		d := direct{r, t, transport.CapabilitiesOf(t.Sender)}
		sink.Outlets = append(sink.Outlets, Outlet{Target: t.Name, Window: t.Sender.Window(), Linger: d.can.Linger, Put: d.put})
	}
	return sink
}

type direct struct {
	*Route
	target Target
	can    transport.Capabilities
}

// put resends from the first unconfirmed message, with all that follow it. One
// that overtook it thus arrives twice, and the target still ends on the latest.
func (d direct) put(ctx, abort context.Context, b Batch) {
	var (
		next      int // the first message without a conclusion
		transient error
	)
	for attempt := range d.Backoff.Attempts(ctx, d.Clock) {
		rest := b.Envelopes[next:]
		errs := d.send(ctx, abort, rest)
		for i := range rest {
			var err error
			if errs != nil {
				err = errs[i]
			}
			if err != nil && !transport.IsPermanent(err) {
				transient = err
				break
			}
			b.Conclude(next, err)
			next++
			attempt.Restart() // the target is answering
		}
		if next == len(b.Envelopes) {
			return
		}
		if ctx.Err() == nil {
			attempt.PauseFor(max(attempt.Pause(), transport.RetryDelay(transient)))
			d.Retries.Add(1)
			d.Log.Warn("send failed; trying again", "target", d.target.Display(), "error", transient, "pause", attempt.Pause())
		}
	}
	err := context.Cause(ctx)
	if transient != nil {
		err = fmt.Errorf("%w; the last attempt gave: %s", err, transient.Error())
	}
	for ; next < len(b.Envelopes); next++ {
		b.Conclude(next, err)
	}
}

// send makes one attempt. Once ctx has ended, it waits for an answer that is on
// its way, and not for a connection.
func (d direct) send(ctx, abort context.Context, batch []transport.Envelope) []error {
	if session := d.can.Session; session != nil && ctx != abort {
		sending, cancel := context.WithCancel(abort)
		defer cancel()
		defer context.AfterFunc(ctx, func() {
			whileConnected(sending, session)
			cancel()
		})()
		abort = sending
	}
	return d.sendSafely(abort, batch)
}

// whileConnected returns when a session has no connection, or ctx ends.
func whileConnected(ctx context.Context, s transport.Session) {
	for changed := s.Changed(); ctx.Err() == nil && s.Health(ctx).Connected; changed = s.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// sendSafely sends the messages again one by one if the sender panics or
// miscounts, so that only the one to blame fails.
func (d direct) sendSafely(ctx context.Context, batch []transport.Envelope) (errs []error) {
	err := d.Protect(func() error {
		errs = d.target.Sender.Send(ctx, batch)
		if errs != nil && len(errs) != len(batch) {
			return fmt.Errorf("the sender gave %d outcomes for %d messages", len(errs), len(batch))
		}
		return nil
	})
	switch {
	case err == nil:
		return errs
	case len(batch) == 1:
		return []error{transport.Permanent(err)}
	}
	return transport.SendEach(ctx, batch, func(ctx context.Context, e transport.Envelope) error {
		return errors.Join(d.sendSafely(ctx, []transport.Envelope{e})...)
	})
}
