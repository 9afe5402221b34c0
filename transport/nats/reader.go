package nats

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A reader is a receiver's connection to JetStream. It acknowledges each message by
// itself, since an acknowledgement of all before one would cover those of other instances.
type reader struct {
	*conn
	r        *Receiver
	intake   transport.Intake
	stream   jetstream.Stream
	consumer jetstream.Consumer
	queue    queue

	madeConsumer bool

	mu     wait.Guard
	held   map[uint64]*held // by their sequence in the stream
	acked  []*held          // of which the server has yet to be told
	latest *held            // to arrive
	passed uint64           // the sequence up to which the consumer is known to have read
	// fresh is the consumer's sequence of the latest message, or 0 if that had been delivered before.
	fresh   uint64
	skipped skip // and not yet looked into
}

// A held message has arrived, and is not acknowledged.
type held struct {
	reply  string
	stored time.Time
}

// What a reader can tell the server about a message.
const (
	signDone       = ""
	signInProgress = "+WPI"
	signGivenBack  = "-NAK"
)

func (c *reader) serve(ctx context.Context) error {
	info := c.consumer.CachedInfo()
	pulls := newPuller(c, info)
	sub, err := c.subscribe(pulls.inbox+".*", pulls.receive)
	if err != nil {
		return c.why(err)
	}
	c.Up(c.r.subject)

	ctx, cancel := c.Bind(ctx)
	defer cancel()
	var workers sync.WaitGroup
	if !c.r.ephemeral {
		workers.Go(func() { c.checkHistory(ctx, info) })
	}
	for _, work := range []func(context.Context) error{
		pulls.run, c.acknowledge, c.watchPressure, c.watchSkips,
		func(ctx context.Context) error { return c.keepInProgress(ctx, info.Config.AckWait) },
	} {
		workers.Go(func() {
			if err := work(ctx); ctx.Err() == nil {
				c.Drop(err)
			}
		})
	}
	c.queue.forward(ctx, c.intake)
	<-ctx.Done()
	workers.Wait()
	if c.Err() == nil {
		if err := c.leave(sub, info); err != nil {
			c.Log.Warn("cannot settle every message; the rest will come again", "error", c.why(err))
		}
	}
	return context.Cause(c)
}

// hold returns a message's delivery, unless it is a copy of one that is held.
func (c *reader) hold(m *nats.Msg, meta *nats.MsgMetadata) (d transport.Delivery, isNew bool) {
	sequence, h := meta.Sequence.Stream, &held{m.Reply, meta.Timestamp}
	c.mu.Lock()
	_, isCopy := c.held[sequence]
	if !isCopy {
		c.held[sequence] = h
	}
	skips := c.noteSkip(meta)
	c.latest, c.passed = h, max(c.passed, sequence)
	c.mu.Unlock()
	if skips {
		c.mu.Changed.Notify()
	}
	if isCopy {
		return d, false
	}
	// The time tells it from the message with that sequence in an earlier stream of the name.
	d = deliveryOf(m, meta.Stream+"-"+strconv.FormatUint(sequence, 10)+"-"+strconv.FormatInt(meta.Timestamp.UnixNano(), 36))
	d.Ack = func() {
		c.mu.Change(func() {
			delete(c.held, sequence)
			c.acked = append(c.acked, h)
		})
	}
	return d, true
}

func (c *reader) tell(messages []*held, sign string) error {
	for _, h := range messages {
		if err := c.client.Publish(h.reply, []byte(sign)); err != nil {
			return err
		}
	}
	return nil
}

// acknowledge passes acknowledgements on until ctx ends.
func (c *reader) acknowledge(ctx context.Context) error {
	var batch []*held
	take := func() bool {
		batch, c.acked = c.acked, batch[:0]
		return len(batch) > 0
	}
	for c.mu.Until(ctx, take) == nil {
		if err := c.tell(batch, signDone); err != nil {
			return err
		}
	}
	return nil
}

// inOrder returns what is held. It is called with the lock held.
func (c *reader) inOrder() (messages []*held) {
	for _, sequence := range slices.Sorted(maps.Keys(c.held)) {
		messages = append(messages, c.held[sequence])
	}
	return messages
}

func (c *reader) keepInProgress(ctx context.Context, ackWait time.Duration) error {
	err := wait.KeepAlive(ctx, c.Clock, c.Clock.Now(), ackWait, func(context.Context) error {
		var messages []*held
		c.mu.Do(func() { messages = c.inOrder() })
		return c.tell(messages, signInProgress)
	})
	return errors.Join(errors.New("cannot keep messages in progress"), err)
}

// leave passes on the last acknowledgements, and gives the other messages back.
func (c *reader) leave(sub *nats.Subscription, info *jetstream.ConsumerInfo) error {
	ctx, cancel := c.Clock.WithTimeout(c, c.r.timeout)
	defer cancel()
	if err := sub.Unsubscribe(); err != nil {
		return err
	}
	if c.r.ephemeral {
		return c.stream.DeleteConsumer(ctx, info.Name)
	}
	var acked, rest []*held
	var latest *held
	c.mu.Do(func() { acked, rest, latest = slices.Clone(c.acked), c.inOrder(), c.latest })
	if err := errors.Join(c.tell(acked, signDone), c.tell(rest, signGivenBack)); err != nil || latest == nil {
		return err
	}
	// The server works through signs in order, but apart from the connection. Its answer
	// to one that changes nothing says that it has dealt with all before.
	_, err := c.client.RequestWithContext(ctx, latest.reply, []byte(signInProgress))
	return err
}
