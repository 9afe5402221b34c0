package nats

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver pulls from a durable consumer, and keeps each message in progress until
// it is acknowledged. With plain NATS it subscribes, and nothing is acknowledged.
type Receiver struct {
	*session.Receiver
	server
	stream    string // or "" for the one that holds the subject
	consumer  string
	ackWait   time.Duration
	buffer    int // how many bytes of plain NATS may wait
	ephemeral bool

	remember    func(context.Context, string) bool
	hadConsumer atomic.Bool // in this process

	gaps     atomic.Int64
	pressure atomic.Int64
}

// NewReceiver returns a receiver of the subject that u names, which may have wildcards.
// Its parameters are a sender's, and stream, consumer and ack_wait or, for plain NATS, buffer.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	r := &Receiver{server: newServer(u, p), ephemeral: opts.Ephemeral, remember: opts.Remember}
	open := r.openPlain
	if r.jetStream {
		r.stream, r.consumer = nameParameter(p, "stream"), nameParameter(p, "consumer")
		r.ackWait, open = p.Duration("ack_wait", 10*time.Second), r.openJetStream
	} else {
		r.buffer = p.Size("buffer", 64<<20)
	}
	switch {
	case r.subject == "":
		p.Fail(errors.New("the URL names no subject; write nats://host/SUBJECT"))
	case r.jetStream && r.ackWait < time.Second:
		p.Fail(errors.New("the URL parameter ack_wait must be at least 1s"))
	case r.stream != "" && r.declare != "":
		p.Fail(errors.New("the URL has both stream and declare"))
	case r.consumer != "" && r.ephemeral:
		p.Fail(errors.New("a recorder has a consumer of its own, so its URL cannot name one"))
	default:
		p.Fail(checkSubject(r.subject, true))
	}

	config := r.config(opts, r.stream, r.consumer)
	can := &config.Capabilities
	can.Address.Receives = func(subject string) bool { return covers(r.subject, subject) }
	can.KeepsBacklog = r.jetStream && !r.ephemeral && r.consumer == ""
	can.Gaps = r.gaps.Load
	can.Pressure = func() transport.Pressure { return transport.Pressure(r.pressure.Load()) }
	r.consumer = cmp.Or(r.consumer, consumerName(cmp.Or(opts.Route, r.subject)))
	r.Receiver = session.NewReceiver(config, open)
	return r, p.Err()
}

func (r *Receiver) openJetStream(_ context.Context, intake transport.Intake) (session.Reader, error) {
	name := r.consumer
	if r.ephemeral {
		name = "bridgectl-recorder-" + rand.Text()
	}
	return session.Reader{Dial: func(sc *session.Conn) (session.Serve, error) {
		c, err := r.connect(sc, sc.Drop)
		if err != nil {
			return nil, err
		}
		reader := &reader{conn: c, r: r, intake: intake, held: map[uint64]*held{}}
		return reader.serve, c.why(reader.attach(name))
	}}, nil
}
