package driver_test

import (
	"testing"

	"github.com/bridgectl/bridgectl/transport/driver"
)

func TestRedactKeepsPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"amqp://me:secret@host?exchange=x&key=secret&routing_key=a.#": "amqp://host?exchange=x&routing_key=a.#",
		"AMQPS://host?cert=secret&vhost=v&queue=q":                    "AMQPS://host?vhost=v&queue=q",
		"amqp://host/q?subqueue=secret":                               "amqp://host/q",
		"amqp://me:a?queue=secret@host/q":                             "amqp://…",
		"mqtt://host/a?topic=b/#&qos=1&share=g":                       "mqtt://host/a?topic=b/#&share=g",
		"http://host/in?queue=secret":                                 "http://host/in",
	} {
		if got := driver.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q; want %q", text, got, want)
		}
	}
}
