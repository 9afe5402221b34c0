package testcontent

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/bridgectl/bridgectl/transport"
)

// A Collector gathers what comes out of a bridge. Its zero value is ready, and
// it is safe for concurrent use.
type Collector struct {
	// Matcher, if set before the first message, lets Wait count the TIDs that its options unwrap.
	Matcher *Matcher

	mu        sync.Mutex
	envelopes []transport.Envelope
	tids      tidSet
	grew      chan struct{} // closed by the next new TID; nil until someone waits
}

// Add keeps a copy of e, so the caller may reuse its buffers. Duplicates and
// untagged messages are kept too, for the assertions to find.
func (c *Collector) Add(e transport.Envelope) {
	e.Headers, e.Payload = maps.Clone(e.Headers), bytes.Clone(e.Payload)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.envelopes = append(c.envelopes, e)
	before := len(c.tids)
	if c.Matcher == nil {
		c.tids.add(ExtractTID(e))
	} else {
		for _, tid := range c.Matcher.TIDs(e, func(string) bool { return true }) {
			c.tids.add(tid, tid != "")
		}
	}
	if len(c.tids) > before && c.grew != nil {
		close(c.grew)
		c.grew = nil
	}
}

// Envelopes returns the messages so far, in the order of arrival. Their headers
// and payloads are still the collector's, and are only to be read.
func (c *Collector) Envelopes() []transport.Envelope {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.envelopes)
}

// Wait blocks until n different TIDs have arrived. If ctx ends without them,
// the error says how many did, and wraps ctx.Err().
func (c *Collector) Wait(ctx context.Context, n int) error {
	for {
		have, grew := c.progress()
		if have >= n {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("%d of %d unique TIDs arrived: %w", have, n, err)
		}
		select {
		case <-grew:
		case <-ctx.Done():
		}
	}
}

func (c *Collector) progress() (unique int, grew <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.grew == nil {
		c.grew = make(chan struct{})
	}
	return len(c.tids), c.grew
}

// CountUnique returns how many different TIDs the messages carry.
func CountUnique(envelopes []transport.Envelope) int {
	var tids tidSet
	for _, e := range envelopes {
		tids.add(ExtractTID(e))
	}
	return len(tids)
}

type tidSet map[string]bool

// add takes a TID if one was found.
func (s *tidSet) add(tid string, found bool) {
	if !found {
		return
	}
	if *s == nil {
		*s = tidSet{}
	}
	(*s)[tid] = true
}
