package nats

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
)

// streamInfo asks anew. It shares no handle, since those of the library keep the last answer without a lock.
func (c *reader) streamInfo(ctx context.Context) (*jetstream.StreamInfo, error) {
	stream, err := c.js.Stream(ctx, c.stream.CachedInfo().Config.Name)
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// lookForGap notes messages that the stream has removed before the consumer read them.
// It must come before a request, at which the server skips them without a word.
func (c *reader) lookForGap(ctx context.Context) error {
	stream, err := c.streamInfo(ctx)
	if err != nil {
		return err
	}
	first := stream.State.FirstSeq
	var passed uint64
	c.mu.Do(func() { passed = c.passed })
	if first <= passed+1 {
		return nil
	}
	// Other instances move the consumer on, and so do messages with other subjects.
	consumer, err := c.consumer.Info(ctx)
	if err != nil {
		return err
	}
	passed = max(passed, consumer.Delivered.Stream)
	c.mu.Do(func() { c.passed = max(c.passed, passed, first-1) })

	config := stream.Config
	if first <= passed+1 || !readsAll(c.r.subject, config) && config.Retention != jetstream.LimitsPolicy { // where other readers remove theirs
		return nil
	}
	c.reportGap(config.Name, first-passed-1)
	return nil
}

// readsAll reports whether a filter takes every message that a stream can have.
func readsAll(filter string, config jetstream.StreamConfig) bool {
	if filter == ">" {
		return true
	}
	hasOnlyOwn := len(config.Subjects) > 0 && len(config.Sources) == 0 && config.SubjectTransform == nil
	return hasOnlyOwn && !slices.ContainsFunc(config.Subjects, func(s string) bool { return !covers(filter, s) })
}

func (c *reader) reportGap(stream string, removed uint64) {
	c.r.gaps.Add(1)
	c.Log.Error("the stream removed messages before they were read; any with this subject are lost",
		"stream", stream, "subject", c.r.subject, "removed", removed)
}

// A skip is the sequences that the consumer has gone past between two deliveries.
type skip struct{ lowest, count uint64 }

// noteSkip reports whether a message shows the first skip since the last look. It is called with the lock held.
func (c *reader) noteSkip(meta *nats.MsgMetadata) bool {
	previous := c.fresh
	c.fresh = 0
	if meta.NumDelivered > 1 {
		return false
	}
	c.fresh = meta.Sequence.Consumer
	follows := previous > 0 && c.fresh == previous+1            // so no other instance had any in between
	isRecent := c.passed >= c.stream.CachedInfo().State.LastSeq // older holes may be from before the consumer
	if !follows || !isRecent || meta.Sequence.Stream <= c.passed+1 {
		return false
	}
	isFirst := c.skipped.count == 0
	if isFirst {
		c.skipped.lowest = c.passed + 1
	}
	c.skipped.count += meta.Sequence.Stream - c.passed - 1
	return isFirst
}

// watchSkips notes messages that the stream has removed while a request was open, or from its middle.
func (c *reader) watchSkips(ctx context.Context) error {
	var skipped skip
	take := func() bool {
		skipped, c.skipped = c.skipped, skip{}
		return skipped.count > 0
	}
	for ctx.Err() == nil && c.mu.Until(ctx, take) == nil {
		stream, err := c.streamInfo(ctx)
		if err != nil {
			return err
		}
		if c.r.wasRemoved(skipped, stream) {
			c.reportGap(stream.Config.Name, skipped.count)
		}
		_ = clock.Wait(ctx, c.Clock, c.r.ackWait/10) // the loop's condition sees why it ended
	}
	return nil
}

// wasRemoved tells a skip of messages that are gone from one of messages with other subjects.
// Where that cannot be told, a recorder has a doubt, and a route raises no alarm.
func (r *Receiver) wasRemoved(skipped skip, stream *jetstream.StreamInfo) bool {
	config := stream.Config
	if config.Retention != jetstream.LimitsPolicy || config.Mirror != nil { // these have holes of their own
		return false
	}
	return readsAll(r.subject, config) || skipped.lowest < stream.State.FirstSeq || r.ephemeral && config.MaxMsgsPerSubject > 0
}

// watchPressure looks at the stream's limits ten times in each ack_wait, while messages are held.
func (c *reader) watchPressure(ctx context.Context) error {
	for clock.Wait(ctx, c.Clock, c.r.ackWait/10) == nil {
		var oldest uint64
		var stored time.Time
		c.mu.Do(func() {
			for sequence, h := range c.held {
				if oldest == 0 || sequence < oldest {
					oldest, stored = sequence, h.stored
				}
			}
		})
		pressure := transport.NoPressure
		if oldest > 0 {
			stream, err := c.streamInfo(ctx)
			if err != nil {
				return err
			}
			pressure = pressureOn(stream, oldest, c.Clock.Now().Sub(stored))
		}
		c.r.pressure.Store(int64(pressure))
	}
	return nil
}

// pressureOn says how near a stream is to discarding the message that has a sequence and an age.
func pressureOn(stream *jetstream.StreamInfo, sequence uint64, age time.Duration) transport.Pressure {
	config, state := stream.Config, stream.State
	var used float64 // the largest share of a limit
	note := func(amount float64, limit int64) {
		if limit > 0 {
			used = max(used, amount/float64(limit))
		}
	}
	note(float64(age), int64(config.MaxAge))
	if config.Discard == jetstream.DiscardOld && state.Msgs > 0 && state.LastSeq >= sequence {
		behind := float64(min(state.LastSeq-sequence+1, state.Msgs))
		note(behind, config.MaxMsgs)
		note(behind*float64(state.Bytes)/float64(state.Msgs), config.MaxBytes)
	}
	switch {
	case used >= 0.5:
		return transport.WillDiscard
	case used >= 0.25:
		return transport.MayDiscard
	}
	return transport.NoPressure
}
