package transporttest

import (
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

func reopen(r *rig) {
	for range 2 {
		r.expectNoMore()
		r.closeReceiver()
		r.call("the sender's Close", r.sender.Close)
		r.call("the sender's Open", r.sender.Open)
		r.openReceiver()
	}
	r.expectNoMore()
}

func started(r *rig) {
	r.closeReceiver()
	if wait.Closed(r.receiver.Started()) {
		r.Error("Started is closed after Close")
	}
	r.receiver = r.channel.Receiver()
	early := r.receiver.Started()
	if wait.Closed(early) {
		r.Error("Started is closed before Open")
	}
	r.openReceiver()
	await(r, early, "the channel that Started gave before Open")
}

func sessions(r *rig) {
	r.expectNoMore()
	if s, ok := r.receiver.(transport.Session); ok {
		r.session("receiver", s, r.closeReceiver)
	}
	if s, ok := r.sender.(transport.Session); ok {
		r.session("sender", s, func() { r.call("the sender's Close", r.sender.Close) })
		r.call("the sender's Open", r.sender.Open)
	}
}

func (r *rig) session(end string, s transport.Session, closeIt func()) {
	r.Helper()
	if h := WaitHealth(r, s, func(h transport.Health) bool { return h.Connected }); h.Err != nil {
		r.Errorf("the %s works, but its health has the error %v", end, h.Err)
	}
	if e := WaitEvent(r, s, transport.Connected); !e.Connected {
		r.Errorf("the %s's connect event has the health %+v", end, e.Health)
	}
	changed := s.Changed()
	closeIt()
	if h := s.Health(r.Context()); h.Connected || h.Subscribed || len(h.ActiveTopics) > 0 {
		r.Errorf("the closed %s has the health %+v", end, h)
	}
	await(r, changed, "Changed after Close")
	if e := WaitEvent(r, s, transport.Disconnected); e.Connected {
		r.Errorf("the %s's disconnect event has the health %+v", end, e.Health)
	}
}
