package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
)

// ErrFeedback refuses a route, or a message, that would come back through its own source.
var ErrFeedback = errors.New("the route would feed itself")

// feedback returns the test of which subjects come back from a target, or nil if none do.
func (r *Route) feedback(t Target) func(subject string) bool {
	return transport.CapabilitiesOf(t.Sender).Address.Feeds(transport.CapabilitiesOf(r.From).Address)
}

// CheckFeedback fails if every message that goes to some target would come back.
// Where that depends on subjects that steps may change, the route refuses each
// such message instead.
func (r *Route) CheckFeedback(stepsSetSubject bool) error {
	for _, t := range r.To {
		if comesBack := r.feedback(t); comesBack != nil && (!stepsSetSubject || comesBack("")) {
			return fmt.Errorf("%w: its source would receive what it sends to %s", ErrFeedback, urltext.Display(t.Name))
		}
	}
	return nil
}

// refuseFeedback returns the last step of a route whose subjects could lead back to it, or nil.
func (r *Route) refuseFeedback() Step {
	var tests []func(string) bool
	for _, t := range r.To {
		if comesBack := r.feedback(t); comesBack != nil {
			tests = append(tests, comesBack)
		}
	}
	if tests == nil {
		return nil
	}
	return func(_ context.Context, e *transport.Envelope) error {
		for _, comesBack := range tests {
			if comesBack(e.Subject) {
				return fmt.Errorf("%w with the subject %.80q", ErrFeedback, e.Subject)
			}
		}
		return nil
	}
}
