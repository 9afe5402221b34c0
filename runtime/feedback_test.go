package runtime_test

import (
	"context"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A feeder is a target from which some subjects come back.
type feeder struct {
	*target
	comesBack func(subject string) bool
}

func (f feeder) Feeds(transport.Receiver) func(string) bool { return f.comesBack }

func isLoop(subject string) bool { return subject == "loop" }

func subjectFromID(_ context.Context, e *transport.Envelope) error { e.Subject = e.ID; return nil }

func TestARouteThatFeedsItselfIsRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.To = runtime.To(feeder{&r.out, isLoop})
		_, err := runtime.New(r.cfg, r.route)
		r.is(err, runtime.ErrFeedback)

		r.route.To, r.route.Steps = runtime.To(feeder{&r.out, driver.FeedsIf(true)}), []runtime.Step{subjectFromID}
		_, err = runtime.New(r.cfg, r.route)
		r.is(err, runtime.ErrFeedback)
	})
}

func TestAMessageThatWouldComeBackIsDeadLettered(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.To = runtime.To(feeder{&r.out, isLoop})
		r.start(subjectFromID)
		r.put("a", "loop", "b")
		r.expect("a b", "loop", 0)
		r.is(r.only(&r.failed).Err, runtime.ErrFeedback)
	})
}
