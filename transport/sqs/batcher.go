package sqs

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A batcher makes a call at once if none is under way. Otherwise entries gather
// until they fill one, or the others have ended.
type batcher struct {
	*session.Conn
	s   *Sender
	url string

	mu      sync.Mutex
	filling *call
	flying  int
}

type call struct {
	entries  []entry
	outcomes []error
	done     chan struct{}
}

func (b *batcher) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	return session.SendInParts(batch,
		b.s.entryOf,
		func(part []entry, e entry) bool { return fits(part, e) },
		func(part []entry) []error {
			defer progress()
			return b.send(ctx, part)
		})
}

// send returns an outcome for each of some entries, which go in one call.
func (b *batcher) send(ctx context.Context, entries []entry) []error {
	if ctx.Err() == nil {
		c, first := b.join(entries)
		select {
		case <-c.done:
			return c.outcomes[first : first+len(entries)]
		case <-ctx.Done():
		}
	}
	return slices.Repeat([]error{context.Cause(ctx)}, len(entries))
}

func (b *batcher) join(entries []entry) (c *call, first int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.filling != nil && !fits(b.filling.entries, entries...) {
		b.launch()
	}
	if b.filling == nil {
		b.filling = &call{done: make(chan struct{})}
	}
	c, first = b.filling, len(b.filling.entries)
	if c.entries = append(c.entries, entries...); b.flying == 0 || len(c.entries) == maxEntries {
		b.launch()
	}
	return c, first
}

// launch is called with the lock held.
func (b *batcher) launch() {
	c := b.filling
	b.filling, b.flying = nil, b.flying+1
	go func() {
		defer close(c.done)
		c.outcomes = b.call(c.entries)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.flying--
		if b.flying == 0 && b.filling != nil {
			b.launch()
		}
	}()
}

var errNoAnswer = errors.New("SQS's answer does not mention the message")

func (b *batcher) call(entries []entry) []error {
	in := &sqs.SendMessageBatchInput{QueueUrl: &b.url}
	for i, e := range entries {
		e.Id = aws.String(strconv.Itoa(i))
		in.Entries = append(in.Entries, e.SendMessageBatchRequestEntry)
	}
	// It goes on if another call drops the connection, since SQS may have taken its messages.
	ctx, cancel := b.Clock.WithTimeout(b.Open, b.s.timeout)
	defer cancel()
	out, err := b.s.client.Load().SendMessageBatch(ctx, in)
	if err != nil {
		return b.refused(entries, err)
	}
	outcomes := slices.Repeat([]error{errNoAnswer}, len(entries))
	for _, s := range out.Successful {
		if i, ok := indexOf(s.Id, len(entries)); ok {
			outcomes[i] = nil
		}
	}
	for _, f := range out.Failed {
		if i, ok := indexOf(f.Id, len(entries)); ok {
			switch code := aws.ToString(f.Code); {
			case f.SenderFault && blamesMessage(code):
				outcomes[i] = transport.Permanent(entryError(f))
			case isOutage(code):
				outcomes[i] = entryError(f)
			default:
				outcomes[i] = transport.Suspect(entryError(f))
			}
		}
	}
	return outcomes
}

// refused finds the entry to blame for a whole call, if one is, by sending each alone.
func (b *batcher) refused(entries []entry, err error) (outcomes []error) {
	switch {
	case blamesContent(err):
		err = transport.Permanent(err)
	case statusOf(err) == http.StatusInternalServerError:
		err = transport.Suspect(err)
	case session.HungUp(err):
		b.Drop(err)
		err = transport.Suspect(err)
	default:
		b.Drop(err)
		return slices.Repeat([]error{err}, len(entries))
	}
	if len(entries) == 1 {
		return []error{err}
	}
	for i := range entries {
		outcome := b.call(entries[i : i+1])[0]
		outcomes = append(outcomes, outcome)
		if outcome != nil && !transport.IsPermanent(outcome) {
			// The rest may be those of other calls of Send, and are not suspect.
			return append(outcomes, slices.Repeat([]error{errors.New(outcome.Error())}, len(entries)-i-1)...)
		}
	}
	return outcomes
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

// isOutage reports whether the code of a failed entry is about the service or the queue's key.
func isOutage(code string) bool {
	return strings.Contains(code, "Throttl") || strings.Contains(code, "Unavailable") || strings.HasPrefix(strings.ToUpper(code), "KMS")
}

// blamesContent reports whether a call failed for what it carried.
func blamesContent(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && blamesMessage(api.ErrorCode()) || statusOf(err) == http.StatusRequestEntityTooLarge
}

// blamesMessage leaves out what a missing right or a throttle explains, which would dead-letter them all.
func blamesMessage(code string) bool {
	switch code {
	case "InvalidParameterValue", "InvalidMessageContents", "InvalidAttributeName", "InvalidAttributeValue",
		"BatchRequestTooLong", "AWS.SimpleQueueService.BatchRequestTooLong":
		return true
	}
	return false
}
