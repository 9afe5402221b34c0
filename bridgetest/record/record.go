// Package record writes what arrives at the far end of a bridge to a dump.
package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Recording writes all that a source gives to a dump. With no quiet period, it
// goes on until its context ends.
type Recording struct {
	ends.Patience
	From transport.Receiver
	Out  io.Writer
	// Expect is a dump of what was sent, which need not exist yet. Recording ends once
	// all that it owes has arrived and the quiet period has passed, or after the timeout.
	Expect string
	// Promise says how the bridge wraps messages, and which of Expect it passes on.
	Promise    testcontent.Options
	Subscribed func() error
}

// Recorded is what came of a [Recording].
type Recorded struct {
	Messages int
	Missing  int    // of those expected
	Trouble  string // why the dump may lack messages that were published, if it may
}

// recording is the state of one run.
type recording struct {
	clock   clock.Clock
	matcher *testcontent.Matcher
	mu      wait.Guard
	Recorded
	last time.Time // of an arrival
	seen map[string]bool
}

// Run records. That ctx ends is no error.
func (r Recording) Run(ctx context.Context) (Recorded, error) {
	matcher, err := r.Promise.Matcher()
	if err != nil {
		return Recorded{}, err
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	state := &recording{clock: r.Clock, matcher: matcher, seen: map[string]bool{}}
	rec := &Recorder{
		Patience: r.Patience, From: r.From, Out: r.Out, Fail: fail,
		Sort: func(e transport.Envelope) ([]string, bool, error) {
			return matcher.TIDs(e, func(tid string) bool { return tid != "" }), true, nil
		},
		Wrote: func(messages int, tids []string) { state.arrive(messages, tids, r.Expect != "") },
	}
	if err := rec.Open(running); err != nil {
		return Recorded{}, err
	}
	err = r.Subscribed()
	if err == nil {
		err = r.awaitEnd(running, state)
	}
	closing := rec.Close()
	err = cmp.Or(unlessCancelled(err), unlessCancelled(context.Cause(running)), closing)
	state.Trouble = rec.Trouble().Cause
	return state.Recorded, err
}

func unlessCancelled(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// arrive notes messages. Those with no TID cannot be what is expected, so they do
// not keep a recording of a busy topic from ending.
func (s *recording) arrive(messages int, tids []string, expecting bool) {
	s.mu.Change(func() {
		now := s.clock.Now()
		s.Messages += messages
		if !expecting {
			s.last = now
			return
		}
		for _, tid := range tids {
			if tid != "" {
				s.last, s.seen[tid] = now, true
			}
		}
	})
}

func (r Recording) awaitEnd(ctx context.Context, s *recording) error {
	var (
		expected os.FileInfo
		since    time.Time // when that was first seen
	)
	for looked := r.Clock.Now(); ; looked = r.Clock.Now() {
		var last time.Time
		err := s.mu.Await(ctx, r.Clock, func() (bool, time.Time) {
			last = s.last
			if r.Quiet == 0 {
				return false, time.Time{}
			}
			return false, wait.Latest(last, looked).Add(r.Quiet)
		})
		if !errors.Is(err, wait.ErrLate) {
			return err
		}
		if r.Expect == "" {
			return nil
		}
		info, err := os.Stat(r.Expect)
		switch {
		case errors.Is(err, os.ErrNotExist):
			continue
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return errors.New(r.Expect + " is read more than once, so it must be a regular file")
		}
		if expected == nil || info.Size() != expected.Size() || !info.ModTime().Equal(expected.ModTime()) {
			expected, since = info, r.Clock.Now()
		}
		owed, err := s.countMissing(r.Expect)
		if late := r.Clock.Now().Sub(wait.Latest(last, since)) >= r.Timeout; late || err == nil && owed > 0 && s.Missing == 0 {
			return err
		}
	}
}

// countMissing sets Missing, and returns how many messages a dump owes.
func (s *recording) countMissing(path string) (owed int, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	missing := 0
	for r, err := range dump.Records(path, f, dump.Options{}) {
		if err != nil {
			return 0, err
		}
		sent := r.Envelope()
		tid, ok := testcontent.ExtractTID(sent)
		if !ok || r.Status != dump.Acked {
			continue
		}
		owes, err := s.matcher.Owes(sent)
		if err != nil {
			return 0, fmt.Errorf("%s:%d: %w", path, r.Line, err)
		}
		if owes {
			s.mu.Lock()
			owed++
			if !s.seen[tid] {
				missing++
			}
			s.mu.Unlock()
		}
	}
	s.mu.Change(func() { s.Missing = missing })
	if owed == 0 {
		return 0, errors.New(path + " has no tagged message that was acknowledged and is to arrive")
	}
	return owed, nil
}
