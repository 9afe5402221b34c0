package testcontent

import (
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/spool"
)

// MaxUnreadable is how many unreadable records a verification reads past. A sent
// record with no TID counts as one.
const MaxUnreadable = 10_000

// ErrUnreadable says that the dumps have more than [MaxUnreadable] such records.
var ErrUnreadable = errors.New("stopped after more than 10,000 records that cannot be used")

// A flaw is a record that has no TID to go by.
type flaw struct {
	line  int
	cause string // "" if it is simply untagged
	hides int
	blank bool

	// These describe an untagged record.
	excerpt            string
	failure, hint      string // the step that failed on it; the steps that lead to a TID
	hasHeaders, isJSON bool
}

func (f *flaw) untagged() bool { return f.cause == "" && !f.blank }

// identify returns a record's TID, or nothing if it has a flaw.
func (l *locator) identify(record *dump.Record) []byte {
	if record.Err != nil || record.Damage == dump.Dropped {
		return nil
	}
	return l.find(record)
}

// diagnose says why a record could not be identified.
func (l *locator) diagnose(record *dump.Record) flaw {
	f := flaw{line: record.Line}
	switch {
	case failureOf(record) != nil:
		f.failure = record.Err.Error()
	case record.Err != nil:
		f.cause, f.hides = record.Err.Error(), record.Hides
	case record.Damage == dump.Dropped:
		f.blank = true
	case l.lost(record):
		f.cause, f.hides = describeDamage(record)+", which may have cost it its TID", 1
	}
	return f
}

// unseen is what one side's dumps may hold beyond the records that were read.
type unseen struct {
	hidden int                // messages in unreadable records
	blanks *spool.List[Place] // lines at which a tool may have dropped a message
}

// excuse notes a flaw that the dump is to blame for.
func (v *verifier) excuse(f flaw, side *unseen) error {
	if f.blank {
		side.blanks.Add(v.place(f.line))
		return nil
	}
	side.hidden += f.hides
	return v.doubtUnreadable(v.place(f.line), f.cause)
}

// doubtUnreadable doubts a record, and fails if it is one too many.
func (v *verifier) doubtUnreadable(at Place, cause string) error {
	v.doubt(at, cause)
	if v.unreadable == 0 {
		v.firstUnreadable = Doubt{at, cause}
	}
	v.unreadable++
	if v.unreadable <= MaxUnreadable {
		return nil
	}
	first := v.firstUnreadable
	return fmt.Errorf("%s:%d: %w; the first is %s:%d: %s", at.Dump, at.Line, ErrUnreadable, first.Dump, first.Line, first.Cause)
}

// total is how many messages the side's dumps may hide.
func (u unseen) total() int { return u.hidden + u.blanks.Len() }

// doubtBlanks doubts a side's blank lines, if there is a fault that they may explain.
func (v *verifier) doubtBlanks(side unseen, kind Kind) error {
	if v.count(kind) == 0 {
		return nil
	}
	cause := "mosquitto_sub -F %J prints a blank line for a payload that is not JSON, so this may be a message that seems " + string(kind)
	return side.blanks.Each(func(at Place) { v.doubt(at, cause) })
}
