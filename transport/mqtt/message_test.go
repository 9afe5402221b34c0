package mqtt

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/transport"
)

func TestIDOfAPublish(t *testing.T) {
	longest := strings.Repeat("é", 128)
	for name, c := range map[string]struct {
		ids         []string
		correlation string
		want        string // or "" for a new UUID
		exposed     bool
	}{
		"property":             {ids: []string{"id"}, want: "id"},
		"property first":       {ids: []string{"id"}, correlation: "c", want: "id", exposed: true},
		"first valid property": {ids: []string{"", "one", "two"}, want: "one"},
		"256 bytes":            {ids: []string{longest}, want: longest},
		"257 bytes":            {ids: []string{longest + "x"}, correlation: "c", want: "c", exposed: true},
		"control character":    {ids: []string{"a\tb", "a\u0085", "a\x7f"}},
		"not UTF-8":            {ids: []string{"a\xff"}},
		"correlation":          {correlation: "c", want: "c", exposed: true},
		"binary correlation":   {correlation: "\x00\xff"},
		"long correlation":     {correlation: longest + "x"},
		"nothing":              {},
	} {
		t.Run(name, func(t *testing.T) {
			p := &packets.Publish{Topic: "t", Properties: &packets.Properties{CorrelationData: []byte(c.correlation)}}
			for _, id := range c.ids {
				p.Properties.User = append(p.Properties.User, packets.User{Key: IDProperty, Value: id})
			}
			e := EnvelopeFromPublish(p)
			if c.want != "" && e.ID != c.want {
				t.Errorf("the ID is %q; want %q", e.ID, c.want)
			}
			if id, _ := uuid.Parse(e.ID); c.want == "" && (id.Version() != 4 || e.ID == EnvelopeFromPublish(p).ID) {
				t.Errorf("the ID is %q; want a new UUIDv4 each time", e.ID)
			}
			if _, leaked := e.Headers[IDProperty]; leaked || (e.Headers[transport.CorrelationHeader] == "c") != c.exposed {
				t.Errorf("the headers are %q", e.Headers)
			}
			again, err := PublishFromEnvelope(e)
			check(t, err)
			if string(again.Properties.CorrelationData) != c.correlation {
				t.Errorf("the correlation data goes on as %q", again.Properties.CorrelationData)
			}
		})
	}
}

func TestRepeatedPropertyIsJoined(t *testing.T) {
	e := EnvelopeFromPublish(&packets.Publish{Properties: &packets.Properties{User: []packets.User{{Key: "k", Value: "1"}, {Key: "k", Value: "2"}}}})
	if e.Headers["k"] != "1, 2" {
		t.Errorf("the headers are %q", e.Headers)
	}
}

func TestContentTypeAndEncoding(t *testing.T) {
	const json, text = "application/json", "text/plain"
	both := map[string]string{transport.ContentTypeHeader: json, ContentTypeHeader: json}
	differing := map[string]string{transport.ContentTypeHeader: text, ContentTypeHeader: json}
	for _, c := range []struct {
		sent, want map[string]string
		user       int
	}{
		{map[string]string{"Content-Type": json}, both, 0},
		{map[string]string{ContentTypeHeader: json}, both, 0},
		{both, both, 0},
		{differing, differing, 1},
		{map[string]string{"Content-Encoding": "gzip"}, map[string]string{transport.ContentEncodingHeader: "gzip"}, 1},
	} {
		p, err := PublishFromEnvelope(transport.Envelope{Subject: "t", Headers: c.sent})
		check(t, err)
		if got := EnvelopeFromPublish(p).Headers; !maps.Equal(got, c.want) || len(p.Properties.User) != c.user {
			t.Errorf("%q arrived as %q, with the user properties %q", c.sent, got, p.Properties.User)
		}
	}
}

func TestWhatMQTTCannotCarry(t *testing.T) {
	for _, e := range []transport.Envelope{
		{},
		{Subject: "a/+"},
		{Subject: "a#"},
		{Subject: "a\x00"},
		{Subject: "\xff"},
		{Subject: "\uFFFF"},
		{Subject: "$SYS/x"},
		{Subject: "$share/g/t"},
		{Subject: strings.Repeat("a/", 201)},
		{Subject: strings.Repeat("a", 1<<16)},
		{Subject: "t", Headers: map[string]string{"k": "one\ntwo"}},
		{Subject: "t", Headers: map[string]string{"\xff": "v"}},
		{Subject: "t", Headers: map[string]string{"k": strings.Repeat("v", 1<<16)}},
	} {
		if _, err := PublishFromEnvelope(e); !transport.IsPermanent(err) {
			t.Errorf("%.40q with %.40q gives %v; want a permanent error", e.Subject, e.Headers, err)
		}
	}
}

func TestHeaderCannotForgeTheID(t *testing.T) {
	p, err := PublishFromEnvelope(transport.Envelope{ID: "real", Subject: "t", Headers: map[string]string{IDProperty: "forged"}})
	check(t, err)
	if EnvelopeFromPublish(p).ID != "real" {
		t.Errorf("the properties are %q", p.Properties.User)
	}
}

func TestEnvelopesSurviveTheWire(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "B", "ü", transport.ContentEncodingHeader, ResponseTopicHeader, RetainHeader, BinaryCorrelationHeader, transport.CorrelationHeader}
	values := []string{"", "true", "text/plain", "a/#", "AP8=", "AP9=", "世界", strings.Repeat("A", 300)}
	for range 2000 {
		sent := transport.Envelope{ID: uuid.NewString(), Subject: "a/b", Headers: map[string]string{}, Payload: make([]byte, random.IntN(200))}
		for range random.IntN(6) {
			sent.Headers[names[random.IntN(len(names))]] = values[random.IntN(len(values))]
		}
		p, err := PublishFromEnvelope(sent)
		check(t, err)
		var wire bytes.Buffer
		_, err = p.WriteTo(&wire)
		check(t, err)
		read, err := packets.ReadPacket(&wire)
		check(t, err)
		p, _ = read.Content.(*packets.Publish)
		if got := EnvelopeFromPublish(p); got.ID != sent.ID || got.Subject != sent.Subject || !bytes.Equal(got.Payload, sent.Payload) || !maps.Equal(got.Headers, sent.Headers) {
			t.Fatalf("%.30q arrived as %.30q", sent, got)
		}
	}
}
