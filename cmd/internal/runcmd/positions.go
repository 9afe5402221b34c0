package runcmd

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/runtime/store"
)

const forever = 100 * 365 * 24 * time.Hour

// positions keeps a route that has a new name from leaving its backlog behind.
//
// A source has a numbered lease for each name that a position was ever kept
// under, with that name as its holder. It is acquired again and again while the
// route runs, and afterwards is left to say who held it last.
type positions struct {
	store  store.Leases
	clock  clock.Clock
	log    *slog.Logger
	ttl    time.Duration // how long a route that has crashed still seems to run
	inFile bool          // the routes come from a file, and not from flags

	held    []routefile.Position
	release func() // ends a hold
}

func newPositions(cfg runtime.Config, inFile bool) *positions {
	return &positions{
		store: cfg.Store, clock: clock.Real{}, log: cfg.Logger, ttl: cmp.Or(cfg.LeaseTTL, runtime.DefaultLeaseTTL),
		inFile: inFile, release: func() {},
	}
}

// renewal is the time between two signs that a route runs.
func (p *positions) renewal() time.Duration { return p.ttl / 5 }

// inherits reports whether a route may go on with what is kept under its former
// ID. Of the routes that had the same one, only the first to ask may.
func (p *positions) inherits(ctx context.Context, id string) bool {
	former := routefile.FormerID(id)
	if former == "" {
		return true
	}
	l, err := p.store.Acquire(ctx, "heir "+former, store.Holder{ID: id}, forever, false)
	if err != nil {
		p.log.Warn("cannot record the route's position", "route", id, "error", err)
	}
	return err != nil || l.Holder.ID == id
}

// remember is [transport.Options.Remember].
func (p *positions) remember(ctx context.Context, name string) (known bool) {
	name = fmt.Sprintf("known %x", sha256.Sum256([]byte(name)))
	holder := store.Holder{ID: rand.Text()}
	l, err := p.store.Acquire(ctx, name, holder, forever, false)
	if err != nil && ctx.Err() == nil {
		p.log.Warn("cannot record the route's session", "error", err)
	}
	return err == nil && l.Holder != holder
}

// check refuses a file in which a route is new to a source that keeps a backlog
// for a name that no running route has.
func (p *positions) check(ctx context.Context, f *routefile.File) error {
	for _, position := range f.Positions {
		if position.Fresh || slices.ContainsFunc(p.held, sameAs(position)) {
			continue
		}
		leases, err := p.leases(ctx, position)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(leases, heldBy(position.Name)) {
			continue
		}
		for _, l := range slices.Backward(leases) {
			if slices.ContainsFunc(f.Positions, named(l.Holder.ID)) {
				continue
			}
			running, err := p.runsElsewhere(ctx, l)
			if err != nil {
				return err
			}
			if !running {
				return p.refusal(position, l.Holder.ID)
			}
		}
	}
	return nil
}

func (p *positions) refusal(position routefile.Position, old string) error {
	goOn, afresh := "add --id "+old, "add --fresh"
	if p.inFile {
		goOn, afresh = `give the route "position: `+old+`"`, `give it "position: `+position.Route+`"`
	}
	return fmt.Errorf("route %s: %s keeps a backlog under the name %s, which no running route has. To continue from there, %s; to start afresh and leave it, %s",
		position.Route, position.Source.Display, old, goOn, afresh)
}

// runsElsewhere waits until another process renews a lease, or it expires.
func (p *positions) runsElsewhere(ctx context.Context, seen store.Lease) (bool, error) {
	if slices.ContainsFunc(p.held, named(seen.Holder.ID)) {
		return false, nil
	}
	for {
		l, err := p.store.Lease(ctx, seen.Name)
		if err != nil || l.Left == 0 {
			return false, err
		}
		if l.Token != seen.Token {
			return true, nil
		}
		if err := clock.Wait(ctx, p.clock, p.renewal()/30); err != nil {
			return false, err
		}
	}
}

// hold marks the positions of a file as in use, in place of any others, until release.
func (p *positions) hold(f *routefile.File) {
	p.release()
	p.held = f.Positions
	ctx, cancel := context.WithCancel(context.Background())
	failing := p.mark(ctx, f.Positions, p.ttl, false)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for clock.Wait(ctx, p.clock, p.renewal()) == nil {
			failing = p.mark(ctx, f.Positions, p.ttl, failing)
		}
		p.mark(context.WithoutCancel(ctx), f.Positions, 0, failing)
	}()
	p.release = func() {
		cancel()
		<-done
	}
}

// mark makes the positions' leases last for ttl. A store that cannot be written stops no route.
func (p *positions) mark(ctx context.Context, all []routefile.Position, ttl time.Duration, warned bool) (failed bool) {
	for _, position := range all {
		if err := p.acquire(ctx, position, ttl); err != nil {
			if !warned && ctx.Err() == nil {
				p.log.Warn("cannot record the route's position", "route", position.Route, "error", err)
			}
			return true
		}
	}
	return false
}

func (p *positions) acquire(ctx context.Context, position routefile.Position, ttl time.Duration) error {
	ctx, cancel := p.clock.WithTimeout(ctx, p.renewal())
	defer cancel()
	for {
		leases, err := p.leases(ctx, position)
		if err != nil {
			return err
		}
		name := leaseName(position, len(leases))
		if i := slices.IndexFunc(leases, heldBy(position.Name)); i >= 0 {
			name = leases[i].Name
		}
		l, err := p.store.Acquire(ctx, name, store.Holder{ID: position.Name}, ttl, false)
		if err != nil || l.Holder.ID == position.Name {
			return err
		}
		// Another new route was first to that number.
	}
}

// leases returns those of a position's source, oldest first.
func (p *positions) leases(ctx context.Context, position routefile.Position) (all []store.Lease, err error) {
	for {
		l, err := p.store.Lease(ctx, leaseName(position, len(all)))
		if err != nil || l.Holder.ID == "" {
			return all, err
		}
		all = append(all, l)
	}
}

// leaseName has only a digest of the source's identity, which may hold a secret.
func leaseName(position routefile.Position, n int) string {
	return fmt.Sprintf("position %x %d", sha256.Sum256([]byte(position.Source.Identity)), n)
}

func heldBy(name string) func(store.Lease) bool {
	return func(l store.Lease) bool { return l.Holder.ID == name }
}

func named(name string) func(routefile.Position) bool {
	return func(p routefile.Position) bool { return p.Name == name }
}

func sameAs(a routefile.Position) func(routefile.Position) bool {
	return func(b routefile.Position) bool { return a.Name == b.Name && a.Source.Identity == b.Source.Identity }
}
