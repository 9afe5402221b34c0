package kafka_test

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/internal/testlog"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/kafka"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A rig is a fake cluster with the topics "in" and "out".
type rig struct {
	*kfake.Cluster
	t   *testing.T
	ctx context.Context
	log testlog.Log
}

const group = "bridgectl.orders"

func newRig(t *testing.T, partitions int32, opts ...kfake.Opt) *rig {
	cluster, err := kfake.NewCluster(append(opts, kfake.SeedTopics(partitions, "in", "out"))...)
	check.NoError(t, err)
	t.Cleanup(cluster.Close)
	ctx, cancel := clock.Real{}.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{Cluster: cluster, t: t, ctx: ctx}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func (r *rig) url(rest string) string {
	return "kafka://" + strings.Join(r.ListenAddrs(), ",") + "/" + rest
}

func (r *rig) options() transport.Options {
	return transport.Options{Route: "orders", Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
}

func build[E any](t *testing.T, constructor func(*url.URL, transport.Options) (E, error), text string, opts transport.Options) E {
	t.Helper()
	u, err := url.Parse(text)
	check.NoError(t, err)
	end, err := constructor(u, opts)
	check.NoError(t, err)
	return end
}

func (r *rig) sender(text string) *kafka.Sender {
	s := build(r.t, kafka.NewSender, text, r.options())
	check.NoError(r.t, s.Open(r.ctx))
	r.t.Cleanup(func() { s.Close(r.ctx) })
	return s
}

func (r *rig) receiver(text string, opts transport.Options) (*kafka.Receiver, *transporttest.Intake) {
	receiver, intake := build(r.t, kafka.NewReceiver, text, opts), new(transporttest.Intake)
	check.NoError(r.t, receiver.Open(r.ctx, intake))
	r.t.Cleanup(func() { receiver.Close(r.ctx) })
	transporttest.WaitHealth(r.t, receiver, func(h transport.Health) bool { return h.Subscribed })
	return receiver, intake
}

func (r *rig) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(r.ListenAddrs()...), kgo.DefaultProduceTopic("in"), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	check.NoError(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

// put adds values to a partition of "in".
func (r *rig) put(client *kgo.Client, partition int32, values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	check.NoError(r.t, client.ProduceSync(r.ctx, records...).FirstErr())
}

// read returns the first n records of "out".
func (r *rig) read(n int) (records []*kgo.Record) {
	client := r.client(kgo.ConsumeTopics("out"))
	for len(records) < n {
		fetches := client.PollFetches(r.ctx)
		check.NoError(r.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func (r *rig) send(s transport.Sender, batch ...transport.Envelope) {
	r.t.Helper()
	check.NoError(r.t, errors.Join(s.Send(r.ctx, batch)...))
}

// expect returns the next deliveries, which must have some payloads.
func (r *rig) expect(intake *transporttest.Intake, payloads ...string) (deliveries []transport.Delivery) {
	r.t.Helper()
	for _, payload := range payloads {
		d := intake.Next(r.t)
		check.Equal(r.t, "the payload", string(d.Payload), payload)
		deliveries = append(deliveries, d)
	}
	return deliveries
}

func (r *rig) awaitCommit(partition int32, offset int64) {
	r.t.Helper()
	_, err := r.WaitGroupInfo(r.ctx, group, func(g *kfake.GroupInfo) bool { return g != nil && g.Commits["in"][partition].Offset == offset })
	check.NoError(r.t, err)
}
