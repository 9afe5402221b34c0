package runtime_test

import (
	"context"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// A loopSource gets the subject "loop" from its server.
type loopSource struct{ transport.Receiver }

func (loopSource) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: transport.Address{Server: "one", Receives: func(subject string) bool { return subject == "loop" }}}
}

// A loopTarget sends to that server, under a subject if it has one.
type loopTarget struct {
	*target
	subject string
}

func (t loopTarget) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: transport.Address{Server: "one", Subject: t.subject}}
}

func subjectFromID(_ context.Context, e *transport.Envelope) error { e.Subject = e.ID; return nil }

func TestARouteThatFeedsItselfIsRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.From, r.route.To = loopSource{r.route.From}, runtime.To(loopTarget{&r.out, ""})
		_, err := runtime.New(r.cfg, r.route)
		r.is(err, runtime.ErrFeedback)

		r.route.To, r.route.Steps = runtime.To(loopTarget{&r.out, "loop"}), []runtime.Step{subjectFromID}
		_, err = runtime.New(r.cfg, r.route)
		r.is(err, runtime.ErrFeedback)
	})
}

func TestAMessageThatWouldComeBackIsDeadLettered(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.From, r.route.To = loopSource{r.route.From}, runtime.To(loopTarget{&r.out, ""})
		r.start(subjectFromID)
		r.put("a", "loop", "b")
		r.expect("a b", "loop", 0)
		r.is(r.only(&r.failed).Err, runtime.ErrFeedback)
	})
}
