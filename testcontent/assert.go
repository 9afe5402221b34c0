package testcontent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// TB is the part of testing.TB that the assertions use.
//
// An assertion reports only its own kinds of fault, and returns whether it held.
// It also fails if it could prove nothing: if nothing was sent, a sent message
// has no TID or shares it with other content, or no sent message arrived.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
}

// AssertReceivedSet checks that every sent message arrived, and nothing else did.
func AssertReceivedSet(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return Options{}.AssertReceivedSet(t, sent, received)
}

// AssertContentMatches checks that every copy of a sent message has its
// payload, compared as for [ByValue].
func AssertContentMatches(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return Options{}.AssertContentMatches(t, sent, received)
}

// AssertNoDuplicates checks that no TID arrived twice.
func AssertNoDuplicates(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return Options{}.AssertNoDuplicates(t, sent, received)
}

// AssertOrdered checks that first copies arrived in the order of sent.
func AssertOrdered(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return Options{}.AssertOrdered(t, sent, received)
}

// AssertReceivedSet is [AssertReceivedSet] under the options.
func (o Options) AssertReceivedSet(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return o.assertNone(t, sent, received, Missing, Unexpected, Untagged)
}

// AssertContentMatches is [AssertContentMatches] under the options.
func (o Options) AssertContentMatches(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return o.assertNone(t, sent, received, Corrupted)
}

// AssertNoDuplicates is [AssertNoDuplicates] under the options, of which MaxDuplicates allows some.
func (o Options) AssertNoDuplicates(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return o.assertNone(t, sent, received, Duplicated)
}

// AssertOrdered is [AssertOrdered] under the options.
func (o Options) AssertOrdered(t TB, sent, received []transport.Envelope) bool {
	t.Helper()
	return o.assertNone(t, sent, received, Reordered)
}

func (o Options) assertNone(t TB, sent, received []transport.Envelope, kinds ...Kind) bool {
	t.Helper()
	err := o.findFaults(sent, received, kinds)
	if err != nil {
		t.Errorf("%v", err)
	}
	return err == nil
}

func (o Options) findFaults(sent, received []transport.Envelope, kinds []Kind) error {
	r, err := Verify(context.Background(), asSource("sent", sent), []Source{asSource("received", received)}, o)
	if err != nil {
		return err
	}
	var errs []error
	for _, kind := range kinds {
		if kind == Duplicated && o.MaxDuplicates != nil && r.Count(kind) <= *o.MaxDuplicates {
			continue
		}
		errs = append(errs, listSome(string(kind), r.Offenders[kind], describeOffender))
	}
	errs = append(errs, listSome("in doubt", r.Doubts, describeDoubt))
	if owed := r.Sent - r.Excluded; owed > 0 && len(r.Offenders[Missing]) == owed {
		errs = append(errs, errors.New("no sent message arrived"))
	}
	return errors.Join(errs...)
}

// asSource writes envelopes as a dump, one a line.
func asSource(name string, envelopes []transport.Envelope) Source {
	var text []byte
	for _, e := range envelopes {
		text = dump.Append(text, e, time.Time{}, dump.Acked)
	}
	return Source{Name: name, Reader: bytes.NewReader(text), Format: dump.JSONL}
}

// asElement names the envelope that [asSource] wrote at a place.
func asElement(p Place) string {
	if p.Line == 0 {
		return p.Dump
	}
	return fmt.Sprintf("%s[%d]", p.Dump, p.Line-1)
}

// listSome counts problems and describes the first few. It is nil for none.
func listSome[T any](what string, problems []T, describe func(T) string) error {
	const few = 5
	if len(problems) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("%d %s:", len(problems), what)}
	for _, p := range problems[:min(len(problems), few)] {
		lines = append(lines, describe(p))
	}
	if len(problems) > few {
		lines = append(lines, fmt.Sprintf("and %d more", len(problems)-few))
	}
	return errors.New(strings.Join(lines, "\n  "))
}

func describeOffender(o Offender) string {
	var places []string
	for _, p := range []Place{o.Sent, o.Received} {
		if p != (Place{}) {
			places = append(places, asElement(p))
		}
	}
	text := strings.Join(places, ", ")
	if o.TID != "" {
		text = fmt.Sprintf("%q (%s)", o.TID, text)
	}
	if o.Cause != "" {
		text += ": " + o.Cause
	}
	if o.Excerpt != "" {
		text += fmt.Sprintf(": %#q", o.Excerpt)
	}
	if d := o.Difference; d != nil {
		side := "sent"
		if o.Computed {
			side = "expected"
		}
		text += fmt.Sprintf(": at %s, %s %#q, received %#q", d.Where, side, d.Sent, d.Received)
	}
	return text
}

func describeDoubt(d Doubt) string { return fmt.Sprintf("%s: %#q", asElement(d.Place), d.Cause) }
