package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// errNoOwner says that nobody is known to hold a lease.
var errNoOwner = errors.New("the route has no known owner")

// A locator finds who holds a lease, without asking the store for each message.
type locator struct {
	// CacheTTL is how long an answer is used, and Cooldown how long the store is
	// left alone after it has failed.
	CacheTTL, Cooldown time.Duration

	cfg    lease.Config
	name   string
	asking singleflight.Group

	mu      sync.Mutex
	owner   store.Holder
	expires time.Time // the owner's lease, as far as is known
	next    time.Time // to ask again
	failure error     // of the last question
}

// newLocator returns the locator of the lease with a name.
func newLocator(cfg lease.Config, name string) *locator {
	return &locator{CacheTTL: cfg.TTL / 5, Cooldown: cfg.TTL / 15, cfg: cfg, name: name}
}

// Owner returns the holder. While the store fails, the last one stands until its lease would expire.
func (l *locator) Owner(ctx context.Context) (store.Holder, error) {
	l.mu.Lock()
	due := !l.cfg.Clock.Now().Before(l.next)
	l.mu.Unlock()
	if due {
		select {
		case <-l.asking.DoChan("", func() (any, error) { return nil, l.ask(context.WithoutCancel(ctx)) }):
		case <-ctx.Done():
			return store.Holder{}, ctx.Err()
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.cfg.Clock.Now().Before(l.expires):
		return l.owner, nil
	case l.failure != nil:
		return store.Holder{}, fmt.Errorf("%w: the store does not answer", errNoOwner)
	}
	return store.Holder{}, errNoOwner
}

func (l *locator) ask(ctx context.Context) error {
	ctx, cancel := l.cfg.Clock.WithTimeout(ctx, l.cfg.TTL/5)
	defer cancel()
	found, err := l.cfg.Store.Lease(ctx, l.name)
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.cfg.Clock.Now()
	l.failure = err
	if err != nil {
		l.next = now.Add(l.Cooldown)
		return err
	}
	l.owner, l.expires, l.next = found.Holder, now.Add(found.Left), now.Add(min(l.CacheTTL, found.Left))
	return nil
}

// Forget drops an answer that has proved wrong. It does not cut a cooldown short.
func (l *locator) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.next = time.Time{}
	}
}
