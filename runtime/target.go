package runtime

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// TargetHealth says whether a target takes a route's messages, and if not, why.
type TargetHealth struct {
	Route  string      `json:"route"`
	Target string      `json:"target"`
	State  TargetState `json:"state"`
	// Since is when the sends began to fail, and Error is the latest failure.
	Since time.Time `json:"since,omitzero"`
	Error string    `json:"error,omitempty"`
	// StuckOn is the message that has waited longest for the target, if one waits.
	StuckOn *MessageLabel `json:"stuck_on,omitempty"`
}

// A MessageLabel names a message without showing its content.
type MessageLabel struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// A TargetState sums up how a target has answered.
type TargetState string

// The states of a target.
const (
	TargetOK           TargetState = "ok"
	TargetFailing      TargetState = "failing"      // the last send failed, or a message is still being refused
	TargetDisconnected TargetState = "disconnected" // its session has no connection
)

func (r *RouteRunner) targetHealth(ctx context.Context) (all []TargetHealth) {
	for _, t := range r.route.targets() {
		h := TargetHealth{Route: r.route.ID, Target: t.Display(), State: TargetOK}
		trouble := r.shared.Record(t.Name).Trouble()
		if trouble.Err != nil {
			h.State, h.Since, h.Error = TargetFailing, trouble.Since, trouble.Err.Error()
		}
		if m := trouble.Message; m != nil {
			h.StuckOn = &MessageLabel{ID: m.ID, Subject: m.Subject}
		}
		if session := transport.CapabilitiesOf(t.Sender).Session; session != nil && r.activeFlow() != nil {
			state := session.Health(ctx)
			if !state.Connected {
				h.State = TargetDisconnected
			}
			if !state.Connected && state.Err != nil {
				h.Error = state.Err.Error()
			}
		}
		all = append(all, h)
	}
	return all
}
