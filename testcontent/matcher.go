package testcontent

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Matcher reads single messages as [Verify] will, for a tester that must
// follow the traffic while it flows. It is safe for concurrent use.
type Matcher struct {
	rules   *rules
	openers sync.Pool // for what is received
}

// Matcher returns a matcher for the options, or what is wrong with them.
func (o Options) Matcher() (*Matcher, error) {
	r, err := o.parse()
	if err != nil {
		return nil, err
	}
	return &Matcher{rules: r, openers: sync.Pool{New: func() any { return r.newOpener(r.unwrap, &usualTID) }}}, nil
}

// Owes reports whether a tagged message is to arrive once it is sent. It fails
// if the options cannot be applied to that message.
func (m *Matcher) Owes(sent transport.Envelope) (bool, error) {
	r := m.rules
	if len(r.sentUnwrap) == 0 && r.expect == (expectations{}) {
		return true, nil
	}
	o := r.newOpener(r.sentUnwrap, &usualTID)
	n, err := o.open(recordOf(sent, func(string) bool { return true }))
	if err != nil {
		return false, err
	}
	if n != 1 {
		return false, fmt.Errorf("%s finds %d messages in it, and it has one TID", sentUnwrapFlag, n)
	}
	message := o.at(0)
	if message.Err != nil {
		return false, fmt.Errorf("%s: %w", sentUnwrapFlag, message.Err)
	}
	if c, err := r.expect.claimOn(message); c != wanted {
		return false, err
	}
	_, err = r.expect.copyOf(message)
	return true, err
}

// Filters reports whether some messages may not be owed.
func (m *Matcher) Filters() bool { return m.rules.expect.condition != nil }

// ReadsPayload reports whether an expression reads the sent payload.
func (m *Matcher) ReadsPayload() bool { return m.rules.expect.readPayload() }

// TIDs returns the TID of each message in what was received, and "" for one that has none.
// Where the header's TID and the payload's differ, it takes the payload's only if
// that alone is ours, since the bridge may have spoilt the header.
func (m *Matcher) TIDs(received transport.Envelope, ours func(tid string) bool) (tids []string) {
	m.each(received, func(message *dump.Record) bool {
		tid := string(usualTID.find(message))
		if !ours(tid) {
			if inner := string(usualTID.inPayload(message)); ours(inner) {
				tid = inner
			}
		}
		tids = append(tids, tid)
		return true
	})
	return tids
}

// Explain says why a message in what was received has no TID: a step that failed
// on it, or the steps that lead to one. It returns "" if it knows of neither.
func (m *Matcher) Explain(received transport.Envelope) (cause string) {
	m.each(received, func(message *dump.Record) bool {
		if len(usualTID.find(message)) > 0 {
			return true
		}
		var causes []string
		if message.Err != nil {
			causes = append(causes, fmt.Sprintf("%v: %#q", message.Err, excerptRecord(message)))
		}
		if hint := suggestSteps(unwrapFlag, m.rules.unwrap, &usualTID, message); hint != "" {
			causes = append(causes, hint)
		}
		cause = strings.Join(causes, "; ")
		return false
	})
	return cause
}

// each calls f with the messages in what was received, until it returns false.
// What unwraps to too much is one message, with an Err.
func (m *Matcher) each(received transport.Envelope, f func(*dump.Record) bool) {
	o, _ := m.openers.Get().(*opener)
	defer m.openers.Put(o)
	record := taggedPartsOf(received)
	n, err := o.open(record)
	if err != nil {
		record.Err = err
		f(record)
	}
	for i := range n {
		if !f(o.at(i)) {
			return
		}
	}
}

// taggedPartsOf returns the parts of a message that may hold a TID.
func taggedPartsOf(e transport.Envelope) *dump.Record {
	return recordOf(transport.Envelope{Headers: e.Headers, Payload: e.Payload}, func(name string) bool { return strings.EqualFold(name, TIDHeader) })
}

// recordOf returns a message as a dump would hold it, with some of its headers. It shares the payload.
func recordOf(e transport.Envelope, keep func(header string) bool) *dump.Record {
	r := &dump.Record{ID: []byte(e.ID), Subject: []byte(e.Subject), Payload: e.Payload, Size: -1}
	for name, value := range e.Headers {
		if keep(name) {
			r.Headers = append(r.Headers, dump.Header{Name: []byte(name), Value: []byte(value)})
		}
	}
	// Of several spellings of a name, the one that dump.Append writes first counts.
	slices.SortFunc(r.Headers, func(a, b dump.Header) int { return bytes.Compare(a.Name, b.Name) })
	return r
}
