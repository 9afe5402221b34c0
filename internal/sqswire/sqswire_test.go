package sqswire

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

var pieces = []string{
	"a", "B", "7", "-", "_", ".", " ", "%", "%41", "+", "&", "=", ";", `"`, "\n", "\x00", "\xff", "ü", "\uFFFE", "\xed\xa0\x80", "🌍",
	"AWS.", "amazon.", strings.Repeat("n", 256), Packed, transport.TIDHeader, strings.ToUpper(transport.TIDHeader), transport.IDHeader,
	string(wrapperStart), `{"x-bridge.base64":"YQ=="}`,
}

func text(rng *rand.Rand) string {
	var b strings.Builder
	for range rng.IntN(4) {
		b.WriteString(pieces[rng.IntN(len(pieces))])
	}
	return b.String()
}

func TestEveryMessageIsLegalAndComesBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 1))
	for range 3000 {
		sent := transport.Envelope{ID: text(rng), Headers: map[string]string{}, Payload: []byte(text(rng))}
		for range rng.IntN(4) {
			sent.Headers[text(rng)] = text(rng)
		}
		for i := range rng.IntN(13) {
			sent.Headers[fmt.Sprint("plain-", i)] = "v"
		}

		body, attributes := Body(sent.Payload, sent.Headers), Attributes(sent.ID, sent.Headers)
		if !legal(body) || len(attributes) > 10 {
			t.Fatalf("%q has the body %q and %d attributes", sent, body, len(attributes))
		}
		got := transport.Envelope{Headers: map[string]string{}}
		got.Payload, _ = ReadBody([]byte(body))
		for name, value := range attributes {
			if len(name) > 256 || !attributeName.MatchString(name) || reservedName.MatchString(name) || !legal(value) {
				t.Fatalf("%q has the attribute %q: %q", sent, name, value)
			}
			got.ID += ReadAttribute(name, value, func(name, value string) { got.Headers[name] = value })
		}
		if got.ID != sent.ID || !bytes.Equal(got.Payload, sent.Payload) || !maps.Equal(got.Headers, sent.Headers) {
			t.Fatalf("%q came back as %q", sent, got)
		}
	}
}

func TestBody(t *testing.T) {
	for payload, want := range map[string]string{
		"grüße\t\r\n":            "grüße\t\r\n",
		`{"a":"<b>"}`:            `{"a":"<b>"}`,
		"":                       `{"x-bridge.base64":"","_tid":"t-1"}`,
		"\x00":                   `{"x-bridge.base64":"AA==","_tid":"t-1"}`,
		"\xff":                   `{"x-bridge.base64":"/w==","_tid":"t-1"}`,
		"\uFFFF":                 `{"x-bridge.base64":"77+/","_tid":"t-1"}`,
		`{"x-bridge.base64":""}`: `{"x-bridge.base64":"eyJ4LWJyaWRnZS5iYXNlNjQiOiIifQ==","_tid":"t-1"}`,
	} {
		if got := Body([]byte(payload), map[string]string{"X-Bridge.test-Msg-Id": "t-1"}); got != want {
			t.Errorf("%q has the body %q; want %q", payload, got, want)
		}
	}
}

func TestLookalikeIsItsOwnPayload(t *testing.T) {
	for _, body := range []string{`{"x-bridge.base64":"YQ==","added":1}`, `{"x-bridge.base64":"?"}`, `{"x-bridge.base64":"YQ=="`} {
		if got, tid := ReadBody([]byte(body)); string(got) != body || tid != "" {
			t.Errorf("%q is read as %q, with the TID %q", body, got, tid)
		}
	}
}

func TestAttributes(t *testing.T) {
	ten := map[string]string{"a": "1", "b": "1", "c": "1", "d": "1", "e": "1", "f": "1", "g": "1", "h": "1", "i": "1", transport.TIDHeader: "t-1"}
	for _, tt := range []struct {
		id      string
		headers map[string]string
		want    string
	}{
		{"", ten, "map[a:1 b:1 c:1 d:1 e:1 f:1 g:1 h:1 i:1 x-bridge.test-msg-id:t-1]"},
		{"m 1", ten, "map[a:1 b:1 c:1 d:1 e:1 f:1 g:1 x-bridge.headers:h=1&i=1 x-bridge.message-id:m%201 x-bridge.test-msg-id:t-1]"},
		{"", map[string]string{"aws.x": "1", "a..b": "2", ".c": "3", "d e": "4", "f": ""}, "map[x-bridge.headers:.c=3&a..b=2&aws.x=1&d+e=4&f=]"},
	} {
		if got := fmt.Sprint(Attributes(tt.id, tt.headers)); got != tt.want {
			t.Errorf("got %s; want %s", got, tt.want)
		}
	}
}
