package amqp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// unbindFormer returns the name of the queue that the receiver had under its former
// route, if that is still there. Its own must be bound by now, so that every message
// reaches one of the two. Each step of the move can be repeated after a crash.
func (r *Receiver) unbindFormer(c *conn) (string, error) {
	if r.formerQueue == "" {
		return "", nil
	}
	ch, err := c.client.Channel()
	if err != nil {
		return "", err
	}
	defer ch.Close()
	_, err = inspect(ch, r.formerQueue)
	if no, ok := errors.AsType[*amqp.Error](err); ok && (no.Code == amqp.NotFound || no.Code == amqp.AccessRefused) {
		return "", nil
	}
	for _, key := range r.keys {
		if err == nil {
			err = ch.QueueUnbind(r.formerQueue, key, r.exchange, nil)
		}
	}
	return r.formerQueue, err
}

func inspect(ch *amqp.Channel, queue string) (amqp.Queue, error) {
	return ch.QueueDeclarePassive(queue, true, false, false, false, nil)
}

// move consumes the former queue and then the receiver's own, until ctx ends. It stays
// a consumer of the former while it holds any of its messages, so that no other
// bridge takes that for empty.
func (c *reader) move(ctx context.Context, former *subscription, queue string) {
	c.Log.Info("moving to a queue of the route's own, and delivering the former's backlog first", "former", former.queue, "queue", queue)
	var draining, consuming sync.WaitGroup
	defer consuming.Wait()
	defer draining.Wait()
	drain, endDrain := context.WithCancel(ctx)
	defer endDrain()
	draining.Go(func() { former.consume(drain) })

	if !former.awaitEmpty(ctx, &former.taken) {
		return
	}
	own, err := c.subscribe(queue)
	if err != nil {
		c.Drop(err)
		return
	}
	consuming.Go(func() { own.consume(ctx) })

	if !former.awaitEmpty(ctx, &former.acked) {
		return
	}
	endDrain()
	draining.Wait()
	if err := c.deleteIfUnused(ctx, former.queue); err != nil && ctx.Err() == nil {
		c.Log.Warn("cannot delete the former queue", "former", former.queue, "error", err)
	}
}

var looks = wait.Backoff{Min: 100 * time.Millisecond, Max: time.Second}

// awaitEmpty waits until the queue is empty and a tag is that of its last message.
// It must see that twice, since a message may be on its way.
func (s *subscription) awaitEmpty(ctx context.Context, tag *atomic.Uint64) bool {
	wasEmpty, last := false, uint64(0)
	for range looks.Attempts(ctx, s.Clock) {
		q, err := inspect(s.ch, s.queue)
		if err != nil {
			<-ctx.Done() // the channel has closed, so the connection is ending
			break
		}
		came := s.came.Load()
		isEmpty := q.Messages == 0 && tag.Load() == came
		if wasEmpty && isEmpty && came == last {
			return true
		}
		wasEmpty, last = isEmpty, came
	}
	return false
}

// deleteIfUnused leaves a queue to its last consumer. It looks for itself, since a
// quorum queue takes no condition on its deletion.
func (c *reader) deleteIfUnused(ctx context.Context, queue string) error {
	ch, err := c.client.Channel()
	if err != nil {
		return err
	}
	defer ch.Close()
	for attempt := range looks.Attempts(ctx, c.Clock) {
		q, err := inspect(ch, queue)
		switch {
		case err != nil:
			return err
		case q.Consumers > 0 && attempt.Number < 3: // it may still count this one
			continue
		case q.Consumers > 0:
			return errors.New("it has another consumer")
		case q.Messages > 0:
			c.Drop(errors.New("the former queue has messages again"))
			return nil
		}
		if _, err := ch.QueueDelete(queue, false, false, false); err != nil {
			return err
		}
		c.Log.Info("deleted the former queue, which is empty", "former", queue)
		break
	}
	return nil
}
