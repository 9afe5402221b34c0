package testcontent

import (
	"fmt"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// A resendChecker finds out whether two sent records with one TID are one
// message. If they are not, the arrival of either would hide the loss of the other.
type resendChecker struct {
	*verifier
	earlier, later *comparer // each holds one of the two records
	strict         *comparer
}

// newResendChecker returns a checker that ignores nothing that a bridge is allowed to change.
func (v *verifier) newResendChecker() *resendChecker {
	strict := &rules{Options: Options{Payload: ByValue, Headers: v.Headers, Subject: true}}
	if v.Payload == Exact {
		strict.Payload = Exact
	}
	return &resendChecker{v, v.newComparer(), v.newComparer(), &comparer{rules: strict, sentDump: v.sentDump}}
}

// check voids the verdict if the records at two indexes differ.
func (c *resendChecker) check(earlier, later int) error {
	first, err := c.earlier.reread(earlier)
	if err != nil {
		return err
	}
	second, err := c.later.reread(later)
	if err != nil {
		return err
	}
	at := c.place(int(c.sent.at(later).line))
	switch found := c.compare(first, second); {
	case found.difference != nil:
		c.invalidate(at, fmt.Sprintf("the TID %s has other content on %s: they differ at %s",
			excerpt(c.sent.tid(later), 0), c.place(int(c.sent.at(earlier).line)).seenFrom(at), found.difference.Where))
	case c.sent.claim(earlier) != c.sent.claim(later):
		c.invalidate(at, fmt.Sprintf("the TID %s is on line %d too, and --expect-if holds for only one of the two", excerpt(c.sent.tid(later), 0), c.sent.at(earlier).line))
	case found.doubt != "":
		c.doubt(at, found.doubt)
	}
	return nil
}

// seenFrom names a line for a message about another place.
func (p Place) seenFrom(other Place) string {
	if p.Dump == other.Dump {
		return fmt.Sprint("line ", p.Line)
	}
	return fmt.Sprintf("line %d of %s", p.Line, p.Dump)
}

func (c *resendChecker) compare(first, second *dump.Record) finding {
	if d := (kafkaParts{key: true, tombstone: true}).compare(first, second); d != nil {
		return finding{difference: d}
	}
	found := c.strict.compare(first, second, c.sentDump)
	if found.difference == nil {
		// A bridge may add a header, but a resend may not.
		found.difference = c.strict.compareHeaders(second, first, c.sentDump).difference
	}
	return found
}
