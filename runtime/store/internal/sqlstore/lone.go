package sqlstore

import (
	"context"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// A LoneAppender is a [Dialect] that can store one message in one round trip, where a
// transaction takes four or five.
type LoneAppender interface {
	// AppendLone adds the row durably, and announces the topic. It does nothing unless the
	// fences hold, and the queue ends at Last, has room, and holds no row of the key's series.
	AppendLone(ctx context.Context, l Lone) (added bool, err error)
}

// A Lone is one row for one queue.
type Lone struct {
	Row
	Fence, Follower store.Fence // both optional
	Queue           store.Queue
	MaxDepth        int64
	// Last is where the queue is expected to end. So no append can have added a key
	// unseen, and a statement that arrives after its retry does nothing.
	Last  int64
	Topic string
}

// maxLone bounds the bytes that are sent twice if a lone append does nothing.
const maxLone = 16 << 10

// A follower waits for the row after a position.
type follower struct {
	fence store.Fence
	after int64
	row   chan store.Row
}

// Follow implements [store.Follower].
func (s *Store) Follow(f store.Fence, name store.Queue, after int64) <-chan store.Row {
	if last, _ := s.ends.Load(name); last != after {
		return nil
	}
	row := make(chan store.Row, 1)
	s.followers.Store(name, follower{f, after, row})
	return row
}

// appendLone tries the short way for an append that suits it.
func (s *Store) appendLone(ctx context.Context, d Dialect, a store.Appending) (added bool, err error) {
	name := store.Queue{Route: a.Route, Target: a.Targets[0]}
	last, known := s.ends.LoadAndDelete(name)
	appender, ok := d.(LoneAppender)
	if !ok || !known || len(a.Targets) != 1 || len(a.Entries) != 1 || len(a.Entries[0].Envelope.Payload) > maxLone {
		return false, nil
	}
	l := Lone{Fence: a.Fence, Queue: name, MaxDepth: a.MaxDepth, Last: last.(int64), Topic: topic(store.Appended, a.Route)}
	l.Message = store.Encode(a.Entries[0].Envelope)
	if key := a.Entries[0].Key; key != (store.Key{}) {
		l.Key = key[:]
	}
	waiting, _ := s.followers.LoadAndDelete(name)
	f, _ := waiting.(follower)
	isFollowed := f.after == l.Last && f.fence != (store.Fence{})
	if isFollowed {
		l.Follower = f.fence
	}
	added, err = appender.AppendLone(ctx, l)
	if !added {
		return false, err
	}
	s.ends.Store(name, l.Last+1)
	if isFollowed {
		row := store.Row{Position: l.Last + 1}
		row.Envelope, row.Err = store.Decode(l.Message)
		f.row <- row
	}
	s.topics.Notify(l.Topic)
	return true, nil
}
