package servicebus

import (
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

func TestRoundTrip(t *testing.T) {
	long := strings.Repeat("x", maxID+1)
	for name, c := range map[string]struct {
		id         string
		headers    map[string]string
		properties int // the application's
		keepsID    bool
	}{
		"Plain":           {"a", map[string]string{"region": "eu", "empty": ""}, 2, true},
		"OwnProperties":   {"a", map[string]string{transport.CorrelationHeader: "c", ContentTypeHeader: "text/plain", "content-type": "text/plain", "content-encoding": "gzip", ReplyToHeader: "r", SessionHeader: "s"}, 0, true},
		"UnfitProperties": {"a", map[string]string{transport.CorrelationHeader: long, ContentTypeHeader: "ü", ReplyToHeader: ""}, 3, true},
		"LongID":          {long, map[string]string{}, 1, false},
		"SharedID":        {"c", map[string]string{transport.CorrelationHeader: "c"}, 1, false},
	} {
		e := transport.Envelope{ID: c.id, Subject: "created", Headers: c.headers, Payload: []byte{0, 255}}
		m, err := messageOf(e, newHistory())
		if err != nil {
			t.Fatal(name, err)
		}
		if len(m.ApplicationProperties) != c.properties || (m.Properties.MessageID == e.ID) != c.keepsID {
			t.Errorf("%s: the ID is %q, and the properties are %v", name, m.Properties.MessageID, m.ApplicationProperties)
		}
		if got := envelopeOf(m, "orders"); !reflect.DeepEqual(got, e) {
			t.Errorf("%s: got %q; want %q", name, got, e)
		}
	}
}

func newHistory() *session.History { return &session.History{KeepsFirstID: true} }

func TestOnlyACopyOfTheLatestMessageRepeatsAMessageID(t *testing.T) {
	sent := newHistory()
	var ids []string
	for _, payload := range []string{"on", "off", "on", "on"} {
		m, err := messageOf(transport.Envelope{ID: "lamp", Payload: []byte(payload)}, sent)
		if err != nil {
			t.Fatal(err)
		}
		if got := envelopeOf(m, "orders").ID; got != "lamp" {
			t.Errorf("a source reads the ID %q", got)
		}
		ids = append(ids, idOf(m.Properties.MessageID))
	}
	if ids[0] != "lamp" || ids[1] == ids[0] || ids[2] == ids[0] || ids[2] == ids[1] || ids[3] != ids[2] {
		t.Errorf("the message IDs are %q", ids)
	}
}

func TestWithoutKeepIDNoRestartRepeatsAMessageID(t *testing.T) {
	seen := map[any]bool{}
	for _, payload := range []string{"on", "off", "on"} {
		s, err := NewSender(&url.URL{Host: "shop", Path: "/lamps", User: url.UserPassword("name", "key"), RawQuery: "keep_id=false"}, transport.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for range 2 { // the second is a retry
			m, err := messageOf(transport.Envelope{ID: "lamp", Payload: []byte(payload)}, &s.sent)
			if err != nil || envelopeOf(m, "lamps").ID != "lamp" {
				t.Fatalf("got %+v, %v", m, err)
			}
			seen[m.Properties.MessageID] = true
		}
	}
	if len(seen) != 3 {
		t.Errorf("three messages had the message IDs %v", seen)
	}
}

func TestContentHeadersInAnyCase(t *testing.T) {
	m, err := messageOf(transport.Envelope{ID: "a", Headers: map[string]string{"Content-Type": "text/plain", "Content-Encoding": "gzip"}}, newHistory())
	if err != nil || len(m.ApplicationProperties) > 0 || *m.Properties.ContentType != "text/plain" || *m.Properties.ContentEncoding != "gzip" {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestBareMessage(t *testing.T) {
	m := &azservicebus.AMQPAnnotatedMessage{ApplicationProperties: map[string]any{"n": int64(7), "at": time.Unix(0, 0)}}
	a, b := envelopeOf(m, "orders"), envelopeOf(m, "orders")
	if a.ID == b.ID || a.Subject != "orders" || !reflect.DeepEqual(a.Headers, map[string]string{"n": "7", "at": "1970-01-01T00:00:00Z"}) {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestWhatCannotBeCarried(t *testing.T) {
	large := strings.Repeat("x", 31<<10)
	for name, e := range map[string]transport.Envelope{
		"BinaryName":    {Headers: map[string]string{"\xff": ""}},
		"BinaryValue":   {Headers: map[string]string{"a": "\xff"}},
		"BinaryID":      {ID: "\xff"},
		"BinarySubject": {Subject: "\xff"},
		"LargeHeader":   {Headers: map[string]string{"a": strings.Repeat("x", maxProperty)}},
		"LargeHeaders":  {Headers: map[string]string{"a": large, "b": large}},
	} {
		if _, err := messageOf(e, newHistory()); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestLockPeriodAllowsForAWrongClock(t *testing.T) {
	now := time.Unix(0, 0)
	for left, want := range map[time.Duration]time.Duration{30 * time.Second: 30 * time.Second, time.Hour: time.Minute, -time.Hour: 5 * time.Second} {
		if got := lockPeriod(new(now.Add(left)), now); got != want {
			t.Errorf("with %v left, got %v; want %v", left, got, want)
		}
	}
}
