//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

const version311 = "?version=3.1.1"

// startNATSWithMQTT returns the URL of a broker that speaks only MQTT 3.1.1, up to its topic.
func startNATSWithMQTT(t *testing.T) string {
	t.Helper()
	address := "127.0.0.1:" + freePorts(t)[0]
	startNATS(t, fmt.Sprintf("mqtt {listen: %q, ack_wait: 1h}", address))
	return "mqtt://" + address + "/"
}

func TestMQTT311Conformance(t *testing.T) {
	traits := transporttest.Traits{
		KeepsSubject: true, KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true, NoHeaders: true,
		Impossible: &transport.Envelope{Subject: "orders/#"},
	}
	mosquitto := func(t *testing.T) string { return startMosquitto(t).url("") }
	for name, c := range map[string]struct {
		start  func(*testing.T) string
		params string
	}{
		"Mosquitto": {mosquitto, version311},
		"QoS2":      {mosquitto, version311 + "&qos=2"},
		"NATS":      {startNATSWithMQTT, version311},
	} {
		t.Run(name, func(t *testing.T) {
			traits := traits
			traits.Redelivers = name != "NATS" // which does so after its ack_wait, and not when a session is resumed
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				root := c.start(t)
				return transporttest.Channel{
					Sender:   func() transport.Sender { return mqttSender(t, root+c.params) },
					Receiver: func() transport.Receiver { return mqttReceiver(t, root+"orders/#"+c.params, mqttOptions(t)) },
				}
			})
		})
	}
}

func TestBrokerWithoutMQTT5IsToldAtOnce(t *testing.T) {
	const hint = "does not speak MQTT 5; for MQTT 3.1.1, add ?version=3.1.1"
	s, url := newSite(t), startNATSWithMQTT(t)+"a"
	for _, args := range [][]string{{"send", url}, {"record", url}, {"test", "--send", url, "--receive", url}} {
		if out := s.exec(2, append(args, "--timeout", "1h")...); !strings.Contains(out, hint) {
			t.Errorf("%s said:\n%s", args[0], out)
		}
	}
	startProgram(t, s.program, s.dir, "run", "--from", url, "--to", "file:out.jsonl").stderr.await(t, hint)
	startTest(t, "--send", url+version311, "--receive", url+version311, "--traffic", "mixed", "--count", "200").expect(t, "pass")
}

// Mosquitto sends only 20 messages ahead, so the route never holds the hundreds that mean pressure in MQTT 5.
func TestMQTT311StoresBeforeTheBrokersQueueOverflows(t *testing.T) {
	const rounds, each = 5, 600
	for name, c := range map[string]struct {
		status int32
		steps  string
	}{
		"a target that is down": {http.StatusServiceUnavailable, ""},
		"a slow step":           {http.StatusOK, "{throttle: 1/h}"},
	} {
		t.Run(name, func(t *testing.T) {
			s, m, h := newSite(t), startMosquitto(t, "log_type all"), startWebhook(t, c.status)
			routes := func(steps string) string {
				return tempFile(t, "routes.yaml", fmt.Sprintf("{store: %q, routes: [{id: r, from: %q, to: [%q], steps: [%s]}]}", s.dir+"/bridge.db", m.url("a"+version311), h.url, steps))
			}
			b, payloads := s.start(routes(c.steps)), numbered("", rounds*each)
			for round := range rounds {
				produce(t, m.url("a"), payloads[round*each:][:each]...)
				m.log.awaitTimes(t, "Received PUBACK from", (round+1)*each-19) // a few may be held without risk
			}
			must(t, b.cmd.Process.Kill())
			b.wait()
			h.status.Store(http.StatusOK)
			h.acceptsAll(t, s.start(routes("{throttle: 100000/s}")), payloads)
		})
	}
}

func TestMQTT311TwoWayBridgeInOneProcessCarriesEachMessageOnce(t *testing.T) {
	a, b := startMosquitto(t), startMosquitto(t)
	newSite(t).start(tempFile(t, "routes.yaml", fmt.Sprintf("routes: [{id: up, from: %q, to: %q}, {id: down, from: %q, to: %q}]",
		a.url("site/#"+version311), b.url(version311), b.url("site/#"+version311), a.url(version311))))
	atA, atB := a.subscribe(t, "site/#", mqttOptions(t)), b.subscribe(t, "site/#", mqttOptions(t))
	// An echo would come before the next message from the other side. An equal message is no echo.
	for i, m := range []*mosquitto{a, b, a, b, a, b} {
		subject := fmt.Sprint("site/", i/2)
		m.publish(t, reading, subject)
		atA.expect(t, subject)
		atB.expect(t, subject)
	}
}

func TestMQTT311LoopThroughTwoProcessesIsLogged(t *testing.T) {
	a, b := startMosquitto(t), startMosquitto(t)
	up := newSite(t).start("--from", a.url("site/#"+version311), "--to", b.url(version311))
	newSite(t).start("--from", b.url("site/#"+version311), "--to", a.url(version311))
	a.publish(t, reading, "site/1")
	up.stderr.await(t, "may be going round in a loop")
}

func TestMQTT311MessageThatEndsTheConnectionIsDeadLetteredAlone(t *testing.T) {
	near, far := startMosquitto(t), startMosquitto(t, "max_packet_size 1000")
	got := far.subscribe(t, "site/#", mqttOptions(t))
	b := newSite(t).start("--from", near.url("site/#"), "--to", far.url(version311))
	near.publish(t, transport.Envelope{Payload: make([]byte, 2000)}, "site/large")
	small := numbered("site/", 50)
	near.publish(t, reading, small...)
	got.expect(t, small...)
	b.stderr.await(t, "while the target accepted other messages")
}
