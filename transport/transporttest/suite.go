package transporttest

import (
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

// A Channel is a way from senders to receivers that nobody else uses, such as a
// queue or a topic. Its functions return a new end, not yet open.
//
// The suite opens the sender first, and has one receiver open at a time. A later
// receiver stands for the first one after a restart of the process, so it must
// have the same client ID, stored offset or the like.
type Channel struct {
	Sender   func() transport.Sender
	Receiver func() transport.Receiver
}

// Traits say what a transport promises beyond what all do, and where it has limits.
type Traits struct {
	// Subject is the subject of every message sent; "orders/created" by default.
	Subject string
	// KeepsSubject says that a message arrives with the subject it was sent with.
	KeepsSubject bool
	// KeepsOrder says that messages arrive in the order they were sent in.
	KeepsOrder bool
	// Redelivers says that what was not acknowledged at Close arrives again.
	Redelivers bool
	// KeepsWhileClosed says that Send succeeds after the receiver has closed, and
	// that the next one gets the messages.
	KeepsWhileClosed bool
	// OneAtATime says that a message may not arrive until the one before it is acknowledged.
	OneAtATime bool
	// LowerCaseHeaders says that the names of headers arrive in lower case.
	LowerCaseHeaders bool
	// PlainHeaders says that a header's name must be an HTTP token, and that its
	// value cannot hold a control character or have space at either end.
	PlainHeaders bool
	// NoHeaders says that neither headers nor IDs are carried, so a message is known by its payload.
	NoHeaders bool
	// Lines says that only payloads for which [transport.IsLine] holds are carried.
	Lines bool
	// LargePayload is the size of the largest payload to try; 200 KiB by default.
	LargePayload int
	// Impossible, if set, is a message that the target can never take.
	Impossible *transport.Envelope
}

// Run checks a transport against the contracts of package transport. It calls
// newChannel for each check, and closes the ends that it opened before that
// function's cleanups run. A message may arrive with more headers than it had.
// No goroutine that an end starts may outlast its Close.
func Run(t *testing.T, traits Traits, newChannel func(t *testing.T) Channel) {
	for _, c := range []struct {
		name    string
		applies bool
		check   func(*rig)
	}{
		{"Payloads", true, payloads},
		{"Headers", !traits.NoHeaders, headers},
		{"IDs", !traits.NoHeaders, ids},
		{"EqualMessagesStayTwo", true, equalMessages},
		{"ManyBatches", true, manyBatches},
		{"OverlappingSends", true, overlappingSends},
		{"EndedContext", true, endedContext},
		{"ImpossibleMessage", traits.Impossible != nil, impossibleMessage},
		{"AcksInAnyOrder", true, acksInAnyOrder},
		{"Redelivery", traits.Redelivers, redelivery},
		{"AckSettlesNoEarlierMessage", traits.Redelivers && !traits.OneAtATime, ackAfterGap},
		{"LateAck", true, lateAck},
		{"CloseWhileIntakeIsFull", true, closeWhileFull},
		{"SentWhileClosed", traits.KeepsWhileClosed, sentWhileClosed},
		{"Reopen", true, reopen},
		{"Started", true, started},
		{"Sessions", true, sessions},
	} {
		if c.applies {
			t.Run(c.name, func(t *testing.T) {
				channel := newChannel(t)
				checkForLeaks(t)
				c.check(newRig(t, traits, channel))
			})
		}
	}
}
