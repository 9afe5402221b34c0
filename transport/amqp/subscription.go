package amqp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A reader is a receiver's connection.
type reader struct {
	*conn
	r          *Receiver
	intake     transport.Intake
	delivering sync.Mutex
}

// A subscription consumes a queue on a channel of its own. Acknowledgements belong
// to the channel, since on the next their tags mean other messages.
type subscription struct {
	*reader
	queue      string
	ch         *amqp.Channel
	deliveries <-chan amqp.Delivery
	// The tags of the last message that has come, that the intake has taken, and that is acknowledged.
	came, taken, acked atomic.Uint64
}

var (
	errStream     = errors.New("a stream cannot be a source, since it keeps no reader's place and would skip what arrives during a stop; use a classic or quorum queue")
	errRawHeaders = fmt.Errorf("the headers are over %d deep, over %d in number or of an unknown type; %s has them as they came", maxDepth, maxFields, rawHeadersHeader)
)

func (c *reader) subscribe(queue string) (*subscription, error) {
	ch, err := c.client.Channel()
	if err != nil {
		return nil, err
	}
	closed := ch.NotifyClose(make(chan *amqp.Error, 1))
	if err := ch.Qos(c.r.prefetch, 0, false); err != nil {
		return nil, err
	}
	var args amqp.Table
	if !c.r.ephemeral {
		args = amqp.Table{"x-priority": 0} // the default of a queue, which a stream refuses
	}
	deliveries, err := ch.Consume(queue, "", false, false, false, false, args)
	if err != nil {
		if strings.Contains(err.Error(), "rabbit_stream_queue") {
			err = errStream
		}
		return nil, err
	}
	go func() {
		if why := <-closed; why != nil {
			c.Drop(why)
		}
	}()
	return &subscription{reader: c, queue: queue, ch: ch, deliveries: deliveries}, nil
}

// consume closes the channel when ctx ends, which it must with the connection.
func (s *subscription) consume(ctx context.Context) {
	acks := session.NewAcks[uint64](0)
	var acker sync.WaitGroup
	acker.Go(func() {
		for tag := range acks.Positions(ctx) {
			_ = s.ch.Ack(tag, true) // if it fails, the broker delivers them again
			s.acked.Store(tag)
		}
	})
	for ctx.Err() == nil {
		select {
		case d, open := <-s.deliveries:
			if open {
				s.deliver(ctx, &d, acks.Add(d.DeliveryTag))
				continue
			}
			if !s.ch.IsClosed() {
				s.Drop(errors.New("the broker ended the subscription; was the queue deleted?"))
			}
			<-ctx.Done() // once the reason is known
		case <-ctx.Done():
		}
	}
	acker.Wait()
	_ = s.ch.Close() // the broker answers only after it has seen the acknowledgements
}

func (s *subscription) deliver(ctx context.Context, d *amqp.Delivery, ack func()) {
	s.came.Store(d.DeliveryTag)
	defer s.taken.Store(d.DeliveryTag)
	delivery := transport.Delivery{Envelope: envelopeOf(d), Ack: ack}
	if _, wrapped := d.Headers[rawHeadersHeader].([]byte); wrapped {
		delivery.Err = errRawHeaders
	}
	if times, _ := d.Headers[deliveryCountHeader].(int64); times > 0 {
		release := s.r.returns.Hold(int(times))
		delivery.Ack = func() {
			release()
			ack()
		}
	}
	s.delivering.Lock()
	defer s.delivering.Unlock()
	_ = s.intake.Deliver(ctx, delivery) // it fails only when ctx ends
}
