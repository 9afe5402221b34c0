package transporttest_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A flawed is a transport on a queue, with a session, and with a flaw that the
// check of the same name must find.
type flawed struct {
	flaw  string
	queue memory.Queue
}

var flaws = []string{
	"Payloads", "Headers", "IDs", "EqualMessagesStayTwo", "ManyBatches", "EndedContext", "ImpossibleMessage",
	"AcksInAnyOrder", "Redelivery", "LateAck", "CloseWhileIntakeIsFull", "Started", "Sessions", "Reopen",
}

func (f *flawed) send(_ context.Context, e transport.Envelope) error {
	if e.ID == "impossible" {
		if f.flaw == "ImpossibleMessage" {
			return nil
		}
		return transport.Permanent(errors.New("refused"))
	}
	switch e = e.Clone(); f.flaw {
	case "Payloads":
		e.Payload = []byte(strings.ToValidUTF8(string(e.Payload), "?"))
	case "Headers":
		delete(e.Headers, "empty")
	case "IDs":
		e.ID = strings.ReplaceAll(e.ID, "+", " ")
	case "EqualMessagesStayTwo":
		e.ID = "hash"
	}
	f.queue.Put(e)
	return nil
}

type flawedSender struct {
	memory.SenderFunc
	flaw string
}

func (s flawedSender) Send(ctx context.Context, batch []transport.Envelope) []error {
	switch s.flaw {
	case "ManyBatches":
		batch = slices.Clone(batch)
		slices.Reverse(batch)
	case "EndedContext":
		ctx = context.WithoutCancel(ctx)
	}
	return s.SenderFunc.Send(ctx, batch)
}

type flawedReceiver struct {
	*memory.Receiver
	*transporttest.Session
	transport.Intake
	flaw   string
	latest func()
}

func (r *flawedReceiver) Open(ctx context.Context, intake transport.Intake) error {
	r.Intake = intake
	if r.flaw == "Reopen" { // the leak check is part of every check
		go func() { select {} }()
	}
	r.Report(transport.Connected, transport.Health{Connected: true, Subscribed: true})
	return r.Receiver.Open(ctx, r)
}

func (r *flawedReceiver) Deliver(ctx context.Context, d transport.Delivery) error {
	switch r.flaw {
	case "AcksInAnyOrder":
		d.Ack = func() {}
	case "Redelivery", "CloseWhileIntakeIsFull":
		d.Ack()
	case "LateAck":
		r.latest, d.Ack = d.Ack, func() { r.latest() }
	}
	return r.Intake.Deliver(ctx, d)
}

func (r *flawedReceiver) Started() <-chan struct{} {
	if r.flaw != "Started" {
		return r.Receiver.Started()
	}
	always := make(chan struct{})
	close(always)
	return always
}

func (r *flawedReceiver) Close(ctx context.Context) error {
	r.Report(transport.Disconnected, transport.Health{Subscribed: r.flaw == "Sessions"})
	return r.Receiver.Close(ctx)
}

const flawVariable = "TRANSPORTTEST_FLAW"

// TestTransport has no flaw unless the environment names one.
func TestTransport(t *testing.T) {
	traits := transporttest.Traits{KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true, Impossible: &transport.Envelope{ID: "impossible"}}
	transporttest.Run(t, traits, func(*testing.T) transporttest.Channel {
		f := &flawed{flaw: os.Getenv(flawVariable)}
		return transporttest.Channel{
			Sender: func() transport.Sender { return flawedSender{f.send, f.flaw} },
			Receiver: func() transport.Receiver {
				return &flawedReceiver{Receiver: f.queue.Receiver(), Session: transporttest.NewSession(), flaw: f.flaw}
			},
		}
	})
}

func TestSuiteFindsFlaws(t *testing.T) {
	for _, flaw := range flaws {
		t.Run(flaw, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestTransport$/^"+flaw+"$")
			cmd.Env = append(os.Environ(), flawVariable+"="+flaw)
			out, _ := cmd.CombinedOutput()
			if text := string(out); !strings.Contains(text, "--- FAIL: TestTransport/"+flaw) || strings.Contains(text, "panic") {
				t.Errorf("the check did not fail as it should:\n%s", out)
			}
		})
	}
}
