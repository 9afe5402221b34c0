package nats

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Sender publishes messages, pipelined, and waits until a stream has stored them.
// With plain NATS it waits only until the server has read them.
type Sender struct {
	*session.Sender
	server
}

const window = 1024

// NewSender returns a sender to the subject that u names, or else to each message's
// own. Its parameters are jetstream, domain, declare, token, creds, heartbeat, timeout
// and, for natss, ca, cert, key and tls_first.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	s := &Sender{server: newServer(u, p)}
	if s.subject != "" {
		p.Fail(checkSubject(s.subject, false))
	} else if s.declare != "" {
		p.Fail(errors.New("the URL parameter declare needs a subject"))
	}
	config := s.config(opts)
	config.Capabilities.Address.Subject = s.subject
	s.Sender = session.NewSender(config, session.Target{Window: window, Timeout: s.timeout, Dial: s.dial})
	return s, p.Err()
}

func (s *Sender) dial(sc *session.Conn) (session.Publisher, error) {
	// A user who may publish need not be allowed to look for the stream.
	looking, stopLooking := context.WithCancelCause(sc)
	defer stopLooking(nil)
	var sending atomic.Bool
	c, err := s.connect(sc, func(denial error) {
		stopLooking(denial)
		if sending.Load() {
			sc.Drop(s.blame(denial))
		}
	})
	if err != nil {
		return nil, err
	}
	p := &publisher{conn: c, s: s, inbox: nats.NewInbox(), groups: map[uint64]*group{}}
	if s.jetStream {
		if _, err := c.subscribe(p.inbox+".>", p.answered); err != nil {
			return nil, err
		}
		if err := c.flush(sc, s.timeout); err != nil {
			return nil, c.why(err)
		}
	}
	if s.jetStream && s.subject != "" {
		_, err := s.findStream(looking, c.js)
		if err != nil && (s.declare != "" || !errors.Is(context.Cause(looking), nats.ErrPermissionViolation)) {
			return nil, c.why(errors.Join(err, context.Cause(looking)))
		}
	}
	sending.Store(true)
	return p, nil
}

// blame is for an error about a subject, which is the message's doing unless all have the same.
func (s *Sender) blame(err error) error {
	if s.subject == "" {
		return transport.Suspect(err)
	}
	return err
}
