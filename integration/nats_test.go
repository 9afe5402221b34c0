//go:build integration

package integration

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/clock"
)

// ordersStream makes the stream ORDERS, for orders.>, with a client that is not ours.
func (s *natsServer) ordersStream(t *testing.T, config jetstream.StreamConfig) jetstream.JetStream {
	t.Helper()
	client := orFatal(nats.Connect(s.url(""), nats.Timeout(time.Minute)))(t)
	t.Cleanup(client.Close)
	js := orFatal(jetstream.New(client, jetstream.WithDefaultTimeout(time.Minute)))(t)
	config.Name, config.Subjects = "ORDERS", []string{"orders.>"}
	orFatal(js.CreateStream(t.Context(), config))(t)
	return js
}

// publishNumbers stores messages whose payloads are n numbers in a row.
func publishNumbers(t *testing.T, js jetstream.JetStream, first, n int) {
	t.Helper()
	var acks []jetstream.PubAckFuture
	for i := first; i < first+n; i++ {
		acks = append(acks, orFatal(js.PublishAsync("orders.created", fmt.Append(nil, i)))(t))
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			t.Fatal(err)
		}
	}
}

// A natsJudge reads a stream of numbers, in which each must first come after all lower ones.
type natsJudge struct {
	messages     jetstream.MessagesContext
	next, copies int
}

func newNATSJudge(t *testing.T, js jetstream.JetStream) *natsJudge {
	t.Helper()
	consumer := orFatal(js.OrderedConsumer(t.Context(), "ORDERS", jetstream.OrderedConsumerConfig{}))(t)
	j := &natsJudge{messages: orFatal(consumer.Messages())(t)}
	t.Cleanup(j.messages.Stop)
	return j
}

// await reads until the first n numbers have come.
func (j *natsJudge) await(t *testing.T, n int, bridge *invocation) {
	t.Helper()
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for j.next < n {
		m, err := j.messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			t.Fatalf("message %d did not arrive: %v\n%s", j.next, err, &bridge.stderr)
		}
		switch number := orFatal(strconv.Atoi(string(m.Data())))(t); {
		case number > j.next:
			t.Fatalf("message %d arrived before %d\n%s", number, j.next, &bridge.stderr)
		case number < j.next:
			j.copies++
		default:
			j.next++
		}
	}
}

// TestNATSSurvivesKillsAndCuts does each damage while a burst is on its way. A stalled
// link holds the rest of the burst back, so that the bridge cannot finish it first.
func TestNATSSurvivesKillsAndCuts(t *testing.T) {
	t.Parallel()
	const rounds, burst = 40, 1000
	near, far := startNATS(t), startNATS(t)
	source, judge := near.ordersStream(t, jetstream.StreamConfig{}), newNATSJudge(t, far.ordersStream(t, jetstream.StreamConfig{}))
	ports := freePorts(t)
	down := &stage.Link{Name: "down", Listen: "127.0.0.1:" + ports[0], To: near.address}
	up := &stage.Link{Name: "up", Listen: "127.0.0.1:" + ports[1], To: far.address}
	links := stage.Stage{Links: []*stage.Link{down, up}}
	must(t, links.Begin(t.Context(), func(err error) { t.Error(err) }))
	defer links.End()
	store := filepath.Join(t.TempDir(), "bridge.db")
	start := func() *invocation {
		return startBridgectl(t, "run", "--from", "nats://"+down.Listen+"/orders.>", "--to", "nats://"+up.Listen, "--store", store)
	}

	bridge, ctx := start(), context.Background()
	for round := range rounds {
		publishNumbers(t, source, round*burst, burst/2)
		judge.await(t, round*burst+1, bridge)
		link := links.Links[round/2%2]
		must(t, link.Stall(ctx))
		publishNumbers(t, source, round*burst+burst/2, burst/2)
		if round%2 == 0 {
			bridge.signal(t, syscall.SIGKILL)
			bridge.wait()
		}
		must(t, link.Cut(ctx))
		must(t, link.Restore(ctx))
		if round%2 == 0 {
			bridge = start()
		}
	}
	judge.await(t, rounds*burst, bridge)
	t.Logf("%d messages, 20 kills and 20 cuts: none lost or out of order, and %d copies", judge.next, judge.copies)
}

func TestNATSStopsRepeatNothing(t *testing.T) {
	t.Parallel()
	const rounds, burst = 5, 3000
	near, far := startNATS(t), startNATS(t)
	source, judge := near.ordersStream(t, jetstream.StreamConfig{}), newNATSJudge(t, far.ordersStream(t, jetstream.StreamConfig{}))
	store := filepath.Join(t.TempDir(), "bridge.db")
	for round := range rounds {
		publishNumbers(t, source, round*burst, burst)
		bridge := startBridgectl(t, "run", "--from", near.url("orders.>"), "--to", far.url(""), "--store", store)
		bridge.stderr.await(t, "msg=ready")
		judge.await(t, round*burst+1, bridge)
		if round == rounds-1 {
			judge.await(t, rounds*burst, bridge)
		}
		bridge.signal(t, syscall.SIGTERM)
		bridge.wait()
	}
	if judge.copies > 0 {
		t.Errorf("%d messages were repeated", judge.copies)
	}
}

// A stream that keeps 1,000 messages takes 3,000 while the target is down.
func TestNATSRouteStoresBeforeItsStreamDiscards(t *testing.T) {
	t.Parallel()
	const limit = 1000
	near, far := startNATS(t), startNATS(t)
	source := near.ordersStream(t, jetstream.StreamConfig{MaxMsgs: limit})
	bridge := startBridgectl(t, "run", "--from", near.url("orders.>"), "--to", far.url("orders.all"), "--store", filepath.Join(t.TempDir(), "bridge.db"))
	acks := orFatal(source.Conn().SubscribeSync("$JS.ACK.>"))(t)
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for sent := 0; sent < 3*limit; sent += limit {
		publishNumbers(t, source, sent, limit)
		for stored := 0; stored < limit; {
			if len(orFatal(acks.NextMsgWithContext(ctx))(t).Data) == 0 {
				stored++
			}
		}
	}
	newNATSJudge(t, far.ordersStream(t, jetstream.StreamConfig{})).await(t, 3*limit, bridge)
}

// lostWhatTheCutMet leaves room for the burst with which a fault begins.
func lostWhatTheCutMet(t *testing.T, o outcome) {
	if o.Counts.Missing < 900 || o.Faults[0].Missing != o.Counts.Missing {
		t.Errorf("%d messages are missing, and the cut is blamed for %d; want 1,000 or so, and all", o.Counts.Missing, o.Faults[0].Missing)
	}
}
