package testcontent

import "github.com/bridgectl/bridgectl/testcontent/internal/spool"

const (
	// knownStrangers is how many unexpected TIDs are kept in memory.
	knownStrangers = 10_000
	// strangerGroups is how many groups the further ones are split into by their
	// hash. Copies of a TID share a group, so one group in memory finds them.
	strangerGroups = 256
)

// strangers are the received records whose TIDs were never sent. The first copy
// of such a TID is unexpected, and the others are duplicates.
type strangers struct {
	known map[string]bool
	// waiting holds the records with further TIDs, until all have been read.
	waiting *spool.List[Offender]
	groups  [strangerGroups]*spool.List[waitingTID]
}

// A waitingTID is the TID of a waiting record, with its index among them.
type waitingTID struct {
	TID   string
	Index int
}

func newStrangers(file *spool.File) *strangers {
	s := &strangers{known: map[string]bool{}, waiting: spool.NewList[Offender](file)}
	for i := range s.groups {
		s.groups[i] = spool.NewList[waitingTID](file)
	}
	return s
}

func (v *verifier) meetStranger(tid string, at Place) {
	s := v.strangers
	o := Offender{TID: tid, Position: -1, Received: at}
	switch {
	case s.known[tid]:
		v.offend(Duplicated, o)
	case len(s.known) < knownStrangers:
		s.known[tid] = true
		v.offend(Unexpected, o)
	default:
		s.groups[hashOf([]byte(tid))%strangerGroups].Add(waitingTID{tid, s.waiting.Len()})
		s.waiting.Add(o)
	}
}

// settleStrangers tells the first copies among the waiting records from the others.
func (v *verifier) settleStrangers() error {
	s := v.strangers
	repeats := make([]uint8, s.waiting.Len()/8+1) // a bit for each record
	seen := map[string]bool{}
	for _, group := range s.groups {
		clear(seen)
		err := group.Each(func(w waitingTID) {
			if seen[w.TID] {
				repeats[w.Index/8] |= 1 << (w.Index % 8)
			}
			seen[w.TID] = true
		})
		if err != nil {
			return err
		}
	}
	index := 0
	return s.waiting.Each(func(o Offender) {
		if repeats[index/8]&(1<<(index%8)) != 0 {
			v.offend(Duplicated, o)
		} else {
			v.offend(Unexpected, o)
		}
		index++
	})
}
