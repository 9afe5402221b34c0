package store

import (
	"context"
	"errors"
	"time"
)

// ErrFenced refuses what is done under a lease that has since been acquired again.
var ErrFenced = errors.New("the lease has passed on, so its fencing token is refused")

// Leases lets one holder at a time have a name. The store's clock judges expiry.
type Leases interface {
	// Acquire takes a lease if it is free, has expired or is the holder's own, or in
	// any case with preempt. It returns the lease as it then is, whoever holds it.
	Acquire(ctx context.Context, name string, h Holder, ttl time.Duration, preempt bool) (Lease, error)
	// Renew makes a lease last for ttl from now, or fails with [ErrFenced].
	Renew(ctx context.Context, f Fence, ttl time.Duration) error
	// Release frees a lease and voids its token, unless it has passed on already.
	Release(ctx context.Context, f Fence) error
	// Lease returns a lease as it is.
	Lease(ctx context.Context, name string) (Lease, error)
}

// A Fence proves one acquisition of a lease. Each has a higher token than the last.
type Fence struct {
	Name  string
	Token int64
}

// A Holder is one who wants a lease.
type Holder struct {
	ID string // unique
	// Address and Secret are what others need to forward messages to it.
	Address, Secret string
}

// A Lease is held for as long as Left is above zero. One that has expired still
// names its last holder; one that was released does not.
type Lease struct {
	Fence
	Holder Holder
	Left   time.Duration
}
