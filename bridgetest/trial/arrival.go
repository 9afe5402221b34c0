package trial

import (
	"errors"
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

// sort decides where an arrival is recorded: in the received dump, where the
// checks see it, or among the ignored ones.
func (b *branch) sort(e transport.Envelope) (tid string, received bool, err error) {
	t := b.test
	tid, _ = testcontent.ExtractTID(e)
	if !t.isOurs(tid) {
		// The bridge may have spoilt the header and left the payload alone.
		if inner, _ := testcontent.ExtractTID(transport.Envelope{Payload: e.Payload}); t.isOurs(inner) {
			tid = inner
		}
	}
	switch {
	case strings.HasPrefix(tid, t.tagger.Run()):
		return tid, true, nil
	case t.prober.Owns(tid):
		b.probes.arrive(tid)
		t.tally.mu.Changed.Notify()
		return tid, false, b.others.write(e, t.Clock.Now(), 0)
	case tid == "" && ends.Consumes(b.From):
		return tid, false, ErrForeign
	case testcontent.IsGenerated(tid), tid != "" && b.Checks.IgnoreUntagged:
		return tid, false, b.others.write(e, t.Clock.Now(), 1)
	}
	return tid, true, nil
}

func (t *running) isOurs(tid string) bool { return t.tagger.Owns(tid) || t.prober.Owns(tid) }

// wrote tells the tally of the records in the received dump.
func (b *branch) wrote(tids []string) {
	t := b.test
	numbers := make([]int, len(tids))
	prefix := t.tagger.Run() + "-"
	for i, tid := range tids {
		if number, ok := strings.CutPrefix(tid, prefix); ok {
			numbers[i], _ = strconv.Atoi(number) // 0 is no message's
		}
	}
	t.tally.arrive(b.arrivals, numbers)
}

// others writes the dump of what no check looks at: probes, and other runs' messages.
type others struct {
	mu      sync.Mutex
	out     io.Writer
	foreign int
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
