package open_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Printf("%s %s\n", r.URL, body)
	}))
	defer server.Close()

	ctx := context.Background()
	sender, err := open.Sender(server.URL+"/orders#timeout=5s", open.Options{})
	if err != nil {
		log.Panic(err)
	}
	if err := sender.Open(ctx); err != nil {
		log.Panic(err)
	}
	defer sender.Close(ctx)
	fmt.Println(transport.Send(ctx, sender, transport.Envelope{Payload: []byte("hello")}))
	// Output:
	// /orders hello
	// <nil>
}

// refusals returns why a URL is no source, and why it is no target.
func refusals(text string) (source, target string) {
	_, sourceErr := open.Receiver(text, open.Options{})
	_, targetErr := open.Sender(text, open.Options{})
	return fmt.Sprint(sourceErr), fmt.Sprint(targetErr)
}

func TestWrongURLs(t *testing.T) {
	for _, c := range []struct{ url, source, target string }{
		{"HTTP://127.0.0.1:8080/in", "<nil>", "<nil>"},
		{"", "starts with its scheme", "starts with its scheme"},
		{"gopher://host", `unknown URL scheme "gopher"`, "http, https"},
		{"http://host:port", "not a valid URL", "not a valid URL"},
		{"http://host:65536", "not an address", "port"},
		{"http:/host/in", "no address", "no host"},
		{"http:host:8080", "no address", "no host"},
		{"http://host#max_bdy=1", `"max_bdy"; this takes max_body`, `"max_bdy"; this takes token, timeout`},
		{"http://host?page=1", `unknown URL parameter "page"`, "<nil>"},
		{"http://host#ca=ca.pem", `unknown URL parameter "ca"`, `unknown URL parameter "ca"`},
		{"https://host", "needs the URL parameters cert and key", "<nil>"},
	} {
		if source, target := refusals(c.url); !strings.Contains(source, c.source) || !strings.Contains(target, c.target) {
			t.Errorf("%q gives %q and %q; want %q and %q", c.url, source, target, c.source, c.target)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	for _, text := range []string{
		"gopher://me:secret@host?token=secret",
		"me:secret@host",
		"http://me:secret@host:port",
		"http://me:secret%@host",
		"http://me:secret/secret@host",
		"http://me:secret?secret@host",
		"http://me:secret#secret@host",
		"http://me:1#secret@host",
		"http://me:secret@host#token=secret",
		"http://host#token=secret%zz",
		"http://host#token=secret&secret",
		"http://host#token=secret&secret==",
		"http://host#token=secret&token=secret",
		"http://host#tokn=secret",
		"http://host#timeout=secret",
		"https://host#cert=open_test.go&key=secret",
	} {
		source, target := refusals(text)
		if source == "<nil>" || target == "<nil>" || strings.Contains(source+target, "secret") {
			t.Errorf("%q gives %q and %q", text, source, target)
		}
	}
}
