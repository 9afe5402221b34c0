package testcontent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

func ExampleTagger() {
	tagger := testcontent.NewTagger()
	e := tagger.Tag(transport.Envelope{Payload: []byte(`{"total": 1.50}`)})

	tid, _ := testcontent.ExtractTID(e)
	fmt.Println(strings.ReplaceAll(string(e.Payload), tid, "RUN-1"))
	fmt.Println(tagger.Owns(tid), testcontent.NewTagger().Owns(tid))
	// Output:
	// {"_tid":"RUN-1","total": 1.50}
	// true false
}

// taggedPayloads maps a payload to what Tag makes of it, with @ for the TID.
var taggedPayloads = map[string]string{
	`{}`:                             `{"_tid":"@"}`,
	" {\n} \n":                       " {\"_tid\":\"@\"\n} \n",
	`{ "n" : 9007199254740993.0 }`:   `{"_tid":"@", "n" : 9007199254740993.0 }`,
	`{"a":1, "_tid" : "old" ,"b":2}`: `{"a":1, "_tid" : "@" ,"b":2}`,
	`{"_tid":[1],"a":1,"_tid":2 }`:   `{"_tid":"@","a":1,"_tid":"@" }`,
	`{"\u005ftid":null}`:             `{"\u005ftid":"@"}`,
	`{"a":{"_tid":1},"_TID":2}`:      `{"_tid":"@","a":{"_tid":1},"_TID":2}`,
}

var untouchedPayloads = []string{"", "text", "\xff\x00", "null", `[{"_tid":1}]`, `{"_tid":1`, `{"_tid":1,}`, `{"_tid":1}{}`, `{"a":01}`, "{}\x00"}

func TestTagChangesOnlyTheTID(t *testing.T) {
	cases := maps.Clone(taggedPayloads)
	for _, payload := range untouchedPayloads {
		cases[payload] = payload
	}
	for payload, want := range cases {
		e := testcontent.Tag(transport.Envelope{Payload: []byte(payload)})
		if want = strings.ReplaceAll(want, "@", e.Headers[testcontent.TIDHeader]); string(e.Payload) != want {
			t.Errorf("%q became %q, want %q", payload, e.Payload, want)
		}
	}
}

func FuzzTag(f *testing.F) {
	for _, payload := range slices.Concat(slices.Sorted(maps.Keys(taggedPayloads)), untouchedPayloads) {
		f.Add([]byte(payload))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		e := testcontent.Tag(transport.Envelope{Payload: payload})
		var want, got map[string]json.RawMessage
		if json.Unmarshal(payload, &want) != nil || want == nil {
			if !bytes.Equal(e.Payload, payload) {
				t.Fatalf("%q is no object, but became %q", payload, e.Payload)
			}
			return
		}
		want[testcontent.TIDField] = fmt.Appendf(nil, "%q", e.Headers[testcontent.TIDHeader])
		err := json.Unmarshal(e.Payload, &got)
		if err != nil || !maps.EqualFunc(got, want, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			t.Fatalf("%q became %q (%v)", payload, e.Payload, err)
		}
	})
}

func TestTagLeavesItsArgumentAlone(t *testing.T) {
	for _, payload := range []string{`{"_tid":"old"}`, `{"a":1}`, "text"} {
		headers := map[string]string{"X-Bridge.Test-Msg-Id": "old", "other": "kept"}
		in := transport.Envelope{ID: "id", Subject: "s", Headers: maps.Clone(headers), Payload: append(make([]byte, 0, 100), payload...)}
		out := testcontent.Tag(in)
		if out.ID != "id" || out.Subject != "s" || len(out.Headers) != 2 || out.Headers["other"] != "kept" || out.Headers[testcontent.TIDHeader] == "" {
			t.Errorf("got %+v", out)
		}
		clear(out.Headers)
		clear(out.Payload)
		if !maps.Equal(in.Headers, headers) || string(in.Payload) != payload {
			t.Errorf("the argument became %+v", in)
		}
	}
}

func TestTaggerOwnsWhatItHandedOut(t *testing.T) {
	tagger := testcontent.NewTagger()
	tagged := make([]transport.Envelope, 100)
	var wg sync.WaitGroup
	for i := range tagged {
		wg.Go(func() { tagged[i] = tagger.Tag(transport.Envelope{}) })
	}
	wg.Wait()
	if n := testcontent.CountUnique(tagged); n != len(tagged) {
		t.Errorf("%d unique TIDs in %d messages", n, len(tagged))
	}
	run, _, _ := strings.Cut(tagged[0].Headers[testcontent.TIDHeader], "-")
	for tid, want := range map[string]bool{
		run + "-1": true, run + "-100": true,
		run + "-101": false, run + "-0": false, run + "-01": false, run + "-+1": false, run + "-": false, "1": false, "": false,
	} {
		if tagger.Owns(tid) != want {
			t.Errorf("Owns(%q) is not %v", tid, want)
		}
	}
}

func TestExtractTID(t *testing.T) {
	const upper = "X-BRIDGE.TEST-MSG-ID"
	for _, c := range []struct {
		headers       map[string]string
		payload, want string
	}{
		{map[string]string{upper: "h"}, `{"_tid":"p"}`, "h"},
		{map[string]string{upper: "h", testcontent.TIDHeader: "lower"}, "", "h"},
		{map[string]string{upper: ""}, `{"_tid":"p"}`, "p"},
		{nil, `{"_tid":9007199254740993}`, "9007199254740993"},
		{nil, `{"a":{"_tid":"p"}}`, ""},
		{nil, `{"_tid":""}`, ""},
	} {
		if got, ok := testcontent.ExtractTID(transport.Envelope{Headers: c.headers, Payload: []byte(c.payload)}); got != c.want || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %v", c, got, ok)
		}
	}
}
