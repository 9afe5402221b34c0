package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A tail reads every partition from where it ended at the first connection, in no group.
type tail struct {
	r      *Receiver
	intake transport.Intake
	next   map[int32]int64 // by partition; one that was added since starts at 0
}

func (t *tail) dial(sc *session.Conn) (session.Serve, error) {
	c, err := t.r.newReader(sc, t.intake)
	if err != nil {
		return nil, err
	}
	c.needsAll = true // or what a recorder cannot read would look lost
	ends, err := c.offsets(c, logEnd)
	if err != nil {
		return nil, err
	}
	if t.next == nil {
		t.next = ends
	}
	from := map[int32]kgo.Offset{}
	for partition := range ends {
		from[partition] = kgo.NewOffset().At(t.next[partition])
	}
	c.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{c.topic: from})
	return func(ctx context.Context) error {
		return c.serve(ctx, func(ctx context.Context) error { return t.read(ctx, c) })
	}, nil
}

func (t *tail) read(ctx context.Context, c reader) error {
	for {
		fetched, err := c.poll(ctx)
		if err != nil {
			return err
		}
		for _, p := range fetched {
			c.checkStart(p.Partition, t.next[p.Partition], startOf(p))
		}
		for _, record := range inTurns(fetched) {
			if !record.Attrs.IsControl() {
				if err := t.intake.Deliver(ctx, transport.Delivery{Envelope: envelopeOf(record), Ack: func() {}}); err != nil {
					return err
				}
			}
			t.next[record.Partition] = record.Offset + 1
		}
	}
}
