package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A member is a receiver's connection to its group. The library sends heartbeats by
// itself, so a route may be blocked for any time without losing its partitions.
type member struct {
	reader
	joined  wait.Latch
	settled wait.Signal
	// serving ends when the member stops reading. No acknowledgement is waited for after that.
	serving context.Context
	stop    context.CancelCauseFunc

	committing sync.Mutex // taken before mu, and to end a claim
	mu         sync.Mutex
	claims     map[int32]*claim
}

const (
	// commitPause spaces commits out. A crash repeats about so much.
	commitPause = 100 * time.Millisecond
	// handOver is how long a rebalance waits for the messages in flight.
	handOver = 5 * time.Second
)

func (r *Receiver) join(sc *session.Conn, intake transport.Intake) (_ session.Serve, err error) {
	m := &member{claims: map[int32]*claim{}}
	m.serving, m.stop = context.WithCancelCause(sc)
	m.reader, err = r.newReader(sc, intake,
		kgo.ConsumerGroup(r.group), kgo.SessionTimeout(r.sessionTimeout), kgo.HeartbeatInterval(r.sessionTimeout/10),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(m.assigned), kgo.AdjustFetchOffsetsFn(m.claim),
		kgo.OnPartitionsRevoked(m.revoked), kgo.OnPartitionsLost(m.lost), kgo.WithHooks(groupErrors(m.failed)),
	)
	if err != nil {
		return nil, err
	}
	m.client.AddConsumeTopics(m.topic)
	select {
	case <-m.joined.Done():
		return m.run, nil
	case <-m.serving.Done():
		return nil, context.Cause(m.serving)
	}
}

// groupErrors implements [kgo.HookGroupManageError].
type groupErrors func(error)

func (f groupErrors) OnGroupManageError(err error) { f(err) }

func (m *member) failed(err error) { m.stop(fmt.Errorf("the group %s: %w", m.r.group, err)) }

func (m *member) run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { m.stop(nil) })()
	err := m.serve(m.serving, m.read, m.keepCommitting)
	m.stop(err)
	m.commitLast(m.Conn)
	_ = m.client.LeaveGroupContext(m.Conn) // if it fails, the session times out
	return err
}

func (m *member) read(ctx context.Context) error {
	for {
		// Until AllowRebalance, these are the claims under which the records were fetched.
		fetched, err := m.poll(ctx)
		held := m.held()
		m.client.AllowRebalance()
		if err != nil {
			return err
		}
		claims := make([]*claim, len(fetched))
		for i, p := range fetched {
			if claims[i] = held[p.Partition]; claims[i] == nil {
				return fmt.Errorf("records came from partition %d, which the group has not assigned", p.Partition)
			}
			m.checkStart(p.Partition, claims[i].next.Load(), startOf(p))
		}
		for i, record := range inTurns(fetched) {
			if err := m.deliver(ctx, claims[i], record); err != nil {
				return err
			}
		}
	}
}

func (m *member) deliver(ctx context.Context, c *claim, record *kgo.Record) error {
	ack := c.pass(record.Offset + 1)
	if ack == nil {
		return nil // its next owner reads it
	}
	if record.Attrs.IsControl() {
		ack()
		return nil
	}
	return m.intake.Deliver(ctx, transport.Delivery{Envelope: envelopeOf(record), Ack: ack})
}

func (m *member) held() map[int32]*claim {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.claims)
}

func (m *member) assigned(context.Context, *kgo.Client, map[string][]int32) { m.joined.Set(true) }

// claim takes up new partitions at the group's offsets, before they are read.
func (m *member) claim(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	starts, _ := m.offsets(ctx, logStart) // without them, a gap shows at the first record
	m.mu.Lock()
	defer m.mu.Unlock()
	for partition, offset := range offsets[m.topic] {
		committed := max(offset.EpochOffset().Offset, unknown)
		c := newClaim(committed, &m.settled)
		m.claims[partition] = c
		// Even a new group commits its start, so that it notices what is removed from then on.
		if start, ok := starts[partition]; ok && start > committed {
			m.checkStart(partition, committed, start)
			c.pass(start)()
		}
	}
	return offsets, nil
}

// revoked lets the messages in flight finish, so that the next owner repeats none.
func (m *member) revoked(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
	var ending []*claim
	for partition, c := range m.held() {
		if slices.Contains(partitions[m.topic], partition) {
			c.end()
			ending = append(ending, c)
		}
	}
	if ending == nil {
		return
	}
	if m.serving.Err() == nil {
		waiting, cancel := m.Clock.WithTimeout(m.serving, handOver)
		defer cancel()
		_ = m.settled.Until(waiting, func() bool { // what is not settled by then is delivered twice
			return !slices.ContainsFunc(ending, func(c *claim) bool { return !c.isSettled() })
		})
	}
	m.commitLast(ctx)
	m.lost(ctx, client, partitions)
}

func (m *member) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	m.committing.Lock()
	defer m.committing.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, partition := range partitions[m.r.topic] {
		if c := m.claims[partition]; c != nil {
			c.end()
			delete(m.claims, partition)
		}
	}
}

func (m *member) keepCommitting(ctx context.Context) error {
	var logged string
	for {
		settled := m.settled.Next()
		err := m.commit(m.Conn) // to cancel a commit would close the socket that the last one needs
		switch {
		case err == nil:
			logged = ""
			select {
			case <-settled:
			case <-ctx.Done():
			}
		case err.Error() != logged && ctx.Err() == nil && !isRebalance(err):
			logged = err.Error()
			m.Log.Warn("cannot commit; trying again", "group", m.r.group, "error", err)
		}
		if clock.Wait(ctx, m.Clock, commitPause) != nil {
			return context.Cause(ctx)
		}
	}
}

func isRebalance(err error) bool {
	return errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration)
}

// commitLast is for when no other commit will follow, so it outlasts a rebalance.
func (m *member) commitLast(ctx context.Context) {
	var err error
	for attempt := range retries.Attempts(ctx, m.Clock) {
		if err = m.commit(ctx); !isRebalance(err) || attempt.Number == 8 {
			break
		}
	}
	if err != nil {
		m.Log.Warn("cannot commit, so some messages will be delivered again", "group", m.r.group, "error", err)
	}
}

// commit tells the group of the offsets below which everything is acknowledged.
func (m *member) commit(ctx context.Context) (err error) {
	m.committing.Lock()
	defer m.committing.Unlock()
	claims, offsets := m.held(), map[int32]kgo.EpochOffset{}
	for partition, c := range claims {
		if safe := c.safe.Load(); safe != c.committed {
			offsets[partition] = kgo.EpochOffset{Epoch: -1, Offset: safe}
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	m.client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{m.topic: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, failure error) {
			err = cmp.Or(failure, refusalIn(response))
		})
	if err != nil {
		return err
	}
	for partition, at := range offsets {
		claims[partition].committed = at.Offset
	}
	return nil
}

func refusalIn(response *kmsg.OffsetCommitResponse) error {
	if response == nil {
		return nil
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode != 0 {
				return kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return nil
}
