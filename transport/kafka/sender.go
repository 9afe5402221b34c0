package kafka

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Sender is an idempotent producer that waits for all replicas in sync.
type Sender struct {
	*session.Sender
	cluster
}

const (
	window = 4096
	// partBytes keeps a batch of several records well within a broker's default limit.
	partBytes = 900 << 10
)

// NewSender returns a sender to the topic that u names. Its parameters are sasl,
// timeout and, for kafkas, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	s := &Sender{cluster: newCluster(u, p)}
	config := s.config(opts)
	config.Capabilities.Address.Subject = s.topic
	s.Sender = session.NewSender(config, session.Target{Window: window, Timeout: s.timeout, Dial: s.dial})
	return s, p.Err()
}

func (s *Sender) dial(sc *session.Conn) (session.Publisher, error) {
	c, err := s.connect(sc,
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(partitioner)),
		kgo.ProducerBatchMaxBytes(maxRecord+1<<10), // the broker knows its own limit
	)
	if err != nil {
		return nil, err
	}
	if err := c.findTopic(); err != nil {
		return nil, err
	}
	// A broker that cannot be reached shows now, and not as a send that times out.
	_, err = c.offsets(c, logEnd)
	return producer{c, semaphore.NewWeighted(allTurns)}, err
}

// partitioner chooses by the murmur2 hash of a key, as Java's client does. Records
// without a key that have the same Partition stay together, and so keep their order.
func partitioner(topic string) func(*kgo.Record, int) int {
	java := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	return func(r *kgo.Record, partitions int) int {
		if r.Key == nil {
			return int(r.Partition) % partitions
		}
		return java.Partition(r, partitions)
	}
}

// A producer is a sender's connection.
type producer struct {
	*conn
	// turns are taken by attempts. Those that overlap share the library's batches, and so their refusals.
	turns *semaphore.Weighted
}

// allTurns is what an attempt takes to overlap with no other.
const allTurns = math.MaxInt64

func (p producer) Serve(ctx context.Context) error { return p.watch(ctx) }

func (p producer) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	ctx, cancel := p.Bind(ctx)
	defer cancel()
	encode := func(e transport.Envelope) (record, error) { return recordOf(e, p.topic) }
	size := 0 // of the part
	joins := func(part []record, next record) bool {
		if len(part) == 1 {
			size = part[0].size
		}
		size += next.size
		return size <= partBytes
	}
	return session.SendInParts(batch, encode, joins, func(part []record) []error { return p.deliver(ctx, part, progress) })
}

// deliver returns an outcome for each record. A broker refuses a whole batch for one
// record's fault, so what it refused goes again in halves, until that one is alone.
func (p producer) deliver(ctx context.Context, records []record, progress func()) []error {
	errs, partitions := p.produce(ctx, records, 1)
	if len(records) == 1 && errs[0] != nil && !isOutage(errs[0]) {
		errs, partitions = p.produce(ctx, records, allTurns)
	}
	progress()
	if i := slices.IndexFunc(errs, isOutage); i >= 0 {
		if ctx.Err() == nil {
			p.Drop(errs[i]) // some errors leave a client unable to produce
		}
		return errs
	}
	if len(records) == 1 {
		return []error{blame(errs[0])}
	}

	// One that overtook a refused record goes again too, so that its partition ends on the latest.
	var again []int
	refusing := map[int32]bool{}
	for i, err := range errs {
		if err != nil {
			refusing[partitions[i]] = true
		}
		if refusing[partitions[i]] {
			again = append(again, i)
			errs[i] = errNotResent
		}
	}
	for _, half := range [][]int{again[:len(again)/2], again[len(again)/2:]} {
		if len(half) > 0 && !p.deliverAgain(ctx, records, half, errs, progress) {
			break
		}
	}
	return errs
}

var errNotResent = errors.New("the broker refused the batch that the message was in")

// deliverAgain sets the outcomes at some places, and reports whether later records may follow.
func (p producer) deliverAgain(ctx context.Context, records []record, places []int, errs []error, progress func()) bool {
	some := make([]record, len(places))
	for i, place := range places {
		some[i] = records[place]
	}
	settled := true
	for i, err := range p.deliver(ctx, some, progress) {
		errs[places[i]] = err
		settled = settled && (err == nil || transport.IsPermanent(err))
	}
	return settled
}

// produce makes one attempt, and says to which partition each record went.
func (p producer) produce(ctx context.Context, records []record, turns int64) (errs []error, partitions []int32) {
	if p.turns.Acquire(ctx, turns) != nil {
		return transport.FailFrom(nil, len(records), 0, context.Cause(ctx)), nil
	}
	copies, pointers := make([]kgo.Record, len(records)), make([]*kgo.Record, len(records))
	shared := rand.Int32() // by the records that may go anywhere
	for i, r := range records {
		if r.origin == anyPartition {
			r.origin = shared
		}
		copies[i] = kgo.Record{Topic: p.topic, Partition: r.origin, Key: r.key, Value: r.value, Headers: r.headers, Timestamp: r.timestamp}
		pointers[i] = &copies[i]
	}
	// The library does not give up on a record that a broker may have.
	answered := make(chan kgo.ProduceResults, 1)
	go func() {
		defer p.turns.Release(turns)
		answered <- p.client.ProduceSync(ctx, pointers...)
	}()
	var results kgo.ProduceResults
	select {
	case results = <-answered:
	case <-ctx.Done():
		return transport.FailFrom(nil, len(records), 0, context.Cause(ctx)), nil
	}

	failures := map[*kgo.Record]error{} // results come in any order
	for _, result := range results {
		if result.Err != nil {
			failures[result.Record] = result.Err
		}
	}
	errs, partitions = make([]error, len(records)), make([]int32, len(records))
	for i, r := range pointers {
		errs[i], partitions[i] = failures[r], r.Partition
	}
	return errs, partitions
}

func isOutage(err error) bool {
	err = blame(err)
	return err != nil && !transport.IsPermanent(err) && !transport.IsSuspect(err)
}

// blame gives its kind to the error of a record that was sent alone.
func blame(err error) error {
	refusal, _ := errors.AsType[*kerr.Error](err)
	switch refusal {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord:
		return transport.Permanent(err)
	case kerr.InvalidTimestamp, kerr.CorruptMessage: // a wrong clock or a bad network would explain them too
		return transport.Suspect(err)
	}
	return err
}
