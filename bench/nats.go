package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

const (
	natsMessages, natsPayload = 100_000, 256
	natsWindow                = 1024 // for every contender
)

// natsSuite moves a backlog from a stream on one server's disk to one on another's.
func natsSuite(t *table, dir string) error {
	program := filepath.Join(dir, "nats-server")
	if out, err := exec.Command("go", "build", "-o", program, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	source, err := serveNATS(program, filepath.Join(dir, "source"))
	if err != nil {
		return err
	}
	defer source.close()
	target, err := serveNATS(program, filepath.Join(dir, "target"))
	if err != nil {
		return err
	}
	defer target.close()

	// Each mover returns what it has cost, once ctx has ended.
	contest := func(name string, move func(ctx context.Context) (sample, error)) contender {
		return contender{name, func() (s sample, err error) {
			ctx, cancel := clk.WithTimeout(context.Background(), 2*time.Minute)
			defer cancel()
			if err := errors.Join(source.fill(ctx, natsMessages), target.fill(ctx, 0)); err != nil {
				return s, err
			}
			g, running := errgroup.WithContext(ctx)
			moving, stop := context.WithCancel(running)
			g.Go(func() (err error) { s, err = move(moving); return err })
			g.Go(func() error { defer stop(); return target.awaitAll(running) })
			if err := g.Wait(); err != nil {
				return s, err
			}
			s.wall, err = target.judge(ctx)
			return s, err
		}}
	}
	ours := contest("`run`, NATS to NATS", func(ctx context.Context) (s sample, err error) {
		bridge, err := serve(dir, "msg=ready", "bridgectl", "run", "--from", source.url+"/orders.>", "--to", target.url)
		if err != nil {
			return s, err
		}
		<-ctx.Done()
		s.peak = bridge.peak()
		bridge.stop()
		s.cpu = bridge.cmd.ProcessState.UserTime() + bridge.cmd.ProcessState.SystemTime()
		return s, nil
	})
	bare := func(name string, headers nats.Header) contender {
		return contest(name, func(ctx context.Context) (sample, error) {
			before := ownCPU()
			err := bareNATSLoop(ctx, source.js, target.js, headers)
			return sample{cpu: ownCPU() - before}, err
		})
	}
	added := nats.Header{transport.IDHeader: {"ORDERS-50000-dopt3zkqh1ts"}, transport.ViaHeader: {"1x2fq3k 2s8vbn1xq0d7c"}}
	return t.compare(fmt.Sprintf("%d messages of %d bytes, stored, acknowledged, in order", natsMessages, natsPayload), 5,
		ours, bare("A bare pipelined nats.go loop", nil), bare("The same, adding two headers as a route does", added))
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // its arguments are valid
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// bareNATSLoop publishes each message at once, and acknowledges it when the target has stored it.
func bareNATSLoop(ctx context.Context, from, to jetstream.JetStream, headers nats.Header) error {
	consumer, err := from.CreateConsumer(ctx, "ORDERS", jetstream.ConsumerConfig{Durable: "bare", MaxAckPending: -1})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(natsWindow))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	type flight struct {
		message jetstream.Msg
		stored  jetstream.PubAckFuture
	}
	flights := make(chan flight, natsWindow)
	var g errgroup.Group
	g.Go(func() (failure error) {
		for f := range flights {
			select {
			case <-f.stored.Ok():
				failure = errors.Join(failure, f.message.Ack())
			case err := <-f.stored.Err():
				failure = errors.Join(failure, err)
			}
		}
		return failure
	})
	g.Go(func() error {
		defer close(flights)
		for range natsMessages {
			m, err := messages.Next()
			if err != nil {
				return err
			}
			stored, err := to.PublishMsgAsync(&nats.Msg{Subject: m.Subject(), Header: headers, Data: m.Data()})
			if err != nil {
				return err
			}
			flights <- flight{m, stored}
		}
		return nil
	})
	return g.Wait()
}

type natsServer struct {
	*server
	url string
	js  jetstream.JetStream
}

func serveNATS(program, store string) (*natsServer, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addresses[0])
	s := &natsServer{url: "nats://" + addresses[0]}
	if s.server, err = serve("", "Server is ready", program, "--addr", host, "--port", port, "--jetstream", "--store_dir", store); err != nil {
		return nil, err
	}
	client, err := nats.Connect(s.url)
	if err == nil {
		s.js, err = jetstream.New(client, jetstream.WithPublishAsyncTimeout(time.Minute))
	}
	if err != nil {
		s.stop()
	}
	return s, err
}

func (s *natsServer) close() {
	s.js.Conn().Close()
	s.stop()
}

// fill makes the stream anew, with n messages that are numbered from 0.
func (s *natsServer) fill(ctx context.Context, n int) error {
	if err := s.js.DeleteStream(ctx, "ORDERS"); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	if _, err := s.js.CreateStream(ctx, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}}); err != nil {
		return err
	}
	for i := range n {
		payload := make([]byte, natsPayload)
		binary.BigEndian.PutUint64(payload, uint64(i))
		if _, err := s.js.PublishAsync("orders.created", payload, jetstream.WithStallWait(time.Minute)); err != nil {
			return err
		}
	}
	<-s.js.PublishAsyncComplete()
	return nil
}

// awaitAll asks seldom, so as to take no time from the mover.
func (s *natsServer) awaitAll(ctx context.Context) error {
	for range (wait.Backoff{Max: 200 * time.Millisecond}).Attempts(ctx, clk) {
		stream, err := s.js.Stream(ctx, "ORDERS")
		if err != nil || stream.CachedInfo().State.Msgs >= natsMessages {
			return err
		}
	}
	return ctx.Err()
}

// judge times the messages from the first that was stored to the last. It fails unless they are there once each, in order.
func (s *natsServer) judge(ctx context.Context) (time.Duration, error) {
	stream, err := s.js.Stream(ctx, "ORDERS")
	if err != nil {
		return 0, err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return 0, err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return 0, err
	}
	defer messages.Stop()
	state := stream.CachedInfo().State
	for next := range state.Msgs {
		m, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return 0, err
		}
		if got := binary.BigEndian.Uint64(m.Data()); got != next {
			return 0, fmt.Errorf("message %d arrived in the place of %d", got, next)
		}
	}
	return state.LastTime.Sub(state.FirstTime), nil
}
