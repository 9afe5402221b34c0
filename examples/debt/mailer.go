// Package mailer is the code of the audit's tutorial. It waits as much real code does.
package mailer

import (
	"context"
	"time"
)

// A Mailer tries to deliver until it succeeds.
type Mailer struct {
	deliver func() error
	backoff time.Duration
}

// Send returns once a delivery has succeeded.
func (m *Mailer) Send(ctx context.Context) error {
	for m.deliver() != nil {
		time.Sleep(m.backoff)
	}
	return nil
}
