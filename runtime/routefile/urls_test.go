package routefile_test

import (
	"testing"

	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/transport"
)

func TestIDFromURLs(t *testing.T) {
	id := func(from string) string {
		t.Helper()
		f, err := routefile.FromURLs(routefile.Single{From: from, To: []string{"http://localhost/in"}}, transport.Options{})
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

func idOf(t *testing.T, from, to string) string {
	t.Helper()
	f, err := routefile.FromURLs(routefile.Single{From: from, To: []string{to}}, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return f.Routes[0].ID
}

// Sessions, queues and offsets go by these IDs, which are the first release's.
func TestADerivedIDNeverChanges(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"mqtt://u:pw@127.0.0.1:1/a/#?prefetch=8", "http://127.0.0.1:1/in?tenant=a&access_token=1#timeout=1s", "route-43a5094c4b6c"},
		{"amqp://127.0.0.1:1?exchange=x&routing_key=a.#", "mqtt://127.0.0.1:1/b", "route-51c5bb959ebd"},
		{"file:in.jsonl", "amqp://127.0.0.1:1/q?declare=quorum", "route-544767d6dc30"},
		{"http://:0/in", "file:/dev/null", "route-e3dc83141301"},
	} {
		if got := idOf(t, c.from, c.to); got != c.want {
			t.Errorf("from %s to %s, the ID is %s, want %s", c.from, c.to, got, c.want)
		}
	}
}

func TestRoutesWithOneFormerIDAreApart(t *testing.T) {
	for _, c := range []struct{ a, b string }{
		{"sqs://q?region=eu-west-1", "sqs://q?region=us-east-1"},
		{"sqs://q?account=111111111111", "sqs://q?account=222222222222"},
		{"http://localhost/in?country_code=de", "http://localhost/in?country_code=fr"},
		{"file:out.jsonl", "file:out.jsonl"},
		{"sqs://q", "sqs://q"},
		{"http://localhost/${AWS_REGION}", "http://localhost/${AWS_REGION}"},
	} {
		elsewhere := func(region, to string) string {
			t.Chdir(t.TempDir())
			t.Setenv("AWS_REGION", region)
			return idOf(t, "mqtt://localhost/a", to)
		}
		a, b := elsewhere("eu-west-1", c.a), elsewhere("us-east-1", c.b)
		if former := routefile.FormerID(a); a == b || former == "" || former != routefile.FormerID(b) {
			t.Errorf("%s has the ID %s, and %s has %s", c.a, a, c.b, b)
		}
	}
}

func TestTargetsThatDifferInAParameterHaveTwoNames(t *testing.T) {
	to := []string{"sqs://q?region=eu-west-1", "sqs://q?region=us-east-1"}
	f, err := routefile.FromURLs(routefile.Single{From: "mqtt://localhost/a", To: to}, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := f.Routes[0].To; got[0].Name == got[1].Name {
		t.Errorf("both are named %s", got[0].Name)
	}
}
