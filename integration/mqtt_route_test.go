//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

// start starts a bridge, and returns once it is ready.
func (s *site) start(args ...string) *invocation {
	s.t.Helper()
	b := startProgram(s.t, s.program, s.dir, append([]string{"run"}, args...)...)
	b.stderr.await(s.t, "msg=ready")
	return b
}

func TestMQTTOutageBeyondTheBrokersQueueLosesNothing(t *testing.T) {
	const rounds, each = 16, 400 // more than Mosquitto's queue and the prefetch together
	s, m, h := newSite(t), startMosquitto(t, "log_type all"), startWebhook(t, http.StatusServiceUnavailable)
	args := []string{"--from", m.url("a"), "--to", h.url}
	b := s.start(args...)
	payloads := numbered("", rounds*each)
	for round := range rounds {
		produce(t, m.url("a"), payloads[round*each:][:each]...)
		if round == rounds/2 {
			b.signal(t, syscall.SIGKILL)
			b.wait()
			b = s.start(args...)
		}
		m.log.awaitTimes(t, "Received PUBACK from", (round+1)*each)
	}
	h.status.Store(http.StatusOK)
	h.acceptsAll(t, b, payloads)
}

// acceptsAll waits for numbered payloads, which may be repeated but not skipped.
func (h *webhook) acceptsAll(t *testing.T, b *invocation, payloads []string) {
	t.Helper()
	h.accepts(t, "", payloads[len(payloads)-1])
	next := 0
	for _, match := range regexp.MustCompile(`200 :(\d+);`).FindAllStringSubmatch(h.log.String(), -1) {
		switch n := orFatal(strconv.Atoi(match[1]))(t); {
		case n == next:
			next++
		case n > next:
			t.Fatalf("%d arrived before %d:\n%s", n, next, &b.stderr)
		}
	}
	if next != len(payloads) {
		t.Errorf("%d of %d arrived", next, len(payloads))
	}
}

func TestMQTTThrottleBeyondTheBrokersQueueLosesNothing(t *testing.T) {
	const rounds, each = 8, 600 // each round is enough for the route to store
	s, m, h := newSite(t), startMosquitto(t, "log_type all"), startWebhook(t, http.StatusOK)
	start := func(steps string) *invocation {
		text := fmt.Sprintf("routes: [{id: r, from: %q, to: [%q], steps: [%s]}]", m.url("a"), h.url, steps)
		if err := os.WriteFile(filepath.Join(s.dir, "routes.yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return s.start("routes.yaml")
	}
	b := start("{throttle: 1/h}")
	payloads := numbered("", rounds*each)
	for round := range rounds {
		produce(t, m.url("a"), payloads[round*each:][:each]...)
		m.log.awaitTimes(t, "Received PUBACK from", (round+1)*each)
	}
	b.signal(t, syscall.SIGKILL)
	b.wait()
	b = start("{throttle: 100000/s}")
	h.acceptsAll(t, b, payloads)
}

func TestMQTTNothingIsStoredWhileTheTargetKeepsUp(t *testing.T) {
	m, h := startMosquitto(t), startWebhook(t, http.StatusOK)
	b := newSite(t).start("--from", m.url("a"), "--to", h.url)
	for payloads := range slices.Chunk(numbered("", 2000), 200) {
		produce(t, m.url("a"), payloads...)
		h.accepts(t, "", payloads[len(payloads)-1])
	}
	if strings.Contains(b.stderr.String(), "outbox") {
		t.Error(&b.stderr)
	}
}

func TestMQTTBacklogDoesNotKeepARouteFromBeingReady(t *testing.T) {
	s, m, h := newSite(t), startMosquitto(t), startWebhook(t, http.StatusServiceUnavailable)
	file := tempFile(t, "routes.yaml", fmt.Sprintf("routes: {id: r, from: %q, to: %q, delivery: direct_hold}\n", m.url("a"), h.url))
	s.run(file)()
	m.publish(t, transport.Envelope{Payload: make([]byte, 256<<10)}, slices.Repeat([]string{"a"}, 100)...)
	s.start("--shutdown-timeout", "10ms", file).stderr.await(t, "resumed=true")
}

func TestMQTTSessionLostDuringAStopIsAnError(t *testing.T) {
	const lost = `level=ERROR msg="the broker has lost the session`
	s, m, h := newSite(t), startMosquitto(t), startWebhook(t, http.StatusOK)
	args := []string{"--from", m.url("a"), "--to", h.url}
	for _, payload := range []string{"new", "resumed"} {
		b := s.start(args...)
		produce(t, m.url("a"), payload)
		h.accepts(t, "", payload)
		b.signal(t, syscall.SIGTERM)
		if b.wait() != 0 || strings.Contains(b.stderr.String(), lost) {
			t.Fatal(&b.stderr)
		}
	}
	m.stop()
	m.start(t)
	s.start(args...).stderr.await(t, lost)
}

func TestMQTTDeniedTopicIsDeadLetteredAlone(t *testing.T) {
	acl := tempFile(t, "acl", "topic readwrite site/ok/#\n")
	s, near, far := newSite(t), startMosquitto(t), startMosquitto(t, "acl_file "+acl)
	got := far.subscribe(t, "site/ok/#", mqttOptions(t))
	b := s.start("--from", near.url("site/#"), "--to", far.url(""))
	allowed := numbered("site/ok/", 50)
	near.publish(t, reading, slices.Insert(slices.Clone(allowed), 1, "site/private")...)
	got.expect(t, allowed...)
	b.stderr.await(t, "while the target accepted other messages")
	near.publish(t, reading, "site/ok/last")
	got.expect(t, "site/ok/last")
}

func TestMQTTBrokerThatDeniesEverythingIsAnOutage(t *testing.T) {
	acl := tempFile(t, "acl", "topic read #\n")
	near, far := startMosquitto(t), startMosquitto(t, "acl_file "+acl, "log_type all")
	b := newSite(t).start("--from", near.url("site/#"), "--to", far.url(""), "--shutdown-timeout", "10ms")
	near.publish(t, reading, numbered("site/", 50)...)
	far.log.awaitTimes(t, "Denied PUBLISH", 60)
	if log := b.stderr.String(); !strings.Contains(log, "not authorized") || strings.Contains(log, "dead-lettered") {
		t.Error(log)
	}
}

func TestMQTTTwoWayBridgeCarriesEachMessageOnce(t *testing.T) {
	a, b := startMosquitto(t), startMosquitto(t)
	// Each way has a process of its own.
	newSite(t).run("--from", a.url("site/#"), "--to", b.url(""))
	newSite(t).run("--from", b.url("site/#"), "--to", a.url(""))
	atA, atB := a.subscribe(t, "site/#", mqttOptions(t)), b.subscribe(t, "site/#", mqttOptions(t))
	// An echo would come before the next message from the other side.
	for i, m := range []*mosquitto{a, b, a, b, a} {
		subject := fmt.Sprint("site/", i)
		m.publish(t, reading, subject)
		atA.expect(t, subject)
		atB.expect(t, subject)
	}
}
