package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

const (
	mqttPayload = 256
	// mqttOutstanding stays far below the length of queue at which a broker drops messages.
	mqttOutstanding = 20_000
	mqttSettings    = `listener %s 127.0.0.1
allow_anonymous true
set_tcp_nodelay true
max_inflight_messages 1000
max_queued_messages 100000
`
	mqttBridge = `connection peer
address %s
bridge_protocol_version mqttv50
notifications false
topic theirs/# out 1
`
)

// mqttSuite carries messages from one broker to another. Both bridges run
// throughout, each on a topic of its own.
func mqttSuite(t *table, dir string) error {
	addresses, err := freeAddresses(2)
	if err != nil {
		return err
	}
	from, to := "mqtt://"+addresses[0], "mqtt://"+addresses[1]
	target, err := serveMosquitto(dir, addresses[1], "")
	if err != nil {
		return err
	}
	defer target.stop()
	source, err := serveMosquitto(dir, addresses[0], fmt.Sprintf(mqttBridge, addresses[1]))
	if err != nil {
		return err
	}
	defer source.stop()
	ours, err := serve(dir, "msg=ready", "bridgectl", "run", "--from", from+"/ours/#", "--to", to)
	if err != nil {
		return err
	}
	defer ours.stop()

	for _, n := range []int{2_000, 100_000} {
		carry := func(topic string) func() (sample, error) {
			return func() (sample, error) {
				wall, err := carryAll(from+"/"+topic, to+"/"+topic, n)
				return sample{wall: wall}, err
			}
		}
		own := contender{"`run`, MQTT to MQTT", func() (sample, error) {
			s, err := carry("ours/load")()
			s.peak = ours.peak()
			return s, err
		}}
		input := fmt.Sprintf("%d messages of %d bytes, QoS 1, in order", n, mqttPayload)
		if err := t.compare(input, 7, own, contender{"Mosquitto's own bridge", carry("theirs/load")}); err != nil {
			return err
		}
	}
	return nil
}

func serveMosquitto(dir, address, more string) (*server, error) {
	_, port, _ := net.SplitHostPort(address)
	config := filepath.Join(dir, port+".conf")
	if err := os.WriteFile(config, []byte(fmt.Sprintf(mqttSettings, port)+more), 0o600); err != nil {
		return nil, err
	}
	return serve(dir, " running", "mosquitto", "-c", config)
}

// carryAll times n messages from the first publish to the last arrival. It fails
// unless they arrive once each, in order.
func carryAll(from, to string, n int) (time.Duration, error) {
	ctx, cancel := clk.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	opts := open.Options{Ephemeral: true, Logger: slog.New(slog.DiscardHandler)}
	sender, senderErr := open.Sender(from, opts)
	receiver, receiverErr := open.Receiver(to, opts)
	if err := errors.Join(senderErr, receiverErr); err != nil {
		return 0, err
	}
	sink := &orderedSink{total: uint64(n), room: semaphore.NewWeighted(mqttOutstanding), done: make(chan error, 1)}
	defer sender.Close(ctx)
	defer receiver.Close(ctx)
	if err := errors.Join(sender.Open(ctx), receiver.Open(ctx, sink)); err != nil {
		return 0, err
	}
	messages := make([]transport.Envelope, n)
	for i := range messages {
		messages[i].Payload = make([]byte, mqttPayload)
		binary.BigEndian.PutUint64(messages[i].Payload, uint64(i))
	}
	select {
	case <-receiver.Started():
	case <-ctx.Done():
		return 0, errors.New("cannot subscribe at the target")
	}

	start := clk.Now()
	g, load := errgroup.WithContext(ctx)
	g.Go(func() error { return sink.await(load) })
	g.Go(func() error {
		for batch := range slices.Chunk(messages, sender.Window()) {
			if err := sink.room.Acquire(load, int64(len(batch))); err != nil {
				return err
			}
			if err := errors.Join(sender.Send(load, batch)...); err != nil {
				return err
			}
		}
		return nil
	})
	err := g.Wait()
	return clk.Now().Sub(start), err
}

// An orderedSink takes messages that are numbered from 0.
type orderedSink struct {
	transport.Intake // nil: MQTT never calls Serve
	next, total      uint64
	room             *semaphore.Weighted
	done             chan error
}

func (s *orderedSink) Deliver(_ context.Context, d transport.Delivery) error {
	d.Ack()
	if got := binary.BigEndian.Uint64(d.Payload); got != s.next {
		err := fmt.Errorf("message %d arrived in the place of %d", got, s.next)
		s.done <- err
		return err
	}
	s.room.Release(1)
	s.next++
	if s.next == s.total {
		s.done <- nil
	}
	return nil
}

func (s *orderedSink) await(ctx context.Context) error {
	select {
	case err := <-s.done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("messages are missing: %w", ctx.Err())
	}
}
