package kafka

import (
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/internal/ledger"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// A claim is a member's hold on a partition, from one assignment to its end.
// Acknowledgements belong to it, so that a late one commits nothing.
type claim struct {
	acks ledger.Ledger[int64]
	// next is the offset after the last record that was handed on. Everything
	// below safe is acknowledged.
	next, safe atomic.Int64
	committed  int64 // under the member's lock for commits

	mu    sync.Mutex
	ended bool
}

// newClaim returns one that starts at the group's offset, and notifies settled when safe moves.
func newClaim(committed int64, settled *wait.Signal) *claim {
	c := &claim{committed: committed}
	c.next.Store(committed)
	c.safe.Store(committed)
	c.acks.Settle = func(offset int64) {
		c.safe.Store(offset)
		settled.Notify()
	}
	return c
}

// pass notes that all below an offset has been handed on, and returns what acknowledges
// that. It returns nil once the claim has ended.
func (c *claim) pass(offset int64) (ack func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return nil
	}
	c.next.Store(offset)
	return c.acks.Add(offset)
}

func (c *claim) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
}

func (c *claim) isSettled() bool { return c.safe.Load() == c.next.Load() }
