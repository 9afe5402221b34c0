package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const kafkaMessages, kafkaPayload, kafkaPartitions, kafkaKeys = 300_000, 256, 4, 64

// kafkaSuite moves a backlog from one topic of a fake broker to another. The broker
// and the consumer that judges run in this process, and each mover in one of its own.
func kafkaSuite(t *table, dir string) error {
	loop := filepath.Join(dir, "kafkaloop")
	if out, err := exec.Command("go", "build", "-o", loop, "./kafkaloop").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	contest := func(name string, argv func(broker string) ([]string, error)) contender {
		return contender{name, func() (s sample, err error) {
			cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(kafkaPartitions, "in", "out"))
			if err != nil {
				return s, err
			}
			defer cluster.Close()
			broker := cluster.ListenAddrs()[0]
			command, err := argv(broker)
			if err != nil {
				return s, err
			}
			return moveKafkaBacklog(broker, dir, command)
		}}
	}
	ours := contest("`run`, Kafka to Kafka", func(broker string) ([]string, error) {
		work, err := os.MkdirTemp(dir, "")
		return []string{"bridgectl", "run", "--from", "kafka://" + broker + "/in", "--to", "kafka://" + broker + "/out", "--store", filepath.Join(work, "bridge.db")}, err
	})
	bare := contest("A bare pipelined franz-go loop", func(broker string) ([]string, error) { return []string{loop, broker}, nil })
	input := fmt.Sprintf("%d keyed records of %d bytes, in %d partitions", kafkaMessages, kafkaPayload, kafkaPartitions)
	return t.compare(input, 5, ours, bare)
}

// moveKafkaBacklog returns how long a program took from its first record to its last, and all the CPU that it used.
func moveKafkaBacklog(broker, dir string, argv []string) (s sample, err error) {
	ctx, cancel := clk.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics("out"))
	if err != nil {
		return s, err
	}
	defer client.Close()
	if err := fillKafka(ctx, client); err != nil {
		return s, err
	}
	mover, err := serve(dir, "ready", argv...)
	if err != nil {
		return s, err
	}
	s.wall, err = drainKafka(ctx, client)
	s.peak = mover.peak()
	mover.stop()
	s.cpu = mover.cmd.ProcessState.UserTime() + mover.cmd.ProcessState.SystemTime()
	return s, err
}

func fillKafka(ctx context.Context, client *kgo.Client) error {
	records, noise := make([]*kgo.Record, kafkaMessages), rand.NewChaCha8([32]byte{})
	for i := range records {
		value := make([]byte, kafkaPayload)
		_, _ = noise.Read(value[:kafkaPayload/2]) // it never fails; the other half compresses
		binary.BigEndian.PutUint64(value, uint64(i))
		records[i] = &kgo.Record{Topic: "in", Key: []byte(strconv.Itoa(i % kafkaKeys)), Value: value}
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}

// drainKafka fails unless the records arrive once each, in order within their keys.
func drainKafka(ctx context.Context, client *kgo.Client) (time.Duration, error) {
	var (
		start   time.Time
		arrived [kafkaKeys]uint64
	)
	for left := kafkaMessages; left > 0; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return 0, err
		}
		if start.IsZero() {
			start = clk.Now()
		}
		for r := range fetches.RecordsAll() {
			n := binary.BigEndian.Uint64(r.Value)
			if n/kafkaKeys != arrived[n%kafkaKeys] {
				return 0, errors.New("a record was lost, repeated or out of order")
			}
			arrived[n%kafkaKeys]++
			left--
		}
	}
	return clk.Now().Sub(start), nil
}
