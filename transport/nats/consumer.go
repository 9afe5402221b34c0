package nats

import (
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
	}
	if err == nil {
		err = checkConsumer(c.consumer.CachedInfo().Config, r.subject)
	}
	if err != nil {
		return fmt.Errorf("the consumer %s of the stream %s: %w", name, stream, err)
	}
	return nil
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
