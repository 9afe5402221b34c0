package trial

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// probes are messages like the run's first, under another run's name.
type probes struct {
	*testcontent.Tagger
	live wait.Latch // one has arrived

	mu       sync.Mutex
	accepted []string
	arrived  map[string]bool
}

func newProbes() *probes {
	return &probes{Tagger: testcontent.NewTagger(), arrived: map[string]bool{}}
}

func (p *probes) accept(tid string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accepted = append(p.accepted, tid)
}

func (p *probes) arrive(tid string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arrived[tid] = true
	p.live.Set(true)
}

func (p *probes) count() (accepted, lost int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, tid := range p.accepted {
		if !p.arrived[tid] {
			lost++
		}
	}
	return len(p.accepted), lost
}

var betweenProbes = wait.Backoff{Min: 50 * time.Millisecond, Max: 500 * time.Millisecond}

// probe sends probes until one arrives.
func (t *running) probe(ctx context.Context) error {
	probing, cancel := t.Clock.WithTimeout(ctx, t.Timeout)
	defer cancel()
	var refusal error
	for attempts := 1; probing.Err() == nil && !transport.IsPermanent(refusal); attempts++ {
		e, err := t.First(t.probes.Tagger)
		if err != nil {
			return err
		}
		if err := transport.Send(probing, t.To, e); err == nil {
			t.probes.accept(e.ID)
		} else if refusal == nil || probing.Err() == nil {
			refusal = err
		}
		_ = wait.ChangeOr(probing, t.Clock, t.probes.live.Done(), betweenProbes.Delay(attempts)) // the loop's condition sees why it ended
		if wait.Closed(t.probes.live.Done()) {
			t.recorder.ForgetTrouble()
			return nil
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the path is not live: %w", t.whyNotLive(refusal))
}

func (t *running) whyNotLive(refusal error) error {
	accepted, _ := t.probes.count()
	others := t.tally.counts().Records + t.others.count()
	switch trouble := t.recorder.Trouble(); {
	case accepted == 0:
		return fmt.Errorf("the probe could not be sent: %w", refusal)
	case trouble.Cause != "":
		return fmt.Errorf("no probe arrived within %s, and %s", t.Timeout, trouble.Cause)
	case others > 0:
		return fmt.Errorf("no probe arrived within %s, though %d other messages did; does the bridge drop both the header %s and the field %s?",
			t.Timeout, others, testcontent.TIDHeader, testcontent.TIDField)
	}
	return fmt.Errorf("%d probes were accepted, and none arrived within %s; is the bridge running, and does it connect these two URLs?", accepted, t.Timeout)
}
