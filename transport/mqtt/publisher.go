package mqtt

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A publisher matches the publishes of one connection with the broker's answers.
type publisher struct {
	*conn
	s    *Sender
	free chan uint16 // packet IDs: as many as the broker lets be unanswered

	mu      wait.Guard
	waiting []place // by packet ID
	started int64   // publishes
}

// A call is one batch on its way. The publisher's lock guards it.
type call struct {
	outcomes   []error
	unanswered int  // and one more while publishes are still being queued
	halted     bool // by a transient error
	answered   chan struct{}
	progress   func()
}

type place struct {
	call  *call
	index int
	order int64 // among the connection's publishes
}

var errUnanswered = errors.New("not sent, since an earlier message failed")

func newPublisher(s *Sender, c *conn) *publisher {
	quota := min(max(valueOr(c.welcome.Properties.ReceiveMaximum, math.MaxUint16), 1), 2*window)
	p := &publisher{conn: c, s: s, free: make(chan uint16, quota), waiting: make([]place, quota+1)}
	for id := range quota {
		p.free <- id + 1
	}
	return p
}

func (p *publisher) Serve(ctx context.Context) error {
	err := p.serve(ctx, p.handle)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.culprit(err).call != nil {
		return transport.Suspect(err)
	}
	return err
}

// culprit returns the publish that may have ended the connection, if any may. A
// broker takes them in order, so that is the oldest without an answer.
func (p *publisher) culprit(cause error) (oldest place) {
	if _, ok := errors.AsType[hangup](cause); !ok {
		return place{}
	}
	for _, at := range p.waiting {
		if at.call != nil && (oldest.call == nil || at.order < oldest.order) {
			oldest = at
		}
	}
	return oldest
}

func (p *publisher) packet(e transport.Envelope) (*packets.Publish, error) {
	if p.s.topic != "" {
		e = e.UnderSubject(p.s.topic)
	}
	if p.v311 { // no other header is sent, so none may get the message refused
		e.Headers = map[string]string{RetainHeader: e.Headers[RetainHeader]}
	}
	packet, err := PublishFromEnvelope(e)
	if err == nil {
		packet.QoS = p.s.qos
		packet.Retain = packet.Retain && valueOr(p.welcome.Properties.RetainAvailable, 1) == 1
	}
	return packet, err
}

// Send publishes without waiting for each answer, and then waits for them all.
func (p *publisher) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	n := len(batch)
	c := &call{outcomes: slices.Repeat([]error{errUnanswered}, n), unanswered: 1, answered: make(chan struct{}), progress: progress}
	var unconfirmable []int // of QoS 0
	for i := 0; i < n && ctx.Err() == nil; i++ {
		pub, err := p.packet(batch[i])
		if err == nil && pub.QoS > 0 {
			err = p.start(ctx, place{call: c, index: i}, pub)
		} else if err == nil {
			if err = p.queue(pub); err == nil {
				unconfirmable = append(unconfirmable, i)
			}
		}
		if transport.IsPermanent(err) {
			p.mu.Do(func() { c.outcomes[i] = err })
		} else if err != nil {
			break
		}
	}
	if unconfirmable != nil && p.flush(ctx) == nil {
		for _, i := range unconfirmable {
			c.outcomes[i] = nil
		}
	}
	p.mu.Do(c.countDown)
	select {
	case <-c.answered:
	case <-ctx.Done():
	case <-p.Done():
	}
	return p.outcomes(c, cmp.Or(context.Cause(ctx), context.Cause(p)))
}

// start queues a publish once the broker's quota allows.
func (p *publisher) start(ctx context.Context, at place, pub *packets.Publish) error {
	select {
	case pub.PacketID = <-p.free:
	case <-ctx.Done():
		return ctx.Err()
	case <-p.Done():
		return errClosed
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	err := errUnanswered
	if !at.call.halted {
		err = p.queue(pub)
	}
	if err != nil {
		p.free <- pub.PacketID
		return err
	}
	p.started++
	at.order = p.started
	p.waiting[pub.PacketID] = at
	at.call.unanswered++
	return nil
}

// outcomes copies a call's, since a late answer may still change them.
func (p *publisher) outcomes(c *call, cause error) (errs []error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := p.culprit(cause); at.call == c {
		c.outcomes[at.index] = transport.Suspect(cause)
	}
	for i, err := range c.outcomes {
		if cause != nil && errors.Is(err, errUnanswered) {
			err = cause
		}
		if err != nil {
			errs = transport.Fail(errs, len(c.outcomes), i, err)
		}
	}
	return errs
}

func (p *publisher) handle(packet packets.Packet) {
	switch a := packet.(type) {
	case *packets.Puback:
		p.conclude(a.PacketID, verdict(a.ReasonCode))
	case *packets.Pubrec:
		if err := verdict(a.ReasonCode); err != nil {
			p.conclude(a.PacketID, err)
		} else {
			_ = p.queue(&packets.Pubrel{PacketID: a.PacketID, Properties: noProperties}) // it fails only as the connection ends
		}
	case *packets.Pubcomp:
		p.conclude(a.PacketID, verdict(a.ReasonCode))
	}
	if p.in.Buffered() == 0 && len(p.free) < cap(p.free) {
		acknowledgeNow(p.socket)
	}
}

var noProperties = new(packets.Properties)

// verdict is permanent only if the broker blames the message. A missing right may
// concern one topic or all of them, and a full quota says nothing of the message.
func verdict(code byte) error {
	if code < packets.PubackUnspecifiedError { // every such code is a success, and brokers use more than the standard lists
		return nil
	}
	switch code {
	case packets.PubackTopicNameInvalid, packets.PubackPayloadFormatInvalid, packets.DisconnectPacketTooLarge:
		return transport.Permanent(refusal("the message", code, (&packets.Disconnect{ReasonCode: code}).Reason()))
	}
	err := refusal("the message", code, (&packets.Puback{ReasonCode: code}).Reason())
	if mayBlameMessage(code) {
		return transport.Suspect(err)
	}
	return err
}

// mayBlameMessage reports whether one message can earn a reason code, which means
// the same in an answer and in a DISCONNECT.
func mayBlameMessage(code byte) bool {
	switch code {
	case packets.DisconnectUnspecifiedError, packets.DisconnectMalformedPacket, packets.DisconnectProtocolError,
		packets.DisconnectImplementationSpecificError, packets.DisconnectNotAuthorized, packets.DisconnectTopicNameInvalid,
		packets.DisconnectPacketTooLarge, packets.DisconnectPayloadFormatInvalid, packets.DisconnectRetainNotSupported:
		return true
	}
	return false
}

func (p *publisher) conclude(id uint16, outcome error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if int(id) >= len(p.waiting) || p.waiting[id].call == nil {
		return
	}
	at := p.waiting[id]
	p.waiting[id] = place{}
	at.call.outcomes[at.index] = outcome
	at.call.halted = at.call.halted || outcome != nil && !transport.IsPermanent(outcome)
	at.call.progress()
	at.call.countDown()
	p.free <- id
}

func (c *call) countDown() {
	c.unanswered--
	if c.unanswered == 0 {
		close(c.answered)
	}
}
