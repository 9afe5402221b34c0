package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// A model is a message of the traffic, which probes are copies of.
type model struct {
	transport.Envelope
	path // one on which it is owed
}

// A path leads from a source to a branch.
type path struct {
	source int
	branch *branch
}

// mostSearched is how far into the traffic a message that is owed is looked for.
const mostSearched = 100_000

// chooseProbes returns the first message that is owed on each path. It fails if a
// branch is owed none, or if the checks cannot be applied to the traffic.
func (t *running) chooseProbes(ctx context.Context) ([]model, error) {
	c := &probeChoice{test: t}
	for source := range t.To {
		for _, b := range t.branches {
			c.open = append(c.open, path{source, b})
		}
	}
	// The first message is an ordinary one, so every source tries that.
	firsts := testcontent.NewTagger()
	for range t.To {
		e, err := t.First(firsts)
		if err != nil {
			return nil, err
		}
		if err := c.consider(e, 1); err != nil {
			return nil, err
		}
	}
	searched := min(t.Count, mostSearched)
	if err := c.search(ctx, searched); err != nil {
		return nil, err
	}
	for _, p := range c.open {
		p.branch.probes.excuse(p.source)
		if p.branch.probes.silentSource() < 0 {
			return nil, p.branch.named(fmt.Errorf("no probe can be owed: --expect-if %s holds for none of the first %s; --from sends messages of your own",
				p.branch.Checks.ExpectIf, display.Count(searched, "message")))
		}
	}
	return c.models, nil
}

type probeChoice struct {
	test   *running
	open   []path // those that have no model yet
	models []model
}

// search considers up to so many of the traffic's messages.
func (c *probeChoice) search(ctx context.Context, most int) error {
	if len(c.open) == 0 {
		return nil
	}
	n := 0
	for e, err := range c.test.Messages(testcontent.NewTagger()) {
		n++
		if err == nil {
			err = c.consider(e, n)
		}
		if err != nil || len(c.open) == 0 || n >= most {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// consider makes the nth message a model if it is owed on a path that has none.
func (c *probeChoice) consider(e transport.Envelope, n int) error {
	m := model{e, path{source: traffic.SourceOf(e.ID, len(c.test.To))}}
	for _, b := range c.test.branches {
		i := slices.Index(c.open, path{m.source, b})
		if i < 0 {
			continue
		}
		owed, err := b.matcher.Owes(e)
		if err != nil {
			return b.named(fmt.Errorf("on message %d of the traffic, %w", n, err))
		}
		if owed {
			c.open, m.branch = slices.Delete(c.open, i, i+1), b
		}
	}
	if m.branch != nil {
		c.models = append(c.models, m)
	}
	return nil
}

// mostRetags is how many TIDs are tried on a probe for a condition that reads them.
const mostRetags = 1000

// probeLike returns a model with a new TID, which makes it its source's turn.
func (t *running) probeLike(m model) transport.Envelope {
	for tries := 0; ; tries++ {
		e := t.prober.Tag(m.Envelope)
		e.ID = e.Headers[testcontent.TIDHeader]
		if traffic.SourceOf(e.ID, len(t.To)) == m.source && (m.branch.owes(e) || tries >= mostRetags) {
			return e
		}
	}
}

func (b *branch) owes(e transport.Envelope) bool {
	owed, _ := b.matcher.Owes(e) // the options were applied to the model
	return owed
}

// named starts an error with the branch's name, if there are several.
func (b *branch) named(err error) error {
	if len(b.test.branches) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", b.Name, err)
}
