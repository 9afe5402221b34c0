package open_test

import (
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

func TestAnIdentityIsEqualExactlyForOnePlace(t *testing.T) {
	t.Setenv("AWS_REGION", "eu-west-1")
	places := [][]string{
		{"http://host/in", "http://u:hush@HOST:80/in?Token=hush&sig=hush#timeout=1s"},
		{"http://host/in?country_code=de&a=1", "http://host/in?a=1&api_key=hush&country_code=de"},
		{"http://host/in?country_code=fr&a=1"},
		{"http://host/in?token_kind=a"},
		{"https://host/hooks/hush1"},
		{"https://host/hooks/hush2"},
		{"sse://:8080/a", "sse://localhost:8080/a?token=hush&buffer=1MiB"},
		{"mqtt://host/a", "mqtt://u:hush@host:1883/a?qos=2"},
		{"mqtt://host/b"},
		{"amqp://host/q", "amqp://u:hush@host:5672?queue=q&heartbeat=5s"},
		{"amqp://host/q?vhost=v"},
		{"amqp://host?exchange=q"},
		{"amqp://host?exchange=q&routing_key=k"},
		{"sqs://q", "sqs://q?region=eu-west-1&linger=1s"},
		{"sqs://q?region=us-east-1"},
		{"sqs://q?account=1"},
		{"sqs://q?endpoint=http://localhost:1"},
		{"servicebus://k:hush@shop/q", "servicebus://k:hush2@shop.servicebus.windows.net/Q?batch=1"},
		{"file:out.jsonl", "file:./out.jsonl"},
		{"file:../out.jsonl"},
	}
	seen := map[string]int{}
	for i, urls := range places {
		for _, url := range urls {
			s, err := open.Sender(url, open.Options{})
			if err != nil {
				t.Fatal(err)
			}
			a := transport.CapabilitiesOf(s).Address
			if place, ok := seen[a.Identity]; ok && place != i || !ok && url != urls[0] {
				t.Errorf("%s has the wrong identity %s", url, a.Identity)
			}
			seen[a.Identity] = i
			if a.Display == "" || strings.Contains(a.Display, "hush") {
				t.Errorf("%s is shown as %q", url, a.Display)
			}
		}
	}
}

func TestWhichSourcesKeepABacklogUnderTheRoute(t *testing.T) {
	for url, want := range map[string]bool{
		"mqtt://host/a": true, "mqtt://host/a?client_id=c": false,
		"amqp://host?exchange=x": true, "amqp://host?exchange=x&queue=q": false,
		"file:in.jsonl": true, "file:in.jsonl?offset=o": false,
		"sqs://q": false, "http://:8080/in": false,
	} {
		identities := map[string]bool{}
		for _, opts := range []open.Options{{Route: "a"}, {Route: "b"}, {Ephemeral: true}} {
			r, err := open.Receiver(url, opts)
			if err != nil {
				t.Fatal(err)
			}
			c := transport.CapabilitiesOf(r)
			identities[c.Address.Identity] = true
			if c.KeepsBacklog != (want && !opts.Ephemeral) {
				t.Errorf("%s with %+v: KeepsBacklog is %t", url, opts, c.KeepsBacklog)
			}
		}
		if len(identities) != 1 {
			t.Errorf("the identity of %s depends on its options: %v", url, identities)
		}
	}
}
