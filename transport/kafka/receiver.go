package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/internal/kafkawire"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver reads the committed records of a topic, as a member of a consumer
// group. An ephemeral one joins none, and starts at the end of each partition.
type Receiver struct {
	*session.Receiver
	cluster
	group          string
	sessionTimeout time.Duration
	ephemeral      bool
	gaps           atomic.Int64
}

// NewReceiver returns a receiver of the topic that u names. Its parameters are a
// sender's, and group and session_timeout.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	r := &Receiver{
		cluster:        newCluster(u, p),
		group:          p.String("group"),
		sessionTimeout: p.Duration("session_timeout", 10*time.Second),
		ephemeral:      opts.Ephemeral,
	}
	if r.sessionTimeout < time.Second || r.sessionTimeout > time.Hour {
		p.Fail(errors.New("the URL parameter session_timeout must be from 1s to 1h"))
	}
	config := r.config(opts)
	config.Timeout += r.sessionTimeout // a member that was killed holds up a join for so long
	can := &config.Capabilities
	can.Address.Receives = func(subject string) bool { return subject == r.topic }
	can.KeepsBacklog = r.group == "" && !r.ephemeral
	can.Gaps = r.gaps.Load
	can.Partition = func(e transport.Envelope) string { return e.Headers[kafkawire.Partition] }
	r.group = cmp.Or(r.group, "bridgectl."+cmp.Or(opts.Route, r.topic))
	r.Receiver = session.NewReceiver(config, r.open)
	return r, p.Err()
}

func (r *Receiver) open(_ context.Context, intake transport.Intake) (session.Reader, error) {
	if r.ephemeral {
		return session.Reader{Dial: (&tail{r: r, intake: intake}).dial}, nil
	}
	return session.Reader{Dial: func(sc *session.Conn) (session.Serve, error) { return r.join(sc, intake) }}, nil
}

// A reader is a receiver's connection.
type reader struct {
	*conn
	r      *Receiver
	intake transport.Intake
}

func (r *Receiver) newReader(sc *session.Conn, intake transport.Intake, opts ...kgo.Opt) (reader, error) {
	c, err := r.connect(sc, append(opts,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // they have offsets, which must be passed too
		kgo.FetchMaxBytes(4<<20), kgo.FetchMaxWait(500*time.Millisecond),
	)...)
	if err != nil {
		return reader{}, err
	}
	return reader{c, r, intake}, c.findTopic()
}

// serve runs some loops until ctx ends, one of them fails, or the cluster is gone.
func (c reader) serve(ctx context.Context, loops ...func(context.Context) error) error {
	c.Up(c.topic)
	g, ctx := errgroup.WithContext(ctx)
	for _, loop := range append(loops, c.watch) {
		g.Go(func() error { return loop(ctx) })
	}
	return g.Wait()
}

// poll waits for records. It fails on what the library does not mend by itself.
func (c reader) poll(ctx context.Context) (fetched []kgo.FetchPartition, err error) {
	fetches := c.client.PollFetches(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if loss, ok := errors.AsType[*kgo.ErrDataLoss](p.Err); ok {
			c.r.gaps.Add(1)
			c.Log.Error("the broker has lost the end of a partition; reading on from an earlier offset",
				"topic", c.topic, "partition", loss.Partition, "read_to", loss.ConsumedTo, "offset", loss.ResetTo)
		} else if p.Err != nil {
			err = fmt.Errorf("cannot read the topic %s: %w", c.topic, p.Err)
		}
		if len(p.Records) > 0 {
			fetched = append(fetched, p.FetchPartition)
		}
	})
	return fetched, err
}

// unknown stands for the next offset of a partition that nothing was read from.
const unknown = -1

// checkStart reports it if a partition now starts after the offset that was to be read next.
func (c reader) checkStart(partition int32, next, start int64) {
	if next == unknown || start <= next {
		return
	}
	c.r.gaps.Add(1)
	c.Log.Error("the broker removed records before they were read; raise the topic's retention",
		"topic", c.topic, "partition", partition, "offset", next, "count", start-next)
}

// startOf returns an offset below which the broker had nothing for a fetch. Offsets
// that are missing above that are no loss: they were compacted, or their transaction aborted.
func startOf(p kgo.FetchPartition) int64 { return min(p.LogStartOffset, p.Records[0].Offset) }

// inTurns yields a record of each partition in turn, with its partition's index,
// so that a backlog in one does not hold up the others.
func inTurns(fetched []kgo.FetchPartition) iter.Seq2[int, *kgo.Record] {
	return func(yield func(int, *kgo.Record) bool) {
		var left []int
		for i := range fetched {
			left = append(left, i)
		}
		for turn := 0; len(left) > 0; turn++ {
			for _, i := range left {
				if !yield(i, fetched[i].Records[turn]) {
					return
				}
			}
			left = slices.DeleteFunc(left, func(i int) bool { return len(fetched[i].Records) == turn+1 })
		}
	}
}
