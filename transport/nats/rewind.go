package nats

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
)

// resetLevel is the API level, of NATS 2.14, from which a consumer can be reset.
const resetLevel = 4

// rewind makes what an earlier connection left unacknowledged come before any newer message.
func (p *puller) rewind(ctx context.Context) error {
	info := p.consumer.CachedInfo()
	if info.NumWaiting > 0 {
		// The request may be of a dead connection, which would swallow messages until it expires.
		if err := clock.Wait(ctx, p.Clock, p.request.Expires); err != nil {
			return err
		}
		var err error
		if info, err = p.consumer.Info(ctx); err != nil {
			return err
		}
	}
	if info.NumAckPending == 0 {
		return nil
	}
	if level, _ := strconv.Atoi(info.Config.Metadata["_nats.level"]); level >= resetLevel {
		_, err := p.stream.ResetConsumer(ctx, info.Name)
		return err
	}
	p.Log.Info("waiting for unacknowledged messages to fall due, to keep the order", "messages", info.NumAckPending, "ack_wait", info.Config.AckWait)
	p.state.Do(func() { p.overdue.expect(info.NumAckPending, info.Delivered.Stream) })
	return clock.Wait(ctx, p.Clock, info.Config.AckWait+time.Second)
}

// A sorter puts overdue messages in order. A server sends them before any other, but in
// the order in which they fell due. Its zero value passes everything on at once.
type sorter struct {
	count    int
	last     uint64
	gathered map[uint64]transport.Delivery
}

// expect has it gather up to count messages, with sequences up to last.
func (s *sorter) expect(count int, last uint64) {
	*s = sorter{count, last, map[uint64]transport.Delivery{}}
}

func (s *sorter) add(sequence uint64, d transport.Delivery, pass func(transport.Delivery)) {
	if s.gathered == nil {
		pass(d)
		return
	}
	s.gathered[sequence] = d
	if sequence > s.last || len(s.gathered) >= s.count {
		s.flush(pass)
	}
}

// flush is for when no more are overdue.
func (s *sorter) flush(pass func(transport.Delivery)) {
	for _, sequence := range slices.Sorted(maps.Keys(s.gathered)) {
		pass(s.gathered[sequence])
	}
	s.gathered = nil
}
