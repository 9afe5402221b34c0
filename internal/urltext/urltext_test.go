package urltext_test

import (
	"regexp"
	"testing"

	"github.com/bridgectl/bridgectl/internal/urltext"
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
		if got := urltext.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestShowHidesAWebhooksPath(t *testing.T) {
	for text, want := range map[string]string{
		"http://host:9090/orders?key=secret":   `http://host:9090/orders`,
		"http://host/orders/":                  `http://host/orders/`,
		"http://host/hook/${TOKEN}":            `http://host/hook/\$\{TOKEN}`,
		"mqtt://host/plant/a/b":                `mqtt://host/plant/a/b`,
		"https://host/services/T00/B00/secret": `https://host/services/…[0-9a-f]{6}`,
		"https://host/hook/secret":             `https://host/hook/…[0-9a-f]{6}`,
		"HTTPS://me:pw@host/bot1:secret/send":  `HTTPS://host/…[0-9a-f]{6}`,
		"${BASE}/hook/secret":                  `\$\{BASE}/hook/…[0-9a-f]{6}`,
		"https://host/hook/secret (950c)":      `https://host/hook/…[0-9a-f]{6} \(950c\)`,
	} {
		if got := urltext.Show(text); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("Show(%q) = %q; want %s", text, got, want)
		}
	}
	if a, b := urltext.Show("http://host/a/b"), urltext.Show("http://host/a/c"); a == b {
		t.Errorf("two paths are both shown as %s", a)
	}
}
