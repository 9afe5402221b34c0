package outbox

import (
	"bytes"
	"container/list"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// StepsQueue stands for the target in the name of the queue whose messages have yet to pass the steps.
const StepsQueue = "(steps)"

const (
	// spoolLinger is how long a spool gathers messages for one commit.
	spoolLinger = 5 * time.Millisecond
	// spoolHaste stands in for it once the source is full, and sends little more until it gets acknowledgements.
	spoolHaste = 200 * time.Microsecond
)

// A Spool stands between a source and its flow. While slow steps would make the
// source discard messages, it stores them as they came, and feeds the flow from the store.
//
// It then also stores those that the flow has already, since a source that takes
// acknowledgements in order would wait for them. They go on, and their rows are skipped.
type Spool struct {
	overflow *overflow
	source   Risk
	hasSteps bool
	flow     *flow.Flow
	arrivals chan transport.Delivery
	bypassed chan struct{}        // closed once the source is to deliver to the flow itself
	emptied  chan struct{}        // inFlow has become empty
	next     []transport.Delivery // arrived, and neither in the flow nor stored

	mu     sync.Mutex
	inFlow list.List // of *passed, whose only copy is the source's
	ahead  []*passed // whose rows are yet to be read
}

// A passed message went to the flow directly. The spool's lock guards it.
type passed struct {
	transport.Envelope
	ackSource, ackRow func() // nil unless due
	place             *list.Element
	isDone            bool
}

// Spool returns a spool for one flow. Without steps, it only delivers what is stored already, and then steps aside.
func (o *Outbox) Spool(f store.Fence, risk Risk, hasSteps bool) *Spool {
	s := &Spool{
		source: risk, hasSteps: hasSteps,
		arrivals: make(chan transport.Delivery), bypassed: make(chan struct{}), emptied: make(chan struct{}, 1),
	}
	risk.Pressure = func() transport.Pressure {
		if hasSteps && s.flow.IsStepping() || s.isStoring() {
			return s.source.Pressure()
		}
		return transport.NoPressure
	}
	s.overflow = o.newOverflow(o.Steps, f, risk, s)
	s.overflow.drain = func(ctx, _ context.Context) { o.Steps.feed(ctx, o.preempts, rowIntake{s.flow, s}) }
	return s
}

// NewFlow is [flow.New] for the spool's flow.
func (s *Spool) NewFlow(ctx context.Context, cfg flow.Config) *flow.Flow {
	cfg.Source = spooledSource{cfg.Source, s}
	cfg.Sink.Run = together(cfg.Sink.Run, s.work)
	s.flow = flow.New(ctx, cfg)
	return s.flow
}

// Pressure is the source's, as the targets are to see it. While the spool relieves
// the source, a target that is down must still not hold up the others.
func (s *Spool) Pressure() transport.Pressure {
	if s.isStoring() {
		return max(s.source.Pressure(), transport.MayDiscard)
	}
	return s.source.Pressure()
}

func (s *Spool) isStoring() (stores bool) {
	v := s.overflow
	v.state.Do(func() { stores = v.way != nil && v.way.stores })
	return stores
}

// IsDown is false, since steps have no outage.
func (*Spool) IsDown() bool { return false }

// Accepted counts the messages that the flow has taken.
func (s *Spool) Accepted() int64 { return s.flow.Intake.Received.Load() }

// work lets a commit under way finish when ctx ends, or its messages would come twice.
func (s *Spool) work(ctx, abort context.Context) error {
	storing, endStoring := context.WithCancel(abort)
	defer endStoring()
	ctx, end := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer end()
	workers.Go(func() {
		defer endStoring()
		s.pump(ctx)
	})
	workers.Go(func() {
		defer endStoring()
		<-ctx.Done()
		_ = clock.Wait(storing, s.overflow.cfg.Clock, s.overflow.cfg.Grace/4) // it is cut short once the pump has ended
	})
	return s.overflow.work(storing, abort)
}

// pump takes what arrives along the way of the moment, until ctx ends.
func (s *Spool) pump(ctx context.Context) {
	for isNeeded := true; ctx.Err() == nil; {
		if !isNeeded {
			close(s.bypassed)
			<-ctx.Done()
		}
		if len(s.next) == 0 && !s.hasInFlow() {
			select {
			case d := <-s.arrivals:
				s.next = append(s.next, d)
			case <-ctx.Done():
			}
		}
		_ = s.overflow.take(ctx, func(w *way) { // the loop sees that ctx has ended
			if w.stores {
				s.store(w.ctx)
				return
			}
			passing, end := context.WithCancel(w.ctx)
			defer end()
			defer context.AfterFunc(ctx, end)()
			s.pass(passing)
			isNeeded = s.hasSteps || len(s.next) > 0
		})
	}
}

func (s *Spool) hasInFlow() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inFlow.Len() > 0
}

// pass gives messages to the flow, until it has none of them or ctx ends.
func (s *Spool) pass(ctx context.Context) {
	s.mu.Lock()
	s.ahead = nil // a row that is left must not be taken for a later message
	s.mu.Unlock()
	for {
		for len(s.next) > 0 {
			if s.passOne(ctx, s.next[0]) != nil {
				return
			}
			s.next = slices.Delete(s.next, 0, 1)
		}
		if !s.hasInFlow() {
			return
		}
		select {
		case d := <-s.arrivals:
			s.next = append(s.next, d)
		case <-s.emptied:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Spool) passOne(ctx context.Context, d transport.Delivery) error {
	if !s.hasSteps || d.Err != nil { // nothing will hold it up
		return s.flow.Deliver(ctx, d)
	}
	p := &passed{Envelope: d.Envelope, ackSource: d.Ack}
	s.mu.Lock()
	p.place = s.inFlow.PushBack(p)
	s.mu.Unlock()
	d.Ack = func() { s.settle(p, true) }
	err := s.flow.Deliver(ctx, d)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inFlow.Remove(p.place)
	}
	return err
}

// settle acknowledges a message that is now stored, or that the flow is done with.
func (s *Spool) settle(p *passed, isDone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.ackSource != nil {
		p.ackSource()
		p.ackSource = nil
		s.inFlow.Remove(p.place)
	}
	p.isDone = p.isDone || isDone
	if isDone && p.ackRow != nil {
		p.ackRow()
	}
	if s.inFlow.Len() == 0 {
		select {
		case s.emptied <- struct{}{}:
		default:
		}
	}
}

// store commits what the flow has and what has arrived, or as much as it can before ctx ends.
func (s *Spool) store(ctx context.Context) {
	s.gather()
	s.next = slices.DeleteFunc(s.next, func(d transport.Delivery) bool {
		if d.Err != nil && s.flow.DeadLetter(ctx, store.Unreadable, d.Envelope, d.Err) {
			d.Ack()
		}
		return d.Err != nil // no row can say why it is no message
	})
	var inFlow []*passed
	var entries []store.Entry // with no keys, so that each has a row
	s.mu.Lock()
	for e := s.inFlow.Front(); e != nil; e = e.Next() {
		p := e.Value.(*passed)
		inFlow, entries = append(inFlow, p), append(entries, store.Entry{Envelope: p.Envelope})
	}
	s.ahead = append(s.ahead, inFlow...)
	s.mu.Unlock()
	for _, d := range s.next {
		entries = append(entries, store.Entry{Envelope: d.Envelope})
	}
	if len(entries) == 0 {
		return
	}
	stored, _ := s.overflow.writer.append(ctx, entries) // the rest takes the next way
	for _, p := range inFlow[:min(stored, len(inFlow))] {
		s.settle(p, false)
	}
	stored = max(stored-len(inFlow), 0)
	for _, d := range s.next[:stored] {
		d.Ack()
	}
	s.next = slices.Delete(s.next, 0, stored)
}

// gather adds what soon arrives to next.
func (s *Spool) gather() {
	timer := s.overflow.cfg.Clock.NewTimer(spoolLinger)
	defer timer.Stop()
	hurried := false
	for size := 0; len(s.next) < window && size < batchBytes; {
		if !hurried && s.source.Pressure() == transport.WillDiscard {
			hurried = true
			timer.Reset(spoolHaste)
		}
		select {
		case d := <-s.arrivals:
			s.next = append(s.next, d)
			size += sizeOf(d.Envelope)
		case <-timer.C():
			return
		}
	}
}

// skips reports whether a row is of the next message that went ahead, and is then acknowledged with that.
func (s *Spool) skips(row transport.Delivery) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ahead) == 0 {
		return false
	}
	p := s.ahead[0]
	if p.ID != row.ID || p.Subject != row.Subject || !maps.Equal(p.Headers, row.Headers) || !bytes.Equal(p.Payload, row.Payload) {
		return false
	}
	s.ahead = slices.Delete(s.ahead, 0, 1)
	p.ackRow = row.Ack
	if p.isDone {
		row.Ack()
	}
	return true
}

// A spooledSource delivers to a spool in place of its flow.
type spooledSource struct {
	transport.Receiver
	spool *Spool
}

func (r spooledSource) Open(ctx context.Context, intake transport.Intake) error {
	return r.Receiver.Open(ctx, sourceIntake{intake, r.spool})
}

type sourceIntake struct {
	transport.Intake
	spool *Spool
}

func (i sourceIntake) Deliver(ctx context.Context, d transport.Delivery) error {
	if !wait.Closed(i.spool.bypassed) {
		select {
		case i.spool.arrivals <- d:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-i.spool.bypassed:
		}
	}
	return i.Intake.Deliver(ctx, d)
}

type rowIntake struct {
	transport.Intake
	spool *Spool
}

func (i rowIntake) Deliver(ctx context.Context, row transport.Delivery) error {
	if i.spool.skips(row) {
		return nil
	}
	return i.Intake.Deliver(ctx, row)
}
