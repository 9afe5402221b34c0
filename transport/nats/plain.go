package nats

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// openPlain keeps one queue across connections, since nothing in it would come again.
func (r *Receiver) openPlain(_ context.Context, intake transport.Intake) (session.Reader, error) {
	q := new(queue)
	r.pressure.Store(int64(transport.MayDiscard))
	return session.Reader{
		Dial: func(sc *session.Conn) (session.Serve, error) { return r.dialPlain(sc, q) },
		Work: func(ctx, _ context.Context) { q.forward(ctx, intake) },
	}, nil
}

func (r *Receiver) dialPlain(sc *session.Conn, q *queue) (session.Serve, error) {
	c, err := r.connect(sc, sc.Drop)
	if err != nil {
		return nil, err
	}
	dropping := false // until the queue is half empty, so that one overflow is one gap
	_, err = c.subscribe(r.subject, func(m *nats.Msg) {
		_, bytes := q.size()
		pressure := transport.WillDiscard
		if bytes <= r.buffer/2 {
			pressure, dropping = transport.MayDiscard, false
		}
		r.pressure.Store(int64(pressure))
		if bytes < r.buffer {
			d := deliveryOf(m, "")
			d.Ack = func() {}
			q.add(d)
		} else if !dropping {
			dropping = true
			r.gaps.Add(1)
			c.Log.Error("a slow consumer: messages come faster than they are taken, and are lost", "subject", r.subject, "buffer", r.buffer)
		}
	})
	if err == nil {
		err = c.flush(sc, r.timeout)
	}
	return func(ctx context.Context) error {
		c.Up(r.subject)
		err := c.Serve(ctx)
		if ctx.Err() == nil {
			r.gaps.Add(1) // plain NATS keeps nothing for a subscriber who is away
		} else if count, _ := q.size(); count > 0 {
			c.Log.Warn("plain NATS will not send again the messages that were waiting", "messages", count)
		}
		return err
	}, c.why(err)
}
