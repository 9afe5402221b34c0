package mqtt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/internal/ledger"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A subscriber is a receiver on one connection. Acknowledgements belong to it,
// since on the next connection their packet IDs may mean other messages.
type subscriber struct {
	r     *Receiver
	conn  *conn
	ctx   context.Context // ends with the connection, or when the receiver closes
	stop  func()
	inbox *session.Inbox
	acks  ledger.Ledger[receipt]
	lag   lag

	server string
	echoes echoes

	received       atomic.Int64
	unacknowledged atomic.Int64
	unsubscribed   chan bool // the answers to a move's request

	shapes  []shape // by the index of the filter
	helpers sync.WaitGroup
	granted []chan bool   // each answer, by the index of the filter
	answers map[int]error // by the index of the filter; nil if it was granted
	assumed bool          // that the answers which wait behind a backlog are grants
	removed map[string]bool
}

// A receipt is what it takes to acknowledge a publish.
type receipt struct {
	id  uint16
	qos byte
}

func newSubscriber(ctx context.Context, r *Receiver, c *conn, inbox *session.Inbox) *subscriber {
	ctx, cancel := c.Bind(ctx)
	s := &subscriber{
		r: r, conn: c, ctx: ctx, inbox: inbox, lag: lag{most: &r.mostBehind},
		unsubscribed: make(chan bool, 1), answers: map[int]error{}, removed: map[string]bool{},
	}
	stopListening := func() {}
	if !r.ephemeral && r.group == "" { // in a group, another member may get the echo
		s.server = r.Capabilities().Address.Server
		stopListening = listen(s)
	}
	s.stop = func() {
		stopListening()
		cancel()
		s.helpers.Wait()
	}
	s.acks.Settle = func(r receipt) {
		s.unacknowledged.Add(-1)
		if r.qos == 1 {
			s.send(puback(r.id))
		} else {
			s.send(&packets.Pubrec{PacketID: r.id, Properties: noProperties})
		}
	}
	for _, filter := range r.filters {
		s.shapes = append(s.shapes, shapeOf(filter))
	}
	r.latest.Store(s)
	c.Report(transport.Connected, s.health())
	if r.leaves != nil {
		s.helpers.Go(func() { r.leaves.empty(s) })
		return s
	}
	for i := range r.filters {
		s.granted = append(s.granted, make(chan bool, 1))
		s.subscribe(i)
	}
	for i := range r.filters {
		s.helpers.Go(func() { s.insist(i) })
	}
	s.helpers.Go(func() { r.checkSession(ctx, c) })
	return s
}

func (s *subscriber) health() transport.Health {
	return transport.Health{Connected: true, SessionExpiry: s.r.expiryCap(s.conn)}
}

// send drops a packet if the connection is ending, since the broker then asks again.
func (s *subscriber) send(p io.WriterTo) { _ = s.conn.queue(p) }

// requestID is the packet ID of a connection's i'th request. They count down,
// since some brokers refuse one that a message of the backlog has, and those count up.
func requestID(i int) uint16 { return uint16(math.MaxUint16 - i) }

// subscribe asks for the i'th filter, with a packet ID that says so.
func (s *subscriber) subscribe(i int) {
	options := packets.SubOptions{
		Topic: s.shared(s.r.filters[i]), QoS: s.r.qos,
		RetainHandling: packets.RetainSendOnSubscribeIfNew, RetainAsPublished: true,
	}
	if s.r.ephemeral || s.r.move.isUnderWay() { // the former session has had them
		options.RetainHandling = packets.RetainDoNotSend
	}
	props := new(packets.Properties)
	if id := int(s.shapes[i]); id != 0 && valueOr(s.conn.welcome.Properties.SubIDAvailable, 1) == 1 {
		props.SubscriptionIdentifier = &id
	}
	s.send(&packets.Subscribe{PacketID: requestID(i), Subscriptions: []packets.SubOptions{options}, Properties: props})
}

// insist asks for the i'th filter again for as long as the broker refuses it.
func (s *subscriber) insist(i int) {
	for attempt := range (wait.Backoff{}).Attempts(s.ctx, s.conn.Clock) {
		if attempt.Number > 1 {
			s.subscribe(i)
		}
		select {
		case granted := <-s.granted[i]:
			if granted {
				return
			}
		case <-s.ctx.Done():
		}
	}
}

func (s *subscriber) shared(filter string) string {
	if s.r.group == "" {
		return filter
	}
	return "$share/" + s.r.group + "/" + filter
}

func (s *subscriber) handle(packet packets.Packet) {
	if s.r.ephemeral && s.lag.observe(packet, s.conn.in.Buffered()) {
		s.send(&packets.Pingreq{})
	}
	switch p := packet.(type) {
	case *packets.Publish:
		s.receive(p)
	case *packets.Pubrel:
		s.send(&packets.Pubcomp{PacketID: p.PacketID, Properties: noProperties})
	case *packets.Suback:
		if i := int(requestID(0) - p.PacketID); i < len(s.granted) && len(p.Reasons) == 1 {
			s.subscribed(i, p)
		}
	case *packets.Unsuback:
		if p.PacketID == requestID(0) {
			wait.Push(s.unsubscribed, true)
		}
		s.report()
	}
}

func (s *subscriber) receive(p *packets.Publish) {
	if s.ctx.Err() != nil {
		return // the broker keeps it
	}
	ack := func() {}
	if p.QoS > 0 {
		s.unacknowledged.Add(1)
		ack = s.acks.Add(receipt{p.PacketID, p.QoS})
	}
	s.received.Add(1)
	if s.r.v311 && s.r.ephemeral && p.Retain { // it is from before the subscription, and 3.1.1 cannot decline those
		ack()
		return
	}
	s.reconcile(p)
	d := transport.Delivery{Envelope: EnvelopeFromPublish(p), Ack: ack}
	s.restoreVia(&d.Envelope)
	if s.inbox.TryPut(d) {
		return
	}
	if !s.assumed && len(s.answers) < len(s.r.filters) {
		s.assumed = true // or the route would not be ready until its target had taken the backlog
		s.report()
	}
	s.conn.stalled.Store(true)
	defer s.conn.stalled.Store(false)
	s.inbox.Put(s.ctx, d)
}

// reconcile unsubscribes from the filter that brought a message, if the route no
// longer has it. The message is delivered all the same, since it may be older than that edit.
func (s *subscriber) reconcile(p *packets.Publish) {
	by := shape(valueOr(p.Properties.SubscriptionIdentifier, 0))
	for i, filter := range s.r.filters {
		if (by == 0 || by == s.shapes[i]) && matches(filter, p.Topic) {
			return
		}
	}
	filter := by.filter(p.Topic)
	switch {
	case filter == "" && (by != 0 || !s.conn.welcome.SessionPresent):
		return // the broker has its own way to match topics
	case s.removed[filter], filter == "" && len(s.removed) > 0: // a broker may forget the identifier with the subscription
	case filter == "":
		s.conn.Log.Warn("delivering messages that match no filter; the broker does not say which subscription to remove", "topic", p.Topic)
	default:
		s.conn.Log.Info("unsubscribing from a filter that the route no longer has, and delivering its backlog", "filter", filter)
		s.send(&packets.Unsubscribe{PacketID: requestID(len(s.r.filters) + len(s.removed)), Topics: []string{s.shared(filter)}, Properties: noProperties})
	}
	s.removed[filter] = true
}

func (s *subscriber) subscribed(i int, p *packets.Suback) {
	var err error
	if code, filter := p.Reasons[0], strconv.Quote(s.r.filters[i]); code > packets.SubackGrantedQoS2 {
		err = refusal("the subscription to "+filter, code, p.Reason(0))
	} else if code < s.r.qos {
		err = fmt.Errorf("the broker grants %s only QoS %d; to accept that, add ?qos=%[2]d", filter, code)
	}
	if err != nil && s.answers[i] == nil {
		s.conn.Log.Error("not subscribed; trying again", "error", err)
	}
	wait.Push(s.granted[i], err == nil)
	s.answers[i] = err
	s.report()
}

func (s *subscriber) report() {
	if len(s.answers) < len(s.r.filters) && !s.assumed {
		return
	}
	h := s.health()
	for i, filter := range s.r.filters {
		h.Err = errors.Join(h.Err, s.answers[i])
		if s.answers[i] == nil {
			h.ActiveTopics = append(h.ActiveTopics, filter)
		}
	}
	h.Subscribed = h.Err == nil
	s.conn.Report(transport.Reconciled, h)
}
