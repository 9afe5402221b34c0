//go:build integration

package integration

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/bridgectl/bridgectl/clock"
)

// A fakeKafka has the topics "in" and "out", of one partition each.
type fakeKafka struct{ *kfake.Cluster }

func startKafka(t *testing.T) fakeKafka {
	cluster := orFatal(kfake.NewCluster(kfake.SeedTopics(1, "in", "out")))(t)
	t.Cleanup(cluster.Close)
	return fakeKafka{cluster}
}

func (k fakeKafka) url(topic string) string {
	return "kafka://" + strings.Join(k.ListenAddrs(), ",") + "/" + topic
}

// kcatSawAll judges a run by what kcat read: the target has each of the source's
// records, with its key and its timestamp, and first copies are in order within a key.
func kcatSawAll(t *testing.T, o outcome) {
	byKey := func(file string) (records map[string][]string, distinct int) {
		records = map[string][]string{}
		seen := map[string]bool{}
		for line := range strings.Lines(string(orFatal(os.ReadFile(filepath.Join(o.work, file)))(t))) {
			key, _, _ := strings.Cut(line, " ")
			if !seen[line] {
				records[key] = append(records[key], line)
			}
			seen[line] = true
		}
		return records, len(seen)
	}
	source, sent := byKey("orders.txt")
	target, arrived := byKey("copies.txt")
	t.Logf("kcat read %d distinct records at the source, and %d at the target", sent, arrived)
	if sent < o.Faults[len(o.Faults)-1].SentBefore-o.NotOwed || !reflect.DeepEqual(source, target) {
		t.Error("the target does not have the source's records, in their order")
	}
}

func TestKafkaRecordsSurviveTheStore(t *testing.T) {
	at := time.UnixMilli(1_600_000_000_123)
	records := func() []*kgo.Record {
		return []*kgo.Record{
			{Topic: "in", Key: []byte("tombstone"), Timestamp: at},
			{Topic: "in", Key: []byte{}, Value: []byte{}, Timestamp: at},
			{Topic: "in", Timestamp: at},
			{Topic: "in", Key: []byte("\x00\xff"), Value: []byte("\x00"), Timestamp: at, Headers: []kgo.RecordHeader{
				{Key: "binary", Value: []byte("\xff\x00")}, {Key: "null"}, {Key: "twice", Value: []byte("b")}, {Key: "twice", Value: []byte("a")},
			}},
		}
	}
	parts := func(r *kgo.Record) string {
		own := slices.DeleteFunc(r.Headers, func(h kgo.RecordHeader) bool { return strings.HasPrefix(h.Key, "x-bridge.") })
		return fmt.Sprintf("%#v %#v %d %#v", r.Key, r.Value, r.Timestamp.UnixMilli(), append([]kgo.RecordHeader{}, own...))
	}
	orFatal(binary())(t) // before any deadline begins
	for _, way := range []string{"outbox", "dead letter"} {
		t.Run(way, func(t *testing.T) {
			ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			k, dir := startKafka(t), t.TempDir()
			client := orFatal(kgo.NewClient(kgo.SeedBrokers(k.ListenAddrs()...), kgo.ConsumeTopics("out")))(t)
			defer client.Close()
			must(t, client.ProduceSync(ctx, records()...).FirstErr())

			routes := filepath.Join(dir, "routes.yaml")
			text := fmt.Sprintf("store: %s/bridge.db\nroutes:\n  - id: copy\n    from: %s\n    to: %s\n", dir, k.url("in"), k.url("out"))
			refusal, resume := kerr.InvalidRecord, []string{"dlq", "replay", routes}
			if way == "outbox" {
				text += "    delivery: shared_outbox\n"
				refusal, resume = kerr.TopicAuthorizationFailed, []string{"run", routes, "--monitor", ":0"}
			}
			must(t, os.WriteFile(routes, []byte(text), 0o600))
			fault := k.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: refusal, Count: -1})
			bridge := startBridgectl(t, "run", routes, "--monitor", ":0")
			k.awaitCommit(ctx, t, len(records())) // so only the store has them
			bridge.signal(t, syscall.SIGTERM)
			bridge.wait()
			fault.Remove()

			startBridgectl(t, resume...)
			var got, want []string
			for _, r := range records() {
				want = append(want, parts(r))
			}
			for len(got) < len(want) {
				fetches := client.PollFetches(ctx)
				must(t, fetches.Err())
				fetches.EachRecord(func(r *kgo.Record) { got = append(got, parts(r)) })
			}
			if !slices.Equal(got, want) {
				t.Errorf("the target has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func (k fakeKafka) awaitCommit(ctx context.Context, t *testing.T, offset int) {
	t.Helper()
	orFatal(k.WaitGroupInfo(ctx, "bridgectl.copy", func(g *kfake.GroupInfo) bool {
		return g != nil && g.Commits["in"][0].Offset == int64(offset)
	}))(t)
}

// TestKafkaBridgeThatIsNotOurs tests copies that another client makes, some of them with a fault.
func TestKafkaBridgeThatIsNotOurs(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(*kgo.Record)
		verdict, says string
	}{
		"true copies":      {func(*kgo.Record) {}, "pass", ""},
		"drops keys":       {func(r *kgo.Record) { r.Key = nil }, "fail", "no key"},
		"fills tombstones": {func(r *kgo.Record) { r.Value = append([]byte{}, r.Value...) }, "fail", "a tombstone"},
	} {
		t.Run(name, func(t *testing.T) {
			k := startKafka(t)
			client := orFatal(kgo.NewClient(kgo.SeedBrokers(k.ListenAddrs()...), kgo.ConsumeTopics("in")))(t)
			defer client.Close()
			go func() {
				for t.Context().Err() == nil {
					fetches := client.PollFetches(t.Context())
					if fetches.IsClientClosed() {
						return
					}
					fetches.EachRecord(func(r *kgo.Record) {
						r.Topic = "out"
						c.change(r)
						client.Produce(t.Context(), r, nil)
					})
				}
			}()
			run := startTest(t, "--send", k.url("in"), "--receive", k.url("out"), "--count", "200", "--traffic", "mixed", "--order-by", "key", "--timeout", "1m")
			run.expect(t, c.verdict)
			if !strings.Contains(run.stdout.String(), c.says) {
				t.Errorf("the report lacks %q:\n%.2000s", c.says, &run.stdout)
			}
		})
	}
}
