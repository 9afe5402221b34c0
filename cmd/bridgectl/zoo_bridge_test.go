package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

// A zooBridge is a process that gives each message to a behaviour, one at a time.
type zooBridge struct {
	behave    behaviour
	to        transport.Sender
	work      string // a folder that outlasts a restart
	restarted bool

	mu   sync.Mutex
	seen int // messages since it started, with probes and the present one
}

// A behaviour is what a bridge does with a message. To return nil is to acknowledge it.
type behaviour func(e transport.Envelope) error

// A design sets a bridge up, at each start.
type design func(b *zooBridge) behaviour

// zooBridgeMain is "zoobridge DESIGN FROM TO FOLDER", which the test binary runs as.
func zooBridgeMain() {
	name, from, to, work := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	ctx := context.Background()
	b := &zooBridge{work: work}
	b.restarted = os.Mkdir(filepath.Join(work, "started"), 0o700) != nil

	options := open.Options{Route: "zoo"}
	if name == "forgets its session" && b.restarted {
		options.Route = "another"
	}
	var err error
	b.to, err = open.Sender(to, options)
	orExit(err)
	orExit(b.to.Open(ctx))
	orExit(ends.Default().AwaitSession(ctx, b.to))
	b.behave = designs[name](b)

	source, err := open.Receiver(from, options)
	orExit(err)
	orExit(source.Open(ctx, b))
	orExit(ends.Default().AwaitSession(ctx, source))
	fmt.Println("ready")
	<-make(chan struct{}) // a signal ends it
}

func orExit(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Serve implements [transport.Intake].
func (b *zooBridge) Serve(_ context.Context, read func() (transport.Envelope, error)) error {
	e, err := read()
	if err != nil {
		return err
	}
	return b.take(e)
}

// Deliver implements [transport.Intake].
func (b *zooBridge) Deliver(_ context.Context, d transport.Delivery) error {
	if b.take(d.Envelope) == nil {
		d.Ack()
	}
	return nil
}

func (b *zooBridge) take(e transport.Envelope) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.seen++
	return b.behave(e)
}

// forward sends messages on, up to the first that fails.
func (b *zooBridge) forward(messages ...transport.Envelope) error {
	for _, e := range messages {
		if err := transport.Send(context.Background(), b.to, e); err != nil {
			return err
		}
	}
	return nil
}

// numberOf returns a message's place in the run. A probe has the number 1.
func numberOf(e transport.Envelope) int {
	n, err := strconv.Atoi(string(messageNumber.FindSubmatch(e.Payload)[1]))
	orExit(err)
	return n
}
