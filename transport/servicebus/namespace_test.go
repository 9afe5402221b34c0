package servicebus

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// No test here opens what it makes.

const (
	shop     = "Endpoint=sb://shop.servicebus.windows.net/;SharedAccessKeyName=env;SharedAccessKey=s3cret"
	emulated = "endpoint=sb://localhost;SharedAccessKeyName=env;SharedAccessKey=s3cret;UseDevelopmentEmulator=true;"
)

func parse(t *testing.T, rest string) *url.URL {
	t.Helper()
	u, err := urltext.Parse("servicebus://" + rest)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestURLs(t *testing.T) {
	for _, c := range []struct{ url, env, want string }{
		{"shop/orders", "", "shop.servicebus.windows.net:5671 orders "},
		{"shop.example/eu/orders/", "", "shop.example:5671 eu/orders "},
		{"shop/events/SUBSCRIPTIONS/a/$DeadLetterQueue", "", "shop.servicebus.windows.net:5671 events/Subscriptions/a/$DeadLetterQueue "},
		{"k:a%2Fb+c=@shop/orders", shop, "shop.servicebus.windows.net:5671 orders a/b+c="},
		{"k:dummy@localhost/orders?emulator=true", "", "localhost:5672 orders dummy"},
		{"k:dummy@[::1]:9/orders", "", "[::1]:9 orders dummy"},
		{"/orders", shop + "\n", "shop.servicebus.windows.net:5671 orders s3cret"},
		{"SHOP/orders", shop, "shop.servicebus.windows.net:5671 orders s3cret"},
		{"other/orders", shop, "other.servicebus.windows.net:5671 orders "},
		{"other/orders", emulated, "other.servicebus.windows.net:5671 orders "},
		{"/orders", emulated, "localhost:5672 orders s3cret"},
	} {
		t.Setenv(ConnectionStringVariable, c.env)
		r, err := NewReceiver(parse(t, c.url), transport.Options{})
		if got := fmt.Sprint(r.hostPort(), " ", r.entity, " ", field(r.connectionString, "SharedAccessKey")); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.url, got, err, c.want)
		}
	}
}

func TestBadURLsKeepTheirSecrets(t *testing.T) {
	for _, c := range []struct{ url, env, want string }{
		{"k:s3cret@shop", "", "NAMESPACE/QUEUE"},
		{"k:/s3cret@shop/orders", "", "%2F"},
		{"k:12/s3cret=@shop/orders", "", "%2F"},
		{"shop/orders#s3cret", "", "NAMESPACE/QUEUE"},
		{"k:s3cret@a;b/orders", "", "NAMESPACE/QUEUE"},
		{"s3cret@shop/orders", "", "shared access key"},
		{":s3cret@shop/orders", "", "shared access key"},
		{"k:s3cret;x=y@shop/orders", "", "shared access key"},
		{"k:s3cret@/orders", shop, "shared access key"},
		{"/orders", "", "is not set"},
		{"shop/orders", "s3cret", "not of the form"},
		{"/orders", shop + ";UseDevelopmentEmulator=s3cret", "not of the form"},
		{"localhost/orders?emulator=true", "", "needs a key"},
		{"/orders?emulator=true", shop, "needs a key"},
		{"/orders?" + transporttest.NewTLSFiles(t).Params(), emulated, "no TLS"},
		{"shop/orders?prefetch=0&batch=101", "", "must be a number"},
		{"shop/orders?SharedAccessKey=s3cret", "", "unknown URL parameter"},
	} {
		t.Setenv(ConnectionStringVariable, c.env)
		_, asSource := NewReceiver(parse(t, c.url), transport.Options{})
		_, asTarget := NewSender(parse(t, c.url), transport.Options{})
		for _, err := range []error{asSource, asTarget} {
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "s3cret") {
				t.Errorf("%s: got %v; want %q", c.url, err, c.want)
			}
		}
	}
}

func TestFeeds(t *testing.T) {
	t.Setenv(ConnectionStringVariable, shop)
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"/orders", "k:v@shop/Orders", true},
		{"shop.servicebus.windows.net:5671/orders", "shop/orders", true},
		{"k:v@localhost:9/orders", "k:v@127.0.0.1:9/orders", true},
		{"shop/orders", "shop/refunds", false},
		{"shop/orders", "other/orders", false},
		{"shop/orders/$DeadLetterQueue", "shop/orders", false},
		{"shop/events/subscriptions/a", "shop/events", false},
	} {
		r, rerr := NewReceiver(parse(t, c.from), transport.Options{})
		s, serr := NewSender(parse(t, c.to), transport.Options{})
		if got := s.Capabilities().Address.Feeds(r.Capabilities().Address) != nil; got != c.want || rerr != nil || serr != nil {
			t.Errorf("%s feeds %s: got %t, %v, %v", c.to, c.from, got, serr, rerr)
		}
	}
}
