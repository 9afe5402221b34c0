package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A conn is one client of a cluster. The library mends its sockets to single
// brokers, so a conn ends only when no broker answers.
type conn struct {
	*session.Conn
	*cluster
	client      *kgo.Client
	partitions  int
	needsAll    bool // it also ends when a partition has no leader that answers
	dialFailed  wait.Signal
	unreachable sync.Map // the IDs of the brokers that have been reported so
}

const (
	// retryFor is how long the library repeats a request before its failure is ours.
	retryFor = 2 * time.Second
	// lookEvery is how often a conn makes sure of its cluster, if no dial fails.
	lookEvery = 10 * time.Second
)

var retries = wait.Backoff{Min: 20 * time.Millisecond, Max: time.Second}

// connect returns a client that has yet to make a request.
func (cl *cluster) connect(sc *session.Conn, opts ...kgo.Opt) (*conn, error) {
	c := &conn{Conn: sc, cluster: cl}
	opts = append(opts,
		kgo.WithContext(sc), kgo.SeedBrokers(cl.seeds...), kgo.DialTLSConfig(cl.tls),
		kgo.ClientID("bridgectl"), kgo.DisableClientMetrics(), kgo.WithHooks(c),
		kgo.AlwaysRetryEOF(), kgo.RetryTimeout(retryFor), kgo.RetryBackoffFn(retries.Delay), kgo.MetadataMinAge(250*time.Millisecond),
	)
	if cl.sasl != nil {
		opts = append(opts, kgo.SASL(cl.sasl))
	}
	var err error
	c.client, err = kgo.NewClient(opts...)
	if err != nil {
		return nil, err
	}
	sc.Cleanup(c.client.Close)
	return c, nil
}

// OnBrokerConnect implements [kgo.HookBrokerConnect].
func (c *conn) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err == nil {
		c.unreachable.Delete(broker.NodeID)
		return
	}
	c.dialFailed.Notify()
	isSeed := broker.NodeID < 0 // another may answer, and the session says so if none does
	if _, reported := c.unreachable.LoadOrStore(broker.NodeID, true); !reported && !isSeed && !errors.Is(err, context.Canceled) {
		c.Log.Warn("cannot reach a broker at the address that it advertises", "broker", broker.NodeID, "error", err)
	}
}

// findTopic makes sure that the topic is there, and learns how many partitions it has.
func (c *conn) findTopic() (err error) {
	c.partitions, err = c.countPartitions(c)
	return err
}

func (c *conn) countPartitions(ctx context.Context) (int, error) {
	topic := kmsg.NewMetadataRequestTopic()
	topic.Topic = &c.topic
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, c.client)
	if session.HungUp(err) {
		return 0, fmt.Errorf("the broker hung up; if it is running, check the URL's TLS and SASL settings: %w", err)
	}
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 {
		return 0, fmt.Errorf("the broker described %d topics in place of one", len(response.Topics))
	}
	switch err := kerr.ErrorForCode(response.Topics[0].ErrorCode); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return 0, fmt.Errorf("the topic %s does not exist; create it first", c.topic)
	case err != nil:
		return 0, fmt.Errorf("the topic %s: %w", c.topic, err)
	}
	return len(response.Topics[0].Partitions), nil
}

// The times that stand for the two ends of a partition.
const (
	logEnd   = -1
	logStart = -2
)

// offsets asks each partition's leader for the offset at one of its ends.
func (c *conn) offsets(ctx context.Context, end int64) (map[int32]int64, error) {
	topic := kmsg.NewListOffsetsRequestTopic()
	topic.Topic = c.topic
	for i := range c.partitions {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = int32(i), end
		topic.Partitions = append(topic.Partitions, partition)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return nil, fmt.Errorf("cannot ask a partition's leader, at the address that the cluster advertises: %w", err)
	}
	offsets := make(map[int32]int64, c.partitions)
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, fmt.Errorf("partition %d: %w", p.Partition, err)
			}
			offsets[p.Partition] = p.Offset
		}
	}
	if len(offsets) != c.partitions {
		return nil, fmt.Errorf("only %d of %d partitions gave their offsets", len(offsets), c.partitions)
	}
	return offsets, nil
}

// watch returns once ctx ends, no broker answers, or the topic is no longer what it was.
func (c *conn) watch(ctx context.Context) error {
	ctx, cancel := c.Bind(ctx)
	defer cancel()
	for wait.ChangeOr(ctx, c.Clock, c.dialFailed.Next(), lookEvery) == nil {
		asking, cancel := c.Clock.WithTimeout(ctx, c.timeout)
		n, err := c.countPartitions(asking)
		if err == nil && c.needsAll {
			_, err = c.offsets(asking, logEnd)
		}
		cancel()
		switch {
		case ctx.Err() != nil:
		case err != nil:
			return err
		case n != c.partitions:
			return fmt.Errorf("the topic now has %d partitions, and had %d", n, c.partitions)
		}
	}
	return context.Cause(ctx)
}
