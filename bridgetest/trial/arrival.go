package trial

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// ErrForeign ends a test that would consume what is not its own.
var ErrForeign = errors.New("the queue holds a message that is not test traffic, or the bridge removed a TID; it was released. Receive from a queue of its own")

// sort decides where an arrival is recorded: in the received dump, where the checks
// see it, or among the ignored ones. It returns the TIDs of the run's messages in it.
func (b *branch) sort(e transport.Envelope) (tids []string, received bool, err error) {
	t := b.test
	var (
		aside             []string
		probes, foreign   int
		untagged, strange bool
	)
	for _, tid := range b.matcher.TIDs(e, t.isOurs) {
		switch {
		case strings.HasPrefix(tid, t.tagger.Run()):
			tids = append(tids, tid)
		case t.prober.Owns(tid):
			if !hasTIDHeader(e) {
				b.probeLostHeader.Store(true)
			}
			b.probes.arrive(tid)
			t.tally.mu.Changed.Notify()
			aside = append(aside, tid)
			probes++
		case tid == "":
			untagged = true
		case testcontent.IsGenerated(tid), b.Checks.IgnoreUntagged:
			aside = append(aside, tid)
			foreign++
		default:
			strange = true
		}
	}
	if untagged {
		b.others.explain(func() string { return b.matcher.Explain(e) })
	}
	switch {
	case untagged && len(tids)+probes == 0 && ends.Consumes(b.From):
		return nil, false, b.others.withCause(ErrForeign)
	case len(tids) == 0 && !untagged && !strange:
		return nil, false, b.others.write(e, t.Clock.Now(), foreign)
	}
	b.others.setAside(aside, foreign)
	return tids, true, nil
}

func (t *running) isOurs(tid string) bool { return t.tagger.Owns(tid) || t.prober.Owns(tid) }

// wrote tells the tally of the records in the received dump.
func (b *branch) wrote(records int, tids []string) {
	t := b.test
	numbers := make([]int, len(tids))
	prefix := t.tagger.Run() + "-"
	for i, tid := range tids {
		if number, ok := strings.CutPrefix(tid, prefix); ok {
			numbers[i], _ = strconv.Atoi(number) // 0 is no message's
		}
	}
	t.tally.arrive(b.arrivals, records, numbers)
}

// others writes the dump of what no check looks at: probes, and other runs' messages.
type others struct {
	mu      sync.Mutex
	out     io.Writer
	foreign int
	aside   []string // the TIDs of those that came in a record of the received dump

	cause     string // why an arrival had no TID, if that is known
	explained int    // how many were looked into
}

// setAside notes the messages that share a record with some that the checks look at.
func (o *others) setAside(tids []string, foreign int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.aside = append(o.aside, tids...)
	o.foreign += foreign
}

// mostExplained bounds the work that a busy shared topic can cause.
const mostExplained = 20

// explain keeps the first cause that it is given.
func (o *others) explain(cause func() string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cause == "" && o.explained < mostExplained {
		o.cause = cause()
		o.explained++
	}
}

// withCause adds to an error what is known of why an arrival had no TID.
func (o *others) withCause(err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cause == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, o.cause)
}

func (o *others) write(e transport.Envelope, at time.Time, foreign int) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.foreign += foreign
	if _, err := o.out.Write(dump.Append(nil, e, at, dump.Acked)); err != nil {
		return ends.DumpError{Err: err}
	}
	return nil
}

// count returns how many were not probes.
func (o *others) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.foreign
}
