package mqtt

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

func TestSourceURLsAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"mqtt://host:1883/plant/#":             `host:1883 ["plant/#"] "" 1`,
		"mqtt://host/plant/+/t?qos=0":          `host:1883 ["plant/+/t"] "" 0`,
		"mqtts://host/#?qos=2":                 `host:8883 ["#"] "" 2`,
		"mqtt://[::1]//lead/a%3Fb":             `[::1]:1883 ["/lead/a?b"] "" 1`,
		"mqtt://host/a?topic=b/+/#&topic=a":    `host:1883 ["a" "b/+/#"] "" 1`,
		"mqtt://host/$share/g/a/#":             `host:1883 ["a/#"] "g" 1`,
		"mqtt://host?topic=a&topic=b&share=g1": `host:1883 ["a" "b"] "g1" 1`,
	} {
		r := build(t, NewReceiver, text, transport.Options{})
		if got := fmt.Sprintf("%s %q %q %d", r.address, r.filters, r.group, r.qos); got != want || r.Capabilities().Consumes != (r.group != "") {
			t.Errorf("%s gives %s; want %s", text, got, want)
		}
	}
}

func TestBadURLs(t *testing.T) {
	for text, want := range map[string]string{
		"mqtt://host":                     "no topic filter",
		"mqtt:///a":                       "no host",
		"mqtt://host:99999/a":             "port",
		"mqtt://host/a/#/b":               "whole last one",
		"mqtt://host/a+":                  "whole level",
		"mqtt://host/a?topic=":            "not a topic filter",
		"mqtt://host/a?qos=3":             "qos must be",
		"mqtt://host/a?keepalive=10ms":    "keepalive must be",
		"mqtt://host/a?ca=ca.pem":         `unknown URL parameter "ca"`,
		"mqtt://host/$share//a":           "$share/GROUP/FILTER",
		"mqtt://host/$share/g":            "$share/GROUP/FILTER",
		"mqtt://host/$share/g/a?topic=b":  "one group",
		"mqtt://host/$share/g/a?share=g2": "one group",
	} {
		_, err := parse(NewReceiver, text, transport.Options{})
		wantError(t, err, want)
	}
	for text, want := range map[string]string{"mqtt://host/a/#": "leave the topic out", "mqtt://host/a?share=g": "unknown URL parameter"} {
		_, err := parse(NewSender, text, transport.Options{})
		wantError(t, err, want)
	}
}

func TestClientID(t *testing.T) {
	id := func(text string, opts transport.Options) string { return build(t, NewReceiver, text, opts).ClientID() }
	route, elsewhere := transport.Options{Route: "r", Instance: "pod-1"}, transport.Options{Route: "r", Instance: "pod-2"}
	recorder := transport.Options{Route: "r", Ephemeral: true}
	base := id("mqtt://u:p@host/a/#", route)
	// A change in how it is derived would orphan every backlog.
	if want := "bridgectl864024a2eb8e6f"; base != want || !regexp.MustCompile(`^[a-z0-9]{23}$`).MatchString(base) {
		t.Errorf("the client ID is %q; want %q", base, want)
	}
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"another instance":    {base, id("mqtt://u:p@host/a/#", elsewhere), true},
		"other filters":       {base, id("mqtt://u:p@host/b?topic=c", route), true},
		"other settings":      {base, id("mqtt://u:new@HOST:1883/a/#?keepalive=5s", route), true},
		"given":               {"mine", id("mqtt://host/a?client_id=mine", route), true},
		"another route":       {base, id("mqtt://u:p@host/a/#", transport.Options{Route: "s"}), false},
		"another broker":      {base, id("mqtt://u:p@host:1884/a/#", route), false},
		"another user":        {base, id("mqtt://v:p@host/a/#", route), false},
		"shared":              {id("mqtt://host/a?share=g", route), id("mqtt://host/a?share=g", elsewhere), false},
		"no route":            {id("mqtt://host/a", transport.Options{}), id("mqtt://host/b", transport.Options{}), false},
		"recorders":           {id("mqtt://host/a", recorder), id("mqtt://host/a", recorder), false},
		"given to a recorder": {"mine", id("mqtt://host/a?client_id=mine", recorder), false},
		"senders":             {build(t, NewSender, "mqtt://host", route).clientID, build(t, NewSender, "mqtt://host", route).clientID, false},
	} {
		if (c.a == c.b) != c.same {
			t.Errorf("%s: the client IDs are %q and %q", name, c.a, c.b)
		}
	}
}

func TestFeeds(t *testing.T) {
	from := build(t, NewReceiver, "mqtt://localhost/plant/#?topic=mill/+", transport.Options{})
	for to, want := range map[string]string{ // for the subjects "", plant/t and other
		"mqtt://localhost/plant/copy":  "true true true",
		"mqtt://127.0.0.1:1883/mill/1": "true true true",
		"mqtt://LOCALHOST":             "false true false",
		"mqtt://localhost/mill/1/2":    "never",
		"mqtt://localhost:1884":        "never",
		"mqtt://elsewhere/plant/copy":  "never",
	} {
		got := "never"
		if feeds := build(t, NewSender, to, transport.Options{}).Capabilities().Address.Feeds(from.Capabilities().Address); feeds != nil {
			got = fmt.Sprint(feeds(""), feeds("plant/t"), feeds("other"))
		}
		if got != want {
			t.Errorf("%s feeds %s; want %s", to, got, want)
		}
	}
}
