package flow

import (
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
)

// A Target is a sender, with the name under which the store keeps its messages.
type Target struct {
	Name   string
	Sender transport.Sender
}

// Display returns the target's name as logs and reports show it.
func (t Target) Display() string { return urltext.Display(t.Name) }

// A Record is how a target has answered, in all of a route's flows.
type Record struct {
	mu    sync.Mutex
	tally tally
	// outage lasts from a failure that no message is known to be to blame for,
	// until the target next accepts one.
	outage Trouble
	stuck  map[*sending]Trouble
	// handedOver keeps the evidence against messages that went on to the outbox.
	handedOver map[label]evidence
}

// A tally counts a target's answers. Each message that is sent gets the next number.
type tally struct {
	sent     int64
	accepted int64
	// lastAccepted is the highest number of an accepted message. One that was
	// refused before counts with the number that it had then.
	lastAccepted int64
	// recent has a bit for each of the latest answers, from the lowest up, that is set
	// for an acceptance. Refusals of messages that others have overtaken are left out.
	recent  uint64
	answers int // how many of its bits count
}

func (t *tally) note(n int, accepted bool) {
	t.recent <<= n
	if accepted {
		t.recent |= 1<<n - 1
	}
	t.answers = min(t.answers+n, 64)
}

// Trouble says why a target takes no message, or not one of them. Its zero value says that it does.
type Trouble struct {
	Since time.Time
	Err   error
	// Message is the one that waits for the target, if one does.
	Message *transport.Envelope
}

// Record returns the record of the target with a name.
func (r *Route) Record(target string) *Record {
	record, _ := r.records.LoadOrStore(target, &Record{stuck: map[*sending]Trouble{}})
	return record.(*Record)
}

// Trouble returns the trouble that has lasted longest.
func (r *Record) Trouble() Trouble {
	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest Trouble
	for _, t := range r.stuck {
		if oldest.Err == nil || t.Since.Before(oldest.Since) {
			oldest = t
		}
	}
	if oldest.Err == nil {
		return r.outage
	}
	return oldest
}

// IsDown reports whether the target has failed, and accepted nothing since.
func (r *Record) IsDown() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outage.Err != nil
}

// Accepted counts the messages that the target has accepted.
func (r *Record) Accepted() int64 { return r.now().accepted }

func (r *Record) now() tally { return r.count(func(*tally) {}) }

// count changes the tally, and returns it.
func (r *Record) count(change func(*tally)) tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.tally)
	return r.tally
}

// accept counts n messages, of which the last has a number. Their strikes were no
// fault of theirs, and so count as the target's.
func (r *Record) accept(n int, last int64, strikes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.accepted += int64(n)
	r.tally.lastAccepted = max(r.tally.lastAccepted, last)
	r.tally.note(strikes, false)
	r.tally.note(n, true)
	r.outage = Trouble{}
}

// fail notes that a sending waits. isOutage says that no message is known to be the cause.
func (r *Record) fail(s *sending, t Trouble, isOutage bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if before, ok := r.stuck[s]; ok && before.Message == t.Message {
		t.Since = before.Since
	}
	if r.outage.Err != nil && r.outage.Since.Before(t.Since) {
		t.Since = r.outage.Since
	}
	r.stuck[s] = t
	if isOutage {
		r.outage = Trouble{Since: t.Since, Err: t.Err}
	}
}

// recover notes that a sending waits no longer.
func (r *Record) recover(s *sending) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.stuck, s)
}
