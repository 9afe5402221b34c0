package testcontent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// fingerprint hashes all of a record that must survive. Equal fingerprints
// end a comparison; different ones only start it.
func (r *rules) fingerprint(record *dump.Record) (sum uint64) {
	if r.Payload != Ignore {
		sum = maphash.Bytes(seed, record.Payload)
	}
	mix := func(part int, value []byte) {
		sum = maphash.Comparable(seed, [3]uint64{sum, uint64(part), maphash.Bytes(seed, value)})
	}
	for i, name := range r.Headers {
		for _, h := range record.Headers {
			if h.Is(name) {
				mix(i+1, h.Value)
			}
		}
	}
	if r.Subject {
		mix(0, record.Subject)
	}
	return sum
}

// knownSize is a [dump.Decoder.Known] for the payload of one sent message.
func (r *rules) knownSize(m *message, record *dump.Record) int {
	if m.jsonSize == 0 || int(m.jsonSize) > len(record.Payload) {
		return 0
	}
	record.Payload = record.Payload[:m.jsonSize]
	if r.fingerprint(record) != m.fingerprint {
		return 0
	}
	return len(record.Payload)
}

// A finding is the outcome of a comparison. Its zero value says "the same".
type finding struct {
	difference *Difference
	doubt      string
	computed   bool // the copy was compared with what an expression gave
}

// A comparer compares copies with sent messages. Each goroutine needs its own.
type comparer struct {
	*rules
	sentDump *dump.Reader
	sent     *sentIndex
	decoder  *dump.Decoder
	wanted   *message // what the decoder is reading again
	json     jsonvalue.Differ

	opener *opener
	opened dump.Location // of the record that it has open
}

func (v *verifier) newComparer() *comparer {
	c := &comparer{rules: v.rules, sentDump: v.sentDump, sent: &v.sent, opener: v.sentOpener(), decoder: v.sentDump.NewDecoder(), json: jsonvalue.Differ{Ignore: v.ignore}}
	if v.ExpectPayload == "" {
		// An ID that has moved was compared when the copy was matched.
		c.json.OnlyA, c.json.OnlyB = v.sentTID.fieldsNotIn(&v.tid), v.tid.fieldsNotIn(&v.sentTID)
	}
	if len(v.sentUnwrap) == 0 {
		c.decoder.Known = func(r *dump.Record) int { return c.knownSize(c.wanted, r) }
	}
	return c
}

// reread returns the sent message at an index, which is valid until the next call.
func (c *comparer) reread(index int) (sent *dump.Record, err error) {
	m := c.sent.at(index)
	c.wanted = m
	if len(c.sentUnwrap) == 0 {
		sent, err = c.decoder.At(m.location)
	} else {
		sent, err = c.rereadPart(m.location, c.sent.parts[index])
	}
	if err == nil && c.fingerprint(sent) != m.fingerprint {
		return nil, dump.ErrChanged
	}
	return sent, err
}

// rereadPart keeps a record open, since the next message is likely in it too.
func (c *comparer) rereadPart(at dump.Location, p part) (*dump.Record, error) {
	if at != c.opened {
		record, err := c.decoder.At(at)
		if err != nil {
			return nil, err
		}
		record.InArray = p.inArray
		if _, err := c.opener.open(record); err != nil {
			return nil, err
		}
		c.opened = at
	}
	if int(p.nth) >= len(c.opener.parts) {
		return nil, dump.ErrChanged
	}
	return c.opener.at(int(p.nth)), nil
}

// compareWith compares a record of a dump with a sent message, which it reads
// again unless the fingerprints settle it.
func (c *comparer) compareWith(index int, got *dump.Record, from *dump.Reader) (finding, error) {
	m := c.sent.at(index)
	if c.sent.claim(index) != wanted {
		return finding{}, nil // nothing is expected of it
	}
	if !c.expect.reshape() && m.fingerprint == c.fingerprint(got) && !m.damaged && got.Damage == dump.Intact {
		return finding{}, nil
	}
	sent, err := c.reread(index)
	if err != nil {
		return finding{}, err
	}
	expected, unknown := c.expect.copyOf(sent)
	if unknown != nil {
		return finding{doubt: unknown.Error()}, nil //nolint:nilerr // it is a doubt about one message
	}
	found := c.compare(expected, got, from)
	found.computed = !bytes.Equal(expected.Payload, sent.Payload) || !bytes.Equal(expected.Subject, sent.Subject)
	return found, nil
}

func (c *comparer) compare(sent, got *dump.Record, from *dump.Reader) finding {
	found := c.comparePayloads(sent, got)
	if found.difference == nil && from.HasHeaders() {
		inHeaders := c.compareHeaders(sent, got, from)
		found = finding{difference: inHeaders.difference, doubt: cmp.Or(found.doubt, inHeaders.doubt)}
	}
	knowsSubject := c.Subject && c.sentDump.HasSubject() || c.expect.subject != nil
	if found.difference == nil && knowsSubject && from.HasSubject() && !bytes.Equal(sent.Subject, got.Subject) {
		found.difference = contrast("subject", sent.Subject, got.Subject)
	}
	return found
}

// compareHeaders looks for each sent value. A bridge may add others.
func (c *comparer) compareHeaders(sent, got *dump.Record, from *dump.Reader) (found finding) {
	for _, name := range c.Headers {
		for _, h := range sent.Headers {
			if !h.Is(name) || slices.ContainsFunc(got.Headers, func(g dump.Header) bool { return g.Is(name) && bytes.Equal(g.Value, h.Value) }) {
				continue
			}
			if from.Cuts(h) {
				found.doubt = "the dump tool cuts the header " + name + " at its first NUL"
				continue
			}
			value, ok := got.Header(name)
			d := contrast("header "+name, h.Value, value)
			if !ok {
				d.Received = jsonvalue.Absent
			}
			return finding{difference: d}
		}
	}
	return found
}

func (c *comparer) comparePayloads(sent, got *dump.Record) finding {
	if c.Payload == Ignore {
		return finding{}
	}
	for _, r := range []*dump.Record{got, sent} {
		if r.Damage == dump.Cut || r.Damage == dump.Garbled {
			return c.compareDamaged(sent, got, r)
		}
	}
	c.json.Rewritten = sent.Damage == dump.Rewritten || got.Damage == dump.Rewritten
	if !c.json.Rewritten && bytes.Equal(sent.Payload, got.Payload) {
		return finding{}
	}
	c.json.RowA, c.json.RowB = sent.Row, got.Row
	if !c.json.Rewritten && c.Payload == Exact && sent.Row == got.Row {
		return differentBytes(sent.Payload, got.Payload)
	}

	errSent, errGot := c.json.Parse(sent.Payload, got.Payload)
	switch {
	case errSent == nil && errGot == nil:
		return c.compareValues()
	case c.json.Rewritten:
		return finding{doubt: rewritten + ", and this one can only be compared by bytes"}
	case errors.Is(errSent, jsonvalue.ErrTooDeep) && errors.Is(errGot, jsonvalue.ErrTooDeep):
		return finding{doubt: "the payloads differ in bytes, and are " + errSent.Error()}
	}
	return differentBytes(sent.Payload, got.Payload)
}

const rewritten = "mosquitto_sub -F %J prints payloads anew and rounds their numbers (-F %j does not)"

func (c *comparer) compareValues() finding {
	switch d := c.json.Diff(); {
	case d != nil && !d.Doubtful:
		return finding{difference: contrast(excerpt([]byte(d.Path.String()), 0), []byte(d.A), []byte(d.B))}
	case d != nil:
		shown := contrast(excerpt([]byte(d.Path.String()), 0), []byte(d.A), []byte(d.B))
		if d.Local {
			return finding{doubt: fmt.Sprintf("at %s, %s was sent and %s arrived: a comma or a space in a number means different things in different countries; export numbers as 1234.5", shown.Where, shown.Sent, shown.Received)}
		}
		if shown.Sent == shown.Received {
			return finding{doubt: fmt.Sprintf("%s: at %s, %s has too many digits to tell whether it changed", rewritten, shown.Where, shown.Sent)}
		}
		return finding{doubt: fmt.Sprintf("%s: at %s, %s was sent and %s is shown", rewritten, shown.Where, shown.Sent, shown.Received)}
	case c.Payload == Exact && !c.json.Rewritten:
		return finding{doubt: "a row of CSV does not have the payload's bytes, so only values can be compared"}
	case c.Payload == Exact:
		return finding{doubt: rewritten + ", so bytes cannot be compared"}
	}
	return finding{}
}

// compareDamaged finds what can be certain of a payload that the dump does not have whole.
func (c *comparer) compareDamaged(sent, got, damaged *dump.Record) finding {
	byBytes := sent.Damage == dump.Intact && got.Damage == dump.Cut && (c.Payload == Exact || c.json.A.Parse(sent.Payload) != nil)
	switch {
	case byBytes && !bytes.HasPrefix(sent.Payload, got.Payload):
		return differentBytes(sent.Payload, got.Payload)
	case byBytes && got.Size != len(sent.Payload):
		return finding{difference: &Difference{"length", fmt.Sprint(len(sent.Payload), " bytes"), fmt.Sprint(got.Size, " bytes")}}
	case damaged == sent:
		return finding{doubt: "in the sent dump, " + describeDamage(sent)}
	}
	return finding{doubt: describeDamage(got)}
}

func describeDamage(r *dump.Record) string {
	switch r.Damage {
	case dump.Cut:
		return fmt.Sprintf("the dump tool cut the payload to %d of its %d bytes", len(r.Payload), r.Size)
	case dump.Rewritten:
		return rewritten
	}
	return "the dump tool did not keep the payload's bytes"
}

func differentBytes(sent, got []byte) finding {
	return finding{difference: contrast(fmt.Sprint("byte ", commonPrefix(sent, got)), sent, got)}
}
