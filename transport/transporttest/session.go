package transporttest

import (
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Session is a [transport.Session] whose health a test sets, with its method Report.
type Session = session.State

// NewSession returns a session that is not connected.
func NewSession() *Session { return session.NewState() }
