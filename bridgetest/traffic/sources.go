package traffic

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/transport"
)

// SourceOf says whose turn it is, of so many sources, to send the message with a tagger's TID.
func SourceOf(tid string, sources int) int { return (numberOf(tid) - 1) % sources }

// numberOf returns the number that a tagger gave a message, the first being 1.
func numberOf(tid string) int {
	_, digits, _ := strings.Cut(tid, "-")
	number, _ := strconv.Atoi(digits) // what no tagger made counts as the first
	return max(number, 1)
}

// subjectOf returns the usual subject of the source that sends the nth message.
func (t Traffic) subjectOf(n int) string {
	if len(t.SourceSubjects) == 0 {
		return t.Subject
	}
	return t.SourceSubjects[(n-1)%len(t.SourceSubjects)]
}

// Sources is the sender that deals a run's messages out to several, in turn.
// They send at the same time, so order holds only within each.
type Sources []transport.Sender

// Open implements [transport.Sender].
func (s Sources) Open(ctx context.Context) error {
	for i, source := range s {
		if err := source.Open(ctx); err != nil {
			return errors.Join(err, s[:i].Close(ctx))
		}
	}
	return nil
}

// Close implements [transport.Sender].
func (s Sources) Close(ctx context.Context) (err error) {
	for _, source := range s {
		err = errors.Join(err, source.Close(ctx))
	}
	return err
}

// Window is so many messages in a row as give no source more than its own window.
func (s Sources) Window() int {
	least := s[0].Window()
	for _, source := range s {
		least = min(least, source.Window())
	}
	return max(least, least*len(s)) // a window may be too large to multiply
}

// Send implements [transport.Sender], but that one source goes on when another fails.
func (s Sources) Send(ctx context.Context, batch []transport.Envelope) (errs []error) {
	if len(s) == 1 {
		return s[0].Send(ctx, batch)
	}
	hands := make([]struct {
		messages []transport.Envelope
		places   []int // in the batch
		errs     []error
	}, len(s))
	for i, e := range batch {
		h := &hands[SourceOf(e.ID, len(s))]
		h.messages, h.places = append(h.messages, e), append(h.places, i)
	}
	var sending sync.WaitGroup
	for i, source := range s {
		if h := &hands[i]; len(h.messages) > 0 {
			sending.Go(func() { h.errs = source.Send(ctx, h.messages) })
		}
	}
	sending.Wait()
	for _, h := range hands {
		for i, err := range h.errs {
			if err != nil {
				errs = transport.Fail(errs, len(batch), h.places[i], err)
			}
		}
	}
	return errs
}
