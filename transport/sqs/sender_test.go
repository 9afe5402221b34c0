package sqs_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sqs"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// kinds spells outcomes: a dot for success, p for permanent, s for suspect and t for transient.
func kinds(errs []error) (text string) {
	for _, err := range errs {
		switch {
		case err == nil:
			text += "."
		case transport.IsPermanent(err):
			text += "p"
		case transport.IsSuspect(err):
			text += "s"
		default:
			text += "t"
		}
	}
	return text
}

func TestFailedEntries(t *testing.T) {
	q := standardQueue()
	q.failEntry = func(_ string, e entry) string { return strings.TrimPrefix(e.MessageBody, "ok") }
	errs := q.openSender(t, "").Send(patient(t), envelopes("ok", "InvalidMessageContents", "InternalError", "KmsAccessDenied", "(silence)", "ok"))
	if got := kinds(errs); got != ".pstt." || len(q.bodies()) != 2 {
		t.Errorf("the outcomes are %v, and the queue has %q", errs, q.bodies())
	}
}

func TestFailedCalls(t *testing.T) {
	for code, want := range map[string]string{
		"InvalidParameterValue": ".p.", "RequestEntityTooLarge": ".p.", "InternalFailure": ".st",
		"AccessDenied": "ttt", "RequestThrottled": "ttt", "QueueDoesNotExist": "ttt",
	} {
		q := standardQueue()
		q.failCall = func(_ string, in request) string {
			if slices.ContainsFunc(in.Entries, func(e entry) bool { return e.MessageBody == "bad" }) {
				return code
			}
			return ""
		}
		s := q.openSender(t, "")
		if errs := s.Send(patient(t), envelopes("a", "bad", "b")); kinds(errs) != want || len(q.bodies()) != strings.Count(want, ".") {
			t.Fatalf("%s: the outcomes are %v, and the queue has %q", code, errs, q.bodies())
		}
		if want == "ttt" {
			if e := transporttest.WaitEvent(t, s, transport.Disconnected); !strings.Contains(e.Err.Error(), code) {
				t.Errorf("%s: the session's error is %v", code, e.Err)
			}
		}
		check(t, transport.Send(patient(t), s, transport.Envelope{}))
	}
}

func TestSizeLimit(t *testing.T) {
	const limit = 1 << 20
	q, batch := standardQueue(), envelopes("a", strings.Repeat("b", limit-len("nStringv")), "c", strings.Repeat("d", limit-len("nStringv")+1))
	for i := range batch {
		batch[i].Headers = map[string]string{"n": "v"}
	}
	if errs := q.openSender(t, "").Send(patient(t), batch); kinds(errs) != "...p" || q.count(sending) != 3 {
		t.Errorf("the outcomes are %v, after %d calls; want 3, which SQS refuses none of", errs, q.count(sending))
	}
}

func TestImpossibleMessagesAreDeadLettered(t *testing.T) {
	from, to := standardQueue().fill(4), standardQueue()
	to.failEntry = func(_ string, e entry) string { return map[string]string{"2": "InvalidParameterValue"}[e.MessageBody] }
	inflate := func(_ context.Context, e *transport.Envelope) error {
		if string(e.Payload) == "1" {
			e.Payload = make([]byte, 800<<10) // too large only in base64
		}
		return nil
	}
	dead := run(t, runtime.Route{From: from.receiver(t, nil), Steps: []runtime.Step{inflate}, To: runtime.To(to.sender(t, ""))})
	from.awaitEmpty(t)
	letters, err := dead.List(t.Context(), store.Query{})
	check(t, err)
	if got := to.bodies(); len(letters) != 2 || !slices.Equal(got, []string{"0", "3"}) {
		t.Fatalf("%q arrived, and there are %d dead letters", got, len(letters))
	}
	for i, want := range []string{"SQS's limit is 1048576", "InvalidParameterValue"} {
		if !strings.Contains(letters[i].Reason, want) {
			t.Errorf("the reason is %q; want %q in it", letters[i].Reason, want)
		}
	}
}

func TestOnlyRedeliveriesAreDeduplicated(t *testing.T) {
	on, off := transport.Envelope{ID: "lamp", Payload: []byte("on")}, transport.Envelope{ID: "lamp", Payload: []byte("off")}
	correlated := transport.Envelope{ID: "c", Headers: map[string]string{transport.CorrelationHeader: "c"}}
	for name, tt := range map[string]struct {
		batch []transport.Envelope
		want  int
	}{
		"a redelivery":     {[]transport.Envelope{{ID: "a"}, {ID: "a"}}, 1},
		"no IDs":           {[]transport.Envelope{{}, {}}, 2},
		"correlation data": {[]transport.Envelope{correlated, correlated}, 2},
		"another payload":  {[]transport.Envelope{{ID: "a"}, {ID: "a", Payload: []byte("x")}}, 2},
		"another header":   {[]transport.Envelope{{ID: "a"}, {ID: "a", Headers: map[string]string{"n": "1"}}}, 2},
		"on, off, on":      {[]transport.Envelope{on, off, on}, 3},
		"on, off, off":     {[]transport.Envelope{on, off, {ID: "other"}, off}, 3},
		"another subject":  {[]transport.Envelope{{ID: "a"}, {ID: "a", Subject: "x"}}, 2},
	} {
		q := fifoQueue()
		check(t, errors.Join(q.openSender(t, "").Send(patient(t), tt.batch)...))
		if got := len(q.bodies()); got != tt.want {
			t.Errorf("%s: the queue has %d messages; want %d", name, got, tt.want)
		}
	}
}

func TestARestartCollapsesNoNewMessage(t *testing.T) {
	q := fifoQueue()
	for _, state := range []string{"on", "off", "on"} {
		check(t, transport.Send(patient(t), q.openSender(t, ""), transport.Envelope{ID: "lamp", Payload: []byte(state)}))
	}
	if got := q.bodies(); len(got) != 3 {
		t.Errorf("the queue has %q", got)
	}
}

func TestTheSubjectTravelsInAHeader(t *testing.T) {
	q := standardQueue()
	check(t, transport.Send(patient(t), q.openSender(t, ""), transport.Envelope{Subject: "a/b"}))
	if d := open(t, q.receiver(t, nil)).Next(t); d.Headers[transport.SubjectHeader] != "a/b" {
		t.Errorf("%q arrived", d.Envelope)
	}
}

func TestGroups(t *testing.T) {
	q := fifoQueue()
	s, intake := q.openSender(t, "group=rest"), open(t, q.receiver(t, nil))
	// None is acknowledged, so each arrives only if it has a group to itself.
	for _, tt := range []struct{ header, want string }{{"", "rest"}, {"eu", "eu"}, {"nicht gültig", "nicht gültig"}, {"not valid", "not valid"}} {
		e := transport.Envelope{Headers: map[string]string{}}
		if tt.header != "" {
			e.Headers[sqs.GroupHeader] = tt.header
		}
		check(t, transport.Send(patient(t), s, e))
		if got := intake.Next(t).Headers[sqs.GroupHeader]; got != tt.want {
			t.Errorf("the group is %q; want %q", got, tt.want)
		}
	}
}

func TestOverlappingSendsShareCalls(t *testing.T) {
	const senders, each = 32, 50
	q := standardQueue()
	q.failEntry = func(_ string, e entry) string { return map[string]string{"7": "InvalidMessageContents"}[e.MessageBody] }
	s, ctx := q.openSender(t, ""), patient(t)
	var all sync.WaitGroup
	for i := range senders {
		all.Go(func() {
			for range each {
				if errs := s.Send(ctx, envelopes(fmt.Sprint(i))); kinds(errs) != map[int]string{7: "p"}[i] {
					t.Errorf("sender %d got %v", i, errs)
				}
			}
		})
	}
	all.Wait()
	if got := len(q.bodies()); got != (senders-1)*each {
		t.Errorf("%d messages arrived", got)
	}
	expectFewCalls(t, q, sending, senders*each)
}
