package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-faster/jx"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A publisher is a sender's connection. The answer to a message comes to INBOX.GROUP.PLACE.
type publisher struct {
	*conn
	s     *Sender
	inbox string

	mu     sync.Mutex
	groups map[uint64]*group
	last   uint64 // the number of the latest group
}

// A group is the messages of one send.
type group struct {
	messages []*nats.Msg
	outcomes []error
	left     int           // how many are errUnanswered
	done     chan struct{} // closed when none is
	progress func()
}

var errUnanswered = errors.New("unanswered")

func (p *publisher) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	return session.SendInParts(batch,
		func(e transport.Envelope) (*nats.Msg, error) { return messageOf(e, p.s.subject) },
		func([]*nats.Msg, *nats.Msg) bool { return true },
		func(messages []*nats.Msg) []error { return p.send(ctx, messages, progress) })
}

func (p *publisher) send(ctx context.Context, messages []*nats.Msg, progress func()) []error {
	ctx, cancel := p.Bind(ctx)
	defer cancel()
	g := &group{messages, slices.Repeat([]error{errUnanswered}, len(messages)), len(messages), make(chan struct{}), progress}
	p.mu.Lock()
	p.last++
	number := p.last
	p.groups[number] = g
	p.mu.Unlock()

	err := p.publish(ctx, g, p.inbox+"."+strconv.FormatUint(number, 10)+".")
	if err == nil {
		err = p.confirm(ctx, g)
	}

	p.mu.Lock()
	delete(p.groups, number)
	p.mu.Unlock()
	for i, outcome := range g.outcomes {
		if errors.Is(outcome, errUnanswered) {
			g.outcomes[i] = err
		}
	}
	return g.outcomes
}

func (p *publisher) publish(ctx context.Context, g *group, replyPrefix string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer context.AfterFunc(ctx, func() { p.Drop(context.Cause(ctx)) })()
	for i, m := range g.messages {
		if p.s.jetStream {
			m.Reply = replyPrefix + strconv.Itoa(i)
		}
		switch err := p.client.PublishMsg(m); {
		case errors.Is(err, nats.ErrMaxPayload):
			err = transport.Permanent(fmt.Errorf("the message and its headers are over the server's limit of %d bytes", p.client.MaxPayload()))
			p.mu.Lock()
			g.settle(i, err)
			p.mu.Unlock()
		case err != nil:
			p.Drop(err)
			return context.Cause(p)
		}
		g.progress()
	}
	return nil
}

// confirm returns the outcome of the messages that get no answer of their own.
func (p *publisher) confirm(ctx context.Context, g *group) error {
	if !p.s.jetStream {
		err := p.flush(ctx, p.s.timeout)
		if errors.Is(err, nats.ErrPermissionViolation) {
			p.Drop(p.s.blame(err))
		}
		return p.why(err)
	}
	select {
	case <-g.done:
		return nil
	case <-ctx.Done():
		return p.unanswered(context.Cause(ctx))
	}
}

// unanswered takes silence for a sign against the subject. The server does not say
// that no stream holds one if a plain subscriber listens there.
func (p *publisher) unanswered(err error) error {
	if errors.Is(err, session.ErrNoConfirm) {
		return p.s.blame(fmt.Errorf("%w; does a stream hold the subject?", err))
	}
	return err
}

// settle is called with the publisher's lock held.
func (g *group) settle(i int, outcome error) {
	if !errors.Is(g.outcomes[i], errUnanswered) {
		return
	}
	g.outcomes[i] = outcome
	g.left--
	if g.left == 0 {
		close(g.done)
	}
}

func (p *publisher) answered(answer *nats.Msg) {
	numberText, placeText, _ := strings.Cut(strings.TrimPrefix(answer.Subject, p.inbox+"."), ".")
	number, _ := strconv.ParseUint(numberText, 10, 64) // no group has the number 0
	place, err := strconv.Atoi(placeText)

	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.groups[number]
	if g == nil || err != nil || place < 0 || place >= len(g.messages) {
		return
	}
	if outcome := p.outcomeOf(answer, g.messages[place].Subject); !errors.Is(outcome, errUnanswered) {
		g.settle(place, outcome)
		g.progress()
	}
}

// outcomeOf returns errUnanswered for what does not come from a stream, since any subscriber may answer.
func (p *publisher) outcomeOf(answer *nats.Msg, subject string) error {
	if len(answer.Data) == 0 && answer.Header.Get("Status") == "503" {
		return p.s.blame(noStream(subject))
	}
	var refusal *jetstream.APIError
	var hasStream bool
	var sequence uint64
	decoder := jx.GetDecoder()
	defer jx.PutDecoder(decoder)
	decoder.ResetBytes(answer.Data)
	err := decoder.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "seq":
			sequence, err = d.UInt64()
			return err
		case "error":
			text, err := d.Raw()
			return errors.Join(err, json.Unmarshal(text, &refusal))
		case "stream":
			hasStream = true
		}
		return d.Skip()
	})
	switch {
	case err == nil && refusal != nil && refusal.ErrorCode != 0:
		return classify(refusal)
	case err == nil && refusal == nil && hasStream && sequence > 0:
		return nil
	}
	return errUnanswered
}

// The server's codes for why a stream did not store a message.
const (
	codeAccountFull     jetstream.ErrorCode = 10002
	codeMessageTooLarge jetstream.ErrorCode = 10054
	codeStoreFailed     jetstream.ErrorCode = 10077
	codeHeadersTooLarge jetstream.ErrorCode = 10097
	codeSealed          jetstream.ErrorCode = 10109
)

func classify(refusal *jetstream.APIError) error {
	err := fmt.Errorf("the stream did not take the message: %s (%d)", refusal.Description, refusal.ErrorCode)
	switch code := refusal.ErrorCode; {
	case code == codeMessageTooLarge || code == codeHeadersTooLarge:
		return transport.Permanent(err)
	case code == codeStoreFailed && strings.Contains(refusal.Description, "too large"):
		return transport.Suspect(err)
	case code == codeStoreFailed || code == codeAccountFull || code == codeSealed:
		return err
	case refusal.Code == http.StatusBadRequest:
		return transport.Suspect(err)
	}
	return err
}
