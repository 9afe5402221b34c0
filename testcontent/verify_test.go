package testcontent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

type options = testcontent.Options

func textSource(name, text string) testcontent.Source {
	return testcontent.Source{Name: name, Reader: strings.NewReader(text)}
}

func verifyText(t *testing.T, sent, received string, opts options) *testcontent.Report {
	t.Helper()
	r, err := testcontent.Verify(t.Context(), textSource("sent", sent), []testcontent.Source{textSource("got", received)}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// outcome is a report's verdict, its counts of faults and the places of its doubts.
func outcome(r *testcontent.Report) string {
	text := string(r.Verdict)
	for _, kind := range testcontent.Kinds() {
		if n := len(r.Offenders[kind]); n > 0 {
			text += fmt.Sprintf(" %s=%d", kind, n)
		}
	}
	for _, d := range r.Doubts {
		text += fmt.Sprintf(" %s:%d?", d.Dump, d.Line)
	}
	return text
}

// ownLine is a message in our own format, with its TID in the header.
func ownLine(tid, payload string, at time.Time) string {
	return string(dump.Append(nil, transport.Envelope{Headers: map[string]string{testcontent.TIDHeader: tid}, Payload: []byte(payload)}, at, dump.Acked))
}

// bareLines has a payload for each letter, which is its TID.
func bareLines(tids string) (text string) {
	for _, tid := range tids {
		text += fmt.Sprintf(`{"_tid":"%c"}`+"\n", tid)
	}
	return text
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestPayloadComparison(t *testing.T) {
	ignoring := func(fields ...string) options { return options{IgnoreFields: fields} }
	for _, c := range []struct {
		sent, got string
		opts      options
		where     string // "" if they are the same
	}{
		{sent: `{"a":1,"b":[true,null]}`, got: " {\n\"b\" : [ true, null ], \"a\": 1 } "},
		{sent: `[1.0,1e3,-0,0.10,12E-1,1e400]`, got: `[1,1000,0,1e-1,1.2,10e+399]`},
		{sent: `{"é/😀":"é/😀\n"}`, got: `{"\u00e9\/\ud83d\ude00":"\u00E9\/\uD83D\uDE00\u000a"}`},
		{sent: `1.0`, got: `1`},
		{sent: `{"n":9007199254740993}`, got: `{"n":9007199254740992}`, where: "$.n"},
		{sent: `[0.30000000000000004]`, got: `[0.3]`, where: "$[0]"},
		{sent: `[1e400]`, got: `[1e401]`, where: "$[0]"},
		{sent: `[1e18446744073709551616]`, got: `[1]`, where: "$[0]"},
		{sent: `[-1]`, got: `[1]`, where: "$[0]"},
		{sent: `[10]`, got: `[1]`, where: "$[0]"},
		{sent: `[1]`, got: `["1"]`, where: "$[0]"},
		{sent: `[true]`, got: `[false]`, where: "$[0]"},
		{sent: `[1,2]`, got: `[2,1]`, where: "$[0]"},
		{sent: `[1]`, got: `[1,null]`, where: "$[1]"},
		{sent: `{"a":{}}`, got: `{"a":[]}`, where: "$.a"},
		{sent: `{"a.b":null}`, got: `{}`, where: `$["a.b"]`},
		{sent: `["é"]`, got: `["e\u0301"]`, where: "$[0]"},

		// What has no one value compares by bytes.
		{sent: `{"a":1,"a":2}`, got: `{"a":1,"a":2}`},
		{sent: `{"a":1,"a":2}`, got: `{"a":2}`, where: "byte 5"},
		{sent: `{"a":1,"\u0061":1}`, got: `{"a":1, "\u0061":1}`, where: "byte 7"},
		{sent: `{"":"","":""}`, got: `{"":"", "":""}`, where: "byte 7"},
		{sent: "[\"\xff\"]", got: "[\"\xff\"]"},
		{sent: "[\"\xff\"]", got: "[\"\xfe\"]", where: "byte 2"},
		{sent: "[\"\xff\"]", got: "[ \"\xff\"]", where: "byte 1"},
		{sent: `["\ud800"]`, got: `["\ud800"]`},
		{sent: `["\ud800"]`, got: `["\ud801"]`, where: "byte 7"},
		{sent: `{"\udc00":1}`, got: `{"\ufffd":1}`, where: "byte 4"},
		{sent: `["\\ud800\ufffd"]`, got: "[\"\\\\ud800\uFFFD\"]"},
		{sent: `[1]`, got: `[01]`, where: "byte 1"},
		{sent: `[1]`, got: `[1.]`, where: "byte 2"},
		{sent: `[1]`, got: `[1,]`, where: "byte 2"},
		{sent: `{"a":1}`, got: `{"a":1,}`, where: "byte 6"},
		{sent: `{}`, got: "{}\x00", where: "byte 2"},
		{sent: `{}`, got: `{}{}`, where: "byte 2"},
		{sent: `{}`, got: `{}t`, where: "byte 2"},
		{sent: `{}`, got: `{}-`, where: "byte 2"},
		{sent: `["\t"]`, got: "[\"\t\"]", where: "byte 2"},
		{sent: "text", got: "text ", where: "byte 4"},
		{sent: "null", got: "", where: "byte 0"},

		{sent: `[1]`, got: `[1.0]`, opts: options{Payload: testcontent.Exact}, where: "byte 2"},
		{sent: `[1]`, got: `other`, opts: options{Payload: testcontent.Ignore}},
		{sent: `{"m":{"t":1}}`, got: `{"m":{"t":2}}`, opts: ignoring("m.t")},
		{sent: `{"a":1}`, got: `{"a":1,"t":{}}`, opts: ignoring("$.t")},
		{sent: `{"a.b":1}`, got: `{}`, opts: ignoring(`["a.b"]`)},
		{sent: `{"m":{"t":1}}`, got: `{"m":{"t":2}}`, opts: ignoring("t"), where: "$.m.t"},
		{sent: `{"m":{"t":1}}`, got: `{}`, opts: ignoring("m.t"), where: "$.m"},
		{sent: `[{"t":1},{"t":1,"z":1}]`, got: `[{"t":2},{"t":2,"z":2}]`, opts: ignoring("[*].t"), where: "$[1].z"},
	} {
		r := verifyText(t, ownLine("a", c.sent, time.Time{}), "\n"+ownLine("a", c.got, time.Time{}), c.opts)
		want, where := "pass", ""
		if c.where != "" {
			want = "fail corrupted=1"
		}
		for _, o := range r.Offenders[testcontent.Corrupted] {
			where = o.Difference.Where
			if o.Sent.Line != 1 || o.Received.Line != 2 {
				t.Errorf("%q against %q: lines %v and %v, want 1 and 2", c.sent, c.got, o.Sent, o.Received)
			}
		}
		if outcome(r) != want || where != c.where {
			t.Errorf("%q against %q: %s at %q, want %s at %q", c.sent, c.got, outcome(r), where, want, c.where)
		}
	}
}

func TestVerdict(t *testing.T) {
	var (
		a, ab, abc = bareLines("a"), bareLines("ab"), bareLines("abc")
		own        = func(payload string) string { return ownLine("a", payload, time.Time{}) }
		with       = func(tid, members string) string { return `{"payload":{"_tid":"` + tid + `"},` + members + "}\n" }
		mosquitto  = func(size int, payload string) string {
			return fmt.Sprintf(`{"topic":"q","payloadlen":%d,"payload":%s}`+"\n", size, payload)
		}
		headed = func(size int, payload string) string {
			return mosquitto(size, payload+`,"properties":{"user-properties":[{"X-Bridge.Test-Msg-ID":"a"}]}`)
		}
		rabbit = func(size int, payload string) string {
			return fmt.Sprintf(`{"payload_bytes":%d,"properties":[],"payload":%q,"payload_encoding":"string"}`, size, payload)
		}
		reply     = func(body string) string { return fmt.Sprintf(`{"Messages":[{"Body":%q}]}`+"\n", body) }
		shared    = options{IgnoreUntagged: true}
		header    = options{Headers: []string{"h"}}
		bySubject = options{OrderBy: "subject"}
		keyed     = with("a", `"subject":"x"`) + with("b", `"subject":"y"`) + with("c", `"subject":"x"`)
	)
	for _, c := range []struct {
		name, sent, got string
		opts            options
		want            string
	}{
		{"nothing received", ab, "", options{}, "fail missing=2"},
		{"sends not owed", with("a", `"status":"acked"`) + with("b", `"status":"failed"`) + with("c", `"status":"unknown"`), ab, options{}, "pass"},
		{"a retry is owed", with("a", `"status":"failed"`) + with("a", `"id":""`) + with("b", `"id":""`), bareLines("b"), options{}, "fail missing=1"},
		{"unexpected twice", a, bareLines("axx"), options{}, "fail unexpected=1 duplicated=1"},
		{"untagged", a, a + "noise\n", options{}, "fail untagged=1"},
		{"one bad copy", a, a + `{"_tid":"a","x":1}`, options{}, "fail corrupted=1 duplicated=1"},
		{"duplicates allowed", a, a + a, options{}, "pass duplicated=1"},
		{"duplicates forbidden", a, a + a, options{NoDuplicates: true}, "fail duplicated=1"},
		{"disorder allowed", abc, bareLines("cab"), options{}, "pass reordered=1"},
		{"disorder forbidden", abc, bareLines("cab"), options{Ordered: true}, "fail reordered=1"},
		{"a late copy is in order", ab, bareLines("aba"), options{Ordered: true}, "pass duplicated=1"},
		{"order across keys", keyed, bareLines("bac"), bySubject, "pass"},
		{"order within a key", keyed, bareLines("cba"), bySubject, "fail reordered=1"},
		{"order by a key that nothing has", ab, bareLines("ba"), bySubject, "inconclusive reordered=1 sent:0?"},
		{"header kept", with("a", `"headers":{"H":"1"}`), with("a", `"headers":{"h":"1","i":"2"}`), header, "pass"},
		{"header changed", with("a", `"headers":{"h":"1"}`), with("a", `"headers":{"h":"2"}`), header, "fail corrupted=1"},
		{"header lost", with("a", `"headers":{"h":"1"}`), with("a", `"id":""`), header, "fail corrupted=1"},
		{"header never sent", with("a", `"id":""`), with("a", `"id":""`), header, "inconclusive sent:0?"},
		{"no room for headers", with("a", `"headers":{"h":"1"}`), a, header, "inconclusive got:0?"},
		{"subject changed", with("a", `"subject":"x"`), "y " + a, options{Subject: true}, "fail corrupted=1"},
		{"own numeric IDs", `{"n":9007199254740993}` + "\n" + `{"n":1.0}`, `{"n":9007199254740992}` + "\n" + `{"n":1}`, options{TIDField: "n"}, "fail missing=1 unexpected=1"},
		{"own header IDs", with("a", `"headers":{"k":7}`), with("a", `"headers":{"K":"7"}`), options{TIDHeader: "k"}, "pass"},

		{"nothing sent", "", a, options{}, "inconclusive unexpected=1 sent:0?"},
		{"nothing acked", with("a", `"status":"failed"`), "", options{}, "inconclusive sent:0?"},
		{"untagged send", a + `{"x":1}`, a, options{}, "inconclusive sent:2?"},
		{"two contents", a + `{"_tid":"a","x":1}`, a, options{}, "inconclusive sent:2?"},
		{"two spellings", a + `{ "_tid":"a"}`, a, options{}, "pass"},
		{"a resend adds a header", with("a", `"id":""`) + with("a", `"headers":{"h":"1"}`), with("a", `"id":""`), header, "inconclusive sent:2?"},
		{"bad status", with("a", `"id":""`) + with("b", `"status":"ok"`), a, options{}, "inconclusive sent:2?"},
		{"bad time", with("a", `"id":""`) + with("b", `"time":"2020-01-01T00:00:00.Z"`), a, options{}, "inconclusive sent:2?"},
		{"unreadable, nothing missing", a, "{oops\n" + a, shared, "inconclusive got:1?"},
		{"cut line explains a loss", ab, a + `{"_tid":"b"`, options{}, "inconclusive missing=1 got:2?"},
		{"cut line explains one loss only", abc, a + `{"_tid":"b"`, options{}, "fail missing=2 got:2?"},
		{"cut line beside corruption", ab, `{"_tid":"a","x":1}` + "\n{", options{}, "fail missing=1 corrupted=1 got:2?"},
		{"payloads that only open", own("{"), own("{") + `{"payload":"{"}` + "\n" + `{"payload":"["}`, options{}, "fail untagged=2"},
		{"cut send explains a stranger", a + `{"_t`, ab, options{}, "inconclusive unexpected=1 sent:2?"},
		{"cut in a topic", ab, "q " + a + "q", options{}, "inconclusive missing=1 got:2?"},
		{"cut array", abc, "[" + rabbit(12, `{"_tid":"a"}`) + `,{"payl`, options{}, "inconclusive missing=2 got:1?"},
		{"array never closed", abc, `[{"_tid":"a"},`, options{}, "inconclusive missing=2 got:1?"},
		{"cut reply", abc, reply(`{"_tid":"a"}`) + `{"Messages":[{"Bo`, options{}, "inconclusive missing=2 got:2?"},
		{"record too deep", ab, a + `{"_tid":"b","x":` + nested(10001) + "}\n", options{}, "inconclusive missing=1 got:2?"},
		{"payloads too deep", own(nested(10001)), own(" " + nested(10001)), options{}, "inconclusive got:1?"},

		{"%j cuts at NUL", own("ab\x00c"), headed(4, `"ab"`), options{}, "inconclusive got:1?"},
		{"%j cuts a changed start", own("ab\x00cde"), headed(6, `"xb"`), options{}, "fail corrupted=1"},
		{"%j cuts a changed length", own("ab\x00c"), headed(9, `"ab"`), options{}, "fail corrupted=1"},
		{"%j cuts both sides", headed(9, `"ab"`), headed(9, `"ab"`), options{}, "inconclusive got:1?"},
		{"%j empty payload", own(""), headed(0, `null`), options{}, "pass"},
		{"truncated after the TID", `{"_tid":"a","x":1}`, "[" + rabbit(18, `{"_tid":"a",`) + "]", options{}, "inconclusive got:1?"},
		{"truncated on both sides", "[" + rabbit(18, `{"_tid":"a",`) + "]", "[" + rabbit(18, `{"_tid":"a",`) + "]", options{}, "inconclusive got:1?"},
		{"truncated in the TID", a, "[" + rabbit(12, `{"_tid":"`) + "]", options{}, "inconclusive missing=1 got:1?"},
		{"%J rounds", `{"_tid":"a","n":9007199254740993}`, mosquitto(33, `{"_tid":"a","n":9.00719925474099e+15}`), options{}, "inconclusive got:1?"},
		{"%J may hide a change", `{"_tid":"a","n":9007199254740990}`, mosquitto(33, `{"_tid":"a","n":9.00719925474099e+15}`), options{}, "inconclusive got:1?"},
		{"%J rounds beside a change", `{"_tid":"a","n":9007199254740993,"z":1}`, mosquitto(39, `{"_tid":"a","n":9.00719925474099e+15,"z":2}`), options{}, "fail corrupted=1"},
		{"%J rounds the TID", `{"_tid":9007199254740993}`, mosquitto(25, `{"_tid":9.00719925474099e+15}`), options{}, "inconclusive missing=1 got:1?"},
		{"%J has no bytes", a, mosquitto(12, `{"_tid":"a"}`), options{Payload: testcontent.Exact}, "inconclusive got:1?"},
		{"%J blank line alone", a, mosquitto(12, `{"_tid":"a"}`) + "\n", options{}, "pass"},
		{"%J blank line explains a loss", ab, mosquitto(12, `{"_tid":"a"}`) + "\n", options{}, "inconclusive missing=1 got:2?"},
		{"%J blank line explains one loss only", abc, mosquitto(12, `{"_tid":"a"}`) + "\n", options{}, "fail missing=2 got:2?"},
		{"%j blank line explains nothing", ab, mosquitto(12, `"{\"_tid\":\"a\"}"`) + "\n", options{}, "fail missing=1"},
		{"half a pair in the dump", own("\uFFFD"), strings.Replace(own("?"), "?", `\ud800`, 1), options{}, "inconclusive got:1?"},
		{"half a pair behind SNS", "{\"_tid\":\"a\",\"x\":\"\uFFFD\"}", reply(`{"Type":"Notification","TopicArn":"t","Message":"{\"_tid\":\"a\",\"x\":\"\ud800\"}"}`), options{}, "inconclusive got:1?"},

		{"a top-level TID means bare", `{"_tid":"a","id":"1","payload":{"_tid":"a"}}`, `{"_tid":"a","id":"2","payload":{"_tid":"a"}}`, options{}, "fail corrupted=1"},
		{"our format with a key of kcat's", `{"partition":1,"headers":{"k":"a"},"payload_base64":"AA=="}`, `{"partition":1,"headers":{"k":"a"},"payload_base64":"AQ=="}`, options{TIDHeader: "k"}, "fail corrupted=1"},
		{"long noise on a shared topic", a, strings.Repeat("some noise\n", 300) + a, shared, "pass"},
		{"an array among the noise", a, "noise\n[{\"x\":1}]\n" + a, shared, "pass"},
		{"a payload stripped of its TID", ab, a + `{"partition":1}`, options{}, "fail missing=1 untagged=1"},
		{"blank lines before an array", a, "\n\n[" + a + "]", options{}, "pass"},
		{"many blank lines first", a, strings.Repeat("\n", 300) + with("a", `"id":""`), options{}, "pass"},
		{"many empty replies first", a, strings.Repeat("{}\n", 300) + reply(`{"_tid":"a"}`), options{}, "pass"},
		{"only empty replies", a, "{}\n{\n  \"Messages\": []\n}\n{\"Messages\":null}", options{}, "fail missing=1"},
		{"only empty arrays", a, "[][]", options{}, "fail missing=1"},
		{"a BOM keeps raw bytes", own("\xff"), "\uFEFF" + headed(1, "\"\xff\""), options{}, "pass"},
		{"joined arrays with BOMs", ab, "\uFEFF[{\"_tid\":\"a\"}]\r\n\uFEFF[{\"_tid\":\"b\"}]\r\n", options{}, "pass"},
		{"joined to an empty file with a BOM", a, a + "\uFEFF", options{}, "pass"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if r := verifyText(t, c.sent, c.got, c.opts); outcome(r) != c.want {
				t.Errorf("got %s, want %s\n%v %v", outcome(r), c.want, r.Dumps, r.Doubts)
			}
		})
	}
}

func TestKeysOfALargeObject(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shuffled := func(members []string) string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return ownLine("a", "{"+strings.Join(members, ",")+"}", time.Time{})
	}
	var members []string
	for n := range 150 {
		members = append(members, fmt.Sprintf(`"k%d":0`, n))
		if r := verifyText(t, shuffled(members), shuffled(members), options{}); r.Verdict != testcontent.Pass {
			t.Errorf("%d keys in another order: %s", len(members), outcome(r))
		}
		repeated := append(slices.Clone(members), members[0])
		if r := verifyText(t, shuffled(repeated), strings.Replace(shuffled(repeated), ":0", ": 0", 1), options{}); r.Verdict != testcontent.Fail {
			t.Errorf("%d keys and a repeat: %s", len(members), outcome(r))
		}
	}
}

// FuzzVerify checks that nothing passes without the one sent TID, and that no
// dump fails against itself.
func FuzzVerify(f *testing.F) {
	for _, format := range dump.Formats() {
		f.Add(specimen{tid: "t", key: "k"}.record(format, false))
	}
	f.Add("[")
	f.Add("{")
	f.Fuzz(func(t *testing.T, text string) {
		verify := func(sent string) *testcontent.Report {
			r, err := testcontent.Verify(t.Context(), textSource("sent", sent), []testcontent.Source{textSource("got", text)}, options{MaxRecord: 1 << 16})
			if errors.Is(err, dump.ErrChanged) {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			return r
		}
		if r := verify(`{"_tid":"nowhere"}`); r.Verdict == testcontent.Pass && !strings.Contains(text, "nowhere") {
			t.Error("a pass without the message")
		}
		if r := verify(text); r.Verdict == testcontent.Fail {
			t.Errorf("against itself: %s", outcome(r))
		}
	})
}

func TestGaps(t *testing.T) {
	for got, want := range map[string]string{"ad": "b-c e-e false", "abc": "d-e true", "": "a-e false"} {
		r, gaps := verifyText(t, bareLines("abcde"), bareLines(got), options{}), ""
		for _, g := range r.Gaps {
			gaps += g.First.TID + "-" + g.Last.TID + " "
		}
		gaps += fmt.Sprint(r.LossAtTail)
		if gaps != want {
			t.Errorf("with %q received, the gaps and LossAtTail are %s, want %s", got, gaps, want)
		}
	}
}

func TestRealDumps(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("dump/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	sent := func(from, to int) (text string) {
		for n := from; n <= to; n++ {
			tid := fmt.Sprintf("t-%04d", n)
			text += ownLine(tid, read("payloads/"+tid), time.Time{})
		}
		return text
	}
	for _, c := range []struct {
		name     string
		format   dump.Format
		from, to int
		want     string
	}{
		{"kcat-J.jsonl", dump.Kcat, 1, 6, "pass"},
		{"mosquitto-j.jsonl", dump.Mosquitto, 1, 6, "pass"},
		{"mosquitto-j-edge.jsonl", dump.Mosquitto, 7, 8, "inconclusive got:1?"},
		{"mosquitto-bigJ.jsonl", dump.MosquittoJSON, 1, 6, "inconclusive got:3? got:4?"},
		{"mosquitto-plain.txt", dump.Bare, 1, 6, "pass"},
		{"mosquitto-v.txt", dump.MosquittoVerbose, 1, 6, "pass"},
		{"rabbitmq-get.json", dump.RabbitMQ, 1, 6, "pass"},
		{"rabbitmq-get-edge.json", dump.RabbitMQ, 7, 8, "pass"},
		{"sqs-receive.json", dump.SQS, 1, 6, "pass"},
		{"sqs-sns-wrapped.json", dump.SQS, 1, 6, "pass"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, sent := read(c.name), sent(c.from, c.to)
			if r := verifyText(t, sent, text, options{}); outcome(r) != c.want || r.Dumps[1].Format != c.format {
				t.Errorf("got %s as %s, want %s as %s", outcome(r), r.Dumps[1].Format, c.want, c.format)
			}
			if r := verifyText(t, text, sent, options{Payload: testcontent.Exact}); (r.Verdict == testcontent.Pass) != (c.want == "pass") || r.Verdict == testcontent.Fail {
				t.Errorf("as the sent dump, by bytes: %s", outcome(r))
			}
			// Wherever a crash cuts the dump, once its format can be told, it shows loss at most.
			for end := strings.Index(text, "{") + 1; end < len(strings.TrimSpace(text)); end += 1 + len(text)/150 {
				r := verifyText(t, sent, text[:end], options{})
				if r.Verdict == testcontent.Pass || slices.ContainsFunc(r.Failed, func(k testcontent.Kind) bool { return k != testcontent.Missing }) {
					t.Fatalf("cut at byte %d: %s as %s", end, outcome(r), r.Dumps[1].Format)
				}
			}
		})
	}
}

func TestPercentilesAreThoseOfASort(t *testing.T) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Unix(1e9, 0)
	for _, n := range []int{1, 2, 3, 10, 99, 100, 101, 1000} {
		for _, spread := range []int64{1, 5, 1e9} {
			var sent, got strings.Builder
			latencies := make([]time.Duration, n)
			for i := range latencies {
				latencies[i] = time.Duration(random.Int64N(spread) - spread/4)
				at := start.Add(time.Duration(i) * time.Millisecond)
				sent.WriteString(ownLine(fmt.Sprint(i), "", at))
				got.WriteString(ownLine(fmt.Sprint(i), "", at.Add(latencies[i])))
			}
			got.WriteString(ownLine("0", "", start.Add(time.Hour))) // only first arrivals count
			slices.Sort(latencies)
			rank := func(p int) time.Duration { return latencies[(p*n+99)/100-1] }
			m := verifyText(t, sent.String(), got.String(), options{}).Timing
			if got, want := [...]time.Duration{m.Min, m.P50, m.P90, m.P99, m.Max}, [...]time.Duration{latencies[0], rank(50), rank(90), rank(99), rank(100)}; got != want || m.Samples != n {
				t.Errorf("%d samples of %d: got %v, want %v", m.Samples, n, got, want)
			}
		}
	}
}

func TestVerifyCannotRun(t *testing.T) {
	verify := func(ctx context.Context, opts options) error {
		_, err := testcontent.Verify(ctx, textSource("sent", bareLines("a")), nil, opts)
		return err
	}
	for _, opts := range []options{
		{Payload: "fuzzy"},
		{Payload: testcontent.Exact, IgnoreFields: []string{"a"}},
		{IgnoreFields: []string{"a..b"}},
		{OrderBy: "header:"},
		{OrderBy: "field:"},
		{OrderBy: "subject", Ordered: true},
		{TIDField: "a["},
		{MaxRecord: 5},
	} {
		if verify(t.Context(), opts) == nil {
			t.Errorf("no error for %+v", opts)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := verify(ctx, options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation: %v", err)
	}
}

func TestNoFormatFits(t *testing.T) {
	const kcat = `{"topic":"q","partition":0,"ts":1.5,"headers":["X-Bridge.Test-Msg-ID","a"],"payload":"x"}`
	for got, want := range map[string]string{
		"# saved today\n" + `[{"_tid":"a"}]`:                                        "got:2: no format fits: a JSON array",
		"```json\n[\n  {\n    \"_tid\": \"a\"\n  },\n  {}\n]\n```\n":                "got:2: no format fits: a JSON array",
		"\n// x\n" + `[{"payload":"{\"_tid\":\"a\"}","payload_encoding":"string"}]`: "got:3: no format fits: a JSON array",
		kcat:                           `got:1: no format fits: the record looks like kcat, but: the "ts" "1.5" is not a whole number`,
		`{"value":"{\"_tid\":\"a\"}"}`: `got:1: no format fits: the record mentions "_tid"`,
	} {
		verify := func(format dump.Format) error {
			source := testcontent.Source{Name: "got", Reader: strings.NewReader(got), Format: format}
			_, err := testcontent.Verify(t.Context(), textSource("sent", bareLines("a")), []testcontent.Source{source}, options{})
			return err
		}
		if err := verify(""); !errors.Is(err, dump.ErrNoFormat) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", got, err, want)
		}
		if err := verify(dump.Bare); errors.Is(err, dump.ErrNoFormat) {
			t.Errorf("%q with its format given: %v", got, err)
		}
	}
}

// timingOf verifies messages that take the given times.
func timingOf(t *testing.T, latencies ...time.Duration) *testcontent.Timing {
	t.Helper()
	var sent, got strings.Builder
	for i, latency := range latencies {
		at := time.Unix(1e9, 0)
		sent.WriteString(ownLine(fmt.Sprint(i), "", at))
		got.WriteString(ownLine(fmt.Sprint(i), "", at.Add(latency)))
	}
	return verifyText(t, sent.String(), got.String(), options{}).Timing
}

func TestWorstLatencyMayBeNegative(t *testing.T) {
	want := []time.Duration{-3, -1, -2}
	if got := timingOf(t, want...).Worst; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOutliersDoNotSquashTheHistogram(t *testing.T) {
	for _, outliers := range [][]time.Duration{nil, {time.Hour}, {-time.Hour}, {-time.Hour, time.Hour}} {
		latencies := slices.Clone(outliers)
		for i := range time.Duration(500) {
			latencies = append(latencies, i*time.Millisecond)
		}
		m, total := timingOf(t, latencies...), 0
		for _, n := range m.Histogram {
			total += n
		}
		if total != len(latencies) || slices.Max(m.Histogram) > total/10 {
			t.Errorf("with the outliers %v, the bins hold %v", outliers, m.Histogram)
		}
		if len(m.Edges) != len(m.Histogram)+1 || !slices.IsSorted(m.Edges) || m.Edges[0] != m.Min || slices.Max(m.Edges) != m.Max {
			t.Errorf("with the outliers %v, the edges are %v", outliers, m.Edges)
		}
	}
}

// The index is built from several pages at once, so resends must be found across them.
func TestResendsFarApart(t *testing.T) {
	const n = 3000
	attempt := func(status dump.Status) (text []byte) {
		for i := range n {
			text = dump.Append(text, transport.Envelope{Payload: fmt.Appendf(nil, `{"_tid":%d}`, i)}, time.Time{}, status)
		}
		return text
	}
	sent := string(slices.Concat(attempt(dump.Failed), attempt(dump.Acked), attempt(dump.Acked)))
	r := verifyText(t, sent, "", options{})
	if want := fmt.Sprint("fail missing=", n); outcome(r) != want || r.Sent != n {
		t.Fatalf("%d sent: %s, want %s", r.Sent, outcome(r), want)
	}
	for i, o := range r.Offenders[testcontent.Missing] {
		if o.Position != i || o.Sent.Line != n+i+1 {
			t.Fatalf("the first acknowledged send of %d is not %+v", i, o)
		}
	}
}

// Only the second record of a dump is read by the layout and the shape of another.
func TestLaterRecordsAreCheckedAsStrictly(t *testing.T) {
	const first = `{"headers":{"k":"a"},"payload":{"n":1,"s":"x"},"subject":"q"}` + "\n"
	second := strings.Replace(first, `"a"`, `"b"`, 1)
	for _, c := range []struct {
		old, sent, got string
		subject        bool
		want           string
	}{
		{old: ":1", sent: ":01", got: ":01", want: "inconclusive sent:2? got:2?"},
		{old: `"x"`, sent: `"\x"`, got: `"\x"`, want: "inconclusive sent:2? got:2?"},
		{old: ":1", sent: ":1", got: ":2", want: "fail corrupted=1"},
		{old: ":1", sent: ":1", got: `:"1"`, want: "fail corrupted=1"},
		{old: ":1", sent: ":1", got: ":1.0", want: "pass"},
		{old: `"q"`, sent: `"q"`, got: `"r"`, subject: true, want: "fail corrupted=1"},
		{old: `,"subject":"q"`, sent: "", got: `,"subject":"r"`, subject: true, want: "fail corrupted=1"},
	} {
		edited := func(text string) string { return first + strings.Replace(second, c.old, text, 1) }
		if r := verifyText(t, edited(c.sent), edited(c.got), options{TIDHeader: "k", Subject: c.subject}); outcome(r) != c.want {
			t.Errorf("%s against %s: got %s, want %s", c.sent, c.got, outcome(r), c.want)
		}
	}
}
