package sqs_test

import (
	"bytes"
	"net/url"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sqs"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{
		KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true,
		Impossible: &transport.Envelope{ID: "impossible", Payload: bytes.Repeat([]byte("x"), 1<<20)},
	}
	for kind, newQueue := range map[string]func() *queue{"standard": standardQueue, "FIFO": fifoQueue} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				q := newQueue()
				return transporttest.Channel{
					Sender:   func() transport.Sender { return q.sender(t, "") },
					Receiver: func() transport.Receiver { return q.receiver(t, nil) },
				}
			})
		})
	}
}

func TestWrongURLs(t *testing.T) {
	newSender := func(u *url.URL) error { _, err := sqs.NewSender(u, transport.Options{}); return err }
	newReceiver := func(u *url.URL) error { _, err := sqs.NewReceiver(u, transport.Options{}); return err }
	for _, tt := range []struct {
		build     func(*url.URL) error
		url, want string
	}{
		{newSender, "sqs://", "want sqs://QUEUE"},
		{newSender, "sqs://host/123/q", "want sqs://QUEUE"},
		{newSender, "sqs://key:secret@q", "want sqs://QUEUE"},
		{newSender, "sqs://" + strings.Repeat("q", 76) + ".fifo", "want sqs://QUEUE"},
		{newSender, "sqs://q?endpoint=localhost:4566", "endpoint must be a URL"},
		{newSender, "sqs://q?group=a", `unknown URL parameter "group"`},
		{newSender, "sqs://q.fifo?group=a%20b", "group must be"},
		{newReceiver, "sqs://q?wait=21s", "up to 20s"},
		{newReceiver, "sqs://q?visibility=13h", "up to 12h"},
		{newReceiver, "sqs://q?visibility=1500ms", "whole seconds"},
	} {
		u, err := url.Parse(tt.url)
		check(t, err)
		if err := tt.build(u); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v; want %q", tt.url, err, tt.want)
		}
	}
}

func TestNoRegion(t *testing.T) {
	t.Setenv("AWS_REGION", "")
	q := standardQueue()
	if err := q.sender(t, "").Open(t.Context()); err == nil || !strings.Contains(err.Error(), "set AWS_REGION") {
		t.Errorf("Open returned %v", err)
	}
	check(t, transport.Send(patient(t), q.openSender(t, "region=eu-west-1"), transport.Envelope{}))
}

func TestFeeds(t *testing.T) {
	q := standardQueue()
	if s := q.sender(t, ""); s.Capabilities().Address.Feeds(q.receiver(t, nil).Receiver.Capabilities().Address) == nil || s.Capabilities().Address.Feeds(standardQueue().receiver(t, nil).Receiver.Capabilities().Address) != nil {
		t.Error("a sender must feed its own queue, and no other")
	}
}

func expectFewCalls(t *testing.T, q *queue, action string, messages int) {
	t.Helper()
	each := float64(q.count(action)) / float64(messages)
	t.Logf("%s: %.3f calls a message", action, each)
	if each > 0.15 {
		t.Error("want at most 0.15")
	}
}

func TestCallsThroughARoute(t *testing.T) {
	const n = 2000
	from, to := standardQueue().fill(n), standardQueue()
	run(t, runtime.Route{From: from.receiver(t, nil), To: runtime.To(to.sender(t, ""))})
	from.awaitEmpty(t)
	if got := len(to.bodies()); got != n {
		t.Errorf("%d of %d messages arrived", got, n)
	}
	expectFewCalls(t, from, receiving, n)
	expectFewCalls(t, to, sending, n)
	expectFewCalls(t, from, deleting, n)
}
