package testcontent

import "github.com/bridgectl/bridgectl/testcontent/dump"

// A flaw is a record that has no TID to go by.
type flaw struct {
	line  int
	cause string // "" if it is simply untagged
	hides int
	blank bool
}

// identify returns a record's TID, or nothing if it has a flaw.
func (r *rules) identify(record *dump.Record) []byte {
	if record.Err != nil || record.Damage == dump.Dropped {
		return nil
	}
	return r.tid.find(record)
}

// diagnose says why a record could not be identified.
func (r *rules) diagnose(record *dump.Record) flaw {
	f := flaw{line: record.Line}
	switch {
	case record.Err != nil:
		f.cause, f.hides = record.Err.Error(), record.Hides
	case record.Damage == dump.Dropped:
		f.blank = true
	case r.tid.lost(record):
		f.cause, f.hides = describeDamage(record)+", which may have cost it its TID", 1
	}
	return f
}

// unseen is what one side's dumps may hold beyond the records that were read.
type unseen struct {
	hidden int     // messages in unreadable records
	blanks []Place // lines at which a tool may have dropped a message
}

// excuse notes a flaw that the dump is to blame for, and reports whether it is one.
func (v *verifier) excuse(f flaw, side *unseen) bool {
	switch {
	case f.blank:
		side.blanks = append(side.blanks, v.place(f.line))
	case f.cause != "":
		side.hidden += f.hides
		v.doubt(v.place(f.line), f.cause)
	}
	return f.blank || f.cause != ""
}

// total is how many messages the side's dumps may hide.
func (u unseen) total() int { return u.hidden + len(u.blanks) }

// doubtBlanks doubts a side's blank lines, if there is a fault that they may explain.
func (v *verifier) doubtBlanks(side unseen, kind Kind) {
	if v.count(kind) == 0 {
		return
	}
	for _, at := range side.blanks {
		v.doubt(at, "mosquitto_sub -F %J prints a blank line for a payload that is not JSON, so this may be a message that seems "+string(kind))
	}
}
