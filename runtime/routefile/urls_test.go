package routefile_test

import (
	"testing"

	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/transport"
)

func TestIDFromURLs(t *testing.T) {
	id := func(from string) string {
		t.Helper()
		f, err := routefile.FromURLs(from, []string{"http://localhost/in"}, transport.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return f.Routes[0].ID
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"mqtt://localhost/a", "mqtt://localhost/a?prefetch=8", true},
		{"mqtt://u:old@localhost/a", "mqtt://u:new@localhost/a", true},
		{"mqtt://localhost?topic=a", "mqtt://localhost?topic=b", false},
		{"mqtt://localhost?topic=a@x", "mqtt://localhost?topic=b@x", false},
		{"mqtt://u:old@localhost/a@x", "mqtt://u:new@localhost/a@x", true},
		{"mqtt://localhost/a@x", "mqtt://localhost/b@x", false},
		{"amqp://localhost?exchange=a&routing_key=k@x", "amqp://localhost?exchange=b&routing_key=k@x", false},
		{"sse://localhost/events?topic=a", "sse://localhost/events?topic=b", false},
	} {
		if same := id(c.a) == id(c.b); same != c.same {
			t.Errorf("%s and %s have the same ID: %t, want %t", c.a, c.b, same, c.same)
		}
	}
}
