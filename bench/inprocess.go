package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill"
	wm "github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure" // the mutation processor
	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

var payload = make([]byte, 256)

// inProcessSuite passes messages through three header steps to a counter: from each
// library's own in-memory transport, and from a bare channel, the least that a source can be.
func inProcessSuite(t *table, _ string) error {
	for _, n := range []int{1000, 300_000} {
		through := func(name string, run func(*counter) error) contender {
			return job(name, nil, func() error { return run(&counter{want: int64(n), full: make(chan struct{})}) })
		}
		input := fmt.Sprintf("%d messages, 3 steps", n)
		err := errors.Join(
			t.compare(input, 5, through("`runtime` from `memory`", runtimeFromMemory),
				through("Watermill from its GoChannel", watermillFromGoChannel), through("Benthos from `generate`", throughBenthos)),
			t.compare(input, 5, through("`runtime` from a channel", runtimeFromChannel), through("Watermill from a channel", watermillFromChannel)))
		if err != nil {
			return err
		}
	}
	return nil
}

// A counter counts the messages that have the last step's header.
type counter struct {
	want int64
	got  atomic.Int64
	full chan struct{}
}

func (c *counter) add(header string) {
	if header == "3" && c.got.Add(1) == c.want {
		close(c.full)
	}
}

func runtimeFromMemory(c *counter) error {
	var source memory.Queue
	return throughRuntime(c, source.Receiver(), func() { source.Put(transport.Envelope{Payload: payload}) })
}

func runtimeFromChannel(c *counter) error {
	source := make(envelopes, 1024)
	return throughRuntime(c, source, func() { source <- transport.Envelope{Payload: payload} })
}

type envelopes chan transport.Envelope

func (c envelopes) Open(ctx context.Context, intake transport.Intake) error {
	go func() {
		for e := range c {
			_ = intake.Deliver(ctx, transport.Delivery{Envelope: e, Ack: func() {}}) // ctx never ends
		}
	}()
	return nil
}

func (envelopes) Started() <-chan struct{} { return nil }

func (c envelopes) Close(context.Context) error {
	close(c)
	return nil
}

func throughRuntime(c *counter, source transport.Receiver, put func()) error {
	rt, err := runtime.New(runtime.Config{Logger: slog.New(slog.DiscardHandler)}, runtime.Route{
		ID: "bench", From: source,
		Steps: []runtime.Step{
			steps.SetHeader("a", steps.Literal("1")), steps.SetHeader("b", steps.Literal("2")), steps.SetHeader("c", steps.Literal("3")),
		},
		To: runtime.To(memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
			c.add(e.Headers["c"])
			return nil
		})),
	})
	if err != nil {
		return err
	}
	if err := rt.Start(context.Background()); err != nil {
		return err
	}
	for range c.want {
		put()
	}
	<-c.full
	return rt.Stop(context.Background())
}

type channel chan *wm.Message

func (c channel) Subscribe(context.Context, string) (<-chan *wm.Message, error) { return c, nil }
func (channel) Close() error                                                    { return nil }

func watermillFromChannel(c *counter) error {
	source := make(channel, 1024)
	return throughWatermill(c, source, func(m *wm.Message) error {
		source <- m
		return nil
	}, func() { close(source) })
}

func watermillFromGoChannel(c *counter) error {
	// This keeps its order and, with no goroutine waiting for each message, is its faster mode.
	source := gochannel.NewGoChannel(gochannel.Config{OutputChannelBuffer: 1024, BlockPublishUntilSubscriberAck: true}, watermill.NopLogger{})
	return throughWatermill(c, source, func(m *wm.Message) error { return source.Publish("in", m) }, func() {})
}

func throughWatermill(c *counter, source wm.Subscriber, put func(*wm.Message) error, end func()) error {
	router, err := wm.NewRouter(wm.RouterConfig{}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	for _, h := range [][2]string{{"a", "1"}, {"b", "2"}, {"c", "3"}} {
		router.AddMiddleware(func(next wm.HandlerFunc) wm.HandlerFunc {
			return func(m *wm.Message) ([]*wm.Message, error) {
				m.Metadata.Set(h[0], h[1])
				return next(m)
			}
		})
	}
	router.AddConsumerHandler("bench", "in", source, func(m *wm.Message) error {
		c.add(m.Metadata.Get("c"))
		return nil
	})
	var g errgroup.Group
	g.Go(func() error { return router.Run(context.Background()) })
	<-router.Running()
	for range c.want {
		if err := put(wm.NewMessage("", payload)); err != nil {
			return err
		}
	}
	<-c.full
	end()
	return errors.Join(router.Close(), g.Wait())
}

func throughBenthos(c *counter) error {
	b := service.NewStreamBuilder()
	err := errors.Join(
		b.SetLoggerYAML("level: off"),
		b.AddInputYAML(fmt.Sprintf(`generate: {count: %d, interval: "", mapping: 'root = "%0256d"'}`, c.want, 0)),
		b.AddProcessorYAML(`mutation: meta a = "1"`), b.AddProcessorYAML(`mutation: meta b = "2"`), b.AddProcessorYAML(`mutation: meta c = "3"`),
		b.AddConsumerFunc(func(_ context.Context, m *service.Message) error {
			header, _ := m.MetaGet("c")
			c.add(header)
			return nil
		}))
	if err != nil {
		return err
	}
	stream, err := b.Build()
	if err == nil {
		err = stream.Run(context.Background())
	}
	if err == nil && c.got.Load() != c.want {
		return fmt.Errorf("%d of %d messages arrived", c.got.Load(), c.want)
	}
	return err
}
