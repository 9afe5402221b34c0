package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// probes are messages like the first that a branch is owed, under another run's name. Each branch keeps its own count.
type probes struct {
	live wait.Latch // one has arrived from each source

	mu       sync.Mutex
	accepted []string
	arrived  map[string]bool
	heard    []bool // of each source, whether one has arrived
}

func newProbes(sources int) *probes {
	return &probes{arrived: map[string]bool{}, heard: make([]bool, sources)}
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
	p.hear(traffic.SourceOf(tid, len(p.heard)))
}

// excuse notes that a source sends nothing that is owed here.
func (p *probes) excuse(source int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hear(source)
}

func (p *probes) hear(source int) {
	p.heard[source] = true
	p.live.Set(!slices.Contains(p.heard, false))
}

// silentSource returns the first source from which no probe has arrived, or -1.
func (p *probes) silentSource() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Index(p.heard, false)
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

// probe sends probes until one from each source has arrived at each branch.
func (t *running) probe(ctx context.Context, models []model) error {
	probing, cancel := t.Clock.WithTimeout(ctx, t.Timeout)
	defer cancel()
	sources := make([]probedSource, len(t.To))
	refusedForGood := func(s probedSource) bool { return transport.IsPermanent(s.refusal) }
	for attempts := 1; probing.Err() == nil && !slices.ContainsFunc(sources, refusedForGood); attempts++ {
		for _, m := range models {
			t.sendProbe(probing, t.probeLike(m), &sources[m.source])
		}
		for _, b := range t.branches {
			if !wait.Closed(b.probes.live.Done()) {
				_ = wait.ChangeOr(probing, t.Clock, b.probes.live.Done(), betweenProbes.Delay(attempts)) // the loop's condition sees why it ended
			}
		}
		if t.silentBranch() == nil {
			for _, b := range t.branches {
				b.recorder.ForgetTrouble()
			}
			return nil
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return t.whyNotLive(sources)
}

// A probedSource is what one source has said to the probes.
type probedSource struct {
	accepted int
	refusal  error
}

func (t *running) sendProbe(ctx context.Context, e transport.Envelope, source *probedSource) {
	if err := transport.Send(ctx, t.To, e); err != nil {
		if source.refusal == nil || ctx.Err() == nil {
			source.refusal = err
		}
		return
	}
	source.accepted++
	for _, b := range t.branches {
		if b.owes(e) {
			b.probes.accept(e.ID)
		}
	}
}

// silentBranch returns the first branch that is not yet live, or nil.
func (t *running) silentBranch() *branch {
	for _, b := range t.branches {
		if !wait.Closed(b.probes.live.Done()) {
			return b
		}
	}
	return nil
}

// whyNotLive names the source and the branch to blame, where there are several.
func (t *running) whyNotLive(sources []probedSource) error {
	b := cmp.Or(t.silentBranch(), t.branches[0]) // a probe may just have come too late
	source := slices.IndexFunc(sources, func(s probedSource) bool { return s.accepted == 0 && s.refusal != nil })
	where := "the path"
	if source < 0 {
		source = max(0, b.probes.silentSource())
	}
	if len(sources) > 1 {
		where += fmt.Sprintf(" from source %d", source+1)
	}
	if len(t.branches) > 1 && sources[source].accepted > 0 {
		where += " to " + b.Name
	}
	return fmt.Errorf("%s is not live: %w", where, b.whyNoProbe(sources[source]))
}

func (b *branch) whyNoProbe(source probedSource) error {
	t := b.test
	others := b.others.count()
	t.tally.mu.Do(func() { others += b.arrivals.records })
	switch trouble := b.recorder.Trouble(); {
	case source.accepted == 0:
		return fmt.Errorf("the probe could not be sent: %w", source.refusal)
	case trouble.Cause != "":
		return fmt.Errorf("no probe arrived within %s, and %s", t.Timeout, trouble.Cause)
	case others > 0:
		return b.others.withCause(fmt.Errorf("no probe arrived within %s, though %d other messages did; does the bridge drop both the header %s and the field %s?",
			t.Timeout, others, testcontent.TIDHeader, testcontent.TIDField))
	case b.matcher.Filters():
		return fmt.Errorf("%d probes were accepted, and none arrived within %s; is the bridge running, and does it pass on messages for which %s?",
			source.accepted, t.Timeout, b.Checks.ExpectIf)
	}
	return fmt.Errorf("%d probes were accepted, and none arrived within %s; is the bridge running, and does it connect these two URLs?", source.accepted, t.Timeout)
}
