package testcontent_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// noTime stands for a record that has none.
const noTime = -1

func atMillisecond(ms int) time.Time {
	if ms == noTime {
		return time.Time{}
	}
	return time.Unix(1e9, 0).Add(time.Duration(ms) * time.Millisecond)
}

// timedDump has a message for each time, in milliseconds.
func timedDump(times ...int) testcontent.Source {
	var text []byte
	for i, ms := range times {
		text = dump.Append(text, transport.Envelope{Payload: fmt.Appendf(nil, `{"_tid":"m%d"}`, i)}, atMillisecond(ms), dump.Acked)
	}
	return testcontent.Source{Name: "dump", Reader: bytes.NewReader(text), Format: dump.JSONL}
}

func wantGate(t *testing.T, h testcontent.History, name string, verdict testcontent.Verdict, cause string) {
	t.Helper()
	r, err := h.Verify(t.Context())
	check.NoError(t, err)
	for _, c := range r.Checks {
		if c.Name == name && c.Verdict == verdict && strings.Contains(c.Cause, cause) && r.Verdict == verdict {
			return
		}
	}
	t.Errorf("%s with %+v, want %s with %q", r.Verdict, r.Checks, verdict, cause)
}

func TestMaxP99(t *testing.T) {
	for name, c := range map[string]struct {
		received []int
		verdict  testcontent.Verdict
		cause    string
	}{
		"at the limit":     {[]int{1001, 1100}, testcontent.Pass, ""},
		"rounded down":     {[]int{999, 1005}, testcontent.Pass, ""},
		"over it":          {[]int{1001, 1101}, testcontent.Fail, "is 101ms, over"},
		"no times":         {[]int{noTime, noTime}, testcontent.Inconclusive, "could not fail"},
		"some times":       {[]int{1001, noTime}, testcontent.Inconclusive, "only 1 of the 2"},
		"copied times":     {[]int{1000, 1000}, testcontent.Inconclusive, "could not fail"},
		"clocks that skew": {[]int{5, 900}, testcontent.Inconclusive, "clocks disagree"},
	} {
		t.Run(name, func(t *testing.T) {
			h := testcontent.History{Sent: timedDump(1000, 1000), Received: []testcontent.Source{timedDump(c.received...)}}
			h.Options.MaxP99 = 100 * time.Millisecond
			wantGate(t, h, "p99", c.verdict, c.cause)
		})
	}
}

func TestMaxRecovery(t *testing.T) {
	fault := func(began, ended, started int) testcontent.Fault {
		return testcontent.Fault{Name: "cut", Began: atMillisecond(began), Ended: atMillisecond(ended), StartedByEnd: started}
	}
	cut := []testcontent.Fault{fault(100, 200, 1)}
	for name, c := range map[string]struct {
		sent, received []int
		run            testcontent.Run
		verdict        testcontent.Verdict
		cause          string
	}{
		"at the limit":              {[]int{0, 200}, []int{1, 1200}, testcontent.Run{Faults: cut}, testcontent.Pass, ""},
		"over it":                   {[]int{0, 200}, []int{1, 1201}, testcontent.Run{Faults: cut}, testcontent.Fail, "took 1.001s"},
		"one was past the bridge":   {[]int{99, 200}, []int{201, 5000}, testcontent.Run{Faults: cut}, testcontent.Fail, "took 4.8s"},
		"the backlog was slow":      {[]int{150, 5000}, []int{5001, 5002}, testcontent.Run{Faults: cut}, testcontent.Fail, "took 4.801s"},
		"the tester was idle":       {[]int{0, 5000}, []int{1, 5001}, testcontent.Run{Faults: cut}, testcontent.Inconclusive, "sent nothing for 4.8s"},
		"never":                     {[]int{0}, []int{1}, testcontent.Run{Faults: cut, Ended: atMillisecond(9000)}, testcontent.Fail, "no recovery from cut in 8.8s"},
		"the run was over too soon": {[]int{0}, []int{1}, testcontent.Run{Faults: cut, Ended: atMillisecond(300)}, testcontent.Inconclusive, "before its limit"},
		"no fault":                  {[]int{0}, []int{1}, testcontent.Run{}, testcontent.Inconclusive, "could not fail"},
		"a later fault mends it":    {[]int{0, 4000}, []int{1, 4001}, testcontent.Run{Faults: append(cut, fault(3000, 4000, 1))}, testcontent.Pass, ""},
		"the recorder was away": {
			[]int{0, 200},
			[]int{1, 5000},
			testcontent.Run{Faults: cut, Troubles: []testcontent.Trouble{{Cause: "it was away"}}},
			testcontent.Inconclusive, "but it was away",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := testcontent.History{Sent: timedDump(c.sent...), Received: []testcontent.Source{timedDump(c.received...)}, Run: &c.run}
			h.Options.MaxRecovery = time.Second
			wantGate(t, h, "recovery", c.verdict, c.cause)
		})
	}
}

// A quietTest keeps an assertion's failure from the real test.
type quietTest struct{ testing.TB }

func (quietTest) Errorf(string, ...any) {}

func TestGatesInAssertions(t *testing.T) {
	e := testcontent.Tag(transport.Envelope{Payload: []byte("{}")})
	sent, thrice := []transport.Envelope{e}, []transport.Envelope{e, e, e}
	for most, holds := range []bool{false, false, true, true} {
		check.Equal(t, fmt.Sprint("at most ", most), testcontent.Options{MaxDuplicates: &most}.AssertNoDuplicates(quietTest{t}, sent, thrice), holds)
	}
	check.Equal(t, "a latency with no times", testcontent.Options{MaxP99: time.Hour}.AssertReceivedSet(quietTest{t}, sent, sent), false)
}

func ExampleHistory_VerifyEach() {
	source := func(name, text string) testcontent.Source {
		return testcontent.Source{Name: name, Reader: io.MultiReader(strings.NewReader(text))}
	}
	reports, err := testcontent.History{
		Sent:     source("sent", `{"_tid":"a"} {"_tid":"b"}`),
		Received: []testcontent.Source{source("cloud", `{"_tid":"a"} {"_tid":"b"}`), source("archive", `{"_tid":"a"}`)},
	}.VerifyEach(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, r := range reports {
		fmt.Println(r.Branch, r.Verdict)
	}
	fmt.Println(reports.Verdict())
	// Output:
	// cloud pass
	// archive fail
	// fail
}

func TestAnAnswerThatMetNoRequestDoesNotPass(t *testing.T) {
	run := testcontent.Run{Faults: []testcontent.Fault{{Name: "answer 503", Began: atMillisecond(100), Ended: atMillisecond(200), StartedByEnd: 1, Unmet: true}}}
	h := testcontent.History{Sent: timedDump(0, 200), Received: []testcontent.Source{timedDump(1, 201)}, Run: &run}
	wantGate(t, h, "answers", testcontent.Inconclusive, "no request came during answer 503")
}
