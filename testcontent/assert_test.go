package testcontent_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// A printingTB stands in for a *testing.T.
type printingTB struct{ io.Writer }

func (printingTB) Helper() {}

func (p printingTB) Errorf(format string, args ...any) {
	fmt.Fprintf(p, format+"\n", args...)
}

func ExampleAssertContentMatches() {
	t := printingTB{os.Stdout} // in a test, the *testing.T
	sent := []transport.Envelope{{Payload: []byte(`{"_tid":"a","n":9007199254740993}`)}}
	received := []transport.Envelope{{Payload: []byte(`{"n":9007199254740992,"_tid":"a"}`)}}

	testcontent.AssertReceivedSet(t, sent, received)
	testcontent.AssertContentMatches(t, sent, received)
	// Output:
	// 1 corrupted:
	//   "a" (sent[0], received[0]): at $.n, sent `9007199254740993`, received `9007199254740992`
}

func TestAssertionsFailOnTheirOwnKinds(t *testing.T) {
	type list = []transport.Envelope
	message := func(tid, payload string) transport.Envelope {
		return transport.Envelope{Headers: map[string]string{testcontent.TIDHeader: tid}, Payload: []byte(payload)}
	}
	a, b := message("a", `{"n":1}`), message("b", "\xff\x00")
	assertions := map[string]func(testcontent.TB, list, list) bool{
		"set": testcontent.AssertReceivedSet, "content": testcontent.AssertContentMatches,
		"duplicates": testcontent.AssertNoDuplicates, "order": testcontent.AssertOrdered,
	}
	for name, c := range map[string]struct {
		sent, received list
		fails, want    string
	}{
		"intact":          {list{a, b}, list{message("a", "{\n\"n\": 1.0}"), b}, "", ""},
		"missing":         {list{a, b}, list{a}, "set", "1 missing:\n  \"b\" (sent[1])"},
		"unexpected":      {list{a}, list{a, message("\x1b", "")}, "set", `"\x1b" (received[1])`},
		"untagged":        {list{a}, list{{}, a}, "set", "1 untagged:\n  received[0]"},
		"corrupted":       {list{a, b}, list{a, message("b", "\xff\x01")}, "content", `at byte 1, sent "\xff\x00", received "\xff\x01"`},
		"duplicated":      {list{a}, slices.Repeat(list{a}, 9), "duplicates", "received[5])\n  and 3 more"},
		"reordered":       {list{a, b}, list{b, a}, "order", "1 reordered"},
		"nothing sent":    {nil, nil, "all", "nothing was owed"},
		"nothing arrived": {list{a}, nil, "all", "no sent message arrived"},
		"only strangers":  {list{a}, list{b}, "all", "no sent message arrived"},
		"sent untagged":   {list{a, {}}, list{a}, "all", "sent[1]: `a sent record has no TID"},
		"TID used twice":  {list{a, message("a", "other")}, list{a}, "all", "has other content"},
	} {
		for assertion, assert := range assertions {
			var out strings.Builder
			held, fails := assert(printingTB{&out}, c.sent, c.received), c.fails == assertion || c.fails == "all"
			if held == fails || held != (out.Len() == 0) || fails && !strings.Contains(out.String(), c.want) {
				t.Errorf("%s, %s: returned %v and said %q", name, assertion, held, &out)
			}
		}
	}
}

func TestAssertionsTakeAnyBytes(t *testing.T) {
	var sent []transport.Envelope
	for _, payload := range untouchedPayloads {
		sent = append(sent, testcontent.Tag(transport.Envelope{
			ID: payload, Subject: payload, Headers: map[string]string{payload: payload}, Payload: []byte(payload),
		}))
	}
	testcontent.AssertReceivedSet(t, sent, sent)
	testcontent.AssertContentMatches(t, sent, sent)
}
