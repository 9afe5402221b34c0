package mqtt

import (
	"io"
	"testing"
	"time"

	v3 "github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

const version311 = "?version=3.1.1"

func TestConformance311(t *testing.T) {
	traits := transporttest.Traits{
		KeepsSubject: true, Redelivers: true, KeepsWhileClosed: true, NoHeaders: true,
		Impossible: &transport.Envelope{Subject: "orders/#"},
	}
	transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
		root, opts := "mqtt://plant:secret@"+serveMochi(t, "plant:secret", nil), transport.Options{Route: "orders"}
		return transporttest.Channel{
			Sender:   func() transport.Sender { return build(t, NewSender, root+version311, opts) },
			Receiver: func() transport.Receiver { return build(t, NewReceiver, root+"/orders/#"+version311, opts) },
		}
	})
}

func TestBadURLs311(t *testing.T) {
	for text, want := range map[string]string{
		"mqtt://h/a?version=3":                       "must be 5 or 3.1.1",
		"mqtt://h/a?version=3.1.1&session_expiry=1h": `unknown URL parameter "session_expiry"`,
		"mqtt://:secret@h/a?version=3.1.1":           "no password without a user name",
	} {
		_, err := parse(NewReceiver, text, transport.Options{})
		wantError(t, err, want)
	}
}

// answer311 accepts a connection of MQTT 3.1.1, and answers with a return code.
func (s *script) answer311(code byte) {
	s.Helper()
	s.pickUp()
	_, err := v3.ReadPacket(s.socket)
	check(s.T, err)
	_, err = s.socket.Write([]byte{0x20, 2, 0, code})
	check(s.T, err)
}

func (s *script) sender311(rest string) *Sender {
	sender := build(s.T, NewSender, s.url(rest+version311), transport.Options{})
	check(s.T, sender.Open(s.Context()))
	closeNow(s.T, sender.Close)
	return sender
}

func TestRefusals311(t *testing.T) {
	for code, want := range map[byte]string{1: "take version out", 4: "Bad User Name or Password (0x04)", 5: "Not authorized (0x05)"} {
		s := newScript(t)
		sender := s.sender311("a")
		s.answer311(code)
		wantError(t, failure(t, sender), want)
	}
}

func TestABrokerThatHangsUpOnAPublishMakesItSuspect311(t *testing.T) {
	s := newScript(t)
	sender := s.sender311("a")
	s.answer311(0)
	outcome := make(chan error, 1)
	go func() {
		e := transport.Envelope{ID: "id", Headers: map[string]string{"not": "for\nMQTT", RetainHeader: "true"}, Payload: []byte("on")}
		outcome <- transport.Send(t.Context(), sender, e)
	}()
	const want = "\x33\x07\x00\x01a\x00\x01on"
	got := make([]byte, len(want))
	_, err := io.ReadFull(s.socket, got)
	check(t, err)
	if string(got) != want {
		t.Errorf("the publish is %q; want %q", got, want)
	}
	s.socket.Close()
	if err := <-outcome; !transport.IsSuspect(err) {
		t.Errorf("the outcome is %v; want a suspect error", err)
	}
}

// connected311 returns a sender, and a function that subscribes to its broker.
func connected311(t *testing.T, opts transport.Options) (*Sender, func(params string, opts transport.Options) *transporttest.Intake) {
	root := "mqtt://" + serveMochi(t, ":", nil)
	sender := build(t, NewSender, root+version311, opts)
	check(t, sender.Open(t.Context()))
	closeNow(t, sender.Close)
	return sender, func(params string, opts transport.Options) *transporttest.Intake {
		r, in := build(t, NewReceiver, root+"/#"+params, opts), new(transporttest.Intake)
		check(t, r.Open(t.Context(), in))
		closeNow(t, r.Close)
		transporttest.WaitHealth(t, r, func(h transport.Health) bool { return h.Subscribed })
		return in
	}
}

func TestARecorderSkipsRetainedMessages311(t *testing.T) {
	sender, subscribe := connected311(t, transport.Options{})
	witness := subscribe(version311, transport.Options{Route: "witness"})
	check(t, transport.Send(t.Context(), sender, transport.Envelope{Subject: "old", Payload: []byte("on"), Headers: map[string]string{RetainHeader: "true"}}))
	witness.Next(t) // this broker acknowledges before it looks for subscribers
	if d := subscribe(version311, transport.Options{Route: "r"}).Next(t); d.Subject != "old" {
		t.Errorf("a route got %q first", d.Subject)
	}
	recorder := subscribe(version311, transport.Options{Ephemeral: true})
	check(t, transport.Send(t.Context(), sender, transport.Envelope{Subject: "new"}))
	if d := recorder.Next(t); d.Subject != "new" {
		t.Errorf("a recorder got %q first", d.Subject)
	}
}

func TestEachSourceOfTheProcessGetsViaBackOnce311(t *testing.T) {
	opts := transport.Options{Clock: clocktest.NewFake(), Route: "old"}
	sender, subscribe := connected311(t, opts)
	sources := []*transporttest.Intake{subscribe(version311, opts), subscribe("", transport.Options{Clock: opts.Clock, Route: "new"})}
	for _, via := range []string{"a trail", ""} { // the second is as from another client
		check(t, transport.Send(t.Context(), sender, transport.Envelope{Subject: "a", Payload: []byte("on"), Headers: map[string]string{transport.ViaHeader: via}}))
		for i, in := range sources {
			if got := in.Next(t).Headers[transport.ViaHeader]; got != via {
				t.Errorf("source %d got the trail %q; want %q", i, got, via)
			}
		}
	}
}

func TestAnEchoThatNeverCameIsForgotten(t *testing.T) {
	var e echoes
	d, now := digestOf("a", nil), time.Now()
	e.expect(d, "dropped", now)
	e.expect(d, "fresh", now.Add(echoWithin))
	later := now.Add(echoWithin + time.Second)
	if via, _ := e.take(d, later); via != "fresh" {
		t.Errorf("the trail is %q", via)
	}
	if via, ok := e.take(d, later); ok {
		t.Errorf("%q is still expected", via)
	}
}

func TestOnlyAMessageThatKeepsComingIsWarnedOf(t *testing.T) {
	var r repeats
	j, log := newJournal()
	now := time.Now()
	for i := range 2 * loopRounds {
		r.count(digestOf("a", []byte("slow")), "a", now, log)
		r.count(digestOf("a", []byte{byte(i)}), "a", now, log)
		now = now.Add(time.Second)
	}
	if j.has("loop") {
		t.Error("a reading that is repeated each second was taken for a loop")
	}
	for range 2 * loopRounds {
		r.count(digestOf("a", nil), "a", now, log)
	}
	if !j.has("loop") || j.has("loop") {
		t.Error("want one warning")
	}
}
