package testcontent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// A worker handles a dump a chunk at a time. Workers scan at the same time;
// they commit one at a time, in the order of the chunks.
type worker interface {
	scan(r *dump.Record) error
	commit() error
}

// maxUncommitted bounds what a worker holds, as a chunk of tiny records has very many.
const maxUncommitted = 16384

// maxWorkers is about as many as the one reader can feed.
const maxWorkers = 8

// process gives workers the messages that openers find in a dump.
func (v *verifier) process(ctx context.Context, r *dump.Reader, newOpener func() *opener, newWorker func(*dump.Decoder) worker) error {
	var (
		reading   sync.Mutex
		committed = make(chan struct{}) // closed once every chunk read so far is committed
	)
	close(committed)
	next := func(c *dump.Chunk) (turn, done chan struct{}, err error) {
		reading.Lock()
		defer reading.Unlock()
		if err := r.Next(c); err != nil {
			return nil, nil, err
		}
		turn, committed = committed, make(chan struct{})
		return turn, committed, nil
	}

	g, ctx := errgroup.WithContext(ctx)
	// The spare workers keep the cores busy while others wait for their turn.
	for range min(runtime.GOMAXPROCS(0)+2, maxWorkers) {
		g.Go(func() error {
			var chunk dump.Chunk
			decoder := r.NewDecoder()
			w, opener := newWorker(decoder), newOpener()
			for ctx.Err() == nil {
				turn, done, err := next(&chunk)
				if errors.Is(err, io.EOF) {
					return nil
				}
				if err != nil {
					return err
				}
				var unopened error
				messages := opener.messages(decoder.Records(&chunk), v.place, &unopened)
				if err := work(ctx, w, messages, turn); err != nil || unopened != nil {
					return cmp.Or(err, unopened)
				}
				close(done)
			}
			return ctx.Err()
		})
	}
	return g.Wait()
}

// work scans the records of a chunk, and commits them once turn is closed.
func work(ctx context.Context, w worker, records iter.Seq[*dump.Record], turn <-chan struct{}) error {
	commit := func() error {
		select {
		case <-turn:
			return w.commit()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	scanned := 0
	for record := range records {
		if err := w.scan(record); err != nil {
			return err
		}
		scanned++
		if scanned%maxUncommitted != 0 {
			continue
		}
		if err := commit(); err != nil {
			return err
		}
	}
	return commit()
}
