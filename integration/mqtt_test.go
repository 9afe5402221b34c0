//go:build integration

package integration

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/mqtt"
	"github.com/bridgectl/bridgectl/transport/open"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func mqttOptions(t *testing.T) open.Options {
	return open.Options{Route: t.Name(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func mqttReceiver(t *testing.T, url string, opts open.Options) *mqtt.Receiver {
	t.Helper()
	r, err := open.Receiver(url, opts)
	if err != nil {
		t.Fatal(err)
	}
	receiver, _ := r.(*mqtt.Receiver)
	return receiver
}

func mqttSender(t *testing.T, url string) transport.Sender {
	t.Helper()
	s, err := open.Sender(url, mqttOptions(t))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A subscription is an open receiver, and what it has delivered.
type subscription struct {
	*mqtt.Receiver
	transporttest.Intake
}

func (m *mosquitto) subscribe(t *testing.T, filter string, opts open.Options) *subscription {
	t.Helper()
	s := &subscription{Receiver: mqttReceiver(t, m.url(filter), opts)}
	s.start(t, &s.Intake)
	return s
}

func (s *subscription) start(t *testing.T, intake transport.Intake) {
	t.Helper()
	if err := s.Open(t.Context(), intake); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	transporttest.WaitHealth(t, s, func(h transport.Health) bool { return h.Subscribed })
}

func (s *subscription) stop() { _ = s.Close(context.Background()) }

// expect acknowledges the next messages, which must have these subjects.
func (s *subscription) expect(t *testing.T, subjects ...string) {
	t.Helper()
	for _, want := range subjects {
		d := s.Next(t)
		d.Ack()
		if d.Subject != want {
			t.Fatalf("a message on %q arrived; want one on %q", d.Subject, want)
		}
	}
}

// publish sends a message to each subject.
func (m *mosquitto) publish(t *testing.T, like transport.Envelope, subjects ...string) {
	t.Helper()
	s := mqttSender(t, m.url(""))
	if err := s.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer s.Close(t.Context())
	for _, like.Subject = range subjects {
		if err := transport.Send(t.Context(), s, like); err != nil {
			t.Fatal(err)
		}
	}
}

var reading = transport.Envelope{Payload: []byte("21.5")}

func numbered(prefix string, n int) (subjects []string) {
	for i := range n {
		subjects = append(subjects, fmt.Sprint(prefix, i))
	}
	return subjects
}

func TestMQTTConformance(t *testing.T) {
	traits := transporttest.Traits{
		KeepsSubject: true, KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true, PlainHeaders: true,
		Impossible: &transport.Envelope{Subject: "orders/large", Payload: make([]byte, 2<<20)},
	}
	for name, c := range map[string]struct{ limit, params string }{
		"QoS1": {"max_packet_size 1000000", ""},
		"QoS2": {"max_packet_size 1000000", "?qos=2"},
		// Mosquitto does not announce this limit, and refuses the message instead.
		"UnannouncedLimit": {"message_size_limit 1000000", ""},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, "mosquitto")
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				m := startMosquitto(t, c.limit)
				return transporttest.Channel{
					Sender:   func() transport.Sender { return mqttSender(t, m.url(c.params)) },
					Receiver: func() transport.Receiver { return mqttReceiver(t, m.url("orders/#"+c.params), mqttOptions(t)) },
				}
			})
		})
	}
}

func TestMQTTRemovedFilterGoesAndTheBacklogStays(t *testing.T) {
	for name, c := range map[string]struct{ params, prefix string }{"Plain": {}, "Shared": {"&share=g", "$share/g/"}} {
		t.Run(name, func(t *testing.T) {
			m := startMosquitto(t, "log_type all")
			m.subscribe(t, "kept/+/t?topic=gone/+/t&topic=old/%23"+c.params, mqttOptions(t)).stop()
			m.publish(t, reading, "kept/1/t", "gone/2/t", "old/3", "kept/4/t")

			s := m.subscribe(t, "kept/+/t?qos=1"+c.params, mqttOptions(t))
			s.expect(t, "kept/1/t", "gone/2/t", "old/3", "kept/4/t")
			s.stop()
			for _, filter := range []string{"gone/+/t", "old/#"} {
				m.log.await(t, s.ClientID()+" "+c.prefix+filter+"\n")
			}

			// With the filters back, whatever the broker had queued for them would arrive.
			m.publish(t, reading, "gone/5/t", "old/6", "kept/7/t")
			m.subscribe(t, "kept/+/t?topic=gone/+/t&topic=old/%23"+c.params, mqttOptions(t)).expect(t, "kept/7/t")
		})
	}
}

func TestMQTTRetainedMessageIsFetchedOnce(t *testing.T) {
	m := startMosquitto(t)
	m.publish(t, transport.Envelope{Headers: map[string]string{mqtt.RetainHeader: "true"}, Payload: []byte("on")}, "plant/state")
	s := m.subscribe(t, "plant/#", mqttOptions(t))
	s.expect(t, "plant/state")
	s.stop()

	s = m.subscribe(t, "plant/#", mqttOptions(t))
	recorder := mqttOptions(t)
	recorder.Ephemeral = true
	present := m.subscribe(t, "plant/#", recorder)
	m.publish(t, reading, "plant/next")
	s.expect(t, "plant/next")
	present.expect(t, "plant/next")
}

func TestMQTTSharedSubscriptionSplitsTheWork(t *testing.T) {
	m := startMosquitto(t)
	var members []*subscription
	for instance, filter := range map[string]string{"one": "jobs/#?share=g", "two": "$share/g/jobs/#"} {
		opts := mqttOptions(t)
		opts.Instance = instance
		members = append(members, m.subscribe(t, filter, opts))
	}
	m.publish(t, reading, numbered("jobs/", 20)...)
	seen := map[string]bool{}
	for _, s := range members {
		for range 10 { // Mosquitto deals them out in turn
			seen[s.Next(t).Subject] = true
		}
	}
	if len(seen) != 20 {
		t.Errorf("the members got %v; want each of 20 jobs once", seen)
	}
}

func TestMQTTTakeoverIsAnError(t *testing.T) {
	m, log, opts := startMosquitto(t), new(brokerLog), mqttOptions(t)
	opts.Logger = slog.New(slog.NewTextHandler(log, nil))
	first := m.subscribe(t, "plant/#", opts)
	m.subscribe(t, "plant/#", mqttOptions(t))
	if e := transporttest.WaitEvent(t, first, transport.Disconnected); !errors.Is(e.Err, mqtt.ErrTakenOver) {
		t.Errorf("the connection ended with %v", e.Err)
	}
	log.await(t, `level=ERROR msg="session taken over`)
}

func TestMQTTEphemeralLeavesNoSession(t *testing.T) {
	m, opts := startMosquitto(t), mqttOptions(t)
	opts.Ephemeral = true
	recorder := m.subscribe(t, "plant/#", opts)
	recorder.stop()
	m.publish(t, reading, "plant/between")

	heir := m.subscribe(t, "plant/#?client_id="+recorder.ClientID(), mqttOptions(t))
	m.publish(t, reading, "plant/after")
	heir.expect(t, "plant/after")
}

func TestMQTTEphemeralSparesTheSessionInItsURL(t *testing.T) {
	m, opts := startMosquitto(t), mqttOptions(t)
	m.subscribe(t, "plant/#?client_id=route", opts).stop()
	m.publish(t, reading, "plant/backlog")
	opts.Ephemeral = true
	m.subscribe(t, "plant/#?client_id=route", opts).stop()

	s := m.subscribe(t, "plant/#?client_id=route", mqttOptions(t))
	m.publish(t, reading, "plant/after")
	s.expect(t, "plant/backlog", "plant/after")
}

// A blockedIntake has no room until it is released.
type blockedIntake struct {
	transport.Intake
	released chan struct{}
}

func (in blockedIntake) Deliver(ctx context.Context, d transport.Delivery) error {
	select {
	case <-in.released:
		return in.Intake.Deliver(ctx, d)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestMQTTBlockedTargetKeepsItsConnection(t *testing.T) {
	// The large messages fill the inbox, so that the receiver stops reading.
	for name, size := range map[string]int{"Small": 256, "Large": 512 << 10} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := startMosquitto(t, "log_type all")
			s := &subscription{Receiver: mqttReceiver(t, m.url("plant/#?keepalive=1s"), mqttOptions(t))}
			target := blockedIntake{&s.Intake, make(chan struct{})}
			s.start(t, target)
			subjects := numbered("plant/", 60)
			m.publish(t, transport.Envelope{Payload: make([]byte, size)}, subjects...)

			ping := "Received PINGREQ from " + s.ClientID()
			m.log.awaitTimes(t, ping, strings.Count(m.log.String(), ping)+7) // two in a keepalive
			close(target.released)
			s.expect(t, subjects...)
			if n := strings.Count(m.log.String(), " as "+s.ClientID()); n != 1 {
				t.Errorf("the receiver connected %d times", n)
			}
		})
	}
}

func TestMQTTMovesFromTheFormerSession(t *testing.T) {
	for _, params := range []string{"?qos=1", "?qos=2", "?prefetch=3", "?share=g"} {
		t.Run(params, func(t *testing.T) {
			t.Parallel()
			m, log := startMosquitto(t), new(brokerLog)
			subscribe := func(route, former string) *subscription {
				opts := open.Options{Route: route, FormerRoute: former, Logger: slog.New(slog.NewTextHandler(log, nil))}
				return m.subscribe(t, "plant/#"+params, opts)
			}
			m.publish(t, transport.Envelope{Headers: map[string]string{mqtt.RetainHeader: "true"}, Payload: []byte("on")}, "plant/state")
			old := subscribe("old", "")
			if params != "?share=g" {
				old.expect(t, "plant/state")
			}
			old.stop()
			backlog := numbered("plant/old/", 20)
			m.publish(t, reading, backlog...)

			// The first start ends half way.
			s := subscribe("new", "old")
			s.expect(t, backlog[:10]...)
			s.stop()
			s = subscribe("new", "old")
			s.expect(t, backlog[10:]...)
			log.await(t, "the former session is empty")
			m.publish(t, reading, "plant/1")
			s.expect(t, "plant/1")
			s.stop()

			subscribe("old", "").stop()
			if n := strings.Count(log.String(), "client_id="+old.ClientID()+" resumed=false"); n != 2 {
				t.Errorf("the former session was not removed:\n%s", log)
			}
		})
	}
}

func TestMQTTFormerBacklogComesFirstAndIsNotShared(t *testing.T) {
	m := startMosquitto(t)
	subscribe := func(route, former string) *subscription {
		opts := mqttOptions(t)
		opts.Route, opts.FormerRoute = route, former
		return m.subscribe(t, "plant/#", opts)
	}
	subscribe("old", "").stop()
	m.publish(t, reading, "plant/backlog")
	first := subscribe("first", "old")
	held := first.Next(t)
	m.publish(t, reading, "plant/1")
	held.Ack()
	first.expect(t, "plant/1")

	second := subscribe("second", "old")
	later := numbered("plant/later/", 10)
	m.publish(t, reading, later...)
	for _, s := range []*subscription{first, second} {
		for _, want := range later {
			d := s.Next(t)
			for d.Subject != want { // what came as a session unsubscribed may come twice
				d.Ack()
				d = s.Next(t)
			}
			d.Ack()
		}
	}
	if held.Subject != "plant/backlog" {
		t.Errorf("%q came first", held.Subject)
	}
}
