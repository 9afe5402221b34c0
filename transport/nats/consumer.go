package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// recorderLife is how long the server keeps the consumer of a recorder that has vanished.
const recorderLife = 5 * time.Minute

// attach finds the stream and its consumer, which it makes if need be.
func (c *reader) attach(name string) (err error) {
	r, stream := c.r, c.r.stream
	if stream == "" {
		if stream, err = r.findStream(c, c.js); err != nil {
			return err
		}
	}
	if c.stream, err = c.js.Stream(c, stream); err != nil {
		return fmt.Errorf("the stream %s: %w", stream, err)
	}
	config := jetstream.ConsumerConfig{Durable: name, FilterSubject: r.subject, AckPolicy: jetstream.AckExplicitPolicy, AckWait: r.ackWait, MaxAckPending: -1}
	if r.ephemeral {
		if c.stream.CachedInfo().Config.Retention == jetstream.WorkQueuePolicy {
			return fmt.Errorf("the stream %s is a work queue, and a recorder would take its messages away; add jetstream=false to watch the subject", stream)
		}
		config.DeliverPolicy, config.InactiveThreshold = jetstream.DeliverNewPolicy, recorderLife
	}
	c.consumer, err = c.stream.Consumer(c, name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		c.consumer, err = c.stream.CreateConsumer(c, config)
		c.madeConsumer = true
	}
	if err == nil {
		err = checkConsumer(c.consumer.CachedInfo().Config, r.subject)
	}
	if err != nil {
		return fmt.Errorf("the consumer %s of the stream %s: %w", name, stream, err)
	}
	return nil
}

// checkHistory reports it if the route had a consumer before the one that it has just made.
func (c *reader) checkHistory(ctx context.Context, info *jetstream.ConsumerInfo) {
	r := c.r
	had := r.hadConsumer.Swap(true)
	if r.remember != nil {
		name := fmt.Sprintf("nats consumer %s %s %s", r.Capabilities().Address.Server, info.Stream, info.Name)
		// Of instances that start together, only the first to know this consumer asks about the name.
		if !r.remember(ctx, fmt.Sprint(name, " ", info.Created.UnixNano())) {
			had = r.remember(ctx, name) || had
		}
	}
	if had && c.madeConsumer {
		r.gaps.Add(1)
		c.Log.Error("the consumer was gone; what its stream still has comes again, and any other unread message is lost",
			"stream", info.Stream, "consumer", info.Name)
	}
}

// checkConsumer refuses one that would lose messages. It changes none, since it may be another's.
func checkConsumer(config jetstream.ConsumerConfig, subject string) error {
	filters := config.FilterSubjects
	if config.FilterSubject != "" {
		filters = []string{config.FilterSubject}
	} else if len(filters) == 0 {
		filters = []string{">"}
	}
	switch {
	case !slices.Equal(filters, []string{subject}):
		return fmt.Errorf("it reads %q, and not %q; change or delete it, or name another with consumer=NAME", filters, subject)
	case config.AckPolicy != jetstream.AckExplicitPolicy:
		return errors.New("its ack policy must be explicit")
	case config.MaxDeliver > 0 || len(config.BackOff) > 0:
		return errors.New("it must have no max_deliver, by which it would give up on a message, and no backoff")
	case config.HeadersOnly:
		return errors.New("it delivers no payloads")
	}
	return nil
}
