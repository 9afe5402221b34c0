// Package open makes transports from URLs, as the bridgectl command does.
// Making one checks the URL, and connects to nothing.
package open

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/amqp"
	"github.com/bridgectl/bridgectl/transport/exec"
	"github.com/bridgectl/bridgectl/transport/file"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/kafka"
	"github.com/bridgectl/bridgectl/transport/mqtt"
	"github.com/bridgectl/bridgectl/transport/nats"
	"github.com/bridgectl/bridgectl/transport/servicebus"
	"github.com/bridgectl/bridgectl/transport/sqs"
	"github.com/bridgectl/bridgectl/transport/sse"
)

// Options are what a transport needs beyond its URL.
type Options = transport.Options

type protocol struct {
	receiver func(*url.URL, Options) (transport.Receiver, error)
	sender   func(*url.URL, Options) (transport.Sender, error)
}

var protocols = map[string]protocol{
	"http":       of(http.NewReceiver, http.NewSender),
	"https":      of(http.NewReceiver, http.NewSender),
	"mqtt":       of(mqtt.NewReceiver, mqtt.NewSender),
	"mqtts":      of(mqtt.NewReceiver, mqtt.NewSender),
	"sse":        of(sse.NewReceiver, sse.NewSender),
	"sses":       of(sse.NewReceiver, sse.NewSender),
	"amqp":       of(amqp.NewReceiver, amqp.NewSender),
	"amqps":      of(amqp.NewReceiver, amqp.NewSender),
	"nats":       of(nats.NewReceiver, nats.NewSender),
	"natss":      of(nats.NewReceiver, nats.NewSender),
	"kafka":      of(kafka.NewReceiver, kafka.NewSender),
	"kafkas":     of(kafka.NewReceiver, kafka.NewSender),
	"sqs":        of(sqs.NewReceiver, sqs.NewSender),
	"servicebus": of(servicebus.NewReceiver, servicebus.NewSender),
	"file":       of(file.NewReceiver, file.NewSender),
	"exec":       of(exec.NewReceiver, exec.NewSender),
}

func of[R transport.Receiver, S transport.Sender](receiver func(*url.URL, Options) (R, error), sender func(*url.URL, Options) (S, error)) protocol {
	return protocol{
		func(u *url.URL, opts Options) (transport.Receiver, error) { return receiver(u, opts) },
		func(u *url.URL, opts Options) (transport.Sender, error) { return sender(u, opts) },
	}
}

// Receiver returns the source at a URL.
func Receiver(text string, opts Options) (transport.Receiver, error) {
	p, u, err := lookUp(text)
	if err != nil {
		return nil, err
	}
	return p.receiver(u, opts)
}

// Sender returns the target at a URL.
func Sender(text string, opts Options) (transport.Sender, error) {
	p, u, err := lookUp(text)
	if err != nil {
		return nil, err
	}
	return p.sender(u, opts)
}

func lookUp(text string) (protocol, *url.URL, error) {
	u, err := urltext.Parse(text)
	if err != nil {
		return protocol{}, nil, err
	}
	p, ok := protocols[u.Scheme]
	if !ok {
		return protocol{}, nil, fmt.Errorf("unknown URL scheme %q; the schemes are %s", u.Scheme, strings.Join(slices.Sorted(maps.Keys(protocols)), ", "))
	}
	return p, u, nil
}
