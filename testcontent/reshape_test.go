package testcontent_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

const orderA, orderB = `{"_tid":"a","n":1}`, `{"_tid":"b","n":2}`

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text) // a buffer takes all
	_ = w.Close()
	return b.String()
}

// recordsOf is a dump in our format of payloads alone.
func recordsOf(payloads ...string) string {
	var text []byte
	for _, p := range payloads {
		text = dump.Append(text, transport.Envelope{Payload: []byte(p)}, time.Time{}, dump.Acked)
	}
	return string(text)
}

func verifyTexts(t *testing.T, sent, received string, opts testcontent.Options) (*testcontent.Report, error) {
	t.Helper()
	return testcontent.Verify(t.Context(), testcontent.Source{Name: "sent", Reader: strings.NewReader(sent)},
		[]testcontent.Source{{Name: "received", Reader: strings.NewReader(received)}}, opts)
}

// outcomeOf words a verdict with its faults and its first doubt, or an error.
func outcomeOf(r *testcontent.Report, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	text := string(r.Verdict)
	for _, kind := range testcontent.Kinds() {
		if n := r.Count(kind); n > 0 {
			o := r.Offenders[kind][0]
			text += strings.TrimRight(fmt.Sprintf(", %d %s %s %s", n, kind, o.Cause, o.Excerpt), " ")
		}
	}
	if len(r.Doubts) > 0 {
		text += "; " + r.Doubts[0].Cause
	}
	return text
}

// Each wrapping must pass, fail once a value is changed, be found unaided, and work on the sent side.
func TestUnwrap(t *testing.T) {
	std, url := base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString
	each := func(wrap func(string) string) func(a, b string) string {
		return func(a, b string) string { return recordsOf(wrap(a), wrap(b)) }
	}
	for steps, wrap := range map[string]func(a, b string) string{
		"field:data":          each(func(p string) string { return `{"id":7, "data" : ` + p + ` }` }),
		"field:m.body":        each(func(p string) string { return `{"m":{"body":` + strconv.Quote(p) + `}}` }),
		"base64":              each(func(p string) string { return std([]byte(p))[:8] + "\r\n" + std([]byte(p))[8:] + "\n" }),
		"gzip":                each(zipped),
		"field:z base64 gzip": each(func(p string) string { return `{"z":"` + url([]byte(zipped(p))) + `"}` }),
		`regex:got=(\{.*\})`:  each(func(p string) string { return "10:00 got=" + p + " ok" }),
		"each":                func(a, b string) string { return recordsOf("[]", "[ "+a+" , "+strconv.Quote(b)+"]") },
		"gzip lines field:v":  func(a, b string) string { return recordsOf(zipped(`{"v":` + a + "}\r\n\n" + `{"v":` + b + "}")) },
		"field:items each":    func(a, b string) string { return `{"items":[` + a + "," + b + "]}\n" },
		"each field:v":        func(a, b string) string { return `[{"v":` + a + "}]\n" + `[{"v":` + b + "}]\n" },
	} {
		t.Run(steps, func(t *testing.T) {
			plain, changed := recordsOf(orderA, orderB), `{"_tid":"b","n":3}`
			opts := testcontent.Options{Unwrap: strings.Fields(steps), Payload: testcontent.Exact, NoDuplicates: true}
			check.Equal(t, "intact", outcomeOf(verifyTexts(t, plain, wrap(orderA, orderB), opts)), "pass")
			check.Equal(t, "changed", outcomeOf(verifyTexts(t, plain, wrap(orderA, changed), opts)), "fail, 1 corrupted")
			check.Equal(t, "repeated", outcomeOf(verifyTexts(t, plain, wrap(orderA, orderA), opts)), "fail, 1 missing, 1 duplicated")

			opts = testcontent.Options{SentUnwrap: opts.Unwrap}
			check.Equal(t, "sent", outcomeOf(verifyTexts(t, wrap(orderA, orderB), recordsOf(`{"n":2,"_tid":"b"}`, `{"n":1,"_tid":"a"}`), opts)), "pass, 1 reordered")
			check.Equal(t, "sent, and changed", outcomeOf(verifyTexts(t, wrap(orderA, changed), plain, opts)), "fail, 1 corrupted")

			if steps == "each" {
				return // its first record is empty
			}
			hint := "try --unwrap " + strings.Join(strings.Fields(strings.TrimPrefix(steps, "each ")), " --unwrap ")
			got := strings.ReplaceAll(outcomeOf(verifyTexts(t, plain, wrap(orderA, orderB), testcontent.Options{})), "'", "")
			if !strings.HasSuffix(got, hint) {
				t.Errorf("with no steps: %s; want %q", got, hint)
			}
		})
	}
}

func TestWhatCannotBeUnwrapped(t *testing.T) {
	sent, good := recordsOf(orderA, orderB), `{"data":`+orderA+`}`
	data := testcontent.Options{Unwrap: []string{"field:data"}}
	ignoring := testcontent.Options{Unwrap: data.Unwrap, IgnoreUntagged: true}
	for name, c := range map[string]struct {
		received string
		opts     testcontent.Options
		want     string
	}{
		"no TID":      {recordsOf(good, `{"x":1}`), data, `fail, 1 missing, 1 untagged cannot unwrap by field:data: it has no such field {"x":1}`},
		"not wrapped": {recordsOf(good, orderB), ignoring, `fail, 1 corrupted cannot unwrap by field:data: it has no such field ` + orderB},
		"two of it":   {recordsOf(good, `{"data":`+orderB+`,"data":0}`), ignoring, "fail, 1 missing"},
		"cut wrapper": {recordsOf(good, `{"data":`+orderB), ignoring, "fail, 1 missing"},
		"one item": {
			recordsOf(`[` + good + `,7,{"data":` + orderB + `}]`),
			testcontent.Options{Unwrap: []string{"each", "field:data"}},
			"fail, 1 untagged cannot unwrap by field:data: it has no such field 7",
		},
		"a header names no item of a batch": {
			`{"headers":{"x-bridge.test-msg-id":"b"},"payload":"[{\"_tid\":\"a\",\"n\":1},{\"n\":2}]"}`,
			testcontent.Options{Unwrap: []string{"each"}, Payload: testcontent.Ignore},
			`fail, 1 missing, 1 untagged  {"n":2}`,
		},
		"a gzip stream with no end": {
			recordsOf(zipped(orderA), zipped(orderB)[:len(zipped(orderB))-4]), testcontent.Options{Unwrap: []string{"gzip"}, IgnoreUntagged: true}, "fail, 1 missing",
		},
	} {
		check.Equal(t, name, outcomeOf(verifyTexts(t, sent, c.received, c.opts)), c.want)
	}
}

func TestUnwrappingHasLimits(t *testing.T) {
	half := base64.StdEncoding.EncodeToString([]byte(zipped(strings.Repeat(" ", 3000))))
	for name, c := range map[string]struct {
		payload string
		opts    testcontent.Options
	}{
		"bytes, over all items": {half + "\n" + half, testcontent.Options{Unwrap: []string{"lines", "base64", "gzip"}, MaxRecord: 5000}},
		"messages":              {zipped(strings.Repeat("1\n", 1<<20+1)), testcontent.Options{Unwrap: []string{"gzip", "lines"}}},
	} {
		_, err := testcontent.Verify(t.Context(), testcontent.Source{Name: "sent", Reader: strings.NewReader(orderA)},
			[]testcontent.Source{{Name: "received", Reader: strings.NewReader(recordsOf(c.payload)), Format: dump.JSONL}}, c.opts)
		if !errors.Is(err, dump.ErrTooLarge) || !strings.HasPrefix(err.Error(), "received:1: ") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestExpectations(t *testing.T) {
	type options = testcontent.Options
	under := func(subject, payload string) string {
		return `{"subject":"` + subject + `","payload":` + payload + "}\n"
	}
	both := under("p/a", orderA) + under("p/b", orderB)
	failedB := under("p/a", orderA) + `{"status":"failed","payload":{"_tid":"b"}}` + "\n"
	doubled, dotted := options{ExpectPayload: "merge(payload, {n: payload.n * 2})"}, options{ExpectSubject: `replace(subject, "/", ".")`}
	for name, c := range map[string]struct {
		sent, received string
		opts           options
		want           string
	}{
		"payload":             {both, recordsOf(`{"n":2,"_tid":"a"}`, `{"_tid":"b","n":4.0}`), doubled, "pass"},
		"payload only copied": {both, both, doubled, "fail, 2 corrupted"},
		"subject":             {both, under("p.a", orderA) + under("p.b", orderB), dotted, "pass"},
		"subject only copied": {both, under("p.a", orderA) + under("p/b", orderB), dotted, "fail, 1 corrupted"},
		"no subject received": {both, orderA + "\n" + orderB, dotted, "inconclusive; the format bare has no subject to compare"},
		"no subject sent":     {orderA, under("", orderA), dotted, "inconclusive; the format bare has no subject for an expression"},
		"payload fails":       {both, both, options{ExpectPayload: "payload.n == 1 ? payload : payload.x.y"}, "inconclusive; --expect-payload fails"},
		"fails on one unsent": {failedB, recordsOf(`{"_tid":"a","n":2}`), doubled, "inconclusive; --expect-payload fails"},

		"filtered":            {both, orderB, options{ExpectIf: "payload.n > 1"}, "pass"},
		"not filtered":        {both, both, options{ExpectIf: "payload.n > 1"}, "fail, 1 unexpected --expect-if is false for it"},
		"filtered wrongly":    {both, orderA, options{ExpectIf: "payload.n > 1"}, "fail, 1 missing, 1 unexpected --expect-if is false for it"},
		"nothing owed":        {both, "", options{ExpectIf: "payload.n > 2"}, "inconclusive; --expect-if holds for no acknowledged send"},
		"nothing owed, comes": {both, orderA, options{ExpectIf: "payload.n > 2"}, "fail, 1 unexpected --expect-if is false for it; --expect-if holds for no"},
		"condition fails":     {both, orderA, options{ExpectIf: "payload.n == 1 || payload.x > 1"}, "inconclusive; --expect-if fails"},
		"condition guards":    {both, orderA, options{ExpectIf: "payload.n == 1", ExpectPayload: "payload.n == 1 ? payload : payload.x.y"}, "pass"},
		"a resend differs": {
			`{"subject":"p/a","headers":{"k":"1"},"payload":` + orderA + "}\n" + both, orderB,
			options{ExpectIf: `headers.k == ""`},
			"inconclusive; the TID a is on line 1 too",
		},

		"a clock":        {both, both, options{ExpectIf: "now().Year() > 1"}, "error: --expect-if: now() would"},
		"no condition":   {both, both, options{ExpectIf: "subject"}, "error: --expect-if: expression: "},
		"ignored anyway": {both, both, options{ExpectPayload: "payload", Payload: testcontent.Ignore}, "error: a payload is either"},
		"a wildcard":     {both, both, options{Unwrap: []string{"field:a[*]"}}, "error: cannot unwrap by `field:a[*]`: a path leads to one"},
		"no group":       {both, both, options{Unwrap: []string{"regex:.*"}}, "error: cannot unwrap by `regex:.*`: put the message in a group"},
	} {
		got := outcomeOf(verifyTexts(t, c.sent, c.received, c.opts))
		if !strings.HasPrefix(got, c.want) || c.want == "pass" && got != c.want {
			t.Errorf("%s: %s; want %s", name, got, c.want)
		}
	}
}

func ExampleOptions_AssertContentMatches() {
	t := printingTB{os.Stdout} // in a test, the *testing.T
	sent := []transport.Envelope{
		{Payload: []byte(`{"_tid":"a","total":5}`)},
		{Payload: []byte(`{"_tid":"b","total":500}`)},
		{Payload: []byte(`{"_tid":"c","total":700}`)},
	}
	batch := transport.Envelope{Payload: []byte(`[{"_tid":"b","cents":50000},{"_tid":"c","cents":700}]`)}
	promise := testcontent.Options{
		Unwrap:        []string{"each"},
		ExpectIf:      "payload.total >= 100",
		ExpectPayload: "{_tid: payload._tid, cents: payload.total * 100}",
	}

	promise.AssertReceivedSet(t, sent, []transport.Envelope{batch})
	promise.AssertContentMatches(t, sent, []transport.Envelope{batch})
	// Output:
	// 1 corrupted:
	//   "c" (sent[2], received[0]): at $.cents, expected `70000`, received `700`
}

func TestCollectorCountsWhatItUnwraps(t *testing.T) {
	matcher, err := testcontent.Options{Unwrap: []string{"each"}}.Matcher()
	check.NoError(t, err)
	got := testcontent.Collector{Matcher: matcher}
	got.Add(transport.Envelope{Payload: []byte("[" + orderA + ",7," + orderB + "," + orderA + "]")})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check.NoError(t, got.Wait(ended, 2))
	if got.Wait(ended, 3) == nil {
		t.Error("it counts three different TIDs")
	}
}
