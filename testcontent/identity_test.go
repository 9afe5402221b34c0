package testcontent_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

func TestOneTIDIsOneMessage(t *testing.T) {
	kcat := func(topic, key, payload string) string {
		return fmt.Sprintf(`{"topic":%q,"partition":0,"headers":["id","a"],"key":%s,"payload":%s}`+"\n", topic, key, payload)
	}
	first := kcat("q", `"k"`, `""`)
	lenient := options{TIDHeader: "id", Payload: testcontent.Ignore, IgnoreKeys: true}
	for second, want := range map[string]string{
		first:                    "pass",
		kcat("q", `"k"`, `"x"`):  "inconclusive sent:2?",
		kcat("q", `"k"`, `null`): "inconclusive sent:2?",
		kcat("q", `"l"`, `""`):   "inconclusive sent:2?",
		kcat("r", `"k"`, `""`):   "inconclusive sent:2?",
	} {
		if got := outcome(verifyText(t, first+second, first, lenient)); got != want {
			t.Errorf("sent again as %s: got %s, want %s", second, got, want)
		}
	}
}

func TestHeaderAndPayloadDisagree(t *testing.T) {
	line := func(header, field string) string { return ownLine(header, `{"_tid":"`+field+`"}`, time.Time{}) }
	a, b := line("a", "a"), line("b", "b")
	for _, c := range []struct{ name, sent, got, want string }{
		{"a new header", a + b, a + line("x", "b"), "fail corrupted=1"},
		{"a new header on a second copy", a, a + line("x", "a"), "fail corrupted=1 duplicated=1"},
		{"the header of the message before", a + b, a + line("a", "b"), "fail corrupted=1"},
		{"the payload of the message before", a + b, a + line("b", "a"), "fail corrupted=1"},
		{"both are new", a + b, a + line("x", "y"), "fail missing=1 unexpected=1"},
		{"they were sent so", line("a", "b") + line("b", "a"), line("a", "b") + line("b", "a"), "pass"},
		{"a field that was never its TID", line("a", "z"), line("x", "a"), "fail missing=1 unexpected=1"},
	} {
		if got := outcome(verifyText(t, c.sent, c.got, options{})); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestLogsAreNotTopics(t *testing.T) {
	verify := func(got string) (*testcontent.Report, error) {
		return testcontent.Verify(t.Context(), textSource("sent", bareLines("a")), []testcontent.Source{textSource("got", got)}, options{IgnoreUntagged: true})
	}
	for _, prefix := range []string{
		"ERROR", "error", "dropping", "could not store", "lost:", "[ERROR]", "[12345]", "app[12]", "ERROR:root:lost",
		"2026-01-01T10:00:00Z", "2026/01/01", "10:00:00.123", "1700000000", "level=error", "a/b\tc", "GET /orders",
	} {
		if _, err := verify(prefix + " " + bareLines("a")); !errors.Is(err, dump.ErrNoFormat) {
			t.Errorf("behind %q: %v", prefix, err)
		}
	}
	for _, topic := range []string{"orders", "logs/ERROR", "/a", "$SYS/x", "dev/aa:bb:cc", "2026/plant", "site=1/line=2", "температура"} {
		r, err := verify("other/topic some words {}\n" + topic + " " + bareLines("a"))
		if err != nil || r.Verdict != testcontent.Pass {
			t.Errorf("behind %q: %v, %v", topic, r, err)
		}
	}

	const lines = 50_000 // more than detection reads
	r, err := verify(strings.Repeat("q noise\n", lines) + "ERROR dropping " + bareLines("a") + "q " + bareLines("a"))
	if want := fmt.Sprintf("inconclusive got:%d?", lines+1); err != nil || outcome(r) != want {
		t.Errorf("a late line of a log: %v, %v", r, err)
	}
}

func TestATestersDumpWithoutTIDsIsLoss(t *testing.T) {
	for ignore, want := range map[bool]string{false: "fail missing=1 untagged=1", true: "fail missing=1"} {
		r, err := testcontent.History{
			Sent:     textSource("sent", bareLines("a")),
			Received: []testcontent.Source{textSource("got", `{"payload":"noise"}`)},
			Options:  options{IgnoreUntagged: ignore},
			Run:      &testcontent.Run{},
		}.Verify(t.Context())
		if err != nil || outcome(r) != want {
			t.Errorf("got %v, %v, want %s", r, err, want)
		}
	}
}

// From the second record on, a payload is recognised before the rest of its line is read.
func TestHeadersAfterThePayloadCount(t *testing.T) {
	line := func(header, field string) string {
		return fmt.Sprintf(`{"payload":{"_tid":%q},"headers":{%q:%q}}`+"\n", field, testcontent.TIDHeader, header)
	}
	r := verifyText(t, line("a", "a")+line("b", "b"), line("a", "a")+line("x", "b"), options{})
	if outcome(r) != "fail corrupted=1" {
		t.Errorf("got %s", outcome(r))
	}
}
