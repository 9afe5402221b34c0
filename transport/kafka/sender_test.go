package kafka_test

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
)

func TestRecordsSurvive(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	at := time.UnixMilli(1_600_000_000_123)
	want := []*kgo.Record{
		{Key: []byte("key"), Value: []byte("value"), Timestamp: at},
		{Key: []byte("tombstone"), Timestamp: time.UnixMilli(0)},
		{Key: []byte{}, Value: []byte{}, Timestamp: at},
		{Timestamp: at},
		{Key: []byte("\x00\xff"), Value: []byte("\x00"), Timestamp: at, Headers: []kgo.RecordHeader{
			{Key: ""},
			{Key: "binary", Value: []byte("\xff\x00")},
			{Key: "empty", Value: []byte{}},
			{Key: "kafka.key", Value: []byte("not the key")},
			{Key: "null"},
			{Key: "thrice", Value: []byte("b=&%")},
			{Key: "thrice"},
			{Key: "thrice", Value: []byte{}},
		}},
	}
	check.NoError(t, r.client().ProduceSync(r.ctx, want...).FirstErr())
	_, intake := r.receiver(r.url("in"), r.options())
	s := r.sender(r.url("out"))
	for range want {
		r.send(s, intake.Next(t).Envelope)
	}
	for i, got := range r.read(len(want)) {
		got.Headers = slices.DeleteFunc(got.Headers, func(h kgo.RecordHeader) bool {
			return h.Key == transport.IDHeader || h.Key == transport.SubjectHeader
		})
		parts := func(r *kgo.Record) []any {
			return []any{r.Key, r.Value, r.Timestamp.UnixMilli(), append([]kgo.RecordHeader{}, r.Headers...)}
		}
		if !reflect.DeepEqual(parts(got), parts(want[i])) {
			t.Errorf("record %d is %#v; want %#v", i, parts(got), parts(want[i]))
		}
	}
}

func TestStepsOverrideWhatWasRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.send(r.sender(r.url("out")), transport.Envelope{Payload: []byte("filled"), Headers: map[string]string{
		"kafka.tombstone": "true", "kafka.key-base64": "AA==", "kafka.key": "new",
		"kafka.headers": "changed=1&changed=2&removed=1&removed=2", "changed": "3",
	}})
	got := r.read(1)[0]
	check.Equal(t, "the record", fmt.Sprintf("%s %s %s", got.Key, got.Value, got.Headers), "new filled [{changed 3}]")
}

func TestPartitions(t *testing.T) {
	t.Parallel()
	const partitions = 7
	r := newRig(t, partitions)
	// What Java's Utils.murmur2 returns for each key.
	hashes := map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107, "a-little-bit-long-string": -985981536}
	var batch []transport.Envelope
	add := func(header, value string, want int32) {
		batch = append(batch, transport.Envelope{Headers: map[string]string{"kafka.partition": "1", header: value}, Payload: fmt.Append(nil, want)})
	}
	for key, hash := range hashes {
		add("kafka.key", key, hash&0x7fffffff%partitions)
	}
	for origin := range int32(10) {
		add("kafka.partition", fmt.Sprint(origin), origin%partitions)
	}
	r.send(r.sender(r.url("out")), batch...)
	for _, got := range r.read(len(batch)) {
		check.Equal(t, "the partition of "+string(got.Key), fmt.Sprint(got.Partition), string(got.Value))
	}
}

func TestProducerIsIdempotentAndWaitsForAll(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRequiredAcks, Count: -1, When: func(request kmsg.Request) bool {
		return request.(*kmsg.ProduceRequest).Acks != -1
	}})
	r.send(r.sender(r.url("out")), transport.Envelope{})
	if id := r.read(1)[0].ProducerID; id < 0 {
		t.Errorf("the producer's ID is %d", id)
	}
}

func TestOnlyTheLargeMessageIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "2000"}))
	var batch []transport.Envelope
	for i := range 20 {
		batch = append(batch, transport.Envelope{Payload: []byte(strconv.Itoa(i))})
	}
	const large = 7
	batch[large].Payload = make([]byte, 3000)
	rand.Read(batch[large].Payload)
	errs := r.sender(r.url("out")).Send(r.ctx, batch)
	check.Equal(t, "the outcomes", len(errs), len(batch))
	for i, err := range errs {
		if (err != nil) != (i == large) || transport.IsPermanent(err) != (i == large) {
			t.Errorf("message %d has the outcome %v", i, err)
		}
	}
	batch = slices.Delete(batch, large, large+1)
	var got []string
	for _, record := range r.read(len(batch)) {
		got = append(got, string(record.Value))
	}
	for i, e := range batch {
		check.Equal(t, "the value", got[i], string(e.Payload))
	}
}

func TestKindsOfError(t *testing.T) {
	t.Parallel()
	for refusal, want := range map[*kerr.Error]string{
		kerr.InvalidRecord: "permanent", kerr.InvalidTimestamp: "suspect",
		kerr.TopicAuthorizationFailed: "transient", kerr.UnknownServerError: "transient",
	} {
		r := newRig(t, 1)
		fault := r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: refusal, Count: -1})
		s := r.sender(r.url("out"))
		err, got := transport.Send(r.ctx, s, transport.Envelope{}), "transient"
		check.Error(t, err, refusal.Message)
		if transport.IsPermanent(err) {
			got = "permanent"
		} else if transport.IsSuspect(err) {
			got = "suspect"
		}
		check.Equal(t, refusal.Message, got, want)
		fault.Remove()
		r.send(s, transport.Envelope{})
	}
}

// Sends that overlap share the library's batches, and so the broker's refusals.
func TestNoMessageIsBlamedForThatOfAnotherSend(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "2000"}))
	s, large := r.sender(r.url("out")), make([]byte, 3000)
	rand.Read(large)
	var sends sync.WaitGroup
	for i := range 16 {
		sends.Go(func() {
			e, isLarge := transport.Envelope{Payload: []byte("small")}, i%4 == 0
			if isLarge {
				e.Payload = large
			}
			if err := transport.Send(r.ctx, s, e); transport.IsPermanent(err) != isLarge {
				t.Errorf("a message of %d bytes has the outcome %v", len(e.Payload), err)
			}
		})
	}
	sends.Wait()
}
