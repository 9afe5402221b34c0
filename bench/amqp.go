package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"golang.org/x/sync/errgroup"
)

const (
	amqpMessages, amqpPayload = 30_000, 256
	amqpPrefetch              = 1024 // for every contender
)

// amqpSuite moves a backlog from a classic queue of one broker to one of another.
func amqpSuite(t *table, dir string) error {
	source, err := serveRabbit(filepath.Join(dir, "source"), "rabbitmq_shovel")
	if err != nil {
		return err
	}
	defer source.stop()
	target, err := serveRabbit(filepath.Join(dir, "target"), "")
	if err != nil {
		return err
	}
	defer target.stop()

	// Each mover carries the queue of its name, and returns once ctx has ended.
	contest := func(name, queue string, move func(ctx context.Context, queue string) (peak int64, err error)) contender {
		return contender{name, func() (s sample, err error) {
			if err := errors.Join(source.fill(queue, amqpMessages), target.fill(queue, 0)); err != nil {
				return s, err
			}
			ctx, cancel := clk.WithTimeout(context.Background(), 2*time.Minute)
			defer cancel()
			g, ctx := errgroup.WithContext(ctx)
			g.Go(func() (err error) { s.peak, err = move(ctx, queue); return err })
			g.Go(func() (err error) { defer cancel(); s.wall, err = target.drain(ctx, queue); return err })
			err = g.Wait()
			return s, err
		}}
	}
	ours := contest("`run`, RabbitMQ to RabbitMQ", "ours", func(ctx context.Context, queue string) (int64, error) {
		bridge, err := serve(dir, "msg=ready", "bridgectl", "run", "--from", source.url+queue, "--to", target.url+queue)
		if err != nil {
			return 0, err
		}
		defer bridge.stop()
		<-ctx.Done()
		return bridge.peak(), nil
	})
	bare := contest("A bare pipelined amqp091-go loop", "bare", func(ctx context.Context, queue string) (int64, error) {
		return 0, source.with(func(from *amqp.Channel) error {
			return target.with(func(to *amqp.Channel) error { return bareLoop(ctx, from, to, queue) })
		})
	})
	shovel := contest("RabbitMQ's own Shovel", "shovel", func(ctx context.Context, queue string) (int64, error) {
		const definition = `{"src-uri": "amqp://", "src-queue": %[1]q, "dest-uri": "%[2]s%%2F", "dest-queue": %[1]q, "ack-mode": "on-confirm", "src-prefetch-count": %[3]d}`
		if err := source.control("set_parameter", "shovel", queue, fmt.Sprintf(definition, queue, target.url, amqpPrefetch)); err != nil {
			return 0, err
		}
		<-ctx.Done()
		return 0, source.control("clear_parameter", "shovel", queue)
	})
	return t.compare(fmt.Sprintf("%d persistent messages of %d bytes, confirmed, in order", amqpMessages, amqpPayload), 5, ours, bare, shovel)
}

// bareLoop publishes each delivery at once, and acknowledges all that is confirmed in one frame.
func bareLoop(ctx context.Context, from, to *amqp.Channel, queue string) error {
	if err := errors.Join(from.Qos(amqpPrefetch, 0, false), to.Confirm(false)); err != nil {
		return err
	}
	confirms := to.NotifyPublish(make(chan amqp.Confirmation, amqpPrefetch))
	deliveries, err := from.ConsumeWithContext(ctx, queue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	var g errgroup.Group
	g.Go(func() error {
		for c := range confirms { // both channels count from 1
			if !c.Ack {
				return errors.New("the target refused a message")
			}
			if len(confirms) > 0 {
				continue
			}
			if err := from.Ack(c.DeliveryTag, true); err != nil || c.DeliveryTag == amqpMessages {
				return err
			}
		}
		return amqp.ErrClosed
	})
	for d := range deliveries {
		if err := to.Publish("", queue, true, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Body: d.Body}); err != nil {
			return err
		}
	}
	return g.Wait()
}

type rabbit struct {
	*server
	url, dir, epmdPort string
}

func serveRabbit(dir, plugin string) (*rabbit, error) {
	ports, err := freeAddresses(3)
	if err != nil {
		return nil, err
	}
	r := &rabbit{url: "amqp://" + ports[0] + "/", dir: dir}
	for i, address := range ports {
		_, ports[i], _ = net.SplitHostPort(address)
	}
	r.epmdPort = ports[1]
	r.server, err = serve("../integration/testdata/rabbitmq", "Server startup complete", "sh", "serve.sh", dir, ports[0], ports[1], ports[2], plugin)
	return r, err
}

func (r *rabbit) control(args ...string) error {
	cmd := exec.Command("rabbitmqctl", append([]string{"-n", "test@localhost"}, args...)...)
	cmd.Env = append(cmd.Environ(), "HOME="+r.dir, "ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+r.epmdPort,
		"RABBITMQ_CTL_ERL_ARGS=-kernel inet_dist_use_interface {127,0,0,1} -start_epmd false")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("rabbitmqctl: %w\n%s", err, out)
	}
	return nil
}

// with calls f with a channel on a new connection.
func (r *rabbit) with(f func(*amqp.Channel) error) error {
	c, err := amqp.Dial(r.url)
	if err != nil {
		return err
	}
	defer c.Close()
	ch, err := c.Channel()
	if err != nil {
		return err
	}
	return f(ch)
}

// fill puts n messages, numbered from 0, in a queue, which an earlier round must have left empty.
func (r *rabbit) fill(queue string, n int) error {
	return r.with(func(ch *amqp.Channel) error {
		q, err := ch.QueueDeclare(queue, true, false, false, false, nil)
		if err = errors.Join(err, ch.Confirm(false)); err != nil {
			return err
		} else if q.Messages > 0 {
			return fmt.Errorf("%d messages were left over", q.Messages)
		}
		var last *amqp.DeferredConfirmation
		for i := range n {
			m := amqp.Publishing{DeliveryMode: amqp.Persistent, Body: make([]byte, amqpPayload)}
			binary.BigEndian.PutUint64(m.Body, uint64(i))
			if last, err = ch.PublishWithDeferredConfirm("", queue, false, false, m); err != nil {
				return err
			}
		}
		if last != nil && !last.Wait() {
			return errors.New("the source refused a message")
		}
		return nil
	})
}

// drain times the messages from the first arrival to the last. It fails unless they arrive once each, in order.
func (r *rabbit) drain(ctx context.Context, queue string) (wall time.Duration, _ error) {
	err := r.with(func(ch *amqp.Channel) error {
		deliveries, err := ch.ConsumeWithContext(ctx, queue, "", true, false, false, false, nil)
		if err != nil {
			return err
		}
		var start time.Time
		for next := range uint64(amqpMessages) {
			d, open := <-deliveries
			if !open {
				return fmt.Errorf("only %d messages arrived", next)
			}
			if got := binary.BigEndian.Uint64(d.Body); got != next {
				return fmt.Errorf("message %d arrived in the place of %d", got, next)
			}
			if next == 0 {
				start = clk.Now()
			}
		}
		wall = clk.Now().Sub(start)
		return nil
	})
	return wall, err
}
