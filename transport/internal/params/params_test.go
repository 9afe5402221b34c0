package params_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func ExampleReader() {
	p := params.Parse("timeout=5s&qso=1", "")
	fmt.Println(p.Duration("timeout", time.Minute), p.Int("qos", 1, 0, 2))
	fmt.Println(p.Err())
	// Output:
	// 5s 1
	// unknown URL parameter "qso"; this takes timeout, qos
}

func readAll(p *params.Reader) string {
	return fmt.Sprintf("%q %d %t %v %d %q", p.String("s"), p.Int("i", 1, 0, 2), p.Bool("b", true), p.Duration("d", time.Second), p.Size("z", 9), p.All("all"))
}

func TestParams(t *testing.T) {
	const defaults = `"" 1 true 1s 9 []`
	for query, want := range map[string]string{
		"": defaults, "&": defaults,
		"s=a+b%20c=&i=0&b=false&d=2m&z=4KiB&all=x&all=y": `"a+b c=" 0 false 2m0s 4096 ["x" "y"]`,
	} {
		if p := params.Parse(query, ""); readAll(p) != want || p.Err() != nil {
			t.Errorf("%q gives %s, %v; want %s", query, readAll(p), p.Err(), want)
		}
	}
	for query, want := range map[string]string{
		"s=": "s must be a text", "s=a&s=b": "given once", "i=3": "from 0 to 2", "i=-1": "from 0 to 2", "i=x": "from 0 to 2",
		"b": "true or false", "d=5": "a duration", "d=0s": "a duration", "z=0": "a size", "z=2GiB": "a size",
		"s=%zz": "name=value", "s=a;i=2": "name=value", "other": "name=value",
		"other=1": `"other"; this takes s, i, b, d, z, all`,
	} {
		p := params.Parse(query, "")
		if got := readAll(p); got != defaults || !strings.Contains(fmt.Sprint(p.Err()), want) {
			t.Errorf("%q gives %s, %v; want the defaults and %q", query, got, p.Err(), want)
		}
	}
}

func TestAuthorization(t *testing.T) {
	for _, c := range []struct {
		query string
		user  *url.Userinfo
		want  string
	}{
		{"", nil, ""},
		{"token=abc%0A", nil, "Bearer abc"},
		{"", url.UserPassword("a", "b"), "Basic YTpi"},
		{"", url.User("a"), "Basic YTo="},
		{"token=", nil, "an error"},
		{"token=%20%0A", nil, "an error"}, // and not a listener that is open to all
		{"token=a%0Ab", nil, "an error"},
		{"token=abc", url.User("a"), "an error"},
		{"", url.UserPassword("", ""), "an error"},
	} {
		p := params.Parse(c.query, "")
		got := p.Authorization(c.user)
		if p.Err() != nil {
			got = "an error"
		}
		if got != c.want {
			t.Errorf("%q with the user %q gives %q (%v); want %q", c.query, c.user, got, p.Err(), c.want)
		}
	}
}

func TestWrongTLSFiles(t *testing.T) {
	type files = transporttest.TLSFiles
	ours, theirs := transporttest.NewTLSFiles(t), transporttest.NewTLSFiles(t)
	for given, want := range map[files]string{
		{}:                                 "needs the URL parameters cert and key",
		{Cert: ours.Cert}:                  "go together",
		{Key: ours.Key}:                    "go together",
		{Cert: ours.Cert, Key: theirs.Key}: "does not match",
		{Cert: ours.Cert, Key: "absent"}:   "key: cannot read",
		{Cert: "absent", Key: ours.Key}:    "open absent",
		{CA: "absent"}:                     "ca: open absent",
		{CA: ours.Key}:                     "holds no PEM certificate",
	} {
		p := params.Parse(given.Params(), "")
		p.ServerTLS()
		if !strings.Contains(fmt.Sprint(p.Err()), want) {
			t.Errorf("%+v gives %v; want %q", given, p.Err(), want)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"http://host:80/in":             "http://host:80/in",
		"mqtt://host/plant/#":           "mqtt://host/plant/#",
		"mqtt://me:secret@host/a/#?b=c": "mqtt://host/a/#",
		"http://host/in?token=secret":   "http://host/in",
		"http://host/in#token=secret":   "http://host/in",
		"http://host:80?token=se@cret":  "http://…",
		"http://me:se@cret?x@host":      "http://…",
		"me:secret@host:%/x":            "host:%/x",
		"file:///var/a@b.jsonl":         "file:///var/a@b.jsonl",
	} {
		if got := urltext.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q; want %q", text, got, want)
		}
	}
	for _, mark := range []string{"", "@", "/", "?", "#", ":", "%", " ", "=", "&", "\n", "//", "@/", "#=", "?@"} {
		text := "amqp://me:secret" + mark + "secret@host/queue"
		if got := urltext.Redact(text); strings.Contains(got, "secret") {
			t.Errorf("Redact(%q) = %q", text, got)
		}
	}
}

func TestListenAddress(t *testing.T) {
	for address, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", ":0": "127.0.0.1:0",
		"0.0.0.0:80": "0.0.0.0:80", "[::1]:80": "[::1]:80", "localhost:80": "localhost:80",
		"": "", "localhost": "", ":65536": "", ":http": "", "::1:80": "", "http://host:80": "",
	} {
		if got, err := netaddr.Listen(address); got != want || (err != nil) != (want == "") {
			t.Errorf("ListenAddress(%q) = %q, %v; want %q", address, got, err, want)
		}
	}
}
