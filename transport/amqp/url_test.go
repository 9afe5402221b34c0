package amqp

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func parse(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := urltext.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestSourceURL(t *testing.T) {
	for text, want := range map[string]string{
		"amqp://host/orders":                                "host:5672 / orders []",
		"amqps://host/a%2Fb?vhost=shop":                     "host:5671 shop a/b []",
		"amqp://[::1]:1/shop?queue=orders":                  "[::1]:1 shop orders []",
		"amqp://host/%2F?queue=orders":                      "host:5672 / orders []",
		"amqp://host?exchange=x":                            "host:5672 / bridgectl.route [#]",
		"amqp://host?exchange=x&routing_key=a.#&queue=mine": "host:5672 / mine [a.#]",
	} {
		r, err := NewReceiver(parse(t, text), transport.Options{Route: "route"})
		if got := fmt.Sprint(r.address, " ", r.vhost, " ", r.queue, " ", r.keys); got != want || err != nil || !r.Capabilities().Consumes {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
	if r, err := NewReceiver(parse(t, "amqp://host?exchange=x"), transport.Options{Ephemeral: true}); err != nil || r.Capabilities().Consumes {
		t.Errorf("a recorder of an exchange consumes the queue %q (%v)", r.queue, err)
	}
}

func TestCredentials(t *testing.T) {
	files := transporttest.NewTLSFiles(t).Params()
	for text, want := range map[string]string{
		"amqp://host/q":                 "PLAIN \x00guest\x00guest",
		"amqp://me:a%40b@host/q":        "PLAIN \x00me\x00a@b",
		"amqps://me:pw@host/q?" + files: "PLAIN \x00me\x00pw",
		"amqps://host/q?" + files:       "EXTERNAL",
	} {
		s, err := NewSender(parse(t, text), transport.Options{})
		if got := s.sasl[0].Mechanism() + " " + s.sasl[0].Response(); !strings.HasPrefix(got, want) || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestWrongURL(t *testing.T) {
	long := strings.Repeat("x", 256)
	for _, c := range []struct{ url, source, target string }{
		{"amqp:///q", "no host", "no host"},
		{"amqp://host", "no queue and no exchange", "no queue and no exchange"},
		{"amqp://host/a?queue=q&vhost=b", "twice", "twice"},
		{"amqp://host/" + long, "over 255", "over 255"},
		{"amqp://host?exchange=x&routing_key=" + long, "over 255", "over 255"},
		{"amqp://host?exchange=" + long[1:], "over 255", "<nil>"}, // with the prefix of a source's queue
		{"amqp://host/q?declare=true", "classic or quorum", "classic or quorum"},
		{"amqp://host/q?heartbeat=1ms", "at least 1s", "at least 1s"},
		{"amqp://host/q?prefetch=0", "from 1 to 65535", "unknown"},
		{"amqp://host/q?ca=ca.pem", "unknown", "unknown"},
		{"amqp://host/q?routing_key=k", "needs exchange", "either"},
		{"amqp://host?exchange=x&queue=q", "<nil>", "either"},
		{"amqp://host?exchange=x&declare=quorum", "<nil>", "either"},
	} {
		_, source := NewReceiver(parse(t, c.url), transport.Options{})
		_, target := NewSender(parse(t, c.url), transport.Options{})
		if !strings.Contains(fmt.Sprint(source), c.source) || !strings.Contains(fmt.Sprint(target), c.target) {
			t.Errorf("%.60s gives %v and %v; want %q and %q", c.url, source, target, c.source, c.target)
		}
	}
}

func TestFeeds(t *testing.T) {
	const all = `["" "a" "a.b" "a.b.c"]`
	for _, c := range []struct{ from, to, want string }{
		{"localhost/q", "127.0.0.1:5672/q", all},
		{"host/q", "other/q", "[]"},
		{"host/q", "host/r", "[]"},
		{"host/q", "host/q?vhost=v", "[]"},
		{"host/q", "host?exchange=x", "[]"},
		{"host?exchange=x&queue=q", "host/q", all},
		{"host?exchange=x", "host?exchange=x", all},
		{"host?exchange=x", "host?exchange=y", "[]"},
		{"host?exchange=x&routing_key=a.*", "host?exchange=x&routing_key=a.b", all},
		{"host?exchange=x&routing_key=a.*", "host?exchange=x&routing_key=b", "[]"},
		{"host?exchange=x&routing_key=a.*", "host?exchange=x", `["a.b"]`},
		{"host?exchange=x&routing_key=a.#", "host?exchange=x", `["a" "a.b" "a.b.c"]`},
		{"host?exchange=x&routing_key=#.c&routing_key=*", "host?exchange=x", `["a" "a.b.c"]`},
	} {
		r, sourceErr := NewReceiver(parse(t, "amqp://"+c.from), transport.Options{})
		s, targetErr := NewSender(parse(t, "amqp://"+c.to), transport.Options{})
		var back []string
		for _, subject := range []string{"", "a", "a.b", "a.b.c"} {
			if feeds := s.Capabilities().Address.Feeds(r.Capabilities().Address); feeds != nil && feeds(subject) {
				back = append(back, subject)
			}
		}
		if got := fmt.Sprintf("%q", back); got != c.want || sourceErr != nil || targetErr != nil {
			t.Errorf("from %s to %s, %s come back (%v, %v); want %s", c.from, c.to, got, sourceErr, targetErr, c.want)
		}
	}
}
